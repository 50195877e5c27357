"""Write ARFF files that WEKA reads with the same values."""

import gzip
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wekabridge.arff import dates
from wekabridge.arff.encoders import to_exact_floats
from wekabridge.arff.formatting import CellFormatter, FormatOptions, format_in_blocks
from wekabridge.arff.quoting import quote_value, quote_values
from wekabridge.arff.sources import InMemoryData, as_table, encode_class_column
from wekabridge.arff.table import Attribute, Table
from wekabridge.java.date_patterns import has_zone
from wekabridge.utils.errors import InputError, ParameterError
from wekabridge.utils.files import PathLike, write_atomically


def write_arff(
    path: PathLike,
    data: InMemoryData,
    *,
    relation: str | None = None,
    names: Sequence[str] | None = None,
    nominal: str | Iterable[str] = (),
    class_attribute: str | None = None,
    labels: Sequence[object] | ArrayLike | None = None,
    weights: ArrayLike | None = None,
    sparse: bool | None = None,
    comment: str = "",
) -> None:
    """Write data in memory as an ARFF file that WEKA reads with the same values.

    Numbers keep every digit, and null and NaN are missing. Unlike `convert`, this function infers no types from text:

    | A column of | Becomes |
    |---|---|
    | Integers, floats or decimals | numeric |
    | Booleans, enums or categories | nominal |
    | Dates and datetimes | date, in UTC if they have a zone |
    | Lists of structs | relational |
    | Text, times of day or mixed objects | string |

    Args:
        path: The output file, which is UTF-8, and compressed if its name ends in .gz. It replaces an existing file
            only when it is complete.
        data: A `Table`, an ndarray, a SciPy sparse matrix, a Polars or pandas frame, a dict of columns, or a
            liac-arff dict. A named pandas index is written as a column.
        relation: The relation name.
        names: The name of each column. A matrix's columns are otherwise x1, x2 and so on.
        nominal: The columns to make nominal, with sorted labels.
        class_attribute: The column to put last, which becomes nominal if it is text. With `labels`, the name of the
            new attribute.
        labels: One label per row, appended as a nominal attribute named `class_attribute` or "class".
        weights: One weight per row.
        sparse: Whether rows are written in the sparse format. By default they are as in `data`.
        comment: A comment that ends the header.

    Raises:
        InputError: ARFF cannot represent the data exactly, as with an integer that a float would round.

    Examples:
        >>> wb.write_arff("pair.arff", np.array([[1e-9, 2], [3, np.nan]]), names=["x", "y"], labels=["near", "far"])
        >>> wb.read_arff("pair.arff").to_polars().rows()
        [(1e-09, 2.0, 'near'), (3.0, None, 'far')]
    """
    table = as_table(
        data,
        relation=relation,
        names=names,
        nominal=nominal,
        class_attribute=class_attribute,
        labels=labels,
        weights=weights,
        sparse=sparse,
    )
    _write_file(path, table.relation, table.attributes, _format_body(table), comment)


def write_arff_batches(path: PathLike, batches: Iterator[Table], comment: str = "") -> None:
    """Stream one or more tables with the same attributes to one file."""
    first_batch = next(batches)

    def format_batches() -> Iterator[str]:
        with ThreadPoolExecutor(1) as executor:  # Format one batch while the next is produced.
            current = executor.submit(list, _format_body(first_batch))
            for batch in batches:
                previous, current = current, executor.submit(list, _format_body(batch))
                yield from previous.result()
            yield from current.result()

    _write_file(path, first_batch.relation, first_batch.attributes, format_batches(), comment)


def write_numeric_blocks(
    path: PathLike,
    blocks: Iterable[np.ndarray],
    names: Sequence[str],
    relation: str,
    labels: Sequence[str] | None = None,
) -> None:
    """Stream a dense matrix that does not fit in memory to an ARFF file.

    Args:
        path: The output file, which is compressed if its name ends in .gz.
        blocks: Two-dimensional arrays of consecutive rows.
        names: The name of each column.
        relation: The relation name.
        labels: One label per row, appended as a nominal class attribute.

    Examples:
        >>> from wekabridge.arff import write_numeric_blocks
        >>> blocks = (np.full((2, 3), value) for value in range(5))
        >>> write_numeric_blocks("blocks.arff", blocks, ["a", "b", "c"], "blocks")
        >>> wb.read_arff("blocks.arff")
        <Table 'blocks': 10 rows; attributes: 3 numeric>
    """
    attributes = [Attribute(str(name)) for name in names]
    if class_column := None if labels is None else encode_class_column(labels, names):
        attributes.append(class_column.attribute)

    def format_blocks() -> Iterator[str]:
        row_count = 0
        for block in blocks:
            matrix = to_exact_floats(block, "matrix")
            if matrix.shape[1:] != (len(names),):
                raise ParameterError(
                    f"There are {len(names):,} names for a block of shape {matrix.shape}.", parameter="names"
                )
            row_count += len(matrix)
            if class_column:
                if row_count > len(class_column.numbers):
                    break
                matrix = np.column_stack([matrix, class_column.numbers[row_count - len(matrix) : row_count]])
            yield from _format_body(Table(relation, attributes, matrix))
        if class_column and row_count != len(class_column.numbers):
            raise ParameterError(
                f"The {len(class_column.numbers):,} labels do not match the row count. Give one label per row.",
                parameter="labels",
            )

    _write_file(path, relation, attributes, format_blocks())


