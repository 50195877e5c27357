import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import wekabridge as wb
from wekabridge.cli.corpus_options import WeightingOptions
from wekabridge.cli.experiment_options import ExperimentOptions, build_sources, get_default_directory
from wekabridge.cli.measure_options import MeasureOptions
from wekabridge.cli.options import ENGINE_HELP, Jars, Json, select_arguments
from wekabridge.cli.terminal import show_json, show_text
from wekabridge.datasets.options import ColumnRoles, ReadOptions
from wekabridge.utils.messages import format_count

_SOURCES_HELP = "Corpora or vectors, as for `run`. Or ARFF files to cluster unchanged, or their directory."


def batch(
    sources: Annotated[list[str], Argument(metavar="CORPUS... | ARFF...", help=_SOURCES_HELP)],
    *,
    out: Annotated[Path | None, Option(help="The batch directory.  [default: CORPUS-batch]")] = None,
    kind: Annotated[str, Option("--for", help="The scheduler: bash, parallel or slurm.")] = "bash",
    engine: Annotated[str | None, Option(help=f"{ENGINE_HELP}  [default: command]")] = None,
    jobs: Annotated[
        int | None,
        Option("--jobs", "-j", help="The number of concurrent tasks.  [default: one per core, or unlimited on Slurm]"),
    ] = None,
    tasks: Annotated[int | None, Option(help="The number of tasks to split the runs into, up to 1000.")] = None,
    full_outputs: Annotated[
        bool, Option("--full-outputs", help="Keep every column of each AddCluster output, not only the clusters.")
    ] = False,
    arff: Annotated[
        bool | None, Option(help="Write each matrix as an ARFF file.  [default: with the engines that use WEKA]")
    ] = None,
    partition: Annotated[str | None, Option(help="The Slurm partition.")] = None,
    time: Annotated[str | None, Option(help="The Slurm time limit for each task, such as 2:00:00.")] = None,
    account: Annotated[str | None, Option(help="The Slurm account.")] = None,
    sshloginfile: Annotated[
        Path | None, Option(help="GNU parallel's list of hosts, which must share the batch directory.")
    ] = None,
    scheduler_options: Annotated[str, Option(help='More options for parallel or sbatch, such as "--qos=long".')] = "",
    experiment_options: ExperimentOptions,
    jars: Jars = None,
    as_json: Json = False,
    measure_options: MeasureOptions,
    roles: ColumnRoles,
    read_options: ReadOptions,
    weighting_options: WeightingOptions,
) -> None:
    """Write the experiment as scripts for bash, GNU parallel or Slurm."""
    out = out or get_default_directory(sources, "batch")
    result = wb.write_batch(
        build_sources(sources, read_options, roles),
        **select_arguments(locals(), exclude={"sources", "as_json"}),
        **experiment_options.build_arguments(measure_options, weighting_options),
    )
    if as_json:
        show_json(asdict(result))
        return
    from wekabridge.utils.resources import format_size

    show_text(
        f"The batch has {format_count(result.runs, 'run')} in {format_count(result.tasks, 'task')}, for {result.kind}. "
        f"Their outputs need about {format_size(result.output_bytes)} of disk.\n"
        f"While it runs, a task needs up to {format_size(result.memory_bytes)} of memory "
        f"and {format_size(result.scratch_bytes)} more of disk.\n"
        f"Run:   bash {shlex.quote(str(out / 'run.sh'))}\n"
        f"Then:  wekabridge collect {shlex.quote(str(out))}"
    )
