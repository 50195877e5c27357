"""The record of how a data set was read. Models and exported ARFF headers store it, to read new data identically."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from io import TextIOWrapper
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any, Self

from wekabridge.arff import Attribute, read_attributes
from wekabridge.arff.lines import decompress_if_gzipped
from wekabridge.datasets.options import ColumnRoles, ReadOptions
from wekabridge.tables.options import TableOptions
from wekabridge.utils.errors import InputError
from wekabridge.utils.files import PathLike

FORMAT = 2  # Format 1 is a vocabulary with an optional "reading" entry.

TEXT_OPTIONS = ("clean", "keep_headers")
VALUE_OPTIONS = ("missing", "decimal", "date_order", "first_year")
DIALECT_OPTIONS = ("encoding", "delimiter", "quote", "header_row", "sheet")
_STORED_ROLES = ("class_attribute", "id_column", "text_column", "exact_labels", "several_labels")
_TITLE = f"wekabridge schema, format {FORMAT}. New data is read as this data was."
_match_title = re.compile(r"%.*wekabridge (?:schema|vocabulary), format \d+\.").match
_LINE_LENGTH = 2000


@dataclass(frozen=True)
class Schema:
    """`attributes` (the features) and `target` are stored in the ARFF or model header, not in the JSON record."""

    options: ReadOptions = field(default_factory=ReadOptions)
    roles: ColumnRoles = field(default_factory=ColumnRoles)  # as resolved for the training data
    attributes: Sequence[Attribute] = ()
    has_texts: bool = False  # whether the attributes were derived from documents
    vocabulary: Mapping[str, Any] | None = None  # from `Vocabulary.to_json`
    target: Attribute | None = None  # the class, if new data's labels are to be read

    def inherit_options(self, options: TableOptions, names: Sequence[str]) -> ReadOptions:
        """Return `options` with the stored value of each of `names` that the user did not specify."""
        stored = {name: value for name, value in self.options.get_specified().items() if name in names}
        return ReadOptions(**(stored | options.get_specified()))

    def to_json(self) -> dict[str, Any]:
        options = self.inherit_options(ReadOptions(), (*TEXT_OPTIONS, *VALUE_OPTIONS, *DIALECT_OPTIONS))
        return {
            "format": FORMAT,
            "options": options.get_specified(),
            "roles": {name: value for name, value in self.roles.get_specified().items() if name in _STORED_ROLES},
            "has_texts": self.has_texts,
            "vocabulary": self.vocabulary,
        }

    @classmethod
    def from_json(cls, record: Mapping[str, Any] | None, attributes: Sequence[Attribute]) -> Self:
        if not record:
            return cls(attributes=attributes)
        if "format" not in record:
            reading, vocabulary = record.get("reading", {}), {key: record[key] for key in record if key != "reading"}
            options, roles = ReadOptions.from_arguments(reading), ColumnRoles.from_arguments(reading)
            return cls(options, roles, attributes, True, vocabulary)
        if record["format"] > FORMAT:
            raise InputError(
                f"The schema has format {record['format']}, but the latest supported is {FORMAT}. Upgrade wekabridge."
            )
        options, roles = ReadOptions(**record["options"]), ColumnRoles(**record["roles"])
        return cls(options, roles, attributes, record["has_texts"], record["vocabulary"])

    def to_comment(self) -> str:
        """Format the schema as an ARFF comment, which unlike a sidecar file cannot be paired with the wrong data."""
        text = json.dumps(self.to_json(), separators=(",", ":")).replace(" ", "\\u0020")  # Lines are stripped.
        return "\n".join([_TITLE, *(text[start : start + _LINE_LENGTH] for start in range(0, len(text), _LINE_LENGTH))])

    @classmethod
    def from_arff(cls, path: PathLike, attributes: Sequence[Attribute] | None = None) -> Self:
        """Read the schema in the header of an ARFF file. Without a stored one, it holds only the attributes."""
        with Path(path).open("rb") as file, TextIOWrapper(decompress_if_gzipped(file), "ascii", "replace") as lines:
            stripped = (line.replace("\0", "").strip() for line in lines)
            header = takewhile(lambda line: not line.lower().startswith("@data"), stripped)
            comment = [line[1:].strip() for line in dropwhile(lambda line: not _match_title(line), header)]
        attributes = read_attributes(path) if attributes is None else attributes
        try:
            return cls.from_json(json.JSONDecoder().raw_decode("".join(comment[1:]))[0] if comment else {}, attributes)
        except (json.JSONDecodeError, KeyError, TypeError) as error:
            raise InputError(f"The schema in the header of {path} is corrupt. Export the file again.") from error
