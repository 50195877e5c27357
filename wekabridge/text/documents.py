"""A corpus as term vectors: weights, keywords, queries and storage."""

from __future__ import annotations

import hashlib
import json
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import compress, islice
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import numpy as np

from wekabridge.datasets.corpora import Corpus, describe_corpus
from wekabridge.datasets.loading import CorpusLike, load_corpus
from wekabridge.text.schemes import SCHEMES, compute_mean_length, count_document_frequencies, to_canonical_csr
from wekabridge.text.vocabulary import Vocabulary
from wekabridge.text.weighting import Weighting, WeightingLike
from wekabridge.utils.errors import InputError, LeftOutWarning, ParameterError, format_option
from wekabridge.utils.files import PathLike, write_atomically
from wekabridge.utils.messages import emit_warning, format_count, log_note
from wekabridge.utils.path_validation import validate_paths

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_METADATA_FIELDS = ("name", "ids", "labels", "parts", "left_out", "vocabulary", "fingerprint")


@dataclass(eq=False)
class Documents:
    """A corpus as term vectors, as `prepare` returns it. Documents with no terms are excluded.

    Attributes:
        name: The corpus's name.
        ids: The id of each document.
        labels: The label of each document, or None if the corpus is unlabelled.
        parts: "train" or "test" for each document, or None if the corpus has no such split.
        texts: The text of each document.
        left_out: The number of excluded documents or files, by reason.
        vocabulary: The term of each column, in sorted order.
        counts: The term counts, as a SciPy CSR matrix with one row per document and one column per term.
        weighting: The settings that produced the terms and weights.

    Examples:
        >>> documents = wb.prepare(["Red stars", "A red planet", "Rye bread"], "tf")
        >>> documents.vocabulary
        ['bread', 'planet', 'red', 'rye', 'star']
        >>> documents.keywords(2)
        ['bread', 'planet']
        >>> rows, vectors = documents.project(documents.query_terms("red stars"))
        >>> rows.tolist(), vectors.tolist()
        ([0, 1], [[1.0, 1.0], [1.0, 0.0]])
    """

    name: str
    ids: list[str] = field(repr=False)
    labels: list[str] | None = field(repr=False)
    parts: list[str] | None = field(repr=False)
    texts: list[str] | None = field(repr=False)
    left_out: dict[str, int]
    vocabulary: list[str] = field(repr=False)
    counts: csr_matrix
    weighting: Weighting
    reading: dict[str, object] = field(default_factory=dict, repr=False)  # the options that loaded the corpus
    corpus: Corpus | None = field(default=None, repr=False)  # including the documents that have no terms

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def weights(self) -> csr_matrix:
        """The term weights, as a SciPy CSR matrix of the same shape as `counts`."""
        scheme, counts = SCHEMES[self.weighting.scheme], to_canonical_csr(self.counts)
        idf = scheme.compute_idf(count_document_frequencies(counts), counts.shape[0])
        return scheme.compute_weights(counts, idf, compute_mean_length(counts))

    @cached_property
    def classes(self) -> list[str]:
        """The distinct labels, in sorted order."""
        return sorted(set(self.labels or ()))

    @cached_property
    def fingerprint(self) -> str:
        # SHA-256 of the ids, labels and texts.
        texts = self.texts or []
        digest = hashlib.sha256(json.dumps([self.ids, self.labels, list(map(len, texts))]).encode())
        for text in texts:
            digest.update(text.encode(errors="surrogatepass"))
        return digest.hexdigest()

    @cached_property
    def fitted_vocabulary(self) -> Vocabulary:
        """The terms and their idf, which map new texts into the same vector space."""
        return Vocabulary.from_counts(self.counts, self.vocabulary, self.weighting)

    def keywords(self, top: int = 600) -> list[str]:
        """Rank the terms from which random queries are drawn.

        A keyword is an alphabetic term of two letters or more that is neither a stop word nor in every document.

        Args:
            top: The maximum number of keywords.

        Returns:
            The keywords in descending order of `tf * ln(D / df)` summed over the corpus, with ties in sorted order.
        """
        totals = np.bincount(self.counts.indices, self.counts.data, len(self.vocabulary))
        # Rounded, so that 2 ln 9 ties with 4 ln 3. The vocabulary is sorted, so a stable sort breaks ties by term.
        scores = np.round(totals * np.log(len(self) / count_document_frequencies(self.counts)), 9)
        ranked = (self.vocabulary[column] for column in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)])
        # A stem that equals a stop word, as "own" from "owned" does, would be rejected as a query.
        stop_words = self.weighting.stop_word_set
        usable = (term for term in ranked if len(term) > 1 and term not in stop_words and _is_alphabetic(term))
        return list(islice(usable, top))

    def query_terms(self, text: str) -> list[int]:
        """Find the columns of a query's words.

        Args:
            text: The query, which is tokenized and stemmed like a document.

        Returns:
            The distinct column indices, in the order of the words.

        Raises:
            ParameterError: The query has no words, or a word is unknown, is a stop word or has an idf of 0.
        """
        if not (words := self.weighting.tokenize_text(text)):
            raise ParameterError(
                f"The query {text!r} contains no words. Specify one or more words from the documents.",
                parameter="query",
            )
        return list(dict.fromkeys(map(self._resolve_query_word, words)))

    def _resolve_query_word(self, word: str) -> int:
        if word in self.weighting.stop_word_set:
            reason = f"is a stop word. Choose another, or specify {format_option('stop_words', 'none')}"
        elif (column := self._find_word_column(word)) is None:
            reason = "is unknown: no document contains it. Choose another"
        elif self.fitted_vocabulary.idf[column] == 0:
            reason = "is in every document, so its weight is 0. Choose another"
        else:
            return column
        raise ParameterError(f"The query word {word!r} {reason}.", parameter="query")

    def _find_word_column(self, word: str) -> int | None:
        """Return the column of the word's stem. A term that is no document's word, such as "univers", is a stem."""
        literal_column = self._find_term_column(word)
        stem_column = self._find_term_column(self.weighting.stem_words([word])[0])
        if literal_column is None or (
            stem_column is not None
            and stem_column != literal_column
            and word in self._iterate_document_words(stem_column)
        ):
            return stem_column
        return literal_column

    def _find_term_column(self, term: str) -> int | None:
        column = bisect_left(self.vocabulary, term)
        return column if self.vocabulary[column : column + 1] == [term] else None

    def _iterate_document_words(self, column: int) -> Iterator[str]:
        """Yield the words of the documents that contain the term in `column`."""
        if self.texts:
            for row in self.counts[:, [column]].nonzero()[0]:
                yield from self.weighting.tokenize_text(self.texts[row])

    def find_query_word(self, column: int) -> str:
        # Return a query word that resolves to `column`. The term may not: "experiment" stems again, to "experi".
        term = self.vocabulary[column]
        if self._find_word_column(term) == column:
            return term
        words = self._iterate_document_words(column)
        return next((word for word in words if self.weighting.stem_words([word]) == [term]), term)

    def project(self, terms: Sequence[int] | None) -> tuple[np.ndarray, Any]:
        """Project the documents onto some of the terms.

        Args:
            terms: Column indices, such as those from `query_terms`, or None for all columns.

        Returns:
            The indices of the rows that have a non-zero weight in those columns, and those rows' weights: a dense
                array, or a sparse matrix if `terms` is None.
        """
        weights = self.weights if terms is None else self.weights[:, list(terms)]
        rows = np.flatnonzero(np.diff(weights.indptr))
        weights = weights if len(rows) == len(self) else weights[rows]
        return rows, weights if terms is None else weights.toarray()

    def report_zero_weight_documents(self, nonzero_count: int) -> None:
        # Warn if `project` returned only `nonzero_count` of the documents, or raise an error if it returned none.
        if not nonzero_count:
            raise InputError(
                f"Every term is in every document, so all weights are 0. Specify {format_option('weighting', 'tf')}.",
                parameter="weighting",
            )
        if nonzero_count < len(self):
            emit_warning(
                f"Left out: {format_count(len(self) - nonzero_count, 'document')} whose terms all weigh 0.",
                LeftOutWarning,
            )

    def apply_weighting(self, weighting: WeightingLike) -> Documents:
        # Return the same corpus under another weighting. The name of a scheme changes only the scheme.
        weighting = (
            replace(self.weighting, scheme=weighting)
            if isinstance(weighting, str)
            else Weighting.from_argument(weighting)
        )
        if weighting == self.weighting:
            return self
        if replace(weighting, scheme=self.weighting.scheme) == self.weighting:
            documents = replace(self, weighting=weighting)
            documents.fingerprint = self.fingerprint
            return documents
        return prepare(get_source(self), weighting)

    def save(self, path: PathLike) -> None:
        # Write an .npz file with the CSR arrays of `counts`, and the metadata (no texts) as JSON in `about`.
        validate_paths({"corpus": self, "out": path})
        metadata = {name: getattr(self, name) for name in _METADATA_FIELDS} | {"weighting": asdict(self.weighting)}
        encoded, counts = np.frombuffer(json.dumps(metadata).encode(), np.uint8), self.counts
        with write_atomically(path) as temp_path, temp_path.open("wb") as file:
            np.savez(file, about=encoded, data=counts.data, indices=counts.indices, indptr=counts.indptr)

    @classmethod
    def load(cls, path: PathLike) -> Documents:
        from scipy.sparse import csr_matrix

        try:
            with np.load(path, allow_pickle=False) as archive:
                metadata = json.loads(archive["about"].tobytes())
                shape = (len(metadata["ids"]), len(metadata["vocabulary"]))
                counts = csr_matrix((archive["data"], archive["indices"], archive["indptr"]), shape=shape)
            counts.check_format()
            fingerprint, weighting = metadata.pop("fingerprint"), Weighting(**metadata.pop("weighting"))
            documents = cls(texts=None, counts=counts, weighting=weighting, **metadata)
        except (OSError, EOFError, BadZipFile, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{path} is missing or damaged ({error}). Run again with a new output directory."
            ) from error
        documents.fingerprint = fingerprint
        return documents


