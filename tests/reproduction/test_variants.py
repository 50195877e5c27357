import numpy as np
import polars as pl
import pytest

from wekabridge.reproduction.variants import AGGREGATIONS, ThesisVariant, evaluate_variants

MEASURES = ("cosine", "euclidean", "ts-ss")


def test_aggregations_of_per_query_statistics_equal_those_of_all_runs():
    runs = np.random.default_rng(0).random((1, 10, 7))  # [resample, query, seed]
    statistics = {
        "max": runs.max(2),
        "mean": runs.mean(2),
        "deviation": runs.std(2, ddof=1),
        "seeds": np.full((1, 10), 7),
    }
    assert AGGREGATIONS["over all runs"](statistics.get) == pytest.approx(runs.std(ddof=1))
    assert AGGREGATIONS["best run"](statistics.get) == runs.max()
    assert AGGREGATIONS["mean"](statistics.get) == pytest.approx(runs.mean())


@pytest.mark.parametrize(("corpus", "sample_size"), [("classic4", 10), ("20newsgroups", 20)])
def test_interval_uses_thesis_query_count_as_sample_size(corpus, sample_size):
    values = np.random.default_rng(0).normal(50, 5, 100)
    matrices = pl.DataFrame(
        {"input": f"q{query}", "measure": measure, "same_class_pairs": 7}
        | dict.fromkeys(["uniqueness", "row_uniqueness", "booleans", "gapscore"], value + offset)
        for offset, measure in enumerate(MEASURES)
        for query, value in enumerate(values)
    ).sample(fraction=1, shuffle=True, seed=0)
    spread = pl.DataFrame(schema={"input": str, "measure": str, "score": str})
    results = {result.variant: result for result in evaluate_variants(corpus, "printed", spread, matrices, 0)}
    result = results[ThesisVariant("7.6", "printed", "gapscore", "mean")]
    half_width, cosine = 1.96 * values.std() / sample_size**0.5, result.estimates["cosine"]
    assert (cosine.mean, cosine.chance_level) == (pytest.approx(values.mean()), 7)
    expected_interval = (values.mean() - half_width, values.mean() + half_width)
    assert (cosine.lower, cosine.upper) == pytest.approx(expected_interval, abs=0.1)
    assert result.margin[:3] == pytest.approx((1, 1, 1))  # All measures use the same resamples.
