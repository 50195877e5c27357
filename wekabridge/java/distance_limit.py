"""The largest distance that WEKA's SimpleKMeans handles correctly."""

from wekabridge.utils.errors import InputError

# SimpleKMeans starts its search for the nearest centroid at Integer.MAX_VALUE, and falls back to cluster 0.
MAX_DISTANCE = 2147483647.0


def check_distance_limit(diagonal: float, is_manhattan: bool) -> None:
    """Reject data whose bounding box has an unnormalised `diagonal` (squared if Euclidean) of MAX_DISTANCE or more."""
    if diagonal >= MAX_DISTANCE:
        extent, limit = (diagonal, MAX_DISTANCE) if is_manhattan else (diagonal**0.5, MAX_DISTANCE**0.5)
        raise InputError(
            f"Without normalisation, the data spans a distance of {extent:.4g}, and SimpleKMeans's limit is "
            f"{limit:,.0f}: WEKA assigns a row at that distance from every centroid to the first cluster. Divide all "
            f"numeric columns by one factor above {extent / limit * 1.01:.3g}, or use normalisation (no -D)."
        )
