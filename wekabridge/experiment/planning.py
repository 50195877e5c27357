"""Validation of data and settings before any run, and creation of the directory that stores their plan."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path
from typing import Any

from wekabridge import __version__
from wekabridge.arff.row_labels import write_labels_file
from wekabridge.clustering.engines import validate_engine
from wekabridge.experiment.checksums import compute_checksum
from wekabridge.experiment.methods import METHODS, Draft, Method, get_method
from wekabridge.experiment.methods.given import CORPUS_SETTINGS
from wekabridge.experiment.migration import FORMAT_VERSION, load_legacy_task_measures
from wekabridge.experiment.plan import Plan
from wekabridge.experiment.probes import validate_probes
from wekabridge.experiment.resource_estimation import check_resources, check_table_memory
from wekabridge.experiment.settings import Settings
from wekabridge.experiment.sources import Sources, is_tabular_arff
from wekabridge.experiment.store import MANIFEST_FILE, Store
from wekabridge.java.runtime import find_runtime
from wekabridge.measures import Measure, get_measure
from wekabridge.utils.errors import LeftOutWarning, ParameterError, format_option, get_choice
from wekabridge.utils.files import PathLike, get_labels_path
from wekabridge.utils.messages import emit_warning

# The files of a results or batch directory. A new experiment must not overwrite a user's file of the same name.
_RESERVED_PATTERNS = (
    *("documents.npz", "queries", "arff", "matrices", "assignments", "report.html", "tables", "figures"),
    *("runs.csv", "matrices.csv", "spread.csv", "summary.csv", "run.sh", "commands.txt", "outputs", "logs"),
    *("task.sh", "job.sbatch", "runs.txt", "sshlogins", "measures", "jars", "documents-[0-9]*.npz", "eigenvectors"),
    "weighting-[0-9]*.npz",
)


def resolve_method(sources: Sources, settings: Settings, for_batch: bool = False) -> tuple[Method, Settings]:
    """Select the method and the engine, without loading any data.

    A batch defaults to the method "given" for numeric ARFF files, unless a setting implies that they are vectors.
    """
    name = settings.method
    if name is None and for_batch and not (sources.has_text_options or settings.get_specified(*CORPUS_SETTINGS)):
        name = "given" if is_tabular_arff(sources.data) else None
    method = get_choice("method", name or "matrix", METHODS)
    return method, method.resolve_engine(replace(settings, method=method.name), "command" if for_batch else "bridge")


def should_keep_arff(method: Method, settings: Settings, arff: bool | None) -> bool:
    if arff and not method.has_arff_files:
        raise ParameterError(
            f"{format_option('method', method.name)} computes no matrix. Omit {format_option('arff')}.",
            parameter="arff",
        )
    return settings.uses_weka if arff is None else arff


def plan_experiment(
    sources: Sources, settings: Settings, out: PathLike, arff: bool | None = None, for_batch: bool = False
) -> Store:
    """Store the plan in `out`, which may already hold the same plan. A batch may be clustered on another machine."""
    method, settings = resolve_method(sources, settings, for_batch)
    keep_arff, directory = should_keep_arff(method, settings, arff), Path(out).absolute()
    if directory.exists() and not directory.is_dir():
        raise ParameterError(f"{out} is a file, but {format_option('out')} must be a directory.", parameter="out")
    if settings.uses_weka and not for_batch:
        find_runtime()
    loaded_sources = method.load_sources(sources)
    if settings.vector_weightings and len(loaded_sources) > 1:
        raise ParameterError(
            f"The vectors in {format_option('weighting')} belong to one corpus, but {len(loaded_sources)} are given. "
            "Run each corpus with its own vectors.",
            parameter="weighting",
        )
    settings = method.resolve_settings(settings, loaded_sources)
    check_table_memory(settings, len(loaded_sources))

    with method.create_draft(loaded_sources, settings, directory) as draft:
        store = Store(directory, _build_plan(method, settings, draft))
        store.source_cache, store.vectors_cache = draft.sources, draft.vectors
        store.members_cache = {input_.name: members for input_, members in draft.members.items()}
        if for_batch and not store.plan.run_count:
            raise ParameterError(
                f"{store.plan.name} has no labels to infer the cluster count from. Give {format_option('n_clusters')}.",
                parameter="n_clusters",
            )
        if (directory / MANIFEST_FILE).exists():
            _check_same_experiment(store)
        pending = [(case, case.seeds) for case in store.plan.cases if not store.get_assignments_path(case).exists()]
        check_resources(store, pending, keep_arff, is_local=not for_batch)
        _initialize_directory(store, keep_arff)
        _save_draft(store, draft)
    unclustered = dict.fromkeys(case.input.corpus for case in store.plan.cases if not case.clusterer)
    if unclustered and store.plan.run_count:
        emit_warning(
            f"Left out of the runs that need an N: {', '.join(unclustered)}, with no labels to count the clusters by. "
            f"Give {format_option('n_clusters')} to cluster every corpus.",
            LeftOutWarning,
        )
    return store


def resume_experiment(out: PathLike, requested: Settings) -> Store:
    """Open the plan in `out`, with the engine and the custom measures' functions of `requested`."""
    store = Store(out)
    plan, manifest = store.plan, store.read_manifest()
    measures = (
        requested.measures
        if "measures" in requested.explicit_names
        else load_legacy_task_measures(store.directory, manifest)
    )
    settings = replace(
        plan.settings, measures=_bind_measures(plan.settings.measures, measures), engine=requested.engine
    )
    store.plan = replace(plan, settings=get_method(settings).resolve_engine(settings, plan.settings.engine or ""))
    _check_engine_support(store.plan)
    if (probes := validate_probes(store, manifest["probes"], manifest.get("failures", {}))) != manifest["probes"]:
        store.update_manifest(probes=probes)
    return store


