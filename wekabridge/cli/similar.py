from pathlib import Path
from typing import Annotated

from typer import Option

import wekabridge as wb
from wekabridge.cli.corpus_options import CorpusArgument, TextRoles, WeightingOptions
from wekabridge.cli.measure_options import MeasureOptions
from wekabridge.cli.options import Bare, Jobs, Json
from wekabridge.cli.terminal import show_json, show_table
from wekabridge.datasets.options import TEXTS, ReadOptions
from wekabridge.utils.messages import format_count, log_note

_MEASURES_HELP = "A comma-separated list of measures, such as cosine,ts-ss,smtp:lambda=0.5,mine.py:chebyshev."


def similar(
    corpus: CorpusArgument,
    *,
    to: Annotated[list[str] | None, Option(metavar="ID", help="A document's id. May be repeated.")] = None,
    text: Annotated[str | None, Option(help="A text to compare the documents with.")] = None,
    all_documents: Annotated[bool, Option("--all", help="Find the neighbours of every document.")] = False,
    top: Annotated[int, Option(help="The number of neighbours to list.")] = 10,
    measures: Annotated[str, Option("--measures", "--measure", help=_MEASURES_HELP)] = "cosine",
    query: Annotated[str | None, Option(help="Compare only on these words.  [default: every term]")] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the table to this file, and do not print it.")
    ] = None,
    bare: Bare = False,
    measure_options: MeasureOptions,
    roles: TextRoles,
    read_options: ReadOptions,
    weighting_options: WeightingOptions,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """List the nearest neighbours of a document or a text."""
    import polars as pl

    from wekabridge.datasets.loading import load_dataset
    from wekabridge.measures.search import validate_search_options

    measure_list = measure_options.build_measures(measures)
    validate_search_options(to, text, all_documents, top)
    if bare and not out:
        raise wb.ParameterError("--bare requires --out.", parameter="bare")
    weighting = weighting_options.build_weighting()
    documents = wb.prepare(load_dataset(corpus, read_options, roles, TEXTS).get_corpus(), weighting)
    tables = [
        wb.similar(
            documents, to, text=text, all_documents=all_documents, measure=measure, top=top, query=query, jobs=jobs
        ).select(pl.lit(measure.label).alias("measure"), pl.all())
        for measure in measure_list
    ]
    if out:
        from wekabridge.tables import write_table

        write_table(out, neighbours := pl.concat(tables), bare=bare)
        log_note(f"Wrote {format_count(neighbours.height, 'row')} to {out}.")
    if as_json:
        show_json(pl.concat(tables).to_dicts())
    elif not out:
        is_hidden = {"measure": True, "label": documents.labels is None, "to": not all_documents and len(to or ()) < 2}
        columns = [name for name in tables[0].columns if not is_hidden.get(name)]
        for measure, table in zip(measure_list, tables, strict=True):
            title = f"{measure.label} ({'larger' if measure.is_similarity else 'smaller'} is closer)"
            show_table(columns, table.select(columns).iter_rows(), title)
