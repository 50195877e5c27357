"""Validating WEKA's classifiers, and loading the data sets that they train on."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from wekabridge.arff import Table
from wekabridge.arff.sources import InMemoryData
from wekabridge.classification import MEASURE_CLASSIFIERS
from wekabridge.classification.example_loading import Capabilities, DataOptions, load_examples, load_source
from wekabridge.classification.examples import Examples, TextExamples
from wekabridge.datasets.dataset import Dataset
from wekabridge.datasets.loading import CorpusLike
from wekabridge.java import bridge
from wekabridge.java.heap import estimate_classifier_heap
from wekabridge.java.runtime import find_runtime
from wekabridge.java.task_types import Learner
from wekabridge.tables import TableOptions
from wekabridge.text import Documents
from wekabridge.utils.errors import InputError, ParameterError, format_option
from wekabridge.utils.files import PathLike
from wekabridge.utils.messages import log_note
from wekabridge.utils.outcome import map_inputs

T = TypeVar("T")
DataLike = PathLike | InMemoryData | CorpusLike | Documents | Dataset
DataSets = DataLike | Sequence[DataLike] | Mapping[str, DataLike]
Schemes = str | Sequence[str]

DEFAULT_CLASSIFIER, DEFAULT_REGRESSOR = "J48", "LinearRegression"


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Data sets that were loaded for `learners`.

    `cross_validate` and `evaluate` accept it as `data`, so that a command that calls both reads only once.
    """

    learners: list[Learner]
    datasets: dict[str, Examples]
    table_options: TableOptions | None  # for reading a test set
    heap_size: int  # fixed, because a change restarts the JVM
    file_names: dict[str, str]  # by data set, for reporting its failure

    def map_datasets(self, function: Callable[[str, Examples], T]) -> dict[str, T]:
        """Call `function` with each data set's name and examples. `--keep-going` omits those for which it fails."""
        return dict(
            map_inputs(lambda name: function(name, self.datasets[name]), self.datasets, self.file_names.__getitem__)
        )

    @property
    def has_predefined_split(self) -> bool:
        return all(examples.parts for examples in self.datasets.values())

    @property
    def is_single_model(self) -> bool:
        return len(self.datasets) == len(self.learners) == 1

    def require_single_model(self, parameter: str = "save") -> None:
        if not self.is_single_model:
            raise ParameterError(
                f"A model is one classifier on one data set. Give one of each with {format_option(parameter)}.",
                parameter=parameter,
            )


def load_for_default_classifier(source: DataLike, filters: Schemes, options: DataOptions) -> Dataset:
    """Load `source` before the classifier is known. A table suits `load_training_data`, and texts suit knn."""
    return load_source(source, options, _parse_learners(DEFAULT_CLASSIFIER, filters), allows_unused_columns=True)


def load_training_data(
    data: DataSets | TrainingData, classifiers: Schemes | None, filters: Schemes, options: DataOptions
) -> TrainingData:
    """Validate the schemes, and then load each data set. Return a `TrainingData` unchanged."""
    if isinstance(data, TrainingData):
        assert classifiers is None, "The data already has its learners."
        return data
    learners = _parse_learners(DEFAULT_CLASSIFIER if classifiers is None else classifiers, filters)
    find_runtime().check_weka_version("classify")
    heap_size = estimate_classifier_heap()
    learner_capabilities = bridge.run_task("classifying.get_capabilities", learners, heap=heap_size)
    capabilities = Capabilities(*map(all, zip(*learner_capabilities, strict=True)))
    if classifiers is None:
        capabilities = Capabilities(nominal_class=True, numeric_class=True)
    datasets: dict[str, Examples] = {}
    file_names: dict[str, str] = {}
    for (user_name, source), examples in map_inputs(
        lambda item: load_examples(item[1], options, learners, capabilities),
        _list_sources(data, options.roles.labels),
        lambda item: _get_file_name(item[1]),
    ):
        candidate_names = (
            user_name or examples.name,
            str(source) if isinstance(source, str | os.PathLike) else "",
            f"{examples.name} {len(datasets) + 1}",
        )
        name = next(name for name in candidate_names if name and name not in datasets)
        datasets[name], file_names[name] = examples, _get_file_name(source)
    if not datasets:
        raise InputError("There is no data. Give a file, a corpus or a table.", parameter="data")
    example_types = set(map(type, datasets.values()))
    if example_types == {TextExamples} and options.regression is not None:
        raise ParameterError(
            f"The data is read as texts, so {format_option('regression')} does not apply.", parameter="regression"
        )
    if TextExamples not in example_types and options.weighting is not None:
        raise ParameterError(
            f"The data is read as a table of features, so {format_option('weighting')} does not apply.",
            parameter="weighting",
        )
    if len({examples.target.kind == "nominal" for examples in datasets.values()}) > 1:
        raise InputError(
            "Some data sets have a nominal class, and others a numeric one. Evaluate them separately.", parameter="data"
        )
    if classifiers is None:
        learners = _parse_learners(_select_default_classifier(list(datasets.values())), filters)
    return TrainingData(learners, datasets, options.table_options, heap_size, file_names)


