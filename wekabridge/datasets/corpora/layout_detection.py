"""Detecting the layout of text files. Files that fit two layouts raise a question."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from wekabridge.datasets.corpora.cleaning import split_headers
from wekabridge.datasets.corpora.layouts import FASTTEXT_LABEL, FileTexts, find_part, find_prefix, is_split, split_lines
from wekabridge.utils.errors import AmbiguityError, InputError, build_question, format_option, select_wording

SMART_START = re.compile(r"\s*\.I +\d+\s*\n\.[A-Z]\s")
_CONTAINER_START = re.compile(r"From \S+ .*\d\d:\d\d.*\n[\w-]+: |(?i:<(?:\?xml |!doctype |[a-z][^<>\n]*>\s*\n))")
_LABELLED_LINE = re.compile(r" *\S[^\t]*\t")
_BLANK_LINE = re.compile(r"\n\s*\n")
_MAX_LABEL_WORDS = 3
_LAYOUT_CONDITIONS = {
    "folders": "if each file is a document and each directory a class",
    "prefixes": "if the file names begin with the class",
    "files": "if each file is one document without a label",
    "class-files": "if each line is a document and each file a class",
    "labelled-lines": "if each line begins with its label",
    "label-last": "if each line ends with its label",
    "lines": "if each line is a document without a label",
    "table": "if the lines are the rows of a table",
}


def detect_layout(texts: FileTexts) -> str:
    if all(map(SMART_START.match, texts.values())):
        return "smart"
    if not is_split(texts) and (nested_count := sum("/" in name for name in texts)):
        if 2 * nested_count < len(texts):
            cause = f"Only {nested_count:,} of {len(texts):,} files are in directories, so the classes are unclear."
            raise ask_layout(cause, ["folders", *(["prefixes"] if any(map(find_prefix, texts)) else []), "files"])
        return "folders"
    if len(texts) == 1 or is_split(texts):
        return _detect_line_layout(texts)
    if all(_find_label_syntax(text) for text in texts.values() if text.strip()):
        return _detect_line_layout(texts)
    if name := next((name for name, text in texts.items() if find_part(name) and _find_label_syntax(text)), None):
        message = (
            f"{name} has labelled lines, but other files do not. Select the files with {format_option('include')}."
        )
        raise InputError(message, parameter="include")
    class_sizes = [size for prefix, size in Counter(map(find_prefix, texts)).items() if prefix and size > 1]
    if len(class_sizes) > 1 and sum(class_sizes) >= min(0.9 * len(texts), len(texts) - 1):
        return "prefixes"
    stripped = map(str.strip, texts.values())
    if not class_sizes and all(text.count("\n") >= len(texts) and not _BLANK_LINE.search(text) for text in stripped):
        cause = f"Each of the {len(texts)} files, such as {next(iter(texts))}, may be a list of documents."
        raise ask_layout(cause, ["class-files", "files"])
    return "files"


def ask_layout(cause: str, layouts: Iterable[str], delimiter: str = "\t") -> AmbiguityError:
    argument = format_option("delimiter", delimiter.replace(" ", "space"))
    prefix = (
        ""
        if delimiter == "\t"
        else select_wording(shell=f"{argument} ", python=f"and table_options=TableOptions({argument}) ")
    )
    answers = {
        format_option("layout", name): ("" if name == "lines" else prefix) + _LAYOUT_CONDITIONS[name]
        for name in layouts
    }
    return build_question(cause, answers)


def is_majority(conditions: Iterable[object]) -> bool:
    return sum(1 if condition else -1 for condition in conditions) > 0


def _sample_lines(text: str) -> list[str]:
    return list(split_lines(text[:1_000_000]).values())[:2000]


def _find_label_syntax(text: str) -> str | None:
    """Return the layout whose syntax for a label occurs in most lines."""
    if "__label__" in text and is_majority(map(FASTTEXT_LABEL.search, _sample_lines(text))):
        return "fasttext"
    return "labelled-lines" if "\t" in text and is_majority(map(_LABELLED_LINE.match, _sample_lines(text))) else None


def _detect_line_layout(texts: FileTexts) -> str:
    """Detect the layout of files that have a document on each line, unless their structure shows otherwise."""
    name, start = next((name, text[:1_000_000].strip()) for name, text in texts.items())
    lines = [line for text in texts.values() for line in _sample_lines(text)]
    syntaxes = {_find_label_syntax(text) for text in texts.values() if text.strip()}
    if syntaxes == {"fasttext"} or not lines:
        return "fasttext" if lines else "lines"
    if syntaxes == {"labelled-lines"}:
        _check_tab_labels(name, [[cell.strip() for cell in line.split("\t")] for line in lines], len(texts))
        return "labelled-lines"
    if _CONTAINER_START.match(start):
        cause = f"{name} is a mailbox, XML or HTML. If it holds many documents, save each as a file or a table row."
        raise ask_layout(cause, ["files", "lines"])
    if split_headers(start)[0]:
        return "files"
    if _is_wrapped_prose(start):
        raise ask_layout(f"{name} has paragraphs or sentences that span several lines.", ["files", "lines"])
    for delimiter in ",;|:@ ":
        _check_delimited_labels(name, lines, delimiter)
    return "lines"


def _is_wrapped_prose(text: str) -> bool:
    """Return whether blank lines regularly separate blocks of lines, or sentences wrap at a fixed width."""
    lines, separator_count = _sample_lines(text), len(_BLANK_LINE.findall(text))
    if 1 + separator_count < len(split_lines(text)) <= 20 * separator_count:
        return True
    width = max(map(len, lines), default=0)
    is_wrapped = (
        len(line) + len(next_line.split()[0]) >= width and line[-1] not in ".!?" for line, next_line in pairwise(lines)
    )
    return len(lines) > 2 and text.endswith((".", "!", "?")) and is_majority(is_wrapped)


def _is_label_column(cells: list[str]) -> bool:
    """Return whether the cells are short, and most of them repeat."""
    counts = Counter(map(str.strip, cells))
    is_short = all(len(cell) <= 60 and len(cell.split()) <= _MAX_LABEL_WORDS for cell in counts)
    return is_short and len(counts) > 1 and is_majority(counts[cell.strip()] > 1 for cell in cells)


def _check_tab_labels(name: str, rows: list[list[str]], file_count: int) -> None:
    """Raise a question if the first cells are not labels, or if the first line is a header or a title."""
    if is_majority(any(row[2:]) for row in rows):
        cause = f"The lines of {name} have three or more cells, so the label is ambiguous."
        raise ask_layout(cause, ["labelled-lines", "label-last", "table"])
    first_cells, last_cells = [row[0] for row in rows], [row[-1] for row in rows]
    if len(set(first_cells)) > 0.9 * len(rows) and (
        len(rows) > 10
        or _is_label_column(last_cells)
        or any(len(cell.split()) > _MAX_LABEL_WORDS for cell in first_cells)
        or (len(rows) > 2 and all(map(str.isdecimal, first_cells)))
    ):
        cause = f"The lines of {name} contain tabs, but the text before them is mostly unique, unlike labels."
        raise ask_layout(cause, ["labelled-lines", "label-last", "lines", "table"])
    is_title = not "".join(rows[0][1:])
    is_header = {len(cell.split()) for cell in rows[0]} == {1} and _is_label_column(first_cells[1:])
    occurrences = first_cells.count(first_cells[0])
    if (
        len(rows[0]) > 1
        and (is_title or is_header)
        and occurrences <= (file_count if rows.count(rows[0]) == occurrences else 0)
    ):
        cause = f"Line 1 of {name}, {' '.join(rows[0]).strip()!r}, may be a header or a title."
        raise ask_layout(cause, ["table", "labelled-lines"])


def _check_delimited_labels(name: str, lines: list[str], delimiter: str) -> None:
    """Raise a question if the lines may begin or end with a label. Only a tab is unambiguous."""
    rows = [line.split(delimiter) for line in map(str.strip, lines) if re.search(f"[{delimiter}](?!//)", line)]
    if delimiter == "@":  # but not in an address, or before a user name
        rows = [row for row in rows if row[-2].endswith(".")]
    if len(rows) < 0.9 * len(lines):
        return
    for layout, index, verb in (("labelled-lines", 0, "begin"), ("label-last", -1, "end")):
        cells = [row[index] for row in rows]
        # Every sentence has a first and a last word, so a space needs more evidence: numbers, quoted words, or a
        # capital on the second word, as in "sport The team won".
        is_marked = delimiter != " " or all(re.fullmatch(r'[+-]*\d+|"\w+"', cell) for cell in cells)
        is_prefix = index == 0 and all(cell[:1].isalpha() and cell.islower() for cell in cells)
        if (is_marked or (is_prefix and is_majority(row[1][:1].isupper() for row in rows))) and _is_label_column(cells):
            cause = f"The lines of {name} {verb} with what may be labels, such as {cells[-1].strip()!r}."
            raise ask_layout(cause, [layout, "lines", "table"], delimiter)
