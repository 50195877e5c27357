import re
import subprocess

import numpy as np
import pytest
from scipy.sparse import csr_array

import wekabridge as wb
from wekabridge.estimators import SimpleKMeans
from wekabridge.java.runtime import JVM_OPTIONS, find_runtime


@pytest.mark.weka
@pytest.mark.parametrize(
    ("to_matrix", "settings", "options"),
    [
        (np.array, {}, []),
        (csr_array, {"random_state": 7, "init": "k-means++"}, ["-S", "7", "-init", "1"]),
        (np.array, {"distance": "manhattan", "normalise": False}, ["-A", "weka.core.ManhattanDistance -D"]),
    ],
)
def test_results_match_weka_command_line(tmp_path, to_matrix, settings, options):
    values = np.random.default_rng(0).normal(size=(80, 3)).clip(0) * [1, 10, 100]
    values[[5, 70], [0, 2]] = np.nan
    train, test = to_matrix(values[:60]), to_matrix(values[60:])
    for name, rows in (("train", train), ("test", test)):
        wb.write_arff(tmp_path / f"{name}.arff", rows)

    def run_weka(*extra_arguments):
        runtime = find_runtime()
        command = [runtime.java, *JVM_OPTIONS, "-cp", runtime.jar, "weka.clusterers.SimpleKMeans", "-N", "3", *options]
        command += ["-t", "train.arff", *extra_arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=runtime.build_environment(), text=True)

    model, output = SimpleKMeans(3, **settings).fit(train), run_weka()
    assert model.inertia_ == pytest.approx(float(re.search(r"(?:errors|distances): (\S+)", output)[1]), rel=1e-12)
    centroids = [line.split()[2:] for line in output.splitlines() if re.match(r"x\d ", line)]
    assert model.cluster_centers_ == pytest.approx(np.array(centroids, float).T, abs=1e-4)
    assignments = re.findall(r"(?m)^\d+ (\d+)", run_weka("-T", "test.arff", "-p", "0"))
    assert model.predict(test).tolist() == list(map(int, assignments))
    assert np.array_equal(model.predict(train), model.labels_)
    assert model.score(train) == pytest.approx(-model.inertia_)
