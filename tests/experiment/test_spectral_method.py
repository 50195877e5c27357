import shutil
import subprocess

import numpy as np
import pytest
from scipy.linalg import block_diag

import wekabridge as wb
from wekabridge.arff import read_arff
from wekabridge.experiment.provenance import describe_experiment, format_repeat_command

OPTIONS = {"method": "spectral", "measures": ["cosine"], "seeds": 3, "engine": "fast", "report": False}


@pytest.fixture(scope="module")
def vectors():
    rng, classes = np.random.default_rng(0), np.arange(90) % 3
    return wb.Vectors(rng.gamma(1, size=(90, 6)) + (classes[:, None] == np.arange(6) % 3), labels=classes)


def get_clusters(results, measure=None, **levels):
    return results.clustering("q01", measure, **levels).assignments.tolist()


@pytest.mark.parametrize("method", ["spectral", "matrix"])
def test_monotone_function_changes_only_the_clusters_of_the_matrix_method(vectors, method):
    measures = [
        "ts-ss",
        wb.Measure("root", lambda X, Y: wb.pairwise(X, Y, "ts-ss") ** 0.25, is_similarity=False),
        wb.Measure("inverse", lambda X, Y: 1 / (1 + wb.pairwise(X, Y, "ts-ss")), is_similarity=True),
    ]
    results = wb.run(vectors, **OPTIONS | {"measures": measures, "method": method})
    (precision,) = results.matrices["precision_at_10"].unique()
    assert results.matrices["precision_at_10_chance"].to_list() == pytest.approx([29 / 89] * 3) and precision > 0.4
    for name in ("root", "inverse"):
        assert (get_clusters(results, name) == get_clusters(results, "ts-ss")) == (method == "spectral")


@pytest.mark.parametrize("inputs", [{"queries": 2}, {"samples": 2}, {"queries": None}], ids=str)
def test_precision_equals_that_of_the_matrix_method(inputs):
    options = OPTIONS | inputs | {"measures": ["cosine", "smtp"], "seeds": 1}
    spectral, matrix = (wb.run("sample", **options | {"method": method}) for method in ("spectral", "matrix"))
    assert spectral.matrices["precision_at_10"].to_list() == matrix.matrices["precision_at_10"].to_list()


@pytest.mark.weka
@pytest.mark.requires_bash
def test_engines_and_batch_give_the_same_clusters(vectors, tmp_path):
    options = OPTIONS | {"n_clusters": [2, 3], "seeds": 1}
    expected = wb.run(vectors, out=tmp_path / "fast", verify=2, **options)
    assert expected.manifest["verification"]["checked"] == 2 and expected.matrices.height == 1
    assert get_clusters(expected, n_clusters=3) == get_clusters(wb.run(vectors, **OPTIONS | {"seeds": 1}))

    del options["report"]
    wb.write_batch(vectors, out=tmp_path / "batch", **options | {"engine": "command"})
    assert read_arff(tmp_path / "batch/arff/q01-cosine-dim4.arff").matrix.shape == (90, 4)
    subprocess.run(["bash", tmp_path / "batch/run.sh"], check=True, capture_output=True)
    results = wb.collect(tmp_path / "batch", report=False)
    assert results.runs.equals(expected.runs) and results.matrices.equals(expected.matrices)
    assert get_clusters(results, n_clusters=3) == get_clusters(expected, n_clusters=3)


def test_resumed_directory_clusters_its_stored_eigenvectors(vectors, tmp_path, monkeypatch):
    expected = wb.run(vectors, out=tmp_path, **OPTIONS).runs
    shutil.rmtree(tmp_path / "assignments")
    with monkeypatch.context() as patch:
        patch.setattr("wekabridge.clustering.spectral.embedding.compute_embeddings", None)
        assert wb.run(out=tmp_path, report=False).runs.equals(expected)
    shutil.rmtree(tmp_path / "assignments")
    (tmp_path / "eigenvectors/q01-cosine-dim6.npz").write_bytes(b"truncated")
    assert wb.run(out=tmp_path, report=False).runs.equals(expected)


def test_report_names_the_method_and_tests_precision(tmp_path):
    results = wb.run(
        "sample", out=tmp_path, **OPTIONS | {"measures": ["cosine", "euclidean"], "samples": 6, "report": True}
    )
    assert "--method spectral" in format_repeat_command(results.store.plan)
    assert dict(describe_experiment(results.store))["Method"].startswith("spectral")
    assert "Precision at 10 by chance" in (tmp_path / "tables/matrix-scores.csv").read_text()
    comparison, means = results.compare("precision_at_10"), results.summary.filter(score="precision_at_10")["mean"]
    assert comparison.tests[0].difference == pytest.approx(means[0] - means[1])
    assert comparison.score_table.get_shifts(comparison.aggregation)["cosine"].any()


def test_unlabelled_vectors_need_a_cluster_count(vectors, raises, tmp_path):
    unlabelled = wb.Vectors(vectors.weights)
    with raises(wb.ParameterError, parameter="n_clusters"):
        wb.run(unlabelled, **OPTIONS)
    results = wb.run(unlabelled, n_clusters=2, out=tmp_path, **OPTIONS | {"report": True})
    assert results.runs["clusters"].to_list() == [2] * 3 and results.matrices["precision_at_10"].to_list() == [None]


@pytest.mark.parametrize("method", ["spectral", "matrix"])
@pytest.mark.parametrize("distinct_count", [1, 3])
def test_fewer_distinct_vectors_than_clusters_get_one_cluster_each(method, distinct_count):
    rows = np.arange(12) % distinct_count
    vectors = wb.Vectors((np.eye(3) + 1)[rows], labels=np.arange(12) % 3)
    runs = wb.run(vectors, n_clusters=5, **OPTIONS | {"method": method}).runs
    assert runs.select("clusters", "purity").unique().rows() == [(distinct_count, pytest.approx(distinct_count / 3))]


def test_unconnected_document_is_reported_once(vectors):
    with_outlier = wb.Vectors(block_diag(vectors.weights, 1), labels=np.arange(91) % 3)
    with pytest.warns(wb.WekabridgeWarning) as caught:
        results = wb.run(with_outlier, n_clusters="2-4", **OPTIONS)
    (message,) = (str(warning.message) for warning in caught)
    assert message.startswith("3 of 3 graphs") and dict(describe_experiment(results.store))["Caveat"] == message


def test_kmeans_options_do_not_enable_normalization(vectors):
    clusterers = ["SimpleKMeans", "SimpleKMeans -O"]
    results = wb.run(vectors, clusterers=clusterers, n_clusters=5, **OPTIONS)
    plain, with_option = (get_clusters(results, clusterer=clusterer) for clusterer in clusterers)
    assert plain == with_option


def test_identical_texts_are_an_input_error():
    corpus = wb.load_corpus(["The boat sails in the wind."] * 4, labels=list("abab"))
    with pytest.raises(wb.InputError, match="same terms"):
        wb.run(corpus, queries=None, **OPTIONS)
