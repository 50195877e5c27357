"""WEKA's clusterers: their defaults and capabilities, parallel runs, and models."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from jpype import JClass
from weka.clusterers import Clusterer, FilteredClusterer
from weka.core.dataset import Instances
from weka.filters import Filter

from wekabridge.java.tasks.capabilities import translate_errors
from wekabridge.java.tasks.data import fit_filter, isolate_attributes, read_instances
from wekabridge.java.tasks.models import serialize_model
from wekabridge.java.tasks.nested_clusterers import evaluate_clusterer, list_nested_clusterers
from wekabridge.java.tasks.schemes import create_scheme, get_safe_thread_count
from wekabridge.utils.errors import WekaError
from wekabridge.utils.threads import map_in_threads

_ATTRIBUTE_FILTERS = "weka.filters.unsupervised.attribute"
# A flag alone does not identify an option: XMeans's -N names a file.
_GETTER_NAMES = {"-N": "getNumClusters", "-I": "getMaxIterations", "-S": "getSeed"}


def get_defaults(specification: str) -> tuple[str, dict[str, int], int]:
    """Return the class name, the innermost clusterer's defaults for any of -N, -I and -S, and its nesting depth."""
    schemes = list_nested_clusterers(create_scheme("clusterer", specification))
    default_scheme = type(schemes[-1])()
    options = default_scheme.listOptions() if hasattr(default_scheme, "listOptions") else ()
    flags = {f"-{option.name()}" for option in options}
    defaults = {
        flag: int(getattr(default_scheme, getter)())
        for flag, getter in _GETTER_NAMES.items()
        if flag in flags and hasattr(default_scheme, getter)
    }
    return str(schemes[0].getClass().getName()), defaults, len(schemes) - 1


def _unwrap_all_filter(scheme: Any) -> Any:
    """Skip a FilteredClusterer with the no-op AllFilter, so that errors name the clusterer inside it."""
    is_no_op = hasattr(scheme, "getFilter") and isinstance(scheme.getFilter(), JClass("weka.filters.AllFilter"))
    return scheme.getClusterer() if is_no_op else scheme


def check_capabilities(specification: str, path: str) -> None:
    """Raise if the clusterer cannot handle the attributes of the ARFF file `path`."""
    scheme, data = create_scheme("clusterer", specification), read_instances(path)
    with translate_errors(scheme, data):
        scheme.getCapabilities().testWithFail(data)


def _has_missing_values(data: Any) -> bool:
    return any(data.instance(row).hasMissingValue() for row in range(data.numInstances()))


def _skip_optional_steps(scheme: Any, has_missing: bool, needs_squared_error: bool) -> None:
    """Disable SimpleKMeans's imputation and squared error where they are unnecessary. No assignment changes."""
    if not has_missing:
        scheme.setDontReplaceMissingValues(True)
    if hasattr(scheme, "setFastDistanceCalc"):  # WEKA 3.6 lacks this option.
        scheme.setFastDistanceCalc(not needs_squared_error)


def fit_kmeans(path: str, specifications: list[str], threads: int) -> Iterator[tuple[np.ndarray, float, np.ndarray]]:
    """Yield each SimpleKMeans's assignments, as AddCluster would give them, its squared error and its centroids."""
    shared_data = read_instances(path)
    has_missing = _has_missing_values(shared_data)

    def run_clusterer(specification: str) -> tuple[np.ndarray, float, np.ndarray]:
        data = isolate_attributes(shared_data)
        scheme = create_scheme("clusterer", specification, validate=False)
        _skip_optional_steps(scheme, has_missing, needs_squared_error=True)
        with translate_errors(scheme, data):
            scheme.buildClusterer(data)
        # WEKA 3.6 lacks the overload that skips formatting the model.
        clusters, _ = evaluate_clusterer(scheme, data, *(("", False) if hasattr(scheme, "setFastDistanceCalc") else ()))
        centroids = [np.array(row.toDoubleArray()) for row in scheme.getClusterCentroids().enumerateInstances()]
        return clusters, float(scheme.getSquaredError()), np.array(centroids)

    yield from map_in_threads(run_clusterer, specifications, get_safe_thread_count(threads))


def add_cluster(
    path: str, shape: tuple[int, int], specifications: list[str], is_plain_kmeans: bool, threads: int
) -> Iterator[np.ndarray]:
    """Load the file once, and yield the assignments for each specification. An unassigned row gets -1."""
    data = read_instances(path)
    if (data.numInstances(), data.numAttributes()) != shape:
        raise WekaError(f"WEKA read {data.numInstances():,} rows of {path}, which should have {shape[0]:,}.")
    has_missing = is_plain_kmeans and _has_missing_values(data)

    def run_clusterer(specification: str) -> np.ndarray:
        scheme, thread_data = create_scheme("clusterer", specification, validate=False), isolate_attributes(data)
        if is_plain_kmeans:
            _skip_optional_steps(scheme, has_missing, needs_squared_error=False)
        # The wrapper's Filter class fails on WEKA 3.6.
        weka_filter = JClass(f"{_ATTRIBUTE_FILTERS}.AddCluster")()
        weka_filter.setClusterer(scheme)
        with translate_errors(_unwrap_all_filter(scheme), thread_data):
            clustered = fit_filter(weka_filter, thread_data)
        return np.nan_to_num(np.array(clustered.attributeToDoubleArray(shape[1])), nan=-1).astype(np.int32)

    yield from map_in_threads(run_clusterer, specifications, get_safe_thread_count(threads))


def build_model(
    specification: str,
    path: str,
    excluded_indices: list[int],
    class_index: int,
    metadata: str,
    filters: Sequence[str] = (),
) -> bytes:
    """Return a serialized model of the attributes of `path`, which removes `excluded_indices` before `filters`."""
    data, clusterer = Instances(read_instances(path)), Clusterer(jobject=create_scheme("clusterer", specification))
    for index in set(excluded_indices) - {class_index}:
        attribute = data.jobject.attribute(index)
        # A header lists every nominal label, whereas the values of a string attribute are not saved.
        if attribute.isNominal() or attribute.isRelationValued():
            data.jobject.replaceAttributeAt(JClass("weka.core.Attribute")(attribute.name(), True), index)
    columns = ",".join(str(index + 1) for index in excluded_indices)
    # Each filter gets a FilteredClusterer of its own, since MultiFilter would overwrite their seeds.
    for text in reversed([f"{_ATTRIBUTE_FILTERS}.Remove -R {columns}", *filters] if columns else filters):
        inner, clusterer = clusterer, FilteredClusterer()
        clusterer.filter, clusterer.clusterer = Filter(jobject=create_scheme("filter", text, validate=False)), inner
    clusterer.build_clusterer(data)
    return serialize_model(clusterer.jobject, data.jobject, metadata, bool(filters))
