import re
import subprocess

import numpy as np
import polars as pl
import pytest

import wekabridge as wb
from wekabridge.java.runtime import find_runtime

TEXTS = ["the class text, it's 50% {red}", "=red id\nlabel", "class of green", "?"]
CORPUS = wb.load_corpus(TEXTS, labels=["?", "{x}", "?", "it's"])
TRAIN = wb.load_corpus(["rye loaf", "soft loaf cluster", "dark roast", "light roast roast"], labels=list("bbcc"))


def run_weka(*arguments):
    runtime = find_runtime()
    command = [runtime.java, "-XX:TieredStopAtLevel=1", "-classpath", runtime.jar, *arguments]
    return subprocess.check_output(command, env=runtime.build_environment(), text=True)


@pytest.mark.weka
def test_matrix_equals_matrix_written_by_run(cli, tmp_path):
    results = wb.run("sample", out=tmp_path / "run", queries=1, seeds=3, engine="fast", arff=True, measures="ts-ss")
    cli("export", "sample", "--out", tmp_path / "m.arff", "--query", results.runs["query"][0], "--measures", "ts-ss")
    for suffix in (".arff", ".labels.csv"):
        assert (tmp_path / f"m{suffix}").read_bytes() == (tmp_path / f"run/arff/q01-ts-ss{suffix}").read_bytes()
    scores = wb.cluster(tmp_path / "m.arff", 4, seeds=3).runs.select("seed", "purity", "entropy", "nmi", "ari")
    assert scores.equals(results.runs.filter(measure="ts-ss").select(scores.columns))


@pytest.mark.parametrize("form", ["matrix", "vectors"])
def test_csv_and_arff_have_equal_values(tmp_path, form):
    for name in ("a.arff", "a.csv"):
        wb.export("sample", tmp_path / name, form, with_class=False)
    assert (
        pl.read_csv(tmp_path / "a.csv", infer_schema_length=None).to_numpy()
        == wb.read_arff(tmp_path / "a.arff").to_numpy()
    ).all()


@pytest.mark.weka
def test_terms_named_class_and_id_remain_features(tmp_path):
    wb.export(CORPUS, tmp_path / "v.arff", "vectors")
    table, documents = wb.read_arff(tmp_path / "v.arff"), wb.prepare(CORPUS)
    assert table.sparse and table.names[:-1] == documents.vocabulary
    assert table.column(table.names[-1]) == documents.labels
    np.testing.assert_array_equal(table.to_numpy()[:, :-1], documents.weights.toarray())
    assert wb.cluster(tmp_path / "v.arff", seeds=1).labels == documents.labels


@pytest.mark.weka
def test_text_round_trips_and_works_with_string_to_word_vector(tmp_path):
    wb.export(CORPUS, tmp_path / "t.arff", "text")
    reloaded = wb.load_corpus(tmp_path / "t.arff")
    assert (reloaded.texts, reloaded.labels) == (CORPUS.texts, CORPUS.labels)
    filter_name = "weka.filters.unsupervised.attribute.StringToWordVector"
    run_weka(filter_name, "-i", tmp_path / "t.arff", "-o", tmp_path / "w.arff")
    assert "class" in wb.read_arff(tmp_path / "w.arff").names


def test_output_cannot_overwrite_corpus(cli, tmp_path):
    source = tmp_path / "notes.csv"
    source.write_text("text,label\nred car,a\nblue bus,b\n")
    assert "same file" in cli("export", source, "--out", source, fails=True).stderr
    assert "inside the corpus" in cli("export", tmp_path, "--out", tmp_path / "m.arff", fails=True).stderr
    assert source.read_text().startswith("text,label")


def test_term_named_cluster_is_renamed(tmp_path):
    corpus = wb.load_corpus(["cluster star", "star dust", "cluster bomb", "bomb site"], labels=list("aabb"))
    vectors = wb.export(corpus, tmp_path / "v.arff", "vectors").path
    assert wb.read_arff(vectors).names == ["bomb", "cluster_", "dust", "site", "star", "class"]


