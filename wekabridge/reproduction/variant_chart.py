"""The chart that compares each published value with its interval under every variant of one keyword pool."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from wekabridge.experiment.settings import THESIS_MEASURES
from wekabridge.presentation.colours import GRID, INK, MUTED, NEUTRAL, get_colour
from wekabridge.reproduction.thesis_summary import ValueComparison
from wekabridge.reproduction.variants import TABLE_TITLES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLUMNS_PER_CORPUS = len(THESIS_MEASURES) + 1


@dataclass(frozen=True)
class VariantChart:
    title: str
    comparisons: Sequence[ValueComparison]
    corpora: Sequence[str]
    rows: Sequence[tuple[str, str]]  # (table number, statistic label); an empty label marks the table's heading

    @property
    def height(self) -> float:
        return 1.7 + 0.16 * len(self.rows)

    def draw(self, axes: "Axes") -> None:
        from matplotlib.lines import Line2D

        for marker in "o^v":
            points = [comparison for comparison in self.comparisons if _get_marker(comparison) == marker]
            x = [
                self.corpora.index(point.corpus) * _COLUMNS_PER_CORPUS + THESIS_MEASURES.index(point.measure)
                for point in points
            ]
            y = [self.rows.index((point.variant.table_number, point.variant.statistic_label)) for point in points]
            colours = [get_colour(point.measure) for point in points] if marker == "o" else NEUTRAL
            axes.scatter(x, y, 34 if marker == "o" else 16, colours, marker=marker, linewidths=0)
        row_labels = [label or f"{TABLE_TITLES[number].capitalize()} ({number})" for number, label in self.rows]
        axes.set_yticks(range(len(self.rows)), row_labels, size=6.5)
        for index, tick_label in enumerate(axes.get_yticklabels()):
            if not self.rows[index][1]:
                tick_label.set(weight="bold", color=MUTED)
                axes.axhline(index, color=GRID, linewidth=0.8)
        x_ticks = [index * _COLUMNS_PER_CORPUS + 1 for index in range(len(self.corpora))]
        axes.set_xticks(x_ticks, self.corpora, rotation=90, size=7, color=INK)
        axes.set(xlim=(-1, x_ticks[-1] + 2), ylim=(len(self.rows) - 0.5, -0.5))
        axes.tick_params(left=False, bottom=False, labelbottom=False, labeltop=True)
        axes.spines[:].set_visible(False)
        legend_entries = [
            *((f"inside: {measure}", "o", get_colour(measure)) for measure in THESIS_MEASURES),
            ("published is above the range", "^", NEUTRAL),
            ("published is below the range", "v", NEUTRAL),
        ]
        handles = [
            Line2D([], [], ls="", marker=marker, color=colour, ms=5, label=label)
            for label, marker, colour in legend_entries
        ]
        axes.figure.legend(handles=handles, loc="outside lower center", ncols=2, fontsize=6.5, handletextpad=0.2)


def _get_marker(comparison: ValueComparison) -> str:
    return "o" if comparison.is_in_interval else "^" if comparison.published > comparison.estimate.upper else "v"
