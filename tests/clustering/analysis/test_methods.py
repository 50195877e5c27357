import json
import os

import numpy as np
import polars as pl
import pytest

import wekabridge as wb
from wekabridge.text import Weighting

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.LeftOutWarning")

FAST = {"seeds": 5, "engine": "fast"}
TOPICS = {
    "fruit": "apples cherries berries peaches oranges grapes lemons melons",
    "space": "galaxies planets rockets comets satellites orbits telescopes asteroids",
    "music": "melodies guitars pianos violins drums singers choirs operas",
}


@pytest.fixture(scope="module")
def frame():
    """Sixty texts. Row i has five words of the topic i % 3, and one word of its own."""
    rng, labels = np.random.default_rng(0), list(TOPICS) * 20
    texts = [
        " ".join([*rng.choice(TOPICS[label].split(), 5, replace=False), f"secret{row}"])
        for row, label in enumerate(labels)
    ]
    return pl.DataFrame({"id": [f"document{row}" for row in range(60)], "text": texts, "label": labels})


@pytest.fixture(scope="module")
def expected(frame):
    return wb.cluster(frame, 3, **FAST)


def write_directory(frame, directory):
    for name, text, label in frame.rows():
        (directory / label).mkdir(parents=True, exist_ok=True)
        (directory / label / f"{name}.txt").write_text(text)
    return directory


def test_topics_have_whole_words_and_own_documents(frame, expected):
    assert expected.runs["purity"][expected.chosen] == 1
    for number, topic in enumerate(expected.topics().to_dicts()):
        members = frame.filter(expected.clusters == number)
        assert (topic["rows"], set(topic["words"])) == (20, set(TOPICS[members["label"][0]].split()))
        texts = dict(members["id", "text"].rows())
        assert [texts[name] for name in topic["documents"]] == topic["excerpts"]
        assert len(topic["documents"]) == 3


def test_most_typical_document_is_nearest_to_centroid(frame):
    texts = [*frame["text"], TOPICS["space"]]
    scored = wb.cluster(texts, 3, **FAST)
    assert scored.topics(document_count=1)["documents"][int(scored.clusters[-1])].to_list() == ["61"]


def test_every_form_of_corpus_gives_same_clusters(frame, expected, tmp_path):
    frame.write_csv(tmp_path / "texts.csv")
    wb.export(frame, tmp_path / "vectors.arff", "vectors", weighting="log-tfidf")
    sources = [frame["text"].to_list(), frame["text"], wb.load_corpus(frame), wb.prepare(frame, "log-tfidf")]
    for source in (*sources, tmp_path / "texts.csv", tmp_path / "vectors.arff"):
        assert (wb.cluster(source, 3, **FAST).clusters == expected.clusters).all()


@pytest.mark.weka
@pytest.mark.parametrize("engine", ["bridge", "command"])
def test_engines_agree(frame, expected, engine):
    assert (wb.cluster(frame, 3, seeds=2, engine=engine).assignments == expected.assignments[:2]).all()


@pytest.mark.filterwarnings("ignore:With n_clusters=2")
def test_range_selects_topic_count_and_matches_single_count(frame, expected, tmp_path):
    scored = wb.cluster(frame, "2-6", plot=tmp_path / "plot.svg", **FAST)
    assert scored.best_runs["modularity"][1] == pytest.approx(2 / 3, abs=1e-3)  # three components of equal size
    assert "odularity" in (tmp_path / "plot.svg").read_text()
    assert scored.runs.filter(n_clusters=3).equals(expected.runs)
    assert (scored.clusters == expected.clusters).all()


def test_range_selects_class_count_of_sample_corpus():
    assert len(wb.cluster("sample", "2-8", **FAST).topics()) == 4


def test_kmeans_options_keep_embedding_unscaled(frame, expected):
    assert wb.cluster(frame, 3, clusterer="SimpleKMeans -init 0", **FAST).runs.equals(expected.runs)


def test_given_method_clusters_texts_as_their_exported_vectors(frame, tmp_path):
    wb.export(frame, tmp_path / "vectors.arff", "vectors", weighting="log-tfidf")
    runs = [wb.cluster(source, 3, method="given", **FAST).runs for source in (frame, tmp_path / "vectors.arff")]
    assert runs[0].equals(runs[1])


def test_empty_and_unlabelled_texts_keep_their_rows(frame, tmp_path):
    extra = [("empty", "", "fruit"), ("rare", "zebra", "fruit"), ("unlabelled", TOPICS["space"], None)]
    rows = pl.concat([pl.DataFrame(extra, frame.schema, orient="row"), frame])
    rows.write_csv(tmp_path / "texts.csv")
    with pytest.warns(wb.LeftOutWarning, match="2 documents"):
        scored = wb.cluster(tmp_path / "texts.csv", 3, out=tmp_path / "out.csv", **FAST)
    written = pl.read_csv(tmp_path / "out.csv")
    assert written["id"].equals(rows["id"])
    assert written["cluster"][:3].to_list() == [None, None, f"cluster{scored.clusters[4] + 1}"]
    assert (wb.cluster(list(rows["text"]), 3, labels=list(rows["label"]), **FAST).clusters == scored.clusters).all()


