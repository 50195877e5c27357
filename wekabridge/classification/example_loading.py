"""Loading one data set as training examples, with the class type and the attribute types that the learners need."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from wekabridge.arff import Attribute, Table, as_table
from wekabridge.arff.encoders import encode_nominal
from wekabridge.arff.sources import columns_to_table
from wekabridge.arff.table import make_unique_name
from wekabridge.classification.examples import (
    RAW_TEXT,
    Examples,
    TableExamples,
    TextExamples,
    expects_counts,
    expects_text,
)
from wekabridge.classification.splitting import prepare_training_documents, require_labels
from wekabridge.datasets.dataset import Dataset
from wekabridge.datasets.filtering import POSITION_PATTERN, check_label_order
from wekabridge.datasets.label_lists import is_frame
from wekabridge.datasets.loading import load_dataset
from wekabridge.datasets.options import ColumnRoles, Requirements
from wekabridge.datasets.text_columns import is_prose_column
from wekabridge.java.task_types import Learner
from wekabridge.tables import TableOptions
from wekabridge.tables.integers import are_integer_classes, are_integers
from wekabridge.text import Documents, WeightingLike
from wekabridge.text.documents import get_source
from wekabridge.text.schemes import DEFAULT_SCHEME
from wekabridge.utils.errors import InputError, LeftOutWarning, ParameterError, build_question, format_option
from wekabridge.utils.messages import emit_warning, format_count, log_note

_CLASS_TYPES = {"b": "boolean", "i": "integer", "u": "integer", "f": "float", "U": "string"}  # by dtype kind


class DataOptions(NamedTuple):
    """How to convert data to examples. `cross_validate` documents these options."""

    table_options: TableOptions | None
    roles: ColumnRoles
    regression: bool | None = None
    weighting: WeightingLike | None = None
    counts_for_multinomial: bool = False  # Multinomial naive Bayes gets word counts even if `weighting` is set.

    @classmethod
    def from_arguments(cls, arguments: dict[str, Any]) -> Self:
        return cls(
            arguments["table_options"],
            ColumnRoles.from_arguments(arguments),
            arguments["regression"],
            arguments["weighting"],
        )


class Capabilities(NamedTuple):
    """The class types that all of the learners support."""

    nominal_class: bool
    numeric_class: bool


def load_source(
    data: Any, options: DataOptions, learners: Sequence[Learner], allows_unused_columns: bool = False
) -> Dataset:
    """Call `load_dataset` with the requirements of `learners`. Return a `Dataset` unchanged."""
    if isinstance(data, Dataset):
        return data
    requirements = Requirements(
        supervised=True,
        regression=bool(options.regression),
        string_features=all(map(expects_text, learners)),
        allows_unused_columns=allows_unused_columns,
    )
    return load_dataset(get_source(data), options.table_options, options.roles, requirements)


def load_examples(data: Any, options: DataOptions, learners: Sequence[Learner], capabilities: Capabilities) -> Examples:
    dataset = load_source(data, options, learners)
    if dataset.corpus is None:
        examples: Examples = _build_table_examples(dataset, options, learners, capabilities)
    else:
        examples = _build_text_examples(dataset, data if isinstance(data, Documents) else None, options, learners)
    labels = data if options.roles.labels is None and is_frame(data) else options.roles.labels
    class_type = _infer_class_type(labels, dataset.roles.class_column) or examples.class_type
    is_missing = np.isnan(examples.target_values)
    if len(np.unique(examples.target_values[~is_missing])) < 2:
        raise InputError(f"The class of {examples.name} needs at least 2 distinct values.", parameter="data")
    if missing_count := int(is_missing.sum()):
        emit_warning(f"Not trained on or scored: {format_count(missing_count, 'row')} with no class.", LeftOutWarning)
    return replace(examples, class_type=class_type)


def _infer_class_type(values: Any, class_name: str | None) -> str | None:
    """Return the Python type of in-memory labels, or None for a file. `values` may be a frame that contains them."""
    if is_frame(values):
        columns = {str(name): name for name in values.columns}
        values = values[columns.get(class_name or "", values.columns[-1])]
    if isinstance(values, Iterable) and not isinstance(values, str):
        for value in values.values() if isinstance(values, Mapping) else values:
            if np.isscalar(value) and value == value:  # NaN is unequal to itself.
                return _CLASS_TYPES.get(np.asarray(value).dtype.kind)
    return None


def _build_text_examples(
    dataset: Dataset, prepared: Documents | None, options: DataOptions, learners: Sequence[Learner]
) -> TextExamples:
    require_labels(dataset.get_corpus(), "class_attribute")
    documents = prepare_training_documents(prepared or dataset.get_corpus(), options.weighting)
    has_default_weighting = options.weighting is None and documents.weighting.scheme == DEFAULT_SCHEME
    classes = encode_nominal("class", documents.labels or [])
    examples = TextExamples(
        documents.name,
        documents,
        classes.attribute,
        classes.numbers,
        options.counts_for_multinomial or has_default_weighting,
        replace(dataset.schema, target=classes.attribute),
    )
    if all(map(expects_text, learners)) and options.weighting is not None:
        raise ParameterError(
            f"WEKA tokenizes these texts itself, so {format_option('weighting')} does not apply.", parameter="weighting"
        )
    for learner in filter(expects_counts, learners):
        if (scheme := examples.get_representation(learner)) != RAW_TEXT:
            hint = "" if scheme == "tf" else f" It is made for counts, which {format_option('weighting', 'tf')} gives."
            log_note(f"{learner.classifier} gets {'word counts' if scheme == 'tf' else f'{scheme} weights'}.{hint}")
    return examples


def _build_table_examples(
    dataset: Dataset, options: DataOptions, learners: Sequence[Learner], capabilities: Capabilities
) -> TableExamples:
    source, labels = dataset.get_source(), dataset.labels
    if labels is None:
        raise InputError(
            f"{source.name} has no class. Name the column to predict, as in "
            f"{format_option('class_attribute', source.table.names[-1])}.",
            parameter="class_attribute",
        )
    _validate_attribute_indices(dataset, learners)
    class_name = dataset.roles.class_attribute if options.roles.labels is None else None
    table = source.table.select(name for name in source.indices if name == class_name or name not in dataset.excluded)
    if class_name is None:
        class_name = make_unique_name("class", table.names)
        table = as_table(table, labels=labels, class_attribute=class_name)
        if (numbers := _parse_numeric_targets(labels, options.regression)) is not None:
            table = table.merge_columns(Table("", [Attribute(class_name)], numbers[:, None]))
    elif labels != source.get_texts(class_name):  # Several spellings of a class were merged.
        table = table.merge_columns(columns_to_table([encode_nominal(class_name, labels)]))
    class_index, class_type = table.names.index(class_name), None
    if table.attributes[class_index].kind == "numeric":
        class_type = "integer" if are_integers(np.nan_to_num(table.select(class_name).to_numpy())) else "float"
    table = _convert_class(table, class_name, options.regression, capabilities)
    schemes = (scheme for learner in learners for scheme in (learner.classifier, *learner.filters))
    check_label_order(schemes, source, table)
    if all(map(expects_text, learners)):
        table = _convert_texts(table, dataset, learners)
    if any(map(expects_counts, learners)) and table.sparse and not are_integers(np.nan_to_num(table.matrix.data)):
        log_note(
            f"Multinomial naive Bayes is made for counts. Export the vectors with {format_option('weighting', 'tf')}."
        )
    dataset_name = Path(source.path.name.removesuffix(".gz")).stem if source.path else table.relation
    features = [attribute for attribute in table.attributes if attribute.name != class_name]
    schema = replace(dataset.schema, attributes=features, target=table.attributes[class_index])
    return TableExamples(dataset_name, dataset.ids, table, table.attributes[class_index], schema, class_type)


def _get_filters(learners: Sequence[Learner]) -> list[str]:
    """Return the learners' common filters, and those nested in a classifier's -F option."""
    nested = [learner.classifier.partition(" -F ")[2].partition(" -W ")[0] for learner in learners]
    return [*learners[0].filters, *nested]


def _validate_attribute_indices(dataset: Dataset, learners: Sequence[Learner]) -> None:
    """Raise if a filter uses attribute indices, which the automatically excluded columns would shift."""
    names = [name for name, reason in dataset.excluded.items() if reason not in ("class", "ignored")]
    positions = [position for text in _get_filters(learners) for position in POSITION_PATTERN.findall(text)]
    if names and not all(position.endswith(" last") for position in positions):
        answers = {
            format_option("keep", names): "if they count every column",
            format_option("ignore", names): "if they do not",
        }
        raise build_question(
            f"A filter uses attribute indices, and {names[0]!r} would be excluded before it runs.", answers
        )


def _convert_texts(table: Table, dataset: Dataset, learners: Sequence[Learner]) -> Table:
    """Convert prose columns to string attributes, since WEKA's text schemes silently ignore nominal ones."""
    if any("ToString" in scheme for scheme in _get_filters(learners)):
        return table
    source = dataset.get_source()
    candidates = [] if source.reader.is_declared else dataset.get_features().names
    if names := [name for name in candidates if is_prose_column(source, name)]:
        texts = table.select(names)
        pools = {attribute.name: list(texts.get_pool(attribute)) for attribute in texts.attributes}
        table = table.merge_columns(Table("", [Attribute(name, "string") for name in names], texts.matrix, pools=pools))
    if all(attribute.kind != "string" for attribute in table.attributes):
        raise InputError(
            f"The scheme expects texts, but no feature of {source.name} is a string attribute. Name the texts with "
            f"{format_option('text_column')}, or use another scheme.",
            parameter="text_column",
        )
    return table


