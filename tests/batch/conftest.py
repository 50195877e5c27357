import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

import wekabridge as wb

DEFAULT_SETTINGS = {"measures": ["cosine", "ts-ss"], "queries": 1, "seeds": 2}
CUSTOM_MEASURES = """
import numpy as np

def chebyshev(X, Y):
    return np.abs(X[:, None] - Y[None]).max(axis=2)

def faulty(X, Y):
    if X.shape[1] == 3:  # the number of terms in a query
        raise ZeroDivisionError("bug in the measure")
    return chebyshev(X, Y)
"""


def read_tables(directory):
    return [(directory / name).read_bytes() for name in ("runs.csv", "matrices.csv")]


def require_linux():
    """A batch is written on any system, so skip only where a test runs its scripts."""
    if sys.platform != "linux":
        pytest.skip("the test runs bash, and inspects processes through Linux's /proc")


class BatchDirectory:
    """Writes, runs and inspects one batch. `expected_results` is what `wb.run` returns for `DEFAULT_SETTINGS`."""

    def __init__(self, path, expected_results):
        self.path, self.expected_results = path, expected_results

    def write_scripts(self, source="sample", **options):
        return wb.write_batch(source, out=self.path, **DEFAULT_SETTINGS | options)

    def start_script(self, *arguments, **environment):
        require_linux()
        return subprocess.Popen(
            ["bash", self.path / "run.sh", *arguments],
            env=os.environ | environment,
            cwd=self.path.parent,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run_script(self, *arguments, fails=False, **environment):
        process = self.start_script(*arguments, **environment)
        output = process.communicate(timeout=120)[0]
        assert (process.returncode != 0) == fails, output
        return output

    def collect_results(self):
        return wb.collect(self.path, report=False)

    def run_and_collect(self, **environment):
        self.run_script(**environment)
        results = self.collect_results()
        assert results.complete, results.problems
        return results

    def collect_problems(self):
        """Return each problem's message by run, after asserting that every scored run is correct."""
        results = self.collect_results()
        assert set(results.runs.rows()) <= set(self.expected_results.runs.rows())
        assert results.runs.height + len(results.problems) == 4
        return {
            f"{problem.matrix.removeprefix('q01-')}-seed{problem.seed}": problem.message for problem in results.problems
        }

    def list_missing_tasks(self):
        require_linux()
        return list(map(int, subprocess.check_output(["bash", self.path / "task.sh", "--missing"]).split()))

    def get_output_path(self, run_name):
        return self.path / "outputs" / f"q01-{run_name}.arff"

    def get_output_inodes(self):
        """Return each output's inode, which changes when the run is repeated."""
        return {path.name: path.stat().st_ino for path in self.path.glob("outputs/*.arff")}

    def find_jvm_processes(self):
        """Return the `java` and bridge processes whose working directory is this batch."""
        processes = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.cwd() == str(self.path) and any("libjvm" in region.path for region in process.memory_maps()):
                    processes.append(process)
        return processes

    def has_expected_tables(self, expected_directory=None):
        return read_tables(self.path) == read_tables(expected_directory or self.expected_results.folder)


@pytest.fixture(scope="session")
def expected_results(tmp_path_factory):
    return wb.run("sample", out=tmp_path_factory.mktemp("expected"), **DEFAULT_SETTINGS)


@pytest.fixture
def batch(tmp_path, expected_results):
    return BatchDirectory(tmp_path / "batch", expected_results)


@pytest.fixture(scope="session")
def finished_batch_template(tmp_path_factory):
    template = BatchDirectory(tmp_path_factory.mktemp("finished") / "batch", None)
    template.write_scripts()
    template.run_script()
    return template.path


@pytest.fixture
def finished_batch(batch, request):
    """A batch that has run and has not been collected."""
    shutil.copytree(request.getfixturevalue("finished_batch_template"), batch.path)
    return batch


@pytest.fixture
def kind(request):
    """The scheduler in an indirect parameter. Skip the test if it is unavailable."""
    if request.param == "parallel":
        version = shutil.which("parallel") and subprocess.run(["parallel", "--version"], capture_output=True).stdout
        if b"GNU parallel" not in (version or b""):
            pytest.skip("GNU parallel is not installed")
    if request.param == "slurm":
        has_slurm = os.environ.get("SLURM_CONF") and shutil.which("sinfo")
        # Accept only the cluster of scripts/with-slurm, so that no test job reaches a production cluster.
        config = subprocess.run(["scontrol", "show", "config"], capture_output=True).stdout if has_slurm else b""
        if b"= wekabridge\n" not in config:
            pytest.skip("there is no test cluster at SLURM_CONF: run the tests through scripts/with-slurm")
    return request.param


@pytest.fixture
def numeric_arff(tmp_path):
    wb.write_arff(tmp_path / "numbers.arff", np.random.default_rng(0).random((24, 3)), labels=list("ab") * 12)
    return tmp_path / "numbers.arff"


@pytest.fixture
def measures_file(tmp_path):
    (tmp_path / "custom_measures.py").write_text(CUSTOM_MEASURES)
    return tmp_path / "custom_measures.py"


@pytest.fixture(scope="session")
def wait_until():
    def poll_condition(condition, timeout=60):
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return poll_condition
