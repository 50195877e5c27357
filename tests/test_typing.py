"""The type annotations in the wheel are usable by type checkers."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

# A comment gives the mypy error code that is expected on its line.
SCRIPT = """\
from pathlib import Path

import wekabridge as wb
from wekabridge.estimators import SimpleKMeans

results = wb.run("sample", measures=["cosine", "ts-ss"], n_clusters=[2, 4], seeds=10, out="results")
is_complete: bool = results.complete
directory: Path = wb.write_batch("sample", out="job", kind="slurm", seeds=10).folder
SimpleKMeans(n_clusters=3, random_state=1)

wb.read_arf("data.arff")  # attr-defined
wb.run("sample", seed=10)  # call-arg
wb.write_batch("sample", out="job", querys=3)  # call-arg
SimpleKMeans(clusters=3)  # call-arg
mistyped: str = wb.collect("job").complete  # assignment
"""
# Analysing these libraries would dominate the run time, and does not test this package's annotations.
MYPY_CONFIG = """\
[mypy]
strict = True
[mypy-numpy.*,scipy.*,polars.*,pandas.*,pyarrow.*,numba.*,matplotlib.*,PIL.*,rich.*,typer.*,jinja2.*,jpype.*,pooch.*]
follow_imports = skip
follow_imports_for_stubs = True
"""


def run_module(*arguments, **options):
    return subprocess.run([sys.executable, "-m", *arguments], capture_output=True, text=True, **options)


@pytest.mark.slow
def test_mypy_checks_script_against_wheel(tmp_path):
    project_root, site_packages = Path(__file__).parents[1], tmp_path / "site-packages"
    run_module("hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=project_root, check=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site_packages, "zip")
    assert (site_packages / "wekabridge/py.typed").exists()

    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "mypy.ini").write_text(MYPY_CONFIG)
    output = run_module("mypy", "script.py", cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site_packages)}).stdout
    lines = enumerate(SCRIPT.splitlines(), 1)
    expected = [(str(line_number), line.split("# ")[1]) for line_number, line in lines if "# " in line]
    assert re.findall(r"(?m)^script.py:(\d+): error: .*\[([\w-]+)\]$", output) == expected, output
