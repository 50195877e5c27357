"""Creating WEKA schemes from specifications such as "J48 -C 0.25".

These are unwrapped Java objects, so that they work on every version of WEKA. The wrapper's classes take them as
`jobject`.
"""

import os
import re
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, Literal

from jpype import JArray, JClass, JException, JString, getClassPath

from wekabridge.java.packages import list_classes
from wekabridge.java.runtime import get_bundled_jar_directory
from wekabridge.java.tasks.options import find_ignored_options, walk_components
from wekabridge.utils.errors import AmbiguityError, ParameterError, format_option

SchemeKind = Literal["classifier", "clusterer", "filter", "scheme"]  # "scheme" is any with a command line.

BASE_CLASSES = {
    "classifier": "weka.classifiers.Classifier",
    "clusterer": "weka.clusterers.Clusterer",
    "filter": "weka.filters.Filter",
}
_RUNNABLE_CLASSES = BASE_CLASSES | {
    "associator": "weka.associations.Associator",
    "attribute evaluator": "weka.attributeSelection.ASEvaluation",
    "data generator": "weka.datagenerators.DataGenerator",
}
_PARAMETER_NAMES = {"classifier": "classifier", "clusterer": "clusterer", "filter": "filters", "scheme": "scheme"}


def create_scheme(kind: SchemeKind, specification: str, validate: bool = True) -> Any:
    """Create and configure a scheme. Its class name may be unqualified, and is case-insensitive."""
    utils, parameter = JClass("weka.core.Utils"), _PARAMETER_NAMES[kind]
    try:
        name, *options = list(utils.splitOptions(specification)) or [""]
        scheme, remaining_options = JClass(_resolve_class_name(kind, name))(), JArray(JString)(options)
        if isinstance(scheme, JClass("weka.core.OptionHandler")):
            scheme.setOptions(remaining_options)
        utils.checkForRemainingOptions(remaining_options)
    except JClass("java.lang.Exception") as error:
        cause = " ".join(str(error.getMessage() or error).split()).rstrip(".!")
        is_unknown_class = isinstance(error, JClass("java.lang.ClassNotFoundException"))
        if match := re.search(r"([\w.]+)\W*$" if is_unknown_class else r"class called: (\S+)", cause):
            raise ParameterError(
                f"Unknown class {match[1]!r} in {specification!r}. {format_package_hint(match[1])}", parameter=parameter
            ) from None
        if isinstance(error, JClass("java.lang.NumberFormatException")):
            cause = f"an option needs a number ({cause})"
        raise ParameterError(f"WEKA rejects the {kind} {specification!r}: {cause}.", parameter=parameter) from None
    # Validation takes milliseconds, so callers do not repeat it for each seed.
    for component in walk_components(scheme) if validate else ():
        if problem := next(find_ignored_options(component, specification), None):
            raise ParameterError(f"In {specification!r}, {problem}.", parameter=parameter)
    return scheme


def resolve_scheme(name: str) -> tuple[str, str]:
    """Return the qualified name and the kind of a scheme that has a command line."""
    class_name = _resolve_class_name("scheme", name)
    return class_name, _list_kinds(class_name)[0]


def list_schemes(_package_classes: list[str]) -> list[str]:
    """Return every scheme that has a command line. The argument makes `bridge` load the packages that it names."""
    return _list_scheme_classes("scheme")


@cache
def _resolve_class_name(kind: SchemeKind, name: str) -> str:
    """Return the qualified name of the only class of this `kind` that ends in `name`."""
    suffix = "." + name.lstrip(".").lower()
    candidates = [candidate for candidate in list_class_path_classes() if f".{candidate}".lower().endswith(suffix)]
    # If no candidate is usable, the second pass raises the Java error that explains why one cannot be loaded.
    matches = [candidate for candidate in candidates if _is_loadable_scheme(kind, candidate)] or [
        candidate for candidate in candidates if _is_scheme_class(kind, candidate)
    ]
    matches = [name] if name in matches else [match for match in matches if match.endswith(name)] or matches
    if len(matches) > 1:
        choices = " or ".join(match.removeprefix(f"weka.{kind}s.").removeprefix("weka.") for match in matches)
        raise AmbiguityError(
            f"WEKA has more than one {kind} named {name!r}. Write {choices}.", parameter=_PARAMETER_NAMES[kind]
        )
    if not matches:
        hint = f" The nearest names are {', '.join(names)}." if (names := _suggest_names(kind, name)) else ""
        raise ParameterError(
            f"Unknown {kind} {name!r}.{hint} {format_package_hint(name)}", parameter=_PARAMETER_NAMES[kind]
        )
    return matches[0]


def format_package_hint(class_name: str) -> str:
    """Explain how to add a missing class, and name its package if the wrapper's index has exactly one."""
    from weka.core.classes import suggest_package

    simple_name = class_name.rpartition(".")[2]
    packages = suggest_package(class_name, exact=True) or suggest_package(f".{simple_name}")
    is_known = simple_name and len(packages) == 1
    location = f"It may be in the WEKA package {packages[0]}:" if is_known else "If it is in a WEKA package,"
    return f"{location} install or enable that with WEKA's package manager, or add its jar to {format_option('jars')}."


@cache
def has_external_jars() -> bool:
    """Return whether code from outside weka.jar can run. It may have static state, as LibSVM does."""
    return any(Path(jar).parent != get_bundled_jar_directory() for jar in getClassPath(env=False).split(os.pathsep)[1:])


def get_safe_thread_count(threads: int) -> int:
    return 1 if has_external_jars() else threads


@cache
def list_class_path_classes() -> list[str]:
    return sorted({name for jar in getClassPath(env=False).split(os.pathsep) for name in list_classes(Path(jar))})


def _list_kinds(class_name: str) -> list[str]:
    loader = JClass("java.lang.ClassLoader").getSystemClassLoader()
    java_class = JClass("java.lang.Class").forName(class_name, False, loader)
    if JClass("java.lang.reflect.Modifier").isAbstract(java_class.getModifiers()):
        return []
    return [kind for kind, base in _RUNNABLE_CLASSES.items() if JClass(base).class_.isAssignableFrom(java_class)]


def _is_scheme_class(kind: SchemeKind, class_name: str) -> bool:
    if kind == "scheme":
        return bool(_list_kinds(class_name)) and hasattr(JClass(class_name, initialize=False), "main")
    return kind in _list_kinds(class_name)


def _is_loadable_scheme(kind: SchemeKind, class_name: str) -> bool:
    try:
        return _is_scheme_class(kind, class_name)
    except JException:
        return False


def _list_scheme_classes(kind: SchemeKind) -> list[str]:
    bases = _RUNNABLE_CLASSES.values() if kind == "scheme" else [BASE_CLASSES[kind]]
    prefixes = tuple(base.rpartition(".")[0] for base in bases)
    return [
        name
        for name in list_class_path_classes()
        if (name.startswith(prefixes) or not name.startswith(("weka.", "org.", "no.", "com.")))
        and _is_loadable_scheme(kind, name)
    ]


def _suggest_names(kind: SchemeKind, name: str) -> list[str]:
    simple_names = {
        class_name.rpartition(".")[2].lower(): class_name.rpartition(".")[2]
        for class_name in _list_scheme_classes(kind)
    }
    query = name.rpartition(".")[2].lower()
    matches = [key for key in simple_names if query and query in key] + get_close_matches(query, simple_names, 3, 0.4)
    return [simple_names[key] for key in dict.fromkeys(matches)][:4]
