"""Detection of corpora that represent the same documents, which are not independent in a test across corpora."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from wekabridge.experiment.store import Store
from wekabridge.text import Documents

RowPairs = list[tuple[int, int]]
# The failure rates in `_are_texts_related`, where unrelated texts give about 0.5. Equal names are evidence themselves.
_MAX_FAILURE_RATE_BY_NAME, _MAX_FAILURE_RATE_BY_POSITION = 0.25, 0.05
_MAX_COMPARED_TEXTS = 1000
_MIN_SHARED_ID_FRACTION = 0.9  # Each representation may exclude other documents.


def group_corpora(store: Store) -> list[list[str]]:
    """Partition the corpora's names, so that representations of the same documents share a group."""
    corpora = store.plan.corpora
    group_by_name = {corpus.name: index for index, corpus in enumerate(corpora)}
    for first, second in combinations(corpora, 2):
        sources = store.load_source(first.name), store.load_source(second.name)
        excluded_count = sum(min(first, second, key=lambda corpus: corpus.documents).left_out.values())
        if first.hash == second.hash or _are_same_documents(*sources, excluded_count):
            merged = group_by_name[first.name], group_by_name[second.name]
            group_by_name = {name: min(merged) if group in merged else group for name, group in group_by_name.items()}
    groups = dict.fromkeys(group_by_name.values())
    return [[name for name in group_by_name if group_by_name[name] == group] for group in groups]


def _are_same_documents(first: Any, second: Any, excluded_count: int) -> bool:
    """Compare `Documents` or `Vectors`. `excluded_count` is the number of rows that the smaller one has left out."""
    second_rows = {id_: row for row, id_ in enumerate(second.ids)}
    by_id = [(row, second_rows[id_]) for row, id_ in enumerate(first.ids) if id_ in second_rows]
    by_id = by_id if len(by_id) >= _MIN_SHARED_ID_FRACTION * max(len(first), len(second)) else []
    by_position = [(row, row) for row in range(len(first))] if len(first) == len(second) else []
    # Numeric ids may be row numbers, which any two corpora share.
    has_names = not any(all(map(str.isdigit, source.ids)) for source in (first, second))
    if isinstance(first, Documents) and isinstance(second, Documents):
        max_failure_rate = _MAX_FAILURE_RATE_BY_NAME if has_names else _MAX_FAILURE_RATE_BY_POSITION
        return _are_texts_related(first, second, by_id, max_failure_rate) or _are_texts_related(
            first, second, by_position, _MAX_FAILURE_RATE_BY_POSITION
        )
    if has_names and (by_id or not any(isinstance(source, Documents) for source in (first, second))):
        return bool(by_id)
    if abs(len(first) - len(second)) > excluded_count:
        return False
    if any(pairs and _are_labels_consistent(first.labels, second.labels, pairs) for pairs in (by_id, by_position)):
        return True
    return bool(first.labels and second.labels) and _is_subsequence(*sorted((first.labels, second.labels), key=len))


def _are_labels_consistent(first: Sequence[str] | None, second: Sequence[str] | None, pairs: RowPairs) -> bool:
    """Return whether the paired rows have the same classes, under any names. Absent labels contradict nothing."""
    label_pairs = {(first[row], second[other_row]) for row, other_row in pairs} if first and second else set()
    return all(len(set(labels)) == len(label_pairs) for labels in zip(*label_pairs, strict=True))


def _is_subsequence(shorter: Iterable[str], longer: Iterable[str]) -> bool:
    remaining = iter(longer)
    return all(label in remaining for label in shorter)


def _are_texts_related(first: Documents, second: Documents, pairs: RowPairs, max_failure_rate: float) -> bool:
    """Return whether a text shares more terms with its paired text than with the next pair's, with few failures.

    Ids and labels do not suffice for texts, because corpora such as reviews from several shops have the same of both.
    """
    if not pairs:
        return False
    rows, other_rows = np.array(pairs[:: 1 + len(pairs) // _MAX_COMPARED_TEXTS]).T
    vocabularies = np.array(first.vocabulary, object), np.array(second.vocabulary, object)
    _, columns, other_columns = np.intersect1d(*vocabularies, assume_unique=True, return_indices=True)
    terms, other_terms = first.counts[rows][:, columns] > 0, second.counts[other_rows][:, other_columns] > 0
    paired, control = (terms.multiply(other_terms[np.roll(range(len(rows)), shift)]).sum(axis=1) for shift in (0, 1))
    if not (paired != control).any():  # The terms give no evidence, as between languages.
        return _are_labels_consistent(first.labels, second.labels, pairs)
    return bool((paired < control).sum() <= max_failure_rate * (paired != control).sum())
