import numpy as np
import pytest

import wekabridge as wb
from wekabridge.arff import as_table
from wekabridge.clustering.clusterer import Clusterer
from wekabridge.clustering.engines import ENGINES, EngineInput, validate_engine


@pytest.mark.weka
def test_options_copied_from_explorer_are_parsed():
    options = (
        "-init 1 -max-candidates 100 -periodic-pruning 10000 -min-density 2.0 -t1 -1.25 -t2 -1.0 -V -M -N 3 "
        '-A "weka.core.ManhattanDistance -D -R first-last" -I 2 -num-slots 1'
    )
    data = EngineInput.from_table(as_table(np.random.default_rng(0).random((60, 5))))
    clusterer = Clusterer(None, None, options=options)
    actual, expected = (dict(ENGINES[engine](data, clusterer, [10], 1))[10] for engine in ("fast", "bridge"))
    np.testing.assert_array_equal(actual, expected)
    assert actual.max() == 2


@pytest.mark.parametrize(
    ("clusterer", "parameter", "value"),
    [
        (Clusterer(2, name="weka.clusterers.EM"), "engine", "EM"),
        (Clusterer(2, options="-init 2"), "engine", "-init 2"),
        (Clusterer(2, options="-C"), "engine", "-C"),
        (Clusterer(2, options="-bogus"), "engine", "-bogus"),
        (Clusterer(2, options="-N 3"), "clusterer", "-N"),
        (Clusterer(2, options="-t1"), "engine", "-t1"),
        (Clusterer(2, options='-A "weka.core.EuclideanDistance -R 1-2"'), "engine", "-R 1-2"),
        (Clusterer(2, options='-A "weka.core.EuclideanDistance -V"'), "engine", "-V"),
        (Clusterer(2, options='-A "weka.core.EuclideanDistance'), "clusterer", '"weka.core.EuclideanDistance'),
        (Clusterer(2, options="-A weka.core.ChebyshevDistance"), "engine", "Chebyshev"),
    ],
)
def test_fast_engine_rejects_unsupported_and_malformed_options(raises, clusterer, parameter, value):
    validate_engine(clusterer, "bridge")
    with raises(wb.ParameterError, match=value, parameter=parameter):
        validate_engine(clusterer, "fast")
