"""Models in WEKA's own format: a serialized scheme and its training header. A metadata string follows them."""

from typing import Any

import numpy as np
from jpype import JArray, JClass, JInt

from wekabridge.java.model_files import TRAINING_ROWS_MARKER
from wekabridge.java.task_types import ModelHeader
from wekabridge.java.tasks.data import has_mutable_attributes, has_value_pools, list_attributes
from wekabridge.java.tasks.serialization import call_with_large_stack, deserialize_objects, serialize_objects
from wekabridge.java.tasks.training_data import remove_training_data
from wekabridge.utils.errors import InputError

_REMOVE = "weka.filters.unsupervised.attribute.Remove"
_PLAIN_EUCLIDEAN_DISTANCE = "weka.core.EuclideanDistance -D -R first-last"
_FORMAT_1_PROPERTY = "wekabridge.vocabulary"
_WRAPPER_MARKER = "wekabridge.wrapper"  # follows the metadata if `filters` added the outer scheme


def serialize_model(scheme: Any, data: Any, metadata: str, is_wrapped: bool = False) -> bytes:
    """Return a model file's contents, for a built classifier or clusterer and the Instances that it was built on."""
    header = JClass("weka.core.Instances")(data, 0)
    if has_value_pools(header):
        # The scheme shares attributes with `data`, and the caller may still use both.
        scheme, header = deserialize_objects(serialize_objects([scheme, header]), "The model")
    markers = [_WRAPPER_MARKER] if is_wrapped else []
    markers += [TRAINING_ROWS_MARKER] if remove_training_data([scheme, header]) else []
    return serialize_objects([scheme, header, metadata, *markers])


def _deserialize_model(contents: bytes, model_name: str) -> list[Any]:
    """Return the scheme, and the objects that follow it."""
    objects = deserialize_objects(contents, model_name)
    if not is_classifier(objects[0]) and not isinstance(objects[0], JClass("weka.clusterers.Clusterer")):
        raise InputError(f"{model_name} contains no classifier or clusterer. Save the model again.")
    return objects


def load_model(contents: bytes, model_name: str) -> tuple[Any, Any, str]:
    """Return the scheme, the header of its input, and the metadata."""
    scheme, *objects = _deserialize_model(contents, model_name)
    headers = [item for item in objects if isinstance(item, JClass("weka.core.Instances"))]
    if not headers:
        raise InputError(
            f"{model_name} has no training header, so no data can be checked against it. "
            "Save it again with its header, as the Explorer and WEKA's -d option do."
        )
    header = headers[0].stringFreeStructure()
    properties = header.attribute(0).getMetadata()
    format_1_metadata = "" if properties is None else properties.getProperty(_FORMAT_1_PROPERTY, "")
    # The Explorer appends the indices of the attributes that a clusterer ignores.
    for ignored_indices in (item for item in objects if isinstance(item, JArray(JInt))):
        header.setClassIndex(-1)
        for index in sorted(set(ignored_indices), reverse=True):
            header.deleteAttributeAt(index)
    return scheme, header, next((item for item in objects if isinstance(item, str)), format_1_metadata)


def is_classifier(scheme: Any) -> bool:
    return isinstance(scheme, JClass("weka.classifiers.Classifier"))


def _list_removed_attributes(scheme: Any, header: Any) -> list[str]:
    """Return the attributes that a filtered scheme's first filter removes."""
    first_filter = scheme.getFilter() if hasattr(scheme, "getFilter") else None
    if isinstance(first_filter, JClass("weka.filters.MultiFilter")):
        first_filter = first_filter.getFilter(0)
    if not isinstance(first_filter, JClass(_REMOVE)):
        return []
    output_format = first_filter.getOutputFormat()
    names = (str(attribute.name()) for attribute in list_attributes(header))
    return [name for name in names if output_format.attribute(name) is None]


def _get_euclidean_centroids(scheme: Any) -> np.ndarray | None:
    """Return the centroids of a SimpleKMeans whose distance is Euclidean and unnormalised, as a spectral model's is."""
    if scheme.getClass().getName() != "weka.clusterers.SimpleKMeans":
        return None
    if JClass("weka.core.Utils").toCommandLine(scheme.getDistanceFunction()) != _PLAIN_EUCLIDEAN_DISTANCE:
        return None
    centroids = scheme.getClusterCentroids()
    if centroids.checkForAttributeType(JClass("weka.core.Attribute").NOMINAL) or has_mutable_attributes(centroids):
        return None
    return np.array([np.array(row.toDoubleArray()) for row in centroids])


def read_header(contents: bytes, model_name: str) -> ModelHeader:
    scheme, header, metadata = load_model(contents, model_name)
    if is_classifier(scheme) and header.classIndex() < 0:
        raise InputError(f"The header of {model_name} has no class attribute. Save it again with the class set.")
    class_index = int(header.classIndex()) if is_classifier(scheme) else None
    unused_attributes = _list_removed_attributes(scheme, header)
    return ModelHeader(str(header), class_index, unused_attributes, metadata, _get_euclidean_centroids(scheme))


def _describe_filter(wrapper: Any) -> str:
    return f"Filter: {JClass('weka.core.Utils').toCommandLine(wrapper.getFilter())}\n\n"


def describe_scheme(scheme: Any, is_wrapped: bool) -> str:
    """Return WEKA's text for a built scheme. A wrapper that wekabridge added is reduced to a line for its filter."""
    if isinstance(scheme, JClass("weka.clusterers.FilteredClusterer")):
        if isinstance(scheme.getFilter(), JClass(_REMOVE)):  # It only excludes columns, such as the ids.
            return describe_scheme(scheme.getClusterer(), is_wrapped)
        if is_wrapped:  # Each filter has its own wrapper.
            return _describe_filter(scheme) + describe_scheme(scheme.getClusterer(), True)
    elif is_wrapped and is_classifier(scheme):
        return _describe_filter(scheme) + describe_scheme(scheme.getClassifier(), False)
    text = str(call_with_large_stack(scheme.toString)).strip("\n")
    return text or f"{scheme.getClass().getSimpleName()} prints no description with these options."


def describe_model(contents: bytes, model_name: str) -> str:
    scheme, *objects = _deserialize_model(contents, model_name)
    return describe_scheme(scheme, _WRAPPER_MARKER in (item for item in objects if isinstance(item, str)))


def build_graph(contents: bytes, model_name: str) -> str:
    """Return a tree in the DOT language. WEKA's other graphs are XML BIF and Newick."""
    scheme, drawable = _deserialize_model(contents, model_name)[0], JClass("weka.core.Drawable")
    if not isinstance(scheme, drawable) or scheme.graphType() != drawable.TREE:
        raise InputError(
            f"There is no DOT graph for {model_name}. Single trees such as J48, REPTree and M5P have one.",
            parameter="model",
        )
    return str(call_with_large_stack(scheme.graph))
