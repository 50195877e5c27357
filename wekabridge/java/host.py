"""The program that hosts the JVM for `bridge`: it reads requests from stdin and writes replies to stdout."""

import ctypes
import gc
import os
import pickle
import queue
import re
import signal
import sys
import threading
import traceback
from collections.abc import Generator, Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

MAX_DIAGNOSTICS = 5
# Stack frames, the linear algebra library's logging, and messages on the home directory of the unused package manager.
_IGNORED_LINE = re.compile(r"^\s+(at |\.\.\. \d+ more)|com\.github\.fommil|wekafiles|WEKA_HOME")
# Ten to twenty times Java's defaults. The optimising compiler otherwise spends a fifth of a short job's CPU time on
# code that runs only at startup. A long job reaches these counts within milliseconds.
_JIT_OPTIONS = (
    "-XX:Tier4InvocationThreshold=100000",
    "-XX:Tier4MinInvocationThreshold=12000",
    "-XX:Tier4CompileThreshold=300000",
    "-XX:Tier4BackEdgeThreshold=400000",
)


def start_jvm(runtime: Any, heap: int, *extra_options: str) -> None:
    import jpype
    import weka.core.jvm

    from wekabridge.java.runtime import JVM_OPTIONS

    # JPype's own search falls back to any Java on the machine.
    libraries = [path for name in ("libjvm.so", "libjvm.dylib", "jvm.dll") for path in runtime.home.rglob(name)]
    if not libraries:
        sys.exit("It contains no JVM library.")
    if os.name == "nt":
        # To verify a class archive, the JVM loads zip.dll, whose dependencies Windows finds only for java.exe.
        for library in (libraries[0], runtime.home / "bin" / "zip.dll"):
            ctypes.CDLL(str(library))
    # -Xrs keeps Java from handling signals. JPype's SIGTERM handler crashes, and leaves an hs_err_pid*.log file.
    options = [*JVM_OPTIONS, *_JIT_OPTIONS, f"-Xmx{heap >> 20}m", "-Xrs", *extra_options]
    # Java refuses to start with two garbage collectors, so one from the environment takes precedence.
    preset_options = " ".join(os.environ.get(name, "") for name in ("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"))
    if not re.search(r"\+Use\w+GC\b|-XX:(Flags|VMOptionsFile)=", preset_options):
        options.append("-XX:+UseParallelGC")
    for jar in runtime.class_path:
        jpype.addClassPath(jar)
    # The wrapper's own `start` takes no JVM options, and calls this.
    jpype.startJVM(
        str(libraries[0]), *options, classpath=jpype.getClassPath(env=False), convertStrings=True, interrupt=False
    )
    weka.core.jvm.started = True


def capture_stderr() -> Any:
    """Redirect Java's System.err, where WEKA prints its diagnostics, to the returned buffer."""
    from jpype import JClass

    buffer = JClass("java.io.ByteArrayOutputStream")()
    JClass("java.lang.System").setErr(JClass("java.io.PrintStream")(buffer))
    return buffer


def read_diagnostics(buffer: Any, reported: set[str]) -> list[str]:
    """Empty `buffer`, and return its first lines that are not in `reported`. Numbers are masked for the comparison."""
    lines = []
    for line in str(buffer.toString()).splitlines():
        pattern = re.sub(r"[-\d.\s]+", " ", line)
        if pattern not in reported and re.search("[A-Za-z]{2}", line) and not _IGNORED_LINE.search(line):
            reported.add(pattern)
            lines.append(line.strip())
    buffer.reset()
    return lines[:MAX_DIAGNOSTICS]


def change_directory(path: Any) -> None:
    from jpype import JClass

    with suppress(PermissionError):
        os.chdir(path)  # A scheme's options may contain relative paths.
    # WEKA's file options default to user.dir, which means "no file" only while that directory exists.
    JClass("java.lang.System").setProperty("user.dir", str(path))


def execute_task(task: str, arguments: tuple[Any, ...], interface: Any) -> Iterator[tuple[str, Any]]:
    """Yield a "result" reply for each value, then "done", "error", or "fatal" if the JVM must be restarted."""
    import jpype

    from wekabridge.utils.errors import (
        Interface,
        ParameterError,
        ResourceError,
        WekabridgeError,
        WekaError,
        format_option,
    )

    Interface.current = interface
    module, function = task.split(".")
    try:
        result = getattr(import_module(f"wekabridge.java.tasks.{module}"), function)(*arguments)
        for item in result if isinstance(result, Generator) else [result]:
            yield "result", item
        yield "done", None
    except jpype.JClass("java.lang.OutOfMemoryError"):
        yield "fatal", ResourceError(f"WEKA ran out of memory. Lower {format_option('jobs')}, or use a smaller input.")
    except jpype.JClass("java.lang.NoClassDefFoundError") as error:
        name = str(error.getMessage()).replace("/", ".")
        message = f"The scheme needs the class {name}. Add its jar to {format_option('jars')}."
        yield "error", ParameterError(message, parameter="jars")
    except jpype.JClass("java.lang.IncompatibleClassChangeError") as error:
        cause = f"A scheme was built for another version of WEKA ({error.getMessage()})."
        yield "error", WekaError(f"{cause} Use a jar built for this version, or point WEKA_JAR at that version.")
    except jpype.JException as error:
        yield "error", WekaError(f"WEKA failed: {str(error.getMessage() or error).strip()}")
    except WekabridgeError as error:
        yield "error", error
    except Exception:
        yield "fatal", RuntimeError(traceback.format_exc())


def main() -> None:
    gc.disable()  # The imports create no garbage that is worth a scan.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    reply_pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Redirect Java's standard output to the log.
    request_pipe = os.fdopen(os.dup(0), "rb")
    # On Windows, importing NumPy can block while a thread reads a piped standard input (NumPy issue 24290).
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.path[:] = pickle.load(request_pipe)
    numpy: Any = import_module("numpy")
    # The wrapper's `from numpy import *` would otherwise import every lazy submodule, such as f2py and testing.
    numpy.__all__ = [name for name in numpy.__all__ if name in vars(numpy)]
    runtime = pickle.load(request_pipe)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def read_requests() -> None:
        try:
            while True:
                requests.put(pickle.load(request_pipe))
        finally:
            os._exit(0)  # The parent has exited, possibly during a task.

    threading.Thread(target=read_requests, daemon=True).start()
    start_jvm(runtime, int(sys.argv[1]), *sys.argv[2:])
    stderr, reported = capture_stderr(), set[str]()
    warm_up = execute_task("warm_up.load_common_classes", (), "python")  # while the parent imports or reads its data
    while requests.empty() and next(warm_up, None):
        pass
    gc.freeze()
    gc.enable()
    while True:
        working_directory, *request = pickle.loads(requests.get())
        change_directory(working_directory)
        for reply in execute_task(*request):
            for line in read_diagnostics(stderr, reported) if reply[0] != "result" else ():
                pickle.dump(("diagnostic", line), reply_pipe)
            if os.name == "nt" and reply[0] != "result":
                os.chdir(sys.prefix)  # Windows cannot delete or rename the working directory of any process.
            pickle.dump(reply, reply_pipe)
            reply_pipe.flush()


if __name__ == "__main__":
    main()
