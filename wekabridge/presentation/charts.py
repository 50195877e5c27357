"""Chart types: data classes that draw themselves on Matplotlib axes, for both the HTML page and image files."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal, Protocol, cast

import numpy as np

from wekabridge.presentation.colours import GRID, INK, MUTED, PALETTE, get_colour
from wekabridge.presentation.text import truncate_middle

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Values = Sequence[float | None]
Points = tuple[Sequence[float] | np.ndarray, Sequence[float] | np.ndarray]  # x and y coordinates

_ROW_HEIGHT_INCHES = 0.21
_MAX_NAME_WIDTH, _MAX_LABEL_WIDTH = 28, 46
_MARKERS, _LINE_STYLES = "o^sDv", ("-", "--", ":", "-.")
_MAX_VECTOR_POINTS = 100  # larger series are rasterized, to limit the page size
_SHADE_COUNT = 16
# Lightness decreases monotonically, so the order is preserved under colour blindness and in greyscale.
_CLOSENESS_COLOURS = ("#f7f9fb", "#b9d7e8", "#5a9fcb", "#1f5fa0", "#0a2350")
_PROBABILITY_COLOURS = ("#fae3b4", "#ffffff", "#b9d9ec")


class Chart(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def height(self) -> float:
        """The height in inches, including the title. All charts have the same width."""

    def draw(self, axes: "Axes") -> None: ...


@dataclass(frozen=True)
class Series:
    """The values of one name in a `DotChart`. Each sequence has an entry for each category, which may be None.

    Args:
        name: The label of its rows.
        values: The positions of the dots, or the lengths of the bars.
        references: The positions of reference ticks, such as chance levels or published values.
        lows: The lower ends of the range lines.
        highs: Their upper ends.
        colour: A Matplotlib colour. The default is derived from `name`.

    Examples:
        >>> from wekabridge.report import Series
        >>> series = Series("cosine", [0.8, None], references=[0.5, None], lows=[0.7, None], highs=[0.9, None])
    """

    name: str
    values: Values
    references: Values = ()
    lows: Values = ()
    highs: Values = ()
    _: KW_ONLY
    colour: str | None = None

    def get_row(self, index: int) -> list[float | None]:
        return [
            column[index] if len(column) else None for column in (self.values, self.references, self.lows, self.highs)
        ]


@dataclass(frozen=True)
class DotChart:
    """Dots or bars, with a labelled row for each series under each category.

    Args:
        title: The text above the chart.
        categories: The headings of the groups of rows. The category "" has no heading.
        series: The `Series` to draw.
        bars: Draw bars from zero instead of dots.
        reference: The label of the reference ticks.
        number_format: The format specification of the value beside each row.
        reach: Values that the x-axis must include, so that charts can share a scale.
        rule: The x-coordinate of a vertical line, such as 0 for differences.

    Examples:
        >>> from wekabridge.report import DotChart, FigureBlock, Series
        >>> series = [Series("a", [0.8, 0.6]), Series("b", [0.7, 0.9])]
        >>> chart = DotChart("Purity", ["News", "Reviews"], series, bars=True, reach=[0, 1])
        >>> FigureBlock("purity", "Purity by corpus.", [chart]).save("purity.svg")
    """

    title: str
    categories: Sequence[str]
    series: Sequence[Series]
    _: KW_ONLY
    bars: bool = False
    reference: str = "by chance"
    number_format: str = "z,.3f"
    reach: Sequence[float] = ()
    rule: float | None = None

    @property
    def height(self) -> float:
        rows = len(self.categories) * len(self.series) + sum(map(bool, self.categories))
        return 0.6 + _ROW_HEIGHT_INCHES * (rows + any(len(series.references) for series in self.series))

    def draw(self, axes: "Axes") -> None:
        from matplotlib.transforms import blended_transform_factory

        # Category headings are outside the axes: x is in subfigure coordinates, and y in data coordinates.
        heading_transform = blended_transform_factory(axes.figure.transSubfigure, axes.transData)
        row_indices: list[float] = []
        row_count = 0
        for category in self.categories:
            if category:
                heading = truncate_middle(category, _MAX_LABEL_WIDTH)
                style = {"color": MUTED, "weight": "bold", "va": "center", "bbox": {"fc": "white", "lw": 0, "pad": 1}}
                axes.text(0.01, row_count + 0.1, heading, style, transform=heading_transform, in_layout=False)
            row_count += bool(category)
            row_indices += range(row_count, row_count := row_count + len(self.series))
        ys, row_series = np.array(row_indices), list(self.series) * len(self.categories)
        rows = np.array(
            [series.get_row(index) for index in range(len(self.categories)) for series in self.series], float
        )
        values, references, lows, highs = np.where(np.isfinite(rows), rows, np.nan).reshape(-1, 4).T
        colours = [series.colour or get_colour(series.name) for series in row_series]

        if self.bars:
            axes.barh(ys, np.nan_to_num(values), 0.56, color=colours)
        else:
            axes.scatter(values, ys, 26, colours, linewidths=0, zorder=3)
        if np.isfinite(lows).any():
            axes.hlines(ys, lows, highs, INK if self.bars else colours)
        if np.isfinite(references).any():
            axes.plot(references, ys, "|", color=INK, markersize=12, markeredgewidth=1.5, zorder=4)
            axes.set_xlabel(truncate_middle(f"Black ticks: {self.reference}", _MAX_LABEL_WIDTH - 10), color=MUTED)
        if self.rule is not None:
            axes.axvline(self.rule, color=MUTED, linewidth=0.8)
        for y, value in zip(ys[np.isfinite(values)], values[np.isfinite(values)], strict=True):
            axes.text(
                1.04, y, format(value, self.number_format), va="center_baseline", transform=axes.get_yaxis_transform()
            )
        axes.update_datalim([(x, 0) for x in self.reach])
        axes.autoscale_view()
        axes.locator_params("x", nbins=4)
        axes.grid(axis="x")
        _set_row_labels(axes, ys, [series.name for series in row_series], -0.5, max(row_count, 1) - 0.5)


@dataclass(frozen=True)
class RankDiagram:
    """Demšar's critical-difference diagram: mean ranks, with a bar across each group with no significant difference."""

    title: str
    ranks: Mapping[str, float]
    critical_difference: float
    groups: Sequence[Sequence[str]]

    @property
    def height(self) -> float:
        return 0.9 + _ROW_HEIGHT_INCHES * (len(self.ranks) + 1 + len(self.groups) / 2)

    def draw(self, axes: "Axes") -> None:
        names = sorted(self.ranks, key=self.ranks.__getitem__)
        left, top, bottom = 0.85, -1 - len(self.groups) / 2, len(names) + 0.6
        for y, name in enumerate(names):
            rank = self.ranks[name]
            axes.plot([left, rank, rank], [y, y, top], color=get_colour(name))
            axes.text(1.04, y, f"{rank:.2f}", va="center_baseline", transform=axes.get_yaxis_transform())
        for index, group in enumerate(self.groups, 1):
            ranks = [self.ranks[name] for name in group]
            axes.plot([min(ranks) - 0.04, max(ranks) + 0.04], [top + index / 2] * 2, color=INK, linewidth=3)
        axes.plot([1, 1 + self.critical_difference], [bottom - 0.4] * 2, "|-", color=INK, linewidth=1)
        axes.set_xlabel(f"Critical difference: {self.critical_difference:.2f}", loc="left", color=MUTED)
        axes.set_xlim(left, max(len(names), 1 + self.critical_difference) + 0.15)
        axes.set_xticks(range(1, len(names) + 1))
        axes.tick_params(top=True, labeltop=True, bottom=False, labelbottom=False)
        axes.spines["top"].set_visible(True)
        axes.spines["bottom"].set_visible(False)
        _set_row_labels(axes, np.arange(len(names)), names, top, bottom)


