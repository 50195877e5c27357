"""`Results.compare`: paired tests on one score, rendered as sentences, tables, a data frame and a figure."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import polars as pl

from wekabridge.experiment.model import Case
from wekabridge.experiment.score_table import (
    FACTOR_NOUNS,
    ScoreAggregation,
    ScoreTable,
    format_level,
    get_level_names,
    is_affected_by,
)
from wekabridge.experiment.settings import to_list
from wekabridge.experiment.tabulation import get_key_columns
from wekabridge.presentation import (
    Cell,
    DotChart,
    FigureBlock,
    RankDiagram,
    Series,
    TableBlock,
    capitalize_first,
    format_list,
    to_latex,
    to_markdown,
    to_text,
)
from wekabridge.presentation.colours import NEUTRAL, get_colour
from wekabridge.presentation.tables import escape_markdown
from wekabridge.presentation.text import truncate_middle, wrap_paragraph
from wekabridge.scores import CATALOGUE
from wekabridge.scores.ranking import FriedmanResult
from wekabridge.scores.significance import ALPHA, MIN_INPUTS, PairedTest
from wekabridge.utils.errors import InputError, ParameterError, format_option, get_choice, validate_choice
from wekabridge.utils.files import PathLike

_STATISTIC_ADJECTIVES = {"mean": "", "best": "best", "worst": "worst", "min": "lowest", "max": "highest"}
_MAX_PLOTTED_PAIRS = 15
_FRAME_SCHEMA = {
    **dict.fromkeys(["corpus", "first", "second"], str),
    **dict.fromkeys(["difference", "low", "high"], float),
    **dict.fromkeys(["wins", "ties", "losses"], int),
    **dict.fromkeys(["p", "p_holm"], float),
    "winner": str,
}


def format_p_value(p: float) -> str:
    return f"{p:.4f}" if p >= 0.0001 else "<0.0001"


@dataclass(frozen=True, repr=False)
class Comparison:
    """Paired tests of every pair of a factor's levels on one score within each corpus, from `Results.compare`.

    Print it to see the means, the tests and the finding.

    Examples:
        >>> results = wb.run("sample", measures=["cosine", "ts-ss"], queries=6, seeds=2, engine="fast")
        >>> comparison = results.compare("nmi")
        >>> comparison.frame.select("first", "second", "winner").rows()
        [('cosine', 'ts-ss', None)]
        >>> comparison.frame["difference"].round(2).to_list()
        [0.05]
    """

    score_table: ScoreTable
    aggregation: ScoreAggregation
    warning: str = ""

    @property
    def corpus_tables(self) -> dict[str, ScoreTable]:
        tables = self.score_table.split_with_score(self.aggregation.score, "corpus")
        return {corpus: table for (corpus,), table in tables.items()}

    @property
    def tests(self) -> list[PairedTest]:
        # The rows of `frame`, as objects.
        return [test for table in self.corpus_tables.values() for test in table.get_paired_tests(self.aggregation)]

    @property
    def frame(self) -> pl.DataFrame:
        """One row for each `corpus` and pair of levels, `first` and `second`.

        `difference` is the mean of first minus second, and `low` to `high` is its 95% interval, widened for the number
        of pairs. `wins`, `ties` and `losses` count the inputs on which `first` is better, equal and worse. `p` is the
        p-value, and `p_holm` has Holm's correction. `winner` is the significantly better level, or null.
        """
        rows = [
            {"corpus": corpus, **asdict(test)}
            for corpus, table in self.corpus_tables.items()
            for test in table.get_paired_tests(self.aggregation)
        ]
        return pl.from_dicts(rows, schema=_FRAME_SCHEMA)

    @property
    def friedman(self) -> FriedmanResult | None:
        """Friedman's test across corpora, or None if there is only one corpus.

        It has each level's mean rank in `ranks`, the chi-square `statistic`, the permutation p-value `p`, the
        asymptotic `p_chi_square`, and Nemenyi's `critical_difference`.
        """
        return self.score_table.get_friedman_test(self.aggregation)

    @property
    def subject(self) -> str:
        # The compared quantity, such as "the best seed's purity".
        adjective = _STATISTIC_ADJECTIVES[self.aggregation.statistic]
        return f"the {adjective} seed's {self.aggregation.title}" if adjective else self.aggregation.title

    @property
    def finding(self) -> str:
        """A summary of the test results, in sentences."""
        sentences = [
            self.describe_within_corpora(),
            describe_insufficient_inputs(self.score_table, self.aggregation.score),
            self.describe_across_corpora(),
            self.score_table.caveat,
        ]
        return " ".join(filter(None, sentences))

    def describe_within_corpora(self) -> str:
        has_multiple_corpora = len(self.corpus_tables) > 1
        return " ".join(
            f"On {self.subject}{f' in {corpus}' if has_multiple_corpora else ''}, "
            f"{_describe_paired_tests(table, self.aggregation)}."
            for corpus, table in self.corpus_tables.items()
        )

    def describe_across_corpora(self) -> str:
        sentences = [self._describe_friedman_test(self.friedman)] if self.friedman else []
        return " ".join([*sentences, *self._describe_dependent_corpora()])

    def _describe_dependent_corpora(self) -> Iterator[str]:
        """Friedman's test assumes independent corpora, which a corpus and its embeddings are not."""
        for group in self.score_table.get_corpus_groups():
            if len(names := [name for name in group if name in self.corpus_tables]) > 1:
                yield (
                    f"{format_list(names)} are the same texts or documents, judging by their ids, labels and terms, "
                    "so a test across corpora counts them as one."
                )

    def _describe_friedman_test(self, test: FriedmanResult) -> str:
        levels, plural = list(test.ranks), self.score_table.level_noun[1]
        if test.corpus_count < test.min_corpus_count:
            return (
                f"Friedman's test of {len(levels)} {plural} needs {test.min_corpus_count} corpora or more, so these "
                f"{test.corpus_count} cannot show that the ranking holds for other corpora."
            )
        prefix = f"Across the {test.corpus_count} corpora, Friedman's test finds"
        if not test.is_significant:
            return f"{prefix} no significant difference between the {plural} (p = {test.p:.2g})."
        clauses = [
            f"{level} ahead of {format_list(worse_levels)}"
            for index, level in enumerate(levels)
            if (worse_levels := [other for other in levels[index:] if test.is_pair_significant(level, other)])
        ]
        outcome = f"puts {'; '.join(clauses)}" if clauses else "cannot say which of them do"
        return f"{prefix} that the {plural} differ (p = {test.p:.2g}). Nemenyi's test {outcome}."

    def build_means_table(self) -> TableBlock:
        score_table, aggregation = self.score_table, self.aggregation
        columns = [table.get_means(aggregation) for table in self.corpus_tables.values()]
        levels = [level for level in score_table.get_levels(score_table.by) if any(level in means for means in columns)]
        bold_cells = [
            (levels.index(level), column_index)
            for column_index, table in enumerate(self.corpus_tables.values(), 1)
            if len(table.rank_levels(aggregation)) > 1
            for level in table.get_best_levels(aggregation)
        ]
        footnote = describe_averaging(score_table, aggregation.score)
        headings = [capitalize_first(score_table.level_noun[0]), *self.corpus_tables]
        if test := self.friedman:
            headings, columns = [*headings, "Mean rank"], [*columns, test.ranks]
            footnote += (
                f" Friedman's chi-square is {test.statistic:.2f}, with a permutation p of {test.p:.2g}. "
                f"The critical difference of mean ranks is {test.critical_difference:.2f}."
            )
        rows: list[list[Cell]] = [[level, *(column.get(level) for column in columns)] for level in levels]
        return TableBlock(
            f"means-{aggregation.score}",
            f"{capitalize_first(self.subject)}, averaged over {score_table.input_noun[1]}",
            headings,
            rows,
            footnote.strip(),
            bold=bold_cells,
            formats={"Mean rank": ".2f"},
        )

    def _render_tables(self, render: Callable[[TableBlock, str], str]) -> str:
        tests = build_paired_tests_table(
            self.score_table, [self.aggregation], f"tests-{self.aggregation.score}", self.subject
        )
        return "\n".join(render(table, self.warning) for table in (self.build_means_table(), tests))

    def to_latex(self) -> str:
        """Render the table of means and the table of tests.

        Returns:
            LaTeX source, which needs the packages booktabs and graphicx.
        """
        return self._render_tables(to_latex)

    def to_markdown(self) -> str:
        """Render the table of means and the table of tests.

        Returns:
            Markdown text.
        """
        return self._render_tables(to_markdown)

    def _repr_markdown_(self) -> str:
        return f"{self.to_markdown()}\n{escape_markdown(self.finding)}"

    def __repr__(self) -> str:
        return f"{self._render_tables(to_text)}\n{wrap_paragraph(self.finding)}"

    def build_differences_figure(self) -> FigureBlock:
        charts = []
        for corpus, table in self.corpus_tables.items():
            tests, best_level = table.get_paired_tests(self.aggregation), table.get_best_levels(self.aggregation)[0]
            if len(tests) > _MAX_PLOTTED_PAIRS:
                tests = [test for test in tests if best_level in (test.first, test.second)]
            series = [
                Series(
                    f"{truncate_middle(test.first, 18)} \N{MINUS SIGN} {truncate_middle(test.second, 18)}",
                    [test.difference],
                    lows=[test.low],
                    highs=[test.high],
                    colour=get_colour(test.winner) if test.winner else NEUTRAL,
                )
                for test in tests
            ]
            if series:
                charts.append(DotChart(f"{corpus}: {self.subject}", [""], series, rule=0, number_format="+z,.3f"))
        caption = (
            f"Differences in {self.subject}, with confidence intervals. Where one excludes 0, the test is significant "
            f"and the difference has the colour of the better {self.score_table.level_noun[0]}. "
            f"{describe_averaging(self.score_table, self.aggregation.score)}"
        )
        return FigureBlock("differences", caption.strip(), charts)

    def build_rank_diagram(self) -> RankDiagram | None:
        test, title = self.friedman, f"Mean rank by {self.subject}"
        return RankDiagram(title, test.ranks, test.critical_difference, test.groups) if test else None

    def save_figure(self, path: PathLike) -> None:
        """Plot the differences and, across corpora, the critical-difference diagram.

        Args:
            path: A .png, .pdf or .svg file to save the figure in.
        """
        charts = [*self.build_differences_figure().charts, *filter(None, [self.build_rank_diagram()])]
        FigureBlock("comparison", "", charts).save(path, warning=self.warning)


