"""`similar`: the documents closest to a document, or to a text."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import polars as pl

from wekabridge.datasets.loading import CorpusLike
from wekabridge.measures import MeasureLike, get_measure, nearest
from wekabridge.text import Documents, WeightingLike, prepare
from wekabridge.utils.errors import ParameterError, format_option, validate_integer
from wekabridge.utils.progress import show_progress
from wekabridge.utils.resources import get_job_count

SNIPPET_LENGTH = 80


def similar(
    corpus: CorpusLike | Documents,
    to: str | Iterable[str] | None = None,
    *,
    text: str | None = None,
    all_documents: bool = False,
    measure: MeasureLike = "cosine",
    top: int = 10,
    query: str | None = None,
    weighting: WeightingLike | None = None,
    smtp_lambda: float | None = None,
    sigma: float | Sequence[float] | np.ndarray | None = None,
    top_k: int | None = None,
    kl_smoothing: float | None = None,
    jobs: int | None = None,
    progress: bool = False,
) -> pl.DataFrame:
    """Find the documents that are closest to a document or to a text.

    Specify exactly one of `to`, `text` and `all_documents`. A document is never its own neighbour, and ties go to the
    earlier document. To search one corpus many times, `prepare` it once.

    Args:
        corpus: Anything that `load_corpus` takes, or prepared `Documents`.
        to: The id of the document to find neighbours for, or several ids.
        text: A text to find neighbours for, weighted with the corpus's idf. Unknown words count only towards its
            length.
        all_documents: Find the neighbours of every document, without storing all pairs.
        measure: Anything that `get_measure` takes.
        top: The maximum number of neighbours for each document or text.
        query: Use only the weights of these words, and only the documents that contain one of them.
        weighting: A `Weighting`, or the name of a scheme.
        smtp_lambda: The same as "smtp:lambda=...".
        sigma: The same as "smtp:sigma=...". It may also have one value per column.
        top_k: The same as "pairwise-adaptive:top-k=...".
        kl_smoothing: The same as "kl:smoothing=...".
        jobs: The number of threads, or None for one per core.
        progress: Show a progress bar.

    Returns:
        A Polars frame with the closest document first. Its columns are `to` (the id or text that was compared),
            `rank`, `id`, `label`, `value` (of the measure) and `snippet` (up to 80 characters of the document).

    Raises:
        ParameterError: An id is unknown, or the document or text has no term with a non-zero weight.

    Examples:
        >>> neighbours = wb.similar(["A red star", "A red planet", "Rye bread"], text="red planets", top=2)
        >>> neighbours.select("rank", "id", "snippet").rows()
        [(1, '2', 'A red planet'), (2, '1', 'A red star')]
    """
    validate_search_options(to, text, all_documents, top)
    jobs = get_job_count(jobs)
    measure = get_measure(measure, smtp_lambda=smtp_lambda, sigma=sigma, top_k=top_k, kl_smoothing=kl_smoothing)
    with show_progress(progress):
        documents = prepare(corpus, weighting)
        terms = None if query is None else documents.query_terms(query)
        rows, vectors = documents.project(terms)
        if query is None:
            documents.report_zero_weight_documents(len(rows))
        required_term = "term with a non-zero weight" if query is None else f"word of the query {query!r}"

        if text is not None:
            text_vector = documents.fitted_vocabulary.transform_texts([text])[:, terms or slice(None)]
            if not text_vector.nnz:
                raise ParameterError(
                    f"The text contains no {required_term}. Use other words from the documents.", parameter="text"
                )
            targets, (indices, values) = [text], nearest(text_vector, vectors, measure, top, jobs=jobs)
        elif to is None:
            targets = [documents.ids[row] for row in rows]
            indices, values = nearest(vectors, None, measure, top, jobs=jobs)
        else:
            targets = list(map(str, to)) if isinstance(to, Iterable) and not isinstance(to, str) else [str(to)]
            target_indices = _find_indices(documents, rows, targets, required_term)
            indices, values = nearest(vectors[target_indices], vectors, measure, top + 1, jobs=jobs)
            # Drop each target from its own neighbours or, if it is not among them, the last neighbour.
            order = np.argsort(indices == target_indices[:, None], axis=1, kind="stable")[:, :-1]
            indices, values = np.take_along_axis(indices, order, 1), np.take_along_axis(values, order, 1)
    return _build_table(documents, targets, rows[indices], values)


def validate_search_options(to: object, text: str | None, all_documents: bool, top: int) -> None:
    """Validate the options that do not depend on the corpus, so that errors precede loading it."""
    if (to is not None) + (text is not None) + bool(all_documents) != 1:
        raise ParameterError(
            f"Specify exactly one of {format_option('to')}, {format_option('text')} and "
            f"{format_option('all_documents', True)}.",
            parameter="to",
        )
    validate_integer(top, "top", maximum=math.inf)


def _find_indices(documents: Documents, rows: np.ndarray, ids: list[str], required_term: str) -> np.ndarray:
    """Return the index in `rows` of each of `ids`."""
    index_by_id = {documents.ids[row]: index for index, row in enumerate(rows.tolist())}
    for target in ids:
        if target in index_by_id:
            continue
        if target in documents.ids:
            raise ParameterError(
                f"The document {target!r} contains no {required_term}. Choose another.", parameter="to"
            )
        examples = [name for name in documents.ids if target.lower() in name.lower()] or documents.ids
        exclusion_note = ", or that document was excluded as empty" if documents.left_out else ""
        raise ParameterError(
            f"Unknown document id {target!r}: {documents.name} has no such id{exclusion_note}. "
            f"Its ids include {', '.join(map(repr, examples[:3]))}.",
            parameter="to",
        )
    return np.array([index_by_id[target] for target in ids], np.int64)


def _build_table(documents: Documents, targets: list[str], neighbours: np.ndarray, values: np.ndarray) -> pl.DataFrame:
    distinct_rows, inverse = np.unique(neighbours.ravel(), return_inverse=True)

    def build_column(get_value: Callable[[int], object]) -> pl.Series:
        return pl.Series([get_value(row) for row in distinct_rows.tolist()], dtype=pl.String).gather(inverse)

    return pl.DataFrame(
        {
            "to": pl.Series(targets, dtype=pl.String).gather(np.arange(len(targets)).repeat(neighbours.shape[1])),
            "rank": np.tile(np.arange(1, neighbours.shape[1] + 1), len(targets)),
            "id": build_column(lambda row: documents.ids[row]),
            "label": build_column(lambda row: documents.labels and documents.labels[row]),
            "value": values.ravel(),
            "snippet": build_column(lambda row: documents.texts and _format_snippet(documents.texts[row])),
        }
    )


def _format_snippet(text: str) -> str:
    prefix = " ".join(text[: 100 * SNIPPET_LENGTH].split(maxsplit=SNIPPET_LENGTH)[:SNIPPET_LENGTH])
    return prefix if len(prefix) <= SNIPPET_LENGTH else prefix[: SNIPPET_LENGTH - 3].rstrip() + "..."
