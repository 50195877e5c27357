"""Reports: a self-contained HTML page, with its tables and figures also exported as separate files."""

from wekabridge.presentation import DotChart, FigureBlock, HeatMap, Plot, Series, TableBlock, to_markdown
from wekabridge.report.blocks import Code, Link, Section
from wekabridge.report.experiment import write_report
from wekabridge.report.writing import write_page

__all__ = [
    "Code",
    "DotChart",
    "FigureBlock",
    "HeatMap",
    "Link",
    "Plot",
    "Section",
    "Series",
    "TableBlock",
    "to_markdown",
    "write_page",
    "write_report",
]
