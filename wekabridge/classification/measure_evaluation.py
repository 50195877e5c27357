"""`classify`: evaluating a similarity measure by how well it predicts the classes of documents."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from wekabridge.classification.confusion_table import build_confusion_table
from wekabridge.classification.measure_classifiers import CLASSIFIERS, ClassificationTask
from wekabridge.classification.prediction_columns import build_prediction_frame
from wekabridge.classification.splitting import TrainTestSplit, split_corpus
from wekabridge.datasets.loading import CorpusLike
from wekabridge.measures import Measure, MeasureLike, get_measure
from wekabridge.presentation.display import DisplayBlock, build_table, render_html
from wekabridge.text import Documents, WeightingLike
from wekabridge.utils.errors import ParameterError, format_option, select_wording

if TYPE_CHECKING:
    import polars as pl

DEFAULT_K = 5
_PER_CLASS_COLUMNS = ("class", "TP", "FN", "TN", "FP", "sensitivity", "specificity", "efficiency", "accuracy")


class ClassScores(NamedTuple):
    """One-versus-rest scores, as in Table I of Masuma and Losarwar (2016). A rate with a zero denominator is None."""

    label: str
    true_positives: int
    false_negatives: int
    true_negatives: int
    false_positives: int
    sensitivity: float | None
    specificity: float | None
    efficiency: float | None
    accuracy: float

    @classmethod
    def from_counts(cls, label: str, tp: int, fn: int, tn: int, fp: int) -> Self:
        sensitivity = tp / (tp + fn) if tp + fn else None
        specificity = tn / (tn + fp) if tn + fp else None
        efficiency = None if sensitivity is None or specificity is None else (sensitivity + specificity) / 2
        return cls(label, tp, fn, tn, fp, sensitivity, specificity, efficiency, (tp + tn) / (tp + fn + tn + fp))


@dataclass(frozen=True, eq=False, repr=False)
class Classification:
    """The predictions of `classify`, with scores if the test set has labels.

    Attributes:
        split: The `training_ids`, `training_labels` and `training_weights`, and the same with `test_`. Its `left_out`
            counts the excluded documents by reason.
        measure: The measure, fitted to the training documents.
        classifier: "knn" or "naive-bayes".
        k: The number of neighbours, or None for naive Bayes.
        training_classes: The sorted classes of the training documents.
        predicted: The predicted class of each test document.
        without_known_terms: The number of test documents with no known term. They get the most frequent training class,
            and count in every score.
        probabilities: For naive Bayes, each test document's probability of each of `training_classes`.
        training_features: For naive Bayes, each training document's mean value against each of `training_classes`.
        test_features: The same for each test document. One with no known term has NaN features.

    Examples:
        >>> result = wb.classify("sample", "cosine")
        >>> result.classes
        ['astronomy', 'cooking', 'gardening', 'sailing']
        >>> result.confusion[0].tolist(), round(result.per_class[0].sensitivity, 2)
        ([15, 0, 1, 4], 0.75)
    """

    split: TrainTestSplit
    measure: Measure
    classifier: str
    k: int | None
    training_classes: list[str]
    predicted: list[str]
    without_known_terms: int
    probabilities: np.ndarray | None = None
    training_features: np.ndarray | None = None
    test_features: np.ndarray | None = None

    def __repr__(self) -> str:
        score = "" if self.accuracy is None else f", accuracy {self.accuracy:.4f}"
        return f"<Classification by {self.classifier} with {self.measure.label}: {len(self.predicted):,} tested{score}>"

    def _repr_html_(self) -> str:
        return render_html(self.iter_blocks())

    def iter_blocks(self) -> Iterator[DisplayBlock]:
        # Yield the text and tables for display: the scores or, for a test set without labels, the predictions.
        title = f"{f'{self.k}-NN' if self.k else 'Naive Bayes'} with {self.measure.label}"
        if self.confusion is None:
            yield build_table(["id", "predicted"], zip(self.split.test_ids, self.predicted, strict=True), title)
            return
        yield f"{title}: accuracy {self.accuracy:.4f}\n"
        yield build_confusion_table(self.classes, self.confusion)
        yield build_table(_PER_CLASS_COLUMNS, self.per_class)

    @cached_property
    def classes(self) -> list[str]:
        """The training classes, followed by those that occur only in the test set."""
        return self.training_classes + sorted(set(self.split.test_labels or ()) - set(self.training_classes))

    @cached_property
    def confusion(self) -> np.ndarray | None:
        """`confusion[i, j]` is the number of documents of `classes[i]` that were predicted as `classes[j]`."""
        if self.split.test_labels is None:
            return None
        actual, predicted = (
            _encode_labels(labels, self.classes) for labels in (self.split.test_labels, self.predicted)
        )
        class_count = len(self.classes)
        return np.bincount(actual * class_count + predicted, minlength=class_count**2).reshape(class_count, class_count)

    @property
    def accuracy(self) -> float | None:
        """The fraction of test documents that were predicted correctly, or None without labels."""
        return None if self.confusion is None else int(self.confusion.trace()) / len(self.predicted)

    @property
    def per_class(self) -> list[ClassScores]:
        """For each of `classes`, a named tuple of its scores against the other classes.

        The fields are `label`, `true_positives`, `false_negatives`, `true_negatives`, `false_positives`, `sensitivity`,
        `specificity`, `efficiency` (the mean of the previous two) and `accuracy`. A rate with a zero denominator is
        None.
        """
        if self.confusion is None:
            return []
        tp = self.confusion.diagonal()
        fn, fp = self.confusion.sum(axis=1) - tp, self.confusion.sum(axis=0) - tp
        counts = np.column_stack([tp, fn, len(self.predicted) - tp - fn - fp, fp]).tolist()
        return [ClassScores.from_counts(label, *row) for label, row in zip(self.classes, counts, strict=True)]

    @property
    def predictions(self) -> "pl.DataFrame":
        """`id`, `label` if the test set has labels, `predicted`, and for naive Bayes each `probability_CLASS`."""
        columns = {"id": self.split.test_ids, "label": self.split.test_labels, "predicted": self.predicted}
        return build_prediction_frame(columns, self.training_classes, self.probabilities)

    def to_dict(self) -> dict[str, Any]:
        return {
            "classifier": self.classifier,
            "k": self.k,
            "measure": self.measure.name,
            "parameters": self.measure.parameters,
            "split": self.split.description,
            "training_documents": len(self.split.training_ids),
            "test_documents": len(self.predicted),
            "without_known_terms": self.without_known_terms,
            "left_out": self.split.left_out,
            "accuracy": self.accuracy,
            "classes": self.classes,
            "confusion": None if self.confusion is None else self.confusion.tolist(),
            "per_class": [scores._asdict() for scores in self.per_class],
        } | ({} if self.split.test_labels else {"predictions": self.predictions.to_dicts()})


def classify(
    corpus: CorpusLike | Documents | TrainTestSplit,
    measure: MeasureLike = "cosine",
    classifier: str = "knn",
    *,
    k: int | None = None,
    test: CorpusLike | Documents | None = None,
    train_fraction: float | None = None,
    random_state: int = 0,
    weighting: WeightingLike | None = None,
    smtp_lambda: float | None = None,
    sigma: float | None = None,
    top_k: int | None = None,
    kl_smoothing: float | None = None,
    jobs: int | None = None,
) -> Classification:
    """Train on one part of a labelled corpus, and predict the other by comparing documents with a measure.

    The test set is `test`, or else the corpus's predefined test part. If there is neither, or `train_fraction` is
    given, the corpus is split at random within each class. The vocabulary, the idf and SMTP's sigma come from the
    training part alone. For WEKA's classifiers, use `cross_validate` or `evaluate`.

    Args:
        corpus: Anything that `load_corpus` takes, prepared `Documents`, or an earlier result's `split`.
        measure: A measure's name, a function or a `Measure`.
        classifier: "knn", in which the nearest training documents vote, or "naive-bayes", whose features are a
            document's mean values against each class. Naive Bayes needs two training documents in each class.
        k: The number of neighbours for "knn". The default is 5.
        test: A corpus to test on. Without labels, it gets predictions and no scores.
        train_fraction: The fraction of each class to train on. The default for a random split is one third.
        random_state: The seed of the random split.
        weighting: A `Weighting` or the name of a scheme. The default is "relative-tfidf".
        smtp_lambda: The parameter of that name, as in `get_measure`.
        sigma: The parameter of that name, as in `get_measure`.
        top_k: The parameter of that name, as in `get_measure`.
        kl_smoothing: The parameter of that name, as in `get_measure`.
        jobs: The number of threads. The default is one for each core.

    Returns:
        The predictions and their scores.

    Examples:
        >>> result = wb.classify("sample", "cosine", k=3)
        >>> result.predictions.columns, round(result.accuracy, 2)
        (['id', 'label', 'predicted'], 0.82)
    """
    measure = get_measure(measure, smtp_lambda=smtp_lambda, sigma=sigma, top_k=top_k, kl_smoothing=kl_smoothing)
    classifier = _validate_classifier(classifier, k)
    if not isinstance(corpus, TrainTestSplit):
        split = split_corpus(corpus, test, train_fraction, random_state, weighting)
    elif test is None and train_fraction is None and not random_state and weighting is None:
        split = corpus
    else:
        raise ParameterError(
            "`corpus` is already split and weighted, so `test`, `train_fraction`, `random_state` and `weighting` do "
            "not apply. Pass the original corpus.",
            parameter="corpus",
        )
    classes, k = sorted(set(split.training_labels)), DEFAULT_K if k is None else k
    targets, measure = _encode_labels(split.training_labels, classes), measure.ensure_fitted(split.training_weights)
    task = ClassificationTask(split.training_weights, targets, classes, split.test_weights, measure, k, jobs)
    class_indices, *arrays = CLASSIFIERS[classifier](task)
    predicted, unknown_count = [classes[index] for index in class_indices], int((~task.has_known_terms).sum())
    return Classification(
        split, measure, classifier, int(k) if classifier == "knn" else None, classes, predicted, unknown_count, *arrays
    )


def _validate_classifier(classifier: str, k: int | None) -> str:
    """Return the normalised name of `classifier`."""
    name = str(classifier).strip().lower()
    if name not in CLASSIFIERS:
        hint = select_wording(shell="", python=" For WEKA's classifiers, call `cross_validate` or `evaluate`.")
        raise ParameterError(
            f"The classifier {classifier!r} takes no measure. Choose from: {', '.join(CLASSIFIERS)}.{hint}",
            parameter="classifier",
        )
    if k is not None and name != "knn":
        raise ParameterError(
            f"{format_option('k')} is the number of neighbours in knn, and does not apply to {name}. Remove it.",
            parameter="k",
        )
    return name


def _encode_labels(labels: list[str], classes: list[str]) -> np.ndarray:
    """Return the index of each label in `classes`."""
    indices = {label: index for index, label in enumerate(classes)}
    return np.array([indices[label] for label in labels], np.int64)
