"""Options that several commands share, and their helpers."""

from collections.abc import Container, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from wekabridge.utils.options import OptionGroup

ENGINE_HELP = "bridge runs WEKA in one JVM, command starts Java for each seed, and fast needs no Java."
SEEDS_HELP = "A count (100 means 1 to 100), a range (5-9) or a list (3,7)."
RANDOM_STATE_HELP = "The seed of all random samples, shuffles and splits."

Json = Annotated[
    bool,
    Option(
        "--json", "--json-object", help="Print the result or error as JSON. --json-object wraps a list in an object."
    ),
]
KeepGoing = Annotated[
    bool, Option("--keep-going", help="If a file fails, finish the others, report it, and exit with a non-zero status.")
]
Jobs = Annotated[
    int | None, Option("--jobs", "-j", help="The number of threads or processes.  [default: one per core]")
]
RandomState = Annotated[int, Option(help=RANDOM_STATE_HELP)]
MaxIterations = Annotated[
    int | None,
    Option("-I", "--max-iterations", help="The iteration limit.  [default: 500, or the clusterer's default]"),
]
Bare = Annotated[bool, Option("--bare", help="In CSV, do not escape formula-like text with an apostrophe.")]
Jars = Annotated[
    list[Path] | None,
    Option("--jar", metavar="FILE", help="A jar or WEKA package directory with more schemes. May be repeated."),
]


def start_java() -> None:
    """Start the JVM in the background, while Python imports its libraries."""
    from wekabridge.java import bridge

    bridge.start_classifier_host()


def select_arguments(arguments: Mapping[str, Any], exclude: Container[str]) -> dict[str, Any]:
    """Return the entries of a command's `locals()` to forward unchanged: all but option groups and `exclude`."""
    return {
        name: value for name, value in arguments.items() if name not in exclude and not isinstance(value, OptionGroup)
    }
