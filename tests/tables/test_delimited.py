import pytest

from wekabridge.utils.errors import AmbiguityError, WekabridgeError

pytestmark = pytest.mark.filterwarnings("error")


def test_legacy_encoding_is_ambiguous(read_columns, get_answers, raises):
    content = "city,size\nKraków,1\nGdańsk,2\n".encode("cp1250")
    with raises(AmbiguityError, line=2):
        read_columns(content)
    assert ("encoding", "cp1250") in get_answers(content)
    assert read_columns(content, encoding="cp1250")["city"] == ["Kraków", "Gdańsk"]


@pytest.mark.parametrize(
    ("text", "line"),
    [('a,b\n"x\ny",1\nz\nw,2\n', 4), ("a,b\n1,2\n3\n", 3), ('a,b\n"x,y",1\n"z,2\nw,3\n', 3), ('a,b\n"x"y,"1,2"\n', 2)],
)
def test_short_row_or_unclosed_quote_reports_line(read_columns, raises, text, line):
    with raises(WekabridgeError, rf"t\.csv, line {line}:", line=line):
        read_columns(text)


def test_reads_long_cells_and_unquoted_tsv(read_cells):
    assert read_cells(f'text,n\n"{"x" * 200_000}",1\n')["text"] == ["x" * 200_000]
    assert read_cells('text\tn\n"Yes," he said\t1\n', "t.tsv")["text"] == ['"Yes," he said']


def test_cell_larger_than_batch_is_read_completely(read_frame, tmp_path, monkeypatch):
    monkeypatch.setattr("wekabridge.tables.delimited.BATCH_SIZE", 100)
    long_text = "crème, brûlée " * 500 + "end"
    (tmp_path / "t.csv").write_text(f'text,label\n"{long_text}",a\nshort one,\nthe last,b\n', "utf-8")
    assert read_frame(tmp_path / "t.csv").rows() == [(long_text, "a"), ("short one", None), ("the last", "b")]


@pytest.mark.slow
@pytest.mark.parametrize("delimiter", "\t,")
def test_stray_quotes_that_merge_rows_are_ambiguous(read_first_column_per_answer, delimiter):
    text = 'label,text\npos,"Great film\nneg,dull plot\nneg,bad acting\npos,screen is 27"\npos,lovely\nneg,awful\n'
    assert list(map(len, read_first_column_per_answer(text.replace(",", delimiter)))) == [3, 6]


def test_offered_encodings_include_correct_one(read_first_column_per_answer):
    words = "хлеб и масло"
    assert [words] in read_first_column_per_answer(f"text,n\n{words},1\n".encode("cp1251"))
