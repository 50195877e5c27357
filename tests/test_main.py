import subprocess
import sys

import pytest

import wekabridge as wb

pytestmark = pytest.mark.weka


def test_classify_starts_java_before_typer_and_imports_no_unused_library(tmp_path):
    wb.write_arff(path := tmp_path / "data.arff", [[index] for index in range(10)], labels=list("aaaaabbbbb"))
    command = [sys.executable, "-X", "importtime", "-m", "wekabridge", "classify", path]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = [line.rpartition("|")[2].strip() for line in log.splitlines()]
    assert modules.index("wekabridge.java.bridge") < modules.index("typer")
    assert not {"scipy", "numba", "pyarrow", "matplotlib", "nltk"} & set(modules)
