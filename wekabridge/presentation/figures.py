"""Rendering of charts as inline SVG and as image files. Matplotlib is imported on first use."""

import io
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wekabridge.presentation.charts import Chart
from wekabridge.presentation.colours import GRID, INK, MUTED
from wekabridge.presentation.text import truncate_middle
from wekabridge.utils.errors import ParameterError, get_choice
from wekabridge.utils.files import PathLike, write_atomically
from wekabridge.utils.messages import log_note

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CHART_WIDTH_INCHES = 3.4  # fits a journal column or a phone screen
_MAX_COLUMNS, _MAX_TITLE_WIDTH = 3, 40
_NOTEBOOK_DPI = 130
_STYLE = {
    "text.parse_math": False,  # do not parse $ in user-supplied text as mathtext
    "font.size": 8,
    **dict.fromkeys(["text.color", "axes.labelcolor", "ytick.labelcolor"], INK),
    **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], MUTED),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "axes.formatter.useoffset", "legend.frameon"], False),
    "axes.axisbelow": True,
    "grid.color": GRID,
    "savefig.dpi": 180,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # TrueType; publishers reject the default, Type 3
}
# Omit timestamps, so that the output is deterministic.
_FORMATS: dict[str, dict[str, Any]] = {
    ".pdf": {"format": "pdf", "metadata": {"CreationDate": None}},
    ".png": {"format": "png"},
    ".svg": {"format": "svg", "metadata": dict.fromkeys(["Creator", "Date", "Format", "Type"])},
}
_style_lock = threading.Lock()  # Matplotlib's settings are global


@dataclass(frozen=True, repr=False)
class FigureBlock:
    """Charts side by side, which wrap on a narrow page.

    Args:
        name: The stem of its files in figures/.
        caption: The text below the charts.
        charts: `DotChart`, `Plot` or `HeatMap` objects.
        on_page: If False, the page omits the figure, and only its files are written.

    Examples:
        >>> from wekabridge.report import DotChart, FigureBlock, Series
        >>> chart = DotChart("Purity", ["My corpus"], [Series("a", [0.8]), Series("b", [0.7])])
        >>> FigureBlock("purity", "Purity by measure.", [chart]).save("purity.svg")
    """

    name: str
    caption: str
    charts: Sequence[Chart]
    _: KW_ONLY
    on_page: bool = True

    def save(self, *paths: PathLike, warning: str = "") -> None:
        """Write the figure to image files.

        Args:
            *paths: One or more .pdf, .png or .svg files.
            warning: A short text to put above the charts.
        """
        formats = [get_choice("figure_format", Path(path).suffix, _FORMATS) for path in paths]
        with _apply_style(self.name) as recorded_warnings:
            figure = _draw_figure(self.charts, warning)
            for path, options in zip(paths, formats, strict=True):
                with write_atomically(path) as temp_path:
                    figure.savefig(temp_path, **options)
        if any("missing from" in str(record.message) for record in recorded_warnings):
            log_note(f"The font lacks glyphs for {self.name}. Set font.family in matplotlibrc to a font that has them.")

    def __repr__(self) -> str:
        return f"<Figure {self.name!r}: see .save(path)>"

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        with _apply_style(self.name):
            _draw_figure(self.charts).savefig(buffer, format="png", dpi=_NOTEBOOK_DPI)
        return buffer.getvalue()

    def to_svg(self) -> list[str]:
        # Return an <svg> element for each chart, with escaped <text> elements instead of glyph paths.
        elements = []
        for index, chart in enumerate(self.charts):
            buffer = io.StringIO()
            with _apply_style(f"{self.name} {index}"):
                _draw_figure([chart]).savefig(buffer, **_FORMATS[".svg"])
            # Remove group ids: they repeat between charts, and must be unique within a page.
            elements.append(
                re.sub(r'(?<=<g) id="\w[\w.]*"|\n *(?=<)', "", "<svg" + buffer.getvalue().split("<svg", 1)[1])
            )
        return elements


def validate_plot_path(path: PathLike) -> None:
    if Path(path).suffix.lower() not in _FORMATS:
        raise ParameterError(
            f"The plot file {path} has an unsupported extension. Use one of {', '.join(_FORMATS)}.", parameter="plot"
        )


@contextmanager
def _apply_style(salt: str) -> Iterator[list[warnings.WarningMessage]]:
    """Apply the style, keeping only the user's font settings, and yield the recorded warnings.

    `salt` makes an SVG's ids deterministic, and distinct from those of other charts.
    """
    from matplotlib import rcParams, style

    with _style_lock, warnings.catch_warnings(record=True, action="always") as recorded_warnings:
        fonts = {key: rcParams[key] for key in ("font.family", "font.serif", "font.sans-serif")}
        with style.context(["default", fonts, _STYLE, {"svg.hashsalt": salt}]):
            yield recorded_warnings


def _draw_figure(charts: Sequence[Chart], warning: str = "") -> "Figure":
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    column_count = 2 if len(charts) == 4 else min(len(charts), _MAX_COLUMNS)
    heights = [
        max(chart.height for chart in charts[row : row + column_count]) for row in range(0, len(charts), column_count)
    ]
    layout = ConstrainedLayoutEngine()
    figure = Figure((column_count * _CHART_WIDTH_INCHES, sum(heights) + (0.25 if warning else 0)), layout=layout)
    if warning:
        figure.suptitle(warning, x=0.01, ha="left", weight="bold", wrap=True)
    grid = figure.add_gridspec(len(heights), column_count, height_ratios=heights, wspace=0.04)
    for index, chart in enumerate(charts):
        subfigure = figure.add_subfigure(grid[index])
        subfigure.suptitle(truncate_middle(chart.title, _MAX_TITLE_WIDTH), x=0.01, ha="left", weight="bold", size=9)
        chart.draw(subfigure.add_subplot())
    # Run the layout once, then detach the engine, which would make every savefig draw twice.
    layout.execute(figure)
    figure.set_layout_engine(None)
    return figure
