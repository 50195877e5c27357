"""Comparison of the fast engine's assignments with WEKA's."""

import os
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.sparse import csr_array

import wekabridge as wb
from wekabridge.arff import as_table
from wekabridge.clustering.clusterer import Clusterer
from wekabridge.clustering.engines import EngineInput
from wekabridge.clustering.fast import deduplication
from wekabridge.clustering.fast import engine as fast_engine
from wekabridge.java import bridge

sys.path.append(str(Path(__file__).parent))
from random_tables import (
    GENERATORS,
    VARIANTS,
    Variant,
    check_random_table,
    compare_engines,
    format_arff,
    generate_adjacent_floats,
    generate_heavy_tails,
    generate_large_offsets,
    generate_ties,
    generate_tiny_values,
)


def assert_matches_weka(tmp_path, values, n_clusters, seed_count, variant=Variant(), options=""):  # noqa: B008
    (tmp_path / "in.arff").write_text(format_arff(np.random.default_rng(0), variant, values))
    clusterer = Clusterer(n_clusters, options=options)
    assert compare_engines(tmp_path / "in.arff", clusterer, range(1, seed_count + 1)) == (seed_count, 0)


@pytest.mark.weka
@pytest.mark.parametrize("generator", GENERATORS)
def test_assignments_match_weka(tmp_path, generator):
    rng = np.random.default_rng(GENERATORS.index(generator))
    for variant in [Variant(), Variant("sparse")] * 10:
        assert check_random_table(rng, variant, generator, tmp_path / "in.arff") == (8, 0)


@pytest.mark.weka
@pytest.mark.parametrize("storage", ["dense", "sparse", "mixed"])
def test_every_combination_of_data_and_options(tmp_path, storage):
    rng, total_runs = np.random.default_rng(len(storage)), 0
    for variant in filter(lambda variant: variant.storage == storage, VARIANTS):
        run_count, mismatch_count = check_random_table(rng, variant, rng.choice(GENERATORS), tmp_path / "in.arff")
        assert not mismatch_count, variant
        total_runs += run_count
    assert total_runs >= 600


@pytest.mark.weka
def test_more_clusters_than_distinct_adjacent_floats(tmp_path):
    ulps = np.array([3, 2, 3, 0, 1, 2, 3, 2, 3, 3, 3, 3, 3, 3, 3])
    assert_matches_weka(tmp_path, 1 + ulps[:, None] * 2.0**-52, 5, 50)
    assert_matches_weka(tmp_path, generate_adjacent_floats(np.random.default_rng(0), (60, 1)), 30, 50)


@pytest.mark.weka
def test_empty_clusters_are_dropped_and_renumbered(tmp_path):
    values = np.random.default_rng(5).integers(0, 4, (40, 1)) * 30 + np.random.default_rng(6).normal(size=(40, 2))
    assert_matches_weka(tmp_path, values, 8, 400)
    assert (wb.kmeans(values, 8, 400, "fast").assignments.max(1) < 7).any()


@pytest.mark.weka
@pytest.mark.parametrize("generator", [generate_ties, generate_large_offsets, generate_tiny_values])
def test_wide_table_matches_weka(tmp_path, generator):
    assert_matches_weka(tmp_path, generator(np.random.default_rng(1), (270, 45)), 7, 5)


@pytest.mark.weka
@pytest.mark.parametrize("options", ["", '-A "weka.core.EuclideanDistance -D"'])
def test_overlapping_wide_blobs_with_many_clusters_match_weka(tmp_path, options):
    rng = np.random.default_rng(3)
    values = 0.4 * rng.normal(size=(9, 50))[rng.integers(9, size=900)] + rng.normal(size=(900, 50))
    assert_matches_weka(tmp_path, values, 45, 4, options=options)


@pytest.mark.weka
@pytest.mark.parametrize("variant", [Variant(), Variant("sparse", True), Variant("dense", True, True, "fractions")])
@pytest.mark.parametrize(
    "generator", [generate_ties, generate_large_offsets, generate_heavy_tails, lambda rng, shape: rng.random(shape)]
)
def test_table_with_several_blocks_matches_weka(tmp_path, generator, variant):
    assert_matches_weka(tmp_path, generator(np.random.default_rng(1), (1100, 5)), 21, 3, variant)


