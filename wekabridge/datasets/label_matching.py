"""Aligning labels with their data's rows: by id, or by position unless the rows are known to be reordered."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from wekabridge.arff.row_labels import compute_digest, read_labels_file
from wekabridge.datasets.corpora.labels import normalize_labels
from wekabridge.datasets.id_columns import is_id_name, is_possible_id_name
from wekabridge.datasets.label_lists import LabelList, OptionalStrings, read_label_list
from wekabridge.datasets.options import ColumnRoles
from wekabridge.datasets.source_table import SourceTable, get_name_key
from wekabridge.tables import TableOptions
from wekabridge.tables.integers import are_integers
from wekabridge.utils.errors import InputError, ParameterError, WekabridgeError, build_question, format_option
from wekabridge.utils.files import get_labels_path


class MatchedLabels(NamedTuple):
    labels: OptionalStrings
    ids: OptionalStrings | None = None  # the ids that were supplied with the labels
    key_column: str | None = None  # the data's column that they were matched by


def read_sidecar_ids(source: SourceTable) -> OptionalStrings | None:
    """Return the ids in the labels file that was exported with `source`, or None if there is no such file."""
    if not (source.tag and source.path and (path := get_labels_path(source.path)).is_file()):
        return None
    sidecar = read_labels_file(path)
    try:  # A spreadsheet may have saved the file in another dialect.
        ids = sidecar[0] if sidecar else read_label_list(path, None, TableOptions()).other_columns.get("id")
    except WekabridgeError:
        return None
    return list(ids) if ids and compute_digest(ids) == source.tag.ids else None


def read_exported_ids(source: SourceTable) -> OptionalStrings | None:
    """Return the id of each row of an exported file, unless its rows were later reordered or removed."""
    ids = read_sidecar_ids(source)
    return ids if ids and len(ids) == len(source.table) and not source.reordered_by else None


def match_labels(
    label_list: LabelList, source: SourceTable, id_columns: Sequence[str], roles: ColumnRoles
) -> MatchedLabels:
    """Return the label of each row of `source`."""
    method, key = roles.match_by, _find_key_column(label_list)
    label_ids = label_list.other_columns[key] if key else None
    if method == "id" and not (label_ids if source.tag else label_list.other_columns):
        message = f"{format_option('match_by', 'id')} requires an id column in {label_list.name}."
        raise ParameterError(message, parameter="match_by")
    if method == "position":
        matched = MatchedLabels(label_list.labels, label_ids)
    elif source.tag:
        matched = _match_exported(label_list, source, label_ids)
    else:
        by_id = _match_by_id(label_list, source, id_columns, key)
        matched = by_id or _match_by_position(label_list, source, label_ids, method)
    _check_label_count(matched.labels, source)
    if not any(matched.labels) and not label_list.is_sidecar:
        message = f"Every label in {label_list.name} is missing. Check {format_option('label_column')}."
        raise InputError(message, parameter="label_column")
    if source.tag and compute_digest(matched.labels) == source.tag.labels:
        return matched  # These were normalised before they were exported.
    return matched._replace(labels=normalize_labels(matched.labels, roles))


def align_by_index(data: Any, labels: Any, match_by: str | None) -> tuple[Any, str | None]:
    """Resolve two pandas indexes that differ only in order. Return the labels, and the method of matching them."""
    if not (hasattr(data, "loc") and hasattr(labels, "loc")) or data.index.name is not None or match_by == "position":
        return labels, match_by
    if data.index.equals(labels.index) or not labels.index.is_unique or not data.index.isin(labels.index).all():
        return labels, match_by
    if match_by != "id":
        answers = {
            format_option("match_by", "id"): "to match them by index",
            format_option("match_by", "position"): "if it is stale",
        }
        raise build_question("The data and the labels have the same index in different orders.", answers)
    return labels.loc[data.index], "position"


def _find_key_column(label_list: LabelList) -> str | None:
    """Return the column that holds the labels' ids."""
    columns = label_list.other_columns
    if named := [name for name in columns if is_id_name(name)]:
        return min(named, key=lambda name: get_name_key(name) != "id")
    candidates = [
        name for name, cells in columns.items() if is_possible_id_name(name) and len(set(cells)) == len(cells)
    ]
    # An unnamed first column holds ids, unless it only counts the rows, as a data frame's index does.
    if (cells := columns.get("column1")) and cells != [str(int(cells[0] == "1") + row) for row in range(len(cells))]:
        candidates.append("column1")
    return next(iter(candidates), None)


