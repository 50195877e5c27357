"""Measurements of a clusterer that may be nested in others: k-means distances and log-likelihoods."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from jpype import JClass

from wekabridge.java.distance_limit import MAX_DISTANCE, check_distance_limit
from wekabridge.java.tasks.capabilities import translate_errors
from wekabridge.java.tasks.data import apply_filter, fit_filter, isolate_attributes, list_attributes, read_instances
from wekabridge.java.tasks.object_graph import get_field
from wekabridge.java.tasks.schemes import create_scheme, get_safe_thread_count
from wekabridge.utils.threads import map_in_threads


def _is_clusterer_type(scheme: Any, name: str) -> bool:
    return isinstance(scheme, JClass(f"weka.clusterers.{name}"))


def list_nested_clusterers(scheme: Any) -> list[Any]:
    """Return `scheme` and the clusterers nested in it, from outermost to innermost."""
    return [scheme, *(list_nested_clusterers(scheme.getClusterer()) if hasattr(scheme, "getClusterer") else ())]


def _unwrap_filters(scheme: Any, data: Any) -> tuple[Any, Any]:
    """Return the clusterer inside any built FilteredClusterers, and `data` as it receives it."""
    while _is_clusterer_type(scheme, "FilteredClusterer"):
        scheme, data = scheme.getClusterer(), apply_filter(scheme.getFilter(), data)
    return scheme, data


def check_distances(specification: str, path: str) -> None:
    """Apply `check_distance_limit` to the data that a SimpleKMeans in the scheme `specification` receives."""
    scheme, data = create_scheme("clusterer", specification), read_instances(path)
    with translate_errors(scheme, data):
        *wrappers, scheme = list_nested_clusterers(scheme)
        for wrapper in wrappers:
            if hasattr(wrapper, "getFilter"):
                data = fit_filter(wrapper.getFilter(), data)
        if _is_clusterer_type(scheme, "SimpleKMeans") and (function := scheme.getDistanceFunction()).getDontNormalize():
            if not scheme.getDontReplaceMissingValues():  # A column of negligible total weight is imputed with 0.
                data = fit_filter(JClass("weka.filters.unsupervised.attribute.ReplaceMissingValues")(), data)
            function.setInstances(data)
            corners = data.firstInstance().copy(), data.firstInstance().copy()
            for index in range(data.numAttributes()):
                values = np.array(data.attributeToDoubleArray(index))
                for corner, extremum in zip(corners, (np.fmin, np.fmax), strict=True):
                    corner.setValue(index, float(np.nan_to_num(extremum.reduce(values))))
            is_manhattan = isinstance(function, JClass("weka.core.ManhattanDistance"))
            check_distance_limit(function.distance(*corners, np.inf), is_manhattan)


def reassign_distant_rows(scheme: Any, data: Any, clusters: np.ndarray) -> np.ndarray:
    """Reassign the rows that a built SimpleKMeans put in cluster 0 only because they are beyond MAX_DISTANCE."""
    scheme, data = _unwrap_filters(scheme, data)
    if not _is_clusterer_type(scheme, "SimpleKMeans"):
        return clusters
    if not scheme.getDontReplaceMissingValues():
        data = apply_filter(get_field("weka.clusterers.SimpleKMeans", "m_ReplaceMissingFilter").get(scheme), data)
    function, centroids = scheme.getDistanceFunction(), list(scheme.getClusterCentroids())
    for index in np.flatnonzero(clusters == 0).tolist():
        if function.distance(row := data.instance(index), centroids[0], np.inf) >= MAX_DISTANCE:
            clusters[index] = np.argmin([function.distance(row, centroid) for centroid in centroids])
    return clusters


def is_density_based(specification: str) -> bool:
    return has_density(create_scheme("clusterer", specification))


def has_density(scheme: Any) -> bool:
    while _is_clusterer_type(scheme, "FilteredClusterer"):
        scheme = scheme.getClusterer()
    return _is_clusterer_type(scheme, "DensityBasedClusterer")


def evaluate_clusterer(scheme: Any, data: Any, *arguments: object) -> tuple[np.ndarray, float]:
    """Return the assignments and the mean log-likelihood. `arguments` select an overload of `evaluateClusterer`."""
    evaluation = JClass("weka.clusterers.ClusterEvaluation")()
    evaluation.setClusterer(scheme)
    evaluation.evaluateClusterer(data, *arguments)
    return np.array(evaluation.getClusterAssignments()).astype(np.int32), float(evaluation.getLogLikelihood())


def fit_densities(path: str, specifications: list[str], threads: int) -> Iterator[tuple[np.ndarray, float, float]]:
    """Yield each density-based scheme's assignments, its mean log-likelihood per row, and its BIC."""
    shared_data = read_instances(path)

    def fit_density(specification: str) -> tuple[np.ndarray, float, float]:
        scheme, data = create_scheme("clusterer", specification), isolate_attributes(shared_data)
        with translate_errors(scheme, data):
            scheme.buildClusterer(JClass("weka.core.Instances")(data))  # A copy, since some clusterers shuffle it.
            clusters, _ = evaluate_clusterer(scheme, data)
            scheme, data = _unwrap_filters(scheme, data)
            _, log_likelihood = evaluate_clusterer(scheme, data)
        # A component has a prior, a mean and deviation per numeric attribute, and a distribution per nominal one.
        component_size = 1 + sum(
            column.numValues() - 1 if column.isNominal() else 2 for column in list_attributes(data)
        )
        parameter_count, row_count = scheme.numberOfClusters() * component_size - 1, int(data.numInstances())
        return clusters, log_likelihood, float(parameter_count * np.log(row_count) - 2 * row_count * log_likelihood)

    yield from map_in_threads(fit_density, specifications, get_safe_thread_count(threads))
