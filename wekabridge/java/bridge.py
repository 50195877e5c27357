"""The JVM bridge: one lazily started JVM, hosted by a child process.

A JVM inside the caller's process could not be interrupted, given a larger heap, or forked, and would conflict with one
that the user has started. The host runs the functions of `wekabridge.java.tasks`, and exits when its parent does.
"""

import atexit
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from wekabridge.java import class_archive
from wekabridge.java.heap import estimate_classifier_heap
from wekabridge.java.packages import find_class_names
from wekabridge.java.runtime import Runtime, find_runtime
from wekabridge.utils.errors import Interface, WekabridgeWarning, WekaError
from wekabridge.utils.messages import emit_warning, sanitize_text
from wekabridge.utils.threads import map_in_threads

MIN_HEAP = 1 << 30
# The task modules that WEKA 3.6 cannot run, each with the operation that the error message names.
_VERSION_DEPENDENT_OPERATIONS = {
    "classifying": "classify",
    "bayes": "classify",
    "filtering": "filter",
    "models": "use model files",
    "predicting": "use model files",
    "arff_loader": "read the syntax of this ARFF file",
}


class _Host:
    """The parent's handle on a process that runs host.py."""

    def __init__(self, runtime: Runtime, heap: int) -> None:
        self.runtime, self.heap = runtime, heap
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        # -P: a file in the working directory must not shadow a module.
        command = [sys.executable, "-P", str(Path(__file__).with_name("host.py")), str(heap)]
        environment, archive = runtime.build_environment(), class_archive.get_archive_path(runtime, heap)
        if archive and os.access(archive, os.R_OK):
            command += [f"-XX:SharedArchiveFile={archive}", "-XX:+VerifySharedSpaces"]
        elif archive:  # At exit, so that the build does not slow this process down.
            atexit.register(class_archive.start_build, archive, heap, environment)
        self.process: Any = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.log, env=environment
        )
        self.send_message(sys.path)
        self.send_message(runtime)

    def send_message(self, message: Any) -> None:
        with suppress(OSError):  # The host has exited, and `receive_reply` reports the cause.
            pickle.dump(message, self.process.stdin)
            self.process.stdin.flush()

    def receive_reply(self) -> tuple[str, Any]:
        try:
            (reply,) = map_in_threads(pickle.load, [self.process.stdout], 1, interruptible=True)
            return reply
        except (EOFError, pickle.UnpicklingError):
            status = self.process.wait()
            self.log.seek(0)
            stderr_tail = " ".join(self.log.read().decode(errors="replace").strip().splitlines()[-2:])
            raise WekaError(
                f"The Java in {self.runtime.home} exited with status {status}. {stderr_tail} "
                "Check JAVA_HOME and the free memory; `wekabridge doctor` tests the installation."
            ) from None

    def close(self) -> None:
        self.process.kill()
        with suppress(OSError), self.log, self.process:
            pass


_host: _Host | None = None
_host_lock = threading.Lock()


def _ensure_host(runtime: Runtime, heap: int) -> _Host:
    """Return the running host if it has `runtime` and at least `heap` bytes, and otherwise replace it."""
    global _host
    heap = max(heap, MIN_HEAP)
    if _host is None or _host.runtime != runtime or _host.heap < heap or _host.process.poll() is not None:
        stop_host()
        _host = _Host(runtime, heap)
    return _host


def start_host(heap: int = 0) -> None:
    """Start the JVM in the background, so that the caller can read its data meanwhile."""
    with _host_lock:
        _ensure_host(find_runtime().select_packages(()), heap)


def start_classifier_host() -> None:
    start_host(estimate_classifier_heap())


def stream_task(task: str, *arguments: Any, heap: int = 0) -> Generator[Any, None, None]:
    """Run `task` ("module.function" in `wekabridge.java.tasks`) on a JVM with at least `heap` bytes; yield its results.

    Arguments and results are pickled, and paths must be absolute. Closing the generator early stops the JVM, and the
    next task starts another.
    """
    runtime = find_runtime()
    if operation := _VERSION_DEPENDENT_OPERATIONS.get(task.partition(".")[0]):
        runtime.check_weka_version(operation)
    with _host_lock:
        if runtime.packages and _host and not find_class_names(arguments):  # No scheme, so avoid a restart.
            runtime = replace(runtime, packages=_host.runtime.packages)
        else:
            runtime = runtime.select_packages(arguments)
        host = _ensure_host(runtime, heap)
        try:
            # Pickled twice, so that the host's reader thread imports nothing while its JVM starts.
            host.send_message(pickle.dumps((Path.cwd(), task, arguments, Interface.current)))
            while (reply := host.receive_reply())[0] in ("result", "diagnostic"):
                if reply[0] == "result":
                    yield reply[1]
                else:
                    emit_warning(f"WEKA reports: {sanitize_text(reply[1])}", WekabridgeWarning)
        except BaseException:
            stop_host()
            raise
        if reply[0] == "fatal":
            stop_host()
    if reply[0] != "done":
        raise reply[1]


def run_task(task: str, *arguments: Any, heap: int = 0) -> Any:
    """Like `stream_task`, for a task that returns one value."""
    (result,) = stream_task(task, *arguments, heap=heap)
    return result


@atexit.register
def stop_host() -> None:
    global _host
    host, _host = _host, None
    if host is not None:
        host.close()


def _reset_after_fork() -> None:
    global _host, _host_lock
    if _host is not None:
        _host.process.stdin.close()  # This copy of the pipe would keep the host running after its parent exits.
    _host, _host_lock = None, threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)
