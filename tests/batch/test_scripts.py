"""The generated scripts are portable, and every scheduler and engine produces the same tables as `wb.run`."""

import json
import re
import shutil
import signal
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import wekabridge as wb
from wekabridge.experiment.checksums import compute_checksum
from wekabridge.java.runtime import find_runtime

KINDS = ["bash", "parallel", "slurm"]
# If a shell evaluates this text, it creates a file named `injected`.
SPECIAL_CHARACTERS = "a b'c\"d $(touch injected) `touch injected` {} {= 1 =} %j é;*\ne"
# Features that bash 3.2 lacks, and commands and flags that macOS lacks.
NON_PORTABLE_PATTERNS = (
    r"\b(mapfile|readarray|coproc|globstar|lastpipe|BASHPID|EPOCH\w+|SRANDOM)\b",
    r"\b(declare|local|typeset) -\w*[Aglnu]|\bwait -\w|\bread .*-[iN]\b|\[ -v ",
    r"&>>|\|&|;;?&|\{\w+\}[<>]|\$\{\w+(\[.*\])?(,|\^|@\w)|\$\{\w+\[-|%\(.*\)T|\{\d+\.\.\d+\.\.",
    r"\b(readlink|realpath|timeout|flock|setsid|(?<![.])stat|tac|md5sum|sha\d+sum|gensub|asort|strftime)\b",
    r"\bsed -[irz]|\bgrep -\w*[Pz]|\bxargs -\w*[adr]|\bhead -[nc] -|\b(mv|cp) -\w*[Tt]|-printf|\bdate -d",
    r"\b(awk|sed|grep|xargs|head|tail|cat|mv|rm|mkdir|cksum) --\w",
)


@pytest.mark.weka
@pytest.mark.parametrize("engine", ["command", "fast"])
@pytest.mark.parametrize("scheduler", KINDS)
def test_scripts_are_portable(batch, scheduler, engine):
    scheduler_options = () if scheduler == "bash" else ["--x=$a `b` 'c'\nd"]
    batch.write_scripts(kind=scheduler, engine=engine, scheduler_options=scheduler_options)
    scripts = [*batch.path.glob("*.sh"), *batch.path.glob("*.sbatch")]
    assert len(scripts) == (3 if scheduler == "slurm" else 2)
    for script in scripts:
        code = re.sub(r"(?m)^\s*#.*", "", script.read_text())
        assert not re.findall("|".join(NON_PORTABLE_PATTERNS), code)
    if not shutil.which("shellcheck"):
        pytest.skip("ShellCheck is not installed")
    shellcheck = subprocess.run(["shellcheck", *scripts], capture_output=True, text=True)
    assert shellcheck.returncode == 0, shellcheck.stdout


@pytest.mark.skipif(not shutil.which("cksum"), reason="cksum is not installed")
@pytest.mark.parametrize("size", [0, 1, 255, 256, 600_000])
def test_python_checksum_equals_cksum(tmp_path, size):
    (path := tmp_path / "data").write_bytes(np.random.default_rng(size).bytes(size))
    assert compute_checksum(path) == ":".join(subprocess.check_output(["cksum", path], text=True).split()[:2])


