import numba
import pytest

import wekabridge as wb
from wekabridge.clustering.fast import engine, precompilation


def test_child_process_caches_the_kernels():
    with precompilation.compile_in_child_process() as process:
        pass
    assert process.returncode == 0
    assert not precompilation.needs_compilation()


def test_error_kills_the_child_process():
    with pytest.raises(ZeroDivisionError), precompilation.compile_in_child_process() as process:
        raise ZeroDivisionError
    assert process.returncode not in (None, 0)


def test_uncached_kernel_needs_compilation(monkeypatch):
    monkeypatch.setattr(engine, "run_seed", numba.njit(lambda *_: 0))
    assert precompilation.needs_compilation()


def test_precompilation_changes_no_result(monkeypatch):
    options = {"queries": 2, "seeds": 3, "engine": "fast"}
    expected = wb.run("sample", jobs=1, **options)
    monkeypatch.setattr(precompilation, "needs_compilation", lambda: True)
    actual = wb.run("sample", jobs=2, **options)
    assert actual.runs.equals(expected.runs)
    assert actual.matrices.equals(expected.matrices)
