import numpy as np
from matplotlib.figure import Figure

from wekabridge.report import (
    DotChart,
    HeatMap,
    Plot,
    Series,
)


def test_heat_map_shades_increase_with_closeness():
    values = np.arange(64.0).reshape(8, 8) ** 4
    shades = HeatMap("", values, True).compute_shades()
    assert np.bincount((15 * shades).round().astype(int).ravel()).tolist() == [5, *[4] * 14, 3]
    assert (np.diff(shades.ravel()) >= 0).all()
    assert (HeatMap("", -values, False).compute_shades() == shades).all()


def test_measure_colour_is_independent_of_index_and_parameters():
    def get_bar_colours(*names):
        axes = Figure().add_subplot()
        DotChart("", [""], [Series(name, [1]) for name in names], bars=True).draw(axes)
        return [bar.get_facecolor() for bar in axes.patches]

    first = get_bar_colours("cosine", "smtp", "mine", "other")
    assert get_bar_colours("other", "mine", "smtp:lambda=0.5", "cosine") == first[::-1]
    assert len(set(first)) == 4


def test_plot_of_integers_has_integer_ticks():
    axes = Figure(layout="constrained").add_subplot()
    Plot("", "N", "y", curves={"a": ([2, 3], [1, 2])}).draw(axes)
    assert not (axes.get_xticks() % 1).any()
