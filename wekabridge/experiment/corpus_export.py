"""`wb.export`: writing a corpus as a similarity matrix, term vectors or text for WEKA."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wekabridge.arff import Attribute, Table, as_table, write_arff
from wekabridge.arff.row_labels import RowTag, write_sidecar_labels
from wekabridge.datasets.corpora import Corpus, describe_corpus
from wekabridge.datasets.dataset import Dataset
from wekabridge.datasets.loading import CorpusLike, load_dataset
from wekabridge.datasets.options import TEXTS
from wekabridge.datasets.schema import Schema
from wekabridge.tables import write_table
from wekabridge.tables.formats import has_arff_suffix, is_arff_file, validate_output_format
from wekabridge.tables.header_matching import match_header
from wekabridge.tables.names import format_quoted_list
from wekabridge.text import Documents, Vocabulary, Weighting, WeightingLike, prepare
from wekabridge.text.arff_vectors import build_vector_table
from wekabridge.text.documents import get_source
from wekabridge.utils.errors import (
    InputError,
    LeftOutWarning,
    ParameterError,
    WekabridgeWarning,
    format_option,
    validate_choice,
)
from wekabridge.utils.files import PathLike, get_labels_path, write_in_transaction
from wekabridge.utils.messages import emit_warning, format_count, log_note
from wekabridge.utils.path_validation import validate_paths
from wekabridge.utils.progress import show_progress
from wekabridge.utils.resources import check_disk_space, check_memory

if TYPE_CHECKING:
    from wekabridge.measures import MeasureLike

# WEKA's class name for text data. It cannot collide with a word attribute that StringToWordVector creates.
_TEXT_CLASS_NAME = "@@class@@"


class Exported(NamedTuple):
    """The files that `export` wrote.

    Attributes:
        path: The data file.
        labels: The file of each row's id and label.
        rows: The number of rows.
        test: The same for `test_out`, or None without it.

    Examples:
        >>> exported = wb.export("sample", "texts.arff", "text")
        >>> exported.path.name, exported.labels.name, exported.rows
        ('texts.arff', 'texts.labels.csv', 120)
    """

    path: Path
    labels: Path  # the file of each row's id and label
    rows: int
    test: "Exported | None" = None


class _Content(NamedTuple):
    table: Table
    ids: list[str]
    labels: list[str] | None
    schema: Schema


def export(
    corpus: CorpusLike | Documents,
    out: PathLike,
    form: str | None = None,
    *,
    like: PathLike | Documents | None = None,
    test_out: PathLike | None = None,
    query: str | None = None,
    measure: "MeasureLike | None" = None,
    with_class: bool | None = None,
    weighting: WeightingLike | None = None,
    random_state: int | None = None,
    bare: bool = False,
    jobs: int | None = None,
    progress: bool = False,
) -> Exported:
    """Write a corpus for WEKA, as a similarity matrix, term vectors or text.

    Each row's id and label go to `NAME.labels.csv` in the same directory.

    Args:
        corpus: Anything that `load_corpus` takes, or prepared `Documents`.
        out: The output file, whose extension selects the format: .arff, .arff.gz, .csv or another table format.
        form: "matrix" (the default) for `measure` between all documents, "vectors" for term weights, or "text".
        like: An exported ARFF file of training vectors or text, whose form, header, vocabulary and idf the output
            gets. Prepared training `Documents` are equivalent to a file of their vectors.
        test_out: The output file for the corpus's test split. `out` then gets only the training split, and the two
            files have the same header. It does not apply to a matrix.
        query: Keep only the documents that contain one of these words, and only these words' weights.
        measure: The measure of a matrix. The default is cosine.
        with_class: Add the labels as the last attribute. By default, vectors and text have it and a matrix does not.
        weighting: A `Weighting`, or the name of a scheme.
        random_state: The seed that shuffles a matrix's rows. The default is 0.
        bare: In CSV, write no apostrophe before text that begins like a formula.
        jobs: The number of threads that compute a matrix, or None for one per core.
        progress: Show a progress bar.

    Returns:
        The paths and row counts of the written files.

    Raises:
        ResourceError: The output would exceed the available memory or disk space.

    Examples:
        >>> wb.export("sample", "train.arff", "vectors").rows
        120
        >>> wb.export(["The comet passes the sun"], "new.arff", like="train.arff").rows
        1
        >>> wb.read_arff("new.arff").attributes == wb.read_arff("train.arff").attributes
        True
    """
    validate_paths(locals(), writes_labels=True)
    outputs = [Path(path) for path in (out, test_out) if path is not None]
    form = form and validate_choice("form", form, ("matrix", "vectors", "text"))
    if like is None:
        schema, form = None, form or "matrix"
    else:
        _reject_options(
            f"{format_option('like')}, which determines the header",
            query=query,
            with_class=with_class,
            test_out=test_out,
        )
        schema = read_training_schema(like, form, weighting)
        form = "text" if schema.vocabulary is None else "vectors"
    if form == "matrix":
        _reject_options(
            f"a matrix, whose columns are its rows. Give {format_option('form', 'vectors')}", test_out=test_out
        )
    else:
        _reject_options(format_option("form", form), measure=measure, random_state=random_state)
    if form == "text" and query is None and weighting is not None:
        raise ParameterError(
            f"A weighting scheme, stop list or stemmer does not apply to {format_option('form', form)}. Remove it.",
            parameter="weighting",
        )
    for path in outputs:
        validate_output_format(path)
        if bare and path.suffix.lower() not in (".csv", ".tsv"):
            _reject_options(path.name, bare=bare)

    with show_progress(progress), write_in_transaction(*outputs, *map(get_labels_path, outputs)):
        loaded_corpus = load_dataset(get_source(corpus), requirements=TEXTS, like=schema).get_corpus()
        if with_class and loaded_corpus.labels is None:
            raise ParameterError(
                f"{format_option('with_class', True)} requires labels, but {loaded_corpus.name} has none.",
                parameter="with_class",
            )
        if form == "text" and loaded_corpus.unused_columns:
            emit_warning(
                f"These columns are left out: {format_quoted_list(loaded_corpus.unused_columns)}.", LeftOutWarning
            )
        source = corpus if isinstance(corpus, Documents) else loaded_corpus
        if schema is not None:
            return _write_content(outputs[0], _conform_corpus(loaded_corpus, schema), bare)
        if form == "matrix":
            documents = prepare(source, weighting)
            return _write_matrix(outputs[0], documents, query, measure, bool(with_class), random_state or 0, bare, jobs)
        if test_out is None:
            if loaded_corpus.parts:
                log_note(
                    f"The training and test parts go into one file. {format_option('test_out')} writes a matching pair."
                )
            content = _build_content(source, form, query, with_class, weighting, outputs[0])
            return _write_content(outputs[0], content, bare)
        if isinstance(source, Documents):
            weighting = source.apply_weighting(weighting or source.weighting).weighting
        training = _build_content(loaded_corpus.part("train"), form, query, with_class, weighting, outputs[0])
        test = _conform_corpus(
            loaded_corpus.part("test"), replace(training.schema, attributes=training.table.attributes)
        )
        if excluded_count := sum(part not in ("train", "test") for part in loaded_corpus.all_parts):
            emit_warning(
                f"Left out: {format_count(excluded_count, 'document')} in neither the training nor the test part.",
                LeftOutWarning,
            )
        return _write_content(outputs[0], training, bare)._replace(test=_write_content(outputs[1], test, bare))


def _reject_options(subject: str, **options: object) -> None:
    """Raise an error for the first of `options` that is not None."""
    for name, value in options.items():
        if value is not None:
            raise ParameterError(f"{format_option(name)} does not apply to {subject}.", parameter=name)


def read_training_schema(like: PathLike | Documents, form: str | None, weighting: WeightingLike | None) -> Schema:
    """Return the schema of the training data, whose attributes include the class."""
    if isinstance(like, Documents):
        attributes = build_vector_table(like.fitted_vocabulary, like.weights, like.labels).attributes
        name, schema = like.name, replace(_build_schema(like, like.fitted_vocabulary), attributes=attributes)
    elif is_arff_file(like):
        name, schema = str(like), Schema.from_arff(like)
    else:
        raise InputError(
            f"{format_option('like')} needs an ARFF header, but {like} is not an ARFF file.", parameter="like"
        )
    kinds = sorted(attribute.kind for attribute in schema.attributes)
    vocabulary = Vocabulary.from_json(schema.vocabulary) if schema.vocabulary else None
    if vocabulary is None and kinds not in (["string"], ["nominal", "string"]):
        raise InputError(
            f"{name} contains neither one text attribute with its class, nor the vocabulary and idf of exported "
            "vectors. A matrix has no vocabulary, and WEKA discards it when it saves a file. "
            f"Export the training texts with {format_option('form', 'vectors')}, and name that file.",
            parameter="like",
        )
    if form not in (None, training_form := "text" if vocabulary is None else "vectors"):
        raise ParameterError(
            f"{format_option('form', form)} does not match {name}, which contains {training_form}.", parameter="form"
        )
    if vocabulary and weighting not in (None, vocabulary.weighting, vocabulary.weighting.scheme):
        raise ParameterError(
            f"{name} has the weighting {vocabulary.weighting.name}, not {Weighting.from_argument(weighting).name}. "
            f"Remove the weighting options: {format_option('like')} reads them from the file.",
            parameter="weighting",
        )
    target = next((attribute for attribute in schema.attributes if attribute.kind == "nominal"), Attribute("class"))
    return replace(schema, has_texts=True, target=target)


def _build_schema(source: Corpus | Documents, vocabulary: Vocabulary | None) -> Schema:
    return replace(
        Dataset.from_corpus(get_source(source)).schema, vocabulary=vocabulary.to_json() if vocabulary else None
    )


def _build_content(
    source: Corpus | Documents,
    form: str,
    query: str | None,
    with_class: bool | None,
    weighting: WeightingLike | None,
    path: Path,
) -> _Content:
    """Build a table of texts or term vectors, in the corpus's order."""
    if form == "text" and query is None:
        log_note(describe_corpus(source.name, len(source), source.labels))
        rows: Sequence[int] = range(len(source))
    else:
        source = prepare(source, weighting)
        terms = None if query is None else source.query_terms(query)
        selected_rows, weights = source.project(terms)
        _log_selection(source, query, len(rows := selected_rows.tolist()))
    ids, labels = [source.ids[row] for row in rows], source.labels and [source.labels[row] for row in rows]
    relation, classes = _format_relation(source.name, ids, labels), None if with_class is False else labels
    if form == "vectors" and isinstance(source, Documents):
        vocabulary = source.fitted_vocabulary if terms is None else source.fitted_vocabulary.select_columns(terms)
        table = build_vector_table(vocabulary, weights, classes, relation)
        return _Content(table, ids, labels, _build_schema(source, vocabulary))
    class_name = None if classes is None else _TEXT_CLASS_NAME if has_arff_suffix(path) else "class"
    texts = [(source.texts or [])[row] for row in rows]
    table = as_table({"text": texts}, relation=relation, labels=classes, class_attribute=class_name)
    return _Content(table, ids, labels, _build_schema(source, None))


