"""WEKA's own command line, with tables as inputs, and with outputs that are replaced only if it succeeds."""

import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from wekabridge.arff import Attribute, Table, read_attributes, write_arff
from wekabridge.datasets.conversion import convert
from wekabridge.datasets.filtering import check_label_order, check_positions, explain_missing_classes, infer_roles
from wekabridge.datasets.new_data import open_like
from wekabridge.datasets.options import ColumnRoles, ReadOptions
from wekabridge.datasets.schema import Schema
from wekabridge.java import bridge
from wekabridge.java.command import run_main_class
from wekabridge.java.model_files import read_model
from wekabridge.java.model_metadata import ModelMetadata
from wekabridge.java.runtime import find_runtime
from wekabridge.tables import TableOptions
from wekabridge.tables.formats import ARFF_SUFFIXES, WRITABLE_SUFFIXES
from wekabridge.tables.header_matching import match_header
from wekabridge.tables.names import format_quoted_list, select_column
from wekabridge.tables.reader import TableReader
from wekabridge.utils.errors import (
    InputError,
    LeftOutWarning,
    ParameterError,
    WekabridgeWarning,
    WekaError,
    format_option,
    raise_questions,
)
from wekabridge.utils.files import use_temp_directory, write_atomically, write_in_transaction
from wekabridge.utils.messages import emit_warning, format_count, log_note
from wekabridge.utils.path_validation import validate_paths

# The flags of the training file, the test file, other inputs and the outputs. Apriori's -T, for one, is no file.
_FILE_FLAGS: dict[str, tuple[str, str, tuple[str, ...], tuple[str, ...]]] = {
    "classifier": ("-t", "-T", ("-l", "-m"), ("-d", "-threshold-file")),
    "clusterer": ("-t", "-T", ("-l",), ("-d", "-g")),
    "associator": ("-t", "", (), ("-g",)),
    "attribute evaluator": ("-i", "", (), ()),
    "filter": ("-i", "", (), ("-o",)),
    "batch filter": ("-i", "-r", (), ("-o", "-s")),
    "data generator": ("", "", (), ("-o",)),
}
_NATIVE_SUFFIXES = (*ARFF_SUFFIXES, ".xrff", ".xrff.gz", ".bsi", ".names")
_MAX_DECIMALS = "340"  # Java's limit, with which every double reads back exactly.


class _Arguments(list[str]):
    """WEKA reads the first occurrence of a flag, and leaves all that follows `--` to a nested scheme."""

    def find_flag(self, flag: str) -> int | None:
        own = self[: self.index("--")] if "--" in self else self
        return own.index(flag) if flag and flag in own else None

    def get_value(self, flag: str) -> str | None:
        index = self.find_flag(flag)
        return None if index is None or index + 1 == len(self) else self[index + 1]

    def set_value(self, flag: str, value: object) -> None:
        index = self.find_flag(flag)
        self[slice(0) if index is None else slice(index, index + 2)] = [flag, str(value)]


def run_scheme(scheme: str, weka_arguments: Sequence[str], options: TableOptions, roles: ColumnRoles) -> str:
    """Run the `main` method of `scheme`, and return its output. `options` and `roles` apply to input tables."""
    class_name, kind = bridge.run_task("schemes.resolve_scheme", scheme)
    arguments = _Arguments(weka_arguments)
    if any(arguments.find_flag(flag) is not None for flag in ("-h", "-help")):
        return run_main_class(class_name, arguments, is_help=True)
    if kind == "filter":
        find_runtime().check_weka_version("write every digit of filtered data")
        arguments.set_value("-decimal", arguments.get_value("-decimal") or _MAX_DECIMALS)
    is_batch = kind == "filter" and arguments.find_flag("-b") is not None
    training_flag, test_flag, input_flags, output_flags = _FILE_FLAGS["batch filter" if is_batch else kind]
    inputs = {flag: path for flag in (training_flag, test_flag, *input_flags) if (path := arguments.get_value(flag))}
    outputs = {flag: path for flag in output_flags if (path := arguments.get_value(flag))}
    for flag, path in inputs.items():
        if not Path(path).exists():
            raise InputError(f"The input of {flag}, {path}, does not exist.")
    validate_paths({"source": list(inputs.values()), "out": list(outputs.values())})
    model = read_model(inputs["-l"]) if "-l" in inputs and not inputs["-l"].endswith("ml") else None  # Not XML or KOML.

    with use_temp_directory() as directory, write_in_transaction(*outputs.values()), ExitStack() as stack:
        if kind == "filter" and training_flag not in inputs and not sys.stdin.isatty():
            with (directory / "stdin.arff").open("wb") as file:
                shutil.copyfileobj(sys.stdin.buffer, file)
            arguments.set_value(training_flag, directory / "stdin.arff")
        _convert_inputs(class_name, kind, arguments, (training_flag, test_flag), model, options, roles, directory)
        # WEKA writes ARFF whatever the name, so a data set is converted to the format of its suffix.
        converted = {
            flag: directory / f"output{flag}.arff"
            for flag, path in outputs.items()
            if flag in ("-o", "-s") and path.lower().endswith((*WRITABLE_SUFFIXES, ".arff.gz"))
        }
        staged = {flag: converted.get(flag) or stack.enter_context(write_atomically(outputs[flag])) for flag in outputs}
        for flag, temp_path in staged.items():
            arguments.set_value(flag, temp_path)
        with explain_missing_classes():
            output = run_main_class(class_name, arguments, model)
        if output.startswith("Unknown options:"):  # A data generator prints this, and continues without them.
            raise WekaError(f"WEKA failed: {output.splitlines()[0].strip()}")
        for flag, temp_path in staged.items():
            if not temp_path.exists():
                raise WekaError(f"WEKA wrote nothing for {flag} {outputs[flag]}. Check the other options.")
            if flag in converted:
                convert(temp_path, outputs[flag])
    return output


