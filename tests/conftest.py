import os
import subprocess
import sys
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from wekabridge.cli import run_command_line
from wekabridge.java.runtime import JVM_OPTIONS, find_runtime

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# The markers of tests that Windows skips, each with its reason.
POSIX_MARKERS = {
    "requires_bash": "Windows has no bash",
    "requires_posix": "Windows has no POSIX signals, fork, resource limits or device files",
    "requires_symlinks": "Windows needs a privilege to create symbolic links",
}


def pytest_configure(config):
    for name, reason in POSIX_MARKERS.items():
        config.addinivalue_line("markers", f"{name}: skipped on Windows. {reason}")


def pytest_collection_modifyitems(items):
    for item in items if os.name == "nt" else ():
        for name in filter(item.get_closest_marker, POSIX_MARKERS):
            item.add_marker(pytest.mark.skip(reason=POSIX_MARKERS[name]))


@pytest.fixture(scope="session")
def shared():
    """The directory of third-party corpora and ARFF files."""
    if not os.environ.get("WEKABRIDGE_TEST_DATA"):
        pytest.skip("WEKABRIDGE_TEST_DATA is not set")
    return Path(os.environ["WEKABRIDGE_TEST_DATA"]).resolve()


class CommandResult(NamedTuple):
    returncode: int
    stdout: str
    stderr: str
    error: BaseException | None = None  # the exception behind a failure in this process


def run_in_process(arguments, cwd="."):
    with chdir(cwd), redirect_stdout(StringIO()) as stdout, redirect_stderr(StringIO()) as stderr:
        with pytest.raises(SystemExit) as exit_info:
            run_command_line(arguments)
        code = exit_info.value.code
        if isinstance(code, str):
            print(code, file=sys.stderr)
    status = 1 if isinstance(code, str) else code or 0
    return CommandResult(status, stdout.getvalue(), stderr.getvalue(), exit_info.value.__cause__)


@pytest.fixture(scope="session")
def cli():
    """Run a command, which must succeed, or with `fails=True` print one message and no traceback.

    It runs in this process, unless `isolated` is set or `options` hold arguments for `subprocess.run` other than `cwd`.
    """

    def run_command(*arguments, fails=False, isolated=False, **options):
        arguments = list(map(str, arguments))
        if isolated or options.keys() - {"cwd"}:
            command = [sys.executable, "-m", "wekabridge", *arguments]
            result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        else:
            result = run_in_process(arguments, options.get("cwd") or ".")
        assert "Traceback" not in result.stderr, result.stderr
        assert (result.returncode != 0) == fails, result.stderr
        return result

    return run_command


@pytest.fixture(scope="session")
def raises():
    """`pytest.raises`, which also compares the exception's attributes: `raises(ParameterError, parameter="seeds")`."""

    @contextmanager
    def expect_error(error_type, match=None, **attributes):
        with pytest.raises(error_type, match=match) as error_info:
            yield error_info
        assert {name: getattr(error_info.value, name) for name in attributes} == attributes, error_info.value

    return expect_error


@pytest.fixture(scope="session")
def run_java():
    """Run a class on WEKA's own command line, and return its standard output."""

    def run_class(*arguments):
        runtime = find_runtime()
        command = [runtime.java, *JVM_OPTIONS, "-classpath", runtime.joined_class_path, *map(str, arguments)]
        return subprocess.check_output(command, encoding="utf-8", env=runtime.build_environment())

    return run_class
