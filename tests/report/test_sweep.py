import numpy as np
import polars as pl
import pytest
from selectolax.lexbor import LexborHTMLParser

import wekabridge as wb
from wekabridge.scores import CATALOGUE, score

FAST_SETTINGS = {"queries": 2, "seeds": 2, "engine": "fast"}


def get_page_text(results, selector="body"):
    page = LexborHTMLParser((results.folder / "report.html").read_text("utf-8"))
    return " ".join(node.text() for node in page.css(selector))


def read_table(results, name):
    return pl.read_csv(results.folder / "tables" / f"{name}.csv")


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    sample = wb.load_corpus("sample")
    half = pl.DataFrame({"text": sample.texts, "label": sample.labels})[::2]
    corpora = {"whole": "sample", "half": half, "unlabelled": sample.texts}
    output_directory = tmp_path_factory.mktemp("sweep")
    return wb.run(corpora, weighting=["tf", "relative-tfidf"], n_clusters=[2, 3], out=output_directory, **FAST_SETTINGS)


@pytest.mark.slow
def test_score_table_has_one_row_per_condition(sweep):
    expected = sweep.summary.filter(score="nmi").select(
        "corpus", "weighting", pl.format("N = {}", "n_clusters"), "measure", "mean"
    )
    actual = read_table(sweep, "other-scores")["Corpus", "Weighting", "N", "Measure", "NMI"]
    assert {row[:4]: row[4] for row in actual.rows()} == pytest.approx({row[:4]: row[4] for row in expected.rows()})
    assert read_table(sweep, "matrix-scores").height == 3 * 2 * 3
    assert "no class labels in unlabelled" in get_page_text(sweep, ".finding")


@pytest.mark.slow
def test_ranking_is_tabulated_for_each_factor(sweep):
    assert read_table(sweep, "survival").columns == ["Score", "Corpus", "Weighting", "N"]
    actual = read_table(sweep, "by-weighting").filter(Corpus="half", Weighting="tf")["ts-ss"].item()
    runs = sweep.runs.filter(corpus="half", weighting="tf", measure="ts-ss")
    assert actual == pytest.approx((runs["nmi"] - runs["nmi_chance"]).mean())
    assert "average over 2 values of N" in (sweep.folder / "tables" / "by-weighting.tex").read_text("utf-8")
    assert (
        dict(read_table(sweep, "friedman")["Score", "Corpora"].rows()).items()
        >= {"NMI above chance": 2, "Uniqueness": 2}.items()  # "whole" and "unlabelled" are the same texts.
    )
    assert read_table(sweep, "tests-n-clusters")["A", "B"].unique().rows() == [("N = 2", "N = 3")]


def test_registered_score_appears_in_results_and_report(tmp_path, monkeypatch):
    for name in ("largest", "highest"):
        monkeypatch.setitem(CATALOGUE, name, None)  # so that teardown removes the entry

    @score("clustering", "largest share", "The share of the largest cluster.", better="lower")
    def largest(counts):
        return counts.sum(0).max(1) / counts.sum((0, 2))

    @score("matrix", "highest value", "The highest value in the matrix.")
    def highest(matrix):
        return matrix.values.max()

    results = wb.run("sample", out=tmp_path, **FAST_SETTINGS)
    runs = results.clustering("q01", "cosine").assignments
    expected = [np.bincount(run).max() / len(run) for run in runs]
    assert results.runs.filter(input="q01", measure="cosine")["largest"].to_list() == pytest.approx(expected)
    means = read_table(results, "other-scores")["Largest share"]
    assert means[0] == pytest.approx(results.runs.filter(measure="cosine")["largest"].mean())
    assert read_table(results, "matrix-scores")["Highest value"][0] == 1
    assert "Lower is better for entropy and largest share." in get_page_text(results)
    assert results.compare("largest").frame["difference"][0] == pytest.approx(means[0] - means[1])


@pytest.mark.slow
def test_failed_measure_is_reported_and_excluded_from_comparison(tmp_path):
    def raise_error(first, second):
        raise ArithmeticError("measure failed")

    with pytest.raises(wb.WekabridgeError, match="measure failed"):
        wb.run(
            "sample",
            measures=["cosine", wb.Measure("broken", raise_error, is_similarity=True), "kl"],
            out=tmp_path,
            **FAST_SETTINGS,
        )
    results = wb.Results(tmp_path)
    assert "left out of the comparisons: broken." in get_page_text(results, ".finding")
    assert "measure failed" in read_table(results, "failures")["Cause"][0]
    assert read_table(results, "purity")["Measure"].to_list() == ["cosine", "kl"]


@pytest.mark.slow
def test_vector_samples_have_paired_tests_and_no_top_terms(tmp_path):
    labels = np.arange(90) % 3
    vectors = wb.Vectors(np.random.default_rng(0).random((90, 3)) + np.eye(3)[labels], labels=labels)
    results = wb.run(vectors, samples=7, sample_size=30, seeds=2, engine="fast", out=tmp_path)
    assert "These figures are averages over 7 samples" in get_page_text(results, ".finding")
    assert "A paired test needs" not in get_page_text(results)
    assert "Top terms" not in read_table(results, "clusters").columns


@pytest.mark.weka
def test_single_measure_ranks_seeded_and_unseeded_clusterers(tmp_path):
    clusterers = ["SimpleKMeans", "HierarchicalClusterer"]
    results = wb.run("sample", measures="cosine", clusterers=clusterers, queries=2, seeds=2, out=tmp_path)
    assert read_table(results, "purity")["Clusterer"].to_list() == clusterers
    assert read_table(results, "spread").filter(Score="NMI")["Deviation"].is_null().to_list() == [False, True]
    assert "bridge: 6 runs" in get_page_text(results)
    assert "nan" not in get_page_text(results, "td, p, text").split()


def test_unlabelled_sweep_does_not_rank_clustering_factors(tmp_path):
    results = wb.run(
        wb.load_corpus("sample").texts, measures="cosine", n_clusters=[2, 3], out=tmp_path, **FAST_SETTINGS
    )
    assert get_page_text(results, "h2") == "Scores Queries Repeating it"
    assert read_table(results, "matrix-scores")["Measure"].to_list() == ["cosine"]
    assert set(read_table(results, "clusters")["N"]) == {"N = 2", "N = 3"}
