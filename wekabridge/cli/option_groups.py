"""Expanding a command's `OptionGroup` parameter into one command-line option for each field."""

import functools
import inspect
import re
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import fields, is_dataclass
from typing import Annotated, Any, get_args, get_origin

from typer import Option

from wekabridge.utils.errors import format_flag
from wekabridge.utils.options import Flag


def _build_parameters(group: Any, omitted_names: Container[str]) -> Iterator[inspect.Parameter]:
    """Yield a parameter for each field that has a `Flag`, or a Typer `Option` if it needs an alias or a callback."""
    for field in fields(group):
        annotation: Any = field.type
        if get_origin(annotation) is Annotated and field.name not in omitted_names:
            if isinstance(flag := get_args(annotation)[-1], Flag):
                is_negatable = flag.type is bool and field.default is None
                names = [] if is_negatable else [format_flag(field.name)]
                annotation = Annotated[flag.type | None, Option(*names, help=flag.help, metavar=flag.metavar)]
            yield inspect.Parameter(
                field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=annotation
            )


def _get_section_title(group: type, field_name: str) -> str:
    """Name a field's section of --help after the class that declares it: `TableOptions` gives "Table options"."""
    owner = next(base for base in reversed(group.__mro__) if field_name in inspect.get_annotations(base))
    title = " ".join(re.findall("[A-Z][a-z]*", owner.__name__)).capitalize()
    return title.replace("Weka", "WEKA").replace("Read options", "Corpus options")


def expand_option_groups(command: Callable[..., None], extra: Iterable[inspect.Parameter] = ()) -> Callable[..., None]:
    """Wrap `command` for Typer. `Annotated[Group, "a", "b"]` expands to the fields of `Group` except `a` and `b`.

    The `extra` parameters are parsed, but are not passed to `command`.
    """
    groups: dict[str, Any] = {}
    section_titles: dict[str, str] = {}
    parameters: dict[str, inspect.Parameter] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        annotation = parameter.annotation
        group, *omitted_names = get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)
        if is_dataclass(group):
            groups[name] = group
            members = list(_build_parameters(group, omitted_names))
            section_titles |= {member.name: _get_section_title(groups[name], member.name) for member in members}
            parameters |= {member.name: member for member in members}
        else:
            parameters[name] = parameter.replace(kind=parameter.KEYWORD_ONLY)
    parameters |= {parameter.name: parameter for parameter in extra}

    @functools.wraps(command)
    def run_command(**arguments: Any) -> None:
        arguments |= {name: group.from_arguments(arguments) for name, group in groups.items()}
        command(**{name: arguments[name] for name in inspect.signature(command).parameters})

    run_command.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    run_command.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    run_command.section_titles = section_titles  # type: ignore[attr-defined]
    return run_command
