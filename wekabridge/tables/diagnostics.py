"""The questions, warnings and errors about one input."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from wekabridge.utils.errors import (
    AmbiguityError,
    InputError,
    WekabridgeError,
    WekabridgeWarning,
    build_question,
    raise_questions,
)
from wekabridge.utils.messages import emit_warning, log_note


class SchemaMismatchError(Exception):
    """The first batch did not show the columns' types, so the batches read so far must be read again."""


class Diagnostics:
    """Collects questions and emits messages, each once, although the input may be read in several passes."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.questions: list[AmbiguityError] = []
        self._emitted: set[str] = set()

    def ask(self, cause: str, answers: Mapping[str, str], column: str | None = None, line: int | None = None) -> None:
        question = build_question(self._add_path(cause), answers, column)
        question.line = line
        self.add_question(question)

    def add_question(self, question: AmbiguityError) -> None:
        if str(question) not in map(str, self.questions):
            self.questions.append(question)

    def warn(self, text: str, category: type[WekabridgeWarning] | None = None) -> None:
        """Log a note if `category` is None. Emit nothing while a question about the whole file is pending."""
        if text not in self._emitted and all(question.column for question in self.questions):
            self._emitted.add(text)
            log_note(text) if category is None else emit_warning(text, category)

    @contextmanager
    def annotate_errors(self) -> Iterator[None]:
        """Add the path to an error, or raise the pending questions if one of them may be its cause."""
        try:
            yield
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror or error}.") from error
        except WekabridgeError as error:
            error.args = (self._add_path(str(error)),)
            if isinstance(error, AmbiguityError):
                self.add_question(error)
            if not all(question.column for question in self.questions):
                raise_questions(self.questions)
            raise

    def _add_path(self, message: str) -> str:
        if self.path is None or str(self.path) in message[: len(str(self.path)) + 15]:
            return message
        return f"{self.path}{',' if message.startswith(('line', 'column')) else ':'} {message}"
