"""What a command records besides its result: each column's role, and the inputs that failed."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from wekabridge.utils.errors import AmbiguityError, InputError, WekabridgeError
from wekabridge.utils.messages import is_muted

T = TypeVar("T")
R = TypeVar("R")


@dataclass
class Outcome:
    keep_going: bool = False
    result: Any = None  # for --json, which prints one document when the command ends
    roles: dict[str, dict[str, str]] = field(default_factory=dict)  # by file, and then by column
    warnings: list[str] = field(default_factory=list)
    failures: dict[str, Exception] = field(default_factory=dict)  # by file


_current_outcome: ContextVar[Outcome | None] = ContextVar("outcome", default=None)


def get_outcome() -> Outcome:
    """Return the running command's outcome. Outside a command, return one that is discarded."""
    return _current_outcome.get() or Outcome()


@contextmanager
def use_outcome(outcome: Outcome) -> Iterator[None]:
    token = _current_outcome.set(outcome)
    try:
        yield
    finally:
        _current_outcome.reset(token)


def record_roles(file_name: str, roles: Mapping[str, str]) -> None:
    if not is_muted():
        get_outcome().roles.setdefault(file_name, {}).update(roles)


def map_inputs(
    function: Callable[[T], R], inputs: Iterable[T], get_name: Callable[[T], str] = str
) -> Iterator[tuple[T, R]]:
    """Yield each input with its result. With `keep_going`, record and skip one that fails, unless all of them fail."""
    outcome, has_results = get_outcome(), False
    for item in inputs:
        try:
            result = function(item)
        except (WekabridgeError, OSError) as error:
            if not outcome.keep_going:
                raise
            outcome.failures[get_name(item)] = error.with_traceback(None)
        else:
            has_results = True
            yield item, result
    if outcome.failures and not has_results:
        are_questions = all(isinstance(error, AmbiguityError) for error in outcome.failures.values())
        raise (AmbiguityError if are_questions else InputError)("Every input failed, so there is no result.")
