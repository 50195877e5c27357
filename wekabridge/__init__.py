"""Document-similarity experiments on WEKA, and exact ARFF import and export.

Every public name is available after `import wekabridge as wb`. The examples assume that import and
`import numpy as np`, and those that read `arff/` run in a clone of the repository.

Examples:
    >>> documents = wb.prepare(["red star", "red planet", "rye bread"])
    >>> wb.pairwise(documents.weights, measure="cosine").round(2).tolist()
    [[1.0, 0.12, 0.0], [0.12, 1.0, 0.0], [0.0, 0.0, 1.0]]
"""

from importlib import import_module

import lazy_loader

import_module("wekabridge.utils.forking")  # It has to see every fork.

__version__ = "0.3.0"

# The public names stand in __init__.pyi. Each is imported on first use, so that `import wekabridge` stays light.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
