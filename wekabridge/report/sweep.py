"""The report sections of a sweep: rank stability under each factor, and Friedman's test across corpora."""

from dataclasses import replace
from enum import StrEnum
from itertools import combinations

from wekabridge.experiment.comparison import Comparison, build_paired_tests_table, describe_averaging, format_p_value
from wekabridge.experiment.score_table import FACTOR_NOUNS, ScoreAggregation, ScoreTable
from wekabridge.presentation import Cell, FigureBlock, TableBlock
from wekabridge.presentation.tables import Format
from wekabridge.report.blocks import Block, Section, collapse_long_table
from wekabridge.report.scores import MAX_CHART_ROWS, build_dot_chart, get_factor_headings, get_primary_aggregation


class RankStability(StrEnum):
    """How a ranking responds to a change of factor level, ordered from most to least stable."""

    SAME_ORDER = "same order"
    SAME_BEST = "same best"
    BEST_CHANGES = "best changes"
    REVERSES = "reverses"


def _split_by_level(score_table: ScoreTable, score: str, factor: str) -> dict[tuple[str, ...], ScoreTable]:
    """Split `score_table` by corpus and by the level of `factor`."""
    return score_table.split_with_score(score, *_get_grouping_factors(score_table, factor))


def _get_grouping_factors(score_table: ScoreTable, factor: str) -> list[str]:
    return [key for key in score_table.get_other_factors() if key in ("corpus", factor)]


def get_rank_stability(score_table: ScoreTable, aggregation: ScoreAggregation, factor: str) -> RankStability | None:
    """Return the least stable outcome over all pairs of levels of `factor`, or None if no pair has rankings."""
    if factor not in score_table.get_other_factors(aggregation.score):
        return None
    subsets = _split_by_level(score_table, aggregation.score, factor)
    ranked = {key: subset for key, subset in subsets.items() if len(subset.get_paired_levels(aggregation.score)) > 1}
    # Compare the levels of a factor other than corpus only within the same corpus.
    outcomes = [
        _compare_rankings(ranked[first], ranked[second], aggregation)
        for first, second in combinations(ranked, 2)
        if first[:-1] == second[:-1]
    ]
    return max(outcomes, key=list(RankStability).index, default=None)


def _compare_rankings(first: ScoreTable, second: ScoreTable, aggregation: ScoreAggregation) -> RankStability:
    first_wins, second_wins = (
        {(test.winner, test.loser) for test in subset.get_paired_tests(aggregation) if test.winner}
        for subset in (first, second)
    )
    if any((loser, winner) in second_wins for winner, loser in first_wins):
        return RankStability.REVERSES
    shared = set(first.get_paired_levels(aggregation.score)) & set(second.get_paired_levels(aggregation.score))
    first_order, second_order = (
        [tied for names in subset.rank_levels(aggregation) if (tied := shared & {*names})] for subset in (first, second)
    )
    if first_order == second_order:
        return RankStability.SAME_ORDER
    return RankStability.SAME_BEST if first_order[0] & second_order[0] else RankStability.BEST_CHANGES


def build_stability_section(score_table: ScoreTable) -> Section:
    primary, factors = get_primary_aggregation(score_table), score_table.get_other_factors()
    rows: list[list[Cell]] = [
        [aggregation.heading, *(get_rank_stability(score_table, aggregation, factor) for factor in factors)]
        for aggregation in map(score_table.get_aggregation, score_table.scores)
    ]
    note = (
        f"“Same order” and “same best” compare the means of the {score_table.level_noun[1]}. "
        f"“Best changes” may be noise, "
        "whereas “reverses” means that some pair differs significantly in opposite directions."
    )
    caption = "What becomes of the ranking when each factor changes"
    blocks: list[Block] = [TableBlock("survival", caption, ["Score", *get_factor_headings(factors)], rows, note)]
    factors = score_table.get_other_factors(primary.score)
    charts = [
        build_dot_chart(
            f"{primary.heading} by {FACTOR_NOUNS[factor][0]}",
            _split_by_level(score_table, primary.score, factor),
            primary,
        )
        for factor in factors
    ]
    if charts := [chart for chart in charts if len(chart.categories) * len(chart.series) <= MAX_CHART_ROWS]:
        caption = f"{primary.heading} under each level of each factor, averaged over {score_table.input_noun[1]}"
        has_other_factors = len(set(factors) - {"corpus"}) > 1 or ("corpus" in factors and len(factors) > 1)
        caption += " and over the factors that a heading does not name" if has_other_factors else ""
        blocks.append(FigureBlock("factors", f"{caption}. Axes need not start at zero.", charts))
    blocks += [collapse_long_table(_build_ranking_table(score_table, primary, factor)) for factor in factors]
    return Section("Does the ranking hold?", [], blocks)


