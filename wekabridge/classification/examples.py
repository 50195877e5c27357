"""Labelled rows or texts, and their conversion to the tables that WEKA's classifiers receive.

A learner receives the examples in one representation: "table", `RAW_TEXT`, or the name of a weighting scheme.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from wekabridge.arff import Attribute, Table, as_table, write_arff
from wekabridge.arff.table import make_unique_name
from wekabridge.classification.splitting import prepare_all_documents
from wekabridge.datasets.loading import load_dataset
from wekabridge.datasets.new_data import match_spellings
from wekabridge.datasets.schema import Schema
from wekabridge.java.model_metadata import ModelMetadata
from wekabridge.java.task_types import Learner
from wekabridge.tables import TableOptions
from wekabridge.tables.header_matching import match_header
from wekabridge.text import Documents, Vocabulary
from wekabridge.text.arff_vectors import build_vector_table
from wekabridge.text.documents import get_source
from wekabridge.utils.errors import InputError, format_option
from wekabridge.utils.files import use_temp_directory

RowIndices = np.ndarray | slice
ALL_ROWS = slice(None)
RAW_TEXT = "text"  # WEKA tokenizes the texts itself.

_TEXT_SCHEME_PATTERN = re.compile(r"StringTo|StringKernel|Text\b", re.I)
_COUNT_SCHEME_PATTERN = re.compile(r"NaiveBayesMultinomial|ComplementNaiveBayes", re.I)


def expects_text(learner: Learner) -> bool:
    return bool(_TEXT_SCHEME_PATTERN.search(" ".join((*learner.filters, learner.classifier))))


def expects_counts(learner: Learner) -> bool:
    return bool(_COUNT_SCHEME_PATTERN.search(learner.classifier))


@dataclass(frozen=True, eq=False)
class TableExamples:
    name: str
    ids: list[str]
    table: Table
    target: Attribute
    schema: Schema
    class_type: str | None = None  # as in ModelMetadata
    parts = None  # Only a corpus has a predefined split.

    @cached_property
    def target_values(self) -> np.ndarray:
        """Each row's class index or numeric target, or NaN if it is missing."""
        return self.table.select(self.target.name).to_numpy()[:, 0]

    @property
    def row_weights(self) -> np.ndarray:
        return self.table.weights

    @property
    def class_index(self) -> int:
        return self.table.names.index(self.target.name)

    def get_representation(self, learner: Learner) -> str:
        return "table"

    def fit_vocabulary(self, representation: str, rows: RowIndices) -> Vocabulary | None:
        return None

    def to_table(self, rows: RowIndices, vocabulary: Vocabulary | None) -> Table:
        return Table(
            self.table.relation,
            self.table.attributes,
            self.table.matrix[rows],
            self.table.weights[rows],
            self.table.pools,
        )

    def serialize_metadata(self, vocabulary: Vocabulary | None) -> str:
        return ModelMetadata(self.schema.to_json(), self.class_type).to_json()

    def load_test_set(self, data: Any, options: TableOptions | None) -> Self:
        dataset = load_dataset(get_source(data), options, like=self.schema)
        if dataset.features is None:
            raise InputError(
                f"The training data is a table, so {format_option('test')} must be a table too.", parameter="test"
            )
        return replace(self, name=dataset.name, ids=dataset.ids, table=dataset.features.select(self.table.names))


@dataclass(frozen=True, eq=False)
class TextExamples:
    name: str
    documents: Documents
    target: Attribute
    target_values: np.ndarray
    counts_for_multinomial: bool
    schema: Schema
    class_type: str | None = None  # as in ModelMetadata
    class_index = -1

    @property
    def ids(self) -> list[str]:
        return self.documents.ids

    @property
    def row_weights(self) -> np.ndarray:
        return np.ones(len(self.ids))

    @property
    def parts(self) -> list[str] | None:
        return self.documents.parts

    def get_representation(self, learner: Learner) -> str:
        if expects_text(learner):
            return RAW_TEXT
        return "tf" if self.counts_for_multinomial and expects_counts(learner) else self.documents.weighting.scheme

    def fit_vocabulary(self, representation: str, rows: RowIndices) -> Vocabulary | None:
        if representation == RAW_TEXT:
            return None
        weighting = replace(self.documents.weighting, scheme=representation)
        vocabulary = Vocabulary.from_counts(self.documents.counts[rows], self.documents.vocabulary, weighting)
        if not vocabulary.terms:
            raise InputError(
                f"The training texts of {self.name} are empty, or contain only stop words.", parameter="data"
            )
        return vocabulary

    def to_table(self, rows: RowIndices, vocabulary: Vocabulary | None) -> Table:
        if vocabulary is None:
            features = build_text_table(np.array(self.documents.texts, dtype=object)[rows].tolist(), "text")
            class_name = "@@class@@"  # WEKA will turn words into attributes, and no word can have this name.
        else:
            weights = vocabulary.transform_counts(self.documents.counts[rows], self.documents.vocabulary)
            features = build_vector_table(vocabulary, weights, relation=self.name)
            class_name = make_unique_name(self.target.name, set(vocabulary.terms))
        classes = Table(self.name, [self.target._replace(name=class_name)], self.target_values[rows][:, None])
        return features.merge_columns(classes)

    def serialize_metadata(self, vocabulary: Vocabulary | None) -> str:
        schema = replace(self.schema, vocabulary=vocabulary.to_json() if vocabulary else None)
        return ModelMetadata(schema.to_json(), self.class_type).to_json()

    def load_test_set(self, data: Any, options: TableOptions | None) -> Self:
        corpus = load_dataset(get_source(data), options, like=replace(self.schema, vocabulary=None)).get_corpus()
        documents = prepare_all_documents(corpus, self.documents.weighting)
        target_values = np.full(len(documents), np.nan)
        if documents.labels:
            labels = match_spellings(documents.labels, self.target.values, self.schema.roles)
            target_values = match_header(as_table({self.target.name: labels}), [self.target]).to_numpy()[:, 0]
        return replace(self, name=documents.name, documents=documents, target_values=target_values)


Examples = TableExamples | TextExamples


def build_text_table(texts: list[str], name: str) -> Table:
    """Build a table with the single string attribute `name`."""
    return Table("texts", [Attribute(name, "string")], np.arange(len(texts), dtype=float)[:, None], pools={name: texts})


@contextmanager
def write_temp_arff(table: Table) -> Iterator[str]:
    """Yield the path of a temporary ARFF file that contains `table`."""
    with use_temp_directory() as directory:
        write_arff(directory / "data.arff", table)
        yield str(directory / "data.arff")
