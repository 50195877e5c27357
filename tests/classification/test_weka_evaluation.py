import numpy as np
import polars as pl
import pytest

import wekabridge as wb

pytestmark = pytest.mark.weka

MULTINOMIAL = "NaiveBayesMultinomial"


def get_accuracies(result):
    return result.summary["accuracy"].to_list()


def test_result_is_independent_of_data_format_and_thread_count(plants, plants_file, tmp_path):
    plants.write_csv(tmp_path / "plants.csv")
    datasets = {"file": plants_file, "csv": tmp_path / "plants.csv", "polars": plants, "pandas": plants.to_pandas()}
    result = wb.cross_validate(datasets, ["J48", "NaiveBayes"], repeats=2, jobs=3)
    expected = wb.cross_validate(plants_file, ["J48", "NaiveBayes"], repeats=2, jobs=1)
    assert get_accuracies(result) == get_accuracies(expected) * 4
    assert result.predictions.filter(data="file").drop("data").equals(expected.predictions.drop("data"))
    assert "higher/neither/lower" in str(result.compare())


def test_each_fold_fits_vocabulary_and_idf():
    corpus = wb.load_corpus("sample")
    predictions = wb.cross_validate(corpus, MULTINOMIAL, folds=3, weighting="relative-tfidf").predictions
    texts, labels, test_mask = np.array(corpus.texts), np.array(corpus.labels), predictions["fold"].to_numpy() == 2
    training = wb.load_corpus(texts[~test_mask].tolist(), labels=labels[~test_mask])
    expected = wb.predict(wb.train(training, MULTINOMIAL, weighting="relative-tfidf"), texts[test_mask].tolist())
    np.testing.assert_allclose(
        predictions.filter(fold=2).select("^probability_.*$"), expected.select("^probability_.*$")
    )


def test_multinomial_gets_counts_by_default():
    def get_probabilities(**options):
        predictions = wb.evaluate("sample", ["IBk", MULTINOMIAL], **options).predictions
        return predictions.filter(classifier=MULTINOMIAL).select("^probability_.*$")

    assert get_probabilities().equals(get_probabilities(weighting="tf"))
    assert not get_probabilities().equals(get_probabilities(weighting="relative-tfidf"))


def test_missing_predictions_warn(plants):
    with pytest.warns(wb.LeftOutWarning, match="J48"):
        wb.cross_validate(plants, "J48", filters="RemoveWithValues -C 2 -S 0", folds=2)


def test_classifier_seed_applies_with_filter(plants):
    first, second = get_accuracies(
        wb.cross_validate(plants, ["RandomTree -S 1", "RandomTree -S 2"], filters="Normalize")
    )
    assert first != second


def test_unlabelled_rows_are_not_scored(plants, caplog):
    partly_labelled = plants.with_columns(pl.when(pl.int_range(127) > 6).then("class"))
    with pytest.warns(wb.LeftOutWarning, match="7 rows"):
        assert wb.cross_validate(partly_labelled, "J48").confusion().sum() == 120
    with caplog.at_level("INFO", "wekabridge"):
        unlabelled = wb.evaluate(plants, "J48", test=plants.drop("class"))
    assert "has no labels" in caplog.text
    assert (get_accuracies(unlabelled), unlabelled.predictions["predicted"].count()) == ([None], 127)


@pytest.mark.parametrize(
    ("classifier", "options", "error_type", "parameter", "pattern"),
    [
        ("knn", {}, wb.ParameterError, "classifiers", "IBk"),
        ([], {}, wb.ParameterError, "classifiers", None),
        ("J48", {"filters": "StringToWordVector"}, wb.InputError, "text_column", None),
        ("J48", {"class_attribute": "width"}, wb.AmbiguityError, "regression", "'width'"),
        ("J48", {"class_attribute": "none"}, wb.InputError, "class_attribute", None),
        ("J48", {"regression": True}, wb.ParameterError, "regression", None),
        ("J48", {"folds": 1}, wb.ParameterError, "folds", None),
        ("J48", {"folds": 128}, wb.ParameterError, "folds", "127"),
        ("J48", {"repeats": 0}, wb.ParameterError, "repeats", None),
        ("J48", {"weighting": "tf"}, wb.ParameterError, "weighting", None),
    ],
)
def test_invalid_argument_raises(raises, plants_file, classifier, options, error_type, parameter, pattern):
    with raises(error_type, pattern, parameter=parameter):
        wb.cross_validate(plants_file, classifier, **options)


@pytest.mark.parametrize(
    ("classifier", "options", "pattern"),
    [
        ("J84", {}, "J84.*J48.*package.*`jars`"),
        ("LibSVM", {}, "package LibSVM"),
        ("Bagging -W Nothing", {}, "'Nothing'.*package"),
        ("J48 -Z", {}, "Illegal options: -Z"),
        ("J48", {"filters": "Discretize"}, r"\bsupervised.attribute.Discretize.*unsupervised"),
        ("J48", {"filters": "J48"}, "filter 'J48'"),
        (MULTINOMIAL, {}, r"missing.*'height'.*ignore=\['height'\].*ReplaceMissingValues"),
        (MULTINOMIAL, {"filters": "ReplaceMissingValues"}, "negative.*'height'"),
        (MULTINOMIAL, {"ignore": "1-2"}, "'soil'.*NominalToBinary"),
        ("LinearRegression", {}, "'class'"),
        ("J48", {"jars": "absent.jar"}, "absent.jar"),
    ],
)
def test_unusable_scheme_error_names_cause_and_remedy(plants_file, classifier, options, pattern):
    with pytest.raises(wb.WekabridgeError, match=pattern):
        wb.cross_validate(plants_file, classifier, **options)


def test_evaluate_saves_tested_model(plants, tmp_path):
    result = wb.evaluate(plants, "J48", train_fraction=0.3, save=tmp_path / "tested.model")
    test_rows = plants[result.predictions["id"].cast(int) - 1]
    expected = result.predictions.select("predicted", "^probability_.*$")
    assert wb.predict(tmp_path / "tested.model", test_rows).select(expected.columns).equals(expected)
