"""Migration of manifests from earlier formats. The other files have the same names and layout in every format."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from wekabridge.clustering.clusterer import Clusterer, format_seeds
from wekabridge.experiment.settings import DEFAULT_CLUSTERER
from wekabridge.measures import Measure, measure_from_json

FORMAT_VERSION = 2


def migrate_manifest(manifest: dict[str, Any], directory: Path) -> dict[str, Any]:
    """Convert to the current format in memory. The next write stores the result.

    Format 1 is the special case of one corpus, one weighting, one N and SimpleKMeans.
    """
    if manifest["format"] == FORMAT_VERSION:
        return manifest
    settings, corpus, n_clusters = manifest["settings"], manifest["corpus"], manifest["clusters"]
    method = settings["method"] if settings["measures"] else "given"
    specification = "k-means by measure" if method == "vectors" else DEFAULT_CLUSTERER
    inputs = [_migrate_input(record, corpus, method, directory) for record in manifest["queries"]]
    measures = [_migrate_measure(record, method) for record in settings["measures"]]
    clusterer = n_clusters and asdict(Clusterer(n_clusters, settings["max_iterations"]))
    suffixes = [
        f"-{measure['name']}" if measure["is_built_in"] else f"-own{number}"
        for number, measure in enumerate(measures, 1)
    ]
    case_names = [record["name"] + suffix for record in inputs for suffix in suffixes or [""]]
    return manifest | {
        "format": FORMAT_VERSION,
        "settings": settings | {"method": method, "clusterers": [specification], "measures": measures},
        "corpus": corpus | {"weightings": [] if method == "given" else [settings["weighting"]]},
        "queries": inputs,
        "clusterers": [
            {"clusterer": specification, "n_clusters": settings["n_clusters"], "classes": count, "runs": clusterer}
            for count in dict.fromkeys(record["classes"] for record in inputs)
        ],
        "engines": {
            name: {settings["engine"] or "python": format_seeds(settings["seeds"])} for name in case_names if clusterer
        },
        "stamp": "",  # Files of format 1 have no stamp.
    }


def _migrate_measure(record: dict[str, Any], method: str) -> dict[str, Any]:
    """In format 1, k-means on vectors used the mean centroid with every measure."""
    is_affected = method == "vectors" and record["is_built_in"] and record["name"] == "smtp"
    return record | {"parameters": record["parameters"] | {"centroid": "mean"}} if is_affected else record


def _migrate_input(record: dict[str, Any], corpus: dict[str, Any], method: str, directory: Path) -> dict[str, Any]:
    """Add the corpus's name, and the fields that format 1 stored only in the input's file in queries/."""
    members: dict[str, Any] = {}
    with suppress(OSError, ValueError):  # `Store.load_members` reports a damaged file later.
        members = json.loads((directory / "queries" / f"{Path(record['name']).name}.json").read_bytes())
    classes = set(members.get("labels") or ()) if method == "given" and members else corpus["classes"]
    return record | {"corpus": corpus["name"], "classes": len(classes), "terms": members.get("terms")}


def load_legacy_task_measures(directory: Path, manifest: dict[str, Any]) -> list[Measure]:
    """Load the custom measures for a task.sh of release 0.2.0, which does not name them.

    This is safe because a user who runs that script already runs the directory's code.
    """
    records = {index: record for index, record in enumerate(manifest["settings"]["measures"], 1) if "file" in record}
    if not (records and _is_running_under(directory / "task.sh")):
        return []
    measures = []
    for index, record in records.items():
        path = Path(record["file"])
        path = path if path.exists() else directory / "measures" / str(index) / path.name
        measures.append(measure_from_json(record | {"file": str(path)}, run_files=True))
    return measures


def _is_running_under(script: Path) -> bool:
    """Return whether an ancestor process has `script` open, as bash does while it runs one."""
    import psutil

    for process in psutil.Process().parents():
        with suppress(psutil.Error, OSError):
            if str(script.resolve()) in {file.path for file in process.open_files()}:
                return True
    return False
