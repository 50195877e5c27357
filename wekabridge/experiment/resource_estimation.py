"""Estimates of the memory and disk space that a plan needs."""

from contextlib import suppress
from math import prod

from wekabridge.experiment.methods import estimate_memory
from wekabridge.experiment.model import Case
from wekabridge.experiment.plan import Workload
from wekabridge.experiment.selection import Selection
from wekabridge.experiment.settings import Settings
from wekabridge.experiment.store import Store
from wekabridge.measures import Measure
from wekabridge.utils.errors import format_option
from wekabridge.utils.messages import log_note
from wekabridge.utils.resources import check_disk_space, check_memory

_LARGE_JOB_CELL_COUNT = 10**9  # over all runs
_MEMORY_BYTES_PER_RUN, _DISK_BYTES_PER_RUN = 1500, 300  # in the result tables
_MAX_PREVIEW_BYTES = 160_000


def estimate_arff_size(selection: Selection, measure: Measure, decimals: int | None = None) -> int:
    """Extrapolate the file's size in bytes from a preview of the matrix. WEKA itself writes 6 `decimals`."""
    values = selection.compute_preview(measure).ravel().tolist()
    if decimals:
        values = [round(value, decimals) for value in values]
    return len(selection.rows) ** 2 * sum(len(repr(value)) + 1 for value in values) // len(values)


def check_table_memory(settings: Settings, corpus_count: int) -> None:
    """Use only the settings, so that an oversized sweep is rejected before any input is generated."""
    input_count = settings.samples or (
        settings.queries if isinstance(settings.queries, int) else len(settings.queries or [None])
    )
    factors = settings.measures, settings.weighting, settings.clusterers, settings.n_clusters
    run_count = corpus_count * input_count * len(settings.seeds) * prod(len(levels) or 1 for levels in factors)
    check_memory(
        _MEMORY_BYTES_PER_RUN * run_count, f"Scoring {run_count:,} runs", "Use fewer inputs, conditions or seeds."
    )


def check_resources(store: Store, work: Workload, keep_arff: bool, is_local: bool) -> None:
    """Check that memory and disk space suffice. `is_local` is False for a batch, which may cluster elsewhere."""
    plan, settings = store.plan, store.plan.settings
    hint = f"Use rarer query words, fewer documents, or {format_option('method', 'vectors')}."
    if is_local and settings.uses_weka:
        hint = f"Try {format_option('engine', 'fast')}, which needs less. {hint}"
    for case, _ in work:
        if case.cell_count > 1e6 and (is_local or keep_arff):
            check_memory(
                estimate_memory(store, case if is_local else case.remove_clusterer()),
                f"{plan.format_condition(case.condition)} on {case.input.text!r} ({case.input.documents:,} documents)",
                hint,
            )

    matrix_cases = {case.data_name: case for case, _ in work if plan.has_matrices}.values()
    result_size = sum(len(seeds) * (case.input.documents + _DISK_BYTES_PER_RUN) for case, seeds in work)
    result_size += sum(min(_MAX_PREVIEW_BYTES, 4 * case.input.documents**2) for case in matrix_cases)
    result_size += sum(8 * case.cell_count for case in matrix_cases if case.condition.is_spectral)
    check_disk_space(
        result_size, store.directory, "Storing the runs", "Free disk space, or use fewer inputs, conditions or seeds."
    )
    if keep_arff or settings.uses_weka:
        arff_sizes = [
            estimate_case_arff_size(store, case) for case in matrix_cases if not store.get_arff_path(case).exists()
        ]
        check_disk_space(
            result_size + sum(arff_sizes) if keep_arff else max(arff_sizes, default=0),
            store.directory if keep_arff else store.temp_parent,
            "Writing the ARFF files",
            f"Free disk space, give {format_option('arff', False)} to keep only one at a time, "
            f"or {format_option('engine', 'fast')}, which needs none.",
        )


def estimate_case_arff_size(store: Store, case: Case, decimals: int | None = None) -> int:
    if case.condition.is_spectral:  # Each value is between -1 and 1.
        return (len("-0.,") + (decimals or 17)) * case.cell_count
    with suppress(Exception):  # A failing measure is reported when its case runs, and must not stop the others.
        if case.measure:
            return estimate_arff_size(store.get_selection(case), case.measure, decimals)
    return 15 * case.cell_count


def log_work_size(store: Store, work: Workload) -> None:
    """Log the size of a sweep or a large job. Its duration depends too much on the data and machine to be estimated."""
    plan = store.plan
    is_large = sum(case.cell_count * len(seeds) for case, seeds in work) > _LARGE_JOB_CELL_COUNT
    if plan.is_sweep or is_large:
        log_note(f"{plan.describe_size()}.")
    if is_large and plan.settings.uses_weka and plan.is_kmeans_only:
        log_note(
            f"{format_option('engine', 'fast')} gives the same clusters much faster, and can resume this directory."
        )
