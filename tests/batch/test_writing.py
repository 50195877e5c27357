"""`write_batch` accepts every experiment that `run` accepts, and rejects invalid arguments before writing."""

import json
from inspect import signature

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

import wekabridge as wb
from wekabridge.experiment.results import ConditionError
from wekabridge.experiment.settings import Settings

KEY_COLUMNS = ["corpus", "query", "measure", "weighting", "clusterer", "n_clusters", "seed"]


def select_scores(runs):
    return set(runs.select(*KEY_COLUMNS, "clusters", "purity", "nmi", "ari").rows())


@pytest.fixture
def arff_paths(tmp_path):
    """A dense file, and a sparse file with weights. If the class reached WEKA, it would determine the clusters."""
    values = np.random.default_rng(0).random((40, 3)) * 1e-7
    paths, labels = [tmp_path / "it's $(dense).arff", tmp_path / "sparse.arff"], list("abcdefghijkl" * 4)[:40]
    wb.write_arff(paths[0], values, labels=labels)
    wb.write_arff(paths[1], csr_array(values * (values > 4e-8)), labels=labels, weights=np.arange(1, 41) % 3 + 1)
    return paths


@pytest.mark.weka
@pytest.mark.parametrize("engine", ["command", "fast"])
def test_sweep_equals_separate_runs_of_its_conditions(batch, engine):
    sample = wb.load_corpus("sample")
    corpora = {
        "whole": sample,
        "part": wb.load_corpus(pl.DataFrame({"text": sample.texts, "label": sample.labels})[::2]),
    }
    settings = {"samples": 1, "sample_size": 20, "seeds": "3-3", "measures": "ts-ss"}
    weightings, cluster_counts = ["tf", "tfidf"], [2, 3]
    wb.write_batch(
        corpora, out=batch.path, engine=engine, weighting=weightings, n_clusters=cluster_counts, tasks=2, **settings
    )
    assert len(list(batch.path.glob("arff/*.arff"))) == (4 if engine == "command" else 0)
    expected = pl.concat(
        wb.run({name: corpus}, engine="fast", weighting=weighting, n_clusters=cluster_count, **settings).runs
        for name, corpus in corpora.items()
        for weighting in weightings
        for cluster_count in cluster_counts
    )
    assert select_scores(batch.run_and_collect().runs) == select_scores(expected)


@pytest.mark.weka
def test_other_clusterers_use_class_count_of_each_file(batch, numeric_arff, tmp_path, cli):
    paths = [numeric_arff, tmp_path / "other.arff"]
    wb.write_arff(paths[1], np.random.default_rng(1).random((24, 2)), labels=list("abc") * 8)
    settings = {"clusterers": ["FarthestFirst", "HierarchicalClusterer -L COMPLETE"], "seeds": "4-4"}
    wb.write_batch(paths, out=batch.path, **settings)
    runs = batch.run_and_collect().runs
    assert runs["clusters"].to_list() == [2, 2, 3, 3]
    assert select_scores(runs) == select_scores(wb.run(paths, method="given", **settings).runs)
    stdout = cli("collect", batch.path, "--no-report").stdout
    assert (stdout.count("numbers.arff"), stdout.count("other.arff")) == (2, 2)


@pytest.mark.weka
def test_arff_files_are_clustered_without_class_attribute(batch, arff_paths, cli):
    original_contents = [path.read_bytes() for path in arff_paths]
    summary = json.loads(cli("batch", *arff_paths, "--out", batch.path, "--seeds", "3-3", "--json").stdout)
    assert summary["runs"] == 2
    batch.run_script()
    results = wb.collect(batch.path)
    bridge_batch = wb.write_batch(arff_paths, out=batch.path.with_name("bridge"), engine="bridge", seeds=[3])
    wb.run(out=bridge_batch.folder)
    assert batch.has_expected_tables(bridge_batch.folder)
    assert results.runs["query"].to_list() == [path.name for path in arff_paths]
    expected = wb.kmeans(wb.read_arff(arff_paths[0]).matrix[:, :3], 12, [3], engine="fast").assignments
    assert np.array_equal(results.clustering(arff_paths[0].name, "given").assignments, expected)
    assert [path.read_bytes() for path in arff_paths] == original_contents


def test_edited_copy_or_source_of_arff_file_is_rejected(arff_paths, tmp_path, raises):
    directory = wb.write_batch(arff_paths[0], out=tmp_path / "out", engine="fast", seeds=2).folder
    for path in (directory / "arff/f01.arff", arff_paths[0]):
        path.write_text(path.read_text().replace("e-08", "e-09"))
    with raises(wb.WekabridgeError, match=r"f01\.arff"):
        wb.run(out=directory)
    with raises(wb.WekabridgeError, match="`out`"):
        wb.write_batch(arff_paths[0], out=directory, engine="fast", seeds=2)


@pytest.mark.weka
def test_arff_file_of_texts_is_read_as_corpus(batch, tmp_path):
    sample = wb.load_corpus("sample")
    wb.write_arff(tmp_path / "texts.arff", pl.DataFrame({"text": sample.texts}), labels=sample.labels)
    assert batch.write_scripts(tmp_path / "texts.arff").runs == 4


