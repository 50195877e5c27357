"""Deciding whether a file is a table or holds documents."""

import csv
import re
from collections import Counter
from pathlib import Path

from wekabridge.datasets.corpora.archives import is_archive
from wekabridge.datasets.corpora.file_discovery import Content, read_content
from wekabridge.datasets.corpora.layout_detection import SMART_START, is_majority
from wekabridge.datasets.options import LABEL_INDICES, TABLE_OPTIONS, ColumnRoles, ReadOptions
from wekabridge.datasets.text_columns import is_corpus_header
from wekabridge.tables.formats import TABLE_SUFFIXES, detect_format
from wekabridge.utils.errors import WekabridgeError

DATA_SUFFIXES = (*TABLE_SUFFIXES, ".json", ".arff", ".arff.gz", ".xrff", ".npy")
COLUMN_ROLES = {"class_attribute", "label_column", "id_column", "text_column", "ignore", "keep"}
SAMPLE_BYTES = 100_000  # below the csv module's field size limit


def is_table_file(path: Path, options: ReadOptions, roles: ColumnRoles) -> bool:
    """Return whether `path` is one table, as opposed to a directory, an archive or a text file of documents."""
    return path.is_file() and not is_archive(path) and is_table_content(path.name, str(path), options, roles)


def is_table_content(name: str, content: Content, options: ReadOptions, roles: ColumnRoles) -> bool:
    start = read_content(content, SAMPLE_BYTES)
    # Delimiters and digits are ASCII in every encoding, and in UTF-16 once its zero bytes are removed.
    sample = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff").decode("latin-1")
    lines = [line for line in re.split("[\r\n]", sample) if line.strip()]
    has_three_cells = is_majority(line.rstrip().count("\t") > 1 for line in lines)
    if options.layout:
        return options.layout == "table" or (options.layout in LABEL_INDICES and has_three_cells)

    has_table_option = bool(options.get_specified().keys() & TABLE_OPTIONS - {"encoding", "missing"})
    has_column_role = any(role in COLUMN_ROLES and value != "none" for role, value in roles.get_specified().items())
    is_tsv = name.lower().endswith(".tsv")  # also a common name for label<TAB>text lines
    if has_table_option or has_column_role or (name.lower().endswith(DATA_SUFFIXES) and not is_tsv):
        return True
    try:
        if detect_format(Path(name), start) != "delimited":
            return True
    except WekabridgeError:  # The table reader names an unsupported format. Markup is a document.
        return not sample.lstrip().startswith("<")
    if not lines or SMART_START.match(sample):
        return False
    return (
        has_three_cells
        or is_majority(map(_is_numeric_row, lines))
        or any(is_corpus_header(re.split("[\t,;|]", line)) for line in lines[:5])
        or (is_tsv and not _is_labelled_lines([line.split("\t") for line in lines]))
        or any(_is_delimited(lines, delimiter) for delimiter in ",;|")
    )


def _is_numeric_row(line: str) -> bool:
    tokens = re.findall(r"[^\s,;|]+", line)
    return 2 * sum(bool(re.fullmatch(r"[-+.]*\d[-+.:/\deE]*|\?", token)) for token in tokens) >= len(tokens)


def _is_delimited(lines: list[str], delimiter: str) -> bool:
    """Return whether most lines have one cell count. Prose has a varying count, and a space after punctuation."""
    rows = list(csv.reader(lines, delimiter=delimiter))
    width = Counter(map(len, rows)).most_common(1)[0][0]
    if width < 2 or len(rows) < 2 or not is_majority(len(row) == width for row in rows):
        return False
    if is_majority(any(cell.startswith(" ") for cell in row[1:]) for row in rows):
        return width > 2 and is_majority(all(len(cell.split()) < 2 for cell in row) for row in rows)
    return width > 2 or not _is_labelled_lines(rows)


def _is_labelled_lines(rows: list[list[str]]) -> bool:
    """Return whether the first or last cell of row 1 recurs in its column. A column name would not."""
    return len(rows[0]) > 1 and any(row[index] == rows[0][index] for index in (0, -1) for row in rows[1:])
