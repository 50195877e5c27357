"""Model-written inputs on which labels were misaligned, or the class or an id was used as a feature."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import wekabridge as wb
from wekabridge.arff.row_labels import write_sidecar_labels
from wekabridge.datasets.loading import load_dataset
from wekabridge.datasets.options import FEATURES, ColumnRoles
from wekabridge.java.runtime import find_runtime
from wekabridge.utils.errors import AmbiguityError, InputError, LeftOutWarning, ParameterError

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.LeftOutWarning")

INPUTS = Path(__file__).parent / "inputs"


def load_features(source, class_attribute=None, **roles):
    return load_dataset(source, None, ColumnRoles(class_attribute, **roles), FEATURES)


def cluster_once(data, *arguments, **options):
    return wb.cluster(data, *arguments, seeds=1, engine="fast", **options)


def get_purity(result):
    return result.runs["purity"][0]


def run_weka_filter(source, target, name, *options):
    runtime = find_runtime()
    command = [runtime.java, "-cp", runtime.jar, f"weka.filters.unsupervised.{name}", *options]
    subprocess.run(
        [*command, "-i", source, "-o", target], env=runtime.build_environment(), capture_output=True, check=True
    )
    return target


@pytest.mark.weka
@pytest.mark.parametrize("engine", ["bridge", "command"])
def test_cluster_preserves_row_order_with_canopy(engine):
    assert (
        get_purity(wb.cluster(INPUTS / "canopy-order/blobs.arff", clusterer="Canopy -M", seeds=1, engine=engine)) == 1
    )


@pytest.mark.weka
@pytest.mark.requires_bash
def test_batch_preserves_row_order_with_canopy(tmp_path):
    wb.write_batch(INPUTS / "canopy-order/blobs.arff", out=tmp_path / "job", clusterers=["Canopy -M"], seeds=1)
    subprocess.run(["bash", tmp_path / "job/run.sh"], capture_output=True, check=True)
    assert get_purity(wb.collect(tmp_path / "job", report=False)) == 1


@pytest.mark.weka
def test_rows_shuffled_by_canopy_are_not_matched_by_position(raises, tmp_path):
    blobs = wb.read_arff(INPUTS / "canopy-order/blobs.arff")
    wb.write_arff(tmp_path / "b.arff", blobs.drop("class"))
    output = run_weka_filter(
        tmp_path / "b.arff", tmp_path / "o.arff", "attribute.AddCluster", "-W", "weka.clusterers.Canopy -M"
    )
    with raises(AmbiguityError, match="Canopy", answers=[("match_by", "position")]):
        wb.score(output, labels=blobs.column("class"))


def test_overflowing_values_are_rejected(raises, tmp_path):
    wb.write_arff(tmp_path / "d.arff", np.array([[1.7e308], [1.6e308], [0], [1]]), labels=list("aabb"))
    for call in (wb.cluster, lambda path: wb.write_batch(path, out=tmp_path / "job")):
        with raises(wb.WekabridgeError, match="infinite"):
            call(tmp_path / "d.arff")


@pytest.mark.parametrize(("data", "labels"), [("d", "l"), ("d2", "l2"), ("d", "l3"), ("d2", "l"), ("d", "l2")])
def test_labels_are_matched_by_id(tmp_path, data, labels):
    data, labels = INPUTS / f"labels-by-id/{data}.arff", INPUTS / f"labels-by-id/{labels}.csv"
    for out in (tmp_path / "o.arff", tmp_path / "o.csv"):
        assert get_purity(cluster_once(data, labels=labels, out=out)) == 1
        assert get_purity(wb.score(out, labels=labels)) == 1


def test_mismatched_ids_are_rejected(raises):
    data, labels = INPUTS / "labels-by-id/d.arff", INPUTS / "labels-by-id/l4.csv"
    with raises(InputError, match="'4'", parameter="labels"):
        cluster_once(data, labels=labels)
    assert get_purity(cluster_once(data, labels=labels, match_by="position")) == 0.5


@pytest.mark.parametrize(
    ("key", "labels"),
    [
        ("gene", "gene,label\nc,low\na,low\nd,high\nb,high\nz,other\n"),
        ("gene", "id,class\nc,low\na,low\nd,high\nb,high\n"),
        ("id", "sample,label\nc,low\na,low\nd,high\nb,high\n"),
        ("id", ",id,label\n0,c,low\n1,a,low\n2,d,high\n3,b,high\n"),
    ],
)
def test_id_columns_with_different_names_are_matched(tmp_path, key, labels):
    (tmp_path / "d.csv").write_text(f"{key},x\na,0\nb,9\nc,0.5\nd,8\n")
    (tmp_path / "l.csv").write_text(labels)
    assert load_features(tmp_path / "d.csv", labels=tmp_path / "l.csv").labels == ["low", "high"] * 2


def test_id_column_with_generic_name_is_not_ignored(raises):
    data, ids = {"sample": [11, 12, 13, 14], "x": [0, 9, 0.5, 8]}, [11, 13, 12, 14]
    labels = ["low", "low", "high", "high"]
    with raises(AmbiguityError, answers=[("id_column", "sample"), ("match_by", "position")]):
        load_features(data, labels=dict(zip(ids, labels, strict=True)))
    with raises(InputError, match="'14'", parameter="labels"):
        load_features(data, labels=pl.DataFrame({"sample": [*ids[:3], 44], "label": labels}))
    dataset = load_features(data, labels=pl.DataFrame({"sample": ids, "label": labels}))
    assert (dataset.labels, dataset.features.names) == (["low", "high"] * 2, ["x"])


def test_mapping_is_not_matched_by_position_to_rows_without_ids(raises):
    rows, labels = np.array([[0.0], [9]]), {"second": "high", "first": "low"}
    with raises(AmbiguityError, answers=[("match_by", "position")]):
        load_features(rows, labels=labels)
    with raises(AmbiguityError):
        wb.Vectors(rows + 1, labels=labels)
    assert load_features(rows, labels=labels, match_by="position").labels == ["high", "low"]
    assert load_features(rows, labels={0: "low", 1: "high"}).labels == ["low", "high"]


def test_unsorted_row_numbers_raise_question(raises):
    rows, labels = np.array([[0.0], [9], [0], [9]]), INPUTS / "labels-by-id/l.csv"
    with raises(AmbiguityError, answers=[("match_by", "id"), ("match_by", "position")]):
        cluster_once(rows, labels=labels)
    assert get_purity(cluster_once(rows, labels=labels, match_by="id")) == 1


@pytest.mark.weka
def test_reordered_matrix_is_rejected(raises, tmp_path):
    labels = wb.export("sample", tmp_path / "m.arff").labels
    run_weka_filter(tmp_path / "m.arff", tmp_path / "randomized.arff", "instance.Randomize")
    header, _, rows = (tmp_path / "m.arff").read_text().partition("@data\n")
    (tmp_path / "sorted.arff").write_text(header + "@data\n" + "".join(sorted(rows.splitlines(True))))
    for name in ("randomized.arff", "sorted.arff"):
        with raises(InputError, match="reordered", parameter="labels"):
            cluster_once(tmp_path / name, labels=labels)
    shutil.copy(tmp_path / "randomized.arff", tmp_path / "m.arff")
    with raises(InputError, match="reordered", parameter="labels"):
        cluster_once(tmp_path / "m.arff")


def test_stale_sidecar_is_not_used(tmp_path):
    wb.export(INPUTS / "side-files/a.csv", tmp_path / "data.arff", "vectors", with_class=False)
    assert cluster_once(tmp_path / "data.arff").labels == ["bread", "bread", "coffee", "coffee"]
    wb.convert(INPUTS / "side-files/b.csv", tmp_path / "data.arff")
    with pytest.warns(LeftOutWarning, match=r"data\.labels\.csv"):
        assert cluster_once(tmp_path / "data.arff", 2).labels is None


def test_format_1_sidecar_is_read():
    stored = Path(__file__).parent.parent / "stored/results-1/arff"
    sidecar = pl.read_csv(stored / "q01-cosine.labels.csv", infer_schema=False)
    dataset = load_features(stored / "q01-cosine.arff")
    assert (dataset.ids, dataset.labels) == (sidecar["id"].to_list(), sidecar["label"].to_list())


@pytest.mark.parametrize("name", ["data.arff", "data.csv"])
def test_only_unmodified_sidecar_is_overwritten(tmp_path, monkeypatch, name):
    monkeypatch.setenv("WEKABRIDGE_CACHE", str(tmp_path / "cache"))
    labels = wb.export(INPUTS / "side-files/a.csv", tmp_path / name, "vectors").labels
    wb.export("sample", tmp_path / name, "vectors")
    for content in (labels.read_text().replace("\n", "\nextra,mine\n", 1), "id,label\n1,a\n2,b\n", "notes"):
        labels.write_text(content)
        with pytest.raises(wb.WekabridgeError, match="overwrit"):
            write_sidecar_labels(tmp_path / name, ["1"], ["a"])
        with pytest.raises(wb.WekabridgeError, match="overwrit"):
            wb.export("sample", tmp_path / name, "vectors")
        assert labels.read_text() == content


@pytest.mark.parametrize("out", ["o.arff", "o.csv"])
def test_class_named_cluster_is_kept_and_not_scored_against_itself(tmp_path, out):
    data = INPUTS / "class-named-cluster/d.arff"
    assert get_purity(cluster_once(data, class_attribute="cluster", out=tmp_path / out)) == 0.5
    result = wb.score(tmp_path / out, class_attribute="cluster")
    assert (result.labels, get_purity(result)) == (list("abab"), 0.5)
    for output, name in ((data, "cluster"), (tmp_path / out, "cluster_")):
        with pytest.raises(wb.WekabridgeError, match="against itself"):
            wb.score(output, class_attribute=name)


def test_short_codes_stay_distinct():
    result = wb.score(INPUTS / "label-spellings/clustered.arff", labels=INPUTS / "label-spellings/genotypes.txt")
    assert result.table()["class"].to_list() == ["AA", "Aa", "BB", "aa"]


def test_missing_markers_are_not_labels(raises, tmp_path):
    data = INPUTS / "missing-markers/d.arff"
    result = cluster_once(data, labels=INPUTS / "missing-markers/l.csv")
    assert (result.labels, result.runs["clusters"][0]) == (["low", None, "low", "high", None, "high"], 2)
    (tmp_path / "l.txt").write_text('\na\n?\n"?"\nN/A\nNaN\n')
    assert load_features(data, labels=tmp_path / "l.txt").labels == [None, "a", None, "?", None, None]
    (tmp_path / "l.txt").write_text("DE\nNA\nFR\nDE\nNA\nFR\n")
    with raises(AmbiguityError, parameter="missing"):
        load_features(data, labels=tmp_path / "l.txt")


@pytest.mark.parametrize(
    ("name", "alternative", "answer", "features"),
    [
        ("votes.csv", ("class_attribute", "q3"), {"class_attribute": "Class"}, ["q1", "q2", "q3"]),
        ("scans.arff", ("class_attribute", "diagnosis"), {"class_attribute": "diagnosis"}, ["f1", "f2", "f3"]),
        ("tags.arff", ("class_attribute", "loud"), {"class_attribute": "calm"}, ["f1", "f2"]),
        ("twin.csv", ("keep", ["y"]), {"class_attribute": "species", "ignore": "y"}, ["x"]),
    ],
)
def test_ambiguous_class_raises_question(name, alternative, answer, features):
    with pytest.raises(AmbiguityError) as question:
        load_features(INPUTS / "class-choice" / name, "species" if name == "twin.csv" else None)
    assert alternative in question.value.answers
    assert load_features(INPUTS / "class-choice" / name, **answer).features.names == features


@pytest.mark.parametrize(
    ("name", "options", "features"),
    [
        ("class-choice/shoppers.arff", {}, ["Genre", "age", "spend"]),
        ("id-choice/pets.arff", {}, ["mass"]),
        ("id-choice/pets.arff", {"keep": "IDNumber"}, ["IDNumber", "mass"]),
        ("id-choice/pets.arff", {"id_column": "none"}, ["IDNumber", "name", "mass"]),
        ("id-choice/gap.csv", {}, ["x", "y"]),
        ("id-choice/air.arff", {}, ["NO", "temp"]),
        ("id-choice/air.arff", {"id_column": "NO"}, ["temp"]),
    ],
)
def test_ids_are_excluded_and_measurements_are_kept(name, options, features):
    assert load_features(INPUTS / name, **options).features.names == features


def test_match_by_id_requires_ids_for_exported_file(raises, tmp_path):
    path = wb.export(INPUTS / "side-files/a.csv", tmp_path / "v.arff", "vectors").path
    labels = pl.DataFrame({"batch": list("ppqq"), "label": list("abab")})
    with raises(ParameterError, parameter="match_by"):
        load_features(path, labels=labels, match_by="id")
