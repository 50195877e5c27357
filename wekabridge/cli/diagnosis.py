"""Installation checks for `wekabridge doctor`."""

import os
import platform
from typing import NamedTuple

import numpy as np

from wekabridge import __version__
from wekabridge.clustering.engines import ENGINES
from wekabridge.clustering.simple_kmeans import kmeans
from wekabridge.java import bridge
from wekabridge.java.packages import get_packages_directory
from wekabridge.java.runtime import find_runtime
from wekabridge.utils.errors import WekabridgeError


class CheckResult(NamedTuple):
    name: str
    ok: bool
    detail: str


def check_installation() -> list[CheckResult]:
    """Start Java, and cluster one small matrix on every engine."""
    results = [CheckResult("wekabridge", True, f"{__version__} on Python {platform.python_version()}")]
    engines = list(ENGINES)
    try:
        runtime, versions = find_runtime(), bridge.run_task("versions.get_versions")
        for name, variable, path in (("java", "JAVA_HOME", runtime.home), ("weka", "WEKA_JAR", runtime.jar)):
            source = f"from {variable}" if os.environ.get(variable) else "bundled"
            results.append(CheckResult(name, True, f"{versions[name]}, {source}: {path}"))
        packages = ", ".join(package.name for package in runtime.packages) or "none"
        results.append(CheckResult("packages", True, f"{packages}, in {get_packages_directory()}"))
    except WekabridgeError as error:
        results.append(CheckResult("java", False, str(error)))
        engines = ["fast"]

    matrix, assignments = np.random.RandomState(0).rand(60, 4), {}
    for engine in engines:
        try:
            assignments[engine] = kmeans(matrix, 5, seeds=2, engine=engine).assignments
        except WekabridgeError as error:
            results.append(CheckResult(f"{engine} engine", False, str(error)))
            continue
        reference = next(iter(assignments))
        is_equal = np.array_equal(assignments[engine], assignments[reference])
        detail = (
            "runs" if engine == reference else f"gives {'the same' if is_equal else 'OTHER'} clusters as {reference}"
        )
        results.append(CheckResult(f"{engine} engine", is_equal, detail))
    return results
