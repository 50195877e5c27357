"""The report sections on each condition's scores, their spread over seeds, and the paired tests."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from wekabridge.experiment.comparison import Comparison, build_paired_tests_table, describe_insufficient_inputs
from wekabridge.experiment.score_table import FACTOR_NOUNS, ScoreAggregation, ScoreTable
from wekabridge.presentation import Cell, DotChart, FigureBlock, Series, TableBlock, capitalize_first, format_list
from wekabridge.report.blocks import Block, Section, collapse_long_table
from wekabridge.scores import CATALOGUE, get_scores
from wekabridge.scores.partitions import PURITIES
from wekabridge.scores.spread import PERMUTATION_COUNT
from wekabridge.utils.messages import format_count

MAX_CHART_ROWS = 24
_SPREAD_CHART_SCORES = ("purity", "mean_cluster_purity", "nmi")
_SPREAD_STATISTICS = {"Minimum": "min", "Mean": "mean", "Maximum": "max", "Deviation": "deviation"}


def get_primary_aggregation(score_table: ScoreTable) -> ScoreAggregation:
    """Return the aggregation by which a sweep's levels are ranked."""
    preferred = "ari" if score_table.by == "n_clusters" else "nmi"
    return score_table.get_aggregation(preferred if preferred in score_table.scores else score_table.scores[0])


def get_factor_headings(factors: Sequence[str]) -> list[str]:
    return ["N" if factor == "n_clusters" else capitalize_first(FACTOR_NOUNS[factor][0]) for factor in factors]


def split_by_other_factors(score_table: ScoreTable, score: str) -> dict[tuple[str, ...], ScoreTable]:
    """Split `score_table` by corpus and by every other factor, so that different settings are never averaged."""
    return score_table.split_with_score(score, *score_table.get_other_factors(score))


def _describe_averaging_scope(score_table: ScoreTable, score: str) -> str:
    counts = {len(subset.get_paired_inputs(score)) for subset in split_by_other_factors(score_table, score).values()}
    if counts == {1}:
        return f"on one {score_table.input_noun[0]}"
    return (
        f"averaged over "
        f"{format_count(max(counts), *score_table.input_noun) if len(counts) == 1 else score_table.input_noun[1]}"
    )


def _explain_scores(scores: Sequence[str]) -> str:
    minimized_titles = [CATALOGUE[score].title for score in scores if CATALOGUE[score].better == "lower"]
    sentences = [CATALOGUE[score].explanation for score in scores]
    return " ".join(
        [*sentences, f"Lower is better for {format_list(minimized_titles)}."] if minimized_titles else sentences
    )


def _build_score_table(
    score_table: ScoreTable, name: str, caption: str, aggregations: list[ScoreAggregation], note: str = ""
) -> Block:
    """Build a table with one row per condition, and each score's chance level in the next column."""
    first_score = aggregations[0].score
    key_columns = get_factor_headings([*score_table.get_other_factors(first_score), score_table.by])
    rows: list[list[Cell]] = []
    bold_cells = set()
    for levels, subset in split_by_other_factors(score_table, first_score).items():
        columns: dict[str, dict[str, float]] = {}
        names = subset.get_paired_levels(first_score)
        for aggregation in aggregations:
            compared = score_table.get_aggregation(aggregation.score, aggregation.statistic)
            if CATALOGUE[aggregation.score].better and len(order := subset.rank_levels(compared)) > 1:
                bold_cells |= {
                    (len(rows) + names.index(best_name), len(key_columns) + len(columns))
                    for best_name in order[0]
                    if best_name in names
                }
            columns[aggregation.heading] = subset.get_means(aggregation)
            if CATALOGUE[aggregation.score].has_chance_level:
                columns[f"{aggregation.heading} by chance"] = subset.get_chance_levels(aggregation)
        rows += [[*levels, level, *(column.get(level) for column in columns.values())] for level in names]
    note += (
        f" Bold marks the best {score_table.level_noun[0]} net of any chance level, significant or not."
        if bold_cells
        else ""
    )
    formats = {aggregation.heading: ",.1f" for aggregation in aggregations if CATALOGUE[aggregation.score].type is int}
    caption = f"{caption}, {_describe_averaging_scope(score_table, first_score)}"
    return collapse_long_table(
        TableBlock(name, caption, [*key_columns, *columns], rows, note.strip(), bold=bold_cells, formats=formats)
    )


def build_dot_chart(
    title: str,
    subsets: dict[tuple[str, ...], ScoreTable],
    value: ScoreAggregation,
    *marks: ScoreAggregation | None,
    bars: bool = False,
) -> DotChart:
    """Build a chart with one category per subset. `marks` aggregate the reference ticks, range lows and highs."""
    names = dict.fromkeys(name for subset in subsets.values() for name in subset.get_paired_levels(value.score))
    means = [
        [subset.get_means(aggregation) for subset in subsets.values()] if aggregation else []
        for aggregation in (value, *marks)
    ]
    series = [Series(name, *([level_means.get(name) for level_means in column] for column in means)) for name in names]
    return DotChart(title, [", ".join(levels) for levels in subsets], series, bars=bars)


def _build_figure_blocks(name: str, caption: str, charts: list[DotChart]) -> list[Block]:
    is_small_enough = len(charts[0].categories) * len(charts[0].series) <= MAX_CHART_ROWS
    return [FigureBlock(name, caption, charts)] if is_small_enough else []


def _filter_available(score_table: ScoreTable, scores: Iterable[str]) -> list[str]:
    return [score for score in scores if score_table.split_with_score(score, "corpus")]