@pytest.mark.weka
@pytest.mark.parametrize("engine", ["bridge", "command", "fast"])
@pytest.mark.requires_bash
def test_numeric_attribute_named_cluster_is_clustered_and_preserved(tmp_path, engine):
    source, values = tmp_path / "v.arff", np.array([[0.0, 1], [0, 1], [9, 1], [9, 1]])
    wb.write_arff(source, values, names=["cluster", "cluster_"], labels=list("aabb"))
    scored = wb.cluster(source, seeds=1, engine=engine, out=tmp_path / "out.arff")
    assert scored.runs["purity"].to_list() == wb.score(tmp_path / "out.arff").runs["purity"].to_list() == [1]
    table = wb.read_arff(tmp_path / "out.arff")
    assert len(set(table.names)) == 4
    assert table.column(table.names[0]) == [0, 0, 9, 9]

    wb.write_batch(source, out=tmp_path / "job", seeds=1, engine=engine)
    subprocess.run(["bash", tmp_path / "job/run.sh"], check=True, capture_output=True)
    assert wb.collect(tmp_path / "job", report=False).runs["purity"].to_list() == [1]


@pytest.mark.parametrize("name", ["train.arff", "train.arff.gz"])
def test_like_applies_training_vocabulary_and_idf(tmp_path, name):
    train = wb.export(TRAIN, tmp_path / name, "vectors").path
    test_corpus = wb.load_corpus(["a dark rye roast with milk", "unknown words"], labels=["c", "c"])
    table = wb.read_arff(wb.export(test_corpus, tmp_path / "new.arff", like=train).path)
    assert table.attributes == wb.read_arff(train).attributes
    assert table.column("class") == ["c", "c"]
    in_memory = wb.export(test_corpus, tmp_path / "same.arff", like=wb.prepare(TRAIN)).path
    assert in_memory.read_bytes() == (tmp_path / "new.arff").read_bytes()
    assert [table.column(term) for term in ("dark", "roast", "loaf")] == [
        [np.log(4) / 4, 0],
        [np.log(2) / 4, 0],
        [0, 0],
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"form": "vectors", "weighting": wb.Weighting(("rye",), False, "tfidf-log2")},
        {"form": "vectors", "query": "roast loaf"},
        {"form": "vectors", "with_class": False},
        {"form": "text"},
    ],
)
def test_like_reproduces_training_file(tmp_path, options):
    train = wb.export(TRAIN, tmp_path / "train.arff", **options).path
    assert wb.export(TRAIN, tmp_path / "copy.arff", like=train).path.read_bytes() == train.read_bytes()


@pytest.mark.parametrize("form", ["vectors", "text"])
def test_like_writes_missing_class_and_rejects_unseen_class(tmp_path, form):
    train = wb.export(TRAIN, tmp_path / "train.arff", form).path
    table = wb.read_arff(wb.export(["rye bread"], tmp_path / "new.arff", like=train).path)
    assert table.column(table.names[-1]) == [None]
    with pytest.raises(wb.WekabridgeError, match="'tea'"):
        wb.export(wb.load_corpus(["green"], labels=["tea"]), tmp_path / "tea.arff", like=train)
    assert not list(tmp_path.glob("tea*"))


def test_like_rejects_incompatible_file_and_options(raises, tmp_path):
    train, out = wb.export(TRAIN, tmp_path / "train.arff", "vectors").path, tmp_path / "new.arff"
    wb.write_arff(tmp_path / "saved.arff", wb.read_arff(train))
    for options, error_type, parameter in [
        ({"like": tmp_path / "saved.arff"}, wb.InputError, "like"),
        ({"like": train, "weighting": "tf"}, wb.ParameterError, "weighting"),
        ({"like": train, "form": "text"}, wb.ParameterError, "form"),
        ({"like": train, "query": "rye"}, wb.ParameterError, "query"),
    ]:
        with raises(error_type, parameter=parameter):
            wb.export(TRAIN, out, **options)
    with pytest.raises(wb.WekabridgeError, match="same file"):
        wb.export(TRAIN, train, like=train)


