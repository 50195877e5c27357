"""The published corpora, and downloads from a loopback server that the tests start."""

import hashlib
import shutil
import tarfile
import threading
from collections import Counter
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from wekabridge.datasets.corpora import find_corpus
from wekabridge.datasets.corpora.published import PUBLISHED_CORPORA
from wekabridge.datasets.loading import load_corpus
from wekabridge.text.languages import detect_foreign_language
from wekabridge.utils.errors import InputError


@pytest.fixture(autouse=True)
def disable_public_urls(monkeypatch, tmp_path):
    monkeypatch.setenv("WEKABRIDGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    for name, published in PUBLISHED_CORPORA.items():
        monkeypatch.setitem(PUBLISHED_CORPORA, name, replace(published, downloads={}))


@pytest.fixture
def publish_corpus(monkeypatch, tmp_path):
    """Serve the files of `tmp_path/site` on loopback as the addresses of a corpus."""
    (tmp_path / "site").mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site"))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def publish_corpus(name, checksums, **changes):
        downloads = {f"http://127.0.0.1:{server.server_port}/{file}": digest for file, digest in checksums.items()}
        monkeypatch.setitem(PUBLISHED_CORPORA, name, replace(PUBLISHED_CORPORA[name], downloads=downloads, **changes))

    yield publish_corpus
    server.shutdown()
    server.server_close()


@pytest.fixture
def webkb_archive(tmp_path, publish_corpus):
    for label in ("course", "staff"):
        (tmp_path / "pages" / label).mkdir(parents=True)
        (tmp_path / "pages" / label / "index").write_text(label)
    shutil.make_archive(str(tmp_path / "site/webkb-data"), "gztar", tmp_path, "pages")
    return tmp_path / "site/webkb-data.tar.gz"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "documents", "classes", "parts"),
    [
        ("20newsgroups", 19_997, 20, {}),
        ("webkb", 8_282, 7, {}),
        ("7sectors", 4_581, 7, {}),
        ("r8", 7_674, 8, {"train": 5_485, "test": 2_189}),
        ("webkb4", 4_199, 4, {"train": 2_803, "test": 1_396}),
        ("tweets", 30_000, 0, {}),
    ],
)
def test_document_and_class_counts(shared, name, documents, classes, parts):
    corpus = load_corpus(find_corpus(name, shared / "corpora"))
    assert (corpus.name, len(corpus), len(set(corpus.labels or ()))) == (name, documents, classes)
    assert PUBLISHED_CORPORA[name].document_count == documents
    assert Counter(corpus.parts) == parts
    assert detect_foreign_language(corpus.texts) is None
    assert not any(text.startswith(("Xref:", "Path:", "Newsgroups:", "Server:", "<HTML")) for text in corpus.texts)


def test_r8_variants_are_read_once(shared, tmp_path):
    with tarfile.open(shared / "corpora/r8.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    plain = load_corpus(find_corpus("r8", tmp_path / "r8"))  # the publisher's files, loose in a data directory
    stemmed = load_corpus(tmp_path / "r8", include="*stemmed*")
    assert plain.labels == stemmed.labels
    assert list(plain.left_out.values()) == [2]
    assert plain.texts[0].startswith("asian exporters")
    assert stemmed.texts[0].startswith("asian export ")


@pytest.mark.slow
def test_classic4_is_built_from_the_downloaded_smart_files(shared, tmp_path, publish_corpus):
    with tarfile.open(shared / "corpora/smart.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    (tmp_path / "MED.QRY").write_text(".I 1\n.W\na query, not a document\n")
    for file in (tmp_path / "smart").iterdir():
        with tarfile.open(tmp_path / f"site/{file.name.split('.')[0].lower()}.tar.gz", "w:gz", compresslevel=1) as tar:
            tar.add(file, file.name)
            tar.add(tmp_path / "MED.QRY", "MED.QRY")
    publish_corpus("classic4", {file.name: None for file in (tmp_path / "site").iterdir()})
    built, copy = load_corpus("classic4"), load_corpus(shared / "corpora/classic4.tar.xz")
    assert Counter(built.labels) == {"cacm": 3_204, "cisi": 1_460, "cran": 1_398, "med": 1_033}
    assert (built.ids, built.labels) == (copy.ids, copy.labels)
    # The two public copies differ by one letter.
    corrected = [
        text.replace("these practical procedure and", "these practical procedures and") for text in built.texts
    ]
    assert corrected == copy.texts
    for directory in (tmp_path, tmp_path / "smart", tmp_path / "site"):
        assert load_corpus(find_corpus("classic4", directory)) == built


def test_download_is_verified_and_cached(webkb_archive, publish_corpus):
    publish_corpus(
        "webkb",
        {webkb_archive.name: f"sha256:{hashlib.sha256(webkb_archive.read_bytes()).hexdigest()}"},
        document_count=2,
    )
    assert load_corpus("WebKB").labels == ["course", "staff"]
    webkb_archive.unlink()
    assert load_corpus("webkb").name == "webkb"


@pytest.mark.parametrize("checksums", [{"webkb-data.tar.gz": "md5:" + "0" * 32}, {"gone.tar.gz": None}])
def test_failed_download_leaves_no_file(raises, webkb_archive, publish_corpus, tmp_path, checksums):
    publish_corpus("webkb", checksums, document_count=2)
    with raises(InputError, match=r"(?s)127\.0\.0\.1.*webkb-data\.gtar\.gz.*corpora"):
        load_corpus("webkb")
    assert list((tmp_path / "cache/corpora").iterdir()) == []


def test_download_with_wrong_count_is_rejected(raises, webkb_archive, publish_corpus):
    publish_corpus("webkb", {webkb_archive.name: None})
    with raises(InputError, match="2 documents.*8,282"):
        load_corpus("webkb")


def test_data_directory_disables_download(raises, webkb_archive, publish_corpus, tmp_path):
    publish_corpus("webkb", {webkb_archive.name: None})
    with raises(InputError, match=r"webkb .*data\..*cmu\.edu"):
        find_corpus("webkb", tmp_path / "data")
    assert not (tmp_path / "cache").exists()


def test_corpus_without_url_names_its_source(raises):
    with raises(InputError, match="cachopo.*corpora"):
        load_corpus("r8")


def test_directory_has_priority_over_name_unless_it_holds_results(tmp_path):
    (tmp_path / "sample").mkdir()
    (tmp_path / "sample/lines.txt").write_text("one\ntwo")
    assert len(load_corpus("sample")) == 2
    (tmp_path / "sample/manifest.json").write_text('{"wekabridge": "0.1"}')
    assert len(load_corpus("sample")) == 120
