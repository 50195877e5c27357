"""Loading one table as features or as documents."""

import os
from dataclasses import replace
from typing import Any

from wekabridge.arff import Table, as_table
from wekabridge.datasets.class_column import sort_class_names
from wekabridge.datasets.corpora.labels import normalize_labels
from wekabridge.datasets.corpora.layouts import find_part
from wekabridge.datasets.corpora.model import Record
from wekabridge.datasets.dataset import Dataset
from wekabridge.datasets.label_lists import OptionalStrings, format_value, read_label_list
from wekabridge.datasets.label_matching import (
    MatchedLabels,
    align_by_index,
    match_labels,
    read_exported_ids,
    read_sidecar_ids,
)
from wekabridge.datasets.options import FEATURES, ColumnRoles, ReadOptions, Requirements
from wekabridge.datasets.role_assignment import RoleAssignment
from wekabridge.datasets.source_table import SourceTable
from wekabridge.tables import TableOptions
from wekabridge.tables.formats import is_arff_file
from wekabridge.tables.names import format_quoted_list
from wekabridge.tables.options import TYPE_OPTIONS
from wekabridge.tables.reader import TableReader
from wekabridge.utils.errors import (
    AmbiguityError,
    InputError,
    LeftOutWarning,
    WekabridgeError,
    build_question,
    format_option,
    raise_questions,
    select_wording,
)
from wekabridge.utils.files import get_labels_path
from wekabridge.utils.messages import emit_warning, format_count, log_note
from wekabridge.utils.overflow import check_overflow

_MAX_LISTED_COLUMNS = 8


def split_options(data: Any, labels: Any, read_options: ReadOptions) -> tuple[TableOptions, TableOptions]:
    """Return the options for `data` and for its `labels` file, which gets the dialect unless the data needs it."""
    options = read_options.to_table_options()
    if not isinstance(labels, str | os.PathLike) or is_arff_file(labels):
        return options, TableOptions()
    if isinstance(data, str | os.PathLike) and not is_arff_file(data):
        return options, TableOptions(encoding=options.encoding, missing=options.missing)
    types = {name: getattr(options, name) for name in TYPE_OPTIONS if name != "missing"}
    return TableOptions(**types), replace(options, **dict.fromkeys(types))


def read_class(source: SourceTable, name: str, roles: ColumnRoles) -> OptionalStrings:
    """Return the labels in a class column. Those that an ARFF header declares are not normalised, as in WEKA."""
    kind = source.get_attribute(name).kind
    if kind == "numeric" or (kind == "nominal" and source.reader.is_declared and roles.several_labels is None):
        return source.get_texts(name)
    return normalize_labels(source.get_texts(name), roles)


def read_ids(source: SourceTable, name: str | None, is_specified: bool) -> list[str] | None:
    """Return the values of an id column. An inferred column is used only if its values are unique."""
    ids = source.get_texts(name) if name else read_exported_ids(source)
    if ids and name and not is_specified and len(set(ids) - {None}) < len(ids):
        log_note(f"The column {name!r} has repeated or empty values, so the ids are row numbers.")
        return None
    return [row_id or "" for row_id in ids] if ids else None