@pytest.mark.weka
def test_weka_accepts_training_and_test_files_of_r8(cli, shared, tmp_path):
    corpus = wb.load_corpus(shared / "corpora/r8.tar.xz")
    columns = {"text": corpus.texts, "label": corpus.labels, "split": corpus.parts}
    pl.DataFrame(columns).filter(pl.int_range(pl.len()).over("label", "split") < 8).write_parquet(
        tmp_path / "r8.parquet"
    )
    train, test, model = (tmp_path / name for name in ("train.arff", "test.arff", "j48.model"))
    cli("export", tmp_path / "r8.parquet", "--as", "vectors", "--out", train, "--test-out", test)

    def run_j48(*arguments):
        output = run_weka("weka.classifiers.trees.J48", *arguments, "-p", "0")
        return re.findall(r"^ +\d+ +(\d:\S+) +(\d:\S+)", output, re.MULTILINE)

    predictions = run_j48("-t", train, "-T", test, "-d", model)
    assert len(predictions) == 64
    assert sum(actual == predicted for actual, predicted in predictions) > 32
    test_copy = wb.export(wb.load_corpus(tmp_path / "r8.parquet").part("test"), tmp_path / "copy.arff", like=train).path
    assert run_j48("-l", model, "-T", test_copy) == predictions


@pytest.mark.parametrize(
    ("form", "parameter", "value"),
    [
        ("vectors", "measure", "cosine"),
        ("text", "random_state", 3),
        ("text", "weighting", "tf"),
        ("matrix", "test_out", "test.arff"),
        ("text", "bare", True),
    ],
)
def test_inapplicable_option_is_rejected(raises, tmp_path, form, parameter, value):
    with raises(wb.ParameterError, parameter=parameter):
        wb.export(TRAIN, tmp_path / "a.arff", form, **{parameter: value})


def test_fitted_smtp_is_not_refitted(tmp_path):
    vectors = wb.prepare(TRAIN).weights
    fitted = wb.get_measure("smtp").fitted(vectors * 7)
    exported = wb.export(TRAIN, tmp_path / "m.arff", measure=fitted)
    order = pl.read_csv(exported.labels)["id"].to_numpy() - 1
    np.testing.assert_array_equal(wb.read_arff(exported.path).to_numpy(), wb.pairwise(vectors[order], measure=fitted))
    assert (wb.pairwise(vectors, measure=fitted) != wb.pairwise(vectors, measure="smtp")).any()


def test_user_labels_file_is_not_overwritten(tmp_path):
    wb.export(TRAIN, tmp_path / "data.arff", "vectors")
    wb.export(CORPUS, tmp_path / "data.arff", "vectors")
    (tmp_path / "data.labels.csv").write_text("label\nmine\n")
    expected_files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(wb.WekabridgeError, match=r"data\.labels\.csv"):
        wb.export(TRAIN, tmp_path / "data.arff", "vectors")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == expected_files


def test_text_export_warns_about_dropped_columns(cli, tmp_path):
    (tmp_path / "t.csv").write_text("title,body,stars,label\nRye,a loaf,5,bread\nMocha,a cup,4,coffee\n")
    columns = "--text-column", "title", "--text-column", "body"
    stderr = cli("export", tmp_path / "t.csv", "--as", "text", *columns, "--out", tmp_path / "t.arff").stderr
    assert "'stars'" in stderr
    assert wb.read_arff(tmp_path / "t.arff").column("text") == ["Rye\na loaf", "Mocha\na cup"]


def test_validation_split_is_excluded_from_both_files(tmp_path):
    frame = pl.DataFrame({"text": TRAIN.texts, "label": TRAIN.labels, "split": ["train", "val", "train", "test"]})
    with pytest.warns(wb.LeftOutWarning, match="1 document"):
        exported = wb.export(frame, tmp_path / "a.arff", "vectors", test_out=tmp_path / "b.arff")
    assert wb.read_arff(exported.test.path).names == ["dark", "loaf", "roast", "rye", "class"]
    assert (exported.rows, exported.test.rows) == (2, 1)