def _is_table(path: str | None) -> bool:
    return path is not None and not path.lower().endswith(_NATIVE_SUFFIXES)


def _convert_inputs(
    class_name: str,
    kind: str,
    arguments: _Arguments,
    flags: tuple[str, str],
    model: bytes | None,
    options: TableOptions,
    roles: ColumnRoles,
    directory: Path,
) -> None:
    """Replace each table in `arguments` with an ARFF file in `directory`. A test table gets the training header."""
    training_path, test_path = map(arguments.get_value, flags)
    if not _is_table(training_path):
        roles.check_applicable((), "a file that WEKA reads itself")
        if not _is_table(test_path):
            options.check_applicable((), "a file that WEKA reads itself")
            return
    if training_path and _is_table(training_path):
        reader = TableReader(training_path, options)
        table = _read_training_table(reader, class_name, kind, arguments, roles)
        write_arff(directory / "training.arff", table)
        arguments.set_value(flags[0], directory / "training.arff")
        schema, options = Schema(ReadOptions.from_table_options(options), attributes=table.attributes), TableOptions()
    elif training_path:
        schema = Schema.from_arff(training_path)
    elif model:
        header = bridge.run_task("models.read_header", model, arguments.get_value("-l"))
        (directory / "header.arff").write_text(header.arff, "utf-8")
        metadata = ModelMetadata.from_json(header.metadata, "the model")
        schema = Schema.from_json(metadata.schema, read_attributes(directory / "header.arff"))
        if header.class_index is not None:
            arguments.set_value("-c", header.class_index + 1)
    else:
        raise ParameterError(f"The table {test_path} needs the header of a training file. Specify {flags[0]}.")
    if test_path:
        position = arguments.get_value("-c") or ("last" if kind == "classifier" else None)
        class_column = select_column([attribute.name for attribute in schema.attributes], position)
        reader = open_like(test_path, options, replace(schema, has_texts=False))
        table = reader.read()
        raise_questions(reader.questions)
        write_arff(directory / "test.arff", match_header(table, schema.attributes, class_column or "none"))
        arguments.set_value(flags[1], directory / "test.arff")
        log_note(f"{test_path}: {format_count(len(table), 'row')}, with the header of the training data.")


def _encode_items(table: Table) -> Table:
    """Make each column of 0 and 1 nominal. It needs both labels, since FPGrowth and -Z identify presence by index."""
    attributes = [
        Attribute(attribute.name, "nominal", ("0", "1"))
        if attribute.kind == "numeric" and set(table.column(attribute.name)) <= {0, 1, None}
        else attribute
        for attribute in table.attributes
    ]
    return table.with_columns(attributes, table.matrix, table.pools)


def _read_training_table(
    reader: TableReader, class_name: str, kind: str, arguments: _Arguments, roles: ColumnRoles
) -> Table:
    """Read the columns that a scheme of this `kind` should get, and set -c in `arguments` to the class among them."""
    needs_class = ".supervised." in class_name or kind in ("classifier", "attribute evaluator")
    position = arguments.get_value("-c")
    if position in ("-1", "0"):  # Apriori's default, and an evaluator's "no class".
        position, needs_class = None, False
    if position and roles.class_column:
        raise ParameterError(f"-c and {format_option('class_attribute')} both select the class. Remove one.")
    specified = reader.names[int(position) - 1 : int(position)] if position and position.isdigit() else []
    class_attribute = next(iter(specified), position) or roles.class_column
    default = None if needs_class or kind == "clusterer" else "none"
    columns = infer_roles(reader, replace(roles, class_attribute=class_attribute or default), needs_class)
    class_column, ids = columns.class_column, columns.id_columns
    if needs_class and class_column is None:
        raise ParameterError(f"{reader.path} has no class. Specify -c.", parameter="class_attribute")

    excluded = {} if kind == "filter" else dict.fromkeys(ids, "an id")
    if class_column and not (class_attribute or needs_class):  # WEKA would cluster on it.
        excluded[class_column], class_column = "the class", None
    table = reader.read(drop=[*columns.ignored, *excluded], class_name=class_column)
    if kind == "associator":
        table = _encode_items(table)
    cost_path = arguments.get_value("-m") if kind == "classifier" else None
    check_label_order([f"-m {cost_path}" if cost_path else " ".join([class_name, *arguments])], columns.source, table)
    nested = re.search(r"(?:Distance|filters\.).*", " ".join(arguments))
    remedy = "Write an ARFF file with `wekabridge convert`, and count its attributes."
    names = [name for name in columns.source.table.names if name not in columns.ignored]
    check_positions(nested[0] if nested else "", names, table.names, remedy)
    if class_column:
        arguments.set_value("-c", table.names.index(class_column) + 1)

    counts = f"{format_count(len(table), 'row')}, {format_count(len(table.names), 'attribute')}"
    kinds = {attribute.name: attribute.kind for attribute in table.attributes}
    class_note = f"Class: {class_column!r} ({kinds[class_column]})." if class_column else "No class."
    log_note(f"{reader.path}: {counts}. {class_note}")
    if excluded:
        reasons = ", ".join(f"{name!r} ({reason})" for name, reason in excluded.items())
        emit_warning(
            f"Excluded columns: {reasons}. WEKA numbers the remaining ones. To use one, specify "
            f"{format_option('keep')} before the scheme.",
            LeftOutWarning,
        )
    elif ids:
        emit_warning(
            f"The filter gets the ids in {format_quoted_list(ids)} too. `convert` with {format_option('filters')} "
            "leaves them unchanged.",
            WekabridgeWarning,
        )
    return table
