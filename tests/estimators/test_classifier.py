import re
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pytest

import wekabridge as wb
from wekabridge.estimators import WekaClassifier
from wekabridge.java.runtime import JVM_OPTIONS, find_runtime
from wekabridge.utils.errors import WekabridgeWarning

pytestmark = pytest.mark.weka


def run_weka(*arguments):
    runtime = find_runtime()
    command = [runtime.java, *JVM_OPTIONS, "-classpath", runtime.joined_class_path, *arguments]
    return subprocess.run(command, env=runtime.build_environment(), capture_output=True, text=True, check=True).stdout


def test_predictions_match_weka_command_line(tmp_path):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"size": rng.normal(size=90), "colour": rng.choice(["blue", "green", "red"], 90)})
    labels = np.where((frame["colour"] == "red") ^ (frame["size"] + rng.normal(size=90) / 2 > 0), "yes", "no")
    table = frame.cast({"colour": pl.Enum(["blue", "green", "red"])})
    wb.write_arff(tmp_path / "train.arff", table[:60], labels=labels[:60])
    wb.write_arff(tmp_path / "test.arff", table[60:], labels=labels[60:])
    files = "-t", tmp_path / "train.arff", "-T", tmp_path / "test.arff"
    expected = re.findall(r"\d:\w+ +\d:(\w+)", run_weka("weka.classifiers.trees.J48", "-M", "3", *files, "-p", "0"))
    assert set(expected) == {"yes", "no"}

    pandas_frame = pd.DataFrame(frame.to_dict(as_series=False), index=pd.Index(labels, name="the answer"))
    for data in (frame, pandas_frame):
        model = WekaClassifier("J48 -M 3").fit(data[:60], labels[:60])
        assert model.predict(data[60:]).tolist() == expected
    with pytest.warns(WekabridgeWarning, match="pink"):
        assert len(model.predict(pd.DataFrame({"size": [1.0], "colour": ["pink"]}))) == 1


def test_filter_is_applied():
    X, y = np.array([[0.0, 1], [0, 1], [1, 1], [1, 1]] * 3), [5, 5, 9, 9] * 3
    assert WekaClassifier().fit(X, y).score(X, y) == 1
    assert WekaClassifier(filters="Remove -R 1").fit(X, y).score(X, y) == 0.5


def test_unknown_classifier_error_suggests_closest_name(raises):
    with raises(wb.WekabridgeError, "J48"):
        WekaClassifier("J49").fit([[0], [1]], [0, 1])
