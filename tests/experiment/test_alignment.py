"""Vectors as a level of the factor "weighting"."""

import shlex
import subprocess
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

import wekabridge as wb
from wekabridge.experiment.provenance import format_repeat_command

pytestmark = pytest.mark.filterwarnings("error:Similar texts", "ignore::wekabridge.LeftOutWarning")
SAMPLE = wb.load_corpus("sample")
WEIGHTS = wb.prepare(SAMPLE, "tfidf").weights.toarray()
EMBEDDINGS = WEIGHTS @ np.linalg.svd(WEIGHTS, full_matrices=False)[2][:8].T
SHUFFLE = np.random.default_rng(0).permutation(len(SAMPLE))
IDS, LABELS = np.array(SAMPLE.ids), np.array(SAMPLE.labels)
SETTINGS = {"samples": 2, "sample_size": 30, "seeds": 2, "engine": "fast", "measures": "cosine", "report": False}
OPTIONS = ["--samples", 2, "--sample-size", 30, "--seeds", 2, "--engine", "fast", "--measures", "cosine"]


def run_with_vectors(vectors, corpus=SAMPLE, **settings):
    return wb.run(corpus, weighting={"words": "tfidf", "dense": vectors}, **SETTINGS | settings)


def assert_aligned(results):
    """Compare the matrix that the clusterer received with the embeddings of the sample's documents."""
    rows = [SAMPLE.ids.index(name) for name in results.documents("s01")["id"]]
    matrix = wb.read_arff(results.folder / "arff/s01-cosine-dense.arff").to_numpy()
    assert matrix == pytest.approx(wb.pairwise(EMBEDDINGS[rows], measure="cosine"))


@pytest.mark.parametrize("to_matrix", [np.asarray, csr_array])
def test_vectors_equal_to_a_scheme_give_its_runs(to_matrix):
    vectors = wb.Vectors(to_matrix(WEIGHTS[SHUFFLE]), LABELS[SHUFFLE], ids=IDS[SHUFFLE])
    runs = run_with_vectors(vectors).runs
    alone = wb.run(SAMPLE, weighting="tfidf", **SETTINGS).runs
    for name in ("words", "dense"):
        assert runs.filter(weighting=name)["ari"].equals(alone["ari"])


@pytest.mark.parametrize("omitted_rows", [[], [3]])
def test_rows_stay_aligned_after_empty_documents_and_zero_vectors(omitted_rows):
    corpus = replace(SAMPLE, texts=[*SAMPLE.texts[:3], "the", *SAMPLE.texts[4:]])
    embeddings = EMBEDDINGS.copy()
    embeddings[7] = 0
    with pytest.warns(wb.LeftOutWarning, match="under every weighting"):
        results = run_with_vectors(np.delete(embeddings, omitted_rows, axis=0), corpus, arff=True, sample_size=117)
    assert results.store.plan.corpora[0].documents == len(SAMPLE) - 2
    assert_aligned(results)


def test_table_is_matched_by_id_and_may_have_other_rows(tmp_path):
    pl.DataFrame(EMBEDDINGS[SHUFFLE]).with_columns(id=IDS[SHUFFLE]).write_csv(tmp_path / "e.csv")
    corpus = wb.load_corpus(SAMPLE.texts[5:], labels=LABELS[5:], ids=IDS[5:])
    assert_aligned(run_with_vectors(tmp_path / "e.csv", corpus, arff=True))


