"""Applying a WEKA filter. The result is transferred as numbers, since WEKA's savers round them."""

import re
from typing import Any

from wekabridge.java.tasks.arff_loader import convert_instances
from wekabridge.java.tasks.capabilities import translate_errors
from wekabridge.java.tasks.data import apply_filter, fit_filter, read_instances
from wekabridge.java.tasks.options import walk_components
from wekabridge.java.tasks.schemes import create_scheme


def inspect_filter(specification: str) -> tuple[str, bool, bool]:
    """Return the class name, whether the filter is supervised, and whether it can remove or reorder rows."""
    scheme = create_scheme("filter", specification)
    names = [str(component.getClass().getName()) for component in walk_components(scheme)]
    # Canopy can shuffle the rows that it is built on.
    changes_rows = any(re.search(r"\.instance\.|\.(Transpose|Canopy)$", name) for name in names)
    return names[0], any(".supervised." in name for name in names), changes_rows


def filter_files(specification: str, paths: list[str], class_index: int) -> tuple[list[dict[str, Any]], int]:
    """Fit the filter on the first ARFF file and apply it to each. Return the results and their class index."""
    scheme = create_scheme("filter", specification, validate=False)
    training, *others = (read_instances(path, class_index) for path in paths)
    with translate_errors(scheme, training):
        results = [fit_filter(scheme, training), *(apply_filter(scheme, data) for data in others)]
    return [convert_instances(data, list(data)) for data in results], int(results[0].classIndex())
