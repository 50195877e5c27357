import matplotlib
import numpy as np
import pytest
from PIL import Image
from selectolax.lexbor import LexborHTMLParser

from wekabridge import ParameterError
from wekabridge.report import (
    DotChart,
    FigureBlock,
    HeatMap,
    Plot,
    Section,
    Series,
    TableBlock,
    write_page,
)


def write_blocks(directory, *blocks, **options):
    return write_page(directory, "Title", "Finding", [Section("Section", [], blocks)], **options)


def make_bar_figure(value):
    return FigureBlock("bars", "Bars", [DotChart("Bars", [""], [Series("a", [value])], bars=True)])


def test_stale_exports_are_removed_and_user_files_kept(tmp_path):
    write_blocks(tmp_path, make_bar_figure(1), TableBlock("old", "Old", ["a"], []), figures=True)
    (tmp_path / "figures" / "user.png").write_bytes(b"")
    write_blocks(tmp_path, make_bar_figure(1), TableBlock("old", "Old", ["a"], []))
    assert (tmp_path / "figures" / "bars.pdf").read_bytes().startswith(b"%PDF")
    write_blocks(tmp_path, make_bar_figure(2))
    assert [path.name for path in tmp_path.glob("*/*")] == ["user.png"]


@pytest.mark.parametrize("names", [["../up"], ["same", "same"]])
def test_invalid_or_duplicate_export_names_are_rejected(tmp_path, raises, names):
    with raises(ParameterError, parameter="sections"):
        write_blocks(tmp_path, *(TableBlock(name, "T", ["a"], []) for name in names))


def test_heat_map_orientation_ignores_user_rcparams(tmp_path):
    distances = np.ones((4, 4))
    distances[0, 0] = 0
    with matplotlib.rc_context({"savefig.bbox": "tight", "image.origin": "lower", "text.usetex": True}):
        before = dict(matplotlib.rcParams)
        write_blocks(tmp_path, FigureBlock("map", "Map", [HeatMap(r"$\nosuch$", distances, False)]), figures=True)
        assert dict(matplotlib.rcParams) == before
    with Image.open(tmp_path / "figures" / "map.png") as image:
        grey = image.convert("L")
    assert grey.getpixel((150, 150)) < 60 < 200 < min(grey.getpixel((150, 480)), grey.getpixel((480, 150)))


@pytest.mark.slow
def test_charts_render_degenerate_data(tmp_path, markup_labels):
    line = np.linspace(0, 1, 5)
    charts = [
        DotChart("Gaps", markup_labels[:2], [Series("a", [None, float("nan")]), Series("x" * 500, [0, 0], [None, 0])]),
        Plot("Nothing", "x", "y", points={"a": ([], [])}),
        Plot("Map", "x", "y", curves={"a": (line, line)}, probabilities=np.eye(3), extent=(0, 1, 0, 1)),
        Plot("One point", "x", "y", points={label: ([2], [-3]) for label in markup_labels}),
        HeatMap("Flat", np.ones((2, 2)), True, [1, 2]),
    ]
    page = write_blocks(tmp_path, FigureBlock("odd", "Odd", charts), figures=True).read_text("utf-8")
    svg_elements = LexborHTMLParser(page).css("svg")
    assert len(svg_elements) == len(charts)
    assert not any("nan" in (path.attributes["d"] or "") for chart in svg_elements for path in chart.css("path"))
