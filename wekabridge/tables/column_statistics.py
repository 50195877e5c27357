"""Statistics of text columns, accumulated over batches so that the table need not fit in memory."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from wekabridge.tables import dates
from wekabridge.tables.grid import Grid, to_mask
from wekabridge.tables.numerals import CURRENCIES, PLACEHOLDER, PLAIN_INTEGER, build_number_pattern

MAX_LABELS, MAX_EXAMPLES = 1_000, 5

_CURRENCY_AMOUNT = rf"^-?[{CURRENCIES}]\s?[-0-9.,\s]+$|^[-0-9.,\s]*[0-9]\s?[{CURRENCIES}]$"
_AMOUNT = rf"{_CURRENCY_AMOUNT}|^[-0-9.,\s]*[0-9]\s?[^0-9\s.,]{{1,5}}$"
_UNIT = rf"[{CURRENCIES}]|[^0-9\s.,]{{1,5}}$"
# Dates are sampled by what determines their order and pattern: a day above 12, a time, a fraction and a zone.
_DAY = "(1[3-9]|[23][0-9])[^0-9]"
_DATE_FEATURES = (f"^{_DAY}", f"^[0-9]+[^0-9]{_DAY}", "[1-9]0?:|:0?[1-9]", ":[0-9]{2}[.,]0*[1-9]", dates.ZONE)


def _is_rounded(texts: pl.Series) -> pl.Series:
    exact = texts.cast(pl.Int128, strict=False)
    return exact.is_null() | exact.cast(pl.Float64).cast(pl.Int128, strict=False).ne_missing(exact)


def _is_out_of_range(texts: pl.Series) -> pl.Series:
    return texts.str.replace(",", ".").cast(pl.Float64, strict=False).abs().is_in([0.0, float("inf")])


# A text has the first form whose pattern it matches and whose predicate it satisfies, or else the form "text".
_FORMS: list[tuple[str, str, Callable[[pl.Series], pl.Series] | None]] = [
    ("integer", PLAIN_INTEGER, None),
    ("code", r"^0[0-9]+([.,][0-9]+)?$|^0[0-9]+[eE][0-9]+$|^\+[0-9]{8,}$|^[0-9]+[eE][0-9]{3,}$", None),
    ("code", r"^-?[0-9]{16,}$", _is_rounded),
    ("out of range", r"^[-+]?[0.,]*[1-9][0-9.,]*[eE][-+]?[0-9]{3,}$", _is_out_of_range),
    ("exponent", "^[0-9]+E[0-9]+$", None),
    (".?", r"^[-+\u2212]?[1-9][0-9]{0,2}\.[0-9]{3}$", None),  # a decimal mark or a thousands separator
    (",?", r"^[-+\u2212]?[1-9][0-9]{0,2},[0-9]{3}$", None),
    ("integer", build_number_pattern("."), lambda texts: ~texts.str.contains("[.,]")),
    (".", build_number_pattern("."), None),
    (",", build_number_pattern(","), None),
    ("placeholder", PLACEHOLDER, None),
    ("date", dates.DATE, None),
]


class ValueGroup(NamedTuple):
    """The sampled values of one column that have the same form and unit."""

    form: str
    unit: str
    examples: list[str]
    first_index: int
    """The index of its first value in the column's `texts`."""
    distinct_count: int
    share: float
    """The approximate share of the rows."""


class ColumnSummary(NamedTuple):
    """A column of plain numbers has only a `cell_count`."""

    cell_count: int
    groups: list[ValueGroup]
    texts: list[str]
    """The distinct values in order of appearance, up to MAX_LABELS + 1 of each form."""
    lines: list[int]


def hash_cells(cells: pl.Series, columns: np.ndarray) -> pl.Series:
    """Return a key for each pair of a text and a column index, which is much faster to look up than the pair."""
    return cells.hash() ^ pl.Series(columns).cast(pl.UInt64)