def _check_label_count(labels: OptionalStrings, source: SourceTable) -> None:
    if len(labels) != len(source.table):
        missing = f" ({labels.count(None):,} blank or missing)" if None in labels else ""
        has_extra_line = len(labels) == len(source.table) + 1
        hint = f" If the first is a header, specify it with {format_option('label_column')}." if has_extra_line else ""
        message = f"There are {len(labels):,} labels{missing}, but {source.name} has {len(source.table):,} rows.{hint}"
        raise InputError(message, parameter="labels")


def _normalize_id(row_id: str | None) -> str | None:
    """Convert 007 and 7.0 to 7, as a spreadsheet or a numeric attribute does."""
    match = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", row_id or "")
    return match[1] if match else row_id


def _look_up_labels(
    row_ids: OptionalStrings, label_ids: OptionalStrings, labels: OptionalStrings
) -> OptionalStrings | str:
    """Return the label of each of `row_ids`, or else a description of the mismatch."""
    row_ids = [row_id and row_id.strip() for row_id in row_ids]
    if not set(row_ids) <= set(label_ids):
        row_ids, label_ids = list(map(_normalize_id, row_ids)), list(map(_normalize_id, label_ids))
    if row_ids == label_ids:
        return labels
    if None in row_ids:
        return f"row {row_ids.index(None) + 1:,} of the data has no id"
    label_by_id: dict[str | None, str | None] = {}
    for label_id, label in zip(label_ids, labels, strict=True):
        if label_by_id.setdefault(label_id, label) != label and label_id is not None:
            return f"the id {label_id!r} has two labels"
    absent = next((row_id for row_id in row_ids if row_id not in label_by_id), None)
    return f"the id {absent!r} has no label" if absent else [label_by_id[row_id] for row_id in row_ids]


def _match_by_id(
    label_list: LabelList, source: SourceTable, id_columns: Sequence[str], key: str | None
) -> MatchedLabels | None:
    """Pair columns by name first, and then by their values. Return None if either side has no ids."""
    label_columns = {get_name_key(name): name for name in label_list.other_columns}
    # Any unique column, such as a title, can be the key. Fractions cannot, since WEKA may have rounded them.
    candidates = list(id_columns) + [
        attribute.name
        for attribute in (source.table.attributes if label_columns else ())
        if attribute.name not in id_columns
        and (attribute.kind == "string" or get_name_key(attribute.name) in label_columns)
        and len(values := source.get_distinct(attribute.name)) == len(source.table)
        and are_integers(values)
    ]
    same_name_pairs = [(name, other) for name in candidates if (other := label_columns.get(get_name_key(name)))]
    pairs = [pair for pair in same_name_pairs if pair[0] in id_columns][:1] or [
        *same_name_pairs,
        *((name, other) for name in candidates for other in ([key] if key else label_list.other_columns)),
    ]
    results = {
        (name, other): _look_up_labels(source.get_texts(name), label_list.other_columns[other], label_list.labels)
        for name, other in pairs
    }
    matches = {name: labels for (name, _), labels in results.items() if isinstance(labels, list)}
    if len(set(map(tuple, matches.values()))) > 1:
        answers = {format_option("id_column", name): "if that holds the labels' ids" for name in matches}
        raise build_question(f"More than one attribute of {source.name} holds the ids of {label_list.name}.", answers)
    for name, labels in matches.items():
        return MatchedLabels(labels, key_column=name)
    for (name, other), mismatch in results.items():
        if (name in id_columns and other == key) or (name, other) in same_name_pairs:
            raise InputError(
                f"{name!r} in {source.name} does not match {other!r} in {label_list.name}: {mismatch}. Correct the "
                f"ids, or specify {format_option('match_by', 'position')} if the labels are in row order.",
                parameter="labels",
            )
    return None


