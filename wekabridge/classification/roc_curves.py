"""ROC curves and their charts."""

import numpy as np
import polars as pl

from wekabridge.arff import Attribute
from wekabridge.presentation import FigureBlock, Plot
from wekabridge.utils.errors import ParameterError


def validate_roc_target(target: Attribute) -> None:
    if target.kind != "nominal":
        raise ParameterError(
            f"A ROC curve needs a nominal class, but {target.name!r} is {target.kind}.", parameter="plot"
        )


def compute_roc_curve(
    probabilities: np.ndarray, positive_weights: np.ndarray, negative_weights: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the rates of the rows whose probability is at least each `threshold`, starting at (0, 0)."""
    is_scored = positive_weights + negative_weights > 0
    thresholds, indices = np.unique(probabilities[is_scored], return_inverse=True)
    curve = {"threshold": np.append(np.inf, thresholds[::-1])}
    for name, weights in (("false_positive_rate", negative_weights), ("true_positive_rate", positive_weights)):
        totals = np.append(0, np.bincount(indices, weights[is_scored])[::-1].cumsum())
        curve[name] = totals / totals[-1]
    return curve


def build_roc_figure(curves: pl.DataFrame) -> FigureBlock:
    """Build a chart of the classes for each data set or, with several classifiers, a chart of them for each class."""
    chart_keys, series_key = (["data"], "class")
    if curves["classifier"].n_unique() > 1:
        chart_keys, series_key = ["data", "class"], "classifier"
    plots = []
    for title, chart in curves.group_by(chart_keys, maintain_order=True):
        series = {
            name: (points["false_positive_rate"].to_numpy(), points["true_positive_rate"].to_numpy())
            for (name,), points in chart.group_by(series_key, maintain_order=True)
        }
        plots.append(Plot(": ".join(title), "false positive rate", "true positive rate", curves=series))
    return FigureBlock("roc", "", plots)
