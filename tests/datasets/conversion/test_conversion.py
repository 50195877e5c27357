import json
import os
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from wekabridge import convert, read_arff, write_arff
from wekabridge.utils import files
from wekabridge.utils.errors import AmbiguityError, ParameterError, WekabridgeError

ARFF = "@relation r\n@attribute x numeric\n@attribute t string\n@data\n1.5,café\n"


TABLE = """id,Class,x,day,note,^a$,*
007,2,0.30000000000000004,2024-03-15,"?",1,a
008,10,1e-12,2024-01-02,=1+1,2,a
009,2,,,"it's {x}, 50%",3,b
"""


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.csv").write_text(TABLE)
    return tmp_path / "in.csv"


def test_applies_types_and_class_attribute(source, tmp_path):
    convert(source, tmp_path / "out.arff", class_attribute=" class", types={"X": "string"})
    table = read_arff(tmp_path / "out.arff")
    assert [attribute.kind for attribute in table.attributes] == [
        *("string", "string", "date", "string", "numeric", "nominal", "nominal")
    ]
    assert table.attributes[-1].values == ("2", "10")
    assert table.column("id") == ["007", "008", "009"]
    assert table.column("note") == ["?", "=1+1", "it's {x}, 50%"]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".arff.gz"])
def test_round_trip_preserves_arff(source, tmp_path, suffix):
    first, middle, last = tmp_path / "first.arff", tmp_path / f"middle{suffix}", tmp_path / "last.arff"
    convert(source, first)
    convert(first, middle)
    convert(middle, last, relation="in")
    assert last.read_text() == first.read_text()


def test_weights_survive_csv_round_trip(tmp_path):
    write_arff(tmp_path / "a.arff", pl.DataFrame({"x": [1, 2]}), weights=[1, 2.5])
    convert(tmp_path / "a.arff", tmp_path / "b.csv")
    assert convert(tmp_path / "b.csv", tmp_path / "c.arff", weight_column="weight").weights.tolist() == [1, 2.5]


def test_arff_with_any_suffix_can_be_retyped(tmp_path):
    write_arff(tmp_path / "a.csv", pl.DataFrame({"k": [1, 2], "x": [0.5, 0]}), sparse=True)
    table = convert(tmp_path / "a.csv", tmp_path / "b.arff", types={"k": "nominal"})
    assert (table.sparse, table.attributes[0].values, table.column("x")) == (True, ("1", "2"), [0.5, 0])


@pytest.mark.parametrize(("name", "keyword"), [("in.csv", "same file"), ("out.doc", "format")])
def test_invalid_target_is_rejected(raises, source, name, keyword):
    with raises(WekabridgeError, keyword):
        convert(source, source.with_name(name))
    assert source.read_text() == TABLE


def test_decimal_option_does_not_affect_stored_numbers(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"stored": 1.234, "typed": "1,234"}')
    assert convert(tmp_path / "a.jsonl", tmp_path / "b.arff", decimal=",").to_numpy().tolist() == [[1.234, 1.234]]


@pytest.mark.weka
def test_reads_output_of_weka_csv_saver(shared, run_weka, tmp_path):
    labels = ["no checking", "a, b", "it's", "?", "50%", 'q"q', "a\\n", "line\nbreak\t", " {x} ", "", "a;b", None]
    write_arff(tmp_path / "special.arff", {"a b": labels, "s": labels[::-1], "n": range(12)}, nominal="a b")
    for original in [tmp_path / "special.arff", *(shared / "weka-samples").iterdir()]:
        run_weka("core.converters.CSVSaver", "-i", original, "-o", tmp_path / "saved.csv")
        table, restored = read_arff(original), convert(tmp_path / "saved.csv", tmp_path / "back.arff")
        assert restored.names == table.names
        for expected, actual in zip(table.attributes, restored.attributes, strict=True):
            values = table.column(expected.name)
            if actual.kind == "numeric":  # WEKA keeps six decimals, and a label 0 looks like the number.
                values = [None if value is None else pytest.approx(float(value), abs=1e-6) for value in values]
            assert restored.column(expected.name) == values, (original, expected.name)


