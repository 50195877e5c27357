import re
import sys
from itertools import groupby
from textwrap import fill
from typing import Annotated

from typer import Argument

import wekabridge as wb
from wekabridge.cli.options import Jars
from wekabridge.cli.terminal import exit_on_closed_pipe, show_text
from wekabridge.datasets.options import ColumnRoles
from wekabridge.utils.errors import ParameterError

# Typer stops parsing at SCHEME, so that WEKA gets the other arguments as they are.
CONTEXT_SETTINGS = {"allow_interspersed_args": False, "help_option_names": ["-h", "--help"]}
_UNUSED_ROLES = ("labels", "label_column", "text_column", "match_by", "exact_labels", "several_labels")


def weka(
    scheme: Annotated[
        str | None, Argument(metavar="SCHEME", help="A class name, such as J48 or supervised.attribute.Discretize.")
    ] = None,
    arguments: Annotated[
        list[str] | None, Argument(metavar="ARGS", help="WEKA's options. -h after SCHEME lists them.")
    ] = None,
    *,
    roles: Annotated[ColumnRoles, *_UNUSED_ROLES],
    table_options: wb.TableOptions,
    jars: Jars = None,
) -> None:
    """Run WEKA's own command line. Without SCHEME, list the schemes.

    A table that is given to -t, -T or -i is converted to ARFF. wekabridge's options go before SCHEME.
    """
    from wekabridge.java import bridge
    from wekabridge.java.packages import list_classes
    from wekabridge.java.runtime import find_runtime, use_jars

    arguments = ["-h" if argument == "--help" else argument for argument in arguments or ()]
    if flag := next(filter(re.compile("--[a-z][a-z-]*").fullmatch, arguments), None):
        raise ParameterError(f"WEKA has no {flag}. wekabridge's options go before {scheme}.", parameter="arguments")
    with use_jars(jars):
        if scheme is None:
            jar_paths = [jar for package in find_runtime().packages for jar in package.glob("*.jar")]
            names = bridge.run_task("schemes.list_schemes", [name for jar in jar_paths for name in list_classes(jar)])
            for package, members in groupby(sorted(name.rpartition(".")[::2] for name in names), lambda pair: pair[0]):
                text = ", ".join(name for _, name in members)
                show_text(f"{package}\n{fill(text, 100, initial_indent='  ', subsequent_indent='  ')}")
            return
        bridge.start_host()
        from wekabridge.models.weka_command import run_scheme

        output = run_scheme(scheme, arguments, table_options, roles)
    if sys.stdout.isatty():
        show_text(output)
    else:
        with exit_on_closed_pipe():
            sys.stdout.write(output)  # It may be data, whose control characters must be kept.
