"""The content blocks of a page. All strings are plain text, which each output format escapes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from wekabridge.presentation import FigureBlock, TableBlock

_MAX_ROWS_ON_PAGE = 500


@dataclass(frozen=True)
class Link:
    """A link to a local file.

    Args:
        text: The link's text.
        path: A POSIX path relative to the page's directory.

    Examples:
        >>> from wekabridge.report import Link, Section
        >>> section = Section("Data", blocks=[Link("All runs", "runs.csv")])
    """

    text: str
    path: str


@dataclass(frozen=True)
class Code:
    """Preformatted text.

    Args:
        text: The text, whose spaces and line breaks are preserved.

    Examples:
        >>> from wekabridge.report import Code, Section
        >>> section = Section("Command", blocks=[Code("wekabridge run sample")])
    """

    text: str


@dataclass(frozen=True)
class Section:
    """A heading with blocks. Inside another section, it is collapsible.

    Args:
        title: The heading.
        paragraphs: The text before the blocks.
        blocks: `TableBlock`, `FigureBlock`, `Link`, `Code` and `Section` objects, or strings, which are paragraphs.
        is_open: Whether a nested section is initially expanded.

    Examples:
        >>> from wekabridge.report import Section
        >>> section = Section("Results", ["a is ahead of b."], [Section("Method", ["Each ran with 100 seeds."])])
    """

    title: str
    paragraphs: Sequence[str] = ()
    blocks: Sequence["Block"] = ()
    is_open: bool = False

    @property
    def contents(self) -> list["Block"]:
        return [*self.paragraphs, *self.blocks]


Block = str | TableBlock | FigureBlock | Link | Code | Section


def collapse_long_table(table: TableBlock, max_rows: int = 12) -> Block:
    """Wrap a table of more than `max_rows` rows in a collapsed section. Only link to a very long one."""
    if len(table.rows) > _MAX_ROWS_ON_PAGE:
        return replace(table, on_page=False)
    return table if len(table.rows) <= max_rows else Section(table.caption, [], [table])


def walk_blocks(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Section):
            yield from walk_blocks(block.blocks)