def test_libsvm_and_matrix_market_stay_sparse(convert_text, tmp_path):
    points = convert_text("+1 1:0.5 3:2\n-1 2:1.5\n", "points.txt")
    assert points == {"x1": [0.5, 0], "x2": [0, 1.5], "x3": [2, 0], "class": ["1", "-1"]}
    (tmp_path / "out.arff").rename(tmp_path / "train.arff")
    assert convert_text("-1 1:4\n", "test.svm", like=tmp_path / "train.arff")["x3"] == [0]
    counts = convert_text("%%MatrixMarket matrix coordinate real general\n2 3 3\n1 1 2\n1 3 1\n2 2 5\n", "counts.mtx")
    assert counts == {"x1": [2, 0], "x2": [0, 5], "x3": [1, 0]}
    assert read_arff(tmp_path / "out.arff").sparse


def test_dialect_options_apply_to_input_that_needs_them(tmp_path):
    (tmp_path / "in.csv").write_text("x;t\n1,500;café\n", "cp1252")
    convert(tmp_path / "in.csv", tmp_path / "out.csv", delimiter=";", decimal=",", encoding="cp1252")
    assert (tmp_path / "out.csv").read_text("utf-8") == "x,t\n1.5,café\n"
    assert convert({"x": ["1.500"]}, tmp_path / "out.arff", decimal=",").column("x") == [1500]


@pytest.mark.parametrize("text", [ARFF, "x,t\n1.5,café\n"])
def test_dialect_options_otherwise_apply_to_csv_output(raises, tmp_path, text):
    (tmp_path / "in.txt").write_text(text, "utf-8")
    convert(tmp_path / "in.txt", tmp_path / "out.csv", delimiter=";", decimal=",", encoding="cp1252")
    assert (tmp_path / "out.csv").read_bytes() == b"x;t\n1,5;caf\xe9\n"
    with raises(ParameterError, parameter="encoding"):
        convert({"t": ["мир"]}, tmp_path / "out.csv", encoding="cp1252")


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("o.arff", {"delimiter": ";"}),
        ("o.arff", {"decimal": ","}),
        ("o.arff", {"bare": True}),
        ("o.csv", {"sheet": 2}),
        ("o.csv", {"header_row": 0}),
        ("o.csv", {"sparse": True}),
        ("o.xlsx", {"relation": "r"}),
    ],
)
def test_inapplicable_option_is_rejected(raises, tmp_path, target, options):
    (tmp_path / "in.arff").write_text(ARFF, "utf-8")
    with raises(ParameterError, parameter=min(options)):
        convert(tmp_path / "in.arff", tmp_path / target, **options)


@pytest.mark.parametrize("library", [pl, pd])
def test_infers_types_of_data_frames(tmp_path, library):
    frame = library.DataFrame({"id": ["a", "b", "c"], "k": [1, 2, 1], "c": ["x", "NA", "x"]})
    table = convert(frame, tmp_path / "out.arff", class_attribute="k")
    assert [(attribute.kind, attribute.values) for attribute in table.attributes] == [
        *(("string", ()), ("nominal", ("NA", "x")), ("nominal", ("1", "2")))
    ]


def test_unsupported_parquet_columns_can_be_dropped_or_read_as_strings(tmp_path):
    pl.DataFrame({"id": [2**53 + 1], "tags": [[1]]}).write_parquet(tmp_path / "in.parquet")
    table = convert(tmp_path / "in.parquet", tmp_path / "out.arff", string="id", drop="tags")
    assert table.to_polars().rows() == [("9007199254740993",)]


