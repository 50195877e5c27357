"""Benchmark text clustering, saved models, filters and WEKA's command line against the script that a user would write.

Usage: features.py [COMMAND...]

A command and its script are each timed as a new process. A script uses scikit-learn, or python-weka-wrapper3 where
the result must be WEKA's. The scikit-learn scripts neither stem nor validate their input, and write no report.
"""

import compileall
import os
import pickle
import re
import shlex
import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir
from pathlib import Path

import numpy as np
import polars as pl
from commands import time_function, write_inputs
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from timing import format_seconds, print_header, print_row

import wekabridge as wb
from wekabridge.java.runtime import find_runtime

REPEATS_BY_ROW_COUNT = {500: 2, 10_000: 1}  # The first repeat fills the caches.
TEXT_MODEL_SCRIPT = """
import pickle, pandas as pd
table = pd.read_csv("texts.csv")
table["cluster"] = pickle.load(open("texts.pickle", "rb")).predict(table.text)
table.to_csv("baseline.csv", index=False)
"""
SPECTRAL_COMMAND = (
    "run texts.csv --method spectral --samples 8 --weighting tfidf,binary --measure cosine --seeds 10 --engine fast "
    "--out out"
)
SPECTRAL_SCRIPT = """
import numpy as np, pandas as pd
from scipy.stats import wilcoxon
from sklearn import cluster, manifold, metrics, neighbors, preprocessing
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
table, rng, records = pd.read_csv("texts.csv"), np.random.default_rng(0), []
counts = CountVectorizer(stop_words="english").fit_transform(table.text)
weightings = {"tfidf": TfidfTransformer().fit_transform(counts), "binary": counts.sign().astype(float)}
for sample in range(8):
    rows = rng.choice(len(table), min(500, len(table) // 2), replace=False)
    labels = table.label.to_numpy()[rows]
    for name, X in weightings.items():
        search = neighbors.NearestNeighbors(n_neighbors=len(rows) // 10, metric="cosine").fit(X[rows])
        graph = search.kneighbors_graph()
        precision = (labels[graph.indices.reshape(len(rows), -1)[:, :10]] == labels[:, None]).mean()
        points = preprocessing.normalize(manifold.spectral_embedding(graph + graph.T, n_components=10))
        for seed in range(10):
            clusters = cluster.KMeans(5, init="random", n_init=1, random_state=seed).fit_predict(points)
            ari = metrics.adjusted_rand_score(labels, clusters)
            records.append((sample, name, ari, metrics.normalized_mutual_info_score(labels, clusters), precision))
runs = pd.DataFrame(records, columns=["sample", "weighting", "ari", "nmi", "precision"])
runs.to_csv("baseline.csv")
means = runs.pivot_table("ari", "sample", "weighting")
print(means.mean(), wilcoxon(means.tfidf, means.binary))
"""
SHOW_SCRIPT = """
from weka.core import serialization
print(serialization.read("j48.model").toString())
"""
FILTER_SCRIPT = """
from weka.filters import Filter
data, discretize = converters.load_any_file("numbers.csv"), Filter("weka.filters.unsupervised.attribute.Discretize")
discretize.inputformat(data)
converters.save_any_file(discretize.filter(data), "baseline.arff")
"""
COMMAND_LINE_SCRIPT = """
from weka.classifiers import Classifier, Evaluation
print(Evaluation.evaluate_model(Classifier("weka.classifiers.trees.J48"), ["-t", "numbers.csv"]))
"""
EM_SCRIPT = """
import csv
from weka.clusterers import Clusterer
from weka.core import serialization
model = Clusterer(jobject=serialization.read("em.model"))
with open("baseline.csv", "w") as file:
    writer = csv.writer(file)
    for row in converters.load_any_file("numbers.arff"):
        probabilities = model.distribution_for_instance(row)
        writer.writerow([*row.values, probabilities.argmax(), *probabilities])
"""
ROC_SCRIPT = """
from matplotlib import pyplot
from weka.classifiers import Classifier, Evaluation
from weka.core.classes import Random
from weka.plot.classifiers import generate_thresholdcurve_data, get_thresholdcurve_data
data, model = converters.load_any_file("numbers.arff", class_index="last"), Classifier("weka.classifiers.trees.J48")
evaluation = Evaluation(data)
evaluation.crossvalidate_model(model, data, 10, Random(1))
model.build_classifier(data)
print(model, evaluation.summary(), evaluation.class_details(), evaluation.matrix())
for index, label in enumerate(data.class_attribute.values):
    curve = generate_thresholdcurve_data(evaluation, index)
    pyplot.plot(*get_thresholdcurve_data(curve, "False Positive Rate", "True Positive Rate"), label=label)
pyplot.legend()
pyplot.savefig("baseline.png")
"""


def wrap_in_jvm(script):
    return f"from weka.core import converters, jvm\njvm.start(logging_level=40)\n{script}\njvm.stop()"


