from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import wekabridge as wb
from wekabridge.cli.clustering_output import ShowTables, show_clusterings
from wekabridge.cli.corpus_options import WeightingOptions
from wekabridge.cli.measure_options import MeasureOptions
from wekabridge.cli.options import ENGINE_HELP, SEEDS_HELP, Jars, Jobs, Json, MaxIterations, select_arguments
from wekabridge.datasets.options import ColumnRoles, ReadOptions


def cluster(
    data: Annotated[
        str, Argument(help="An ARFF file, any table, or a corpus: a directory, archive, text file or name.")
    ],
    *,
    n_clusters: Annotated[
        str | None,
        Option(
            "-N",
            "--clusters",
            metavar="N",
            help="The number of clusters: a number, a range (2-8) or a list (2,4,8).  "
            "[default: selected by the clusterer, or the class count]",
        ),
    ] = None,
    method: Annotated[
        str | None,
        Option(
            help="spectral clusters the graph of nearest neighbours, and given the columns as they are.  "
            "[default: spectral for texts and exported term vectors]"
        ),
    ] = None,
    measure: Annotated[str | None, Option(help="The measure that finds the neighbours.  [default: cosine]")] = None,
    seeds: Annotated[str | None, Option(help=f"{SEEDS_HELP}  [default: 100]")] = None,
    engine: Annotated[str, Option(help=f"{ENGINE_HELP} auto selects fast or bridge, by speed.")] = "auto",
    clusterer: Annotated[
        str, Option(help='A WEKA clusterer and its options, such as EM or "HierarchicalClusterer -L COMPLETE".')
    ] = "SimpleKMeans",
    filters: Annotated[
        list[str] | None,
        Option(
            "--filter", metavar="FILTER", help="An unsupervised WEKA filter for the features. Repeat it for several."
        ),
    ] = None,
    max_iterations: MaxIterations = None,
    jars: Jars = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the rows with the selected run's clusters.")] = None,
    every_run: Annotated[bool, Option("--every-run", help="Write a cluster column for every run to --out.")] = False,
    centroids: Annotated[Path | None, Option(metavar="FILE", help="Write the selected run's centroids.")] = None,
    plot: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Plot the squared error and silhouette against N, the modularity for --method spectral, or the "
            "log-likelihood and BIC for a density-based clusterer (.png, .pdf or .svg).",
        ),
    ] = None,
    save: Annotated[Path | None, Option(metavar="MODEL", help="Save the selected run as a WEKA model.")] = None,
    roles: ColumnRoles,
    read_options: ReadOptions,
    weighting_options: WeightingOptions,
    measure_options: MeasureOptions,
    with_tables: ShowTables = False,
    random_state: Annotated[int, Option(help="The seed of the chance levels and of the silhouette's sample.")] = 0,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Cluster a table's rows or a corpus's texts, select the best run, and describe its clusters."""
    arguments = select_arguments(locals(), exclude={"data", "with_tables", "as_json"}) | roles.get_specified()
    from wekabridge.clustering.spectral.term_vectors import DEFAULT_SCHEME

    arguments |= {
        "measure": measure_options.build_measure(measure),
        "weighting": weighting_options.build_weighting(DEFAULT_SCHEME),
    }
    show_clusterings(wb.cluster(data, **arguments, table_options=read_options), with_tables, as_json)
