"""`wb.run`: execute an experiment, and write its report."""

import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import fields

from wekabridge.clustering.clusterer import Seeds
from wekabridge.datasets.loading import CorpusLike
from wekabridge.experiment.execution import describe_failures, execute_work, find_pending_work
from wekabridge.experiment.plan import Shard, parse_shard
from wekabridge.experiment.planning import plan_experiment, resolve_method, resume_experiment, should_keep_arff
from wekabridge.experiment.resource_estimation import check_resources
from wekabridge.experiment.results import ConditionError, Results
from wekabridge.experiment.settings import (
    DEFAULT_CLUSTERER,
    DEFAULT_QUERY_COUNT,
    THESIS_MEASURES,
    ClusterCounts,
    KeywordList,
    Measures,
    Queries,
    Settings,
    Weightings,
)
from wekabridge.experiment.sources import Sources
from wekabridge.experiment.store import Store
from wekabridge.experiment.vectors import Vectors
from wekabridge.experiment.verification import verify_runs
from wekabridge.java.runtime import Jars, find_runtime, use_jars
from wekabridge.text import Documents
from wekabridge.utils.errors import ParameterError, format_option, validate_integer
from wekabridge.utils.files import PathLike, create_temp_directory
from wekabridge.utils.forking import is_polars_usable
from wekabridge.utils.messages import log_note
from wekabridge.utils.progress import show_progress
from wekabridge.utils.resources import get_job_count

Source = CorpusLike | Documents | Vectors
Corpora = Source | Mapping[str, Source] | Sequence[Source] | Sources

# The settings that cannot be given when an experiment is resumed without its corpus.
_PLAN_SETTINGS = [
    field.name for field in fields(Settings) if field.name not in ("engine", "measures", "explicit_names")
]


def run(
    corpus: Corpora | None = None,
    *,
    out: PathLike | None = None,
    measures: Measures = THESIS_MEASURES,
    weighting: Weightings | None = None,
    clusterers: str | Sequence[str] = DEFAULT_CLUSTERER,
    n_clusters: ClusterCounts | None = None,
    queries: Queries = DEFAULT_QUERY_COUNT,
    keywords: int = 600,
    keyword_list: KeywordList | None = None,
    query_size: int = 3,
    samples: int | None = None,
    sample_size: int | None = None,
    seeds: Seeds = 100,
    max_iterations: int | None = None,
    method: str | None = None,
    engine: str | None = None,
    random_state: int = 0,
    arff: bool | None = None,
    verify: int = 0,
    shard: str | Shard | None = None,
    jars: Jars = None,
    report: bool = True,
    jobs: int | None = None,
    progress: bool = False,
) -> Results:
    """Run an experiment that compares measures by how well they cluster documents.

    An experiment is inputs x conditions x seeds. An input is a query or a sample. `measures`, `weighting`, `clusterers`
    and `n_clusters` each take one value or a list, and each combination of their values is a condition. To specify how
    files are read, pass the result of `load_corpus` or `Vectors`.

    Args:
        corpus: Anything that `load_corpus` takes, prepared `Documents` or `Vectors`, or a dict of these by name.
            Without one, the experiment in `out` is resumed, and `measures` only supplies its custom measures.
        out: The results directory. Repeating the call resumes it. The default is a temporary directory that is deleted
            with the returned object.
        measures: Names such as "cosine", "smtp:lambda=0.5" or "file.py:name", functions, or `Measure` objects.
        weighting: Schemes such as "tf", `Weighting` objects, or `Vectors` or their files for the same documents. A dict
            gives them names. Vectors are matched by id, or without ids by position. The default is "relative-tfidf".
        clusterers: WEKA clusterers with their options, such as "EM" or "HierarchicalClusterer -L COMPLETE".
        n_clusters: The number of clusters. The default is the class count, unless the clusterer selects it.
        queries: The number of queries to draw, a list of queries, or None for every document with all of its terms.
        keywords: The number of the corpus's top terms that the queries are drawn from.
        keyword_list: The words to draw the queries from, or a file of them.
        query_size: The number of keywords in a drawn query.
        samples: The number of random samples of documents to use instead of queries.
        sample_size: The number of documents in a sample. The default is 500 or half of the corpus, whichever is less.
        seeds: A count (100 means 1 to 100), a list, or a range such as "5-9".
        max_iterations: The iteration limit. The default is 500 for k-means, and otherwise the clusterer's default.
        method: "matrix" (the default) clusters the rows of each measure's matrix. "spectral" clusters its graph of
            nearest neighbours, which depends only on the order of its values. "vectors" runs k-means on the documents
            themselves, with the measure selecting the nearest cluster. "given" clusters numeric files as they are.
        engine: "bridge" (the default), "command" or "fast". A resumed experiment defaults to its stored engine.
        random_state: The seed of the drawn queries, the samples and the shuffles.
        arff: Keep each matrix in `out/arff`. By default, only the engines that use WEKA do.
        verify: The number of random runs to repeat on WEKA. Any difference is an error.
        shard: "I/N", to execute only the I-th of N parts of the runs. It requires `out`.
        jars: Jars or WEKA package directories that contain more clusterers.
        report: Write report.html in `out`.
        jobs: The number of threads. The default is one for each core.
        progress: Show a progress bar.

    Returns:
        The runs and their scores.

    Raises:
        ConditionError: A condition failed. The others are finished, and the error's `results` contains them.

    Examples:
        >>> results = wb.run("sample", measures=["cosine", "ts-ss"], queries=2, seeds=3, engine="fast")
        >>> results
        <Results of sample: 2 queries, 12 runs>
        >>> purity = results.summary.filter(score="purity")
        >>> dict(zip(purity["measure"], purity["mean"].round(2)))
        {'cosine': 0.6, 'ts-ss': 0.57}
    """
    settings = Settings.from_locals(locals())
    parsed_shard = parse_shard(shard or (1, 1))
    get_job_count(jobs)
    if corpus is None and (out is None or settings.get_specified(*_PLAN_SETTINGS)):
        raise ParameterError(
            f"Give a corpus. To resume an experiment, give {format_option('out')} and none of its settings.",
            parameter="corpus",
        )
    if shard is not None and out is None:
        raise ParameterError(f"Shards must write to the same directory. Give {format_option('out')}.", parameter="out")
    if validate_integer(verify, "verify", minimum=0) and parsed_shard != (1, 1):
        raise ParameterError(
            f"{format_option('verify')} needs every run. Give it after all shards have finished.", parameter="verify"
        )

    directory = create_temp_directory() if out is None else out
    try:
        with show_progress(progress), use_jars(jars):
            store, keep_arff = _open_store(corpus, settings, directory, bool(arff) if out is None else arff, verify)
            results, failure = _execute_plan(store, keep_arff, verify, parsed_shard, jobs)
            if out is not None and report and (results.complete or failure):
                _write_report(results)
    except BaseException:
        if out is None:
            shutil.rmtree(directory, ignore_errors=True)
        raise
    results = results.mark_temporary() if out is None else results
    if failure:
        failure.results = results
        raise failure
    return results


