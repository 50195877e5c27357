"""The score registry. Tables, tests and reports read it at run time, so a new score needs only one definition."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar

F = TypeVar("F", bound=Callable[..., Any])
Subject = Literal["clustering", "matrix"]
Direction = Literal["higher", "lower"]


@dataclass(frozen=True)
class Score:
    name: str  # the column name
    function: Callable[..., Any]
    subject: Subject
    title: str  # the display name, as used mid-sentence
    explanation: str
    better: Direction | None  # None: informational only, never used for ranking
    type: type
    has_chance_level: bool

    @property
    def sign(self) -> int:
        return -1 if self.better == "lower" else 1


class Estimate(NamedTuple):
    """The result of a matrix score that has a chance level. Paired tests need `replicates`, as no matrix is stored."""

    value: float
    chance: float
    replicates: list[float]  # the value without each jackknife group of documents

    def to_record(self, name: str) -> dict[str, Any]:
        return {name: self.value, f"{name}_chance": self.chance, f"{name}_replicates": self.replicates}


CATALOGUE: dict[str, Score] = {}


def score(
    of: Subject,
    title: str,
    explanation: str,
    *,
    better: Direction | None = "higher",
    type: type = float,
    has_chance_level: bool | None = None,
) -> Callable[[F], F]:
    """Register the decorated function as a score, under its `__name__`, until the process exits.

    The score becomes a column of the results, `Results.compare` accepts it, and the report shows it.

    Args:
        of: "clustering" or "matrix". A clustering score takes an array that counts documents by class, seed and
            cluster, and returns one value for each seed. Some classes and clusters may be empty, and the totals can
            differ between seeds, since jackknife replicates are stacked along that axis. A matrix score takes a
            `PairMatrix`, and returns one value or None.
        title: The score's name within a sentence.
        explanation: A sentence or two for the reader of a report.
        better: "higher", "lower", or None for a score that is never compared.
        type: The type of a matrix score's column.
        has_chance_level: A clustering score has a chance level unless this is False. Without one, or if the score
            ignores the labels, its raw values are compared. A matrix score has none, unless this is True and it returns
            an `Estimate` from `wekabridge.scores.catalogue`.

    Returns:
        A decorator, which returns the function unchanged.

    Examples:
        >>> from wekabridge.scores import score
        >>> @score("clustering", "largest cluster", "The fraction of documents in the largest cluster.", better="lower")
        ... def largest_cluster(table):
        ...     sizes = table.sum(0)
        ...     return sizes.max(1) / sizes.sum(1)
        >>> largest_cluster(np.array([[[5, 1]], [[1, 3]]])).tolist()  # two classes, one seed and two clusters
        [0.6]
    """

    def register(function: F) -> F:
        name = function.__name__
        has_chance = of == "clustering" if has_chance_level is None else has_chance_level
        CATALOGUE[name] = Score(name, function, of, title, explanation, better, type, has_chance)
        return function

    return register


def get_scores(subject: Subject) -> dict[str, Score]:
    return {name: entry for name, entry in CATALOGUE.items() if entry.subject == subject}


def get_chance_scores(subject: Subject = "clustering") -> dict[str, Score]:
    return {name: entry for name, entry in get_scores(subject).items() if entry.has_chance_level}


def get_run_schema() -> dict[str, type]:
    """Return the name and type of each score column in the runs table."""
    return dict.fromkeys([*get_scores("clustering"), *(f"{name}_chance" for name in get_chance_scores())], float)


def get_matrix_schema() -> dict[str, type]:
    """Return the name and type of each score column in the matrices table."""
    chance_columns = {f"{name}_chance": float for name in get_chance_scores("matrix")}
    return {name: entry.type for name, entry in get_scores("matrix").items()} | chance_columns
