"""WEKA's schemes, the term weights and the measures, as scikit-learn estimators."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ModuleNotFoundError(
        "wekabridge.estimators needs scikit-learn. Install it with `pip install scikit-learn`, "
        "or install wekabridge with its `sklearn` extra.",
        name="sklearn",
    )

from wekabridge.estimators.classifier import WekaClassifier
from wekabridge.estimators.kmeans import SimpleKMeans
from wekabridge.estimators.measures import MeasureTransformer
from wekabridge.estimators.terms import TermVectorizer, TermWeighter

__all__ = ["MeasureTransformer", "SimpleKMeans", "TermVectorizer", "TermWeighter", "WekaClassifier"]
