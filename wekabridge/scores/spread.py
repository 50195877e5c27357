"""How scores vary over seeds, over permutations of the labels, and over jackknife samples of the documents."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wekabridge.scores.catalogue import get_chance_scores
from wekabridge.scores.partitions import iter_contingency_tables, score_runs, score_tables
from wekabridge.utils.randomness import create_rng

PERMUTATION_COUNT = 20
JACKKNIFE_GROUP_COUNT = 20
STATISTICS = ("min", "mean", "max", "deviation")


def _compute_statistics(scores: dict[str, np.ndarray]) -> dict[str, list[float | None]]:
    """Compute each score's STATISTICS over the last axis (seeds), averaged over permutations if there are any."""
    values = np.array([np.atleast_2d(entry) for entry in scores.values()])
    deviations = [values.std(-1, ddof=1)] if values.shape[-1] > 1 else []
    rows = np.mean([values.min(-1), values.mean(-1), values.max(-1), *deviations], axis=-1).T.tolist()
    padding = [] if deviations else [None]
    return {name: [*(round(value, 12) for value in row), *padding] for name, row in zip(scores, rows, strict=True)}


@dataclass(frozen=True)
class RunScores:
    actual: dict[str, np.ndarray]  # [seed]
    chance: dict[str, np.ndarray]  # [permutation, seed], for the scores that have a chance level

    @classmethod
    def from_assignments(cls, assignments: np.ndarray, classes: np.ndarray, random_state: int) -> Self:
        # All seeds share each permutation, so that the maximum over seeds is comparable with its chance level.
        rng = create_rng(random_state, "chance")
        permutations = (rng.permutation(classes) for _ in range(PERMUTATION_COUNT))
        permuted = score_tables(
            table for labels in permutations for table in iter_contingency_tables(assignments, labels)
        )
        chance = {name: permuted[name].reshape(PERMUTATION_COUNT, -1) for name in get_chance_scores()}
        return cls(score_runs(assignments, classes), chance)

    def to_columns(self) -> dict[str, np.ndarray]:
        return self.actual | {f"{name}_chance": values.mean(0).round(12) for name, values in self.chance.items()}

    def to_spread_rows(self) -> list[dict[str, Any]]:
        """Return one row of SPREAD_COLUMNS for each score."""
        chance, missing = _compute_statistics(self.chance), [None] * len(STATISTICS)
        return [
            dict(zip(SPREAD_COLUMNS, [name, *statistics, *chance.get(name, missing)], strict=True))
            for name, statistics in _compute_statistics(self.actual).items()
        ]


SPREAD_COLUMNS = {
    "score": str,
    **dict.fromkeys(STATISTICS, float),
    **{f"chance_{statistic}": float for statistic in STATISTICS},
}


def assign_jackknife_groups(ids: Sequence[str]) -> np.ndarray:
    """Hash each document's id, so that it has the same group in every input."""
    return np.array([zlib.crc32(ascii(document_id).encode()) for document_id in ids]) % JACKKNIFE_GROUP_COUNT


def compute_jackknife(assignments: np.ndarray, classes: np.ndarray, groups: np.ndarray) -> dict[str, np.ndarray]:
    """Compute each score by [group, seed], with that group's documents deleted and the clusters unchanged."""
    blocks = []
    for table in iter_contingency_tables(
        assignments, classes * JACKKNIFE_GROUP_COUNT + groups, (classes.max() + 1) * JACKKNIFE_GROUP_COUNT
    ):
        by_group = table.reshape(-1, JACKKNIFE_GROUP_COUNT, *table.shape[1:]).swapaxes(0, 1)
        with np.errstate(divide="ignore", invalid="ignore"):  # a deletion can empty a class, or a tiny input
            blocks.append(score_tables(by_group.sum(0) - by_group))
    return {name: np.hstack([block[name].reshape(JACKKNIFE_GROUP_COUNT, -1) for block in blocks]) for name in blocks[0]}
