"""`wb.write_batch`: write an experiment on corpora, vectors or numeric files as a self-contained directory."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wekabridge.batch.bundling import bundle_jars, bundle_weka
from wekabridge.batch.layout import BATCH_FORMAT, read_batch_record
from wekabridge.batch.resource_estimation import estimate_disk_usage, estimate_task_memory
from wekabridge.batch.scheduling import Scheduler
from wekabridge.batch.scripts import write_scripts
from wekabridge.clustering.clusterer import Seeds
from wekabridge.datasets.options import ColumnRoles, ReadOptions
from wekabridge.experiment.checksums import compute_checksum
from wekabridge.experiment.execution import Failures, describe_failures, execute_work, find_pending_work
from wekabridge.experiment.planning import plan_experiment, resolve_method, should_keep_arff
from wekabridge.experiment.resource_estimation import log_work_size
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
from wekabridge.experiment.store import MANIFEST_FILE, Store
from wekabridge.java.runtime import Jars, find_runtime, use_jars
from wekabridge.running import Corpora
from wekabridge.tables import TableOptions
from wekabridge.tables.options import Columns
from wekabridge.utils.errors import InputError, ParameterError, format_option
from wekabridge.utils.files import PathLike, write_in_transaction
from wekabridge.utils.messages import format_count, log_note
from wekabridge.utils.progress import show_progress
from wekabridge.utils.resources import format_size


@dataclass(frozen=True)
class Batch:
    """The summary of a batch that `write_batch` wrote. Its sizes are estimates.

    Attributes:
        folder: The batch directory, which contains run.sh.
        kind: The scheduler: "bash", "parallel" or "slurm".
        runs: The number of runs.
        tasks: The number of tasks that the runs are split into.
        input_bytes: The disk space for the inputs.
        output_bytes: The disk space for the outputs.
        scratch_bytes: The disk space for the temporary files of each running task.
        memory_bytes: The memory for each running task.

    Examples:
        >>> batch = wb.write_batch("sample", out="job", tasks=2, queries=1, seeds=2, engine="fast")
        >>> batch.kind, batch.runs, batch.tasks
        ('bash', 6, 2)
    """

    folder: Path
    kind: str
    runs: int
    tasks: int
    input_bytes: int
    output_bytes: int
    scratch_bytes: int  # temporary files, per running task
    memory_bytes: int  # per running task


def write_batch(
    source: Corpora,
    *,
    out: PathLike,
    kind: str = "bash",
    jobs: int | None = None,
    tasks: int | None = None,
    full_outputs: bool = False,
    partition: str | None = None,
    time: str | None = None,
    account: str | None = None,
    sshloginfile: PathLike | None = None,
    scheduler_options: str | Sequence[str] = (),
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
    jars: Jars = None,
    class_attribute: str | None = None,
    labels: PathLike | None = None,
    label_column: str | None = None,
    id_column: str | None = None,
    match_by: str | None = None,
    exact_labels: bool = False,
    several_labels: str | None = None,
    ignore: Columns | None = None,
    keep: Columns | None = None,
    table_options: TableOptions | None = None,
    progress: bool = False,
) -> Batch:
    """Write a directory whose run.sh executes an experiment under bash, GNU parallel or Slurm.

    Repeating the call keeps the finished runs. After run.sh, `collect` scores them. The arguments from
    `class_attribute` to `table_options` apply to numeric files.

    Args:
        source: Corpora or vectors, as for `run`. Or ARFF files to cluster directly: a path, a list, or their directory.
        out: The batch directory.
        kind: The scheduler: "bash", "parallel" or "slurm".
        jobs: The maximum number of concurrent tasks. The default is one for each core, and unlimited on Slurm.
        tasks: The number of tasks that the runs are split into, up to 1,000.
        full_outputs: With the command engine, keep AddCluster's complete output instead of only the cluster column.
        partition: Slurm's partition.
        time: Slurm's time limit for each task, such as "2:00:00".
        account: Slurm's account.
        sshloginfile: The file that lists GNU parallel's hosts.
        scheduler_options: Additional options for parallel or sbatch.
        measures: As for `run`. Only the command engine takes a Python function. The others need "file.py:name".
        weighting: The weightings, as for `run`.
        clusterers: WEKA clusterers with their options.
        n_clusters: One or several numbers of clusters. The default is the class count, unless the clusterer selects it.
        queries: The number of queries to draw, a list of queries, or None for every document with all of its terms.
        keywords: The number of the corpus's top terms that the queries are drawn from.
        keyword_list: The words to draw the queries from, or a file of them.
        query_size: The number of keywords in a drawn query.
        samples: The number of random samples of documents to use instead of queries.
        sample_size: The number of documents in a sample. The default is 500 or half of the corpus, whichever is less.
        seeds: A count (100 means 1 to 100), a list, or a range such as "5-9".
        max_iterations: The iteration limit. The default is 500 for k-means, and otherwise the clusterer's default.
        method: As for `run`. It is "given" for numeric ARFF files, unless a setting such as `measures` implies vectors.
        engine: "command" (the default), whose tasks need only bash and Java, or "bridge" or "fast", whose tasks need
            wekabridge.
        random_state: The seed of the drawn queries, the samples and the shuffles.
        arff: Keep each matrix in `out/arff`. By default, only the engines that use WEKA do.
        jars: Jars or WEKA package directories that contain more clusterers. They are copied to the batch.
        class_attribute: The column to score against and exclude from the features, or "none".
        labels: A file of separate labels.
        label_column: The column of `labels` that contains the labels.
        id_column: The column of row ids, or "none".
        match_by: How `labels` are matched to rows: "id" or "position".
        exact_labels: Keep labels such as Sport and sport distinct.
        several_labels: What to do with a row that has several labels: "first", "combine" or "skip".
        ignore: Columns to exclude, by name or as a range such as "1-3".
        keep: Columns to use as features, even if they appear to be ids, classes or text.
        table_options: How to read a table. By default, the format is inferred.
        progress: Show a progress bar.

    Returns:
        The batch's directory, numbers of runs and tasks, and estimated sizes.

    Raises:
        ConditionError: A condition's matrix cannot be computed. The batch is written for the other conditions.

    Examples:
        >>> batch = wb.write_batch("sample", out="job", kind="slurm", time="2:00:00", queries=1, seeds=2)
        >>> batch.runs, (batch.folder / "run.sh").exists()
        (6, True)
    """
    slurm_options = {"partition": partition, "time": time, "account": account}
    scheduler = Scheduler.from_options(kind, jobs, tasks, slurm_options, scheduler_options, sshloginfile)
    settings = Settings.from_locals(locals())
    roles, read_options = ColumnRoles.from_arguments(locals()), ReadOptions.from_table_options(table_options)
    sources = source if isinstance(source, Sources) else Sources(source, read_options, roles)
    with show_progress(progress), use_jars(jars):
        selected_method, settings = resolve_method(sources, settings, for_batch=True)
        keep_arff = should_keep_arff(selected_method, settings, arff)
        _validate_engine_options(settings, keep_arff, full_outputs)
        if (Path(out) / MANIFEST_FILE).exists():
            read_batch_record(Store(out))  # Raises an error for a newer batch format.
        store = plan_experiment(sources, settings, out, arff, for_batch=True)
        return _write_batch_files(store, scheduler, keep_arff, full_outputs)


def _validate_engine_options(settings: Settings, keep_arff: bool, full_outputs: bool) -> None:
    if settings.engine == "command":
        find_runtime()  # Raises an error if Java or WEKA is missing.
        if not keep_arff:
            raise ParameterError(
                f"The command engine needs the ARFF files. Omit {format_option('arff', False)}, "
                f"or use {format_option('engine', 'fast')}.",
                parameter="arff",
            )
    elif full_outputs:
        raise ParameterError(
            f"{format_option('full_outputs')} applies only to the command engine. Omit it.", parameter="full_outputs"
        )
    elif functions := [measure.label for measure in settings.measures if not (measure.is_built_in or measure.file)]:
        raise ParameterError(
            f"The measure {functions[0]!r} is a Python function, which a task cannot import. Put it in a file and pass "
            f'"file.py:name", or use {format_option("engine", "command")}, which computes the matrices in this '
            f"process.",
            parameter="measures",
        )


def _write_batch_files(store: Store, scheduler: Scheduler, keep_arff: bool, full_outputs: bool) -> Batch:
    plan, jar_checksums = store.plan, bundle_jars(store)
    cases = [case for case in plan.cases if case.seeds]
    input_bytes, output_bytes, temp_bytes = estimate_disk_usage(store, cases, keep_arff, full_outputs)
    log_work_size(store, [(case, case.seeds) for case in cases])
    log_note(
        f"{format_count(plan.run_count, 'run')} will need about {format_size(input_bytes)} of disk for inputs "
        f"and {format_size(output_bytes)} for outputs."
    )

    failures = _write_matrices(store) if keep_arff and plan.has_matrices else {}
    if not (cases := [case for case in cases if case not in failures]):
        raise InputError(describe_failures(store, failures))
    run_count = sum(len(case.seeds) for case in cases)
    task_count, memory_bytes = scheduler.count_tasks(plan, run_count), estimate_task_memory(store, cases)
    runtime = bundle_weka(store) if plan.settings.engine == "command" else None
    with store.lock, write_in_transaction(store.directory):
        stale_paths = write_scripts(store, cases, scheduler, task_count, memory_bytes, full_outputs, runtime)
        store.update_manifest(
            batch={
                "format": BATCH_FORMAT,
                "kind": scheduler.kind,
                "tasks": task_count,
                "full_outputs": full_outputs,
                "jars": jar_checksums,
            }
        )
    for path in stale_paths:
        path.unlink(missing_ok=True)
    if failures:
        error = ConditionError(f"{describe_failures(store, failures)}\nThe batch was written for the other conditions.")
        error.results = Results(store.directory)
        raise error from next(iter(failures.values()))
    return Batch(
        store.directory, scheduler.kind, run_count, task_count, input_bytes, output_bytes, temp_bytes, memory_bytes
    )


def _write_matrices(store: Store) -> Failures:
    """Write the ARFF files that are missing or modified, and record the checksums of all of them."""
    expected = store.read_manifest().get("inputs", {})
    paths = {case.data_name: store.get_arff_path(case) for case in store.plan.cases}
    valid = {
        name: expected[name]
        for name, path in paths.items()
        if path.exists() and compute_checksum(path) == expected.get(name)
    }
    for name in paths.keys() - valid.keys():
        paths[name].unlink(missing_ok=True)
    failures = execute_work(
        store, find_pending_work(store, keep_arff=True, include_runs=False), keep_arff=True, jobs=None
    )
    store.update_manifest(
        inputs={name: valid.get(name) or compute_checksum(path) for name, path in paths.items() if path.exists()}
    )
    return failures
