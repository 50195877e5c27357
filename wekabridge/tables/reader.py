"""The entry point for tabular data of any format. Polars and pyarrow are imported only for formats that need them."""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np

from wekabridge.arff import Attribute, Table, as_table, read_arff, read_header
from wekabridge.arff.encoders import EncodedColumn, columns_to_table, encode_series, encode_strings
from wekabridge.arff.lines import InputFile
from wekabridge.arff.reading import read_arff_batches
from wekabridge.arff.sources import InMemoryData, get_named_series
from wekabridge.arff.table import concatenate_tables
from wekabridge.tables.diagnostics import Diagnostics
from wekabridge.tables.formats import FORMAT_OPTIONS, SAMPLE_SIZE, detect_format
from wekabridge.tables.matrices import read_matrix
from wekabridge.tables.missing import get_markers
from wekabridge.tables.names import make_unique_names, match_columns, select_columns
from wekabridge.tables.options import KINDS, TYPE_OPTIONS, TableOptions
from wekabridge.utils.encoding import decode_text
from wekabridge.utils.errors import InputError, ParameterError, WekabridgeError, format_option
from wekabridge.utils.files import PathLike
from wekabridge.utils.forking import check_polars_usable

if TYPE_CHECKING:
    import polars as pl

    from wekabridge.tables.parsing import TableParser
    from wekabridge.tables.text_table import TextTable

Data: TypeAlias = Union[PathLike, InMemoryData]  # noqa: UP007
"""The path of an ARFF file or a table, or what `write_arff` takes."""


