"""Evaluate the thesis's claims under each variant of its method."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from wekabridge.experiment.results import Results
from wekabridge.reproduction.claims import Claim, is_strict_maximum, is_strict_minimum
from wekabridge.reproduction.context import get_summary_value
from wekabridge.reproduction.variants import VariantResult


def _evaluate_claim(text: str, results: Iterable[VariantResult], predicate: Callable[[VariantResult], bool]) -> Claim:
    outcomes: dict[object, dict[str, bool]] = {}
    for result in results:
        outcomes.setdefault(result.variant, {})[result.corpus] = predicate(result)
    return Claim(text, outcomes)


def evaluate_thesis_claims(results: Sequence[VariantResult], vector_results: Mapping[str, Results]) -> list[Claim]:
    def select_results(table_number: str, corpus: str | None = None) -> list[VariantResult]:
        return [
            result
            for result in results
            if result.variant.table_number == table_number and corpus in (None, result.corpus)
        ]

    def get_other_corpus_margins(result: VariantResult) -> list[float]:
        return [other.margin.mean for other in results if other.variant == result.variant and other is not result]

    def has_largest_margin(result: VariantResult) -> bool:
        return is_strict_maximum("ts-ss", result.mean_by_measure) and result.margin.mean > max(
            get_other_corpus_margins(result)
        )

    def is_purer_than_other_measures(result: VariantResult) -> bool:
        statistic = "mean" if result.variant.aggregation == "mean" else "max"
        return result.mean_by_measure["ts-ss"] > max(
            get_summary_value(vector_results[result.corpus], measure, result.variant.score, statistic)
            for measure in ("jaccard", "kl", "pearson")
        )

    return [
        _evaluate_claim(
            "Cosine has the fewest distinct values.",
            select_results("7.1"),
            lambda result: is_strict_minimum("cosine", result.mean_by_measure),
        ),
        _evaluate_claim(
            "Cosine has the most values of 0 or 1.",
            select_results("7.2"),
            lambda result: is_strict_maximum("cosine", result.mean_by_measure),
        ),
        _evaluate_claim(
            "TS-SS gives the purest clusters.",
            select_results("7.3"),
            lambda result: is_strict_maximum("ts-ss", result.mean_by_measure),
        ),
        _evaluate_claim(
            "Euclidean distance gives the least pure clusters.",
            select_results("7.3"),
            lambda result: is_strict_minimum("euclidean", result.mean_by_measure),
        ),
        _evaluate_claim(
            "TS-SS leads by most on 20 Newsgroups, which has the most classes.",
            filter(get_other_corpus_margins, select_results("7.3", "20newsgroups")),
            has_largest_margin,
        ),
        _evaluate_claim(
            "TS-SS on queries is purer than Jaccard, KL and Pearson on whole documents.",
            (result for result in select_results("7.3") if result.corpus in vector_results),
            is_purer_than_other_measures,
        ),
        _evaluate_claim(
            "TS-SS has the lowest gapscore on 20 Newsgroups.",
            select_results("7.6", "20newsgroups"),
            lambda result: is_strict_minimum("ts-ss", result.mean_by_measure),
        ),
    ]
