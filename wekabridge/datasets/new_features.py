"""Reading a table of features through the schema of the training data."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from wekabridge.arff.encoders import columns_to_table, encode_nominal
from wekabridge.datasets.dataset import Dataset
from wekabridge.datasets.new_data import find_matching_column, is_text_schema, match_spellings
from wekabridge.datasets.options import ColumnRoles, ReadOptions
from wekabridge.datasets.role_assignment import resolve_column
from wekabridge.datasets.schema import Schema
from wekabridge.datasets.source_table import SourceTable
from wekabridge.datasets.table_loading import read_class, read_ids
from wekabridge.tables.header_matching import match_header
from wekabridge.tables.names import match_columns
from wekabridge.tables.reader import TableReader
from wekabridge.utils.errors import (
    InputError,
    format_option,
    raise_questions,
)


def read_features_like(reader: TableReader, options: ReadOptions, roles: ColumnRoles, schema: Schema) -> Dataset | None:
    """Return the schema's features and then its target, or None if the table is to be read as texts."""
    names, attributes, target = reader.names, list(schema.attributes), schema.target
    expected = [*attributes, target] if target else attributes
    # Match the class together with the features, so that a feature "y" is not taken for an absent class "Y".
    indices = match_columns(names, [attribute.name for attribute in expected])
    class_column = names[indices.pop(target.name)] if target and target.name in indices else None
    is_complete = len(indices) == len(attributes) and (schema.vocabulary or not schema.has_texts)
    if is_text_schema(schema) and (roles.text_column or not is_complete):
        return None
    roles.check_applicable(("id_column",), "a table of features")
    if schema.vocabulary and reader.path and reader.is_declared:
        _check_vocabulary(Schema.from_arff(reader.path, ()).vocabulary, schema.vocabulary, reader.path)
    source = SourceTable(reader, reader.read())
    if not len(source.table):
        raise InputError(f"There are no rows in {source.name}.")
    used = [names[index] for index in indices.values()] + list(filter(None, [class_column]))
    raise_questions([question for question in reader.questions if question.column in {None, *used}])

    table, labels = source.table.select(used) if len(indices) == len(attributes) else source.table, None
    if target and class_column and target.kind == "nominal":
        labels = match_spellings(read_class(source, class_column, schema.roles), target.values, schema.roles)
        table = table.merge_columns(columns_to_table([encode_nominal(class_column, labels)]))
    table = match_header(table, expected, target.name if target else "none")
    if np.isinf(table.matrix.data if table.sparse else table.matrix).any():
        rows, columns = (abs(table.matrix) == np.inf).nonzero()
        raise InputError(f"Row {rows[0] + 1:,} of {source.name} has an infinite {table.names[columns[0]]!r}.")
    stored_id = None if schema.has_texts else find_matching_column(names, schema.roles.id_column)
    id_column = resolve_column(names, roles.id_column) or stored_id
    ids = read_ids(source, id_column, roles.id_column is not None)
    resolved = replace(schema.roles, class_attribute=class_column, id_column=id_column)
    return Dataset(source.name, options, resolved, labels, ids, source, table)


def _check_vocabulary(actual: Mapping[str, Any] | None, expected: Mapping[str, Any], path: object) -> None:
    """Reject separately exported vectors that have the expected terms but different weights."""

    def get_statistics(vocabulary: Mapping[str, Any]) -> list[float]:
        frequencies = dict(zip(vocabulary["terms"], vocabulary["frequencies"], strict=True))
        ratios = [frequencies.get(term, 0) / vocabulary["documents"] for term in expected["terms"]]
        is_bm25 = vocabulary["weighting"]["scheme"] == "bm25"
        return [*ratios, vocabulary["documents"], vocabulary["mean_length"]] if is_bm25 else ratios

    if actual is None:
        return
    has_same_idf = expected["weighting"]["scheme"] in ("tf", "binary") or get_statistics(actual) == get_statistics(
        expected
    )
    if json.dumps(actual["weighting"]) != json.dumps(expected["weighting"]) or not has_same_idf:
        raise InputError(
            f"The vectors in {path} differ from the training data in weighting or idf. "
            f"Use the original texts, or export them with {format_option('like', 'TRAINING.arff')}."
        )
