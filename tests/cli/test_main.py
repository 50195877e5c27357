import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from typer.main import get_command

import wekabridge as wb
from wekabridge.cli import build_app


@pytest.mark.parametrize(
    "command_line",
    [
        "cluster in.csv --clusterer SimpleKMeans --clusterer EM",
        "cluster in.csv -N2 --clusters=3",
        "run sample --measure cosine --measures euclidean",
        "export sample --out m.arff --query a --query b",
        "similar sample --stem --no-stem",
    ],
)
def test_repeated_single_value_option_is_a_usage_error(cli, command_line):
    result = cli(*command_line.split(), fails=True)
    assert result.returncode == 2 and "2 times" in result.stderr


def test_list_option_and_switch_may_be_repeated():
    arguments = ["a", "b", "--clusterer", "EM", "--clusterer", "Canopy", "--json", "--json"]
    context = get_command(build_app()).commands["run"].make_context("run", arguments)
    assert list(context.params["clusterers"]) == ["EM", "Canopy"]


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def has_loaded_weka(process):
    try:
        return any(file.path.endswith("weka.jar") for file in process.open_files())
    except psutil.Error:
        return False


@pytest.mark.weka
@pytest.mark.requires_posix
@pytest.mark.parametrize(
    ("engine", "signal_name"), [("command", "SIGTERM"), ("command", "SIGKILL"), ("bridge", "SIGHUP")]
)
def test_signal_stops_java_and_temporary_files_are_removed(cli, tmp_path, engine, signal_name):
    wb.write_arff(tmp_path / "in.arff", np.random.default_rng(0).random((5000, 20)))
    (temp_directory := tmp_path / "temp").mkdir()
    environment = os.environ | {"TMPDIR": str(temp_directory)}
    # EM with 100 folds runs for far longer than the timeout.
    arguments = ["cluster", tmp_path / "in.arff", "--clusterer", "EM -X 100", "--engine", engine, "--jobs", "1"]
    process = psutil.Popen([sys.executable, "-m", "wekabridge", *arguments], env=environment, stderr=subprocess.DEVNULL)
    children = []
    try:
        wait_until(lambda: any(temp_directory.glob("*/input.arff")))
        wait_until(lambda: any(map(has_loaded_weka, process.children(recursive=True))))
        children = process.children(recursive=True)
        process.send_signal(signal_number := signal.Signals[signal_name])
        status = process.wait(60)
        wait_until(lambda: not any(map(is_running, children)), timeout=20)
    finally:
        for running_process in filter(is_running, [process, *children]):
            running_process.kill()
    if signal_name == "SIGKILL":
        assert any(temp_directory.iterdir())
        cli("--version", env=environment)
    else:
        assert status == 128 + signal_number
    assert list(temp_directory.iterdir()) == []


@pytest.mark.skipif(os.name != "nt", reason="other systems' shells expand wildcards")
def test_wildcards_are_expanded_in_arguments_but_not_in_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b[1].txt", "a.txt"):
        (tmp_path / name).touch()
    arguments = ["*.txt", "b[1].*", "sample", "--include", "*.txt"]
    context = get_command(build_app()).commands["run"].make_context("run", arguments)
    assert context.params["corpora"] == ["a.txt", "b[1].txt", "b[1].txt", "sample"]
    assert context.params["include"] == "*.txt"