def _find_permuted_ids(source: SourceTable, ids: OptionalStrings) -> str | None:
    """Return a numeric column that holds `ids` in another order."""
    id_set = set(ids)
    for attribute, first_value in zip(source.table.attributes, source.get_rows(slice(1))[0].tolist(), strict=True):
        if attribute.kind == "numeric" and f"{first_value:.0f}" in id_set:
            values = source.get_texts(attribute.name)
            if values != ids and len(set(values)) == len(values) and id_set.issuperset(values):
                return attribute.name
    return None


def _match_by_position(
    label_list: LabelList, source: SourceTable, label_ids: OptionalStrings | None, method: str | None
) -> MatchedLabels:
    """Match labels to data without ids: by row number if `method` is "id", and otherwise in order."""
    ids = list(map(_normalize_id, label_ids or ()))
    first_number = 0 if "0" in ids else 1
    row_numbers: OptionalStrings = [str(first_number + row) for row in range(len(source.table))]
    are_row_numbers = len(ids) == len(row_numbers) and set(ids) == set(row_numbers)
    if method == "id":
        if not are_row_numbers:
            message = (
                f"{source.name} and {label_list.name} have no ids in common. Specify {format_option('id_column')}."
            )
            raise InputError(message, parameter="id_column")
        return MatchedLabels(list(_look_up_labels(row_numbers, ids, label_list.labels)))
    by_position = {format_option("match_by", "position"): "if the labels are in the current order of the rows"}
    if ids and not source.has_term_columns and not source.is_matrix and (name := _find_permuted_ids(source, ids)):
        cause = f"{name!r} in {source.name} holds the same numbers as the ids of {label_list.name}, in another order."
        raise build_question(cause, {format_option("id_column", name): "if it holds ids"} | by_position)
    if source.reordered_by:
        raise build_question(
            f"The rows of {source.name} were reordered by {source.reordered_by} and have no ids.", by_position
        )
    sidecar_path = (
        get_labels_path(source.path) if source.path and source.is_matrix and not label_list.is_sidecar else None
    )
    sidecar = read_labels_file(sidecar_path) if sidecar_path else None
    if sidecar and sidecar[1] != label_list.labels and sidecar[0] != label_ids:
        cause = f"{source.name} is a matrix whose rows are in the order of {sidecar_path}."
        raise build_question(cause, {format_option("labels", sidecar_path): "to use that file"} | by_position)
    if are_row_numbers and ids != row_numbers and not label_list.is_sidecar:
        cause = f"The row numbers in {label_list.name} are out of order, and {source.name} has no ids."
        raise build_question(
            cause, {format_option("match_by", "id"): "if those are the numbers of the data's rows"} | by_position
        )
    if label_list.is_mapping and not are_row_numbers:
        raise build_question(f"The labels are a mapping from ids, but {source.name} has no ids.", by_position)
    return MatchedLabels(label_list.labels, label_ids)


def _match_exported(label_list: LabelList, source: SourceTable, label_ids: OptionalStrings | None) -> MatchedLabels:
    """Match labels to an exported file, whose tag has checksums of its ids and labels in row order."""
    assert source.tag
    if source.reordered_by:
        raise InputError(
            f"The rows of {source.name} were reordered by {source.reordered_by} after export, so labels cannot be "
            f"matched to them. Export with {format_option('with_class', True)} to store the label in each row, "
            f"or specify "
            f"{format_option('match_by', 'position')} if the labels are in the new order.",
            parameter="labels",
        )
    labels, row_ids = label_list.labels, read_sidecar_ids(source)
    if label_ids and compute_digest(label_ids) == source.tag.ids:
        row_ids = label_ids
    elif label_ids and row_ids:
        if isinstance(result := _look_up_labels(row_ids, label_ids, labels), str):
            raise InputError(f"{label_list.name} does not match {source.name}: {result}.", parameter="labels")
        labels = result
    _check_label_count(labels, source)
    is_in_order = bool(row_ids) if label_ids else not source.tag.is_shuffled
    if not is_in_order and compute_digest(labels) != source.tag.labels:
        raise InputError(
            f"The rows of {source.name} are {'shuffled' if source.tag.is_shuffled else 'in export order'}, and the "
            "order of the labels cannot be verified. Use the .labels.csv file that was exported with the data, or "
            f"specify {format_option('match_by', 'position')} if the labels are in row order.",
            parameter="labels",
        )
    return MatchedLabels(labels, row_ids)
