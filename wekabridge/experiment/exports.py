"""Regeneration of derived files without losing a user's edits to them."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from wekabridge.utils.files import write_text
from wekabridge.utils.messages import format_count, log_note

EXPORT_NAME = re.compile(r"(tables|figures)/\w[\w.-]*|\w+\.csv|report\.html", re.ASCII)


def _hash_file(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


@contextmanager
def update_exports(index_path: Path, sources: Mapping[str, str]) -> Iterator[set[str]]:
    """Remove stale exports, and yield the names that the caller may write.

    An edited export is kept while its source is unchanged. After that it is moved to backup/.

    index_path: a JSON file that maps each export to the hashes of its source and of the file as it was written.
    sources: for each export, by its path relative to the index, a text that determines its content.
    """
    directory = index_path.parent
    hashes = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in sources.items()}
    try:
        previous = json.loads(index_path.read_bytes())["exports"]
    except (FileNotFoundError, ValueError):
        previous = {}
    if isinstance(previous, list):  # release 0.2.0 recorded no hashes
        previous = dict.fromkeys(previous, (None, None))
    edited, backup_count = set(), 0
    for name in filter(EXPORT_NAME.fullmatch, {*previous, *hashes}):
        (source_hash, written_hash), file_hash = previous.get(name, (None, None)), _hash_file(directory / name)
        is_current = name in hashes and source_hash == hashes[name]
        if file_hash in (None, written_hash, source_hash, hashes.get(name)):
            if not is_current:  # Before any write, so that a killed process never mixes old and new exports.
                (directory / name).unlink(missing_ok=True)
        elif is_current:
            edited.add(name)
        else:
            (directory / "backup").mkdir(exist_ok=True)
            (directory / name).replace(directory / "backup" / f"{file_hash:.8}-{Path(name).name}")
            backup_count += 1
    if backup_count:
        log_note(
            f"Moved {format_count(backup_count, 'outdated file')} that may contain edits to {directory / 'backup'}."
        )
    try:
        yield hashes.keys() - edited
    finally:
        index = {
            name: previous[name] if name in edited else [hashes[name], _hash_file(directory / name)] for name in hashes
        }
        write_text(index_path, json.dumps({"exports": index}))
