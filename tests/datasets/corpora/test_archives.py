import gzip
import shutil
import tarfile
import zipfile

import pytest

from wekabridge.datasets.corpora import archives
from wekabridge.datasets.loading import load_corpus
from wekabridge.utils.errors import InputError, ResourceError

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.WekabridgeWarning")

CLASSES = {"sport/b.txt": "goal", "sport/deep/er/a": "match", "médecine/a.txt": "café"}


IGNORED_FILES = [
    ".DS_Store",
    "__MACOSX/sport/._b.txt",
    "README.md",
    "sport/Readme.txt",
    "sport/b.txt~",
    "sport/Thumbs.db",
]


def create_archive(directory, kind, has_root=True):
    root, base = (directory.parent, directory.name) if has_root else (directory, ".")
    return shutil.make_archive(str(directory), kind, root, base)


def get_rows(corpus):
    return list(zip(corpus.ids, corpus.labels or [None] * len(corpus), corpus.texts, strict=True))


@pytest.mark.parametrize("has_root", [True, False])
@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_directory_and_archive_give_equal_corpora(write_files, kind, has_root):
    source = write_files(
        CLASSES | dict.fromkeys(IGNORED_FILES, "junk") | {"notes": "x", "sport/p.pdf": b"%PDF-1", "sport/z": bytes(50)}
    )
    corpus = load_corpus(source)
    assert get_rows(corpus) == [
        ("médecine/a.txt", "médecine", "café"),
        ("sport/b.txt", "sport", "goal"),
        ("sport/deep/er/a", "sport", "match"),
    ]
    assert sum(corpus.left_out.values()) == len(IGNORED_FILES) + 3
    assert load_corpus(create_archive(source, kind, has_root)) == corpus


@pytest.mark.requires_symlinks
def test_links_are_followed_or_excluded(write_files):
    source = write_files(CLASSES)
    (source / "sport/again").symlink_to("b.txt")
    (source / "sport/broken").symlink_to("nowhere")
    (source / "sport/loop").symlink_to("..")
    corpus = load_corpus(source)
    assert corpus.texts == ["café", "goal", "goal", "match"]
    assert load_corpus(create_archive(source, "tar")) == corpus


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
def test_truncated_archive_is_rejected(raises, write_files, tmp_path, kind):
    archive = tmp_path / create_archive(write_files(CLASSES), kind)
    data = archive.read_bytes()
    for length in range(0, len(data.rstrip(b"\0")), 256 if kind == "tar" else 37):
        archive.write_bytes(data[:length])
        with raises(InputError, match="archive"):
            load_corpus(archive)


def test_member_paths_are_normalized(tmp_path):
    with zipfile.ZipFile(tmp_path / "odd.zip", "w") as archive:
        archive.writestr("../a/1", "x")
        archive.writestr("b\\1", "y")
    assert load_corpus(tmp_path / "odd.zip").ids == ["a/1", "b/1"]
    assert [path.name for path in tmp_path.iterdir()] == ["odd.zip"]


def test_declared_size_above_limit_is_rejected(raises, tmp_path):
    member = tarfile.TarInfo("huge")
    member.size = 10**12
    (tmp_path / "huge.tar").write_bytes(member.tobuf() + bytes(1024))
    with raises(ResourceError):
        load_corpus(tmp_path / "huge.tar")


@pytest.mark.parametrize("kind", ["zip", "gztar"])
@pytest.mark.parametrize("limit", ["MIN_BYTE_LIMIT", "MAX_FILES"])
def test_size_and_file_limits_are_enforced(raises, write_files, monkeypatch, kind, limit):
    monkeypatch.setattr(archives, limit, 1)
    with raises(ResourceError):
        load_corpus(create_archive(write_files({"a": "x" * 2_000_000, "b": "y"}), kind))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_compressed_lines_are_decoded(tmp_path, encoding):
    (tmp_path / "lines.txt.gz").write_bytes(gzip.compress("é\tcafé\r\nb\ttea\r".encode(encoding)))
    assert get_rows(load_corpus(tmp_path / "lines.txt.gz")) == [("1", "é", "café"), ("2", "b", "tea")]
