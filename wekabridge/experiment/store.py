"""Access to a results directory. Every file is replaced atomically, so a killed process loses only unsaved runs."""

import json
import os
import threading
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from wekabridge import __version__
from wekabridge.arff.row_labels import read_labels_file
from wekabridge.clustering.clusterer import format_seeds, parse_seeds
from wekabridge.experiment.checksums import compute_checksum
from wekabridge.experiment.grouping import group_by_key
from wekabridge.experiment.locking import DirectoryLock
from wekabridge.experiment.migration import FORMAT_VERSION, migrate_manifest
from wekabridge.experiment.model import Case, Input, Members
from wekabridge.experiment.plan import Plan, Workload
from wekabridge.experiment.selection import Selection
from wekabridge.experiment.vectors import Vectors
from wekabridge.text import Documents
from wekabridge.utils.errors import ChangedWarning, InputError, WekabridgeError, WekaError, format_option
from wekabridge.utils.files import PathLike, get_labels_path, write_atomically, write_text
from wekabridge.utils.messages import emit_warning, log_note

MANIFEST_FILE = "manifest.json"
_READ_ERRORS = (OSError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile)


@contextmanager
def _wrap_read_errors(
    path: Path, hint: str = "Restore it, or run the experiment again in another directory."
) -> Iterator[Path]:
    try:
        yield path
    except WekabridgeError:
        raise
    except _READ_ERRORS as error:
        raise InputError(f"{path} is missing or damaged ({error}). {hint}") from error


# np.load parses each header with the ast module, which is not thread-safe in Python 3.11.
_NPZ_LOCK = threading.Lock()


