"""Execution of the matrices and runs that a results directory does not yet contain."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import groupby

import numpy as np

from wekabridge.experiment.grouping import group_by_key
from wekabridge.experiment.methods import get_method
from wekabridge.experiment.model import Case
from wekabridge.experiment.plan import Shard, Workload
from wekabridge.experiment.resource_estimation import log_work_size
from wekabridge.experiment.store import Store
from wekabridge.java.runtime import find_runtime
from wekabridge.utils.errors import WekabridgeError, WekabridgeWarning
from wekabridge.utils.messages import emit_warning, get_listener, log_note
from wekabridge.utils.resources import get_job_count

Failures = dict[Case, Exception]
_SAVE_INTERVAL_SECONDS = 2


def find_pending_work(store: Store, keep_arff: bool, shard: Shard = (1, 1), include_runs: bool = True) -> Workload:
    """List the shard's cases that lack runs, matrix scores or an ARFF file, each with its missing seeds."""
    shard_work, pending_work = store.plan.get_shard_work(shard), []
    store.quarantine_damaged_files([case for case, _ in shard_work])
    for case, seeds in shard_work:
        missing = set(store.find_missing_seeds(case)) if include_runs else set()
        seeds = tuple(seed for seed in seeds if seed in missing)
        if seeds or store.needs_matrix_scores(case) or (keep_arff and not store.get_arff_path(case).exists()):
            pending_work.append((case, seeds))
    return pending_work


def execute_work(store: Store, work: Workload, keep_arff: bool, jobs: int | None) -> Failures:
    """Compute the matrices and runs of `work`. A failing case does not stop the others."""
    plan, failures = store.plan, Failures()
    if not work:
        return failures
    if any(seeds for _, seeds in work):
        if plan.settings.uses_weka:
            runtime = find_runtime()
            store.record_weka_version(runtime.weka_version, runtime.java_version)
        log_work_size(store, work)
    store.record_engine(work, plan.settings.engine)
    get_listener().begin(plan.name, sum(case.cell_count * (len(seeds) + 1) for case, seeds in work))
    if plan.settings.engine == "fast" and plan.settings.method == "matrix" and get_job_count(jobs) > 1:
        _precompile_kernels(store, [case for case, seeds in work if seeds], jobs)
    for _, matrix_work in groupby(work, lambda item: item[0].data_name):
        _execute_matrix(store, list(matrix_work), keep_arff, jobs, failures)
    with store.edit_manifest() as manifest:
        attempted = {case.name for case, _ in work}
        manifest["failures"] = {
            **{name: message for name, message in manifest.get("failures", {}).items() if name not in attempted},
            **{
                case.name: _format_error(error).replace(f"{store.directory}{os.sep}", "")
                for case, error in failures.items()
            },
        }
    if caveat := get_method(plan.settings).describe_caveat(store, (case for case, _ in work)):
        emit_warning(caveat, WekabridgeWarning)
    return failures


def _precompile_kernels(store: Store, cases: list[Case], jobs: int | None) -> None:
    """Compile uncached k-means kernels in a child process, and meanwhile the measures, by scoring their matrices."""
    from wekabridge.clustering.fast.precompilation import compile_in_child_process, needs_compilation

    cases = [case for case in cases if case.measure and case.measure.is_compiled]
    if not cases or not needs_compilation():
        return
    method = get_method(store.plan.settings)
    with compile_in_child_process() as process:
        for case in cases:
            if process.poll() is None and store.needs_matrix_scores(case):
                # `_execute_matrix` computes the matrix again, and reports any error.
                with suppress(Exception), method.open_runner(store, case, False, False, jobs):
                    pass


def _execute_matrix(store: Store, work: Workload, keep_arff: bool, jobs: int | None, failures: Failures) -> None:
    """Run the cases that share one `data_name`. Returning frees their matrix before the next one is allocated."""
    cases, has_runs = [case for case, _ in work], any(seeds for _, seeds in work)
    with (
        _record_failure(store, cases, failures),
        get_method(store.plan.settings).open_runner(store, cases[0], keep_arff, has_runs, jobs) as runner,
    ):
        for case, seeds in work:
            get_listener().advance(case.cell_count)
            if seeds:
                with _record_failure(store, [case], failures), closing(runner(case, seeds)) as runs:
                    _save_runs(store, case, runs)


@contextmanager
def _record_failure(store: Store, cases: list[Case], failures: Failures) -> Iterator[None]:
    """Catch an exception and add it to `failures`, unless no other case could succeed."""
    try:
        yield
    except Exception as error:
        if isinstance(error, WekabridgeError):  # A measure reports row indices of the shuffled input, not the user's.
            error.args = (str(error).replace("(counting from 0)", "(counting from 0 in the input's shuffled order)"),)
        # An OSError, such as a full disk, would also fail every other case.
        if len(store.plan.conditions) * len(store.plan.corpora) == 1 or isinstance(error.__cause__, OSError):
            raise
        for case in cases:
            if all(case.condition is not other.condition for other in failures):
                condition = store.plan.format_condition(case.condition)
                log_note(f"{condition} failed, and the other conditions continue. {_format_error(error)}")
            # Only the first failure keeps its traceback, because a traceback keeps its matrix in memory.
            failures[case] = error.with_traceback(None) if failures else error


def _format_error(error: Exception) -> str:
    return str(error) if type(error).__module__.startswith("wekabridge") else f"{type(error).__name__}: {error}"


def describe_failures(store: Store, failures: Failures) -> str:
    cases_by_condition = group_by_key((case.condition, case) for case in failures)
    return "\n".join(
        f"The condition {store.plan.format_condition(condition)} failed on {first.input.text!r} of {first.input.corpus}"
        f"{f' and {len(rest):,} more' if rest else ''}. {_format_error(failures[first])}"
        for condition, (first, *rest) in cases_by_condition.items()
    )


def _save_runs(store: Store, case: Case, runs: Iterator[tuple[int, np.ndarray]]) -> None:
    """Consume `runs`, and save them periodically and on any exit."""
    unsaved: dict[int, np.ndarray] = {}
    last_save_time = time.monotonic()
    try:
        for seed, assignments in runs:
            unsaved[seed] = assignments
            get_listener().advance(case.cell_count)
            if time.monotonic() - last_save_time > _SAVE_INTERVAL_SECONDS:
                store.add_assignments(case, unsaved)
                unsaved, last_save_time = {}, time.monotonic()
    finally:
        store.add_assignments(case, unsaved)
