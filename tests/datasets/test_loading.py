"""Every command reads a file through `load_dataset`, so all agree on its rows, class and ids."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import wekabridge as wb
from wekabridge.datasets.loading import load_dataset
from wekabridge.datasets.options import FEATURES, TEXTS, ColumnRoles, ReadOptions
from wekabridge.tables.integers import are_integer_classes
from wekabridge.utils.errors import AmbiguityError, ParameterError

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.LeftOutWarning")

INPUTS = Path(__file__).with_name("inputs")
IDS = [f"{number:03}" for number in range(7, 31)]
LABELS = ["heron", "wren"] * 12
FAST_SETTINGS = {"seeds": 1, "engine": "fast"}


def get_pairs(frame):
    return sorted(frame.select("id", "label").iter_rows())


@pytest.mark.weka
def test_commands_agree_on_a_table_of_features(tmp_path):
    path, expected = tmp_path / "birds.csv", list(zip(IDS, LABELS, strict=True))
    columns = {"ring_id": IDS, "mass": np.arange(24) % 5 + 0.5, "span": np.arange(24) % 7 + 1.5, "bird": LABELS}
    pl.DataFrame(columns).write_csv(path)

    assert wb.cluster(path, out=tmp_path / "out.csv", **FAST_SETTINGS).labels == LABELS
    assert wb.score(tmp_path / "out.csv").labels == LABELS
    assert get_pairs(wb.cross_validate(path, "ZeroR", folds=2).predictions) == expected
    assert get_pairs(wb.evaluate(path, "ZeroR", test=path).predictions) == expected
    assert wb.predict(wb.train(path, "ZeroR"), path)["ring_id"].to_list() == IDS
    assert wb.convert(path, tmp_path / "birds.arff").column("ring_id") == IDS
    assert wb.Vectors(tmp_path / "birds.arff").ids == IDS
    for method in ("matrix", "given"):
        results = wb.run(path, method=method, **FAST_SETTINGS)
        assert get_pairs(results.documents(results.runs["input"][0])) == expected
    wb.write_batch(path, out=tmp_path / "batch", method="given", seeds=1)
    assert get_pairs(pl.read_csv(tmp_path / "batch/arff/f01.labels.csv", infer_schema=False)) == expected


@pytest.mark.weka
def test_commands_agree_on_a_table_of_texts(tmp_path):
    path, expected = tmp_path / "birds.csv", list(zip(IDS, LABELS, strict=True))
    texts = [f"a {label} flew over river number {index} early this morning" for index, label in enumerate(LABELS)]
    pl.DataFrame({"ring_id": IDS, "sighting": texts, "bird": LABELS}).write_csv(path)

    corpus = wb.load_corpus(path)
    assert (corpus.ids, corpus.texts, corpus.labels) == (IDS, texts, LABELS)
    exported = wb.export(path, tmp_path / "birds.arff", "vectors")
    assert get_pairs(pl.read_csv(exported.labels, infer_schema=False)) == expected
    assert get_pairs(wb.cross_validate(path, "ZeroR", folds=2).predictions) == expected
    assert get_pairs(wb.classify(path, test=path).predictions) == expected
    assert get_pairs(wb.similar(path, text="heron wren", top=24)) == expected
    results = wb.run(path, queries=None, **FAST_SETTINGS)
    assert get_pairs(results.documents(results.runs["input"][0])) == expected


@pytest.mark.weka
def test_class_of_texts_is_the_same_for_classify_and_export(tmp_path):
    path = INPUTS / "class-choice/birds.csv"
    expected = pl.read_csv(path)["species"].to_list()
    assert wb.export(path, tmp_path / "b.arff", "text").rows == len(expected)
    assert wb.read_arff(tmp_path / "b.arff").column("@@class@@") == expected
    assert sorted(wb.cross_validate(path, "ZeroR", folds=2).predictions["label"]) == sorted(expected)


@pytest.mark.weka
@pytest.mark.parametrize(("name", "choices"), [("flights", ["Class", "satisfaction"]), ("berries", ["type", "ground"])])
def test_named_class_and_last_attribute_conflict(name, choices):
    path = INPUTS / f"class-choice/{name}.csv"
    with pytest.raises(wb.AmbiguityError) as question:
        wb.cross_validate(path, "ZeroR")
    assert question.value.answers == [("class_attribute", choice) for choice in (*choices, "none")]
    for choice in choices:
        assert load_dataset(path, None, ColumnRoles(choice)).labels == pl.read_csv(path)[choice].to_list()


@pytest.mark.filterwarnings("error::wekabridge.utils.errors.WekabridgeWarning")
def test_nearly_empty_column_is_not_a_copy_of_the_class():
    dataset = load_dataset(INPUTS / "class-choice/sparse-feature.csv", requirements=FEATURES)
    assert dataset.features.names == ["x", "coating"]


def test_long_labels_are_features():
    dataset = load_dataset(INPUTS / "stores.csv", requirements=FEATURES)
    assert [attribute.kind for attribute in dataset.features.attributes] == ["numeric", "nominal", "numeric"]


def test_ignored_column_raises_no_question():
    assert load_dataset(INPUTS / "voyage.csv", None, ColumnRoles(ignore="ticket")).features.names == ["fare"]


@pytest.mark.parametrize(("column", "expected"), [("last", "ground"), ("first", "type"), ("2", "cap")])
def test_class_by_position(column, expected):
    roles = ColumnRoles(column, keep=["type"] if column != "first" else None)
    assert load_dataset(INPUTS / "class-choice/berries.csv", None, roles).roles.class_attribute == expected


@pytest.mark.weka
def test_libsvm_without_extension_is_a_table_in_every_command():
    path = INPUTS / "no-extension/pulse_scale"
    row_count = len(path.read_text().splitlines())
    assert len(wb.cluster(path, **FAST_SETTINGS).labels) == row_count
    assert len(wb.cross_validate(path, "J48", folds=2).predictions) == row_count
    results = wb.run(path, measures="euclidean", **FAST_SETTINGS)
    assert len(results.documents(results.runs["input"][0])) == row_count


def test_all_questions_come_in_one_message(tmp_path):
    rows = [
        f"0{row % 9 + 1}/02/2024,{row * 37 % 101},{row % 4}.5,{'ab'[row % 2]},{'pqr'[row % 3]}" for row in range(24)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["day,customerid,x,class,outcome2", *rows]))
    with pytest.raises(wb.AmbiguityError) as question:
        load_dataset(tmp_path / "t.csv")
    for answer in (("date_order", "dmy"), ("class_attribute", "class"), ("keep", ["customerid"])):
        assert answer in question.value.answers
    dataset = load_dataset(tmp_path / "t.csv", wb.TableOptions(date_order="dmy"), ColumnRoles("class", keep="2"))
    assert dataset.features.names == ["day", "customerid", "x", "outcome2"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [([2, 5, 9], True), ([0.5, 1], False), (range(100), True), (range(18, 70), False), (range(1, 301), False)],
)
def test_integer_classes(values, expected):
    assert are_integer_classes(np.array(values, float), 300) == expected


@pytest.mark.weka
def test_order_dependent_scheme_requires_label_order(raises):
    path = INPUTS / "label-order/bank.csv"
    classifier = 'CostSensitiveClassifier -cost-matrix "[0 10; 1 0]" -W J48'
    with raises(AmbiguityError, match="appearance", parameter="label_order"):
        wb.cross_validate(path, classifier)
    results = wb.cross_validate(path, classifier, table_options=wb.TableOptions(label_order="appearance"))
    assert results.per_class.filter(pl.col("class") == "YES")["recall"].item() == 1


@pytest.mark.parametrize("header", ["x,y", "x,class"])
def test_invalid_cell_in_numeric_column_raises_question(raises, tmp_path, header):
    rows = (f"{row}.25,{row % 2}" for row in range(60))
    (tmp_path / "t.csv").write_text("\n".join([header, "1.5o,1", *rows]))
    with raises(AmbiguityError, match=r"1\.5o", column="x"):
        load_dataset(tmp_path / "t.csv")


@pytest.mark.parametrize("file_count", [1, 2])
@pytest.mark.parametrize(
    ("layout", "line"),
    [("labelled-lines", "{label}\t{text}\t{other}\n"), ("label-last", "{text}\t{other}\t{label}\n")],
)
def test_layout_selects_class_of_table(tmp_path, layout, line, file_count):
    texts = [f"a heron flew over river number {row}" for row in range(12)]
    content = "".join(line.format(label=row % 2, text=text, other="abc"[row % 3]) for row, text in enumerate(texts))
    for name in ("one.txt", "two.txt")[:file_count]:
        (tmp_path / name).write_text(content)
    corpus = wb.load_corpus(tmp_path if file_count > 1 else tmp_path / "one.txt", layout=layout)
    assert (corpus.texts, corpus.labels) == (texts * file_count, ["0", "1"] * 6 * file_count)


def test_text_layout_does_not_apply_to_table(raises):
    with raises(ParameterError, parameter="layout"):
        load_dataset(INPUTS / "stores.csv", ReadOptions(layout="lines"), requirements=FEATURES)
    with raises(ParameterError, parameter="layout"):
        load_dataset(pl.DataFrame({"text": ["a b"]}), ReadOptions(layout="folders"), requirements=TEXTS)


@pytest.mark.parametrize("parameter", ["layout", "clean", "several_labels"])
def test_unknown_choice_is_rejected(raises, parameter):
    with raises(ParameterError, parameter=parameter):
        wb.load_corpus(pl.DataFrame({"text": ["a b"]}), **{parameter: "unknown"})


def test_table_option_does_not_apply_to_named_corpus(raises, tmp_path):
    with raises(ParameterError, parameter="ignore"):
        wb.write_batch("sample", out=tmp_path / "batch", ignore=["x"])


def test_tables_with_different_inferred_classes_raise_question(raises, tmp_path):
    columns = {"text": ["rye loaf", "dark roast"] * 4, "site": ["north", "south"] * 4}
    pl.DataFrame(columns).write_csv(tmp_path / "test.csv")
    pl.DataFrame({"label": [0, 1] * 4, "site": columns["site"], "text": columns["text"]}).write_csv(
        tmp_path / "train.csv"
    )
    with raises(AmbiguityError, answers=[("ignore", ["site"]), ("class_attribute", "site")]):
        wb.load_corpus(tmp_path)
    assert load_dataset(tmp_path, None, ColumnRoles(ignore="site")).labels == ["0", "1"] * 4


def test_invalid_cell_in_numeric_column_is_not_offered_as_text(raises, tmp_path):
    rows = [f"{row}.5,{row % 3}.25" for row in range(8)]
    (tmp_path / "t.csv").write_text("\n".join(["x,y", "about 3 or so,1.5", *rows]))
    with raises(wb.AmbiguityError, column="x") as question:
        load_dataset(tmp_path / "t.csv")
    assert "text_column" not in dict(question.value.answers)
