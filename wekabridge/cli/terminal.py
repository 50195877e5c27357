"""Terminal output: results go to standard output, and notes and progress to standard error."""

import errno
import json
import logging
import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from wekabridge.cli.failures import CLOSED_PIPE_STATUS
from wekabridge.utils.errors import WekabridgeWarning
from wekabridge.utils.messages import LOGGER, get_listener, sanitize_text, use_listener
from wekabridge.utils.outcome import get_outcome
from wekabridge.utils.progress import ProgressBar

if TYPE_CHECKING:
    from wekabridge.presentation.display import DisplayBlock


class Terminal(ProgressBar):
    """The output of one command."""

    hidden_prefix = ""  # the directory of the files that replace `-`, which messages omit

    def advance(self, amount: float) -> None:
        if LOGGER.isEnabledFor(logging.INFO):
            super().advance(amount)

    def silence(self) -> None:
        """Suppress notes and progress. Warnings remain, since they say that the data was excluded or changed."""
        LOGGER.setLevel(logging.WARNING)
        self._in_place = False

    def write(self, text: str) -> None:
        super().write(text.replace(self.hidden_prefix, ""))

    def write_warning(self, warning: object, *_: object, **__: object) -> None:
        get_outcome().warnings.append(str(warning))
        self.write(str(warning))

    def print_result(self, text: str) -> None:
        self.clear()
        with exit_on_closed_pipe():
            print(sanitize_text(text.replace(self.hidden_prefix, "")))

    def print_json(self, value: Any) -> None:
        """Print NaN and infinity as null, since JSON has neither."""
        text = json.dumps(value, default=str).replace(json.dumps(self.hidden_prefix)[1:-1], "")
        self.print_result(json.dumps(json.loads(text, parse_constant=lambda _: None), indent=2))


def get_terminal() -> Terminal:
    return listener if isinstance(listener := get_listener(), Terminal) else Terminal()


@contextmanager
def use_terminal(terminal: Terminal) -> Iterator[None]:
    """Show progress during the block, and print each note and warning as a plain line."""
    previous_level, handler = LOGGER.level, logging.StreamHandler(terminal)
    handler.terminator = ""  # `terminal.write` ends the line.
    LOGGER.setLevel(logging.INFO)
    LOGGER.addHandler(handler)
    try:
        with use_listener(terminal), warnings.catch_warnings(action="always", category=WekabridgeWarning):
            warnings.showwarning = terminal.write_warning  # type: ignore[assignment]
            yield
    finally:
        LOGGER.removeHandler(handler)
        LOGGER.setLevel(previous_level)
        terminal.clear()


@contextmanager
def exit_on_closed_pipe() -> Iterator[None]:
    """Flush standard output after the block, and exit without a message if its reader, such as `head`, has exited."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        with suppress(OSError):  # The interpreter's final flush would fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno in (errno.EPIPE, errno.EINVAL):  # Windows reports a closed pipe as EINVAL.
            sys.exit(CLOSED_PIPE_STATUS)
        raise


def show_text(text: str) -> None:
    get_terminal().print_result(text)


def show_json(value: Any) -> None:
    """Set the command's JSON result. It is printed when the command ends, in one document with any error."""
    get_outcome().result = value


def show_blocks(blocks: Iterable["DisplayBlock"]) -> None:
    from wekabridge.presentation import to_text

    for block in blocks:
        show_text(block if isinstance(block, str) else to_text(block))


def show_table(columns: Sequence[str], rows: Iterable[Sequence[Any]], title: str = "") -> None:
    from wekabridge.presentation.display import build_table

    show_blocks([build_table(columns, rows, title)])
