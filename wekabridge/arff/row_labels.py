"""Read and write the labels file of a matrix, and the tag that links the two.

Row ids and labels are stored in a sidecar file, so that the clusterer cannot use them. The tag contains their digests
and ends the ARFF relation name, which WEKA's filters preserve. Even AddCluster's output therefore shows whether a list
of labels matches its row order.
"""

import csv
import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from wekabridge.arff.reading import read_header
from wekabridge.utils.csv_cells import unescape_csv_cell, write_csv_rows
from wekabridge.utils.errors import ResourceError, WekabridgeError
from wekabridge.utils.files import get_cache_directory, get_labels_path


def compute_digest(texts: Sequence[str | None]) -> str:
    """Return a short hash of `texts` that ignores differences in whitespace."""
    return hashlib.sha256("\n".join(" ".join((text or "").split()) for text in texts).encode()).hexdigest()[:8]


class RowTag(NamedTuple):
    """Whether a matrix's rows are shuffled, and the digests of their `ids` and `labels`."""

    is_shuffled: bool
    ids: str
    labels: str

    @classmethod
    def from_labels(cls, ids: Sequence[str], labels: Sequence[str] | None, is_shuffled: bool) -> Self:
        return cls(is_shuffled, compute_digest(ids), compute_digest(labels or ()))

    @classmethod
    def from_relation(cls, relation: str) -> Self | None:
        match = re.search(r"\[(shuffled )?rows ([0-9a-f]{8}) ([0-9a-f]{8})\]", relation)
        return None if match is None else cls(bool(match[1]), match[2], match[3])

    def __str__(self) -> str:
        return f"[{'shuffled rows' if self.is_shuffled else 'rows'} {self.ids} {self.labels}]"


def write_labels_file(path: Path, ids: Sequence[str], labels: Sequence[str] | None) -> None:
    write_csv_rows(path, [("id", "label"), *zip(ids, labels or [""] * len(ids), strict=True)])


def write_sidecar_labels(data_path: Path, ids: Sequence[str], labels: Sequence[str] | None) -> None:
    """Write the labels file of `data_path`, unless that would overwrite one that the user has written or edited.

    Call this before replacing the data: the tag in the old data verifies the old labels file.
    """
    path, tag = get_labels_path(data_path), RowTag.from_labels(ids, labels, is_shuffled=False)
    if path.exists() and not _is_safe_to_overwrite(path, tag, data_path):
        raise ResourceError(
            f"{path} would be overwritten, and cannot be verified as an unmodified output of wekabridge. "
            "Move or delete it, or choose another output name."
        )
    write_labels_file(path, ids, labels)
    if not data_path.name.lower().endswith((".arff", ".arff.gz")):
        with suppress(OSError):
            _get_marker_path(tag).parent.mkdir(parents=True, exist_ok=True)
            _get_marker_path(tag).touch()


def read_labels_file(path: Path) -> tuple[list[str], list[str]] | None:
    """Return the ids and the labels, or None unless the file has exactly the format of `write_labels_file`."""
    with suppress(OSError, ValueError, csv.Error), path.open(encoding="utf-8", newline="") as file:
        ids, labels = (list(map(unescape_csv_cell, column)) for column in zip(*csv.reader(file), strict=True))
        return (ids[1:], labels[1:]) if (ids[0], labels[0]) == ("id", "label") else None
    return None


def _get_marker_path(tag: RowTag) -> Path:
    """Return the cache file that records `tag` for table formats, which have no relation name to store it in."""
    return get_cache_directory("labels-written") / f"{tag.ids}{tag.labels}"


def _is_safe_to_overwrite(path: Path, new_tag: RowTag, data_path: Path) -> bool:
    """Check that the labels file at `path` matches `new_tag`, a marker file, or the tag in `data_path`."""
    if (columns := read_labels_file(path)) is None:
        return False
    old_tag = RowTag.from_labels(columns[0], columns[1] if any(columns[1]) else None, is_shuffled=False)
    if old_tag == new_tag or _get_marker_path(old_tag).exists():
        return True
    with suppress(WekabridgeError, OSError):
        data_tag = RowTag.from_relation(read_header(data_path)[0])
        return data_tag is not None and data_tag._replace(is_shuffled=False) == old_tag
    return False
