"""The types that are pickled between callers and tasks. Callers cannot import the task modules, which need a JVM."""

from typing import NamedTuple

import numpy as np


class Learner(NamedTuple):
    """The specifications of a classifier and of the filters that precede it."""

    classifier: str
    filters: tuple[str, ...] = ()


class ModelRequest(NamedTuple):
    """What to return of each trained model, besides its predictions."""

    metadata: str | None = None  # Unless it is None, return a model file that contains it.
    describe: bool = False


class FoldResult(NamedTuple):
    """The evaluation of one learner on one fold. `learner`, `repeat` and `fold` are indices."""

    learner: int
    repeat: int
    fold: int
    training_rows: int
    test_rows: float  # the total weight of the rows whose class is not missing
    scores: dict[str, float]
    predicted: np.ndarray  # class indices or numeric values, with NaN for no prediction
    probabilities: np.ndarray | None
    model: bytes | None
    description: str | None


class PooledResult(NamedTuple):
    """The evaluation of one learner on all folds of one repeat, as WEKA's command line reports it."""

    learner: int
    repeat: int
    scores: dict[str, float]
    confusion: np.ndarray | None
    per_class: np.ndarray | None  # a column for each of `PER_CLASS_SCORES`


class ModelHeader(NamedTuple):
    """The attributes that a model expects in new data."""

    arff: str
    class_index: int | None  # None for a clusterer
    unused_attributes: list[str]  # removed by the model's first filter
    metadata: str  # for ModelMetadata.from_json
    centroids: np.ndarray | None  # if the model assigns a row to the nearest of them, by plain Euclidean distance
