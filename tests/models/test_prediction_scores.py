import json
import re

import numpy as np
import polars as pl
import pytest

import wekabridge as wb

pytestmark = pytest.mark.weka


@pytest.mark.parametrize(
    ("classifier", "target", "titles"),
    [
        ("trees.J48", "class", {"kappa": "Kappa statistic"}),
        (
            "functions.LinearRegression",
            "height",
            {"rmse": "Root mean squared error", "mae": "Mean absolute error", "correlation": "Correlation coefficient"},
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:The scores exclude")
def test_scores_equal_weka_command_line(run_weka, plants, plants_file, tmp_path, classifier, target, titles):
    table, test, model = wb.read_arff(plants_file), tmp_path / "test.arff", tmp_path / "m.model"
    table.weights[::3] = 2.5
    wb.write_arff(test, table)
    options = "-c", plants.columns.index(target) + 1, "-d", model, "-v"
    output = run_weka(f"weka.classifiers.{classifier}", "-t", plants_file, "-T", test, *options)
    scores = wb.score_model(model, test)
    for name, title in titles.items():
        assert scores[name] == pytest.approx(float(re.search(rf"{title} +(\S+)", output)[1]), abs=1e-4)
    if target == "class":
        percentage = re.search(r"Correctly Classified Instances +\S+ +(\S+)", output)[1]
        assert 100 * scores["accuracy"] == pytest.approx(float(percentage), abs=1e-4)


def test_unknown_label_counts_as_wrong_and_missing_label_is_left_out():
    training = pl.DataFrame({"x": [0.0, 1.5, 10, 11], "class": list("aabb")})
    rows = pl.DataFrame({"x": [0.5, 10.5, 1, 11], "class": ["a", "b", "c", None]})
    with pytest.warns(wb.WekabridgeWarning) as warnings:
        scores = wb.score_model(wb.train(training, "NaiveBayes"), rows)
    assert (scores["rows"], scores["accuracy"]) == (3, 2 / 3)
    assert [warning.category for warning in warnings] == [wb.LeftOutWarning, wb.WekabridgeWarning]


def test_command_scores_labelled_rows_only(run_command, cli, plants, plants_file):
    expected = wb.evaluate(plants_file, "J48", test=plants_file, save="m.model").summary["accuracy"][0]
    assert f"{expected:.4f}" in run_command("predict", "m.model", plants_file).partition("accuracy")[2]
    assert json.loads(run_command("predict", "m.model", plants_file, "--scores", "--json"))["accuracy"] == expected
    for rows in (plants.drop("class"), plants.with_columns(pl.lit("to do").alias("class"))):
        rows.write_csv("new.csv")
        assert "accuracy" not in run_command("predict", "m.model", "new.csv")
        assert isinstance(cli("predict", "m.model", "new.csv", "--scores", fails=True).error, wb.InputError)


def test_text_model_is_scored_on_corpus_and_table():
    model, corpus = wb.train("sample", "NaiveBayesMultinomial"), wb.load_corpus("sample")
    expected = np.mean(wb.predict(model, corpus)["predicted"].to_numpy() == corpus.labels)
    for data in ("sample", pl.DataFrame({"text": corpus.texts, "label": corpus.labels})):
        assert wb.score_model(model, data)["accuracy"] == expected


def test_density_based_clusterer_has_weka_probabilities_and_scores(run_weka, plants, tmp_path):
    model, features = tmp_path / "m.model", tmp_path / "features.arff"
    scored = wb.cluster(plants, 3, clusterer="EM", seeds="7-7", save=model)
    predictions = wb.predict(model, plants)
    assert predictions["cluster"].to_list() == [f"cluster{index + 1}" for index in scored.clusters]
    assert wb.score_model(model, plants)["nmi"] == scored.runs["nmi"][0]

    wb.write_arff(features, plants.drop("class"))
    options = "-W", "weka.clusterers.EM", "-i", features, "-o", tmp_path / "out.arff", "--", "-N", 3, "-S", 7
    run_weka("weka.filters.unsupervised.attribute.ClusterMembership", *options)
    expected = wb.read_arff(tmp_path / "out.arff").to_numpy()
    np.testing.assert_allclose(predictions.select("^probability_cluster.*$"), expected, atol=1e-6)
