"""The methods "matrix", "spectral" and "vectors", which take their inputs from corpora or from `Vectors`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wekabridge.arff.row_labels import RowTag, write_labels_file
from wekabridge.clustering.clusterer import Clusterer
from wekabridge.clustering.compact_matrix import CompactMatrix
from wekabridge.clustering.engines import EngineInput, SeedAssignments
from wekabridge.experiment.inputs import select_inputs
from wekabridge.experiment.methods.base import Draft, Method, Runner, estimate_engine_memory, open_engine_runner
from wekabridge.experiment.model import Case, Input, join_names
from wekabridge.experiment.settings import Settings
from wekabridge.experiment.sources import Sources, prepare_source
from wekabridge.experiment.store import Store
from wekabridge.experiment.vectors import Vectors
from wekabridge.measures import Measure, pairwise, pairwise_blocks
from wekabridge.scores.matrices import PairMatrix, score_matrix
from wekabridge.scores.neighbours import estimate_precision
from wekabridge.scores.partitions import encode_labels
from wekabridge.scores.spread import assign_jackknife_groups
from wekabridge.utils.errors import ParameterError, format_option, select_wording
from wekabridge.utils.files import get_labels_path

_PREVIEW_SIZE = 200  # the rows and columns of a matrix that are stored for its heat map
_RANDOM_QUERY_SETTINGS = ("keywords", "keyword_list", "query_size")
_GRAPH_BYTES_PER_DOCUMENT = 12_000


class _CorpusMethod(Method):
    def load_sources(self, sources: Sources) -> dict[str, Any]:
        return sources.load_corpora()

    def resolve_settings(self, settings: Settings, sources: Mapping[str, Any]) -> Settings:
        are_vectors = [isinstance(source, Vectors) for source in sources.values()]
        if all(are_vectors) and settings.weighting:
            subject = select_wording(shell="an option for terms or their weights", python=format_option("weighting"))
            raise ParameterError(
                f"Vectors are used unchanged, so {subject} does not apply. Omit it.", parameter="weighting"
            )
        if settings.samples:
            settings.reject_specified(["queries", *_RANDOM_QUERY_SETTINGS], "A sample keeps all terms of its documents")
            return replace(settings, queries=None)
        settings.reject_specified(["sample_size"], f"{format_option('samples')} is not set")
        if (any(are_vectors) or settings.vector_weightings) and settings.queries is not None:
            settings.reject_specified(["queries"], "Vectors have no words")
            settings = replace(settings, queries=None)
        if not isinstance(settings.queries, int):
            settings.reject_specified(_RANDOM_QUERY_SETTINGS, "No queries are drawn")
        elif settings.keyword_list:
            settings.reject_specified(["keywords"], f"The queries are drawn from {format_option('keyword_list')}")
        return settings

    @contextmanager
    def create_draft(self, sources: Mapping[str, Any], settings: Settings, out: Path) -> Iterator[Draft]:
        draft = Draft()
        for corpus_number, (name, source) in enumerate(sources.items(), 1):
            documents, metadata, draft.vectors = prepare_source(name, source, settings, out, draft.corpora)
            draft.sources[name], class_count = documents, len(documents.classes)
            draft.corpora.append(metadata)
            prefix = f"c{corpus_number}" if len(sources) > 1 else ""
            selections = select_inputs(documents, settings, max(settings.n_clusters or [class_count]))
            for number, selection in enumerate(selections, 1):
                members, sample_number = selection.members, settings.samples and number
                input_ = Input(
                    name=join_names(prefix, f"{'s' if sample_number else 'q'}{number:02}"),
                    corpus=name,
                    text=f"sample {number}" if sample_number else selection.text,
                    documents=len(selection.rows),
                    attributes=len(selection.rows) if self.name == "matrix" else selection.get_vectors().shape[1],
                    classes=class_count,
                    digest=members.digest,
                    terms=tuple(selection.terms or ()) or None,
                    sample=sample_number,
                )
                draft.members[input_] = members
        yield draft


def _open_matrix_runner(
    store: Store, case: Case, matrix: CompactMatrix, keep_arff: bool, has_runs: bool, jobs: int | None
) -> AbstractContextManager[Runner]:
    """Open a runner on the rows of `matrix`, and with `keep_arff` write it to the case's ARFF file."""
    assert case.measure is not None
    settings, path, members = store.plan.settings, store.get_arff_path(case), store.load_members(case.input)
    # Always rewrite the file for WEKA: if the Explorer has saved it, it has only six decimals.
    if keep_arff and ((has_runs and settings.uses_weka) or not path.exists()):
        write_labels_file(get_labels_path(path), members.ids, members.labels)
        tag = RowTag.from_labels(members.ids, members.labels, is_shuffled=True)
        matrix.write_arff(path, f"{case.input.text} ({case.measure.label}) {tag}")
    data = EngineInput(case.shape, matrix, path if keep_arff else None, temp_parent=store.temp_parent)
    return open_engine_runner(data, settings, has_runs, jobs)


