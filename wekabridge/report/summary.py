"""The report's summary paragraphs, which claim only what the significance tests support."""

from collections import Counter
from collections.abc import Sequence

from wekabridge.experiment.comparison import Comparison, describe_averaging, describe_insufficient_inputs
from wekabridge.experiment.grouping import group_by_key
from wekabridge.experiment.score_table import FACTOR_NOUNS, ScoreAggregation, ScoreTable
from wekabridge.presentation import format_list
from wekabridge.report.scores import get_primary_aggregation, split_by_other_factors
from wekabridge.report.sweep import RankStability, get_rank_stability
from wekabridge.scores import CATALOGUE, get_scores
from wekabridge.scores.partitions import PURITIES
from wekabridge.scores.significance import run_paired_tests
from wekabridge.utils.messages import format_count

_CHANCE_TOLERANCE = 0.01
_MAX_LISTED_NAMES = 3
_STABILITY_TEMPLATES = {
    RankStability.SAME_ORDER: "The whole order by {score} stays the same when the {factors} changes.",
    RankStability.SAME_BEST: "The best {level} by {score} stays the same when the {factors} changes, but others move.",
    RankStability.BEST_CHANGES: (
        "The best {level} by {score} changes with the {factors}, though no pair clearly reverses."
    ),
    RankStability.REVERSES: (
        "The ranking by {score} does not survive a change of {factors}: a pair reverses significantly."
    ),
}


def summarize_scores(score_table: ScoreTable) -> list[str]:
    """Return summary paragraphs, the headline first. `score_table` must have at least one score."""
    if score_table.get_other_factors() or (
        score_table.by != "measure" and len(score_table.get_levels(score_table.by)) > 1
    ):
        return _summarize_sweep(score_table)
    if "purity" not in score_table.scores:
        return _summarize_matrices(score_table)
    other_scores = [
        score for score in score_table.scores if score in get_scores("clustering") and score not in PURITIES
    ]
    purities = [_describe_with_chance(score_table, score) for score in ("purity", "mean_cluster_purity")]
    precision = _describe_with_chance(score_table, "precision_at_10") if "precision_at_10" in score_table.scores else ""
    return [_format_headline(score_table), *purities, _describe_best(score_table, other_scores), precision]


def _join_sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _summarize_matrices(score_table: ScoreTable) -> list[str]:
    uniqueness, booleans = (score_table.get_means(ScoreAggregation(score)) for score in ("uniqueness", "booleans"))
    best = score_table.get_best_levels(ScoreAggregation("uniqueness"))[0]
    description = (
        f"In the matrices of {best}, distinct values make up {uniqueness[best]:.1f}% of the entries (uniqueness), "
        f"and {booleans[best]:.1f}% of the entries are 0 or 1 (booleans)."
    )
    return [
        _join_sentences(
            description,
            _describe_best(score_table, score_table.scores),
            _describe_worst(score_table, score_table.scores),
        )
    ]


def _summarize_sweep(score_table: ScoreTable) -> list[str]:
    aggregation = get_primary_aggregation(score_table)
    subsets = split_by_other_factors(score_table, aggregation.score)
    if all(len(subset.get_paired_levels(aggregation.score)) == 1 for subset in subsets.values()):
        means = [
            f"{mean:.3f} on {', '.join(key)}"
            for key, subset in subsets.items()
            for mean in subset.get_means(aggregation).values()
        ]
        headline = f"Only one {score_table.level_noun[0]} has results, so there is nothing to rank."
        return [
            headline,
            f"Its {aggregation.title} is {format_list(means)}." if len(subsets) <= 8 and all(subsets) else "",
        ]
    comparison = Comparison(score_table, aggregation)
    tests = _join_sentences(comparison.describe_within_corpora(), describe_averaging(score_table, aggregation.score))
    if len(subsets) == 1:
        return [tests]
    wins = Counter(
        leaders[0] for subset in subsets.values() if len(leaders := subset.get_best_levels(aggregation)) == 1
    )
    factors = [FACTOR_NOUNS[factor] for factor in score_table.get_other_factors(aggregation.score)]
    group_noun = (
        factors[0][1] if len(factors) == 1 else f"combinations of {format_list([singular for singular, _ in factors])}"
    )
    headline = (
        f"No {score_table.level_noun[0]} has the best {aggregation.title} alone in any of the "
        f"{len(subsets)} {group_noun}."
    )
    if wins:
        (winner, win_count), *other_wins = wins.most_common()
        win_text = (
            f"{win_count} of the {len(subsets)}"
            if win_count < len(subsets)
            else "both"
            if win_count == 2
            else f"all {win_count}"
        )
        runners_up = "".join(
            f", {'and ' if name == other_wins[-1][0] else ''}{name} in {count}" for name, count in other_wins
        )
        headline = f"{winner} has the best mean {aggregation.title} in {win_text} {group_noun}{runners_up}."
    outcomes = {
        factor: get_rank_stability(score_table, aggregation, factor) for factor in score_table.get_other_factors()
    }
    stability_sentences = (
        sentence.format(level=score_table.level_noun[0], score=aggregation.title, factors=format_list(nouns, "or"))
        for outcome, sentence in _STABILITY_TEMPLATES.items()
        if (nouns := [FACTOR_NOUNS[factor][0] for factor in outcomes if outcomes[factor] == outcome])
    )
    return [headline, tests, _join_sentences(*stability_sentences), comparison.describe_across_corpora()]


