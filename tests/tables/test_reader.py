import ast
import itertools
import re
from pathlib import Path

import polars as pl
import pytest

from wekabridge.arff import Attribute
from wekabridge.tables import delimited
from wekabridge.tables.options import KINDS, TableOptions
from wekabridge.tables.reader import TableReader
from wekabridge.utils.errors import LeftOutWarning, WekabridgeError

pytestmark = pytest.mark.filterwarnings("error")

DATA_DIRECTORY = Path(__file__).parent / "data"


def parse_answers(question):
    """Return the keyword arguments of each answer as the message spells them, since one may have several."""
    pattern = r"(\w+)=('(?:[^'\\]|\\.)*'|\d+)"
    answers = str(question).partition(" Give ")[2].split(", or ")
    return [{key: ast.literal_eval(value) for key, value in re.findall(pattern, answer)} for answer in answers]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "question_count"),
    [
        ("k;größe;tag;n\na;1.234;01/02/2024;1\nb;2.345;03/04/2024;2\nTotal;;;3\n".encode("cp1252"), 4),
        ("land,a,b\nDE,31,5.5\nNA,45,6.5\nFR,28,x\nDE,unknown,7.5\n", 3),
        ("7,1E2,01/02/55\n3,2E3,03/04/56\n1,4E1,05/06/57\n", 4),
        ("Survey\n\n1,2\n3,4\n5,7\n", 1),
    ],
)
@pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.WekabridgeWarning")
def test_every_combination_of_answers_works(open_reader, read_columns, content, question_count):
    reader = open_reader(content)
    reader.read()
    assert len(reader.questions) == question_count
    assert all(str(question).startswith("t.csv") for question in reader.questions)
    answer_lists = [parse_answers(question) for question in reader.questions]
    for answers in itertools.product(*(answers[:1] + answers[1:][-2:] for answers in answer_lists)):
        options = {}
        for key, value in (item for answer in answers for item in answer.items()):
            options[key] = [*options.get(key, []), value] if key in (*KINDS, "missing") else value
        assert read_columns(content, **options)


def test_ambiguous_column_is_read_as_string(open_reader):
    reader = open_reader("day,n\n01/02/2024,1\n03/04/2024,2\n")
    assert reader.read_strings(["day"])["day"].to_list() == ["01/02/2024", "03/04/2024"]
    assert not reader.questions
    assert [attribute.kind for attribute in reader.read().attributes] == ["string", "numeric"]
    reader.read()
    assert [question.column for question in reader.questions] == ["day"]


def test_read_strings_reuses_the_parsed_file_and_warns_once(open_reader, monkeypatch):
    reader = open_reader('Title\n\nid,text\n007,NA\n1.50,"NA"\n')
    with pytest.warns(LeftOutWarning) as warnings:
        reader.read()
        monkeypatch.delattr(delimited, "_split_rows")
        assert reader.read_strings(["text", "id"]).rows() == [(None, "007"), ("NA", "1.50")]
        assert reader.read_strings(["text"], keep_markers=True).rows() == [("NA",), ("NA",)]
    assert len(warnings) == 1


def test_read_strings_formats_typed_data(open_reader):
    arff = "@relation r\n@attribute n real\n@attribute k {a,NA}\n@data\n2002,NA\n?,a\n"
    reader = open_reader(arff, "member")
    assert (reader.is_declared, reader.read_strings(["n", "k"]).rows()) == (True, [("2002", "NA"), (None, "a")])
    reader = TableReader(pl.DataFrame({"id": [2**53 + 1], "tags": [["a"]], "x": [0.5]}), TableOptions())
    assert reader.read_strings(reader.names).rows() == [("9007199254740993", '["a"]', "0.5")]
    assert reader.read().column("x") == [0.5]
    assert [question.column for question in reader.questions] == ["id", "tags"]


@pytest.mark.parametrize(
    ("text", "first_column"),
    [
        ("0.7870,0.8897,R\n0.5025,0.6198,M\n0.4571,0.6707,M\n", [0.787, 0.5025, 0.4571]),
        (" 34.99    0.78   22.92\n 14.26   48.77   41.96\n", [34.99, 14.26]),
        ("3,yes\n4,no\n5,yes\n6,no\n7,yes\n", [3, 4, 5, 6, 7]),
        ("temp,pulse\n37.50,60\n38.2,71\n37.5,64\n", [37.5, 38.2, 37.5]),
        ('people,town\n"6,718",a\n950,b\n', [6718, 950]),
    ],
)
def test_unambiguous_file_needs_no_option(read_columns, text, first_column):
    assert next(iter(read_columns(text, "t.data").values())) == first_column


def test_like_determines_the_header_types_and_labels(open_reader, read_columns):
    like = [Attribute("2019"), Attribute("pays_by", "nominal", ("2", "1"))]
    table = (reader := open_reader("2019,Pays By\n2020,1\n", like=like)).read()
    assert (reader.questions, table.attributes[1].values, table.matrix.tolist()) == ([], ("2", "1"), [[2020, 1]])
    assert read_columns("1,2\n3,4\n", like=[Attribute("column1"), Attribute("column2")])["column1"] == [1, 3]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("ponds.xls", (DATA_DIRECTORY / "ponds.xls").read_bytes(), "Excel 95"),
        ("corner.xlsx", (DATA_DIRECTORY / "corner.xlsx").read_bytes(), "column XFD and row 1,048,576"),
        ("a.jsonl", '{"a": 1, "b": ' + "[" * 900 + "]" * 900 + "}", "deep"),
        ("b.jsonl", '{"a": 1, "b": ' + "[" * 9000 + "]" * 9000 + "}", "deep"),
        ("a.arff", "@relation r\n" + "@attribute a relational\n" * 3000 + "@end a\n" * 3000 + "@data\n", "deep"),
    ],
    ids=lambda value: value[:12],
)
def test_unreadable_input_is_rejected(read_columns, raises, name, content, message):
    with raises(WekabridgeError, message):
        read_columns(content, name)


def test_arff_accepts_encoding_and_any_bytes_in_comments(read_columns, get_answers):
    text = "% Иван Петров\n@relation r\n@attribute t string\n@data\n"
    assert read_columns(f"{text}tea\n".encode("cp1251"), "in.arff") == {"t": ["tea"]}
    assert read_columns(f"{text}хлеб\n".encode("cp1251"), "in.arff", encoding="cp1251") == {"t": ["хлеб"]}
    assert ("encoding", "cp1251") in get_answers(f"{text}хлеб\n".encode("cp1251"), "in.arff")
