"""The file names and formats that a batch adds to a results directory. The scripts in templates/ write them."""

from hashlib import sha256
from typing import Any, NamedTuple

from wekabridge.clustering.clusterer import Clusterer
from wekabridge.experiment.model import Case
from wekabridge.experiment.store import Store
from wekabridge.utils.errors import InputError

BATCH_FORMAT = 2


class RunMetadata(NamedTuple):
    """The fields of outputs/RUN.ok, which link an output's checksum to its input and clusterer."""

    run_name: str
    output_checksum: str
    provenance: str  # INPUT_CHECKSUM/CLUSTERER_KEY
    output_format: str  # "column" or "full"
    weka_version: str
    java_version: str
    terminator: str  # "ok", to detect a truncated line


def format_run_name(case: Case, seed: int) -> str:
    return f"{case.name}-seed{seed}"


def compute_clusterer_key(clusterer: Clusterer) -> str:
    """Return a token that identifies the clusterer and all of its options except the seed."""
    if clusterer.is_plain_kmeans:
        return f"N{clusterer.clusters}-I{clusterer.max_iterations}"
    return sha256(clusterer.format_specification(0).encode()).hexdigest()[:16]


def read_batch_record(store: Store) -> dict[str, Any]:
    """Return the manifest's `batch` entry, which is empty in a directory that `run` created."""
    record = store.read_manifest().get("batch", {})
    if record.get("format", BATCH_FORMAT) > BATCH_FORMAT:
        raise InputError(
            f"{store.directory} has batch format {record['format']}, but this release reads formats up to "
            f"{BATCH_FORMAT}. "
            "Upgrade wekabridge to open it."
        )
    return record
