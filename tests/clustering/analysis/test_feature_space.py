import numpy as np
import pytest

import wekabridge as wb
from wekabridge.clustering.analysis.feature_space import FeatureSpace


@pytest.mark.weka
@pytest.mark.parametrize("is_sparse", [False, True])
def test_squared_error_and_centroids_match_simple_kmeans(shared, is_sparse):
    features = wb.read_arff(shared / "weka-samples/labor.arff").drop("class")
    features.weights = np.random.default_rng(0).integers(1, 4, len(features)).astype(float)
    scored = wb.cluster(features, 3, seeds=1, class_attribute="none")
    if is_sparse:
        features = wb.Table("", features.attributes, features.to_scipy(), features.weights)
    space = FeatureSpace(features)
    centroids = space.compute_centroids(scored.clusters)
    assert space.compute_squared_error(scored.clusters, centroids) == pytest.approx(scored.runs["squared_error"][0])
    assert centroids == pytest.approx(scored.fit.get_centroids(0))
