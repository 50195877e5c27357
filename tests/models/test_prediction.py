import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import wekabridge as wb

pytestmark = pytest.mark.weka

INPUTS = Path(__file__).with_name("inputs")
TRAINING = pl.DataFrame({"x": [0.0, 0.1, 1, 0.9, 0, 1], "y": [0.0, 0.1, 2, 1.9, 1.2, 0.2], "class": list("bbaaba")})
NEW_ROWS = pl.DataFrame({"x": [9e9, 0.7, 0.1, 0.9, 0.2, 0.6], "y": [1.0, 1.2, 1.9, 0.1, -9e9, 1.5]})
MULTINOMIAL = "NaiveBayesMultinomial"


@pytest.mark.parametrize("classifier", ["J48", "LogitBoost"])
def test_filtered_model_equals_evaluation(classifier):
    path = INPUTS / "weighted.arff"
    options = {"filters": "unsupervised.attribute.Normalize"}
    expected = wb.evaluate(path, classifier, test=path, **options).predictions.select("^probability_.*$")
    assert wb.predict(wb.train(path, classifier, **options), path).select(expected.columns).equals(expected)


@pytest.mark.parametrize("classifier", ["J48", "LogitBoost"])
def test_rows_removed_by_filter_have_no_prediction(classifier):
    path = INPUTS / "plain.csv"
    result = wb.predict(wb.train(path, classifier, filters="RemoveWithValues -C 2 -S 3"), path)
    assert result["predicted"].is_null().to_list() == (pl.read_csv(path)["b"] < 3).to_list()


def assert_rows_are_independent(model):
    row_by_row = pl.concat([wb.predict(model, row) for row in NEW_ROWS.iter_slices(1)], how="vertical_relaxed")
    assert wb.predict(model, NEW_ROWS).drop("x", "y").equals(row_by_row.drop("x", "y"))


@pytest.mark.parametrize(
    ("classifier", "filters"),
    [
        ("IBk", ()),
        ("IBk -A weka.core.neighboursearch.KDTree", "unsupervised.attribute.Standardize"),
        ("Vote -B weka.classifiers.lazy.LWL -B weka.classifiers.lazy.IBk", ()),
        ("NaiveBayes", "AddID"),
    ],
)
def test_classifier_predicts_rows_independently(classifier, filters):
    assert_rows_are_independent(wb.train(TRAINING, classifier, filters=filters))


@pytest.mark.filterwarnings("ignore:.*training rows")
def test_clusterer_predicts_rows_independently(tmp_path):
    wb.cluster(TRAINING, 3, clusterer="FarthestFirst", seeds=1, save=tmp_path / "m.model")
    assert_rows_are_independent(tmp_path / "m.model")


def test_dates_are_parsed_in_model_time_zone(run_weka, tmp_path):
    path, model = INPUTS / "days.arff", tmp_path / "m.model"
    run_weka("-Duser.timezone=Europe/Berlin", "weka.classifiers.trees.J48", "-t", path, "-no-cv", "-d", model)
    result = wb.predict(model, path)
    assert result["predicted"].to_list() == result["class"].to_list()


@pytest.mark.parametrize("classes", [(2002, 7), (True, False), (1.0, 2.0), ("1", "2"), ("true", "false")])
def test_predicted_classes_keep_their_type(classes, tmp_path):
    labels, rows = list(classes) * 4, np.array([[0.5], [5.5]] * 4)
    texts, frame = ["comet orbit", "bread oven"] * 4, pl.DataFrame({"x": rows[:, 0], "class": labels})
    for data, options in [
        (frame, {}),
        (frame.to_pandas(), {}),
        (rows, {"labels": np.array(labels)}),
        (texts, {"labels": labels}),
        (pl.DataFrame({"text": texts, "label": labels}), {}),
    ]:
        wb.train(data, "NaiveBayes", save=tmp_path / "m.model", **options)
        predicted = wb.predict(tmp_path / "m.model", data)["predicted"]
        assert (predicted.to_list(), predicted.dtype) == (labels, pl.Series(labels).dtype)


