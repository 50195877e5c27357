"""Extracting the table from a text file or a worksheet, which may also hold titles, notes and empty rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from itertools import chain

import numpy as np

from wekabridge.tables.diagnostics import Diagnostics
from wekabridge.tables.footers import find_footnotes, find_summary_rows
from wekabridge.tables.grid import Grid, Indices, to_mask
from wekabridge.tables.header import count_extra_header_rows, find_header, get_common_width, has_row_names
from wekabridge.tables.names import make_unique_names
from wekabridge.tables.numerals import is_number
from wekabridge.tables.options import LAST_LINE, TableOptions, parse_line_ranges
from wekabridge.tables.text_table import TextTable
from wekabridge.utils.errors import InputError, LeftOutWarning, ParameterError, format_option
from wekabridge.utils.messages import format_count

_MAX_SAMPLE_ROWS, _MIN_SAMPLE_ROWS, _SAMPLE_CELL_COUNT = 200, 20, 20_000


class Sheet(TextTable):
    """The table in the grids of `read_source`. `delimiter` is None for a worksheet."""

    def __init__(
        self,
        read_source: Callable[[], Iterator[Grid]],
        delimiter: str | None,
        like_names: Sequence[str],
        options: TableOptions,
        diagnostics: Diagnostics,
    ) -> None:
        self.options, self.diagnostics = options, diagnostics
        self.delimiter, self.has_stored_numbers = delimiter, delimiter is None
        self._read_source, self._skipped = read_source, parse_line_ranges(options.skip_rows)
        first = next(source := read_source())
        self._started_source: Iterator[Grid] | None = chain([first], source)
        header = self._read_header(first, like_names)
        body = first.select_rows(np.flatnonzero(first.line_numbers > self._header_line), len(header))
        is_used = to_mask(body.cells.is_not_null()).reshape(-1, len(header)).any(axis=0) | np.array(header, bool)
        # A delimiter at the end of each line adds no column.
        self._header = header[: np.flatnonzero(is_used)[-1] + 1]
        self.empty_columns = set(np.flatnonzero(~is_used[: len(self._header)]).tolist())
        names = [" ".join(name.split()) for name in self._header]
        exempt = {0, *self.empty_columns} if self._header_line else range(len(names))
        super().__init__(make_unique_names(names, diagnostics, exempt), None, options, diagnostics)

    def _read_header(self, grid: Grid, like_names: Sequence[str]) -> list[str]:
        header_row, question_count = self.options.header_row, len(self.diagnostics.questions)
        row_count = np.clip(_SAMPLE_CELL_COUNT // max(grid.row_lengths.max(), 1), _MIN_SAMPLE_ROWS, _MAX_SAMPLE_ROWS)
        is_candidate = ~self._is_skipped(grid.line_numbers) & (grid.line_numbers >= (header_row or 0))
        indices = np.flatnonzero(is_candidate)[:row_count]
        rows, lines = grid.get_rows(indices), grid.line_numbers[indices].tolist()
        if header_row and (lines[:1] != [header_row] or not any(rows[0])):
            message = f"line {header_row} has no column names. Check {format_option('header_row')}."
            raise ParameterError(message, parameter="header_row", line=header_row)
        if not any(map(any, rows)):
            raise InputError("the file holds no table.")
        index = 0 if header_row else None
        if header_row is None:
            index = find_header(rows, lines, like_names, self.diagnostics)
        self.is_header_ambiguous = len(self.diagnostics.questions) > question_count
        self._header_line = 0 if index is None else lines[index]
        self._has_title = any(map(any, rows[: index or 0]))
        if index is None:
            return [""] * get_common_width(rows)
        return ["", *rows[index]] if has_row_names(rows[index:]) else rows[index]

    def _is_skipped(self, lines: np.ndarray) -> np.ndarray:
        is_skipped = np.zeros(len(lines), bool)
        for span in self._skipped:
            is_skipped |= (span.start <= lines) & (lines < span.stop)
        return is_skipped

    def read_grids(self) -> Iterator[Grid]:
        if self.grids:
            yield from self.grids
            return
        source, self._started_source = self._started_source or self._read_source(), None
        self._excluded: dict[str, list[int]] = {"repeat the header": [], "are notes below the table": []}
        self._ambiguous: dict[int, str] = {}
        self._empty_line_count = 0
        yield from _prefetch_grids(self._extract_body(grid, index == 0) for index, grid in enumerate(source))
        self._report_rows()

    def _extract_body(self, grid: Grid, is_first: bool) -> Grid:
        filled_counts, width, is_automatic = grid.count_filled_cells(), len(self.names), self.options.skip_rows is None
        is_row = filled_counts > 0
        if width == 1:  # Programs write "" for a missing value in a single column.
            is_row |= grid.is_quoted[grid.row_offsets]
        rows = np.flatnonzero(is_row & (grid.line_numbers > self._header_line))
        if width == 1 and len(rows):
            self._empty_line_count += rows[-1] - rows[0] + 1 - len(rows)
        for span in self._skipped if grid.is_last else ():
            if grid.line_numbers[-1] < span.start < LAST_LINE:
                message = f"there is no line {span.start} to skip. Check {format_option('skip_rows')}."
                raise ParameterError(message, parameter="skip_rows", line=span.start)
            rows = rows[:-1] if span.start == LAST_LINE else rows
        rows = rows[~self._is_skipped(grid.line_numbers[rows])]
        if is_automatic and grid.is_last:
            notes, is_certain = find_footnotes(grid, rows, filled_counts)
            rows = rows[: len(rows) - len(notes)]
            if is_certain:
                self._excluded["are notes below the table"] += grid.line_numbers[notes].tolist()
            else:
                self._mark_ambiguous(grid, notes, "a note")
        body = grid.select_rows(rows, width)
        self._validate_row_lengths(grid, rows, filled_counts[rows] > body.count_filled_cells())
        if not is_automatic or not body.row_count:
            return body
        body = self._remove_repeated_headers(body)
        if is_first and self._header_line:
            count = count_extra_header_rows(body.get_rows(range(min(body.row_count, _MIN_SAMPLE_ROWS))))
            self._mark_ambiguous(body, range(count), "units or more names")
        if body.row_count and (is_first or grid.is_last):  # A long file with subtotals has some near its ends.
            self._mark_ambiguous(body, list(find_summary_rows(body)), "a summary of other rows")
        return body.select_rows(np.flatnonzero(~np.isin(body.line_numbers, list(self._ambiguous))), width)

    def _validate_row_lengths(self, grid: Grid, rows: np.ndarray, has_extra_cells: np.ndarray) -> None:
        required = max((position for position, name in enumerate(self._header, 1) if name), default=len(self.names))
        if len(invalid := rows[has_extra_cells | (grid.row_lengths[rows] < required)]):
            line, length = int(grid.line_numbers[invalid[0]]), grid.row_lengths[invalid[0]]
            raise InputError(
                f"line {line}: the row has {format_count(length, 'cell')}, and the table has "
                f"{format_count(len(self.names), 'column')}. "
                f"Correct the row, add the line to {format_option('skip_rows')}, or "
                f"check {format_option('delimiter')}, {format_option('quote')} and {format_option('header_row')}.",
                line=line,
            )

    def _remove_repeated_headers(self, body: Grid) -> Grid:
        header = self._header
        if len(header) < 2 or not header[-1] or all(is_number(name) for name in header if name):
            return body
        rows = np.flatnonzero(to_mask(body.get_columns([len(header) - 1]) == header[-1]))
        repeats = [row for row, cells in zip(rows, body.get_rows(rows), strict=True) if cells == header]
        self._excluded["repeat the header"] += body.line_numbers[repeats].tolist()
        return body.select_rows(np.delete(np.arange(body.row_count), repeats), len(header))

    def _mark_ambiguous(self, grid: Grid, rows: Indices, description: str) -> None:
        for line, cells in zip(grid.line_numbers[rows].tolist(), grid.get_rows(rows), strict=True):
            self._ambiguous[line] = f"line {line} ({', '.join(filter(None, cells))[:40]!r}) may be {description}"

    def _report_rows(self) -> None:
        excluded, warn = list(chain(*self._excluded.values())), self.diagnostics.warn
        if self._ambiguous:
            answers = {
                format_option("skip_rows", _format_lines([*self._ambiguous, *excluded])): "to exclude what is not data",
                format_option("skip_rows", _format_lines(excluded)): "if it is data",
            }
            if self._header[0].startswith("#") and self._header_line + 1 in self._ambiguous:
                answers[format_option("header_row", self._header_line + 1)] = "if it is the header"
                self.is_header_ambiguous = True
            cause = ", and ".join(list(self._ambiguous.values())[:3])
            self.diagnostics.ask(f"{cause}.", answers, line=min(self._ambiguous))
        if self._has_title:
            warn(f"The header is on line {self._header_line}, and the lines above it are excluded.", LeftOutWarning)
        for description, lines in self._excluded.items():
            if lines:
                warn(f"Lines that {description} are excluded: {_format_lines(lines[:10])}.", LeftOutWarning)
        if self._empty_line_count:
            lines_text = format_count(self._empty_line_count, "empty line")
            warn(f"Excluded {lines_text} among the rows. Write ? for a missing value.", LeftOutWarning)


def _format_lines(lines: Iterable[int]) -> str:
    return ",".join(map(str, sorted(lines))) or "none"


def _prefetch_grids(grids: Iterator[Grid]) -> Iterator[Grid]:
    """Yield `grids` while a thread produces the next one."""
    context = copy_context()  # It holds the progress bar.
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(lambda: context.run(next, grids, None))
        while (grid := future.result()) is not None:
            future = pool.submit(lambda: context.run(next, grids, None))
            yield grid
