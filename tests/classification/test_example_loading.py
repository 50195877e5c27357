import pickle

import polars as pl
import pytest

import wekabridge as wb

pytestmark = pytest.mark.weka

MULTINOMIAL = "NaiveBayesMultinomial"


def get_accuracies(result):
    return result.summary["accuracy"].to_list()


def test_array_with_labels_equals_frame(plants):
    rows, labels = plants.select("height", "width").to_numpy(), plants["class"].to_list()
    assert get_accuracies(wb.cross_validate(rows, "J48", labels=labels)) == get_accuracies(
        wb.cross_validate(plants.drop("soil"), "J48")
    )
    model = wb.train(plants.drop("soil"), "J48")
    assert wb.predict(pickle.loads(pickle.dumps(model)), rows)["predicted"].equals(
        wb.predict(model, plants)["predicted"]
    )


def test_text_table_is_loaded_as_corpus(tmp_path):
    corpus = wb.load_corpus("sample")
    pl.DataFrame({"story": corpus.texts, "text": "the same", "kind": corpus.labels}).write_csv(tmp_path / "old.csv")
    pl.read_csv(tmp_path / "old.csv").drop("text").write_csv(plain_path := tmp_path / "plain.csv")
    assert get_accuracies(wb.evaluate(plain_path, MULTINOMIAL, test=plain_path)) == get_accuracies(
        wb.evaluate(corpus, MULTINOMIAL, test=corpus)
    )
    model = wb.train(tmp_path / "old.csv", MULTINOMIAL, text_column="story", class_attribute="kind")
    (tmp_path / "new.csv").write_text("text,story,label\nx,A comet and a star in orbit,\ny,zzz,cooking\n")
    predictions = wb.predict(model, tmp_path / "new.csv")
    assert predictions.columns[:4] == ["text", "story", "label", "predicted"]
    assert (predictions.height, predictions["predicted"][0]) == (2, "astronomy")


@pytest.mark.parametrize(("name", "separator"), [("a.txt", "\t"), ("b.txt", ";"), ("c.tsv", "\t")])
def test_tables_are_distinguished_from_labelled_lines(plants, tmp_path, name, separator):
    plants.write_csv(tmp_path / name, separator=separator)
    assert get_accuracies(wb.cross_validate(tmp_path / name, "J48")) == get_accuracies(wb.cross_validate(plants, "J48"))
    corpus = wb.load_corpus("sample")
    texts, labels = ["Bright star", *corpus.texts[1:]], corpus.labels
    (tmp_path / name).write_text("".join(f"{label}\t{text}\n" for label, text in zip(labels, texts, strict=True)))
    from_lines, from_lists = wb.evaluate(tmp_path / name, "IBk"), wb.evaluate(texts, "IBk", labels=labels)
    assert from_lines.predictions.drop("data").equals(from_lists.predictions.drop("data"))


@pytest.mark.parametrize(("classifier", "filters"), [(MULTINOMIAL, ()), ("NaiveBayes", "StringToWordVector")])
def test_duplicate_texts_are_not_nominal(tmp_path, classifier, filters):
    (tmp_path / "t.csv").write_text("text,label\n" + "a crisp loaf,bread\ndark roast beans,coffee\n" * 5)
    model = wb.train(tmp_path / "t.csv", classifier, filters=filters)
    assert wb.predict(model, ["dark roast", "crisp loaf"])["predicted"].to_list() == ["coffee", "bread"]


def test_feature_that_leaks_class_warns(plants):
    with pytest.warns(wb.WekabridgeWarning, match="'code'"):
        wb.train(plants.select(pl.col("class").cast(str).rank("dense").alias("code"), pl.all()), "J48")


def test_fractional_labels_imply_regression(plants):
    rows = plants.select("width").to_numpy()
    assert wb.cross_validate(rows, "LinearRegression", labels=3 * rows[:, 0]).summary["rmse"][0] < 1e-6


def test_text_column_with_other_features_is_ambiguous(plants):
    mixed = plants.with_columns(remark=pl.format("row {} has a remark that runs on for some words", pl.int_range(127)))
    mixed = mixed.select("remark", pl.exclude("remark"))
    with pytest.raises(wb.AmbiguityError) as error_info:
        wb.cross_validate(mixed, "J48")
    assert error_info.value.answers[0] == ("text_column", "remark")
    assert ("ignore", ["remark"]) in error_info.value.answers
    assert get_accuracies(wb.cross_validate(mixed, "J48", ignore="remark")) == get_accuracies(
        wb.cross_validate(plants, "J48")
    )


def test_excluded_id_does_not_shift_filter_indices(plants, raises):
    numbered = plants.with_row_index("id", 500)
    with pytest.warns(wb.LeftOutWarning, match="'id'"):
        result = wb.cross_validate(numbered, "J48")
    assert (get_accuracies(result), result.predictions["id"][0]) == (
        get_accuracies(wb.cross_validate(plants, "J48")),
        "500",
    )
    with raises(wb.AmbiguityError, answers=[("keep", ["id"]), ("ignore", ["id"])]), pytest.warns(wb.LeftOutWarning):
        wb.cross_validate(numbered, "J48", filters="Remove -R 1")
    model = wb.train(numbered, "J48", filters="Remove -R 1", keep="id")
    assert wb.predict(model, plants)["predicted"].equals(wb.predict(wb.train(plants, "J48"), plants)["predicted"])


def test_integer_class_type_depends_on_classifier(plants, raises):
    coded = plants.with_columns(pl.col("class").cast(str).rank("dense"))
    assert get_accuracies(wb.cross_validate(coded, "J48")) == get_accuracies(wb.cross_validate(plants, "J48"))
    with raises(wb.AmbiguityError, answers=[("regression", False), ("regression", True)]):
        wb.cross_validate(coded, "REPTree")
    assert "rmse" in wb.cross_validate(coded, "REPTree", regression=True).summary
    assert wb.predict(wb.train(coded, "J48"), coded)["predicted"].unique().sort().to_list() == [1, 2, 3]


def test_labels_differing_in_case_are_merged(plants, tmp_path):
    labels = pl.col("class").cast(str)
    mixed_case = plants.with_columns(
        pl.when(pl.int_range(127) % 9 == 0).then(labels.str.to_titlecase()).otherwise(labels)
    )
    mixed_case.write_csv(path := tmp_path / "mixed_case.csv")
    with pytest.warns(wb.ChangedWarning):
        assert get_accuracies(wb.evaluate(path, "J48", test=path)) == get_accuracies(
            wb.evaluate(plants, "J48", test=plants)
        )
    assert len(wb.cross_validate(path, "J48", exact_labels=True).classes()) == 6