def compare_clusters(*_):
    """The script's centroids are those of wekabridge's clusters, but over its own terms and weights."""
    clusters, expected = (pl.read_csv(path)["cluster"] for path in ("out/p.csv", "baseline.csv"))
    return f"{(clusters == expected).mean():.1%} of rows"


def compare_descriptions(output, expected):
    return output.strip() == expected.strip()


def compare_filtered_files(*_):
    return wb.read_arff("out/n.arff").to_polars().rows() == wb.read_arff("baseline.arff").to_polars().rows()


def compare_reports(output, expected):
    return re.sub("Time taken.*", "", output).split() == re.sub("Time taken.*", "", expected).split()


def compare_probabilities(*_):
    probabilities, expected = pl.read_csv("out/p.csv"), pl.read_csv("baseline.csv", has_header=False)
    return np.array_equal(probabilities[:, -5:].to_numpy(), expected[:, -5:].to_numpy())


def compare_confusion_matrices(output, expected):
    matrix = [row.split() for row in re.findall(r"^([ \d]+)\| +\w = kind\d", expected, re.M)]
    return matrix == [row.replace(",", "").split() for row in re.findall(r"^ *kind\d([ \d,]+)$", output, re.M)]


# title -> (command, baseline script, function that compares the results, given both standard outputs)
BENCHMARKS = {
    "`predict` with a text model": (
        "predict texts.model texts.csv --out out/p.csv",
        TEXT_MODEL_SCRIPT,
        compare_clusters,
    ),
    "`run --method spectral`, 8 samples x 2 weightings": (SPECTRAL_COMMAND, SPECTRAL_SCRIPT, None),
    "The same with `--no-report`": (f"{SPECTRAL_COMMAND} --no-report", SPECTRAL_SCRIPT, None),
    "`show`": ("show j48.model", wrap_in_jvm(SHOW_SCRIPT), compare_descriptions),
    "`convert --filter Discretize`": (
        "convert numbers.csv out/n.arff --filter unsupervised.attribute.Discretize",
        wrap_in_jvm(FILTER_SCRIPT),
        compare_filtered_files,
    ),
    "`weka J48` on a CSV file": (
        "weka --label-order appearance J48 -t numbers.csv",
        wrap_in_jvm(COMMAND_LINE_SCRIPT),
        compare_reports,
    ),
    "`predict` with EM's probabilities": (
        "predict em.model numbers.arff --out out/p.csv",
        wrap_in_jvm(EM_SCRIPT),
        compare_probabilities,
    ),
    "`classify --plot` with J48": (
        "classify numbers.arff --classifier J48 --plot out/roc.png",
        wrap_in_jvm(ROC_SCRIPT),
        compare_confusion_matrices,
    ),
}


def write_models():
    wb.cluster("numbers.arff", 5, clusterer="EM", seeds=1, save="em.model")
    clusters = wb.cluster("texts.csv", 5, seeds=10, engine="fast", save="texts.model").clusters
    vectoriser = TfidfVectorizer(stop_words="english", sublinear_tf=True, min_df=3, max_df=0.5)
    pipeline = make_pipeline(vectoriser, NearestCentroid())
    pipeline.fit(pl.read_csv("texts.csv")["text"], [f"cluster{index + 1}" for index in clusters])
    Path("texts.pickle").write_bytes(pickle.dumps(pipeline))


def measure_process(arguments, environment, repeats):
    """Return the best duration in seconds, and the standard output."""
    command, outputs = [sys.executable, *arguments], []
    duration = time_function(
        lambda: outputs.append(subprocess.run(command, env=environment, capture_output=True, check=True).stdout),
        repeats,
    )
    return duration, outputs[-1].decode()


def run_benchmark(title, row_count):
    command, script, compare_results = BENCHMARKS[title]
    repeats = REPEATS_BY_ROW_COUNT[row_count]
    baseline_duration, expected = measure_process(["-c", script], find_runtime().build_environment(), repeats)
    duration, output = measure_process(["-m", "wekabridge", *shlex.split(command)], os.environ, repeats)
    agreement = compare_results(output, expected) if compare_results else "not comparable"
    assert agreement, f"{command} differs from its script."
    durations = map(format_seconds, (baseline_duration, duration))
    ratio = f"{baseline_duration / duration:.1f}x"
    print_row(title, f"{row_count:,}", *durations, ratio, "yes" if agreement is True else agreement)


def main(commands):
    warnings.simplefilter("ignore")
    compileall.compile_dir(Path(wb.__file__).parent, quiet=1)  # as pip does on installation
    print_header("Feature", "Rows", "Script", "wekabridge", "Speed-up", "Same result")
    for row_count in REPEATS_BY_ROW_COUNT:
        with tempfile.TemporaryDirectory() as directory, chdir(directory):
            write_inputs(row_count)
            write_models()
            for title, (command, *_) in BENCHMARKS.items():
                if not commands or command.split()[0] in commands:
                    run_benchmark(title, row_count)


if __name__ == "__main__":
    main(sys.argv[1:])
