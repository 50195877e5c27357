"""Sweeps: several corpora, weightings, clusterers and values of N in one experiment."""

import json
from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy.stats import ttest_rel

import wekabridge as wb

SAMPLE = wb.load_corpus("sample")
CORPORA = {"whole": SAMPLE, "part": wb.load_corpus(SAMPLE.texts[:90], labels=SAMPLE.labels[:90])}
LEVELS = {"measures": ["cosine", "smtp:lambda=0.5"], "weighting": ["tf", "relative-tfidf"], "n_clusters": [2, 3]}
SMALL_SETTINGS = {"queries": 2, "seeds": 2}
NAME_COLUMNS = ("matrix", "condition", "input", "corpus")


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    return wb.run(CORPORA, out=tmp_path_factory.mktemp("sweep"), engine="fast", **LEVELS, **SMALL_SETTINGS)


@pytest.mark.slow
def test_each_condition_equals_its_separate_run(sweep):
    assert len(sweep.runs) == 2**6 and len(sweep.matrices) == 2**4 == len(list(sweep.folder.glob("matrices/*")))
    for name, measure, weighting, count in product(CORPORA, *LEVELS.values()):
        separate = wb.run(
            CORPORA[name], measures=measure, weighting=weighting, n_clusters=count, engine="fast", **SMALL_SETTINGS
        )
        levels = {"corpus": name, "measure": measure, "weighting": weighting}
        assert (
            sweep.matrices.filter(**levels)
            .drop(NAME_COLUMNS, strict=False)
            .equals(separate.matrices.drop(NAME_COLUMNS, strict=False))
        )
        for table in ("runs", "spread", "summary"):
            actual, expected = getattr(sweep, table).filter(**levels, n_clusters=count), getattr(separate, table)
            assert actual.drop(NAME_COLUMNS, strict=False).equals(expected.drop(NAME_COLUMNS, strict=False)), table


@pytest.mark.weka
def test_bridge_engine_gives_equal_sweep(sweep):
    assert wb.run(CORPORA, **LEVELS, **SMALL_SETTINGS).runs.equals(sweep.runs)


@pytest.mark.weka
def test_clusterer_sweep_is_equal_on_bridge_and_command_engines():
    options = {"queries": "star sun light", "measures": "cosine", "seeds": 2, "n_clusters": 3}
    clusterers = ["SimpleKMeans", "FarthestFirst", "HierarchicalClusterer -L COMPLETE"]
    bridge_runs, command_runs = (
        wb.run("sample", clusterers=clusterers, engine=engine, **options).runs for engine in ("bridge", "command")
    )
    assert bridge_runs.equals(command_runs)
    assert bridge_runs["clusterer"].to_list() == [*[clusterers[0]] * 2, *[clusterers[1]] * 2, clusterers[2]]
    for clusterer in clusterers:
        separate = wb.run("sample", clusterers=clusterer, **options).runs
        assert bridge_runs.filter(clusterer=clusterer).drop(NAME_COLUMNS).equals(separate.drop(NAME_COLUMNS))


@pytest.mark.weka
def test_n_clusters_is_null_if_clusterer_chooses_it():
    runs = wb.run("sample", clusterers=["SimpleKMeans", "Canopy"], measures="cosine", queries=1, seeds=1).runs
    assert runs["n_clusters"].to_list() == [4, None]


@pytest.mark.slow
def test_clustering_selects_case_by_levels(raises, sweep):
    with raises(wb.ParameterError, "'tf', 'relative-tfidf'", parameter="weighting"):
        sweep.clustering("c2-q01", "cosine")
    assignments = sweep.clustering("c2-q01", "cosine", weighting="tf", n_clusters=3).assignments
    assert assignments.shape == (2, len(sweep.documents("c2-q01"))) and assignments.max() == 2
    assert wb.Results(sweep.folder).runs.equals(sweep.runs) and (sweep.folder / "report.html").exists()


@pytest.mark.slow
def test_cli_prints_time_estimate_and_every_condition(cli, tmp_path, sweep):
    for name, corpus in CORPORA.items():
        pl.DataFrame({"text": corpus.texts, "label": corpus.labels}).write_csv(tmp_path / f"{name}.csv")
    levels = ["--measures", "cosine,smtp:lambda=0.5", "--weighting", "tf,relative-tfidf", "-N", "2,3"]
    result = cli(
        "run", "whole.csv", "part.csv", *levels, "--queries", 2, "--seeds", 2, "--engine", "fast", cwd=tmp_path
    )
    assert "4 queries, 8 conditions and 2 seeds make 64 runs." in result.stderr
    table, finding = result.stdout.split("\n\n", 1)
    assert table.count("smtp:lambda=0.5") == 8
    assert "NMI above chance" in finding
    assert wb.Results(tmp_path / "whole-results").runs.equals(sweep.runs)


