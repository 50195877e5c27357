import json
import re
import shutil

import polars as pl
import pytest

import wekabridge as wb
from wekabridge.reproduction import thesis_tables
from wekabridge.reproduction.keyword_pools import PRINTED_KEYWORDS
from wekabridge.reproduction.published import THESIS_TABLES
from wekabridge.reproduction.thesis_tables import _build_figure

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.WekabridgeWarning")
MINIMAL_OPTIONS = {"seeds": 3, "vector_seeds": 1, "queries": 3}
SINGLE_POOL_OPTIONS = MINIMAL_OPTIONS | {"corpora": "classic4", "pools": "printed", "verify": 0}


def to_dataframe(table):
    return pl.DataFrame(table.rows, schema=list(table.columns), orient="row", infer_schema_length=None)


@pytest.fixture(scope="module", autouse=True)
def skip_purity_figures():
    """Skip Figures 7.1 to 7.4, since rendering dominates the run time. The command-line test renders all figures."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(thesis_tables, "_build_figure", lambda *_: "")
        yield


@pytest.fixture(scope="module")
def thesis_result(data_directory, tmp_path_factory):
    return wb.reproduce("thesis", tmp_path_factory.mktemp("thesis"), data_directory, **MINIMAL_OPTIONS)


@pytest.mark.weka
def test_missing_corpora_are_reported_and_skipped(thesis_result):
    assert set(thesis_result.missing) == {"7sectors", "webkb"}
    page = thesis_result.report.read_text("utf-8")
    assert "INCOMPLETE" in page and "cs.cmu.edu" in page and "Heidarian" in page and "not Huang" in page
    numbers = ["3.1", "3.2", "3.3", "3.4", "3.5", "6.1", *(f"7.{number}" for number in range(1, 7))]
    assert {f"table-{number}" for number in numbers} <= set(thesis_result.tables)
    assert (thesis_result.report.parent / "figures/grid.pdf").exists()
    assert not [table.caption for table in thesis_result.tables.values() if re.search(r"Table [\dI]", table.caption)]


@pytest.mark.parametrize("paper", ["thesis", pytest.param("smtp", marks=pytest.mark.weka)])
def test_reproduction_fails_if_every_corpus_is_skipped(paper, tmp_path, raises):
    with raises(wb.InputError, parameter="data"):
        wb.reproduce(paper, tmp_path / "out", tmp_path, verify=0)
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.weka
def test_failed_resume_keeps_report_and_settings(thesis_result, tmp_path, raises):
    paths = [thesis_result.report, thesis_result.report.with_name("reproduction.json")]
    expected = [path.read_bytes() for path in paths]
    with raises(wb.InputError, parameter="data"):
        wb.reproduce("thesis", thesis_result.report.parent, tmp_path, **MINIMAL_OPTIONS)
    assert [path.read_bytes() for path in paths] == expected


@pytest.mark.weka
def test_baselines_in_table_and_summary_match_the_intervals(thesis_result):
    counts = to_dataframe(thesis_result.tables["recovered"]).filter(pl.col("thesis's table") == "7.3")
    for row in counts.iter_rows(named=True):
        cells = to_dataframe(thesis_result.tables["table-7.3"]).filter(pool=row["pool"], statistic=row["statistic"])
        swapped, constant = pl.col("published").reverse().over("corpus"), pl.col("published").mean().round(9)
        assert row["inside if swapped"] == cells.filter(swapped.is_between("low", "high")).height
        assert row["inside if constant"] == cells.filter(constant.is_between("low", "high")).height
        assert row["mean width"] == pytest.approx((cells["high"] - cells["low"]).mean())
    best_swapped_count = counts.filter(inside=pl.max("inside"))["inside if swapped"].min()
    assert f"They recover {best_swapped_count} " in thesis_result.finding[2]


@pytest.mark.weka
def test_class_column_diagnostic_uses_the_rare_queries(thesis_result):
    diagnostic = to_dataframe(thesis_result.tables["class-column"])
    grid = to_dataframe(thesis_result.tables["table-7.3"]).filter(pool="printed-rare", statistic="purity, best seed")
    assert diagnostic[:, :3].equals(grid.select("corpus", "measure", "published"))
    assert diagnostic["matrix alone"].to_list() == pytest.approx(grid["recomputed"].to_list())
    assert "no evidence of what the author did" in thesis_result.report.read_text("utf-8")


@pytest.mark.weka
def test_tables_cover_every_variant_and_match_stored_runs(thesis_result):
    row_counts = {
        number: len(thesis_result.tables[f"table-{number}"].rows) for number in ("7.3", "7.4", "7.1", "7.2", "7.6")
    }
    assert row_counts == {"7.3": 6 * 27, "7.4": 6 * 18, "7.1": 6 * 6 + 6, "7.2": 6 * 3 + 3, "7.6": 6 * 3}
    cells = to_dataframe(thesis_result.tables["table-7.3"])
    assert ((cells["verdict"] == "inside") == cells["published"].is_between(cells["low"], cells["high"])).all()
    runs = wb.Results(thesis_result.report.parent / "classic4-printed-rare").runs.filter(measure="ts-ss")
    cells = cells.filter(corpus="classic4", measure="ts-ss", pool="printed-rare")
    best, mean = (cells.filter(statistic=f"purity, {name}").row(0, named=True) for name in ("best seed", "mean"))
    assert best["published"] == 0.95
    assert best["recomputed"] == pytest.approx(runs.group_by("query").agg(pl.max("purity"))["purity"].mean())
    assert mean["chance"] == pytest.approx(runs["purity_chance"].mean())
    words = {word for query in runs["query"] for word in query.split()}
    assert words <= set(PRINTED_KEYWORDS["classic4"][1:12])  # The first keyword is too frequent for this pool.


@pytest.mark.weka
def test_summary_has_three_parts_and_reports_weka_verification(thesis_result):
    first_sentences = [paragraph.partition(".")[0] for paragraph in thesis_result.finding]
    assert first_sentences[2:5] == ["What is recovered", "Which claims hold", "What nothing explains"]
    assert re.search(r"only \d+ queries .* too narrow .* \d+ seeds where the thesis has 100", thesis_result.finding[1])
    assert re.search(r"fast engine.* WEKA 3\.9\.\d repeated 50 runs, and none differed", thesis_result.finding[-1])
    verified_counts = to_dataframe(thesis_result.tables["experiments"])["rerun on WEKA"].drop_nulls()
    assert verified_counts.to_list() == [9, 9, 8, 8, 8, 8]
    assert to_dataframe(thesis_result.tables["claims"]).row(0)[1:3] == ("every reading", "6 of 6")


@pytest.mark.weka
def test_worked_examples_match_published_values(thesis_result):
    for number, tolerance in (("3.1", 0), ("3.2", 0.001), ("3.3", 5e-5), ("3.4", 0.01)):
        _, published, recomputed = zip(*thesis_result.tables[f"table-{number}"].rows, strict=True)
        assert recomputed == pytest.approx(published, abs=tolerance)


@pytest.mark.weka
def test_recomputed_values_are_independent_of_engine_and_published_values(
    thesis_result, data_directory, tmp_path, monkeypatch
):
    monkeypatch.setitem(THESIS_TABLES, "7.3", THESIS_TABLES["7.3"] | {"classic4": [0.1, 0.2, 0.3]})
    bridge_result = wb.reproduce("thesis", tmp_path, data_directory, engine="bridge", **SINGLE_POOL_OPTIONS)
    assert bridge_result.finding[-1] == "The clusters were made by real WEKA on the bridge."
    for name in ("table-7.3", "table-7.4", "table-7.1", "table-7.6", "lead"):
        expected, actual = (
            to_dataframe(result.tables[name]).filter(corpus="classic4", pool="printed")
            for result in (thesis_result, bridge_result)
        )
        assert expected.drop("published", "verdict").equals(actual.drop("published", "verdict"))
        assert expected["published"].equals(actual["published"]) != (name in ("table-7.3", "lead"))


@pytest.mark.slow
def test_cli_keeps_published_column_with_custom_keywords_and_weighting(cli, data_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(thesis_tables, "_build_figure", _build_figure)  # Undo skip_purity_figures.
    (tmp_path / "words.txt").write_text("Garden\nriver\nwindow\ncandle\nunheardof\n")
    options = ["--keyword-list", tmp_path / "words.txt", "--weighting", "tf", "--no-stem", "--corpora", "classic4"]
    directories = ["--data", data_directory, "--out", tmp_path / "out"]
    result = cli("reproduce", "thesis", *directories, *options, "--seeds", 2, "--verify", 0, "--json")
    assert "unheardof" in result.stderr
    assert len(list(tmp_path.glob("out/figures/*.p[dn][fg]"))) == 10
    cells = pl.DataFrame(json.loads(result.stdout)["tables"]["table-7.3"])
    assert set(cells["pool"]) == {"keyword-list"}
    assert set(cells["published"]) == {0.92, 0.80, 0.95}
    results = wb.Results(tmp_path / "out/classic4-keyword-list")
    assert results.runs["query"].n_unique() == 4  # Four keywords have four combinations of three.
    assert results.store.plan.corpora[0].weightings == (wb.Weighting(stem=False, scheme="tf"),)


@pytest.mark.weka
def test_smtp_writes_tables_and_figures(data_directory, tmp_path):
    result = wb.reproduce("smtp", tmp_path, data_directory, seeds=2)
    assert list(result.missing) == ["r8"]
    assert "Masuma" in result.finding[0]
    assert to_dataframe(result.tables["accuracy"])["accuracy"].is_between(0.2, 1).all()
    knn_accuracies = to_dataframe(result.tables["accuracy"]).filter(classifier="5-NN")
    assert knn_accuracies["measure"].to_list() == ["euclidean", "cosine", "smtp", "set jaccard"]
    assert f"{knn_accuracies['accuracy'][-1]:.3f} on webkb4" in result.finding[2]
    assert result.tables["table-I"].rows[3][-1] == pytest.approx(80 / 90)
    measures = to_dataframe(result.tables["kmeans"])["measure"].to_list()
    assert measures == ["euclidean", "cosine", "smtp", "smtp:centroid=mean"]
    assert len(list(tmp_path.glob("figures/figure-[23]-webkb4.png"))) == 2
    assert wb.write_report(tmp_path, figures=False) == result.report


@pytest.mark.slow
def test_format_1_directory_keeps_its_experiments(data_directory, tmp_path, request):
    shutil.copytree(request.path.parents[1] / "stored/results-1", tmp_path / "classic4")
    record = {"paper": "thesis", "engine": "bridge", "seeds": "1-3", "queries": None, "vector_seeds": "1-1"}
    (tmp_path / "reproduction.json").write_text(json.dumps(record | {"random_state": 0, "corpora": ["classic4"]}))
    original_runs = (tmp_path / "classic4/runs.csv").read_bytes()
    assert "table-7.3" in wb.reproduce("thesis", tmp_path, data_directory, **SINGLE_POOL_OPTIONS).tables
    assert (tmp_path / "classic4/runs.csv").read_bytes() == original_runs


@pytest.mark.weka
@pytest.mark.parametrize(
    ("paper", "overrides", "conflict"),
    [
        ("smtp", {"queries": None}, "paper"),
        ("thesis", {"corpora": "tweets"}, "20newsgroups"),
        ("thesis", {"pools": "printed"}, "computed"),
        ("thesis", {"seeds": 4}, "seeds"),
        ("thesis", {"weighting": "tf"}, "preprocessing"),
        ("thesis", {"keep_headers": False}, "keep_headers"),
    ],
)
def test_conflicting_settings_do_not_overwrite_tables(
    thesis_result, data_directory, raises, paper, overrides, conflict
):
    with raises(wb.ParameterError, match=conflict, parameter="out"):
        wb.reproduce(paper, thesis_result.report.parent, data_directory, **MINIMAL_OPTIONS | overrides)


@pytest.mark.parametrize(
    ("paper", "options", "parameter", "expected_text"),
    [
        ("unknown", {}, "paper", "thesis, smtp"),
        ("thesis", {"corpora": ["r8"]}, "corpora", "classic4"),
        ("thesis", {"pools": "rare"}, "pools", "printed-rare"),
        ("thesis", {"corpora": "tweets", "verify": 1}, "verify", "tweets"),
        ("thesis", {"corpora": "tweets", "pools": "printed"}, "pools", "tweets"),
        ("smtp", {"verify": 3}, "verify", None),
        ("smtp", {"keyword_list": ["a"]}, "keyword_list", None),
        ("smtp", {"engine": "bridge"}, "engine", None),
    ],
)
def test_invalid_argument_is_rejected_before_writing(tmp_path, raises, paper, options, parameter, expected_text):
    with raises(wb.ParameterError, match=expected_text, parameter=parameter):
        wb.reproduce(paper, tmp_path / "out", tmp_path, **options)
    assert not (tmp_path / "out").exists()


def test_invalid_clean_mode_is_not_reported_as_missing_corpus(tmp_path, raises):
    with raises(wb.ParameterError, match="no-such-mode"):
        wb.reproduce("thesis", tmp_path / "out", tmp_path, clean="no-such-mode")
    assert not (tmp_path / "out").exists()
