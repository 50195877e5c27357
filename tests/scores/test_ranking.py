from itertools import permutations, product

import numpy as np
import pytest
from scipy import stats

from wekabridge.scores.ranking import run_friedman_test


def rank_unanimously(name_count, corpus_count):
    return run_friedman_test({name: [-index] * corpus_count for index, name in enumerate("abcdefgh"[:name_count])})


@pytest.mark.parametrize("shape", [(3, 3), (4, 6), (5, 12)])
def test_statistic_matches_scipy_with_ties(shape):
    table = np.random.default_rng(shape).integers(0, 4, shape) / 10
    actual, expected = run_friedman_test(dict(zip("abcde", table, strict=False))), stats.friedmanchisquare(*table)
    assert (actual.statistic, actual.p_chi_square) == pytest.approx(tuple(expected))


def test_p_value_is_exact_for_small_table():
    table = np.array([[3, 3, 2], [2, 1, 3], [1, 1, 1]])
    statistics = [
        stats.friedmanchisquare(*np.transpose(permutation)).statistic
        for permutation in product(*map(permutations, table.T))
    ]
    actual = run_friedman_test(dict(zip("abc", table, strict=True)))
    assert actual.p == pytest.approx(np.mean(np.array(statistics) >= actual.statistic - 1e-9))


@pytest.mark.parametrize(("name_count", "q"), [(2, 1.960), (3, 2.343), (4, 2.569), (5, 2.728)])
def test_critical_difference_matches_nemenyi_table(name_count, q):
    assert rank_unanimously(name_count, 2).critical_difference == pytest.approx(
        q * (name_count * (name_count + 1) / 12) ** 0.5, rel=1e-3
    )


@pytest.mark.parametrize(("name_count", "expected"), [(2, 6), (3, 3), (4, 2)])
def test_min_corpus_count_is_smallest_significant_count(name_count, expected):
    assert rank_unanimously(name_count, expected).min_corpus_count == expected
    assert rank_unanimously(name_count, expected).is_significant
    assert expected == 2 or not rank_unanimously(name_count, expected - 1).is_significant


def test_groups_contain_no_significant_pair():
    assert rank_unanimously(3, 2).groups == [["a", "b", "c"]]
    assert rank_unanimously(3, 3).groups == [["a", "b"], ["b", "c"]]
    assert rank_unanimously(3, 12).groups == []


def test_ranks_follow_score_direction_and_ties_are_not_significant():
    assert run_friedman_test({"a": [2, 2], "b": [1, 2]}, higher_is_better=False).ranks == {"b": 1.25, "a": 1.75}
    tied = run_friedman_test({"a": [0.1 + 0.2] * 7, "b": [0.3] * 7})
    assert (tied.statistic, tied.p, tied.p_chi_square) == (0, 1, 1)