def _get_file_name(source: DataLike) -> str:
    return source.name if isinstance(source, Dataset) else str(source) if isinstance(source, str | os.PathLike) else ""


def _select_default_classifier(datasets: list[Examples]) -> str:
    if any(isinstance(examples, TextExamples) for examples in datasets):
        raise ParameterError(
            f"Name a classifier for texts, as in {format_option('classifiers', ['SMO'])}.", parameter="classifiers"
        )
    kind = datasets[0].target.kind
    classifier = DEFAULT_CLASSIFIER if kind == "nominal" else DEFAULT_REGRESSOR
    log_note(
        f"The class is {kind}, so the classifier is {classifier}. Choose another with {format_option('classifiers')}."
    )
    return classifier


def _parse_learners(classifiers: Schemes, filters: Schemes) -> list[Learner]:
    schemes = list(dict.fromkeys(_parse_schemes(classifiers, "classifiers")))
    if not schemes:
        raise ParameterError(
            f"Name a classifier, as in {format_option('classifiers', ['J48'])}.", parameter="classifiers"
        )
    if measure_classifiers := [scheme for scheme in schemes if scheme.lower() in MEASURE_CLASSIFIERS]:
        raise ParameterError(
            f"{measure_classifiers[0]} compares texts by a measure on one split, and cannot be evaluated with WEKA's "
            "classifiers. WEKA's counterparts are IBk and NaiveBayes.",
            parameter="classifiers",
        )
    return [Learner(scheme, tuple(_parse_schemes(filters, "filters"))) for scheme in schemes]


def _parse_schemes(value: Schemes, parameter: str) -> list[str]:
    schemes = [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)
    if invalid := [scheme for scheme in schemes if not isinstance(scheme, str) or not scheme.strip()]:
        raise ParameterError(
            f"{format_option(parameter)} takes a WEKA scheme's name and options as a string, not {invalid[0]!r}.",
            parameter=parameter,
        )
    return [scheme.strip() for scheme in schemes]


def _list_sources(data: DataSets, labels: object) -> list[tuple[str | None, DataLike]]:
    """Return each data set's name, if it has one, and source.

    A list of numbers or of rows is a single data set. So is a dict of columns, or liac-arff's dict.
    """
    if isinstance(data, Mapping) and all(map(_is_dataset, data.values())):
        return [(str(name), source) for name, source in data.items()]
    # With in-memory labels, a list of strings contains texts and not paths.
    has_label_list = not isinstance(labels, str | os.PathLike | Table | None)
    is_text_list = has_label_list and isinstance(data, list | tuple) and all(isinstance(item, str) for item in data)
    if isinstance(data, list | tuple) and not is_text_list and all(map(_is_dataset, data)):
        return [(None, source) for source in data]
    return [(None, data)]


def _is_dataset(value: object) -> bool:
    return not isinstance(value, list | tuple | float | int | None) and getattr(value, "ndim", 2) == 2
