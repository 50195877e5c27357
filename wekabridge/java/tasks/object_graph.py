"""Reflection on a built scheme. WEKA has no API for the state that its schemes keep."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from jpype import JArray, JClass, JObject


@cache
def get_field(class_name: str, field_name: str) -> Any:
    field = JClass(class_name).class_.getDeclaredField(field_name)
    field.setAccessible(True)
    return field


@cache
def _list_reference_fields(java_class: Any) -> list[Any]:
    """Omit the children of tree nodes and the per-attribute estimators, which can number millions."""
    if java_class is None or java_class.getModule().isNamed():  # a JDK class
        return []
    fields, modifier = [], JClass("java.lang.reflect.Modifier")
    for field in java_class.getDeclaredFields():
        type_name = str(field.getType().getTypeName()).rstrip("[]")
        is_leaf = "." not in type_name or type_name.startswith(("weka.estimators.", "java.lang.String"))
        is_serialized = not field.getModifiers() & (modifier.STATIC | modifier.TRANSIENT)
        if is_serialized and not is_leaf and type_name != java_class.getName():
            field.setAccessible(True)
            fields.append(field)
    return fields + _list_reference_fields(java_class.getSuperclass())


def walk_objects(root: Any) -> Iterator[Any]:
    """Yield the objects that are reachable from `root`, without entering Instances or maps."""
    visited, stack = JClass("java.util.IdentityHashMap")(), [root]
    instances_class, containers = JClass("weka.core.Instances"), (JArray(JObject), JClass("java.util.Collection"))
    while stack:
        node = stack.pop()
        if not isinstance(node, JObject) or visited.put(node, True) is not None:
            continue
        if isinstance(node, instances_class):
            yield node
        elif isinstance(node, containers):
            stack.extend(node)
        else:
            yield node
            stack.extend(field.get(node) for field in _list_reference_fields(node.getClass()))
