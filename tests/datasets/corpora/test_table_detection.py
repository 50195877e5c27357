import shutil

import polars as pl
import pytest

from wekabridge.datasets.corpora.table_detection import is_table_file
from wekabridge.datasets.options import ColumnRoles, ReadOptions

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.WekabridgeWarning")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "one text\nanother text\n", True),
        ("a", "@relation r\n@attribute a numeric\n@data\n1\n", True),
        ("a", "+1 1:0.8 2:-0.7\n-1 2:0.4\n", True),
        ("a.data", "0.1  2.5 3 yes\n1.5  0.2 4 no\n", True),
        ("a.data", "red, small, yes\nblue, large, no\n", True),
        ("a.txt", "garden paper\tOTHER\tOTHER\nriver stone\tRUDE\tINSULT\n", True),
        ("a.txt", "1,sport,The team won\n2,money,Shares fell, then rose\n3,sport,A late goal\n", True),
        ("a.txt", "city;size\nNew York;large\nRye;small\n", True),
        ("a.txt", "label\ttext\nham\tsee you soon\n", True),
        ("a.tsv", "Thema\tInhalt\nham\tsee you soon\n", True),
        ("a.tsv", "ham\tsee you soon\nspam\tbuy now\nham\tgood night\n", False),
        ("a.txt", "ham\tsee you soon\t\nspam\tbuy now\t\n", False),
        ("a.txt", "Well, it rained, so we left.\nThen it stopped, at last, for good.\n", False),
        ("a.txt", "__label__garden prune apples\n", False),
        ("a.all", ".I 1\n.X\n1\t5\t1\n2\t5\t1\n3\t5\t1\n", False),
        ("a.html", "<html><p>Soup</p></html>", False),
        ("a.txt", "", False),
    ],
)
def test_content_decides(tmp_path, name, content, encoding, expected):
    (tmp_path / name).write_text(content, encoding)
    assert is_table_file(tmp_path / name, ReadOptions(), ColumnRoles()) is expected


@pytest.mark.parametrize(
    ("content", "options", "roles", "expected"),
    [
        ("a b\tx\ty\n", ReadOptions(layout="label-last"), ColumnRoles(), True),
        ("a b\tx\ty\n", ReadOptions(layout="lines"), ColumnRoles(), False),
        ("a b\tx\n", ReadOptions(layout="label-last", delimiter="tab"), ColumnRoles(), False),
        ("a b\n", ReadOptions(layout="table"), ColumnRoles(), True),
        ("a b\n", ReadOptions(header_row=0), ColumnRoles(), True),
        ("a b\n", ReadOptions(), ColumnRoles(text_column="1"), True),
        ("a b\n", ReadOptions(encoding="cp1252", missing="none"), ColumnRoles(class_attribute="none"), False),
    ],
)
def test_options_decide(tmp_path, content, options, roles, expected):
    (tmp_path / "a.txt").write_text(content)
    assert is_table_file(tmp_path / "a.txt", options, roles) is expected


def test_binary_table_without_extension_is_a_table(tmp_path):
    pl.DataFrame({"a": [1]}).write_parquet(tmp_path / "data")
    assert is_table_file(tmp_path / "data", ReadOptions(), ColumnRoles())


def test_directory_archive_and_corpus_name_are_not_tables(write_files, tmp_path):
    source = write_files({"a.csv": "a,b\n1,2\n"})
    for path in (source, tmp_path / shutil.make_archive(str(source), "zip", source), tmp_path / "sample"):
        assert not is_table_file(path, ReadOptions(), ColumnRoles(text_column="a"))
