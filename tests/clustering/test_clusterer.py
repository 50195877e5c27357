import pytest

import wekabridge as wb
from wekabridge.clustering.clusterer import parse_cluster_counts, parse_seeds


@pytest.mark.parametrize(
    ("text", "seeds"), [("3", (1, 2, 3)), ("5-7", (5, 6, 7)), ("3, 7", (3, 7)), ("-2--1,9", (-2, -1, 9)), ("7,", (7,))]
)
def test_parse_seeds(text, seeds):
    assert parse_seeds(text) == seeds


@pytest.mark.parametrize("counts", [0, 2.5, "8-2", "1-1001"])
def test_invalid_cluster_counts_are_rejected(raises, counts):
    with raises(wb.ParameterError, parameter="n_clusters"):
        parse_cluster_counts(counts)
