"""A model or an exported header reads new data as its training data was read."""

from pathlib import Path

import pytest

import wekabridge as wb
from wekabridge.arff import Attribute
from wekabridge.datasets.loading import load_dataset
from wekabridge.datasets.options import ColumnRoles
from wekabridge.datasets.schema import Schema
from wekabridge.utils.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.LeftOutWarning")

INPUTS = Path(__file__).with_name("inputs")
STORED_OPTIONS = INPUTS / "stored-options"
MISSING = wb.TableOptions(missing="-99")


@pytest.mark.weka
def test_model_applies_stored_missing_markers(tmp_path):
    wb.train(STORED_OPTIONS / "train.csv", "Logistic", table_options=MISSING, save=tmp_path / "m.model")
    assert wb.predict(tmp_path / "m.model", STORED_OPTIONS / "new.csv")["predicted"].to_list() == ["hi"]


@pytest.mark.weka
def test_header_applies_stored_missing_markers(tmp_path):
    wb.convert(STORED_OPTIONS / "train.csv", tmp_path / "train.arff", missing="-99")
    new = wb.convert(STORED_OPTIONS / "new.csv", tmp_path / "new.arff", like=tmp_path / "train.arff")
    assert new.column("dose") == [None]
    model = wb.train(tmp_path / "train.arff", "Logistic")
    assert wb.predict(model, STORED_OPTIONS / "new.csv")["predicted"].to_list() == ["hi"]


@pytest.mark.weka
def test_clusterer_applies_stored_decimal_mark(tmp_path):
    (tmp_path / "train.csv").write_text("x;y\n1.000;1\n1.100;1\n5;1\n6;1\n")
    (tmp_path / "new.csv").write_text("x;y\n1.050;1\n")
    options = wb.TableOptions(decimal=",")
    clusters = wb.cluster(tmp_path / "train.csv", 2, seeds=1, table_options=options, save=tmp_path / "m.model").clusters
    assert wb.predict(tmp_path / "m.model", tmp_path / "new.csv")["cluster"].item() == f"cluster{clusters[0] + 1}"


@pytest.mark.weka
def test_stored_encoding_applies_only_to_ambiguous_file(tmp_path):
    (tmp_path / "train.csv").write_bytes(("city,class\n" + "Gdańsk,north\nKraków,south\n" * 4).encode("cp1250"))
    model = wb.train(tmp_path / "train.csv", "J48", table_options=wb.TableOptions(encoding="cp1250"))
    for encoding in ("cp1250", "utf-8"):
        (tmp_path / "new.csv").write_bytes("city\nKraków\nGdańsk\n".encode(encoding))
        assert wb.predict(model, tmp_path / "new.csv")["predicted"].to_list() == ["south", "north"]


def test_export_like_keeps_headers_as_the_training_file_did(raises, tmp_path):
    for label, subject in (("sky", "comet"), ("food", "bread")):
        (tmp_path / "mail" / label).mkdir(parents=True)
        message = f"From: {label}@example.org\nMessage-ID: <1@x>\nOrganization: {label}\nSubject: {subject}\n\nhello"
        (tmp_path / "mail" / label / "1").write_text(message)
    wb.export(wb.load_corpus(tmp_path / "mail", keep_headers=True), tmp_path / "train.arff", "vectors")
    wb.export(tmp_path / "mail", tmp_path / "new.arff", like=tmp_path / "train.arff")
    training, new = (wb.read_arff(tmp_path / name).to_numpy().tolist() for name in ("train.arff", "new.arff"))
    assert new == training
    with raises(InputError, parameter="keep_headers"):
        wb.export(wb.load_corpus(tmp_path / "mail"), tmp_path / "new.arff", like=tmp_path / "train.arff")


@pytest.mark.weka
def test_text_model_requires_its_text_column(raises):
    model = wb.train(STORED_OPTIONS / "reviews.csv", "NaiveBayesMultinomial")
    with raises(InputError, match="'text'", parameter="text_column"):
        wb.predict(model, STORED_OPTIONS / "authors.csv")
    assert len(wb.predict(model, STORED_OPTIONS / "authors.csv", text_column="author")) == 2
    assert wb.predict(model, STORED_OPTIONS / "post.txt")["predicted"].to_list() == ["bread"]


@pytest.mark.weka
def test_names_and_labels_match_in_any_letter_case():
    model = wb.train(INPUTS / "letter-case/train.csv", "J48")
    assert wb.predict(model, INPUTS / "letter-case/new.csv")["predicted"].to_list() == ["stay", "leave"]


def test_later_schema_format_is_rejected(raises, tmp_path):
    path = wb.export("sample", tmp_path / "train.arff", "vectors").path
    path.write_text(path.read_text().replace('{"format":2', '{"format":3'))
    with raises(InputError, match="format 3"):
        wb.export("sample", tmp_path / "new.arff", like=path)


def test_vectors_exported_by_release_0_2_are_matched(tmp_path):
    stored = Path(__file__).parents[1] / "stored/vectors-1/reviews.arff"
    wb.export(STORED_OPTIONS / "reviews.csv", tmp_path / "new.arff", like=stored)
    assert wb.read_arff(tmp_path / "new.arff").to_numpy().tolist() == wb.read_arff(stored).to_numpy().tolist()


def test_feature_is_not_matched_to_absent_class():
    schema = Schema(attributes=[Attribute("y")], target=Attribute("Y", "nominal", ("0", "1")))
    dataset = load_dataset({"y": [0.5, 1.0]}, like=schema)
    assert (dataset.features.column("y"), dataset.features.column("Y")) == ([0.5, 1.0], [None, None])


def test_labelled_lines_inherit_exact_labels(tmp_path):
    labels = ["Sport", "sport"] * 2
    (tmp_path / "new.txt").write_text("".join(f"{label}\tsome words\n" for label in labels))
    schema = Schema(roles=ColumnRoles(exact_labels=True), has_texts=True)
    assert load_dataset(tmp_path / "new.txt", like=schema).labels == labels


def test_list_of_texts_may_have_missing_value():
    assert load_dataset(["rye loaf", None], like=Schema(has_texts=True)).corpus.texts == ["rye loaf", ""]


def test_stored_dialect_is_reported_when_it_applies(tmp_path, caplog):
    path = tmp_path / "data.csv"
    path.write_bytes("x,city\n1,Köln\n2,Bonn\n".encode("latin-1"))
    wb.convert(path, tmp_path / "train.arff", encoding="latin-1")
    with caplog.at_level("INFO", "wekabridge"):
        wb.convert(path, tmp_path / "new.arff", like=tmp_path / "train.arff")
    assert "read as the training data was: encoding=" in caplog.text
