"""The check that a command or public function overwrites none of its inputs. It finds paths by parameter name."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from wekabridge.utils.errors import ParameterError
from wekabridge.utils.files import get_labels_path

OUTPUT_PARAMETERS = ("out", "test_out", "target", "save", "centroids", "plot", "comparison")
CORPUS_PARAMETERS = ("corpus", "data", "test")  # Every file in such a directory is an input.
FILE_PARAMETERS = ("path", "source", "labels", "like", "model", "stop_words", "keyword_list", "jars")
# Their text can contain a path, as in `mine.py:f` or `WordsFromFile -stopwords stop.txt`.
SPECIFICATION_PARAMETERS = ("measure", "measures", "measure_names", "classifier", "classifiers", "filters", "clusterer")
_EMBEDDED_PATH_PATTERNS = (r"[^,\s][^,]*\.py", r"""[^\s"']*[^\s"'\\]""", r"""[^"']*[^"'\\]""")


def validate_paths(arguments: Mapping[str, Any], writes_labels: bool = False) -> None:
    """Raise if an output in `arguments` is an input, is inside an input corpus, or is another output.

    With `writes_labels`, each output also has a labels file.
    """
    outputs = [(name, Path(path)) for name in OUTPUT_PARAMETERS for path in _as_list(arguments.get(name))]
    outputs += [(name, get_labels_path(path)) for name, path in outputs if writes_labels]
    outputs_by_id: dict[object, tuple[str, Path]] = {}
    for name, path in outputs:
        if (other := outputs_by_id.setdefault(_get_file_id(path), (name, path))[1]) is not path:
            raise ParameterError(
                f"The outputs {other} and {path} are the same file. Give each its own path.", parameter=name
            )
    if not outputs:
        return
    outputs_by_parent_id = {
        _get_file_id(parent): (name, path) for name, path in outputs for parent in Path(os.path.realpath(path)).parents
    }
    for input_path in _find_inputs(arguments, any(os.path.exists(path) for _, path in outputs)):  # noqa: PTH110
        file_id = _get_file_id(input_path)
        if conflict := outputs_by_id.get(file_id) or outputs_by_parent_id.get(file_id):
            name, path = conflict
            cause = (
                f"and the input {input_path} are the same file"
                if file_id in outputs_by_id
                else f"is inside the corpus {input_path}, and would be read as input"
            )
            raise ParameterError(f"The output {path} {cause}. Specify another output.", parameter=name)


def _as_list(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple | set) else [value]


def _get_file_id(path: str | Path) -> object:
    """Return a value that is equal for all symbolic and hard links to one file."""
    with suppress(OSError):
        if (status := Path(path).stat()).st_ino:  # It is 0 on Windows drives that have no file ids.
            return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))


def _find_inputs(arguments: Mapping[str, Any], include_documents: bool) -> Iterator[str | Path]:
    files = _find_paths(os.environ.get("WEKA_JAR"))
    for name in (*CORPUS_PARAMETERS, *FILE_PARAMETERS):
        for path in _find_paths(arguments.get(name)):
            if not path.is_dir():
                files += [path, get_labels_path(path)]
            elif name in CORPUS_PARAMETERS:
                yield from _walk_directory(str(path), include_documents, set())
            elif name == "jars":
                files += path.rglob("*.jar")
    for specification in (item for name in SPECIFICATION_PARAMETERS for item in _as_list(arguments.get(name))):
        files += _find_paths(specification)
        for pattern in _EMBEDDED_PATH_PATTERNS if isinstance(specification, str) else ():
            files += [path for text in re.findall(pattern, specification) for path in _find_paths(text)]
    yield from filter(os.path.isfile, files)


def _find_paths(value: Any) -> list[Path]:
    """Return the existing paths that `value` names, or that a `Corpus`, `Documents` or `Measure` was loaded from."""
    if isinstance(value, str | os.PathLike):
        # Path's methods would raise for a string that cannot be a path.
        return list(map(Path, filter(os.path.exists, {os.fspath(value), os.path.expanduser(value)})))  # noqa: PTH111
    if isinstance(value, list | tuple | set | dict):
        items = list(value.values() if isinstance(value, dict) else value)
        # In a list of texts or labels, an item such as "." is not a path.
        return [path for item in items for path in _find_paths(item)] if all(map(_find_paths, items)) else []
    if not (attributes := getattr(value, "__dict__", None)):
        return []
    return [path for name in ("corpus", "paths", "file") for path in _find_paths(attributes.get(name))]


def _walk_directory(directory: str, include_files: bool, visited: set[object]) -> Iterator[str]:
    """Yield `directory` and its entries recursively, following symbolic links."""
    visited.add(_get_file_id(directory))
    yield directory
    with suppress(OSError), os.scandir(directory) as entries:
        for entry in entries:
            if entry.is_dir() and _get_file_id(entry.path) not in visited:
                yield from _walk_directory(entry.path, include_files, visited)
            elif include_files:
                yield entry.path
