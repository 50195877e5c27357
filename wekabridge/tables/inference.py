"""Inferring each text column's type: numeric, date, nominal or string."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import polars as pl

from wekabridge.arff import Attribute
from wekabridge.arff.dates import ISO_ZONED
from wekabridge.arff.encoders import format_label, infer_date_format
from wekabridge.tables.column_statistics import MAX_EXAMPLES, MAX_LABELS, ColumnSummary, ValueGroup
from wekabridge.tables.dates import DEFAULT_FIRST_YEAR, SUBMILLISECOND, ZONE, parse_dates
from wekabridge.tables.integers import are_integer_classes
from wekabridge.tables.missing import get_markers
from wekabridge.tables.names import format_quoted_list, normalize_label
from wekabridge.tables.numerals import DECIMAL_MARKS, PLACEHOLDER, is_placeholder, parse_numbers
from wekabridge.tables.options import DATE_ORDERS
from wekabridge.tables.text_table import TextTable
from wekabridge.utils.csv_cells import MISSING_MARKERS
from wekabridge.utils.errors import ChangedWarning, InputError, LeftOutWarning, format_option

_SMALL_LABEL_COUNT, _LONG_LABEL_LENGTH = 20, 50
_MAJORITY_SHARE, _RARE_SHARE = 0.6, 0.06
_FIRST_AMBIGUOUS_YEAR = 2035
_SERIAL_DAYS = 15_000, 55_000  # the years 1941 to 2050
_NON_NUMERIC_FORMS = ("date", "text", "placeholder")
_DATE_WORDS = (
    "date|day|when|time|timestamp|datetime|datum|fecha|dob|birthday|born|created|updated|due|start|end|month|week"
)
is_code_name = re.compile(r"(?i)(?<![a-z])(version|ver|release|section|chapter|code|icd)(?![a-z])").search
is_date_name = re.compile(rf"(?i:(?<![a-z])({_DATE_WORDS})(?![a-z])|date$|[ _](at|on)$)|[a-z]Da(te|y)").search


class ColumnParser(NamedTuple):
    """The parameters for converting one column's cells to WEKA's numbers."""

    attribute: Attribute
    decimal: str = ""
    """Empty if the cells are plain numbers."""
    unit: str = ""
    date_order: str = ""
    labels: Mapping[str, str] = {}
    """The label for each text."""


def infer_parsers(
    table: TextTable, summaries: Sequence[ColumnSummary], kinds: Sequence[str], like: Mapping[int, Attribute]
) -> dict[int, ColumnParser]:
    """Return a parser for each column index. `kinds` has a type, "class", "dropped" or "" for each column."""
    columns = {
        index: _ColumnInference(table, index, summary, kind)
        for index, (summary, kind) in enumerate(zip(summaries, kinds, strict=True))
        if kind != "dropped"
    }
    for index in [index for index in table.empty_columns if not kinds[index] and not summaries[index].cell_count]:
        table.diagnostics.warn(f"Column {index + 1} has no name and no values, and is excluded.", LeftOutWarning)
        del columns[index]
    # A column that fits only one decimal mark or date order determines it for the ambiguous columns.
    marks = {column.mark for column in columns.values() if column.mark and not column.outliers}
    orders = [
        order for order in DATE_ORDERS if all(order in column.dates for column in columns.values() if column.dates)
    ]
    na_columns = [index for index, column in columns.items() if table.check_na_ambiguity(index, column.summary.texts)]
    markers = [marker for marker in get_markers(table.options.missing)[1:] if marker != "NA" or not na_columns]
    return {index: column.infer_parser(marks, orders, markers, like.get(index)) for index, column in columns.items()}


def find_invalid_date(cells: pl.Series, dates: pl.Series, has_zone: bool) -> tuple[int, str] | None:
    """Return the index of a cell that a date attribute cannot hold, and the cause."""
    is_present = ~cells.str.strip_chars().str.contains(PLACEHOLDER)
    for cause, is_invalid in {
        "is not a date in the column's order": dates.is_null(),
        "is finer than WEKA's milliseconds": cells.str.contains(SUBMILLISECOND),
        "has no time zone, unlike other cells" if has_zone else "has a time zone": cells.str.contains(ZONE) != has_zone,
    }.items():
        if len(indices := (is_invalid & is_present).arg_true()):
            return indices[0], cause
    return None


def report_cell(
    table: TextTable, index: int, kind: str, text: str, line: int, cause: str, answers: Mapping[str, str]
) -> None:
    """Ask about a cell's `text`. If the column's `kind` was specified, no other type is an answer."""
    cause = f"column {table.names[index]!r}, line {line}: {text[:60]!r} {cause}."
    if kind in ("", "class"):
        answers = {**answers, format_option("string", get_column_reference(table, index)): "to keep the column as text"}
    if not answers:
        raise InputError(f"{cause} Correct it, or add it to {format_option('missing')}.", line=line)
    table.diagnostics.ask(cause, answers, table.names[index], line)


def get_column_reference(table: TextTable, index: int) -> str:
    """Return the column's name, or its position if the answer to another question may change the name."""
    if not table.is_header_ambiguous and "\ufffd" not in table.names[index]:
        return table.names[index]
    return f"{index + 1}-{index + 1}" if str(index + 1) in table.names else str(index + 1)