def _parse_numeric_targets(labels: Sequence[str | None], regression: bool | None) -> np.ndarray | None:
    """Parse separately supplied labels if `regression` is set or they have fractions. Return None for classes."""
    try:
        numbers = np.array([np.nan if label is None else float(label) for label in labels])
    except ValueError:
        return None
    return numbers if regression or (regression is None and not are_integers(np.nan_to_num(numbers))) else None


def _convert_class(table: Table, class_name: str, regression: bool | None, capabilities: Capabilities) -> Table:
    """Make the class nominal unless it is a regression target. Most classifiers support only one of the two."""
    kind = table.attributes[table.names.index(class_name)].kind
    if kind != "numeric":
        if regression:
            raise ParameterError(
                f"{class_name!r} is {kind}, and {format_option('regression')} needs a numeric class.",
                parameter="regression",
            )
        return as_table(table, nominal=class_name) if kind == "string" else table
    if regression is None:
        values = table.select(class_name).to_numpy()[:, 0]
        values = np.unique(values[~np.isnan(values)])
        may_be_nominal = are_integer_classes(values, len(table))
        regression = not (may_be_nominal and capabilities.nominal_class)
        is_ambiguous = may_be_nominal and all(capabilities) and len(values) > 2
        if is_ambiguous or (regression and not capabilities.numeric_class):
            hint = "" if capabilities.numeric_class else ", with a classifier that predicts numbers, such as M5P"
            answers = {
                format_option("regression", False): "if each number names a class",
                format_option("regression", True): f"if it is a quantity{hint}",
            }
            raise build_question(f"The class {class_name!r} has {len(values):,} distinct numeric values.", answers)
        log_note(f"{class_name!r} is predicted as {'a quantity' if regression else f'{len(values)} classes'}.")
    return table if regression else as_table(table, nominal=class_name)
