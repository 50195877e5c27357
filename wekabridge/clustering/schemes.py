"""Resolution of a user's clusterer string to a `Clusterer` and its seeds."""

import re

from wekabridge.clustering.clusterer import KMEANS, Clusterer, Seeds, parse_seeds
from wekabridge.clustering.kmeans_options import create_unsupported_error
from wekabridge.java import bridge
from wekabridge.utils.errors import ParameterError, format_option
from wekabridge.utils.messages import log_note

_KMEANS_DEFAULTS = {"-N": 2, "-I": 500, "-S": 10}


def is_kmeans_name(text: str) -> bool:
    """Return whether the first word of `text` names SimpleKMeans."""
    return f".{KMEANS}".lower().endswith("." + "".join(text.lower().split()[:1]))


def resolve_clusterer(
    text: str,
    n_clusters: int | None,
    class_count: int,
    max_iterations: int | None,
    seeds: Seeds | None,
    use_bridge: bool,
) -> tuple[Clusterer, tuple[int, ...]]:
    """Parse `text`, and set those of -N, -I and -S that the clusterer, or the one nested in it, supports.

    If `n_clusters` is None, a clusterer that can determine the cluster count does so, and any other uses `class_count`.
    Any clusterer but SimpleKMeans needs `use_bridge`, because its defaults are read from WEKA.
    """
    name, _, options = " ".join(text.split()).partition(" ")
    defaults, depth = _KMEANS_DEFAULTS, 0
    if is_kmeans_name(name):
        name = KMEANS
    elif use_bridge:
        name, defaults, depth = bridge.run_task("clustering.get_defaults", f"{name} {options}")
    else:
        raise create_unsupported_error(f"{name}, only SimpleKMeans")

    # Options copied from WEKA's Explorer include -N, -I and -S.
    user_flags: dict[str, int] = {}
    for flag in defaults:
        options, extracted = _extract_flag(flag, options)
        user_flags |= extracted
    for flag, parameter, value in (("-N", "n_clusters", n_clusters), ("-I", "max_iterations", max_iterations)):
        if value is not None and (flag not in defaults or user_flags.get(flag, value) != value):
            problem = "is also set in the clusterer's options" if flag in user_flags else f"is not an option of {name}"
            raise ParameterError(f"{flag} {problem}. Omit {format_option(parameter)}.", parameter=parameter)

    if n_clusters is None and "-N" in user_flags:
        n_clusters = user_flags["-N"] if user_flags["-N"] >= 0 or defaults["-N"] >= 0 else None
    elif n_clusters is None and defaults.get("-N", -1) >= 0:
        if class_count < 2:
            raise ParameterError(
                f"There are no classes to infer the cluster count from. "
                f"Specify it, such as {format_option('n_clusters', 3)}.",
                parameter="n_clusters",
            )
        n_clusters = class_count
    if max_iterations is None:
        max_iterations = user_flags.get("-I", defaults["-I"] if name == KMEANS else None)

    clusterer = Clusterer(n_clusters, max_iterations, name, options, is_seeded="-S" in defaults, wraps=depth)
    seeds = parse_seeds(seeds if seeds is not None else [user_flags["-S"]] if "-S" in user_flags else 100)
    if user_flags.get("-S") not in (None, defaults.get("-S"), *seeds):
        raise ParameterError(
            f"{format_option('seeds')} would override -S {user_flags['-S']} in {text!r}. Specify only one of them.",
            parameter="seeds",
        )
    if not clusterer.is_seeded and len(seeds) > 1:
        log_note(f"{name.rpartition('.')[2]} takes no seed, so it runs once.")
    return clusterer, seeds if clusterer.is_seeded else seeds[:1]


def _extract_flag(flag: str, options: str) -> tuple[str, dict[str, int]]:
    """Return `options` without `flag`, and its integer value if present. Quoted text belongs to a nested scheme."""
    pattern = re.compile(rf'"(?:\\.|[^"\\])*"|(?<!\S){flag} (-?\d+)(?: |$)')
    values = [int(match[1]) for match in pattern.finditer(options) if match[1]]
    if len(set(values)) > 1:
        raise ParameterError(f"The clusterer's options set {flag} more than once. Set it once.", parameter="clusterer")
    return pattern.sub(lambda match: "" if match[1] else match[0], options).strip(), {flag: values[0]} if values else {}