def _bind_measures(stored: Sequence[Measure], requested: Sequence[Measure]) -> tuple[Measure, ...]:
    """Give each stored custom measure the function of the `requested` one with its label, or else its bare name."""
    by_label = {measure.label: measure for measure in requested}
    labels = [measure.label for measure in stored]
    custom_names = {name for measure in stored if not measure.is_built_in for name in (measure.label, measure.name)}
    if by_label.keys() != set(labels) and not by_label.keys() <= custom_names:
        raise ParameterError(
            f"The experiment's measures are {', '.join(labels)}. To resume it without a corpus, "
            f"name only its custom measures in {format_option('measures')}, or all of them.",
            parameter="measures",
        )

    def bind_function(measure: Measure) -> Measure:
        if measure.is_built_in or not (match := by_label.get(measure.label) or by_label.get(measure.name)):
            return measure
        match = get_measure(match, **measure.parameters)
        if match.is_similarity != measure.is_similarity:
            raise ParameterError(
                f"The direction of the measure {measure.label} has changed. Restore its function.", parameter="measures"
            )
        return replace(match, learnt=measure.learnt, tag=measure.tag)

    return tuple(map(bind_function, stored))


def _build_plan(method: Method, settings: Settings, draft: Draft) -> Plan:
    class_counts = dict.fromkeys(input_.classes for input_ in draft.members)
    clusterers = {
        (specification, n_clusters): {
            class_count: method.build_clusterer(specification, n_clusters, class_count, settings)
            for class_count in class_counts
        }
        for specification, n_clusters in product(settings.clusterers, settings.n_clusters or [None])
    }
    for first, second in combinations(clusterers, 2):
        if clusterers[first] == clusterers[second] and any(clusterers[first].values()):
            raise ParameterError(
                f"The clusterers {first[0]!r} and {second[0]!r} are identical, and would count twice.",
                parameter="clusterers",
            )
    plan = Plan(settings, tuple(draft.corpora), tuple(draft.members), clusterers)
    _check_engine_support(plan)
    return plan


def _check_engine_support(plan: Plan) -> None:
    for clusterer in {case.clusterer for case in plan.cases}:
        if clusterer and plan.settings.engine:
            validate_engine(clusterer, plan.settings.engine)


