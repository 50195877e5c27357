"""Listing the files of a directory or an archive, with the same names and order for both."""

import os
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from wekabridge.datasets.corpora.archives import is_archive, read_archive
from wekabridge.datasets.corpora.encoding import WESTERN_ENCODINGS, detect_encoding
from wekabridge.datasets.corpora.published import CorpusFiles
from wekabridge.datasets.options import ReadOptions
from wekabridge.utils.errors import AmbiguityError, InputError, build_question, format_option
from wekabridge.utils.messages import log_note

_SYSTEM_FILE = re.compile(
    r"/(?:\._|~\$|(?:__MACOSX|__pycache__|\$RECYCLE\.BIN|@eaDir|(?i:thumbs\.db|desktop\.ini)|Icon\r"
    r"|\.(?:AppleDouble|DS_Store|Trash[^/]*|Spotlight-V100|fseventsd"
    r"|git|svn|hg|dvc|venv|idea|vscode|obsidian|ipynb_checkpoints|\w*cache))(?:/|$))"
)
_HIDDEN_FILE = re.compile(r"/\.(?![A-Z]{2,}\b)")  # but not .NET
_BACKUP_SUFFIXES = ("~", ".bak", ".swp")
_README = re.compile(r"read[ _-]?me(?:\.\w{1,4})?", re.IGNORECASE)
# Case-sensitive, because "license.txt" may be a document about licences.
_METADATA_FILE = re.compile(
    r"(?:.*[._ -])?README(?:[._ -].*)?|(?:LICEN[CS]E|COPYING|CHANGELOG|CITATION|NOTICE)(?:\.\w{1,4})?"
)
_MANIFEST = "manifest.json"
_HIDDEN_REASON, _METADATA_REASON = "hidden, system and backup files", "README and licence files"
GLOB_REASONS = _EXCLUDE_REASON, _INCLUDE_REASON = "files that match ", "files that do not match "

Content = bytes | str | None
"""An archive member's bytes, the path of a file on disk, or None for a broken link or a special file."""


@dataclass
class Listing:
    files: dict[str, Content]  # sorted by relative POSIX path
    parent: str | None  # the innermost directory that contains every file, unless it is the archive's root
    excluded: Counter[str]  # counts by reason
    questions: list[AmbiguityError]


def list_files(corpus_files: CorpusFiles, options: ReadOptions) -> Listing:
    """List the paths of `corpus_files` as one directory, without the files that are not documents."""
    files: dict[str, Content] = {}
    for path in corpus_files.paths:
        if path.is_dir():
            files |= _walk_directory(str(path), "", (os.path.realpath(path),))
        else:
            files |= read_archive(path) if is_archive(path) else {path.name: str(path)}
    files = {name if name.isascii() else _normalize_name(name): content for name, content in files.items()}
    if corpus_files.members:
        files = {
            name: content for name, content in files.items() if posixpath.basename(name).lower() in corpus_files.members
        }
    is_plain_file = len(files) == 1 and corpus_files.paths[0].is_file() and not is_archive(corpus_files.paths[0])
    reasons = {} if is_plain_file else _find_default_exclusions(files, options.all_files)
    root = _find_common_directory(files.keys() - reasons.keys())

    include, exclude = options.include, options.exclude
    for name in files if include or exclude else ():
        relative = name.removeprefix(root)
        if exclude and (_matches_glob(relative, exclude) or fnmatchcase(f"/{relative}", f"*/{exclude.strip('/')}/*")):
            reasons[name] = _EXCLUDE_REASON + exclude
        elif include and not _matches_glob(relative, include):
            reasons[name] = _INCLUDE_REASON + include
    if exclude and _EXCLUDE_REASON + exclude not in reasons.values():
        log_note(f"No file matches {format_option('exclude', exclude)}.")

    selected = {name.removeprefix(root): files[name] for name in sorted(files.keys() - reasons.keys())}
    hidden = [name for name in reasons if reasons[name] == _HIDDEN_REASON and not _SYSTEM_FILE.search(f"/{name}")]
    has_parent = root.count("/") > (0 if corpus_files.paths[0].is_dir() else 1)
    questions = _check_hidden_directories([name.removeprefix(root) for name in hidden], selected)
    return Listing(selected, root.split("/")[-2] if has_parent else None, Counter(reasons.values()), questions)


