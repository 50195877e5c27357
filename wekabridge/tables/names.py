"""Matching column names and labels regardless of letter case and separators."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Container, Hashable, Sequence
from functools import lru_cache
from unicodedata import normalize

from wekabridge.arff.table import make_unique_name
from wekabridge.tables.diagnostics import Diagnostics
from wekabridge.tables.options import Columns, parse_range
from wekabridge.utils.errors import ChangedWarning, ParameterError


def normalize_name(name: str) -> str:
    """Remove letter case and word separators, so that "Pays By" equals "pays_by"."""
    return re.sub(r"[\s_]|(?<=[^\W\d])[-.]", "", normalize("NFKC", name).casefold())


@lru_cache(maxsize=4096)
def normalize_label(label: str) -> str:
    """Normalise "Sport" and "sport." to "sport", and "1.0" to "1". "a" and "A" may be two codes, and stay distinct."""
    if len(label) == 1:
        return label
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", normalize("NFKC", label).casefold().removesuffix("."))


def make_unique_names(names: Sequence[str], diagnostics: Diagnostics, exempt: Container[int] = ()) -> list[str]:
    """Name the unnamed and the repeated columns by position, with a warning unless the index is in `exempt`."""
    existing_names, unique = set(names), dict[str, None]()
    for index, name in enumerate(names):
        if not name or name in unique:
            name = make_unique_name(f"{name}_{index + 1}" if name else f"column{index + 1}", existing_names)
        unique[name] = None
    if renamed := [name for index, name in enumerate(unique) if name != names[index] and index not in exempt]:
        diagnostics.warn(f"Unnamed or repeated columns are named {format_quoted_list(renamed)}.", ChangedWarning)
    return list(unique)


def select_columns(columns: Sequence[str], selection: Columns | None, parameter: str | None = None) -> list[str]:
    """Resolve `selection`, the value of `parameter`. Its items are names, or lists such as "1-3,last"."""
    selected: list[str] = []
    for text in map(str, [selection] if isinstance(selection, str | int) else selection or ()):
        key = normalize_name(text)
        if matches := [text] if text in columns else [name for name in columns if normalize_name(name) == key]:
            if len(matches) > 1:
                message = f"{text!r} could be {' or '.join(map(repr, matches))}. Name the column exactly."
                raise ParameterError(message, parameter=parameter)
            selected += matches
        elif "," in text:
            selected += select_columns(columns, [part.strip() for part in text.split(",")], parameter)
        elif (span := parse_range(text, len(columns))) is None:
            message = f"There is no column {text!r}. The columns are: {format_quoted_list(columns, 30)}."
            raise ParameterError(message, parameter=parameter)
        elif not 1 <= span.start < span.stop <= len(columns) + 1:
            message = f"{text!r} is not a range of the columns, which are numbered 1 to {len(columns):,}."
            raise ParameterError(message, parameter=parameter)
        else:
            selected += columns[span.start - 1 : span.stop - 1]
    return list(dict.fromkeys(selected))


def select_column(columns: Sequence[str], selection: str | None, parameter: str | None = None) -> str | None:
    """Return the column with this name or position."""
    if len(selected := select_columns(columns, selection, parameter)) > 1:
        message = f"{selection!r} selects {format_quoted_list(selected)}, but one column is expected."
        raise ParameterError(message, parameter=parameter)
    return selected[0] if selected else None


def map_unique_keys(texts: Collection[str], get_key: Callable[[str], Hashable]) -> dict[Hashable, str]:
    """Return the text for each key that is unique and not NaN."""
    counts = Counter(keys := list(map(get_key, texts)))
    return {key: text for key, text in zip(keys, texts, strict=True) if key == key and counts[key] == 1}


def match_columns(columns: Sequence[str], expected: Sequence[str]) -> dict[str, int]:
    """Return the index in `columns` of each `expected` name: an exact match, or else a unique normalised one."""
    indices = {name: index for index, name in enumerate(columns)}
    matches = {name: indices.pop(name) for name in expected if name in indices}
    candidates = map_unique_keys(indices, normalize_name)
    for name in expected:
        if name not in matches and (key := normalize_name(name)) in candidates:
            matches[name] = indices[candidates.pop(key)]
    return {name: matches[name] for name in expected if name in matches}


def format_quoted_list(texts: Sequence[str], limit: int = 10) -> str:
    return ", ".join(map(repr, texts[:limit])) + (", ..." if len(texts) > limit else "")
