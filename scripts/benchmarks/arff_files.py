"""Benchmark reading and writing ARFF against liac-arff and SciPy."""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import arff
import numpy as np
import scipy.io.arff
import scipy.sparse
from timing import format_seconds, get_data_directory, measure_best_time, print_header, print_row

import wekabridge as wb
from wekabridge.arff import read_columns

MATRIX_SIZE = int(sys.argv[1]) if len(sys.argv) > 1 else 1500


def read_with_liac(path, return_type=arff.DENSE):
    with path.open(encoding="utf-8") as file:
        return arff.load(file, return_type=return_type)


def write_with_liac(path, data):
    with path.open("w", encoding="utf-8") as file:
        arff.dump(data, file)


def compare_times(title, function, baselines, repeats=3):
    duration = measure_best_time(function, repeats)
    baseline_duration, name = min((measure_best_time(baseline, repeats), name) for name, baseline in baselines.items())
    print_row(
        title, format_seconds(duration), name, format_seconds(baseline_duration), f"{baseline_duration / duration:.1f}x"
    )


def compare_write_and_read(title, directory, data, liac_data, return_type=arff.DENSE, with_scipy=True, repeats=3):
    path, liac_path = directory / "wekabridge.arff", directory / "liac.arff"
    writers = {"liac-arff": partial(write_with_liac, liac_path, liac_data)}
    compare_times(f"write {title}", partial(wb.write_arff, path, data), writers, repeats)
    readers = {"liac-arff": partial(read_with_liac, path, return_type)}
    if with_scipy:
        readers["SciPy"] = partial(scipy.io.arff.loadarff, path)
    compare_times(f"read {title}", partial(wb.read_arff, path), readers, repeats)


def build_liac_dataset(matrix, rows):
    return {"relation": "r", "attributes": [(f"x{index}", "NUMERIC") for index in range(matrix.shape[1])], "data": rows}


def main(directory):
    rng = np.random.default_rng(0)
    print_header("Job", "wekabridge", "Best peer", "Its time", "Speed-up")
    square = rng.random((MATRIX_SIZE, MATRIX_SIZE)) ** 4
    compare_write_and_read(
        f"{MATRIX_SIZE:,}-square matrix", directory, square, build_liac_dataset(square, square.tolist())
    )

    clustered_path = directory / "clustered.arff"
    wb.write_arff(
        clustered_path,
        square.round(6),
        labels=[f"cluster{index % 20}" for index in range(MATRIX_SIZE)],
        class_attribute="cluster",
    )
    read_last_column = partial(read_columns, clustered_path, ["cluster"])
    compare_times("read its last column", read_last_column, {"liac-arff": partial(read_with_liac, clustered_path)})

    vectors = scipy.sparse.random(3000, 20_000, 0.005, format="csr", random_state=0)
    compare_write_and_read(
        "sparse 3,000 by 20,000", directory, vectors, build_liac_dataset(vectors, vectors.tocoo()), arff.COO, False
    )

    for name in ("segment-test", "ReutersCorn-test"):
        path = get_data_directory() / "weka-samples" / f"{name}.arff"
        table = wb.read_arff(path)
        title = f"{name} ({len(table)} rows)"
        compare_write_and_read(title, directory, table, read_with_liac(path), with_scipy=not table.pools, repeats=20)

    row_count, mixed_path = 200_000, directory / "mixed.arff"
    columns = {f"n{index}": rng.normal(size=row_count).round(4) for index in range(6)}
    columns |= {f"c{index}": rng.choice(["red", "light blue", "green"], row_count) for index in range(3)}
    wb.convert(columns, mixed_path)
    compare_times(
        "read numbers and labels, 200,000 by 9",
        partial(wb.read_arff, mixed_path),
        {"liac-arff": partial(read_with_liac, mixed_path)},
        2,
    )


if __name__ == "__main__":
    with TemporaryDirectory() as temp_directory:
        main(Path(temp_directory))