def _find_common_directory(names: Collection[str]) -> str:
    """Return the longest directory that contains every name, with a trailing slash, or an empty string."""
    prefix = os.path.commonprefix(list(names))  # noqa: RUF071  (cut at the last slash below)
    return prefix[: prefix.rfind("/") + 1]


def _find_default_exclusions(files: dict[str, Content], all_files: bool) -> dict[str, str]:
    """Return the reason to exclude each file that is not a document."""
    results = tuple(name.removesuffix(_MANIFEST) for name, content in files.items() if _is_manifest(name, content))
    reasons, metadata = {}, set()
    for name, content in files.items():
        base_name = name.rpartition("/")[2]
        is_hidden = _HIDDEN_FILE.search(f"/{name}") or name.endswith(_BACKUP_SUFFIXES)
        if _SYSTEM_FILE.search(f"/{name}") or (is_hidden and not all_files):
            reasons[name] = _HIDDEN_REASON
        elif name.startswith(results):
            reasons[name] = "files of wekabridge's own results"
        elif content is None:
            reasons[name] = "broken links and special files"
        elif not all_files and _README.fullmatch(base_name):
            reasons[name] = _METADATA_REASON
        elif not all_files and _METADATA_FILE.fullmatch(base_name):
            metadata.add(name)
    # Inside a class directory, a file such as NOTICE.txt is a document.
    root = _find_common_directory(files.keys() - reasons.keys() - metadata)
    return reasons | {name: _METADATA_REASON for name in metadata if root.startswith(_find_common_directory([name]))}


def _check_hidden_directories(hidden: list[str], selected: Collection[str]) -> list[AmbiguityError]:
    """A hidden directory with the same file types as the class directories may be a class or an old copy."""
    hidden = sorted(name for name in hidden if name.startswith(".") and "/" in name)
    suffixes = {Path(name).suffix for name in selected if "/" in name} if hidden else ()
    directories = [name.partition("/")[0] for name in hidden if Path(name).suffix in suffixes]
    return [
        build_question(
            f"The directory {directory} is hidden, but has the same file types as the class directories.",
            {
                format_option("all_files", True): "if it is a class",
                format_option("exclude", f"{directory}/*"): "if it is not",
            },
        )
        for directory in directories[:1]
    ]


def is_results_directory(directory: Path) -> bool:
    return (directory / _MANIFEST).is_file() and _is_manifest(_MANIFEST, str(directory / _MANIFEST))


def _is_manifest(name: str, content: Content) -> bool:
    return name.rpartition("/")[2] == _MANIFEST and b"wekabridge" in read_content(content)


def _matches_glob(name: str, pattern: str) -> bool:
    return fnmatchcase(name, pattern) or fnmatchcase(posixpath.basename(name), pattern)


def _normalize_name(name: str) -> str:
    """Return the same string for a file name, whichever operating system wrote it."""
    data = name.encode(errors="surrogateescape")
    return unicodedata.normalize("NFC", data.decode(detect_encoding(data, WESTERN_ENCODINGS), "replace"))


def _walk_directory(directory: str, prefix: str, ancestors: tuple[str, ...]) -> Iterator[tuple[str, Content]]:
    for entry in list(os.scandir(directory)):
        if entry.is_file():
            yield prefix + entry.name, entry.path
        elif not entry.is_dir() or (real_path := os.path.realpath(entry.path)) in ancestors:
            yield prefix + entry.name, None
        elif entry.name not in (".git", ".venv"):  # large, and absent from any archive of the corpus
            yield from _walk_directory(entry.path, f"{prefix}{entry.name}/", (*ancestors, real_path))


def read_content(content: Content, max_bytes: int | None = None) -> bytes:
    if not isinstance(content, str):
        return (content or b"")[:max_bytes]
    try:
        with open(content, "rb", buffering=0) as file:  # noqa: PTH123  (a Path for each file would double the time)
            return file.read(max_bytes or -1)
    except OSError as error:
        raise InputError(f"Cannot read {content}: {error.strerror}.") from error
