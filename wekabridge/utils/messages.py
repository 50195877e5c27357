"""Warnings, notes in the `wekabridge` logger, and the listener that receives progress."""

import logging
import re
import traceback
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from inspect import currentframe
from itertools import takewhile

from wekabridge.utils.errors import WekabridgeWarning

LOGGER = logging.getLogger("wekabridge")


class ProgressListener:
    """Receives progress updates. This base class ignores them."""

    def begin(self, title: str, total: float) -> None: ...

    def advance(self, amount: float) -> None: ...


_DEFAULT_LISTENER, _MUTED_LISTENER = ProgressListener(), ProgressListener()
_current_listener = ContextVar("listener", default=_DEFAULT_LISTENER)


def get_listener() -> ProgressListener:
    return _current_listener.get()


@contextmanager
def use_listener(listener: ProgressListener) -> Iterator[None]:
    token = _current_listener.set(listener)
    try:
        yield
    finally:
        _current_listener.reset(token)


def mute_messages() -> AbstractContextManager[None]:
    """Suppress progress, notes and warnings, for work that would repeat earlier messages."""
    return use_listener(_MUTED_LISTENER)


def is_muted() -> bool:
    return get_listener() is _MUTED_LISTENER


def log_note(text: str) -> None:
    """Log an informational message. Use `emit_warning` if the user's data was changed."""
    if not is_muted():
        LOGGER.info(text)


def emit_warning(text: str, category: type[WekabridgeWarning]) -> None:
    """Warn of an exclusion or change that the user did not request, at the first stack frame outside wekabridge."""
    if not is_muted():
        modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(currentframe()))
        internal = takewhile(lambda module: module.startswith(("wekabridge", "functools", "contextlib")), modules)
        warnings.warn(text, category, stacklevel=len(list(internal)) + 1)


def format_count(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def sanitize_text(text: str) -> str:
    """Replace control characters, so that users' text cannot send escape sequences to the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)
