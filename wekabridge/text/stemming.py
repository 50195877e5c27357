"""Stemming. NLTK takes about a second to import, so it is imported lazily."""

import sys

STEMMERS = ("snowball", "porter", "lancaster")
# English is the default and must start quickly, and NLTK has no stemmer for Turkish.
_LANGUAGES_WITHOUT_NLTK = ("english", "turkish")


def stem_words(words: list[str], language: str = "english", stemmer: str = "snowball") -> list[str]:
    if stemmer == "snowball" and language in _LANGUAGES_WITHOUT_NLTK:
        stems = _stem_with_snowball(words, language)
    else:
        from nltk.stem import LancasterStemmer, PorterStemmer, SnowballStemmer

        english_stemmers = {"porter": PorterStemmer, "lancaster": LancasterStemmer}
        nltk_stemmer = english_stemmers[stemmer]() if stemmer in english_stemmers else SnowballStemmer(language)
        stems = list(map(nltk_stemmer.stem, words))
    # A word that is only a suffix, such as Turkish "leri", has an empty stem.
    return stems if all(stems) else [stem or word for stem, word in zip(stems, words, strict=True)]


def _stem_with_snowball(words: list[str], language: str) -> list[str]:
    if sys.version_info < (3, 15):
        from py_rust_stemmers import SnowballStemmer

        return SnowballStemmer(language).stem_words(words)
    # The compiled stemmer has no wheel for Python 3.15. This one gives identical stems, unlike NLTK's.
    import snowballstemmer

    return snowballstemmer.stemmer(language).stemWords(words)
