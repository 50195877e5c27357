"""Resolution of an experiment's data argument into corpora, vectors or given files."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from wekabridge.arff import read_attributes
from wekabridge.datasets.corpora import Corpus
from wekabridge.datasets.loading import load_dataset
from wekabridge.datasets.options import CORPUS_OPTIONS, FEATURES, ColumnRoles, ReadOptions
from wekabridge.experiment.alignment import align_vectors
from wekabridge.experiment.model import CorpusMetadata
from wekabridge.experiment.selection import find_nonzero_rows
from wekabridge.experiment.settings import Settings
from wekabridge.experiment.vectors import Vectors, is_array
from wekabridge.tables.formats import is_arff_file
from wekabridge.text import Documents, Weighting, prepare
from wekabridge.utils.errors import InputError, ParameterError, build_question, format_option, select_wording
from wekabridge.utils.path_validation import validate_paths

_LOADED_TYPES = (Corpus, Documents, Vectors)
# If every weighting is vectors, the terms only identify the empty documents.
_WEIGHTING_WITHOUT_LANGUAGE = Weighting("none", stem=False, scheme="tf")


class CorpusPath(str):
    """The path or name of one of several corpora. In a list, a plain string is a document."""


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _index_by_name(paths: Sequence[Any]) -> dict[str, Any]:
    """Key the paths by file name, or by relative path if two have the same file name."""
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise ParameterError("A file is given twice, and would count twice in every average. Give each once.")
    names = [Path(path).name for path in paths]
    return dict(zip(names if len(set(names)) == len(names) else _make_relative(paths), paths, strict=True))


def _make_relative(paths: Sequence[Any]) -> list[str]:
    """Paths become stored names, which must not reveal the user's directory tree or depend on the system."""
    if not any(map(os.path.isabs, paths)):
        return [str(path).replace(os.sep, "/") for path in paths]
    parts = [Path(path).resolve().parts for path in paths]
    # Unlike `commonpath`, this accepts paths on different Windows drives.
    root_length = len(os.path.commonprefix([path_parts[:-1] for path_parts in parts]))  # noqa: RUF071
    return [Path(*path_parts[root_length:]).as_posix() for path_parts in parts]


def _find_arff_files(source: Any) -> list[Path]:
    """List the files of a path, a list of paths or a directory. Return [] unless all are ARFF files."""
    if _is_path(source) and Path(source).is_dir():
        source = [
            path
            for path in sorted(Path(source).iterdir(), key=str)  # Windows paths compare without case.
            if not path.name.startswith(".") and not path.name.endswith(".labels.csv")
        ]
    paths = source if isinstance(source, list | tuple) else [source]
    are_arff_files = all(_is_path(path) and Path(path).is_file() and is_arff_file(Path(path)) for path in paths)
    return list(map(Path, paths)) if are_arff_files else []


def is_tabular_arff(source: Any) -> bool:
    """Return whether `source` is ARFF files of features, not of texts. Raise `AmbiguityError` if it could be either."""
    kinds_by_file = [
        [attribute.kind for attribute in read_attributes(path) if attribute.name.lower() != "id"]
        for path in _find_arff_files(source)
    ]
    all_kinds = {kind for kinds in kinds_by_file for kind in kinds}
    are_texts = "string" in all_kinds and "numeric" not in all_kinds
    if are_texts and any(kinds.count("nominal") > 2 for kinds in kinds_by_file):
        raise build_question(
            "This ARFF data has both texts and nominal attributes.",
            {
                format_option("method", "given"): "to cluster its nominal attributes",
                format_option("method", "matrix"): "if it is a corpus of texts",
            },
        )
    return bool(kinds_by_file) and not are_texts


@dataclass(frozen=True)
class Sources:
    """An experiment's data as the user passed it, with the options for reading it."""

    data: Any
    options: ReadOptions = field(default_factory=ReadOptions)
    roles: ColumnRoles = field(default_factory=ColumnRoles)

    @property
    def has_text_options(self) -> bool:
        return bool(self.roles.text_column or CORPUS_OPTIONS & self.options.get_specified().keys())

    def get_file_loaders(self) -> dict[str, Callable[[], Any]]:
        """Return a function that loads each given file or table, by title."""
        if self.has_text_options:
            raise ParameterError("The options for reading texts do not apply to files that are clustered as they are.")
        by_title = self.data
        if not isinstance(by_title, Mapping):
            files = _find_arff_files(self.data) or (self.data if isinstance(self.data, list | tuple) else [self.data])
            numbered = {f"table {number}": table for number, table in enumerate(files, 1)}
            by_title = _index_by_name(files) if all(map(_is_path, files)) else numbered
        if any(isinstance(source, _LOADED_TYPES) for source in by_title.values()):
            raise ParameterError(
                f"{format_option('method', 'given')} takes files or tables, not corpora or `Vectors`.",
                parameter="method",
            )
        return {
            str(title): partial(load_dataset, source, self.options, self.roles, FEATURES)
            for title, source in by_title.items()
        }

    def load_corpora(self) -> dict[str, Any]:
        """Return a `Corpus`, `Documents` or `Vectors` for each source, by name."""
        if isinstance(self.data, Mapping):
            corpora = {str(name): self._load_source(source) for name, source in self.data.items()}
        else:
            is_corpus_list = isinstance(self.data, list | tuple) and any(
                isinstance(source, (*_LOADED_TYPES, CorpusPath)) for source in self.data
            )
            sources = self.data if is_corpus_list else [self.data]
            loaded = list(map(self._load_source, sources))
            names = [corpus.name for corpus in loaded]
            if len(set(names)) < len(names) and all(isinstance(source, CorpusPath) for source in sources):
                names = _make_relative(sources)
            if len(corpora := dict(zip(names, loaded, strict=True))) < len(loaded):
                hint = select_wording(shell="Give each once.", python='Name them in a dict: {"first": a, "second": b}.')
                raise ParameterError(f"Two corpora are named {max(names, key=names.count)}. {hint}", parameter="corpus")
        if not corpora:
            raise ParameterError("Give at least one corpus.", parameter="corpus")
        if self.has_text_options and all(isinstance(corpus, Vectors) for corpus in corpora.values()):
            raise ParameterError("The options for reading texts do not apply to vectors. Omit them.")
        return corpora

    def _load_source(self, source: Any) -> Any:
        if isinstance(source, _LOADED_TYPES):
            return source
        if is_array(source):
            roles = replace(self.roles, text_column=None).get_specified()
            return Vectors(source, table_options=self.options.to_table_options(), **roles)
        dataset = load_dataset(source, self.options, self.roles)
        return Vectors.from_dataset(dataset, self.roles) if dataset.corpus is None else dataset.corpus


