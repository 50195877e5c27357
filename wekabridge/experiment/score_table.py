"""An experiment's scores, paired across the levels of one factor so that each input counts once."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial, wraps
from itertools import chain
from statistics import fmean
from typing import Any, Self, TypeVar, cast

import numpy as np
import polars as pl

from wekabridge.experiment.corpus_groups import group_corpora
from wekabridge.experiment.grouping import group_by_key
from wekabridge.experiment.model import Case
from wekabridge.experiment.plan import Plan
from wekabridge.experiment.store import Store
from wekabridge.experiment.tabulation import get_key_columns
from wekabridge.presentation import capitalize_first, format_list
from wekabridge.scores import CATALOGUE, get_chance_scores, get_scores, partitions
from wekabridge.scores.ranking import FriedmanResult, run_friedman_test
from wekabridge.scores.significance import COMPARISON_DECIMALS, MIN_INPUTS, PairedTest, round_score, run_paired_tests
from wekabridge.scores.spread import JACKKNIFE_GROUP_COUNT, SPREAD_COLUMNS, assign_jackknife_groups, compute_jackknife
from wekabridge.utils.forking import check_polars_usable
from wekabridge.utils.messages import format_count
from wekabridge.utils.threads import map_in_threads

# The term for a level of each factor, in the singular and the plural.
FACTOR_NOUNS = {
    "corpus": ("corpus", "corpora"),
    "measure": ("measure", "measures"),
    "weighting": ("weighting", "weightings"),
    "clusterer": ("clusterer", "clusterers"),
    "n_clusters": ("value of N", "values of N"),
}
Replicates = Mapping[tuple[str, str], np.ndarray]  # by score and statistic over seeds: a value for each jackknife group
F = TypeVar("F", bound=Callable[..., Any])


def is_affected_by(score: str, factor: str) -> bool:
    """A matrix score does not depend on how the matrix is clustered."""
    return CATALOGUE[score].subject == "clustering" or factor not in ("clusterer", "n_clusters")


def format_level(factor: str, level: object) -> str:
    if factor == "n_clusters":
        return f"N = {level}" if level else "default N"
    return "as given" if level is None else str(level)


def get_level_names(case: Case) -> dict[str, str]:
    levels = {"corpus": case.input.corpus, **case.condition.levels}
    return {factor: format_level(factor, level) for factor, level in levels.items()}


@dataclass(frozen=True)
class ScoreAggregation:
    """A rule that reduces a case's runs to one number."""

    score: str
    statistic: str = "mean"  # over seeds: a column of `Results.spread`, "best" or "worst"
    above_chance: bool = False

    @property
    def sign(self) -> int:
        return CATALOGUE[self.score].sign

    @property
    def column(self) -> str:
        worst, best = ("min", "max")[:: self.sign]
        return {"worst": worst, "best": best}.get(self.statistic, self.statistic)

    @property
    def title(self) -> str:
        return CATALOGUE[self.score].title + (" above chance" if self.above_chance else "")

    @property
    def heading(self) -> str:
        return capitalize_first(self.title)

    @property
    def expression(self) -> pl.Expr:
        """Evaluates to NaN where there is no value, as for the standard deviation of one run."""
        value = pl.col(self.column)
        return (value - pl.col(f"chance_{self.column}") if self.above_chance else value).fill_null(math.nan)


def _compute_replicates(store: Store) -> list[Replicates]:
    """Compute the jackknife replicates of each case of the plan."""
    members_by_input = {input_: store.load_members(input_) for input_ in store.plan.inputs}
    groups = {input_: assign_jackknife_groups(members.ids) for input_, members in members_by_input.items()}

    def compute_case(case: Case) -> Replicates:
        labels, runs = members_by_input[case.input].labels, list(store.load_assignments(case).values())
        record = store.load_matrix_scores(case)
        replicates = {
            (score, "mean"): np.array(record[f"{score}_replicates"])
            for score in get_chance_scores("matrix")
            if record.get(score) is not None
        }
        if not labels or not runs:
            return replicates
        scores = compute_jackknife(np.array(runs), partitions.encode_labels(labels)[1], groups[case.input])
        values = np.array(list(scores.values()))
        statistics = {"min": values.min(2), "mean": values.mean(2), "max": values.max(2)}
        return replicates | {
            (score, name): rows[index] for name, rows in statistics.items() for index, score in enumerate(scores)
        }

    return list(map_in_threads(compute_case, store.plan.cases))


