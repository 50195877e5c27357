from contextvars import copy_context

import numba
import pytest

from wekabridge.utils.compile_guard import CacheMissError, forbid_compilation


def test_call_that_outlives_the_block_does_not_compile():
    kernel = numba.njit(lambda value: value)
    with forbid_compilation():
        worker_context = copy_context()
    with pytest.raises(CacheMissError):
        worker_context.run(kernel, 1)
    assert kernel(1) == 1
