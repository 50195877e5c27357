"""The configuration of a WEKA clusterer, and the parsing of seeds and cluster counts."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral

from wekabridge.utils.errors import ParameterError, format_option, validate_integer

KMEANS = "weka.clusterers.SimpleKMeans"
THESIS_DISTANCE = '-A "weka.core.EuclideanDistance -R first-last"'
MAX_SEEDS, MAX_CLUSTER_COUNTS = 1_000_000, 1_000
UNCLUSTERED = -1  # the assignment of a row that the clusterer classifies as noise
_COPYING_WRAPPER = "weka.clusterers.FilteredClusterer -F weka.filters.AllFilter -W"
_JAVA_INTS = range(-(2**31), 2**31)

Seeds = int | str | Iterable[int]
ClusterCounts = int | str | Iterable[int]


def _parse_ranges(numbers: object) -> list[range]:
    """Parse a string such as "2-4,8", or an iterable of integers. An invalid item becomes an empty range."""
    if isinstance(numbers, str):
        parts = numbers.strip().removesuffix(",").split(",")
        matches = (re.fullmatch(r"\s*(-?\d+)\s*(?:[-\u2013]\s*(-?\d+)\s*)?", part) for part in parts)
        return [range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0) for match in matches]
    if isinstance(numbers, range) and numbers.step == 1:
        return [numbers]
    if not isinstance(numbers, Iterable):
        return []
    return [range(int(number), int(number) + 1) if isinstance(number, Integral) else range(0) for number in numbers]


def parse_cluster_counts(counts: ClusterCounts) -> tuple[int, ...]:
    """Return the distinct cluster counts in an integer, a string such as "2-8" or "2,4,8", or an iterable."""
    spans = _parse_ranges(counts if isinstance(counts, Iterable) else [counts])
    if not spans or not all(span and span[0] >= 1 and span[-1] in _JAVA_INTS for span in spans):
        raise ParameterError(
            f"{format_option('n_clusters')} must be a positive integer, a range (2-8) or a list (2,4,8), not "
            f"{counts!r}.",
            parameter="n_clusters",
        )
    if sum(map(len, spans)) > MAX_CLUSTER_COUNTS:
        raise ParameterError(
            f"{format_option('n_clusters')} has more than {MAX_CLUSTER_COUNTS:,} values. Specify fewer.",
            parameter="n_clusters",
        )
    return tuple(dict.fromkeys(count for span in spans for count in span))


def parse_seeds(seeds: Seeds) -> tuple[int, ...]:
    """Parse a count (100 means 1 to 100), a string such as "5-9" or "3,7", or an iterable of seeds."""
    if isinstance(seeds, str) and seeds.strip().isdecimal():
        seeds = int(seeds)
    spans = [range(1, int(seeds) + 1)] if isinstance(seeds, Integral) else _parse_ranges(seeds)
    if not spans or not all(spans):
        message = f"Invalid seeds {seeds!r}. Specify a count (100), a range (5-9) or a list (3,7)."
    elif not all(span[0] in _JAVA_INTS and span[-1] in _JAVA_INTS for span in spans):
        message = f"Seeds must be in WEKA's range, from {_JAVA_INTS[0]:,} to {_JAVA_INTS[-1]:,}."
    elif sum(map(len, spans)) > MAX_SEEDS:
        message = f"More than {MAX_SEEDS:,} seeds are specified. A single number is a count: for seed 7, use 7-7."
    elif len(values := tuple(seed for span in spans for seed in span)) > len(set(values)):
        message = "The seeds contain a duplicate, which would count twice in every average. Specify each seed once."
    else:
        return values
    raise ParameterError(message, parameter="seeds")


def format_seeds(seeds: Sequence[int]) -> str:
    """Return the string that `parse_seeds` parses to `seeds`."""
    is_range = all(next_seed == seed + 1 for seed, next_seed in pairwise(seeds))
    return f"{seeds[0]}-{seeds[-1]}" if is_range else ",".join(map(str, seeds))


@dataclass(frozen=True)
class Clusterer:
    """A WEKA clusterer and its options. The field names are keys in stored manifests, so they must not change."""

    clusters: int | None  # -N, or None if the clusterer determines the cluster count
    max_iterations: int | None = 500
    name: str = KMEANS
    options: str = ""
    is_seeded: bool = True
    wraps: int = 0  # the nesting depth of the clusterer that takes -N, -I and -S

    def __post_init__(self) -> None:
        for value, parameter in ((self.clusters, "n_clusters"), (self.max_iterations, "max_iterations")):
            if value is not None:
                validate_integer(value, parameter)

    @property
    def is_plain_kmeans(self) -> bool:
        return self.name == KMEANS and not self.options

    @property
    def label(self) -> str:
        """The simple class name and the user's options, such as "HierarchicalClusterer -L COMPLETE"."""
        return f"{self.name.rpartition('.')[2]} {self.options}".strip()

    def format_scheme(self, seed: int | str) -> str:
        """Return the class name followed by all options."""
        return f"{self.name} {self._format_options(seed)}".strip()

    def format_specification(self, seed: int | str) -> str:
        """Return the value of AddCluster's -W option.

        AddCluster passes the clusterer the same instances that it then writes, and some clusterers shuffle them. So a
        wrapper passes a copy to every clusterer except SimpleKMeans, which copies them itself.
        """
        if self.name == KMEANS:
            return self.format_scheme(seed)
        return f"{_COPYING_WRAPPER} {self.name} -- {self._format_options(seed)}".removesuffix(" -- ")

    def _format_options(self, seed: int | str) -> str:
        generated = (
            self.clusters and f"-N {self.clusters}",
            self.is_plain_kmeans and THESIS_DISTANCE,
            self.max_iterations and f"-I {self.max_iterations}",
            self.is_seeded and f"-S {seed}",
        )
        separators = ["--"] * (self.wraps - self.options.split().count("--"))
        parts = (self.options, *separators, *generated) if self.wraps else (*generated, self.options)
        return " ".join(part for part in parts if part)
