"""The `Corpus` type and its one-line summary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from wekabridge.datasets.options import ColumnRoles
from wekabridge.utils.errors import InputError
from wekabridge.utils.messages import format_count

_MAX_LISTED_CLASSES = 8


class Record(NamedTuple):
    """One document, before cleaning."""

    id: str
    text: str
    label: str | None = None
    part: str | None = None


@dataclass(frozen=True, repr=False)
class Corpus:
    """Texts with their ids and labels, as `load_corpus` returns them.

    Attributes:
        name: The corpus's name in messages and reports.
        ids: The unique id of each document.
        texts: The text of each document, after headers and markup are removed.
        labels: The label of each document, or None if the corpus is unlabelled.
        parts: "train" or "test" for each document, or None if the corpus has no such split.
        left_out: The number of excluded documents or files, by reason.

    Examples:
        >>> import polars as pl
        >>> frame = pl.DataFrame({"text": ["a fine film", "a dull plot"], "split": ["train", "test"]})
        >>> corpus = wb.load_corpus(frame)
        >>> corpus.parts
        ['train', 'test']
        >>> corpus.part("test").texts
        ['a dull plot']
    """

    name: str
    ids: list[str]
    texts: list[str]
    labels: list[str] | None = None
    parts: list[str] | None = None
    left_out: dict[str, int] = field(default_factory=dict)
    reading: dict[str, object] = field(default_factory=dict, compare=False)  # the specified options
    paths: tuple[Path, ...] = field(default=(), compare=False)  # the input paths, which outputs must not overwrite
    roles: ColumnRoles = field(default_factory=ColumnRoles, compare=False)  # the columns that were used
    all_parts: Sequence[str] = field(default=(), compare=False)  # `parts`, even if there is a third, such as "val"
    unused_columns: tuple[str, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        for kind, values in (("ids", self.ids), ("labels", self.labels), ("parts", self.parts)):
            if values is not None and len(values) != len(self.texts):
                raise InputError(f"There are {len(self.texts):,} texts but {len(values):,} {kind}.", parameter=kind)
        if len(set(self.ids)) < len(self.ids):
            repeated, count = Counter(self.ids).most_common(1)[0]
            message = f"{count} documents of {self.name} have the id {repeated!r}. Ids must be unique."
            raise InputError(message, parameter="ids")

    def part(self, part: str) -> "Corpus":
        """Select one part of a predefined split.

        Args:
            part: "train" or "test".

        Returns:
            A corpus of that part's documents.

        Raises:
            InputError: The corpus has no such part.
        """
        parts = self.parts or self.all_parts
        if part not in parts:
            raise InputError(
                f"{self.name} has no {part} part. A corpus has parts if its files or top directories are named "
                "train and test, or if a column named split has those values." + describe_excluded(self.left_out),
                parameter="part",
            )
        mask = [name == part for name in parts]
        ids, texts, labels = (list(compress(values or (), mask)) for values in (self.ids, self.texts, self.labels))
        return replace(
            self, name=f"{self.name} ({part})", ids=ids, texts=texts, labels=labels or None, parts=None, all_parts=()
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Corpus {describe_corpus(self.name, len(self), self.labels, self.left_out)}>"


def describe_corpus(
    name: str, document_count: int, labels: list[str] | None, excluded: dict[str, int] | None = None
) -> str:
    """Return a one-line summary of the documents and classes."""
    text = f"{name}: {format_count(document_count, 'document')}"
    if labels is None:
        text += ", unlabelled."
    else:
        classes = sorted(Counter(labels).items())
        class_sizes = ", ".join(f"{label} {count:,}" for label, count in classes)
        text += f" in {format_count(len(classes), 'class', 'classes')}"
        text += f" ({class_sizes})." if len(classes) <= _MAX_LISTED_CLASSES else "."
    return text + describe_excluded(excluded or {})


def describe_excluded(counts: dict[str, int]) -> str:
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in counts.items())
    return f" Left out: {reasons}." if reasons else ""
