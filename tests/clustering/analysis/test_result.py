import numpy as np
import polars as pl
import pytest

import wekabridge as wb


@pytest.mark.weka
def test_run_selection_ignores_labels(blobs):
    unlabelled = wb.cluster(blobs, range(1, 6), seeds=5, engine="fast")
    mislabelled = wb.cluster(blobs, "1-5", seeds=5, engine="fast", labels=["a", "b"] * 30)
    assert unlabelled.chosen == mislabelled.chosen and unlabelled.summary.is_empty()
    assert unlabelled.runs["n_clusters"].to_list() == np.repeat(range(1, 6), 5).tolist()
    minima = unlabelled.runs.group_by("n_clusters", maintain_order=True).agg(pl.min("squared_error"))["squared_error"]
    assert unlabelled.best_runs["squared_error"].to_list() == pytest.approx(minima.to_list())
    assert unlabelled.sizes().rows() == [(f"cluster{number}", 20, 1 / 3) for number in (1, 2, 3)]
    means = [blobs[unlabelled.clusters == number].mean(axis=0) for number in range(3)]
    assert unlabelled.centroids().drop("cluster").to_numpy() == pytest.approx(np.array(means))
    for engine in ("fast", "bridge"):
        subset = wb.cluster(blobs, "4-5", seeds=5, engine=engine)
        assert all(subset.centroids(index).equals(unlabelled.centroids(15 + index)) for index in range(10))
    four_clusters = wb.cluster(blobs, 4, seeds=5, engine="fast", labels=["a", "b"] * 30)
    assert mislabelled.summary.filter(n_clusters=4).drop("n_clusters").equals(four_clusters.summary)


def test_invalid_index_and_unavailable_results_are_rejected(raises, blobs):
    scored = wb.cluster(blobs, 3, seeds=2, engine="fast")
    with raises(wb.ParameterError, parameter="index"):
        scored.sizes(2)
    with raises(wb.ParameterError, parameter="labels"):
        scored.table()
    with raises(wb.InputError):
        wb.score(scored.clusters, labels=list("abc") * 20).centroids()
