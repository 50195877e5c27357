"""The `predict` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wekabridge.cli.options import Jars, Json, start_java
from wekabridge.cli.terminal import show_json, show_table
from wekabridge.datasets.options import ColumnRoles, ReadOptions
from wekabridge.utils.errors import WekabridgeError
from wekabridge.utils.messages import format_count, log_note

_TRAINING_ROLES = (
    "class_attribute",
    "labels",
    "label_column",
    "match_by",
    "ignore",
    "keep",
    "exact_labels",
    "several_labels",
)


def predict(
    model: Annotated[Path, Argument(help="A model that classify, cluster or WEKA saved. Loading it can run code.")],
    data: Annotated[str, Argument(help="An ARFF file, a table, a corpus, or - for standard input.")],
    *,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the rows with their predictions. - is standard output.")
    ] = None,
    only_scores: Annotated[bool, Option("--scores", help="Print only the scores against the rows' labels.")] = False,
    jars: Jars = None,
    roles: Annotated[ColumnRoles, *_TRAINING_ROLES],
    read_options: ReadOptions,
    as_json: Json = False,
) -> None:
    """Predict classes, numbers or clusters for new rows or texts, with a saved model."""
    from wekabridge.java.runtime import use_jars

    with use_jars(jars):
        start_java()
        from wekabridge.models.prediction import compute_predictions

        predictions = compute_predictions(model, data, out, read_options, roles)
    if as_json:
        show_json(predictions.require_scores() if only_scores else predictions.to_frame().to_dicts())
        return
    if not (out or only_scores):
        frame = predictions.to_display_frame(roles.id_column)
        show_table(["row", *frame.columns], ((number, *row) for number, row in enumerate(frame.iter_rows(), 1)))
    try:
        scores = predictions.require_scores() if only_scores else predictions.compute_scores()
    except WekabridgeError as error:
        if only_scores:
            raise
        log_note(f"The predictions are not scored. {error}")
        return
    if scores:
        title = f"Scored against {format_count(int(scores.pop('rows') or 0), 'label')}:"
        show_table(["score", "value"], scores.items(), title)