def test_shuffled_rows_without_ids_or_labels_give_a_warning():
    with pytest.warns(wb.WekabridgeWarning, match="another order"):
        run_with_vectors(EMBEDDINGS[SHUFFLE])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: run_with_vectors(EMBEDDINGS[1:]), "119 rows.*120 documents.*load_corpus"),
        (lambda: run_with_vectors(np.vstack([np.zeros(8), EMBEDDINGS])), "121 rows"),
        (lambda: run_with_vectors(EMBEDDINGS, wb.load_corpus(SAMPLE.texts, labels=[None, *LABELS[1:]])), "no label"),
        (lambda: run_with_vectors(wb.Vectors(EMBEDDINGS[1:], ids=IDS[1:])), "no row for 1 document"),
        (lambda: run_with_vectors(wb.Vectors(EMBEDDINGS, ids=range(120)), SAMPLE.texts[:-1]), "count from 0"),
        (
            lambda: run_with_vectors(wb.Vectors(pl.DataFrame(EMBEDDINGS).with_columns(id=IDS[[1, *range(1, 120)]]))),
            "repeated",
        ),
        (lambda: run_with_vectors(wb.Vectors(EMBEDDINGS[SHUFFLE], LABELS[SHUFFLE])), "disagree"),
        (lambda: run_with_vectors(wb.Vectors(EMBEDDINGS, LABELS), SAMPLE.texts), "has none"),
        (lambda: run_with_vectors(EMBEDDINGS, {"a": SAMPLE, "b": SAMPLE.texts}), "one corpus"),
        (lambda: run_with_vectors(EMBEDDINGS, wb.Vectors(WEIGHTS)), "does not apply"),
        (lambda: wb.run(SAMPLE, weighting=[EMBEDDINGS, WEIGHTS], **SETTINGS), "named vectors"),
        (lambda: wb.run(SAMPLE, weighting={"a": WEIGHTS, "b": WEIGHTS}, **SETTINGS), "count twice"),
        (lambda: wb.run(SAMPLE, weighting={"a\n": "tf"}, **SETTINGS), "one line"),
        (lambda: run_with_vectors(None), "must be a scheme"),
    ],
)
def test_unmatched_or_ambiguous_vectors_are_rejected(raises, call, message):
    with raises(wb.WekabridgeError, message, parameter="weighting"):
        call()


def test_vectors_exclude_queries(raises):
    with raises(wb.ParameterError, parameter="queries"):
        run_with_vectors(EMBEDDINGS, samples=None, sample_size=None, queries=3)
    assert run_with_vectors(EMBEDDINGS, samples=None, sample_size=None).runs["documents"].to_list() == [120] * 4


def test_stored_vectors_resume_and_cannot_change(raises, tmp_path):
    expected = run_with_vectors(EMBEDDINGS).runs
    run_with_vectors(EMBEDDINGS, out=tmp_path, shard="1/2")
    assert wb.run(out=tmp_path, report=False).runs.equals(expected)
    with raises(wb.ParameterError, "other vectors", parameter="out"):
        run_with_vectors(EMBEDDINGS[:, :4], out=tmp_path)
    wb.Vectors(WEIGHTS).save(tmp_path / "weighting-2.npz")
    (tmp_path / "assignments/s01-cosine-dense.npz").unlink()
    with pytest.raises(wb.ConditionError, match=r"weighting-2\.npz"):
        wb.run(out=tmp_path, report=False)
    assert run_with_vectors(EMBEDDINGS, out=tmp_path).runs.equals(expected)


@pytest.mark.slow
@pytest.mark.parametrize("names", [["tfidf", "my vectors.npy", "bm25"], ["my vectors.npy"]])
def test_command_takes_files_and_reports_a_repeatable_command(cli, tmp_path, names):
    np.save(tmp_path / "my vectors.npy", EMBEDDINGS)
    cli("run", "sample", "--weighting", ",".join(names), *OPTIONS, cwd=tmp_path)
    results = wb.Results(tmp_path / "sample-results")
    assert results.matrices["weighting"].to_list() == names * 2
    cli(*shlex.split(format_repeat_command(results.store.plan))[1:], "--no-report", cwd=tmp_path)
    assert wb.Results(tmp_path / "repeated").runs.equals(results.runs)


@pytest.mark.slow
def test_spectral_method_compares_embeddings_with_terms():
    weighting = {"words": "tfidf", "minilm": wb.Vectors(EMBEDDINGS)}
    results = wb.run(SAMPLE, weighting=weighting, samples=6, method="spectral", seeds=2, engine="fast")
    assert (results.matrices["precision_at_10"] > results.matrices["precision_at_10_chance"]).all()
    assert results.compare("ari", by="weighting").frame.select("first", "second").rows() == [("words", "minilm")]


@pytest.mark.slow
@pytest.mark.requires_bash
def test_batch_runs_without_the_file_of_vectors(cli, tmp_path):
    np.save(tmp_path / "e.npy", EMBEDDINGS)
    cli("batch", "sample", "--weighting", "tfidf,e.npy", *OPTIONS, "--tasks", 1, cwd=tmp_path)
    (tmp_path / "e.npy").unlink()
    subprocess.run(["bash", tmp_path / "sample-batch/run.sh"], check=True, capture_output=True)
    assert wb.Results(tmp_path / "sample-batch").runs["ari"].equals(run_with_vectors(EMBEDDINGS).runs["ari"])
