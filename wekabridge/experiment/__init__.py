"""Experiments: plan one in a results directory, execute its pending runs, and score and compare them."""
