"""The method "given": cluster the user's files unchanged. WEKA receives a copy of each without its class and ids."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from wekabridge.arff import read_arff, write_arff
from wekabridge.clustering.clusterer import Clusterer
from wekabridge.clustering.engines import EngineInput
from wekabridge.datasets import dataset
from wekabridge.experiment.methods.base import Draft, Method, Runner, estimate_engine_memory, open_engine_runner
from wekabridge.experiment.model import Case, CorpusMetadata, Input, Members
from wekabridge.experiment.settings import Settings
from wekabridge.experiment.sources import Sources
from wekabridge.experiment.store import Store
from wekabridge.java.command import ADDED_ATTRIBUTE
from wekabridge.utils.errors import InputError, ParameterError, format_option
from wekabridge.utils.files import use_temp_directory

# The settings that apply only to corpora and vectors.
CORPUS_SETTINGS = (
    *("measures", "weighting", "queries", "keywords", "keyword_list", "query_size", "samples", "sample_size"),
)


class GivenMethod(Method):
    """Its sources are functions that each load a file, so that only one table is in memory at a time."""

    name = "given"
    description = "{clusterers} on the rows of each file"

    def load_sources(self, sources: Sources) -> dict[str, Any]:
        return sources.get_file_loaders()

    def resolve_settings(self, settings: Settings, sources: Mapping[str, Any]) -> Settings:
        settings.reject_specified(CORPUS_SETTINGS, "These files are clustered as they are")
        return replace(settings, measures=(), queries=tuple(sources))

    def build_clusterer(
        self, specification: str, n_clusters: int | None, class_count: int, settings: Settings
    ) -> Clusterer:
        if (clusterer := super().build_clusterer(specification, n_clusters, class_count, settings)) is None:
            raise ParameterError(
                f"A file has no labels to infer the cluster count from. Give {format_option('n_clusters')}.",
                parameter="n_clusters",
            )
        return clusterer

    @contextmanager
    def create_draft(self, sources: Mapping[str, Any], settings: Settings, out: Path) -> Iterator[Draft]:
        draft, fingerprint = Draft(), hashlib.sha256()
        name = next(iter(sources)) if len(sources) == 1 else f"{len(sources)} ARFF files"
        # Write to a temporary directory on the same file system first, so that a bad file leaves no partial plan.
        with use_temp_directory(next(path for path in (out, *out.parents) if path.is_dir())) as temp_directory:
            for number, (title, load) in enumerate(sources.items(), 1):
                path = draft.arff_copies[f"f{number:02}"] = temp_directory / f"f{number:02}.arff"
                input_, members = _write_features(load(), path, name, title, settings)
                draft.members[input_] = members
                with path.open("rb") as file:
                    digest = hashlib.file_digest(file, "sha256")
                digest.update(members.to_json().encode())
                fingerprint.update(digest.hexdigest().encode())
            classes = sorted({label for members in draft.members.values() for label in members.labels or ()})
            row_count = sum(input_.documents for input_ in draft.members)
            draft.corpora.append(CorpusMetadata(name, fingerprint.hexdigest(), row_count, classes, {}, {}))
            yield draft

    def open_runner(
        self, store: Store, case: Case, keep_arff: bool, has_runs: bool, jobs: int | None
    ) -> AbstractContextManager[Runner]:
        store.validate_checksum(case)
        path, settings = store.get_arff_path(case), store.plan.settings
        if settings.uses_weka:
            data = EngineInput(case.shape, path=path, temp_parent=store.temp_parent, stored_count=case.input.stored)
        else:
            data = EngineInput.from_table(read_arff(path))
        return open_engine_runner(data, settings, has_runs, jobs)

    def estimate_memory(self, store: Store, case: Case) -> int:
        return estimate_engine_memory(case, store.plan.settings, case.input.stored or case.cell_count)


def _write_features(
    data: dataset.Dataset, path: Path, corpus: str, title: str, settings: Settings
) -> tuple[Input, Members]:
    """Validate `data`, write its features to the ARFF file `path`, and return its input and members."""
    features = data.get_features().reserve_names(ADDED_ATTRIBUTE)
    hint = f"Correct the labels, or give {format_option('class_attribute', 'none')} to cluster without scores."
    if data.labels and None in data.labels:
        raise InputError(f"{title}: row {data.labels.index(None) + 1:,} has no label. {hint}")
    if (class_count := len(set(data.labels or ()))) == 1:
        raise InputError(f"{title} has one class only, so every clustering would be pure. {hint}")
    if len(features) < (max_clusters := max(settings.n_clusters or [class_count])):
        raise ParameterError(
            f"{title} has fewer rows than the {max_clusters} clusters. Give a smaller {format_option('n_clusters')}.",
            parameter="n_clusters",
        )
    for attribute in features.attributes:
        if attribute.kind not in ("numeric", "nominal"):
            raise InputError(
                f"{title}: the attribute {attribute.name!r} is {attribute.kind}, which clusterers do not support. "
                f"Exclude it with {format_option('ignore', [attribute.name])}."
            )
    write_arff(path, features)
    members = Members(data.ids, list(map(str, data.labels)) if data.labels else None)
    shape, stored_count = features.matrix.shape, features.matrix.nnz if features.sparse else None
    input_ = Input(path.stem, corpus, title, shape[0], shape[1], class_count, members.digest, stored=stored_count)
    return input_, members
