"""After any failure, `collect` scores only correct runs, and running the batch again completes it."""

import json
import os
import shutil
import signal
import zipfile

import pytest

import wekabridge as wb
from wekabridge.java.runtime import find_runtime

pytestmark = pytest.mark.weka


def test_batch_resumes_after_sigkill(batch, wait_until):
    batch.write_scripts(jobs=1)
    process = batch.start_script()
    wait_until(lambda: batch.get_output_inodes() and batch.find_jvm_processes())
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    inodes = batch.get_output_inodes()
    assert 0 < len(batch.collect_problems()) == 4 - len(inodes)
    batch.run_script("--jobs", "2")
    assert inodes.items() < batch.get_output_inodes().items()
    assert not batch.collect_problems() and batch.has_expected_tables()
    assert not (batch.path / "outputs/.scratch").exists()


def test_truncated_and_edited_outputs_are_reported_and_rerun(finished_batch, cli):
    batch = finished_batch
    truncated, edited = map(batch.get_output_path, ("cosine-seed1", "ts-ss-seed2"))
    os.truncate(truncated, truncated.stat().st_size - len("cluster1\n"))
    edited.write_text(edited.read_text().replace("\ncluster1", "\ncluster2"))
    intact = {
        name: inode for name, inode in batch.get_output_inodes().items() if name not in (truncated.name, edited.name)
    }

    stdout = cli("collect", batch.path, fails=True).stdout
    assert "INCOMPLETE, 2 of 4 runs" in stdout and "checksum" in stdout and "q01-ts-ss, seed 2" in stdout
    assert "incomplete" in (batch.path / "report.html").read_text().lower()
    assert ",false" in (batch.path / "summary.csv").read_text().lower()
    summary = json.loads(cli("collect", batch.path, "--json", "--no-report", fails=True).stdout)
    assert (summary["complete"], summary["runs_scored"], len(summary["problems"])) == (False, 2, 2)

    batch.run_script()
    assert intact.items() < batch.get_output_inodes().items()
    cli("collect", batch.path, env=os.environ | {"JAVA_HOME": "nonexistent"})
    assert batch.has_expected_tables() and "INCOMPLETE" not in (batch.path / "report.html").read_text()


def test_edited_matrix_fails_until_batch_is_rewritten(finished_batch):
    matrix_path = finished_batch.path / "arff/q01-ts-ss.arff"
    matrix_path.write_text(matrix_path.read_text().replace(",0,", ",9,"))
    finished_batch.get_output_path("ts-ss-seed1").unlink()
    finished_batch.run_script(fails=True)
    assert "arff/q01-ts-ss.arff" in finished_batch.collect_problems()["ts-ss-seed1"]
    finished_batch.write_scripts()
    finished_batch.run_script()
    assert not finished_batch.collect_problems() and finished_batch.has_expected_tables()


def test_weka_failure_with_exit_status_0_is_reported(finished_batch):
    finished_batch.get_output_path("cosine-seed1").unlink()
    script = finished_batch.path / "task.sh"
    script.write_text(script.read_text().replace("SimpleKMeans", "NoSuchClusterer"))
    finished_batch.run_script(fails=True)
    assert "NoSuchClusterer" in finished_batch.collect_problems()["cosine-seed1"]
    assert not finished_batch.get_output_path("cosine-seed1").exists()


@pytest.mark.parametrize("variable", ["JAVA", "WEKA_JAR"])
def test_invalid_environment_variable_is_reported(finished_batch, variable):
    shutil.rmtree(finished_batch.path / "outputs")
    assert f"Set {variable}" in finished_batch.run_script(fails=True, **{variable: "nonexistent/file name"})
    assert [variable in message for message in finished_batch.collect_problems().values()] == [True] * 4


def test_failed_shard_and_truncated_assignments_are_reported_and_rerun(batch):
    batch.write_scripts(engine="fast", tasks=1)
    batch.run_script(WEKABRIDGE="no-such-command", fails=True)
    assert {"no-such-command" in problem.message for problem in batch.collect_results().problems} == {True}
    wb.run(out=batch.path)
    os.truncate(batch.path / "assignments/q01-cosine.npz", 100)
    problems = batch.collect_results().problems
    assert [(problem.matrix, problem.seed) for problem in problems] == [("q01-cosine", 1), ("q01-cosine", 2)]
    os.truncate(batch.path / "assignments/q01-ts-ss.npz", 0)
    batch.run_and_collect()
    assert batch.has_expected_tables()


def test_manifest_records_versions_and_rejects_second_weka_version(finished_batch, tmp_path):
    runtime = find_runtime()
    # Append a second version file to the real jar. The later entry takes precedence.
    jar = shutil.copy(runtime.jar, tmp_path / "other.jar")
    with zipfile.ZipFile(jar, "a") as archive, pytest.warns(match="Duplicate name"):
        archive.writestr("weka/core/version.txt", "3.8.99\n")
    finished_batch.get_output_path("ts-ss-seed2").unlink()
    finished_batch.run_script(WEKA_JAR=str(jar))
    assert "WEKA 3.8.99" in finished_batch.collect_problems()["ts-ss-seed2"]
    versions = finished_batch.collect_results().manifest["versions"]
    assert (versions["weka"], versions["java"]) == (runtime.weka_version, runtime.java_version)


def test_collected_runs_remain_after_outputs_are_deleted(finished_batch):
    assert not finished_batch.collect_problems()
    shutil.rmtree(finished_batch.path / "outputs")
    os.truncate(finished_batch.path / "matrices/q01-cosine.npz", 10)
    assert not finished_batch.collect_problems() and finished_batch.has_expected_tables()


def test_newer_batch_format_is_rejected(finished_batch, raises):
    manifest_path = finished_batch.path / "manifest.json"
    manifest = json.loads(manifest_path.read_text())
    manifest["batch"]["format"] += 1
    manifest_path.write_text(json.dumps(manifest))
    with raises(wb.InputError, match=f"format {manifest['batch']['format']}"):
        finished_batch.collect_results()
