"""Detecting the class column, and the columns that would leak it."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from wekabridge.arff import Attribute
from wekabridge.datasets.source_table import SourceTable, get_name_key
from wekabridge.tables.integers import are_integers
from wekabridge.utils.errors import AmbiguityError, build_question, format_option

# In order of precedence. The names from "category" on are also common names of features.
CLASS_NAMES = (
    *("class", "classatt", "classlabel", "classname", "label", "labels", "truelabel", "groundtruth", "target"),
    *("category", "topic", "sentiment", "genre", "diagnosis", "outcome", "species", "variety", "type"),
)
RESERVED_CLASS_NAMES = CLASS_NAMES[: CLASS_NAMES.index("category")]
_SAMPLE_ROW_COUNT = 50


def sort_class_names(names: Iterable[str]) -> list[str]:
    """Return those of `names` that are in CLASS_NAMES, by precedence."""
    ranks = {name: CLASS_NAMES.index(key) for name in names if (key := get_name_key(name)) in CLASS_NAMES}
    return sorted(ranks, key=ranks.__getitem__)


def is_cluster_attribute(attribute: Attribute) -> bool:
    """Whether WEKA or wekabridge added this attribute to hold cluster assignments."""
    return (
        bool(attribute.values)
        and attribute.name.lower().startswith("cluster")
        and all(re.fullmatch(r"cluster\d+", label) for label in attribute.values)
    )


def find_class_column(
    source: SourceTable, columns: Sequence[str], excluded: Collection[str], texts: Collection[str], has_features: bool
) -> str | None:
    """Return the column named in CLASS_NAMES, or else the last one if it is nominal. Ask if the two differ.

    `columns` are the table's columns without ids and clusters, and `excluded` and `texts` cannot be the class.
    """
    candidates = [name for name in columns if name not in excluded and name not in texts]
    if targets := [name for name in find_meka_targets(source) if name in candidates]:
        if targets != [columns[-1]]:
            cause = f"The relation name of {source.name} marks {' and '.join(map(repr, targets[:3]))} as labels."
            raise _ask_for_class(cause, targets[:3])
        return targets[0]
    if not candidates:
        return None

    outer_columns = source.table.names[0], candidates[-1]
    named = next(
        (name for name in sort_class_names(candidates) if _is_class_candidate(source, name, name in outer_columns)),
        None,
    )
    last = candidates[-1] if source.get_attribute(candidates[-1]).kind == "nominal" else None
    # Do not fall back from an excluded class, or from a final text column unless only one candidate remains.
    if columns[-1] != candidates[-1] and (sort_class_names(columns[-1:]) or (columns[-1] in texts and candidates[1:])):
        last = None
    if named and last and named != last and last.lower() != "cluster":
        if not is_recoding(source.get_numbers(named), source.get_numbers(last)):
            raise _ask_for_class(f"The class of {source.name} could be {named!r} or {last!r}.", [named, last])
        return last
    if named:
        is_first_nominal = named == outer_columns[0] and source.get_attribute(named).kind != "numeric"
        is_certain = get_name_key(named) in RESERVED_CLASS_NAMES or named == candidates[-1] or is_first_nominal
        if has_features and not is_certain:
            raise _ask_for_class(f"{named!r} in {source.name} could be the class or a feature.", [named])
        return named
    if last and last != columns[-1] and columns[-1] in excluded and source.get_attribute(columns[-1]).values:
        raise _ask_for_class(f"Without {columns[-1]!r}, {last!r} is the last column of {source.name}.", [last])
    if last and last.lower() == "cluster" and candidates[:-1] and source.get_attribute(candidates[-2]).values:
        raise _ask_for_class(f"The class of {source.name} could be {candidates[-2]!r} or {last!r}.", candidates[-2:])
    return last


def _is_class_candidate(source: SourceTable, name: str, is_first_or_last: bool) -> bool:
    attribute = source.get_attribute(name)
    if attribute.kind != "numeric":
        return attribute.kind in ("nominal", "string")
    if source.has_term_columns and (source.tag or attribute != source.table.attributes[-1]):
        return False
    is_reserved = get_name_key(name) in RESERVED_CLASS_NAMES
    return is_reserved or (is_first_or_last and source.has_integer_classes(name))


def _ask_for_class(cause: str, choices: Sequence[str]) -> AmbiguityError:
    answers = {format_option("class_attribute", name): "if that is the class" for name in choices}
    return build_question(cause, answers | {format_option("class_attribute", "none"): "if there is none"})


def find_meka_targets(source: SourceTable) -> list[str]:
    """Return MEKA's label attributes: the first n for "name: -C n" in the relation name, the last n for -C -n."""
    if not (match := re.search(r":.*(?<![\w-])-C (-?\d+)", source.table.relation.partition("-weka.")[0])):
        return []
    names = [attribute.name for attribute in source.table.attributes if not is_cluster_attribute(attribute)]
    return names[: int(match[1])] if int(match[1]) >= 0 else names[int(match[1]) :]


def is_recoding(values: np.ndarray, classes: np.ndarray) -> bool:
    """Whether `values` and `classes` map one to one. A column that is mostly missing is no evidence of that."""
    is_known = ~np.isnan(values) & ~np.isnan(classes)
    pairs = np.unique(values[is_known] + 1j * classes[is_known])
    is_one_to_one = 1 < len(pairs) == len(np.unique(pairs.real)) == len(np.unique(pairs.imag)) < int(is_known.sum())
    return is_one_to_one and 2 * int(is_known.sum()) > int((~np.isnan(classes)).sum())


def find_class_copies(source: SourceTable, candidates: Iterable[str], labels: Sequence[str | None]) -> list[str]:
    """Return the candidates that encode `labels` with other strings, or with codes such as 0 and 1."""
    codes = {label: np.nan if label is None else code for code, label in enumerate(dict.fromkeys(labels))}
    classes = np.fromiter(map(codes.__getitem__, labels), float, len(labels))
    # Most columns are eliminated cheaply, because they vary within one class.
    sample = source.get_rows(np.flatnonzero(classes == np.nanmin(classes))[:_SAMPLE_ROW_COUNT])
    varies = np.fmax.reduce(sample) > np.fmin.reduce(sample)

    def is_categorical(name: str) -> bool:
        if source.get_attribute(name).kind == "nominal":
            return True
        return not source.has_term_columns and bool(
            sort_class_names([name]) or are_group_codes(source.get_distinct(name))
        )

    constant = (name for name in candidates if not varies[source.indices[name]])
    return [name for name in constant if is_categorical(name) and is_recoding(source.get_numbers(name), classes)]


def are_group_codes(values: np.ndarray) -> bool:
    """Whether these sorted, distinct values are consecutive integers, or -1 and 1."""
    return are_integers(values) and (list(values) == [-1, 1] or bool((np.diff(values) == 1).all()))
