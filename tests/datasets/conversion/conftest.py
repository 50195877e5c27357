import subprocess

import pytest

import wekabridge as wb
from wekabridge.arff import lines, reading
from wekabridge.datasets import conversion
from wekabridge.java.runtime import JVM_OPTIONS, find_runtime
from wekabridge.tables import delimited


@pytest.fixture
def convert_text(tmp_path):
    """Convert a file's content to out.arff, and return the columns that are read back."""

    def convert_file(text, name="in.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        wb.convert(tmp_path / name, tmp_path / "out.arff", **options)
        table = wb.read_arff(tmp_path / "out.arff")
        return {name: table.column(name) for name in table.names}

    return convert_file


@pytest.fixture
def use_small_batches(monkeypatch):
    """Return a function that makes `convert` stream every file, in small batches."""

    def patch_sizes():
        monkeypatch.setattr(lines, "BLOCK_SIZE", 500)
        monkeypatch.setattr(reading, "_BLOCKS_PER_BATCH", 2)
        monkeypatch.setattr(delimited, "BATCH_SIZE", 2000)
        monkeypatch.setattr(conversion, "STREAMING_THRESHOLD", 0)

    return patch_sizes


@pytest.fixture(scope="session")
def run_weka():
    def run_scheme(scheme, *arguments):
        runtime = find_runtime()
        command = [runtime.java, *JVM_OPTIONS, "-cp", runtime.jar, f"weka.{scheme}", *arguments]
        result = subprocess.run(
            command, env=runtime.build_environment(), check=True, capture_output=True, encoding="utf-8"
        )
        return result.stdout + result.stderr

    return run_scheme