def test_table_with_numbers_and_text_is_clustered_by_numbers(frame, blobs, expected):
    table = frame.with_columns(x=blobs[::-1, 0])
    assert wb.cluster(table, 3, **FAST).runs.equals(wb.cluster(table.drop("text"), 3, **FAST).runs)
    assert wb.cluster(frame.with_columns(split=pl.Series(["train", "test"] * 30)), **FAST).runs.equals(expected.runs)
    assert wb.cluster(table, 3, text_column="text", **FAST).runs.equals(expected.runs)


def test_spectral_method_separates_rings_of_table():
    angles = np.linspace(0, 2 * np.pi, 500, endpoint=False)
    ring = np.c_[np.cos(angles), np.sin(angles)]
    clusters = wb.cluster(np.vstack([ring, 4 * ring]), 2, method="spectral", measure="euclidean", **FAST).clusters
    assert (clusters == np.repeat([clusters[0], 1 - clusters[0]], 500)).all()


@pytest.mark.parametrize(
    ("options", "parameter"),
    [
        ({"measure": "cosine"}, "measure"),
        ({"weighting": "tf"}, "weighting"),
        ({"method": "matrix"}, "method"),
        ({"method": "spectral", "save": "never.model"}, "save"),
        ({"method": "spectral", "keep": "class", "class_attribute": "none"}, "method"),
    ],
)
def test_option_that_does_not_apply_to_table_is_rejected(raises, blobs_csv, options, parameter):
    with raises(wb.WekabridgeError, parameter=parameter):
        wb.cluster(blobs_csv, 3, **options, **FAST)


def test_output_inside_corpus_is_rejected(raises, frame, tmp_path):
    with raises(wb.ParameterError, parameter="out"):
        wb.cluster(write_directory(frame, tmp_path), 3, out=tmp_path / "out.csv", **FAST)


def test_dominant_cluster_is_reported(blobs):
    with pytest.warns(wb.WekabridgeWarning, match="60 of 61"):
        wb.cluster(np.vstack([blobs, [[1e4, 1e4]]]), 2, **FAST)


@pytest.mark.weka
@pytest.mark.parametrize(("method", "seed"), [("spectral", 1), ("spectral", 2), ("spectral", 5), ("given", 1)])
def test_model_keeps_cluster_numbers(frame, tmp_path, method, seed):
    model, texts = tmp_path / "topics.model", [*frame["text"], "zebra"]
    scored = wb.cluster(frame, 3, method=method, seeds=[seed], engine="fast", save=model)
    with pytest.warns(wb.LeftOutWarning, match="1 text"):
        predicted = wb.predict(model, texts)["cluster"].to_list()
    assert predicted == [*(f"cluster{number + 1}" for number in scored.clusters), None]
    assert b"document1" not in model.read_bytes()
    assert (b"secret" in model.read_bytes()) == (method == "given")


@pytest.mark.weka
def test_model_of_exported_vectors_takes_vectors_and_texts(frame, tmp_path):
    wb.export(frame, tmp_path / "vectors.arff", "vectors")
    clusters = wb.cluster(tmp_path / "vectors.arff", save=tmp_path / "topics.model", **FAST).clusters
    for data in (tmp_path / "vectors.arff", frame):
        assert wb.predict(tmp_path / "topics.model", data)["cluster"].to_list() == [f"cluster{n + 1}" for n in clusters]


def test_command_reads_directory_with_weighting_options(cli, frame, tmp_path):
    corpus = write_directory(frame, tmp_path / "corpus")
    outputs = "--out", tmp_path / "out.csv", "--centroids", tmp_path / "centroids.csv"
    result = cli("cluster", corpus, "--engine", "fast", "--seeds", 5, "--no-stem", "--json", *outputs)
    scored = wb.cluster(corpus, weighting=Weighting(stem=False, scheme="log-tfidf"), **FAST)
    assert json.loads(result.stdout)["topics"] == scored.topics().to_dicts()
    assert pl.read_csv(tmp_path / "out.csv").columns == ["id", "label", "cluster"]
    assert set(pl.read_csv(tmp_path / "centroids.csv").columns) == {"cluster", *" ".join(TOPICS.values()).split()}


@pytest.mark.requires_posix
def test_pipe_is_read_as_table(blobs_csv):
    read_end, write_end = os.pipe()
    with os.fdopen(write_end, "wb") as pipe:
        pipe.write(blobs_csv.read_bytes())
    with os.fdopen(read_end):
        assert wb.cluster(f"/dev/fd/{read_end}", **FAST).runs.equals(wb.cluster(blobs_csv, **FAST).runs)
