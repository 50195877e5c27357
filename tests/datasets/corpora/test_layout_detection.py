import shutil

import pytest

from wekabridge.datasets.loading import load_corpus
from wekabridge.tables import TableOptions
from wekabridge.utils.errors import AmbiguityError

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.WekabridgeWarning")

ROWS = [("1", "rye loaf, sliced"), ("1", "soft loaf"), ("0", "dark roast"), ("0", "light roast")]


TEXTS = ["The team won at last", "A late goal decided it", "Shares fell after lunch", "Profits rose in May"]


LABELS = ["sport", "sport", "money", "money"]


def write_lines(directory, line, header="", name="corpus.txt"):
    rows = (line.format(id=row, label=LABELS[row], text=text) + "\n" for row, text in enumerate(TEXTS))
    (directory / name).write_text(header + "".join(rows))
    return directory / name


@pytest.mark.parametrize(
    ("files", "labels", "parts"),
    [
        ({"wrap/per/a/1": "x", "wrap/per/b/1": "y", "README": "z"}, "ab", None),
        ({"only/1": "x", "only/2": "y"}, ["only", "only"], None),
        ({"n-train/a/1": "x", "n-train/b/1": "y", "n-test/a/1": "z"}, "aab", ["test", "train", "train"]),
        ({"train/a/1": "x", "test/b/1": "y", "val/a/1": "z", "val/a/2": "z"}, "baaa", None),
        ({"train/1": "x", "car/1": "y"}, ["car", "train"], None),
        ({"a.01": "x", "a.02": "x", "b_1.txt": "y", "b_2.txt": "y", "notes.txt": "z"}, "aabb", None),
        ({"doc1.txt": "x", "doc2.txt": "y"}, None, None),
        ({"one.txt": "x\ny", "two.txt": "\tz"}, None, None),
        ({"train.txt": "a\tx\r\n\r\nb \ty\tz\r\na", "test.txt": "b\tw"}, "baba", ["test", "train", "train", "train"]),
        ({"train/lines.txt": "a\tx", "test/lines.txt": "b\tw"}, "ba", ["test", "train"]),
        ({"tweets.txt": "x\u2028x\n\ny\n"}, None, None),
    ],
)
def test_layouts_are_detected(write_files, files, labels, parts):
    source = write_files(files)
    corpus = load_corpus(source)
    assert (corpus.labels, corpus.parts, len(corpus)) == (labels and list(labels), parts, len(labels or "xy"))
    assert load_corpus(shutil.make_archive(str(source), "tar", source.parent, source.name)) == corpus


@pytest.mark.parametrize("delimiter", [",", ";", "|", ":", " "])
@pytest.mark.parametrize("layout", ["labelled-lines", "label-last"])
def test_delimited_labels_raise_question(raises, write_files, delimiter, layout):
    lines = [delimiter.join(row[:: -1 if layout == "label-last" else 1]) for row in ROWS]
    source, delimiter_name = write_files({"lines.txt": "\n".join(lines)}), delimiter.replace(" ", "space")
    with raises(AmbiguityError, answers=[("layout", layout), ("layout", "lines"), ("layout", "table")]) as question:
        load_corpus(source)
    assert f"delimiter={delimiter_name!r}" in str(question.value)
    corpus = load_corpus(source, layout=layout, table_options=TableOptions(delimiter=delimiter_name))
    assert list(zip(corpus.labels, corpus.texts, strict=True)) == ROWS
    assert load_corpus(source, layout="lines").texts == lines


@pytest.mark.parametrize(
    ("line", "layout", "delimiter"),
    [("{text} .@{label}", "label-last", "@"), ("{label} {text}", "labelled-lines", "space")],
)
def test_labels_next_to_at_sign_or_space_raise_question(tmp_path, line, layout, delimiter):
    with pytest.raises(AmbiguityError, match=f"{layout}.*{delimiter}"):
        load_corpus(path := write_lines(tmp_path, line))
    assert load_corpus(path, layout=layout, table_options=TableOptions(delimiter=delimiter)).labels == LABELS


