"""A table, and its rendering as plain text, CSV, Markdown, HTML and LaTeX. Each escapes user-supplied text."""

import html
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cache, cached_property
from numbers import Integral, Real

from wekabridge.presentation.text import get_display_width, sanitize_line, wrap_paragraph
from wekabridge.utils.csv_cells import format_csv

Cell = str | int | float | None
Format = str | Callable[[float], str]

_MAX_UNWRAPPED_LENGTH = 45
_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    # After a row's \\, a bracket or a star would be read as its option.
    | {character: "{" + character + "}" for character in "[]*`"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
_MARKDOWN_ESCAPES = str.maketrans({character: "\\" + character for character in "\\`*_[]<>|&$~#"})
_NEGATIVE_NUMBER = re.compile(r"-[\d,.]+")
_HEX_RUN = re.compile("[0-9a-f]{16}")  # checksums need explicit break points
_MAX_ROWS_PER_PAGE = 40
_MAX_HTML_ROWS = 200


@dataclass(frozen=True)
class TableBlock:
    """A captioned table, which `write_page` also exports as CSV, Markdown and LaTeX.

    Args:
        name: The stem of its files in tables/, or None to write no files.
        caption: The text above the table.
        columns: The column names.
        rows: The cells of each row: strings, numbers, or None for an empty cell.
        note: The text below the table.
        formats: A format specification or a function for a column's floats, by column name. The default is three
            decimals. CSV always has full precision.
        bold: The (row, column) indices of the bold cells.
        on_page: If False, the page only links to the files.

    Examples:
        >>> from wekabridge.report import TableBlock, to_markdown
        >>> table = TableBlock("scores", "Scores", ["Measure", "Purity"], [["a", 0.8]], formats={"Purity": ".0%"})
        >>> to_markdown(table).splitlines()[-1]
        '| a | 80% |'
    """

    name: str | None
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    _: KW_ONLY
    formats: Mapping[str, Format] = field(default_factory=dict)
    bold: Collection[tuple[int, int]] = ()
    on_page: bool = True

    @cached_property
    def numeric_mask(self) -> list[bool]:
        # For each column, whether it contains a number.
        return [any(isinstance(row[index], Real) for row in self.rows) for index in range(len(self.columns))]

    @cached_property
    def formatted_rows(self) -> list[list[str]]:
        # The formatted cells, without escaping.
        formats = [self.formats.get(column, "z,.3f") for column in self.columns]
        return [[_format_cell(*pair) for pair in zip(row, formats, strict=True)] for row in self.rows]

    @cached_property
    def wrap_mask(self) -> list[bool]:
        # For each column, whether its text is too long for one line.
        return [
            any(len(row[index]) > _MAX_UNWRAPPED_LENGTH for row in self.formatted_rows)
            for index in range(len(self.columns))
        ]

    def escape_rows(self, escape: Callable[[str], str], bold_template: str) -> list[list[str]]:
        # Return the formatted rows after `escape`, with bold cells substituted for %s in `bold_template`.
        escape = cache(escape)  # long tables have few distinct values
        rows = [list(map(escape, row)) for row in self.formatted_rows]
        for row, column in self.bold:
            rows[row][column] = rows[row][column] and bold_template % rows[row][column]
        return rows

    def _repr_html_(self) -> str:
        return to_html(self)


def _format_cell(cell: Cell, spec: Format) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    if isinstance(cell, int | Integral):
        return f"{cell:,}"
    return spec(cell) if callable(spec) else format(cell, spec)


def escape_markdown(text: str) -> str:
    return sanitize_line(text).translate(_MARKDOWN_ESCAPES)


def _escape_latex(text: str) -> str:
    if _NEGATIVE_NUMBER.fullmatch(text):
        return "$-$" + text[1:]
    return _HEX_RUN.sub(r"\g<0>\\allowbreak{}", sanitize_line(text).translate(_LATEX_ESCAPES).replace("--", "-{}-{}"))


def to_csv(table: TableBlock, warning: str = "") -> str:
    """Render CSV at full precision. `warning` becomes a column, so that it stays with any copied row."""
    if warning:
        return format_csv([[*table.columns, "warning"], *([*row, warning] for row in table.rows)])
    return format_csv([table.columns, *table.rows])


def to_text(table: TableBlock, warning: str = "") -> str:
    """Render aligned columns. Never truncate to the terminal width, since a truncated number reads as another."""
    rows = [list(map(sanitize_line, table.columns)), *table.escape_rows(sanitize_line, "%s")]
    widths = [max(map(get_display_width, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])

    def pad_cell(cell: str, width: int, is_numeric: bool) -> str:
        padding = " " * (width - get_display_width(cell))
        return padding + cell if is_numeric else cell + padding

    lines = ["  ".join(map(pad_cell, row, widths, table.numeric_mask)).rstrip() for row in rows]
    return (
        "\n".join(
            filter(None, [sanitize_line(f"{warning} {table.caption}").strip(), *lines, wrap_paragraph(table.note)])
        )
        + "\n"
    )


def to_markdown(table: TableBlock, warning: str = "") -> str:
    """Render a table as Markdown, with its text escaped.

    Args:
        table: The table.
        warning: A short text to put before the caption.

    Returns:
        The caption, the table and the note.

    Examples:
        >>> from wekabridge.report import TableBlock, to_markdown
        >>> print(to_markdown(TableBlock(None, "Scores", ["Measure", "Purity"], [["a", 0.8]])))
        **Scores**
        <BLANKLINE>
        | Measure | Purity |
        | --- | ---: |
        | a | 0.800 |
    """
    header = list(map(escape_markdown, table.columns))
    alignments = ["---:" if is_numeric else "---" for is_numeric in table.numeric_mask]
    grid = "\n".join(
        f"| {' | '.join(row)} |" for row in (header, alignments, *table.escape_rows(escape_markdown, "**%s**"))
    )
    caption = escape_markdown(f"{warning} {table.caption}".strip())
    return "\n\n".join(filter(None, [caption and f"**{caption}**", grid, escape_markdown(table.note)])) + "\n"


def _escape_html(text: str) -> str:
    return html.escape(sanitize_line(text))


def wrap_html(markup: str) -> str:
    """Wrap `markup` in an element that MathJax skips. A notebook would typeset the text between two dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto; margin-bottom: 1em">{markup}</div>'


def to_html(table: TableBlock) -> str:
    """Render a fragment for a notebook, which stores it. So a long table is cut, with a note that says so."""
    notes, alignments = [table.note], ["right" if is_numeric else "left" for is_numeric in table.numeric_mask]
    if len(table.rows) > _MAX_HTML_ROWS:
        notes.append(f"These are the first {_MAX_HTML_ROWS} of {len(table.rows):,} rows.")
        bold = [(row, column) for row, column in table.bold if row < _MAX_HTML_ROWS]
        table = replace(table, rows=table.rows[:_MAX_HTML_ROWS], bold=bold)

    def format_row(tag: str, cells: Sequence[str]) -> str:
        pairs = zip(cells, alignments, strict=True)
        return "<tr>" + "".join(f'<{tag} style="text-align: {side}">{cell}</{tag}>' for cell, side in pairs) + "</tr>"

    caption = (
        table.caption
        and f'<caption style="caption-side: top; text-align: left">{_escape_html(table.caption)}</caption>'
    )
    header = format_row("th", list(map(_escape_html, table.columns)))
    body = "".join(format_row("td", row) for row in table.escape_rows(_escape_html, "<b>%s</b>"))
    footer = "".join(f"<p>{_escape_html(note)}</p>" for note in notes if note)
    return wrap_html(f"<table>{caption}<thead>{header}</thead><tbody>{body}</tbody></table>{footer}")


def to_latex(table: TableBlock, warning: str = "") -> str:
    """Render a table float, or a longtable if it exceeds one page. Both scale down to the line width if needed."""

    def format_row(cells: Sequence[str]) -> str:
        return " & ".join(cells) + r" \\"

    width_fraction = max(0.9 - 0.12 * table.wrap_mask.count(False), 0.2) / max(table.wrap_mask.count(True), 1)
    paragraph_spec = rf"p{{{width_fraction:.2f}\linewidth}}"
    column_flags = zip(table.numeric_mask, table.wrap_mask, strict=True)
    alignments = "".join(
        "r" if is_numeric else paragraph_spec if is_wrapped else "l" for is_numeric, is_wrapped in column_flags
    )
    caption = _escape_latex(" ".join(filter(None, [warning, table.caption.rstrip(".") + ".", table.note])))
    caption = rf"\caption{{{caption}}}" + (rf"\label{{tab:{table.name}}}" if table.name else "")
    header = [r"\toprule", format_row(list(map(_escape_latex, table.columns))), r"\midrule"]
    body = list(map(format_row, table.escape_rows(_escape_latex, r"\textbf{%s}")))

    def format_scaled_tabular(rows: list[str]) -> str:
        opening = [
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignments}}}",
        ]
        return "\n".join([*opening, *header, *rows, r"\bottomrule", r"\end{tabular}}"])

    if len(body) > _MAX_ROWS_PER_PAGE:
        # A longtable cannot be scaled, so each of its rows is a scalable tabular.
        chunk_size = _MAX_ROWS_PER_PAGE // 2
        chunks = (
            format_scaled_tabular(body[start : start + chunk_size]) + r" \\ \addlinespace"
            for start in range(0, len(body), chunk_size)
        )
        lines = [r"% Needs \usepackage{booktabs,graphicx,longtable}", r"\begin{longtable}{@{}c@{}}", caption + r" \\"]
        lines += [*chunks, r"\end{longtable}"]
    else:
        lines = [r"% Needs \usepackage{booktabs,graphicx}", r"\begin{table}[htbp]", r"\centering", caption]
        lines += [r"\smallskip", format_scaled_tabular(body), r"\end{table}"]
    return "\n".join(lines) + "\n"


FORMATS = {"csv": to_csv, "md": to_markdown, "tex": to_latex}
