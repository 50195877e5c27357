import pytest

from wekabridge.datasets.loading import load_corpus
from wekabridge.utils.errors import AmbiguityError

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.WekabridgeWarning")


def build_paths(pattern, parts=("train", "test")):
    return [pattern.format(part, label, number) for part in parts for label in ("neg", "pos") for number in (1, 2)]


@pytest.mark.parametrize(
    ("files", "has_parts"),
    [
        (build_paths("{}/{}/{}.txt", ("train", "test", "eval")), False),
        (build_paths("{}/{}/{}.txt", ("train", "test", "spare")), False),
        (build_paths("{}_{}_{}.txt"), True),
        (build_paths("{1}-{0}-{2}.txt"), True),
        (build_paths("{}_{}/{}.txt"), True),
        (build_paths("{}set/{}/{}.txt"), True),
        ([*build_paths("texts/{1}/{0}{2}.txt"), "films.README.1.0"], False),
        ([*build_paths("texts/{1}/{0}{2}.txt"), "about this.txt", "index.html"], False),
        ([*build_paths("data/{}/{}/{}.txt"), "sources.txt"], True),
    ],
)
def test_parts_and_parent_directories_are_not_classes(write_files, files, has_parts):
    corpus = load_corpus(write_files(files))
    assert set(corpus.labels) == {"neg", "pos"}
    assert all(label in name for name, label in zip(corpus.ids, corpus.labels, strict=True))
    assert len(corpus) == sum("neg" in name or "pos" in name for name in files)
    assert (corpus.parts is not None) == has_parts


def test_class_level_selects_class_directory(raises, write_files):
    source = write_files(build_paths("{}/{}/{}.txt", ("train", "car")))
    with raises(AmbiguityError, answers=[("class_level", 1), ("class_level", 2)]):
        load_corpus(source)
    assert set(load_corpus(source, class_level=1).labels) == {"train", "car"}
    assert set(load_corpus(source, class_level=2).labels) == {"neg", "pos"}


@pytest.mark.parametrize(
    ("directories", "answer"),
    [
        ("train/neg train/pos train/unsup test/neg test/pos", {"exclude": "*unsup/*"}),
        ("fold1/neg fold1/pos fold2/neg fold2/pos", {"class_level": 2}),
    ],
)
def test_fold_and_unlabelled_directories_raise_question(raises, tmp_path, directories, answer):
    for directory in directories.split():
        (tmp_path / directory).mkdir(parents=True)
        (tmp_path / directory / "1.txt").write_text("some words")
    with raises(AmbiguityError, parameter=next(iter(answer))):
        load_corpus(tmp_path)
    assert set(load_corpus(tmp_path, **answer).labels) == {"neg", "pos"}


def test_fasttext_labels_are_parsed(write_files):
    corpus = load_corpus(write_files({"posts.txt": "__label__garden prune apples\nchain slips __label__bikes\n"}))
    assert (corpus.labels, corpus.texts) == (["garden", "bikes"], ["prune apples", "chain slips"])


def test_layout_option_overrides_detection(write_files):
    source = write_files({"neg.txt": "bad\nworse", "pos.txt": "good"})
    assert load_corpus(source, layout="class-files").labels == ["neg", "neg", "pos"]
    assert load_corpus(source, layout="lines", include="n*").texts == ["bad", "worse"]


def test_spreadsheet_quotes_are_removed(write_files):
    source = write_files({"t.txt": '"cat"\t"a b"\ncat\t"say ""hi"""\ndog\t"So it goes"\ndog\t"a" or "b"\n'})
    assert load_corpus(source).texts == ["a b", 'say "hi"', '"So it goes"', '"a" or "b"']
