"""Tables and charts as data classes, and their rendering as text, HTML, LaTeX and image files."""

from wekabridge.presentation.charts import DotChart, HeatMap, Plot, RankDiagram, Series
from wekabridge.presentation.figures import FigureBlock
from wekabridge.presentation.tables import Cell, TableBlock, to_csv, to_latex, to_markdown, to_text
from wekabridge.presentation.text import capitalize_first, format_list

__all__ = [
    "Cell",
    "DotChart",
    "FigureBlock",
    "HeatMap",
    "Plot",
    "RankDiagram",
    "Series",
    "TableBlock",
    "capitalize_first",
    "format_list",
    "to_csv",
    "to_latex",
    "to_markdown",
    "to_text",
]