@pytest.mark.requires_symlinks
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".jsonl", ".xlsx", ".arff"])
def test_full_disk_raises_and_leaves_no_file(raises, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(files, "_get_temp_prefix", lambda: "full")
    monkeypatch.setattr(files.secrets, "token_hex", lambda _: "")
    (tmp_path / f"full{suffix}").symlink_to("/dev/full")
    with raises(WekabridgeError, "space"):
        convert(np.eye(3), tmp_path / f"out{suffix}")
    assert not list(tmp_path.iterdir())


@pytest.mark.weka
@pytest.mark.skipif(sys.platform != "linux", reason="other systems have only Unicode names")
def test_accepts_non_utf8_paths(cli, tmp_path):
    (directory := tmp_path / os.fsdecode(b"caf\xe9")).mkdir()
    path = directory / os.fsdecode(b"\xe9.arff")
    path.write_text(ARFF.replace("café", "tea % for WEKA's own loader"))
    for suffix in (".xlsx", ".parquet", ".csv"):
        convert(path, path := path.with_suffix(suffix))
    environment = os.environ | {"PYTHONIOENCODING": "utf-8:strict"}
    assert json.loads(cli("convert", path, path.with_suffix(".arff"), "--json", env=environment).stdout)["rows"] == 1
    assert "Wrote 1 row" in cli("convert", path, path.with_suffix(".tsv"), env=environment).stdout


def test_conflicting_arff_package_is_reported(convert_text, raises, monkeypatch):
    monkeypatch.setitem(sys.modules, "arff", types.ModuleType("arff"))
    with raises(WekabridgeError, "pip uninstall arff"):
        convert_text("@relation r\n@attribute a {'x, y'}\n@data\n'x, y'\n", "in.arff")


def test_removes_only_temp_files_of_dead_processes(tmp_path):
    script = (
        "import os, sys, wekabridge.utils.files as f\nwith f.write_atomically(sys.argv[1]) as p: p.touch(); os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "out.arff"])
    assert len(list(tmp_path.glob(".part-*"))) == 1
    expected = {tmp_path / f".part-{os.getpid()}-running.arff", tmp_path / ".part-99999999-at00000000-elsewhere.arff"}
    for path in expected:
        path.touch()
    convert(np.eye(2), tmp_path / "out.arff")
    assert set(tmp_path.glob(".part-*")) == expected


@pytest.mark.parametrize(
    ("drop", "expected"),
    [
        ("1-3,last", "d d,e"),
        (["B", "first"], "c d d,e 1"),
        ("d,e", "a b c d 1"),
        ("1", "a b c d d,e"),
        ("a, 3 - 4", "b d,e 1"),
    ],
)
def test_columns_are_dropped_by_name_or_range(convert_text, drop, expected):
    assert " ".join(convert_text('a,b,c,d,"d,e",1\n1,2,3,4,5,6\n', drop=drop)) == expected


def test_dropped_column_raises_no_question_and_positions_refer_to_input(convert_text):
    assert convert_text("day,a,b\n01/02/2024,1,2\n", drop="1", nominal="2", class_attribute="2") == {
        "b": [2],
        "a": ["1"],
    }


@pytest.mark.parametrize(
    ("drop", "keyword"), [("2-9", "1 to 2"), ("2-1", "1 to 2"), ("first-last", "every"), ("z", "'z'")]
)
def test_invalid_drop_selection_is_rejected(convert_text, raises, drop, keyword):
    with raises(ParameterError, keyword, parameter="drop"):
        convert_text("a,b\n1,2\n", drop=drop)


@pytest.mark.weka
@pytest.mark.parametrize("comment", ["", " % for WEKA's own loader"])
def test_mixed_sparse_and_dense_rows_are_preserved(tmp_path, comment):
    header = "@relation r\n\n@attribute x numeric\n@attribute y numeric\n\n@data\n"
    (tmp_path / "in.arff").write_text(f"{header}{{1 2}}\n1,0{comment}\n")
    assert read_arff(tmp_path / "in.arff").drop("x").dense_rows.tolist() == [False, True]
    convert(tmp_path / "in.arff", tmp_path / "out.arff")
    assert (tmp_path / "out.arff").read_text() == f"{header}{{1 2}}\n1,0\n"


def test_ambiguous_input_writes_nothing(convert_text, raises, tmp_path):
    with raises(AmbiguityError, parameter="date_order", line=2):
        convert_text("day,n\n01/02/2024,1\n")
    assert not (tmp_path / "out.arff").exists()
