import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import psutil
import pytest

import wekabridge as wb
from wekabridge.java import bridge, class_archive
from wekabridge.java.heap import estimate_classifier_heap
from wekabridge.java.runtime import find_runtime

POINTS = np.random.default_rng(0).random((40, 3))
LABELS = np.where(POINTS.sum(axis=1) > 1.5, "high", "low").tolist()


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("WEKABRIDGE_CACHE", str(tmp_path / "a cache"))
    for name in ("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "WEKA_JAR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(bridge.atexit, "register", lambda *_: None)  # No build may outlive the test.


def get_runtime():
    return find_runtime().select_packages(())


def predict_in_new_host():
    bridge.stop_host()
    return wb.cross_validate(POINTS, "Logistic", labels=LABELS).predictions.rows()


def test_archive_depends_on_pointer_size_and_needs_the_default_configuration(monkeypatch, tmp_path):
    runtime, get_path = get_runtime(), class_archive.get_archive_path
    assert get_path(runtime, 1 << 30) == get_path(runtime, 16 << 30) != get_path(runtime, 32 << 30)
    assert get_path(replace(runtime, user_jars=(tmp_path / "a.jar",)), 1 << 30) is None
    assert get_path(replace(runtime, jar=tmp_path / "weka.jar"), 1 << 30) is None
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Xshare:off")
    assert get_path(runtime, 1 << 30) is None


@pytest.mark.weka
@pytest.mark.filterwarnings("error::wekabridge.utils.errors.WekabridgeWarning")
def test_archive_is_built_once_and_changes_no_result(monkeypatch, fresh_jvm):
    expected, heap, builders, start_process = predict_in_new_host(), estimate_classifier_heap(), [], subprocess.Popen
    path = class_archive.get_archive_path(get_runtime(), heap)
    with monkeypatch.context() as patch:
        patch.setattr(class_archive.time, "time", lambda: 0)
        patch.setattr(subprocess, "Popen", lambda *args, **kwargs: builders.append(start_process(*args, **kwargs)))
        for _ in range(2):
            class_archive.start_build(path, heap, dict(os.environ))
    assert [builder.wait() for builder in builders] == [0]

    assert predict_in_new_host() == expected
    if sys.platform == "linux":  # Other systems do not list the archive in the memory maps.
        assert str(path) in {region.path for region in psutil.Process(bridge._host.process.pid).memory_maps()}

    content = path.read_bytes()
    middle = len(content) // 2
    for corrupt_content in (content[:middle], content[:middle].ljust(len(content), b"\xff")):
        bridge.stop_host()  # Windows cannot delete a file that is in use.
        path.unlink()
        path.write_bytes(corrupt_content)
        assert predict_in_new_host() == expected
