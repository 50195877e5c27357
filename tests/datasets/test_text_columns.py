import pandas as pd
import polars as pl
import pytest

from wekabridge.arff import write_arff
from wekabridge.cli.corpus_options import WeightingOptions
from wekabridge.datasets.loading import load_corpus
from wekabridge.tables import TableOptions
from wekabridge.text import Weighting
from wekabridge.utils.errors import AmbiguityError, ChangedWarning, InputError, ParameterError, WekabridgeError

COLUMNS = {"Doc ID": ["007", "008", "009"], "Text": ["café, noir", "green tea", "ale"], "CLASS": ["é", "b", "é"]}
FRAME = pl.DataFrame(COLUMNS)
WRITERS = {
    "t.csv": FRAME.write_csv,
    "t.tsv": lambda path: FRAME.write_csv(path, separator="\t"),
    "t.txt": lambda path: path.write_bytes(FRAME.write_csv(separator="\t").encode("utf-16")),
    "semicolons.csv": lambda path: path.write_bytes(FRAME.write_csv(separator=";").encode("utf-16")),
    "t.xlsx": FRAME.write_excel,
    "t.parquet": FRAME.write_parquet,
    "t.jsonl": FRAME.write_ndjson,
    "t.arff": lambda path: write_arff(path, FRAME),
    "t.arff.gz": lambda path: write_arff(path, FRAME),
}


def get_columns(corpus):
    return [corpus.ids, corpus.texts, corpus.labels]


