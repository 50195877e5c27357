from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import wekabridge as wb
from wekabridge.cli.options import Bare, Jars, Json, select_arguments
from wekabridge.cli.terminal import show_json, show_table, show_text
from wekabridge.utils.messages import format_count

_MAX_COLUMNS_SHOWN = 40


def convert(
    source: Annotated[
        Path, Argument(metavar="IN", help="ARFF, CSV, TSV, a workbook, Parquet, JSON Lines, LIBSVM or Matrix Market.")
    ],
    target: Annotated[Path, Argument(metavar="OUT", help=".arff, .arff.gz, .csv, .tsv, .xlsx, .parquet or .jsonl.")],
    *,
    class_attribute: Annotated[
        str | None, Option("--class", metavar="COLUMN", help="The class attribute, which is written last.")
    ] = None,
    drop: Annotated[
        list[str] | None,
        Option("--drop", "--ignore", metavar="COLUMNS", help="Columns to exclude, such as age or 1-3,last."),
    ] = None,
    like: Annotated[
        Path | None, Option(metavar="TRAIN", help="Use this training file's attributes and nominal labels.")
    ] = None,
    filters: Annotated[
        list[str] | None,
        Option("--filter", metavar="FILTER", help="A WEKA filter, fitted on IN or on --like. Repeat it for several."),
    ] = None,
    id_column: Annotated[
        str | None, Option(metavar="COLUMN", help="The ids, which --filter leaves unchanged.  [default: by name]")
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="COLUMNS", help="Columns to pass to --filter, even if detected as ids.")
    ] = None,
    jars: Jars = None,
    weight_column: Annotated[str | None, Option(metavar="COLUMN", help="The column of instance weights.")] = None,
    relation: Annotated[str | None, Option(help="The ARFF relation name.  [default: the input's]")] = None,
    sparse: Annotated[bool | None, Option("--sparse/--dense", help="The format of ARFF rows.")] = None,
    bare: Bare = False,
    table_options: wb.TableOptions,
    as_json: Json = False,
) -> None:
    """Convert a table to ARFF, or ARFF to a table, and show each column's type.

    IN and OUT may be - for standard input and output.
    If --delimiter, --decimal or --encoding does not apply to the input, it applies to a CSV output.
    """
    table = wb.convert(**select_arguments(locals(), exclude={"as_json"}), options=table_options)
    columns = list(zip(table.attributes, table.count_missing().tolist(), strict=True))
    if as_json:
        attributes = [
            {"name": attribute.name, "type": attribute.kind, "missing": missing_count, "labels": attribute.values}
            for attribute, missing_count in columns
        ]
        show_json({"output": target, "relation": table.relation, "rows": len(table), "attributes": attributes})
        return
    rows: list[Any] = [
        (attribute.name, attribute.kind, missing_count, _abbreviate_labels(attribute.values))
        for attribute, missing_count in columns
    ]
    if len(rows) > _MAX_COLUMNS_SHOWN:
        rows[_MAX_COLUMNS_SHOWN - 6 : -5] = [("...", "", None, "")]
    show_table(("column", "type", "missing", "labels"), rows)
    show_text(f"Wrote {format_count(len(table), 'row')} and {format_count(len(columns), 'column')} to {target}.")


def _abbreviate_labels(labels: tuple[str, ...]) -> str:
    return ", ".join(label[:30] for label in labels[:5]) + (f", ... ({len(labels):,})" if len(labels) > 5 else "")
