import pytest

from wekabridge.utils.errors import ChangedWarning

pytestmark = pytest.mark.filterwarnings("error")


def test_unquoted_markers_are_missing_in_every_column(read_columns):
    columns = read_columns("age,job,vote\n31,clerk,y\n?,?,NA\n45,N/A,n\n52,clerk,y\n28,NaN,NA\n")
    assert columns == {
        "age": [31, None, 45, 52, 28],
        "job": ["clerk", None, None, "clerk", None],
        "vote": ["y", None, "n", "y", None],
    }
    assert read_columns('"label"\n"low"\nNA\n"NA"\n"?"\n""\n') == {"label": ["low", None, "NA", "?", None]}
    assert read_columns('{"a": "NA", "b": NaN}\n{"a": null, "b": 1}', "in.jsonl") == {"a": ["NA", None], "b": [None, 1]}


def test_na_among_codes_is_ambiguous(read_first_column_per_answer):
    assert read_first_column_per_answer("country,n\nDE,1\nNA,2\nFR,NA\n") == [["DE", "NA", "FR"], ["DE", None, "FR"]]


def test_missing_option_replaces_default_markers(read_columns):
    text = "a,b\nx,-99.0\nNA,2\nunknown,3\n"
    assert read_columns(text, missing=["unknown", "-99"]) == {"a": ["x", "NA", None], "b": [None, 2, 3]}
    assert read_columns(text, missing="none")["a"] == ["x", "NA", "unknown"]
    assert read_columns('"a","b"\n"x","1"\n"NA","2"\n', missing="NA")["a"] == ["x", None]
    arff = "@relation r\n@attribute a {x,unknown}\n@attribute b real\n@data\nx,-99\nunknown,2\n"
    assert read_columns(arff, "in.arff", missing="unknown,-99") == {"a": ["x", None], "b": [None, 2]}


def test_placeholder_among_numbers_becomes_missing_with_warning(read_columns):
    with pytest.warns(ChangedWarning, match="'none'"):
        assert read_columns("n\n1\nnone\n2\n") == {"n": [1, None, 2]}
