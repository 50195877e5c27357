"""Random number generators that are reproducible on every machine."""

import hashlib
import json

import numpy as np


def create_rng(random_state: int, *keys: str) -> np.random.RandomState:
    """Return an independent generator for each `keys`. `RandomState`, unlike `Generator`, is stable across versions."""
    digest = hashlib.sha256(json.dumps([random_state, *keys]).encode()).digest()
    return np.random.RandomState(np.frombuffer(digest, "<u4"))
