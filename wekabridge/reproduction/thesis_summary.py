"""Compare the thesis's published values with their recomputed intervals, and summarize the outcome."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from wekabridge.experiment.settings import THESIS_MEASURES
from wekabridge.presentation import format_list
from wekabridge.reproduction.claims import Claim
from wekabridge.reproduction.published import THESIS_TABLES
from wekabridge.reproduction.variants import TABLE_TITLES, Estimate, ThesisVariant, VariantResult
from wekabridge.utils.messages import format_count

_MAX_LISTED_VARIANTS = 3
_MIN_RELIABLE_QUERY_COUNT, _THESIS_SEED_COUNT = 30, 100
_SWAPPED_MEASURES = {"cosine": "ts-ss", "ts-ss": "cosine"}
_PLURAL_NAMES = {
    "7.3": "purities",
    "7.4": "deviations of purity",
    "7.1": "percentages of distinct values",
    "7.2": "percentages of 0s and 1s",
    "7.6": "gapscores",
}


class ValueComparison(NamedTuple):
    """A published value and its estimate under one variant. The report calls a value in the interval "recovered"."""

    corpus: str
    measure: str
    variant: ThesisVariant
    published: float
    estimate: Estimate

    @property
    def is_in_interval(self) -> bool:
        return self.estimate.contains_value(self.published)


def compare_values(results: Sequence[VariantResult], table_number: str | None = None) -> list[ValueComparison]:
    """Pair the published values of one table, or by default of all tables, with their estimates."""
    return [
        ValueComparison(result.corpus, measure, result.variant, float(published), result.estimates[measure])
        for result in results
        if table_number in (None, result.variant.table_number)
        and result.corpus in THESIS_TABLES[result.variant.table_number]
        for measure, published in zip(
            THESIS_MEASURES, THESIS_TABLES[result.variant.table_number][result.corpus], strict=True
        )
    ]


def compare_margins(results: Sequence[VariantResult]) -> list[ValueComparison]:
    """Pair TS-SS's published purity margin over the better of the other two measures with its estimates."""
    margins = {corpus: round(ts_ss - max(baselines), 9) for corpus, (*baselines, ts_ss) in THESIS_TABLES["7.3"].items()}
    return [
        ValueComparison(result.corpus, "ts-ss", result.variant, margins[result.corpus], result.margin)
        for result in results
        if result.variant.table_number == "7.3" and result.corpus in margins
    ]


def count_matches(comparisons: Sequence[ValueComparison]) -> dict[ThesisVariant, tuple[int, int]]:
    """Return, for each variant, the number of published values in their intervals and the total number."""
    match_counts = Counter(comparison.variant for comparison in comparisons if comparison.is_in_interval)
    totals = Counter(comparison.variant for comparison in comparisons)
    return {variant: (match_counts[variant], total) for variant, total in totals.items()}


class Baselines(NamedTuple):
    """The number of one variant's intervals that contain substitutes for the published values."""

    swapped_count: int  # with cosine's and TS-SS's values exchanged in each corpus
    constant_count: int  # with every value replaced by `constant`
    shuffled_count: float  # the mean over all permutations of the values
    constant: float  # the mean of the published values
    mean_width: float  # of the intervals


def compute_baselines(comparisons: Sequence[ValueComparison], variant: ThesisVariant) -> Baselines:
    selected = [comparison for comparison in comparisons if comparison.variant == variant]
    published = {(comparison.corpus, comparison.measure): comparison.published for comparison in selected}
    estimates = {(comparison.corpus, comparison.measure): comparison.estimate for comparison in selected}
    constant = round(fmean(published.values()), 9)
    return Baselines(
        swapped_count=sum(
            estimate.contains_value(published[corpus, _SWAPPED_MEASURES.get(measure, measure)])
            for (corpus, measure), estimate in estimates.items()
        ),
        constant_count=sum(estimate.contains_value(constant) for estimate in estimates.values()),
        # A random permutation gives each interval each value with equal probability, so no sampling is needed.
        shuffled_count=sum(fmean(map(estimate.contains_value, published.values())) for estimate in estimates.values()),
        constant=constant,
        mean_width=fmean(estimate.upper - estimate.lower for estimate in estimates.values()),
    )


def summarize_results(
    results: Sequence[VariantResult], claims: Sequence[Claim], query_count: int, seed_count: int
) -> list[str]:
    """Return the paragraphs of the report's summary."""
    if not results:
        return ["No query could be run, so only the worked examples are recomputed."]
    return [
        "The thesis lists neither its queries nor all of its keywords, and does not say how it sums up purity. So each "
        "table is recomputed under several readings, and each value gets a range that would hold it 95% of the time "
        "with as many queries as the thesis used. A published value is recovered if it is inside that range. "
        "With so many readings some will fit by luck, so a fit does not show which one the thesis used."
        + "".join(_describe_sample_limits(query_count, seed_count)),
        " ".join(["What is recovered.", *_describe_matches(results)]),
        " ".join(["Which claims hold.", *_describe_claims(claims)]),
        " ".join(
            ["What nothing explains.", *(list(_describe_mismatches(results)) or ["Every value fits some reading."])]
        ),
    ]


