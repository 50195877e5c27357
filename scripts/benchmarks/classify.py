"""Benchmark `classify` against WEKA's command line and a python-weka-wrapper3 loop, each as whole processes.

python scripts/benchmarks/classify.py [ROWS [REPEATS]]
python scripts/benchmarks/classify.py startup [FILES [REPEATS]]
"""

import compileall
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
from timing import format_seconds, get_corpus_archive, print_header, print_row

import wekabridge as wb
from wekabridge.java.class_archive import get_archive_path
from wekabridge.java.heap import estimate_classifier_heap
from wekabridge.java.runtime import JVM_OPTIONS, find_runtime

BASELINE_SCRIPT = """
import logging, sys
import weka.core.jvm as jvm
from weka.classifiers import Classifier, Evaluation
from weka.core.classes import Random
from weka.core.converters import load_any_file

jvm.start(logging_level=logging.ERROR)
data, accuracies = load_any_file(sys.argv[1], class_index="last"), []
for seed in range(1, int(sys.argv[3]) + 1):
    evaluation = Evaluation(data)
    evaluation.crossvalidate_model(Classifier(sys.argv[2], options=sys.argv[4:]), data, 10, Random(seed))
    accuracies.append(evaluation.percent_correct / 100)
print(sum(accuracies) / len(accuracies))
jvm.stop()
"""
CLASSIFIERS = ("functions.MultilayerPerceptron", "trees.RandomForest")


def time_python_process(*arguments):
    """Return the duration in seconds of one Python process, and its parsed JSON output."""
    start = time.perf_counter()
    environment = find_runtime().build_environment()
    process = subprocess.run([sys.executable, *map(str, arguments)], env=environment, capture_output=True, check=True)
    return time.perf_counter() - start, json.loads(process.stdout)


def benchmark_numeric_data(row_count=300, repeats=10):
    rng = np.random.default_rng(0)
    classes = rng.integers(4, size=row_count)
    points = rng.normal(size=(4, 12))[classes] + 2 * rng.normal(size=(row_count, 12))
    print_header(
        f"{repeats} x 10 cross-validation, {row_count:,} rows", "Wrapper loop", "`wekabridge classify`", "Ratio"
    )
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "points.arff")
        wb.write_arff(path, points.round(4), labels=[f"c{label}" for label in classes])
        for name in (f"weka.classifiers.{classifier}" for classifier in CLASSIFIERS):
            baseline_duration, expected_accuracy = time_python_process("-c", BASELINE_SCRIPT, path, name, repeats)
            duration, result = time_python_process(
                "-m", "wekabridge", "classify", path, "--classifier", name, "--repeats", repeats, "--json"
            )
            assert abs(result["summary"][0]["accuracy"] - expected_accuracy) < 1e-12
            print_row(
                name.rpartition(".")[2],
                format_seconds(baseline_duration),
                format_seconds(duration),
                f"{baseline_duration / duration:.2f}x",
            )


def benchmark_text_data():
    """Both implementations fit the vocabulary in every fold, from the same tokens."""
    print_header(
        "10-fold NaiveBayesMultinomial", "Wrapper loop with StringToWordVector", "`wekabridge classify`", "Ratio"
    )
    with tempfile.TemporaryDirectory() as directory:
        path, classifier = Path(directory, "r8.arff"), "weka.classifiers.bayes.NaiveBayesMultinomial"
        wb.export(wb.load_corpus(get_corpus_archive("r8"), include="*stemmed*"), path, "text")
        vectoriser = "weka.filters.unsupervised.attribute.StringToWordVector -C -W 1000000"
        baseline_options = "weka.classifiers.meta.FilteredClassifier", 1, "-F", vectoriser, "-W", classifier
        baseline_duration, _ = time_python_process("-c", BASELINE_SCRIPT, path, *baseline_options)
        options = "--classifier", classifier, "--no-stem", "--stop-words", "none", "--json"
        duration, _ = time_python_process("-m", "wekabridge", "classify", path, *options)
        print_row(
            "R8", format_seconds(baseline_duration), format_seconds(duration), f"{baseline_duration / duration:.2f}x"
        )