def build_scores_section(
    score_table: ScoreTable, has_multiple_seeds: bool, leading_blocks: Sequence[Block] = ()
) -> Section:
    blocks = [
        *leading_blocks,
        *(_build_clustering_blocks(score_table, has_multiple_seeds) if "purity" in score_table.scores else []),
    ]
    if scores := _filter_available(score_table, get_scores("matrix")):
        score_table = replace(score_table, by="measure")
        blocks.append(
            _build_score_table(
                score_table,
                "matrix-scores",
                "The matrices",
                list(map(ScoreAggregation, scores)),
                _explain_scores(scores),
            )
        )
    return Section("Scores", [], blocks)


def _build_clustering_blocks(score_table: ScoreTable, has_multiple_seeds: bool) -> list[Block]:
    purities = _filter_available(score_table, PURITIES)
    other_scores = [
        score for score in _filter_available(score_table, get_scores("clustering")) if score not in purities
    ]
    subsets, aggregations = split_by_other_factors(score_table, "purity"), list(map(ScoreAggregation, purities))
    charts = [
        build_dot_chart(
            aggregation.heading, subsets, aggregation, ScoreAggregation(aggregation.score, "chance_mean"), bars=True
        )
        for aggregation in aggregations
    ]
    caption_suffix = ": the mean of seeds" if has_multiple_seeds else ""
    caption = (
        f"Purity{caption_suffix}, {_describe_averaging_scope(score_table, 'purity')}. "
        "Only the part of a bar beyond its tick reflects the classes."
    )
    blocks: list[Block] = [
        f"{_explain_scores(purities)} Tiny clusters are pure by luck, so each score has a chance level: its mean over "
        f"{PERMUTATION_COUNT} shuffles of the labels.",
        *_build_figure_blocks("purity", caption, charts),
        _build_score_table(score_table, "purity", f"Purity{caption_suffix}", aggregations),
    ]
    if has_multiple_seeds:
        best_seed_aggregations = [ScoreAggregation(score, "best") for score in purities]
        note = "The best seed is picked with the labels, and so is the best seed by chance."
        blocks.append(
            _build_score_table(score_table, "purity-best-seed", "Purity: the best seed", best_seed_aggregations, note)
        )
    aggregations = list(map(ScoreAggregation, other_scores))
    return [
        *blocks,
        _build_score_table(
            score_table, "other-scores", f"Other scores{caption_suffix}", aggregations, _explain_scores(other_scores)
        ),
    ]


def build_spread_section(score_table: ScoreTable, seed_counts: set[int]) -> Section:
    """Build the section on variation over seeds. `seed_counts` holds the distinct run counts of the cases."""
    title = "Spread over seeds"
    if seed_counts == {1}:
        return Section(title, ["Each case has a single run, so there is no spread over seeds to show."])
    subsets, scope = split_by_other_factors(score_table, "purity"), _describe_averaging_scope(score_table, "purity")
    rows: list[list[Cell]] = []
    for score in _filter_available(score_table, get_scores("clustering")):
        for levels, subset in subsets.items():
            means = [subset.get_means(ScoreAggregation(score, statistic)) for statistic in _SPREAD_STATISTICS.values()]
            rows += [
                [ScoreAggregation(score).heading, *levels, name, *(level_means.get(name) for level_means in means)]
                for name in subset.get_paired_levels(score)
            ]
    columns = ["Score", *get_factor_headings([*score_table.get_other_factors(), score_table.by]), *_SPREAD_STATISTICS]
    table = TableBlock("spread", f"Spread over seeds, {scope}", columns, rows, formats={"Deviation": ".4f"})
    charts = [
        build_dot_chart(
            ScoreAggregation(score).heading,
            subsets,
            ScoreAggregation(score),
            None,
            ScoreAggregation(score, "min"),
            ScoreAggregation(score, "max"),
        )
        for score in _SPREAD_CHART_SCORES
    ]
    caption = f"The mean of seeds, on a line from the lowest seed to the highest, {scope}. Axes need not start at zero."
    text = f"A clusterer's result depends on its random start, so each case was run with {max(seed_counts):,} seeds."
    text += " A clusterer that takes no seed was run once." if 1 in seed_counts else ""
    return Section(title, [text], [*_build_figure_blocks("spread", caption, charts), collapse_long_table(table)])


def build_tests_section(score_table: ScoreTable, trailing_blocks: Sequence[Block]) -> Section:
    (singular, plural), primary = score_table.input_noun, get_primary_aggregation(score_table)
    paragraphs = [
        f"Each {singular} gives one value for each {score_table.level_noun[0]}, since runs on the same "
        f"documents are not "
        f"independent samples. A clustering is compared by its score minus its chance level, and the test says "
        f"whether a difference would hold for other {plural} and documents of the same kind. So does the test of "
        f"precision at 10. A test of another matrix score speaks only of other {plural} of this corpus. "
        "Nothing corrects for looking at several scores."
    ]
    paragraphs += filter(None, [describe_insufficient_inputs(score_table, primary.score)])
    aggregations = list(map(score_table.get_aggregation, score_table.scores))
    purities = [aggregation for aggregation in aggregations if aggregation.score in ("purity", "mean_cluster_purity")]
    other_aggregations = [aggregation for aggregation in aggregations if aggregation not in purities]
    figure = Comparison(score_table, primary).build_differences_figure()
    blocks: list[Block] = [figure] if figure.charts else []
    if purities:
        blocks.append(collapse_long_table(build_paired_tests_table(score_table, purities, "tests-purity", "purity")))
    blocks.append(
        collapse_long_table(
            build_paired_tests_table(
                score_table, other_aggregations, "tests-other", "the other scores" if purities else "the matrices"
            )
        )
    )
    return Section("Paired tests", paragraphs, [*blocks, *trailing_blocks])
