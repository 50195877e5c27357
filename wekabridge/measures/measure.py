"""The `Measure` class, and the interface of the code that computes its values."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from wekabridge.measures.parameters import Parameter
from wekabridge.measures.rows import Matrix, WeightRows, as_rows
from wekabridge.utils.errors import ParameterError

# `fill(block, first_row, is_upper)` writes the values for the rows of X from `first_row` on. With `is_upper`, Y is X,
# and only the upper triangle, including the diagonal, is required.
BlockFiller = Callable[[np.ndarray, int, bool], None]


class BlockSteps(NamedTuple):
    """The steps that fill a block. `prefill` runs first and, like a matrix product, is efficient only on many rows."""

    fill: BlockFiller
    prefill: BlockFiller | None = None


class Method(ABC):
    """The algorithm that computes a measure's values. `Formula` covers every measure that is a sum over terms."""

    # Computes `Measure.learnt` from the training rows and the measure's parameters.
    learn_parameter: Callable[[WeightRows, dict[str, Any]], np.ndarray] | None = None

    def preprocess_rows(self, rows: WeightRows, measure: "Measure") -> Any:
        """Compute whatever depends on one set of rows only."""
        return rows

    @abstractmethod
    def build_steps(self, x: Any, y: Any, measure: "Measure") -> BlockSteps:
        """Return the steps that compare two results of `preprocess_rows`."""

    def is_sparse_preferred(self, rows: WeightRows) -> bool:
        return rows.is_sparse


@dataclass(frozen=True)
class Measure:
    """A similarity (larger is closer) or a distance (smaller is closer).

    `get_measure` returns a built-in measure. Construct one to declare the properties of your own function.

    Args:
        name: The measure's name in results and messages.
        function: Takes two dense matrices, and returns a finite value for each pair of their rows. It gets a few rows
            at a time on one thread, so a value must depend on its two rows alone. Experiments on matrices also need
            it to be symmetric. A function of two vectors that returns one number works too, but is far slower.
        is_similarity: True for a similarity, and False for a distance.
        scale_free: Scaling a row never changes a value. Experiments then treat parallel documents as one.
        needs_counts: A negative weight is an error.
        needs_terms: A row of zeros is an error.
        takes: The parameters that `function` receives as keyword arguments.
        parameters: Each parameter's value, by keyword. `get_measure` validates and sets them.
        learnt: Set by `fitted`: the fitted state, which is SMTP's sigma.
        file: Internal. The absolute path from which the measure was loaded.
        is_built_in: Internal. Whether the measure is in the catalogue.
        is_declared: Internal. False if `is_similarity` was inferred.
        tag: Internal. A suffix that makes `label` unique within a list of measures.

    Examples:
        >>> overlap = wb.Measure("overlap", lambda X, Y: (X > 0) * 1.0 @ (Y > 0).T, is_similarity=True)
        >>> wb.pairwise([[1, 2, 0], [0, 1, 3]], measure=overlap).tolist()
        [[2.0, 1.0], [1.0, 2.0]]
        >>> wb.get_measure("smtp").fitted([[1, 2], [3, 8]]).learnt.tolist()
        [1.0, 3.0]
    """

    name: str
    function: Callable[..., Any] | Method = field(repr=False)
    _: KW_ONLY
    is_similarity: bool
    scale_free: bool = False
    needs_counts: bool = field(default=False, repr=False)
    needs_terms: bool = field(default=False, repr=False)
    takes: tuple[Parameter, ...] = field(default=(), repr=False, compare=False)
    parameters: dict[str, Any] = field(default_factory=dict, hash=False)
    learnt: np.ndarray | None = field(default=None, repr=False, compare=False)
    file: str | None = field(default=None, repr=False)
    is_built_in: bool = field(default=False, repr=False)
    is_declared: bool = field(default=True, repr=False, compare=False)
    tag: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.is_similarity, bool | np.bool_):
            raise ParameterError(
                f"is_similarity must be True or False, not {self.is_similarity!r}.", parameter="is_similarity"
            )
        if not (isinstance(self.name, str) and (callable(self.function) or self.is_compiled)):
            raise ParameterError(
                "Measure takes a string `name`, then a `function` of two matrices or of two vectors.",
                parameter="function" if isinstance(self.name, str) else "name",
            )
        defaults = {parameter.keyword: parameter.default for parameter in self.takes}
        object.__setattr__(self, "parameters", defaults | self.parameters)

    @property
    def is_compiled(self) -> bool:
        # Whether `function` is a `Method`, which is symmetric and runs on threads, and not a Python function.
        return isinstance(self.function, Method)

    @property
    def arguments(self) -> dict[str, Any]:
        # The keyword arguments of the measure's function.
        return {parameter.keyword: self.parameters[parameter.keyword] for parameter in self.takes}

    @property
    def label(self) -> str:
        """The name, followed by each parameter that differs from its default: `smtp:lambda=0.5`."""
        assignments = [
            f"{parameter.spelling}={_format_value(self.parameters[parameter.keyword])}"
            for parameter in self.takes
            if self.parameters[parameter.keyword] != parameter.default
        ]
        return ":".join([self.name, *assignments, *filter(None, [self.tag])])

    @property
    def text(self) -> str | None:
        # The string that `get_measure` parses to this measure, or None if no string can express it.
        has_arrays = self.learnt is not None or any(isinstance(value, list) for value in self.parameters.values())
        if has_arrays or not (self.is_built_in or self.file):
            return None
        return self.label if self.file is None else f"{self.file}:{self.label.partition('.py:')[2]}"

    def fitted(self, training_rows: Matrix) -> "Measure":
        """Fit the measure to training rows. SMTP estimates sigma from them, unless sigma is specified.

        Args:
            training_rows: An array, a list of lists, a data frame or a SciPy sparse matrix.

        Returns:
            A measure that stays fitted wherever it is used, and whose state a results directory stores. A measure with
                nothing to fit is returned unchanged.
        """
        learn = self.function.learn_parameter if isinstance(self.function, Method) else None
        return self if learn is None else replace(self, learnt=learn(as_rows(training_rows), self.parameters))

    def ensure_fitted(self, rows: Matrix) -> "Measure":
        # Return this measure if it is already fitted, or else a copy that is fitted to `rows`.
        return self.fitted(rows) if self.learnt is None else self

    def validate_rows(self, rows: WeightRows) -> None:
        # Raise an error for rows on which this measure is undefined.
        if self.needs_counts:
            rows.reject_rows(
                rows.has_negative, f"a weight is negative, but {self.name} requires 0 or more. Use another measure."
            )
        if self.needs_terms:
            rows.reject_rows(
                rows.max_magnitudes == 0,
                f"{self.name} is undefined for a zero vector (an empty document). Remove such rows.",
            )

    def to_json(self) -> dict[str, Any]:
        # Return the record from which `measure_from_json` restores this measure, including its fitted state.
        record = {
            "name": self.name,
            "is_similarity": bool(self.is_similarity),
            "is_built_in": self.is_built_in,
            "parameters": self.parameters,
        }
        declarations = [[parameter.keyword, parameter.default, parameter.spelling] for parameter in self.takes]
        optional = {
            "learnt": None if self.learnt is None else self.learnt.tolist(),
            "file": self.file,
            "tag": self.tag or None,
            "takes": None if self.is_built_in else declarations or None,
        }
        return record | {key: value for key, value in optional.items() if value is not None}


def _format_value(value: Any) -> str:
    if isinstance(value, list):
        return "per-column"
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
