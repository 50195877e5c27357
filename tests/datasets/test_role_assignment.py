"""Labels must be aligned with their rows, and neither labels nor ids may be used as features."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import wekabridge as wb
from wekabridge.datasets.loading import load_dataset
from wekabridge.datasets.options import FEATURES, ColumnRoles
from wekabridge.utils.errors import AmbiguityError, ChangedWarning, InputError, LeftOutWarning, ParameterError

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.LeftOutWarning")

ROW_COUNT = 40
RANDOM = np.random.default_rng(0)
LABELS = ["west", "east"] * (ROW_COUNT // 2)
COLUMNS = {
    "numbers": RANDOM.random(ROW_COUNT),
    "counter": np.arange(ROW_COUNT) + 1,
    "scattered": RANDOM.permutation(1000)[:ROW_COUNT],
    "code": np.arange(ROW_COUNT) % 2,
    "kinds": LABELS,
    "other words": ["p", "q", "r", "s"] * (ROW_COUNT // 4),
}
NO_CLASS = ("class_attribute", "none")


def build_feature_answers(name):
    return [("ignore", [name]), ("keep", [name])]


def load_features(source, class_attribute=None, **roles):
    return load_dataset(source, None, ColumnRoles(class_attribute, **roles), FEATURES)


def write_columns(tmp_path, columns):
    frame = pl.DataFrame({name: COLUMNS[content] for name, content in columns.items()})
    wb.write_arff(
        tmp_path / "t.arff", frame, nominal=[name for name in frame.columns if frame[name].dtype == pl.String]
    )
    return tmp_path / "t.arff"


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"DocID": "scattered", "review_id": "counter", "x": "numbers", "y": "numbers", "kind": "kinds"}, {}),
        ({"whatever": "counter", "x": "numbers", "y": "numbers", "kind": "kinds"}, {}),
        ({"label": "code", "x": "numbers", "y": "numbers", "kind": "kinds"}, {}),
        ({"x": "numbers", "y": "numbers", "kind code": "code", "kind": "kinds"}, {}),
        ({"x": "numbers", "y": "numbers", "label": "kinds", "cluster": "other words"}, {}),
        ({"x": "numbers", "y": "numbers", "batch": "other words", "kind": "kinds"}, {"ignore": ["batch"]}),
        ({"x": "numbers", "y": "numbers", "kind": "kinds"}, {"labels": LABELS}),
        ({"x": "numbers", "y": "numbers", "kind": "kinds", "patient_id": "scattered"}, {}),
        ({"column1": "scattered", "x": "numbers", "y": "numbers", "kind": "kinds"}, {}),
        ({"cluster": "code", "x": "numbers", "y": "numbers", "kind": "kinds"}, {}),
        ({"species": "kinds", "x": "numbers", "y": "numbers"}, {}),
        ({"No.": "counter", "x": "numbers", "y": "numbers", "kind": "kinds"}, {}),
        ({"x": "numbers", "y": "counter", "kind": "kinds"}, {"keep": "y"}),
        ({"ticket": "scattered", "x": "numbers", "y": "numbers", "kind": "kinds"}, {"id_column": "ticket"}),
        ({"x": "numbers", "class": "code", "y": "numbers"}, {"labels": LABELS}),
    ],
)
def test_class_and_ids_are_excluded_from_features(tmp_path, columns, options):
    dataset = load_features(write_columns(tmp_path, columns), **options)
    assert (dataset.features.names, dataset.labels) == (["x", "y"], LABELS)


@pytest.mark.parametrize(
    ("columns", "options", "answers"),
    [
        (
            {"category": "other words", "x": "numbers", "kind": "kinds"},
            {},
            [("class_attribute", "category"), ("class_attribute", "kind"), NO_CLASS],
        ),
        (
            {"x": "numbers", "kind": "kinds", "cluster": "other words"},
            {},
            [("class_attribute", "kind"), ("class_attribute", "cluster"), NO_CLASS],
        ),
        (
            {"x": "numbers", "kind": "kinds", "play": "other words"},
            {"ignore": "play"},
            [("class_attribute", "kind"), NO_CLASS],
        ),
        ({"x": "numbers", "Genre": "kinds", "y": "numbers"}, {}, [("class_attribute", "Genre"), NO_CLASS]),
        ({"outcome": "code", "x": "numbers"}, {}, [("class_attribute", "outcome"), NO_CLASS]),
        (
            {"target": "numbers", "x": "numbers", "kind": "kinds"},
            {},
            [("class_attribute", "target"), ("class_attribute", "kind"), NO_CLASS],
        ),
        ({"x": "numbers", "colour": "other words"}, {"labels": LABELS}, build_feature_answers("colour")),
        ({"x": "numbers", "side": "kinds", "kind": "kinds"}, {}, build_feature_answers("side")),
        ({"x": "numbers", "year": "counter", "kind": "kinds"}, {}, build_feature_answers("year")),
        ({"x": "numbers", "customerid": "scattered", "kind": "kinds"}, {}, build_feature_answers("customerid")),
        ({"x": "numbers", "shop_id": "code"}, {}, build_feature_answers("shop_id")),
    ],
)
def test_ambiguous_role_raises_question(raises, tmp_path, columns, options, answers):
    with raises(AmbiguityError, answers=answers):
        load_features(write_columns(tmp_path, columns), **options)


@pytest.mark.parametrize("name", ["AmountPaid", "uric_acid", "cluster"])
def test_integers_with_generic_name_are_features(tmp_path, name):
    assert load_features(write_columns(tmp_path, {"x": "numbers", name: "scattered", "kind": "kinds"})).excluded == {
        "kind": "class"
    }


def test_ignored_class_is_not_replaced(tmp_path):
    dataset = load_features(
        write_columns(tmp_path, {"x": "numbers", "side": "kinds", "class": "other words"}), ignore="class"
    )
    assert (dataset.features.names, dataset.labels) == (["x", "side"], None)


def test_excluded_column_emits_warning():
    with pytest.warns(LeftOutWarning, match="'id'"):
        load_features(pl.DataFrame({"id": [3, 1, 2], "x": [0.5, 1, 2]}))


@pytest.mark.weka
def test_continuous_target_is_not_a_class(tmp_path):
    path = write_columns(tmp_path, {"x": "numbers", "target": "numbers"})
    assert (load_features(path).labels, load_features(path).features.names) == (None, ["x"])
    with pytest.raises(wb.WekabridgeError, match=r"unique label"):
        wb.cluster(path, class_attribute="target")


@pytest.fixture
def corpus_csv(tmp_path):
    corpus = wb.load_corpus("sample")
    ids = [f"{number:03}" for number in range(len(corpus))]
    pl.DataFrame({"id": ids, "text": corpus.texts, "label": corpus.labels}).write_csv(tmp_path / "corpus_csv.csv")
    return tmp_path / "corpus_csv.csv"


@pytest.mark.slow
def test_shuffled_matrix_matches_labels_only_by_id(raises, corpus_csv, tmp_path):
    matrix, output = tmp_path / "m.arff", tmp_path / "out.arff"
    labels = wb.export(corpus_csv, matrix).labels
    wb.export(corpus_csv, tmp_path / "m.csv", "vectors")
    expected = wb.cluster(matrix, seeds=1, engine="fast", out=output).runs["purity"][0]
    assert wb.cluster(matrix, seeds=1, engine="fast", labels=corpus_csv).runs["purity"][0] == expected
    assert wb.score(output, labels=labels).runs["purity"][0] == expected
    assert wb.score(output, labels=pl.read_csv(labels)["label"]).runs["purity"][0] == expected
    for unshuffled in (corpus_csv, pl.read_csv(corpus_csv)["label"]):
        with raises(InputError, match="shuffled", parameter="labels"):
            wb.score(output, labels=unshuffled)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["matrix", "vectors"])
def test_cluster_output_has_document_ids(corpus_csv, tmp_path, form):
    wb.export(corpus_csv, tmp_path / "e.arff", form, with_class=True)
    wb.cluster(tmp_path / "e.arff", seeds=1, engine="fast", out=tmp_path / "clusters.csv")
    written, source = (pl.read_csv(path, infer_schema=False) for path in (tmp_path / "clusters.csv", corpus_csv))
    assert written.sort("id")["id", "label"].equals(source["id", "label"])


@pytest.mark.weka
@pytest.mark.parametrize("labels", [list("aabb"), None])
def test_term_named_class_is_not_the_class(tmp_path, labels):
    corpus = wb.load_corpus(["class red", "class class red", "blue sky", "sky id"], labels=labels)
    wb.export(corpus, tmp_path / "v.arff", "vectors", weighting=wb.Weighting(scheme="tf"))
    assert wb.cluster(tmp_path / "v.arff", 2, seeds=1, out=tmp_path / "o.arff").labels == labels
    if labels:
        assert wb.score(tmp_path / "o.arff").labels == labels
    else:
        with pytest.raises(wb.WekabridgeError, match="no class attribute"):
            wb.score(tmp_path / "o.arff")


def test_supplied_labels_are_normalized(tmp_path):
    path = write_columns(tmp_path, {"x": "numbers"})
    raw_labels = pd.Series(["West", None, "", *LABELS[3:]], dtype="string")
    assert load_features(path, labels=raw_labels).labels == ["west", None, None, *LABELS[3:]]
    (tmp_path / "lines.txt").write_text("".join(f"{number}\t{kind}\n" for number, kind in enumerate(LABELS)))
    with pytest.raises(wb.WekabridgeError):
        load_features(path, labels=tmp_path / "lines.txt")


def test_only_undeclared_class_is_normalized(tmp_path):
    (tmp_path / "t.csv").write_text("x,class\n1.5,west\n2,West\n3,west\n4,east\n")
    with pytest.warns(ChangedWarning, match="'West' as 'west'"):
        assert load_features(tmp_path / "t.csv").labels == ["west"] * 3 + ["east"]
    wb.convert(tmp_path / "t.csv", tmp_path / "t.arff")
    assert load_features(tmp_path / "t.arff").labels == load_features(tmp_path / "t.csv", exact_labels=True).labels


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Survey 2020\n\nlabel\nb\na\nb\n", list("bab")),
        ("group\nb\nb\n\n", "label_column"),
        ("label\nb\n\na\nb\n", "labels"),
        ("id,label\n1,\n2,\n3,\n", "label_column"),
        ("id,label\n1,a\n2,a;b\n3,b\n", "several_labels"),
    ],
)
def test_irregular_labels_files(raises, tmp_path, text, expected):
    (tmp_path / "l.csv").write_text(text)
    if isinstance(expected, list):
        assert load_features(np.eye(3), labels=tmp_path / "l.csv").labels == expected
    else:
        with raises(wb.WekabridgeError, parameter=expected):
            load_features(np.eye(3), labels=tmp_path / "l.csv")


def test_sorted_vectors_do_not_use_exported_ids(raises, corpus_csv, tmp_path):
    labels = wb.export(corpus_csv, tmp_path / "v.arff", "vectors").labels
    header, _, rows = (tmp_path / "v.arff").read_text().partition("@data\n")
    (tmp_path / "v.arff").write_text(header + "@data\n" + "".join(sorted(rows.splitlines(True))))
    assert not load_features(tmp_path / "v.arff").source_ids
    with raises(InputError, match="reordered", parameter="labels"):
        load_features(tmp_path / "v.arff", labels=labels)


def test_pandas_labels_are_matched_by_index(raises):
    rows, labels = pd.DataFrame({"x": [0.5, 1.5, 2.5]}), pd.Series(list("aab"))
    with raises(AmbiguityError, answers=[("match_by", "id"), ("match_by", "position")]):
        load_features(rows[::-1], labels=labels)
    assert load_features(rows[::-1], labels=labels, match_by="id").labels == list("baa")
    rows.index = labels.index = pd.Index(list("pqr"), name="sample")
    assert load_features(rows[::-1], labels=labels).labels == list("baa")


def test_export_does_not_overwrite_user_files(corpus_csv, tmp_path):
    with pytest.raises(wb.WekabridgeError, match="same file"):
        wb.export(wb.load_corpus(corpus_csv), corpus_csv, "vectors")
    (tmp_path / "mine.labels.csv").write_text("mine")
    with pytest.raises(wb.WekabridgeError, match="overwrit"):
        wb.export(corpus_csv, tmp_path / "mine.arff")


def test_label_count_error_reports_blank_labels(raises):
    with raises(InputError, match=r"4 labels \(1 blank", parameter="labels"):
        load_features(np.eye(3), labels=["b", None, "a", "b"])


def test_empty_column_can_only_be_ignored(raises, tmp_path):
    (path := tmp_path / "t.csv").write_text("x,,y\n1.5,,2.5\n3.5,,0.5\n")
    dataset = load_features(path, ignore="2")
    assert (dataset.features.names, dataset.excluded) == (["x", "y"], {})
    for parameter in ("class_attribute", "id_column", "text_column"):
        with raises(ParameterError, parameter=parameter):
            load_dataset(path, None, ColumnRoles(**{parameter: "2"}))


@pytest.mark.parametrize(
    ("parameter", "other"),
    [
        ("text_column", "class_attribute"),
        ("text_column", "ignore"),
        ("keep", "ignore"),
        ("class_attribute", "id_column"),
    ],
)
def test_conflicting_roles_are_rejected(raises, parameter, other):
    with raises(ParameterError, parameter=parameter):
        load_dataset({"a": ["p q", "r s"], "b": [1, 2]}, None, ColumnRoles(**{parameter: "a", other: "a"}))


def test_supplied_ids_take_precedence_over_id_column():
    assert load_features({"id": [7, 8], "x": [0.5, 1.5]}, ids=["p", "q"]).ids == ["p", "q"]


@pytest.mark.weka
def test_explorer_options_are_accepted(tmp_path):
    path = write_columns(tmp_path, {"x": "numbers", "y": "scattered"})
    text = 'weka.clusterers.SimpleKMeans -init 0 -N 3 -A "weka.core.EuclideanDistance -R first-last" -I 500 -S 10'
    assert (wb.cluster(path, clusterer=text).assignments == wb.cluster(path, 3, seeds=[10]).assignments).all()
