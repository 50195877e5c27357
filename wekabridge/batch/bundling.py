"""Copy the jars and custom measures that a batch needs into its directory, so that it runs on another machine."""

import os
from dataclasses import replace
from pathlib import Path

from wekabridge.batch.layout import read_batch_record
from wekabridge.experiment.checksums import compute_checksum
from wekabridge.experiment.store import Store
from wekabridge.java.runtime import Runtime, find_runtime, get_bundled_jar_directory
from wekabridge.utils.errors import ParameterError, format_option
from wekabridge.utils.files import write_atomically, write_in_transaction


def _write_bytes(path: Path, content: bytes) -> None:
    with write_atomically(path) as temp_path:
        temp_path.write_bytes(content)


def bundle_weka(store: Store) -> Runtime:
    """Copy weka.jar and return a runtime that uses the copy. Keep an existing copy: runs may have used it."""
    runtime, jar = find_runtime(), store.directory / "weka.jar"
    if not jar.exists():
        _write_bytes(jar, runtime.jar.read_bytes())
    return replace(runtime, jar=jar)


def bundle_measures(store: Store) -> list[tuple[str, str, str]]:
    """Copy each custom measure's file. Return the relative paths of original and copy, and the `:name` suffix."""
    measures = []
    for index, measure in enumerate(store.plan.settings.measures, 1):
        if measure.file:
            copy = f"measures/{index}/{Path(measure.file).name}"
            _write_bytes(store.directory / copy, Path(measure.file).read_bytes())
            original = os.path.relpath(measure.file, store.directory.resolve())
            suffix = (measure.label if measure.text else measure.name).removeprefix(Path(measure.file).name)
            measures.append((copy if "," in original else original, copy, suffix))  # --measures splits at commas.
    return measures


def bundle_jars(store: Store) -> list[str]:
    """Copy the jars that the clusterers need besides weka.jar. Return the checksums of the user-supplied ones."""
    cases = [case for case in store.plan.cases if case.clusterer and not case.clusterer.is_plain_kmeans]
    if not cases or not store.plan.settings.uses_weka:
        return []
    runtime = find_runtime()
    specifications = sorted({case.clusterer.format_specification(0) for case in cases if case.clusterer})
    user_jars = list(
        dict.fromkeys(jar for specification in specifications for jar in runtime.find_scheme_jars(specification))
    )
    checksums = list(map(compute_checksum, user_jars))
    has_runs = any(
        store.get_assignments_path(case).exists() or any(store.directory.glob(f"outputs/{case.name}-seed*"))
        for case in cases
    )
    if has_runs and not set(read_batch_record(store).get("jars", ())) <= set(checksums):
        raise ParameterError(
            f"{store.directory} contains runs that used other jars. "
            f"Pass the same jars with {format_option('jars')}, or choose another {format_option('out')}.",
            parameter="jars",
        )
    jars = [jar for jar in map(Path, runtime.class_path[1:]) if jar.parent == get_bundled_jar_directory()] + user_jars
    # The numbers preserve the class path order, which decides between classes of the same name.
    # Read every jar before writing any, because a source may be one of the targets.
    contents = {store.directory / "jars" / f"{index:03}.jar": jar.read_bytes() for index, jar in enumerate(jars, 1)}
    with write_in_transaction(store.directory):
        for target, content in contents.items():
            _write_bytes(target, content)
    for stale_jar in set(store.directory.glob("jars/*.jar")) - contents.keys():
        stale_jar.unlink()
    return checksums