class ColumnStatistics:
    """Samples the values of the `is_sampled` columns, and of any other whose cells do not all match `plain_pattern`."""

    def __init__(self, kinds: np.ndarray, is_sampled: np.ndarray, plain_pattern: str) -> None:
        self.is_sampled, self.plain_pattern = is_sampled.copy(), plain_pattern
        self._is_finished = np.isin(kinds, ("string", "dropped"))
        self._limits = np.where(np.isin(kinds, ("nominal", "class")), np.inf, MAX_LABELS + 1)
        self._is_numeric = kinds == "numeric"
        self._cell_counts = np.zeros(len(kinds), int)
        self._values = pl.DataFrame(schema={"key": pl.UInt64})
        self.is_incomplete = False
        """Whether sampling of a column began after its first values, so that another pass is needed."""

    def update(self, grid: Grid) -> None:
        width = len(self.is_sampled)
        if len(columns := np.flatnonzero(~self.is_sampled & ~self._is_finished)):
            is_plain = to_mask(grid.cells.str.contains(self.plain_pattern), True).reshape(-1, width)
            self.is_sampled[columns := columns[~is_plain[:, columns].all(axis=0)]] = True
            self.is_incomplete |= bool(self._cell_counts[columns].any())
        null_columns = grid.cells.is_null().arg_true().to_numpy() % width
        self._cell_counts += grid.row_count - np.bincount(null_columns, minlength=width)
        if len(columns := np.flatnonzero(self.is_sampled & ~self._is_finished)) and not self.is_incomplete:
            self._sample_values(grid, columns)

    def _sample_values(self, grid: Grid, columns: np.ndarray) -> None:
        cells, cell_columns = grid.get_columns(columns), np.tile(columns, grid.row_count)
        keys = hash_cells(cells, cell_columns)
        is_new = cells.is_not_null() & ~keys.is_in(self._values["key"].implode())
        if not is_new.any():
            return
        batch = pl.DataFrame({"key": keys}).with_row_index().filter(is_new)
        batch = batch.group_by("key", maintain_order=True).agg(pl.col("index").first(), share=pl.len() / grid.row_count)
        indices = batch["index"].to_numpy()
        texts, value_columns = cells.gather(indices), cell_columns[indices]
        batch = batch.with_columns(
            *_classify_texts(texts, self._is_numeric[value_columns]),
            text=texts,
            column=value_columns,
            limit=self._limits[value_columns],
            line=grid.line_numbers[indices // len(columns)],
        )
        values = pl.concat([self._values, batch]) if len(self._values) else batch
        values = values.filter(pl.int_range(pl.len()).over("column", "form", "features") < pl.col("limit"))
        self._values = values.with_columns(pl.col("text") + "")  # The copy releases the batch's buffers.
        is_full = (pl.col("form") == "text") & (pl.len().over("column", "form") >= pl.col("limit"))
        self._is_finished[values.filter(is_full)["column"].to_numpy()] = True

    def summarize(self) -> list[ColumnSummary]:
        summaries = [ColumnSummary(count, [], [], []) for count in self._cell_counts.tolist()]
        if not len(self._values):
            return summaries
        for column, texts, lines in self._values.group_by("column").agg("text", "line").iter_rows():
            summaries[column] = summaries[column]._replace(texts=texts, lines=lines)
        fields = pl.col("text").head(MAX_EXAMPLES), pl.col("index").first(), pl.len(), pl.col("share").sum()
        values = self._values.with_columns(index=pl.int_range(pl.len()).over("column"))
        for column, *group in values.group_by("column", "form", "unit", maintain_order=True).agg(fields).rows():
            summaries[column].groups.append(ValueGroup(*group))
        return summaries


def _classify_texts(texts: pl.Series, allows_any_unit: np.ndarray) -> list[pl.Series]:
    """Return each text's form, unit and date features. Only a currency counts as a unit, unless `allows_any_unit`."""
    texts = texts.str.strip_chars()
    is_amount = texts.str.contains(_CURRENCY_AMOUNT)
    if allows_any_unit.any():
        is_amount |= texts.str.contains(_AMOUNT) & pl.Series(allows_any_unit)
    units = texts.set(~is_amount, None).str.extract(_UNIT, 0).fill_null("")
    if is_amount.any():
        texts = texts.str.replace(_UNIT, "").str.strip_chars().zip_with(is_amount, texts)
    forms, features = np.full(len(texts), len(_FORMS)), np.zeros(len(texts), int)
    for form_index, (form, pattern, predicate) in enumerate(_FORMS):
        indices = np.flatnonzero(forms == len(_FORMS))
        indices = indices[to_mask(texts.gather(indices).str.contains(pattern))] if len(indices) else indices
        if len(indices):
            matches = texts.gather(indices)
            forms[indices[to_mask(predicate(matches))] if predicate else indices] = form_index
            for bit, feature in enumerate(_DATE_FEATURES if form == "date" else ()):
                features[indices] += to_mask(matches.str.contains(feature)) << bit
    names = pl.Series("form", [form for form, _, _ in _FORMS] + ["text"])
    return [names.gather(forms), units.alias("unit"), pl.Series("features", features)]
