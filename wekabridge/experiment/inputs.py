"""Generation of a corpus's inputs: queries, random samples, or the whole corpus."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from wekabridge.experiment.selection import Selection, find_nonzero_rows
from wekabridge.experiment.settings import Settings
from wekabridge.text import Documents
from wekabridge.utils.errors import InputError, LeftOutWarning, ParameterError, WekabridgeError, format_option
from wekabridge.utils.messages import emit_warning, format_count
from wekabridge.utils.randomness import create_rng

_MAX_ATTEMPTS_PER_QUERY = 200
_DEFAULT_SAMPLE_SIZE = 500


def select_inputs(documents: Any, settings: Settings, max_clusters: int) -> list[Selection]:
    """Select the documents of each input, which must number at least `max_clusters`, the largest N."""
    min_size = max(max_clusters, 2)
    if not len(find_nonzero_rows(documents)):
        raise InputError(f"Every document of {documents.name} has the same terms, so all of their weights are 0.")
    if settings.samples:
        return _draw_samples(documents, settings, settings.samples, min_size)
    if isinstance(settings.queries, int):
        return _draw_queries(documents, settings, settings.queries, min_size)
    selections: dict[frozenset[int], Selection] = {}
    for query in settings.queries or [None]:
        terms = None if query is None else documents.query_terms(query)
        selection = Selection.from_terms(documents, terms, settings.random_state)
        if (size := len(selection.rows)) < min_size:
            reason = f"fewer than the {max_clusters} clusters" if max_clusters == min_size else "and a matrix needs 2"
            hint = f"a smaller {format_option('n_clusters')}"
            raise ParameterError(
                f"The query {query!r} matches {size} of the documents, {reason}. Use more frequent words, or {hint}."
                if query
                else f"{documents.name} has {format_count(size, 'document')} to cluster, {reason}. Give {hint}.",
                parameter="queries" if query else "n_clusters",
            )
        if selections.setdefault(frozenset(terms or ()), selection) is not selection:
            raise ParameterError(
                f"The query {query!r} duplicates another, and would count twice. Give each once.", parameter="queries"
            )
    return list(selections.values())


def _draw_samples(documents: Any, settings: Settings, sample_count: int, min_size: int) -> list[Selection]:
    document_count = len(find_nonzero_rows(documents))
    size = settings.sample_size or min(_DEFAULT_SAMPLE_SIZE, document_count // 2)
    if size >= document_count:
        raise ParameterError(
            f"{documents.name} has {document_count:,} documents, so samples of {size:,} would be identical. "
            f"Give a smaller {format_option('sample_size')}.",
            parameter="sample_size",
        )
    if size < min_size:
        raise ParameterError(
            f"A sample of {size:,} is too small for {min_size} clusters. Give a larger {format_option('sample_size')}.",
            parameter="sample_size",
        )
    return [Selection.from_sample(documents, index + 1, size, settings.random_state) for index in range(sample_count)]


def find_keyword_columns(documents: Documents, words: Sequence[str]) -> tuple[list[int], list[str]]:
    """Return the sorted column indices of `words`, and the distinct words that are not valid query terms."""
    columns = {}
    for word in words:
        with suppress(WekabridgeError):  # As in an explicit query, a word that is already a stem is not stemmed again.
            columns[word] = documents.query_terms(word)[0]
    return sorted(set(columns.values())), [word for word in dict.fromkeys(words) if word not in columns]


def _get_keyword_columns(documents: Documents, settings: Settings) -> list[int]:
    if settings.keyword_list is None:
        column_by_term = {term: column for column, term in enumerate(documents.vocabulary)}
        return [column_by_term[keyword] for keyword in documents.keywords(settings.keywords)]
    columns, excluded = find_keyword_columns(documents, settings.keyword_list)
    if excluded:
        emit_warning(
            f"Left out of the keyword list: {len(excluded):,} of {len(settings.keyword_list):,} words are stop words, "
            f"or are in no document of {documents.name}, or in every one: "
            f"{', '.join(excluded[:10])}{', ...' if len(excluded) > 10 else ''}.",
            LeftOutWarning,
        )
    return columns


def _draw_queries(documents: Documents, settings: Settings, query_count: int, min_size: int) -> list[Selection]:
    """Draw keywords until `query_count` distinct queries each match at least `min_size` documents."""
    keywords, rng = _get_keyword_columns(documents, settings), create_rng(settings.random_state, "queries")
    selections: list[Selection] = []
    seen: set[frozenset[int]] = set()
    failed_attempts = 0
    while len(keywords) >= settings.query_size and failed_attempts < _MAX_ATTEMPTS_PER_QUERY:
        terms = [keywords[index] for index in rng.permutation(len(keywords))[: settings.query_size]]
        selection = Selection.from_terms(documents, terms, settings.random_state)
        is_usable = frozenset(terms) not in seen and len(selection.rows) >= min_size
        seen.add(frozenset(terms))
        failed_attempts = 0 if is_usable else failed_attempts + 1
        if is_usable:
            selections.append(selection)
        if len(selections) == query_count:
            return selections
    raise ParameterError(
        f"{documents.name} yields only {len(selections)} of {query_count} queries of {settings.query_size} keywords "
        f"that match {min_size} or more documents. Reduce {format_option('queries')} or {format_option('n_clusters')}, "
        "or give explicit queries.",
        parameter="queries",
    )