def _create_cluster_count_error() -> ParameterError:
    return ParameterError(
        f"There are no labels to infer the cluster count from. Give {format_option('n_clusters')}.",
        parameter="n_clusters",
    )


class MatrixMethod(_CorpusMethod):
    """The thesis's method: run a clusterer on the rows of each measure's matrix."""

    name = "matrix"
    description = "{clusterers} on the rows of each matrix"

    def open_runner(
        self, store: Store, case: Case, keep_arff: bool, has_runs: bool, jobs: int | None
    ) -> AbstractContextManager[Runner]:
        assert case.measure is not None
        matrix = store.get_selection(case).compute_matrix(case.measure, jobs)
        if store.needs_matrix_scores(case):
            members = store.load_members(case.input)
            classes = encode_labels(members.labels)[1] if members.labels else None
            groups = assign_jackknife_groups(members.ids)
            scores = score_matrix(PairMatrix(matrix.values, matrix.rows, classes, case.measure.is_similarity, groups))
            preview = matrix.values[np.ix_(matrix.rows[:_PREVIEW_SIZE], matrix.columns[:_PREVIEW_SIZE])]
            store.save_matrix(case, scores, preview.astype(np.float32))
        return _open_matrix_runner(store, case, matrix, keep_arff, has_runs, jobs)

    def estimate_memory(self, store: Store, case: Case) -> int:
        assert case.measure is not None
        cell_count = len(store.get_selection(case).group_rows(case.measure)[0]) ** 2
        return 8 * cell_count + max(8 * cell_count, estimate_engine_memory(case, store.plan.settings, cell_count))


