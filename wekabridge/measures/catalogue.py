"""The catalogue of built-in measures, and the conversion of a string, function or stored record to a `Measure`."""

import copyreg
import pkgutil
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from wekabridge.measures import definitions
from wekabridge.measures.measure import Measure
from wekabridge.measures.parameters import Parameter, infer_parameters
from wekabridge.measures.user_files import load_definition
from wekabridge.measures.user_functions import infer_is_similarity
from wekabridge.utils.errors import InputError, ParameterError, format_option, get_choice

MeasureLike = str | Measure | Callable[..., Any]

# A comma separates measures unless an assignment follows it: `smtp:lambda=1,sigma=2` is one measure.
_MEASURE_SEPARATOR = re.compile(r",(?!\s*[\w-]+\s*=)")
_FILE_REFERENCE = re.compile(r"(?P<path>.+\.py)(?::(?P<name>[^:,]*)(?P<assignments>.*))?", re.DOTALL)


def find_definitions() -> dict[str, Measure]:
    modules = pkgutil.iter_modules(definitions.__path__, f"{definitions.__name__}.")
    values = (value for module in modules for value in vars(import_module(module.name)).values())
    measures = {value.name: replace(value, is_built_in=True) for value in values if isinstance(value, Measure)}
    return dict(sorted(measures.items()))


MEASURES = find_definitions()


def get_measure(measure: MeasureLike, **parameters: Any) -> Measure:
    """Resolve a name, a string with parameters or a function to a `Measure`.

    A function is called on a few synthetic rows of 8 columns, to infer whether it is a similarity or a distance. If
    that is inconclusive, declare it with `Measure`. Its further arguments that have defaults are its parameters.

    Args:
        measure: A built-in name, a string such as "smtp:lambda=0.5:sigma=2", a reference such as "mine.py:chebyshev"
            (which executes that file), a function or a `Measure`.
        **parameters: Values by keyword, such as `smtp_lambda`, `sigma`, `top_k` or `kl_smoothing`. None is ignored.

    Returns:
        The measure, with its parameters set.

    Raises:
        ParameterError: The measure is unknown, or a parameter is invalid, is set twice or does not apply to it.

    Examples:
        >>> measure = wb.get_measure("smtp", smtp_lambda=0.5)
        >>> measure.label, measure.is_similarity
        ('smtp:lambda=0.5', True)
    """
    return _resolve_measures([measure], parameters)[0]


def get_measures(measures: MeasureLike | Iterable[MeasureLike], **parameters: Any) -> list[Measure]:
    """Return the distinct measures of a list or a comma-separated string, each with a unique label.

    Each of `parameters` applies to the measures that accept it, unless their string assigns it.
    """
    if isinstance(measures, str):  # Spaces also separate the names of built-in measures.
        parts = _MEASURE_SEPARATOR.split(measures)
        measures = [text for part in parts for text in ([part] if re.search("[:.]", part) else part.split())]
    requested = list(measures) if isinstance(measures, Iterable) else [measures]
    if not requested:
        raise ParameterError(
            f"{format_option('measures')} names no measure. Choose from: {', '.join(MEASURES)}.", parameter="measures"
        )
    distinct: list[Measure] = []
    for measure in _resolve_measures(requested, parameters):
        if not any(_is_same_measure(measure, other) for other in distinct):
            distinct.append(measure)
    labels = [measure.label for measure in distinct]
    for index, measure in enumerate(distinct):
        if labels.count(measure.label) > 1 and measure.text is None and measure.is_built_in:
            distinct[index] = replace(measure, tag=f"fitted-{index + 1}")
    if len({measure.label for measure in distinct}) < len(distinct):
        raise ParameterError(
            f"Two different measures are named {max(labels, key=labels.count)}. Give each a unique name.",
            parameter="measures",
        )
    return distinct


def _is_same_measure(first: Measure, second: Measure) -> bool:
    return first.to_json() == second.to_json() and (first.file is not None or first.function == second.function)


def _resolve_measures(measures: Iterable[MeasureLike], parameters: Mapping[str, Any]) -> list[Measure]:
    """Parse `measures`, and apply each of `parameters` that is not None. One that has no effect is an error."""
    parsed = list(map(_parse_measure, measures))
    values = {keyword: value for keyword, value in parameters.items() if value is not None}
    for keyword in values:
        if not any(keyword in measure.arguments and keyword not in assigned for measure, assigned in parsed):
            raise ParameterError(_describe_unused_parameter(keyword, parsed), parameter=keyword)
    return [
        _set_parameters(measure, {keyword: value for keyword, value in values.items() if keyword not in assigned})
        for measure, assigned in parsed
    ]


