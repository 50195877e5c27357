"""Removing the training data that a built scheme references but does not need for prediction."""

from typing import Any

from jpype import JClass

from wekabridge.java.tasks.data import has_value_pools
from wekabridge.java.tasks.object_graph import get_field, walk_objects

_BINARY_SMO = "weka.classifiers.functions.SMO$BinarySMO"
_SMO_OPTIMIZER = "weka.classifiers.functions.supportVector.RegOptimizer"


def _clear_value_pools(header: Any) -> None:
    """A copy of a header shares every string and relational value of the data that it was copied from."""
    if has_value_pools(header):
        attributes = get_field("weka.core.Instances", "m_Attributes")
        attributes.set(header, attributes.get(header.stringFreeStructure()))
        for attribute in attributes.get(header):
            if attribute.isRelationValued():
                _clear_value_pools(attribute.relation())


def _replace_with_header(owner: Any, class_name: str, field_name: str) -> None:
    field = get_field(class_name, field_name)
    if field.get(owner) is not None:
        field.set(owner, field.get(owner).stringFreeStructure())


def remove_training_data(roots: list[Any]) -> bool:
    """Modify the objects under `roots` in place, and return whether they still contain training rows."""
    datasets, centroids, single_rows = [], [], []
    for node in walk_objects(JClass("java.util.ArrayList")(roots)):
        if isinstance(node, JClass("weka.core.Instances")):
            datasets.append(node)
        elif isinstance(node, JClass("weka.core.Instance")):
            single_rows.append(node)
        elif isinstance(node, JClass("weka.core.tokenizers.Tokenizer")):
            node.tokenize("")  # It references the last text.
        elif isinstance(node, JClass("weka.core.expressionlanguage.weka.InstancesHelper")):
            get_field(node.getClass().getName(), "instance").set(node, None)
        elif isinstance(node, JClass("weka.clusterers.SimpleKMeans")):
            _replace_with_header(node, "weka.clusterers.SimpleKMeans", "m_initialStartPoints")
            centroids += [node.getClusterCentroids(), node.getClusterStandardDevs()]
        elif isinstance(node, JClass("weka.clusterers.Canopy")) and node.getCanopies() is not None:
            distance = get_field("weka.clusterers.Canopy", "m_distanceFunction").get(node)
            distance.getRanges()  # The ranges are computed lazily, from the rows.
            distance.clean()
            centroids.append(node.getCanopies())
        elif isinstance(node, JClass(_BINARY_SMO)):
            _replace_with_header(node, _BINARY_SMO, "m_calibrationDataHeader")
        elif isinstance(node, JClass(_SMO_OPTIMIZER)) and get_field(_SMO_OPTIMIZER, "m_weights").get(node) is not None:
            _replace_with_header(node, _SMO_OPTIMIZER, "m_data")  # A linear kernel predicts from the weights.
    get_identity = JClass("java.lang.System").identityHashCode
    headers_in_use = {get_identity(row.dataset()) for row in single_rows}
    for data in datasets:
        if data.isEmpty() and get_identity(data) not in headers_in_use:
            _clear_value_pools(data)
    centroid_ids = set(map(get_identity, centroids))
    return bool(single_rows) or any(not data.isEmpty() and get_identity(data) not in centroid_ids for data in datasets)
