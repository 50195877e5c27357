"""The result type of `load_dataset`."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from wekabridge.arff import Table, as_table
from wekabridge.datasets.corpora.model import Corpus
from wekabridge.datasets.label_lists import OptionalStrings
from wekabridge.datasets.options import ColumnRoles, ReadOptions
from wekabridge.datasets.schema import Schema
from wekabridge.datasets.source_table import SourceTable


@dataclass(frozen=True, eq=False)
class Dataset:
    """Either a table of `features` or a `corpus` of texts, with a label and an id for each row."""

    name: str
    options: ReadOptions
    roles: ColumnRoles  # with the class, id and text columns that were used
    labels: OptionalStrings | None
    source_ids: list[str] | None  # None where the source has no ids
    source: SourceTable | None = None  # every column, if the source is one table
    features: Table | None = None
    corpus: Corpus | None = None
    excluded: dict[str, str] = field(default_factory=dict)  # the reason for each column that is not a feature

    @classmethod
    def from_corpus(cls, corpus: Corpus, source: SourceTable | None = None) -> Self:
        options, labels = ReadOptions.from_arguments(corpus.reading), [label or None for label in corpus.labels or ()]
        return cls(corpus.name, options, corpus.roles, labels or None, corpus.ids, source, corpus=corpus)

    def get_source(self) -> SourceTable:
        assert self.source is not None
        return self.source

    def get_rows(self) -> SourceTable:
        """Return the source table, or else a table of the documents' ids and labels."""
        labels = {"label": self.labels} if self.labels else {}
        return self.source or SourceTable.from_table(as_table({"id": self.ids} | labels))

    def get_corpus(self) -> Corpus:
        assert self.corpus is not None
        return self.corpus

    def get_features(self) -> Table:
        assert self.features is not None
        return self.features

    @cached_property
    def ids(self) -> list[str]:
        """The source's ids, or else row numbers from 1."""
        return self.source_ids or [str(row + 1) for row in range(len(self.get_source().table))]

    @cached_property
    def schema(self) -> Schema:
        """The schema, which inherits the options and the vocabulary stored in the header of an ARFF source."""
        source, attributes = self.source, () if self.features is None else self.features.attributes
        stored = (
            Schema.from_arff(source.path, attributes)
            if source and source.path and source.reader.is_declared
            else Schema()
        )
        options = stored.inherit_options(self.options, list(vars(self.options)))
        term_count = sum(attribute.kind == "numeric" for attribute in attributes)
        if stored.has_texts and (
            self.corpus is not None or len((stored.vocabulary or {}).get("terms", ())) == term_count
        ):
            return replace(stored, options=options)
        return Schema(options, self.roles, attributes, self.corpus is not None)
