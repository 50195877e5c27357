"""Representations of a table in which distances are cheap to estimate."""