def write_small_files(directory, file_count):
    """Write tables of 100 to 600 rows, 4 to 20 features and 2 to 5 overlapping classes."""
    rng, paths = np.random.default_rng(24), [directory / f"table{index}.arff" for index in range(file_count)]
    for path in paths:
        row_count, column_count, class_count = rng.integers((100, 4, 2), (601, 21, 6))
        classes = rng.integers(class_count, size=row_count)
        points = rng.normal(size=(class_count, column_count))[classes] + rng.normal(size=(row_count, column_count))
        wb.write_arff(path, points.round(3), labels=[f"c{label}" for label in classes])
    return paths


def time_java_commands(paths):
    """Return the duration in seconds of one J48 command for each file, and the cross-validated accuracies."""
    runtime = find_runtime()
    command = [runtime.java, JVM_OPTIONS[0], "-classpath", runtime.joined_class_path, "weka.classifiers.trees.J48"]
    options = {"env": runtime.build_environment(), "stderr": subprocess.DEVNULL, "text": True}
    start = time.perf_counter()
    outputs = [subprocess.check_output([*command, "-t", path], **options) for path in paths]
    duration = time.perf_counter() - start
    return duration, [float(re.findall(r"Correctly Classified.* ([\d.]+) +%", output)[-1]) / 100 for output in outputs]


def time_classify_command(paths):
    duration, result = time_python_process("-m", "wekabridge", "classify", *paths, "--classifier", "J48", "--json")
    return duration, [row["accuracy"] for row in result["summary"]]


def compare_commands(label, file_groups):
    """Alternate the two commands on each group of files, and print the medians."""
    durations = []
    for paths in file_groups:
        (baseline_duration, expected), (duration, actual) = time_java_commands(paths), time_classify_command(paths)
        np.testing.assert_allclose(actual, expected, atol=1e-6)
        durations.append((baseline_duration, duration))
    baseline_duration, duration = map(statistics.median, zip(*durations, strict=True))
    print_row(label, format_seconds(baseline_duration), format_seconds(duration), f"{duration / baseline_duration:.2f}")


def benchmark_startup(file_count=20, repeats=3):
    compileall.compile_dir(Path(wb.__file__).parent, quiet=1)  # as an installer does
    java_homes = [""] + [str(Path(java).resolve().parents[1]) for java in [shutil.which("java")] if java]
    print_header("J48, 10 folds", "`java` commands", "`wekabridge classify`", "Time relative to `java`")
    with tempfile.TemporaryDirectory() as directory, mock.patch.dict(os.environ, WEKABRIDGE_CACHE=directory):
        paths = write_small_files(Path(directory), file_count)
        for java_home in java_homes:
            os.environ["JAVA_HOME"] = java_home
            runtime = find_runtime().select_packages(())
            label = f"{'System' if java_home else 'Bundled'} Java {runtime.java_version}"
            time_java_commands(paths[:1])  # WEKA's first run creates its home directory.
            compare_commands(f"{label}, first run with an empty cache", [paths[:1]])
            archive, deadline = get_archive_path(runtime, estimate_classifier_heap()), time.monotonic() + 120
            while archive and not archive.exists():
                assert time.monotonic() < deadline, "The class archive was not built."
                time.sleep(0.5)
            compare_commands(f"{label}, one file", [[path] for path in paths])
            compare_commands(f"{label}, {file_count} files", [paths] * repeats)


if __name__ == "__main__":
    if sys.argv[1:2] == ["startup"]:
        benchmark_startup(*map(int, sys.argv[2:]))
    else:
        benchmark_numeric_data(*map(int, sys.argv[1:]))
        benchmark_text_data()
        benchmark_startup()