class TableReader:
    """Reads ARFF, a table file, a matrix file or data in memory.

    Reading continues past an ambiguity, under the likeliest interpretation. The caller must pass those `questions`
    that concern the whole file or a column in use to `raise_questions`.

    Args:
        source: A path, or data in memory.
        options: How to read it.
        content: The bytes of an archive member named `source`.
        like: A model's or a header's attributes. Matching columns get their types and labels, and their names identify
            the header row.
    """

    def __init__(
        self, source: Data, options: TableOptions, *, content: bytes | None = None, like: Sequence[Attribute] = ()
    ) -> None:
        self.path = Path(source) if isinstance(source, str | os.PathLike) else None
        self.options, self._like, self.diagnostics = options, like, Diagnostics(self.path)
        self.questions = self.diagnostics.questions
        # The data is text, or a frame's series, or else `_table`.
        self._text: TextTable | None = None
        self._series: dict[str, Any] = {}
        self._batch_parsers: dict[tuple[str, ...], TableParser] = {}
        with self.diagnostics.annotate_errors():
            self.format = "in-memory"
            if self.path:
                self._file = InputFile.from_path(self.path, content)
                self.format = detect_format(self.path, self._file.read_bytes(SAMPLE_SIZE), bool(options.delimiter))
            options.check_applicable((*FORMAT_OPTIONS.get(self.format, ()), *TYPE_OPTIONS), f"{self.format} data")
            self.is_declared = self.format == "ARFF" or isinstance(source, Table)
            self.names = self._open_file() if self.path else self._open_data(source)
            """All the columns in order. `read` omits those that have neither a name nor a value."""

    def _open_data(self, data: Any) -> list[str]:
        if named_series := get_named_series(data):
            names = make_unique_names([str(name) for name, _ in named_series], self.diagnostics)
            self._series = dict(zip(names, (series for _, series in named_series), strict=True))
            return names
        self._table = as_table(data)
        return self._table.names

    def _open_file(self) -> list[str]:
        file, options, diagnostics = self._file, self.options, self.diagnostics
        if self.format == "ARFF":
            return [attribute.name for attribute in read_header(file, options.encoding)[1]]
        if self.format in ("LIBSVM", "Matrix Market", "NumPy"):
            return self._open_data(read_matrix(file.read_bytes(), self.format, self._like))
        import polars as pl

        from wekabridge.tables import delimited, json_lines, layout, text_table, workbooks

        check_polars_usable()
        like_names = [attribute.name for attribute in self._like]
        if self.format == "Parquet":
            try:
                return self._open_data(pl.read_parquet(file.read_bytes()))
            except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
                raise InputError(f"this is not a valid Parquet file ({error}). Copy or write it again.") from None
        if self.format == "JSON":
            names, grid = json_lines.read_json_lines(decode_text(file.read_bytes(), options.encoding, file))
            self._text = text_table.TextTable(names, grid, options, diagnostics)
        elif self.format == "workbook":
            grid = workbooks.read_workbook(file.read_bytes(), options.sheet)
            self._text = layout.Sheet(lambda: iter([grid]), None, like_names, options, diagnostics)
        else:
            source = delimited.DelimitedFile(file, options, diagnostics)
            self._text = layout.Sheet(source.read_grids, source.delimiter, like_names, options, diagnostics)
        return self._text.names

    @cached_property
    def _table(self) -> Table:
        return read_arff(self._file, self.options.encoding)

    def read(self, *, drop: Collection[str] = (), class_name: str | None = None) -> Table:
        """Read the columns that are not in `drop`. `class_name` becomes nominal if it has text or few integers."""
        with self.diagnostics.annotate_errors():
            kinds = self._get_kinds(drop, class_name)
            if self._text:
                self._text.load_grids()
                return self._set_relation(
                    concatenate_tables(list(self._create_parser(self._text, kinds).read_batches()))
                )
            if self._series:
                names = [name for name in self.names if kinds[name] != "dropped"]
                table = columns_to_table([self._encode_column(name, kinds[name]) for name in names])
            else:
                table = self._table.drop(drop) if drop else self._table
            return self._set_relation(self._convert_types(table, kinds))

    def read_batches(self, *, drop: Collection[str] = (), class_name: str | None = None) -> Iterator[Table]:
        """Yield the rows of `read` as one or more tables, in bounded memory for delimited text and ordinary ARFF.

        Raises:
            SchemaMismatchError: Later rows changed a column's type. Discard the batches, and call this again.
            UnsupportedSyntaxError: An ARFF file needs WEKA's loader. Discard the batches, and call `read`.
        """
        is_unchanged = self.options.get_specified().keys() <= {"encoding"} and not class_name
        if not self._text and not (self.format == "ARFF" and is_unchanged):
            yield self.read(drop=drop, class_name=class_name)
            return
        with self.diagnostics.annotate_errors():
            if self._text:
                kinds = self._get_kinds(drop, class_name)
                parser = self._batch_parsers.setdefault(tuple(kinds.values()), self._create_parser(self._text, kinds))
                yield from map(self._set_relation, parser.read_batches(is_optimistic=True))
            else:
                for table in read_arff_batches(self._file, self.options.encoding):
                    yield table.drop(drop) if drop else table

    def read_strings(self, names: Sequence[str], *, keep_markers: bool = False) -> "pl.DataFrame":
        """Return these columns' cells verbatim. With `keep_markers`, markers such as NA stay text."""
        with self.diagnostics.annotate_errors():
            if self._text:
                return self._text.to_frame(names, keep_markers)
            columns = names or self.names[:1]  # A Table needs a column.
            if self._series:
                table = columns_to_table([self._encode_column(name, "string") for name in columns])
            else:
                table = self._table.select(columns)
            return self._format_as_text(table).to_frame(names, keep_markers)

    def _set_relation(self, table: Table) -> Table:
        if self.path is None or self.is_declared:
            return table
        return as_table(table, relation=self.path.stem.encode(errors="replace").decode())

    def _match_like(self, names: Sequence[str]) -> dict[int, Attribute]:
        indices = match_columns(names, [attribute.name for attribute in self._like])
        return {indices[attribute.name]: attribute for attribute in self._like if attribute.name in indices}

    def _get_kinds(self, drop: Collection[str], class_name: str | None) -> dict[str, str]:
        """Return each column's specified type, or "class", "dropped" or ""."""
        kinds: dict[str, str] = {}
        for kind in KINDS:
            for name in select_columns(self.names, getattr(self.options, kind), kind):
                if kinds.setdefault(name, kind) != kind:
                    message = f"{name!r} is in both {format_option(kinds[name])} and {format_option(kind)}. Choose one."
                    raise ParameterError(message, parameter=kind)
        for index, attribute in self._match_like(self.names if self._text or self._series else []).items():
            if attribute.kind in KINDS:
                kinds.setdefault(self.names[index], attribute.kind)
        if class_name is not None:
            kinds.setdefault(class_name, "class")
        return dict.fromkeys(self.names, "") | kinds | dict.fromkeys(drop, "dropped")

    def _create_parser(self, text: "TextTable", kinds: dict[str, str]) -> "TableParser":
        from wekabridge.tables.parsing import TableParser

        return TableParser(text, [kinds[name] for name in text.names], self._match_like(text.names))

    def _encode_column(self, name: str, kind: str) -> EncodedColumn:
        """Encode a frame's column, as strings if ARFF cannot hold its values."""
        try:
            return encode_series(name, series := self._series[name])
        except WekabridgeError as error:
            if kind not in ("string", "nominal"):
                self.diagnostics.ask(str(error), {format_option("string", name): "to read it as text"}, name)
            values = series.to_list() if hasattr(series, "to_list") else series
            return encode_strings(name, [_format_object(value, name) for value in values])

    def _convert_types(self, table: Table, kinds: dict[str, str]) -> Table:
        """Apply the options to typed data and infer undeclared strings, by parsing those columns from text."""
        changed, marked = {}, _find_marked_columns(table, self.options)
        for name, stored_kind, *_ in table.attributes:
            kind = kinds[name]
            is_untyped = not self.is_declared and stored_kind == "string" and kind != "string"
            if kind == "class" and stored_kind != "string" and (self.is_declared or stored_kind != "numeric"):
                kind = stored_kind
            if stored_kind != "relational" and (is_untyped or kind not in ("", stored_kind)):
                changed[name] = kind
            elif name in marked:
                changed[name] = stored_kind
        if changed:
            parser = self._create_parser(self._format_as_text(table.select(changed)), changed)
            return table.merge_columns(concatenate_tables(list(parser.read_batches())))
        for name in self.options.get_specified().keys() & {"decimal", "date_order", "first_year", "label_order"}:
            if not self._like:
                raise ParameterError(f"{format_option(name)} has no text to apply to. Remove it.", parameter=name)
        return table

    def _format_as_text(self, table: Table) -> "TextTable":
        from wekabridge.tables.text_table import TextTable

        check_polars_usable()
        return TextTable.from_table(table, self.options, self.diagnostics)


def _format_object(value: Any, name: str) -> Any:
    if isinstance(value, bytes):
        return decode_text(value, None, f"column {name!r}")
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | tuple | dict) else value


def _find_marked_columns(table: Table, options: TableOptions) -> set[str]:
    """Return the columns that hold a marker which the user specified. Typed data has no default markers."""
    markers = set() if options.missing is None else set(get_markers(options.missing)[1:])
    names = {
        name
        for name, kind, labels, *_ in (table.attributes if markers else ())
        if markers.intersection(table.pools[name] if kind == "string" else labels)
    }
    for marker in markers:
        with suppress(ValueError):
            attributes = (table.attributes[index] for index in np.unique((table.matrix == float(marker)).nonzero()[1]))
            names |= {attribute.name for attribute in attributes if attribute.kind == "numeric"}
    return names
