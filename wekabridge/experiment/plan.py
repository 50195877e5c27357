"""The plan of an experiment, which `run`, `batch` and `reproduce` all execute."""

import json
import re
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

from wekabridge.clustering.clusterer import KMEANS, Clusterer
from wekabridge.experiment.conditions import ResolvedClusterers, build_conditions
from wekabridge.experiment.model import FACTORS, Case, Condition, CorpusMetadata, Input
from wekabridge.experiment.settings import Settings, to_list, unwrap_single
from wekabridge.text import Weighting
from wekabridge.utils.errors import ParameterError
from wekabridge.utils.messages import format_count

Shard = tuple[int, int]  # its number, from 1, and the shard count
Workload = list[tuple[Case, tuple[int, ...]]]  # cases, each with the seeds to run


@dataclass(frozen=True)
class Plan:
    settings: Settings
    corpora: tuple[CorpusMetadata, ...]
    inputs: tuple[Input, ...]
    clusterers: ResolvedClusterers  # stored, because resolving them may need Java

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        names = dict.fromkeys(name for corpus in self.corpora for name in corpus.weighting_names)
        return build_conditions(self.settings, list(names), self.clusterers)

    @cached_property
    def cases(self) -> list[Case]:
        return [
            Case(input_, condition, self.settings.seeds)
            for input_ in self.inputs
            for condition in self.conditions
            if condition.weighting in self.get_corpus(input_.corpus).weighting_names
        ]

    def get_corpus(self, name: str) -> CorpusMetadata:
        return next(corpus for corpus in self.corpora if corpus.name == name)

    @cached_property
    def varying_factors(self) -> list[str]:
        """The factors, including "corpus", that have more than one level."""
        factors = [name for name in FACTORS if len({condition.levels[name] for condition in self.conditions}) > 1]
        return ["corpus", *factors] if len(self.corpora) > 1 else factors

    @property
    def is_sweep(self) -> bool:
        return bool(set(self.varying_factors) - {"measure"})

    @property
    def has_matrices(self) -> bool:
        """Whether the method computes similarity matrices, which are scored and shown as heat maps."""
        return self.settings.method in ("matrix", "spectral")

    @property
    def input_noun(self) -> tuple[str, str]:
        """The term for an input, in the singular and the plural."""
        if self.settings.method == "given":
            return "file", "files"
        if self.settings.samples:
            return "sample", "samples"
        return ("whole corpus", "whole corpora") if self.settings.queries is None else ("query", "queries")

    def format_condition(self, condition: Condition) -> str:
        """Describe a condition by its measure and its levels of the varying factors."""
        levels = condition.levels | {"n_clusters": f"N = {condition.n_clusters}"}
        factors = [
            name for name in FACTORS if name in self.varying_factors or (name == "measure" and condition.measure)
        ]
        return ", ".join(levels[factor] or "as given" for factor in factors) or condition.clusterer

    @property
    def name(self) -> str:
        return self.corpora[0].name if len(self.corpora) == 1 else f"{len(self.corpora)} corpora"

    def describe_size(self) -> str:
        return (
            f"{format_count(len(self.inputs), *self.input_noun)}, "
            f"{format_count(len(self.conditions), 'condition')} and "
            f"{format_count(len(self.settings.seeds), 'seed')} make {format_count(self.run_count, 'run')}"
        )

    @property
    def is_kmeans_only(self) -> bool:
        return all(case.clusterer.name == KMEANS for case in self.cases if case.clusterer)

    @cached_property
    def run_count(self) -> int:
        return sum(len(case.seeds) for case in self.cases)

    def get_shard_work(self, shard: Shard = (1, 1)) -> Workload:
        """Return the shard's runs. Shards have about equal cost, and are contiguous so that they need few matrices."""
        shard_number, shard_count = shard
        total_cost = sum(case.cell_count * max(len(case.seeds), 1) for case in self.cases)
        work, cumulative_cost = [], 0
        for case in self.cases:
            slots = case.seeds or (None,)  # A case without runs still has a matrix to compute.
            offsets = range(cumulative_cost, cumulative_cost + len(slots) * case.cell_count, case.cell_count)
            assigned = [
                seed
                for seed, offset in zip(slots, offsets, strict=True)
                if offset * shard_count // total_cost == shard_number - 1
            ]
            if assigned:
                work.append((case, tuple(seed for seed in assigned if seed is not None)))
            cumulative_cost = offsets.stop
        return work

    def to_json(self) -> dict[str, Any]:
        """As in `run`, a factor with one level is written as a scalar, and one with several as a list."""
        weightings = dict.fromkeys(weighting for corpus in self.corpora for weighting in corpus.weightings)
        cluster_counts = dict.fromkeys(case.clusterer.clusters for case in self.cases if case.clusterer)
        record = {
            "settings": self.settings.to_json() | {"weighting": unwrap_single(list(map(asdict, weightings)))},
            "corpus": unwrap_single([corpus.to_json() for corpus in self.corpora]),
            "clusters": unwrap_single(list(cluster_counts)),
            "queries": list(map(vars, self.inputs)),
            "clusterers": [
                {
                    "clusterer": specification,
                    "n_clusters": n_clusters,
                    "classes": class_count,
                    "runs": clusterer and asdict(clusterer),
                }
                for (specification, n_clusters), by_class_count in self.clusterers.items()
                for class_count, clusterer in by_class_count.items()
            ],
        }
        return json.loads(json.dumps(record))

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        corpora = tuple(
            CorpusMetadata(**corpus | {"weightings": tuple(Weighting(**entry) for entry in corpus["weightings"])})
            for corpus in to_list(record["corpus"])
        )
        inputs = tuple(
            Input(**entry | {"terms": tuple(entry.get("terms") or ()) or None}) for entry in record["queries"]
        )
        if not all(re.fullmatch(r"\w[\w-]*", input_.name, re.ASCII) for input_ in inputs):
            raise ValueError("an input's name is not a plain file name")
        clusterers: dict[tuple[str, int | None], dict[int, Clusterer | None]] = {}
        for entry in record["clusterers"]:
            clusterer = entry["runs"] and Clusterer(**entry["runs"])
            clusterers.setdefault((entry["clusterer"], entry["n_clusters"]), {})[entry["classes"]] = clusterer
        return cls(Settings.from_json(record["settings"]), corpora, inputs, clusterers)


def parse_shard(shard: str | Shard) -> Shard:
    match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", shard if isinstance(shard, str) else "/".join(map(str, shard)))
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ParameterError(f"Invalid shard {shard!r}. Give I/N with I from 1 to N, such as 2/8.", parameter="shard")
    return int(match[1]), int(match[2])
