"""Applying WEKA's filters to a table, with every digit kept and the id columns unchanged."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from wekabridge.arff import Attribute, Table, write_arff
from wekabridge.arff.reading import convert_weka_table
from wekabridge.datasets.dataset import Dataset
from wekabridge.datasets.options import ColumnRoles, Requirements
from wekabridge.datasets.role_assignment import RoleAssignment
from wekabridge.datasets.source_table import SourceTable
from wekabridge.java import bridge
from wekabridge.java.heap import estimate_classifier_heap
from wekabridge.tables.names import format_quoted_list
from wekabridge.tables.reader import TableReader
from wekabridge.utils.errors import (
    ChangedWarning,
    ParameterError,
    WekabridgeWarning,
    WekaError,
    build_question,
    format_option,
    raise_questions,
)
from wekabridge.utils.files import use_temp_directory
from wekabridge.utils.messages import emit_warning

# An attribute range or index in a filter's options, or an attribute in an expression.
POSITION_PATTERN = re.compile(
    r"""(?:-[RCI]|UserConstant[^"']* -A) +\\*["']?(?!first-last\b)(?:first|last|[1-9])[\w,-]*(?![\w.])"""
    r"|\b(?:a|ATT)\d+\b"
)
# Schemes and options that refer to a label by its index. -m is the cost matrix of WEKA's evaluation.
_LABEL_INDEX_PATTERN = re.compile(
    r"^-m |CostSensitive|MetaCost|MakeIndicator|Merge(?:Two|Many)Values|SwapValues|Ordinal|ThresholdSelector"
    r"|RemoveWithValues.* -L|SMOTE.* -C|Lib(?:SVM|LINEAR).* -W"
)


class Filter(NamedTuple):
    specification: str
    class_name: str
    is_supervised: bool
    changes_rows: bool


def resolve_filters(specifications: str | Sequence[str] | None) -> list[Filter]:
    """Validate the value of the `filters` parameter."""
    return [
        Filter(text, *bridge.run_task("filtering.inspect_filter", text, heap=estimate_classifier_heap()))
        for text in ([specifications] if isinstance(specifications, str) else specifications or ())
    ]


def infer_roles(reader: TableReader, roles: ColumnRoles, needs_class: bool) -> RoleAssignment:
    """Find the class and the ids. With `needs_class`, a last numeric column can be the class."""
    source = SourceTable(reader, reader.read())
    requirements = Requirements("features", supervised=True, regression=needs_class, string_features=True)
    columns = RoleAssignment(source, roles, requirements)
    questions = [question for question in reader.questions if question.column not in columns.ignored]
    for name in (name for name in columns.ambiguous_ids if name in columns.get_unassigned()):
        answers = {
            format_option("id_column", name): "if it is an id",
            format_option("keep", [name]): "if it is a feature",
        }
        questions.append(build_question(f"{name!r} in {source.name} holds integers that may be ids.", answers, name))
    raise_questions(questions + columns.questions)
    columns.id_columns = [name for name in columns.id_columns if name not in columns.ignored]
    return columns


def check_positions(options: str, names: Sequence[str], visible: Sequence[str], remedy: str) -> None:
    """Raise if `options` select attributes by position, and WEKA gets the columns `names` at other positions."""
    for selection in POSITION_PATTERN.findall(options):
        pairs = [] if re.search(r"[ \"']last$", selection) else list(zip(names, visible, strict=False))
        pairs += [(names[-1], visible[-1])] if visible and re.search(r"[^-]last", selection) else []
        if moved := next((name for name, visible_name in pairs if name != visible_name), None):
            raise ParameterError(
                f"{selection} is ambiguous: it could count the columns with or without {moved!r}. {remedy}",
                parameter="filters",
            )


def check_label_order(schemes: Iterable[str], source: SourceTable, table: Table) -> None:
    """Raise if a scheme uses label indices, and the sorted order in `table` differs from that of WEKA's CSV loader."""
    scheme = next(filter(_LABEL_INDEX_PATTERN.search, schemes), None)
    if scheme is None or source.reader.is_declared or source.reader.options.label_order:
        return
    text_names = {attribute.name for attribute in source.table.attributes if attribute.kind != "numeric"}
    for attribute in (attribute for attribute in table.attributes if attribute.values and attribute.name in text_names):
        by_appearance = tuple(filter(None, dict.fromkeys(table.column(attribute.name))))
        if by_appearance != tuple(label for label in attribute.values if label in by_appearance):
            appearance, sorted_order = (format_option("label_order", order) for order in ("appearance", "sorted"))
            answers = {
                appearance: f"for {', '.join(by_appearance[:5])}, as in WEKA's CSV loader",
                sorted_order: f"for {', '.join(attribute.values[:5])}",
            }
            raise build_question(
                f"{scheme!r} refers to labels by index, and {attribute.name!r} has no declared order.", answers
            )


@contextmanager
def explain_missing_classes() -> Iterator[None]:
    """Add the remedy to WEKA's error for rows with no class."""
    try:
        yield
    except WekaError as error:
        if "Cannot handle missing class values" in str(error):
            option = format_option("filters", 'SubsetByExpression -E "not ismissing(CLASS)"')
            error.args = (f"{error} First remove the rows with no class, by `convert` with {option}.",)
        raise


def apply_filters(
    tables: list[Table], filters: Sequence[Filter], class_name: str | None = None, id_columns: Collection[str] = ()
) -> tuple[list[Table], str | None]:
    """Fit each filter on the first of `tables`, and apply it to all. Return them, and the class's name in them."""
    for weka_filter in filters:
        names = tables[0].names
        ids = [name for name in names if name in id_columns]
        if ids and ".instance." in weka_filter.class_name:  # The ids must follow their rows.
            emit_warning(
                f"{weka_filter.specification!r} gets whole rows, so it can use the ids in {format_quoted_list(ids)}.",
                WekabridgeWarning,
            )
            ids = []
        visible = [name for name in names if name not in ids]
        remedy = f"Give {format_option('keep', ids)} to pass the ids to the filter, or {format_option('drop', ids)}."
        check_positions(weka_filter.specification, names, visible, remedy)
        results, class_name = _run_filter(weka_filter, [table.select(visible) for table in tables], class_name)
        if ids and (weka_filter.changes_rows or list(map(len, results)) != list(map(len, tables))):
            message = f"{weka_filter.specification!r} removes or reorders rows, which would lose their ids. {remedy}"
            raise ParameterError(message, parameter="filters")
        tables = [_restore_columns(result, table, ids) for result, table in zip(results, tables, strict=True)]
    return tables, class_name


def filter_features(dataset: Dataset, filters: Sequence[Filter]) -> Table:
    """Return the filtered features of `dataset`, whose rows must stay aligned with its labels and ids."""
    features = dataset.get_features()
    names = [name for name in dataset.get_source().table.names if dataset.excluded.get(name) != "ignored"]
    remedy = f"The filter gets only the features. Name that column in {format_option('ignore')} to count without it."
    check_positions(" ".join(weka_filter.specification for weka_filter in filters), names, features.names, remedy)
    check_label_order((weka_filter.specification for weka_filter in filters), dataset.get_source(), features)
    for weka_filter in filters:
        if weka_filter.is_supervised:
            message = f"{weka_filter.specification!r} is supervised, so it would leak the class into the clusters."
            raise ParameterError(f"{message} Use an unsupervised filter.", parameter="filters")
        [filtered], _ = _run_filter(weka_filter, [features], None)
        if weka_filter.changes_rows or len(filtered) != len(features):
            message = (
                f"{weka_filter.specification!r} can remove or reorder rows, which must match their labels and ids."
            )
            raise ParameterError(f"{message} Apply it first, with `convert`.", parameter="filters")
        features = filtered
    return features


def _run_filter(weka_filter: Filter, tables: list[Table], class_name: str | None) -> tuple[list[Table], str | None]:
    if weka_filter.is_supervised and class_name is None:
        raise ParameterError(
            f"{weka_filter.specification!r} needs a class. Specify {format_option('class_attribute')}.",
            parameter="class_attribute",
        )
    class_index = -1 if class_name is None else tables[0].names.index(class_name)
    with use_temp_directory() as directory, explain_missing_classes():
        paths = [str(directory / f"{index}.arff") for index in range(len(tables))]
        for path, table in zip(paths, tables, strict=True):
            write_arff(path, table)
        loaded, class_index = bridge.run_task(
            "filtering.filter_files", weka_filter.specification, paths, class_index, heap=estimate_classifier_heap()
        )
    if not loaded[0]["attributes"]:
        raise ParameterError(f"{weka_filter.specification!r} removes every column.", parameter="filters")
    results = list(map(convert_weka_table, loaded))
    if len(tables[0]) and not len(results[0]):
        raise ParameterError(f"{weka_filter.specification!r} removes every row.", parameter="filters")
    for name in _find_rescaled_dates(tables[0], results[0]):
        emit_warning(f"{weka_filter.specification!r} rescales the dates in {name!r} to numbers.", ChangedWarning)
        for result in results:
            result.attributes[result.names.index(name)] = Attribute(name)
    return results, None if class_index < 0 else results[0].names[class_index]


def _find_rescaled_dates(original: Table, filtered: Table) -> Iterator[str]:
    """WEKA keeps the type of a date that it normalizes, so every value would be written as 1 January 1970."""
    dates = {attribute.name for attribute in original.attributes if attribute.kind == "date"}
    for name in [name for name, kind, *_ in filtered.attributes if kind == "date" and name in dates]:
        before, after = (set(table.column(name)) - {None} for table in (original, filtered))
        if not (after <= before or before <= after):  # Removing rows or imputing values leaves one a subset.
            yield name


def _restore_columns(filtered: Table, original: Table, names: list[str]) -> Table:
    """Insert the columns `names` of `original` into `filtered`, at their original indices."""
    if not names:
        return filtered
    filtered = filtered.reserve_names(*names)
    order = filtered.names
    for name in names:
        order.insert(original.names.index(name), name)
    return filtered.merge_columns(original.select(names)).select(order)