def _open_store(
    corpus: Corpora | None, settings: Settings, out: PathLike, arff: bool | None, verify: int
) -> tuple[Store, bool]:
    """Plan the experiment, or resume it if `corpus` is None. Also return whether to keep ARFF files."""
    store = resume_experiment(out, settings) if corpus is None else None
    sources = corpus if isinstance(corpus, Sources) else Sources(corpus)
    method, settings = resolve_method(sources, store.plan.settings if store else settings)
    if verify and not settings.engine:
        raise ParameterError(
            f"{format_option('method', method.name)} does not use WEKA. Omit {format_option('verify')}.",
            parameter="verify",
        )
    if verify:
        find_runtime()
    if store and arff is None:
        arff = store.read_manifest().get("keeps_arff")
    store = store or plan_experiment(sources, settings, out, arff)
    if verify and not store.plan.run_count:
        raise ParameterError(
            f"Without labels there are no runs to verify. Give {format_option('n_clusters')}.", parameter="n_clusters"
        )
    return store, should_keep_arff(method, settings, arff)


def _execute_plan(
    store: Store, keep_arff: bool, verify: int, shard: Shard, jobs: int | None
) -> tuple[Results, ConditionError | None]:
    if shard == (1, 1):
        store.save_members()
        store.quarantine_duplicate_files()
    work, run_count = find_pending_work(store, keep_arff, shard), store.plan.run_count
    if shard == (1, 1):
        check_resources(store, work, keep_arff, is_local=True)
        if finished_count := run_count - sum(len(seeds) for _, seeds in work):
            log_note(f"{finished_count:,} of {run_count:,} runs are already done.")
    if failures := execute_work(store, work, keep_arff, jobs):
        failure = ConditionError(f"{describe_failures(store, failures)}\nThe finished runs are saved.")
        failure.__cause__ = next(iter(failures.values()))
        return Results.publish(store, jobs), failure
    if verify:
        verify_runs(store, verify, jobs)
    return Results.publish(store, jobs) if store.is_complete() else Results(store.directory), None


def _write_report(results: Results) -> None:
    from wekabridge.report import write_report

    if is_polars_usable():
        write_report(results)
    else:  # The report needs Polars, which deadlocks in a forked process.
        command = [sys.executable, "-P", "-m", "wekabridge", "report", str(results.folder)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
