"""Recompute the thesis's worked examples (Tables 3.1 to 3.5) and its test case (Tables 7.7 to 7.9)."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import Any

import numpy as np

from wekabridge.measures import pairwise
from wekabridge.presentation import TableBlock
from wekabridge.report import Section
from wekabridge.reproduction.claims import Claim
from wekabridge.reproduction.published import THESIS_TABLES
from wekabridge.text import Documents, Weighting, prepare
from wekabridge.utils.errors import WekabridgeError
from wekabridge.utils.messages import mute_messages

_NEWSPAPERS = ["new york times", "new york post", "los angeles times"]
_SAYINGS = [
    "The game of life is a game of everlasting learning.",
    "The unexamined life is not worth living.",
    "Never stop learning.",
]
_TEST_CASE_IDS = {"A": "med.000069", "B": "med.000070", "C": "med.000071", "D": "med.000073"}
_TEST_CASE_QUERY = "alveolar aneurysm car"


def _build_comparison_table(
    number: str, caption: str, key_column: str, keys: Sequence[str], values: Any, note: str = ""
) -> TableBlock:
    """Tabulate the published values of table `number` and the recomputed `values`, both flattened."""
    rows = list(
        zip(keys, np.ravel(THESIS_TABLES[number]).astype(float).tolist(), np.ravel(values).tolist(), strict=True)
    )
    formats = {"published": ".4g", "recomputed": ".4g"}
    return TableBlock(f"table-{number}", caption, [key_column, *formats], rows, note, formats=formats)


def _build_pairwise_table(
    number: str, caption: str, names: Sequence[str], vectors: Any, measure: str, note: str = ""
) -> TableBlock:
    values = pairwise(vectors, measure=measure)[np.triu_indices(len(names), 1)]
    pairs = [" and ".join(pair) for pair in combinations(names, 2)]
    return _build_comparison_table(number, caption, "pair", pairs, values, note)


def build_examples_section() -> Section:
    with mute_messages():
        newspapers = prepare(_NEWSPAPERS, Weighting("none", False, "tfidf-log2"))
        sayings = prepare(_SAYINGS, Weighting("none", False, "relative-tfidf-plus-one"))
    names, vectors = ["d1", "d2", "d3"], sayings.project(sayings.query_terms("life learning"))[1]
    newspaper_keys, saying_keys = (
        [", ".join(pair) for pair in product(names, terms)] for terms in (newspapers.vocabulary, ["life", "learning"])
    )
    erratum = "The published values are not distances: they are squared distances of weights cut to two decimals."
    tables = [
        _build_comparison_table(
            "3.1",
            "Term counts of three newspapers' names.",
            "term",
            newspaper_keys,
            newspapers.counts.toarray().astype(float),
        ),
        _build_comparison_table(
            "3.2", "Their weights, as tf log2(D / df).", "term", newspaper_keys, newspapers.weights.toarray()
        ),
        _build_comparison_table(
            "3.3", "Weights of three sayings, as tf / W (1 + ln(D / df)).", "term", saying_keys, vectors
        ),
        _build_pairwise_table("3.4", "Cosines between the sayings.", names, vectors, "cosine"),
        _build_pairwise_table("3.5", "Euclidean distances between the sayings.", names, vectors, "euclidean", erratum),
    ]
    return Section(
        "The worked examples",
        ["The small examples of the thesis's Chapter 3 are recomputed from their texts."],
        [Section("Tables 3.1 to 3.5", [], tables)],
    )


def evaluate_test_case(classic4: Documents) -> tuple[Section, Claim] | None:
    """Return the test case's section and claim, or None if `classic4` lacks one of its document IDs or query terms."""
    if not set(_TEST_CASE_IDS.values()) <= set(classic4.ids):
        return None
    names, rows = list(_TEST_CASE_IDS), [classic4.ids.index(document_id) for document_id in _TEST_CASE_IDS.values()]
    try:
        terms = classic4.query_terms(_TEST_CASE_QUERY)
    except WekabridgeError:
        return None
    counts, vectors = classic4.counts[rows].toarray(), classic4.weights[rows][:, terms].toarray()
    count_values = np.column_stack([counts.sum(1), counts[:, terms[0]]]).astype(float)
    count_keys = [f"{name}, {quantity}" for name in names for quantity in ("W", "count of alveolar")]
    tables = [
        _build_comparison_table(
            "7.7",
            "Lengths and counts in the test case.",
            "document",
            count_keys,
            count_values,
            "W depends on the stop list.",
        ),
        _build_pairwise_table("7.8", "TS-SS in the test case.", names, vectors, "ts-ss"),
        _build_pairwise_table("7.9", "Euclidean distances in the test case.", names, vectors, "euclidean"),
    ]
    # Compare A with D, C and B, which is the published order of increasing distance.
    cosines, *distances = (
        pairwise(vectors[:1], vectors[[3, 2, 1]], measure=measure)[0] for measure in ("cosine", "euclidean", "ts-ss")
    )
    is_confirmed = bool((cosines == 1).all() and (np.diff(distances) > 0).all())
    legend = ", ".join(f"{name} is {document_id}" for name, document_id in _TEST_CASE_IDS.items())
    return (
        Section("The test case (Tables 7.7 to 7.9)", [f'The query is "{_TEST_CASE_QUERY}". {legend}.'], tables),
        Claim(
            "In the test case, cosine cannot rank the documents and the other two can.",
            {"as printed": {"classic4": is_confirmed}},
        ),
    )
