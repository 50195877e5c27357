"""Normalising labels that have several spellings, or that are lists of labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from wekabridge.datasets.options import ColumnRoles
from wekabridge.tables.names import normalize_label
from wekabridge.utils.errors import ChangedWarning, build_question, format_option
from wekabridge.utils.messages import emit_warning, log_note

_LIST = re.compile(r"""\[\s*(?:(?:"[^"]*"|'[^']*'|[\d.]+)[\s,]*)*\]""")
_ITEM = re.compile(r""""([^"]*)"|'([^']*)'|([\d.]+)""")
_SEPARATOR = re.compile(r"\s*[,;|]\s*")
_STRATEGIES = {
    "first": "to keep the first of each list",
    "combine": "to make each combination a class",
    "skip": "to exclude those documents",
    "keep": "if each list is one label",
}


def normalize_labels(labels: Sequence[str | None], roles: ColumnRoles) -> list[str | None]:
    """Reduce each list of labels to one label, then merge spellings unless `roles.exact_labels`."""
    strategy = roles.several_labels
    reduced: dict[str | None, str | None] = {}
    for label, items in ({} if strategy == "keep" else _parse_label_lists(labels)).items():
        if len(items) < 2 or strategy == "first":
            reduced[label] = next(iter(items), None)
        elif strategy:
            reduced[label] = "+".join(sorted(items)) if strategy == "combine" else None
        else:
            raise build_question(
                f"Some documents have several labels, such as {label}, but each must have one label.",
                {format_option("several_labels", name): effect for name, effect in _STRATEGIES.items()},
            )
    labels = [reduced.get(label, label) for label in labels]
    return labels if roles.exact_labels else _merge_spellings(labels)


def _parse_label_lists(labels: Sequence[str | None]) -> dict[str, list[str]]:
    """Return the items of each label that is a list: `["a", "b"]`, or `a;b` if `a` and `b` are also labels."""
    distinct = dict.fromkeys(filter(None, labels))
    lists = {label: list(map("".join, _ITEM.findall(label))) for label in distinct if _LIST.fullmatch(label)}
    split = {label: list(filter(None, _SEPARATOR.split(label))) for label in distinct if label not in lists}
    # A level of a hierarchy, such as "News|Sport", always has the same position. An item of a list does not.
    paths = [items for label, items in split.items() if items and "," not in label]
    is_unordered = {path[0] for path in paths} & {item for path in paths for item in path if item != path[0]}
    if is_unordered or any(len(items) > 1 and distinct.keys() >= set(items) for items in split.values()):
        lists |= split
    return {label: list(dict.fromkeys(items)) for label, items in lists.items()}


def _merge_spellings(labels: Sequence[str | None]) -> list[str | None]:
    """Replace each spelling of a word with its most frequent one."""
    groups = defaultdict(list)
    for label, _ in Counter(filter(None, labels)).most_common():
        groups[normalize_label(label)].append(label)
    replacements: dict[str | None, str] = {}
    for spellings in groups.values():
        if all(map(_is_word, spellings)):
            replacements |= dict.fromkeys(spellings[1:], spellings[0])
        elif len(spellings) > 1:
            log_note(f"The labels {', '.join(map(repr, spellings))} look like codes, so they stay distinct.")
    if replacements:
        pairs = ", ".join(f"{old!r} as {new!r}" for old, new in replacements.items())
        emit_warning(f"Label spellings were merged: {pairs}.", ChangedWarning)
    return [replacements.get(label, label) for label in labels]


def _is_word(label: str) -> bool:
    """Return whether case is insignificant. It is significant in the genotype AaBb, the rating Aaa, and Co or CO."""
    letters = "".join(filter(str.isalpha, label)).lower()
    is_long = len(set(letters)) > 2 or letters in ("", "no", "ok")
    return is_long and label in (label.lower(), label.upper(), label.title(), label.capitalize())