def _describe_query_caveat(plan: Plan) -> str:
    """Return the caveat for a finding that is based on queries, or "" for other inputs."""
    if not (sizes := sorted({len(input_.terms) for input_ in plan.inputs if input_.terms})):
        return ""
    terms = format_count(sizes[0], "word") if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]} words"
    return (
        f"The finding rests on queries of {terms}, which reduce each document to those words. Measures can rank quite "
        "differently on whole documents: to compare them there, run with --samples 20 (in Python, samples=20)."
    )


def _memoize(method: F) -> F:
    """Cache results in the table itself, because `functools.cache` would keep every table alive."""

    @wraps(method)
    def get_result(table: "ScoreTable", *arguments: Any) -> Any:
        if (key := (method.__name__, *arguments)) not in table._cache:
            table._cache[key] = method(table, *arguments)
        return table._cache[key]

    return cast(F, get_result)


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """Scores for comparing the levels of the factor `by`, which are the measures by default.

    A setting is an input with one level of each other factor. It is included only once every level of `by` has
    finished it, so the values stay paired in an incomplete directory. Settings are averaged within each input, since
    they share its documents. Means and paired tests need a single corpus, which `split` provides. `get_friedman_test`
    compares across corpora.

    `frame` has a row for each case and score: `case` (its index), `input`, the factors and SPREAD_COLUMNS.
    An unfinished case has one row, whose `score` is null.
    """

    frame: pl.DataFrame
    get_replicates: Callable[[], Sequence[Replicates]]  # by case index; lazy, since only paired tests need them
    input_noun: tuple[str, str] = ("query", "queries")
    by: str = "measure"
    get_corpus_groups: Callable[[], list[list[str]]] = list  # see `group_corpora`; lazy, since it loads the corpora
    caveat: str = ""
    _cache: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_tables(cls, store: Store, spread: pl.DataFrame, matrices: pl.DataFrame, summary: pl.DataFrame) -> Self:
        check_polars_usable()
        plan = store.plan
        cases = pl.DataFrame(
            get_key_columns(case) | get_level_names(case) | {"case": index, "seeds": len(case.seeds)}
            for index, case in enumerate(plan.cases)
        )
        matrix_scores = pl.concat(
            matrices.select(
                "matrix",
                score=pl.lit(name),
                mean=pl.col(name).cast(float),
                chance_mean=pl.col(f"{name}_chance") if score.has_chance_level else pl.lit(None, pl.Float64),
            )
            for name, score in get_scores("matrix").items()
        ).join(summary, "score", how="semi", maintain_order="left")  # `summary` omits a score that some matrices lack.
        keys = ["input", "condition", "seeds"]
        finished = [
            cases.join(spread.select(*keys, *SPREAD_COLUMNS), keys).select("case", *SPREAD_COLUMNS),
            cases.join(matrix_scores.drop_nulls("mean"), "matrix").select("case", "score", "mean", "chance_mean"),
        ]
        frame = cases.select("case", "input", *FACTOR_NOUNS).join(
            pl.concat(finished, how="diagonal"), "case", how="left", maintain_order="left_right"
        )
        get_replicates = cache(partial(_compute_replicates, store))
        get_groups, caveat = cache(partial(group_corpora, store)), _describe_query_caveat(plan)
        return cls(frame, get_replicates, plan.input_noun, get_corpus_groups=get_groups, caveat=caveat)

    @_memoize
    def split(self, *factors: str) -> dict[tuple[str, ...], Self]:
        """Partition into one table for each combination of the factors' levels."""
        frames = self.frame.partition_by(*factors, as_dict=True) if factors else {(): self.frame}
        return {key: replace(self, frame=frame) for key, frame in frames.items()}

    def split_with_score(self, score: str, *factors: str) -> dict[tuple[str, ...], Self]:
        """Like `split`, but keep only the tables that have values of `score`."""
        return {key: table for key, table in self.split(*factors).items() if table.get_paired_levels(score)}

    def get_levels(self, factor: str) -> list[str]:
        return [level for (level,) in self.split(factor)]

    def get_other_factors(self, score: str | None = None) -> list[str]:
        """List the factors other than `by` that have several levels and affect `score`, or by default any score."""
        scores = [score] if score else self.scores
        return [
            factor
            for factor in FACTOR_NOUNS
            if factor != self.by
            and len(self.split(factor)) > 1
            and any(is_affected_by(name, factor) for name in scores)
        ]

    @property
    def level_noun(self) -> tuple[str, str]:
        return FACTOR_NOUNS[self.by]

    @cached_property
    def scores(self) -> list[str]:
        """The scores that can rank the levels, and that at least one corpus has."""
        return [
            name
            for name, score in CATALOGUE.items()
            if score.better and is_affected_by(name, self.by) and self.split_with_score(name, "corpus")
        ]

    def get_aggregation(self, score: str, statistic: str = "mean") -> ScoreAggregation:
        """Return the default: the score minus its chance level, except for a custom score that ignores labels."""
        rows = self._select_paired(score)
        ignores_labels = ((rows["mean"] - rows["chance_mean"]).abs() < 10.0**-COMPARISON_DECIMALS).all()
        is_custom = CATALOGUE[score].function.__module__ != partitions.__name__
        return ScoreAggregation(
            score, statistic, CATALOGUE[score].has_chance_level and not (is_custom and ignores_labels)
        )

    @_memoize
    def _select_paired(self, score: str) -> pl.DataFrame:
        """Select the rows of the settings that every level has finished.

        A level with no finished setting, such as a measure that failed, is ignored. It would exclude every row.
        """
        setting = ["input", *(factor for factor in FACTOR_NOUNS if factor != self.by)]
        level_count = pl.col(self.by).n_unique()
        return self.frame.filter(score=score).filter(level_count.over(setting) == level_count)

    def is_finished(self, score: str) -> bool:
        return self._select_paired(score).height == self.frame["case"].n_unique()

    def get_paired_inputs(self, score: str) -> list[str]:
        return list(dict.fromkeys(self._select_paired(score)["input"].to_list()))

    def get_paired_levels(self, score: str) -> list[str]:
        """List the levels that can be compared on `score`."""
        return list(dict.fromkeys(self._select_paired(score)[self.by].to_list()))

    def describe_averaged_factors(self, score: str) -> str:
        """Describe what each input's value averages over, such as "2 weightings and 3 values of N", or return ""."""
        by_input = self._select_paired(score).group_by("input").agg(pl.col(*FACTOR_NOUNS).n_unique())
        level_counts = by_input.max().row(0, named=True)
        factors = (factor for factor in self.get_other_factors(score) if (level_counts[factor] or 0) > 1)
        return format_list([format_count(level_counts[factor], *FACTOR_NOUNS[factor]) for factor in factors])

    def _average_settings(self, score: str, values: np.ndarray) -> dict[str, np.ndarray]:
        """For each level, average `values` within each input. `values` has an entry for each paired row."""
        if len(self.split("corpus")) > 1:
            raise ValueError("The inputs of different corpora cannot be pooled. Split the table by corpus.")
        if ("groups", score) not in self._cache:
            rows = self._select_paired(score).with_row_index().group_by(self.by, "input", maintain_order=True)
            self._cache["groups", score] = rows.agg("index").group_by(self.by, maintain_order=True).agg("index").rows()
        return {
            level: np.array([values[indices].sum(0) / len(indices) for indices in inputs])
            for level, inputs in self._cache["groups", score]
        }

    @_memoize
    def get_values(self, aggregation: ScoreAggregation) -> dict[str, np.ndarray]:
        """For each level, return one value for each input."""
        values = self._select_paired(aggregation.score).select(aggregation.expression).to_series().to_numpy()
        return self._average_settings(aggregation.score, values)

    def get_shifts(self, aggregation: ScoreAggregation) -> dict[str, np.ndarray]:
        """For each level, return the jackknife replicates minus the full value, by [input, group].

        They are 0 for a matrix score without a chance level, because neither replicates nor the matrix are stored.
        """
        score, column = aggregation.score, aggregation.column
        rows = self._select_paired(score)
        shifts = np.zeros((rows.height, JACKKNIFE_GROUP_COUNT))
        if (CATALOGUE[score].subject == "clustering" or CATALOGUE[score].has_chance_level) and self.is_testable(score):
            replicates = np.array([self.get_replicates()[case][score, column] for case in rows["case"]])
            shifts = np.nan_to_num(replicates - rows[column].to_numpy()[:, None], posinf=0, neginf=0)
        return self._average_settings(score, shifts)

    def get_means(self, aggregation: ScoreAggregation) -> dict[str, float]:
        means = {level: round_score(values.mean()) for level, values in self.get_values(aggregation).items()}
        return {level: mean for level, mean in means.items() if not math.isnan(mean)}

    def get_chance_levels(self, aggregation: ScoreAggregation) -> dict[str, float]:
        """Return the mean chance value for each level, or {} if the score has none."""
        chance = ScoreAggregation(aggregation.score, f"chance_{aggregation.column}")
        return self.get_means(chance) if CATALOGUE[aggregation.score].has_chance_level else {}

    def rank_levels(self, aggregation: ScoreAggregation) -> list[list[str]]:
        """Sort the levels from the best mean to the worst. Tied levels share a list."""
        keys = {
            level: round(aggregation.sign * mean, COMPARISON_DECIMALS)
            for level, mean in self.get_means(aggregation).items()
        }
        return [[level for level in keys if keys[level] == key] for key in sorted(set(keys.values()), reverse=True)]

    def get_best_levels(self, aggregation: ScoreAggregation) -> list[str]:
        return self.rank_levels(aggregation)[0]

    def is_testable(self, score: str) -> bool:
        return len(self.get_paired_inputs(score)) >= MIN_INPUTS

    @_memoize
    def get_paired_tests(self, aggregation: ScoreAggregation) -> list[PairedTest]:
        return run_paired_tests(self.get_values(aggregation), self.get_shifts(aggregation), aggregation.sign > 0)

    def get_significantly_worse(self, level: str, aggregation: ScoreAggregation) -> list[str]:
        """List the levels that are significantly worse than `level`."""
        return [
            test.loser for test in self.get_paired_tests(aggregation) if test.winner == level and test.loser is not None
        ]

    def get_significant_extremes(self, aggregation: ScoreAggregation) -> tuple[str | None, str | None]:
        """Return the level that is significantly better than all others, and the one that is significantly worse."""
        tests, levels = self.get_paired_tests(aggregation), self.get_paired_levels(aggregation.score)
        best, worst = (
            next((level for level in levels if tests and outcomes.count(level) == len(levels) - 1), None)
            for outcomes in ([test.winner for test in tests], [test.loser for test in tests])
        )
        return best, worst

    @_memoize
    def get_friedman_test(self, aggregation: ScoreAggregation) -> FriedmanResult | None:
        """Run Friedman's test on the corpora's means. It needs two corpora, and two levels that all corpora have.

        Representations of the same documents count as one corpus with the average of their means.
        """
        group_names = {name: group[0] for group in self.get_corpus_groups() for name in group}
        groups = group_by_key(
            (group_names.get(corpus, corpus), table.get_means(aggregation))
            for (corpus,), table in self.split_with_score(aggregation.score, "corpus").items()
        ).values()
        levels = [level for level in self.get_levels(self.by) if all(level in means for means in chain(*groups))]
        values = {level: [fmean(means[level] for means in group) for group in groups] for level in levels}
        return run_friedman_test(values, aggregation.sign > 0) if len(groups) > 1 and len(levels) > 1 else None
