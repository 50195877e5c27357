import json
import zipfile
from types import SimpleNamespace

import numba
import numpy as np
import pytest

import wekabridge as wb
from wekabridge.arff import Table, as_table
from wekabridge.clustering import engine_selection
from wekabridge.clustering.clusterer import Clusterer
from wekabridge.clustering.engine_selection import estimate_bridge_seconds, run_on_selected_engine
from wekabridge.clustering.fast import iteration
from wekabridge.java import bridge
from wekabridge.java.runtime import find_runtime
from wekabridge.utils.threads import map_in_threads

POINTS = np.random.default_rng(0).normal(size=(40, 3)).round(2)


@pytest.fixture
def always_compile(monkeypatch):
    monkeypatch.setattr(engine_selection, "_COMPILE_SECONDS", 0)


@pytest.fixture
def select_engine(monkeypatch, tmp_path):
    """Run a job whose kernel is not compiled yet for any type, with an empty cache directory."""
    monkeypatch.setattr(iteration, "run_seed", SimpleNamespace(stats=SimpleNamespace(cache_path=tmp_path)))
    kernel = numba.njit(lambda value: value)

    def run_job(share_of_compile_time, value=1):
        def run(engine):
            if engine == "fast":
                list(map_in_threads(kernel, [value], interruptible=True))
            return engine

        return run_on_selected_engine(run, Clusterer(2), share_of_compile_time * engine_selection._COMPILE_SECONDS)

    return run_job


def test_large_job_compiles_only_for_its_kind_of_data(select_engine):
    assert [select_engine(1), select_engine(0.01), select_engine(0.01, value=1.5)] == ["fast", "fast", "bridge"]


def test_series_of_small_jobs_compiles(select_engine):
    assert [select_engine(0.4) for _ in range(4)] == ["bridge", "bridge", "fast", "fast"]
    assert select_engine(0.4, value=1.5) == "bridge"


def test_cached_job_does_not_reset_the_total(select_engine):
    jobs = [(1, 1), (0.6, 1.5), (1, 1), (0.6, 1.5)]
    assert [select_engine(*job) for job in jobs] == ["fast", "bridge", "fast", "fast"]


def test_estimate_separates_small_and_large_jobs():
    clusterers = [Clusterer(count) for count in range(2, 9)]
    small, large = (estimate_bridge_seconds([shape] * 7, clusterers, 100, 1) for shape in ((150, 4), (20_000, 10)))
    assert small < engine_selection._COMPILE_SECONDS < large


@pytest.mark.weka
def test_fast_job_starts_no_java_and_equals_weka(always_compile):
    bridge.stop_host()
    actual = wb.cluster(POINTS, "2-4", seeds=10)
    assert (actual.engine, bridge._host) == ("fast", None)
    expected = wb.cluster(POINTS, "2-4", seeds=10, engine="bridge")
    assert (expected.engine, expected.chosen) == ("bridge", actual.chosen)
    assert actual.runs.equals(expected.runs)
    assert actual.centroids().equals(expected.centroids())


@pytest.mark.weka
@pytest.mark.parametrize(
    ("clusterer", "first_value", "first_weight"),
    [("FarthestFirst", 0, 1), ("SimpleKMeans -init 2", 0, 1), ("SimpleKMeans -M", np.nan, 1), ("SimpleKMeans", 0, 0)],
)
def test_unsupported_job_runs_on_the_bridge(always_compile, clusterer, first_value, first_weight):
    table = Table("points", as_table(POINTS).attributes, POINTS.copy(), np.ones(len(POINTS)))
    table.matrix[0, 0], table.weights[0] = first_value, first_weight
    assert wb.cluster(table, 2, seeds=2, clusterer=clusterer).engine == "bridge"


def test_weka_jar_of_another_version_selects_the_bridge(select_engine, monkeypatch, tmp_path):
    monkeypatch.setenv("WEKA_JAR", str(find_runtime().jar))
    assert select_engine(1) == "fast"
    with zipfile.ZipFile(tmp_path / "weka.jar", "w") as archive:
        for name in ("version.txt", "Version.class", "Instances.class"):
            archive.writestr(f"weka/core/{name}", "3-8-6")
    monkeypatch.setenv("WEKA_JAR", str(tmp_path / "weka.jar"))
    assert select_engine(1) == "bridge"


def test_command_reports_the_engine(always_compile, cli, tmp_path):
    np.savetxt(tmp_path / "points.csv", POINTS, delimiter=",", header="a,b,c", comments="")
    result = cli("cluster", tmp_path / "points.csv", "-N", "2", "--json")
    assert json.loads(result.stdout)["engine"] == "fast"
    assert "engine is fast" in result.stderr