def _conform_corpus(corpus: Corpus, schema: Schema) -> _Content:
    """Conform every document to `schema`. Keep those with no known term, so that accuracy is not overestimated."""
    log_note(describe_corpus(corpus.name, len(corpus), corpus.labels))
    class_name = next((attribute.name for attribute in schema.attributes if attribute.kind == "nominal"), None)
    relation = _format_relation(corpus.name, corpus.ids, corpus.labels)
    if schema.vocabulary is None:
        text_name = next(attribute.name for attribute in schema.attributes if attribute.kind == "string")
        table = as_table({text_name: corpus.texts}, relation=relation)
    else:
        vocabulary = Vocabulary.from_json(schema.vocabulary)
        weights = vocabulary.transform_texts(corpus.texts)
        if empty_count := int(np.count_nonzero(np.diff(weights.indptr) == 0)):
            emit_warning(
                f"The vectors of {format_count(empty_count, 'document')} are all 0, "
                "since no training term has a weight there.",
                WekabridgeWarning,
            )
        table = build_vector_table(vocabulary, weights, relation=relation)
    if class_name and corpus.labels:
        table = as_table(table, labels=corpus.labels, class_attribute=class_name)
    return _Content(match_header(table, schema.attributes, class_name or "none"), corpus.ids, corpus.labels, schema)


