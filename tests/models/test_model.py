import gzip
import re
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import wekabridge as wb
from wekabridge.java import bridge
from wekabridge.java.packages import list_classes
from wekabridge.java.runtime import find_runtime
from wekabridge.java.task_types import Learner

INPUTS, STORED_MODELS = Path(__file__).with_name("inputs"), Path(__file__).parents[1] / "stored" / "models-1"
TEXT_CLASSIFIER = "weka.classifiers.bayes.NaiveBayesMultinomialText"
ROWS = pl.DataFrame({"x": [0.0, 5.0], "y": [1.5, 1.5]})
REQUIRED_OPTIONS = {
    "weka.classifiers.meta.MultiClassClassifierUpdateable": " -W weka.classifiers.functions.SGD",
    "weka.classifiers.meta.CostSensitiveClassifier": ' -cost-matrix "[0 1; 1 0]"',
}

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.LeftOutWarning")


@pytest.mark.weka
def test_format_1_models_load():
    assert wb.predict(STORED_MODELS / "table.model", ROWS)["predicted"].to_list() == ["low", "high"]
    assert wb.predict(STORED_MODELS / "clusterer.model.gz", ROWS)["cluster"].to_list() == ["cluster2", "cluster1"]
    probabilities = wb.predict(STORED_MODELS / "text.model", ["a comet", "the oven"])["probability_sky"]
    assert probabilities.to_list() == pytest.approx([2 / 3, 1 / 4])


@pytest.mark.weka
def test_later_format_is_rejected(plants):
    contents = wb.train(plants, "ZeroR").contents.replace(b'"format": 2', b'"format": 3')
    with pytest.raises(wb.WekabridgeError, match="format 3"):
        wb.predict(wb.Model(contents), plants)


@pytest.mark.weka
@pytest.mark.parametrize(
    ("classifier", "filters"),
    [
        (TEXT_CLASSIFIER, ()),
        ("SGDText", ()),
        (f"Bagging -W {TEXT_CLASSIFIER}", ()),
        (f"Vote -B {TEXT_CLASSIFIER}", "AllFilter"),
        (f"{TEXT_CLASSIFIER} -tokenizer weka.core.tokenizers.CharacterNGramTokenizer", ()),
        ("J48", ("AddExpression -E 1", "StringToWordVector")),
        ("IBk", "StringToWordVector"),
    ],
)
def test_model_contains_no_training_text(classifier, filters):
    path = INPUTS / "tickets.csv"
    model = wb.train(path, classifier, filters=filters)
    assert b"account holder" not in model.contents
    assert "account holder" not in str(model)
    expected = wb.evaluate(path, classifier, filters=filters, test=path).predictions["predicted"]
    assert wb.predict(model, path)["predicted"].to_list() == expected.to_list()


@pytest.mark.weka
def test_model_contains_no_relational_value(tmp_path):
    header = "@relation r\n@attribute bag relational\n@attribute note string\n@end bag\n@attribute class {a,b}\n@data\n"
    (path := tmp_path / "bags.arff").write_text(header + '"secret1",a\n"secret2",b\n')
    assert b"secret" not in bridge.run_task(
        "classifying.train_model", Learner("ZeroR", ("AllFilter",)), str(path), 1, ""
    )


@pytest.mark.weka
def test_weka_loads_text_model(run_weka, tmp_path):
    wb.write_arff(path := tmp_path / "t.arff", pl.read_csv(INPUTS / "tickets.csv").cast({"label": pl.Categorical}))
    wb.train(path, TEXT_CLASSIFIER, save=tmp_path / "m.model")
    output = run_weka(TEXT_CLASSIFIER, "-l", tmp_path / "m.model", "-T", path)
    assert "Correctly Classified Instances 24 " in " ".join(output.split())


@pytest.mark.weka
def test_clusterer_contains_no_excluded_value(run_weka, tmp_path):
    path, model = INPUTS / "people.arff", tmp_path / "m.model"
    clusters = wb.cluster(path, 2, seeds=1, save=model).clusters
    assert b"Person-" not in model.read_bytes()
    assert wb.predict(model, path)["cluster"].to_list() == [f"cluster{index + 1}" for index in clusters]
    output = run_weka("weka.clusterers.SimpleKMeans", "-l", model, "-T", path, "-p", 0)
    assert [int(line.split()[1]) for line in output.strip().splitlines()] == clusters.tolist()


