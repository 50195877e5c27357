import json

import numpy as np
import pytest

import wekabridge as wb
from wekabridge.clustering.engines import ENGINES, EngineInput
from wekabridge.reproduction.class_column import build_rows, cluster_with_class_column
from wekabridge.reproduction.keyword_pools import PRINTED_KEYWORDS
from wekabridge.scores.partitions import encode_labels, score_runs


@pytest.fixture
def results(data_directory, tmp_path):
    query = " ".join(PRINTED_KEYWORDS["classic4"][1:4])
    options = {"queries": [query], "seeds": 20, "engine": "fast", "report": False}
    return wb.run(data_directory / "classic4", out=tmp_path / "out", **options)


@pytest.mark.weka
def test_assignments_and_purities_equal_those_of_weka(results, tmp_path):
    store, expected_purities = results.store, []
    for case in store.plan.cases:
        path, labels = tmp_path / f"{case.name}.arff", store.load_members(case.input).labels
        store.get_selection(case).compute_matrix(case.measure).write_arff(path, "matrix", labels)
        data = EngineInput((len(labels), len(labels) + 1), path=path)
        expected = np.array([assignments for _, assignments in ENGINES["bridge"](data, case.clusterer, case.seeds, 1)])
        assert np.array_equal(cluster_with_class_column(store, case, 1), expected)
        assert not np.array_equal(list(store.load_assignments(case).values()), expected)
        expected_purities.append(score_runs(expected, encode_labels(labels)[1])["purity"].max())
    assert [row[-1] for row in build_rows("classic4", results, 1)] == expected_purities


def test_saved_purities_are_reused_and_others_are_recomputed(results):
    expected, path = build_rows("classic4", results, 1), results.folder / "class-column.json"
    path.write_text(json.dumps({next(iter(json.loads(path.read_text()))): 0.125}))
    assert build_rows("classic4", results, 1) == [[*expected[0][:-1], 0.125], *expected[1:]]
    path.write_text("{")
    assert build_rows("classic4", results, 1) == expected
