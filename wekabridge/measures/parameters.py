"""The parameters of a measure: their names, defaults, validation and help."""

import inspect
import math
import operator
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from typing import Any

from wekabridge.utils.errors import ParameterError


@dataclass(frozen=True)
class Parameter:
    """The declaration of one parameter of a `Measure`.

    Args:
        keyword: The parameter's name in Python.
        default: Its default value.
        help: Its description in the list of measures.
        spelling: Its name in a string such as "smtp:lambda=0.5". The default is `keyword` with hyphens.
        read: Converts a string or a Python value to a JSON-serialisable value.
        is_valid: Validates the result of `read`.
        must_be: Describes the valid values in an error message, after the words "must be".

    Examples:
        >>> def minkowski(X, Y, power):
        ...     return (np.abs(X[:, None] - Y) ** power).sum(axis=2) ** (1 / power)
        >>> power = wb.Parameter("power", 3.0, is_valid=lambda value: value >= 1, must_be="1 or more")
        >>> measure = wb.Measure("minkowski", minkowski, is_similarity=False, takes=(power,))
        >>> wb.pairwise([[0, 0]], [[3, 4]], wb.get_measure(measure, power=2)).tolist()
        [[5.0]]
    """

    keyword: str
    default: Any
    help: str = ""
    _: KW_ONLY
    spelling: str = ""
    read: Callable[[Any], Any] = float
    is_valid: Callable[[Any], bool] = math.isfinite
    must_be: str = "a finite number"

    def __post_init__(self) -> None:
        object.__setattr__(self, "spelling", self.spelling or self.keyword.replace("_", "-"))

    def parse_value(self, value: Any, measure_name: str) -> Any:
        with suppress(TypeError, ValueError):
            if self.is_valid(parsed := self.read(value)):
                return parsed
        raise ParameterError(
            f"The {self.spelling} of {measure_name} must be {self.must_be}, not {value!r:.60}.", parameter=self.keyword
        )


def parse_integer(value: Any) -> int:
    return int(value) if isinstance(value, str) else operator.index(value)


def _parse_number(value: Any) -> float:
    """Keep an integer as an `int`, because the function may use it as a count."""
    with suppress(TypeError, ValueError):
        return parse_integer(value)
    return float(value)


def _parse_boolean(value: Any) -> bool:
    return bool(["false", "true"].index(str(value).lower()))


def infer_parameters(function: Callable[..., Any]) -> Iterator[Parameter]:
    """Yield a `Parameter` for each argument after the first two whose default is a boolean, number or string."""
    with suppress(ValueError):  # A compiled function may have no signature.
        for argument in list(inspect.signature(function).parameters.values())[2:]:
            name, default = argument.name, argument.default
            if isinstance(default, bool):
                yield Parameter(name, default, read=_parse_boolean, must_be="true or false")
            elif isinstance(default, int | float) and math.isfinite(default):
                yield Parameter(name, default, read=_parse_number)
            elif isinstance(default, str):
                yield Parameter(name, default, read=str, is_valid=bool, must_be="a non-empty string")
