"""`load_dataset`, which loads any source as features or texts, with labels and ids."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from wekabridge.arff import Table
from wekabridge.datasets.corpora.labels import normalize_labels
from wekabridge.datasets.corpora.model import Corpus, Record
from wekabridge.datasets.corpora.published import CORPUS_NAMES, CorpusFiles
from wekabridge.datasets.corpora.reading import build_corpus, read_corpus
from wekabridge.datasets.corpora.table_detection import is_table_file
from wekabridge.datasets.dataset import Dataset
from wekabridge.datasets.label_lists import format_value, is_frame
from wekabridge.datasets.new_data import (
    find_matching_column,
    inherit_label_options,
    inherit_roles,
    is_text_schema,
    open_like,
)
from wekabridge.datasets.new_features import read_features_like
from wekabridge.datasets.options import (
    EITHER,
    LABEL_INDICES,
    TABLE_OPTIONS,
    TEXTS,
    ColumnRoles,
    ReadOptions,
    Requirements,
)
from wekabridge.datasets.schema import TEXT_OPTIONS, Schema
from wekabridge.datasets.source_table import SourceTable
from wekabridge.datasets.table_loading import TableLoader, split_options
from wekabridge.tables import TableOptions
from wekabridge.tables.names import match_columns
from wekabridge.tables.reader import TableReader
from wekabridge.utils.errors import InputError, ParameterError, build_question, format_option
from wekabridge.utils.outcome import record_roles

_PATH_PATTERN = re.compile(r"(?!\w+://)(?:\S*/\S*|\S+\.(?:txt|csv|tsv|jsonl?|arff|xlsx|parquet|zip|gz|xz|tgz|html?))")


class Frame(Protocol):
    """A Polars or pandas data frame."""

    @property
    def columns(self) -> Any: ...


CorpusLike = str | os.PathLike[str] | Corpus | CorpusFiles | Frame | Iterable[str]


def load_dataset(
    source: Any,
    options: TableOptions | None = None,
    roles: ColumnRoles | None = None,
    requirements: Requirements = EITHER,
    like: Schema | None = None,
) -> Dataset:
    """Read a table, an ARFF file, a corpus, an array or a frame. An option that does not apply is an error.

    With `like`, the source is new data for a model or a header, and is read as their training data was.
    """
    options, roles = ReadOptions.from_table_options(options), roles or ColumnRoles()
    if like is not None and not is_text_schema(like):
        requirements = replace(requirements, content="features")
    if not _is_table(source, options, roles, requirements):
        if requirements.content in ("features", "labels"):
            example = f" with columns such as {like.attributes[0].name!r}" if like and like.attributes else ""
            raise InputError(f"Expected a table{example}, not texts.")
        return Dataset.from_corpus(_load_documents(source, options, roles, like, requirements.clustering))

    if options.layout not in (None, "table", *LABEL_INDICES):
        raise ParameterError(
            f"{format_option('layout', options.layout)} does not apply to a table.", parameter="layout"
        )
    if like is None:
        reader = TableReader(source, split_options(source, roles.labels, options)[0])
    else:
        reader = open_like(source, options, like)
        if requirements.content != "texts" and (dataset := read_features_like(reader, options, roles, like)):
            options.check_applicable({*TABLE_OPTIONS, "layout"}, "a table of features")
            indices = match_columns(reader.names, [attribute.name for attribute in like.attributes])
            class_column = dataset.roles.class_attribute or find_matching_column(
                reader.names, like.roles.class_attribute
            )
            used_roles = replace(dataset.roles, class_attribute=class_column, text_column=None)
            _record_column_roles(dataset.get_source(), used_roles, [reader.names[index] for index in indices.values()])
            return dataset
        options, requirements = like.inherit_options(options, TEXT_OPTIONS), TEXTS
    loader = TableLoader(source, reader, options, _complete_roles(reader, options, roles, like), requirements)
    if not loader.columns.text_columns or requirements.content in ("features", "labels"):
        options.check_applicable({*TABLE_OPTIONS, "layout"}, "a table of features")
        roles.check_applicable(vars(roles).keys() - {"text_column"}, "a table of features")
        dataset = loader.read_features()
        features = () if dataset.features is None else dataset.features.names
        used_roles = dataset.roles if roles.labels is None else replace(dataset.roles, class_attribute=None)
        _record_column_roles(loader.source, used_roles, features, loader.columns.id_columns)
        return dataset
    options.check_applicable({*TABLE_OPTIONS, *TEXT_OPTIONS, "layout"}, "a single table")
    roles.check_applicable(vars(roles).keys() - {"keep"}, "texts")
    records, resolved_roles = loader.read_records()
    used_roles = resolved_roles if roles.labels is None else replace(resolved_roles, class_attribute=None)
    _record_column_roles(loader.source, used_roles)
    name = re.sub(r"(\.arff)?\.[^.]*$", "", reader.path.name) if reader.path else "texts"
    corpus = build_corpus(name, records, options, roles, keep_unlabelled=requirements.clustering)
    paths = (reader.path.resolve(),) if reader.path else ()
    corpus = replace(corpus, roles=resolved_roles, paths=paths, unused_columns=tuple(loader.columns.get_unassigned()))
    return Dataset.from_corpus(corpus, loader.source)


def _record_column_roles(
    source: SourceTable, roles: ColumnRoles, features: Iterable[str] = (), ids: Iterable[str] = ()
) -> None:
    """`roles` are the resolved ones, and `ids` are further id columns."""
    columns: dict[str, Sequence[str | None]] = {
        "id": [roles.id_column, *ids],
        "class": [roles.class_attribute],
        "text": roles.text_columns,
    }
    assigned = {name: role for role, names in {**columns, "feature": list(features)}.items() for name in names}
    record_roles(source.name, {name: assigned.get(name, "ignored") for name in source.reader.names})


def _complete_roles(reader: TableReader, options: ReadOptions, roles: ColumnRoles, like: Schema | None) -> ColumnRoles:
    """Add the roles that the layout or the training data implies. A layout such as "label-last" names the class."""
    if options.layout in LABEL_INDICES and roles.class_column is None and (like is None or like.target):
        roles = replace(roles, class_attribute=reader.names[LABEL_INDICES[options.layout]])
    return inherit_roles(reader, roles, like) if like else roles


def _is_table(source: Any, options: ReadOptions, roles: ColumnRoles, requirements: Requirements) -> bool:
    content = requirements.content
    if isinstance(source, str | os.PathLike):
        if not Path(source).exists() and os.fspath(source).lower() in CORPUS_NAMES:
            return False
        # Detecting a pipe's format would consume it.
        if content in ("features", "labels") or (requirements.clustering and Path(source).is_fifo()):
            return not Path(source).is_dir()
        return is_table_file(Path(source), options, roles)
    if isinstance(source, Corpus | CorpusFiles) or content == "texts":
        return is_frame(source) or isinstance(source, Table)
    is_sequence = isinstance(source, list | tuple) or getattr(source, "ndim", 0) == 1
    return not (is_sequence and all(isinstance(item, str) or not format_value(item) for item in source))


def _load_documents(
    source: Any, options: ReadOptions, roles: ColumnRoles, like: Schema | None, keep_unlabelled: bool
) -> Corpus:
    """Load any source that is not a single table."""
    if isinstance(source, Corpus):
        options.check_applicable((), "a loaded corpus")
        roles.check_applicable((), "a loaded corpus")
        stored = like.options.get_specified() if like else {}
        for name in TEXT_OPTIONS:
            if stored.get(name, "auto") != "auto" and name not in source.reading:
                message = (
                    f"The training texts were read with {format_option(name, stored[name])}, but {source.name} was not."
                )
                raise InputError(f"{message} Load it with that option.", parameter=name)
        return source
    label_roles = roles
    if like is not None:
        options, label_roles = like.inherit_options(options, TEXT_OPTIONS), inherit_label_options(roles, like.roles)
    if isinstance(source, str | os.PathLike | CorpusFiles):
        return _load_files(source, options, roles, label_roles, like)
    options.check_applicable(TEXT_OPTIONS, "a list of texts")
    roles.check_applicable(("labels", "ids", "several_labels"), "a list of texts")
    return build_corpus("texts", _zip_records(source, label_roles), options, roles, keep_unlabelled=keep_unlabelled)


def _load_files(
    source: Any, options: ReadOptions, roles: ColumnRoles, label_roles: ColumnRoles, like: Schema | None
) -> Corpus:
    """Load a directory, an archive, a text file or a named corpus, any of which may contain tables."""
    table_roles: list[ColumnRoles] = []
    unused: dict[str, None] = {}

    def read_table(name: str, content: bytes | None) -> list[Record]:
        reader = TableReader(name, options.to_table_options(), content=content)
        # `read_corpus` normalises the labels of all the tables together.
        raw_roles = replace(_complete_roles(reader, options, roles, like), exact_labels=True, several_labels="keep")
        loader = TableLoader(name, reader, options, raw_roles, TEXTS)
        records, resolved = loader.read_records()
        _record_column_roles(loader.source, resolved)
        table_roles.append(replace(resolved, exact_labels=roles.exact_labels, several_labels=roles.several_labels))
        unused.update(dict.fromkeys(loader.columns.get_unassigned()))
        return records

    corpus = read_corpus(source, options, roles, read_table, label_roles)
    for column in (resolved.class_attribute for resolved in table_roles):
        if column in unused:
            answers = {
                format_option("ignore", [column]): "if it is not the class",
                format_option("class_attribute", column): "if it is",
            }
            raise build_question(f"{column!r} is inferred as the class in only some tables of {corpus.name}.", answers)
    return replace(corpus, roles=table_roles[-1] if table_roles else roles, unused_columns=tuple(unused))


def _zip_records(texts: Any, roles: ColumnRoles) -> list[Record]:
    """Build records from parallel lists. Without ids, documents are numbered from 1."""
    if isinstance(texts, bytes | Mapping | set | frozenset) or not isinstance(texts, Iterable):
        raise InputError(f"A corpus must be a path, a data frame or a list of texts, not a {type(texts).__name__}.")
    texts = list(texts)
    for text in (text for text in texts if not isinstance(text, str | bytes) and format_value(text)):
        hint = " To read files, specify their directory." if isinstance(text, os.PathLike) else ""
        raise InputError(f"Each document must be a string, not a {type(text).__name__} such as {text!r:.40}.{hint}")
    columns = {"ids": list(map(str, range(1, len(texts) + 1))), "labels": [""] * len(texts)}
    for name in columns:
        if (values := getattr(roles, name)) is None:
            continue
        if isinstance(values, str | os.PathLike | Mapping | set | frozenset) or is_frame(values):
            message = f"`{name}` must be a sequence in the order of the texts, not a {type(values).__name__}."
            raise ParameterError(message, parameter=name)
        columns[name] = list(map(format_value, values))
        if len(columns[name]) != len(texts):
            raise InputError(f"There are {len(texts):,} texts but {len(columns[name]):,} {name}.", parameter=name)
    if "" in columns["ids"]:
        raise InputError(f"Document {columns['ids'].index('') + 1} has no id.", parameter="ids")
    texts = list(map(format_value, texts))
    if texts and all(text in CORPUS_NAMES or _PATH_PATTERN.fullmatch(text) or os.path.lexists(text) for text in texts):
        raise InputError(
            f"Expected a list of texts, but got paths such as {texts[0]!r}. Pass one directory or file, or the texts. "
            "`run` takes several corpora as a dict by name. Pass texts that resemble paths in a data frame."
        )
    labels = normalize_labels(columns["labels"], replace(roles, exact_labels=True))
    return list(map(Record, columns["ids"], texts, labels))


def load_corpus(
    source: CorpusLike,
    *,
    labels: Iterable[object] | None = None,
    ids: Iterable[object] | None = None,
    text_column: str | Sequence[str] | None = None,
    label_column: str | None = None,
    id_column: str | None = None,
    several_labels: str | None = None,
    exact_labels: bool = False,
    clean: str | None = None,
    keep_headers: bool = False,
    layout: str | None = None,
    class_level: int | None = None,
    include: str | None = None,
    exclude: str | None = None,
    all_files: bool = False,
    encoding: str | None = None,
    table_options: TableOptions | None = None,
) -> Corpus:
    """Read texts, with their ids and labels.

    An option that does not apply to `source` is an error.

    Args:
        source: A directory, archive, text file, table or ARFF file, a corpus name such as "sample", a Polars or
            pandas frame, or a list of texts.
        labels: The label of each text in a list.
        ids: The unique id of each text in a list. By default they are numbered from 1.
        text_column: A table's column of texts, or several to join. By default it is inferred.
        label_column: A table's column of labels, or "none". By default it is inferred.
        id_column: A table's column of ids, or "none". By default it is inferred.
        several_labels: How to treat a list of labels: keep the "first", "combine" them into one class, "skip" the
            document, or "keep" the list as one label.
        exact_labels: Keep spellings such as "Sport" and "sport" distinct in tables and lines. `labels` always are.
        clean: "auto" (the default) cleans only real mail and web pages, "mail" or "html" treats every text as one,
            and "none" changes nothing.
        keep_headers: Keep the headers of mail, news and HTTP responses, and not only the subject.
        layout: How files hold documents: "folders", "prefixes", "files", "labelled-lines", "label-last", "fasttext",
            "lines", "class-files", "smart" or "table". By default it is detected.
        class_level: Which directory of a path is the class, counting from 1.
        include: A glob of the files to read, by path or name.
        exclude: A glob of the files or directories to exclude.
        all_files: Also read hidden, backup and README files.
        encoding: The encoding of every file. By default it is detected for each file of documents.
        table_options: How to read a table.

    Returns:
        The documents, which every function that takes a corpus accepts.

    Raises:
        AmbiguityError: The files have two interpretations that give different documents.
        InputError: The source is missing or malformed.

    Examples:
        >>> corpus = wb.load_corpus(["Stars and planets", "Bread and butter"], labels=["sky", "food"])
        >>> corpus.ids, corpus.labels
        (['1', '2'], ['sky', 'food'])
        >>> len(wb.load_corpus("sample"))
        120
    """
    roles, options = ColumnRoles.from_arguments(locals()), ReadOptions.from_arguments(locals())
    options = replace(ReadOptions.from_table_options(table_options), **options.get_specified())
    return load_dataset(source, options, roles, TEXTS).get_corpus()