def get_source(data: Any) -> Any:
    """Return what `load_dataset` takes for `data`: the corpus of prepared documents, or else `data` itself."""
    if isinstance(data, Documents) and data.corpus is None:
        raise InputError(f"The documents of {data.name} were stored without their texts. Pass the original corpus.")
    return data.corpus if isinstance(data, Documents) else data


def _is_alphabetic(term: str) -> bool:
    # Not `isalpha`, which rejects the vowel signs of Indic scripts.
    return all(character.isalpha() or not character.isalnum() for character in term)


def prepare(corpus: CorpusLike | Documents, weighting: WeightingLike | None = None) -> Documents:
    """Convert a corpus to term vectors.

    Every function that takes a corpus accepts the result, so a corpus that is used many times is tokenized once.
    Documents with no terms are excluded, with a `LeftOutWarning`.

    Args:
        corpus: Anything that `load_corpus` takes, or prepared `Documents`.
        weighting: A `Weighting`, or the name of a scheme. By default, prepared documents keep their weighting, and
            other texts get `Weighting()`. For prepared documents, a name changes only the scheme.

    Returns:
        The documents' terms, counts and weights.

    Raises:
        AmbiguityError: The texts do not appear to be English, and `weighting` names no language.
        InputError: No document has any terms.

    Examples:
        >>> documents = wb.prepare(["Red stars", "A red planet"])
        >>> documents.vocabulary
        ['planet', 'red', 'star']
        >>> documents.weights.toarray().round(3).tolist()
        [[0.0, 0.0, 0.347], [0.347, 0.0, 0.0]]
    """
    if isinstance(corpus, Documents):
        return corpus if weighting is None else corpus.apply_weighting(weighting)
    corpus, weighting = load_corpus(corpus), Weighting.from_argument(weighting)
    weighting.check_language(corpus.texts, corpus.name)
    counts, vocabulary = weighting.count_terms(corpus.texts)
    has_terms = np.diff(counts.indptr) > 0
    if not has_terms.any():
        raise InputError(
            f"No document of {corpus.name} has any terms: they are empty, or contain only stop words.",
            parameter="corpus",
        )
    ids, texts = list(compress(corpus.ids, has_terms)), list(compress(corpus.texts, has_terms))
    labels, parts = (values and list(compress(values, has_terms)) for values in (corpus.labels, corpus.parts))
    log_note(describe_corpus(corpus.name, len(ids), labels))
    excluded = dict(corpus.left_out)
    if empty_count := len(corpus) - len(ids):
        counts, excluded["documents with no terms"] = counts[has_terms], empty_count
        emit_warning(
            f"Left out of {corpus.name}: {format_count(empty_count, 'document')} with no terms.", LeftOutWarning
        )
    return Documents(
        corpus.name, ids, labels, parts, texts, excluded, vocabulary, counts, weighting, corpus.reading, corpus
    )
