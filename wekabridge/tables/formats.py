"""Detecting a file's format."""

import re
import zlib
from contextlib import suppress
from pathlib import Path

from wekabridge.utils.errors import InputError, ParameterError
from wekabridge.utils.files import PathLike

ARFF_SUFFIXES = (".arff", ".arff.gz")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", *WORKBOOK_SUFFIXES, ".parquet", *JSON_LINES_SUFFIXES)
DELIMITED_SUFFIXES = (".csv", ".tsv")
WRITABLE_SUFFIXES = (*DELIMITED_SUFFIXES, ".xlsx", ".parquet", *JSON_LINES_SUFFIXES)

FORMAT_OPTIONS = {
    "delimited": ("encoding", "delimiter", "quote", "header_row", "skip_rows"),
    "workbook": ("sheet", "header_row", "skip_rows"),
    "JSON": ("encoding",),
    "ARFF": ("encoding",),
}
SAMPLE_SIZE = 1 << 18

_has_arff_header = re.compile(rb"[\xef\xbb\xbf\xfe\xff]*+(?:\s++|%[^\r\n]*+)*+@relation\s", re.I).match
_NUMBER = rb"[-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?"
_is_libsvm = re.compile(
    rb"%s(?:,[0-9]+)*(?:[ \t]+qid:[0-9]+)?(?:[ \t]+(?:0|[1-9][0-9]*):%s)*+\s*(?:#.*)?" % (_NUMBER, _NUMBER)
).fullmatch
_UNSUPPORTED_SIGNATURES = {
    rb"MATLAB [0-9]": "a MATLAB file",
    rb"\x89HDF": "an HDF5 file",
    rb"\$FL[23]": "an SPSS file",
    rb"<stata_dta>": "a Stata file",
    rb"ARROW1|FEA1": "an Arrow or Feather file",
    rb"SQLite format": "an SQLite database",
    rb"%PDF-": "a PDF document",
    rb"\xac\xed\x00\x05": "a file of Java objects, such as a WEKA model",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "a compressed file",
    rb"(?i:(\xef\xbb\xbf)?\s*<(!doctype html|html|table)[\s>])": "an HTML page",
    rb"(\xef\xbb\xbf)?\s*<(\?xml|dataset )": "an XML file",
    rb'\s*\{\s*"header"\s*:\s*\{\s*"relation"': "in WEKA's JSON format",
}
_UNSUPPORTED_SUFFIXES = {
    ".dta": "a Stata file",
    ".names": "a C4.5 names file",
    ".xrff": "in WEKA's XRFF format",
    **dict.fromkeys((".sas7bdat", ".xpt"), "a SAS file"),
    **dict.fromkeys((".rds", ".rda", ".rdata"), "an R file"),
    **dict.fromkeys((".docx", ".odt", ".pptx"), "a document"),
    **dict.fromkeys((".rclass", ".rlabel", ".clabel"), "a part of a CLUTO matrix"),
}


def has_arff_suffix(path: PathLike) -> bool:
    """Return whether `path` ends in .arff or .arff.gz, which makes an output ARFF."""
    return Path(path).name.lower().endswith(ARFF_SUFFIXES)


def is_arff_file(path: PathLike, data: bytes | None = None) -> bool:
    """Return whether an input is ARFF, by its suffix or its first line, since WEKA writes ARFF under any name.

    `data` is the content of a file that is not on disk, such as a member of an archive.
    """
    if has_arff_suffix(path):
        return True
    with suppress(OSError, zlib.error):
        if data is None and Path(path).is_file():
            with Path(path).open("rb") as file:
                data = file.read(SAMPLE_SIZE)
        if data and data.startswith(b"\x1f\x8b"):
            data = zlib.decompressobj(wbits=31).decompress(data[:SAMPLE_SIZE], SAMPLE_SIZE)
        # Without its NUL bytes, a UTF-16 header equals the ASCII one.
        return bool(data and _has_arff_header(data[:SAMPLE_SIZE].replace(b"\0", b"")))
    return False


def detect_format(path: Path, sample: bytes, is_delimited: bool = False) -> str:
    """Detect a file's format from its first bytes as well as its suffix, since exports are often misnamed."""
    if is_arff_file(path, sample):
        return "ARFF"
    suffix = path.suffix.lower()
    signatures = (name for signature, name in _UNSUPPORTED_SIGNATURES.items() if re.match(signature, sample))
    unsupported = _UNSUPPORTED_SUFFIXES.get(suffix) or next(signatures, "")
    if suffix == ".mat" and re.match(rb"\s*[0-9]+( +[0-9]+){0,2}\s*\n", sample):
        unsupported = "a CLUTO matrix"
    if unsupported and not is_delimited:
        raise InputError(f"this is {unsupported}, which is not supported. Save it as CSV, Parquet or ARFF.")
    if suffix == ".npz" or sample.startswith(b"\x93NUMPY"):
        return "NumPy"
    if suffix == ".parquet" or sample.startswith(b"PAR1\x15"):
        return "Parquet"
    if sample.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) or (suffix in WORKBOOK_SUFFIXES and suffix != ".xls"):
        return "workbook"
    if suffix in (*JSON_LINES_SUFFIXES, ".json") or (not is_delimited and re.match(rb'[\s[]*\{\s*"[^"]*"\s*:', sample)):
        return "JSON"
    if sample.lower().startswith(b"%%matrixmarket"):
        return "Matrix Market"
    sample = sample.rpartition(b" ")[0] if len(sample) == SAMPLE_SIZE else sample  # It may end inside a pair.
    lines = [line for line in map(bytes.strip, sample.splitlines()[:50]) if line and not line.startswith(b"#")]
    is_libsvm = any(b":" in line for line in lines) and all(map(_is_libsvm, lines))
    return "LIBSVM" if is_libsvm and not is_delimited else "delimited"


def validate_output_format(
    path: PathLike, suffixes: tuple[str, ...] = (*ARFF_SUFFIXES, *WRITABLE_SUFFIXES), parameter: str | None = None
) -> None:
    if not Path(path).name.lower().endswith(suffixes):
        message = f"Cannot tell the format of {path}. End its name in {', '.join(suffixes)}."
        raise ParameterError(message, parameter=parameter)
