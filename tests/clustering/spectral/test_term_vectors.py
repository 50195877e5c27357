import numpy as np
import pytest
from scipy.sparse import csr_matrix

from wekabridge.clustering.spectral.term_vectors import normalize_rows, select_terms


@pytest.mark.parametrize(
    ("term_rows", "expected"),
    [
        ([range(10), range(10, 20), range(2), range(11)], [0, 1]),
        ([range(18), range(18, 20), range(1)], [0, 1]),
        ([range(19), range(19, 20), range(0)], [0, 1]),
        ([range(3), range(3, 6), range(1)], [0, 1, 2]),
    ],
    ids=["strict", "relaxed", "no-limits", "tiny-corpus"],
)
def test_limits_are_relaxed_only_where_needed(term_rows, expected):
    weights = np.zeros((max(rows.stop for rows in term_rows), len(term_rows)))
    for column, rows in enumerate(term_rows):
        weights[rows, column] = 1
    assert select_terms(csr_matrix(weights)).tolist() == expected


def test_rows_get_unit_length():
    np.testing.assert_allclose(normalize_rows(csr_matrix([[3.0, 4], [0, 0]])).toarray(), [[0.6, 0.8], [0, 0]])
