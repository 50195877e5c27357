"""Random edge-case tables for each option combination of the fast engine. scripts/check_exactness.py also uses them."""

from copy import deepcopy
from itertools import product
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

import wekabridge as wb
from wekabridge.clustering.clusterer import Clusterer
from wekabridge.clustering.engines import ENGINES, EngineInput
from wekabridge.clustering.fast import engine as fast_engine
from wekabridge.clustering.fast.spaces.space import BoundedPoints, Gram, Points, choose_geometry
from wekabridge.clustering.kmeans_options import format_kmeans_options

DISTANCE_LIMITS = "46,341", "2,147,483,647"  # Euclidean and Manhattan


def generate_ties(rng, shape):
    return rng.integers(0, 3, shape).astype(float)


def generate_duplicates(rng, shape):
    return rng.normal(size=(max(2, shape[0] // 3), shape[1]))[rng.integers(0, max(2, shape[0] // 3), shape[0])]


def generate_few_distinct_rows(rng, shape):
    return rng.normal(size=(3, shape[1]))[rng.integers(0, 3, shape[0])]


def generate_redundant_columns(rng, shape):
    values = rng.integers(-2, 3, shape) / 10 * rng.choice([-1, 1], shape)  # includes 0.0 and -0.0
    return np.column_stack([values, np.full(shape[0], 0.1), values[:, ::-1], np.zeros(shape[0])])


def generate_large_offsets(rng, shape):
    return 10.0 ** rng.integers(3, 13, shape[1]) + rng.integers(0, 9, shape) * 10.0 ** -rng.integers(3, 7)


def generate_mixed_magnitudes(rng, shape):
    return rng.choice([-1, 1], shape) * 10.0 ** rng.uniform(-12, 12, shape)


def generate_scaled_columns(rng, shape):
    return rng.integers(0, 5, shape) * 10.0 ** rng.integers(-12, 13, shape[1])


def generate_tiny_values(rng, shape):
    values = rng.integers(0, 6, shape) * 10.0 ** -rng.choice([160, 300, 320])
    values[0] *= 10.0 ** rng.choice([0, 155])
    return values


def generate_heavy_tails(rng, shape):
    """Generate outliers, which often produce empty clusters."""
    return rng.standard_cauchy((shape[0], 1 + shape[1] % 2)).round(1)


def generate_similarity_matrix(rng, shape):
    vectors = rng.integers(0, 3, (shape[0], 3)) / rng.integers(5, 9, (shape[0], 1))
    vectors[:, 0] += ~vectors.any(1)
    return wb.pairwise(vectors, measure=str(rng.choice(["cosine", "euclidean", "ts-ss"])))


def generate_adjacent_floats(rng, shape):
    return (1 + rng.integers(0, 4, (shape[0], 1 + shape[1] % 2)) * 2.0**-52) * rng.choice([1, 0.1, -3])


def generate_large_distances(rng, shape):
    """Generate rows whose unnormalised distances can exceed SimpleKMeans's limit."""
    return rng.integers(0, 6, shape) * rng.choice([15_000, 20_000, 4e8])


def generate_near_ties(rng, shape):
    """Generate distances that differ by about the precision of the int16 estimates or the float32 bounds."""
    return generate_ties(rng, shape) + rng.normal(size=shape) * 10.0 ** -rng.uniform(3, 9)


GENERATORS = [
    generate_ties,
    generate_duplicates,
    generate_few_distinct_rows,
    generate_redundant_columns,
    generate_large_offsets,
    generate_adjacent_floats,
    generate_mixed_magnitudes,
    generate_scaled_columns,
    generate_tiny_values,
    generate_heavy_tails,
    generate_similarity_matrix,
    generate_large_distances,
    generate_near_ties,
]


class Variant(NamedTuple):
    storage: str = "dense"
    has_nominal: bool = False
    has_missing: bool = False
    weights: str = "none"
    init: str = "random"
    distance: str = "euclidean"
    normalise: bool = True


VARIANTS = [
    Variant(*choices)
    for choices in product(
        ["dense", "sparse", "mixed"],
        [False, True],
        [False, True],
        ["none", "integers", "fractions"],
        ["random", "k-means++", "farthest-first"],
        ["euclidean", "manhattan"],
        [True, False],
    )
    if choices[3] == "none" or choices[4] != "farthest-first"  # WEKA does not support farthest-first with weights.
]


def format_arff(rng, variant, values):
    """Format `values` without the ARFF writer, which cannot emit stored zeros or mix dense and sparse rows."""
    values, types = values.astype(float), ["numeric"] * values.shape[1]
    if variant.storage != "dense":
        values[rng.random(values.shape) < rng.choice([0, 0.2, 0.7])] = 0
    if variant.has_nominal:
        for column in rng.integers(0, len(types), rng.integers(1, len(types) + 2)):
            label_count = rng.integers(1, 5)
            types[column] = "{" + ",".join(str(float(label)) for label in range(label_count + rng.integers(2))) + "}"
            values[:, column] = rng.integers(0, label_count, len(values))
    if variant.has_missing:
        values[rng.random(values.shape) < rng.choice([0.05, 0.3, 1], len(types), p=[0.5, 0.4, 0.1])] = np.nan
    fractions = [[0.1, 0.2, 0.3, 0.7], [1e-9, 0.5, 1.0, 3e7], [1e-8, 3e-8]][rng.choice([0, 0, 1, 2])]
    weights = rng.choice({"none": [1], "integers": [1, 2, 3, 50], "fractions": fractions}[variant.weights], len(values))
    lines = [
        "@relation r",
        *(f"@attribute a{column} {attribute_type}" for column, attribute_type in enumerate(types)),
        "@data",
    ]
    for row, weight in zip(values.tolist(), weights, strict=True):
        cells = [repr(value).replace("nan", "?") for value in row]
        if variant.storage == "dense" or (variant.storage == "mixed" and rng.random() < 0.1):
            line = ",".join(cells)
        else:
            stored = [f"{index} {cell}" for index, cell in enumerate(cells) if row[index] or rng.random() < 0.1]
            line = "{" + ",".join(stored) + "}"
        lines.append(line if weight == 1 else f"{line},{{{weight}}}")
    return "\n".join([*lines, ""])


def _run_engine(engine, data, clusterer, seeds):
    """Return the assignments, or None after an error that both engines are expected to raise."""
    try:
        return np.array([clusters for _, clusters in ENGINES[engine](data, clusterer, seeds, 1)])
    except wb.WekabridgeError as error:
        exceeds_limit = isinstance(error, wb.InputError) and any(limit in str(error) for limit in DISTANCE_LIMITS)
        # k-means++ fails if too few rows are distinct. "Sum is zero" is WEKA's message.
        lacks_distinct_rows = error.parameter == "n_clusters" or "Sum is zero" in str(error)
        if exceeds_limit or ("-init 1" in clusterer.options and lacks_distinct_rows):
            return None
        raise


def compare_engines(path, clusterer, seeds):
    """Return the number of runs that WEKA completed, and the number in which any fast engine geometry differs."""
    table = wb.read_arff(path)
    expected = _run_engine("bridge", EngineInput.from_table(table, path), clusterer, seeds)
    is_mismatch = np.zeros(len(seeds), bool)
    has_one_geometry = table.sparse or "Manhattan" in clusterer.options
    is_numeric = all(attribute.kind == "numeric" for attribute in table.attributes)
    geometries = [Points, *[BoundedPoints] * is_numeric, *[Gram] * (len(table) <= 3000)]
    selectors = [choose_geometry] if has_one_geometry else [lambda *_, choice=choice: choice for choice in geometries]
    for selector in selectors:
        with patch.object(fast_engine, "choose_geometry", selector):
            actual = _run_engine("fast", EngineInput.from_table(table), clusterer, seeds)
        if actual is None or expected is None:
            is_mismatch |= actual is not expected
        else:
            is_mismatch |= (actual != expected).any(axis=1)
    return 0 if expected is None else len(seeds), int(is_mismatch.sum())


def check_random_table(rng, variant, generator, path):
    """Return `compare_engines` for one random table. A rejected unnormalised table is also compared scaled down."""
    values = generator(rng, (int(rng.integers(1, 90)), int(rng.choice([1, 2, 3, 4, 5, 6, 7, 35]))))
    format_rng = deepcopy(rng)
    path.write_text(format_arff(rng, variant, values))
    options = format_kmeans_options(variant.init, variant.distance, variant.normalise)
    options += " -O" if rng.random() < 0.1 else ""
    clusterer = Clusterer(int(rng.integers(1, 14)), int(rng.choice([1, 2, 3, 500, 500])), options=options.strip())
    seeds = [int(rng.choice([0, -1, 2**31 - 1, -(2**31)])), *rng.integers(-(2**31), 2**31, 7).tolist()]
    seeds = seeds[:1] if variant.init == "farthest-first" else seeds
    run_count, mismatch_count = compare_engines(path, clusterer, seeds)
    if run_count or mismatch_count or variant.normalise:
        return run_count, mismatch_count
    # Magnitudes below 2^11 are within the distance limit, and scaling by a power of two preserves ties.
    path.write_text(format_arff(format_rng, variant, np.ldexp(values, min(0, 11 - np.frexp(abs(values).max())[1]))))
    return compare_engines(path, clusterer, seeds)
