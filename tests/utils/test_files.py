import errno
import threading
from pathlib import Path

import pytest

import wekabridge as wb
from wekabridge.utils.files import write_in_transaction, write_text


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


def test_failed_rename_restores_the_files_already_replaced(tmp_path, monkeypatch):
    write_text(tmp_path / "old", "1")
    rename = Path.replace

    def rename_unless_locked(source, target):
        if target.name == "locked":
            raise PermissionError(errno.EACCES, "Permission denied")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", rename_unless_locked)
    with pytest.raises(wb.ResourceError, match="locked"), write_in_transaction(tmp_path):
        for name in ("old", "new", "locked"):
            write_text(tmp_path / name, "2")
    assert read_files(tmp_path) == {"old": b"1"}


def test_only_the_covered_paths_are_deferred(tmp_path):
    with write_in_transaction(tmp_path / "deferred", None):
        for name in ("deferred", "deferred", "immediate"):
            write_text(tmp_path / name, "1")
        assert (tmp_path / "immediate").exists() and not (tmp_path / "deferred").exists()
    assert read_files(tmp_path) == {"deferred": b"1", "immediate": b"1"}


@pytest.mark.parametrize("form", ["matrix", "vectors", "text"])
def test_export_to_a_full_disk_changes_no_file(tmp_path, form):
    resource = pytest.importorskip("resource")
    wb.export(wb.load_corpus(["red apple", "blue car"], labels=["a", "b"]), tmp_path / "m.arff", form)
    expected, limits = read_files(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    wb.export("sample", tmp_path / "reference/m.arff", form)
    # The labels file fits under this limit, and the ARFF file does not.
    resource.setrlimit(resource.RLIMIT_FSIZE, ((tmp_path / "reference/m.arff").stat().st_size - 1, limits[1]))
    try:
        with pytest.raises(wb.ResourceError, match=r"m\.arff"):
            wb.export("sample", tmp_path / "m.arff", form)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert read_files(tmp_path) == expected


def test_cluster_writes_no_output_if_one_fails(tmp_path):
    (tmp_path / "centroids.csv").mkdir()
    outputs = {"out": tmp_path / "rows.csv", "centroids": tmp_path / "centroids.csv"}
    with pytest.raises(wb.ResourceError, match=r"centroids\.csv"):
        wb.cluster([[0.5, 1.5], [0.7, 1.1], [5.5, 6.5]], 2, seeds=1, engine="fast", **outputs)
    assert read_files(tmp_path) == {}


def test_file_is_replaced_while_another_reader_briefly_has_it_open(tmp_path):
    write_text(tmp_path / "manifest", "1")
    threading.Timer(0.1, (tmp_path / "manifest").open().close).start()
    write_text(tmp_path / "manifest", "2")
    assert read_files(tmp_path) == {"manifest": b"2"}