@pytest.mark.weka
def test_resume_with_another_engine_records_engine_of_each_run(tmp_path):
    first = wb.run("sample", out=tmp_path, engine="fast", shard="1/2", **SMALL_SETTINGS)
    fast_count = len(first.runs)
    results = wb.run(out=tmp_path, engine="bridge", report=False)
    assert results.runs.equals(wb.run("sample", engine="fast", **SMALL_SETTINGS).runs)
    assert (
        results.engines["engine"].to_list() == ["fast"] * fast_count + ["bridge"] * (12 - fast_count)
        and 0 < fast_count < 12
    )
    assert wb.run("sample", out=tmp_path, engine="command", report=False, **SMALL_SETTINGS).engines.equals(
        results.engines
    )


def test_failing_condition_is_reported_and_others_are_saved(tmp_path):
    def raise_error(X, Y):
        raise ZeroDivisionError("injected failure")

    measures = [wb.Measure("broken", raise_error, is_similarity=False), "cosine"]
    expected = wb.run("sample", measures="cosine", engine="fast", **SMALL_SETTINGS).runs
    for out in (tmp_path, None):
        with pytest.raises(wb.ConditionError, match=r"broken .* 1 more.*injected failure") as caught:
            wb.run("sample", out=out, measures=measures, engine="fast", **SMALL_SETTINGS)
        assert caught.value.results.runs.equals(expected) and not caught.value.results.complete
    assert pl.read_csv(tmp_path / "runs.csv").equals(expected) and "broken" in (tmp_path / "report.html").read_text()

    measures[0] = wb.Measure("broken", lambda a, b: abs(a - b).max(), is_similarity=False)
    assert wb.run("sample", out=tmp_path, measures=measures, engine="fast", report=False, **SMALL_SETTINGS).complete
    assert json.loads((tmp_path / "manifest.json").read_text())["failures"] == {}


def test_queries_are_drawn_from_keyword_list(tmp_path):
    (tmp_path / "words.txt").write_bytes("\ufeff# custom\r\nStars, sun\r\nwater\r\nwind\r\nzebra the\r\n".encode())
    with pytest.warns(wb.LeftOutWarning, match="2 of 6 words.*the, zebra"):
        results = wb.run("sample", keyword_list=tmp_path / "words.txt", queries=4, seeds=1, engine="fast")
    drawn = {frozenset(query.split()) for query in results.matrices["query"]}
    assert len(drawn) == 4 and frozenset.union(*drawn) == {"star", "sun", "water", "wind"}
    from_list = wb.run("sample", keyword_list=["wind", "water", "sun", "star"], queries=4, seeds=1, engine="fast")
    assert from_list.runs.equals(results.runs)


def test_samples_support_paired_test():
    options = {"samples": 8, "sample_size": 60, "seeds": 3, "method": "vectors", "measures": ["cosine", "euclidean"]}
    results = wb.run("sample", **options)
    samples = {frozenset(results.documents(f"sample {number}")["id"]) for number in range(1, 9)}
    assert len(samples) == 8 and set(map(len, samples)) == {60}
    (test,) = results.compare("nmi").tests
    nmi = results.spread.filter(score="nmi").with_columns(value=pl.col("mean") - pl.col("chance_mean"))
    first, second = (nmi.filter(measure=name)["value"] for name in options["measures"])
    assert test.difference == pytest.approx((first - second).mean())
    # The correction for shared documents can only raise the p-value.
    assert ttest_rel(first, second).pvalue - 1e-6 <= test.p < 1