class SpectralMethod(_CorpusMethod):
    """Run a clusterer on the eigenvectors of each measure's graph of nearest neighbours. No whole matrix is built."""

    name = "spectral"
    description = (
        "spectral: {clusterers} on the leading eigenvectors of each measure's graph of nearest neighbours. "
        "SimpleKMeans without -A does not normalise their columns"
    )

    def build_clusterer(
        self, specification: str, n_clusters: int | None, class_count: int, settings: Settings
    ) -> Clusterer:
        from wekabridge.clustering.spectral.embedding import disable_normalization

        clusterer = super().build_clusterer(specification, n_clusters, class_count, settings)
        if clusterer is None or not (clusterer.clusters or class_count > 1):
            raise _create_cluster_count_error()
        return disable_normalization(clusterer)

    def open_runner(
        self, store: Store, case: Case, keep_arff: bool, has_runs: bool, jobs: int | None
    ) -> AbstractContextManager[Runner]:
        from wekabridge.clustering.spectral.embedding import compute_embeddings

        assert case.measure is not None
        if store.needs_matrix_scores(case):
            self._save_scores(store, case, case.measure, jobs)
        if (points := store.load_embedding(case)) is None:
            # One N at a time, so that a condition's runs do not depend on the other conditions of a sweep.
            vectors = store.get_selection(case).get_vectors()
            (points,) = compute_embeddings(vectors, case.measure, [case.cluster_count], jobs, allow_fewer_rows=True)
            points = store.add_embedding(case, points)
        return _open_matrix_runner(store, case, CompactMatrix.from_array(points), keep_arff, has_runs, jobs)

    def describe_caveat(self, store: Store, cases: Iterable[Case]) -> str:
        from wekabridge.clustering.spectral.embedding import describe_unconnected_rows

        return describe_unconnected_rows(
            (case.measure.label, points)
            for case in {case.data_name: case for case in cases}.values()
            if case.measure and (points := store.load_embedding(case)) is not None
        )

    def _save_scores(self, store: Store, case: Case, measure: Measure, jobs: int | None) -> None:
        selection, members, scores = store.get_selection(case), store.load_members(case.input), {}
        vectors, (representatives, groups) = selection.get_vectors(), selection.group_rows(measure)
        measure = measure.ensure_fitted(vectors)
        if members.labels:
            blocks = pairwise_blocks(vectors[representatives], measure=measure, jobs=jobs)
            classes, jackknife_groups = encode_labels(members.labels)[1], assign_jackknife_groups(members.ids)
            estimate = estimate_precision(blocks, groups, classes, measure.is_similarity, jackknife_groups)
            scores = estimate.to_record("precision_at_10")
        store.save_matrix(
            case, scores, pairwise(vectors[:_PREVIEW_SIZE], measure=measure, jobs=jobs).astype(np.float32)
        )

    def estimate_memory(self, store: Store, case: Case) -> int:
        engine_memory = estimate_engine_memory(case, store.plan.settings, case.cell_count)
        return _GRAPH_BYTES_PER_DOCUMENT * case.input.documents + engine_memory


class VectorMethod(_CorpusMethod):
    """Run k-means on the document vectors, with the measure selecting the nearest cluster. WEKA is not used."""

    name = "vectors"
    description = "k-means on the documents' vectors, by each measure"
    has_arff_files = False

    def resolve_settings(self, settings: Settings, sources: Mapping[str, Any]) -> Settings:
        settings.reject_specified(["clusterers"], f"{format_option('method', self.name)} uses a built-in k-means")
        return replace(super().resolve_settings(settings, sources), clusterers=("k-means by measure",))

    def resolve_engine(self, settings: Settings, default_engine: str) -> Settings:
        if settings.uses_weka:
            raise ParameterError(
                f"{format_option('method', self.name)} does not use WEKA. Omit {format_option('engine')}.",
                parameter="engine",
            )
        return replace(settings, engine=None)

    def build_clusterer(
        self, specification: str, n_clusters: int | None, class_count: int, settings: Settings
    ) -> Clusterer:
        if not (n_clusters or class_count):
            raise _create_cluster_count_error()
        return Clusterer(n_clusters or class_count, settings.max_iterations or 500)

    @contextmanager
    def open_runner(
        self, store: Store, case: Case, keep_arff: bool, has_runs: bool, jobs: int | None
    ) -> Iterator[Runner]:
        from wekabridge.clustering.by_measure import cluster_by_measure

        assert case.measure is not None
        vectors = store.get_selection(case).get_vectors()
        measure = case.measure.ensure_fitted(vectors)

        def run_seeds(case: Case, seeds: Sequence[int]) -> SeedAssignments:
            clusterer = case.clusterer
            assert clusterer and clusterer.clusters and clusterer.max_iterations
            yield from cluster_by_measure(vectors, measure, clusterer.clusters, seeds, clusterer.max_iterations, jobs)

        yield run_seeds

    def estimate_memory(self, store: Store, case: Case) -> int:
        return 60 * int(store.get_selection(case).get_vectors().size)
