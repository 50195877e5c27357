"""Printing the results of `cluster` and `score`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import wekabridge as wb
from wekabridge.cli.terminal import show_blocks, show_json

if TYPE_CHECKING:
    import polars as pl


ShowTables = Annotated[bool, Option("--table", help="Show the classes-to-clusters table of every run.")]


def show_clusterings(scored: "wb.Scored", with_tables: bool, as_json: bool) -> None:
    tables = {_format_run(scored, index): scored.table(index) for index in range(len(scored.run_ids)) if with_tables}
    if as_json:
        show_json(_build_json(scored, tables))
        return
    from wekabridge.clustering.analysis.result_display import iter_blocks
    from wekabridge.presentation.display import build_frame_table

    show_blocks(
        build_frame_table(table, f"{scored.run_id_column.capitalize()} {name}") for name, table in tables.items()
    )
    show_blocks(iter_blocks(scored))


def _format_run(scored: "wb.Scored", index: int) -> str:
    counts = scored.fit.n_clusters if scored.fit else [None]
    return f"{scored.run_ids[index]}" + (f", N = {counts[index]}" if counts[0] != counts[-1] else "")


def _build_json(scored: "wb.Scored", tables: dict[str, "pl.DataFrame"]) -> dict[str, Any]:
    output: dict[str, Any] = {"runs": scored.runs.to_dicts(), "summary": scored.summary.to_dicts()}
    if tables:
        output["tables"] = {name: table.to_dicts() for name, table in tables.items()}
    if scored.fit:
        output["engine"] = scored.engine
        output["chosen"] = scored.runs.with_row_index().row(scored.chosen, named=True)
        output["best_runs"] = scored.best_runs.to_dicts()
        output["sizes"] = scored.sizes().to_dicts()
        if scored.fit.data.vectors:
            output["topics"] = scored.topics().to_dicts()
        else:
            output["centroids"] = scored.centroids().to_dicts()
        if scored.labels is not None:
            output["classes_to_clusters"] = scored.table().to_dicts()
    return output