def _describe_paired_tests(table: ScoreTable, aggregation: ScoreAggregation) -> str:
    """Summarise the tests of one corpus in a clause."""
    ranking, levels = table.rank_levels(aggregation), table.get_paired_levels(aggregation.score)
    if len(levels) == 1:
        return f"only {levels[0]} has results"
    if len(ranking) == 1:
        return f"{format_list(levels)} have the same mean"
    verb = "has" if len(ranking[0]) == 1 else "share"
    best_mean = f"{format_list(ranking[0])} {verb} the best mean ({table.get_means(aggregation)[ranking[0][0]]:,.3f})"
    if not table.is_testable(aggregation.score):
        return best_mean
    best, worst = table.get_significant_extremes(aggregation)
    if best and len(levels) == 2:
        return f"{best} is significantly better than {worst}"
    if best:
        return f"{best} is significantly best" + (f", and {worst} is significantly worst" if worst else "")
    if worst:
        return f"{worst} is significantly worst, and no {table.level_noun[0]} is significantly best"
    wins = [
        f"{level} beats {format_list(worse_levels)}"
        for level in levels
        if (worse_levels := table.get_significantly_worse(level, aggregation))
    ]
    if not wins:
        return f"{best_mean}, but no difference is significant"
    return f"{best_mean}. No {table.level_noun[0]} is significantly best or worst, but " + (
        f"{format_list(wins)} significantly" if len(wins) <= 2 else "some pairs differ significantly"
    )


