"""Scores of clusterings and of matrices, and the statistics that compare them."""

from wekabridge.scores import partitions, matrices  # noqa: I001  (importing registers their scores, in this order)
from wekabridge.scores.catalogue import (
    CATALOGUE,
    Score,
    get_chance_scores,
    get_matrix_schema,
    get_run_schema,
    score,
    get_scores,
)

__all__ = [
    "CATALOGUE",
    "Score",
    "get_chance_scores",
    "get_matrix_schema",
    "get_run_schema",
    "get_scores",
    "matrices",
    "partitions",
    "score",
]
