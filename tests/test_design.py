"""Project-wide conventions. import-linter checks the layers, from pyproject.toml."""

import ast
import inspect
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest
from typer.main import get_command

import wekabridge
from wekabridge.cli import build_app

PACKAGE = Path(wekabridge.__file__).parent
PUBLIC_FUNCTIONS = [name for name in wekabridge.__all__ if inspect.isfunction(getattr(wekabridge, name))]
MESSAGE_CALL = re.compile(r"\w+Error|build_question|log_note|emit_warning")


def test_no_modules_import_each_other_in_a_cycle():
    graph = grimp.build_graph("wekabridge", cache_dir=None)
    dependencies = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(dependencies).static_order())) == len(graph.modules)


@pytest.mark.parametrize("arguments", [["-c", "import wekabridge"], ["-m", "wekabridge", "--help"]])
def test_startup_imports_no_large_library(arguments):
    log = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.stderr.splitlines()}
    assert "wekabridge" in imported
    assert not imported & {"jpype", "weka", "numba", "nltk", "matplotlib", "polars", "pyarrow", "scipy", "numpy"}


# `get_measure` takes the parameters of any measure, including user-defined ones.
@pytest.mark.parametrize("name", sorted(set(PUBLIC_FUNCTIONS) - {"get_measure"}))
def test_every_parameter_is_explicit(name):
    parameters = inspect.signature(getattr(wekabridge, name)).parameters.values()
    assert [p.name for p in parameters if p.kind in (p.VAR_KEYWORD, p.VAR_POSITIONAL)] == []


@pytest.mark.slow
def test_only_the_command_line_spells_flags():
    """Other messages name a parameter through `format_option`, so that Python callers see the Python name."""
    commands = get_command(build_app()).commands.values()
    flags = {flag for command in commands for parameter in command.params for flag in parameter.opts}
    violations = []
    for path in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("cli/*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and MESSAGE_CALL.fullmatch(getattr(node.func, "id", "")):
                for child in ast.walk(node):
                    if isinstance(child, ast.keyword) and child.arg == "shell":
                        child.value = ast.Constant("")
                violations += [(path.name, flag) for flag in flags & set(re.findall(r"--[a-z-]+", ast.unparse(node)))]
    assert violations == []
