from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import minmax_scale

import wekabridge as wb
from wekabridge.clustering.schemes import resolve_clusterer

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.LeftOutWarning")

DEBIAN_WEKA_JAR = Path("/usr/share/java/weka.jar")


@pytest.mark.weka
@pytest.mark.parametrize("engine", ["bridge", "command", "fast"])
def test_class_and_id_are_excluded_from_features(points_frame, points_arff, kmeans_outputs, engine):
    scored = wb.cluster(points_arff, seeds=2, engine=engine)
    assert (scored.assignments == wb.kmeans(points_frame["x", "y"].to_numpy(), 3, 2, "fast").assignments).all()
    expected = wb.score(kmeans_outputs).runs.drop("file")
    assert scored.runs.drop("seed", "n_clusters", "squared_error", "silhouette").equals(expected)
    assert scored.table()["class"].to_list() == sorted(set(points_frame["kind"]))


@pytest.mark.weka
@pytest.mark.parametrize(
    ("clusterer", "weka_scheme"),
    [
        ("EM", "EM -N 3 -S 7"),
        ("MakeDensityBasedClusterer", "MakeDensityBasedClusterer -- -N 3 -S 7"),
        ("FarthestFirst", "FarthestFirst -N 3 -S 7"),
        ("HierarchicalClusterer -L COMPLETE", "HierarchicalClusterer -N 3 -L COMPLETE"),
        (
            'SimpleKMeans -A "weka.core.ManhattanDistance -D"',
            'SimpleKMeans -N 3 -S 7 -A "weka.core.ManhattanDistance -D"',
        ),
    ],
)
def test_assignments_match_add_cluster(run_add_cluster, points_arff, tmp_path, clusterer, weka_scheme):
    expected = wb.score(run_add_cluster(weka_scheme, tmp_path / "out")).assignments
    for engine in ("bridge", "command"):
        assert (wb.cluster(points_arff, 3, seeds=[7], engine=engine, clusterer=clusterer).assignments == expected).all()


@pytest.mark.weka
@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({"clusterer": "Nothing"}, "Nothing"),
        ({"clusterer": "EM -N 4", "n_clusters": 3}, "n_clusters"),
        ({"clusterer": "EM", "engine": "fast"}, "engine='bridge'"),
        ({"clusterer": "Cobweb", "n_clusters": 3}, "-N"),
        ({"class_attribute": "colour"}, "colour"),
        ({"labels": ["a", "b"]}, "2 labels.* 45 rows"),
    ],
)
def test_invalid_option_is_rejected(points_arff, options, pattern):
    with pytest.raises(wb.WekabridgeError, match=pattern):
        wb.cluster(points_arff, **options)


@pytest.mark.parametrize(("parameter", "value"), [("every_run", True), ("plot", "plot.gif")])
def test_invalid_output_option_is_rejected(raises, points_arff, parameter, value):
    with raises(wb.ParameterError, parameter=parameter):
        wb.cluster(points_arff, **{parameter: value})


def test_output_cannot_overwrite_input(points_arff):
    with pytest.raises(wb.WekabridgeError, match="same file"):
        wb.cluster(points_arff, out=points_arff)


@pytest.mark.weka
@pytest.mark.parametrize(
    ("clusterer", "n_clusters", "expected_clusters", "expected_seed_count"),
    [
        ("EM", None, None, 100),
        ("em -N -1 -S 4", None, None, 1),
        ("EM", 2, 2, 100),
        ("FarthestFirst", None, 5, 100),
        ("HierarchicalClusterer -N 4", None, 4, 1),
        ("MakeDensityBasedClusterer -W weka.clusterers.EM", None, None, 100),
    ],
)
def test_default_cluster_and_seed_counts(clusterer, n_clusters, expected_clusters, expected_seed_count):
    scheme, seeds = resolve_clusterer(clusterer, n_clusters, 5, None, None, True)
    assert (scheme.clusters, len(seeds)) == (expected_clusters, expected_seed_count)


@pytest.mark.weka
@pytest.mark.parametrize(("engine", "clusterer"), [("fast", "SimpleKMeans"), ("bridge", "EM"), ("command", "EM")])
def test_error_names_unsupported_attribute(engine, clusterer):
    frame = pl.DataFrame({"x": [1.5, 2, 3], "remark": ["one", "two", "three"]})
    with pytest.raises(wb.WekabridgeError, match=r"string attribute 'remark'.*ignore=\['remark'\]"):
        wb.cluster(frame, 2, seeds=1, keep="remark", engine=engine, clusterer=clusterer)


def test_attribute_range_shifted_by_excluded_column_is_rejected(raises, blobs_csv):
    with raises(wb.ParameterError, match="'id'", parameter="clusterer"):
        wb.cluster(blobs_csv, clusterer='SimpleKMeans -A "weka.core.EuclideanDistance -R 2"')


@pytest.mark.skipif(not DEBIAN_WEKA_JAR.exists(), reason="Debian's weka package is not installed")
@pytest.mark.parametrize("engine", ["bridge", "command"])
class TestDebianWeka:
    @pytest.fixture(autouse=True)
    def use_debian_jar(self, monkeypatch):
        monkeypatch.setenv("WEKA_JAR", str(DEBIAN_WEKA_JAR))

    def test_kmeans_matches_fast_engine(self, blobs, engine):
        expected = wb.cluster(blobs, 4, seeds=2, engine="fast").runs
        assert wb.cluster(blobs, 4, seeds=2, engine=engine).runs.equals(expected)

    def test_dbscan_outliers_are_unclustered(self, blobs, engine, tmp_path):
        points = np.vstack([[[30, 30]], blobs, [[-20, 30]]])
        labels = ["a", *"abc" * 20, "b"]
        with pytest.warns(wb.LeftOutWarning, match="2 rows"):
            scored = wb.cluster(
                points, clusterer="DBSCAN -E 0.07 -M 3", engine=engine, labels=labels, out=tmp_path / "out.csv"
            )
        assert scored.clusters.tolist() == [-1, *[0, 1, 2] * 20, -1]
        run = scored.runs.row(0, named=True)
        assert (run["clusters"], run["unclustered"], run["purity"]) == (3, 2, pytest.approx(61 / 62))
        assert run["silhouette"] == pytest.approx(silhouette_score(minmax_scale(points)[1:-1], [0, 1, 2] * 20))
        assert (scored.sizes()["rows"].to_list(), len(scored.centroids())) == ([20, 20, 20, 2], 3)
        assert wb.score(tmp_path / "out.csv").table().equals(scored.table())
