"""Compare the fast engine's assignments with WEKA's, on many more runs than the tests do.

Usage: check_exactness.py [random] [wide] [samples] [vectors] [matrices]

All checks except `random` and `wide` read the directory in WEKABRIDGE_TEST_DATA.
"""

import sys
import tempfile
import warnings
from itertools import product
from pathlib import Path

import numpy as np

import wekabridge as wb
from wekabridge.clustering.clusterer import Clusterer
from wekabridge.clustering.kmeans_options import format_kmeans_options

sys.path += [str(Path(__file__).parents[1] / directory) for directory in ("tests/clustering", "scripts/benchmarks")]
from matrices import compute_full_matrix, select_query_by_size
from random_tables import GENERATORS, VARIANTS, check_random_table, compare_engines
from timing import get_corpus_archive, get_data_directory, print_header, print_row

TABLES_PER_VARIANT = 10


def check_all_options(path, n_clusters, seed_count):
    seed_counts = {"random": seed_count, "k-means++": seed_count, "farthest-first": 1}  # The last ignores the seed.
    for init, distance, normalise in product(seed_counts, ["euclidean", "manhattan"], [True, False]):
        clusterer = Clusterer(n_clusters, options=format_kmeans_options(init, distance, normalise))
        yield compare_engines(path, clusterer, range(1, seed_counts[init] + 1))


def check_random_tables(path):
    rng = np.random.default_rng(2027)
    for variant in VARIANTS * TABLES_PER_VARIANT:
        yield check_random_table(rng, variant, rng.choice(GENERATORS), path)


def check_wide_tables(path):
    """Check wide dense rows and large N: overlapping blobs, and each edge case that keeps its width."""
    rng, unnormalised = np.random.default_rng(2027), format_kmeans_options("random", "euclidean", False)
    for row_count, column_count, n_clusters in ((3000, 768, 20), (2000, 384, 200), (8000, 50, 100)):
        centres = rng.normal(size=(n_clusters, column_count)) * 4 / column_count**0.5
        noise = rng.normal(size=(row_count, column_count))
        wb.write_arff(path, centres[rng.integers(n_clusters, size=row_count)] + noise)
        yield compare_engines(path, Clusterer(n_clusters), [1, 2])
    for generator, options in product(GENERATORS, ["", unnormalised]):
        wb.write_arff(path, generator(rng, (400, 64)))
        yield compare_engines(path, Clusterer(60, options=options), range(1, 6))


def check_samples(path):
    """Check WEKA's sample files without their date attributes. Texts become sparse rows of binary word attributes."""
    for file in sorted((get_data_directory() / "weka-samples").glob("*.arff")):
        table = wb.read_arff(file)
        if text_columns := [attribute.name for attribute in table.attributes if attribute.kind == "string"]:
            documents = [set(text.lower().split()[:20]) for text in table.column(text_columns[0])]
            words = sorted(set().union(*documents))[::3]
            is_present = np.array([[word in document for word in words] for document in documents], float)
            attributes = [wb.Attribute(word, "nominal", ("no", "yes")) for word in words]
            wb.write_arff(path, wb.Table("words", attributes, is_present), sparse=True)
        else:
            wb.write_arff(
                path, table.drop(attribute.name for attribute in table.attributes if attribute.kind == "date")
            )
        for n_clusters in (2, 7):
            yield from check_all_options(path, n_clusters, 10)


def check_vectors(path):
    """Check term vectors. WEKA takes seconds per iteration on a corpus, so most runs use 300 documents."""
    for name, n_clusters, max_iterations in (("classic4", 4, 500), ("r8", 8, 5)):
        corpus_path = path.with_stem(name)
        wb.export(get_corpus_archive(name), corpus_path, "vectors", with_class=False)
        matrix = wb.read_arff(corpus_path).matrix
        yield compare_engines(corpus_path, Clusterer(n_clusters, max_iterations), [1])
        sample = matrix[np.random.default_rng(0).choice(matrix.shape[0], 300, replace=False)]
        wb.write_arff(path, sample[:, np.unique(sample.indices)])
        yield from check_all_options(path, n_clusters, 5)


def check_matrices(path):
    for name in ("classic4", "webkb"):
        documents = wb.prepare(get_corpus_archive(name))
        for size, seed_count in ((520, 20), (1000, 4)):
            selection = select_query_by_size(documents, size)
            for measure in ("cosine", "euclidean", "ts-ss"):
                wb.write_arff(path, compute_full_matrix(selection, measure))
                yield compare_engines(path, Clusterer(7), range(1, seed_count + 1))


def main(names):
    checks = {
        "random": check_random_tables,
        "wide": check_wide_tables,
        "samples": check_samples,
        "vectors": check_vectors,
        "matrices": check_matrices,
    }
    has_mismatch = False
    if not set(names) <= set(checks):
        return __doc__
    warnings.simplefilter("ignore", wb.WekabridgeWarning)
    print_header("Data", "Runs", "Runs that differ")
    for name in names or checks:
        with tempfile.TemporaryDirectory() as temp_directory:
            run_count, mismatch_count = np.sum(list(checks[name](Path(temp_directory) / "data.arff")), axis=0)
        print_row(name, f"{run_count:,}", mismatch_count)
        has_mismatch |= bool(mismatch_count)
    return has_mismatch


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
