"""Matching of the user's vectors to the documents of a corpus, for use as a weighting."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

import numpy as np

from wekabridge.datasets.corpora.model import describe_excluded
from wekabridge.experiment.vectors import Vectors
from wekabridge.measures import pairwise
from wekabridge.text import Documents, prepare
from wekabridge.text.documents import get_source
from wekabridge.utils.errors import InputError, LeftOutWarning, WekabridgeWarning, select_wording
from wekabridge.utils.messages import emit_warning, format_count, log_note, mute_messages
from wekabridge.utils.randomness import create_rng

_ORDER_CHECK_SIZES = range(30, 501)  # the document counts on which `_check_order` works
# The mean percentile of the nearest text among a document's vector similarities. Unrelated vectors give 0.5.
_MIN_NEIGHBOUR_PERCENTILE = 0.6


def align_vectors(documents: Documents, vectors_by_name: Mapping[str, Vectors]) -> tuple[Documents, dict[str, Vectors]]:
    """Return the documents that have a usable vector under every name, and those vectors in the documents' order."""
    rows_by_name = {name: _match_rows(documents, vectors, name) for name, vectors in vectors_by_name.items()}
    is_kept = [all(id_ in rows for rows in rows_by_name.values()) for id_ in documents.ids]
    documents = documents if all(is_kept) else _exclude_documents(documents, is_kept)
    aligned = {}
    for name, vectors in vectors_by_name.items():
        rows = [rows_by_name[name][id_] for id_ in documents.ids]
        _check_labels(documents, vectors.labels and [vectors.labels[row] for row in rows], name)
        aligned[name] = Vectors.from_rows(vectors.weights[rows], documents.ids, documents.labels)
        _check_order(documents, aligned[name], name)
    return documents, aligned


def _describe_order(documents: Documents) -> str:
    source = select_wording(
        shell="`wekabridge export CORPUS --as text --out texts.csv` writes the texts in order, "
        "and their ids to texts.csv.labels.csv. A table of vectors can have an id column.",
        python="`wb.load_corpus(...)` has the `texts` and `ids` in order, and `wb.Vectors` takes `ids`.",
    )
    return f"The ids of {documents.name} begin with {', '.join(map(repr, documents.ids[:3]))}. {source}"


def _build_error(cause: str, documents: Documents) -> InputError:
    return InputError(f"{cause} {_describe_order(documents)}", parameter="weighting")


def _match_rows(documents: Documents, vectors: Vectors, name: str) -> dict[str, int]:
    """Return the row of `vectors` by document id. Rows that `Vectors` has left out are absent."""
    corpus, source_ids = get_source(documents), vectors.source_ids
    if vectors.match_by == "position":
        order = next((ids for ids in (corpus.ids, documents.ids) if len(ids) == len(source_ids)), None)
        if order is None:
            raise _build_error(
                f"{name} has {len(source_ids):,} rows and no ids, but {documents.name} has "
                f"{format_count(len(corpus), 'document')}.{describe_excluded(corpus.left_out)} "
                "Give one row for each document, or give ids.",
                documents,
            )
        log_note(f"{name} has no ids, so its rows are matched by position to {', '.join(order[:3])} and so on.")
        document_ids = dict(zip(source_ids, order, strict=True))
        return {document_ids[id_]: row for row, id_ in enumerate(vectors.ids)}
    available = set(source_ids)
    if vectors.match_by is None or len(available) < len(source_ids):
        raise _build_error(f"The ids of {name} are repeated, empty or lost. Give each row a unique id.", documents)
    if missing := [id_ for id_ in documents.ids if id_ not in available]:
        raise _build_error(
            f"{name} has no row for {format_count(len(missing), 'document')}, such as {missing[0]!r}. Its ids begin "
            f"with {source_ids[0]!r}. Use the documents' ids, or remove the ids to match by position.",
            documents,
        )
    if "0" in available - set(corpus.ids) and corpus.roles.id_column is None and corpus.ids[0].isdigit():
        raise _build_error(f"The ids of {name} count from 0, but documents are numbered from 1.", documents)
    log_note(f"{name} is matched by id, and {len(documents):,} of its {len(source_ids):,} rows are used.")
    return {id_: row for row, id_ in enumerate(vectors.ids)}


def _exclude_documents(documents: Documents, is_kept: list[bool]) -> Documents:
    """Prepare the corpus again with only the documents in `is_kept`, so that all weightings share their samples."""
    reason, excluded_count = "documents whose vector is zero or unlabelled", is_kept.count(False)
    if sum(is_kept) < 2:
        raise InputError(f"Fewer than 2 documents of {documents.name} have a usable vector.", parameter="weighting")
    emit_warning(f"Left out of {documents.name}, under every weighting: {reason}: {excluded_count:,}.", LeftOutWarning)
    columns = {name: getattr(documents, name) for name in ("ids", "texts", "labels", "parts")}
    kept = {name: values and list(compress(values, is_kept)) for name, values in columns.items()}
    corpus = replace(
        get_source(documents), **kept, all_parts=(), left_out=documents.left_out | {reason: excluded_count}
    )
    with mute_messages():
        return prepare(corpus, documents.weighting)


def _check_labels(documents: Documents, labels: list[str] | None, name: str) -> None:
    if not labels or labels == documents.labels:
        return
    if not documents.labels:
        raise InputError(
            f"{name} has labels, but {documents.name} has none. Give the labels with the corpus.", parameter="weighting"
        )
    rows = [row for row, label in enumerate(labels) if label != documents.labels[row]]
    raise _build_error(
        f"{name} and {documents.name} disagree on the labels of {format_count(len(rows), 'document')}: "
        f"{documents.ids[rows[0]]!r} has {labels[rows[0]]!r} and {documents.labels[rows[0]]!r}. "
        "Correct the vectors' order or their labels.",
        documents,
    )


def _check_order(documents: Documents, vectors: Vectors, name: str) -> None:
    """Warn if similar texts do not have similar vectors, which is the only evidence of a wrong order of rows."""
    rows = create_rng(0, "order").permutation(len(documents))[: _ORDER_CHECK_SIZES[-1]]
    if len(rows) not in _ORDER_CHECK_SIZES:
        return
    by_terms, by_vectors = (
        pairwise(source.weights[rows], measure="cosine")[~np.eye(len(rows), dtype=bool)].reshape(len(rows), -1)
        for source in (documents.apply_weighting("bm25"), vectors)
    )
    nearest = np.take_along_axis(by_vectors, by_terms.argmax(axis=1)[:, None], axis=1)
    if (np.sign(nearest - by_vectors).mean() + 1) / 2 < _MIN_NEIGHBOUR_PERCENTILE:
        emit_warning(
            f"Similar texts do not have similar vectors in {name}, so its rows may be in another order than the "
            f"documents. {_describe_order(documents)}",
            WekabridgeWarning,
        )
