"""Check that WEKA, liac-arff and `read_arff` read the values that were written."""

from datetime import datetime

import arff
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wekabridge import InputError, ParameterError, read_arff, write_arff
from wekabridge.arff import as_table, read_columns, write_numeric_blocks
from wekabridge.arff.reading import read_with_weka, read_without_weka

EDGE_CASES = [
    "?",
    "",
    " ",
    "{x}",
    "50%",
    "it's",
    'a"b',
    "a\\",
    "\\n",
    "a,b",
    "@data",
    "007",
    "x,{2}",
    "\ufeffa",
    "\\054",
]
texts = (
    st.sampled_from(EDGE_CASES)
    | st.text("ab ,'\"\\%{}?\n\r\t\0\x1e\x85\xa0é茶😀07nu", max_size=6)
    | st.text(max_size=4)
)
datetimes = st.datetimes(datetime(1583, 1, 1)) | st.datetimes(datetime(1, 1, 1), datetime(1582, 10, 4))
COLUMN_TYPES = [
    (pl.Float64, st.floats(allow_nan=False)),
    (pl.String, texts),
    (pl.Categorical, texts),
    (pl.Datetime("ms"), datetimes.map(lambda date: date.replace(microsecond=date.microsecond // 1000 * 1000))),
    (
        pl.List(pl.Struct({"a b": pl.Float64, "s": pl.String})),
        st.lists(st.fixed_dictionaries({"a b": st.floats(allow_nan=False), "s": texts}), max_size=2),
    ),
]


@st.composite
def generate_frames(draw):
    row_count, columns = draw(st.integers(0, 4)), {}
    for name in draw(st.lists(texts, min_size=1, max_size=4, unique=True)):
        dtype, values = draw(st.sampled_from(COLUMN_TYPES))
        cells = draw(st.lists(st.none() | values, min_size=row_count, max_size=row_count))
        columns[name] = pl.Series(cells, dtype=dtype)
    return pl.DataFrame(columns)


@pytest.mark.weka
@pytest.mark.usefixtures("backend")
@settings(max_examples=60)
@given(frame=generate_frames(), relation=texts, sparse=st.booleans(), weight=st.sampled_from([1, 0, 1e-9, 2.5]))
def test_weka_reads_written_frame(path, get_contents, frame, relation, sparse, weight):
    weights = [weight if row % 2 else 1 for row in range(len(frame))]
    write_arff(path, frame, relation=relation, sparse=sparse, weights=weights)
    loaded = read_with_weka(path)
    assert (loaded.relation, loaded.weights.tolist()) == (relation, weights)
    assert loaded.to_polars().to_dict(as_series=False) == frame.to_dict(as_series=False)
    if not any(dtype.is_nested() for dtype in frame.dtypes):
        assert get_contents(read_without_weka(path)) == get_contents(loaded)
        text_names = [attribute.name for attribute in loaded.attributes if attribute.kind in ("nominal", "string")]
        assert read_columns(path, text_names) == {name: frame[name].to_list() for name in text_names}


@pytest.mark.weka
def test_large_matrix_round_trips_exactly_with_both_readers(path):
    matrix = np.random.default_rng(0).integers(0, 2**64, (300, 400), dtype=np.uint64).view(float)
    matrix[0, :5] = np.inf, -np.inf, 5e-324, 100, -0.0
    write_arff(path, matrix)
    np.testing.assert_array_equal(read_without_weka(path).to_numpy(), matrix)
    np.testing.assert_array_equal(read_with_weka(path).to_numpy(), matrix)


@pytest.mark.weka
def test_attribute_weights_and_custom_date_patterns_round_trip(create_arff_file, path, get_contents):
    declarations = "@attribute x numeric {0.5}\n@attribute d date 'd MMM yyyy Z'\n@attribute n integer [0,9]\n"
    table = read_arff(create_arff_file(f"@relation r\n{declarations}@data\n1,'2 Mar 2021 +0200',3\n"))
    assert table.attributes[0].weight == 0.5
    assert table.column("d")[0].isoformat() == "2021-03-01T22:00:00+00:00"
    write_arff(path, table)
    assert get_contents(read_with_weka(path)) == get_contents(table)


def test_liac_arff_reads_written_file(path, no_java):
    write_arff(path, pl.DataFrame({"x": [1e-9], "c": ["a b"]}), class_attribute="c")
    assert arff.loads(path.read_text())["data"] == [[1e-9, "a b"]]


def test_numeric_blocks_equal_whole_matrix(path, get_contents, no_java):
    matrix, names, labels = np.random.default_rng(0).random((7, 3)), ["a", "b", "c"], list("xyzxyzx")
    write_numeric_blocks(path, np.array_split(matrix, 3), names, "r", labels)
    assert get_contents(read_arff(path)) == get_contents(as_table(matrix, names=names, labels=labels))


@pytest.mark.parametrize("labels", [["x"], ["x"] * 3])
def test_failed_write_preserves_existing_file(path, raises, no_java, labels):
    path.write_text("old")
    with raises(ParameterError, parameter="labels"):
        write_numeric_blocks(path, [np.ones((2, 1))], ["a"], "r", labels)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("data", "options", "keyword"),
    [
        (np.array([2**53 + 1]), {}, str(2**53 + 1)),
        (pl.DataFrame({"id": [2**53 + 1]}), {}, str(2**53 + 1)),
        (pl.DataFrame({"t": [datetime(2024, 1, 1, microsecond=1)]}), {}, "milliseconds"),
        (pl.DataFrame({"l": [[1]]}), {}, "List"),
        (np.array([["a"]]), {}, "<U1"),
        (np.array([1j]), {}, "complex128"),
        (np.ones((1, 1, 1)), {}, "3 dimensions"),
        (np.ones((1, 0)), {}, "no columns"),
        (np.ones((1, 2)), {"names": ["a", "a"]}, "'a'"),
        (np.ones((1, 1)), {"names": ["\ud800"]}, "surrogate"),
        ({"attributes": [("c", ["a"])], "data": [["b"]]}, {}, "'b'"),
    ],
)
def test_unrepresentable_data_is_rejected(path, raises, no_java, data, options, keyword):
    with raises(InputError, match=keyword):
        write_arff(path, data, **options)
    assert not path.exists()


@pytest.mark.parametrize(
    ("parameter", "value", "pattern"),
    [
        ("names", ["a"], "1 .* 2"),
        ("labels", "ab", "2 .* 1"),
        ("weights", [np.nan], None),
        ("class_attribute", "y", "'y'"),
    ],
)
def test_invalid_parameter_is_rejected(path, raises, no_java, parameter, value, pattern):
    with raises(ParameterError, match=pattern, parameter=parameter):
        write_arff(path, np.ones((1, 2)), **{parameter: value})
    assert not path.exists()
