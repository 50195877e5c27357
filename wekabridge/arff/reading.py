"""Read ARFF files as WEKA does: in Python for the common syntax, and with WEKA's loader otherwise."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

import numpy as np

from wekabridge.arff import dates
from wekabridge.arff.header import parse_header, split_header
from wekabridge.arff.lines import read_text_blocks
from wekabridge.arff.quoting import UnsupportedSyntaxError
from wekabridge.arff.rows import RowBlock, RowParser
from wekabridge.arff.table import Attribute, Table
from wekabridge.utils.errors import InputError, ResourceError, WekabridgeError, select_wording
from wekabridge.utils.files import PathLike, use_temp_directory
from wekabridge.utils.messages import mute_messages
from wekabridge.utils.threads import map_in_threads

_BLOCKS_PER_BATCH = 16
_MAX_RELATIONAL_DEPTH = 50
_RELATIONAL_BOUNDARY = re.compile(r"^[ \t]*@(?:(end)\s|attribute\s.*\srelational\b)", re.M | re.I)


def read_arff(path: PathLike, encoding: str | None = None) -> Table:
    """Read an ARFF file with the same values as WEKA's loader.

    Ordinary files need no Java. WEKA's own loader reads the unusual ones, such as those with relational attributes,
    tabs between values, or comments at the end of a row.

    Args:
        path: The file, which may be gzipped.
        encoding: The text's encoding, such as "cp1251". It is required only if the text is not Unicode.

    Returns:
        The header, rows and row weights.

    Raises:
        InputError: The file is missing or malformed.

    Examples:
        >>> table = wb.read_arff("arff/points.arff")
        >>> table
        <Table 'points': 12 rows; attributes: 2 numeric, 1 nominal>
        >>> table.column("x")[:3]
        [2.41, 4.78, 3.49]
    """
    try:
        return read_without_weka(path, encoding)
    except UnsupportedSyntaxError:
        return read_with_weka(path, encoding=encoding)


def read_attributes(path: PathLike) -> list[Attribute]:
    """Read the attributes of an ARFF file, without its rows.

    Args:
        path: The file, which may be gzipped.

    Returns:
        An `Attribute` for each column.

    Examples:
        >>> from wekabridge.arff import read_attributes
        >>> [(attribute.name, attribute.kind) for attribute in read_attributes("arff/points.arff")]
        [('x', 'numeric'), ('y', 'numeric'), ('kind', 'nominal')]
    """
    return read_header(path)[1]


def read_header(path: PathLike, encoding: str | None = None) -> tuple[str, list[Attribute]]:
    """Read the relation name and the attributes, without the rows."""
    try:
        with closing(read_text_blocks(path, encoding)) as blocks:
            return parse_header(split_header(blocks)[0])
    except UnsupportedSyntaxError:
        header = read_with_weka(path, include_rows=False, encoding=encoding)
        return header.relation, header.attributes


def read_without_weka(path: PathLike, encoding: str | None = None) -> Table:
    [table] = read_arff_batches(path, encoding, single_batch=True)
    return table


def read_arff_batches(path: PathLike, encoding: str | None = None, single_batch: bool = False) -> Iterator[Table]:
    """Yield the rows as one or more tables. Raise UnsupportedSyntaxError where WEKA might parse them differently."""
    try:
        with closing(read_text_blocks(path, encoding)) as blocks:
            header, body = split_header(blocks)
            relation, attributes = parse_header(header)
            encoders = {
                index: _ValueEncoder(attribute)
                for index, attribute in enumerate(attributes)
                if attribute.kind != "numeric"
            }
            row_blocks = _parse_body(body, attributes, encoders)
            batch = list(islice(row_blocks, None if single_batch else _BLOCKS_PER_BATCH))
            while True:
                yield _build_table(relation, attributes, batch, list(encoders.values()))
                for encoder in encoders.values():
                    encoder.reset_codes()
                if not (batch := list(islice(row_blocks, _BLOCKS_PER_BATCH))):
                    return
    except WekabridgeError:
        raise
    except (ValueError, OverflowError) as error:
        raise UnsupportedSyntaxError(str(error)) from error


class _ValueEncoder(dict[str | None, float]):
    """Map the values of a nominal, string or date attribute to WEKA's numbers. The first key, None, maps to NaN."""

    def __init__(self, attribute: Attribute) -> None:
        super().__init__(zip((None, *attribute.values), (np.nan, *range(len(attribute.values))), strict=True))
        self.attribute = attribute

    def __missing__(self, text: str) -> float:
        if self.attribute.kind == "string":
            return self.setdefault(text, len(self) - 1)
        if codec := dates.get_codec(self.attribute.date_format):
            return self.setdefault(text, codec.parse_date(text))
        raise UnsupportedSyntaxError(text)

    def reset_codes(self) -> None:
        """Release a batch's values. Keep the first string, since it is the value that a sparse row omits."""
        if self.attribute.kind != "nominal":
            retained = list(islice(self.items(), 2))
            self.clear()
            self.update(retained)


def _parse_body(
    body: Iterator[str], attributes: Sequence[Attribute], encoders: dict[int, _ValueEncoder]
) -> Iterator[RowBlock]:
    """Parse the text blocks on threads, and encode their non-numeric cells in file order."""
    parser = RowParser(attributes)
    while batch := list(islice(body, _BLOCKS_PER_BATCH)):
        for block in filter(None, map_in_threads(parser.parse_block, batch)):
            codes = [encoders[column][text] for column, text in zip(block.text_columns, block.texts, strict=True)]
            block.numbers.flat[block.text_indices] = codes
            yield block._replace(text_columns=[], texts=[])


