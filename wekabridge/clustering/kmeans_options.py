"""Formatting and parsing of SimpleKMeans's options, and the subset that the fast engine supports."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from wekabridge.clustering.clusterer import KMEANS, Clusterer
from wekabridge.utils.errors import ParameterError, format_option, get_choice

_COUNT_PATTERN, _NUMBER_PATTERN = r"0*[1-9]\d{0,9}", r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
# Each flag's value pattern, or None if it takes no value.
_SUPPORTED_FLAGS = {"-N": _COUNT_PATTERN, "-I": _COUNT_PATTERN, "-init": "[013]", "-A": ".+", "-M": None, "-O": None}
# These affect only WEKA's output, its speed, or canopies, which are unsupported. The Explorer emits them all.
_IGNORED_FLAGS = {
    **dict.fromkeys(["-V", "-fast", "-output-debug-info", "-do-not-check-capabilities"]),
    **dict.fromkeys(["-num-slots", "-max-candidates", "-periodic-pruning"], _COUNT_PATTERN),
    **dict.fromkeys(["-min-density", "-t1", "-t2"], _NUMBER_PATTERN),
}
_DISTANCE_FLAGS = {"-D": None, "-R": "first-last"}
_INIT_METHODS = {"0": "random", "1": "k-means++", "3": "farthest-first"}
_DISTANCE_CLASSES = {"euclidean": "EuclideanDistance", "manhattan": "ManhattanDistance"}


def create_unsupported_error(feature: str) -> ParameterError:
    """Return the error for a `feature` that WEKA supports and the fast engine does not."""
    return ParameterError(
        f"The fast engine does not support {feature}. Use {format_option('engine', 'bridge')}.", parameter="engine"
    )


def format_kmeans_options(init: str, distance: str, normalise: bool) -> str:
    """Return the WEKA options for these `wb.kmeans` arguments, omitting WEKA's defaults."""
    init_code = get_choice("init", init, {name: code for code, name in _INIT_METHODS.items()})
    function = get_choice("distance", distance, _DISTANCE_CLASSES) + ("" if normalise else " -D")
    parts = {f"-init {init_code}": init_code != "0", f'-A "weka.core.{function}"': function != "EuclideanDistance"}
    return " ".join(part for part, is_needed in parts.items() if is_needed)


def _split_options(text: str) -> list[str]:
    """Split `text` into tokens as WEKA does, which recognises only double quotes."""
    if text.count('"') % 2:
        raise ParameterError(f"The clusterer's options have an unclosed quote: {text}", parameter="clusterer")
    return [quoted or unquoted for quoted, unquoted in re.findall(r'"([^"]*)"|(\S+)', text)]


def _parse_flags(tokens: list[str], patterns: Mapping[str, str | None], class_name: str) -> dict[str, str]:
    values: dict[str, str] = {}
    remaining = iter(tokens)
    for flag in remaining:
        if flag in values:
            raise ParameterError(f"{class_name} has a duplicate option {flag}. Remove one.", parameter="clusterer")
        if flag not in patterns:
            raise create_unsupported_error(f"{class_name} with {flag}")
        values[flag] = next(remaining, "") if patterns[flag] else ""
        if not re.fullmatch(patterns[flag] or "", values[flag]):
            raise create_unsupported_error(f"{class_name} with {flag} {values[flag] or 'and no value'}")
    return values


@dataclass(frozen=True)
class KMeansOptions:
    n_clusters: int
    max_iterations: int
    init: str
    is_manhattan: bool
    normalise: bool
    impute_missing: bool
    preserve_order: bool

    @classmethod
    def from_clusterer(cls, clusterer: Clusterer) -> Self:
        """Parse the same option string that WEKA would receive."""
        if clusterer.name != KMEANS:
            raise create_unsupported_error(f"{clusterer.name}, only SimpleKMeans")
        tokens = _split_options(clusterer.format_specification(0))[1:]
        flags = _parse_flags(tokens, _SUPPORTED_FLAGS | _IGNORED_FLAGS | {"-S": "0"}, "SimpleKMeans")
        distance, *distance_tokens = _split_options(flags.get("-A", "")) or ["EuclideanDistance"]
        distance = distance.removeprefix("weka.core.")
        if distance not in _DISTANCE_CLASSES.values():
            raise create_unsupported_error(f"SimpleKMeans with {distance}")
        return cls(
            n_clusters=int(flags.get("-N", 2)),
            max_iterations=int(flags.get("-I", 500)),
            init=_INIT_METHODS[flags.get("-init", "0")],
            is_manhattan=distance == "ManhattanDistance",
            normalise="-D" not in _parse_flags(distance_tokens, _DISTANCE_FLAGS, distance),
            impute_missing="-M" not in flags,
            preserve_order="-O" in flags,
        )