class _ColumnInference:
    def __init__(self, table: TextTable, index: int, summary: ColumnSummary, kind: str) -> None:
        self.table, self.index, self.summary, self.kind = table, index, summary, kind
        self.name, self.options, self.is_inferred = table.names[index], table.options, kind in ("", "class")
        self.groups = [group for group in summary.groups if group.form != "placeholder"]
        numbers = [group for group in self.groups if group.form not in _NON_NUMERIC_FORMS]
        self.unit = max(numbers, key=lambda group: group.share).unit if numbers else ""
        self.numbers = {group.form: group for group in numbers if group.unit == self.unit}
        marks = [self.numbers[mark] for mark in DECIMAL_MARKS if mark in self.numbers]
        self.mark = max(marks, key=lambda group: group.distinct_count).form if marks else ""
        self.outliers = [group for group in self.groups if self.numbers.get(group.form) is not group]
        self.outliers += [group for group in marks if group.form != self.mark]
        self.dates = self._parse_dates() if kind == "date" or (self.is_inferred and self._has_date_forms()) else {}

    def _has_date_forms(self) -> bool:
        return _count_distinct([group for group in self.groups if group.form == "date"]) > self._get_majority_count()

    def _get_majority_count(self) -> float:
        return _MAJORITY_SHARE * _count_distinct(self.groups)

    def _parse_dates(self) -> dict[str, pl.Series]:
        """Return the sampled values in each of the orders that fit most of them."""
        cells, specified = pl.Series(self.summary.texts, dtype=pl.String), self.options.date_order
        dates = {
            order: parse_dates(cells, order, self.options) for order in ([specified] if specified else DATE_ORDERS)
        }
        count = max(values.count() for values in dates.values())
        is_date = self.kind == "date" or count > self._get_majority_count()
        if not is_date and specified:  # Dates in another order are an error, not text.
            is_date = any(
                parse_dates(cells, order, self.options).count() > self._get_majority_count() for order in DATE_ORDERS
            )
        return {order: values for order, values in dates.items() if is_date and values.count() == count}

    def _ask_about_value(self, index: int, cause: str, answers: Mapping[str, str]) -> ColumnParser:
        """Ask about the sampled value at `index`. Until the answer, the column is a string."""
        text, line = self.summary.texts[index], self.summary.lines[index]
        report_cell(self.table, self.index, self.kind, text, line, cause, answers)
        return ColumnParser(Attribute(self.name, "string"))

    def _format_option(self, kind: str) -> str:
        return format_option(kind, get_column_reference(self.table, self.index))

    def infer_parser(
        self, marks: set[str], orders: list[str], markers: list[str], like: Attribute | None
    ) -> ColumnParser:
        if self.kind == "string":
            return ColumnParser(Attribute(self.name, "string"))
        if self.dates:
            return self._infer_dates([order for order in self.dates if order in orders])
        if not self.summary.groups and self.kind != "nominal":
            return ColumnParser(Attribute(self.name))
        if self.kind == "numeric":
            return self._infer_numbers(marks)
        if self.kind != "nominal" and self.numbers and "code" not in self.numbers:
            if not self.outliers:
                return self._check_numbers() or self._infer_numbers(marks)
            if self._is_mostly_numeric():
                return self._ask_about_outliers(markers)
        return self._infer_labels(like)

    def _check_numbers(self) -> ColumnParser | None:
        """Ask about numbers that may be codes or dates."""
        answers = {self._format_option("numeric"): "for numbers"}
        if group := self.numbers.get("out of range"):
            return self._ask_about_value(group.first_index, "would become infinity or zero as a number", answers)
        if (group := self.numbers.get("exponent")) and self.numbers.keys() <= {"exponent", "integer"}:
            return self._ask_about_value(group.first_index, "may be a code, or a number with an exponent", answers)
        for index, text in enumerate(self.summary.texts if is_code_name(self.name) else ()):
            if re.fullmatch(r"[0-9]+\.[1-9]0{1,2}", text):
                return self._ask_about_value(index, "would lose its last zero as a number", answers)
        if is_date_name(self.name) and self.numbers.keys() <= {"integer", ".", ","}:
            days = pl.Series(self.summary.texts).str.replace(",", ".").cast(pl.Float64, strict=False)
            if days.count() == _count_distinct(self.groups) and days.is_between(*_SERIAL_DAYS).all():
                answers = {self._format_option("date"): "for dates"} | answers
                return self._ask_about_value(
                    self.groups[0].first_index, "may be a spreadsheet's serial number for a date", answers
                )
        return None

    def _is_mostly_numeric(self) -> bool:
        # One typo must not make measurements nominal, but small integers such as 2, 3 and "more" are labels.
        count = _count_distinct(list(self.numbers.values()))
        is_rare = sum(group.share for group in self.outliers) < _RARE_SHARE * sum(group.share for group in self.groups)
        is_rare &= _count_distinct(self.outliers) <= MAX_LABELS  # Sampling ends at that many.
        are_labels = count == len({*self.summary.texts} & {*map(str, range(11))})
        return (is_rare and count > 1) or (count > self._get_majority_count() and not are_labels)

    def _ask_about_outliers(self, markers: list[str]) -> ColumnParser:
        texts = [text for group in self.outliers for text in group.examples]
        answers = {}
        if _count_distinct(self.outliers) <= MAX_EXAMPLES and all(
            "," not in text and text == text.strip() for text in texts
        ):
            answers[format_option("missing", ",".join([*markers, *texts]))] = "if it is a missing value"
        if len(self.summary.texts) <= _SMALL_LABEL_COUNT:
            answers[self._format_option("nominal")] = "for labels"
        return self._ask_about_value(
            self.outliers[0].first_index, "is not a number like the rest of the column", answers
        )

    def _choose_decimal_mark(self, marks: set[str]) -> str | None:
        """Return the decimal mark, or None if it is ambiguous. `marks` holds those of the other columns."""
        has_comma, delimiter = ",?" in self.numbers, self.table.delimiter
        if self.table.has_stored_numbers and not any("," in text for text in self.summary.texts):
            return "."
        if mark := self.options.decimal or self.mark:
            return mark
        if not has_comma and (".?" not in self.numbers or not delimiter):
            return "."
        # Semicolons and decimal commas come from locales where 1.234 is over a thousand.
        if "," not in marks and (marks or delimiter == "," or not (has_comma or delimiter == ";")):
            return "."
        return "," if marks == {","} and (has_comma or delimiter == ";") else None

    def _infer_numbers(self, marks: set[str]) -> ColumnParser:
        if (mark := self._choose_decimal_mark(marks)) is None:
            # An option that contradicts another column would be an error.
            answers = {
                format_option("decimal", mark): f"for the decimal mark {mark!r}"
                for mark in DECIMAL_MARKS
                if marks <= {mark}
            }
            group = self.numbers.get(",?") or self.numbers[".?"]
            return self._ask_about_value(group.first_index, "may have a decimal mark or a thousands separator", answers)
        if self.unit and self.is_inferred:
            self.table.diagnostics.warn(f"The sign {self.unit} is removed from {self.name!r}.", ChangedWarning)
        self._warn_about_placeholders()
        if self.kind == "class" and not self.unit and len(texts := self.summary.texts) <= MAX_LABELS:
            numbers = parse_numbers(pl.Series(texts).str.strip_chars(), mark)
            if are_integer_classes(numbers.drop_nulls().unique().sort().to_numpy(), self.summary.cell_count):
                pairs = zip(texts, numbers, strict=True)
                return self._build_nominal({text: format_label(number) for text, number in pairs if number is not None})
        return ColumnParser(Attribute(self.name), mark, self.unit)

    def _warn_about_placeholders(self) -> None:
        texts = self.summary.texts if len(self.groups) < len(self.summary.groups) else []
        if texts := [text for text in texts if text and is_placeholder(text) and text not in MISSING_MARKERS]:
            hint = f"{format_option('nominal', self.name)} keeps every cell."
            self.table.diagnostics.warn(
                f"In {self.name!r}, {format_quoted_list(texts)} became missing. {hint}", ChangedWarning
            )

    def _infer_dates(self, common_orders: list[str]) -> ColumnParser:
        order, *other_orders = orders = common_orders or list(self.dates)
        cells, dates, ambiguous = pl.Series(self.summary.texts, dtype=pl.String), self.dates[order], None
        has_zone = bool(cells.str.contains(ZONE).any())
        if invalid := find_invalid_date(cells, dates, has_zone):
            return self._ask_about_value(*invalid, {})
        differences = [index for other in other_orders for index in (self.dates[other] != dates).arg_true()[:1]]
        if differences:
            index = min(differences)
            answers = {
                format_option("date_order", order): f"for {self.dates[order][index]:%d %B %Y}" for order in orders
            }
            ambiguous = self._ask_about_value(index, "could be more than one date", answers)
        years = dates.dt.year()
        is_abbreviated = ~cells.str.contains("[0-9]{4}") & (years >= _FIRST_AMBIGUOUS_YEAR)
        for index in is_abbreviated.arg_true()[: int(not self.options.first_year)]:
            answers = {format_option("first_year", _FIRST_AMBIGUOUS_YEAR - 100): f"for {years[index] - 100}"}
            answers[format_option("first_year", DEFAULT_FIRST_YEAR)] = f"for {years[index]}"
            ambiguous = self._ask_about_value(index, "does not show its century", answers)
        self._warn_about_placeholders()
        attribute = Attribute(self.name, "date", date_format=ISO_ZONED if has_zone else infer_date_format(dates))
        return ambiguous or ColumnParser(attribute, date_order=order)

    def _infer_labels(self, like: Attribute | None) -> ColumnParser:
        texts, count, warn = self.summary.texts, self.summary.cell_count, self.table.diagnostics.warn
        if not self.kind:
            # Long texts must recur often, because documents have duplicates too.
            limit = count / 5 if max(map(len, texts)) > _LONG_LABEL_LENGTH else max(_SMALL_LABEL_COUNT, count / 2)
            if len(texts) > min(limit, MAX_LABELS, count - 1):
                return ColumnParser(Attribute(self.name, "string"))
        labels = {text: text for text in texts}
        if like and like.kind == "nominal":
            values = tuple(dict.fromkeys([*like.values, *texts]))
            return ColumnParser(Attribute(self.name, "nominal", values), labels=labels)
        if self.is_inferred and (padded := [text for text in texts if text != text.strip() in labels]):
            labels |= {text: text.strip() for text in padded}
            hint = f"{format_option('nominal', self.name)} keeps them."
            warn(f"In {self.name!r}, {format_quoted_list(padded)} lost their outer spaces. {hint}", ChangedWarning)
        spellings = {normalize_label(label): label for label in labels.values()}
        if variant := next((label for label in labels.values() if spellings[normalize_label(label)] != label), None):
            warn(f"In {self.name!r}, labels such as {variant!r} have several spellings, which stay distinct.")
        return self._build_nominal(labels)

    def _build_nominal(self, labels: dict[str, str]) -> ColumnParser:
        values = list(dict.fromkeys(labels.values()))
        if self.options.label_order != "appearance":
            values.sort()
            with suppress(ValueError):
                values = sorted(values, key=float)
        return ColumnParser(Attribute(self.name, "nominal", tuple(values)), labels=labels)


def _count_distinct(groups: Sequence[ValueGroup]) -> int:
    return sum(group.distinct_count for group in groups)
