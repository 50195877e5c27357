"""Comparing evaluation results with those of WEKA's command line."""

import csv
import io
import re

import numpy as np
import polars as pl
import pytest

import wekabridge as wb

pytestmark = pytest.mark.weka

J48, FILTERED = "weka.classifiers.trees.J48", "weka.classifiers.meta.FilteredClassifier"


def parse_score(output, title):
    return float(re.findall(rf"{title} +(-?[\d.]+)", output)[-1])


def assert_relative_errors(row, output):
    expected = [
        parse_score(output, title) / 100 for title in ("Relative absolute error", "Root relative squared error")
    ]
    assert [row["rae"], row["rrse"]] == pytest.approx(expected, abs=5e-7)


def parse_confusion(output):
    lines = output.rpartition("classified as")[2].strip().splitlines()
    return [list(map(int, line.partition("|")[0].split())) for line in lines]


@pytest.mark.parametrize(
    "classifier", ["trees.J48 -C 0.1", "bayes.NaiveBayes", "functions.SMO", "trees.RandomForest -I 10", "lazy.IBk -K 3"]
)
def test_cross_validation_matches_weka(run_weka, plants_file, classifier):
    output = run_weka(*f"weka.classifiers.{classifier}".split(), "-t", plants_file, "-x", 10, "-s", 1, "-v", "-o")
    result = wb.cross_validate(plants_file, classifier.partition(".")[2])
    row = result.summary.row(0, named=True)
    assert row["accuracy"] == parse_score(output, "Correctly Classified Instances") / 127
    assert row["kappa"] == pytest.approx(parse_score(output, "Kappa statistic"), abs=5e-5)
    table = output.rpartition("PRC Area  Class")[2].replace("Weighted Avg.", "").strip().splitlines()[:4]
    names = ["f_measure", "mcc", "roc_area", "prc_area"]
    scores = pl.concat([result.per_class.select(names), result.summary.select(names)]).to_numpy()
    np.testing.assert_allclose(scores, [list(map(float, line.split()[4:8])) for line in table], atol=5.01e-4)
    assert_relative_errors(row, output)
    assert result.confusion().tolist() == parse_confusion(output)
    assert result.predictions["id"].to_list() == [str(row) for row in range(1, 128)]
    assert (result.predictions["label"] == result.predictions["predicted"]).mean() == row["accuracy"]


def test_filter_is_fitted_inside_each_fold(run_weka, plants_file):
    discretize = "weka.filters.supervised.attribute.Discretize"
    output = run_weka(FILTERED, "-t", plants_file, "-x", 5, "-s", 4, "-F", discretize, "-W", J48)
    result = wb.cross_validate(plants_file, "J48", filters="supervised.attribute.Discretize", folds=5, random_state=3)
    assert result.confusion().tolist() == parse_confusion(output)


def test_regression_scores_match_weka(run_weka, plants_file):
    output = run_weka("weka.classifiers.functions.LinearRegression", "-t", plants_file, "-c", 2)
    row = wb.cross_validate(plants_file, "LinearRegression", class_attribute="width").summary.row(0, named=True)
    titles = "Root mean squared error", "Mean absolute error", "Correlation coefficient"
    assert [row["rmse"], row["mae"], row["correlation"]] == pytest.approx(
        [parse_score(output, title) for title in titles], abs=5e-5
    )
    assert_relative_errors(row, output)


def test_test_set_scores_and_description_match_weka(run_weka, plants_file, tmp_path):
    lines = plants_file.read_text().splitlines()
    (test := tmp_path / "test.arff").write_text("\n".join(lines[:-90]))
    output = run_weka("weka.classifiers.rules.JRip", "-t", plants_file, "-T", test, "-v")
    result = wb.evaluate(plants_file, "JRip", test=test, describe=True)
    assert_relative_errors(result.summary.row(0, named=True), output)
    assert f"===\n\n{result.description}\n\n" in output


def test_roc_curve_matches_weka(run_weka, plants_file, tmp_path):
    header, rows = plants_file.read_text().split("@data\n")
    rows = [f"{row},{{{1 + index % 3}}}" for index, row in enumerate(rows.splitlines())]
    (path := tmp_path / "weighted.arff").write_text("\n".join([header, "@data", *rows]))
    run_weka(J48, "-t", path, "-threshold-file", tmp_path / "roc.arff", "-threshold-label", "moss")
    expected = wb.read_arff(tmp_path / "roc.arff").select(["False Positive Rate", "True Positive Rate"]).to_numpy()
    result = wb.cross_validate(path, ["ZeroR", "J48"], repeats=2)
    curve = result.roc_curves.filter(pl.col("class") == "moss", classifier="J48")
    points = curve.select("false_positive_rate", "true_positive_rate").to_numpy()
    np.testing.assert_allclose(np.unique(points.round(6), axis=0), np.unique(expected, axis=0), atol=1e-6)


