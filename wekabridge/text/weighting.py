"""The `Weighting` class: the settings for tokenization, stemming and term weighting."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import TYPE_CHECKING

import numpy as np

from wekabridge.text.counting import count_terms
from wekabridge.text.languages import LANGUAGES, OTHER_LANGUAGE, detect_foreign_language
from wekabridge.text.schemes import DEFAULT_SCHEME, SCHEMES
from wekabridge.text.stemming import STEMMERS, stem_words
from wekabridge.text.stop_words import StopWords, resolve_stop_words
from wekabridge.text.tokenization import tokenize_text
from wekabridge.utils.errors import (
    ParameterError,
    build_question,
    format_option,
    select_wording,
    validate_choice,
)

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


@dataclass(frozen=True, eq=False, init=False)
class Weighting:
    """The settings that convert texts to vectors.

    Args:
        stop_words: "auto" for the language's list, "none" or None, another language's name, or a list of words.
        stem: Reduce words to their stems.
        scheme: The formula that converts counts to weights: "relative-tfidf", "relative-tfidf-plus-one", "tfidf",
            "tfidf-log2", "log-tfidf", "bm25", "tf" or "binary".
        language: Selects the stop words, the stemmer and the lower-casing rules: "english", "arabic", "danish",
            "dutch", "finnish", "french", "german", "hungarian", "italian", "norwegian", "portuguese", "romanian",
            "russian", "spanish", "swedish" or "turkish". "other" has no stemmer and no stop list. By default the
            texts are treated as English, and a corpus that is clearly in another language is an error.
        stemmer: "snowball", or for English also "porter" or "lancaster".

    Examples:
        >>> weighting = wb.Weighting(language="german", scheme="bm25")
        >>> weighting.name
        'bm25+german'
        >>> wb.prepare(["Die Häuser am Fluss", "Das Haus im Wald"], weighting).vocabulary
        ['fluss', 'haus', 'wald']
    """

    # Stored formats rely on `Weighting(**json.loads(json.dumps(asdict(weighting)))) == weighting`.
    stop_words: StopWords
    stem: bool
    scheme: str
    language: str | None
    stemmer: str

    def __init__(
        self,
        stop_words: str | Iterable[str] | None = "auto",
        stem: bool = True,
        scheme: str = DEFAULT_SCHEME,
        language: str | None = None,
        stemmer: str = "snowball",
    ) -> None:
        if not isinstance(stem, int | np.bool_):
            raise ParameterError(
                f"`stem` must be True or False, not {stem!r}. Select the stemmer with `language` or `stemmer`.",
                parameter="stem",
            )
        language = None if language is None else validate_choice("language", language, LANGUAGES)
        stemmer, stem = validate_choice("stemmer", stemmer, STEMMERS), bool(stem) and language != OTHER_LANGUAGE
        if stemmer != "snowball" and language not in (None, "english"):
            raise ParameterError(
                f"The {stemmer} stemmer supports only English. Omit {format_option('stemmer')}.", parameter="stemmer"
            )
        if stemmer != "snowball" and not stem:
            raise ParameterError(
                f"Specify {format_option('stemmer', stemmer)} or {format_option('stem', False)}, not both.",
                parameter="stemmer",
            )
        # Normalise equivalent settings, because a results directory compares them with its stored ones.
        vars(self).update(
            stop_words=_normalise_stop_words(stop_words, language or "english"),
            stem=stem,
            scheme=validate_choice("scheme", scheme, SCHEMES),
            language=language,
            stemmer=stemmer,
        )

    @classmethod
    def from_argument(cls, weighting: WeightingLike | None) -> Weighting:
        # Convert a `weighting` argument: a `Weighting`, the name of a scheme, or None for the default.
        if isinstance(weighting, Weighting):
            return weighting
        return cls() if weighting is None else cls(scheme=weighting)

    @property
    def name(self) -> str:
        """The scheme, and each other setting that differs from its default: `tf`, or `tf+german+unstemmed`."""
        parts = [self.scheme] if self._language == "english" else [self.scheme, self._language]
        if not isinstance(self.stop_words, str):
            parts.append(f"stop-{sha256(' '.join(self.stop_words).encode()).hexdigest()[:6]}")
        elif self.stop_words != _normalise_stop_words("auto", self._language):
            parts.append(f"stop-{self.stop_words}")
        if self.stemmer != "snowball":
            parts.append(self.stemmer)
        elif not self.stem and self._language != OTHER_LANGUAGE:
            parts.append("unstemmed")
        return "+".join(parts)

    @property
    def _language(self) -> str:
        return self.language or "english"

    @property
    def _comparison_key(self) -> tuple[object, ...]:
        return self.stop_words, self.stem, self.scheme, self._language, self.stemmer

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Weighting) and self._comparison_key == other._comparison_key

    def __hash__(self) -> int:
        return hash(self._comparison_key)

    @property
    def stop_word_set(self) -> frozenset[str]:
        return resolve_stop_words(self.stop_words, self._language)

    def tokenize_text(self, text: str) -> list[str]:
        return tokenize_text(text, self._language)

    def stem_words(self, words: list[str]) -> list[str]:
        return stem_words(words, self._language, self.stemmer) if self.stem else words

    def count_terms(self, texts: Iterable[str]) -> tuple[csr_matrix, list[str]]:
        # Return the document-term matrix of counts, and the sorted terms of its columns.
        return count_terms(texts, self.stop_words, self.stem, self._language, self.stemmer)

    def check_language(self, texts: Sequence[str], name: str) -> None:
        # Raise an `AmbiguityError` if the default English stop words or stemmer would apply to another language.
        uses_english_default = self.language is None and (self.stem or self.stop_words == "english")
        if uses_english_default and (detected := detect_foreign_language(texts)):
            condition = "to use none" if detected == OTHER_LANGUAGE else f"if they are {detected.title()}"
            raise build_question(
                f"The texts of {name} do not appear to be English. "
                f"There are stop words and stemmers for {', '.join(LANGUAGES[:-1])}.",
                {_format_language(detected): condition, _format_language("english"): "to treat them as English"},
            )


WeightingLike = Weighting | str


def _format_language(language: str) -> str:
    return select_wording(
        shell=format_option("language", language), python=f"weighting=Weighting(language={language!r})"
    )


def _normalise_stop_words(stop_words: str | Iterable[str] | None, language: str) -> StopWords:
    if not isinstance(stop_words, str):
        return tuple(sorted(resolve_stop_words(() if stop_words is None else tuple(stop_words), language))) or "none"
    name = stop_words.strip().lower() or "none"
    if name == "auto":
        return "none" if language == OTHER_LANGUAGE else language
    resolve_stop_words(name)  # Raises for an unknown name.
    return name
