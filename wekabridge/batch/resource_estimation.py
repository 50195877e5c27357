"""Estimate the memory and disk space that a batch needs, in bytes."""

from wekabridge.experiment.methods import estimate_memory
from wekabridge.experiment.methods.base import estimate_run_heap
from wekabridge.experiment.model import Case
from wekabridge.experiment.resource_estimation import estimate_case_arff_size
from wekabridge.experiment.store import Store

_JVM_NON_HEAP_BYTES = 384 << 20
_PYTHON_BASE_BYTES = 768 << 20
_DISK_BLOCK_BYTES = 4096  # the minimum allocation for a file on most file systems
_BYTES_PER_ASSIGNMENT = len("cluster10\n")
_BYTES_PER_ATTRIBUTE = len("@attribute d1000 numeric\n")


def estimate_task_memory(store: Store, cases: list[Case]) -> int:
    """Return the peak memory of the largest task."""
    plan = store.plan
    if plan.settings.engine == "command":
        return max(map(estimate_run_heap, cases)) + _JVM_NON_HEAP_BYTES
    corpus_paths = [store.get_source_path(corpus.name) for corpus in plan.corpora]
    python_bytes = _PYTHON_BASE_BYTES + 10 * sum(path.stat().st_size for path in corpus_paths if path.exists())
    case_bytes = max(estimate_memory(store, case) for case in cases)
    return python_bytes + case_bytes + (_JVM_NON_HEAP_BYTES if plan.settings.uses_weka else 0)


def estimate_disk_usage(store: Store, cases: list[Case], keep_arff: bool, full_outputs: bool) -> tuple[int, int, int]:
    """Return the sizes of all inputs, of all outputs, and of one running task's temporary files."""
    settings, case_by_matrix = store.plan.settings, {case.data_name: case for case in cases}
    stores_arff = keep_arff or not settings.measures
    sizes = {
        matrix: _estimate_file_sizes(store, case)
        for matrix, case in case_by_matrix.items()
        if stores_arff or settings.uses_weka
    }
    input_bytes = sum(input_size for input_size, _ in sizes.values()) if stores_arff else 0
    if settings.engine != "command":
        temp_bytes = max(input_size for input_size, _ in sizes.values()) if settings.uses_weka else 0
        return input_bytes, sum(case.input.documents * len(case.seeds) for case in cases), temp_bytes

    output_bytes = 0
    for case in cases:
        arff_bytes = (sizes[case.data_name][1] if full_outputs else 0) + case.input.documents * _BYTES_PER_ASSIGNMENT
        output_bytes += len(case.seeds) * (max(arff_bytes, _DISK_BLOCK_BYTES) + _DISK_BLOCK_BYTES)  # .arff and .ok
    return input_bytes, output_bytes, max(output_size for _, output_size in sizes.values())


def _estimate_file_sizes(store: Store, case: Case) -> tuple[int, int]:
    """Return the sizes of WEKA's input file and of its output file, which is rounded to six decimals."""
    if case.measure is None:
        return (size := store.get_arff_path(case).stat().st_size), size
    header_bytes = _BYTES_PER_ATTRIBUTE * case.shape[1]
    exact_bytes, rounded_bytes = (estimate_case_arff_size(store, case, decimals) for decimals in (None, 6))
    return header_bytes + exact_bytes, header_bytes + rounded_bytes
