"""Parsers for the layouts in which text files store documents and labels."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import combinations

from wekabridge.datasets.corpora.file_discovery import Listing
from wekabridge.datasets.corpora.model import Record
from wekabridge.datasets.options import ReadOptions
from wekabridge.tables.missing import parse_cells
from wekabridge.tables.options import parse_delimiter
from wekabridge.utils.errors import InputError, ParameterError, build_question, format_option

FileTexts = dict[str, str]
"""The text of each file by relative path, with LF line endings."""

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+?),?(?!\S)")
_PART = re.compile(r"(?<![a-z])(train|test|val|dev|eval|hold-?out)(?:ing|id|idation|uation)?(?:set)?(?![a-z])", re.I)
_PREFIXED_NAME = re.compile(r"(\D.*?)[._ -]\(?\d+\)?(?:\.[A-Za-z]\w{0,4})?|([^\W\d]+)\d+(?:\.[A-Za-z]\w{0,4})?")
_UNLABELLED = re.compile(r"unsup(?:ervised)?|unlabell?ed", re.IGNORECASE)
_NUMBERED_PART = re.compile(r"(?:fold|part|split|batch|enron)[_ -]?\d+", re.IGNORECASE)
_QUOTED = re.compile(r'"((?:[^"]++|"")*+)"')
_SMART_RECORD = re.compile(r"^\.I(?: +(\d+))? *$", re.MULTILINE)
_SMART_FIELD = re.compile(r"\n\.([A-Z]) *(?=\n|\Z)")
# Cardoso-Cachopo's collections store each document in up to four variants, from least to most processed.
_VARIANTS = ("all-terms", "no-short", "no-stop", "stemmed")


def find_part(name: str) -> str | None:
    """Return the part of a split, such as "train", if `name` mentions exactly one."""
    parts = {part.lower() for part in _PART.findall(name)}
    return parts.pop() if len(parts) == 1 else None


def is_split(names: Collection[str]) -> bool:
    """Return whether there is one file for each part of a split."""
    return 1 < len(names) <= 4 and len(set(map(find_part, names)) - {None}) == len(names)


def find_prefix(name: str) -> str | None:
    return (match[1] or match[2]) if (match := _PREFIXED_NAME.fullmatch(name.rpartition("/")[2])) else None


def split_lines(text: str) -> dict[int, str]:
    """Return the non-blank lines by number. `str.splitlines` would also split at separators that occur in tweets."""
    return {number: line for number, line in enumerate(text.split("\n"), 1) if line and not line.isspace()}


def _split_label_and_part(names: Collection[str]) -> dict[str, tuple[str | None, str | None]]:
    """Split names such as `train_neg`, provided that every name has a part and "train" is one of several."""
    parts = {name: find_part(name) for name in names}
    if not all(parts.values()) or not {"train"} < set(parts.values()):
        return {name: (name, None) for name in names}
    return {name: (_PART.sub("", name).strip("._- /") or None, part) for name, part in parts.items()}


def _parse_directories(texts: FileTexts, options: ReadOptions, listing: Listing) -> Iterator[Record]:
    """Parse `class/any/depth/file`, optionally below a train and a test directory."""
    paths = [name.split("/") for name in texts]
    depth = options.class_level - 1 if options.class_level else _find_class_depth(paths, listing)
    directories = {path[depth] for path in paths if len(path) > depth + 1}
    if options.class_level and not directories:
        message = f"{format_option('class_level', options.class_level)} exceeds the depth of every file."
        raise ParameterError(message, parameter="class_level")
    classes = _split_label_and_part(directories)
    if options.class_level or not all(label for label, _ in classes.values()):
        classes = {directory: (directory, None) for directory in directories}
    if not options.class_level and (name := min(filter(_UNLABELLED.fullmatch, classes), default=None)):
        answers = {
            format_option("exclude", f"*{name}/*"): "to exclude it",
            format_option("class_level", depth + 1): "if it is a class",
        }
        listing.questions.append(
            build_question(f"The name of the directory {name} suggests unlabelled documents.", answers)
        )
    parents = {tuple(path[:depth]) for path in paths}
    parts = {parent: next(filter(None, map(find_part, reversed(parent))), None) for parent in parents}
    for (name, text), path in zip(texts.items(), paths, strict=True):
        if len(path) > depth + bool(classes):
            label, part = classes[path[depth]] if classes else (None, None)
            yield Record(name, text, label, part or parts[tuple(path[:depth])])
        else:
            listing.excluded["files outside the class directories"] += 1


def _find_class_depth(paths: list[list[str]], listing: Listing, depth: int = 0) -> int:
    """Count the directories above the classes: those that contain every class, and one for the parts of a split."""
    children: dict[str, set[str]] = defaultdict(set)
    for path in paths:
        if len(path) > depth + 1:
            children[path[depth]].update(path[depth + 1 : -1][:1])
    if len(children) == 1 and any(children.values()):
        return _find_class_depth(paths, listing, depth + 1)
    parts = list(map(find_part, children))
    if all(parts) and (len(set(parts)) == 1 or "train" in parts):
        is_class_level = not any(children.values()) and len(set(parts)) < len(parts)  # train_neg/ and train_pos/
        return depth if is_class_level else depth + 1
    name = next((name for name in children if find_part(name) or _NUMBERED_PART.fullmatch(name)), None)
    if not name or not all(subdirectories & children[name] for subdirectories in children.values()):
        return depth
    if not {"train", "test"} <= set(parts):
        cause = f"The directory {name} is named like a part of a split, and has the subdirectories of its siblings."
        answers = {
            format_option("class_level", depth + 1): "if it is a class",
            format_option("class_level", depth + 2): "if its subdirectories are the classes",
        }
        listing.questions.append(build_question(cause, answers))
    return depth + 1


def _parse_prefixes(texts: FileTexts, options: ReadOptions, listing: Listing) -> Iterator[Record]:
    """Parse file names such as `med.000069`, `sport_12.txt` or `train_sport_12.txt`."""
    prefixes = {name: prefix for name in texts if (prefix := find_prefix(name))}
    listing.excluded["files with no class in their names"] += len(texts) - len(prefixes)
    classes = _split_label_and_part(set(prefixes.values()))
    return (Record(name, texts[name], *classes[prefix]) for name, prefix in prefixes.items())


def _parse_files(texts: FileTexts, options: ReadOptions, listing: Listing) -> Iterator[Record]:
    return (Record(name, text, None if options.layout else listing.parent) for name, text in texts.items())


def _read_lines(name: str, texts: FileTexts) -> dict[str, str]:
    """Return the lines of one file by document id."""
    prefix = f"{name}:" if len(texts) > 1 else ""
    return {f"{prefix}{number}": line for number, line in split_lines(texts[name]).items()}


def _parse_lines(texts: FileTexts, options: ReadOptions, listing: Listing) -> Iterator[Record]:
    for name, part in zip(texts, map(find_part, texts), strict=True):
        yield from (Record(key, line, None, part) for key, line in _read_lines(name, texts).items())


def _parse_class_files(texts: FileTexts, options: ReadOptions, listing: Listing) -> Iterator[Record]:
    classes = _split_label_and_part([name.removesuffix(".txt") for name in texts])
    for name in texts:
        label, part = classes[name.removesuffix(".txt")]
        yield from (Record(key, line, label, part) for key, line in _read_lines(name, texts).items())


def _parse_fasttext(texts: FileTexts, options: ReadOptions, listing: Listing) -> Iterator[Record]:
    for key, line, _, part in _parse_lines(texts, options, listing):
        labels = FASTTEXT_LABEL.findall(line)
        label = json.dumps(labels, ensure_ascii=False) if len(labels) > 1 else "".join(labels)
        yield Record(key, FASTTEXT_LABEL.sub("", line), label, part)


def _parse_labelled_lines(
    texts: FileTexts, options: ReadOptions, listing: Listing, is_label_last: bool
) -> Iterator[Record]:
    delimiter = parse_delimiter(options.delimiter or "tab")
    for name in texts:
        if _has_less_processed_variant(name, texts):
            listing.excluded["files that repeat the documents in another form"] += 1
            continue
        lines, part = _read_lines(name, texts), find_part(name)
        rows = [
            line.rstrip(" ").rpartition(delimiter)[::-1] if is_label_last else line.lstrip(" ").partition(delimiter)
            for line in lines.values()
        ]
        known_labels = {cell.strip() for cell, separator, _ in rows if separator}
        labels = parse_cells((row[0] for row in rows), f"the labels of {name}", options.missing)
        for key, label, (cell, _, text) in zip(lines, labels, rows, strict=True):
            if cell.strip() not in known_labels:  # A label alone is an empty document whose tab an editor trimmed.
                number = int(key.rpartition(":")[2])
                raise InputError(
                    f"Line {number} of {name} has no delimiter {delimiter!r} next to a label. "
                    f"Correct the line, or specify {format_option('layout', 'lines')} if there are no labels.",
                    line=number,
                )
            # Prose can be in quotation marks too, so remove only those that a spreadsheet would have added.
            if (match := _QUOTED.fullmatch(text)) and (cell.startswith('"') or '""' in match[1] or delimiter in text):
                text = match[1].replace('""', '"')
            yield Record(key, text, label, part)


def _has_less_processed_variant(name: str, texts: FileTexts) -> bool:
    return any(later in name and name.replace(later, earlier) in texts for earlier, later in combinations(_VARIANTS, 2))


def _parse_smart(texts: FileTexts, options: ReadOptions, listing: Listing) -> Iterator[Record]:
    """Parse the title and abstract of each `.I` record, with the labels and ids of Classic4."""
    for name in sorted(texts, key=str.lower):
        label = name.rpartition("/")[2].partition(".")[0].lower()
        chunks = _SMART_RECORD.split(texts[name])
        for number, record in zip(chunks[1::2], chunks[2::2], strict=True):
            fields = _SMART_FIELD.split(record)
            text = "".join(body for tag, body in zip(fields[1::2], fields[2::2], strict=True) if tag in "TW")
            if number and text.strip():
                yield Record(f"{label}.{int(number):06}", text, label)
            elif number:
                listing.excluded["empty SMART records"] += 1


LAYOUTS: dict[str, Callable[[FileTexts, ReadOptions, Listing], Iterator[Record]]] = {
    "folders": _parse_directories,
    "prefixes": _parse_prefixes,
    "files": _parse_files,
    "labelled-lines": partial(_parse_labelled_lines, is_label_last=False),
    "label-last": partial(_parse_labelled_lines, is_label_last=True),
    "fasttext": _parse_fasttext,
    "lines": _parse_lines,
    "class-files": _parse_class_files,
    "smart": _parse_smart,
}
