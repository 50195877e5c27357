"""Running Numba kernels only if their machine code is cached."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from numba.core import event

_is_forbidden = ContextVar("is_compilation_forbidden", default=False)  # Other threads may still compile.


class CacheMissError(Exception):
    """A kernel is not cached for the types of its arguments."""


class _CompileListener(event.Listener):
    def on_start(self, _: event.Event) -> None:
        if _is_forbidden.get():
            raise CacheMissError

    def on_end(self, _: event.Event) -> None: ...


# It stays registered, because a worker thread can outlive the block, and its compilation would delay the exit.
event.register("numba:compile", _CompileListener())


@contextmanager
def forbid_compilation() -> Iterator[None]:
    """Raise CacheMissError where the block, or its calls of `map_in_threads`, would compile a kernel."""
    token = _is_forbidden.set(True)
    try:
        yield
    finally:
        _is_forbidden.reset(token)
