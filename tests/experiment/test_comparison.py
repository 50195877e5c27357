import runpy
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

import wekabridge as wb
from wekabridge.report.experiment import describe_finding


@pytest.fixture(scope="module")
def sweep():
    sample = wb.load_corpus("sample")
    frame = pl.DataFrame({"text": sample.texts, "label": sample.labels})
    corpora = {f"part{part}": frame.filter(pl.int_range(pl.len()) % 4 != part) for part in range(3)}
    settings = {"weighting": ["tf", "relative-tfidf"], "n_clusters": [2, 4], "queries": 7, "seeds": 3, "engine": "fast"}
    return wb.run(corpora, **settings)


def average_by_input(runs, by, value):
    """Aggregate over seeds, then average over the other factors within each input."""
    cases = runs.group_by("input", "condition", by).agg(value=value)
    return cases.pivot(by, index="input", values="value", aggregate_function="mean")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "value", "sign"),
    [
        ({"score": "nmi"}, (pl.col("nmi") - pl.col("nmi_chance")).mean(), 1),
        (
            {"score": "entropy", "by": "weighting", "statistic": "best", "above_chance": False},
            pl.col("entropy").min(),
            -1,
        ),
        ({"above_chance": True, "where": {"n_clusters": 4}}, (pl.col("purity") - pl.col("purity_chance")).mean(), 1),
    ],
)
def test_paired_tests_count_each_input_once(sweep, arguments, value, sign):
    by, rows = arguments.get("by", "measure"), sweep.compare(**arguments).frame.to_dicts()
    assert len(rows) == (9 if by == "measure" else 3)
    for row in rows:
        table = average_by_input(sweep.runs.filter(corpus=row["corpus"], **arguments.get("where", {})), by, value)
        differences = (table[row["first"]] - table[row["second"]]).to_numpy().round(10)
        assert (row["wins"], row["wins"] + row["ties"] + row["losses"]) == ((sign * differences > 0).sum(), 7)
        assert row["difference"] == pytest.approx(differences.mean(), abs=1e-9)
        assert row["p"] >= stats.ttest_1samp(differences, 0).pvalue - 1e-6
        assert (row["low"] > 0 or row["high"] < 0) == (row["winner"] is not None)


@pytest.mark.slow
def test_friedman_test_ranks_corpus_means(sweep):
    runs = sweep.runs.with_columns(pl.col("nmi") - pl.col("nmi_chance"))
    means = runs.pivot("measure", index="corpus", values="nmi", aggregate_function="mean").drop("corpus")
    friedman = sweep.compare("nmi").friedman
    assert friedman.statistic == pytest.approx(stats.friedmanchisquare(*means).statistic)
    ranks = stats.rankdata(-means.to_numpy(), axis=1).mean(0)
    assert friedman.ranks == pytest.approx(dict(zip(means.columns, ranks, strict=True)))
    assert sweep.compare("nmi", where={"corpus": "part1"}).friedman is None


@pytest.mark.slow
def test_every_output_format_lists_averaged_factors(sweep, tmp_path):
    comparison = sweep.compare("nmi")
    for text in (str(comparison), comparison.to_latex(), comparison.to_markdown()):
        assert "average over 2 weightings and 2 values of N" in " ".join(text.split())
        assert f"{abs(comparison.frame['high'][0]):.3f}" in text
    assert "values of N" not in str(sweep.compare("uniqueness"))
    comparison.save_figure(tmp_path / "nmi.svg")
    assert "Critical difference: 1.91" in (tmp_path / "nmi.svg").read_text("utf-8")


@pytest.mark.slow
def test_unfinished_case_excludes_its_paired_cases(sweep, tmp_path):
    directory = shutil.copytree(sweep.folder, tmp_path / "copy")
    deleted_case = sweep.store.plan.cases[0]
    (directory / "assignments" / f"{deleted_case.name}.npz").unlink()
    comparison = wb.Results(directory).compare("nmi", where={"corpus": "part0"})
    paired_runs = sweep.runs.filter(corpus="part0").remove(input=deleted_case.input.name, weighting="tf", n_clusters=2)
    table = average_by_input(paired_runs, "measure", (pl.col("nmi") - pl.col("nmi_chance")).mean())
    assert comparison.frame["difference"][2] == pytest.approx(np.mean((table["euclidean"] - table["ts-ss"]).to_numpy()))
    assert "INCOMPLETE" in comparison.to_latex()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "parameter", "match"),
    [
        ({"score": "uniqueness", "statistic": "best"}, "statistic", r": mean\."),
        ({"score": "uniqueness", "by": "n_clusters"}, "by", "uniqueness"),
        ({"score": "accuracy"}, "score", "accuracy"),
        ({"by": "corpus"}, "by", "paired"),
        ({"by": "clusterer"}, "by", "by='measure'"),
        ({"where": {"weighting": "bm25"}}, "where", "tf, relative-tfidf"),
    ],
)
def test_compare_rejects_invalid_arguments(raises, sweep, arguments, parameter, match):
    with raises(wb.ParameterError, match, parameter=parameter):
        sweep.compare(**arguments)


@pytest.mark.slow
def test_false_positive_rate_is_bounded_on_overlapping_samples():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "check_calibration.py"))
    results = wb.run("sample", samples=12, sample_size=100, seeds=2, engine="fast")
    assert results.compare("ari").tests[0].winner == "cosine"
    rates = script["measure_false_positive_rates"](results, 25)
    assert len(rates) == 8
    assert max(rates.values()) <= script["MAX_RATE"]


@pytest.mark.parametrize(("settings", "has_caveat"), [({"queries": 2}, True), ({"samples": 2}, False)])
def test_finding_on_queries_recommends_samples(settings, has_caveat):
    results = wb.run("sample", seeds=1, engine="fast", **settings)
    for text in (results.compare().finding, " ".join(describe_finding(results))):
        assert ("queries of 3 words" in text and "--samples" in text) == has_caveat
