import tarfile

import pytest

from wekabridge.datasets.loading import load_corpus
from wekabridge.utils.errors import AmbiguityError, LeftOutWarning

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.WekabridgeWarning")

CLASSES = {"sport/b.txt": "goal", "sport/deep/er/a": "match", "médecine/a.txt": "café"}


def test_documents_with_metadata_names_are_kept(write_files):
    expected = [".NET/1.txt", "java/.NET compared.txt", "java/NOTICE.txt", "java/read_me_first.txt"]
    source = write_files([*expected, "java/.hidden", ".git/HEAD", "LICENSE"])
    with pytest.warns(LeftOutWarning, match="README and licence files: 1"):
        assert load_corpus(source).ids == expected
    assert "java/.hidden" in load_corpus(source, all_files=True).ids


def test_hidden_class_directory_raises_question(raises, write_files):
    source = write_files([".com/1.txt", "gov/1.txt", "org/1.txt"])
    with raises(AmbiguityError, answers=[("all_files", True), ("exclude", ".com/*")]):
        load_corpus(source)
    assert load_corpus(source, all_files=True).labels == [".com", "gov", "org"]
    assert load_corpus(source, exclude=".com/*").labels == ["gov", "org"]


def test_results_directory_is_excluded(write_files):
    source = write_files(CLASSES | {"out/manifest.json": '{"wekabridge": "0.1"}', "out/arff/q.arff": "@relation q"})
    assert set(load_corpus(source).labels) == {"sport", "médecine"}


@pytest.mark.parametrize("pattern", ["old", "old/", "a/old", "ol?"])
def test_exclude_matches_directories(tmp_path, pattern):
    for directory in ("a/old", "a/new", "b/gold"):
        (tmp_path / directory).mkdir(parents=True)
        (tmp_path / directory / "1.txt").write_text("some words")
    assert load_corpus(tmp_path, exclude=pattern).ids == ["a/new/1.txt", "b/gold/1.txt"]


def test_file_name_in_legacy_encoding_is_decoded(tmp_path):
    with tarfile.open(tmp_path / "corpus.tar", "w", encoding="cp1252", format=tarfile.GNU_FORMAT) as archive:
        for name in ("naïve/1", "other/1"):
            archive.addfile(tarfile.TarInfo(name))
    assert load_corpus(tmp_path / "corpus.tar").labels == ["naïve", "other"]