def _build_ranking_table(score_table: ScoreTable, aggregation: ScoreAggregation, factor: str) -> TableBlock:
    subsets, names = _split_by_level(score_table, aggregation.score, factor), score_table.get_levels(score_table.by)
    key_columns = get_factor_headings(_get_grouping_factors(score_table, factor))
    rows: list[list[Cell]] = []
    bold_cells = set()
    for levels, subset in subsets.items():
        if len(order := subset.rank_levels(aggregation)) > 1:
            bold_cells |= {(len(rows), len(key_columns) + names.index(name)) for name in order[0]}
        means, extremes = subset.get_means(aggregation), subset.get_significant_extremes(aggregation)
        rows.append([*levels, *map(means.get, names), *(name or "none" for name in extremes)])
    caption = f"{aggregation.heading} by {FACTOR_NOUNS[factor][0]}, averaged over {score_table.input_noun[1]}"
    columns = [*key_columns, *names, "Significantly best", "Significantly worst"]
    note = max((describe_averaging(subset, aggregation.score) for subset in subsets.values()), key=len)
    return TableBlock(f"by-{factor.replace('_', '-')}", caption, columns, rows, note, bold=bold_cells)


def build_factor_test_tables(score_table: ScoreTable) -> list[Block]:
    """Build paired-test tables between the levels of each other factor, such as two weightings."""
    blocks: list[Block] = []
    for factor in score_table.get_other_factors():
        if factor != "corpus" and (factor_table := replace(score_table, by=factor)).scores:
            aggregation = get_primary_aggregation(factor_table)
            subject = f"the {FACTOR_NOUNS[factor][1]}, on {aggregation.title}"
            if factor in score_table.get_other_factors(aggregation.score):
                table = build_paired_tests_table(
                    factor_table, [aggregation], f"tests-{factor.replace('_', '-')}", subject
                )
                blocks += [collapse_long_table(table)] if table.rows else []
    return blocks


def build_corpora_section(score_table: ScoreTable) -> Section | None:
    comparison = Comparison(score_table, get_primary_aggregation(score_table))
    if not (diagram := comparison.build_rank_diagram()):
        return None
    names = score_table.get_levels(score_table.by)
    rows: list[list[Cell]] = [
        [
            aggregation.heading,
            ranking.corpus_count,
            *map(ranking.ranks.get, names),
            ranking.statistic,
            ranking.p,
            ranking.critical_difference,
        ]
        for aggregation in map(score_table.get_aggregation, score_table.scores)
        if (ranking := score_table.get_friedman_test(aggregation))
    ]
    columns = ["Score", "Corpora", *names, "Chi-square", "p", "Critical difference"]
    note = (
        "Rank 1 is the best. p comes from permuting the ranks, since the chi-square approximation needs many corpora."
    )
    formats: dict[str, Format] = {**dict.fromkeys(columns, ".2f"), "p": format_p_value}
    table = TableBlock(
        "friedman", "Mean ranks across corpora, with Friedman's test", columns, rows, note, formats=formats
    )
    caption = (
        f"Mean ranks over the corpora, where 1 is the best. A bar joins {score_table.level_noun[1]} that the tests "
        "cannot tell apart, which does not show that they are equally good."
    )
    averaged = score_table.describe_averaged_factors(comparison.aggregation.score)
    introduction = (
        f"Here each corpus counts once. It ranks the {score_table.level_noun[1]} by their means over its "
        f"{score_table.input_noun[1]}{f' and over {averaged}' if averaged else ''}. "
        "A few corpora can show only a large and steady difference."
    )
    figure = FigureBlock("critical-difference", caption, [diagram])
    return Section("Across corpora", [f"{introduction} {comparison.describe_across_corpora()}"], [figure, table])
