"""The supported languages, and the detection of a corpus that is clearly not in English."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from wekabridge.text.stop_words import STOP_LISTS
from wekabridge.text.tokenization import tokenize_text

OTHER_LANGUAGE = "other"  # no stop words and no stemming
LANGUAGES = (*STOP_LISTS, OTHER_LANGUAGE)

_MAX_SAMPLE_TEXTS, _MAX_SAMPLE_CHARACTERS = 200, 60_000
_MIN_WORD_COUNT = 20
# In prose, 25% to 50% of all words are stop words, and many distinct ones occur. A two-letter word has a lower weight
# in the distinct count, because it may also be a variable name or an abbreviation.
_MIN_STOP_WORD_FRACTION, _MIN_DISTINCT_STOP_WORDS = 0.1, 4
# Few English words have a non-ASCII letter. In Polish, Czech and Vietnamese, a third or more do.
_MAX_NON_ASCII_FRACTION = 0.2


def detect_foreign_language(texts: Sequence[str]) -> str | None:
    """Return the most likely of `LANGUAGES` if the texts are clearly not English, and otherwise None.

    The absence of English stop words is no evidence, because stemmed text, titles and code also lack them.
    """
    sample = texts[:: len(texts) // _MAX_SAMPLE_TEXTS + 1]
    words = tokenize_text(" ".join(text[: _MAX_SAMPLE_CHARACTERS // len(sample)] for text in sample))
    counts = Counter(word for word in words if len(word) > 1 and unicodedata.category(word[0])[0] == "L")
    total, english = counts.total(), STOP_LISTS["english"]
    if total < _MIN_WORD_COUNT:
        return None

    def count_occurrences(stop_words: frozenset[str]) -> int:
        return sum(counts[word] for word in stop_words)

    language = max(STOP_LISTS, key=lambda name: count_occurrences(STOP_LISTS[name]))
    foreign_only, english_only = STOP_LISTS[language] - english, english - STOP_LISTS[language]
    if (
        count_occurrences(foreign_only) > max(_MIN_STOP_WORD_FRACTION * total, 2 * count_occurrences(english_only))
        and sum(1 if len(word) > 2 else 0.25 for word in foreign_only & counts.keys()) >= _MIN_DISTINCT_STOP_WORDS
    ):
        return language
    non_ascii_count = sum(count for word, count in counts.items() if not word.isascii())
    if non_ascii_count <= max(_MAX_NON_ASCII_FRACTION * total, 2 * count_occurrences(english)):
        return None
    # Turkish uses suffixes instead of many stop words, so it is detected by its dotless i.
    dotless_i_count = sum(count for word, count in counts.items() if "\u0131" in word)
    return "turkish" if 4 * dotless_i_count > non_ascii_count else OTHER_LANGUAGE
