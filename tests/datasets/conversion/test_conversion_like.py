import numpy as np
import pytest

from wekabridge import convert, read_arff, write_arff
from wekabridge.tables.header_matching import match_header
from wekabridge.utils.errors import ChangedWarning, InputError, LeftOutWarning

TRAIN = (
    "size,zip,sky,day,play\n" + "1,007,sun,2024-03-01 10:00,yes\n9,12,rain,2024-03-02,no\n2,x,fog,2024-03-03,yes\n" * 3
)


@pytest.fixture
def train(tmp_path):
    (tmp_path / "train.csv").write_text(TRAIN)
    convert(tmp_path / "train.csv", tmp_path / "train.arff")
    return tmp_path / "train.arff"


@pytest.mark.weka
def test_weka_accepts_matched_files(convert_text, train, run_weka, tmp_path):
    out, model = tmp_path / "out.arff", tmp_path / "j48.model"
    convert_text("Play,sky,day,size,zip\nyes,sun,2024-04-01,1,007\nno,rain,2024-04-02,8,12\n", like=train)
    assert out.read_text().partition("@data")[0] == train.read_text().partition("@data")[0]
    evaluation = run_weka("classifiers.trees.J48", "-t", train, "-T", out, "-d", model).partition("Error on test data")[
        2
    ]
    assert "Correctly Classified Instances 2 100 %" in " ".join(evaluation.split())

    assert convert_text("sky,day,size,zip\nrain,2024-04-02,8,12\n", like=train)["play"] == [None]
    assert "1 1:? 1:no 1" in " ".join(run_weka("classifiers.trees.J48", "-l", model, "-T", out, "-p", "0").split())


def test_unseen_label_and_extra_column_warn(convert_text, train):
    with pytest.warns(ChangedWarning, match="1 row: 'snow'"), pytest.warns(LeftOutWarning, match="'id'"):
        table = convert_text("id,size,zip,sky,day,play\na,1,12,snow,,no\nb,2,12,sun,,?\n", like=train)
    assert (table["sky"], table["play"]) == ([None, "sun"], ["no", None])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("size,zip,sky,day,play\n1,12,sun,,maybe\n", "'maybe'"),
        ("size,zip,weather,day,play\n1,12,sun,,no\n", "1 column .* 'sky'.* 'weather'"),
        ("size,zip,sky,day,play\nbig,12,sun,,no\n", "line 2: 'big'"),
        ("size,zip,sky,day,play\n1,12,sun,2024-01-01 10:00:00.5,no\n", "10:00:00.5"),
    ],
)
def test_incompatible_data_is_rejected(convert_text, raises, train, tmp_path, text, pattern):
    with raises(InputError, pattern):
        convert_text(text, like=train, header_row=1)
    assert not (tmp_path / "out.arff").exists()


def test_class_may_be_any_attribute(convert_text, train):
    assert convert_text("size,zip,day,play\n1,12,,no\n", like=train, class_attribute="sky")["sky"] == [None]


def test_missing_marker_that_is_training_label_is_preserved(convert_text, tmp_path):
    write_arff(tmp_path / "train.arff", {"land": ["NA", "DE"], "k": [1, 2]}, nominal=["land", "k"])
    assert convert_text("land,k\nNA,2.0\n", like=tmp_path / "train.arff") == {"land": ["NA"], "k": ["2"]}


def test_sparse_rows_are_recoded_to_training_label_order(tmp_path):
    write_arff(tmp_path / "a.arff", {"k": ["b", "c"], "x": [0, 2]}, nominal="k", sparse=True, weights=[1, 3])
    write_arff(tmp_path / "b.arff", {"x": [0, 0, 0], "k": ["a", "b", "c"]}, nominal="k")
    table = match_header(read_arff(tmp_path / "a.arff"), read_arff(tmp_path / "b.arff").attributes)
    assert (table.sparse, table.to_numpy().tolist(), table.weights.tolist()) == (True, [[0, 1], [2, 2]], [1, 3])


def test_names_and_labels_match_case_insensitively(convert_text, tmp_path):
    train = {"pays_by": ["true", "false", "true"], "k": ["Ab", "aB", "c"], "y": [1, 2, 3]}
    write_arff(tmp_path / "train.arff", train, nominal=["pays_by", "k"])
    with pytest.warns(ChangedWarning, match="'TRUE' as 'true'"), pytest.warns(ChangedWarning, match="'AB', 'C'"):
        table = convert_text("Pays By,K,Y\nTRUE,AB,1\nFALSE,C,2\n", like=tmp_path / "train.arff")
    assert table == {"pays_by": ["true", "false"], "k": [None, None], "y": [1, 2]}


def test_array_without_class_column_is_matched_by_name(tmp_path):
    write_arff(tmp_path / "train.arff", np.eye(2), labels=["a", "b"])
    table = convert(np.array([[3.0, 4.0]]), tmp_path / "out.arff", like=tmp_path / "train.arff")
    assert table.to_polars().rows() == [(3, 4, None)]