@pytest.mark.weka
@pytest.mark.parametrize("kind", KINDS, indirect=True)
@pytest.mark.requires_bash
def test_moved_batch_with_special_characters_matches_run(batch, kind, tmp_path):
    sample = wb.load_corpus("sample")
    corpus_path = tmp_path / f"{SPECIAL_CHARACTERS}.csv"
    texts = [f"touch injected {sample.texts[0]}", *sample.texts[1:]]
    labels = [SPECIAL_CHARACTERS + label for label in sample.labels]
    pl.DataFrame({"text": texts, "label": labels}).write_csv(corpus_path)
    settings = {"measures": ["ts-ss"], "queries": ["comet 'wind' $(touch injected)\nsoil"], "seeds": "-1,7"}
    wb.run(corpus_path, out=tmp_path / "run", engine="fast", **settings)
    (tmp_path / "hosts").write_bytes(b":\r\n")
    options_by_kind = {
        "parallel": {"sshloginfile": tmp_path / "hosts", "scheduler_options": ["--tagstring", "$(touch injected)"]},
        "slurm": {
            "partition": "main",
            "time": "10:00",
            "account": "lab",
            "scheduler_options": ["--comment", SPECIAL_CHARACTERS],
        },
    }
    batch.write_scripts(corpus_path, kind=kind, tasks=2, **settings, **options_by_kind.get(kind, {}))
    batch.path = batch.path.rename(tmp_path / SPECIAL_CHARACTERS)
    (batch.path / "weka.jar").rename(tmp_path / f"{SPECIAL_CHARACTERS}.jar")

    batch.run_and_collect(WEKA_JAR=f"{SPECIAL_CHARACTERS}.jar")
    assert batch.has_expected_tables(tmp_path / "run")
    assert not list(tmp_path.rglob("injected"))
    if kind == "parallel":
        assert len((batch.path / "logs/parallel.log").read_text().splitlines()) == 3
    inodes = batch.get_output_inodes()
    assert "0 of 2 tasks" in batch.run_script()
    assert batch.get_output_inodes() == inodes


@pytest.mark.weka
@pytest.mark.parametrize("kind", KINDS, indirect=True)
def test_insufficient_heap_fails_and_second_run_completes(batch, kind):
    batch.write_scripts(kind=kind, tasks=2)
    assert "INCOMPLETE" in batch.run_script(WEKA_HEAP="3m", fails=True)
    results = batch.collect_results()
    assert not results.complete and results.runs.is_empty()
    assert [problem.state for problem in results.problems] == ["failed"] * 4
    assert all("OutOfMemoryError" in problem.message for problem in results.problems)
    batch.run_and_collect()
    assert batch.has_expected_tables()
    assert not list(batch.path.glob("logs/q01*"))


@pytest.mark.weka
@pytest.mark.parametrize(
    ("kind", "engine"), [("bash", "bridge"), ("parallel", "fast"), ("slurm", "fast")], indirect=["kind"]
)
def test_shard_tasks_match_run(batch, kind, engine):
    batch.write_scripts(kind=kind, engine=engine, tasks=2)
    batch.run_and_collect()
    assert batch.has_expected_tables()


@pytest.mark.weka
def test_concurrent_shards_in_new_directory_match_run(batch):
    command = [sys.executable, "-m", "wekabridge", "run", "sample", "--out", batch.path, "--engine", "fast", "--json"]
    command += ["--measures", "cosine,ts-ss", "--queries", "1", "--seeds", "2"]
    processes = [subprocess.Popen([*command, "--shard", f"{shard}/3"], stdout=subprocess.PIPE) for shard in (1, 2, 3)]
    summaries = [json.loads(process.communicate()[0]) for process in processes]
    assert any(summary["complete"] for summary in summaries)
    assert batch.has_expected_tables()


@pytest.mark.weka
@pytest.mark.parametrize(
    ("kind", "engine"), [*((kind, "command") for kind in KINDS), ("bash", "bridge")], indirect=["kind"]
)
def test_sigint_terminates_every_jvm(batch, kind, engine, wait_until):
    batch.write_scripts(kind=kind, engine=engine, seeds=20_000 if engine == "bridge" else 200, tasks=2)
    process = batch.start_script()
    wait_until(batch.find_jvm_processes)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=30)
    assert process.returncode == 130
    wait_until(lambda: not batch.find_jvm_processes() and not list(batch.path.glob("outputs/.scratch/*")), timeout=10)
    assert len(batch.get_output_inodes()) < 100