def test_unlabelled_test_rows_change_weka_area_but_not_ours(run_weka, plants_file, tmp_path):
    (test := tmp_path / "test.arff").write_text(plants_file.read_text() + "0,0,clay,?\n" * 50)
    output = run_weka(J48, "-t", plants_file, "-T", test, "-v", "-o")
    result = wb.evaluate(plants_file, "J48", test=test)
    labelled = wb.evaluate(plants_file, "J48", test=plants_file)
    weka_area = float(output.rpartition("Weighted Avg.")[2].split()[6])
    assert result.summary.equals(labelled.summary)
    assert abs(labelled.summary["roc_area"][0] - weka_area) > 0.01
    assert result.roc_curves.equals(labelled.roc_curves)


def test_t_test_matches_experimenter(run_weka, plants_file, tmp_path):
    classifiers = ["trees.J48", "bayes.NaiveBayes", "rules.ZeroR"]
    result = wb.cross_validate(plants_file, classifiers, repeats=3)
    frames = []
    for index, classifier in enumerate(classifiers):
        path = tmp_path / f"{index}.arff"
        run_weka(
            *("weka.experiment.Experiment", "-r", "-L", 1, "-U", 3, "-T", plants_file),
            *("-D", f"weka.experiment.InstancesResultListener -O {path.as_posix()}"),
            *("-P", "weka.experiment.CrossValidationResultProducer", "--", "-X", 10),
            *("-W", "weka.experiment.ClassifierSplitEvaluator", "--", "-W", f"weka.classifiers.{classifier}"),
        )
        column_names = (
            "Key_Dataset Key_Run Key_Fold Key_Scheme Number_of_training_instances Number_of_testing_instances"
        )
        frames.append(wb.read_arff(path).select([*column_names.split(), "Percent_correct"]).to_polars())
    results = pl.concat(frame.with_columns(pl.selectors.enum().cast(str)) for frame in frames)
    np.testing.assert_allclose(result.folds["accuracy"] * 100, results["Percent_correct"], atol=1e-6)
    wb.write_arff(tmp_path / "all.arff", results, nominal=["Key_Dataset", "Key_Run", "Key_Fold", "Key_Scheme"])

    def run_tester(level):
        columns = "-D", 1, "-R", 2, "-F", 3, "-G", 4, "-c", 7, "-b", 1
        tester = "weka.experiment.PairedCorrectedTTester"
        output = run_weka(tester, "-t", tmp_path / "all.arff", *columns, "-S", level, "-V")
        line = next(line for line in output.splitlines() if line.startswith("data "))
        return [
            (float(mean), float(deviation), mark)
            for mean, deviation, mark in re.findall(r"(\d+\.\d+)\( *([\d.]+)\) *([v*]?)", line)
        ]

    rows = result.compare().rows
    assert run_tester(0.05) == [(round(100 * row.mean, 2), round(100 * row.deviation, 2), row.mark) for row in rows]
    assert {row.mark for row in rows} >= {"", "*"}
    # The Experimenter prints no p-value, but its mark appears exactly when the level exceeds the computed one.
    assert [bool(run_tester(rows[1].p * factor)[1][2]) for factor in (0.999, 1.001)] == [False, True]
    assert [row["mark"] for row in csv.DictReader(io.StringIO(result.compare().to_csv()))] == [row.mark for row in rows]


def test_predefined_split_matches_weka_on_exported_r8_vectors(run_weka, shared, tmp_path):
    corpus = wb.load_corpus(shared / "corpora" / "r8.tar.xz", include="*stemmed*")
    training, test, model = tmp_path / "train.arff", tmp_path / "test.arff", tmp_path / "r8.model"
    wb.export(corpus.part("train"), training, "vectors", weighting="tf")
    wb.export(corpus.part("test"), test, "vectors", like=training)
    wb.train(training, "NaiveBayesMultinomial", save=model)
    output = run_weka("weka.classifiers.bayes.NaiveBayesMultinomial", "-l", model, "-T", test, "-o")
    result = wb.evaluate(corpus, "NaiveBayesMultinomial")
    assert result.confusion().tolist() == parse_confusion(output)
    assert result.summary["accuracy"][0] > 0.93


def test_string_to_word_vector_matches_weka(run_weka, tmp_path):
    wb.export("sample", tmp_path / "text.arff", "text")
    vectorizer = "weka.filters.unsupervised.attribute.StringToWordVector"
    output = run_weka(
        FILTERED, "-t", tmp_path / "text.arff", "-F", vectorizer, "-W", "weka.classifiers.bayes.NaiveBayes", "-o"
    )
    for data in ("sample", tmp_path / "text.arff"):
        assert wb.cross_validate(
            data, "NaiveBayes", filters="StringToWordVector"
        ).confusion().tolist() == parse_confusion(output)
