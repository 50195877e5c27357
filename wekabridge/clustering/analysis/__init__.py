"""Clustering a user's table, and scoring cluster assignments from other programs."""
