import re

import numpy as np
import pytest
from scipy import sparse

import wekabridge as wb
from wekabridge.cli.clustering_output import show_clusterings
from wekabridge.utils.outcome import Outcome, use_outcome

pytestmark = pytest.mark.weka

FILTERED_EM = "FilteredClusterer -F weka.filters.unsupervised.attribute.Standardize -W weka.clusterers.EM"


def run_simple_kmeans(run_weka, path, *options):
    """Return the squared error that WEKA prints, and each attribute's value in each centroid."""
    output = run_weka("weka.clusterers.SimpleKMeans", "-t", path, "-c", "last", *options)
    lines = re.search(r"Final cluster centroids:.*?\n=+\n(.*?)\n\n", output, re.S)[1].splitlines()
    squared_error = float(re.search(r"(?:squared errors|cluster distances): (\S+)", output)[1])
    return squared_error, {name: values for name, _, *values in map(str.split, lines)}


def assert_matches_weka(scored, expected_error, expected_centroids):
    assert scored.runs["squared_error"][0] == pytest.approx(expected_error, rel=1e-10)
    centroids = scored.centroids().drop("cluster")
    assert centroids.columns == list(expected_centroids)
    for column, cells in zip(centroids, expected_centroids.values(), strict=True):
        parse_cell = float if column.dtype.is_float() else str
        expected = [None if cell == "missing" else parse_cell(cell) for cell in cells]
        assert column.to_list() == pytest.approx(expected, abs=6e-5)


@pytest.mark.parametrize("name", ["iris", "labor"])
def test_squared_error_and_centroids_match_weka(run_weka, shared, name):
    path = shared / f"weka-samples/{name}.arff"
    expected = run_simple_kmeans(run_weka, path, "-N", 3, "-S", 10)
    for engine in ("bridge", "command", "fast"):
        assert_matches_weka(wb.cluster(path, 3, seeds=[10], engine=engine), *expected)


@pytest.mark.parametrize(
    "options",
    [["-I", "1"], ["-A", "weka.core.ManhattanDistance"], ["-M"], ["-A", "weka.core.EuclideanDistance -R 1-5"]],
    ids=["unconverged", "manhattan", "no-imputation", "attribute-range"],
)
def test_squared_error_and_centroids_reflect_kmeans_options(run_weka, shared, options):
    path = shared / "weka-samples/labor.arff"
    quoted_options = " ".join(f'"{option}"' if " " in option else option for option in options)
    scored = wb.cluster(path, 3, seeds=[2], clusterer=f"SimpleKMeans {quoted_options}")
    assert_matches_weka(scored, *run_simple_kmeans(run_weka, path, "-N", 3, "-S", 2, *options))


def test_fast_engine_matches_bridge_on_sparse_rows():
    rng = np.random.default_rng(0)
    rows = sparse.csr_array(rng.random((60, 30)) * (rng.random((60, 30)) < 0.15))
    fast, bridge = (wb.cluster(rows, "2-3", seeds=4, engine=engine) for engine in ("fast", "bridge"))
    assert fast.runs.equals(bridge.runs) and fast.centroids().equals(bridge.centroids())


@pytest.fixture(scope="module")
def mixture_arff(tmp_path_factory):
    """A narrow Gaussian inside a wide one, and a distant third. Squared error and silhouette select the wrong run."""
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("data") / "mixture.arff"
    rows = np.concatenate([rng.normal(mean, scale, (40, 2)) for mean, scale in ((0, 0.2), (0, 4), (25, 1))])
    wb.write_arff(path, rows)
    return path


@pytest.mark.parametrize(("name", "engine"), [("EM", "command"), ("MakeDensityBasedClusterer", "bridge")])
def test_log_likelihood_matches_weka(mixture_arff, run_weka, name, engine):
    scored = wb.cluster(mixture_arff, 4, seeds="3-3", clusterer=name, engine=engine)
    base_options = [] if name == "EM" else ["-W", "weka.clusterers.SimpleKMeans", "--"]
    output = run_weka(f"weka.clusterers.{name}", "-t", mixture_arff, *base_options, "-N", 4, "-S", 3)
    expected = float(re.findall(r"Log likelihood: (\S+)", output)[-1])
    assert scored.runs["log_likelihood"][0] == pytest.approx(expected, abs=1e-5)
    assert scored.runs["bic"][0] == pytest.approx(19 * np.log(120) - 240 * expected, abs=1e-2)


@pytest.mark.parametrize(("clusterer", "n_clusters"), [("EM", 5), (FILTERED_EM, 5), ("EM -X 2", None)])
def test_highest_log_likelihood_is_chosen(mixture_arff, clusterer, n_clusters):
    scored = wb.cluster(mixture_arff, n_clusters, seeds=6, clusterer=clusterer)
    assert scored.chosen == scored.runs["log_likelihood"].arg_max()


def test_bic_selects_cluster_count(mixture_arff, tmp_path, capsys):
    scored = wb.cluster(mixture_arff, "2-5", seeds=4, clusterer="EM", plot=tmp_path / "plot.svg")
    assert scored.runs["n_clusters"][scored.chosen] == 3
    assert scored.runs["n_clusters"][scored.runs["log_likelihood"].arg_max()] > 3
    expected = scored.runs["log_likelihood"][scored.chosen]
    with use_outcome(outcome := Outcome()):
        show_clusterings(scored, with_tables=False, as_json=True)
    assert outcome.result["chosen"]["log_likelihood"] == expected
    show_clusterings(scored, with_tables=False, as_json=False)
    assert f"{expected:.4f}" in capsys.readouterr().out