def test_measure_file_runs_only_when_named_and_must_be_unchanged(raises, cli, tmp_path):
    source = "import pathlib\nfrom scipy.spatial.distance import cdist\npathlib.Path(__file__ + '.ran').touch()\n"
    source += "def gap(X, Y, p=1):\n    return cdist(X, Y, 'minkowski', p=p)\n"
    measure_path, marker, out = tmp_path / "custom.py", tmp_path / "custom.py.ran", tmp_path / "out"
    measure_path.write_text(source)
    wb.run("sample", out=out, measures=f"{measure_path}:gap:p=3", engine="fast", shard="1/2", **SMALL_SETTINGS)
    manifest = (out / "manifest.json").read_text()
    assert str(tmp_path) not in manifest
    # Release 0.2.0 stored the absolute path.
    (out / "manifest.json").write_text(manifest.replace('"custom.py"', f'"{measure_path.as_posix()}"'))
    marker.unlink()
    with pytest.raises(wb.WekabridgeError, match=r"measures='custom\.py:gap'"):
        wb.run(out=out)
    assert len(wb.Results(out).runs) and not wb.collect(out, report=False).complete and not marker.exists()
    for other_measure in ("cosine", f"{measure_path}:gap:p=2"):
        with raises(wb.ParameterError, "custom.py:gap", parameter="measures"):
            wb.run(out=out, measures=other_measure)
    measure_path.write_text(source.replace("p=p", "p=p + 1"))
    with raises(wb.ParameterError, "other values", parameter="measures"):
        wb.run(out=out, measures=f"{measure_path}:gap")
    measure_path.write_text(source)
    cli("run", "--out", out, "--measures", f"{measure_path}:gap", "--no-report")
    assert wb.Results(out).complete


def test_custom_function_may_change_until_it_has_results(raises, tmp_path):
    def run_with_body(body, corpus=SAMPLE):
        (tmp_path / "custom.py").write_text(f"import numpy as np\ndef distance(A, B):\n    return {body}\n")
        settings = (
            {"measures": ["cosine", f"{tmp_path}/custom.py:distance"], **SMALL_SETTINGS}
            if corpus
            else {"measures": f"{tmp_path}/custom.py:distance"}
        )
        return wb.run(corpus, out=tmp_path / "out", engine="fast", report=False, **settings)

    for corpus, asymmetric_term in ((SAMPLE, "2 * B"), (SAMPLE, "3 * B"), (None, "4 * B")):
        with pytest.raises(wb.ConditionError, match="symmetric"):
            run_with_body(f"np.abs(A[:, None] - {asymmetric_term}).sum(2)", corpus)
    assert run_with_body("np.abs(A[:, None] - B).sum(2)", None).complete
    with raises(wb.ParameterError, "other values", parameter="measures"):
        run_with_body("np.abs(A[:, None] - B).max(2)")


def test_custom_function_is_probed_on_later_input_if_first_fails(raises, tmp_path):
    corpora = {str(width): wb.Vectors(np.random.default_rng(0).random((8, width))) for width in (2, 3)}

    def run_with_function(function):
        measure = wb.Measure("custom", function, is_similarity=False)
        return wb.run(corpora, measures=measure, out=tmp_path, engine="fast", report=False)

    with pytest.raises(wb.ConditionError):
        run_with_function(lambda a, b: abs(a[2] - b[2]))
    with raises(wb.ParameterError, "other values", parameter="measures"):
        run_with_function(lambda a, b: abs(a[0] - b[0]))
    assert run_with_function(lambda a, b: abs(a[-1] - b[-1])).complete


def test_friedman_test_counts_identical_texts_once():
    stems = {name: wb.prepare(SAMPLE, wb.Weighting(stemmer=name)) for name in ("snowball", "porter")}
    comparison = wb.run(stems | {"part": CORPORA["part"]}, engine="fast", **SMALL_SETTINGS).compare("nmi")
    assert comparison.friedman.corpus_count == 2
    assert "snowball and porter are the same texts" in comparison.finding


def test_where_accepts_lists_and_resolved_n_clusters():
    results = wb.run(SAMPLE, engine="fast", **SMALL_SETTINGS)
    pair = results.compare("nmi", where={"measure": ["cosine", "ts-ss"], "n_clusters": 4}).frame
    assert pair.select("first", "second", "difference").rows() == [
        ("cosine", "ts-ss", results.compare("nmi").frame["difference"][1])
    ]


def test_duplicate_clusterer_under_alias_is_rejected(raises):
    with raises(wb.ParameterError, parameter="clusterers"):
        wb.run(SAMPLE, clusterers=["SimpleKMeans", "weka.clusterers.SimpleKMeans"], engine="fast", **SMALL_SETTINGS)


def test_unlabelled_corpus_in_sweep_is_skipped_with_warning():
    with pytest.warns(wb.LeftOutWarning, match="bare"):
        results = wb.run(
            {"whole": SAMPLE, "bare": SAMPLE.texts[:90]}, measures="cosine", engine="fast", **SMALL_SETTINGS
        )
    columns, (whole, bare) = results.build_overview()
    assert whole[columns.index("nmi")] > 0 and bare[columns.index("uniqueness")] > 0
