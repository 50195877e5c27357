"""Render a batch's scripts. To prevent shell injection, they contain only generated names and quoted values."""

import re
import shlex
import sys
from pathlib import Path
from typing import Any

from wekabridge.batch.bundling import bundle_measures
from wekabridge.batch.layout import compute_clusterer_key, format_run_name
from wekabridge.batch.scheduling import Scheduler
from wekabridge.clustering.engines import check_distances
from wekabridge.experiment.checksums import compute_checksum
from wekabridge.experiment.methods.base import estimate_run_heap
from wekabridge.experiment.model import Case
from wekabridge.experiment.store import Store
from wekabridge.java.command import ADD_CLUSTER, FAILURE_PATTERN, HARMLESS_PATTERN
from wekabridge.java.runtime import JVM_OPTIONS, Runtime
from wekabridge.utils.files import write_atomically, write_text

# A run has one core. By default, each JVM would start garbage collector threads for every core of the node.
_JAVA_OPTIONS = (*JVM_OPTIONS, "-XX:ActiveProcessorCount=1")
_SEED_PLACEHOLDER = "\0"  # NUL cannot occur in a command line.


def write_scripts(
    store: Store,
    cases: list[Case],
    scheduler: Scheduler,
    task_count: int,
    memory_bytes: int,
    full_outputs: bool,
    runtime: Runtime | None,
) -> list[Path]:
    """Write the scripts and return the paths that they make obsolete. Only the command engine has a `runtime`."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    context = {
        "kind": scheduler.kind,
        "max_jobs": scheduler.max_jobs,
        "slurm_options": scheduler.slurm_options,
        "extra_options": scheduler.extra_options,
        "has_memory_option": any(re.match(r"--mem($|=|-per-)", argument) for argument in scheduler.extra_options),
        "has_ssh_logins": scheduler.ssh_logins is not None,
        "is_command_engine": runtime is not None,
        "task_count": task_count,
        "run_count": sum(len(case.seeds) for case in cases),
        "memory_mb": memory_bytes >> 20,
        **(
            _write_java_commands(store, cases, task_count, full_outputs, runtime)
            if runtime
            else _write_shard_commands(store, task_count)
        ),
    }
    for name in ("outputs", "logs"):
        (store.directory / name).mkdir(exist_ok=True)
    if scheduler.ssh_logins is not None:
        # Normalise line endings: parallel would read a carriage return as part of the host name.
        write_text(store.directory / "sshlogins", "".join(f"{line}\n" for line in scheduler.ssh_logins.splitlines()))

    templates = Environment(
        loader=PackageLoader("wekabridge.batch"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["quote"] = _quote_for_shell
    for name in ("task.sh", "run.sh", "job.sbatch") if scheduler.kind == "slurm" else ("task.sh", "run.sh"):
        with write_atomically(store.directory / name) as temp_path:
            temp_path.write_bytes(templates.get_template(f"{name}.j2").render(context).encode(errors="surrogateescape"))
            mode = temp_path.stat().st_mode
            temp_path.chmod(mode | (mode & 0o444) >> 2)  # executable wherever readable
    # The previous scripts may have split the runs into different tasks.
    stale_paths = [] if runtime else [*store.directory.glob("outputs/task*.done"), store.directory / "runs.txt"]
    return stale_paths if scheduler.kind == "slurm" else [*stale_paths, store.directory / "job.sbatch"]


def _quote_for_shell(text: str) -> str:
    """Apply `shlex.quote`, but escape $ and ` outside the quotes, because ShellCheck warns about them inside."""
    return shlex.quote(text).replace("$", r"'\$'").replace("`", r"'\`'")


def _write_java_commands(
    store: Store, cases: list[Case], task_count: int, full_outputs: bool, runtime: Runtime
) -> dict[str, Any]:
    """Write commands.txt and runs.txt for the command engine, and return its template variables."""
    input_checksums = store.read_manifest()["inputs"]
    class_path_suffix = "".join(f":jars/{jar.name}" for jar in sorted(store.directory.glob("jars/*.jar")))
    run_count = sum(len(case.seeds) for case in cases)
    commands: list[str] = []
    run_lines: list[str] = []
    specifications = {}
    for case in cases:
        assert case.clusterer is not None
        check_distances(case.clusterer, store.get_arff_path(case), estimate_run_heap(case))
        heap, clusterer_key = f"{estimate_run_heap(case) >> 20}m", compute_clusterer_key(case.clusterer)
        parts = case.clusterer.format_specification(_SEED_PLACEHOLDER).split(_SEED_PLACEHOLDER)
        specifications[clusterer_key] = '"$seed"'.join(map(_quote_for_shell, parts))
        java = ["java", *_JAVA_OPTIONS, f"-Xmx{heap}", "-classpath", f"weka.jar{class_path_suffix}", ADD_CLUSTER]
        for seed in case.seeds:
            files = f"-i arff/{case.data_name}.arff -o outputs/{format_run_name(case, seed)}.arff"
            commands.append(f"{shlex.join([*java, '-W', case.clusterer.format_specification(seed)])} {files}\n")
            task = len(run_lines) * task_count // run_count + 1
            fields = (
                task,
                case.name,
                seed,
                *case.shape,
                heap,
                input_checksums[case.data_name],
                case.data_name,
                clusterer_key,
            )
            run_lines.append(" ".join(map(str, fields)) + "\n")
    write_text(store.directory / "commands.txt", "".join(commands))
    write_text(store.directory / "runs.txt", "".join(run_lines))
    return {
        "output_format": "full" if full_outputs else "column",
        "java": str(runtime.java),
        "java_options": _JAVA_OPTIONS,
        "class_path_suffix": class_path_suffix,
        "weka_version": "".join(runtime.weka_version.split()),
        "jar_checksum": compute_checksum(runtime.jar),
        "filter_class": ADD_CLUSTER,
        "specifications": specifications,
        "error_pattern": FAILURE_PATTERN,
        "ignored_pattern": f"^({HARMLESS_PATTERN})",
    }


def _write_shard_commands(store: Store, task_count: int) -> dict[str, Any]:
    """Write commands.txt for tasks that call `wekabridge run --shard`, and return their template variables."""
    engine, measures = store.plan.settings.engine, bundle_measures(store)
    # With --no-arff, no task replaces a file that a task on another machine is reading.
    options = "--no-arff --no-report" + (f" --engine {engine}" if engine else "")
    options += " --jar jars" if any(store.directory.glob("jars/*.jar")) else ""
    copies = " --measures " + shlex.quote(",".join(copy + suffix for _, copy, suffix in measures)) if measures else ""
    commands = (
        f"wekabridge run --out . --shard {task}/{task_count} {options}{copies}\n" for task in range(1, task_count + 1)
    )
    write_text(store.directory / "commands.txt", "".join(commands))
    return {"python": sys.executable, "run_options": options, "measures": measures}
