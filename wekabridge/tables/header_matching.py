"""Converting a table to the header of another, since WEKA compares headers before it tests or predicts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from wekabridge.arff import Attribute, Table, dates
from wekabridge.arff.encoders import format_label
from wekabridge.tables.names import format_quoted_list, map_unique_keys, match_columns
from wekabridge.utils.errors import ChangedWarning, InputError, LeftOutWarning
from wekabridge.utils.messages import emit_warning, format_count, log_note


def match_header(table: Table, attributes: Sequence[Attribute], class_attribute: str | None = None) -> Table:
    """Return `table` with exactly these attributes, in their order and with their labels. Columns are matched by name.

    `class_attribute` is by default the last attribute, and "none" if there is no class. A class column that the table
    lacks becomes missing, and a class that `attributes` lack is an error. Any other unseen label becomes missing.
    """
    matcher = HeaderMatcher(table.attributes, attributes, class_attribute)
    matched = matcher.convert_batch(table)
    matcher.report_changes()
    return matched


class HeaderMatcher:
    """Converts batches of rows from the `actual` attributes to the `expected` ones."""

    def __init__(self, actual: Sequence[Attribute], expected: Sequence[Attribute], class_attribute: str | None) -> None:
        self.expected = list(expected)
        self.class_name = expected[-1].name if class_attribute is None else class_attribute
        names = [attribute.name for attribute in expected]
        self.indices = match_columns([attribute.name for attribute in actual], names)
        self.unseen_labels: dict[str, Counter[str]] = defaultdict(Counter)
        self.recased_labels: dict[str, str] = {}
        matched_indices = set(self.indices.values())
        self.extra_names = [attribute.name for index, attribute in enumerate(actual) if index not in matched_indices]
        if absent_names := [name for name in names if name not in self.indices and name != self.class_name]:
            raise InputError(
                f"The data lacks {format_count(len(absent_names), 'column')} of the training data: "
                f"{format_quoted_list(absent_names)}. "
                + (f"Its other columns are {format_quoted_list(self.extra_names)}. " if self.extra_names else "")
                + "Add or rename them."
            )

    def convert_batch(self, table: Table) -> Table:
        matrix = table.matrix[:, [self.indices.get(attribute.name, 0) for attribute in self.expected]]
        pools: dict[str, Sequence[Any]] = {}
        recoded: dict[Attribute, np.ndarray] = {}
        for index, expected in enumerate(self.expected):
            actual = table.attributes[self.indices[expected.name]] if expected.name in self.indices else None
            pool: Sequence[Any]
            if actual is None or (actual.kind, actual.values, actual.children) != (*expected[1:3], expected.children):
                numbers = matrix[:, [index]].toarray()[:, 0] if table.sparse else matrix[:, index]
                recoded[expected], pool = self._recode_column(table, actual, expected, numbers)
            else:
                pool = table.pools.get(actual.name, ())
                if expected.kind == "date" and actual.date_format != expected.date_format:
                    _validate_date_precision(table.select(actual.name).to_numpy()[:, 0], expected)
            if expected.kind in ("string", "relational"):
                pools[expected.name] = pool
        table = table.with_columns(self.expected, matrix.sorted_indices() if table.sparse else matrix, pools)
        return table.merge_columns(Table("", recoded, np.column_stack(list(recoded.values())))) if recoded else table

    def _recode_column(
        self, table: Table, actual: Attribute | None, expected: Attribute, numbers: np.ndarray
    ) -> tuple[np.ndarray, list[str]]:
        recoded, is_present = np.full(len(table), np.nan), ~np.isnan(numbers)
        if actual is None or not is_present.any():
            return recoded, []
        if {actual.kind, expected.kind} & {"date", "relational"}:
            raise _create_type_error(actual, expected)
        distinct, inverse, counts = np.unique(numbers[is_present], return_inverse=True, return_counts=True)
        is_numeric = actual.kind == "numeric"
        texts = [
            format_label(number) if is_numeric else table.get_pool(actual)[int(number)] for number in distinct.tolist()
        ]
        if expected.kind == "string":
            codes = np.arange(len(texts), dtype=float)
        elif expected.kind == "numeric":
            if np.isnan(codes := np.array(list(map(_parse_number, texts)))).any():
                raise _create_type_error(actual, expected)
        else:
            codes = self._encode_labels(texts, expected.values)
            for index in np.flatnonzero(np.isnan(codes)):
                if expected.name == self.class_name:
                    raise InputError(
                        f"The class {texts[index]!r} in {actual.name!r} is not in the training data, whose classes are "
                        f"{format_quoted_list(expected.values)}. "
                        "Correct it, remove those rows, or train with that class too."
                    )
                self.unseen_labels[expected.name][texts[index]] += int(counts[index])
        recoded[is_present] = codes[inverse]
        return recoded, texts

    def _encode_labels(self, texts: Sequence[str], labels: Sequence[str]) -> np.ndarray:
        """Return each text's index in `labels`, or NaN. Where it is unambiguous, 1.0 is 1, and TRUE is true."""
        indices = {label: index for index, label in enumerate(labels)}
        by_number, by_case = map_unique_keys(labels, _parse_number), map_unique_keys(labels, str.casefold)
        by_number = by_number if len(by_number) == len(labels) else {}
        codes = np.array([indices.get(by_number.get(_parse_number(text), text), np.nan) for text in texts], dtype=float)
        for index in np.flatnonzero(np.isnan(codes)).tolist():
            # The letters a and A may be two codes.
            if len(text := texts[index]) > 1 and text.casefold() in by_case:
                self.recased_labels[text] = label = by_case[text.casefold()]
                codes[index] = indices[label]
        return codes

    def report_changes(self) -> None:
        if self.extra_names:
            emit_warning(
                f"Columns that the training data lacks are left out: {format_quoted_list(self.extra_names)}.",
                LeftOutWarning,
            )
        if len(self.indices) < len(self.expected):
            log_note(f"The data has no column {self.class_name!r}, so every row's class is missing.")
        if self.recased_labels:
            pairs = ", ".join(f"{old!r} as {new!r}" for old, new in list(self.recased_labels.items())[:10])
            emit_warning(f"Labels are read in the training data's letter case: {pairs}.", ChangedWarning)
        for name, labels in self.unseen_labels.items():
            summary = f"{format_count(labels.total(), 'row')}: {format_quoted_list(list(labels))}"
            emit_warning(
                f"In {name!r}, labels that the training data lacks became missing in {summary}.", ChangedWarning
            )


def _validate_date_precision(numbers: np.ndarray, expected: Attribute) -> None:
    if date_format := dates.get_codec(expected.date_format):
        for number in np.unique(numbers[~np.isnan(numbers)]).tolist():
            if date_format.parse_date(date_format.format_date(number)) != number:
                raise InputError(
                    f"In {expected.name!r}, the training data's pattern {expected.date_format} cannot represent "
                    f"{dates.to_datetime(number)}. Round these dates, or use a finer pattern for training."
                )


def _create_type_error(actual: Attribute, expected: Attribute) -> InputError:
    return InputError(
        f"{actual.name!r} is {actual.kind} here, and does not match the training data's {expected.kind} attribute. "
        "Use the same type in both."
    )


def _parse_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan
