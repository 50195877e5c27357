import pytest

from wekabridge import convert
from wekabridge.utils.errors import AmbiguityError, InputError, LeftOutWarning, ParameterError

CLEAN_CSV = "id,label,size\n007,tea,1\n008,café,2\n"
EXPECTED_CELLS = {"id": ["007", "008"], "label": ["tea", "café"], "size": ["1", "2"]}


@pytest.mark.filterwarnings("error")
def test_column_positions_count_empty_columns(tmp_path):
    (tmp_path / "plots.data").write_text("0.10,,192,1850\n0.31,,178,1334\n")
    with pytest.warns(LeftOutWarning, match="Column 2"):
        table = convert(tmp_path / "plots.data", tmp_path / "o.arff", header_row=0, drop="3")
    assert (table.names, table.to_numpy().tolist()) == (["column1", "column4"], [[0.1, 1850], [0.31, 1334]])


@pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.WekabridgeWarning")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN_CSV.replace("\n", "\r\n"),
        CLEAN_CSV.replace(",", ";"),
        "sep=|\n" + CLEAN_CSV.replace(",", "|"),
        "Survey\n\n" + CLEAN_CSV,
        "Survey,,\nMade:,today,\n,,\n" + CLEAN_CSV + ",,\n\n",
        CLEAN_CSV.replace("\n", ",\n"),
        CLEAN_CSV.replace(",", " , ").replace("tea", '"tea"'),
        CLEAN_CSV.replace("008", "id,label,size\n008"),
        CLEAN_CSV + ",,\nSource: a survey,,\n",
    ],
)
def test_layout_variants_give_same_cells(read_cells, text, encoding):
    assert read_cells(text.encode(encoding), encoding=encoding if encoding == "cp1252" else None) == EXPECTED_CELLS


@pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.WekabridgeWarning")
@pytest.mark.parametrize(
    ("text", "error_type", "attributes"),
    [
        ("", InputError, {"match": "no table"}),
        (CLEAN_CSV + "009,x\n", InputError, {"line": 4, "match": "2 cells"}),
        (CLEAN_CSV + "009,x\n010,y,1,5\n", InputError, {"line": 4, "match": "2 cells"}),
        (CLEAN_CSV + "009,x,1,5\n", InputError, {"line": 4, "match": "4 cells"}),
        (CLEAN_CSV + '009,"x,1\n010,y,2\n', AmbiguityError, {"line": 4, "parameter": "quote"}),
        ("5,3,setosa\n4,3,virginica\n", AmbiguityError, {"line": 1, "parameter": "header_row"}),
        ("a,,c\nx,y,z\n", AmbiguityError, {"line": 1, "parameter": "header_row"}),
        ("text\nHello, world\nGood day, all\nBye, now\n", AmbiguityError, {"parameter": "header_row"}),
        ("text,label\nHello, world,a\nGood day, all,b\n", AmbiguityError, {"line": 1, "parameter": "header_row"}),
    ],
)
def test_ambiguous_or_malformed_file_is_an_error(read_cells, raises, text, error_type, attributes):
    with raises(error_type, **attributes):
        read_cells(text)


@pytest.mark.parametrize("text", ["a,n\nx,1\ny,2\nSource: a survey\n", "a,n\nx,1\ny,2\nz,3\n"])
@pytest.mark.filterwarnings("error")
def test_skip_rows_excludes_lines(read_columns, raises, text):
    assert read_columns(text, skip_rows="last") == read_columns(text, skip_rows=[4]) == {"a": ["x", "y"], "n": [1, 2]}
    with raises(ParameterError, parameter="skip_rows", line=9):
        read_columns(text, skip_rows="9")


@pytest.mark.parametrize("text", ["Survey\n\na,n\nx,1\ny,2\n", "a,n\nx,1\na,n\ny,2\n", "a,n\nx,1\ny,2\n,\nFrom: us,\n"])
@pytest.mark.filterwarnings("error")
def test_excluded_lines_warn(read_columns, text):
    with pytest.warns(LeftOutWarning):
        assert read_columns(text) == {"a": ["x", "y"], "n": [1, 2]}