@pytest.mark.parametrize("ids", [("2001", "2002"), ("007", "010"), ("1.10", "2002.25")])
def test_command_prints_ids_unchanged(run_command, ids):
    Path("train.csv").write_text("x,class\n" + "0.5,1999\n5.5,2000\n" * 4)
    Path("new.csv").write_text(f"member_id,x\n{ids[0]},0.3\n{ids[1]},5.4\n")
    run_command("classify", "train.csv", "--classifier", "J48", "--folds", 2, "--save", "m.model")
    output = re.findall(r"^ *\d +(\S+) +(\S+)", run_command("predict", "m.model", "new.csv"), re.M)
    assert output == [(ids[0], "1999"), (ids[1], "2000")]
    assert [row["predicted"] for row in json.loads(run_command("predict", "m.model", "new.csv", "--json"))] == [
        1999,
        2000,
    ]


def test_ids_are_dropped_after_rows_are_reordered(tmp_path):
    wb.export("sample", path := tmp_path / "v.arff", "vectors")
    model = wb.train(path, MULTINOMIAL)
    assert wb.predict(model, path)["id"].to_list() == wb.load_corpus("sample").ids
    header, rows = path.read_text().split("@data\n")
    for changed in (rows.splitlines()[::-1], rows.splitlines()[3:]):
        path.write_text(header + "@data\n" + "\n".join(changed) + "\n")
        assert wb.predict(model, path).columns[:2] == ["row", "predicted"]
    assert wb.evaluate(path, MULTINOMIAL, test=path).predictions["id"][0] == "1"


def test_model_stores_vocabulary_of_exported_vectors(tmp_path):
    wb.export("sample", tmp_path / "train.arff", "vectors")
    wb.export("sample", tmp_path / "counts.arff", "vectors", weighting=wb.Weighting(scheme="tf"))
    model = wb.train(tmp_path / "train.arff", "SMO")
    assert wb.predict(model, ["A comet and a star in orbit"])["predicted"].to_list() == ["astronomy"]
    with pytest.raises(wb.WekabridgeError, match="idf"):
        wb.predict(model, tmp_path / "counts.arff")


def test_mismatched_data_or_invalid_model_raises(plants, plants_file, tmp_path):
    model = wb.train(plants, "J48")
    with pytest.raises(wb.WekabridgeError, match=r"'width'.*'breadth'"):
        wb.predict(model, plants.rename({"width": "breadth"}))
    with pytest.raises(wb.WekabridgeError, match="'width'"):
        wb.predict(model, plants.with_columns(width=pl.lit("wide")))
    with pytest.raises(wb.WekabridgeError, match=r"infinite.*'width'|'width'.*infinite"):
        wb.predict(model, plants.with_columns(width=np.inf))
    with pytest.warns(wb.ChangedWarning, match="'peat'"):
        wb.predict(model, plants.with_columns(soil=pl.lit("peat")))
    with pytest.raises(wb.WekabridgeError, match="'oak'"):
        wb.evaluate(plants, "J48", test=plants.with_columns(pl.lit("oak").alias("class")))
    with pytest.raises(wb.WekabridgeError, match="not a WEKA model"):
        wb.predict(plants_file, plants_file)
    (tmp_path / "truncated.model").write_bytes(model.contents[:500])
    with pytest.raises(wb.WekabridgeError, match="truncated"):
        wb.predict(tmp_path / "truncated.model", plants)
    with pytest.raises(wb.WekabridgeError, match="same file"):
        wb.predict(model, plants_file, out=plants_file)


def test_table_model_rejects_corpus(plants):
    model = wb.train(plants, "J48")
    with pytest.raises(wb.WekabridgeError, match="texts"):
        wb.predict(model, "sample")
