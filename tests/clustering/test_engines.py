import numpy as np
import pytest
from scipy.sparse import csr_array

import wekabridge as wb
from wekabridge.clustering.clusterer import Clusterer
from wekabridge.clustering.engines import ENGINES, EngineInput
from wekabridge.java.command import AddCluster
from wekabridge.java.heap import estimate_clusterer_heap

X = np.random.default_rng(0).random((60, 5))


@pytest.mark.weka
def test_engines_agree_on_values_below_six_decimals():
    bridge, command, fast = (wb.kmeans(X * 1e-9, 4, [3, -7], engine).assignments for engine in ENGINES)
    assert bridge.shape == (2, 60)
    assert set(bridge.ravel()) == {0, 1, 2, 3}
    assert (bridge == command).all() and (bridge == fast).all()


@pytest.mark.weka
def test_engines_agree_on_sparse_weighted_rows_with_missing_values():
    values = csr_array(np.where(X < 0.1, np.nan, (X + 3) * (X > 0.5)))
    options = {"init": "k-means++", "distance": "manhattan", "weights": X[:, 0]}
    bridge, command, fast = (wb.kmeans(values, 4, [1], engine, **options).assignments for engine in ENGINES)
    assert (bridge == command).all() and (bridge == fast).all()


def test_heap_size_depends_on_stored_value_count():
    assert (
        estimate_clusterer_heap((20_000, 50_000), stored_count=1_000_000)
        < 1.1e9
        < 30e9
        < estimate_clusterer_heap((20_000, 50_000))
    )


@pytest.mark.weka
@pytest.mark.parametrize("engine", ["bridge", "command"])
@pytest.mark.parametrize(
    ("body", "clusterer", "pattern"),
    [
        ("1\n2\n3\n", Clusterer(2, options="-bogus"), "bogus"),
        ("1\n2\n3\n", Clusterer(2, name="weka.clusterers.Nothing"), "Nothing"),
        (None, Clusterer(2), "No such file|No source|in.arff [(]"),
        ("1\n2\nthree\n", Clusterer(2), "three"),
        ("1\n2\n", Clusterer(2), "2 rows"),
    ],
)
def test_silent_weka_failure_raises_error(tmp_path, engine, body, clusterer, pattern):
    path = tmp_path / "in.arff"
    if body:
        path.write_text(f"@relation r\n@attribute x numeric\n@data\n{body}")
    with pytest.raises(wb.WekabridgeError, match=pattern):
        list(ENGINES[engine](EngineInput((3, 1), path=path), clusterer, [1], 1))


@pytest.mark.weka
def test_jvm_warning_does_not_replace_error_message(tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote")
    wb.write_arff(tmp_path / "in.arff", np.eye(3))
    with AddCluster(64 << 20) as command, pytest.raises(wb.WekaError, match="Nothing"):
        command.run("weka.clusterers.Nothing", tmp_path / "in.arff", tmp_path / "out.arff")


@pytest.mark.weka
def test_heap_exhaustion_raises_error(tmp_path):
    wb.write_arff(tmp_path / "in.arff", np.ones((1500, 1500)))
    with AddCluster(16 << 20) as command, pytest.raises(wb.WekabridgeError, match="OutOfMemory"):
        command.run(Clusterer(2).format_specification(1), tmp_path / "in.arff", tmp_path / "out.arff")
