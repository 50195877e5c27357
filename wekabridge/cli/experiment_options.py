"""The experiment options of `run` and `batch`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from wekabridge.cli.corpus_options import WeightingOptions
from wekabridge.cli.measure_options import MeasureOptions
from wekabridge.cli.options import RANDOM_STATE_HELP, SEEDS_HELP, MaxIterations
from wekabridge.datasets.options import ColumnRoles, ReadOptions
from wekabridge.utils.errors import ParameterError
from wekabridge.utils.options import Flag, OptionGroup

if TYPE_CHECKING:
    from wekabridge.experiment.sources import Sources

_DEFAULT_MEASURES = "cosine,euclidean,ts-ss"


@dataclass(frozen=True)
class ExperimentOptions(OptionGroup):
    measures: Annotated[
        str | None,
        Option(
            "--measures",
            "--measure",
            help=f"The measures, such as cosine,smtp:lambda=0.5,mine.py:chebyshev.  [default: {_DEFAULT_MEASURES}]",
        ),
    ] = None
    clusterers: Annotated[
        list[str] | None,
        Flag("A WEKA clusterer and its options. May be repeated.  [default: SimpleKMeans]", type=list[str]),
    ] = None
    n_clusters: Annotated[
        str | None,
        Option(
            "-N", "--clusters", help="The number of clusters, such as 4 or 2,4,8 or 2-8.  [default: the class count]"
        ),
    ] = None
    queries: Annotated[int | None, Flag("The number of random queries.  [default: 10]", type=int)] = None
    query: Annotated[list[str] | None, Flag('A custom query, such as "a b c". May be repeated.', type=list[str])] = None
    whole_vocabulary: Annotated[bool, Flag("Use every term, and no query.", type=bool)] = False
    keywords: Annotated[
        int | None, Flag("The number of top terms to sample the queries from.  [default: 600]", type=int)
    ] = None
    keyword_list: Annotated[Path | None, Flag("A file of words to sample the queries from.", "FILE", Path)] = None
    query_size: Annotated[int | None, Flag("The number of keywords in a random query.  [default: 3]", type=int)] = None
    samples: Annotated[int | None, Flag("The number of random document samples, instead of queries.", type=int)] = None
    sample_size: Annotated[
        int | None, Flag("The number of documents in a sample.  [default: 500, or half of a small corpus]", type=int)
    ] = None
    seeds: Annotated[str | None, Flag(f"{SEEDS_HELP}  [default: 100]")] = None
    max_iterations: MaxIterations = None
    method: Annotated[
        str | None,
        Flag(
            "matrix clusters the rows of each measure's matrix. spectral clusters its graph of nearest neighbours, "
            "which depends only on the order of its values. vectors runs k-means on the documents, "
            "with the measure. given clusters numeric files unchanged.  [default: matrix]"
        ),
    ] = None
    random_state: Annotated[int | None, Flag(f"{RANDOM_STATE_HELP}  [default: 0]", type=int)] = None

    def build_arguments(self, measure_options: MeasureOptions, weighting_options: WeightingOptions) -> dict[str, Any]:
        """Return keyword arguments for `wb.run`. Defaults are omitted, since it rejects options that do not apply."""
        arguments: dict[str, Any] = self.get_specified() | {"weighting": weighting_options.build_levels() or None}
        if len(arguments.keys() & {"queries", "query", "whole_vocabulary"}) > 1:
            raise ParameterError("Give only one of --queries, --query and --whole-vocabulary.", parameter="queries")
        if arguments.pop("query", None) or arguments.pop("whole_vocabulary", False):
            arguments["queries"] = self.query  # None selects the whole vocabulary.
        if self.measures is not None or measure_options.get_specified():
            arguments["measures"] = measure_options.build_measures(arguments.get("measures", _DEFAULT_MEASURES))
        return arguments


def build_sources(names: list[str], options: ReadOptions, roles: ColumnRoles) -> "Sources":
    from wekabridge.experiment.sources import CorpusPath, Sources

    return Sources(names[0] if len(names) == 1 else list(map(CorpusPath, names)), options, roles)


def get_default_directory(corpus_names: list[str], suffix: str) -> Path:
    return Path(f"{Path(corpus_names[0]).resolve().name.split('.')[0]}-{suffix}")
