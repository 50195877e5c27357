"""Detection of the options that WEKA accepts and then ignores, at any nesting depth."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from jpype import JArray, JClass, JException

from wekabridge.java.packages import SNOWBALL_PACKAGE, SNOWBALL_STEMMER
from wekabridge.utils.errors import format_option

# LibSVM writes its ModelFile. SerializedClassifier reads one, and itself reports that it is missing.
_OUTPUT_PROPERTY = re.compile("Save|Output|ModelFile")


@cache
def _list_getters(scheme_type: Any) -> list[str]:
    return [name for name in dir(scheme_type) if name.startswith("get") and hasattr(scheme_type, f"s{name[1:]}")]


def _get_properties(scheme: Any) -> Iterator[tuple[str, Any]]:
    """Yield the getter's name and the value of each bean property, with arrays flattened."""
    for getter in _list_getters(scheme.__class__):
        with suppress(TypeError, JException):  # It takes arguments, or needs a built scheme.
            value = getattr(scheme, getter)()
            yield from ((getter, item) for item in (value if isinstance(value, JArray) else [value]))


def _get_children(scheme: Any) -> list[Any]:
    return [value for _, value in _get_properties(scheme) if hasattr(value, "setOptions") and value != scheme]


def walk_components(scheme: Any) -> Iterator[Any]:
    """Yield `scheme` and every configurable object nested in it, such as classifiers, filters and stemmers."""
    yield scheme
    for child in _get_children(scheme):
        yield from walk_components(child)


def has_custom_seed(scheme: Any) -> bool:
    """Ignore the default seed, since options that are copied from the Explorer always contain it."""
    return isinstance(scheme, JClass("weka.core.Randomizable")) and scheme.getSeed() != type(scheme)().getSeed()


def _reseeds_children(java_class: Any) -> bool:
    """WEKA has no API for this, so search the bytecode of the class and its concrete superclasses for the call."""
    if JClass("java.lang.reflect.Modifier").isAbstract(java_class.getModifiers()) or not java_class.getClassLoader():
        return False
    with java_class.getResourceAsStream(f"/{java_class.getName().replace('.', '/')}.class") as stream:
        bytecode = bytes(stream.readAllBytes())
    has_call = b"setSeed" in bytecode and re.search(rb"core/Randomizable|meta/FilteredClassifier", bytecode)
    return bool(has_call) or _reseeds_children(java_class.getSuperclass())


def find_ignored_options(scheme: Any, specification: str) -> Iterator[str]:
    """Describe each unavailable stemmer, missing input file and overwritten seed in `scheme`, without recursing."""
    name = scheme.getClass().getSimpleName()
    if scheme.getClass().getName() == SNOWBALL_STEMMER and scheme.getStemmer() is None:
        yield (
            f"SnowballStemmer cannot load its algorithm. It needs the WEKA package {SNOWBALL_PACKAGE}: install that "
            f"with WEKA's package manager, or add its jar to {format_option('jars')}. "
            "Its -S must name one of its stemmers"
        )
    for getter, value in _get_properties(scheme):
        if isinstance(value, JClass("java.io.File")) and not _OUTPUT_PROPERTY.search(getter):
            exists = Path(str(value)).is_dir() if "Dir" in getter else Path(str(value)).is_file()
            if not exists and value != getattr(type(scheme)(), getter)():
                yield f"{name} cannot find the file {str(value)!r}"
    # BayesNet discards the name of a file that it cannot read.
    match = (
        name == "BayesNet"
        and not scheme.getBIFFile()
        and re.search(r'(?i)BayesNet\b[^"]*? -B +([^\s"]+)', specification)
    )
    if match:
        yield f"{name} cannot read the file {match[1]!r}"
    for child in filter(has_custom_seed, _get_children(scheme)):
        if hasattr(scheme, "getSeed") and scheme.getSeed() != child.getSeed() and _reseeds_children(scheme.getClass()):
            yield (
                f"{name} overwrites the seed {child.getSeed()} of {child.getClass().getSimpleName()}. "
                f"Give the seed to {name} instead"
            )
