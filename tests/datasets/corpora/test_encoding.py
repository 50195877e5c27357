import pytest

from wekabridge.datasets.corpora.published import CorpusFiles
from wekabridge.datasets.loading import load_corpus
from wekabridge.utils.errors import AmbiguityError, ChangedWarning

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.WekabridgeWarning")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("un café", "cp1252"), ("хлеб и масло", "cp1251"), ("Gdańsk jest pięknym miastem nad morzem", "cp1250")],
)
def test_legacy_encoding_is_detected_with_warning(write_files, text, encoding):
    source = write_files({"a/1": text.encode(encoding), "b/1": "thé"})
    with pytest.warns(ChangedWarning, match=f"a/1.*1 file as .*{encoding[2:]}"):
        assert load_corpus(source).texts == [text, "thé"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_unicode_is_decoded_without_warning(write_files, encoding):
    text = "some words " * 20_000 + "café"
    assert load_corpus(write_files({"a/1": text.encode(encoding), "b/1": "tea"})).texts == [text, "tea"]


def test_damaged_utf_8_warns_and_can_be_replaced(write_files):
    source = write_files({"a/1": "café crème".encode() + b" it\x92s", "b/1": "tea"})
    with pytest.warns(ChangedWarning, match="a/1.*utf-8:replace"):
        assert load_corpus(source).texts[0] == "café crème it\ufffds"
    assert load_corpus(source, encoding="utf-8:replace").texts[0] == "café crème it\ufffds"


def test_published_corpus_is_decoded_as_western_text(write_files):
    data = "хлеб и масло".encode("cp1251")
    source = write_files({"a/1": data, "b/1": "tea"})
    assert load_corpus(source).texts[0] == data.decode("cp1251")
    assert load_corpus(CorpusFiles("7sectors", (source,), is_published=True)).texts[0] == data.decode("cp1252")


@pytest.mark.parametrize("name", ["t.csv", "t.txt"])
def test_table_in_legacy_encoding_raises_question(write_files, name):
    source = write_files({name: "text,label\nхлеб и масло,еда\n".encode("cp1251")})  # noqa: RUF001
    with pytest.raises(AmbiguityError, match="cp1251"):
        load_corpus(source)
    assert load_corpus(source, encoding="cp1251").texts == ["хлеб и масло"]