@pytest.mark.weka
@pytest.mark.parametrize("kind", ["slurm"], indirect=True)
def test_slurm_submits_only_missing_tasks_once_up_to_array_limit(finished_batch, kind):
    def query_pending_tasks(field):
        lines = subprocess.check_output(["squeue", "-h", "-r", "-t", "PD", "-o", f"%Z {field}"], text=True).splitlines()
        return [line.split()[-1] for line in lines if line.startswith(str(finished_batch.path))]

    for run_name in ("cosine-seed1", "ts-ss-seed1", "ts-ss-seed2"):
        finished_batch.get_output_path(run_name).unlink()
    finished_batch.write_scripts(kind=kind, tasks=4, jobs=2)
    finished_batch.run_script("--no-wait", "--hold")
    assert "already in the queue" in finished_batch.run_script("--no-wait")
    assert query_pending_tasks("%K") == ["1", "3", "4"]
    subprocess.run(["scancel", query_pending_tasks("%F")[0]], check=True)

    shutil.rmtree(finished_batch.path)
    assert finished_batch.write_scripts(kind=kind, seeds=10_000).tasks == 1000
    finished_batch.run_script("--no-wait", "--hold")
    assert len(query_pending_tasks("%K")) == 1000
    subprocess.run(["scancel", query_pending_tasks("%F")[0]], check=True)


@pytest.mark.weka
@pytest.mark.parametrize("kind", ["slurm"], indirect=True)
def test_slurm_option_precedence(batch, kind):
    def submit_job(*options, **environment):
        """Submit and cancel a held job, and return its KEY=VALUE properties."""
        output = batch.run_script("--no-wait", "--hold", *options, **environment)
        job_id = re.search(r"Submitted job (\d+)", output)[1]
        properties = subprocess.check_output(["scontrol", "show", "job", job_id], text=True).split()
        assert "already in the queue" in batch.run_script("--no-wait")
        subprocess.run(["scancel", job_id], check=True)
        return set(properties)

    batch.write_scripts(kind=kind, account="lab", time="7")
    properties = submit_job(SBATCH_ACCOUNT="other", SBATCH_TIMELIMIT="9", SBATCH_MEM_PER_CPU="900M")
    assert {"Account=lab", "TimeLimit=00:07:00", "MinMemoryCPU=900M"} <= properties
    properties = submit_job("-A", "override", "--mem-per-cpu", "2G", "-Jcustom")
    assert {"Account=override", "JobName=custom", "MinMemoryCPU=2G"} <= properties
    assert "--array=1" in batch.run_script("--array=1", fails=True)
    batch.write_scripts(kind=kind, scheduler_options="--mem-per-cpu=3G")
    assert "--mem" not in (batch.path / "job.sbatch").read_text()
    assert {"Account=other", "MinMemoryCPU=3G"} <= submit_job(SBATCH_ACCOUNT="other")
    assert "MinMemoryNode=4G" in submit_job("--mem=4G")


@pytest.mark.weka
@pytest.mark.parametrize("kind", ["parallel"], indirect=True)
def test_parallel_resume_option_runs_missing_tasks(finished_batch, kind):
    finished_batch.write_scripts(kind=kind)
    for run_name in ("cosine-seed1", "ts-ss-seed2"):
        finished_batch.get_output_path(run_name).unlink()
        finished_batch.run_script("--resume")
    assert len(finished_batch.get_output_inodes()) == 4


@pytest.mark.weka
def test_task_uses_tmpdir_and_java_tool_options_and_prints_progress(finished_batch, tmp_path):
    (temp_directory := tmp_path / "100% [user's files]").mkdir()
    java_wrapper = tmp_path / "java"
    java_wrapper.write_text(f'#!/bin/sh\necho "$WEKA_HOME $*" >>{tmp_path}/calls\nexec {find_runtime().java} "$@"\n')
    java_wrapper.chmod(0o755)
    finished_batch.get_output_path("ts-ss-seed2").unlink()
    output = finished_batch.run_script(
        TMPDIR=temp_directory.name,
        JAVA=str(java_wrapper),
        JAVA_TOOL_OPTIONS="-XX:+ExitOnOutOfMemoryError -XX:+UseSerialGC -Xms2g",
    )
    assert "q01-ts-ss, seed 2: done." in output
    java_call = (tmp_path / "calls").read_text()
    assert f"-o {temp_directory}/" in java_call and java_call.startswith(str(temp_directory))
    assert not list(temp_directory.iterdir())
    assert finished_batch.collect_results().complete and finished_batch.has_expected_tables()
