"""Paired t-tests whose variance covers both the choice of inputs and the documents that the inputs share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import special  # importing scipy.stats would add half a second to every run

ALPHA = 0.05
COMPARISON_DECIMALS = 11  # one fewer than scores are rounded to, so that mathematically equal values tie
MIN_INPUTS = 6  # with fewer, the probability that all favour the same level by chance exceeds ALPHA


@dataclass(frozen=True)
class PairedTest:
    """Two measures, or two levels of another factor, on the same inputs. A win is an input where `first` is better."""

    first: str
    second: str
    difference: float  # the mean of first minus second
    low: float | None  # with `high`, the confidence interval of `difference`; None below MIN_INPUTS
    high: float | None
    wins: int
    ties: int
    losses: int
    p: float
    p_holm: float
    winner: str | None  # None unless `p_holm` is at most ALPHA, which is when the interval excludes 0

    @property
    def loser(self) -> str | None:
        return {self.first: self.second, self.second: self.first, None: None}[self.winner]


def estimate_standard_error(values: np.ndarray, shifts: np.ndarray) -> float:
    """Estimate the standard error of the mean of `values`, clustered two ways: by input and by document.

    shifts: [input, group], the change in each input's value when a jackknife group of documents is deleted.
    """
    input_count, group_count = shifts.shape
    input_variance = values.var(ddof=1) / input_count
    document_variance = (group_count - 1) * shifts.mean(0).var()
    # Both variances include the noise of documents within a single input, so the sum counts it twice.
    intersection = (group_count - 1) * shifts.var(1).sum() / input_count**2
    return math.sqrt(max(input_variance + document_variance - intersection, input_variance, document_variance))


def adjust_holm(p_values: Sequence[float]) -> list[float]:
    """Return the p-values adjusted by Holm's step-down procedure."""
    order = np.argsort(p_values, kind="stable")
    adjusted_p_values = np.empty(len(order))
    adjusted_p_values[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return adjusted_p_values.clip(max=1).tolist()


def round_score(value: float) -> float:
    return round(float(value), 12) + 0.0


def run_paired_tests(
    values: Mapping[str, np.ndarray], shifts: Mapping[str, np.ndarray], higher_is_better: bool = True
) -> list[PairedTest]:
    """Test every pair of names, as one family. Each name's arrays are as for `estimate_standard_error`."""
    pairs = list(combinations(values, 2))
    if not pairs:
        return []
    differences = np.round([values[first] - values[second] for first, second in pairs], COMPARISON_DECIMALS)
    means, degrees_of_freedom = differences.mean(1), min(shifts[pairs[0][0]].shape) - 1
    standard_errors, p_values = np.full(len(pairs), np.inf), np.ones(len(pairs))
    if differences.shape[1] >= MIN_INPUTS:
        for index, (first, second) in enumerate(pairs):
            standard_errors[index] = estimate_standard_error(differences[index], shifts[first] - shifts[second])
        p_values = 2 * special.stdtr(
            degrees_of_freedom, -abs(means) / standard_errors.clip(min=10.0**-COMPARISON_DECIMALS)
        )
    adjusted_p_values = adjust_holm(p_values.tolist())
    # At the level where Holm's procedure stops, exactly the significant pairs have intervals that exclude 0.
    alpha = ALPHA / max(sum(p_holm > ALPHA for p_holm in adjusted_p_values), 1)
    margins = special.stdtrit(degrees_of_freedom, 1 - alpha / 2) * standard_errors
    improvements, tests = differences if higher_is_better else -differences, []
    for pair, mean, margin, improvement, p, p_holm in zip(
        pairs, means, margins, improvements, p_values, adjusted_p_values, strict=True
    ):
        wins, ties, losses = (
            int(np.count_nonzero(outcome)) for outcome in (improvement > 0, improvement == 0, improvement < 0)
        )
        low, high = (round_score(mean - margin), round_score(mean + margin)) if math.isfinite(margin) else (None, None)
        winner = pair[int(improvement.mean() < 0)] if p_holm <= ALPHA else None
        tests.append(
            PairedTest(pair[0], pair[1], round_score(mean), low, high, wins, ties, losses, float(p), p_holm, winner)
        )
    return tests
