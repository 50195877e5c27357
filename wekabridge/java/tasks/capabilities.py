"""Error messages for data that a scheme's capabilities do not cover."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from jpype import JClass, JException

from wekabridge.java.tasks.data import ATTRIBUTE_TYPES, fit_filter, list_attributes
from wekabridge.utils.errors import InputError, WekaError, format_option

_SUGGESTED_FILTERS = {
    "numeric": "unsupervised.attribute.Discretize",
    "nominal": "unsupervised.attribute.NominalToBinary",
    "string": "StringToWordVector",
}


@contextmanager
def translate_errors(scheme: Any, data: Any) -> Iterator[None]:
    """Translate a Java exception in the block. If `scheme` cannot handle `data`, name the attribute and a remedy."""
    try:
        yield
    except JClass("java.lang.Exception") as error:
        if message := _describe_incompatibility(scheme, data):
            raise InputError(message) from None
        cause = str(error.getMessage() or error).strip()
        raise WekaError(f"{scheme.getClass().getSimpleName()} failed: {cause}") from None


def _describe_incompatibility(scheme: Any, data: Any) -> str | None:
    if not isinstance(scheme, JClass("weka.core.CapabilitiesHandler")):
        return None
    if hasattr(scheme, "getFilter") and hasattr(scheme, "getClassifier"):
        try:
            filtered = fit_filter(scheme.getFilter(), data)
        except JException:
            return _describe_incompatibility(scheme.getFilter(), data)
        return _describe_incompatibility(scheme.getClassifier(), filtered)
    capabilities, scheme_name = scheme.getCapabilities(), str(scheme.getClass().getSimpleName())
    handles_missing = capabilities.handles(JClass("weka.core.Capabilities$Capability").MISSING_VALUES)
    accepts_filters = not isinstance(scheme, JClass("weka.clusterers.Clusterer"))  # Only classifiers have `filters`.
    for index, attribute in enumerate(list_attributes(data)):
        type_name, name, is_class = ATTRIBUTE_TYPES[attribute.type()], str(attribute.name()), index == data.classIndex()
        if not capabilities.test(attribute, is_class):
            if is_class:
                values = "numbers" if attribute.isNumeric() else f"one of {attribute.numValues()} classes"
                return (
                    f"{scheme_name} cannot predict {name!r}, whose values are {values}. "
                    f"Choose another scheme, or another class with {format_option('class_attribute')}."
                )
            cause, filter_name = f"the {type_name} attribute {name!r}", _SUGGESTED_FILTERS.get(type_name)
        elif is_class:
            continue
        elif not handles_missing and any(value != value for value in data.attributeToDoubleArray(index)[:]):
            cause, filter_name = f"the missing values of {name!r}", "ReplaceMissingValues"
        elif (
            "Multinomial" in scheme_name and type_name == "numeric" and data.attributeStats(index).numericStats.min < 0
        ):
            cause, filter_name = f"the negative values of {name!r}", "Normalize"
        else:
            continue
        hint = f"Exclude the attribute with {format_option('ignore', [name])}"
        if filter_name and accepts_filters:
            hint += f", or convert it with {format_option('filters', [filter_name])}"
        return f"{scheme_name} cannot handle {cause}. {hint}."
    return None
