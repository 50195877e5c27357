"""Exchanging model files with WEKA."""

import csv
import re
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import wekabridge as wb
from wekabridge.java.runtime import find_runtime

pytestmark = pytest.mark.weka

J48 = "weka.classifiers.trees.J48"

CSV_OUTPUT_OPTIONS = "-classifications", "weka.classifiers.evaluation.output.prediction.CSV -distribution -decimals 12"

EXPLORER_SAVE_SCRIPT = """
import sys, jpype, weka.core.jvm
from weka.clusterers import Clusterer
from weka.core import converters, serialization
weka.core.jvm.start()
data, kmeans = converters.load_any_file(sys.argv[1]), Clusterer(options=["-N", "3"])
header = data.copy_structure()
data.delete_last_attribute()
kmeans.build_clusterer(data)
serialization.write_all(sys.argv[2], [kmeans, header, jpype.JArray(jpype.JInt)([3])])
"""


def parse_predictions(output):
    rows = list(csv.reader(line for line in output.splitlines() if line[:1].isdigit()))
    return [row[2].partition(":")[2] for row in rows], [[float(p.lstrip("*")) for p in row[4:]] for row in rows]


@pytest.mark.parametrize("name", ["plants.model", "plants.model.gz"])
def test_weka_loads_saved_model(run_weka, plants, plants_file, tmp_path, name):
    wb.train(plants_file, "J48", save=tmp_path / name)
    labels, probabilities = parse_predictions(
        run_weka(J48, "-l", tmp_path / name, "-T", plants_file, *CSV_OUTPUT_OPTIONS)
    )
    result = wb.predict(tmp_path / name, plants.drop("class").select("soil", "width", "height"))
    assert result["predicted"].to_list() == labels
    np.testing.assert_allclose(result.select("^probability_.*$").to_numpy(), probabilities, atol=1e-11)


def test_test_set_and_weka_model_predictions_match_weka(run_weka, plants, tmp_path):
    table = wb.arff.as_table(plants)
    for name, rows in (("train", slice(80)), ("test", slice(80, None))):
        wb.write_arff(tmp_path / f"{name}.arff", wb.Table("plants", table.attributes, table.matrix[rows]))
    plants[80:].write_csv(tmp_path / "test.csv")
    files = "-t", tmp_path / "train.arff", "-T", tmp_path / "test.arff", "-d", tmp_path / "weka.model"
    labels, _ = parse_predictions(run_weka(J48, *files, *CSV_OUTPUT_OPTIONS))
    result = wb.evaluate(tmp_path / "train.arff", "J48", test=tmp_path / "test.csv")
    assert result.predictions["predicted"].to_list() == labels
    assert wb.predict(tmp_path / "weka.model", tmp_path / "test.csv")["predicted"].to_list() == labels


def test_predict_loads_weka_clusterer(run_weka, plants_file, tmp_path):
    kmeans, model = "weka.clusterers.SimpleKMeans", tmp_path / "clusters.model"
    run_weka(kmeans, "-t", plants_file, "-N", 3, "-d", model)
    expected = re.findall(r"^\d+ (\d)", run_weka(kmeans, "-l", model, "-T", plants_file, "-p", 0), re.M)
    assert wb.predict(model, plants_file)["cluster"].to_list() == [f"cluster{int(index) + 1}" for index in expected]


def test_predict_loads_clusterer_with_ignored_class(plants, plants_file, tmp_path):
    command = [sys.executable, "-c", EXPLORER_SAVE_SCRIPT, plants_file, tmp_path / "weka.model"]
    subprocess.run(command, env=find_runtime().build_environment(), capture_output=True, check=True)
    wb.cluster(plants_file, 3, seeds="10-10", save=tmp_path / "wekabridge.model", out=tmp_path / "wekabridge.csv")
    expected = pl.read_csv(tmp_path / "wekabridge.csv")["cluster"].to_list()
    for model in ("weka.model", "wekabridge.model"):
        assert wb.predict(tmp_path / model, plants.drop("class"))["cluster"].to_list() == expected


def test_text_model_accepts_exported_vectors(run_weka, tmp_path):
    wb.train("sample", "SMO", save=tmp_path / "texts.model")
    wb.export("sample", tmp_path / "vectors.arff", "vectors")
    output = run_weka(
        "weka.classifiers.functions.SMO",
        "-l",
        tmp_path / "texts.model",
        "-T",
        tmp_path / "vectors.arff",
        *CSV_OUTPUT_OPTIONS,
    )
    labels, probabilities = parse_predictions(output)
    for data in ("sample", tmp_path / "vectors.arff"):
        result = wb.predict(tmp_path / "texts.model", data)
        assert result["predicted"].to_list() == labels
        np.testing.assert_allclose(result.select("^probability_.*$").to_numpy(), probabilities, atol=1e-11)
