"""Precision among each document's nearest neighbours, from blocks of rows, so that no whole matrix is needed."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_matrix

from wekabridge.measures.heaps import find_top_columns
from wekabridge.scores.catalogue import Estimate
from wekabridge.scores.significance import round_score
from wekabridge.scores.spread import JACKKNIFE_GROUP_COUNT

NEIGHBOUR_COUNT = 10


def estimate_precision(
    blocks: Iterable[tuple[range, np.ndarray]],
    groups: np.ndarray,
    classes: np.ndarray,
    is_similarity: bool,
    jackknife_groups: np.ndarray,
) -> Estimate:
    """Compute `precision_at_10`. `blocks` are the rows of a `PairMatrix`'s values, and the rest are its fields.

    A jackknife replicate omits each pair that has a document in the deleted group, and keeps the other neighbours.
    """
    counts, class_sizes, document_count = np.bincount(groups), np.bincount(classes), len(groups)
    # The documents of each distinct row, counted by class and jackknife group.
    members = csr_matrix(
        (np.ones(document_count), (groups, classes * JACKKNIFE_GROUP_COUNT + jackknife_groups)),
        (len(counts), len(class_sizes) * JACKKNIFE_GROUP_COUNT),
    )
    # The weight of same-class pairs and of all pairs, by the jackknife groups of the document and of its neighbour.
    totals = np.zeros((2, JACKKNIFE_GROUP_COUNT, JACKKNIFE_GROUP_COUNT))
    for rows, values in blocks:
        weights = _weigh_neighbours(values, rows.start, counts, -1.0 if is_similarity else 1.0)
        documents, neighbours = (
            table.toarray().reshape(len(rows), -1, JACKKNIFE_GROUP_COUNT)
            for table in (members[rows.start : rows.stop], weights @ members)
        )
        totals[0] += np.tensordot(documents, neighbours, ((0, 1), (0, 1)))
        totals[1] += documents.sum(1).T @ neighbours.sum(1)
        totals -= np.diag(weights.diagonal(rows.start) @ documents.sum(1))  # A document is not its own neighbour.
    precision = totals[0].sum() / totals[1].sum()
    is_kept = 1 - np.eye(JACKKNIFE_GROUP_COUNT)
    matches, pairs = np.einsum("gi,tij,gj->tg", is_kept, totals, is_kept)
    replicates = np.divide(matches, pairs, out=np.full(len(pairs), precision), where=pairs > 1e-9)
    chance = class_sizes @ (class_sizes - 1) / (document_count * (document_count - 1))
    return Estimate(round_score(precision), round_score(float(chance)), list(map(round_score, replicates)))


def _weigh_neighbours(values: np.ndarray, first_row: int, counts: np.ndarray, sign: float) -> csr_matrix:
    """For each cell, return the share of a rank that each of its column's `counts` documents has, from 0 to 1."""
    rank_count, row_indices = min(NEIGHBOUR_COUNT, counts.sum() - 1), np.arange(len(values))

    def count_others(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return counts[columns] - (columns == first_row + rows)

    closest = find_top_columns(values, min(rank_count + 1, len(counts)), sign)
    last_ranks = (count_others(row_indices[:, None], closest).cumsum(1) >= rank_count).argmax(1)
    thresholds = values[row_indices, closest[row_indices, last_ranks]]
    is_neighbour = values <= thresholds[:, None] if sign > 0 else values >= thresholds[:, None]
    rows, columns = np.divmod(np.flatnonzero(is_neighbour), len(counts))
    is_tied, other_counts = values[rows, columns] == thresholds[rows], count_others(rows, columns)
    shares = (rank_count - np.bincount(rows, other_counts * ~is_tied)) / np.bincount(rows, other_counts * is_tied)
    return csr_matrix((np.where(is_tied, shares[rows], 1), (rows, columns)), values.shape)
