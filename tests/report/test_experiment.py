import json
import shlex
import shutil
from collections import Counter

import numpy as np
import polars as pl
import pytest
from selectolax.lexbor import LexborHTMLParser

import wekabridge as wb
from wekabridge.report import write_report
from wekabridge.report.experiment import describe_finding


def parse_page(results):
    path = results.folder / "report.html"
    return LexborHTMLParser((path if path.exists() else write_report(results)).read_text("utf-8"))


def get_headings(results):
    return [node.text() for node in parse_page(results).css("h2")]


def read_table(results, name):
    parse_page(results)
    return pl.read_csv(results.folder / "tables" / f"{name}.csv")


def read_exports(directory):
    paths = [directory / "report.html", *directory.glob("tables/*"), *directory.glob("figures/*")]
    return {path.name: path.read_bytes() for path in paths}


@pytest.fixture
def results_copy(results, tmp_path):
    return shutil.copytree(results.folder, tmp_path / "copy", ignore=shutil.ignore_patterns("report.html"))


@pytest.mark.slow
def test_score_tables_match_summary(results):
    summary = results.summary.filter(score="mean_cluster_purity")
    for name, statistic in (("purity", "mean"), ("purity-best-seed", "max")):
        actual = read_table(results, name)
        assert actual["Measure"].to_list() == summary["measure"].to_list()
        assert actual["Mean cluster purity"].to_list() == pytest.approx(summary[statistic].to_list())
        by_chance = summary[f"chance_{statistic}"].to_list()
        assert actual["Mean cluster purity by chance"].to_list() == pytest.approx(by_chance)
    uniqueness = results.summary.filter(score="uniqueness")["mean"].to_list()
    assert read_table(results, "matrix-scores")["Uniqueness"].to_list() == pytest.approx(uniqueness)


@pytest.mark.slow
def test_significance_tables_match_results_compare(results):
    tests = results.compare("mean_cluster_purity", statistic="mean", above_chance=True).tests
    table = read_table(results, "tests-purity").filter(Score="Mean cluster purity above chance")
    assert [(test.first, test.second, test.wins, test.p_holm) for test in tests] == table[
        "A", "B", "Wins", "Holm p"
    ].rows()


@pytest.mark.slow
def test_cluster_tables_use_first_seed(results):
    case = results.store.plan.cases[1]
    run, members = results.store.load_assignments(case)[1], results.store.load_members(case.input)
    key = {"Query": case.input.text, "Measure": "euclidean", "Seed": 1}
    counts = read_table(results, "classes-by-cluster").filter(**key).select("Cluster", "Class", "Documents").rows()
    assert {row[:2]: row[2] for row in counts} == Counter(zip((run + 1).tolist(), members.labels, strict=True))

    documents = results.store.load_weighted_source(case)
    for cluster, terms in read_table(results, "clusters").filter(**key).select("Cluster", "Top terms").rows():
        totals = documents.weights.toarray()[np.array(members.rows)[run == cluster - 1]].sum(0)
        top_weights = [totals[documents.vocabulary.index(term)] for term in terms.split(", ")]
        assert top_weights == pytest.approx(np.sort(totals)[::-1][: len(top_weights)])
    assert "euclidean, seed 1" in parse_page(results).text()


@pytest.mark.slow
def test_output_is_identical_across_processes(cli, tmp_path):
    original = wb.run("sample", queries=2, seeds=2, measures="cosine,kl", engine="fast", out=tmp_path / "copy").folder
    write_report(original, figures=True)
    other = shutil.copytree(original, tmp_path / "other", ignore=shutil.ignore_patterns("tables", "figures", "*.html"))
    assert json.loads(cli("report", other, "--json", isolated=True).stdout)["report"] == str(other / "report.html")
    assert read_exports(other) == read_exports(original)
    assert {"purity.pdf", "matrix-q02.png", "spread.tex"} < set(read_exports(other))


@pytest.mark.slow
def test_incomplete_results_are_marked_and_compare_finished_queries_only(results, results_copy):
    (results_copy / "assignments" / "q01-cosine.npz").unlink()
    partial = wb.Results(results_copy)
    assert parse_page(partial).css_first("header .warning").text() == "INCOMPLETE: 115 of 120 runs are done."
    assert all("INCOMPLETE" in path.read_text("utf-8") for path in (results_copy / "tables").iterdir())
    finished = results.runs.filter(pl.col("query") != results.runs["query"][0], measure="ts-ss")
    assert read_table(partial, "purity")["Purity"][2] == pytest.approx(finished["purity"].mean())


