"""The validated parameters of an experiment, apart from its corpora."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from inspect import signature
from pathlib import Path
from typing import Any, Self

from wekabridge.clustering.clusterer import Seeds, parse_cluster_counts, parse_seeds
from wekabridge.clustering.engines import ENGINES
from wekabridge.experiment.vectors import Vectors, is_array
from wekabridge.measures import Measure, MeasureLike, get_measures, measure_from_json
from wekabridge.text import SCHEMES, Weighting
from wekabridge.text.tokenization import tokenize_text
from wekabridge.utils.encoding import decode_text
from wekabridge.utils.errors import (
    InputError,
    ParameterError,
    format_option,
    validate_choice,
    validate_integer,
)
from wekabridge.utils.files import PathLike

Measures = MeasureLike | Sequence[MeasureLike]
WeightingLevel = PathLike | Weighting | Vectors
Weightings = WeightingLevel | Sequence[WeightingLevel] | Mapping[str, WeightingLevel]
ClusterCounts = int | str | Iterable[int]
Queries = int | str | Sequence[str] | None
KeywordList = PathLike | Iterable[str]


class _SentinelInt(int):
    """A default value that `is` can distinguish from the same number passed explicitly."""


THESIS_MEASURES = ("cosine", "euclidean", "ts-ss")
DEFAULT_QUERY_COUNT: int = _SentinelInt(10)
DEFAULT_CLUSTERER = "SimpleKMeans"


def to_list(value: Any) -> list[Any]:
    """Convert None, one level of a factor, or an iterable of levels to a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | dict) else [value]


def unwrap_single(values: Sequence[Any]) -> Any:
    """Invert `to_list`: return None, the only value, or a list of several."""
    return list(values) if len(values) > 1 else next(iter(values), None)


def _parse_clusterers(clusterers: str | Sequence[str]) -> tuple[str, ...]:
    if not (specifications := tuple(" ".join(str(text).split()) for text in to_list(clusterers))):
        raise ParameterError(
            f"{format_option('clusterers')} is empty. Give a clusterer, such as {DEFAULT_CLUSTERER}.",
            parameter="clusterers",
        )
    if len(set(specifications)) < len(specifications):
        raise ParameterError(
            f"{format_option('clusterers')} repeats a value, which would count twice. Give each once.",
            parameter="clusterers",
        )
    return specifications


def is_vector_file(level: object) -> bool:
    """Return whether a weighting is a path. A scheme's name has priority over a file of that name."""
    if isinstance(level, str) and level.strip().lower() not in SCHEMES:
        return os.path.isfile(level) or bool(Path(level).suffix)  # noqa: PTH113
    return isinstance(level, os.PathLike)


def split_weightings(text: str) -> list[str]:
    """Split a list at commas and spaces, except within the path of an existing file."""
    items = [text] if os.path.isfile(text) else map(str.strip, text.split(","))  # noqa: PTH113
    return [level for item in items for level in ([item] if os.path.isfile(item) else item.split())]  # noqa: PTH113


def _parse_weighting(level: Any) -> tuple[str, str | Weighting | Vectors]:
    """Return the default name and the level. A scheme stays a string, since the corpus then supplies the stemming."""
    if isinstance(level, Weighting):
        return level.scheme, level
    if is_vector_file(level):
        return Path(level).name, Vectors(level)
    if isinstance(level, str):
        scheme = validate_choice("weighting", level, SCHEMES)
        return scheme, scheme
    if not (isinstance(level, Vectors) or is_array(level)):
        raise ParameterError(
            f"A weighting must be a scheme, a `Weighting`, `Vectors` or a file of vectors, not {level!r:.60}.",
            parameter="weighting",
        )
    vectors = level if isinstance(level, Vectors) else Vectors(level)
    return vectors.name, vectors


def _parse_weightings(weighting: Any) -> tuple[tuple[str, str | Weighting | Vectors], ...]:
    if not isinstance(weighting, Mapping):
        levels = split_weightings(weighting) if isinstance(weighting, str) else weighting
        return tuple(map(_parse_weighting, [levels] if is_array(levels) else to_list(levels)))
    if invalid := [name for name in weighting if not (isinstance(name, str) and name.strip() and name.isprintable())]:
        raise ParameterError(f"A weighting's name must be one line of text, not {invalid[0]!r}.", parameter="weighting")
    return tuple((name, _parse_weighting(level)[1]) for name, level in weighting.items())


def _parse_queries(queries: Queries) -> int | tuple[str, ...] | None:
    if isinstance(queries, str | Sequence) and len(queries):
        return tuple(map(str, to_list(queries)))
    return _validate_count(queries, "queries")


def _validate_count(value: Any, parameter: str) -> Any:
    return None if value is None else validate_integer(value, parameter)