@pytest.mark.weka
def test_files_with_same_name_are_stored_under_relative_paths(batch, tmp_path):
    paths = [tmp_path / name / "data.arff" for name in "ab"]
    for seed, path in enumerate(paths):
        wb.write_arff(path, np.random.default_rng(seed).random((6, 2)))
    wb.write_batch(paths, out=batch.path, n_clusters=2, seeds=1, engine="fast")
    assert wb.Results(batch.path).manifest["settings"]["queries"] == ["a/data.arff", "b/data.arff"]


@pytest.mark.weka
def test_failing_condition_is_reported_and_other_conditions_run(batch, measures_file, raises):
    with raises(ConditionError, match=r"(?s)custom_measures\.py:faulty.*bug in the measure"):
        batch.write_scripts(measures=[f"{measures_file}:faulty", "cosine"], seeds=1)
    batch.run_script()
    results = batch.collect_results()
    assert not results.complete and results.runs["measure"].to_list() == ["cosine"]
    (problem,) = results.problems
    assert (problem.condition, problem.state) == ("custom_measures.py:faulty", "failed")
    assert "bug in the measure" in problem.message


@pytest.mark.weka
def test_rewriting_batch_changes_no_script_if_one_write_fails(batch, raises):
    batch.write_scripts(engine="fast", tasks=1)
    (batch.path / "job.sbatch").mkdir()
    expected = {name: (batch.path / name).read_bytes() for name in ("task.sh", "run.sh", "commands.txt")}
    with raises(wb.WekabridgeError, match=r"job\.sbatch"):
        batch.write_scripts(engine="fast", tasks=2, kind="slurm")
    assert {name: (batch.path / name).read_bytes() for name in expected} == expected
    assert wb.Results(batch.path).manifest["batch"]["tasks"] == 1


@pytest.mark.weka
@pytest.mark.parametrize(
    ("options", "error_type", "expected"),
    [
        ({"kind": "pbs"}, wb.ParameterError, {"parameter": "kind", "match": "bash, parallel, slurm"}),
        ({"partition": "main"}, wb.ParameterError, {"parameter": "partition", "match": "kind='slurm'"}),
        ({"sshloginfile": "hosts"}, wb.ParameterError, {"parameter": "sshloginfile"}),
        ({"scheduler_options": "--eta"}, wb.ParameterError, {"parameter": "scheduler_options"}),
        ({"kind": "slurm", "partition": "main\ntouch x"}, wb.ParameterError, {"parameter": "partition"}),
        ({"kind": "slurm", "time": "2 hours"}, wb.ParameterError, {"parameter": "time"}),
        (
            {"kind": "parallel", "sshloginfile": "absent"},
            wb.InputError,
            {"parameter": "sshloginfile", "match": "absent"},
        ),
        ({"kind": "slurm", "scheduler_options": "'unclosed"}, wb.ParameterError, {"parameter": "scheduler_options"}),
        ({"tasks": 1001}, wb.ParameterError, {"parameter": "tasks"}),
        ({"jobs": 0}, wb.WekabridgeError, {"match": "jobs"}),
        ({"arff": False}, wb.ParameterError, {"parameter": "arff"}),
        ({"engine": "fast", "full_outputs": True}, wb.ParameterError, {"parameter": "full_outputs"}),
        (
            {"engine": "fast", "measures": [wb.Measure("custom", np.dot, is_similarity=True)]},
            wb.ParameterError,
            {"parameter": "measures"},
        ),
        (
            {"source": ["some words here", "more words there", "other things"]},
            wb.WekabridgeError,
            {"match": "n_clusters"},
        ),
        ({"ignore": ["x"]}, wb.WekabridgeError, {"match": "ignore"}),
    ],
)
def test_invalid_arguments_are_rejected_before_writing(batch, raises, options, error_type, expected):
    with raises(error_type, **expected):
        batch.write_scripts(**options)
    assert not batch.path.exists()


@pytest.mark.parametrize(
    ("file_indices", "options", "keyword"),
    [([0, 0], {}, "twice"), ([0, 1], {"queries": 3, "method": "given"}, "queries"), ([0, 1], {"n_clusters": 41}, "41")],
)
def test_invalid_arguments_for_arff_files_are_rejected(arff_paths, tmp_path, raises, file_indices, options, keyword):
    with raises(wb.WekabridgeError, match=keyword):
        wb.write_batch([arff_paths[index] for index in file_indices], out=tmp_path / "out", **options)
    assert sorted(tmp_path.iterdir()) == sorted(arff_paths)


@pytest.mark.weka
def test_existing_user_script_is_not_overwritten(batch, raises):
    batch.path.mkdir()
    (batch.path / "task.sh").write_text("user script")
    with raises(wb.WekabridgeError, match=r"task\.sh"):
        batch.write_scripts()
    assert (batch.path / "task.sh").read_text() == "user script"


def test_write_batch_has_every_experiment_setting_with_same_default():
    expected, actual = (signature(function).parameters for function in (Settings.from_arguments, wb.write_batch))
    assert {name: actual[name].default for name in expected} == {name: expected[name].default for name in expected}