def describe_insufficient_inputs(score_table: ScoreTable, score: str) -> str:
    """Name the corpora that have too few inputs for a significant test. Return "" if there are none."""
    tables = score_table.split_with_score(score, "corpus")
    untestable = [
        corpus
        for (corpus,), table in tables.items()
        if len(table.get_paired_levels(score)) > 1 and not table.is_testable(score)
    ]
    if not untestable:
        return ""
    inputs = "samples" if score_table.input_noun[0] == "whole corpus" else score_table.input_noun[1]
    scope = f"in {format_list(untestable)}" if len(tables) > 1 else "here"
    return (
        f"A paired test needs {MIN_INPUTS} {inputs} or more, so no "
        f"difference {scope} can be significant, however large it is."
    )


def describe_averaging(score_table: ScoreTable, score: str) -> str:
    factors = score_table.describe_averaged_factors(score)
    sentences = [f"Each {score_table.input_noun[0]} counts once, with its average over {factors}."] if factors else []
    if not all(table.is_finished(score) for table in score_table.split_with_score(score, "corpus").values()):
        sentences.append(f"A case counts only where each {score_table.level_noun[0]} that is compared has finished it.")
    return " ".join(sentences)


def build_paired_tests_table(
    score_table: ScoreTable, aggregations: Sequence[ScoreAggregation], name: str, subject: str
) -> TableBlock:
    score_column = ["Score"] if len(aggregations) > 1 else []
    corpus_column = ["Corpus"] if len(score_table.get_levels("corpus")) > 1 else []
    rows: list[list[Cell]] = [
        [*([aggregation.heading] if score_column else []), *([corpus] if corpus_column else []), *asdict(test).values()]
        for aggregation in aggregations
        for (corpus,), table in score_table.split_with_score(aggregation.score, "corpus").items()
        for test in table.get_paired_tests(aggregation)
    ]
    columns = [*score_column, *corpus_column, "A", "B", "A minus B", "95% from", "95% to"]
    columns += ["Wins", "Ties", "Losses", "p", "Holm p", "Better"]
    singular, plural = score_table.input_noun
    footnote = (
        f"A win is a {singular} on which A is better than B. The p-values are from a paired t-test, which for "
        f"a score with a chance level allows for the documents that {plural} share. Holm's correction covers "
        f"the pairs within one score{' and corpus' if corpus_column else ''}. The 95% intervals are widened to match, "
        f"so the better of a pair is named exactly where its interval excludes 0 and Holm p is at most {ALPHA}. "
        f"{describe_averaging(score_table, aggregations[0].score)}"
    )
    return TableBlock(
        name,
        f"Paired tests of {subject}",
        columns,
        rows,
        footnote.strip(),
        formats={"p": format_p_value, "Holm p": format_p_value},
        bold={(index, len(columns) - 2) for index, row in enumerate(rows) if row[-1]},
    )