def _set_row_labels(axes: "Axes", ys: np.ndarray, names: Sequence[str], top: float, bottom: float) -> None:
    axes.set_yticks(ys, [truncate_middle(name, _MAX_NAME_WIDTH) for name in names])
    axes.set_ylim(bottom, top)
    axes.tick_params(left=False)
    axes.spines["left"].set_visible(False)


@dataclass(frozen=True)
class Plot:
    """Points and curves on two axes, over an optional map of probabilities.

    Args:
        title: The text above the chart.
        x_label: The label of the x-axis.
        y_label: The label of the y-axis.
        points: The x and y coordinates of each set of points, by its name in the legend.
        curves: The same for each curve. Points and a curve with the same name share a colour.
        probabilities: A background map over `extent`, indexed [y, x] with both ascending. 1 is blue and 0 is orange,
            the default colours of the first and the second name.
        extent: The left, right, bottom and top limits. Data outside them is clipped.

    Examples:
        >>> from wekabridge.report import FigureBlock, Plot
        >>> chart = Plot("Purity", "Clusters", "Purity", curves={"cosine": ([2, 4, 8], [0.5, 0.7, 0.8])})
        >>> FigureBlock("purity", "Purity by cluster count.", [chart]).save("purity.svg")
    """

    title: str
    x_label: str
    y_label: str
    _: KW_ONLY
    points: Mapping[str, Points] = field(default_factory=dict)
    curves: Mapping[str, Points] = field(default_factory=dict)
    probabilities: np.ndarray | None = None
    extent: tuple[float, float, float, float] | None = None

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.points, *self.curves]))

    @property
    def height(self) -> float:
        return 3 + 0.17 * len(self.names)

    def draw(self, axes: "Axes") -> None:
        handles = []
        for index, name in enumerate(self.names):
            colour, artists = get_colour(name, index), []
            if name in self.curves:
                artists += axes.plot(*self.curves[name], _LINE_STYLES[index % len(_LINE_STYLES)], color=colour)
            if name in self.points:
                is_dense = len(self.points[name][0]) > _MAX_VECTOR_POINTS
                artists += axes.plot(
                    *self.points[name], _MARKERS[index % len(_MARKERS)], color=colour, markeredgewidth=0
                )
                artists[-1].set(markersize=3 if is_dense else 5, alpha=0.65 if is_dense else 1, rasterized=is_dense)
            handles.append(tuple(artists))
        if self.probabilities is None:
            axes.grid()
        else:
            _draw_image(axes, np.nan_to_num(self.probabilities, nan=0.5), _PROBABILITY_COLOURS, "lower", self.extent)
        if self.extent:
            axes.axis(self.extent)
        xs = np.concatenate([[], *(xs for xs, _ in (*self.points.values(), *self.curves.values()))])
        axes.locator_params("x", nbins=6, integer=bool((xs == xs.round()).all()))
        axes.set(
            xlabel=truncate_middle(self.x_label, _MAX_LABEL_WIDTH),
            ylabel=truncate_middle(self.y_label, _MAX_LABEL_WIDTH),
        )
        if handles:
            # Matplotlib omits labels that start with an underscore, so prefix a space.
            labels = [" " + truncate_middle(name, _MAX_LABEL_WIDTH - 10) for name in self.names]
            axes.figure.legend(cast(Any, handles), labels, loc="outside lower center")