@pytest.mark.slow
def test_results_without_finished_cases_have_no_summary(results_copy):
    shutil.rmtree(results_copy / "assignments")
    shutil.rmtree(results_copy / "matrices")
    assert "there is no finding" in parse_page(wb.Results(results_copy)).css_first(".finding").text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "absent", "expected_text"),
    [
        ({"queries": 1}, [], "needs 6 queries or more"),
        ({"seeds": 1}, [], "a single run"),
        ({"measures": ["cosine"]}, ["Paired tests"], "With one measure"),
        ({"measures": "cosine,dice,jaccard,kl,smtp,manhattan,ts,ss"}, [], "8 measures"),
        ({"method": "vectors"}, [], "k-means on the documents' vectors"),
        ({"n_clusters": 40, "queries": None}, [], "the 30 largest of 40 clusters"),
    ],
)
def test_sections_depend_on_settings(tmp_path, settings, absent, expected_text):
    results = wb.run("sample", out=tmp_path, **{"queries": 2, "seeds": 2, "engine": "fast"} | settings)
    all_titles = ["Scores", "Paired tests", "Spread over seeds", "Queries", "Repeating it"]
    all_titles[3] = "Queries" if settings.get("queries", 2) else "Whole corpora"
    assert get_headings(results) == [title for title in all_titles if title not in absent]
    assert expected_text in parse_page(results).text()
    assert "nan" not in parse_page(results).text(separator=" ").split()


@pytest.mark.parametrize("settings", [{}, {"n_clusters": 3}, {"n_clusters": 3, "method": "vectors"}])
def test_unlabelled_corpus_has_no_clustering_scores(tmp_path, settings):
    results = wb.run(wb.load_corpus("sample").texts, out=tmp_path, queries=2, seeds=2, engine="fast", **settings)
    text = parse_page(results).body.text()
    assert "no class labels" in text
    assert "purity" not in text.lower()
    assert ("No runs were made" in text) == (not settings)
    assert ("Top terms" in text) == ("n_clusters" in settings)
    assert ("Uniqueness" in text) == ("method" not in settings)


@pytest.mark.weka
def test_report_of_user_supplied_arff_file(cli, tmp_path):
    frame = pl.DataFrame(
        {"x": [0.0, 0.1, 5.0, 5.1], "class": ["a", "a", "b", "b"]}, schema_overrides={"class": pl.Categorical}
    )
    wb.write_arff(tmp_path / "user.arff", frame)
    cli("batch", tmp_path / "user.arff", "--class", "class", "--seeds", 2, "--out", tmp_path / "out")
    results = wb.run(out=tmp_path / "out")
    assert get_headings(results) == ["Scores", "Spread over seeds", "Files", "Repeating it"]
    assert "SimpleKMeans scores 1.000" in parse_page(results).text()
    assert read_table(results, "by-query")["Documents", "NMI"].rows() == [(4, 1)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"queries": 2, "seeds": [7], "measures": ["smtp", "kl"], "keywords": 50, "query_size": 4, "random_state": 3},
        {"queries": ["water, 'soil' wind"], "seeds": [5, 2], "n_clusters": 3, "method": "vectors"},
        {"queries": None, "seeds": 2, "weighting": wb.Weighting("none", False, "tfidf"), "max_iterations": 2},
    ],
)
def test_repeat_command_reproduces_exports(cli, tmp_path, settings):
    first = wb.run("sample", out=tmp_path / "first", engine="fast", **settings)
    cli(*shlex.split(parse_page(first).css_first("pre").text())[1:], cwd=tmp_path)
    assert read_exports(tmp_path / "repeated") == read_exports(first.folder)


def test_custom_measure_has_no_repeat_command(markup_results):
    assert not parse_page(markup_results).css("pre")
    assert "(your own function)" in parse_page(markup_results).text()


@pytest.mark.weka
def test_report_states_verification(results_copy):
    assert "no run was repeated on WEKA" in parse_page(wb.Results(results_copy)).text()
    assert "2 random runs repeated on WEKA 3." in parse_page(wb.run(out=results_copy, verify=2)).text()


def test_directory_without_manifest_is_rejected(cli, tmp_path, raises):
    error = cli("report", tmp_path, fails=True).error
    assert isinstance(error, wb.WekabridgeError) and str(tmp_path) in str(error)
    wb.report.write_page(tmp_path, "Title", "Finding", [])
    with raises(wb.InputError, match="reproduce", parameter="results"):
        write_report(tmp_path)


def test_finding_counts_runs_with_one_dominant_cluster():
    vectors = wb.Vectors([[1 + index / 100, index % 2] for index in range(19)] + [[1e6, 0]], labels=["a", "b"] * 10)
    results = wb.run(vectors, measures=["cosine", "euclidean"], n_clusters=[1, 2], seeds=3, engine="fast")
    assert describe_finding(results)[-1].endswith("in 3 runs: 3 of euclidean, N = 2.")
