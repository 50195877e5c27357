"""The `show` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import wekabridge as wb
from wekabridge.cli.options import Jars, Json, start_java
from wekabridge.cli.terminal import show_json, show_text


def show(
    model: Annotated[Path, Argument(help="A model that classify, cluster or WEKA saved. Loading it can run code.")],
    *,
    dot: Annotated[bool, Option("--dot", help="Print a tree's graph in Graphviz's DOT language.")] = False,
    jars: Jars = None,
    as_json: Json = False,
) -> None:
    """Print WEKA's description of a saved model: its tree, rules, coefficients or clusters."""
    from wekabridge.java.runtime import use_jars

    with use_jars(jars):
        start_java()
        loaded = wb.load_model(model)
        text = loaded.to_dot() if dot else str(loaded)
    if as_json:
        show_json({"dot" if dot else "description": text})
    else:
        show_text(text)
