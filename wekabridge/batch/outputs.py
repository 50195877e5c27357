"""Verify that an AddCluster output belongs to the run in its file name, and read its cluster assignments."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from wekabridge.arff import Table, read_arff
from wekabridge.batch.layout import RunMetadata, compute_clusterer_key, format_run_name
from wekabridge.clustering.clusterer import Clusterer
from wekabridge.clustering.outputs import read_clusters
from wekabridge.experiment.checksums import compute_checksum
from wekabridge.experiment.model import Case
from wekabridge.experiment.store import Store
from wekabridge.java.command import ADD_CLUSTER
from wekabridge.utils.errors import InputError

_ROUNDING_TOLERANCE = 1e-6  # WEKA writes six decimals.


@dataclass
class OutputReader:
    """Reads and verifies the outputs of one case, which has one output per seed."""

    store: Store
    case: Case
    clusterer: Clusterer
    input_checksum: str

    def get_path(self, seed: int) -> Path:
        return self.store.directory / "outputs" / f"{format_run_name(self.case, seed)}.arff"

    def read_output(self, seed: int) -> tuple[np.ndarray, RunMetadata | None]:
        """Return the assignments, and the metadata if task.sh wrote it. Raise `InputError` for an invalid output."""
        path = self.get_path(seed)
        if not path.with_suffix(".ok").exists():
            return self._read_without_metadata(path, seed), None
        fields = path.with_suffix(".ok").read_text("latin-1").split()
        if len(fields) != len(RunMetadata._fields) or fields[-1] != "ok":
            raise InputError("The output's .ok file is truncated or malformed.")
        metadata = RunMetadata(*fields)
        expected_provenance = f"{self.input_checksum}/{compute_clusterer_key(self.clusterer)}"
        if metadata.run_name != path.stem or metadata.provenance != expected_provenance:
            raise InputError("The output belongs to another matrix, clusterer, seed or batch.")
        if compute_checksum(path) != metadata.output_checksum:
            raise InputError("The output does not match its checksum: it was truncated, edited or replaced.")
        if metadata.output_format == "full":
            return read_clusters(path, self.case.input.documents), metadata
        # task.sh validated every row and the checksum matches, so a full parse is unnecessary.
        numbers = path.read_bytes().rpartition(b"@data")[2].replace(b"cluster", b"").replace(b"?", b"0")
        return np.fromstring(numbers, np.int32, sep=" ") - 1, metadata

    def _read_without_metadata(self, path: Path, seed: int) -> np.ndarray:
        """Verify an output by its relation name and its data, because a line of commands.txt writes no .ok file."""
        with path.open("rb") as file:
            relation = file.readline(1 << 20).decode(errors="replace")
        if ADD_CLUSTER not in relation:
            raise InputError("The output is empty, or was not written by AddCluster.")
        # WEKA lists every option in the relation name, including defaults that the run did not set.
        options = relation.rpartition(ADD_CLUSTER)[2]
        if self.clusterer.name not in options or _parse_options(self.clusterer.format_scheme(seed)) - _parse_options(
            options
        ):
            raise InputError("The output was created with another seed or other options.")
        assignments = read_clusters(path, self.case.input.documents)
        output, source = read_arff(path), self._input_table
        if output.names[:-1] != source.names:
            raise InputError("The output cannot be verified: it has no .ok file and lacks the input's attributes.")
        has_same_relation = output.relation.startswith(f"{source.relation}-{ADD_CLUSTER}")
        if not has_same_relation or not _is_equal_after_rounding(output.select(source.names), source):
            raise InputError("The output belongs to another matrix.")
        return assignments

    @cached_property
    def _input_table(self) -> Table:
        self.store.validate_checksum(self.case)
        return read_arff(self.store.get_arff_path(self.case))


def _parse_options(options: str) -> set[tuple[str, str | float]]:
    """Return the (flag, normalised value) pairs of a WEKA option string."""
    tokens = re.findall(r"""[^\s"'\\]+""", options)
    return {(flag, _normalise_value(value)) for flag, value in pairwise([*tokens, ""]) if re.match("-[A-Za-z]", flag)}


def _normalise_value(token: str) -> str | float:
    """Ignore number formatting and Java package names. If `token` is the next flag, the value is empty."""
    try:
        return float(token)
    except ValueError:
        return "" if token.startswith("-") else token.rpartition(".")[2].lower()


def _is_equal_after_rounding(output: Table, source: Table) -> bool:
    is_different = abs(output.matrix - source.matrix) - 1e-12 * abs(source.matrix) > _ROUNDING_TOLERANCE
    return not is_different.sum() and np.array_equal(output.count_missing(), source.count_missing())