def _format_relation(title: str, ids: Sequence[str], labels: Sequence[str] | None, is_shuffled: bool = False) -> str:
    return f"{title} {RowTag.from_labels(ids, labels, is_shuffled)}"


def _log_selection(documents: Documents, query: str | None, selected_count: int) -> None:
    if query is None:
        documents.report_zero_weight_documents(selected_count)
    else:
        log_note(f"{selected_count:,} of them hold a word of the query.")


def _write_content(path: Path, content: _Content, bare: bool) -> Exported:
    table = content.table
    if not has_arff_suffix(path):
        check_memory(24 * len(table) * len(table.attributes), f"A dense {path.suffix} table", "Export to .arff.")
    write_sidecar_labels(path, content.ids, content.labels)
    if has_arff_suffix(path):
        write_arff(path, table, comment=content.schema.to_comment())
    else:
        write_table(path, table, bare=bare)
    return Exported(path, get_labels_path(path), len(table))


def _write_matrix(
    path: Path,
    documents: Documents,
    query: str | None,
    measure: "MeasureLike | None",
    with_class: bool,
    random_state: int,
    bare: bool,
    jobs: int | None,
) -> Exported:
    # Only a matrix needs the measures, which are slow to import.
    from wekabridge.experiment.resource_estimation import estimate_arff_size
    from wekabridge.experiment.selection import Selection
    from wekabridge.measures import get_measure

    measure = get_measure("cosine" if measure is None else measure)
    selection = Selection.from_terms(documents, None if query is None else documents.query_terms(query), random_state)
    ids, labels = selection.ids, selection.labels
    _log_selection(documents, query, len(ids))
    hint = f"Give a {format_option('query')}, or {format_option('form', 'vectors')}."
    check_disk_space(estimate_arff_size(selection, measure), path.parent, f"A matrix of {len(ids):,} documents", hint)
    if not has_arff_suffix(path):
        check_memory(32 * len(ids) ** 2, f"A matrix as a {path.suffix} table", "Export to .arff.")
    matrix, classes = selection.compute_matrix(measure, jobs), labels if with_class else None
    if not has_arff_suffix(path):
        table = as_table(np.vstack(list(matrix.iter_blocks())), names=matrix.column_names, labels=classes)
        return _write_content(path, _Content(table, ids, labels, Schema()), bare)
    write_sidecar_labels(path, ids, labels)
    relation = _format_relation(f"{selection.text} ({measure.label})", ids, labels, is_shuffled=True)
    matrix.write_arff(path, relation, classes)
    return Exported(path, get_labels_path(path), len(ids))
