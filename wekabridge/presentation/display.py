"""Results as blocks of text and tables, which a terminal prints and a notebook shows as HTML."""

import html
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from wekabridge.presentation.tables import TableBlock, to_html, wrap_html
from wekabridge.utils.errors import select_wording
from wekabridge.utils.messages import format_count, sanitize_text

if TYPE_CHECKING:
    import polars as pl

DisplayBlock = str | TableBlock

_MAX_DESCRIPTION_LINES = 200


def build_table(columns: Sequence[str], rows: Iterable[Sequence[Any]], title: str = "") -> TableBlock:
    cells = [list(map(_normalize_cell, row)) for row in rows]
    return TableBlock(None, title, columns, cells, formats=dict.fromkeys(columns, _format_number))


def build_frame_table(frame: "pl.DataFrame", title: str = "") -> TableBlock:
    return build_table(frame.columns, frame.iter_rows(), title)


def _normalize_cell(value: Any) -> Any:
    return value if isinstance(value, int | float | None) else " ".join(str(value).split())


def _format_number(value: float) -> str:
    return f"{value:.3e}" if 0 < abs(value) < 1e-3 else f"{value:.4f}" if abs(value) < 1000 else f"{value:.1f}"


def truncate_description(description: str) -> str:
    """Return the first lines of WEKA's description of a model, and say how to get the others."""
    lines = description.split("\n")
    if (hidden_count := len(lines) - _MAX_DESCRIPTION_LINES) > 0:
        hint = select_wording(shell="use --json, or --save and `wekabridge show`", python="print the description")
        lines[_MAX_DESCRIPTION_LINES:] = [f"[{format_count(hidden_count, 'more line')}. For all of them, {hint}.]"]
    return "\n".join(lines) + "\n"


def render_html(blocks: Iterable[DisplayBlock]) -> str:
    return "\n".join(_render_text(block) if isinstance(block, str) else to_html(block) for block in blocks)


def _render_text(text: str) -> str:
    """Text of several lines, such as a tree, keeps its layout."""
    escaped = html.escape(sanitize_text(text).strip("\n"))
    return wrap_html(f'<pre style="white-space: pre-wrap">{escaped}</pre>' if "\n" in escaped else f"<p>{escaped}</p>")