@dataclass(frozen=True)
class HeatMap:
    """A square matrix, with its clusters outlined.

    Cells are shaded by rank, since some measures span many orders of magnitude.

    Args:
        title: The text above the chart.
        values: The matrix, as a NumPy array.
        is_similarity: Whether larger values are closer. The closest pairs are darkest.
        groups: Each row's cluster number. Equal numbers must be adjacent.

    Examples:
        >>> from wekabridge.report import FigureBlock, HeatMap
        >>> values = np.array([[1, 0.8, 0.1], [0.8, 1, 0.2], [0.1, 0.2, 1]])
        >>> chart = HeatMap("Cosine", values, is_similarity=True, groups=[0, 0, 1])
        >>> FigureBlock("matrix", "Similarities by cluster.", [chart]).save("matrix.svg")
    """

    title: str
    values: np.ndarray
    is_similarity: bool
    groups: Sequence[int] = ()

    height = 3.55

    def compute_shades(self) -> np.ndarray:
        # Return each cell's quantile level, from 0 for the farthest pairs (even if tied) to 1 for the closest.
        closeness = self.values if self.is_similarity else -self.values
        sorted_values = np.sort(closeness, axis=None)
        quantiles = sorted_values[np.arange(1, _SHADE_COUNT) * len(sorted_values) // _SHADE_COUNT]
        return np.where(closeness == sorted_values[-1], 1, quantiles.searchsorted(closeness) / (_SHADE_COUNT - 1))

    def draw(self, axes: "Axes") -> None:
        size = len(self.values)
        _draw_image(axes, self.compute_shades(), _CLOSENESS_COLOURS, "upper", (0, size, size, 0))
        edges = [0, *(np.flatnonzero(np.diff(self.groups)) + 1).tolist(), size] if len(self.groups) else []
        outlines = np.array([[(a, a), (b, a), (b, b), (a, b), (a, a), (np.nan,) * 2] for a, b in pairwise(edges)])
        axes.plot(*outlines.reshape(-1, 2).T, color=PALETTE[1], linewidth=1, clip_on=False, zorder=3)
        labelled_spans = [(start, end) for start, end in pairwise(edges) if end - start >= size / 28]
        axes.set_yticks(
            [(start + end) / 2 for start, end in labelled_spans],
            [str(self.groups[start]) for start, _ in labelled_spans],
        )
        farthest, closest = (self.values.min() + 0.0, self.values.max() + 0.0)[:: 1 if self.is_similarity else -1]
        axes.set_xlabel(f"From {farthest:.3g} (palest) to {closest:.3g} (darkest)", color=MUTED)
        axes.set(xticks=[], xlim=(0, size), ylim=(size, 0), aspect="equal")
        axes.tick_params(left=False)
        axes.spines[:].set(visible=True, color=GRID)


def _draw_image(
    axes: "Axes",
    levels: np.ndarray,
    colours: Sequence[str],
    origin: Literal["upper", "lower"],
    extent: tuple[float, float, float, float] | None,
) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    colormap = LinearSegmentedColormap.from_list("", colours, 32)
    axes.imshow(levels, colormap, vmin=0, vmax=1, origin=origin, extent=extent, aspect="auto", interpolation="none")