@pytest.mark.weka
def test_column_hash_collisions_do_not_merge_columns(tmp_path, monkeypatch):
    monkeypatch.setattr(deduplication, "_hash_columns", lambda *_: None)
    assert_matches_weka(tmp_path, np.random.default_rng(2).random((50, 4)), 4, 5)


@pytest.mark.weka
@pytest.mark.parametrize("storage", ["dense", "sparse"])
@pytest.mark.parametrize("options", ["", "-A weka.core.ManhattanDistance"])
@pytest.mark.parametrize("max_iterations", [1, 500])
def test_centroids_and_squared_error_match_weka(tmp_path, storage, options, max_iterations):
    rng, path = np.random.default_rng(4), tmp_path / "in.arff"
    path.write_text(format_arff(rng, Variant(storage, True, True, "fractions"), rng.normal(5, 1, (80, 9))))
    table, clusterer, seeds = wb.read_arff(path), Clusterer(5, max_iterations, options=options), [1, 2, 3]
    expected = list(
        bridge.stream_task("clustering.fit_kmeans", str(path), list(map(clusterer.format_specification, seeds)), 1)
    )
    models = EngineInput.from_table(table).fast_kmeans.fit_models(clusterer, seeds)
    for model, (clusters, error, centroids) in zip(models, expected, strict=True):
        np.testing.assert_array_equal(model.centroids, centroids)
        np.testing.assert_array_equal(model.assignments, clusters)
        np.testing.assert_array_equal(model.compute_distances(table.matrix).argmin(axis=1), clusters)
        assert model.squared_error == pytest.approx(error, rel=1e-12)


@pytest.mark.parametrize("step", ["PreparedData", "build_space"])
def test_preprocessing_is_reused_across_cluster_counts_and_init_methods(monkeypatch, step):
    values = np.random.default_rng(5).random((40, 40))
    clusterers = [Clusterer(6), Clusterer(2), Clusterer(3, options="-init 1")]
    expected = [
        dict(EngineInput.from_table(as_table(values)).fast_kmeans.iter_assignments(clusterer, range(20)))
        for clusterer in clusterers
    ]
    spy = Mock(wraps=getattr(fast_engine, step))
    monkeypatch.setattr(fast_engine, step, spy)
    data = EngineInput.from_table(as_table(values))
    np.testing.assert_equal(
        [dict(data.fast_kmeans.iter_assignments(clusterer, range(20))) for clusterer in clusterers], expected
    )
    assert spy.call_count == 1


def test_missing_values_without_imputation_are_unsupported(raises):
    data = EngineInput.from_table(as_table(np.array([[1], [np.nan], [4]])))
    with raises(wb.ParameterError, match="-M", parameter="engine"):
        next(data.fast_kmeans.iter_assignments(Clusterer(2, options="-M"), [1]))


def test_sparse_table_is_not_densified():
    """The dense matrix would need 80 GB."""
    row_count, rng = 100_000, np.random.default_rng(6)
    values = csr_array(
        (rng.random(3 * row_count), tuple(rng.integers(0, row_count, (2, 3 * row_count)))), (row_count, row_count)
    )
    assert wb.kmeans(values, 3, 1, "fast", max_iterations=2).assignments.shape == (1, row_count)


def test_memory_is_linear_in_row_count():
    values = np.random.default_rng(3).random((100_000, 10))
    wb.kmeans(values[:5000], 3, 1, "fast")
    tracemalloc.start()
    wb.kmeans(values, 5, 2, "fast", max_iterations=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * values.nbytes


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="the test sets the cache directory with XDG_CACHE_HOME")
def test_runs_without_java_and_caches_kernels_for_read_only_install(tmp_path):
    package = shutil.copytree(Path(wb.__file__).parent, tmp_path / "wekabridge", ignore=lambda *_: ["__pycache__"])
    for directory in [package, *(path for path in package.rglob("*") if path.is_dir())]:
        (directory / "__pycache__").touch()  # A file of this name blocks the cache directory, even for root.
    program = """
import wekabridge as wb
from wekabridge.clustering.fast.iteration import run_seed
wb.kmeans([[1], [2], [9]], 2, engine="fast")
print(len(run_seed.stats.cache_hits))
"""
    environment = {
        "HOME": str(tmp_path),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "JAVA_HOME": str(tmp_path / "none"),
    }
    cache_hits = [
        subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=os.environ | environment)
        for _ in range(2)
    ]
    assert cache_hits == [b"0\n", b"1\n"]
