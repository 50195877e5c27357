from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wekabridge.datasets.loading import load_corpus
from wekabridge.text import counting
from wekabridge.text.counting import count_terms
from wekabridge.text.stemming import stem_words
from wekabridge.text.stop_words import resolve_stop_words
from wekabridge.text.tokenization import tokenize_text


def extract_terms(text, stop_words="english", stem=True):
    """Return the terms of one text in order. This is the reference implementation for `count_terms`."""
    words = [word for word in tokenize_text(text) if word not in resolve_stop_words(stop_words)]
    return stem_words(words) if stem else words


def test_stems_match_thesis():
    assert extract_terms("The virus of universities and organizations") == ["virus", "univers", "organ"]


def test_custom_stop_words_are_tokenized_like_documents():
    assert extract_terms("The cat didn't run", ("CAT", "didn't"), stem=False) == ["the", "run"]


def to_count_dicts(counts, vocabulary):
    return [{vocabulary[column]: count for column, count in zip(row.indices, row.data, strict=True)} for row in counts]


@pytest.fixture(params=[1, 5, 1 << 17])
def block_size(request, monkeypatch):
    monkeypatch.setattr(counting, "_BLOCK_SIZE", request.param)


FRAGMENTS = st.sampled_from(
    ["the", "run", "runs", "é", "e\u0301", "—", " ", ".", "@", "a.org", "://", "\n", "\0", "İ", "Σ", "a" * 7, "a" * 8]
)


@pytest.mark.slow
@given(texts=st.lists(st.lists(FRAGMENTS | st.text(max_size=3)).map("".join), min_size=1, max_size=5))
def test_count_terms_matches_reference(block_size, texts):
    counts, vocabulary = count_terms(texts)
    assert to_count_dicts(counts, vocabulary) == [Counter(extract_terms(text)) for text in texts]
    assert vocabulary == sorted(set(vocabulary))
    assert counts.dtype == "int32"
    assert counts.has_canonical_format


def test_count_terms_handles_cache_collisions_and_long_tokens():
    texts = [
        " ".join(f"w{number * 7919}" for number in range(start, start + 2000)) for start in range(0, 150_000, 1000)
    ]
    texts += [" ".join("x" * size + last for size in range(20) for last in "xy") for _ in range(500)]
    assert to_count_dicts(*count_terms(texts, stem=False)) == [Counter(text.split()) for text in texts]


@pytest.fixture(scope="module")
def classic4(shared):
    return load_corpus(shared / "corpora/classic4.tar.xz")


def test_terms_match_thesis_table_6_3(shared, classic4):
    thesis = (shared / "papers/ts-ss-thesis.txt").read_text(encoding="utf-8")
    table = thesis.partition("Table 6.3: Test case from Classic4.\n\nDoc.ID\tText\n")[2].split("\n")[:4]
    rows = [line.partition("\t")[2].split() for line in table]
    texts = [classic4.texts[classic4.ids.index(f"med.0000{number}")] for number in (69, 70, 71, 73)]
    assert len(rows[0]) == 37
    assert extract_terms(texts[0]) == rows[0]
    # The thesis's stop word list also contained these.
    stop_words = (*resolve_stop_words("english"), *"123456789", "time", "system")
    assert [extract_terms(text, stop_words) for text in texts] == rows


def test_stems_match_nltk_on_classic4(classic4):
    from nltk.stem.snowball import EnglishStemmer

    words, reference = count_terms(classic4.texts, "none", stem=False)[1], EnglishStemmer()
    pairs = zip(words, stem_words(words), map(reference.stem, words), strict=True)
    mismatches = {word: (actual, expected) for word, actual, expected in pairs if actual != expected}
    assert len(words) > 20_000
    assert len(mismatches) < len(words) / 1000
    # NLTK keeps a last "e" after some rewritten suffixes, so "realization" and "realize" get different stems.
    assert all(actual.removesuffix("e") == expected.removesuffix("e") for actual, expected in mismatches.values())


@pytest.mark.slow
def test_compiled_stemmer_matches_pure_python_stemmer(classic4):
    from snowballstemmer.english_stemmer import EnglishStemmer

    words = count_terms(classic4.texts, "none", False)[1]
    assert stem_words(words) == EnglishStemmer().stemWords(words)
