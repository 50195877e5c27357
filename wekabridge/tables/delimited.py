"""Reading CSV and TSV with pyarrow, in batches of complete rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv

from wekabridge.arff.lines import MAX_LINE_LENGTH, InputFile, align_to_lines, normalize_newlines, read_byte_blocks
from wekabridge.tables import dialects
from wekabridge.tables.diagnostics import Diagnostics
from wekabridge.tables.dialects import Dialect, contains_pattern, replace_all
from wekabridge.tables.grid import Grid, set_null, to_mask
from wekabridge.tables.missing import get_markers
from wekabridge.tables.options import TableOptions, parse_delimiter, parse_quote
from wekabridge.utils.csv_cells import unescape_csv_cell
from wekabridge.utils.encoding import decode_blocks
from wekabridge.utils.errors import InputError, build_question, format_option

BATCH_SIZE = 2 << 20
_UNIT_SEPARATOR = "\x1f"  # replaces a delimiter that pyarrow cannot take
_QUOTED_TAG = "\ufdd0"  # a Unicode noncharacter, which marks a quoted field through parsing
_PADDING = " \t\u00a0\u3000"
_ESCAPES = {"\\n": "\n", "\\r": "\r", "\\t": "\t", "\\u001E": "\x1e"} | {
    "\\" + character: character for character in "\\'\"%"
}


class DelimitedFile:
    def __init__(self, file: InputFile, options: TableOptions, diagnostics: Diagnostics) -> None:
        self.file, self.options, self.diagnostics = file, options, diagnostics
        sample = next(self._read_blocks(), "")
        if "\0" in sample[:4096]:
            diagnostics.questions.clear()
            raise InputError(f"this is not a text table. Save it as CSV, or specify its {format_option('encoding')}.")
        lines = dialects.get_sample_lines(sample)
        self._excel_hint = re.match(r'"?sep=(.)"?\1*(?=\n)', sample)
        if options.delimiter is not None or self._excel_hint:
            self.delimiter = parse_delimiter(options.delimiter or self._excel_hint[1])  # type: ignore[index]
        else:
            default = "\t" if file.path.suffix.lower() in (".tsv", ".tab") else ","
            self.delimiter = dialects.detect_delimiter(lines, default)
            if self.delimiter == "," and options.header_row is None and re.match(r"[^,\s]+\r?\n[^\n\"']*, ", sample):
                answers = {
                    format_option("header_row", 2): "for a title",
                    format_option("delimiter", "tab"): "for one column",
                }
                raise build_question(
                    "line 1 may be a title, or the name of a single column of text with commas.", answers
                )
        widths = Counter(len(dialects.split_line(line, self.delimiter)) or 1 for line in lines)
        self._width = max(widths, key=widths.__getitem__, default=1)
        self._separator = self.delimiter if len(self.delimiter.encode()) == 1 else _UNIT_SEPARATOR
        self._padding = _PADDING.replace("\t", "") if self.delimiter == "\t" else _PADDING

    def _read_blocks(self) -> Iterator[str]:
        keeps_carriage_returns = None
        with self.file.open() as stream:
            blocks = read_byte_blocks(stream, self.file)
            texts = decode_blocks(blocks, self.options.encoding, self.file, self.diagnostics.add_question)
            for text in align_to_lines(texts, self.file):
                # Where lines end in \n alone, a \r inside quotes belongs to the text.
                if keeps_carriage_returns is None:
                    keeps_carriage_returns = "\r" not in text[: text.find("\n") + 1 or None]
                yield text if keeps_carriage_returns else normalize_newlines(text)

    def _read_batches(self) -> Iterator[tuple[str, bool]]:
        """Yield whole lines, and whether they are the last. The last batch spans several blocks, for footers."""
        blocks = self._read_blocks()
        pending = [next(blocks, "")[self._excel_hint.end() if self._excel_hint else 0 :]]
        for block in blocks:
            pending.append(block)
            if sum(map(len, pending[:-2])) >= BATCH_SIZE:
                yield "".join(pending[:-2]), False
                del pending[:-2]
        yield "".join(pending).rstrip("\x1a").removesuffix("\n") + "\n", True

    def read_grids(self) -> Iterator[Grid]:
        quote = None if self.options.quote is None else parse_quote(self.options.quote)
        line, remainder = 1, ""
        for batch, is_last in self._read_batches():
            text = remainder + batch.replace(self.delimiter, self._separator)
            quote = quote or dialects.detect_quote(text, self._separator, is_last)
            dialect = Dialect(self._separator, quote or "none")
            remainder, is_open = dialect.find_remainder(text)
            rows = text[: len(text) - len(remainder)]
            if remainder and (is_last or not is_open or len(remainder) > MAX_LINE_LENGTH):
                line += rows.count("\n")
                cause = f"line {line}: a quotation mark is not closed, or text follows it. Correct the line."
                if dialect.has_equal_widths(text):
                    answers = {format_option("quote", "none"): "instead if quotation marks are ordinary text"}
                    self.diagnostics.ask(cause, answers, line=line)  # It takes precedence over the error.
                raise InputError(f"{cause} If the file has other quoting, specify {format_option('quote')}.", line=line)
            if line_count := rows.count("\n"):
                yield self._parse_rows(rows, dialect, line, line_count)._replace(is_last=is_last)
                line += line_count

    def _parse_rows(self, rows: str, dialect: Dialect, first_line: int, line_count: int) -> Grid:
        text = "\n" + rows  # Every field now follows a terminator.
        if dialect.delimiter == " ":
            quoted = f"{dialect.mark}{dialect.content_pattern}{dialect.mark}|" if dialect.mark else ""
            text = replace_all(text, rf"[ \t]*({quoted}[^ \t\r\n]+)[ \t]*", "${1}" + _UNIT_SEPARATOR)
            text, dialect = text.replace(_UNIT_SEPARATOR + "\n", "\n"), dialect._replace(delimiter=_UNIT_SEPARATOR)
        tagged = self._tag_quoted_fields(text, dialect)
        cells, row_lengths = _split_rows(tagged, dialect, self._width)
        lines = np.arange(len(row_lengths) + 1)
        if line_count > len(row_lengths):
            breaks = cells.str.count_matches("\n", literal=True).fill_null(0).to_numpy()
            lines[1:] += np.cumsum(breaks, dtype=int)[np.cumsum(row_lengths) - 1]
            self._check_multiline_rows(rows, dialect, lines, first_line)
        if self._separator != self.delimiter:
            cells = cells.str.replace_all(self._separator, self.delimiter, literal=True)
        is_quoted = np.zeros(len(cells), bool)
        if tagged != text:
            is_quoted = to_mask(cells.str.starts_with(_QUOTED_TAG))
            cells = _untag_fields(cells, dialect).zip_with(pl.Series(is_quoted), cells.str.strip_chars(self._padding))
        elif contains_pattern(
            text, f"[{dialect.terminators}][{self._padding}]|[{self._padding}][{dialect.terminators}]"
        ):
            cells = cells.str.strip_chars(self._padding)
        # WEKA writes '' for an empty string, and other programs write "" for a missing value.
        is_empty = to_mask(cells == "") & ~(is_quoted & (dialect.quote == "single"))
        return Grid(set_null(cells, is_empty), is_quoted, row_lengths, first_line + lines[:-1])

    def _tag_quoted_fields(self, text: str, dialect: Dialect) -> str:
        """Tag the quoted fields, unless none of them would be read differently without its quotes."""
        mark, terminators = dialect.mark, dialect.terminators
        if not mark or mark not in text:
            return text
        markers = "|".join(map(pl.escape_regex, get_markers(self.options.missing)[self._width > 1 :] or ["NA"]))
        space, search = f"[{self._padding}]", partial(contains_pattern, text)
        # Whitespace or an apostrophe inside a quotation mark, padding outside it, or a quoted marker.
        significant_quote = f"""[{terminators}](?: +"|"'|"{space}|"(?:{markers})")|(?:{space}"|" +)[{terminators}]"""
        prefilters = f'"\'|"{space}|{space}"', f'(?:{markers})"'  # These reject most files much faster.
        if dialect.quote == "double" and not (any(map(search, prefilters)) and search(significant_quote)):
            return text
        field = f"([{terminators}]) *{mark}({dialect.content_pattern}){mark} *"
        return replace_all(text, field, f"${{1}}{mark}{_QUOTED_TAG}${{2}}{mark}")

    def _check_multiline_rows(self, text: str, dialect: Dialect, lines: np.ndarray, first_line: int) -> None:
        """Ask if two unpaired quotation marks may have merged the rows between them into one well-formed cell."""
        multiline = np.flatnonzero((line_counts := np.diff(lines)) > 1)
        # Real text often has a comma on each of two lines, but rarely a tab.
        if self.options.quote is None and line_counts.max() > (1 if dialect.delimiter == "\t" else 2):
            start, end = lines[multiline[0]], lines[multiline[-1] + 1]
            span = "\n".join(text.split("\n")[start:end])
            if dialect.delimiter in span and dialect.has_equal_widths(span):
                self.diagnostics.ask(
                    f"line {first_line + start} begins a quoted cell of several lines, or has a stray quotation mark.",
                    {
                        format_option("quote", dialect.quote): "for one row",
                        format_option("quote", "none"): "if each line is a row",
                    },
                    line=int(first_line + start),
                )


def _untag_fields(cells: pl.Series, dialect: Dialect) -> pl.Series:
    is_escaped_formula = cells.str.starts_with(_QUOTED_TAG + "'")
    cells = cells.str.strip_prefix(_QUOTED_TAG)
    if dialect.quote != "double":
        return cells.str.replace_many(_ESCAPES)
    # wekabridge's CSV files have an apostrophe before a text that a spreadsheet would evaluate.
    indices = is_escaped_formula.arg_true()
    return cells.scatter(indices, list(map(unescape_csv_cell, cells.gather(indices)))) if len(indices) else cells


def _split_rows(text: str, dialect: Dialect, width: int) -> tuple[pl.Series, np.ndarray]:
    """Return the cells in row-major order, and the row lengths. Rows that lack `width` cells are parsed again."""
    if has_escapes := dialect.quote in ("single", "backslash") and "\\" in text:
        # pyarrow would read \n as n, so every backslash is preserved for `_untag_fields`.
        escapes = {"\\\\": "\\" * 4, "\\" + dialect.mark: "\\" * 3 + dialect.mark, "\\": "\\" * 2}
        text = pl.Series([text]).str.replace_many(escapes, leftmost=True).item()
    irregular_rows: dict[int, dict[int, str]] = defaultdict(dict)

    def record_row(row: csv.InvalidRow) -> str:
        irregular_rows[row.actual_columns][row.number - 2] = row.text
        return "skip"

    def read_csv(data: bytes, column_count: int) -> pa.Table:
        names = list(map(str, range(column_count)))
        return csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(column_names=names, skip_rows=1, block_size=len(data) + 1, use_threads=False),
            csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=dialect.mark or False,
                escape_char=has_escapes and "\\",
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=record_row,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )

    tables = [read_csv(text.encode(), width)]
    row_lengths = np.full(tables[0].num_rows + sum(map(len, irregular_rows.values())), width)
    for length, rows in irregular_rows.items():
        row_lengths[list(rows)] = length
        tables.append(read_csv("\n".join(["", *rows.values(), ""]).encode(), length))
    cells = pa.concat_arrays([column for table in tables for batch in table.to_batches() for column in batch.columns])
    # The arrays are in column-major order, one table after another.
    row_offsets, order, offset = np.cumsum(row_lengths) - row_lengths, np.empty(len(cells), np.uint32), 0
    for table in tables:
        targets = (np.arange(table.num_columns)[:, None] + row_offsets[row_lengths == table.num_columns]).ravel()
        order[targets] = np.arange(offset, offset := offset + len(targets))
    # Given a pyarrow object, Polars would import pyarrow.compute, which takes longer than reading a small file.
    return pl.Series(SimpleNamespace(__arrow_c_array__=cells.__arrow_c_array__)).gather(order), row_lengths
