"""Split text into cells and parse them as exact floats.

Polars parses large inputs. Python parses small ones, for which importing Polars would take longer than parsing.
"""

import sys
from typing import Any

import numpy as np

from wekabridge.arff.quoting import UnsupportedSyntaxError
from wekabridge.utils.forking import is_polars_usable

# A Polars String series or an ndarray of str objects. Both support slices, index arrays and `len`.
Cells = Any

_MIN_POLARS_TEXT_LENGTH = 60_000


def split_cells(text: str) -> Cells:
    if len(text) < _MIN_POLARS_TEXT_LENGTH * (1 if "polars" in sys.modules else 10) or not is_polars_usable():
        return np.array(text.split(","), dtype=object)
    import polars as pl

    return pl.Series([text]).str.split(",")[0]


def split_pairs(cells: Cells) -> tuple[np.ndarray, Cells]:
    """Split the "index value" cells of sparse rows into indices and values."""
    if isinstance(cells, np.ndarray):
        index_texts, value_texts = zip(*[cell.lstrip(" ").split(" ", 1) for cell in cells], strict=True)
        if not "".join(index_texts).isdigit():
            raise UnsupportedSyntaxError("invalid sparse index")
        return np.array(list(map(int, index_texts))), np.array(value_texts, dtype=object)
    import polars as pl

    indices, values = cells.str.strip_chars_start(" ").str.splitn(" ", 2).struct.unnest()
    indices = indices.cast(pl.UInt32, strict=False)
    if indices.has_nulls() or values.has_nulls():
        raise UnsupportedSyntaxError("invalid sparse index")
    return indices.to_numpy().astype(np.int64), values


def cells_to_list(cells: Cells) -> list[str]:
    return cells.tolist() if isinstance(cells, np.ndarray) else cells.to_list()


def parse_floats(cells: Cells, skipped_indices: np.ndarray) -> np.ndarray:
    """Parse `cells` as floats, with NaN for "?". The result is undefined at `skipped_indices`."""
    if isinstance(cells, np.ndarray):
        texts = cells.copy()
        texts[skipped_indices] = "0"
        # Python's float accepts underscores and non-ASCII digits, which WEKA rejects.
        if "_" in (joined := "".join(texts.tolist())) or not joined.isascii():
            raise UnsupportedSyntaxError("invalid number")
        if "?" in joined:
            texts[[text.strip(" \t") == "?" for text in texts]] = "nan"
        return texts.astype(float)
    import polars as pl

    numbers = cells.cast(pl.Float64, strict=False).to_numpy(writable=True)
    is_unparsed = np.isnan(numbers)
    is_unparsed[skipped_indices] = False
    if len(retry_indices := np.flatnonzero(is_unparsed)):
        reparsed = cells.gather(retry_indices).str.strip_chars(" \t").replace("?", "NaN").cast(pl.Float64, strict=False)
        if reparsed.has_nulls():
            raise UnsupportedSyntaxError("invalid number")
        numbers[retry_indices] = reparsed.to_numpy()
    return numbers
