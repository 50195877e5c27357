from collections import defaultdict

import numpy as np
import polars as pl

from wekabridge.experiment.score_table import ScoreTable
from wekabridge.report.summary import describe_sample_size, summarize_scores
from wekabridge.scores import get_scores

DEFAULT_LEVELS = {"corpus": "c", "weighting": "tf", "clusterer": "k", "n_clusters": "N = 2"}


def make_score_rows(measure, values, chance=0.3, **levels):
    """Yield score rows with the same per-query values for every score."""
    for query, value in enumerate(values):
        key = {"input": f"{levels.get('corpus')}{query}", **DEFAULT_LEVELS, **levels, "measure": measure}
        for name in get_scores("clustering"):
            sign = -1 if name == "entropy" else 1
            yield key | {"score": name, "mean": sign * float(value), "chance_mean": sign * chance}


def summarize_rows(rows):
    frame = pl.DataFrame(rows).with_columns(case=pl.int_range(pl.len()) // len(get_scores("clustering")))
    # Equal replicates mean that the documents add no variance.
    score_table = ScoreTable(frame, lambda: [defaultdict(lambda: np.zeros(20))] * len(rows))
    return " ".join([*summarize_scores(score_table), describe_sample_size(score_table, 1)])


def summarize_measures(**measures):
    """Summarize measures given as (per-query scores, chance level)."""
    return summarize_rows([row for name, arguments in measures.items() for row in make_score_rows(name, *arguments)])


def summarize_sweep(factor, *tables):
    """Summarize measures a, b and c, with one table of values per level of `factor`."""
    return summarize_rows(
        [
            row
            for level, table in enumerate(tables)
            for name, values in zip("abc", table, strict=True)
            for row in make_score_rows(name, np.resize(values, 8), **{factor: f"x{level}"})
        ]
    )


def test_significant_winner_is_named():
    text = summarize_measures(a=([0.6] * 10, 0.3), b=([0.8] * 10, 0.3))
    assert text.startswith("b clusters best on every score.")
    assert "b is furthest above chance: 0.800, where chance gives 0.300." in text
    assert "The lead is significant." in text


def test_higher_raw_score_is_attributed_to_chance_level():
    text = summarize_measures(a=([0.6] * 10, 0.3), b=([0.8] * 10, 0.7))
    assert text.startswith("a clusters best on every score.")
    assert "The raw score of b is higher only because its chance level is." in text


def test_difference_is_not_significant_after_chance_adjustment():
    assert "The lead is not significant." in summarize_measures(a=([0.6] * 10, 0.3), b=([0.85, 0.77] * 5, 0.5))


def test_partially_significant_winner_lists_both_groups():
    text = summarize_measures(a=([0.6] * 10, 0.3), b=([0.65, 0.57] * 5, 0.3), c=([0.4] * 10, 0.3))
    assert "The lead is significant over c, but not over a." in text


def test_noise_gives_no_winner():
    text = summarize_measures(a=([0.6] * 10, 0.3), b=([0.65, 0.57] * 5, 0.3))
    assert text.startswith("No measure clusters significantly better than another.")


def test_too_few_queries_give_no_significance_claim():
    text = summarize_measures(a=([0.1] * 5, 0.05), b=([0.9] * 5, 0.05))
    assert "needs 6 queries or more" in text
    assert "lead is" not in text


def test_tied_measures_have_no_winner():
    text = summarize_measures(a=([0.6] * 10, 0.3), b=([0.6] * 10, 0.3))
    assert "a and b tie at 0.300 above chance" in text
    assert "furthest" not in text


def test_scores_at_chance_level_are_flagged():
    assert "Nothing here is more than 0.01 above chance" in summarize_measures(a=([0.505] * 10, 0.5))
    assert "not significantly above chance" in summarize_measures(a=(np.tile([0.7, 0.35], 5), 0.5))


def test_significantly_worst_measure_is_named_without_a_winner():
    text = summarize_measures(a=([0.6] * 10, 0.3), b=([0.65, 0.57] * 5, 0.3), c=([0.4] * 10, 0.3))
    assert "c is significantly worst on every score." in text
    assert "worst" not in summarize_measures(a=([0.6] * 10, 0.3), b=([0.65, 0.57] * 5, 0.3), c=([0.9, 0.1] * 5, 0.3))


def test_rank_stability_is_described_for_each_outcome():
    def summarize_change(table):
        return summarize_sweep("weighting", [0.8, 0.6, 0.4], table)

    assert "The whole order by NMI above chance stays the same when the weighting changes." in summarize_change(
        [0.5, 0.4, 0.3]
    )
    assert "The best measure by NMI above chance stays the same" in summarize_change([0.8, [0.5, 0.3], 0.41])
    assert "changes with the weighting, though no pair" in summarize_change([0.6, [0.7, 0.55], 0.4])
    assert "The ranking by NMI above chance does not survive a change of weighting" in summarize_change([0.8, 0.4, 0.6])
    assert summarize_change([0.4, 0.6, 0.8]).startswith(
        "a has the best mean NMI above chance in 1 of the 2 weightings, and c in 1."
    )


def test_corpora_are_tested_separately_and_then_ranked():
    text = summarize_sweep("corpus", *[[0.8, 0.6, 0.4]] * 2)
    assert "On NMI above chance in x1, a is significantly best, and c is significantly worst." in text
    assert "needs 3 corpora or more, so these 2 cannot show" in text
    assert "differ (p = 0.028). Nemenyi's test puts a ahead of c." in summarize_sweep("corpus", *[[0.8, 0.6, 0.4]] * 3)
