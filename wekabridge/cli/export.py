from pathlib import Path
from typing import Annotated

from typer import Option

import wekabridge as wb
from wekabridge.cli.corpus_options import CorpusArgument, TextRoles, WeightingOptions
from wekabridge.cli.measure_options import MeasureOptions
from wekabridge.cli.options import Bare, Jobs, Json, select_arguments
from wekabridge.cli.terminal import show_json, show_text
from wekabridge.datasets.options import TEXTS, ReadOptions
from wekabridge.utils.messages import format_count


def export(
    corpus: CorpusArgument,
    *,
    out: Annotated[Path, Option(help="The output file: .arff, .arff.gz, .csv or another table format.")],
    form: Annotated[str | None, Option("--as", help="matrix, vectors or text.  [default: matrix]")] = None,
    like: Annotated[
        Path | None, Option(metavar="ARFF", help="Match this training file's header, vocabulary and idf.")
    ] = None,
    test_out: Annotated[
        Path | None, Option(help="Write the corpus's test split to this file, and only its training split to --out.")
    ] = None,
    query: Annotated[str | None, Option(help="Keep only these words.  [default: the whole vocabulary]")] = None,
    measure: Annotated[
        str | None, Option("--measure", "--measures", help="The measure of a matrix.  [default: cosine]")
    ] = None,
    with_class: Annotated[
        bool | None,
        Option("--with-class/--without-class", help="Add the class attribute.  [default: to vectors and text]"),
    ] = None,
    random_state: Annotated[int | None, Option(help="The seed that shuffles a matrix's rows.  [default: 0]")] = None,
    bare: Bare = False,
    jobs: Jobs = None,
    as_json: Json = False,
    measure_options: MeasureOptions,
    roles: TextRoles,
    read_options: ReadOptions,
    weighting_options: WeightingOptions,
) -> None:
    """Write a corpus for WEKA: as a similarity matrix, as TF-IDF vectors, or as text."""
    arguments = select_arguments(locals(), exclude={"corpus", "as_json"})
    from wekabridge.datasets.loading import load_dataset
    from wekabridge.experiment.corpus_export import read_training_schema

    arguments["measure"] = measure_options.build_measure(measure)
    weighting = weighting_options.build_weighting()
    schema = read_training_schema(like, form and form.lower(), weighting) if like else None
    dataset = load_dataset(corpus, read_options, roles, TEXTS, schema)
    result = wb.export(dataset.get_corpus(), weighting=weighting, **arguments)
    if as_json:
        show_json(result._asdict() | {"test": result.test and result.test._asdict()})
    else:
        for file in filter(None, (result, result.test)):
            show_text(
                f"Wrote {format_count(file.rows, 'row')} to {file.path}, and their ids and labels to {file.labels}."
            )
