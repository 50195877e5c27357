"""`wb.collect`: verify a batch's outputs, score the valid ones, and list the runs that have no result."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wekabridge.batch.layout import RunMetadata, format_run_name, read_batch_record
from wekabridge.batch.outputs import OutputReader
from wekabridge.experiment.execution import execute_work, find_pending_work
from wekabridge.experiment.results import Results
from wekabridge.experiment.store import Store
from wekabridge.utils.errors import InputError, WekabridgeError
from wekabridge.utils.files import PathLike
from wekabridge.utils.messages import get_listener, log_note
from wekabridge.utils.progress import show_progress
from wekabridge.utils.resources import get_job_count

_RunErrors = dict[tuple[str, int], str]  # (case name, seed) -> error message


@dataclass(frozen=True)
class Problem:
    """A planned run that has no result.

    `matrix` is the name used in the run's file names, `input` its query, sample or file, and `condition` the title
    of its experimental condition.
    """

    matrix: str
    seed: int
    state: Literal["missing", "failed", "broken"]
    message: str
    input: str
    condition: str


class BatchResults(Results):
    """The `Results` of a batch, as `collect` returns them, with the runs that have no result.

    Attributes:
        problems: One object for each planned run that has no result. Its `input`, `condition` and `seed` identify the
            run, and `matrix` is the name in the run's files. Its `state` is "missing" (not run, or stopped), "failed"
            or "broken" (an invalid output), and its `message` gives the cause.

    Examples:
        >>> batch = wb.write_batch("sample", out="job", measures="cosine", queries=1, seeds=2, engine="fast")
        >>> results = wb.collect(batch.folder, report=False)
        >>> [(problem.matrix, problem.seed, problem.state) for problem in results.problems]
        [('q01-cosine', 1, 'missing'), ('q01-cosine', 2, 'missing')]
    """

    problems: tuple[Problem, ...] = ()


def collect(folder: PathLike, *, jobs: int | None = None, report: bool = True, progress: bool = False) -> BatchResults:
    """Verify a batch's outputs, score the valid ones, and write its tables. It needs no Java.

    An unfinished batch raises no error, so check the result's `complete`.

    Args:
        folder: The directory that `write_batch` wrote.
        jobs: The number of threads. The default is one for each core.
        report: Also write report.html.
        progress: Show a progress bar.

    Returns:
        The results, with the `problems` of the runs that have none.

    Examples:
        >>> batch = wb.write_batch("sample", out="job", queries=1, seeds=2, engine="fast")
        >>> wb.collect("job", report=False).complete
        False
        >>> _ = wb.run(out="job", report=False)  # the work of `bash job/run.sh`, in this process
        >>> results = wb.collect("job")
        >>> results.complete, results.runs.height
        (True, 6)
    """
    get_job_count(jobs)  # Validate `jobs` before any file is changed.
    store = Store(folder)
    task_count, input_checksums = read_batch_record(store).get("tasks", 1), store.read_manifest().get("inputs", {})
    with show_progress(progress):
        # No task scores the matrices that `write_batch` computed, so recompute missing or corrupt scores here.
        pending = find_pending_work(store, keep_arff=False, include_runs=False)
        execute_work(
            store, [item for item in pending if item[0].data_name in input_checksums], keep_arff=False, jobs=jobs
        )
        output_errors: _RunErrors = {}
        get_listener().begin("Checking outputs", store.plan.run_count)
        for case in store.plan.cases:
            if case.clusterer and case.data_name in input_checksums:
                output_errors |= _import_outputs(
                    OutputReader(store, case, case.clusterer, input_checksums[case.data_name])
                )
        results = BatchResults.publish(store, jobs)
        results.problems = () if results.complete else tuple(_find_problems(store, output_errors, task_count))
        if report:
            from wekabridge.report import write_report

            write_report(results)
    return results


def _import_outputs(reader: OutputReader) -> _RunErrors:
    """Store the assignments of one case's valid outputs, and return an error message for each invalid one."""
    store, case = reader.store, reader.case
    pending_seeds, new_assignments, errors, recorded_versions = set(store.find_missing_seeds(case)), {}, {}, set()
    for seed in case.seeds:
        get_listener().advance(1)
        if not (path := reader.get_path(seed)).exists():
            continue
        try:
            assignments, metadata = reader.read_output(seed)
            if seed in pending_seeds:
                if metadata and (versions := (metadata.weka_version, metadata.java_version)) not in recorded_versions:
                    _record_versions(store, metadata)
                    recorded_versions.add(versions)
                new_assignments[seed] = assignments
        except (WekabridgeError, OSError) as error:
            errors[case.name, seed] = str(error)
            if seed not in pending_seeds:
                log_note(f"outputs/{path.name}: {error} Its clusters were stored earlier, and still count.")
    if new_assignments:
        store.record_engine([(case, tuple(new_assignments))], "command")
        store.add_assignments(case, new_assignments)
    return errors


def _record_versions(store: Store, metadata: RunMetadata) -> None:
    """Add a run's versions to the manifest. Nodes may use different Java versions, but only one WEKA version."""
    with store.edit_manifest() as manifest:
        versions = manifest["versions"]
        if versions["weka"] not in (None, metadata.weka_version):
            raise InputError(
                f"This output is from WEKA {metadata.weka_version}, but the other runs are from WEKA "
                f"{versions['weka']}. Delete it, and check WEKA_JAR."
            )
        java_versions = {metadata.java_version, *(versions["java"].split(", ") if versions["java"] else ())}
        versions.update(weka=metadata.weka_version, java=", ".join(sorted(java_versions)))


def _find_problems(store: Store, output_errors: _RunErrors, task_count: int) -> Iterator[Problem]:
    """Yield a `Problem` for each run without a result, with the most specific cause that was recorded."""
    plan, log_directory, case_errors = store.plan, store.directory / "logs", store.read_manifest().get("failures", {})
    task_errors = {
        (case.name, seed): message
        for task in range(1, task_count + 1)
        if (message := _read_cause(log_directory / f"task{task}.log"))
        for case, seeds in plan.get_shard_work((task, task_count))
        for seed in seeds
    }
    setup_error = _read_cause(log_directory / "setup.log")
    for case in plan.cases:
        for seed in store.find_missing_seeds(case):
            run, titles = (case.name, seed), (case.input.text, plan.format_condition(case.condition))
            run_error = _read_cause(log_directory / f"{format_run_name(case, seed)}.log")
            if run in output_errors:
                yield Problem(*run, "broken", f"{output_errors[run]} {run_error}".strip(), *titles)
            elif cause := run_error or case_errors.get(case.name) or setup_error or task_errors.get(run):
                yield Problem(*run, "failed", cause, *titles)
            else:
                yield Problem(*run, "missing", "It has not run yet, or was stopped.", *titles)


def _read_cause(log_path: Path) -> str:
    """Return a log's first line, where the scripts write the cause of a failure, or "" if there is no log."""
    try:
        return log_path.read_text("utf-8", "replace").partition("\n")[0].strip()
    except FileNotFoundError:
        return ""
