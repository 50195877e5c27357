"""The data model. An experiment is inputs x conditions x seeds, and a case is one input under one condition.

The field names of `CorpusMetadata`, `Members` and `Input` are stored as JSON keys, so they must not change.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from wekabridge.clustering.clusterer import Clusterer
from wekabridge.clustering.spectral import COLUMNS_PER_CLUSTER
from wekabridge.measures import Measure
from wekabridge.text import Weighting

FACTORS = ("measure", "weighting", "clusterer", "n_clusters")


@dataclass(frozen=True)
class CorpusMetadata:
    """The manifest's record of a corpus, a set of vectors, or a set of given files."""

    name: str
    hash: str
    documents: int  # the document count
    classes: list[str]
    left_out: dict[str, int]  # the count of excluded documents, by reason
    reading: dict[str, Any]  # the read options
    weightings: tuple[Weighting, ...] = ()  # empty unless the corpus consists of texts
    # The scheme, or the SHA-256 of the vectors, by name. Empty if every weighting is a scheme under its own name.
    named_weightings: dict[str, str] = field(default_factory=dict)

    @property
    def weighting_names(self) -> list[str | None]:
        """The levels of the factor "weighting"."""
        return [*self.named_weightings] or [weighting.scheme for weighting in self.weightings] or [None]

    def get_weighting(self, name: str | None) -> Weighting | None:
        """Return None if the level `name` is not computed from terms."""
        scheme = self.named_weightings.get(name or "", name)
        return next((weighting for weighting in self.weightings if weighting.scheme == scheme), None)

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value or key != "named_weightings"}


@dataclass(frozen=True)
class Members:
    """An input's documents, in the order in which the clusterer receives them."""

    ids: Sequence[str]
    labels: Sequence[str] | None
    rows: Sequence[int] | None = None  # row indices in the corpus
    terms: list[int] | None = None  # the column indices of a query's terms

    def to_json(self) -> str:
        return json.dumps(vars(self))

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.to_json().encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Input:
    """A set of documents to cluster: a query's matches, a sample, a whole corpus or a given file."""

    name: str  # safe in file names and scripts
    corpus: str
    text: str  # the query, or another title for display
    documents: int  # the row count
    attributes: int  # the column count of its matrix, vectors or file
    classes: int  # the class count of its corpus or file
    digest: str = ""  # of its `Members`
    terms: tuple[int, ...] | None = None  # the column indices of a query's terms
    sample: int | None = None  # a sample's number, from 1
    stored: int | None = None  # the count of stored values in a sparse file


@dataclass(frozen=True, eq=False)
class Condition:
    """One level of each factor. A given file has no measure, and only texts have a weighting."""

    name: str  # safe in file names and scripts, like `matrix_name`
    matrix_name: str  # shared by the conditions that differ only in `clusterer` or `n_clusters`
    measure: Measure | None
    weighting: str | None
    clusterer: str
    n_clusters: int | None  # None: the class count, or chosen by the clusterer
    clusterer_by_class_count: Mapping[int, Clusterer | None] = field(repr=False)
    is_spectral: bool = False  # The clusterer receives eigenvectors, whose count depends on N.

    @property
    def levels(self) -> dict[str, Any]:
        measure = self.measure.label if self.measure else "given"
        return dict(zip(FACTORS, (measure, self.weighting, self.clusterer, self.n_clusters), strict=True))


def join_names(*names: str) -> str:
    return "-".join(filter(None, names))


@dataclass(frozen=True)
class Case:
    """One input under one condition. It has one run for each of its `seeds`."""

    input: Input
    condition: Condition
    planned_seeds: tuple[int, ...] = field(repr=False, compare=False)

    @property
    def name(self) -> str:
        return join_names(self.input.name, self.condition.name)

    @property
    def matrix_name(self) -> str:
        return join_names(self.input.name, self.condition.matrix_name)

    @property
    def data_name(self) -> str:
        """Shared by the cases whose clusterers receive the same data. It names their ARFF file."""
        return f"{self.matrix_name}-dim{self.shape[1]}" if self.condition.is_spectral else self.matrix_name

    @property
    def measure(self) -> Measure | None:
        return self.condition.measure

    @property
    def clusterer(self) -> Clusterer | None:
        """None if the cluster count is unknown. The matrix is then scored, but not clustered."""
        return self.condition.clusterer_by_class_count[self.input.classes]

    @property
    def seeds(self) -> tuple[int, ...]:
        if self.clusterer is None:
            return ()
        return self.planned_seeds if self.clusterer.is_seeded else self.planned_seeds[:1]

    @property
    def cluster_count(self) -> int:
        """N, or the class count for a clusterer that takes none."""
        return (self.clusterer and self.clusterer.clusters) or self.input.classes

    @property
    def shape(self) -> tuple[int, int]:
        if self.condition.is_spectral:
            return self.input.documents, COLUMNS_PER_CLUSTER * self.cluster_count
        return self.input.documents, self.input.attributes

    @property
    def cell_count(self) -> int:
        return self.input.documents * self.shape[1]

    def remove_clusterer(self) -> Self:
        """Return a copy that only computes the matrix."""
        return replace(self, condition=replace(self.condition, clusterer_by_class_count={self.input.classes: None}))
