"""Loading, inspecting and copying WEKA's Instances."""

from typing import Any

from jpype import JClass

ATTRIBUTE_TYPES = ("numeric", "nominal", "string", "date", "relational")  # indexed by Attribute.type()


def read_instances(path: str, class_index: int = -1) -> Any:
    """Read an ARFF file that wekabridge has written or validated."""
    with JClass("java.io.BufferedReader")(JClass("java.io.FileReader")(path), 1 << 20) as reader:
        data = JClass("weka.core.Instances")(reader)
    data.setClassIndex(class_index)
    return data


def list_attributes(data: Any) -> list[Any]:
    """Return every attribute. WEKA's `enumerateAttributes` skips the class."""
    return [data.attribute(index) for index in range(data.numAttributes())]


def apply_filter(weka_filter: Any, data: Any) -> Any:
    return JClass("weka.filters.Filter").useFilter(data, weka_filter)


def fit_filter(weka_filter: Any, data: Any) -> Any:
    """Initialise `weka_filter` on `data`, and return the filtered data."""
    weka_filter.setInputFormat(data)
    return apply_filter(weka_filter, data)


def has_value_pools(data: Any) -> bool:
    """Return whether `data` has string or relational attributes, whose values WEKA stores in the header."""
    return data.checkForStringAttributes() or data.checkForAttributeType(JClass("weka.core.Attribute").RELATIONAL)


def has_mutable_attributes(data: Any) -> bool:
    """Copies of Instances share their attributes, and with them date formats, string values and relational values."""
    return has_value_pools(data) or data.checkForAttributeType(JClass("weka.core.Attribute").DATE)


def isolate_attributes(data: Any) -> Any:
    """Return `data` for use by one thread: a deep copy if it has mutable attributes."""
    return JClass("weka.core.SerializedObject")(data).getObject() if has_mutable_attributes(data) else data
