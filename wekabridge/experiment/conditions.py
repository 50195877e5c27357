"""Expansion of an experiment's factor levels into named conditions."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

from wekabridge.clustering.clusterer import Clusterer
from wekabridge.experiment.model import Condition, join_names
from wekabridge.experiment.settings import Settings

# The resolved clusterer, by (specification, n_clusters) and then by the input's class count.
ResolvedClusterers = Mapping[tuple[str, int | None], Mapping[int, Clusterer | None]]
_MAX_SLUG_LENGTH = 80


def _make_slugs(texts: Iterable[str]) -> list[str]:
    """Make file name components that are unique, even on a case-insensitive file system."""
    slugs: list[str] = []
    for number, text in enumerate(texts, 1):
        slug = re.sub(r"[^a-z0-9]+", "-", text.lower())[:_MAX_SLUG_LENGTH].strip("-")
        slugs.append(f"{slug}_{number}" if slug in slugs else slug)
    return slugs


def _pair_with_slugs(levels: Sequence[Any], texts: Iterable[str]) -> list[tuple[Any, str]]:
    """Pair each level with its component of a condition's name, which is empty if the factor has one level."""
    return list(zip(levels, _make_slugs(texts) if len(levels) > 1 else [""], strict=True))


def build_conditions(
    settings: Settings, weightings: Sequence[str | None], clusterers: ResolvedClusterers
) -> tuple[Condition, ...]:
    """Build the Cartesian product of the factors. Conditions that share a matrix are adjacent."""
    measure_slugs = _make_slugs(
        measure.name if measure.is_built_in else f"own{number}" for number, measure in enumerate(settings.measures, 1)
    )
    cluster_counts = settings.n_clusters or (None,)
    factors: list[list[tuple[Any, str]]] = [
        list(zip(settings.measures, measure_slugs, strict=True)) or [(None, "")],
        _pair_with_slugs(weightings, (name or "as-given" for name in weightings)),
        _pair_with_slugs(settings.clusterers, (text.split()[0].rpartition(".")[2] for text in settings.clusterers)),
        _pair_with_slugs(cluster_counts, (f"n{count}" for count in cluster_counts)),
    ]
    conditions = []
    for combination in product(*factors):
        (measure, scheme, specification, n_clusters), slugs = zip(*combination, strict=True)
        names = join_names(*slugs), join_names(*slugs[:2])
        levels = measure, scheme, specification, n_clusters
        conditions.append(
            Condition(*names, *levels, clusterers[specification, n_clusters], settings.method == "spectral")
        )
    return tuple(conditions)
