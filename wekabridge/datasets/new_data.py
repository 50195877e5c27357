"""Reading a test set, or new rows for a model, through the schema of the training data."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from wekabridge.arff import as_table
from wekabridge.datasets.class_column import sort_class_names
from wekabridge.datasets.options import ColumnRoles
from wekabridge.datasets.schema import DIALECT_OPTIONS, VALUE_OPTIONS, Schema
from wekabridge.tables import TableOptions
from wekabridge.tables.formats import is_arff_file
from wekabridge.tables.names import format_quoted_list, map_unique_keys, match_columns, normalize_label
from wekabridge.tables.reader import TableReader
from wekabridge.utils.errors import AmbiguityError, ChangedWarning, InputError, format_option, raise_questions
from wekabridge.utils.messages import emit_warning, log_note


def is_text_schema(schema: Schema) -> bool:
    return schema.has_texts or [attribute.kind for attribute in schema.attributes] == ["string"]


def open_like(source: Any, options: TableOptions, schema: Schema) -> TableReader:
    """Apply the stored value options, and the stored dialect only if `source` is ambiguous, since it may differ."""
    attributes = [] if schema.has_texts else [*schema.attributes, *filter(None, [schema.target])]
    is_path = isinstance(source, str | os.PathLike)
    if hasattr(source, "ndim") and not hasattr(source, "columns") and schema.target is None:
        if (column_count := source.shape[-1]) != len(schema.attributes):
            raise InputError(
                f"The array has {column_count:,} columns, but the model expects {len(schema.attributes):,}."
            )
        source = as_table(source, names=[attribute.name for attribute in schema.attributes])
    inherited = schema.inherit_options(options, VALUE_OPTIONS if is_path and not is_arff_file(source) else ["missing"])
    with_dialect = schema.inherit_options(inherited, DIALECT_OPTIONS if is_path else ())
    try:
        reader = TableReader(source, inherited.to_table_options(), like=attributes)
        raise_questions([question for question in reader.questions if question.column is None])
        return reader
    except AmbiguityError:
        stored = with_dialect.get_specified()
        if applied := [format_option(name, stored[name]) for name in stored if name not in inherited.get_specified()]:
            log_note(f"{source} is ambiguous, so it is read as the training data was: {', '.join(applied)}.")
        return TableReader(source, with_dialect.to_table_options(), like=attributes)


def find_matching_column(names: Sequence[str], name: str | None) -> str | None:
    return next((names[index] for index in match_columns(names, [name]).values()), None) if name else None


def inherit_label_options(roles: ColumnRoles, stored: ColumnRoles) -> ColumnRoles:
    several_labels = roles.several_labels or stored.several_labels
    return replace(roles, exact_labels=roles.exact_labels or stored.exact_labels, several_labels=several_labels)


def inherit_roles(reader: TableReader, roles: ColumnRoles, schema: Schema) -> ColumnRoles:
    """Return `roles` with the training texts' columns. Only the class and the id may be absent."""
    stored, names = schema.roles, reader.names
    # An exported file names its columns itself.
    texts = [] if roles.text_column or reader.is_declared else stored.text_columns
    if absent := [name for name in texts if not find_matching_column(names, name)]:
        raise InputError(
            f"The text column {absent[0]!r} of the training data is absent from {reader.path or 'the data'}. "
            f"Rename one of {format_quoted_list(names)}, or specify it with {format_option('text_column')}.",
            parameter="text_column",
        )
    class_column = find_matching_column(names, stored.class_column) or next(iter(sort_class_names(names)), None)
    if schema.target is None or not (class_column or reader.is_declared):
        class_column = "none"
    return replace(
        inherit_label_options(roles, stored),
        class_attribute=roles.class_column or class_column,
        id_column=roles.id_column or find_matching_column(names, stored.id_column),
        text_column=roles.text_column or [str(find_matching_column(names, name)) for name in texts] or None,
    )


def match_spellings(labels: Sequence[str | None], classes: Sequence[str], roles: ColumnRoles) -> list[Any]:
    """Respell test labels as in the training `classes`, unless the test set also has the training spelling."""
    present = set() if roles.exact_labels else {label for label in labels if label}
    spellings = {key: name for key, name in map_unique_keys(classes, normalize_label).items() if name not in present}
    unknown = sorted(present - set(classes))
    changes = {label: spellings[normalize_label(label)] for label in unknown if normalize_label(label) in spellings}
    if changes:
        pairs = ", ".join(f"{old!r} as {new!r}" for old, new in changes.items())
        emit_warning(f"Test labels are normalised to the spelling of the training data: {pairs}.", ChangedWarning)
    return [changes.get(label or "", label) for label in labels]
