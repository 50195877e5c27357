"""Measure how often `Results.compare` names a winner when the labels are shuffled. The nominal rate is 5%.

Usage: python scripts/check_calibration.py CORPUS... [--shuffles 200] [--seeds 5] [--out DIRECTORY]
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import wekabridge as wb
from wekabridge.clustering.compact_matrix import CompactMatrix
from wekabridge.scores import get_scores
from wekabridge.scores.matrices import PairMatrix, precision_at_10, score_matrix
from wekabridge.scores.partitions import encode_labels, score_tables
from wekabridge.scores.significance import run_paired_tests
from wekabridge.scores.spread import JACKKNIFE_GROUP_COUNT, PERMUTATION_COUNT, assign_jackknife_groups
from wekabridge.utils.randomness import create_rng

MAX_RATE = 0.08
SCORES = [*get_scores("clustering"), "precision_at_10"]
# Each design's corpus size (None keeps every document), and its arguments to `wb.run`.
DESIGNS = {
    "20 samples of 500, from 1,000 documents": (1000, {"samples": 20, "sample_size": 500}),
    "20 samples of 500, from all documents": (None, {"samples": 20, "sample_size": 500}),
    "10 queries": (None, {"queries": 10}),
    "50 queries": (None, {"queries": 50}),
}


def score_shuffles(assignments: np.ndarray, labelings: np.ndarray, groups: np.ndarray, random_state: int) -> np.ndarray:
    """Each score's mean over seeds, by [score, shuffle, variant], with one matrix product for all shuffles.

    The variants are the actual score, then the chance level's permutations, then the jackknife replicates.
    """
    (seed_count, document_count), rng = assignments.shape, create_rng(random_state, "chance")
    clusters = np.eye(assignments.max() + 1, dtype=np.float32)[assignments.T]
    variants = [clusters, *(clusters[rng.permutation(document_count).argsort()] for _ in range(PERMUTATION_COUNT))]
    variants += [clusters * (groups != group)[:, None, None] for group in range(JACKKNIFE_GROUP_COUNT)]
    classes = (labelings[:, None] == np.arange(labelings.max() + 1)[:, None]).astype(np.float32)
    tables = np.tensordot(classes, np.hstack(variants), 1).astype(np.int64)
    scores = np.array(list(score_tables(tables).values()))
    return scores.reshape(len(scores), len(labelings), len(variants), seed_count).mean(-1)


def score_precision_shuffles(
    matrix: CompactMatrix, is_similarity: bool, labelings: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Compute `precision_at_10` by [1, shuffle, variant], with the variants of `score_shuffles`."""
    estimates = (
        precision_at_10(PairMatrix(matrix.values, matrix.rows, labels, is_similarity, groups)) for labels in labelings
    )
    return np.array([[[value, *[chance] * PERMUTATION_COUNT, *replicates] for value, chance, replicates in estimates]])


def measure_false_positive_rates(results: wb.Results, shuffle_count: int) -> dict[str, float]:
    """For each of SCORES, the fraction of shuffles in which some pair of measures differs significantly."""
    store, rng, scores_by_measure = results.store, np.random.RandomState(0), defaultdict(list)
    classes = encode_labels(store.load_source(store.plan.corpora[0].name).labels)[1]
    # A shuffle covers the corpus, so that a document has the same label in every input. Clusters do not depend on it.
    labelings = np.array([rng.permutation(classes) for _ in range(shuffle_count)])
    shuffled_results, records = wb.Results(results.folder), {}
    shuffled_results.store.load_matrix_scores = lambda case: records[case.name]
    for case in store.plan.cases:
        members, assignments = store.load_members(case.input), np.array(list(store.load_assignments(case).values()))
        labels, groups = labelings[:, members.rows], assign_jackknife_groups(members.ids)
        scores = score_shuffles(assignments, labels, groups, store.plan.settings.random_state)
        matrix, is_similarity = store.get_selection(case).compute_matrix(case.measure), case.measure.is_similarity
        precision = score_precision_shuffles(matrix, is_similarity, labels, groups)
        scores_by_measure[case.measure.label].append(np.vstack([scores, precision]))
        records[case.name] = score_matrix(PairMatrix(matrix.values, matrix.rows, labels[0], is_similarity, groups))
        shuffled_results.store.members_cache[case.input.name] = replace(members, labels=list(map(str, labels[0])))
    rates = {}
    for index, score in enumerate(SCORES):
        tests = []
        for shuffle in range(shuffle_count):
            rows = {
                name: np.array([case[index, shuffle] for case in cases]) for name, cases in scores_by_measure.items()
            }
            values = {name: row[:, 0] - row[:, 1 : 1 + PERMUTATION_COUNT].mean(1) for name, row in rows.items()}
            shifts = {name: row[:, 1 + PERMUTATION_COUNT :] - row[:, :1] for name, row in rows.items()}
            tests.append(run_paired_tests(values, shifts))
        # Batching is only a shortcut, so the first shuffle must give the p-values of `Results.compare` itself.
        np.testing.assert_allclose([test.p for test in tests[0]], shuffled_results.compare(score).frame["p"], atol=1e-6)
        rates[score] = float(np.mean([any(test.winner for test in family) for family in tests]))
    return rates


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", help="corpora with labels, as for `wekabridge run`")
    parser.add_argument("--shuffles", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--out", type=Path, help="a directory that keeps the clusterings for the next run")
    arguments, max_rate = parser.parse_args(), 0.0
    print("| Corpus | Design |", " | ".join(SCORES), "|")
    with tempfile.TemporaryDirectory() as temp_directory:
        for source in arguments.corpora:
            corpus = wb.load_corpus(source)
            for index, (design, (size, options)) in enumerate(DESIGNS.items()):
                rows = sorted(np.random.RandomState(0).permutation(len(corpus.texts))[:size])
                texts, labels = ([column[row] for row in rows] for column in (corpus.texts, corpus.labels))
                directory = Path(arguments.out or temp_directory, f"{corpus.name}-{index}")
                subset = wb.load_corpus(texts, labels=labels)
                results = wb.run(subset, out=directory, seeds=arguments.seeds, engine="fast", report=False, **options)
                rates = measure_false_positive_rates(results, arguments.shuffles).values()
                print(f"| {corpus.name} | {design} |", *(f"{100 * rate:.1f} |" for rate in rates), flush=True)
                max_rate = max(max_rate, *rates)
    return int(max_rate > MAX_RATE)


if __name__ == "__main__":
    sys.exit(main())