@pytest.mark.parametrize("name", WRITERS)
def test_table_formats_give_equal_corpora(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert get_columns(load_corpus(tmp_path / name)) == get_columns(load_corpus(tmp_path)) == list(COLUMNS.values())


@pytest.mark.parametrize("frame", [FRAME, FRAME.lazy(), pd.DataFrame(COLUMNS, index=[5, 3, 1])])
def test_data_frames(frame):
    corpus = load_corpus(frame)
    assert get_columns(corpus) == list(COLUMNS.values())
    assert load_corpus(corpus) is corpus


def test_named_columns():
    frame = {"a": ["x", "y"], "b": ["one", "two"], "label": ["p", "q"]}
    corpus = load_corpus(pl.DataFrame(frame), text_column="B", id_column="a", label_column="none")
    assert get_columns(corpus) == [["x", "y"], ["one", "two"], None]


def test_missing_cells():
    corpus = load_corpus(pd.DataFrame({"id": [1, 1, 2], "words": ["a", None, "c"], "label": [1, 2, None]}))
    assert get_columns(corpus) == [["1", "2"], ["a", ""], ["1", "2"]]
    assert corpus.left_out == {"documents with no label": 1}


def test_labelled_lines_named_tsv_lose_no_first_row(tmp_path):
    (tmp_path / "t.tsv").write_text('ham\t"hello\nspam\tbuy\nham\tbye\n')
    assert get_columns(load_corpus(tmp_path / "t.tsv")) == [
        ["1", "2", "3"],
        ['"hello', "buy", "bye"],
        ["ham", "spam", "ham"],
    ]


def test_train_and_test_tables_are_parts(raises, tmp_path):
    FRAME.write_csv(tmp_path / "train.csv")
    FRAME[:1].write_csv(tmp_path / "test.csv")
    assert load_corpus(tmp_path).parts == ["test", "train", "train", "train"]
    FRAME.write_csv(tmp_path / "copy.csv")
    with raises(AmbiguityError, answers=[("layout", "table"), ("layout", "files")]):
        load_corpus(tmp_path)


def test_table_among_text_files_is_excluded(tmp_path):
    for name in ("one.txt", "two.txt", "index.csv"):
        (tmp_path / name).write_text("words")
    assert load_corpus(tmp_path).ids == ["one.txt", "two.txt"]


def test_weka_text_arff_is_read(raises, shared):
    corpus = load_corpus(shared / "weka-samples/ReutersCorn-test.arff")
    assert (len(corpus), set(corpus.labels)) == (604, {"0", "1"})
    with raises(InputError, parameter="text_column"):
        load_corpus(shared / "weka-samples/iris.arff")


@pytest.mark.parametrize(
    ("source", "options", "error_type", "parameter", "keyword"),
    [
        ([], {}, InputError, None, "empty"),
        (["a", "b"], {"labels": ["x"]}, InputError, "labels", "2 texts but 1"),
        (["a", "b"], {"ids": [1, 1]}, InputError, "ids", "'1'"),
        ([["a", "b"]], {}, InputError, None, "not a list"),
        ({"a": "b"}, {}, InputError, None, "dict"),
        (pl.DataFrame({"a": ["x"], "b": ["y"]}), {}, AmbiguityError, "text_column", "'a' .*'b'"),
    ],
)
def test_invalid_columns_are_rejected(raises, source, options, error_type, parameter, keyword):
    with raises(error_type, match=keyword, parameter=parameter):
        load_corpus(source, **options)


def test_unknown_label_column_is_rejected():
    with pytest.raises(WekabridgeError, match="genre"):
        load_corpus(FRAME, label_column="genre")


def test_command_line_flags(tmp_path):
    (tmp_path / "stop.txt").write_text("The | an article\r\nOF, and\r\n# none", encoding="utf-16")
    (tmp_path / "t.csv").write_bytes(("чай|1\n" + "щи|2\n").encode("cp1251"))
    options = TableOptions(encoding="cp1251", delimiter="|", header_row=0)
    assert load_corpus(tmp_path / "t.csv", text_column="column1", table_options=options).texts == ["чай", "щи"]
    assert WeightingOptions(stop_words=str(tmp_path / "stop.txt")).build_weighting() == Weighting(("and", "of", "the"))
    assert WeightingOptions().build_weighting() is None
    with pytest.raises(WekabridgeError, match="klingon"):
        WeightingOptions(stop_words="klingon").build_weighting()


@pytest.mark.parametrize(("name", "header"), [("t.txt", ""), ("t.tsv", "label\ttext\n")])
def test_label_spellings_are_merged(tmp_path, name, header):
    spellings = ["Sport", "sport ", '"sport"', "sport.", "a", "A"]
    (tmp_path / name).write_text(header + "".join(f"{label}\twords\n" for label in spellings))
    assert load_corpus(tmp_path / name).labels == ["sport"] * 4 + ["a", "A"]


TEXTS = ["The team won at last", "A late goal decided it", "Shares fell after lunch", "Profits rose in May"]


def test_text_columns_are_joined():
    frame = pl.DataFrame({"title": ["Rye", None], "body": ["a loaf", "a roll"]})
    assert load_corpus(frame, text_column=["title", "body"]).texts == ["Rye\na loaf", "a roll"]


def test_list_of_paths_is_rejected(raises, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    for paths in (
        [tmp_path / "a", tmp_path / "b"],
        [str(tmp_path / "a"), "typo/b"],
        ["r8", "webkb"],
        ["a.csv", "b.csv"],
    ):
        with raises(InputError, match="directory"):
            load_corpus(paths)


@pytest.mark.parametrize(("short", "long"), [("Comment", "Description"), ("review", "review_text")])
def test_much_longer_text_column_raises_question(raises, short, long):
    with raises(AmbiguityError, answers=[("text_column", long), ("text_column", short)]):
        load_corpus(frame := pd.DataFrame({short: ["ok"] * 4, long: TEXTS}))
    assert load_corpus(frame, text_column=long).texts == TEXTS
    assert load_corpus(frame.rename(columns={short: "text"})).texts == ["ok"] * 4


@pytest.mark.parametrize("labels", [{"1": "a", "2": "b"}, {"a", "b"}, pd.DataFrame({"a": [1, 2], "b": [3, 4]})])
def test_unordered_labels_are_rejected(raises, labels):
    with raises(ParameterError, parameter="labels"):
        load_corpus(TEXTS[:2], labels=labels)


def test_duplicate_column_is_renamed_with_warning():
    with pytest.warns(ChangedWarning, match="'text_2'"):
        assert load_corpus(pd.DataFrame([TEXTS[:2]], columns=["text", "text"])).texts == TEXTS[:1]
