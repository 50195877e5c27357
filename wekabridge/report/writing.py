"""Writing a page and its exports to a directory, and removing stale exports."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, Template

from wekabridge.experiment.exports import EXPORT_NAME, update_exports
from wekabridge.experiment.locking import DirectoryLock
from wekabridge.presentation import FigureBlock, TableBlock
from wekabridge.presentation.tables import FORMATS
from wekabridge.presentation.text import sanitize_line
from wekabridge.report.blocks import Code, Link, Section, walk_blocks
from wekabridge.utils.errors import ParameterError
from wekabridge.utils.files import PathLike, remove_stale_temp_files, write_text
from wekabridge.utils.messages import get_listener

REPORT_FILE = "report.html"
# Lists the exports, so that files which the user has added are never removed.
EXPORT_INDEX_FILE = ".report.json"


def write_page(
    folder: PathLike,
    title: str,
    finding: str | Sequence[str],
    sections: Sequence[Section],
    *,
    figures: bool = False,
    warning: str = "",
) -> Path:
    """Write report.html and tables/ from your own blocks. All text is escaped for each format.

    Args:
        folder: The output directory, which is created if missing.
        title: The page's heading.
        finding: One paragraph or several, shown in a box under the heading.
        sections: The rest of the page. Each table and figure needs a unique name of ASCII letters, digits, underscores,
            dots and dashes.
        figures: Also write each figure to figures/, as PDF and PNG.
        warning: A short text for the top of the page, and for every table and figure file.

    Returns:
        The path of report.html.

    Examples:
        >>> from wekabridge.report import DotChart, FigureBlock, Section, Series, TableBlock, write_page
        >>> table = TableBlock("accuracy", "Accuracy", ["Measure", "Accuracy"], [["a", 0.8], ["b", 0.7]])
        >>> chart = DotChart("Accuracy", ["My corpus"], [Series("a", [0.8]), Series("b", [0.7])], bars=True)
        >>> section = Section("Results", ["An example."], [table, FigureBlock("accuracy", "By measure.", [chart])])
        >>> page = write_page("mine", "My study", "a is ahead of b.", [section])
        >>> sorted(path.name for path in page.parent.glob("tables/*"))
        ['accuracy.csv', 'accuracy.md', 'accuracy.tex']
    """
    directory = Path(folder).absolute()
    paragraphs = [finding] if isinstance(finding, str) else finding
    page = _load_template().render(title=title, finding=paragraphs, sections=sections, warning=warning)
    blocks = list(walk_blocks(sections))
    table_files = [
        (f"tables/{block.name}.{suffix}", render(block, warning))
        for block in blocks
        if isinstance(block, TableBlock) and block.name
        for suffix, render in FORMATS.items()
    ]
    figure_files = [
        (block, [f"figures/{block.name}.{suffix}" for suffix in ("pdf", "png")])
        for block in blocks
        if isinstance(block, FigureBlock) and block.charts
    ]
    exports = [name for name, _ in table_files] + [name for _, names in figure_files for name in names]
    if len(set(exports)) < len(exports) or not all(map(EXPORT_NAME.fullmatch, exports)):
        raise ParameterError(
            "Each table and figure needs a unique name of letters, digits, dots and dashes.", parameter="sections"
        )

    texts = dict([*table_files, (REPORT_FILE, page)])
    figure_sources = {
        name: json.dumps([asdict(block), warning], default=lambda value: np.asarray(value).tolist())
        for block, names in figure_files
        for name in names
    }
    directory.mkdir(parents=True, exist_ok=True)
    with (
        DirectoryLock(directory / ".report.lock"),
        update_exports(directory / EXPORT_INDEX_FILE, texts | figure_sources) as writable,
    ):
        for subdirectory in ("tables", "figures"):
            remove_stale_temp_files(directory / subdirectory)
        for name in filter(writable.__contains__, texts):
            write_text(directory / name, texts[name])
        if figures:
            get_listener().begin("Figures", len(figure_files))
            for block, names in figure_files:
                block.save(*(directory / name for name in names if name in writable), warning=warning)
                get_listener().advance(1)
    return directory / REPORT_FILE


@cache
def _load_template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        # Values with __html__, such as macro output, are already escaped.
        finalize=lambda value: value if hasattr(value, "__html__") else sanitize_line(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["instance"] = isinstance
    block_types = {block_type.__name__: block_type for block_type in (Code, FigureBlock, Link, Section, TableBlock)}
    return environment.get_template("page.html", globals=block_types)
