"""Groups of options that the command line and the Python interface share."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

from wekabridge.utils.errors import ParameterError, format_option


class Flag(NamedTuple):
    """Annotates a field of an `OptionGroup` with its help text and its type on the command line."""

    help: str
    metavar: str | None = None
    type: Any = str


@dataclass(frozen=True)
class OptionGroup:
    """A field whose value is not its default, normally None or False, is one that the user specified."""

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """Build the group from the entries of `arguments` that name its fields."""
        return cls(**{field.name: arguments[field.name] for field in fields(cls) if field.name in arguments})

    def get_specified(self) -> dict[str, Any]:
        """Return the options that the user specified."""
        values = ((field.name, getattr(self, field.name), field.default) for field in fields(self))
        return {name: value for name, value, default in values if value is not default}

    def check_applicable(self, applicable: Container[str], subject: str) -> None:
        """Raise an error for a specified option that is not in `applicable`, so that none is ignored."""
        for name in self.get_specified():
            if name not in applicable:
                raise ParameterError(f"{format_option(name)} does not apply to {subject}. Remove it.", parameter=name)
