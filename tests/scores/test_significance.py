import numpy as np
import pytest
from scipy import stats

from wekabridge.scores.significance import MIN_INPUTS, adjust_holm, estimate_standard_error, run_paired_tests


def compare_independent(values, **options):
    return run_paired_tests(values, {name: np.zeros((len(array), 20)) for name, array in values.items()}, **options)


@pytest.mark.parametrize("size", [6, 20])
def test_matches_scipy_paired_t_test_without_document_variance(size):
    first, second = np.random.default_rng(size).random((2, size))
    (test,) = compare_independent({"a": first, "b": second}, higher_is_better=False)
    expected = stats.ttest_rel(first, second)
    assert (test.low, test.high, test.p) == pytest.approx((*expected.confidence_interval(), expected.pvalue))


@pytest.mark.parametrize("sample_size", [50, 500, 950])
def test_standard_error_matches_the_spread_over_new_corpora(sample_size):
    rng, means, errors = np.random.default_rng(0), [], []
    is_retained = np.arange(1000)[:, None] % 20 != np.arange(20)
    for _ in range(300):
        documents = rng.normal(size=1000)
        is_member = rng.random((20, 1000)) < sample_size / 1000
        weights = is_member.astype(float)
        values = weights @ documents / weights.sum(1)
        replicates = (weights * documents) @ is_retained / (weights @ is_retained)
        means.append(values.mean())
        errors.append(estimate_standard_error(values, replicates - values[:, None]))
    assert np.mean(errors) == pytest.approx(np.std(means), rel=0.15)


def test_interval_excludes_zero_iff_holm_p_is_significant():
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(200):
        values = {name: rng.normal(index / 2, 1, 8) for index, name in enumerate("abcd")}
        for test in run_paired_tests(values, {name: rng.normal(0, 0.1, (8, 20)) for name in values}):
            assert (test.low > 0 or test.high < 0) == (test.winner is not None) == (test.p_holm <= 0.05)
            outcomes.add((test.p <= 0.05, test.winner is not None))
    assert outcomes == {(False, False), (True, False), (True, True)}


def test_rounding_noise_is_a_tie():
    (test,) = compare_independent({"a": np.full(10, 0.1 + 0.2), "b": np.full(10, 0.3)})
    assert (test.wins, test.ties, test.losses, test.p, test.winner) == (0, 10, 0, 1, None)


def test_holm_adjustment():
    assert adjust_holm([0.01, 0.04, 0.03, 0.005, 0.6]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.6])
    assert adjust_holm([0.7, 0.6]) == [1, 1]
    assert adjust_holm([]) == []


def test_winner_follows_score_direction():
    values = {"low": np.arange(8.0), "high": np.arange(8.0) * 2 + 1}
    (test,) = compare_independent(values)
    assert (test.difference, test.wins, test.losses, test.winner) == (-4.5, 0, 8, "high")
    (test,) = compare_independent(values, higher_is_better=False)
    assert (test.difference, test.wins, test.losses, test.winner) == (-4.5, 8, 0, "low")


@pytest.mark.parametrize("size", [1, MIN_INPUTS - 1])
def test_too_few_inputs_give_no_interval_and_no_winner(size):
    (test,) = compare_independent({"a": np.ones(size), "b": np.zeros(size)})
    assert (test.difference, test.low, test.high, test.p, test.winner) == (1, None, None, 1, None)