def build_comparison(
    score_table: ScoreTable,
    cases: Sequence[Case],
    score: str,
    by: str,
    statistic: str,
    above_chance: bool,
    where: Mapping[str, object],
    warning: str,
) -> Comparison:
    """Validate the arguments of `Results.compare`, and build its result."""
    factors = {factor: factor for factor in FACTOR_NOUNS}
    if (by := get_choice("by", by, factors)) == "corpus":
        raise ParameterError(
            f"{format_option('by', by)} is not supported: corpora share no inputs, so they cannot be paired. "
            "Compare measures across corpora instead.",
            parameter="by",
        )
    selected_cases = dict(enumerate(cases))
    for factor, levels in where.items():
        selected_cases = _filter_cases(selected_cases, get_choice("where", factor, factors), levels)
    table = replace(score_table, by=by, frame=score_table.frame.filter(pl.col("case").is_in(list(selected_cases))))
    definition = get_choice("score", score, {name: entry for name, entry in CATALOGUE.items() if entry.better})
    score, statistics = definition.name, ["mean"] if definition.subject == "matrix" else list(_STATISTIC_ADJECTIVES)
    statistic = validate_choice("statistic", statistic, statistics)
    aggregation = table.get_aggregation(score, statistic) if above_chance else ScoreAggregation(score, statistic)
    singular, plural = table.level_noun
    if not is_affected_by(score, by):
        raise ParameterError(f"{score} is a matrix score, so it is the same for every {singular}.", parameter="by")
    if len(table.get_levels(by)) < 2:
        choices = [format_option("by", factor) for factor in table.get_other_factors(score) if factor != "corpus"]
        hint = f"Give {format_list(choices, 'or')}." if choices else f"Run two or more {plural}."
        raise ParameterError(
            f"These results have only one {singular}, so there is nothing to compare. {hint}", parameter="by"
        )
    comparison = Comparison(table, aggregation, warning)
    if not comparison.tests:
        hint = f" The available scores are: {', '.join(table.scores)}." if table.scores else ""
        raise InputError(
            f"These results have no {definition.title} for two {plural} on the same input. "
            f"They may lack labels, be incomplete, or have matrices stored before that score existed.{hint}",
            parameter="score",
        )
    return comparison


def _filter_cases(cases: dict[int, Case], factor: str, levels: object) -> dict[int, Case]:
    """Keep the cases that have one of `levels`. The default N also matches its resolved value, as in the tables."""
    aliases = {
        index: {get_level_names(case)[factor], format_level(factor, get_key_columns(case)[factor])}
        for index, case in cases.items()
    }
    available = dict.fromkeys(name for names in aliases.values() for name in sorted(names))
    requested = {format_level(factor, level): level for level in to_list(levels) or [levels]}
    for name, level in requested.items():
        if name not in available:
            raise ParameterError(
                f"These results have no {FACTOR_NOUNS[factor][0]} {level!r}. They have: {', '.join(available)}.",
                parameter="where",
            )
    return {index: case for index, case in cases.items() if aliases[index] & requested.keys()}
