"""Decorators that compile hot loops with Numba."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba.extending import overload, register_jitable

_LAST_TESTED_NUMBA_VERSION = (0, 68)
_KERNEL_OPTIONS: Any = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# A helper would otherwise inherit its caller's `fastmath`.
_HELPER_OPTIONS: Any = _KERNEL_OPTIONS | {"fastmath": False}
if numba.version_info.short <= _LAST_TESTED_NUMBA_VERSION:
    from wekabridge.utils.jit_pipeline import HelperCompiler

    _HELPER_OPTIONS["pipeline_class"] = HelperCompiler


def jit_kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that Python calls. It releases the GIL.

    The machine code is cached beside the source, or in the user's cache directory if the source is read-only.
    """
    if function is None:
        return partial(jit_kernel, **options)
    compiled = numba.njit(function, **_KERNEL_OPTIONS | options)
    with suppress(RuntimeError):  # Without a writable cache directory, each process compiles the function again.
        compiled.enable_caching()
    return compiled


def jit_helper(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Register a function that only compiled code calls. It compiles faster than a kernel.

    It is cached inside its callers, and Numba checks only a kernel's own file for changes. So delete `__pycache__`
    after editing a helper.
    """
    if function is None:
        return partial(jit_helper, **options)
    return register_jitable(**_HELPER_OPTIONS | options)(function)


def jit_overload(generic_function: Callable[..., Any], *types: type | None, **options: Any) -> Any:
    """Register the implementation of `generic_function` for a first argument of one of `types` (named tuples or None).

    This is `functools.singledispatch` at compile time, so only the implementations in use are compiled.
    """

    def register_implementation(function: Callable[..., Any]) -> Callable[..., Any]:
        @overload(generic_function, jit_options=_HELPER_OPTIONS | options, strict=False)
        def select_implementation(first_type: Any, *_: Any) -> Callable[..., Any] | None:
            return function if getattr(first_type, "instance_class", None) in types else None

        return function

    return register_implementation
