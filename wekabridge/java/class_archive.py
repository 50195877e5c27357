"""A class data sharing archive in the cache, from which the host's JVM maps classes instead of loading them.

The JVM validates the archive, and runs without it if it is corrupt or does not match. Run as a program, this module
builds one.
"""

import hashlib
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from wekabridge.java.runtime import Runtime, find_python_package, find_runtime
from wekabridge.utils.files import get_cache_directory, use_temp_directory

_MAX_AGE_SECONDS = 30 * 24 * 3600
_COMPRESSED_POINTER_LIMIT = 32 << 30  # A JVM with this heap size or more needs an archive of its own.


def get_archive_path(runtime: Runtime, heap: int) -> Path | None:
    """Return the archive's path, which may not exist yet, or None if the user has changed the jars or JVM options."""
    has_options = os.environ.get("JAVA_TOOL_OPTIONS") or os.environ.get("_JAVA_OPTIONS")
    if has_options or runtime.user_jars or runtime.packages or not runtime.has_bundled_weka:
        return None
    paths = runtime.java, runtime.jar, find_python_package("jpype") / "__init__.py"
    key = [(str(path), path.stat().st_mtime) for path in paths], runtime.java_version, heap < _COMPRESSED_POINTER_LIMIT
    digest = hashlib.sha256(ascii(key).encode()).hexdigest()
    path = get_cache_directory("class-archives").absolute() / f"{digest[:16]}.jsa"
    return None if os.pathsep in str(path) else path  # Java would read it as a list of archives.


def start_build(path: Path, heap: int, environment: dict[str, str]) -> None:
    """Build the archive `path` in a detached process, unless another has tried within this hour."""
    with suppress(OSError):  # The cache may be read-only.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(f".jsa.{time.time() // 3600:.0f}.lock").touch(exist_ok=False)
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, path, str(heap)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=path.parent,
            env=environment | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,
        )


def _build_archive(path: Path, heap: int) -> None:
    """Record the classes that a short job loads, and dump them with the same JVM options and class path."""
    from jpype import JClass

    from wekabridge.java.host import start_jvm
    from wekabridge.java.tasks.warm_up import load_common_classes

    for old_path in path.parent.glob("*.jsa*"):  # An archive that is still in use is built again.
        if time.time() - old_path.stat().st_mtime > _MAX_AGE_SECONDS:
            old_path.unlink()
    with use_temp_directory(path.parent) as directory:
        runtime, class_list, temp_path = find_runtime(), directory / "classes.txt", directory / path.name
        start_jvm(runtime, heap, record_option := f"-XX:DumpLoadedClassList={class_list}")
        list(load_common_classes())
        options = JClass("java.lang.management.ManagementFactory").getRuntimeMXBean().getInputArguments()
        command = [runtime.java, *(option for option in options if option != record_option), "-Xshare:dump"]
        command += ["-classpath", JClass("java.lang.System").getProperty("java.class.path")]
        command += [f"-XX:SharedClassListFile={class_list}", f"-XX:SharedArchiveFile={temp_path}"]
        subprocess.run(command, check=True)
        temp_path.replace(path)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    _build_archive(Path(sys.argv[1]), int(sys.argv[2]))