class Store:
    def __init__(self, directory: PathLike, plan: Plan | None = None) -> None:
        """Open a results directory. It need not exist yet if `plan` is given, which also supplies custom measures."""
        self.directory = Path(directory).absolute()
        self.lock = DirectoryLock(self.directory / ".lock")
        self.source_cache: dict[str, Any] = {}  # by corpus name
        self.vectors_cache: dict[str, Vectors] = {}  # by weighting name
        self.members_cache: dict[str, Members] = {}  # by input name
        self._weighted_source_cache: dict[tuple[str, str | None], Any] = {}
        self._selection_cache: dict[tuple[str, str | None], Selection] = {}
        with _wrap_read_errors(self.directory / MANIFEST_FILE):
            self.plan = plan or Plan.from_json(self.read_manifest())

    @property
    def temp_parent(self) -> Path:
        """The directory for WEKA's temporary files. The system default may be too small for a matrix."""
        return Path(os.environ.get("TMPDIR") or self.directory)

    # The manifest

    def read_manifest(self) -> dict[str, Any]:
        if not (self.directory / MANIFEST_FILE).is_file():
            raise InputError(f"{self.directory} is not a results directory: it has no {MANIFEST_FILE}. Check the path.")
        with _wrap_read_errors(self.directory / MANIFEST_FILE) as path:
            manifest = json.loads(path.read_bytes())
            if manifest["format"] > FORMAT_VERSION:
                raise InputError(f"{self.directory} was written by a later wekabridge. Upgrade to open it.")
            return migrate_manifest(manifest, self.directory)

    def write_manifest(self, manifest: dict[str, Any]) -> None:
        write_text(self.directory / MANIFEST_FILE, json.dumps(manifest, indent=2) + "\n")

    @contextmanager
    def edit_manifest(self) -> Iterator[dict[str, Any]]:
        """Yield the manifest under the lock, and write it back on success."""
        with self.lock:
            manifest = self.read_manifest()
            yield manifest
            self.write_manifest(manifest)

    def update_manifest(self, **entries: Any) -> None:
        with self.edit_manifest() as manifest:
            manifest.update(entries)

    def record_weka_version(self, weka_version: str, java_version: str) -> None:
        """Record the versions. All runs in one directory must come from the same version of WEKA."""
        with self.edit_manifest() as manifest:
            versions = manifest["versions"]
            if versions["weka"] not in (None, weka_version):
                raise WekaError(
                    f"{self.directory} holds runs of WEKA {versions['weka']}, not {weka_version}. "
                    f"Set WEKA_JAR to that version, or give another {format_option('out')}."
                )
            versions.update(weka=weka_version, java=versions["java"] or java_version)

    def record_engine(self, work: Workload, engine: str | None) -> None:
        """Record the engine and the wekabridge release for the runs of `work`. Call it before they are saved."""
        with self.edit_manifest() as manifest:
            if __version__ not in manifest["versions"]["wekabridge"].split():
                manifest["versions"]["wekabridge"] += f" and {__version__}"
            for case, seeds in work:
                engine_by_seed = _get_engine_by_seed(manifest, case) | dict.fromkeys(seeds, engine or "python")
                seeds_by_engine = group_by_key(
                    (engine_by_seed[seed], seed) for seed in case.seeds if seed in engine_by_seed
                )
                manifest["engines"][case.name] = {name: format_seeds(group) for name, group in seeds_by_engine.items()}

    def read_engines(self) -> dict[Case, dict[int, str]]:
        """Return the engine of each stored run, by case and seed."""
        manifest, engines = self.read_manifest(), {}
        for case in self.plan.cases:
            missing = set(self.find_missing_seeds(case))
            engines[case] = {
                seed: engine for seed, engine in _get_engine_by_seed(manifest, case).items() if seed not in missing
            }
        return engines

    def read_failures(self) -> dict[Case, str]:
        messages = self.read_manifest().get("failures", {})
        return {
            case: messages[case.name]
            for case in self.plan.cases
            if case.name in messages and not self.is_case_complete(case)
        }

    # Corpora and inputs

    def get_source_path(self, corpus: str) -> Path:
        index = self.plan.corpora.index(self.plan.get_corpus(corpus))
        return self.directory / (f"documents-{index + 1}.npz" if index else "documents.npz")

    def has_valid_source(self, corpus: str) -> bool:
        with suppress(*_READ_ERRORS):
            return bool(self._read_source(corpus))
        return False

    def _read_source(self, corpus: str) -> Any:
        metadata = self.plan.get_corpus(corpus)
        with _wrap_read_errors(self.get_source_path(corpus)) as path:
            source = Documents.load(path) if metadata.weightings else Vectors.load(path)
            if source.fingerprint != metadata.hash:
                raise ValueError("it holds another corpus")
        return source

    def load_source(self, corpus: str) -> Any:
        """Return a corpus's `Documents` under its first weighting, or its `Vectors`."""
        if corpus not in self.source_cache:
            self.source_cache[corpus] = self._read_source(corpus)
        return self.source_cache[corpus]

    def get_vectors_path(self, weighting: str) -> Path:
        return self.directory / f"weighting-{self.plan.corpora[0].weighting_names.index(weighting) + 1}.npz"

    def _load_vectors(self, weighting: str) -> Vectors:
        """Return the vectors of a weighting. An experiment that has any has one corpus."""
        if weighting not in self.vectors_cache:
            with (
                _NPZ_LOCK,
                _wrap_read_errors(self.get_vectors_path(weighting), "Repeat the experiment's command.") as path,
            ):
                vectors = Vectors.load(path)
                if vectors.fingerprint != self.plan.corpora[0].named_weightings[weighting]:
                    raise ValueError("it holds other vectors")
            self.vectors_cache[weighting] = vectors
        return self.vectors_cache[weighting]

    def load_weighted_source(self, case: Case) -> Any:
        """Return the `Documents` of a case under its weighting, or its `Vectors`."""
        key = corpus, name = case.input.corpus, case.condition.weighting
        if not (weighting := self.plan.get_corpus(corpus).get_weighting(name)):
            return self._load_vectors(name) if name else self.load_source(corpus)
        if key not in self._weighted_source_cache:
            self._weighted_source_cache[key] = self.load_source(corpus).apply_weighting(weighting)
        return self._weighted_source_cache[key]

    def get_selection(self, case: Case) -> Selection:
        key = case.input.name, case.condition.weighting
        if key not in self._selection_cache:
            members = self.load_members(case.input)
            self._selection_cache[key] = Selection(
                self.load_weighted_source(case), members.terms, np.array(members.rows)
            )
        return self._selection_cache[key]

    def _get_members_path(self, input_: Input) -> Path:
        return self.directory / "queries" / f"{input_.name}.json"

    def load_members(self, input_: Input) -> Members:
        """Read an input's members from its file, or rebuild them if the file does not match the plan's digest."""
        if input_.name not in self.members_cache:
            path, members = self._get_members_path(input_), None
            with suppress(*_READ_ERRORS):
                members = Members(**json.loads(path.read_bytes()))
            if members is None or members.digest != input_.digest:
                stored, members = members, self._rebuild_members(input_)
                is_valid = members.digest == input_.digest if input_.digest else len(members.ids) == input_.documents
                if not is_valid:
                    raise InputError(f"{path} is missing or has been edited. Repeat the experiment's command.")
                if members != stored:
                    emit_warning(
                        f"{path} is missing or has been edited, so its documents were found again.", ChangedWarning
                    )
            self.members_cache[input_.name] = members
        return self.members_cache[input_.name]

    def _rebuild_members(self, input_: Input) -> Members:
        """Derive an input's members from a given file's labels, or else from the stored corpus."""
        if self.plan.settings.method == "given":
            ids, labels = read_labels_file(get_labels_path(self.directory / "arff" / f"{input_.name}.arff")) or ([], [])
            return Members(ids, labels if input_.classes else None)
        source, random_state = self.load_source(input_.corpus), self.plan.settings.random_state
        if input_.sample:
            return Selection.from_sample(source, input_.sample, input_.documents, random_state).members
        return Selection.from_terms(source, list(input_.terms) if input_.terms else None, random_state).members

    def save_members(self) -> None:
        for input_ in self.plan.inputs:
            path, text = self._get_members_path(input_), self.load_members(input_).to_json()
            if not path.exists() or path.read_bytes() != text.encode():
                write_text(path, text)

    # Matrices

    def get_arff_path(self, case: Case) -> Path:
        return self.directory / "arff" / f"{case.data_name}.arff"

    def validate_checksum(self, case: Case) -> None:
        """Check the case's ARFF file. A batch's files are copied between machines, and the Explorer rounds on save."""
        path, expected = self.get_arff_path(case), self.read_manifest().get("inputs", {}).get(case.data_name)
        if expected and not (path.exists() and compute_checksum(path) == expected):
            raise InputError(f"{path} is missing or has been edited. Restore it, or repeat the batch command.")

    def get_matrix_path(self, case: Case) -> Path:
        return self.directory / "matrices" / f"{case.matrix_name}.npz"

    def needs_matrix_scores(self, case: Case) -> bool:
        return self.plan.has_matrices and not self.get_matrix_path(case).exists()

    def load_matrix_scores(self, case: Case) -> dict[str, Any]:
        """Return {} if none are stored."""
        arrays = self._load_arrays(self.get_matrix_path(case), "scores")
        return json.loads(arrays[0].item()) if arrays else {}

    def load_matrix_preview(self, case: Case) -> np.ndarray:
        """Return the first rows and columns, which the shuffle makes a random sample. Empty if none are stored."""
        return next(iter(self._load_arrays(self.get_matrix_path(case), "corner")), np.empty((0, 0)))

    def save_matrix(self, case: Case, scores: dict[str, Any], preview: np.ndarray) -> None:
        self._save_arrays(self.get_matrix_path(case), scores=np.array(json.dumps(scores)), corner=preview)

    def get_embedding_path(self, case: Case) -> Path:
        return self.directory / "eigenvectors" / f"{case.data_name}.npz"

    def load_embedding(self, case: Case) -> np.ndarray | None:
        return next(iter(self._load_arrays(self.get_embedding_path(case), "points")), None)

    def add_embedding(self, case: Case, points: np.ndarray) -> np.ndarray:
        """Store `points` and return them, or return those that another process has stored first.

        Eigenvectors can differ between machines, and all runs of a case must cluster the same points.
        """
        with self.lock:
            if (stored := self.load_embedding(case)) is None:
                self._save_arrays(self.get_embedding_path(case), points=points)
        return points if stored is None else stored

    # Runs

    def get_assignments_path(self, case: Case) -> Path:
        return self.directory / "assignments" / f"{case.name}.npz"

    def find_missing_seeds(self, case: Case) -> list[int]:
        arrays = self._load_arrays(self.get_assignments_path(case), "seeds")
        stored_seeds = set(arrays[0].tolist() if arrays else ())
        return [seed for seed in case.seeds if seed not in stored_seeds]

    def load_assignments(self, case: Case) -> dict[int, np.ndarray]:
        """Return the finished runs by seed, in the order of the plan's seeds."""
        if not (arrays := self._load_arrays(self.get_assignments_path(case), "seeds", "clusters")):
            return {}
        with _wrap_read_errors(self.get_assignments_path(case)):
            clusters = arrays[1].astype(np.int32).reshape(len(arrays[0]), case.input.documents)
        return dict(zip(arrays[0].tolist(), clusters, strict=True))

    def add_assignments(self, case: Case, runs: dict[int, np.ndarray]) -> None:
        if not runs:
            return
        with self.lock:
            runs = runs | self.load_assignments(case)
            seeds = [seed for seed in case.seeds if seed in runs]
            clusters = np.array([runs[seed] for seed in seeds])
            dtype = np.promote_types(*map(np.min_scalar_type, (clusters.min(), clusters.max())))
            self._save_arrays(self.get_assignments_path(case), seeds=np.array(seeds), clusters=clusters.astype(dtype))

    def is_case_complete(self, case: Case) -> bool:
        return not (self.needs_matrix_scores(case) or self.find_missing_seeds(case))

    def is_complete(self) -> bool:
        return all(map(self.is_case_complete, self.plan.cases))

    # Invalid files

    def quarantine_derived_files(self) -> None:
        """Rename every file that was derived from the stored runs, after a failed verification."""
        self.update_manifest(complete=False)
        for name in ("runs.csv", "spread.csv", "summary.csv", "report.html", "tables", "figures"):
            if (self.directory / name).exists():
                (self.directory / name).replace(self.directory / f"{name}.refuted")

    def quarantine_damaged_files(self, cases: Sequence[Case]) -> None:
        """Rename the files that are truncated or have the wrong stamp, so that their content is recomputed."""
        for case in cases:
            for path, load in (
                (self.get_assignments_path(case), self.load_assignments),
                (self.get_matrix_path(case), self.load_matrix_preview),
                (self.get_embedding_path(case), self.load_embedding),
            ):
                try:
                    load(case)
                except WekabridgeError:
                    self._quarantine_file(path, "is damaged, or belongs to another matrix")

    def quarantine_duplicate_files(self) -> None:
        """Format 1 has no stamps, so only identical content shows that a file was copied over another."""
        cases = () if self._experiment_stamp else self.plan.cases
        paths_by_checksum = group_by_key(
            (compute_checksum(path), path)
            for case in cases
            if (path := self.get_assignments_path(case)).exists() and (not case.measure or case.measure.is_built_in)
        )
        for paths in paths_by_checksum.values():
            for path in paths if len(paths) > 1 else ():
                self._quarantine_file(path, "is the same as another file, and may be a copy of it")

    def _quarantine_file(self, path: Path, reason: str) -> None:
        with self.lock, suppress(FileNotFoundError):
            path.replace(path.with_suffix(".damaged"))
            log_note(f"{path} {reason}, and has been set aside. What it held has to be made again.")

    # Stamped .npz files

    @cached_property
    def _experiment_stamp(self) -> str:
        return self.read_manifest()["stamp"]

    def _get_file_stamp(self, path: Path) -> str:
        """A stamp binds a file to its name and its experiment, so that a copy over another file is detected."""
        return f"{path.stem} {self._experiment_stamp}"

    def _load_arrays(self, path: Path, *names: str) -> list[np.ndarray]:
        if not path.exists():
            return []
        hint = f"Resume the experiment with {format_option('out', self.directory)} to recompute it."
        # Opened here, because NumPy does not close a damaged file.
        with _NPZ_LOCK, _wrap_read_errors(path, hint), path.open("rb") as file, np.load(file) as archive:
            if (self._experiment_stamp or "stamp" in archive) and archive["stamp"].item() != self._get_file_stamp(path):
                raise ValueError("it belongs to another matrix")
            return [archive[name] for name in names]

    def _save_arrays(self, path: Path, **arrays: Any) -> None:
        with write_atomically(path) as temp_path, temp_path.open("wb") as file:
            np.savez(file, stamp=np.array(self._get_file_stamp(path)), **arrays)


def _get_engine_by_seed(manifest: dict[str, Any], case: Case) -> dict[int, str]:
    seeds_by_engine = manifest["engines"].get(case.name, {})
    return {seed: engine for engine, seeds in seeds_by_engine.items() for seed in parse_seeds(seeds)}