@pytest.mark.weka
@pytest.mark.parametrize(("classifier", "expected"), [("IBk", True), ("SMO -M", False), ("RandomForest -I 3", False)])
def test_saving_warns_of_training_rows(plants, tmp_path, classifier, expected):
    with warnings.catch_warnings(record=True, action="always", category=wb.WekabridgeWarning) as caught:
        wb.train(plants, classifier, save=tmp_path / "m.model")
    assert any("training rows" in str(warning.message) for warning in caught) == expected


@pytest.mark.weka
def test_deserialization_filter_accepts_every_core_scheme(tmp_path):
    rows = "".join(f"{index % 5},{index},{'ab'[index % 2]}\n" for index in range(20))
    header = "@relation r\n@attribute x numeric\n@attribute y numeric\n@attribute class {a,b}\n@data\n"
    (nominal := tmp_path / "nominal.arff").write_text(header + rows)
    (numeric := tmp_path / "numeric.arff").write_text(
        header.replace("{a,b}", "numeric") + rows.replace("a", "0").replace("b", "1")
    )
    loaded = set()
    for name in list_classes(find_runtime().jar):
        if name.startswith("weka.clusterers."):
            calls = [(numeric, "clustering.build_model", name, str(numeric), [], -1, "")]
        elif re.fullmatch(r"weka\.classifiers\.(bayes|functions|lazy|meta|misc|rules|trees)\.\w+", name):
            calls = [
                (path, "classifying.train_model", Learner(name + REQUIRED_OPTIONS.get(name, "")), str(path), 2, "")
                for path in (nominal, numeric)
            ]
        else:
            continue
        for path, *arguments in calls:
            try:
                contents = bridge.run_task(*arguments)
            except wb.WekabridgeError:
                continue  # It is not a scheme, or does not handle this class type.
            assert len(bridge.run_task("predicting.predict_file", contents, name, str(path))) == 20
            loaded.add(name)
            break
    assert len(loaded) == 63  # all but SerializedClassifier, which only wraps another model file


@pytest.mark.weka
def test_deep_model_loads(tmp_path):
    rows, labels = np.arange(1200.0)[:, None] + 0.5, ["a", "b"] * 600  # Each split separates one row.
    wb.train(rows, "RandomTree", labels=labels, save=tmp_path / "m.model.gz")
    assert wb.predict(tmp_path / "m.model.gz", rows)["predicted"].to_list() == labels
    model = wb.load_model(tmp_path / "m.model.gz")
    assert model.to_dot().count("->") + 1 == int(str(model).split()[-1]) == 2399


def serialize_class_descriptor(name, serial_version):
    return b"\x72" + len(name).to_bytes(2) + name + serial_version.to_bytes(8, signed=True) + b"\x02\0\0\x78\x70"


@pytest.mark.weka
@pytest.mark.parametrize(
    ("suffix", "pattern"),
    [
        (b"\x73" + serialize_class_descriptor(b"java.awt.Point", -5276940640259749850) + bytes(8), "java.awt.Point"),
        (b"\x75" + serialize_class_descriptor(b"[D", 0) + (10**8).to_bytes(4), "100,000,000"),
    ],
    ids=["class", "array"],
)
def test_deserialization_filter_rejects_appended_object(suffix, pattern):
    with pytest.raises(wb.WekabridgeError, match=pattern):
        wb.predict(wb.Model((STORED_MODELS / "table.model").read_bytes() + suffix), ROWS)


@pytest.mark.slow
@pytest.mark.parametrize(("prefix", "pattern"), [(b"", "not a WEKA model"), (b"\xac\xed\0\5", "expands to")])
def test_gzip_of_zeros_is_rejected(tmp_path, prefix, pattern):
    (tmp_path / "m.model.gz").write_bytes(gzip.compress(prefix) + gzip.compress(bytes(1 << 24)) * 256)
    with pytest.raises(wb.WekabridgeError, match=pattern):
        wb.predict(tmp_path / "m.model.gz", ROWS)
