import subprocess

import numpy as np
import polars as pl
import pytest

from wekabridge import write_arff
from wekabridge.java.runtime import JVM_OPTIONS, find_runtime


@pytest.fixture(scope="session")
def run_weka():
    """Run WEKA's command line, and return its standard output."""

    def run_java(*arguments):
        runtime = find_runtime()
        command = [
            runtime.java,
            *JVM_OPTIONS,
            "-XX:TieredStopAtLevel=1",
            "-cp",
            runtime.joined_class_path,
            *map(str, arguments),
        ]
        process = subprocess.run(command, env=runtime.build_environment(), capture_output=True, text=True, check=True)
        assert "exception" not in process.stderr.lower(), process.stderr
        return process.stdout

    return run_java


@pytest.fixture
def run_command(cli, monkeypatch, tmp_path):
    """Run a command with `tmp_path` as the working directory, and return its standard output."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: cli(*arguments).stdout


@pytest.fixture(scope="session")
def plants():
    """A noisy table with missing values, whose row count is not divisible by 10."""
    rng = np.random.default_rng(5)
    class_indices = rng.integers(3, size=127)
    height = (class_indices + rng.normal(size=127)).round(2)
    return pl.DataFrame(
        {
            "height": pl.Series(np.where(rng.random(127) < 0.05, np.nan, height), nan_to_null=True),
            "width": (2 * (class_indices == 1) + rng.normal(size=127)).round(2),
            "soil": pl.Series(np.array(["clay", "loam", "sand"])[(class_indices + (rng.random(127) < 0.4)) % 3]),
            "class": np.array(["fern", "moss", "reed"])[class_indices],
        }
    ).with_columns(pl.col("soil", "class").cast(pl.Categorical))


@pytest.fixture(scope="session")
def plants_file(plants, tmp_path_factory):
    path = tmp_path_factory.mktemp("plants") / "plants.arff"
    write_arff(path, plants)
    return path
