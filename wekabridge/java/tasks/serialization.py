"""Java serialization of models, with an allowlist of classes for deserialization."""

import re
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from jpype import JClass, JProxy

from wekabridge.java.tasks.schemes import format_package_hint, list_class_path_classes
from wekabridge.utils.errors import InputError

T = TypeVar("T")

MAX_DEPTH = 10_000
MAX_ARRAY_LENGTH = 1 << 28
_STACK_BYTES = 64 << 20
_JDK_CLASSES = (
    "java.lang.*;java.math.*;java.text.*;java.time.*;java.util.*;java.util.concurrent.atomic.*;java.util.regex.*;"
    "java.util.concurrent.ConcurrentHashMap*;java.util.concurrent.locks.*;java.io.File;sun.util.calendar.ZoneInfo"
)


def call_with_large_stack(function: Callable[[], T]) -> T:
    """Serializing or printing a tree recurses once per level, which overflows the default stack."""
    previous_size = threading.stack_size(_STACK_BYTES)
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(function)
        threading.stack_size(previous_size)
    return future.result()


def serialize_objects(objects: Iterable[Any]) -> bytes:
    buffer = JClass("java.io.ByteArrayOutputStream")()
    with JClass("java.io.ObjectOutputStream")(buffer) as stream:
        call_with_large_stack(lambda: list(map(stream.writeObject, objects)))
    return bytes(memoryview(buffer.toByteArray()))


@cache
def _get_class_patterns() -> str:
    patterns = {
        f"{name.rpartition('.')[0]}.*" if "." in name else f"{name};{name}$*" for name in list_class_path_classes()
    }
    return ";".join([_JDK_CLASSES, *sorted(patterns, reverse=True), "!*"])


def _create_filter(max_array_length: int) -> Any:
    limits = f"maxdepth={MAX_DEPTH};maxarray={min(max_array_length, MAX_ARRAY_LENGTH)}"
    return JClass("java.io.ObjectInputFilter$Config").createFilter(f"{limits};{_get_class_patterns()}")


def _read_objects(contents: bytes, input_filter: Any) -> list[Any]:
    source = JClass("java.io.BufferedInputStream")(JClass("java.io.ByteArrayInputStream")(contents))
    stream = JClass("weka.core.SerializationHelper").getObjectInputStream(source)
    stream.setObjectInputFilter(input_filter)
    objects = [stream.readObject()]
    while source.available():
        objects.append(stream.readObject())
    return objects


def _describe_rejection(contents: bytes, input_filter: Any) -> str | None:
    """Java does not report what a filter rejected, so read again through a Python proxy, which is much slower."""
    causes = []

    def check_input(info: Any) -> Any:
        status = input_filter.checkInput(info)
        if status == JClass("java.io.ObjectInputFilter$Status").REJECTED:
            if info.depth() > MAX_DEPTH:
                causes.append(f"objects nested more than {MAX_DEPTH:,} deep")
            elif info.arrayLength() >= 0:
                causes.append(f"an array of {info.arrayLength():,} elements")
            else:
                causes.append(f"an object of class {info.serialClass().getName()}")
        return status

    try:
        _read_objects(contents, JProxy("java.io.ObjectInputFilter", {"checkInput": check_input}))
    except JClass("java.io.InvalidClassException"):
        return causes[0] if causes else None
    return None


def deserialize_objects(contents: bytes, model_name: str) -> list[Any]:
    config = JClass("java.io.ObjectInputFilter$Config")
    if config.getSerialFilter() is None:  # weka.core.SerializedObject opens nested streams of its own.
        config.setSerialFilter(_create_filter(MAX_ARRAY_LENGTH))
    # Each element of an array takes at least one byte of the stream.
    input_filter = _create_filter(len(contents))
    try:
        return call_with_large_stack(lambda: _read_objects(contents, input_filter))
    except JClass("java.lang.ClassNotFoundException") as error:
        name = re.findall(r"\w+(?:\.[\w$]+)+|$", str(error.getMessage()))[0]
        raise InputError(f"{model_name} needs the class {name}. {format_package_hint(name)}") from None
    except JClass("java.io.InvalidClassException") as error:
        if cause := call_with_large_stack(lambda: _describe_rejection(contents, input_filter)):
            raise InputError(f"{model_name} contains {cause}, which is not allowed in a model file.") from None
        raise InputError(
            f"{model_name} was saved by a version of WEKA whose {error.classname} differs from this one's. "
            "Train the model again."
        ) from None
    except JClass("java.io.IOException"):
        raise InputError(f"{model_name} is truncated or corrupt. Save the model again.") from None