class PreparedSource(NamedTuple):
    documents: Any  # `Vectors`, or `Documents` whose terms are counted once
    metadata: CorpusMetadata
    vectors: dict[str, Vectors]  # the weightings that are vectors, by name, with one row for each of `documents`


def prepare_source(
    name: str, source: Any, settings: Settings, out: Path, previous_corpora: Sequence[CorpusMetadata]
) -> PreparedSource:
    documents, weightings, vectors = (
        (source, (), {}) if isinstance(source, Vectors) else _apply_weightings(source, settings, out)
    )
    if len(documents.classes) == 1:
        raise InputError(
            f"{name} has one class only ({documents.classes[0]!r}), so every clustering would be pure. "
            "Give a corpus with two or more classes, or one without labels."
        )
    for other in previous_corpora:
        if (other.hash, other.weightings) == (documents.fingerprint, weightings):
            raise ParameterError(
                f"{other.name} and {name} are the same corpus, and would count twice. Give it once.", parameter="corpus"
            )
    metadata = CorpusMetadata(
        name,
        documents.fingerprint,
        len(documents),
        documents.classes,
        documents.left_out,
        documents.reading,
        weightings,
        _describe_levels(settings, vectors) if weightings else {},
    )
    return PreparedSource(documents, metadata, vectors)


def _apply_weightings(
    source: Any, settings: Settings, out: Path
) -> tuple[Documents, tuple[Weighting, ...], dict[str, Vectors]]:
    validate_paths({"corpus": source, "out": out})
    levels = [level for _, level in settings.weighting if not isinstance(level, Vectors)]
    default = _WEIGHTING_WITHOUT_LANGUAGE if settings.weighting and not levels else Weighting()
    base = source.weighting if isinstance(source, Documents) else default
    base = next((level for level in levels if isinstance(level, Weighting)), base)
    weightings = [replace(base, scheme=level) if isinstance(level, str) else level for level in levels or [base]]
    if len({replace(weighting, scheme=base.scheme) for weighting in weightings}) > 1:
        raise ParameterError(
            "Conditions can be paired only if they share their terms, so the weightings of a sweep may differ only in "
            "their scheme. To compare stop words or stemmers, prepare the corpus in each way and pass several corpora.",
            parameter="weighting",
        )
    documents, vectors = align_vectors(prepare(source, weightings[0]), settings.vector_weightings)
    row_counts = (len(find_nonzero_rows(documents.apply_weighting(weighting))) for weighting in weightings)
    if settings.queries is None and len(set(row_counts)) > 1:
        raise ParameterError(
            f"Some documents of {documents.name} contain only terms that are in every document. Their weight is 0 "
            "under only some of these weightings, so the conditions cannot be paired. Run each weighting separately.",
            parameter="weighting",
        )
    return documents, tuple(weightings), vectors


def _describe_levels(settings: Settings, vectors: Mapping[str, Vectors]) -> dict[str, str]:
    """Return the value of `CorpusMetadata.named_weightings`."""
    names = [name for name, _ in settings.weighting]
    values = [
        vectors[name].fingerprint if isinstance(level, Vectors) else getattr(level, "scheme", str(level))
        for name, level in settings.weighting
    ]
    if len(set(names)) < len(names) and vectors:
        hint = select_wording(
            shell="Give each once, or rename a file.", python='Name them in a dict: {"a": a, "b": b}.'
        )
        raise ParameterError(f"Two weightings are named {max(names, key=names.count)}. {hint}", parameter="weighting")
    if len(set(values)) < len(values):
        raise ParameterError(
            f"{format_option('weighting')} repeats a scheme or vectors, which would count twice. Give each once.",
            parameter="weighting",
        )
    return {} if names == values else dict(zip(names, values, strict=True))