def _describe_unused_parameter(keyword: str, parsed: list[tuple[Measure, set[str]]]) -> str:
    measures = [measure for measure, _ in parsed]
    labels = ", ".join(measure.label for measure in measures)
    if any(keyword in assigned for _, assigned in parsed):
        return f"{format_option(keyword)} has no effect, because {labels} also sets it. Specify it once."
    if names := " and ".join(name for name, measure in MEASURES.items() if keyword in measure.arguments):
        return f"{format_option(keyword)} is a parameter of {names}, not of {labels}. Omit it, or choose {names}."
    keywords = dict.fromkeys(name for measure in (*measures, *MEASURES.values()) for name in measure.arguments)
    return f"No measure has a parameter {keyword!r}. Choose from: {', '.join(keywords)}."


def _parse_measure(source: MeasureLike) -> tuple[Measure, set[str]]:
    """Return the measure, and the keywords of the parameters that its string assigns."""
    if isinstance(source, Measure):
        return source, set()
    if callable(source):
        return _wrap_function(getattr(source, "__name__", "function"), source), set()
    if match := _FILE_REFERENCE.fullmatch(str(source).strip()):
        measure = _load_measure(Path(match["path"]).expanduser().resolve(), (match["name"] or "").strip())
        assignments = match["assignments"] or ""
    else:
        name, _, assignments = str(source).partition(":")
        measure = get_choice("measure", name, MEASURES)
    values: dict[str, Any] = {}
    for assignment in filter(str.strip, re.split("[:,]", assignments)):
        name, _, value = (part.strip() for part in assignment.partition("="))
        keywords = [parameter.keyword for parameter in measure.takes if name in (parameter.spelling, parameter.keyword)]
        if not keywords:
            accepted = ", ".join(parameter.spelling for parameter in measure.takes) or "none"
            raise ParameterError(f"{measure.name} has no parameter {name!r}. It takes {accepted}.", parameter="measure")
        if keywords[0] in values:
            raise ParameterError(
                f"{source} sets {name} twice. List the measure once for each value.", parameter="measure"
            )
        values[keywords[0]] = value
    return _set_parameters(measure, values), set(values)


def _wrap_function(name: str, function: Callable[..., Any]) -> Measure:
    is_similarity, parameters = infer_is_similarity(function, name), tuple(infer_parameters(function))
    return Measure(name, function, is_similarity=is_similarity, takes=parameters, is_declared=False)


def _load_measure(path: Path, variable: str) -> Measure:
    definition, name = load_definition(path, variable), f"{path.name}:{variable}"
    measure = definition if isinstance(definition, Measure) else _wrap_function(name, definition)
    return replace(measure, name=name, file=str(path), is_built_in=False)


def _set_parameters(measure: Measure, values: Mapping[str, Any]) -> Measure:
    parsed_values = {
        parameter.keyword: parameter.parse_value(values[parameter.keyword], measure.name)
        for parameter in measure.takes
        if parameter.keyword in values
    }
    measure = replace(measure, parameters=measure.parameters | parsed_values)
    # A parameter may turn a distance into a similarity.
    if parsed_values and callable(measure.function) and not measure.is_declared:
        bound_function = partial(measure.function, **measure.arguments)
        measure = replace(measure, is_similarity=infer_is_similarity(bound_function, measure.name))
    # The fitted state substitutes for a parameter that defaults to None, so an explicit value overrides it.
    is_overridden = any(parameter.default is None and parameter.keyword in values for parameter in measure.takes)
    return replace(measure, learnt=None) if is_overridden else measure


def measure_from_json(record: Mapping[str, Any], run_files: bool = False) -> Measure:
    """Restore a measure from the result of `Measure.to_json`.

    A user-defined function is restored as a placeholder, which has the same label and `is_similarity` but raises an
    error when it is called. With `run_files`, one from `file.py:name` is loaded instead, which executes that file.
    """
    name, file = record["name"], record.get("file")
    if record["is_built_in"]:
        measure = get_measure(get_choice("measure", name, MEASURES), **record["parameters"])
    elif file and run_files:
        measure = get_measure(_load_measure(Path(file), name.rpartition(":")[2]), **record["parameters"])
        if measure.is_similarity != record["is_similarity"]:
            raise InputError(f"{file} has changed: `is_similarity` of {name} differs. Restore the original file.")
    else:

        def raise_not_stored(*_: object, **__: object) -> float:
            hint = f"Specify it with {format_option('measures', name)}" if file else "Pass it to `wb.run` again"
            raise ParameterError(
                f"The measure {name} is your own function, which is not stored. {hint}.", parameter="measures"
            )

        declarations = record.get("takes", ())
        measure = Measure(
            name,
            raise_not_stored,
            is_similarity=record["is_similarity"],
            takes=tuple(Parameter(keyword, default, spelling=spelling) for keyword, default, spelling in declarations),
            parameters=record["parameters"],
            file=file,
        )
    learnt = np.array(record["learnt"], np.float64) if "learnt" in record else None
    return replace(measure, learnt=learnt, tag=record.get("tag", ""))


def _reduce_measure(measure: Measure) -> Any:
    """Pickle a measure by its name or its file where possible, so that another process can load its function."""
    if measure.is_built_in or measure.file:
        return measure_from_json, (measure.to_json(), True)
    return measure.__reduce_ex__(2)


copyreg.pickle(Measure, _reduce_measure)