def _build_table(
    relation: str, attributes: list[Attribute], blocks: list[RowBlock], encoders: list[_ValueEncoder]
) -> Table:
    pools: dict[str, Any] = {
        encoder.attribute.name: list(encoder)[1:] for encoder in encoders if encoder.attribute.kind == "string"
    }
    weights = np.array([weight for block in blocks for weight in block.weights])
    if all(block.column_indices is None for block in blocks):
        matrix = np.concatenate([block.numbers for block in blocks] or [np.empty((0, len(attributes)))])
        return Table(relation, attributes, matrix, weights, pools)
    arrays = [np.concatenate(parts) for parts in zip(*map(_get_sparse_arrays, blocks), strict=True)]
    return _build_sparse_table(relation, attributes, arrays, weights, pools)


def _get_sparse_arrays(block: RowBlock) -> tuple[Any, ...]:
    """Return the stored values, their column indices, the length of each row, and whether each row is dense."""
    if block.column_indices is not None:
        return block.numbers, block.column_indices, block.row_lengths, block.is_dense or [False] * len(block.weights)
    is_stored = block.numbers != 0
    return block.numbers[is_stored], np.nonzero(is_stored)[1], is_stored.sum(axis=1), [True] * len(is_stored)


def _build_sparse_table(
    relation: str, attributes: list[Attribute], arrays: Sequence[np.ndarray], weights: np.ndarray, pools: dict[str, Any]
) -> Table:
    from scipy.sparse import csr_array

    numbers, column_indices, row_lengths, is_dense = arrays
    index_dtype = np.int32 if len(numbers) < 2**31 else np.int64  # scikit-learn rejects 64-bit indices.
    row_offsets = np.concatenate([[0], np.cumsum(row_lengths)]).astype(index_dtype)
    matrix = csr_array((numbers, column_indices.astype(index_dtype), row_offsets), (len(row_lengths), len(attributes)))
    matrix.eliminate_zeros()
    # An omitted string or bag has index 0, so no pool may be empty.
    pools = {
        attribute.name: pools[attribute.name] or [_create_empty_value(attribute)]
        for attribute in attributes
        if attribute.name in pools
    }
    return Table(relation, attributes, matrix, weights, pools, is_dense if is_dense.any() else None)


def _create_empty_value(attribute: Attribute) -> str | Table:
    if attribute.kind == "string":
        return ""
    pools = {child.name: () for child in attribute.children if child.kind in ("string", "relational")}
    return Table(attribute.name, attribute.children, np.empty((0, len(attribute.children))), pools=pools)


def read_with_weka(path: PathLike, include_rows: bool = True, encoding: str | None = None) -> Table:
    from wekabridge.java import bridge
    from wekabridge.utils.resources import get_available_memory

    depth = 0
    with use_temp_directory() as directory:
        # WEKA reads a UTF-8 copy, since it supports neither a byte-order mark nor a second encoding.
        copy_path = directory / "copy.arff"
        with copy_path.open("wb") as file, mute_messages():
            for block in read_text_blocks(path, encoding):
                if not file.tell() and not block.lstrip().startswith(("@", "%")):
                    break
                if not file.tell() and re.search(r"^@(inputs|outputs?)\s", block, re.M | re.I):
                    raise InputError(
                        f"{path} is in KEEL format, which is not supported. To convert it to ARFF, remove its @inputs "
                        "and @outputs lines, and replace <null> with ?."
                    )
                for is_end in _RELATIONAL_BOUNDARY.findall(block) if "@" in block else ():
                    if (depth := depth + (-1 if is_end else 1)) > _MAX_RELATIONAL_DEPTH:
                        raise ResourceError(f"{path} nests relational attributes over {_MAX_RELATIONAL_DEPTH} deep.")
                file.write(block.encode())
        if not (size := copy_path.stat().st_size):
            raise InputError(
                f"{path}, line 1: this is not ARFF, which begins with @relation. "
                f"Use {select_wording(shell='`wekabridge convert`', python='`convert`')} to convert a table to ARFF.",
                line=1,
            )
        heap = min(12 * size, get_available_memory())
        return convert_weka_table(
            bridge.run_task("arff_loader.load_arff", str(copy_path), os.fspath(path), include_rows, heap=heap)
        )


def _convert_weka_attribute(fields: Sequence[Any]) -> Attribute:
    attribute = Attribute(*fields)
    return attribute._replace(children=tuple(map(_convert_weka_attribute, attribute.children)))


def convert_weka_table(loaded: dict[str, Any]) -> Table:
    attributes = list(map(_convert_weka_attribute, loaded["attributes"]))
    pools = loaded["strings"] | {name: list(map(convert_weka_table, bags)) for name, bags in loaded["bags"].items()}
    if loaded["columns"] is None:
        matrix = loaded["numbers"].reshape(-1, len(attributes))
        return Table(loaded["relation"], attributes, matrix, loaded["weights"], pools)
    arrays = loaded["numbers"], loaded["columns"], loaded["lengths"], loaded["is_dense"]
    return _build_sparse_table(loaded["relation"], attributes, arrays, loaded["weights"], pools)
