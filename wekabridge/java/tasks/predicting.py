"""Applying a saved model, so that no row's prediction depends on the other rows."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from jpype import JClass, JException

from wekabridge.java.date_patterns import has_zone
from wekabridge.java.tasks.capabilities import translate_errors
from wekabridge.java.tasks.data import read_instances
from wekabridge.java.tasks.models import is_classifier, load_model
from wekabridge.java.tasks.nested_clusterers import has_density, reassign_distant_rows
from wekabridge.java.tasks.object_graph import get_field, walk_objects
from wekabridge.java.tasks.schemes import BASE_CLASSES
from wekabridge.java.tasks.serialization import serialize_objects
from wekabridge.utils.errors import InputError

# For any row, DBSCAN and CLOPE return the next training row's cluster. OPTICS returns none.
_NON_PREDICTIVE_CLUSTERERS = {"DBSCAN", "DBScan", "OPTICS", "CLOPE"}
# The fields of WEKA's own classes that one prediction modifies and the next one reads.
_MUTABLE_FIELDS = {
    "weka.core.NormalizableDistance": ("m_Ranges",),
    "weka.clusterers.FarthestFirst": ("m_Min", "m_Max"),
    "weka.clusterers.Cobweb": ("m_cobwebTree",),
    "weka.filters.unsupervised.attribute.AddID": ("m_Counter",),
    "weka.filters.unsupervised.attribute.AbstractTimeSeries": ("m_History",),
}


class _FieldSnapshot:
    def __init__(self, owner: Any, field: Any) -> None:
        if isinstance(owner, JClass("weka.core.NormalizableDistance")) and owner.getInstances() is not None:
            owner.getRanges()  # The ranges are computed lazily.
        self.owner, self.field = owner, field
        self.serialized = JClass("weka.core.SerializedObject")(field.get(owner))
        self.value, self.are_equal = self.serialized.getObject(), JClass("java.util.Objects").deepEquals

    def restore_value(self) -> None:
        if not self.are_equal(self.field.get(self.owner), self.value):
            self.field.set(self.owner, self.serialized.getObject())


def predict_file(contents: bytes, model_name: str, path: str) -> np.ndarray:
    """Return the class probabilities, numeric prediction or cluster index of each row of the ARFF file `path`."""
    scheme, header, _ = load_model(contents, model_name)
    data = _read_in_time_zone(path, header)
    if difference := header.equalHeadersMsg(data):
        raise InputError(f"The data does not match {model_name}: {difference}")
    nodes = list(walk_objects(scheme))
    scheme_types = tuple(map(JClass, BASE_CLASSES.values()))
    weka_jar = header.getClass().getProtectionDomain().getCodeSource()
    external_schemes = [
        node
        for node in nodes
        if isinstance(node, scheme_types) and node.getClass().getProtectionDomain().getCodeSource() != weka_jar
    ]
    for name in {str(node.getClass().getSimpleName()) for node in external_schemes} & _NON_PREDICTIVE_CLUSTERERS:
        raise InputError(f"{name} cannot assign new rows to clusters. Cluster the old and new rows together.")
    with translate_errors(scheme, data):
        initial_state = serialize_objects(external_schemes)
        predictions = _predict_rows(scheme, data, nodes)
        if serialize_objects(external_schemes) != initial_state:
            # The mutable fields of a scheme from outside weka.jar are unknown, so each row gets a copy of the model.
            original = JClass("weka.core.SerializedObject")(load_model(contents, model_name)[0])
            predict_row = _select_predictor(scheme)
            predictions = np.array([predict_row(original.getObject(), row) for row in data], dtype=float)
    if not is_classifier(scheme):
        predictions[:, 0] = reassign_distant_rows(scheme, data, predictions[:, 0])
        return predictions
    if zone := _find_time_zone([header.classAttribute()]):
        predictions[:, 0] += [zone.getOffset(int(time)) for time in np.nan_to_num(predictions[:, 0])]
    return predictions


def _find_time_zone(attributes: Any) -> Any:
    """Return the time zone of the JVM that trained the model, if a date pattern among `attributes` depends on it."""
    for attribute in attributes:
        if attribute.isDate() and not has_zone(attribute.getDateFormat()):
            info = get_field("weka.core.Attribute", "m_AttributeInfo").get(attribute)
            return get_field("weka.core.DateAttributeInfo", "m_DateFormat").get(info).getTimeZone()
        if attribute.isRelationValued() and (zone := _find_time_zone(attribute.relation().enumerateAttributes())):
            return zone
    return None


def _read_in_time_zone(path: str, header: Any) -> Any:
    time_zone = JClass("java.util.TimeZone")
    default_zone = time_zone.getDefault()
    time_zone.setDefault(_find_time_zone(header.enumerateAttributes()) or default_zone)
    try:
        return read_instances(path, header.classIndex())
    finally:
        time_zone.setDefault(default_zone)


def _predict_rows(scheme: Any, data: Any, nodes: list[Any]) -> np.ndarray:
    # SimpleKMeans never updates the ranges of its distance function, and comparing them would double its time.
    kmeans_class = JClass("weka.clusterers.SimpleKMeans")
    constant_nodes = [node.getDistanceFunction() for node in nodes if isinstance(node, kmeans_class)]
    snapshots = [
        _FieldSnapshot(node, get_field(class_name, field_name))
        for class_name, field_names in _MUTABLE_FIELDS.items()
        for node in filter(JClass(class_name).class_.isInstance, nodes)
        if node not in constant_nodes
        for field_name in field_names
    ]
    if not snapshots and _uses_batch_prediction(scheme):
        with suppress(JException):  # It fails if a filter removes rows.
            return np.array(scheme.distributionsForInstances(data))
    predictions, predict_row = [], _select_predictor(scheme)
    for row in data:
        predictions.append(predict_row(scheme, row))
        for snapshot in snapshots:
            snapshot.restore_value()
    return np.array(predictions, dtype=float)


def _uses_batch_prediction(scheme: Any) -> bool:
    """As in WEKA's Evaluation, since FilteredClassifier's two methods differ. The inherited method is a plain loop."""
    if not is_classifier(scheme) or not isinstance(scheme, JClass("weka.core.BatchPredictor")):
        return False
    method = scheme.getClass().getMethod("distributionsForInstances", JClass("weka.core.Instances"))
    is_inherited = method.getDeclaringClass().getSimpleName() == "AbstractClassifier"
    return is_inherited or scheme.implementsMoreEfficientBatchPrediction()


def _get_distribution(scheme: Any, row: Any) -> list[float]:
    return list(memoryview(scheme.distributionForInstance(row)))


def _get_cluster(scheme: Any, row: Any) -> list[float]:
    return [scheme.clusterInstance(row)]


def _get_cluster_and_distribution(scheme: Any, row: Any) -> list[float]:
    """The cluster is the most probable one, as in WEKA. A second call could see the state that the first one left."""
    distribution = _get_distribution(scheme, row)
    return [float(np.argmax(distribution)), *distribution]


def _select_predictor(scheme: Any) -> Callable[[Any, Any], list[float]]:
    if is_classifier(scheme):
        return _get_distribution
    return _get_cluster_and_distribution if has_density(scheme) else _get_cluster
