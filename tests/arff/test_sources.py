"""Convert in-memory data to and from tables, without Java."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from wekabridge import Attribute, read_arff, write_arff
from wekabridge.arff import as_table, read_columns

pytestmark = pytest.mark.usefixtures("no_java")


@pytest.mark.slow
def test_wide_sparse_matrix_with_labels_stays_sparse(path):
    matrix = scipy.sparse.random_array((3000, 50_000), density=1e-4, format="csr", rng=0)
    labels = ["a, b", "z z", "?"] * 1000
    write_arff(path, matrix, names=["class", *map(str, range(49_999))], labels=labels)
    table = read_arff(path)
    assert table.sparse
    assert table.attributes[-1] == Attribute("class_", "nominal", ("?", "a, b", "z z"))
    assert table.column("class_") == labels == read_columns(path, ["class_"])["class_"]
    assert (table.drop("class_").to_scipy() != matrix).nnz == 0


def test_pandas_dtypes_round_trip(path):
    frame = pd.DataFrame(
        {
            "n": pd.array([1, None], dtype="Int64"),
            "c": pd.Categorical(["z", None], categories=["z", "a"]),
            "b": [True, False],
            "s": ["007", None],
            "mixed": [1, "x"],
            "d": pd.to_datetime(["2024-03-01 10:00", None]),
            "z": pd.to_datetime(["2024-03-01 10:00+02:00", None]),
        },
        index=pd.Index(["p", "q"], name="id"),
    )
    write_arff(path, frame, class_attribute="s")
    table = read_arff(path)
    assert table.to_polars().rows() == [
        ("p", 1, "z", "true", "1", datetime(2024, 3, 1, 10), datetime(2024, 3, 1, 8, tzinfo=UTC), "007"),
        ("q", None, None, "false", "x", None, None, None),
    ]
    assert table.attributes[-1].kind == "nominal"
    assert table.to_pandas()["c"].dtype == frame["c"].dtype


def test_numeric_labels_are_sorted_numerically():
    table = as_table(np.array([[10, 0.5], [2, 1.5]]), names=["k", "x"], nominal=["k"])
    assert table.attributes == [Attribute("k", "nominal", ("2", "10")), Attribute("x")]
    assert table.to_numpy().tolist() == [[1, 0.5], [0, 1.5]]


def test_liac_dicts_round_trip(path):
    declarations = [("x", "NUMERIC"), ("c", ["?", "{b}"]), ("s", "STRING")]
    data = {
        "description": "",
        "relation": "r",
        "attributes": declarations,
        "data": [[2.7, "?", ""], [None, "{b}", None]],
    }
    write_arff(path, data)
    assert read_arff(path).to_liac() == data
    write_arff(path, data | {"data": [{0: 1, 2: "pear"}, {1: "{b}"}]})
    assert read_arff(path).to_liac()["data"] == [[1, "?", "pear"], [0, "{b}", ""]]
