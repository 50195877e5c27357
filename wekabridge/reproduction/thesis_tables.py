"""Build the report sections for the thesis's Tables 6.1 and 7.1 to 7.6, and its Figures 7.1 to 7.4."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from statistics import median

from wekabridge.experiment.results import Results
from wekabridge.experiment.settings import THESIS_MEASURES
from wekabridge.presentation import DotChart, FigureBlock, Series, TableBlock
from wekabridge.report import Section
from wekabridge.report.blocks import Block
from wekabridge.reproduction.context import get_summary_value
from wekabridge.reproduction.keyword_pools import POOL_DESCRIPTIONS, PRINTED_KEYWORDS, get_document_frequencies
from wekabridge.reproduction.published import THESIS_TABLES
from wekabridge.reproduction.thesis_summary import (
    ValueComparison,
    compare_margins,
    compare_values,
    compute_baselines,
    count_matches,
)
from wekabridge.reproduction.variant_chart import VariantChart
from wekabridge.reproduction.variants import TABLE_TITLES, VariantResult
from wekabridge.scores import CATALOGUE
from wekabridge.scores.partitions import PURITIES
from wekabridge.text import Documents

QueryResults = Mapping[tuple[str, str], Results]  # by (corpus, pool)

_INTERVAL_NOTE = (
    "A range comes from drawing, many times over, as many of our queries as the thesis used: 20 for 20 Newsgroups and "
    "10 for the others. It holds the central 95% of the results, and the recomputed value is their mean. Ranges from "
    "only a few queries are too narrow. With so many readings, a single value can fall inside one range by luck."
)
_POST_HOC_NOTE = (
    "Three readings were found by looking at the published tables, so a fit with them is weaker evidence. The "
    "printed-rare pool was chosen after seeing the gapscores of Table 7.6, which is therefore no test of it. Row "
    "uniqueness was found by comparing with Table 7.1, and the deviation over all runs by comparing with Table 7.4."
)
_BASELINES_NOTE = (
    "Each baseline tests substitutes for the published values against the same ranges. Swapped exchanges cosine and "
    "TS-SS in each corpus. Constant replaces every value by their mean. Shuffled is the mean count over all "
    "permutations of the values among the corpora and measures. The mean width is that of the ranges."
)
_TABLE_DESCRIPTIONS = {
    "7.3": "The thesis does not say how it combines the purities of a run's clusters. Purity weighs them by size, mean "
    "cluster purity averages them, and best cluster purity takes the purest. It also speaks of both the best and the "
    'average of its 100 runs. "Best seed" averages each query\'s best seed, "best run" is the best run of all the '
    'queries, and "mean" averages every run. The chance level is the same reading of what each query\'s clusters score '
    "once the labels are shuffled. Tiny clusters are pure by chance.",
    "7.4": '"Over seeds" is the standard deviation over one query\'s seeds, averaged over the queries. "Over all runs" '
    "is the deviation over all the runs of all the queries.",
    "7.1": "Uniqueness counts the distinct values above a matrix's diagonal, in percent of the entries there. Row "
    "uniqueness does the same for each row, and averages the rows. Neither uses labels, so there is no chance level.",
    "7.2": "This is the percentage of values that are 0 or 1. It uses no labels, so there is no chance level.",
    "7.6": "The gapscore counts the pairs of documents on the wrong side of the best cut-off between same-class pairs "
    "and the others. Its chance level is the number of same-class pairs, which calling no pair similar scores.",
}
# By table number: the number, statistic and caption of each figure in the table's section.
_FIGURES = {
    "7.3": [
        ("7.1", "max", "The highest purity over seeds, averaged over queries."),
        ("7.2", "min", "The lowest purity over seeds, averaged over queries."),
        ("7.3", "mean", "The mean purity over seeds, averaged over queries."),
    ],
    "7.4": [("7.4", "deviation", "The standard deviation of purity over seeds, averaged over queries.")],
}


def build_overview_section(results: Sequence[VariantResult], pools: Sequence[str]) -> Section:
    """Chart and count the published values that are in their intervals, for every variant."""
    comparisons = compare_values(results)
    corpora = list(dict.fromkeys(comparison.corpus for comparison in comparisons))
    match_counts = {
        variant: counts
        for number in TABLE_TITLES
        for variant, counts in count_matches(compare_values(results, number)).items()
    }
    chart_rows = list(
        dict.fromkeys(
            (variant.table_number, label) for variant in match_counts for label in ("", variant.statistic_label)
        )
    )
    charts = [
        VariantChart(f"{pool} keywords", pool_comparisons, corpora, chart_rows)
        for pool in pools
        if (pool_comparisons := [comparison for comparison in comparisons if comparison.variant.pool == pool])
    ]
    caption = (
        "Every published value under every reading. A dot is a value inside its recomputed 95% range, and a triangle "
        "is one above or below it. Each corpus has three marks: cosine, Euclidean and TS-SS, from left to right."
    )
    rows: list[list] = [
        [variant.table_number, variant.pool, variant.statistic_label, *counts, *compute_baselines(comparisons, variant)]
        for variant, counts in match_counts.items()
    ]
    formats = {"inside if shuffled": ".1f", "constant": ",.2f", "mean width": ",.2f"}
    columns = [
        "thesis's table",
        "pool",
        "statistic",
        "inside",
        "of",
        "inside if swapped",
        "inside if constant",
        *formats,
    ]
    table_caption = "How many published values each reading recovers, beside the baselines of that count."
    table = TableBlock("recovered", table_caption, columns, rows, _BASELINES_NOTE, formats=formats)
    pools_text = " ".join(f"The {pool} pool is {POOL_DESCRIPTIONS[pool]}." for pool in pools)
    return Section(
        "Every reading",
        [f"A query is three keywords, drawn at random from a pool. {pools_text}", _INTERVAL_NOTE, _POST_HOC_NOTE],
        [FigureBlock("grid", caption, charts), Section("The counts", [], [table])],
    )


def _build_interval_table(
    name: str, caption: str, comparisons: Sequence[ValueComparison], number_format: str = "z.3f"
) -> TableBlock:
    formats = dict.fromkeys(["published", "recomputed", "low", "high", "chance"], number_format)
    columns = ["corpus", "measure", "pool", "statistic", *formats, "verdict"]
    rows = [
        [
            comparison.corpus,
            comparison.measure,
            comparison.variant.pool,
            comparison.variant.statistic_label,
            comparison.published,
            *comparison.estimate,
            "inside" if comparison.is_in_interval else "outside",
        ]
        for comparison in comparisons
    ]
    bold_cells = [
        (index, len(columns) - 1) for index, comparison in enumerate(comparisons) if comparison.is_in_interval
    ]
    note = "Low and high bound the recomputed 95% range. The verdict says whether the published value is inside it."
    return TableBlock(name, caption, columns, rows, note, formats=formats, bold=bold_cells)


def build_table_sections(results: Sequence[VariantResult], query_results: QueryResults) -> Iterator[Section]:
    for number, title in TABLE_TITLES.items():
        if not (comparisons := compare_values(results, number)):
            continue
        caption = f"Published and recomputed {title}, under each reading."
        table = _build_interval_table(f"table-{number}", caption, comparisons, ",.1f" if number == "7.6" else "z.3f")
        blocks: list[Block] = [Section("Every value", [], [table])]
        if number == "7.3":
            caption = "TS-SS's lead in purity over the better of cosine and Euclidean distance, on the same queries."
            blocks.append(
                Section("TS-SS's lead", [], [_build_interval_table("lead", caption, compare_margins(results))])
            )
        blocks += [_build_figure(query_results, *figure) for figure in _FIGURES.get(number, ())]
        yield Section(f"{title.capitalize()} (Table {number})", [_TABLE_DESCRIPTIONS[number]], blocks)


def _build_figure(query_results: QueryResults, number: str, statistic: str, caption: str) -> FigureBlock:
    """Build a figure of the thesis, with one chart per purity score and pool. The page embeds only Figure 7.1."""
    charts = []
    for score, pool in product(PURITIES, POOL_DESCRIPTIONS):
        if corpora := [name for name, result_pool in query_results if result_pool == pool and name in PRINTED_KEYWORDS]:
            series = [
                Series(
                    measure,
                    *(
                        [get_summary_value(query_results[corpus, pool], measure, score, column) for corpus in corpora]
                        for column in (statistic, f"chance_{statistic}")
                    ),
                )
                for measure in THESIS_MEASURES
            ]
            title = f"{CATALOGUE[score].title}: {pool}"
            charts.append(DotChart(title, corpora, series, bars=True, reach=[] if statistic == "deviation" else [1]))
    return FigureBlock(f"figure-{number}", caption, charts, on_page=number == "7.1")


def build_keyword_row(corpus: str, pool: str, documents: Documents, columns: Sequence[int], results: Results) -> list:
    """Return the row of Table 6.1 for one corpus and pool."""
    terms, queries = [documents.vocabulary[column] for column in columns], results.store.plan.inputs
    printed_count = len(set(terms) & {word for words in PRINTED_KEYWORDS.values() for word in words})
    median_frequency = float(median(get_document_frequencies(documents, columns).tolist()))
    median_matches = float(median(query.documents for query in queries))
    preview = " ".join(terms[:50]) + (" ..." if len(terms) > 50 else "")
    return [corpus, pool, len(terms), printed_count, median_frequency, len(queries), median_matches, preview]


def build_keyword_section(rows: Sequence[list]) -> Section:
    medians = ["documents with a word", "documents in a query"]
    columns = ["corpus", "pool", "words", "printed words", medians[0], "queries", medians[1], "the words"]
    caption, note = "The pools of keywords that queries are drawn from.", "The counts of documents are medians."
    description = (
        "The thesis draws from the 600 keywords with the highest TF-IDF, but does not say how it scores a word over a "
        f"corpus. It prints a sample of {sum(map(len, PRINTED_KEYWORDS.values()))} of them, which are an input here."
    )
    table = TableBlock("table-6.1", caption, columns, rows, note, formats=dict.fromkeys(medians, ",.0f"))
    return Section("Keywords (Table 6.1)", [description], [table])


def build_other_measures_section(vector_results: Mapping[str, Results]) -> Section:
    studies = THESIS_TABLES["7.5"]
    rows = [
        [
            corpus,
            measure.label,
            *(study[corpus].get(measure.label.replace("jensen-shannon", "kl")) for study in studies.values()),
            *(get_summary_value(results, measure.label, "purity", column) for column in ("mean", "max", "chance_max")),
        ]
        for corpus, results in vector_results.items()
        for measure in results.store.plan.settings.measures
    ]
    columns = [
        "corpus",
        "measure",
        *(f"published, {study}" for study in studies),
        "mean of seeds",
        "best seed",
        "best seed by chance",
    ]
    caption = "Purity of k-means on whole documents, with each measure choosing the nearest centroid."
    note = (
        "kl is not Huang's formula, which is an averaged divergence that we have not seen. jensen-shannon is nearer to "
        "it in kind, so both stand beside the published KL."
    )
    description = (
        "The thesis sets its own purities, which come from queries, against those of two studies that clustered whole "
        'documents: Huang, "Similarity measures for text document clustering" (NZCSRSC 2008), and Rafi and Shaikh, '
        '"An improved semantic similarity measure for document clustering based on topic maps" (arXiv:1303.4087). '
        "Those studies chose and weighted their terms in their own ways. Putting TS-SS through the same method is our "
        "own test, and no claim of the thesis."
    )
    table = TableBlock("table-7.5", caption, columns, rows, note, formats=dict.fromkeys(columns, ".2f"))
    return Section("Other measures (Table 7.5)", [description], [table])