def _format_headline(score_table: ScoreTable) -> str:
    names = score_table.get_paired_levels("purity")
    if len(names) == 1:
        return f"With one {score_table.level_noun[0]}, the only comparison is with chance."
    if not score_table.is_testable("purity"):
        return "There is too little evidence to tell the measures apart."
    scores = [score for score in score_table.scores if score in get_scores("clustering")]
    aggregations = list(map(score_table.get_aggregation, scores))
    if not any(test.winner for aggregation in aggregations for test in score_table.get_paired_tests(aggregation)):
        return "No measure clusters significantly better than another."
    best_on_all = [
        name for name in names if all(name in score_table.get_best_levels(aggregation) for aggregation in aggregations)
    ]
    if not best_on_all:
        best = "No measure clusters best on every score."
    elif len(best_on_all) > 1:
        best = f"{format_list(best_on_all)} tie for best on every clustering score."
    else:
        is_significant = all(
            score_table.get_significant_extremes(aggregation)[0] == best_on_all[0] for aggregation in aggregations
        )
        qualifier = "" if is_significant else ", though not always significantly"
        best = f"{best_on_all[0]} clusters best on every score{qualifier}."
    return _join_sentences(best, _describe_worst(score_table, scores))


def _describe_worst(score_table: ScoreTable, scores: Sequence[str]) -> str:
    """Name the significantly worst level on each score. Skip scores with two levels, where the best implies it."""
    titles = group_by_key(
        (worst, CATALOGUE[score].title)
        for score in scores
        if len(score_table.get_paired_levels(score)) > 2
        and (worst := score_table.get_significant_extremes(score_table.get_aggregation(score))[1])
    )
    return " ".join(
        f"{name} is significantly worst on "
        f"{'every score' if len(score_titles) == len(scores) else format_list(score_titles)}."
        for name, score_titles in titles.items()
    )


def _describe_with_chance(score_table: ScoreTable, score: str) -> str:
    raw, adjusted = ScoreAggregation(score), ScoreAggregation(score, above_chance=True)
    means, chance, order = (
        score_table.get_means(raw),
        score_table.get_chance_levels(raw),
        score_table.rank_levels(adjusted),
    )
    descriptions = {name: f"{means[name]:.3f}, where chance gives {chance[name]:.3f}" for name in means}
    best, title = order[0][0], raw.title
    if score == "mean_cluster_purity":
        title += ", which counts a small cluster as much as a large one"
    if len(means) == 1:
        sentences = [f"On {title}, {best} scores {descriptions[best]}."]
    elif len(order[0]) > 1:
        sentences = [
            f"On {title}, {format_list(order[0])} tie at {score_table.get_means(adjusted)[best]:.3f} above chance."
        ]
    else:
        sentences = [
            f"On {title}, {best} is furthest above chance: {descriptions[best]}.",
            f"Next is {order[1][0]}: {descriptions[order[1][0]]}.",
            _describe_significance(score_table, adjusted),
        ]
    if (highest := score_table.get_best_levels(raw)[0]) not in order[0] and means[highest] > means[best]:
        sentences.append(f"The raw score of {highest} is higher only because its chance level is.")
    return _join_sentences(*sentences, _describe_near_chance(score_table, adjusted))


