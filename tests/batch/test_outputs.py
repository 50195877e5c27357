"""An output is scored only if it belongs to the run in its file name."""

import os
import shlex
import shutil
import subprocess

import pytest

import wekabridge as wb
from wekabridge.java.runtime import find_runtime

pytestmark = pytest.mark.weka


def test_output_with_wrong_missing_or_truncated_metadata_is_rejected(finished_batch):
    get_path = finished_batch.get_output_path
    for suffix in (".arff", ".ok"):
        shutil.copy(get_path("cosine-seed1").with_suffix(suffix), get_path("cosine-seed2").with_suffix(suffix))
    get_path("ts-ss-seed1").with_suffix(".ok").unlink()
    os.truncate(get_path("ts-ss-seed2").with_suffix(".ok"), 30)
    problems = finished_batch.collect_problems()
    assert problems.keys() == {"cosine-seed2", "ts-ss-seed1", "ts-ss-seed2"} and "seed" in problems["cosine-seed2"]
    assert finished_batch.list_missing_tasks() == [2, 3, 4]


@pytest.mark.parametrize("settings", [{"n_clusters": 3}, {"max_iterations": 1}, {"random_state": 1}])
def test_outputs_of_another_experiment_are_rejected(batch, finished_batch_template, settings):
    batch.write_scripts(**settings)
    shutil.copytree(finished_batch_template / "outputs", batch.path / "outputs", dirs_exist_ok=True)
    assert len(batch.collect_problems()) == 4
    assert len(batch.list_missing_tasks()) == 4


def test_outputs_without_metadata_are_verified_by_content(batch):
    batch.write_scripts()
    commands = (batch.path / "commands.txt").read_text().splitlines()
    assert len(commands) == 4 and "-classpath weka.jar weka.filters.unsupervised.attribute.AddCluster" in commands[0]
    runtime, (program, *arguments) = find_runtime(), shlex.split(commands[0])
    assert program == "java"
    subprocess.run([runtime.java, *arguments], cwd=batch.path, env=runtime.build_environment(), check=True)
    for run_name in ("cosine-seed2", "ts-ss-seed1"):
        shutil.copy(batch.get_output_path("cosine-seed1"), batch.get_output_path(run_name))
    batch.get_output_path("ts-ss-seed2").touch()
    problems = batch.collect_problems()
    assert "cosine-seed1" not in problems and "empty" in problems["ts-ss-seed2"]
    assert "seed" in problems["cosine-seed2"] and "matrix" in problems["ts-ss-seed1"]


@pytest.mark.requires_bash  # commands.txt has a POSIX class path.
def test_output_without_metadata_is_rejected_for_other_clusterer_options(batch, numeric_arff):
    clusterers = ["HierarchicalClusterer -L COMPLETE", "HierarchicalClusterer -L WARD"]
    wb.write_batch(numeric_arff, out=batch.path, clusterers=clusterers)
    commands = [shlex.split(line) for line in (batch.path / "commands.txt").read_text().splitlines()]
    runtime = find_runtime()
    subprocess.run([runtime.java, *commands[0][1:]], cwd=batch.path, env=runtime.build_environment(), check=True)
    shutil.copy(batch.path / commands[0][-1], batch.path / commands[1][-1])
    results = batch.collect_results()
    assert results.runs["clusterer"].to_list() == clusterers[:1]
    (problem,) = results.problems
    assert problem.condition == clusterers[1] and "options" in problem.message
