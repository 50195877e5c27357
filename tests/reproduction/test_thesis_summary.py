from itertools import permutations
from statistics import fmean

import pytest

from wekabridge.reproduction.thesis_summary import Baselines, ValueComparison, compute_baselines, describe_baselines
from wekabridge.reproduction.variants import Estimate, ThesisVariant

VARIANT = ThesisVariant("7.3", "computed", "purity", "mean")
CELLS = [  # corpus, measure, published, lower, upper
    ("a", "cosine", 0.2, 0.1, 0.3),
    ("a", "euclidean", 0.3, 0.3, 0.5),
    ("a", "ts-ss", 0.4, 0.2, 0.6),
    ("b", "cosine", 0.6, 0.6, 0.9),
    ("b", "euclidean", 0.7, 0.0, 0.1),
    ("b", "ts-ss", 0.8, 0.6, 0.8),
]


def test_baselines_match_their_definitions():
    comparisons = [
        ValueComparison(corpus, measure, VARIANT, published, Estimate(lower, lower, upper, None))
        for corpus, measure, published, lower, upper in CELLS
    ]
    other_comparison = comparisons[0]._replace(variant=VARIANT._replace(pool="printed"), published=0.9)
    shuffled_count = fmean(
        sum(lower <= value <= upper for value, (*_, lower, upper) in zip(values, CELLS, strict=True))
        for values in permutations(cell[2] for cell in CELLS)
    )
    expected = (4, 2, shuffled_count, 0.5, 1.4 / 6)
    assert compute_baselines([*comparisons, other_comparison], VARIANT) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("match_count", "swapped_counts", "shows_level", "denies_ranking"),
    [(10, [10], True, True), (10, [4], True, False), (10, [9, 11], True, False), (6, [6, 7], False, True)],
)
def test_conclusion_depends_on_the_baselines(match_count, swapped_counts, shows_level, denies_ranking):
    text = describe_baselines(match_count, 12, [Baselines(count, 3, 2.5, 0.7, 0.2) for count in swapped_counts])
    assert f"recover {' to '.join(map(str, swapped_counts))} with" in text
    assert ("shows that the level" in text, "nothing about the ranking" in text) == (shows_level, denies_ranking)
