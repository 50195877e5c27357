"""A post hoc diagnostic: the purity that SimpleKMeans reaches if a matrix's ARFF file also has the class attribute.

It is not a variant of the thesis's method, so no count and no claim uses it.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean

import numpy as np

from wekabridge.arff import Attribute, Table
from wekabridge.clustering.clusterer import format_seeds
from wekabridge.clustering.engines import ENGINES, EngineInput
from wekabridge.experiment.model import Case
from wekabridge.experiment.results import Results
from wekabridge.experiment.settings import THESIS_MEASURES
from wekabridge.experiment.store import Store
from wekabridge.presentation import TableBlock
from wekabridge.report import Section
from wekabridge.reproduction.context import get_summary_value
from wekabridge.reproduction.published import THESIS_TABLES
from wekabridge.scores.partitions import encode_labels, score_runs
from wekabridge.utils.files import write_text
from wekabridge.utils.messages import get_listener

POOL = "printed-rare"
_PURITIES_FILE = "class-column.json"  # in the experiment's directory
_DESCRIPTION = (
    "This diagnostic was found afterwards, by looking at Table 7.3, and is no evidence of what the author did. It is "
    "not one of the readings, and no count or claim above uses it. The thesis's printed command hides no attribute, "
    "so AddCluster would also cluster on a class column if the file had one. The table shows how far that leak of the "
    "labels changes purity."
)


def cluster_with_class_column(store: Store, case: Case, jobs: int | None) -> np.ndarray:
    """Return the assignments by [seed, document] for the case's matrix with its labels as a last, nominal attribute."""
    assert case.measure and case.clusterer
    matrix = store.get_selection(case).compute_matrix(case.measure, jobs)
    class_names, classes = encode_labels(store.load_members(case.input).labels or ())
    attributes = [*map(Attribute, matrix.column_names), Attribute("class", "nominal", tuple(class_names))]
    values = np.column_stack([matrix.values[matrix.rows].take(matrix.columns, axis=1), classes])
    runs = ENGINES["fast"](
        EngineInput.from_table(Table("matrix", attributes, values)), case.clusterer, case.seeds, jobs
    )
    return np.array([assignments for _, assignments in runs])


def _compute_best_purities(store: Store, jobs: int | None) -> dict[Case, float]:
    """Return each case's maximum purity over seeds with a class column. Each is saved, so that a later call resumes."""
    path, stamp = store.directory / _PURITIES_FILE, store.read_manifest()["stamp"]
    keys = {case: f"{case.name} {format_seeds(case.seeds)} {stamp}" for case in store.plan.cases}
    purities: dict[str, float] = {}
    with suppress(FileNotFoundError, ValueError):  # A damaged file is recomputed.
        purities = json.loads(path.read_bytes())
    pending_cases = [case for case, key in keys.items() if key not in purities]
    get_listener().begin(f"{store.plan.name} with a class column", len(pending_cases))
    for case in pending_cases:
        classes = encode_labels(store.load_members(case.input).labels or ())[1]
        purities[keys[case]] = float(score_runs(cluster_with_class_column(store, case, jobs), classes)["purity"].max())
        write_text(path, json.dumps(purities, indent=2) + "\n")
        get_listener().advance(1)
    return {case: purities[key] for case, key in keys.items()}


def build_rows(corpus: str, results: Results, jobs: int | None) -> list[list]:
    """Return a table row for each measure, from the queries and seeds of the experiment `results`."""
    # A separate store, so that the corpus that it caches is released on return.
    purities = _compute_best_purities(Store(results.folder), jobs)
    return [
        [
            corpus,
            measure,
            published,
            get_summary_value(results, measure, "purity", "max"),
            fmean(purity for case, purity in purities.items() if case.condition.levels["measure"] == measure),
        ]
        for measure, published in zip(THESIS_MEASURES, THESIS_TABLES["7.3"][corpus], strict=True)
    ]


def build_section(rows: Sequence[list]) -> Section:
    columns = ["corpus", "measure", "published", "matrix alone", "with a class column"]
    caption = f"A diagnostic found afterwards: the purity of each {POOL} query's best seed, averaged."
    note = (
        "It is no evidence of what the author did. Both recomputed columns use the same queries, row order and seeds. "
        "The class column is nominal, with its labels sorted, and its runs always use the fast engine."
    )
    table = TableBlock("class-column", caption, columns, rows, note, formats=dict.fromkeys(columns, ".2f"))
    return Section("A diagnostic found afterwards: a class column", [_DESCRIPTION], [table])
