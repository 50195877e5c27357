import json
import re

import polars as pl
import pytest

import wekabridge as wb


def get_accuracies(result):
    return result.summary["accuracy"].to_list()


@pytest.mark.weka
def test_outputs_match_python_functions_and_predict_command(cli, run_command, plants, plants_file, tmp_path):
    rows = plants.with_columns(code=pl.format("00{}", pl.int_range(127)), age=pl.int_range(127))
    rows.write_csv(tmp_path / "new.csv")
    outputs = "--save", "m.model", "--comparison", "t.tex", "--test", "new.csv", "--out", "tested.csv"
    record = json.loads(
        run_command("classify", plants_file, "--classifier", "J48 -C 0.1", "--folds", 5, *outputs, "--json")
    )
    assert [record["summary"][0]["accuracy"]] == get_accuracies(wb.cross_validate(plants, "J48 -C 0.1", folds=5))
    assert [record["test"]["summary"][0]["accuracy"]] == get_accuracies(wb.evaluate(plants, "J48 -C 0.1", test=plants))
    assert r"\begin{tabular}" in (tmp_path / "t.tex").read_text()
    assert "00126" in run_command("predict", "m.model", "new.csv", "--id-column", "code")
    assert "'tag'" in str(cli("predict", "m.model", "new.csv", "--id-column", "tag", fails=True).error)
    run_command("predict", "m.model", "new.csv", "--out", "predicted.csv")
    new, tested, predicted = (
        pl.read_csv(tmp_path / f"{name}.csv", infer_schema=False) for name in ("new", "tested", "predicted")
    )
    assert predicted["predicted"].equals(tested["predicted"])
    assert predicted.select(new.columns).equals(new)


@pytest.mark.weka
@pytest.mark.parametrize(
    ("arguments", "parameter", "pattern"),
    [
        ("sample --folds 5", "folds", "--folds"),
        ("sample --classifier naive-bayes -k 3", "k", "^-k "),
        ("sample --classifier J48 --measure smtp", "measures", "--measures"),
        ("sample --classifier J48 --lambda 1", "smtp_lambda", "--lambda"),
        ("sample --classifier J48 --folds 3 --train-fraction 0.5", "train_fraction", "--folds"),
        ("PLANTS -k 3", "data", "--classifier J48"),
        ("sample --plot roc.png", "plot", "--plot"),
        ("PLANTS --plot roc.jpg", "plot", ".svg"),
        ("PLANTS --class width --plot roc.png", "plot", "nominal"),
        ("PLANTS sample", "classifiers", "--classifier"),
        ("PLANTS --classifier J48 --keep-headers", "keep_headers", "--keep-headers"),
        ("PLANTS --classifier J48 --classifier SMO --save never.model", "save", "--save"),
    ],
)
def test_no_option_is_ignored(cli, plants_file, tmp_path, arguments, parameter, pattern):
    arguments = [plants_file if argument == "PLANTS" else argument for argument in arguments.split()]
    error = cli("classify", *arguments, cwd=tmp_path, fails=True).error
    assert error.parameter == parameter
    assert re.search(pattern, str(error))


@pytest.mark.weka
def test_failure_after_holdout_saves_no_model(cli, plants_file, tmp_path):
    options = "--classifier", "J48", "--test", plants_file, "--folds", 128, "--save", "never.model"
    assert cli("classify", plants_file, *options, cwd=tmp_path, fails=True).error.parameter == "folds"
    assert list(tmp_path.iterdir()) == []


def test_table_without_texts_suggests_weka_classifier(cli, plants, tmp_path):
    plants.select(pl.format("P{}", pl.int_range(127)).alias("tag"), "width", "height").write_csv(tmp_path / "p.csv")
    error = cli("classify", tmp_path / "p.csv", "--classifier", "knn", fails=True).error
    assert isinstance(error, wb.InputError)
    assert re.search("--classifier J48.*--text-column", str(error))


@pytest.mark.weka
@pytest.mark.parametrize(("class_name", "expected"), [("class", "J48"), ("width", "LinearRegression")])
def test_table_gets_default_classifier_and_is_read_once(cli, plants_file, class_name, expected):
    result = cli("classify", plants_file, "--class", class_name, "--folds", 2, "--json")
    record = json.loads(result.stdout)
    assert record["summary"][0]["classifier"] == expected
    assert record["description"] == str(wb.train(plants_file, expected, class_attribute=class_name))
    assert expected in result.stderr
    assert result.stderr.count("127 rows") == 1


@pytest.mark.weka
def test_default_classifier_asks_about_integer_class(plants, raises):
    with raises(wb.AmbiguityError):
        wb.cross_validate(plants.with_columns(pl.col("class").to_physical().cast(int)))


def test_texts_beside_other_columns_get_knn(run_command, tmp_path):
    corpus = wb.load_corpus("sample")
    columns = {"text": corpus.texts, "length": list(map(len, corpus.texts)), "label": corpus.labels}
    pl.DataFrame(columns).write_csv(tmp_path / "texts.csv")
    assert json.loads(run_command("classify", "texts.csv", "--json"))[0]["classifier"] == "knn"


@pytest.mark.weka
def test_long_description_is_truncated_before_scores(run_command):
    options = "--classifier", "NaiveBayes", "--folds", 2, "--save", "m.model"
    description, _, scores = run_command("classify", "sample", *options).partition("Tested by")
    *lines, notice = description.strip().split("\n")
    expected = run_command("show", "m.model").splitlines()
    assert lines == expected[:200]
    assert f"{len(expected) - 200:,} more lines" in notice
    assert "accuracy" in scores


@pytest.mark.weka
@pytest.mark.parametrize(("classifiers", "chart_count"), [(["J48"], 1), (["J48", "ZeroR"], 3)])
def test_plot_has_chart_for_data_set_or_each_class(run_command, plants_file, tmp_path, classifiers, chart_count):
    options = [f"--classifier={name}" for name in classifiers]
    output = run_command("classify", plants_file, *options, "--folds", 2, "--plot", "roc.svg")
    assert (tmp_path / "roc.svg").read_text().count("true positive rate") == chart_count
    assert ("pruned tree" in output) == (len(classifiers) == 1)


@pytest.mark.weka
def test_relative_error_is_null_where_priors_are_exact():
    training, test = pl.DataFrame({"x": [0.5, 1.5], "class": [1.5, 3.5]}), pl.DataFrame({"x": [0.6], "class": [2.5]})
    row = wb.evaluate(training, "IBk", test=test, regression=True).summary.row(0, named=True)
    assert (row["mae"], row["rae"], row["rrse"]) == (1, None, None)


def test_measure_outputs_match_python_function(run_command, tmp_path):
    out = tmp_path / "predictions.csv"
    options = "--measures", "cosine,smtp", "--lambda", "0.2", "-k", "3"
    cosine, smtp = json.loads(run_command("classify", "sample", *options, "--out", out, "--json"))
    expected = wb.classify("sample", "smtp", k=3, smtp_lambda=0.2)
    assert smtp == expected.to_dict()
    assert pl.read_csv(out).filter(measure="smtp")["predicted"].to_list() == expected.predicted
    assert f"3-NN with cosine: accuracy {cosine['accuracy']:.4f}" in run_command("classify", "sample", *options)


@pytest.mark.weka
def test_naive_bayes_predicts_unlabelled_test_set(run_command, tmp_path):
    (tmp_path / "new.csv").write_text("id,text\nq,The telescope shows a faint star and a comet in orbit\n")
    output = run_command("classify", "sample", "--test", "new.csv", "--classifier", "naive-bayes")
    assert output.split()[-2:] == ["q", "astronomy"]
