"""Printing and writing the results of the `classify` command."""

from pathlib import Path
from typing import TYPE_CHECKING

import wekabridge as wb
from wekabridge.cli.terminal import show_blocks, show_json, show_table, show_text
from wekabridge.utils.messages import format_count, log_note

if TYPE_CHECKING:
    import polars as pl


def report_evaluations(
    results: list["wb.Evaluated"],
    t_tests: "wb.TTests",
    as_json: bool,
    *,
    show_predictions: bool,
    has_score_option: bool,
) -> None:
    """Print the results of WEKA's classifiers. `t_tests` belongs to the first, and a second is from a test set."""
    if as_json:
        record = results[0].to_dict() | {"comparison": [row._asdict() for row in t_tests.rows]}
        record["description"] = results[-1].description
        show_json(record | {"test": results[1].to_dict()} if len(results) > 1 else record)
        return
    from wekabridge.presentation.display import truncate_description

    if results[-1].description:
        show_text(truncate_description(results[-1].description))
    for result in results:
        if result.has_scores or show_predictions:
            show_blocks(result.iter_blocks())
        if result.has_scores and result is results[0] and (result.summary.height > 1 or has_score_option):
            show_text(str(t_tests))


def report_classifications(results: list["wb.Classification"], out: Path | None, as_json: bool) -> None:
    """Print the result of each measure on one split, and write the predictions to `out`."""
    if out:
        write_predictions(_concatenate_predictions(results), out)
    if as_json:
        show_json([result.to_dict() for result in results])
        return
    split = results[0].split
    show_text(
        f"{len(split.training_ids):,} documents to train, {len(split.test_ids):,} to test: {split.description}.\n"
    )
    for result in results:
        if result.confusion is not None or not out:
            show_blocks(result.iter_blocks())
    if len(results) > 1 and split.test_labels:
        show_table(["measure", "accuracy"], ([result.measure.label, result.accuracy] for result in results))


def _concatenate_predictions(results: list["wb.Classification"]) -> "pl.DataFrame":
    """Add a `measure` column, which includes the parameters if two measures have the same name."""
    import polars as pl

    has_unique_names = len({result.measure.name for result in results}) == len(results)
    return pl.concat(
        result.predictions.select(
            pl.lit(result.measure.name if has_unique_names else result.measure.label).alias("measure"), pl.all()
        )
        for result in results
    )


def write_predictions(predictions: "pl.DataFrame", out: Path) -> None:
    from wekabridge.tables import write_table
    from wekabridge.tables.formats import has_arff_suffix

    wb.write_arff(out, predictions) if has_arff_suffix(out) else write_table(out, predictions)
    log_note(f"Wrote {format_count(predictions.height, 'prediction')} to {out}.")