def _parse_keyword_list(keyword_list: KeywordList | None) -> tuple[str, ...] | None:
    if keyword_list is None:
        return None
    if isinstance(keyword_list, str | os.PathLike):
        if not Path(keyword_list).is_file():
            raise InputError(
                f"{format_option('keyword_list')} must be a file of words, but there is no file {keyword_list}.",
                parameter="keyword_list",
            )
        text = decode_text(Path(keyword_list).read_bytes(), None, str(keyword_list))
        keyword_list = [line.partition("#")[0] for line in text.splitlines()]
    if not (words := sorted({word for entry in keyword_list for word in tokenize_text(str(entry))})):
        raise ParameterError(f"{format_option('keyword_list')} contains no words.", parameter="keyword_list")
    return tuple(words)


@dataclass(frozen=True)
class Settings:
    """Create one with `from_arguments`. The field names are stored as manifest keys, so they must not change."""

    measures: tuple[Measure, ...]
    queries: int | tuple[str, ...] | None  # the count to draw, explicit queries, or None for no query
    seeds: tuple[int, ...]
    n_clusters: tuple[int, ...]  # empty: the class count, or chosen by the clusterer
    max_iterations: int | None  # None: the clusterer's default, or 500 for k-means
    engine: str | None
    method: str | None
    random_state: int
    keywords: int
    query_size: int
    clusterers: tuple[str, ...] = (DEFAULT_CLUSTERER,)
    keyword_list: tuple[str, ...] | None = None
    samples: int | None = None
    sample_size: int | None = None
    # The requested (name, level) pairs. `CorpusMetadata` has the resolved values.
    weighting: tuple[tuple[str, str | Weighting | Vectors], ...] = ()
    # The parameters that were passed, even with a value equal to the default. Not stored.
    explicit_names: frozenset[str] = field(default=frozenset(), compare=False)

    @classmethod
    def from_arguments(
        cls,
        *,
        measures: Measures = THESIS_MEASURES,
        weighting: Weightings | None = None,
        clusterers: str | Sequence[str] = DEFAULT_CLUSTERER,
        n_clusters: ClusterCounts | None = None,
        queries: Queries = DEFAULT_QUERY_COUNT,
        keywords: int = 600,
        keyword_list: KeywordList | None = None,
        query_size: int = 3,
        samples: int | None = None,
        sample_size: int | None = None,
        seeds: Seeds = 100,
        max_iterations: int | None = None,
        method: str | None = None,
        engine: str | None = None,
        random_state: int = 0,
    ) -> Self:
        """Validate and normalise the arguments of `run`."""
        is_explicit = {"measures": measures is not THESIS_MEASURES, "queries": queries is not DEFAULT_QUERY_COUNT}
        return cls(
            measures=tuple(get_measures(measures)),
            queries=_parse_queries(queries),
            seeds=parse_seeds(seeds),
            n_clusters=() if n_clusters is None else parse_cluster_counts(n_clusters),
            max_iterations=_validate_count(max_iterations, "max_iterations"),
            engine=engine and validate_choice("engine", engine, ENGINES),
            method=method,
            random_state=validate_integer(random_state, "random_state", minimum=0),
            keywords=_validate_count(keywords, "keywords"),
            query_size=_validate_count(query_size, "query_size"),
            clusterers=_parse_clusterers(clusterers),
            keyword_list=_parse_keyword_list(keyword_list),
            samples=_validate_count(samples, "samples"),
            sample_size=_validate_count(sample_size, "sample_size"),
            weighting=_parse_weightings(weighting),
            explicit_names=frozenset(name for name in is_explicit if is_explicit[name]),
        )

    @classmethod
    def from_locals(cls, variables: Mapping[str, Any]) -> Self:
        """Call `from_arguments` with the caller's `variables` that name its parameters."""
        return cls.from_arguments(**{name: variables[name] for name in signature(cls.from_arguments).parameters})

    def get_specified(self, *names: str) -> list[str]:
        """Return those of `names` that the user specified."""
        default = self.from_arguments()
        return [name for name in names if name in self.explicit_names or getattr(self, name) != getattr(default, name)]

    def reject_specified(self, names: Iterable[str], reason: str) -> None:
        """Raise an error if the user specified one of `names`, so that no option is silently ignored."""
        if specified := self.get_specified(*names):
            raise ParameterError(
                f"{reason}, so {format_option(specified[0])} does not apply. Omit it.", parameter=specified[0]
            )

    @property
    def vector_weightings(self) -> dict[str, Vectors]:
        return {name: level for name, level in self.weighting if isinstance(level, Vectors)}

    @property
    def uses_weka(self) -> bool:
        return self.engine in ("bridge", "command")

    def to_json(self) -> dict[str, Any]:
        record = {name: value for name, value in vars(self).items() if name not in ("weighting", "explicit_names")}
        measures = [replace(measure, file=measure.file and Path(measure.file).name) for measure in self.measures]
        record |= {
            "measures": [measure.to_json() for measure in measures],
            "n_clusters": unwrap_single(self.n_clusters),
        }
        return json.loads(json.dumps(record))

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        """Runs no code: a custom measure is restored without its function."""
        values: dict[str, Any] = {
            **{name: tuple(value) if isinstance(value, list) else value for name, value in record.items()},
            "measures": tuple(map(measure_from_json, record["measures"])),
            "n_clusters": tuple(to_list(record["n_clusters"])),
            "weighting": (),
        }
        return cls(**values)