class TableLoader:
    """Reads a table once, assigns its columns' roles, and asks all of its questions together."""

    def __init__(
        self, data: Any, reader: TableReader, options: ReadOptions, roles: ColumnRoles, requirements: Requirements
    ) -> None:
        self.data, self.options, self.requirements = data, options, requirements
        self.source = source = SourceTable(reader, reader.read())
        if roles.ids is not None:
            ids = list(map(format_value, roles.ids))
            if not len(ids) == len(set(ids)) == len(source.table):
                counts = f"{len(ids):,} entries, {len(set(ids)):,} of them distinct"
                raise InputError(
                    f"`ids` has {counts}, but {source.name} has {len(source.table):,} rows.", parameter="ids"
                )
            self.source = source = SourceTable(
                reader, source.table.reserve_names("id").merge_columns(as_table({"id": ids}))
            )
        try:
            if not len(source.table):
                raise InputError(f"There are no rows in {source.name}.")
            columns = RoleAssignment(source, roles, FEATURES) if requirements.clustering else None
            if not columns or roles.text_column or not columns.has_features():
                columns = RoleAssignment(source, roles, requirements)
            self.columns = columns
        except WekabridgeError as error:  # A question about the whole file may be the cause.
            questions = [question for question in reader.questions if question.column is None]
            raise_questions([*questions, error] if isinstance(error, AmbiguityError) else questions)
            raise
        self.roles, self.label_source = roles, repr(self.columns.class_column)
        self.matched = MatchedLabels([])
        if not self.columns.questions:
            with self.columns.collect_question():
                self.matched = self._read_labels()
        self.labels = self.matched.labels if any(label is not None for label in self.matched.labels) else None

    def _read_labels(self) -> MatchedLabels:
        source, columns, roles = self.source, self.columns, self.roles
        labels = roles.labels
        if labels is None and columns.class_column is None and roles.class_column is None:
            labels = self._find_sidecar()
        if labels is None:
            return MatchedLabels(read_class(source, columns.class_column, roles) if columns.class_column else [])
        labels, match_by = align_by_index(self.data, labels, roles.match_by)
        _, label_options = split_options(self.data, roles.labels, self.options)
        label_list = read_label_list(labels, roles.label_column, label_options)
        self.label_source = label_list.name
        matched = match_labels(label_list, source, columns.id_columns, replace(roles, labels=labels, match_by=match_by))
        if (key := matched.key_column) and key not in columns.id_columns:
            if len(label_list.other_columns) == 1:  # The only other column of a labels file must be an id.
                columns.id_columns.insert(0, key)
            elif matched.labels != label_list.labels:
                columns.ambiguous_ids.append(key)
        return matched

    def _find_sidecar(self) -> os.PathLike[str] | None:
        if not self.source.path or not (path := get_labels_path(self.source.path)).is_file():
            return None
        if read_sidecar_ids(self.source):
            return path
        cause = f"{path.name} is not used, because no checksum links it to this data."
        emit_warning(f"{cause} To use it, specify {format_option('labels', path)}.", LeftOutWarning)
        return None

    def _resolve_roles(self, used_columns: list[str], description: str) -> tuple[ColumnRoles, list[str] | None]:
        """Raise the questions about the columns in use, or else log the roles and return them with the ids."""
        source, columns = self.source, self.columns
        used = {None, columns.class_column, *used_columns}
        questions = [question for question in source.reader.questions if question.column in used]
        # A class is always read as strings, so a frame's column of label lists needs no `string` option.
        class_as_string = [("string", columns.class_column)]
        raise_questions([question for question in questions if question.answers != class_as_string] + columns.questions)
        id_column = next(iter(columns.id_columns), None)
        label_source = f"Labels: {self.label_source}." if self.labels else "No labels."
        title = f"{source.path.name if source.path else 'Data'}: {format_count(len(source.table), 'row')}"
        log_note(f"{title}, {description}. {label_source}" + (f" Ids: {id_column!r}." if id_column else ""))
        ids = read_ids(source, id_column, self.roles.id_column is not None)
        if not id_column and self.matched.ids:
            ids = [row_id or "" for row_id in self.matched.ids]
        resolved = ColumnRoles(
            class_attribute=columns.class_column,
            id_column=id_column if ids else None,
            text_column=columns.text_columns or None,
            exact_labels=self.roles.exact_labels,
            several_labels=self.roles.several_labels,
        )
        return resolved, ids

    def read_records(self) -> tuple[list[Record], ColumnRoles]:
        source, columns = self.source, self.columns
        others = columns.get_unassigned()
        needs_all_columns = self.requirements.supervised and not self.requirements.allows_unused_columns
        if others and needs_all_columns and self.roles.text_column is None and not columns.questions:
            texts = list(dict.fromkeys(columns.text_columns + columns.prose))
            answers = {format_option("text_column", texts[0]): "to learn from that text"}
            answers[format_option("ignore", texts)] = "to learn from the other columns"
            columns.questions.append(
                build_question(f"{source.name} holds the text {texts[0]!r} and other columns too.", answers)
            )
        # Unless it is prose or was requested, the text column may be numbers with an invalid cell.
        is_inferred = self.requirements.content == "either" and self.roles.text_column is None
        uncertain = [name for name in columns.text_columns if is_inferred and name not in columns.prose]
        roles, ids = self._resolve_roles(uncertain, f"with texts in {format_quoted_list(columns.text_columns)}")
        cells = source.reader.read_strings(columns.text_columns, keep_markers=True).iter_rows()
        texts = ["\n".join(filter(None, map(format_value, row))) for row in cells]
        if ids and "" in ids:
            message = f"Row {ids.index('') + 1:,} of {source.name} has no id in {roles.id_column!r}."
            raise InputError(message, parameter="id_column")
        absent: OptionalStrings = [None] * len(texts)
        parts = (
            [find_part(part or "") for part in source.get_texts(columns.part_column)] if columns.part_column else absent
        )
        row_numbers = [str(row + 1) for row in range(len(texts))]
        return list(map(Record, ids or row_numbers, texts, self.labels or absent, parts)), roles

    def read_features(self) -> Dataset:
        source, columns = self.source, self.columns
        class_column, is_inferred = columns.class_column, self.roles.class_column is None
        is_numeric = class_column and source.get_attribute(class_column).kind == "numeric"
        is_quantity = is_numeric and is_inferred and not source.has_integer_classes(class_column or "")
        if is_quantity and self.roles.labels is None and not self.requirements.supervised:
            columns.class_column = class_column = self.labels = None  # Clusters cannot be scored against it.
        if self.requirements.content == "labels":
            roles, ids = self._resolve_roles([], "to be scored")
            return Dataset(source.name, self.options, roles, self.labels, ids, source)

        reasons = columns.find_excluded(self.labels)
        excluded = (
            reasons | dict.fromkeys(columns.ignored, "ignored") | ({class_column: "class"} if class_column else {})
        )
        names = [name for name in source.table.names if name not in excluded]
        # A column may be text only provisionally, such as numbers with one invalid cell, so its questions apply too.
        texts = [name for name, reason in reasons.items() if reason == "text"]
        roles, ids = self._resolve_roles(names + texts, format_count(len(names), "feature"))
        is_conventional = self.requirements.supervised or source.reader.is_declared
        if class_column and is_inferred and not (is_conventional or sort_class_names([class_column])):
            cause = f"{class_column!r} is the last column, so it is used as the class and not as a feature."
            emit_warning(
                f"{cause} If there is no class, specify {format_option('class_attribute', 'none')}.", LeftOutWarning
            )
        is_requested = self.roles.id_column is not None or self.roles.ids is not None
        if reported := [
            f"{name!r} ({reason})" for name, reason in reasons.items() if not is_requested or reason != "an id"
        ]:
            hidden_count = len(reported) - _MAX_LISTED_COLUMNS
            shown = ", ".join(reported[:_MAX_LISTED_COLUMNS]) + (
                f" and {hidden_count:,} more" if hidden_count > 0 else ""
            )
            emit_warning(
                f"Excluded columns: {shown}. To use one as a feature, specify {format_option('keep')}.", LeftOutWarning
            )
        return Dataset(
            source.name, self.options, roles, self.labels, ids, source, self._select_features(names), None, excluded
        )

    def _select_features(self, names: list[str]) -> Table:
        table = self.source.table
        if not names:
            export = select_wording(shell="`wekabridge export --as vectors`", python='wb.export(..., "vectors")')
            raise InputError(
                f"{self.source.name} has no features: {format_quoted_list(table.names)} are texts, labels or "
                f"ids, or are ignored. "
                f"Specify a feature with {format_option('keep')}, or vectorize the texts with {export}."
            )
        table = table if len(names) == len(table.attributes) else table.select(names)
        check_overflow(table.matrix.data if table.sparse else table.matrix, len(table), self.source.name)
        return table