def _initialize_directory(store: Store, keep_arff: bool) -> None:
    store.directory.mkdir(parents=True, exist_ok=True)
    with store.lock:
        if (store.directory / MANIFEST_FILE).exists():
            _check_same_experiment(store)  # Another process may have written the manifest since the first check.
            manifest = store.read_manifest()
        elif conflicts := [path.name for pattern in _RESERVED_PATTERNS for path in store.directory.glob(pattern)]:
            raise ParameterError(
                f"{store.directory} contains {conflicts[0]}, which would be overwritten. "
                f"Give another {format_option('out')}.",
                parameter="out",
            )
        else:
            stamp = hashlib.sha256(json.dumps(_get_identity(store.plan), default=str).encode()).hexdigest()[:16]
            versions = {"wekabridge": __version__, "weka": None, "java": None}
            manifest = {
                "format": FORMAT_VERSION,
                "complete": False,
                "versions": versions,
                "stamp": stamp,
                "engines": {},
            }
        probes = validate_probes(store, manifest.get("probes", {}), {case.name for case in store.plan.cases})
        store.write_manifest(manifest | store.plan.to_json() | {"probes": probes, "keeps_arff": keep_arff})


def _save_draft(store: Store, draft: Draft) -> None:
    for name, source in draft.sources.items():
        if not store.has_valid_source(name):
            source.save(store.get_source_path(name))
    for name, vectors in draft.vectors.items():
        vectors.save(store.get_vectors_path(name))
    if draft.arff_copies:
        store.update_manifest(inputs={name: compute_checksum(path) for name, path in draft.arff_copies.items()})
    for input_, members in draft.members.items():
        if path := draft.arff_copies.get(input_.name):
            write_labels_file(get_labels_path(store.directory / "arff" / path.name), members.ids, members.labels)
            path.replace(store.directory / "arff" / path.name)
    store.save_members()


def _get_identity(plan: Plan) -> dict[str, Any]:
    """Return every value that determines the results, keyed by the message that reports a mismatch in it."""
    settings = plan.settings.to_json()
    settings["measures"] = [
        measure.label + (f" (fitted, {measure.learnt.sum():.12g})" if measure.learnt is not None else "")
        for measure in plan.settings.measures
    ]
    settings["max_iterations"] = [case.clusterer and case.clusterer.max_iterations for case in plan.cases[:1]]
    del settings["engine"]
    texts = [input_.text for input_ in plan.inputs]
    if plan.settings.method == "given":  # Release 0.2.0 stored some titles as absolute paths.
        texts = settings["queries"] = [Path(text).name for text in texts]
    settings["weighting"] = list(dict.fromkeys(weighting for corpus in plan.corpora for weighting in corpus.weightings))
    return {f"its {name} setting is": value for name, value in settings.items()} | {
        "the corpus has changed, or is read with other options": [
            (corpus.hash, corpus.weightings) for corpus in plan.corpora
        ],
        "its weightings have other names, or other vectors": [
            list(corpus.named_weightings.items()) for corpus in plan.corpora
        ],
        "its queries select other documents": (texts, [input_.documents for input_ in plan.inputs]),
        "its clusterers have other options": [case.clusterer for case in plan.cases],
        "its measures have other parameters": [measure.parameters for measure in plan.settings.measures],
    }


def _truncate_value(value: Any) -> str:
    text = str(value)
    return text if len(text) < 100 else f"{text[:60]} ... {text[-30:]}"


def _check_same_experiment(store: Store) -> None:
    """Raise an error if `store.plan` differs from the plan that its directory already holds."""
    stored = _get_identity(Store(store.directory).plan)
    for message, value in _get_identity(store.plan).items():
        if stored[message] != value:
            values = f" {_truncate_value(stored[message])}, not {_truncate_value(value)}"
            raise ParameterError(
                f"{store.directory} holds another experiment: {message}{values if message.endswith(' is') else ''}. "
                f"Give another {format_option('out')}, or repeat that experiment's settings exactly.",
                parameter="out",
            )
