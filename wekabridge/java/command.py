"""WEKA's command line: any scheme, and the thesis's `java -classpath weka.jar ... AddCluster`."""

import os
import re
import subprocess
import sys
import threading
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

from wekabridge.java.heap import estimate_classifier_heap
from wekabridge.java.runtime import JVM_OPTIONS, Runtime, find_runtime
from wekabridge.utils.errors import WekabridgeWarning, WekaError
from wekabridge.utils.messages import emit_warning, sanitize_text

ADD_CLUSTER = "weka.filters.unsupervised.attribute.AddCluster"
ADDED_ATTRIBUTE = "cluster"  # AddCluster fails if the data already has an attribute of this name.
# WEKA exits 0 on most failures, so they are detected in its output. Batch scripts pass this pattern to `grep -E`.
# It is anchored, because Java also echoes options and paths from the environment, which can contain any word.
FAILURE_PATTERN = "^(Exception in thread|Error|[A-Za-z0-9_.$]+(Exception|Error)(:|$)|[A-Za-z ]+ options:)"
# WEKA converts WEKA_HOME to a URI for the package manager. A % or a quote there logs an exception, but is not fatal.
HARMLESS_PATTERN = "WARNING|(NOTE: )?Picked up|[ \t]+at |java.net.URISyntaxException: .*repCache$"
# The logging of the linear algebra library and of the JVM.
_RUNTIME_LOG_PATTERN = r"com\.github\.fommil|VM warning: |^\[[\d.]+s\]\[warning"
# That logging, and messages on the home directory of the unused package manager.
_NOISE_PATTERN = rf"{_RUNTIME_LOG_PATTERN}|wekafiles|WEKA_HOME|Picked up|^\s+at "
# Runs its arguments as a command, and kills it at the end of standard input. The operating system closes that pipe
# even when wekabridge gets SIGKILL.
_SUPERVISOR_SCRIPT = """
import os, subprocess, sys, threading
java = subprocess.Popen(sys.argv[1] if os.name == "nt" else sys.argv[1:], stdin=subprocess.DEVNULL)
threading.Thread(target=lambda: (os.read(0, 1), java.kill()), daemon=True).start()
try:
    sys.exit(java.wait())
finally:
    java.kill()
"""


def _check_log(log: str, has_failed: bool) -> None:
    """Raise with the most informative line of `log` if `has_failed` is set or `log` reports a failure."""
    lines = [line for line in log.splitlines() if line.strip() and not re.match(HARMLESS_PATTERN, line)]
    if has_failed or any(re.match(FAILURE_PATTERN, line) for line in lines):
        lines = list(takewhile(lambda line: not re.fullmatch("[A-Za-z ]+ options:", line), lines))  # Omit the usage.
        lines = [line for line in lines if not re.search(_RUNTIME_LOG_PATTERN, line)] or ["no message"]
        cause = next((line for line in lines if re.search(r"(Exception|Error)(?!: $)", line)), None)
        cause = cause or next((line for line in lines if not line.endswith("Exception: ")), lines[0])
        raise WekaError(f"WEKA failed: {cause.strip()}")


def _quote_windows_argument(argument: str) -> str:
    """Always quote, unlike `subprocess`, because java.exe expands an unquoted `a.*` to file names."""
    try:
        argument.encode("mbcs")
    except UnicodeEncodeError as error:  # java.exe would silently replace the character.
        raise WekaError(
            f"Cannot pass {argument!r} to Java: its command line is limited to the Windows code page, which lacks "
            f"{argument[error.start]!r}. Use a name without that character."
        ) from None
    return '"' + re.sub(r'(\\*)("|\Z)', r"\1\1\2", argument).replace('"', r"\"") + '"'


def _build_command(runtime: Runtime, heap: int, *arguments: str) -> list[str]:
    """Return the command that runs Java with `arguments` until the end of its standard input."""
    java = [str(runtime.java), *JVM_OPTIONS, f"-Xmx{heap >> 20}m", "-classpath", runtime.joined_class_path]
    command = [*java, *arguments]
    if os.name == "nt":
        command = [" ".join(map(_quote_windows_argument, command))]
    return [sys.executable, "-I", "-S", "-c", _SUPERVISOR_SCRIPT, *command]


def run_main_class(class_name: str, arguments: Sequence[str], model: bytes | None = None, is_help: bool = False) -> str:
    """Return the standard output of a scheme's command line. `model` is the model that it loads, if any."""
    runtime = find_runtime().select_packages([class_name, *arguments, model])
    encodings = "-Dstdout.encoding=UTF-8", "-Dstderr.encoding=UTF-8"
    command = _build_command(runtime, estimate_classifier_heap(), *encodings, class_name, *arguments)
    read_fd, write_fd = os.pipe()
    pipe, environment = subprocess.PIPE, runtime.build_environment()
    with (
        subprocess.Popen(
            command, stdin=read_fd, stdout=pipe, stderr=pipe, env=environment, encoding="utf-8", errors="replace"
        ) as process,
        os.fdopen(read_fd),
        os.fdopen(write_fd, "w"),  # Closing this stops Java, so it must precede the wait for `process`.
    ):
        output, log = process.communicate()
    messages = [line for line in log.splitlines() if not re.search(_NOISE_PATTERN, line)]
    if is_help and not process.returncode:  # WEKA reports its usage as an error.
        return output + "\n".join(messages).strip() + "\n"
    _check_log(log, has_failed=process.returncode != 0)
    for line in filter(str.strip, messages):
        emit_warning(f"WEKA reports: {sanitize_text(line)}", WekabridgeWarning)
    return output


class AddCluster:
    """Runs the command from any number of threads. On exit from the context, it kills the remaining processes."""

    def __init__(self, heap: int) -> None:
        self._runtime, self._heap = find_runtime(), heap
        self._processes: set[Any] = set()
        self._lock, self._is_closed = threading.Lock(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_closed = True
            for process in self._processes:
                process.stdin.close()
                process.wait()

    def run(self, specification: str, source: Path, target: Path) -> None:
        """Cluster `source` into the new file `target`. WEKA keeps a stale one on failure, and erases its own input."""
        runtime = self._runtime.select_packages(specification)
        arguments = ADD_CLUSTER, "-W", specification, "-i", str(source), "-o", str(target)
        with self._lock:
            if self._is_closed:
                raise InterruptedError
            process: Any = subprocess.Popen(
                _build_command(runtime, self._heap, *arguments),
                stdin=subprocess.PIPE,  # Not shared: on Windows, one process's read would block the others' startup.
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=runtime.build_environment(),
            )
            self._processes.add(process)
        with process:
            log = process.stdout.read().decode(errors="replace")
            process.wait()  # before standard input is closed, which would kill Java
            with self._lock:
                self._processes.remove(process)
        _check_log(log, has_failed=process.returncode != 0 or not target.exists())
