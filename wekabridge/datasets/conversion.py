"""Converting between ARFF and the table formats."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from wekabridge.arff import Attribute, Table, as_table, dates, read_arff, write_arff
from wekabridge.arff.lines import InputFile, read_byte_blocks
from wekabridge.arff.quoting import UnsupportedSyntaxError
from wekabridge.arff.reading import read_header
from wekabridge.arff.writing import write_arff_batches
from wekabridge.datasets.filtering import apply_filters, check_label_order, infer_roles, resolve_filters
from wekabridge.datasets.new_data import open_like
from wekabridge.datasets.options import ColumnRoles, ReadOptions
from wekabridge.datasets.schema import VALUE_OPTIONS, Schema
from wekabridge.java.runtime import Jars, use_jars
from wekabridge.tables import TableOptions, write_table
from wekabridge.tables.diagnostics import Diagnostics, SchemaMismatchError
from wekabridge.tables.formats import (
    DELIMITED_SUFFIXES,
    FORMAT_OPTIONS,
    SAMPLE_SIZE,
    detect_format,
    has_arff_suffix,
    is_arff_file,
    validate_output_format,
)
from wekabridge.tables.header_matching import HeaderMatcher
from wekabridge.tables.names import format_quoted_list, select_column, select_columns
from wekabridge.tables.options import KINDS, TYPE_OPTIONS, Columns, parse_delimiter
from wekabridge.tables.reader import Data, TableReader
from wekabridge.tables.writing import CsvStyle, LateWeightsError, validate_bare, write_csv_batches
from wekabridge.utils.errors import (
    ChangedWarning,
    ParameterError,
    format_option,
    raise_questions,
    validate_choice,
)
from wekabridge.utils.files import PathLike
from wekabridge.utils.messages import emit_warning, log_note, mute_messages
from wekabridge.utils.outcome import record_roles
from wekabridge.utils.path_validation import validate_paths
from wekabridge.utils.progress import show_progress

STREAMING_THRESHOLD = 32 << 20


def convert(
    source: Data,
    target: PathLike,
    *,
    class_attribute: str | None = None,
    drop: Columns | None = None,
    like: Data | None = None,
    filters: str | Sequence[str] | None = None,
    id_column: str | None = None,
    keep: Columns | None = None,
    jars: Jars = None,
    weight_column: str | None = None,
    relation: str | None = None,
    sparse: bool | None = None,
    bare: bool = False,
    numeric: Columns | None = None,
    nominal: Columns | None = None,
    string: Columns | None = None,
    date: Columns | None = None,
    types: Mapping[str, str] | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    first_year: int | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    sheet: str | int | None = None,
    header_row: int | None = None,
    skip_rows: str | Sequence[int] | None = None,
    missing: str | Sequence[str] | None = None,
    label_order: str | None = None,
    options: TableOptions | None = None,
    progress: bool = False,
) -> Table:
    r"""Convert a table to ARFF, ARFF to a table, or either to another format.

    Select a column by its name, in any letter case, or by its position in `source` from 1. Select several by a list,
    or by a range as in WEKA, such as "1-3,last".

    Args:
        source: ARFF, delimited text, a workbook, Parquet, JSON Lines, LIBSVM, Matrix Market, .npy or .npz, or data
            in memory.
        target: The output file: .arff, .arff.gz, .csv, .tsv, .xlsx, .parquet, .jsonl or .ndjson.
        class_attribute: The column to put last, or "none". Text, or a few integers, becomes nominal.
        drop: The columns to exclude.
        like: Training data, whose attributes and labels the output gets.
        filters: WEKA filters with their options, such as "supervised.attribute.Discretize", applied in order. They
            are fitted on `like` if that is given, which must then be the unfiltered training data.
        id_column: The column of row ids, which `filters` leave unchanged, or "none". By default it is inferred.
        keep: Columns that `filters` get, even if they appear to be ids.
        jars: Jars or WEKA package directories that contain more filters.
        weight_column: The column that becomes the rows' weights in an ARFF output.
        relation: The ARFF relation name. By default it is the input's.
        sparse: Whether ARFF rows are sparse. By default they are as the input's.
        bare: Write CSV for programs, with no apostrophe before a text that a spreadsheet would evaluate.
        numeric: The columns to read as numeric, instead of the inferred type.
        nominal: The columns to read as nominal.
        string: The columns to read as strings.
        date: The columns to read as dates.
        types: The same as a mapping, such as `{"id": "nominal"}`.
        decimal: The decimal mark, "." or ",". If the input does not need it, it applies to a CSV output.
        date_order: How to read a date such as 01/02/03: "dmy", "mdy" or "ymd".
        first_year: The earliest year that two digits can mean.
        encoding: The text's encoding. If the input does not need it, it applies to a CSV output.
        delimiter: The cell separator. If the input does not need it, it applies to a CSV output.
        quote: The input's quoting: "double", "single", "backslash" or "none".
        sheet: A workbook's sheet, by name or by number from 1.
        header_row: The line of the column names, or 0 if there is none.
        skip_rows: The lines that are not data, such as "2,last", or "none".
        missing: The texts that mean a missing value, or "none".
        label_order: The order of nominal labels: "sorted" (the default) or "appearance".
        options: A `TableOptions`, which documents the defaults for reading. An argument of the same name overrides
            its field.
        progress: Show a progress bar.

    Returns:
        The table that was written. The rows of a large file are loaded on first access.

    Raises:
        AmbiguityError: The input has two interpretations that give different data.
        InputError: The input is missing or malformed, or does not match `like`.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("shop.csv").write_text("grade;id;price\ngood;007;1,5\npoor;008;2,25\n")
        >>> table = wb.convert("shop.csv", "shop.arff", class_attribute="grade", nominal="id")
        >>> table.to_polars().rows()
        [('007', 1.5, 'good'), ('008', 2.25, 'poor')]
    """
    validate_paths(locals())
    specified = TableOptions.from_arguments(locals()).get_specified()
    read_options = _add_types(replace(options or TableOptions(), **specified), types or {})
    target = Path(target)
    validate_output_format(target, parameter="target")
    validate_bare(target, bare)
    for name, value in {"relation": relation, "sparse": sparse, "weight_column": weight_column}.items():
        if value is not None and not has_arff_suffix(target):
            raise ParameterError(f"{format_option(name)} applies only to an ARFF output. Remove it.", parameter=name)
    for name, argument in {"id_column": id_column, "keep": keep, "jars": jars}.items():
        if argument and not filters:
            raise ParameterError(f"{format_option(name)} requires {format_option('filters')}.", parameter=name)
    style = None
    if target.suffix.lower() in DELIMITED_SUFFIXES:
        read_options, style = _split_options(read_options, source, target, bare)
    # The filters must be fitted on the values that they got when the training file was converted.
    like_options = TableOptions(**{name: getattr(read_options, name) for name in TYPE_OPTIONS if filters})
    like_relation, schema = _read_like_schema(like, like_options, target)
    relation = like_relation if relation is None and not filters else relation

    with use_jars(jars), show_progress(progress):
        if schema.attributes:  # The header includes the class, which the source may lack.
            *features, class_column = schema.attributes
            reader = open_like(source, read_options, replace(schema, attributes=features, target=class_column))
        else:
            reader = TableReader(source, read_options)
        comment = _format_schema(schema.inherit_options(read_options, VALUE_OPTIONS))
        conversion = _Conversion(reader, schema.attributes, drop, class_attribute, weight_column, relation, sparse)
        while not filters and _is_large(source) and (style or has_arff_suffix(target)):
            try:
                written = _StreamedTable(
                    lambda: read_arff(target) if has_arff_suffix(target) else conversion.read_table()
                )
                batches = map(written.add_batch, conversion.read_batches())
                if style:
                    write_csv_batches(target, batches, style)
                else:
                    write_arff_batches(target, batches, comment)
                return written
            except SchemaMismatchError:
                continue
            except (UnsupportedSyntaxError, LateWeightsError):
                break
        if filters:
            roles = ColumnRoles(class_attribute, id_column=id_column, keep=keep)
            table = conversion.read_filtered(filters, None if like is None else TableReader(like, like_options), roles)
        else:
            table = conversion.read_table()
        if style:
            write_csv_batches(target, iter([table]), style)
        elif has_arff_suffix(target):
            write_arff(target, table, comment=comment)
        else:
            write_table(target, table)
        return table


def _add_types(options: TableOptions, types: Mapping[str, str]) -> TableOptions:
    for name, kind in types.items():
        kind = validate_choice("types", kind, KINDS)
        columns = getattr(options, kind) or []
        changes: dict[str, Any] = {kind: [*([columns] if isinstance(columns, str) else columns), name]}
        options = replace(options, **changes)
    return options


def _is_large(source: Any) -> bool:
    if not isinstance(source, str | os.PathLike) or not (path := Path(source)).is_file():
        return False
    return path.stat().st_size * (8 if path.suffix.lower() == ".gz" else 1) > STREAMING_THRESHOLD


def _split_options(options: TableOptions, source: Any, target: Path, bare: bool) -> tuple[TableOptions, CsvStyle]:
    """Return the options for reading, and for writing CSV. Each applies to the input if needed, or else the output."""
    names = ("delimiter", "decimal", "encoding")
    shared = {name: value for name in names if (value := getattr(options, name))}
    needed: set[str] = set()
    if shared and isinstance(source, str | os.PathLike):
        with Diagnostics(path := Path(source)).annotate_errors():
            needed = set(_find_input_options(path, options) if path.is_file() else names)  # A pipe is read once.
    # An option that the input needs applies to the output too, unless the input is a CSV file of that dialect.
    output_options = {name: value for name, value in shared.items() if not {name, "delimiter"} <= needed}
    unneeded: dict[str, Any] = dict.fromkeys(shared.keys() - needed)
    return replace(options, **unneeded), CsvStyle.from_options(target, bare=bare, **output_options)


def _find_input_options(path: Path, options: TableOptions) -> Iterator[str]:
    """Yield those of `delimiter`, `decimal` and `encoding` that can apply to the file at `path`."""
    file_format = detect_format(path, InputFile(path).read_bytes(SAMPLE_SIZE), bool(options.delimiter))
    delimiter = parse_delimiter(options.delimiter or "tab")
    with path.open("rb") as file:
        blocks = read_byte_blocks(file, path, decompress=True)
        head = next(blocks, b"")
        has_delimiter = not delimiter.isascii() or 2 * head.count(delimiter.encode()) >= head.count(b"\n")
        if file_format == "delimited" and (has_delimiter or delimiter == "\t"):  # A tab can also mean one column.
            yield from ("delimiter", "decimal")
        if file_format in ("workbook", "JSON") or (file_format == "delimited" and options.decimal == "."):
            yield "decimal"
        is_utf8 = (data.replace(b"\0", b"").decode(errors="ignore").encode() == data for data in chain([head], blocks))
        if options.encoding and "encoding" in FORMAT_OPTIONS.get(file_format, ()) and not all(is_utf8):
            yield "encoding"


def _format_schema(options: ReadOptions) -> str:
    """Return the header comment for `--like` and for models. It is empty if there are no options to store."""
    schema = Schema(options)
    return schema.to_comment() if schema.to_json()["options"] else ""


def _read_like_schema(like: Any, options: TableOptions, target: Path) -> tuple[str | None, Schema]:
    if like is None:
        return None, Schema()
    if not isinstance(like, str | os.PathLike) or not is_arff_file(like):
        reader = TableReader(like, options)
        schema = Schema(attributes=reader.read().attributes)
        raise_questions(reader.questions)
        return None, schema
    relation, attributes = read_header(like)
    for attribute in attributes if has_arff_suffix(target) else ():
        if attribute.kind == "date" and not dates.get_codec(attribute.date_format):
            emit_warning(
                f"The date pattern of {attribute.name!r} is written as ISO 8601. If WEKA's headers differ, "
                "convert the training data too.",
                ChangedWarning,
            )
    # An exported file's relation ends in a tag that identifies its own rows.
    relation = re.sub(r"\s*\[[^]]*\brows\b[^]]*\]", "", relation)
    return relation, replace(Schema.from_arff(like, attributes), has_texts=False)


class _Conversion:
    """Reads the input, and applies the arguments of `convert` that select, order and recode columns."""

    def __init__(
        self,
        reader: TableReader,
        like: Sequence[Attribute],
        drop: Columns | None,
        class_attribute: str | None,
        weight_column: str | None,
        relation: str | None,
        sparse: bool | None,
    ) -> None:
        self.reader, self.like, self.relation, self.sparse = reader, like, relation, sparse
        is_unlabelled = (class_attribute or "").lower() == "none" and class_attribute not in reader.names
        with reader.diagnostics.annotate_errors():
            self.drop = select_columns(reader.names, drop, "drop")
            self.weight_name = select_column(reader.names, weight_column, "weight_column")
            names = [attribute.name for attribute in like] or reader.names
            self.class_name = None if is_unlabelled else select_column(names, class_attribute, "class_attribute")
            if like and is_unlabelled:
                self.class_name = "none"
            if len(self.drop) == len(reader.names):
                raise ParameterError(
                    f"{format_option('drop')} names every column. Keep at least one.", parameter="drop"
                )
            if not like and self.class_name in self.drop:
                raise ParameterError(
                    f"{self.class_name!r} is the class, and is also in {format_option('drop')}. Choose one.",
                    parameter="drop",
                )

    def read_table(self) -> Table:
        table = self.reader.read(drop=self.drop, class_name=None if self.like else self.class_name)
        [table] = self._convert_batches([table])
        return table

    def read_filtered(self, specifications: str | Sequence[str], like: TableReader | None, roles: ColumnRoles) -> Table:
        """Return the table after the filters, which are fitted on `like` if there is one."""
        filters = resolve_filters(specifications)
        needs_class = any(weka_filter.is_supervised for weka_filter in filters)
        training = self
        if like is not None:
            drop = [name for name in self.drop if name in like.names]
            weight_name = self.weight_name if self.weight_name in like.names else None
            training = _Conversion(like, (), drop or None, None, weight_name, None, None)
        ignored = [*training.drop, *filter(None, [training.weight_name])]
        columns = infer_roles(training.reader, replace(roles, ignore=ignored), needs_class)
        training.class_name = columns.class_column
        table = training.read_table()
        # A filter's positions count the columns in the order of the input.
        tables = [table.select(sorted(table.names, key=columns.source.indices.__getitem__))]
        check_label_order((weka_filter.specification for weka_filter in filters), columns.source, table)
        if like is not None:
            if any(weka_filter.class_name in table.relation for weka_filter in filters):
                raise ParameterError(
                    f"{columns.source.name} is already filtered. Give {format_option('like')} the unfiltered data.",
                    parameter="like",
                )
            self.like, self.class_name = tables[0].attributes, columns.class_column or "none"
            tables.append(self.read_table())
        class_name, ids = columns.class_column, columns.id_columns
        id_note = f" Ids, which stay unchanged: {format_quoted_list(ids)}." if ids else ""
        log_note((f"Filtering with the class {class_name!r}." if class_name else "Filtering with no class.") + id_note)
        assigned = dict.fromkeys(ids, "id") | dict.fromkeys(columns.ignored, "ignored") | {class_name: "class"}
        record_roles(columns.source.name, {name: assigned.get(name, "feature") for name in columns.source.indices})
        (*_, table), class_name = apply_filters(tables, filters, class_name, ids)
        if roles.class_attribute:
            table = table.select(sorted(table.names, key=lambda name: name == class_name))
        return as_table(table, relation=self.relation, sparse=self.sparse)

    def read_batches(self) -> Iterator[Table]:
        batches = self.reader.read_batches(drop=self.drop, class_name=None if self.like else self.class_name)
        return self._convert_batches(batches)

    def _convert_batches(self, batches: Iterable[Table]) -> Iterator[Table]:
        matcher = None
        for table in batches:
            raise_questions(self.reader.questions)
            if name := self.weight_name:
                weights = table.select(name)
                if weights.attributes[0].kind != "numeric" or weights.count_missing().any():
                    message = f"The weights in {name!r} are not all numbers. Check {format_option('weight_column')}."
                    raise ParameterError(message, parameter="weight_column")
                table = as_table(table.drop(name), weights=weights.to_numpy()[:, 0])
            if self.like:
                matcher = matcher or HeaderMatcher(table.attributes, self.like, self.class_name)
                table = matcher.convert_batch(table)
            elif self.class_name:
                table = table.select(sorted(table.names, key=lambda name: name == self.class_name))
            yield as_table(table, relation=self.relation, sparse=self.sparse)
        raise_questions(self.reader.questions)
        if matcher:
            matcher.report_changes()


class _StreamedTable(Table):
    """A table that was written in batches. Its rows are read again if they are used."""

    def __init__(self, read: Callable[[], Table]) -> None:
        self._read, self._row_count, self._missing_counts = read, 0, np.zeros(1, int)

    def add_batch(self, batch: Table) -> Table:
        self.relation, self.attributes, self._is_sparse = batch.relation, batch.attributes, batch.sparse
        self._row_count += len(batch)
        self._missing_counts = self._missing_counts + batch.count_missing()
        return batch

    def __len__(self) -> int:
        return self._row_count

    @property
    def sparse(self) -> bool:
        return self._is_sparse

    def count_missing(self) -> np.ndarray:
        return self._missing_counts

    def __getattr__(self, name: str) -> Any:
        if name not in ("matrix", "weights", "pools", "dense_rows"):
            raise AttributeError(name)
        with mute_messages():
            table = self._read()
        vars(self).update(vars(table), _is_sparse=table.sparse)
        return getattr(table, name)
