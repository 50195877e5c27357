"""Detection of a changed custom measure, whose name does not identify its code.

A probe is a weighted sum of the measure's values on the first few documents of an input. The manifest stores it.
"""

import math
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from wekabridge.experiment.grouping import group_by_key
from wekabridge.experiment.model import Case
from wekabridge.experiment.store import Store
from wekabridge.utils.errors import ParameterError, format_option


def validate_probes(store: Store, recorded: dict[str, float], retryable_cases: Collection[str]) -> dict[str, float]:
    """Return the probes to record.

    A function may change only if its measure has no results yet, and has a case named in `retryable_cases`.
    """
    cases_by_label = group_by_key(
        (case.measure.label, case) for case in store.plan.cases if case.measure and not case.measure.is_built_in
    )
    probes = dict(recorded)
    for label, cases in cases_by_label.items():
        has_results = any(
            store.get_matrix_path(case).exists() or store.get_assignments_path(case).exists() for case in cases
        )
        may_change = not has_results and any(case.name in retryable_cases for case in cases)
        current = _compute_probes(store, label, cases, recorded)
        if not may_change and any(not math.isclose(recorded.get(key, value), value) for key, value in current.items()):
            raise ParameterError(
                f"{store.directory} holds another experiment: its measure {label!r} gave other values. "
                f"Restore the previous function, or give another {format_option('out')}.",
                parameter="measures",
            )
        probes = probes | current if may_change else current | probes
    return probes


def _compute_probes(store: Store, label: str, cases: list[Case], recorded: Collection[str]) -> dict[str, float]:
    """Probe the first matrix on which the function succeeds, and every matrix that has a recorded probe."""
    probes: dict[str, float] = {}
    for index, case in enumerate({case.matrix_name: case for case in cases}.values()):
        key = f"{label} on {case.matrix_name}" if index else label
        if case.measure and (key in recorded or not probes):
            with suppress(Exception):  # A failing measure is reported when its case runs, and must not stop the others.
                values = store.get_selection(case).compute_preview(case.measure).ravel()
                probes[key] = float(values @ np.linspace(1, 2, len(values)))
    return probes
