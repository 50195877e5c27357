"""The report of a results directory."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from wekabridge.experiment.plan import Plan
from wekabridge.experiment.results import Results
from wekabridge.experiment.score_table import ScoreTable
from wekabridge.experiment.store import MANIFEST_FILE, Store
from wekabridge.presentation import format_list
from wekabridge.report.blocks import Section
from wekabridge.report.inputs import build_inputs_section, build_per_input_table
from wekabridge.report.provenance import build_failures_section, build_provenance_section
from wekabridge.report.scores import build_scores_section, build_spread_section, build_tests_section
from wekabridge.report.summary import describe_sample_size, summarize_scores
from wekabridge.report.sweep import build_corpora_section, build_factor_test_tables, build_stability_section
from wekabridge.report.writing import EXPORT_INDEX_FILE, REPORT_FILE, write_page
from wekabridge.utils.errors import InputError
from wekabridge.utils.files import PathLike
from wekabridge.utils.messages import format_count
from wekabridge.utils.progress import show_progress

_DOMINANT_CLUSTER_FRACTION = 0.9


def write_report(results: Results | PathLike, *, figures: bool | None = None, progress: bool = False) -> Path:
    """Write report.html and tables/ in a results directory.

    Args:
        results: The results, or their directory. They may be incomplete. For a directory that `reproduce` wrote, the
            report of each experiment in it is rewritten.
        figures: Also write figures/, as PDF and PNG. The default is to do so if the directory already has figures.
        progress: Show a progress bar while the figures are written.

    Returns:
        The path of report.html.

    Examples:
        >>> results = wb.run("sample", out="results", queries=1, seeds=2, engine="fast", report=False)
        >>> wb.write_report(results).name
        'report.html'
        >>> (results.folder / "tables" / "purity.tex").exists()
        True
    """
    with show_progress(progress):
        if not isinstance(results, Results):
            directory = Path(results).absolute()
            if (directory / EXPORT_INDEX_FILE).exists() and not (directory / MANIFEST_FILE).exists():
                return _rewrite_reproduction_reports(directory, figures)
            results = Results(directory)
        figures = any(results.folder.glob("figures/*.pdf")) if figures is None else figures
        score_table = _select_score_table(results)
        title, paragraphs, sections = (
            _format_title(score_table),
            describe_finding(results),
            _build_sections(results, score_table),
        )
        return write_page(
            results.folder, title, paragraphs, sections, figures=figures, warning=_format_incomplete_warning(results)
        )


def _rewrite_reproduction_reports(directory: Path, figures: bool | None) -> Path:
    """Rewrite the experiment reports in a `reproduce` directory. Keep its main page, which needs the corpora."""
    manifests = sorted(directory.glob(f"*/{MANIFEST_FILE}"))
    if not manifests or not (directory / REPORT_FILE).exists():
        raise InputError(
            f"{directory} has no {MANIFEST_FILE}. If `wekabridge reproduce` created it, run that command again.",
            parameter="results",
        )
    for manifest in manifests:
        write_report(manifest.parent, figures=figures)
    return directory / REPORT_FILE


def _select_score_table(results: Results) -> ScoreTable:
    """Compare by measure or, if there is only one, by the first other varying factor that affects a score."""
    plan = results.store.plan
    default = replace(results.score_table, by="measure" if plan.settings.measures else "clusterer")
    candidates = (replace(default, by=factor) for factor in plan.varying_factors if factor != "corpus")
    return next((candidate for candidate in candidates if candidate.scores), default)


def _format_title(score_table: ScoreTable) -> str:
    corpora, names = score_table.get_levels("corpus"), score_table.get_levels(score_table.by)
    subject = format_list(corpora) if len(corpora) <= 3 else f"{len(corpora)} corpora"
    return f"{subject}: {format_list(names) if len(names) <= 4 else format_count(len(names), *score_table.level_noun)}"


def _get_seed_counts(plan: Plan) -> set[int]:
    return {len(case.seeds) for case in plan.cases if case.seeds}


def describe_finding(results: Results) -> list[str]:
    """Return paragraphs that summarize the results and their limitations."""
    plan, score_table = results.store.plan, _select_score_table(results)
    unlabelled = [corpus.name for corpus in plan.corpora if not corpus.classes]
    if not score_table.scores or (len(unlabelled) < len(plan.corpora) and "purity" not in score_table.scores):
        paragraphs = [] if results.complete else [f"No {plan.input_noun[0]} is finished yet, so there is no finding."]
    else:
        paragraphs = [
            *summarize_scores(score_table),
            describe_sample_size(score_table, max(_get_seed_counts(plan), default=0)),
        ]
    if unlabelled:
        limitation = (
            f"There are no class labels in {format_list(unlabelled)}, so nothing says which clusters are right there."
        )
        if not any(case.seeds for case in plan.cases if case.input.corpus in unlabelled):
            limitation += " No runs were made, since nothing says how many clusters to make. Give N to have some."
        paragraphs.insert(0 if len(unlabelled) == len(plan.corpora) else len(paragraphs), limitation)
    if failed := list(dict.fromkeys(plan.format_condition(case.condition) for case in results.store.read_failures())):
        names = "; ".join(failed) if len(failed) <= 4 else format_count(len(failed), "condition")
        paragraphs.append(f"Some cases failed, and are left out of the comparisons: {names}.")
    return list(filter(None, [*paragraphs, _describe_dominant_clusters(results.store)]))


def _describe_dominant_clusters(store: Store) -> str:
    """Count the runs that put nearly all documents in one cluster, although N is not 1."""
    run_counts: Counter[str] = Counter()
    for case in store.plan.cases:
        if case.clusterer and case.clusterer.clusters != 1:
            sizes = (np.bincount(run[run >= 0], minlength=1).max() for run in store.load_assignments(case).values())
            run_counts[store.plan.format_condition(case.condition)] += sum(
                int(size > _DOMINANT_CLUSTER_FRACTION * case.input.documents) for size in sizes
            )
    if not (run_counts := +run_counts):
        return ""
    counts = [f"{count:,} of {name}" for name, count in run_counts.most_common(4)]
    return (
        f"One cluster holds over {_DOMINANT_CLUSTER_FRACTION:.0%} of the documents in "
        f"{format_count(run_counts.total(), 'run')}{', including' if len(run_counts) > len(counts) else ':'} "
        f"{'; '.join(counts)}."
    )


def _build_sections(results: Results, score_table: ScoreTable) -> list[Section]:
    plan = results.store.plan
    sections, per_input_blocks = [build_failures_section(results.store)], []
    if score_table.scores:
        seed_counts, is_compared = _get_seed_counts(plan), len(score_table.get_levels(score_table.by)) > 1
        per_input_blocks = [build_per_input_table(score_table, plan)]
        if is_compared and score_table.get_other_factors():
            sections += [build_stability_section(score_table), build_corpora_section(score_table)]
        # User-supplied files may be unrelated, so show per-file scores before any average.
        leading_blocks, per_input_blocks = ([], per_input_blocks) if plan.settings.measures else (per_input_blocks, [])
        sections.append(build_scores_section(score_table, bool(seed_counts - {1}), leading_blocks))
        if is_compared:
            sections.append(build_tests_section(score_table, build_factor_test_tables(score_table)))
        if "purity" in score_table.scores:
            sections.append(build_spread_section(score_table, seed_counts))
    return list(
        filter(
            None,
            [*sections, build_inputs_section(results.store, per_input_blocks), build_provenance_section(results.store)],
        )
    )


def _format_incomplete_warning(results: Results) -> str:
    if results.complete:
        return ""
    plan = results.store.plan
    if results.runs.height < plan.run_count:
        return f"INCOMPLETE: {results.runs.height:,} of {plan.run_count:,} runs are done."
    return "INCOMPLETE: some matrices are not scored yet."
