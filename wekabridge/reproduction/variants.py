"""Estimate the thesis's Tables 7.1 to 7.4 and 7.6 under each variant of its method, with 95% resampling intervals.

The thesis does not specify its keyword pool, its purity score or how it aggregates runs. A variant is one combination
of these choices. The report calls it a "reading", and calls an interval a "range".
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from wekabridge.experiment.settings import THESIS_MEASURES
from wekabridge.scores import CATALOGUE
from wekabridge.scores.partitions import PURITIES
from wekabridge.utils.randomness import create_rng

# The number of queries that the thesis averaged over, by corpus.
THESIS_QUERY_COUNTS = {"20newsgroups": 20, "7sectors": 10, "webkb": 10, "classic4": 10, "tweets": 10}
TABLE_TITLES = {
    "7.3": "purity",
    "7.4": "deviation of purity",
    "7.1": "uniqueness",
    "7.2": "booleans",
    "7.6": "gapscore",
}
_MIN_RESAMPLE_COUNT = 10_000

# Maps a statistic over seeds ("max", "mean", "deviation"), or "seeds" for their count, to an array [resample, query].
StatisticGetter = Callable[[str], np.ndarray]


def _compute_total_deviation(get_statistic: StatisticGetter) -> np.ndarray:
    """Compute the standard deviation of all runs from the within-query and between-query sums of squares."""
    seed_counts, means = get_statistic("seeds"), get_statistic("mean")
    within = (seed_counts - 1) * get_statistic("deviation") ** 2
    between = seed_counts * (means - means.mean(axis=1, keepdims=True)) ** 2
    return np.sqrt((within + between).sum(axis=1) / (seed_counts.sum(axis=1) - 1))


# Each function reduces the runs of several queries to one value per resample.
AGGREGATIONS: dict[str, Callable[[StatisticGetter], np.ndarray]] = {
    "best seed": lambda get_statistic: get_statistic("max").mean(axis=1),
    "best run": lambda get_statistic: get_statistic("max").max(axis=1),
    "mean": lambda get_statistic: get_statistic("mean").mean(axis=1),
    "over seeds": lambda get_statistic: get_statistic("deviation").mean(axis=1),
    "over all runs": _compute_total_deviation,
}


class ThesisVariant(NamedTuple):
    """One way to recompute one of the thesis's tables."""

    table_number: str
    pool: str
    score: str
    aggregation: str  # a key of AGGREGATIONS

    @property
    def statistic_label(self) -> str:
        title = CATALOGUE[self.score].title
        return f"{title}, {self.aggregation}" if self.score in PURITIES else title

    def __str__(self) -> str:
        return f"{self.pool} keywords, {self.statistic_label}"


def list_variants(pool: str) -> list[ThesisVariant]:
    """List the variants for `pool`. They are fixed in advance: do not add or remove one because of its fit."""
    return [
        *(ThesisVariant("7.3", pool, score, name) for score in PURITIES for name in ("best seed", "best run", "mean")),
        *(ThesisVariant("7.4", pool, score, name) for score in PURITIES for name in ("over seeds", "over all runs")),
        ThesisVariant("7.1", pool, "uniqueness", "mean"),
        ThesisVariant("7.1", pool, "row_uniqueness", "mean"),
        ThesisVariant("7.2", pool, "booleans", "mean"),
        ThesisVariant("7.6", pool, "gapscore", "mean"),
    ]


class Estimate(NamedTuple):
    """The mean and central 95% interval of a statistic, over resamples of as many queries as the thesis used."""

    mean: float
    lower: float
    upper: float
    chance_level: float | None

    def contains_value(self, value: float) -> bool:
        return self.lower <= value <= self.upper

    @classmethod
    def from_resamples(cls, values: np.ndarray, chance_values: np.ndarray | None) -> "Estimate":
        # Round, so that floating-point summation order does not break ties.
        mean, lower, upper = np.round([values.mean(), *np.quantile(values, [0.025, 0.975])], 9).tolist()
        return cls(mean, lower, upper, None if chance_values is None else round(float(chance_values.mean()), 9))


@dataclass(frozen=True)
class VariantResult:
    """One corpus's row of a table, recomputed under one variant."""

    corpus: str
    variant: ThesisVariant
    estimates: dict[str, Estimate]  # by measure
    margin: Estimate  # TS-SS minus the maximum of the other two measures, on the same queries

    @property
    def mean_by_measure(self) -> dict[str, float]:
        return {measure: estimate.mean for measure, estimate in self.estimates.items()}


def evaluate_variants(
    corpus: str, pool: str, spread: pl.DataFrame, matrices: pl.DataFrame, random_state: int
) -> Iterator[VariantResult]:
    """Yield a result for each variant whose score is in an experiment's `spread` or `matrices` table."""
    query_count, sample_size = matrices["input"].n_unique(), THESIS_QUERY_COUNTS[corpus]
    # Balanced resampling: every query occurs equally often, so the mean over resamples equals the mean over queries.
    query_indices = np.tile(np.arange(query_count), sample_size * -(-_MIN_RESAMPLE_COUNT // query_count))
    resamples = create_rng(random_state, "ranges").permutation(query_indices).reshape(-1, sample_size)

    def aggregate_resamples(variant: ThesisVariant, measure: str, by_chance: bool) -> np.ndarray | None:
        if variant.score in PURITIES:
            rows = spread.filter(measure=measure, score=variant.score).sort("input")
            columns = {name: f"chance_{name}" if by_chance else name for name in ("max", "mean", "deviation")}
        else:
            rows = matrices.filter(measure=measure).sort("input")
            columns = {"mean": "same_class_pairs" if by_chance else variant.score}
        if rows.is_empty() or (by_chance and variant.score not in (*PURITIES, "gapscore")):
            return None
        values = AGGREGATIONS[variant.aggregation](
            lambda name: rows[columns.get(name, name)].cast(float).to_numpy()[resamples]
        )
        return None if np.isnan(values).any() else values

    for variant in list_variants(pool):
        observed, chance = (
            [aggregate_resamples(variant, measure, by_chance) for measure in THESIS_MEASURES]
            for by_chance in (False, True)
        )
        if (margins := _compute_margins(observed)) is not None:
            estimates = dict(zip(THESIS_MEASURES, map(Estimate.from_resamples, observed, chance), strict=True))  # type: ignore[arg-type]
            yield VariantResult(corpus, variant, estimates, Estimate.from_resamples(margins, _compute_margins(chance)))


def _compute_margins(values_by_measure: list) -> np.ndarray | None:
    *baselines, ts_ss = values_by_measure
    return None if ts_ss is None else ts_ss - np.max(baselines, axis=0)
