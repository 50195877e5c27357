"""Half-finished directories from earlier releases open with all of their runs, and continue to the same results.

The fixtures omit weka.jar, and their scripts have placeholder paths for Java and Python.
"""

import shutil
import sys
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wekabridge as wb
from wekabridge.java.runtime import find_runtime

pytestmark = pytest.mark.weka

STORED = Path(__file__).parents[1] / "stored"
SAMPLE_ARGUMENTS = {"source": "sample", "measures": ["cosine", "ts-ss"], "queries": 1}
FILE_ARGUMENTS = {"source": [STORED / "half-done-1/dense.arff", STORED / "half-done-1/sparse.arff"]}
ARGUMENTS_BY_FIXTURE = {
    "half-done-1/command": SAMPLE_ARGUMENTS,
    "half-done-1/bridge": SAMPLE_ARGUMENTS | {"engine": "bridge"},
    "half-done-1/fast": SAMPLE_ARGUMENTS | {"engine": "fast"},
    "half-done-1/vectors": SAMPLE_ARGUMENTS | {"method": "vectors"},
    "half-done-1/given-command": FILE_ARGUMENTS,
    "half-done-1/given-bridge": FILE_ARGUMENTS | {"engine": "bridge"},
    "half-done-2/command": SAMPLE_ARGUMENTS,
    "half-done-2/fast": SAMPLE_ARGUMENTS | {"engine": "fast"},
}


def assert_runs_equal_stored(results, fixture, run_count=4):
    """Compare with the first `run_count` runs that the fixture's release produced for the complete experiment."""
    expected = pl.read_csv(STORED / f"{fixture}.runs.csv").head(run_count)
    assert_frame_equal(results.runs.select(expected.columns), expected, check_dtypes=False, rel_tol=1e-11)


@pytest.mark.parametrize("rewrite_scripts", [False, True], ids=["stored scripts", "new scripts"])
@pytest.mark.parametrize("fixture", ARGUMENTS_BY_FIXTURE)
def test_half_finished_batch_continues(batch, fixture, rewrite_scripts):
    shutil.copytree(STORED / fixture, batch.path)
    inodes, runtime = batch.get_output_inodes(), find_runtime()
    if rewrite_scripts:
        wb.write_batch(out=batch.path, seeds=2, tasks=1, **ARGUMENTS_BY_FIXTURE[fixture])
    else:
        partial_results = batch.collect_results()
        assert_runs_equal_stored(partial_results, fixture, run_count=2)
        assert [problem.state for problem in partial_results.problems] == ["missing"] * 2

    executable = Path(sys.executable).with_name("wekabridge")
    results = batch.run_and_collect(JAVA=str(runtime.java), WEKA_JAR=str(runtime.jar), WEKABRIDGE=str(executable))
    assert inodes.items() <= batch.get_output_inodes().items()
    assert_runs_equal_stored(results, fixture)


@pytest.mark.parametrize("repeat_arguments", [False, True], ids=["stored settings", "repeated arguments"])
def test_half_finished_results_directory_of_format_2_continues(tmp_path, repeat_arguments):
    fixture = "half-done-2/results"
    directory = shutil.copytree(STORED / fixture, tmp_path / "results")
    assignments_path = directory / "assignments/q01-cosine.npz"
    inode, partial_results = assignments_path.stat().st_ino, wb.Results(directory)
    assert not partial_results.complete
    assert_runs_equal_stored(partial_results, fixture, run_count=2)
    assert (directory / "manifest.json").read_bytes() == (STORED / fixture / "manifest.json").read_bytes()

    if repeat_arguments:
        results = wb.run("sample", out=directory, measures=["cosine", "ts-ss"], queries=1, seeds=2)
    else:
        results = wb.run(out=directory)
    assert results.complete and assignments_path.stat().st_ino == inode
    assert_runs_equal_stored(results, fixture)
