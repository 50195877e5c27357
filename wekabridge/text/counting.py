"""Building the document-term matrix of counts."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from wekabridge.text.stemming import stem_words
from wekabridge.text.stop_words import StopWords, resolve_stop_words
from wekabridge.text.token_encoder import TokenEncoder
from wekabridge.text.tokenization import normalise_text, split_token

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_BLOCK_SIZE = 1 << 17  # in characters, so that the arrays for one block fit in the CPU cache
_WHITESPACE = re.compile(r"[ \t\n]")


def count_terms(
    texts: Iterable[str],
    stop_words: StopWords = "english",
    stem: bool = True,
    language: str = "english",
    stemmer: str = "snowball",
) -> tuple[csr_matrix, list[str]]:
    """Return the document-term matrix of counts, and the sorted terms of its columns."""
    from scipy.sparse import csr_matrix

    occurrences, tokens = _count_tokens(list(texts), language)
    # Most tokens are one term, a stop word is none, and "rock—paper" is two.
    stop_word_set, rows, words = resolve_stop_words(stop_words, language), [], []
    for row, token in enumerate(tokens):
        for word in (token,) if token.isascii() else split_token(token):
            if word not in stop_word_set:
                rows.append(row)
                words.append(word)
    terms = stem_words(words, language, stemmer) if stem else words
    vocabulary = sorted(dict.fromkeys(terms))
    columns = np.fromiter(map(dict(zip(vocabulary, count())).__getitem__, terms), np.int32, len(terms))
    shape = (len(tokens), len(vocabulary))
    token_terms = csr_matrix((np.ones(len(rows), np.int32), (np.array(rows, np.int32), columns)), shape=shape)
    # Converting to CSC and back sorts each row's columns in linear time.
    return (occurrences @ token_terms).tocsc().tocsr(), vocabulary


def _count_tokens(texts: list[str], language: str) -> tuple[csr_matrix, list[str]]:
    """Return a document-token matrix with one entry per occurrence, and the distinct tokens."""
    from scipy.sparse import csr_matrix

    encoder, id_blocks, token_counts = TokenEncoder(), [np.zeros(0, np.int32)], np.zeros(len(texts) + 1, np.int64)
    for rows, chunks in _split_into_blocks(texts, language):
        token_ids, starts = encoder.encode_block(b" ".join(chunks))
        id_blocks.append(token_ids)
        ends = np.cumsum([len(chunk) + 1 for chunk in chunks])
        np.add.at(token_counts[1:], rows, np.diff(np.searchsorted(starts, ends), prepend=0))
    tokens, occurrences = encoder.tokens, np.concatenate(id_blocks)
    ones = np.ones(len(occurrences), np.int32)
    return csr_matrix((ones, occurrences, token_counts.cumsum()), (len(texts), len(tokens))), tokens


def _split_into_blocks(texts: list[str], language: str) -> Iterator[tuple[list[int], list[bytes]]]:
    """Yield the row indices and normalised chunks of each block. A long text is split into chunks at whitespace."""
    rows, chunks, size = [], [], 0
    for row, text in enumerate(texts):
        start = 0
        while start < len(text):
            match = _WHITESPACE.search(text, start + _BLOCK_SIZE) if len(text) > _BLOCK_SIZE else None
            end = match.end() if match else len(text)
            rows.append(row)
            chunks.append(normalise_text(text[start:end], language))
            size, start = size + end - start, end
            if size >= _BLOCK_SIZE:
                yield rows, chunks
                rows, chunks, size = [], [], 0
    if rows:
        yield rows, chunks
