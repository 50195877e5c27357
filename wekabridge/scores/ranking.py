"""Ranking across corpora as Demšar (2006) advises: Friedman's test, and Nemenyi's critical difference."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wekabridge.scores.significance import ALPHA, COMPARISON_DECIMALS

_MAX_PERMUTATIONS = 20_000


@dataclass(frozen=True)
class FriedmanResult:
    ranks: dict[str, float]  # each name's mean rank, best first; 1 is the best possible
    corpus_count: int
    statistic: float  # chi-square, corrected for ties
    p: float  # from permuting the ranks within each corpus
    p_chi_square: float  # the asymptotic approximation, which needs many corpora
    critical_difference: float

    @property
    def is_significant(self) -> bool:
        return self.p <= ALPHA

    @property
    def min_corpus_count(self) -> int:
        """The fewest corpora for which identical rankings give a significant result."""
        return 1 + math.ceil(math.log(1 / ALPHA) / math.log(math.factorial(len(self.ranks))))

    def is_pair_significant(self, first: str, second: str) -> bool:
        return self.is_significant and abs(self.ranks[first] - self.ranks[second]) >= self.critical_difference

    @property
    def groups(self) -> list[list[str]]:
        """The maximal runs of consecutive names in the ranking with no significant pairwise difference."""
        names = list(self.ranks)
        groups: list[list[str]] = []
        for start, name in enumerate(names):
            group = [other for other in names[start:] if not self.is_pair_significant(name, other)]
            if len(group) > 1 and not (groups and group[-1] in groups[-1]):
                groups.append(group)
        return groups


def run_friedman_test(values: Mapping[str, Sequence[float]], higher_is_better: bool = True) -> FriedmanResult:
    """Rank the names in `values`: at least two, each with a value for the same two or more corpora, in order."""
    from scipy import stats

    table = np.round(list(values.values()), COMPARISON_DECIMALS)
    ranks = stats.rankdata(-table if higher_is_better else table, axis=0)
    name_count, corpus_count = ranks.shape
    centred = ranks - (name_count + 1) / 2

    def compute_chi_square(*rows: np.ndarray, axis: int = -1) -> np.ndarray:
        return (name_count - 1) * np.square(np.sum(rows, axis)).sum(0) / (np.square(centred).sum() or 1)

    # The test is exact up to _MAX_PERMUTATIONS. Beyond that, permutations are sampled with a fixed seed.
    test = stats.permutation_test(
        centred,
        compute_chi_square,
        permutation_type="samples",
        n_resamples=_MAX_PERMUTATIONS,
        alternative="greater",
        random_state=0,
    )
    statistic = float(test.statistic)
    critical_range = stats.studentized_range.ppf(1 - ALPHA, name_count, np.inf)
    return FriedmanResult(
        dict(sorted(zip(values, ranks.mean(1).tolist(), strict=True), key=lambda item: item[1])),
        corpus_count,
        statistic,
        float(test.pvalue),
        float(stats.chi2.sf(statistic, name_count - 1)),
        float(critical_range * math.sqrt(name_count * (name_count + 1) / (12 * corpus_count))),
    )