@pytest.mark.parametrize(
    ("line", "header", "cause"),
    [
        ('"{id}" "{text}" "{label}"', '"text" "label"\n', "label-last"),
        ("<doc>{text}</doc>", "<docs>\n", "XML"),
        ("From a@b.org Mon Jan  4 10:00:00 2021\nSubject: {id}\n\n{text}\n", "", "mailbox"),
    ],
)
def test_structured_text_raises_question(raises, tmp_path, line, header, cause):
    with raises(AmbiguityError, match=cause, parameter="layout"):
        load_corpus(write_lines(tmp_path, line, header))


@pytest.mark.parametrize(
    "text", ["Well, it rained.\nThen it stopped, at last.\nWell, we left.\nNo more.", "the cat\nthe dog\na cow\na hen"]
)
def test_ordinary_lines_need_no_option(write_files, text):
    assert load_corpus(write_files({"lines.txt": text})).texts == text.split("\n")


@pytest.mark.parametrize("line", ["{text} @{label}", "{text} me@{label}.org", "<p>{text}</p>", "{label} is {text}"])
def test_prose_lines_raise_no_question(tmp_path, line):
    assert len(load_corpus(write_lines(tmp_path, line))) == 4


@pytest.mark.parametrize(
    ("files", "layout"),
    [
        ({"neg.txt": "bad\nworse\nworst", "pos.txt": "good\nbetter\nbest"}, "class-files"),
        ({"a.txt": "Thema\tInhalt\n" + "".join(f"{label}\t{text}\n" for label, text in ROWS)}, "table"),
        ({"a.txt": "".join(f"{text}\t{label}\n" for label, text in ROWS)}, "label-last"),
        ({"a.txt": "My notes\t\n" + "".join(f"{label}\t{text}\n" for label, text in ROWS)}, "labelled-lines"),
        ({"neg/1.json": '{"text": "bad"}', "pos/1.json": '{"text": "good"}'}, "table"),
    ],
)
def test_ambiguous_files_offer_layout(write_files, files, layout):
    with pytest.raises(AmbiguityError) as question:
        load_corpus(write_files(files))
    assert ("layout", layout) in question.value.answers


def test_single_mail_is_one_document(write_files):
    mail = "From: someone@example.org\nMessage-ID: <1@example.org>\nSubject: my loaf\n\nThe crust.\nThe baker.\n"
    assert load_corpus(write_files({"post.txt": mail}) / "post.txt").texts == ["my loaf\nThe crust.\nThe baker."]


@pytest.mark.parametrize(
    "text",
    [
        "Dear Ann,\n\nThe crust was crisp.\nThe baker was pleased.\n\nBob",
        "The dough rose for two hours in a warm\nkitchen before the baker shaped it and\nput it in the oven.",
    ],
)
def test_wrapped_prose_raises_question(raises, write_files, text):
    source = write_files({"post.txt": text})
    with raises(AmbiguityError, answers=[("layout", "files"), ("layout", "lines")]):
        load_corpus(source)
    assert load_corpus(source, layout="files").texts == [text]
    assert load_corpus(source, layout="lines").texts == list(filter(None, text.split("\n")))


@pytest.mark.parametrize("text", ["The comet passes the sun\nKnead the dough\n", "a b\n" * 20 + "\n" + "c d\n" * 20])
def test_list_of_texts_is_not_wrapped_prose(write_files, text):
    assert load_corpus(write_files({"new.txt": text})).texts == list(filter(None, text.split("\n")))


def test_several_files_with_three_cells_raise_question(raises, tmp_path):
    for name in ("one.txt", "two.txt"):
        write_lines(tmp_path, "{label}\t{text}\tnews\n{label}\t{text} again\tblog", name=name)
    with raises(AmbiguityError, parameter="layout"):
        load_corpus(tmp_path)
    assert load_corpus(tmp_path, layout="label-last").labels[:2] == ["news", "blog"]
    corpus = load_corpus(tmp_path, layout="labelled-lines")
    assert (corpus.texts[:2], corpus.labels[:2]) == ([TEXTS[0], f"{TEXTS[0]} again"], ["sport", "sport"])
