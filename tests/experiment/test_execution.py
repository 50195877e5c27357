"""Execution under SIGKILL, SIGINT, a full disk, concurrent runs and multiprocessing."""

import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import psutil
import pytest

import wekabridge as wb
from wekabridge.java.runtime import find_runtime

RUN_ARGUMENTS = ["run", "sample", "--queries", "6", "--seeds", "100"]


def start_cli(*arguments):
    command = [sys.executable, "-m", "wekabridge", *map(str, arguments)]
    return psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def have_exited(processes):
    try:
        return all(not process.is_running() or process.status() == psutil.STATUS_ZOMBIE for process in processes)
    except psutil.NoSuchProcess:
        return False


@pytest.fixture(scope="module")
def expected_runs():
    return wb.run("sample", queries=6, seeds=100, engine="fast").runs


@pytest.mark.weka
def test_killed_run_resumes(cli, tmp_path, expected_runs):
    process = start_cli(*RUN_ARGUMENTS, "--out", tmp_path)
    wait_until(lambda: any((tmp_path / "assignments").glob("q*.npz")))
    children = process.children(recursive=True)
    process.kill()
    process.communicate()
    wait_until(lambda: have_exited(children))
    assert children and not wb.Results(tmp_path).complete
    assert "runs are already done" in cli(*RUN_ARGUMENTS, "--out", tmp_path, "--no-report").stderr
    assert wb.Results(tmp_path).runs.equals(expected_runs)
    assert not list(tmp_path.rglob(".part-*"))


@pytest.mark.slow
def test_concurrent_runs_share_one_directory(tmp_path, expected_runs):
    for process in [start_cli(*RUN_ARGUMENTS, "--out", tmp_path) for _ in range(2)]:
        assert process.wait() == 0, process.stderr.read()
    assert pl.read_csv(tmp_path / "runs.csv").equals(expected_runs)


@pytest.mark.slow
@pytest.mark.requires_posix
def test_full_disk_preserves_finished_runs(cli, tmp_path, expected_runs):
    import resource

    # RLIMIT_FSIZE makes a write fail partway, like a full disk. runs.csv is the first file to exceed it.
    limit = 150_000
    result = cli(
        *RUN_ARGUMENTS,
        "--out",
        tmp_path,
        fails=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert result.stderr.count("Error") == 1 and "Cannot write" in result.stderr
    assert not (tmp_path / "runs.csv").exists() and not list(tmp_path.rglob(".part-*"))
    assert "1,800 of 1,800 runs are already done" in cli(*RUN_ARGUMENTS, "--out", tmp_path, "--no-report").stderr
    assert pl.read_csv(tmp_path / "runs.csv").equals(expected_runs)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["bridge", "command"])
@pytest.mark.requires_posix
def test_sigint_during_clustering_terminates_java(tmp_path, engine):
    wb.write_arff(tmp_path / "slow.arff", np.random.default_rng(0).random((30_000, 20)))
    process = start_cli("cluster", tmp_path / "slow.arff", "-N", 500, "--engine", engine)
    wait_until(lambda: any(child.cpu_times().user > 2 for child in process.children(recursive=True)))
    children = process.children(recursive=True)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=30)[1].endswith("Interrupted.\n")
    assert process.returncode == 130 and have_exited(children)


@pytest.mark.slow
def test_run_works_with_multiprocessing_and_existing_jvm(tmp_path):
    (tmp_path / "program.py").write_text("""
import json, logging, multiprocessing, os, signal
import scipy.linalg, threadpoolctl
import wekabridge as wb

def run_experiment(engine):
    wb.write_arff(f"{os.getpid()}.arff", wb.pairwise([[n, 1] for n in range(300)]))
    assert len(wb.read_arff(f"{os.getpid()}.arff")) == 300
    return wb.run("sample", queries=1, seeds=3, engine=engine, out=str(os.getpid()) if engine == "fast" else None)

def get_purities(results):
    return results.runs["purity"].to_list()

def get_process_state():
    threads = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
    return [len(logging.root.handlers), logging.root.level, threads, str(signal.getsignal(signal.SIGINT))]

if __name__ == "__main__":
    before = get_process_state()
    purities = [get_purities(run_experiment(engine)) for engine in ("bridge", "bridge", "fast")]
    after = get_process_state()
    for method in ("fork", "spawn") if hasattr(os, "fork") else ("spawn",):
        with multiprocessing.get_context(method).Pool(2) as pool:
            purities += map(get_purities, pool.map_async(run_experiment, ["bridge", "fast"]).get(60))
            conversion = pool.apply_async(wb.convert, (f"{os.getpid()}.arff", "matrix.parquet"))
            conversion.wait(60)
            assert conversion.successful() == (method == "spawn")
    import weka.core.jvm as jvm
    jvm.start()
    purities.append(get_purities(run_experiment("bridge")))
    jvm.stop()
    print(json.dumps([before, after, purities]))
""")
    output = subprocess.check_output(
        [sys.executable, tmp_path / "program.py"], cwd=tmp_path, env=find_runtime().build_environment()
    )
    before, after, purities = json.loads(output.splitlines()[-1])
    assert before == after
    pool_count = 2 if hasattr(os, "fork") else 1
    assert len(list(tmp_path.glob("*/report.html"))) == 1 + pool_count  # the main process and one child of each pool
    assert purities == [purities[0]] * (4 + 2 * pool_count)
