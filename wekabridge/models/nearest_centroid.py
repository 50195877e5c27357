"""SimpleKMeans's predictions as one matrix product. WEKA loops over every attribute, even for a sparse row."""

import numpy as np

from wekabridge.arff import Table


def find_nearest_centroids(table: Table, centroids: np.ndarray) -> np.ndarray:
    """Return each row's nearest centroid by Euclidean distance, or NaN where only WEKA can decide.

    That is a row with a missing value, or with a second centroid that is as near within rounding error.
    """
    matrix, float_info = table.matrix, np.finfo(float)
    with np.errstate(over="ignore", invalid="ignore"):
        squared_norms = (centroids * centroids).sum(axis=1)
        distances = squared_norms - 2 * (matrix @ centroids.T)  # squared, less the row's squared norm
        # With n attributes, a squared distance has an error of at most (n + 2) * eps / 2 * scale, here or in WEKA.
        scales = (np.sqrt((matrix * matrix).sum(axis=1)) + np.sqrt(squared_norms.max())) ** 2
        margins = 4 * (matrix.shape[1] + 2) * (float_info.eps * scales + float_info.tiny)
        candidate_counts = (distances <= (distances.min(axis=1) + margins)[:, None]).sum(axis=1)
    return np.where((candidate_counts == 1) & np.isfinite(margins), distances.argmin(axis=1), np.nan)
