from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import wekabridge as wb
from wekabridge.cli.clustering_output import ShowTables, show_clusterings
from wekabridge.cli.options import Json, KeepGoing, select_arguments
from wekabridge.datasets.options import ColumnRoles


def score(
    outputs: Annotated[
        list[Path], Argument(help="Clusterings of one data set: AddCluster outputs, or tables with a cluster column.")
    ],
    *,
    roles: Annotated[ColumnRoles, "text_column", "ignore", "keep"],
    cluster_column: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of the clusters.  [default: cluster]")
    ] = None,
    rows: Annotated[int | None, Option(min=1, help="The expected row count of each output.")] = None,
    allow_seen_class: Annotated[
        bool, Option("--allow-seen-class", help="Score an output even if the class was one of its features.")
    ] = False,
    table_options: wb.TableOptions,
    with_tables: ShowTables = False,
    random_state: Annotated[int, Option(help="The seed of the chance levels.")] = 0,
    keep_going: KeepGoing = False,
    as_json: Json = False,
) -> None:
    """Score existing cluster assignments against the true classes."""
    arguments = select_arguments(locals(), exclude={"with_tables", "keep_going", "as_json"}) | roles.get_specified()
    show_clusterings(wb.score(**arguments, table_options=table_options), with_tables, as_json)
