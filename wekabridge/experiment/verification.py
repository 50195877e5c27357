"""Verification of stored runs against real WEKA."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from wekabridge.experiment.grouping import group_by_key
from wekabridge.experiment.methods import estimate_memory, get_method
from wekabridge.experiment.model import Case
from wekabridge.experiment.store import Store
from wekabridge.java.runtime import find_runtime
from wekabridge.utils.errors import InputError, ResourceError, format_option
from wekabridge.utils.messages import get_listener, log_note
from wekabridge.utils.randomness import create_rng
from wekabridge.utils.resources import get_available_memory


def verify_runs(store: Store, run_count: int, jobs: int | None, candidates: Sequence[Case] | None = None) -> None:
    """Repeat `run_count` random runs on the bridge, and record the outcomes in the manifest after each case."""
    runtime, candidates = find_runtime(), store.plan.cases if candidates is None else candidates
    records = _read_verification_records(store)
    verified = {(record["matrix"], record["seed"]) for record in records if record["identical"]}
    bridge_store, settings = copy(store), replace(store.plan.settings, engine="bridge")
    bridge_store.plan = replace(store.plan, settings=settings)
    free_memory = get_available_memory()
    cases = [case for case in candidates if case.cell_count < 1e6 or estimate_memory(bridge_store, case) <= free_memory]
    if not cases:
        raise ResourceError(
            f"WEKA has too little memory to verify any run. Omit {format_option('verify')}.", parameter="verify"
        )
    if skipped_count := len(candidates) - len(cases):
        log_note(f"WEKA has too little memory for {skipped_count} of the matrices, so they are not verified.")
    runs = [(case, seed) for case in cases for seed in case.seeds]
    sample = [
        runs[index] for index in sorted(create_rng(settings.random_state, "verify").permutation(len(runs))[:run_count])
    ]
    seeds_by_case = group_by_key((case, seed) for case, seed in sample if (case.name, seed) not in verified)

    get_listener().begin(
        "Verifying on WEKA", sum(case.cell_count * len(seeds) for case, seeds in seeds_by_case.items())
    )
    for case, seeds in seeds_by_case.items():
        stored = store.load_assignments(case)
        with get_method(settings).open_runner(bridge_store, case, keep_arff=False, has_runs=True, jobs=jobs) as runner:
            for seed, assignments in runner(case, seeds):
                records = [record for record in records if (record["matrix"], record["seed"]) != (case.name, seed)]
                is_identical = np.array_equal(assignments, stored[seed])
                records.append({"matrix": case.name, "seed": seed, "identical": is_identical})
                get_listener().advance(case.cell_count)
        mismatch_count = sum(not record["identical"] for record in records)
        store.update_manifest(
            verification={
                "checked": len(records),
                "differences": mismatch_count,
                "weka": runtime.weka_version,
                "java": runtime.java_version,
                "runs": records,
            }
        )
        if mismatch_count:
            store.quarantine_derived_files()
    check_verification(store)
    log_note(f"Runs verified as identical on WEKA {runtime.weka_version}: {len(records):,}.")


def _read_verification_records(store: Store) -> list[dict[str, Any]]:
    return (store.read_manifest().get("verification") or {}).get("runs", [])


def check_verification(store: Store) -> None:
    """Raise an error if any run has failed verification, so that such results are never shown again."""
    for record in _read_verification_records(store):
        if not record["identical"]:
            raise InputError(
                f"Verification failed: WEKA gives other clusters than {store.directory} holds for {record['matrix']}, "
                f"seed {record['seed']}. Do not use these results. "
                f"Run again with {format_option('engine', 'bridge')} in "
                "another directory, and report the bug."
            )
