from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import wekabridge as wb
from wekabridge.cli.options import Json
from wekabridge.cli.terminal import show_json, show_text


def report(
    directory: Annotated[Path, Argument(metavar="DIR", help="A results directory, which may be incomplete.")],
    figures: Annotated[bool, Option(help="Also write each figure as PDF and PNG.")] = True,
    as_json: Json = False,
) -> None:
    """Write the report of a results directory, with its tables and figures as separate files."""
    page = wb.write_report(directory, figures=figures)
    paths = {name: page.with_name(name) for name in ("tables", "figures") if any(page.parent.glob(f"{name}/*"))}
    if as_json:
        show_json({"report": page, "tables": paths.get("tables"), "figures": paths.get("figures")})
    else:
        show_text("\n".join([f"The report is {page}", *(f"Its {name} are in {path}" for name, path in paths.items())]))