def _describe_significance(score_table: ScoreTable, aggregation: ScoreAggregation) -> str:
    if not score_table.is_testable(aggregation.score):
        return ""
    best = score_table.get_best_levels(aggregation)[0]
    worse_names = score_table.get_significantly_worse(best, aggregation)
    undecided_names = [
        name for name in score_table.get_paired_levels(aggregation.score) if name != best and name not in worse_names
    ]
    if not worse_names:
        return "The lead is not significant."
    if not undecided_names:
        return f"The lead is significant{' over every other measure' if len(worse_names) > 1 else ''}."
    worse_text = format_list(worse_names) if len(worse_names) <= _MAX_LISTED_NAMES else f"{len(worse_names)} measures"
    undecided_text = (
        format_list(undecided_names, "or")
        if len(undecided_names) <= _MAX_LISTED_NAMES
        else f"the other {len(undecided_names)}"
    )
    return f"The lead is significant over {worse_text}, but not over {undecided_text}."


def _describe_near_chance(score_table: ScoreTable, adjusted: ScoreAggregation) -> str:
    if max(score_table.get_means(adjusted).values()) <= _CHANCE_TOLERANCE:
        return f"Nothing here is more than {_CHANCE_TOLERANCE} above chance."
    best = score_table.get_best_levels(adjusted)[0]
    values, shifts = score_table.get_values(adjusted)[best], score_table.get_shifts(adjusted)[best]
    (test,) = run_paired_tests({"best": values, "chance": 0 * values}, {"best": shifts, "chance": 0 * shifts})
    if score_table.is_testable(adjusted.score) and not test.winner:
        return f"Even the best result is not significantly above chance across {score_table.input_noun[1]}."
    return ""


def _describe_best(score_table: ScoreTable, scores: Sequence[str]) -> str:
    """Name the best level on each score, and the scores on which it significantly beats all others."""
    if len(score_table.get_paired_levels(scores[0])) == 1:
        return ""
    titles_by_subject: dict[str, list[str]] = {}
    significant_titles = []
    for aggregation in map(score_table.get_aggregation, scores):
        leaders = score_table.get_best_levels(aggregation)
        subject = f"{leaders[0]} is best" if len(leaders) == 1 else f"{format_list(leaders)} tie for best"
        titles_by_subject.setdefault(subject, []).append(CATALOGUE[aggregation.score].title)
        if score_table.get_significant_extremes(aggregation)[0] == leaders[0]:
            significant_titles.append(CATALOGUE[aggregation.score].title)
    qualifier = ", net of chance" if score_table.get_aggregation(scores[0]).above_chance else ""
    sentence = " ".join(
        f"On {format_list(titles)}{qualifier}, {subject}." for subject, titles in titles_by_subject.items()
    )
    if not score_table.is_testable(scores[0]):
        return sentence
    if not significant_titles:
        return f"{sentence} On none of these is one measure significantly better than all the others."
    scope = "each of these" if len(significant_titles) == len(scores) else f"{format_list(significant_titles)} only"
    return f"{sentence} The lead over every other measure is significant on {scope}."


def describe_sample_size(score_table: ScoreTable, seed_count: int) -> str:
    """Describe the inputs and seeds behind the scores. `seed_count` is the maximum over cases."""
    score = score_table.scores[0]
    subsets = score_table.split_with_score(score, "corpus").values()
    input_count = sum(len(subset.get_paired_inputs(score)) for subset in subsets)
    planned_count = sum(subset.frame["input"].n_unique() for subset in subsets)
    text = format_count(input_count, *score_table.input_noun) if input_count > 1 else f"one {score_table.input_noun[0]}"
    if len(subsets) > 1 and input_count > len(subsets):
        text += f" of {len(subsets)} corpora"
    if input_count < planned_count:
        text = f"the {text} for which every {score_table.level_noun[0]} has scores"
    if score in get_scores("clustering") and seed_count > 1:
        text += f", with {seed_count:,} seeds{' each' if input_count > 1 else ''}"
    verb = "are averages over" if input_count > 1 and len(subsets) == 1 else "come from"
    return _join_sentences(
        f"These figures {verb} {text}.", describe_insufficient_inputs(score_table, score), score_table.caveat
    )
