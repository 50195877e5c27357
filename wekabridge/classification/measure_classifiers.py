"""Classifiers that take a measure: k-NN, and WEKA's NaiveBayes on each document's mean measure against each class."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from wekabridge.java import bridge
from wekabridge.measures import Measure, nearest
from wekabridge.measures.comparison import RowComparer
from wekabridge.utils.errors import InputError, validate_integer


class ClassificationTask(NamedTuple):
    """The input of a classifier."""

    training: csr_matrix
    targets: np.ndarray  # for each training document, an index into `classes`
    classes: list[str]
    test: csr_matrix
    measure: Measure
    k: int
    jobs: int | None

    @property
    def has_known_terms(self) -> np.ndarray:
        """A mask of the test documents that contain a term with a nonzero weight in the training set."""
        return np.diff(self.test.indptr) > 0


class ClassifierOutput(NamedTuple):
    class_indices: np.ndarray
    probabilities: np.ndarray | None = None
    training_features: np.ndarray | None = None
    test_features: np.ndarray | None = None


def predict_knn(task: ClassificationTask) -> ClassifierOutput:
    """Predict the majority class of the k nearest neighbours. A tie goes to the class with the nearest document."""
    k = validate_integer(task.k, "k", 1, len(task.targets), "The maximum is the number of training documents.")
    known_mask = task.has_known_terms
    neighbour_classes = task.targets[nearest(task.test[known_mask], task.training, task.measure, k, jobs=task.jobs)[0]]
    rows = np.arange(len(neighbour_classes))
    bins = rows[:, None] * len(task.classes) + neighbour_classes  # one for each pair of a row and a class
    predicted = np.full(len(known_mask), np.bincount(task.targets).argmax())
    predicted[known_mask] = neighbour_classes[rows, np.bincount(bins.ravel())[bins].argmax(axis=1)]
    return ClassifierOutput(predicted)


def predict_naive_bayes(task: ClassificationTask) -> ClassifierOutput:
    class_sizes = np.bincount(task.targets)
    if class_sizes.min() < 2:
        raise InputError(
            f"The class {task.classes[class_sizes.argmin()]!r} has 1 training document. Naive Bayes needs 2, since it "
            "compares each document with the others of its class. Use more training documents, or knn.",
            parameter="corpus",
        )
    training_features = _compute_class_means(task, None)
    test_features = np.full((len(task.has_known_terms), len(class_sizes)), np.nan)
    test_features[task.has_known_terms] = _compute_class_means(task, task.test[task.has_known_terms])
    probabilities = compute_bayes_probabilities(training_features, task.targets, test_features)
    return ClassifierOutput(probabilities.argmax(axis=1), probabilities, training_features, test_features)


def compute_bayes_probabilities(training: np.ndarray, targets: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Run WEKA's NaiveBayes on matrices that have one feature for each class."""
    # WEKA treats a standard deviation below 1e-10 as zero, and TS-SS can be that small. Scaling by 2**n is exact.
    scale = np.ldexp(1.0, 20 - np.frexp(np.abs(training).max(axis=0))[1])
    arguments = training * scale, targets, training.shape[1], test * scale
    return bridge.run_task("bayes.predict_probabilities", *arguments, heap=200 * (training.size + test.size))


def _compute_class_means(task: ClassificationTask, test: csr_matrix | None) -> np.ndarray:
    """Compute each `test` document's mean measure against the training documents of each class.

    If `test` is None, compute it for the training documents, excluding each one's comparison with itself.
    """
    class_order, class_sizes = np.argsort(task.targets, kind="stable"), np.bincount(task.targets)
    self_columns, class_offsets = np.argsort(class_order), np.cumsum(class_sizes) - class_sizes

    def average_block(rows: range, block: np.ndarray) -> np.ndarray:
        counts = np.tile(class_sizes, (len(rows), 1))
        if test is None:
            block[range(len(rows)), self_columns[rows]] = 0
            counts[range(len(rows)), task.targets[rows]] -= 1
        return np.add.reduceat(block, class_offsets, axis=1) / counts

    comparer = RowComparer(task.training if test is None else test, task.training[class_order], task.measure, task.jobs)
    return np.vstack([np.empty((0, len(class_sizes))), *(block for _, block in comparer.map_blocks(average_block))])


CLASSIFIERS = {"knn": predict_knn, "naive-bayes": predict_naive_bayes}
