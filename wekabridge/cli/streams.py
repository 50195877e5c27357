"""`-` for standard input and output. Temporary files replace them, since readers make several passes."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from typing import Any

from wekabridge.cli.terminal import exit_on_closed_pipe, get_terminal
from wekabridge.utils.errors import ParameterError, validate_choice
from wekabridge.utils.files import use_temp_directory
from wekabridge.utils.messages import log_note

# By command: the input and the output parameter that accept `-`, and the default format of standard output.
STREAM_PARAMETERS = {
    "convert": ("source", "target", "arff, or csv if IN is ARFF"),
    "predict": ("data", "out", "csv"),
}


@contextmanager
def redirect_streams(command: str, arguments: dict[str, Any]) -> Iterator[None]:
    """Replace each `-` in `arguments` with a temporary file, and print the output file if the block succeeds."""
    input_name, output_name, _ = STREAM_PARAMETERS[command]
    output_format = arguments["format"]
    reads_stdin, writes_stdout = (str(arguments[name]) == "-" for name in (input_name, output_name))
    if output_format and not writes_stdout:
        raise ParameterError("--format applies only to the output -. A file's suffix sets it.", parameter="format")
    if writes_stdout and arguments["as_json"]:
        raise ParameterError("--json and the output - both use standard output. Remove one.", parameter=output_name)
    if not (reads_stdin or writes_stdout):
        yield
        return
    from wekabridge.tables.formats import ARFF_SUFFIXES, WRITABLE_SUFFIXES, is_arff_file

    formats = [suffix[1:] for suffix in (*ARFF_SUFFIXES, *WRITABLE_SUFFIXES)]
    output_format = output_format and validate_choice("format", output_format, formats)
    with use_temp_directory() as directory:
        get_terminal().hidden_prefix = f"{directory}{os.sep}"
        if reads_stdin:
            arguments[input_name] = type(arguments[input_name])(directory / "stdin")  # str or Path
            with (directory / "stdin").open("wb") as file:
                shutil.copyfileobj(sys.stdin.buffer, file)
        if not writes_stdout:
            yield
            return
        default_format = "arff" if command == "convert" and not is_arff_file(arguments[input_name]) else "csv"
        output_path = directory / f"stdout.{output_format or default_format}"
        arguments[output_name] = output_path
        with redirect_stdout(StringIO()) as summary:
            yield
        if summary.getvalue():
            log_note(summary.getvalue().rstrip())
        with output_path.open("rb") as output_file, exit_on_closed_pipe():
            shutil.copyfileobj(output_file, sys.stdout.buffer)