def _describe_sample_limits(query_count: int, seed_count: int) -> Iterator[str]:
    if query_count < _MIN_RELIABLE_QUERY_COUNT:
        yield (
            f" We drew only {format_count(query_count, 'query', 'queries')} from each pool, "
            "so the ranges are too narrow to quote."
        )
    if seed_count < _THESIS_SEED_COUNT:
        yield (
            f" We ran {format_count(seed_count, 'seed')} where the thesis has {_THESIS_SEED_COUNT}, "
            "which lowers the best purities."
        )


def _describe_matches(results: Sequence[VariantResult]) -> Iterator[str]:
    for number in TABLE_TITLES:
        comparisons = compare_values(results, number)
        counts = count_matches(comparisons)
        max_matches, total = max(counts.values(), default=(0, 0))
        subject = f"the {total} {_PLURAL_NAMES[number]} in Table {number}"
        if max_matches:
            variants = [variant for variant, count in counts.items() if count == (max_matches, total)]
            best = list(map(str, variants))
            names = "; or ".join(best if len(best) <= _MAX_LISTED_VARIANTS else [best[0], f"{len(best) - 1} others"])
            yield (
                f"Of {subject}, the closest of {format_count(len(counts), 'reading')} recovers {max_matches} ({names})."
            )
            if number == "7.3":
                baselines = [compute_baselines(comparisons, variant) for variant in variants]
                yield describe_baselines(max_matches, total, baselines)
        elif total:
            yield f"No reading recovers any of {subject}."


def describe_baselines(match_count: int, total: int, baselines: Sequence[Baselines]) -> str:
    """State the `baselines` of the variants that tie for the highest `match_count`, and what all of them support."""
    swapped_count, constant_count, shuffled_count, constant, mean_width = (
        " to ".join(dict.fromkeys(format(value, number_format) for value in (min(values), max(values))))
        for values, number_format in zip(zip(*baselines, strict=True), ("d", "d", ".1f", ".2f", ".2f"), strict=True)
    )
    level = (
        "The count shows that the level of most purities agrees"
        if 2 * match_count > total
        else "The count is at most half, so it does not show that the level of the purities agrees"
    )
    ranking = (
        "It says nothing about the ranking of cosine and TS-SS, since the swap does not lower it"
        if all(baseline.swapped_count >= match_count for baseline in baselines)
        else "The swap lowers it, but only the claims below compare the measures on the same queries"
        if all(baseline.swapped_count < match_count for baseline in baselines)
        else "The swap lowers it under only some of those readings, so it does not settle the ranking"
    )
    return (
        f"Those ranges average {mean_width} in width. They recover {swapped_count} with the published cosine and TS-SS "
        f"swapped, {constant_count} with a constant {constant} (the published mean), and on average {shuffled_count} "
        f"with the published values shuffled. {level}. {ranking}."
    )


def _describe_claims(claims: Sequence[Claim]) -> Iterator[str]:
    for status in ("every reading", "some readings", "no reading"):
        if texts := [
            claim.text.removesuffix(".") + (f" ({claim.format_pass_count()})" if status == "some readings" else "")
            for claim in claims
            if claim.status == status
        ]:
            yield f"Under {status}: {'; '.join(texts)}."


def _find_unmatched(comparisons: Sequence[ValueComparison]) -> list[ValueComparison]:
    """Return one comparison for each published value that is outside its interval under every variant."""
    matched = {(comparison.corpus, comparison.measure) for comparison in comparisons if comparison.is_in_interval}
    by_value = {(comparison.corpus, comparison.measure): comparison for comparison in comparisons}
    return [comparison for key, comparison in by_value.items() if key not in matched]


def _describe_mismatches(results: Sequence[VariantResult]) -> Iterator[str]:
    purities, margins = compare_values(results, "7.3"), compare_margins(results)
    for unmatched in _find_unmatched(margins):
        max_margin = max(margin.estimate.mean for margin in margins if margin.corpus == unmatched.corpus)
        *baselines, ts_ss = THESIS_TABLES["7.3"][unmatched.corpus]
        yield (
            f"On {unmatched.corpus}, the thesis gives TS-SS a purity of {ts_ss:.2f} against {max(baselines):.2f} for "
            f"the next measure. No reading gives that lead of {unmatched.published:.2f}: the largest is "
            f"{max_margin:z.2f}."
        )
    counts_by_corpus = {
        corpus: count_matches([purity for purity in purities if purity.corpus == corpus]).values()
        for corpus in dict.fromkeys(purity.corpus for purity in purities)
    }
    if unmatched_corpora := [
        corpus for corpus, counts in counts_by_corpus.items() if all(matches < total for matches, total in counts)
    ]:
        yield f"No single reading recovers all three purities of {format_list(unmatched_corpora)}."
    unmatched_counts = {number: len(_find_unmatched(compare_values(results, number))) for number in TABLE_TITLES}
    if phrases := [f"{count} of the {_PLURAL_NAMES[number]}" for number, count in unmatched_counts.items() if count]:
        yield f"Outside their ranges under every reading are {format_list(phrases)}."
