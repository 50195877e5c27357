"""The results of evaluating WEKA's classifiers."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, product
from typing import Any

import numpy as np
import polars as pl

from wekabridge.arff import Attribute
from wekabridge.classification.confusion_table import build_confusion_table
from wekabridge.classification.prediction_columns import build_prediction_frame
from wekabridge.classification.roc_curves import build_roc_figure, compute_roc_curve, validate_roc_target
from wekabridge.classification.t_tests import TTests, compare_classifiers
from wekabridge.java.task_types import FoldResult, PooledResult
from wekabridge.presentation import FigureBlock
from wekabridge.presentation.display import DisplayBlock, build_frame_table, render_html, truncate_description
from wekabridge.utils.errors import InputError, LeftOutWarning, ParameterError, format_option
from wekabridge.utils.files import PathLike
from wekabridge.utils.messages import emit_warning

CLASSIFICATION_SCORES = ("accuracy", "kappa", "f_measure", "roc_area", "mcc", "prc_area", "rae", "rrse")
REGRESSION_SCORES = ("rmse", "mae", "correlation", "rae", "rrse")
PER_CLASS_SCORES = ("precision", "recall", "f_measure", "roc_area", "mcc", "prc_area")
_MAX_CONFUSION_CLASSES = 30


@dataclass(eq=False)
class DatasetResults:
    """The results of every classifier on one data set."""

    name: str
    target: Attribute
    ids: list[str]
    target_values: np.ndarray
    row_weights: np.ndarray
    test_indices: list[list[np.ndarray]]  # by repeat and fold
    fold_results: list[FoldResult] = field(default_factory=list)
    pooled_results: list[PooledResult] = field(default_factory=list)  # one for each learner and repeat

    def extend(self, results: Iterable[FoldResult | PooledResult]) -> None:
        for result in results:
            self.fold_results.append(result) if isinstance(result, FoldResult) else self.pooled_results.append(result)
        # Threads finish in any order.
        self.fold_results.sort(key=lambda result: (result.learner, result.repeat, result.fold))
        self.pooled_results.sort(key=lambda result: (result.learner, result.repeat))

    def get_repeats(self, learner_index: int) -> list[PooledResult]:
        return [result for result in self.pooled_results if result.learner == learner_index]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluated:
    """The scores and predictions of each classifier on each data set, from `cross_validate` or `evaluate`.

    The tables are Polars frames. A score that is undefined or infinite is null.

    Attributes:
        method: How the classifiers were tested, such as "10-fold cross-validation".
        classifiers: The classifiers, with their options.
        description: WEKA's text for the model if `describe` was set, and otherwise None.

    Examples:
        >>> result = wb.cross_validate("arff/points.arff", "IBk", folds=4)
        >>> result.classes()
        ['east', 'north', 'west']
        >>> result.confusion().tolist()
        [[3, 0, 1], [0, 4, 0], [0, 0, 4]]
        >>> result.per_class["recall"].to_list()
        [0.75, 1.0, 1.0]
    """

    method: str
    classifiers: list[str]
    datasets: list[DatasetResults]
    description: str | None = None

    def __post_init__(self) -> None:
        folds = (fold for dataset in self.datasets for fold in dataset.fold_results)
        for index in sorted({fold.learner for fold in folds if np.isnan(fold.predicted).any()}):
            emit_warning(
                f"{self.classifiers[index]} made no prediction for some rows. As in WEKA, they count as wrong in an "
                "accuracy, and are left out of the confusion matrix, kappa and the errors.",
                LeftOutWarning,
            )

    def __repr__(self) -> str:
        return f"Tested by {self.method}:\n{self.summary}"

    def _repr_html_(self) -> str:
        description = [truncate_description(self.description)] if self.description else []
        return render_html([*description, *self.iter_blocks()])

    def iter_blocks(self) -> Iterator[DisplayBlock]:
        # Yield the tables for display: the scores or, for a test set without labels, the predictions.
        if not self.has_scores:
            yield build_frame_table(self.predictions.select("classifier", "id", "predicted"))
            return
        yield build_frame_table(self.summary, f"Tested by {self.method}:")
        if self.summary.height == 1 and (confusion := self.confusion()) is not None:
            if len(classes := self.classes()) <= _MAX_CONFUSION_CLASSES:
                yield build_confusion_table(classes, confusion)
            yield build_frame_table(self.per_class.drop("data", "classifier"))

    @property
    def score_names(self) -> tuple[str, ...]:
        return get_score_names(self.datasets[0].target)

    @property
    def has_scores(self) -> bool:
        """Whether there are scores. A test set without labels has only predictions."""
        return any(result.scores for dataset in self.datasets for result in dataset.pooled_results)

    @cached_property
    def summary(self) -> pl.DataFrame:
        """One row for each `data` set and `classifier`: the scores of the pooled test rows, averaged over the repeats.

        A nominal class has `accuracy` (from 0 to 1), `kappa`, and WEKA's weighted `f_measure`, `roc_area`, `mcc` and
        `prc_area`. A numeric class has `rmse`, `mae` and `correlation`. Both have `rae` and `rrse`, the relative
        absolute error and root relative squared error, where 1 is WEKA's 100%. These divide by the error of each
        training fold's class priors or mean.
        """
        return pl.DataFrame(
            [
                {"data": dataset.name, "classifier": classifier}
                | self._average_scores([result.scores for result in dataset.get_repeats(index)])
                for dataset in self.datasets
                for index, classifier in enumerate(self.classifiers)
            ]
        ).fill_nan(None)

    @cached_property
    def folds(self) -> pl.DataFrame:
        """One row for each `fold` of each `repeat`, both numbered from 1, with the scores that `summary` has."""
        return pl.DataFrame(
            [
                self._get_fold_key(dataset, fold)
                | {"training_rows": fold.training_rows, "test_rows": fold.test_rows}
                | self._average_scores([fold.scores])
                for dataset in self.datasets
                for fold in dataset.fold_results
            ]
        ).fill_nan(None)

    @cached_property
    def per_class(self) -> pl.DataFrame:
        """Each class's `precision`, `recall`, `f_measure`, `roc_area`, `mcc` and `prc_area`, averaged over repeats."""
        records = []
        for dataset, (index, classifier) in product(self.datasets, enumerate(self.classifiers)):
            if matrices := [result.per_class for result in dataset.get_repeats(index) if result.per_class is not None]:
                for label, scores in zip(dataset.target.values, np.mean(matrices, axis=0), strict=True):
                    key = {"data": dataset.name, "classifier": classifier, "class": label}
                    records.append(key | dict(zip(PER_CLASS_SCORES, scores.tolist(), strict=True)))
        return pl.DataFrame(records).fill_nan(None)

    @cached_property
    def predictions(self) -> pl.DataFrame:
        """A row for each test row, classifier and repeat: `id`, `label`, `predicted` and each class's probability."""
        frames = []
        for dataset in self.datasets:
            ids = pl.Series(dataset.ids)
            for _, folds in groupby(dataset.fold_results, lambda fold: (fold.learner, fold.repeat)):
                frame = pl.concat(self._build_fold_predictions(dataset, fold, ids) for fold in folds)
                frames.append(frame.sort("row").drop("row"))
        return pl.concat(frames, how="diagonal")

    @cached_property
    def roc_curves(self) -> pl.DataFrame:
        """Each class's `false_positive_rate` and `true_positive_rate` at each `threshold`, against the other classes.

        The curves pool the folds of the first repeat. A class with no test row has no curve.
        """
        frames = []
        for dataset, (index, classifier) in product(self.datasets, enumerate(self.classifiers)):
            validate_roc_target(dataset.target)
            folds = [fold for fold in dataset.fold_results if fold.learner == index and fold.repeat == 0]
            rows = np.concatenate(dataset.test_indices[0])
            actual, weights = dataset.target_values[rows], dataset.row_weights[rows]
            probabilities = np.vstack([fold.probabilities for fold in folds if fold.probabilities is not None])
            for class_index, label in enumerate(dataset.target.values):
                positive, negative = weights * (actual == class_index), weights * (actual != class_index)
                negative[np.isnan(actual)] = 0
                if positive.any() and negative.any():
                    key = {"data": dataset.name, "classifier": classifier, "class": label}
                    curve = compute_roc_curve(probabilities[:, class_index], positive, negative)
                    frames.append(pl.DataFrame(key | curve))
        if not frames:
            raise InputError("A ROC curve needs labelled test rows of at least 2 classes.", parameter="plot")
        return pl.concat(frames)

    def plot(self, path: PathLike | None = None) -> FigureBlock:
        """Plot `roc_curves`, in one chart for a single classifier, and otherwise in one chart for each class.

        Args:
            path: A .png, .pdf or .svg file to save the figure in.

        Returns:
            The figure, which a notebook displays.
        """
        figure = build_roc_figure(self.roc_curves)
        if path is not None:
            figure.save(path)
        return figure

    def classes(self, data: str | None = None) -> list[str]:
        """List the classes of a data set.

        Args:
            data: The data set's name, if there are several.

        Returns:
            The classes, in the order of `confusion`.
        """
        return list(self._get_dataset(data).target.values)

    def confusion(self, classifier: str | None = None, data: str | None = None) -> np.ndarray | None:
        """Compute a confusion matrix, summed over the repeats.

        Args:
            classifier: One of `classifiers`, if there are several.
            data: The data set's name, if there are several.

        Returns:
            A matrix whose element `[i, j]` counts the rows of class i that were predicted as class j. It is None for
                regression, and for a test set without labels.
        """
        repeats = self._get_dataset(data).get_repeats(_find_index("classifier", classifier, self.classifiers))
        if not (matrices := [result.confusion for result in repeats if result.confusion is not None]):
            return None
        total = np.sum(matrices, axis=0)
        return total.astype(int) if (total == total.round()).all() else total  # Rows may have weights.

    def compare(self, score: str | None = None) -> TTests:
        """Test each classifier against the first, by the Experimenter's corrected paired t-test.

        Args:
            score: A score in `folds`. The default is "accuracy", or "rmse" for regression.

        Returns:
            The comparison table.
        """
        return compare_classifiers(self.folds.to_dicts(), validate_score(score, self.score_names), self.method)

    def to_dict(self) -> dict[str, Any]:
        confusions = [
            {"data": dataset.name, "classifier": name, "classes": self.classes(dataset.name), "counts": counts.tolist()}
            for dataset in self.datasets
            for name in self.classifiers
            if (counts := self.confusion(name, dataset.name)) is not None
        ]
        return {
            "method": self.method,
            "summary": self.summary.to_dicts(),
            "per_class": self.per_class.to_dicts(),
            "confusion": confusions,
            "folds": self.folds.to_dicts(),
            "description": self.description,
        } | ({} if self.has_scores else {"predictions": self.predictions.to_dicts()})

    def _get_dataset(self, name: str | None) -> DatasetResults:
        return self.datasets[_find_index("data", name, [dataset.name for dataset in self.datasets])]

    def _get_fold_key(self, dataset: DatasetResults, fold: FoldResult) -> dict[str, Any]:
        classifier = self.classifiers[fold.learner]
        return {"data": dataset.name, "classifier": classifier, "repeat": fold.repeat + 1, "fold": fold.fold + 1}

    def _average_scores(self, records: list[Mapping[str, float]]) -> dict[str, float]:
        return {name: sum(record.get(name, np.nan) for record in records) / len(records) for name in self.score_names}

    def _build_fold_predictions(self, dataset: DatasetResults, fold: FoldResult, ids: pl.Series) -> pl.DataFrame:
        rows = dataset.test_indices[fold.repeat][fold.fold]
        columns = {
            "row": rows,
            "id": ids.gather(rows),
            "label": _decode_values(dataset.target, dataset.target_values[rows]),
            "predicted": _decode_values(dataset.target, fold.predicted),
        }
        key_columns = (pl.lit(value).alias(name) for name, value in self._get_fold_key(dataset, fold).items())
        return build_prediction_frame(columns, dataset.target.values, fold.probabilities).select(*key_columns, pl.all())


def get_score_names(target: Attribute) -> tuple[str, ...]:
    return CLASSIFICATION_SCORES if target.kind == "nominal" else REGRESSION_SCORES


def validate_score(score: str | None, score_names: tuple[str, ...]) -> str:
    """Return `score`, or by default the first of `score_names`."""
    if score is not None and score not in score_names:
        raise ParameterError(
            f"{format_option('score', score)} is not a score of this data. Choose from: {', '.join(score_names)}.",
            parameter="score",
        )
    return score or score_names[0]


def _find_index(parameter: str, name: str | None, names: list[str]) -> int:
    """Return the index of `name`, which may be None if there is only one."""
    if name not in names and (name is not None or len(names) > 1):
        raise ParameterError(
            f"`{parameter}` must be one of {', '.join(map(repr, names))}, not {name!r}.", parameter=parameter
        )
    return 0 if name is None else names.index(name)


def _decode_values(target: Attribute, values: np.ndarray) -> pl.Series:
    """Convert NaN to null and, for a nominal `target`, class indices to labels."""
    series = pl.Series(values=values, dtype=pl.Float64, nan_to_null=True)
    return pl.Series(values=target.values, dtype=pl.String).gather(series.cast(pl.UInt32)) if target.values else series
