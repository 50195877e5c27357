"""Exceptions, warnings, and message formatting for the interface in use: Python or the command line."""

import math
import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import ClassVar, Literal, TypeVar

T = TypeVar("T")

# Every other flag is its parameter's name with hyphens.
_FLAGS = {
    "class_attribute": "--class",
    "clusterers": "--clusterer",
    "classifiers": "--classifier",
    "filters": "--filter",
    "form": "--as",
    "jars": "--jar",
    "k": "-k",
    "kind": "--for",
    "max_iterations": "-I",
    "n_clusters": "-N",
    "smtp_lambda": "--lambda",
    "all_documents": "--all",
}


class WekabridgeError(ValueError):
    """The base of every error that the user can correct. The message names the cause and the remedy.

    Attributes:
        parameter: The Python name of the parameter at fault, or None.
        line: The number of the file's line at fault, or None.

    Examples:
        >>> try:
        ...     wb.get_measure("cosin")
        ... except wb.WekabridgeError as error:
        ...     print(type(error).__name__, error.parameter)
        ParameterError measure
    """

    def __init__(self, message: str, *, parameter: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.parameter, self.line = parameter, line


class ParameterError(WekabridgeError):
    """A parameter has an invalid value, conflicts with another, or does not apply.

    Examples:
        >>> try:
        ...     wb.TableOptions(decimal=";")
        ... except wb.ParameterError as error:
        ...     print(error)
        `decimal` must be '.' or ',', not ';'.
    """


class InputError(WekabridgeError):
    """A file, a stored directory or data in memory is missing, malformed or unsuitable.

    Examples:
        >>> try:
        ...     wb.load_corpus(["Red stars", "Rye bread"], labels=["sky"])
        ... except wb.InputError as error:
        ...     print(error)
        There are 2 texts but 1 labels.
    """


class ResourceError(WekabridgeError):
    """The work exceeds the available memory or disk space, or a stated limit, or an output cannot be written.

    Examples:
        >>> try:
        ...     wb.pairwise(np.ones((2_000_000, 1)), measure="euclidean")
        ... except wb.ResourceError as error:
        ...     print(error)
        A 2,000,000 by 2,000,000 matrix needs ...
    """


class WekaError(WekabridgeError):
    """Java or WEKA is unavailable, or has failed.

    Examples:
        >>> try:
        ...     wb.train("arff/points.arff", "J48 -C 5")
        ... except wb.WekaError as error:
        ...     print(error)
        J48 failed: Confidence has to be greater than zero and smaller than one!
    """


class AmbiguityError(WekabridgeError):
    r"""An input has two interpretations that give different data. The message gives the option for each.

    Attributes:
        column: The column that the question concerns, or None if it concerns the whole input.
        answers: Each parameter and value that the message offers.
        questions: The separate questions, if this error combines several.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("sales.csv").write_text("sold,price\n01/02/2024,1.5\n")
        >>> try:
        ...     wb.convert("sales.csv", "sales.arff")
        ... except wb.AmbiguityError as error:
        ...     print(error.column, error.answers)
        sold [('date_order', 'dmy'), ('date_order', 'mdy'), ('string', 'sold')]
    """

    column: str | None = None
    answers: Sequence[tuple[str, object]] = ()
    questions: Sequence["AmbiguityError"] = ()


class _OptionText(str):
    """A formatted argument, which keeps its parameter name and value for `AmbiguityError.answers`."""

    argument: tuple[str, object]


class WekabridgeWarning(UserWarning):
    """The data was processed in a way that the caller did not request, or a result may mislead.

    It is the base of the other warnings, so one filter turns them all into errors.

    Examples:
        >>> import warnings
        >>> with warnings.catch_warnings(action="error", category=wb.WekabridgeWarning):
        ...     wb.prepare(["Red stars", "Rye bread", "And so on"])
        Traceback (most recent call last):
        wekabridge.utils.errors.LeftOutWarning: Left out of texts: 1 document with no terms.
    """


class LeftOutWarning(WekabridgeWarning):
    """Rows, columns, files or text were excluded without the caller's request.

    Examples:
        >>> import warnings
        >>> with warnings.catch_warnings(record=True, action="always", category=wb.LeftOutWarning) as caught:
        ...     documents = wb.prepare(["Red stars", "Rye bread", "And so on"])
        >>> print(caught[0].message)
        Left out of texts: 1 document with no terms.
    """


class ChangedWarning(WekabridgeWarning):
    """Values, names or labels were changed without the caller's request.

    Examples:
        >>> import warnings
        >>> with warnings.catch_warnings(record=True, action="always", category=wb.ChangedWarning) as caught:
        ...     table = wb.convert({"x": [1], "y": [2], "kind": ["West"]}, "new.arff", like="arff/points.arff")
        >>> print(caught[0].message)
        Labels are read in the training data's letter case: 'West' as 'west'.
    """


class Interface:
    """Selects the syntax in which messages name arguments."""

    current: ClassVar[Literal["python", "command line"]] = "python"


def select_wording(*, shell: str, python: str) -> str:
    """Return the text for the interface in use, where `format_option` cannot derive it."""
    return python if Interface.current == "python" else shell


def format_flag(name: str, value: object = ...) -> str:
    """Format the parameter `name`, and its `value` if given, in command-line syntax."""
    flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
    if value is ... or isinstance(value, bool):
        return flag if value else flag.replace("--", "--no-", 1)
    return " ".join(f"{flag} {shlex.quote(str(item))}" for item in (value if isinstance(value, list) else [value]))


def format_option(name: str, value: object = ...) -> str:
    """Format an argument for the interface in use: `n_clusters=3` in Python, and `-N 3` on the command line."""
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    python = f"`{name}`" if value is ... else f"{name}={value!r}"
    text = _OptionText(select_wording(shell=format_flag(name, value), python=python))
    text.argument = name, value
    return text


def build_question(cause: str, answers: Mapping[str, str], column: str | None = None) -> AmbiguityError:
    """Build an AmbiguityError. `answers` maps results of `format_option` to the condition under which each applies."""
    question = AmbiguityError(f"{cause} Give {', or '.join(' '.join(answer) for answer in answers.items())}.")
    question.column, question.answers = column, [text.argument for text in answers if isinstance(text, _OptionText)]
    question.parameter = question.answers[0][0] if question.answers else None
    return question


def raise_questions(questions: Sequence[AmbiguityError]) -> None:
    """Raise `questions`, if there are any, as one error."""
    if len(questions) > 1:
        message = "\n- ".join([f"There are {len(questions)} questions.", *map(str, questions)])
        combined = AmbiguityError(message, parameter=questions[0].parameter)
        combined.answers = [answer for question in questions for answer in question.answers]
        combined.questions = list(questions)
        raise combined
    if questions:
        raise questions[0]


def validate_integer(
    value: object, parameter: str, minimum: int = 1, maximum: float = 2**31 - 1, hint: str = ""
) -> int:
    """Return `value` as an int from `minimum` to `maximum`. The default is Java's limit. An error ends with `hint`."""
    if not isinstance(value, Integral) or not minimum <= int(value) <= maximum:
        bounds = f"from {minimum} to {maximum:,}" if maximum < math.inf else f"of at least {minimum}"
        message = f"{format_option(parameter)} must be an integer {bounds}, not {value!r}. {hint}"
        raise ParameterError(message.rstrip(), parameter=parameter)
    return int(value)


def validate_choice(parameter: str, name: str, choices: Iterable[str]) -> str:
    """Return the one of `choices` that equals `name`, ignoring letter case."""
    return get_choice(parameter, name, {choice: choice for choice in choices})


def get_choice(parameter: str, name: str, choices: Mapping[str, T]) -> T:
    """Look up the value `name` of `parameter` in `choices`, ignoring letter case."""
    try:
        return choices[str(name).strip().lower()]
    except KeyError:
        message = f"Unknown {parameter.replace('_', ' ')} {name!r}. Choose from: {', '.join(choices)}."
        raise ParameterError(message, parameter=parameter) from None
