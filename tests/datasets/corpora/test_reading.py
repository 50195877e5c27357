import shutil

import pytest

from wekabridge.datasets.corpora.model import Record
from wekabridge.datasets.corpora.reading import build_corpus, read_corpus
from wekabridge.datasets.loading import load_corpus
from wekabridge.datasets.options import ColumnRoles, ReadOptions
from wekabridge.tables import TableOptions
from wekabridge.utils.errors import AmbiguityError, InputError, ParameterError, WekabridgeError

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.WekabridgeWarning")

CLASSES = {"sport/b.txt": "goal", "sport/deep/er/a": "match", "médecine/a.txt": "café"}


@pytest.mark.parametrize(
    ("files", "options", "error_type", "expected"),
    [
        ({".DS_Store": "x"}, {}, InputError, {"match": "empty.*hidden"}),
        ({"a.txt": "\n"}, {}, InputError, {"match": "empty"}),
        ({"a.txt": "Title\na\tx\nb\ty\na\tz"}, {}, InputError, {"match": "a.txt", "line": 1}),
        (CLASSES, {"include": "*.doc"}, InputError, {"match": r"\*\.doc"}),
        (CLASSES, {"layout": "piles"}, ParameterError, {"parameter": "layout"}),
        (CLASSES, {"encoding": "ascii"}, WekabridgeError, {"match": "a.txt, line 1"}),
        (CLASSES, {"labels": "abc"}, ParameterError, {"parameter": "labels"}),
        (CLASSES, {"text_column": "body"}, ParameterError, {"parameter": "text_column"}),
        ({"a.txt": "a\tx\nb\ty\nno label here"}, {}, InputError, {"match": "a.txt", "line": 3}),
        (
            {"a.txt": "".join(f"text {number}\tpos\n" for number in range(20))},
            {},
            AmbiguityError,
            {"match": "label-last", "parameter": "layout"},
        ),
        (
            {"a.txt": "what a fine film\tpos\ndull\tneg"},
            {},
            AmbiguityError,
            {"match": "label-last", "parameter": "layout"},
        ),
        (
            {"a": "x", "b": "y", "old/c": "z"},
            {},
            AmbiguityError,
            {"answers": [("layout", "folders"), ("layout", "files")]},
        ),
    ],
)
def test_invalid_corpus_is_rejected(raises, write_files, files, options, error_type, expected):
    with raises(error_type, **expected):
        load_corpus(write_files(files), **options)


@pytest.mark.parametrize("source", ["", "no such corpus"])
def test_missing_corpus_is_rejected(raises, source):
    with raises(InputError, match=repr(source)):
        load_corpus(source)


def test_tables_take_label_of_directory(write_files):
    source = write_files({"neg/a.csv": "text\ndark roast\nlight roast\n", "pos/a.csv": "text\nrye loaf\nsoft loaf\n"})
    corpus = load_corpus(source)
    assert (corpus.labels, corpus.texts[1]) == (["neg", "neg", "pos", "pos"], "light roast")
    assert load_corpus(shutil.make_archive(str(source), "gztar", source.parent, source.name)) == corpus


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (["a/1", "b/1"], {"table_options": TableOptions(delimiter=";")}),
        (["a/1", "b/1"], {"table_options": TableOptions(sheet=2)}),
        (["a/1", "b/1"], {"several_labels": "first"}),
        ({"t.csv": "text,label\na b,c\n"}, {"table_options": TableOptions(decimal=",")}),
        ({"t.arff": "@relation r\n@attribute t string\n@data\nx\n"}, {"table_options": TableOptions(header_row=2)}),
        (("a b", "c d"), {"layout": "lines"}),
        (("a b", "c d"), {"text_column": "text"}),
        (load_corpus(["a b"]), {"keep_headers": True}),
    ],
)
def test_inapplicable_option_is_rejected(raises, write_files, source, options):
    with raises(ParameterError):
        load_corpus(write_files(source) if isinstance(source, list | dict) else source, **options)


def test_questions_share_one_message(write_files):
    source = write_files([f"fold{fold}/{label}/1.txt" for fold in (1, 2) for label in ("neg", "pos", "unsup")])
    with pytest.raises(AmbiguityError) as question:
        load_corpus(source)
    assert {("class_level", 2), ("exclude", "*unsup/*")} <= set(question.value.answers)
    assert load_corpus(source, class_level=2, exclude="*unsup/*").labels == ["neg", "pos"] * 2


def test_labels_are_normalized_across_tables(write_files):
    def read_table(name, content):
        return [Record("1", "a b", "sport"), Record("2", "c d", "Sport" if name.endswith("test.csv") else "sport")]

    corpus = read_corpus(
        write_files(["train.csv", "test.csv"]), ReadOptions(), ColumnRoles(), read_table, ColumnRoles()
    )
    assert corpus.ids == ["test.csv:1", "test.csv:2", "train.csv:1", "train.csv:2"]
    assert (corpus.labels, corpus.parts) == (["sport"] * 4, ["test", "test", "train", "train"])


def test_specified_options_are_stored_under_released_keys():
    options, roles = ReadOptions(clean="auto", keep_headers=True), ColumnRoles(class_attribute="topic")
    corpus = build_corpus("texts", [Record("1", "a b", "x")], options, roles)
    assert corpus.reading == {"label_column": "topic", "keep_headers": True}
