"""Every example in the docs runs, and every link resolves."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wekabridge

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.weka
@pytest.mark.requires_bash
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "arff", tmp_path / "arff")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    program = ["import subprocess"]
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        program.append(code if language == "python" else f"subprocess.run(['bash', '-eu', '-c', {code!r}], check=True)")
    result = subprocess.run(
        [sys.executable, "-c", "\n".join(program)], cwd=tmp_path, env=environment, capture_output=True
    )
    assert result.returncode == 0, result.stderr.decode()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_api_reference_lists_every_public_name():
    estimators = pytest.importorskip("wekabridge.estimators")
    expected = [f"{module.__name__}.{name}" for module in (wekabridge, estimators) for name in module.__all__]
    reference = "".join(page.read_text("utf-8") for page in (ROOT / "docs/api").glob("*.md"))
    assert set(expected) <= set(re.findall(r"^::: (.*)", reference, re.M))


@pytest.mark.slow
def test_generated_files_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/write_examples.py", tmp_path], check=True)
    for path in [tmp_path / "docs/commands.md", *(tmp_path / "arff").iterdir()]:
        assert path.read_text("utf-8") == (ROOT / path.relative_to(tmp_path)).read_text("utf-8"), path.name
