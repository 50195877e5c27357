"""WEKA's own ARFF loader. Values are transferred to Python by row, since calls per cell are slow."""

import re
from bisect import bisect_left
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from jpype import JClass, JException

from wekabridge.java.tasks.data import ATTRIBUTE_TYPES, list_attributes
from wekabridge.utils.errors import InputError

_has_no_row = re.compile(r"[\0- ,]*(@data[\0- ,]*)?(%.*)?", re.I | re.S).fullmatch


def load_arff(path: str, display_name: str, with_rows: bool = True) -> dict[str, Any]:
    """Return the contents of a UTF-8 file as Python and NumPy values. This appends a line break to the file."""
    with Path(path).open("a") as file:
        file.write("\n")
    file_reader = JClass("java.io.FileReader")(path, JClass("java.nio.charset.StandardCharsets").UTF_8)
    line, rows = None, []
    with JClass("java.io.BufferedReader")(file_reader) as source:
        try:
            reader = JClass("weka.core.converters.ArffLoader$ArffReader")(source, 0, True)
            header = reader.getStructure()
            reader.setRetainStringValues(True)
            for line in _find_row_lines(path, reader.getLineNo()) if with_rows else ():
                if (row := reader.readInstance(header)) is None:
                    break
                if reader.getLineNo() <= line:
                    # WEKA silently drops one extra value, so a decimal comma would shift a row.
                    raise InputError(
                        f"{display_name}, line {line}: the row has more values than the {header.numAttributes():,} "
                        "attributes. Quote text that contains spaces or commas, and write decimals with a point.",
                        line=line,
                    )
                rows.append(row)
        except JException as error:
            if isinstance(error, JClass("java.lang.OutOfMemoryError")):
                raise
            raise _build_parse_error(display_name, path, str(error.getMessage() or error), line) from None
    return convert_instances(header, rows)


def _find_row_lines(path: str, first_line: int) -> list[int]:
    with Path(path).open(encoding="utf-8", newline="\n") as file:
        return [number for number, line in enumerate(file, 1) if number >= first_line and not _has_no_row(line)]


def _build_parse_error(display_name: str, path: str, message: str, line: int | None) -> InputError:
    cause = re.sub(r", read Token\[(.*)\], line \d+$", r" (found \1)", message.strip())
    if line is None and (match := re.search(r"Token\[(.*)\], line (\d+)$", message)):
        # At a premature end of line, WEKA has already incremented its line number.
        line = int(match[2]) - (match[1] in ("EOL", "EOF"))
    cause = cause.replace(" (found EOL)", "").replace(" (found EOF)", "").rstrip(".! ")
    line = line or _find_invalid_declaration(path)
    return InputError(f"{display_name}, line {line}: {cause}. Correct that line, or write the file again.", line=line)


def _find_invalid_declaration(path: str) -> int:
    """Bisect for the shortest header that WEKA rejects, since it reports no line for a duplicate name or label."""
    with Path(path).open(encoding="utf-8") as file:
        lines = list(takewhile(lambda line: not line.strip().lower().startswith("@data"), file))

    def is_rejected(line_count: int) -> bool:
        try:
            JClass("weka.core.Instances")(JClass("java.io.StringReader")("".join(lines[:line_count]) + "\n@data\n"))
        except JException as error:
            return isinstance(error, JClass("java.lang.IllegalArgumentException"))
        return False

    return bisect_left(range(len(lines) + 1), True, key=is_rejected)


def _list_values(attribute: Any) -> list[str]:
    return [str(attribute.value(index)) for index in range(attribute.numValues())]


def _convert_attribute(attribute: Any) -> tuple[Any, ...]:
    """Return the fields of a `wekabridge.arff.Attribute`."""
    return (
        str(attribute.name()),
        ATTRIBUTE_TYPES[attribute.type()],
        tuple(_list_values(attribute)) if attribute.isNominal() else (),
        str(attribute.getDateFormat()) if attribute.isDate() else "",
        tuple(map(_convert_attribute, list_attributes(attribute.relation()))) if attribute.isRelationValued() else (),
        float(attribute.weight()),
    )


def convert_instances(header: Any, rows: list[Any]) -> dict[str, Any]:
    """Concatenate the rows' values in "numbers". If any row is sparse, keep only nonzeros, with their "columns"."""
    attributes = list_attributes(header)
    is_dense = np.array([not isinstance(row, JClass("weka.core.SparseInstance")) for row in rows], dtype=bool)
    numbers, columns, has_sparse_rows = [], [], not is_dense.all()
    for row in rows:
        values = np.array(row.toDoubleArray(), dtype=float)
        if has_sparse_rows:
            columns.append(np.flatnonzero(values))
        numbers.append(values[columns[-1]] if has_sparse_rows else values)
    return {
        "relation": str(header.relationName()),
        "attributes": list(map(_convert_attribute, attributes)),
        "numbers": np.concatenate([np.empty(0), *numbers]),
        "columns": np.concatenate(columns) if has_sparse_rows else None,
        "is_dense": is_dense,
        "lengths": np.array(list(map(len, numbers)), dtype=int),
        "weights": np.array([row.weight() for row in rows], dtype=float),
        "strings": {str(attribute.name()): _list_values(attribute) for attribute in attributes if attribute.isString()},
        "bags": {
            str(attribute.name()): [
                convert_instances(bag, list(bag)) for bag in map(attribute.relation, range(attribute.numValues()))
            ]
            for attribute in attributes
            if attribute.isRelationValued()
        },
    }
