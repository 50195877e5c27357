from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import wekabridge as wb
from wekabridge.cli.corpus_options import WeightingOptions
from wekabridge.cli.experiment_options import ExperimentOptions, build_sources, get_default_directory
from wekabridge.cli.experiment_output import show_results
from wekabridge.cli.measure_options import MeasureOptions
from wekabridge.cli.options import ENGINE_HELP, Jars, Jobs, Json, select_arguments
from wekabridge.cli.terminal import show_json, show_text
from wekabridge.datasets.options import ColumnRoles, ReadOptions

_CORPORA_HELP = (
    "Directories, archives, tables or names such as `sample`. A numeric table, ARFF file or .npy file is read as "
    "vectors. Omit them to resume the experiment in --out."
)


def run(
    corpora: Annotated[list[str] | None, Argument(metavar="[CORPUS]...", help=_CORPORA_HELP)] = None,
    *,
    out: Annotated[
        Path | None, Option(help="The results directory. Repeat the command to resume.  [default: CORPUS-results]")
    ] = None,
    experiment_options: ExperimentOptions,
    engine: Annotated[str | None, Option(help=f"{ENGINE_HELP}  [default: bridge]")] = None,
    verify: Annotated[int, Option(help="The number of random runs to repeat on WEKA. Any difference is an error.")] = 0,
    arff: Annotated[
        bool | None, Option(help="Keep each matrix as an ARFF file.  [default: with the engines that use WEKA]")
    ] = None,
    shard: Annotated[str | None, Option(metavar="I/N", help="Execute only this shard of the runs.")] = None,
    jars: Jars = None,
    report: Annotated[bool, Option(help="Write report.html.")] = True,
    jobs: Jobs = None,
    as_json: Json = False,
    measure_options: MeasureOptions,
    roles: ColumnRoles,
    read_options: ReadOptions,
    weighting_options: WeightingOptions,
) -> None:
    """Compare measures by how well their matrices cluster. Options with several values form a parameter sweep."""
    arguments = select_arguments(locals(), exclude={"corpora", "as_json"})
    groups = experiment_options, measure_options, roles, read_options, weighting_options
    if corpora:
        arguments |= experiment_options.build_arguments(measure_options, weighting_options) | {
            "corpus": build_sources(corpora, read_options, roles),
            "out": out or get_default_directory(corpora, "results"),
        }
    elif any(group.get_specified().keys() - {"measures"} for group in groups):
        raise wb.ParameterError(
            "Name a corpus. To resume an experiment, give --out and none of its settings.", parameter="corpus"
        )
    else:
        arguments |= experiment_options.get_specified()
    try:
        results = wb.run(**arguments)
    except wb.ConditionError as error:
        show_results(error.results, as_json)
        raise
    if results.complete:
        show_results(results, as_json)
    elif as_json:
        show_json({"folder": results.folder, "complete": False, "shard": shard})
    else:
        show_text(f"Shard {shard} is done. {results.format_heading()}. The last shard to finish writes the tables.")
