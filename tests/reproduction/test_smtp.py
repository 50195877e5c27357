import numpy as np
import pytest
from scipy.spatial.distance import cdist

import wekabridge as wb
from wekabridge.classification.splitting import split_corpus
from wekabridge.reproduction.smtp import _binarize_weights


def test_jaccard_on_binarized_weights_equals_jaccard_on_sets(data_directory):
    split = split_corpus(data_directory / "classic4")
    binary_split = _binarize_weights(split)
    actual = wb.pairwise(binary_split.test_weights, binary_split.training_weights, measure="jaccard")
    expected = 1 - cdist(split.test_weights.toarray() > 0, split.training_weights.toarray() > 0, "jaccard")
    assert np.asarray(actual) == pytest.approx(expected)
