"""Spectral clustering: k-means on the eigenvectors of a graph of nearest neighbours."""

COLUMNS_PER_CLUSTER = 2  # the embedding has this many eigenvectors for each cluster
