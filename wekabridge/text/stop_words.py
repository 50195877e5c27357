"""The built-in stop word lists, and user-defined ones."""

import tomllib
from functools import lru_cache
from pathlib import Path

from wekabridge.text.tokenization import tokenize_text
from wekabridge.utils.errors import get_choice

StopWords = str | tuple[str, ...]

STOP_LISTS = {
    language: frozenset(words.split())
    for language, words in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}


@lru_cache(maxsize=8)
def resolve_stop_words(stop_words: StopWords, language: str = "english") -> frozenset[str]:
    """Return a built-in list by name, or the given words tokenized like documents: "Don't" gives "don" and "t"."""
    if isinstance(stop_words, str):
        return get_choice("stop_words", stop_words, {**STOP_LISTS, "none": frozenset[str]()})
    return frozenset(tokenize_text(" ".join(stop_words), language))
