"""How a failure is reported: its message, its JSON and the exit status."""

import shlex
from collections.abc import Collection
from typing import Any

from wekabridge.utils.errors import AmbiguityError, WekabridgeError, format_flag

ERROR_STATUS, USAGE_STATUS, QUESTION_STATUS = 1, 2, 3
CLOSED_PIPE_STATUS = 141  # what a shell reports for SIGPIPE
EXPECTED_ERRORS = (WekabridgeError, OSError, MemoryError)  # Any other is a defect, and keeps its traceback.


def get_exit_status(errors: Collection[BaseException]) -> int:
    """Return `QUESTION_STATUS` only if answers would resolve all of `errors`."""
    if not errors:
        return 0
    return QUESTION_STATUS if all(isinstance(error, AmbiguityError) for error in errors) else ERROR_STATUS


def is_usage_error(error: BaseException | None) -> bool:
    """Typer does not export the class of its usage errors."""
    return hasattr(error, "format_message") and getattr(error, "exit_code", None) == USAGE_STATUS


def format_error(error: Any) -> str:
    if isinstance(error, OSError):
        return f"{error.strerror or error}" + (f": {error.filename}" if error.filename else "")
    if isinstance(error, MemoryError):
        return "out of memory. Use a smaller input or fewer --jobs."
    return str(error.format_message() if is_usage_error(error) else error)


def describe_error(error: BaseException) -> dict[str, Any]:
    """Return the JSON object of `error`, whose fields docs/scripting.md lists."""
    record = {
        "type": "OSError" if isinstance(error, OSError) else type(error).__name__,
        "message": format_error(error),
        **{name: getattr(error, name, None) for name in ("parameter", "line", "column")},
        "answers": [
            {"parameter": name, "value": None if value is ... else value, "arguments": shlex.split(flag)}
            for name, value in getattr(error, "answers", ())
            for flag in [format_flag(name, value)]
        ],
    }
    if is_usage_error(error):
        record |= {"type": "UsageError", "parameter": getattr(getattr(error, "param", None), "name", None)}
    if isinstance(error, AmbiguityError) and error.questions:
        record["questions"] = list(map(describe_error, error.questions))
    return record
