import pytest

pytestmark = pytest.mark.filterwarnings("error")


def test_reads_space_delimited_quoted_cells(read_frame, get_answers):
    text = '"text" "label"\n"1" "a late goal" "sport"\n"2" "shares fell" "money"\n'
    assert ("delimiter", "space") in get_answers(text)
    table = read_frame(text, "t.txt", delimiter="space", header_row=1)
    assert table["label"].to_list() == ["sport", "money"]


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ('k,t\na,"one\ntwo, three"\nb,27" wide\n', ["one\ntwo, three", '27" wide']),
        ('k;t\na;\'said "no"; left\'\nb;"Fast" chips\n', ['said "no"; left', '"Fast" chips']),
        ('k,t\na,"say \\"hi\\", ok"\nb,x\n', ['say "hi", ok', "x"]),
        ("k,t\na,'Heroes'\nb,the dogs' dinner\n", ["'Heroes'", "the dogs' dinner"]),
        ("k,t\na,'tis\nb,the dogs'\n", ["'tis", "the dogs'"]),
        ('k,t\r\na,"x\r\ny"\r\nb, "z" \r\n', ["x\ny", "z"]),
    ],
)
def test_detects_quoting(read_columns, text, cells):
    assert read_columns(text)["t"] == cells


def test_quote_option_overrides_detection(read_columns):
    assert read_columns("k,t\na,'x y'\n", quote="none")["t"] == ["'x y'"]
    assert read_columns("k,t\na,'x y'\nb,two words\n", quote="'")["t"] == ["x y", "two words"]


@pytest.mark.parametrize("text", [" x   y  k\n 5  12  a\n 7  11  b\n", "x::y::k\n5::12::a\n7::11::b\n"])
def test_uncommon_delimiter_is_ambiguous(read_with_each_answer, text):
    split_columns, unsplit_columns = read_with_each_answer(text, "in.data")
    assert (split_columns, len(unsplit_columns)) == ({"x": [5, 7], "y": [12, 11], "k": ["a", "b"]}, 1)
