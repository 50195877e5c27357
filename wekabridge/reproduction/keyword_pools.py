"""The candidate sets of keywords (pools) from which the thesis may have sampled its queries."""

import math
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from itertools import combinations
from typing import Any

import numpy as np

from wekabridge.experiment.inputs import find_keyword_columns
from wekabridge.text import Documents
from wekabridge.utils.errors import LeftOutWarning
from wekabridge.utils.messages import emit_warning, format_count
from wekabridge.utils.randomness import create_rng

# The keywords printed in the thesis's Table 6.1, by corpus.
PRINTED_KEYWORDS = {
    corpus: words.split()
    for corpus, words in tomllib.loads(files(__package__).joinpath("keywords.toml").read_text("utf-8")).items()
}
BUILT_IN_POOLS, CUSTOM_POOL = ("computed", "printed", "printed-rare"), "keyword-list"
POOL_DESCRIPTIONS = {
    "computed": "the 600 terms with the highest TF-IDF summed over the corpus",
    "printed": "the words of the thesis's Table 6.1, each given to the corpus in which it is most frequent",
    "printed-rare": "those of the printed words that are in fewer than 5% of the documents",
    CUSTOM_POOL: "the words of your keyword list",
}
QUERY_SIZE = 3
_RARE_DOCUMENT_FRACTION = 0.05


def get_pool_columns(pool: str, corpus: str, documents: Documents, custom_keywords: Sequence[str]) -> list[int]:
    """Return the column indices of the pool's terms in `documents`."""
    column_by_term = {term: column for column, term in enumerate(documents.vocabulary)}
    if pool == "computed":
        return [column_by_term[term] for term in documents.keywords()]
    if pool == CUSTOM_POOL:
        return _find_columns(custom_keywords, documents, "your keyword list")
    # Table 6.1 lists stems, and stemming is not idempotent, so look up a word that has each stem.
    words = [
        documents.find_query_word(column_by_term[stem]) if stem in column_by_term else stem
        for stem in PRINTED_KEYWORDS[corpus]
    ]
    columns = _find_columns(words, documents, f"the {pool} keywords")
    return [
        column
        for column, frequency in zip(columns, get_document_frequencies(documents, columns), strict=True)
        if pool == "printed" or frequency < _RARE_DOCUMENT_FRACTION * len(documents)
    ]


def get_document_frequencies(documents: Documents, columns: Sequence[int]) -> np.ndarray:
    return documents.counts[:, list(columns)].getnnz(axis=0)


def _find_columns(words: Sequence[str], documents: Documents, pool_label: str) -> list[int]:
    """Return the sorted column indices of `words`, and warn about the words that are not valid query terms."""
    columns, excluded = find_keyword_columns(documents, words)
    if excluded:
        emit_warning(
            f"Left out of {pool_label} for {documents.name}: "
            f"{format_count(len(excluded), 'word')} that no query can use "
            f"({', '.join(excluded[:10])}{', ...' if len(excluded) > 10 else ''}).",
            LeftOutWarning,
        )
    return columns


def build_query_options(
    pool: str, documents: Documents, columns: Sequence[int], query_count: int, random_state: int
) -> dict[str, Any] | None:
    """Return the arguments of `run` for up to `query_count` queries, or None if the pool has no valid query."""
    if math.comb(len(columns), QUERY_SIZE) > 5 * query_count:
        keywords = None if pool == "computed" else list(map(documents.find_query_word, columns))
        return {"queries": query_count, "keyword_list": keywords}
    # A small pool may have fewer than `query_count` valid queries, so enumerate them.
    min_documents, words = (
        max(len(documents.classes), 2),
        {column: documents.find_query_word(column) for column in columns},
    )
    matching_rows = {column: set(documents.project([column])[0].tolist()) for column in columns}
    queries = [
        " ".join(words[column] for column in query)
        for query in combinations(columns, QUERY_SIZE)
        if len(set().union(*(matching_rows[column] for column in query))) >= min_documents
    ]
    indices = create_rng(random_state, "queries").permutation(len(queries))[:query_count]
    return {"queries": [queries[index] for index in indices]} if queries else None
