"""The colour palette. A measure has the same colour in every report, and colour is never the only encoding."""

import colorsys
import zlib

INK, MUTED, NEUTRAL, GRID = "#1c2430", "#566070", "#b4bbc5", "#dfe3e8"
# The Okabe-Ito palette, then Tol's. Both are safe for colour-blind readers.
_MEASURE_COLOURS = {
    "cosine": "#0072b2",
    "euclidean": "#e69f00",
    "ts-ss": "#009e73",
    "smtp": "#cc79a7",
    "jaccard": "#56b4e9",
    "manhattan": "#d55e00",
    "pearson": "#8c8c8c",
    "dice": "#332288",
    "kl": "#882255",
    "jensen-shannon": "#999933",
    "pairwise-adaptive": "#cc6677",
    "ts": "#117733",
    "ss": "#aa4499",
}
PALETTE = tuple(_MEASURE_COLOURS.values())


def get_colour(name: str, index: int | None = None) -> str:
    """Return a built-in measure's colour, ignoring its parameters.

    For any other name, return the palette entry at `index` or, if that is None, a hue hashed from the name.
    """
    base_name = name.partition(":")[0]
    if base_name in _MEASURE_COLOURS:
        return _MEASURE_COLOURS[base_name]
    if index is not None:
        return PALETTE[index % len(PALETTE)]
    hue = zlib.crc32(name.encode(errors="replace")) / 2**32
    return "#" + bytes(round(255 * channel) for channel in colorsys.hls_to_rgb(hue, 0.3, 0.45)).hex()
