"""Reading and writing model files. As on WEKA's command line, the suffix .gz means gzip compression."""

import gzip
import zlib
from pathlib import Path

from wekabridge.utils.errors import InputError, ParameterError, WekabridgeWarning
from wekabridge.utils.files import PathLike, write_atomically
from wekabridge.utils.messages import emit_warning

MIN_DECOMPRESSION_LIMIT, MAX_COMPRESSION_RATIO = 256 << 20, 50
_GZIP_MAGIC, _JAVA_STREAM_MAGIC = b"\x1f\x8b", b"\xac\xed"
TRAINING_ROWS_MARKER = "wekabridge.training_rows"  # the last object of a model that contains training rows
_RESERVED_SUFFIXES = (".xml", ".koml", ".arff", ".csv", ".tsv", ".xlsx")


def check_model_name(path: PathLike) -> None:
    """Reject a directory, or a suffix that WEKA reads as another format. Call this before training, to fail early."""
    if Path(path).suffix.lower() in _RESERVED_SUFFIXES or Path(path).is_dir():
        raise ParameterError(
            f"A model cannot be saved as {path}. Specify a file that ends in .model.", parameter="save"
        )


def write_model(path: PathLike, model: bytes) -> None:
    check_model_name(path)
    with write_atomically(path) as temp_path:
        temp_path.write_bytes(gzip.compress(model, 6, mtime=0) if Path(path).suffix == ".gz" else model)
    if model.endswith(TRAINING_ROWS_MARKER.encode()):
        emit_warning(
            f"{path} contains training rows, which its scheme keeps. Share it only as you would the data.",
            WekabridgeWarning,
        )


def read_model(path: PathLike) -> bytes:
    if not Path(path).is_file():
        raise InputError(f"The model file {path} does not exist.")
    model = Path(path).read_bytes()
    if model.startswith(_GZIP_MAGIC):
        max_size = max(MIN_DECOMPRESSION_LIMIT, MAX_COMPRESSION_RATIO * len(model))
        try:
            with gzip.open(path) as file:
                model = file.read(max_size + 1) if file.peek(2).startswith(_JAVA_STREAM_MAGIC) else b""
        except (OSError, EOFError, zlib.error):
            raise InputError(f"{path} is truncated or corrupt. Save the model again.") from None
        if len(model) > max_size:
            raise InputError(f"{path} expands to over {max_size:,} bytes. If you trust it, decompress it first.")
    if not model.startswith(_JAVA_STREAM_MAGIC):
        raise InputError(f"{path} is not a WEKA model file. Give the model first, and then the data.")
    return model
