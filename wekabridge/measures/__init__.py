"""Similarities and distances between rows of weights."""

from wekabridge.measures.catalogue import MEASURES, MeasureLike, get_measure, get_measures, measure_from_json
from wekabridge.measures.comparison import Neighbours, nearest, pairwise, pairwise_blocks
from wekabridge.measures.measure import Measure
from wekabridge.measures.parameters import Parameter

__all__ = [
    "MEASURES",
    "Measure",
    "MeasureLike",
    "Neighbours",
    "Parameter",
    "get_measure",
    "get_measures",
    "measure_from_json",
    "nearest",
    "pairwise",
    "pairwise_blocks",
]