def _write_file(
    path: PathLike, relation: str, attributes: Sequence[Attribute], body: Iterable[str], comment: str = ""
) -> None:
    comment_lines = "".join(f"% {line}\n" for line in comment.splitlines())
    header = f"@relation {quote_value(relation)}\n\n{_format_attributes(attributes)}\n{comment_lines}@data\n"
    blocks = map(str.encode, chain([header], body))
    try:
        with write_atomically(path) as temp_path, temp_path.open("wb") as file:
            if Path(path).suffix.lower() == ".gz":
                # Omit the file name and the modification time, so that the output is reproducible.
                with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as gzip_file:
                    gzip_file.writelines(blocks)
            else:
                file.writelines(blocks)
    except UnicodeEncodeError as error:
        excerpt = error.object[max(error.start - 20, 0) : error.end + 20]
        raise InputError(
            f"The text {excerpt!a} contains an unpaired surrogate. Decode its source with the correct encoding."
        ) from None


def _format_attributes(attributes: Sequence[Attribute]) -> str:
    if not attributes:
        raise InputError("The data has no columns, but an ARFF file requires at least one.")
    _validate_unique([attribute.name for attribute in attributes], "The column name")
    lines = []
    for attribute in attributes:
        name, kind = quote_value(attribute.name), str(attribute.kind)
        if kind == "nominal":
            _validate_unique(attribute.values, f"In {attribute.name!r}, the label")
            kind = "{" + ",".join(map(quote_value, attribute.values)) + "}"
        elif kind == "date":
            kind = f'date "{_get_date_format(attribute)}"'
        weight = "" if attribute.weight == 1 else f" {{{attribute.weight}}}"
        lines.append(f"@attribute {name} {kind}{weight}\n")
        if kind == "relational":
            lines.append(f"{_format_attributes(attribute.children)}@end {name}\n")
    return "".join(lines)


def _validate_unique(texts: Sequence[str], description: str) -> None:
    if len(set(texts)) < len(texts):
        raise InputError(f"{description} {Counter(texts).most_common(1)[0][0]!r} occurs twice. Rename one of them.")


def _get_date_format(attribute: Attribute) -> str:
    """Return the pattern of `attribute` if it has a codec, or else a lossless ISO 8601 pattern."""
    if dates.get_codec(attribute.date_format):
        return attribute.date_format
    return dates.ISO_ZONED if has_zone(attribute.date_format) else dates.ISO_MILLISECONDS


_ARFF_OPTIONS = FormatOptions(",", "?", quote_values, _get_date_format, lambda bag: "".join(_format_body(bag))[:-1])


def _format_body(table: Table) -> Iterator[str]:
    formatter = CellFormatter(table, _ARFF_OPTIONS)
    # The columns that sparse rows never omit. WEKA reads an omitted string as the attribute's first string, and other
    # readers need an explicit class.
    is_explicit = ~formatter.is_numeric & ~formatter.is_nominal
    is_explicit[-1] = not formatter.is_numeric[-1]
    index_prefixes = np.array([f"{index} " for index in range(len(is_explicit) if table.sparse else 0)], dtype=object)

    def format_block(rows: slice) -> str:
        block, weights = table.matrix[rows], table.weights[rows]
        if table.sparse:
            lines = _format_sparse_lines(formatter, block, np.flatnonzero(is_explicit), index_prefixes)
            for row in () if table.dense_rows is None else np.flatnonzero(table.dense_rows[rows]).tolist():
                lines[row] = formatter.format_lines(block[[row]].toarray())[0]
        elif (weights == 1).all():
            return formatter.format_rows(block)
        else:
            lines = formatter.format_lines(block)
        for row in np.flatnonzero(weights != 1).tolist():
            lines[row] += f",{{{float(weights[row])}}}"
        return "\n".join([*lines, ""])

    yield from format_in_blocks(format_block, len(table), table.matrix.size)


def _format_sparse_lines(
    formatter: CellFormatter, block: Any, explicit_columns: np.ndarray, index_prefixes: np.ndarray
) -> list[str]:
    from scipy.sparse import coo_array

    entries, rows = block.tocoo(), np.arange(block.shape[0])
    is_nonzero = entries.data != 0
    row_indices = np.concatenate([entries.row[is_nonzero], np.repeat(rows, len(explicit_columns))])
    column_indices = np.concatenate([entries.col[is_nonzero], np.tile(explicit_columns, len(rows))])
    values = np.concatenate([entries.data[is_nonzero], np.zeros(len(rows) * len(explicit_columns))])
    block = coo_array((values, (row_indices, column_indices)), block.shape).tocsr()  # Sorts, and sums duplicates.
    cells = formatter.format_cells(block.data, block.indices)
    pairs = (index_prefixes[block.indices] + (cells.to_numpy() if formatter.uses_polars else cells)).tolist()
    return ["{" + ",".join(pairs[start:end]) + "}" for start, end in pairwise(block.indptr.tolist())]
