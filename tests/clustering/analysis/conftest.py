import subprocess

import numpy as np
import polars as pl
import pytest

import wekabridge as wb
from wekabridge.java.command import ADD_CLUSTER
from wekabridge.java.runtime import JVM_OPTIONS, find_runtime


@pytest.fixture(scope="session")
def run_weka():
    """Run WEKA's command line, and return its standard output."""

    def run_command(*arguments):
        runtime = find_runtime()
        java = runtime.java, *JVM_OPTIONS, "-XX:TieredStopAtLevel=1", "-cp", runtime.joined_class_path
        return subprocess.check_output([*java, *map(str, arguments)], env=runtime.build_environment(), text=True)

    return run_command


@pytest.fixture(scope="session")
def points_frame():
    """Three overlapping clusters, with an id column and labels that ARFF must quote."""
    points = np.random.default_rng(0).normal(size=(45, 2)) + np.tile([[0, 0], [3, 0], [0, 3]], (15, 1))
    labels = ["a?", "50% {x}", "it's"] * 15
    return pl.DataFrame({"ID": np.arange(45) * 1000, "x": points[:, 0], "y": points[:, 1], "kind": labels})


@pytest.fixture(scope="session")
def points_arff(tmp_path_factory, points_frame):
    path = tmp_path_factory.mktemp("data") / "points.arff"
    wb.write_arff(path, points_frame, class_attribute="kind")
    return path


@pytest.fixture(scope="session")
def run_add_cluster(run_weka, points_arff):
    """Run AddCluster on the features of `points_arff`, and return the output path."""

    def run_filter(clusterer, path):
        run_weka(ADD_CLUSTER, "-W", f"weka.clusterers.{clusterer}", "-I", "1,4", "-i", points_arff, "-o", path)
        return path

    return run_filter


@pytest.fixture(scope="session")
def kmeans_outputs(run_add_cluster, points_arff):
    """AddCluster's outputs for the seeds 1 and 2. They contain ARFF, although their extension is .csv."""
    return [run_add_cluster(f"SimpleKMeans -N 3 -S {seed}", points_arff.with_name(f"{seed}.csv")) for seed in (1, 2)]


@pytest.fixture
def blobs():
    """Three well-separated clusters of 20 points. Row i belongs to cluster i % 3."""
    return np.random.default_rng(0).normal(size=(60, 2)) + np.tile([[0, 0], [9, 0], [0, 9]], (20, 1))


@pytest.fixture
def blobs_csv(tmp_path, blobs):
    lines = [f"{row:03},{x:.2f},{y:.2f},{'abc'[row % 3]}\n" for row, (x, y) in enumerate(blobs)]
    (tmp_path / "blobs.csv").write_text("id,x,y,class\n" + "".join(lines))
    return tmp_path / "blobs.csv"
