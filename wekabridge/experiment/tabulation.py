"""Scoring of the stored runs into the tables runs, matrices, spread and summary."""

from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from wekabridge.experiment.grouping import group_by_key
from wekabridge.experiment.model import Case
from wekabridge.experiment.store import Store
from wekabridge.scores import get_matrix_schema, get_run_schema, get_scores
from wekabridge.scores.partitions import count_clusters, encode_labels
from wekabridge.scores.spread import SPREAD_COLUMNS, RunScores
from wekabridge.utils.threads import map_in_threads

Row = dict[str, Any]
Columns = dict[str, list[Any]]
_CONDITION_COLUMNS = {"corpus": str, "weighting": str, "clusterer": str, "n_clusters": int, "condition": str}


def _get_schemas() -> dict[str, dict[str, type]]:
    """Not a constant, because a score that is registered later also needs a column."""
    leading, trailing = {"query": str, "measure": str}, {"corpus": str, "weighting": str, "input": str}
    run = {"seed": int, "documents": int, "clusters": int}
    return {
        "runs": {**leading, **run, **get_run_schema(), "matrix": str, **_CONDITION_COLUMNS, **trailing},
        "matrices": {**leading, "documents": int, **get_matrix_schema(), "matrix": str, **trailing},
        "spread": {**leading, **SPREAD_COLUMNS, "seeds": int, **_CONDITION_COLUMNS, **trailing},
        "summary": {"measure": str, **SPREAD_COLUMNS, "queries": int, "complete": bool, **_CONDITION_COLUMNS},
    }


def get_key_columns(case: Case) -> Row:
    """Return the columns that identify `case` in a table. `n_clusters` is the N that the clusterer received."""
    return case.condition.levels | {
        "n_clusters": case.clusterer and case.clusterer.clusters,
        "condition": case.condition.name or "given",
        "corpus": case.input.corpus,
        "input": case.input.name,
        "query": case.input.text,
        "documents": case.input.documents,
        "matrix": case.matrix_name,
    }


def build_tables(store: Store, jobs: int | None = None) -> dict[str, pl.DataFrame]:
    """Score the runs stored so far. The tables depend only on the assignments, not on the engine that made them."""
    cases, schemas, is_complete = store.plan.cases, _get_schemas(), store.is_complete()
    for input_ in store.plan.inputs:  # Fill the cache before the threads start, so that a warning appears only once.
        store.load_members(input_)
    matrix_cases = {case.matrix_name: case for case in cases}
    records = {name: store.load_matrix_scores(case) for name, case in matrix_cases.items()}
    runs: Columns = {name: [] for name in schemas["runs"]}
    spread: list[Row] = []
    case_scores = map_in_threads(lambda case: _score_case(store, case), cases, jobs)
    for case, (columns, spread_rows) in zip(cases, case_scores, strict=True):
        key, run_count = get_key_columns(case), len(columns["seed"])
        for name, column in runs.items():
            column += columns[name] if name in columns else [key.get(name)] * run_count
        spread += [key | row | {"seeds": run_count} for row in spread_rows]
    # A score is not averaged if some matrices were stored before it existed.
    matrix_scores = [
        name for name in get_scores("matrix") if all(name in record for record in records.values() if record)
    ]
    matrix_rows = [
        get_key_columns(case) | {"score": name, "mean": record[name], "chance_mean": record.get(f"{name}_chance")}
        for case in cases
        if (record := records[case.matrix_name])
        for name in matrix_scores
    ]
    matrices = [get_key_columns(case) | records[name] for name, case in matrix_cases.items()]
    summary = [row | {"complete": is_complete} for row in _average_over_inputs(cases, spread + matrix_rows)]
    rows_by_table = {"matrices": matrices, "spread": spread, "summary": summary}
    return {"runs": pl.DataFrame(runs, schemas["runs"])} | {
        name: pl.from_dicts(rows, schema=schemas[name]) for name, rows in rows_by_table.items()
    }


def _score_case(store: Store, case: Case) -> tuple[Columns, list[Row]]:
    """Return the case's columns of the runs table, and its rows of the spread table."""
    if not (runs := store.load_assignments(case)):
        return {"seed": []}, []
    assignments, spread = np.array(list(runs.values())), []
    columns = {"seed": np.array(list(runs)), "clusters": count_clusters(assignments)}
    if labels := store.load_members(case.input).labels:
        scores = RunScores.from_assignments(assignments, encode_labels(labels)[1], store.plan.settings.random_state)
        columns, spread = columns | scores.to_columns(), scores.to_spread_rows()
    return {name: column.tolist() for name, column in columns.items()}, spread


def _average_over_inputs(cases: list[Case], rows: list[Row]) -> list[Row]:
    """Average each statistic over the inputs, for each score, corpus and condition."""
    keys = dict.fromkeys((key["corpus"], key["condition"]) for key in map(get_key_columns, cases))
    groups = group_by_key(
        ((row["score"], row["corpus"], row["condition"]), row) for row in rows if row["mean"] is not None
    )
    ordered_groups = (
        groups.get((score, *key)) for score in (*get_scores("clustering"), *get_scores("matrix")) for key in keys
    )
    return [
        group[0]
        | {column: _compute_mean([row.get(column) for row in group]) for column in list(SPREAD_COLUMNS)[1:]}
        | {"queries": len(group), "n_clusters": _get_common_value([row["n_clusters"] for row in group])}
        for group in ordered_groups
        if group
    ]


def _compute_mean(values: list[Any]) -> float | None:
    return None if None in values else round(fmean(values), 12)


def _get_common_value(values: list[Any]) -> Any:
    return values[0] if len(set(values)) == 1 else None
