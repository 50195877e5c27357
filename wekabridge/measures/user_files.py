"""Loading a user-defined measure from `file.py:name`."""

import sys
import zlib
from pathlib import Path
from types import ModuleType
from typing import Any

from wekabridge.measures.measure import Measure
from wekabridge.utils.errors import InputError, ParameterError


def load_definition(path: Path, name: str) -> Any:
    """Execute the file as a new module, bypassing import caches, and return its function or `Measure` `name`."""
    if not path.is_file():
        raise InputError(f"Cannot load the measure {name!r}: there is no file {path}.", parameter="measure")
    module = ModuleType(f"wekabridge_measures_{zlib.crc32(bytes(path)):08x}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # Dataclasses and pickle look it up there.
    sys.path.append(str(path.parent))  # The file may import modules from its own directory.
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        raise InputError(f"Cannot load {path}: {type(error).__name__}: {error}", parameter="measure") from error
    finally:
        sys.path.remove(str(path.parent))
    definition = getattr(module, name, None)
    if not (callable(definition) or isinstance(definition, Measure)):
        defined_names = [
            defined_name
            for defined_name, value in vars(module).items()
            if isinstance(value, Measure) or getattr(value, "__module__", None) == module.__name__
        ]
        raise ParameterError(
            f"{path} has no function named {name!r}. Specify the measure as {path.name}:NAME. "
            f"The file defines {', '.join(defined_names) or 'no functions'}.",
            parameter="measure",
        )
    return definition
