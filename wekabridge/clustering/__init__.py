"""Clustering, by WEKA or by an engine that reproduces its results."""
