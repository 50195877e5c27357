"""Comparing descriptions and graphs with those of WEKA's command line."""

import json
from pathlib import Path

import pytest

import wekabridge as wb
from tests.classification.conftest import plants, plants_file, run_command, run_weka

__all__ = ["plants", "plants_file", "run_command", "run_weka"]

pytestmark = [pytest.mark.weka, pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.LeftOutWarning")]

TESTS = Path(__file__).parents[1]
J48, DISCRETIZE = "weka.classifiers.trees.J48", "weka.filters.supervised.attribute.Discretize"


def parse_description(output):
    return output.partition("(full training set) ===")[2].partition("Time taken")[0].strip("\n")


@pytest.mark.parametrize(
    "arguments",
    [
        ["functions.SMO", "-M"],
        ["meta.AttributeSelectedClassifier"],
        ["meta.CVParameterSelection", "-P", "C 0.1 0.4 2", "-X", "2", "-W", J48],
        ["meta.FilteredClassifier"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_description_matches_weka(run_weka, run_command, plants_file, tmp_path, arguments):
    name, *options = arguments
    output = run_weka(f"weka.classifiers.{name}", "-t", plants_file, "-no-cv", "-d", tmp_path / "w.model", *options)
    expected = parse_description(output)
    classifier = " ".join([name, *(f'"{option}"' if " " in option else option for option in options)])
    printed = run_command("classify", plants_file, "--classifier", classifier, "--folds", 2, "--save", "m.model")
    assert printed.partition("\n\nTested by")[0] == expected
    assert run_command("show", "m.model") == run_command("show", "w.model") == expected + "\n"


def test_graph_matches_weka(run_weka, run_command, plants_file, tmp_path):
    model = wb.train(plants_file, "J48", save=tmp_path / "m.model")
    expected = run_weka(J48, "-t", plants_file, "-g").strip()
    assert run_command("show", "m.model", "--dot").strip() == model.to_dot().strip() == expected
    assert json.loads(run_command("show", "m.model", "--json")) == {"description": str(model)}


def test_added_wrapper_is_reduced_to_its_filter(run_weka, plants_file):
    output = run_weka("weka.classifiers.meta.FilteredClassifier", "-t", plants_file, "-no-cv", "-F", DISCRETIZE)
    model = wb.train(plants_file, "J48", filters=DISCRETIZE)
    first_line, _, description = str(model).partition("\n\n")
    assert first_line.startswith(f"Filter: {DISCRETIZE} -R first-last")
    assert description == parse_description(output).partition("Classifier Model\n")[2]
    assert str(model) == wb.cross_validate(plants_file, "J48", filters=DISCRETIZE, folds=2, describe=True).description
    assert model.to_dot().startswith("digraph")


@pytest.mark.parametrize("classifier", ["NaiveBayes", "BayesNet", "CVParameterSelection"])
def test_model_without_dot_graph_raises(plants_file, raises, classifier):
    with raises(wb.InputError, parameter="model"):
        wb.train(plants_file, classifier).to_dot()


def test_clusterer_description_lacks_only_initial_rows(run_weka, tmp_path):
    path = TESTS / "models" / "inputs" / "people.arff"
    wb.cluster(path, 2, seeds=1, save=tmp_path / "m.model")
    wb.write_arff(features := tmp_path / "features.arff", wb.read_arff(path).select(["age", "income"]))
    output = run_weka("weka.clusterers.SimpleKMeans", "-t", features, "-S", 1).partition("=== Clustering stats")[0]
    expected = [line for line in output.strip().splitlines() if not line.startswith(("Cluster 0:", "Cluster 1:"))]
    description = str(wb.load_model(tmp_path / "m.model"))
    assert description.splitlines() == expected[expected.index("kMeans") :]


def test_clusterer_wrappers_are_reduced_to_their_filters(tmp_path):
    path = TESTS / "models" / "inputs" / "people.arff"
    wb.cluster(path, 2, seeds=1, filters=["Normalize", "Center"], save=tmp_path / "m.model")
    first, second, title = str(wb.load_model(tmp_path / "m.model")).split("\n\n")[:3]
    assert ("Normalize" in first, "Center" in second, title) == (True, True, "kMeans\n======")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("table.model", "J48 pruned tree"),
        ("text.model", "The independent probability"),
        ("clusterer.model.gz", "kMeans"),
    ],
)
def test_format_1_model_has_description(name, expected):
    assert str(wb.load_model(TESTS / "stored" / "models-1" / name)).startswith(expected)
