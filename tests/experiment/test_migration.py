"""Directories from earlier releases still open. Never regenerate the fixtures in stored/: add one for a new format."""

import shutil
from pathlib import Path

import polars as pl
import pytest

import wekabridge as wb

STORED = Path(__file__).parents[1] / "stored"
EXPECTED_TABLES = {name: pl.read_csv(STORED / f"results-1/{name}.csv") for name in ("runs", "matrices")}
TEXTS = ["red apple", "green apple pie", "red apple pie", "blue car", "red car", "green bus", "blue bus car", "pie"]
TINY_CORPUS = wb.load_corpus(TEXTS, labels=list("aaabbbba"))


def assert_matches_fixture(results):
    assert results.complete
    for name, expected in EXPECTED_TABLES.items():
        assert getattr(results, name).select(expected.columns).equals(expected)
    purity = EXPECTED_TABLES["runs"].select(pl.col("purity") - pl.col("purity_chance"), "measure")
    means = dict(purity.group_by("measure").mean().rows())
    assert results.compare().tests[0].difference == pytest.approx(means["cosine"] - means["euclidean"])
    assert wb.write_report(results).exists()


@pytest.mark.weka
def test_format_1_results_open_and_resume(tmp_path):
    directory = shutil.copytree(STORED / "results-1", tmp_path / "results")
    assert_matches_fixture(wb.Results(directory))
    (directory / "assignments/q01-ts-ss.npz").unlink()
    assert_matches_fixture(wb.run(out=directory))


@pytest.mark.slow
def test_format_1_opens_read_only_and_resumes_with_original_arguments(tmp_path):
    directory = shutil.copytree(STORED / "results-1", tmp_path / "results")
    assert len(wb.Results(directory).runs) == 6 and wb.Results(directory).matrices["row_uniqueness"].null_count() == 3
    assert (directory / "manifest.json").read_bytes() == (STORED / "results-1/manifest.json").read_bytes()
    (directory / "assignments/q01-cosine.npz").unlink()
    assert_matches_fixture(wb.run("sample", out=directory, queries=1, seeds=2, engine="fast"))


@pytest.mark.weka
def test_format_1_detects_copied_file_and_edited_labels(tmp_path):
    directory = shutil.copytree(STORED / "results-1", tmp_path / "results")
    shutil.copy(directory / "assignments/q01-cosine.npz", directory / "assignments/q01-ts-ss.npz")
    members_path = directory / "queries/q01.json"
    members_path.write_text(members_path.read_text().replace('"labels": ["', '"labels": ["x'))
    with pytest.warns(wb.ChangedWarning):
        assert_matches_fixture(wb.run(out=directory))


@pytest.mark.slow
def test_incomplete_format_1_resumes_with_custom_measure(tmp_path):
    directory = shutil.copytree(STORED / "results-1-half", tmp_path / "results")
    custom_measure = wb.Measure("gap", lambda a, b: float(abs(a - b).max()), is_similarity=False)
    options = {"queries": ["red car", "green pie"], "measures": ["cosine", custom_measure], "seeds": 4, "n_clusters": 2}
    options |= {"engine": "fast", "weighting": wb.Weighting(scheme="tf")}
    assert 0 < len(wb.Results(directory).runs) < 16
    assert wb.run(TINY_CORPUS, out=directory, **options).runs.equals(wb.run(TINY_CORPUS, **options).runs)


@pytest.mark.slow
def test_format_1_vector_method_keeps_smtp_mean_centroid(tmp_path):
    directory = shutil.copytree(STORED / "results-1-vectors", tmp_path / "results")
    expected = pl.read_csv(directory / "runs.csv")
    (directory / "assignments/q01-smtp.npz").unlink()
    runs = wb.run(out=directory).runs
    assert runs["measure"].unique(maintain_order=True).to_list() == ["cosine", "smtp:centroid=mean"]
    assert runs.select(expected.columns).drop("measure").equals(expected.drop("measure"))


@pytest.mark.slow
def test_format_1_batch_is_collected(tmp_path):
    assert_matches_fixture(wb.collect(shutil.copytree(STORED / "batch-1", tmp_path / "batch")))


def test_score_that_stored_matrices_lack_is_not_averaged_until_they_are_recomputed(tmp_path, raises):
    directory = shutil.copytree(STORED / "results-1", tmp_path / "results")
    for name in ("cosine", "ts-ss"):
        (directory / f"matrices/q01-{name}.npz").unlink()
    results = wb.run(out=directory, engine="fast")
    assert results.complete and results.matrices["precision_at_10"].null_count() == 1
    assert not {"precision_at_10", "row_uniqueness"} & {*results.summary["score"], *results.score_table.scores}
    with raises(wb.InputError, parameter="score"):
        results.compare("precision_at_10")
    shutil.rmtree(directory / "matrices")
    assert len(wb.run(out=directory, engine="fast", report=False).compare("precision_at_10").tests) == 3
