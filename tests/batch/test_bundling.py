"""A batch directory contains the custom measures and jars that its tasks need."""

import shutil
import subprocess
import zipfile

import numpy as np
import pytest

import wekabridge as wb
from wekabridge.java.runtime import find_runtime

pytestmark = pytest.mark.weka

# Splits the rows at 0.5 in the first column, and treats values above 2 as noise.
CLUSTERER_SOURCE = """
package weka.clusterers;
import weka.core.*;
public class Threshold extends AbstractClusterer {
    public Capabilities getCapabilities() { return new SimpleKMeans().getCapabilities(); }
    public void buildClusterer(Instances data) {}
    public int numberOfClusters() { return 2; }
    public int clusterInstance(Instance row) throws Exception {
        if (row.value(0) > 2) throw new Exception("noise");
        return row.value(0) > 0.5 ? 1 : 0;
    }
}
"""


@pytest.fixture(scope="module")
def clusterer_class_file(tmp_path_factory):
    if not shutil.which("javac"):
        pytest.skip("javac is not installed")
    directory = tmp_path_factory.mktemp("clusterer")
    (directory / "Threshold.java").write_text(CLUSTERER_SOURCE)
    subprocess.run(["javac", "-cp", find_runtime().jar, "-d", ".", "Threshold.java"], cwd=directory, check=True)
    return directory / "weka/clusterers/Threshold.class"


def test_moved_batch_uses_bundled_vectors_and_measure(batch, measures_file, tmp_path):
    vectors = wb.Vectors(np.random.default_rng(0).normal(size=(30, 4)), labels=list("abc") * 10)
    settings = {"measures": f"{measures_file}:chebyshev", "samples": 2, "seeds": 2, "engine": "fast"}
    expected = wb.run(vectors, **settings).runs
    wb.write_batch(vectors, out=batch.path, tasks=1, **settings)
    measures_file.unlink()
    batch.path = batch.path.rename(tmp_path / "moved")
    assert batch.run_and_collect().runs.equals(expected)


@pytest.mark.parametrize("is_legacy", [False, True])
def test_task_runs_measure_that_imports_sibling_module(batch, measures_file, tmp_path, is_legacy):
    measures_file.rename(tmp_path / "sibling_measures.py")
    (module_path := tmp_path / "user's module.py").write_text("from sibling_measures import chebyshev")
    batch.write_scripts(measures=f"{module_path}:chebyshev", engine="fast", tasks=1)
    script, manifest = batch.path / "task.sh", batch.path / "manifest.json"
    assert [path for path in batch.path.glob("*.*") if bytes(tmp_path) in path.read_bytes()] == []
    if is_legacy:  # Release 0.2.0 stored the absolute path in the manifest, and passed no --measures.
        script.write_text(script.read_text().replace('--measures "${measures#,}"', ""))
        manifest.write_text(manifest.read_text().replace(f'"{module_path.name}"', f'"{module_path}"'))
    assert batch.run_and_collect().complete


@pytest.mark.parametrize("engine", ["command", "bridge"])
def test_batch_uses_bundled_jar_and_preserves_noise(batch, clusterer_class_file, tmp_path, engine, raises):
    with zipfile.ZipFile(jar := tmp_path / "user's classes.jar", "w") as archive:
        archive.write(clusterer_class_file, "weka/clusterers/Threshold.class")
    wb.write_arff(data := tmp_path / "data.arff", np.array([[0.1, 1], [0.9, 1], [7, 1], [0.2, 2]]), labels=list("abba"))
    options = {"out": batch.path, "clusterers": "Threshold", "jars": jar, "engine": engine}
    wb.write_batch(data, **options)
    moved_jar = jar.rename(tmp_path / "moved")
    assert batch.run_and_collect().clustering("data.arff").assignments.tolist() == [[0, 1, -1, 0]]

    with zipfile.ZipFile(moved_jar.rename(jar), "a") as archive:
        archive.writestr("changed", "")
    with raises(wb.ParameterError, parameter="jars"):
        wb.write_batch(data, **options)
