"""User-supplied vectors, such as embeddings or BM25 weights, as an alternative to a corpus."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix, issparse

from wekabridge.arff import Table
from wekabridge.datasets.dataset import Dataset
from wekabridge.datasets.label_lists import is_frame
from wekabridge.datasets.loading import load_dataset
from wekabridge.datasets.options import FEATURES, ColumnRoles, Labels
from wekabridge.tables import TableOptions
from wekabridge.tables.options import Columns
from wekabridge.utils.errors import InputError, LeftOutWarning, ParameterError, format_option
from wekabridge.utils.files import PathLike, write_atomically
from wekabridge.utils.messages import emit_warning, format_count


def is_array(source: Any) -> bool:
    if isinstance(source, str | os.PathLike):
        return Path(source).suffix.lower() in (".npy", ".npz")
    return issparse(source) or (isinstance(source, np.ndarray) and source.dtype.kind in "biuf")


class Vectors:
    """Documents that are already vectors, such as embeddings, for `run` and `write_batch`.

    Pass them as the corpus, or as a `weighting` of a corpus of the same documents. They have no terms to query, so the
    inputs are samples or all rows. Rows of zeros, and unlabelled rows of labelled data, are excluded with a warning.

    Args:
        X: One row for each document: an array, a SciPy sparse matrix or a data frame, or the path of a numeric table,
            an ARFF file, a .npy file or SciPy's .npz file.
        labels: Each row's class, as a sequence, a mapping from id to label, or a file. A table may contain them itself.
        ids: Each row's id, for an array. By default, they come from a table's id column or are numbered from 1.
        name: The name of these vectors in the tables and the report.
        class_attribute: The table's column of classes, or "none". By default, it is inferred.
        label_column: The column of `labels` that contains the labels.
        id_column: The column of row ids, or "none".
        match_by: How `labels` are matched to rows: "id" or "position".
        exact_labels: Keep labels such as Sport and sport distinct.
        several_labels: What to do with a row that has several labels: "first", "combine" or "skip".
        ignore: Columns to exclude, by name or as a range such as "1-3".
        keep: Columns to use as features, even if they appear to be ids, classes or text.
        table_options: How to read a table. By default, the format is inferred.

    Examples:
        >>> X = np.array([[9, 1], [8, 2], [7, 1], [1, 9], [2, 8], [1, 7]])
        >>> vectors = wb.Vectors(X, labels=["a", "a", "a", "b", "b", "b"], name="embeddings")
        >>> vectors
        <Vectors 'embeddings': 6 rows of 2 numbers, with 2 classes>
        >>> wb.run(vectors, measures="cosine", seeds=2, engine="fast").runs["purity"].to_list()
        [1.0, 1.0]
    """

    def __init__(
        self,
        X: Any,
        labels: Labels | None = None,
        *,
        ids: Iterable[object] | None = None,
        name: str | None = None,
        class_attribute: str | None = None,
        label_column: str | None = None,
        id_column: str | None = None,
        match_by: str | None = None,
        exact_labels: bool = False,
        several_labels: str | None = None,
        ignore: Columns | None = None,
        keep: Columns | None = None,
        table_options: TableOptions | None = None,
    ) -> None:
        roles = effective_roles = ColumnRoles.from_arguments(locals())
        if is_array(X) or not (isinstance(X, str | os.PathLike | Table) or is_frame(X)):
            roles.check_applicable(vars(roles).keys() - {"class_attribute", "id_column", "ignore", "keep"}, "an array")
            X = X if isinstance(X, str | os.PathLike) else _validate_matrix(X)
            effective_roles = replace(roles, keep="first-last")
        elif ids is not None:
            raise ParameterError(
                f"{format_option('ids')} does not apply to a table. "
                f"Name its id column with {format_option('id_column')}.",
                parameter="ids",
            )
        self._initialize(load_dataset(X, table_options, effective_roles, FEATURES), roles, name)

    @classmethod
    def from_dataset(cls, dataset: Dataset, roles: ColumnRoles) -> Self:
        vectors = cls.__new__(cls)
        vectors._initialize(dataset, roles, None)
        return vectors

    @classmethod
    def from_rows(cls, weights: Any, ids: list[str], labels: list[str] | None) -> Self:
        # Wrap rows that are already validated.
        vectors = cls.__new__(cls)
        vars(vectors).update(name="vectors", weights=weights, ids=ids, labels=labels, source_ids=ids, match_by="id")
        return vectors

    def _initialize(self, dataset: Dataset, roles: ColumnRoles, name: str | None) -> None:
        path = dataset.get_source().path
        self.name = name or (path.name.split(".")[0] if path else "vectors")
        labels_name = Path(roles.labels).name if isinstance(roles.labels, str | os.PathLike) else None
        specified = roles.get_specified() | {"labels": labels_name, "ids": None} | dataset.options.get_specified()
        self.reading = {key: value for key, value in specified.items() if value is not None}
        matrix, ids, labels = _get_numeric_matrix(dataset.get_features()), dataset.ids, dataset.labels
        is_zero = np.asarray((matrix != 0).sum(axis=1)).ravel() == 0
        is_unlabelled = np.array([label is None for label in labels or ids]) & ~is_zero
        excluded_counts = {"vectors of zeros": int(is_zero.sum()), "vectors with no label": int(is_unlabelled.sum())}
        self.left_out = {reason: count for reason, count in excluded_counts.items() if count}
        valid_rows = np.flatnonzero(~(is_zero | is_unlabelled)).tolist()
        if len(valid_rows) < 2:
            raise InputError(
                f"{self.name} has {format_count(len(valid_rows), 'usable vector')}, but an experiment needs 2."
            )
        for reason, count in self.left_out.items():
            emit_warning(f"Left out of {self.name}: {reason}: {count:,}.", LeftOutWarning)
        self.source_ids = ids  # including the rows that are left out
        # How to match the rows to a corpus's documents. None if the source has ids that cannot be used.
        has_invalid_ids = "an id" in dataset.excluded.values() or dataset.get_source().reordered_by
        self.match_by = "id" if dataset.source_ids else None if has_invalid_ids else "position"
        self.weights = matrix[valid_rows]
        self.ids = [ids[row] for row in valid_rows]
        self.labels = None if labels is None else [str(labels[row]) for row in valid_rows]

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        classes = format_count(len(self.classes), "class", "classes") if self.labels else "no labels"
        return f"<Vectors {self.name!r}: {len(self):,} rows of {self.weights.shape[1]:,} numbers, with {classes}>"

    @cached_property
    def classes(self) -> list[str]:
        return sorted(set(self.labels or ()))

    def _to_arrays(self) -> dict[str, np.ndarray]:
        metadata = {"ids": self.ids, "labels": self.labels, "shape": self.weights.shape}
        arrays = {"about": np.frombuffer(json.dumps(metadata).encode(), np.uint8)}
        if not issparse(self.weights):
            return arrays | {"data": self.weights}
        index_arrays = {name: getattr(self.weights, name).astype(np.int64) for name in ("indices", "indptr")}
        return arrays | {"data": self.weights.data} | index_arrays

    @cached_property
    def fingerprint(self) -> str:
        # The SHA-256 hash of the ids, labels and values.
        digest = hashlib.sha256()
        for array in self._to_arrays().values():
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def save(self, path: PathLike) -> None:
        arrays: dict[str, Any] = self._to_arrays()
        with write_atomically(path) as temp_path, temp_path.open("wb") as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        # Read a file that `save` wrote.
        with np.load(path) as archive:
            metadata, data = json.loads(archive["about"].tobytes()), archive["data"]
            is_sparse = "indices" in archive
            weights = (
                csr_matrix((data, archive["indices"], archive["indptr"]), metadata["shape"]) if is_sparse else data
            )
        return cls.from_rows(weights, metadata["ids"], metadata["labels"])


def _get_numeric_matrix(features: Table) -> Any:
    for attribute in features.attributes:
        if attribute.kind != "numeric":
            raise InputError(
                f"Vectors must be numeric, but the column {attribute.name!r} is {attribute.kind}. Exclude it with "
                f"{format_option('ignore', [attribute.name])}, or name it with "
                f"{format_option('class_attribute', attribute.name)}."
            )
    if (features.weights != 1).any():
        raise InputError("The rows have instance weights, which the measures do not support. Remove the weights.")
    return _validate_matrix(features.matrix)


def _validate_matrix(X: Any) -> Any:
    """Return a float64 copy, so that the caller's later changes to `X` cannot affect an experiment."""
    try:
        matrix = X if issparse(X) else np.ma.filled(X.astype(float), np.nan) if np.ma.isMA(X) else np.asarray(X)
        if matrix.dtype.kind not in "biuf" or matrix.ndim != 2 or not all(matrix.shape):
            raise ValueError(f"got {matrix.dtype} values of shape {matrix.shape}")
    except (TypeError, ValueError) as error:
        raise InputError(f"Vectors must be rows of numbers, all of the same length: {error}.", parameter="X") from None
    if issparse(matrix):
        matrix = csr_matrix(matrix, dtype=float, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    else:
        matrix = matrix.astype(float, order="C")
    if not np.isfinite(matrix.data if issparse(matrix) else matrix).all():
        row = np.flatnonzero(~np.isfinite(np.asarray(abs(matrix).sum(axis=1)).ravel()))[0]
        raise InputError(
            f"Vector {row + 1:,} has a missing or infinite value. Replace the value, or remove the row.", parameter="X"
        )
    return matrix
