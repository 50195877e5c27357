"""Building a `Corpus` from a directory, an archive, a text file or a list of records."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from wekabridge.datasets.corpora.archives import strip_archive_suffix
from wekabridge.datasets.corpora.cleaning import clean_texts
from wekabridge.datasets.corpora.encoding import WESTERN_ENCODINGS, decode_files
from wekabridge.datasets.corpora.file_discovery import (
    GLOB_REASONS,
    Listing,
    is_results_directory,
    list_files,
    read_content,
)
from wekabridge.datasets.corpora.labels import normalize_labels
from wekabridge.datasets.corpora.layout_detection import ask_layout, detect_layout
from wekabridge.datasets.corpora.layouts import LAYOUTS, find_part, is_split
from wekabridge.datasets.corpora.model import Corpus, Record, describe_excluded
from wekabridge.datasets.corpora.published import (
    CORPUS_NAMES,
    PUBLISHED_CORPORA,
    SAMPLE_PATH,
    CorpusFiles,
    check_document_count,
    find_corpus,
)
from wekabridge.datasets.corpora.table_detection import COLUMN_ROLES, DATA_SUFFIXES, SAMPLE_BYTES, is_table_content
from wekabridge.datasets.options import CORPUS_OPTIONS, ColumnRoles, ReadOptions
from wekabridge.tables.formats import is_arff_file
from wekabridge.utils.errors import AmbiguityError, InputError, LeftOutWarning, raise_questions
from wekabridge.utils.files import PathLike
from wekabridge.utils.messages import emit_warning, log_note

RecordReader = Callable[[str, bytes | None], list[Record]]
"""Reads the table at a path, or an archive member from its name and content. Labels are returned as typed."""

_COMMON_OPTIONS = {"encoding", *CORPUS_OPTIONS} - {"class_level"}
_LABEL_OPTIONS = {"several_labels", "exact_labels"}
_LINE_OPTIONS = {"delimiter", "missing", *_LABEL_OPTIONS}
_LAYOUT_OPTIONS = {
    "folders": {"class_level"},
    "labelled-lines": _LINE_OPTIONS,
    "label-last": _LINE_OPTIONS,
    "fasttext": _LABEL_OPTIONS,
    "table": {"class_level", "sheet", "header_row", "quote", "skip_rows", *_LINE_OPTIONS, *COLUMN_ROLES} - {"keep"},
}


def read_corpus(
    source: PathLike | CorpusFiles,
    options: ReadOptions,
    roles: ColumnRoles,
    read_table: RecordReader,
    label_roles: ColumnRoles,
) -> Corpus:
    """Read a directory, an archive, a text file or a named corpus. An option that does not apply is an error.

    `label_roles` adds to `roles` the label options of a model's training data, which apply only where they can.
    """
    corpus_files = source if isinstance(source, CorpusFiles) else _resolve_source(source)
    listing = list_files(corpus_files, options)
    try:
        layout, records = _read_records(corpus_files, listing, options, roles, read_table)
    except AmbiguityError as question:
        listing.questions.append(question)
    raise_questions(listing.questions)
    is_declared = all(
        is_arff_file(name, read_content(content, SAMPLE_BYTES)) for name, content in listing.files.items()
    )
    if "several_labels" in _LAYOUT_OPTIONS.get(layout, ()) and (label_roles.several_labels or not is_declared):
        labels = normalize_labels([record.label for record in records], label_roles)
        records = [Record(key, text, label, part) for (key, text, _, part), label in zip(records, labels, strict=True)]
    ids_are_paths = layout in ("folders", "prefixes", "files")
    corpus = build_corpus(corpus_files.name, records, options, roles, listing.excluded, ids_are_paths=ids_are_paths)
    if corpus_files.is_published and not (options.include or options.exclude or options.layout):
        check_document_count(corpus_files, len(corpus))
    return replace(corpus, paths=tuple(path.resolve() for path in corpus_files.paths))


def _read_records(
    corpus_files: CorpusFiles, listing: Listing, options: ReadOptions, roles: ColumnRoles, read_table: RecordReader
) -> tuple[str, list[Record]]:
    """Return the layout and the records, with their labels as typed."""
    layout, texts = "table", {}
    # A named corpus has a known layout, so a table option is an error and not evidence of a table.
    is_named = corpus_files.is_published or corpus_files.paths == (SAMPLE_PATH,)
    hints = (ReadOptions(layout=options.layout), ColumnRoles()) if is_named else (options, roles)
    if not _select_tables(listing, *hints):
        files = ((name, read_content(content)) for name, content in listing.files.items())
        # The published corpora are English, and stored experiments depend on how their stray bytes are decoded.
        candidates = WESTERN_ENCODINGS if corpus_files.is_published else None
        texts = decode_files(files, options.encoding, candidates, listing.excluded)
        layout = options.layout or ("folders" if options.class_level else detect_layout(texts))
    applicable = _COMMON_OPTIONS | _LAYOUT_OPTIONS.get(layout, set())
    subject = corpus_files.name + ("" if layout == "table" else f", which is not a table but has layout {layout!r}")
    for group in (options, roles) if listing.files else ():
        group.check_applicable(applicable, subject)
    if layout == "table":
        records = _read_tables(listing, options, roles, read_table)
    else:
        records = list(LAYOUTS[layout](texts, options, listing))
    return layout, records


def build_corpus(
    name: str,
    records: list[Record],
    options: ReadOptions,
    roles: ColumnRoles,
    excluded: Counter[str] | None = None,
    *,
    ids_are_paths: bool = False,
    keep_unlabelled: bool = False,
) -> Corpus:
    """Drop unlabelled documents from a labelled corpus and clean the texts. `records` is emptied to free memory."""
    excluded = Counter(excluded)
    is_labelled = any(record.label for record in records)
    if is_labelled and not keep_unlabelled:
        excluded["documents with no label"] = sum(not record.label for record in records)
        records[:] = [record for record in records if record.label]
    counts = dict(sorted((+excluded).items()))
    if not records:
        raise InputError(f"The corpus {name} is empty.{describe_excluded(counts)}")
    if requested := {reason: count for reason, count in counts.items() if reason.startswith(GLOB_REASONS)}:
        log_note(f"{name}:{describe_excluded(requested)}")
    if unrequested := {reason: count for reason, count in counts.items() if reason not in requested}:
        emit_warning(f"{name}:{describe_excluded(unrequested)}", LeftOutWarning)

    ids, parts = [record.id for record in records], [record.part or "" for record in records]
    texts, labels = [record.text for record in records], [record.label or "" for record in records]
    records.clear()
    clean_texts(texts, options.clean or "auto", options.keep_headers, ids if ids_are_paths else None)
    # Results directories store these keys, in which the class is `label_column`.
    reading = {
        "label_column" if key == "class_attribute" else key: value
        for key, value in (roles.get_specified() | options.get_specified()).items()
        if key not in ("labels", "ids", "match_by") and (key, value) != ("clean", "auto")
    }
    split = parts if set(parts) == {"train", "test"} else None
    return Corpus(name, ids, texts, labels if is_labelled else None, split, counts, reading, all_parts=parts)


def _resolve_source(source: PathLike) -> CorpusFiles:
    """An existing path has priority over a corpus of that name, unless it is empty or a results directory."""
    path, name = Path(source).expanduser(), os.fspath(source).lower()
    if not path.exists() or (path.is_dir() and (is_results_directory(path) or not any(path.iterdir()))):
        if name == "sample":
            return CorpusFiles(name, (SAMPLE_PATH,))
        if name in PUBLISHED_CORPORA:
            return find_corpus(name)
    if not name or not path.exists():
        raise InputError(
            f"The corpus {os.fspath(source)!r} does not exist. "
            f"Specify a directory, an archive, a file, or one of: {', '.join(CORPUS_NAMES)}."
        )
    name = strip_archive_suffix(path.resolve().name)
    return CorpusFiles(name if path.is_dir() or name != path.name else path.stem, (path,))


def _select_tables(listing: Listing, options: ReadOptions, roles: ColumnRoles) -> bool:
    """Return whether the files are tables. A minority of tables among text files is removed from `listing`."""
    files = listing.files
    if files and (options.layout or len(files) == 1 or is_split(files)):
        return is_table_content(*next(iter(files.items())), options, roles)
    tables = dict.fromkeys(name for name in files if name.lower().endswith(DATA_SUFFIXES))
    is_nested = any("/" in name for name in files)
    if tables and 2 * len(tables) >= len(files):
        name = next(iter(tables))
        if is_nested and len(tables) == len(files) and not name.lower().endswith(".json"):
            return True
        cause = f"There are several files, such as {name}, that could be tables of documents."
        raise ask_layout(cause, ["table", "folders" if is_nested else "files"])
    if tables and not is_nested:
        listing.files = {name: content for name, content in files.items() if name not in tables}
        listing.excluded["tables among the text files"] = len(tables)
    return False


def _read_tables(listing: Listing, options: ReadOptions, roles: ColumnRoles, read_table: RecordReader) -> list[Record]:
    """Concatenate the rows of the tables. A table without labels takes the label of its directory."""
    files = listing.files
    layout = "folders" if options.class_level or any("/" in name for name in files) else "files"
    records = []
    for name, _, label, part in LAYOUTS[layout](dict.fromkeys(files, ""), replace(options, layout=layout), listing):
        content = files[name]
        rows = read_table(content, None) if isinstance(content, str) else read_table(name, content)
        if len(files) == 1:
            return rows
        if roles.class_attribute or roles.label_column or any(row.label for row in rows):
            label = None
        part = part or find_part(name)
        records += [Record(f"{name}:{row.id}", row.text, row.label or label, row.part or part) for row in rows]
    return records
