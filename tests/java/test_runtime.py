"""Unusual environments: preset JVM options, special characters in paths, a read-only home, and WEKA 3.6."""

from pathlib import Path

import numpy as np
import pytest

import wekabridge as wb

pytestmark = pytest.mark.weka

POINTS = np.random.default_rng(1).normal(size=(40, 3))
LABELS = ["plus" if value > 0 else "minus" for value in POINTS[:, 0]]
WEKA_3_6_JAR = Path("/usr/share/java/weka.jar")
requires_weka_3_6 = pytest.mark.skipif(not WEKA_3_6_JAR.exists(), reason="Debian's weka package is not installed")


def get_assignments(engine):
    return wb.kmeans(POINTS, 3, seeds=1, engine=engine).assignments.tolist()


@pytest.fixture(scope="module")
def expected():
    return get_assignments("fast")


def test_preset_jvm_options_and_special_characters_in_cache_path(monkeypatch, tmp_path, expected, fresh_jvm):
    options = "-XX:+ExitOnOutOfMemoryError -XX:+UseSerialGC -Xms3g -XX:+PrintCommandLineFlags"
    for name in ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"):
        monkeypatch.setenv(name, options)
    monkeypatch.setenv("WEKABRIDGE_CACHE", str(tmp_path / 'Error 100% [a] "é"'))
    assert get_assignments("bridge") == get_assignments("command") == expected


@pytest.mark.filterwarnings("error::wekabridge.utils.errors.WekabridgeWarning")
def test_read_only_home_directory(monkeypatch, expected, fresh_jvm):
    monkeypatch.setenv("HOME", f"{__file__}/home")
    for name in ("XDG_CACHE_HOME", "WEKABRIDGE_CACHE"):
        monkeypatch.delenv(name, raising=False)
    assert get_assignments("bridge") == get_assignments("command") == expected
    result = wb.cross_validate(POINTS, "J48", filters="PrincipalComponents", labels=LABELS)
    assert result.predictions.height == len(POINTS)


@requires_weka_3_6
def test_weka_3_6_supports_only_clustering(monkeypatch, expected, raises):
    model = wb.Model(b"")  # The version check precedes parsing.
    monkeypatch.setenv("WEKA_JAR", str(WEKA_3_6_JAR))
    assert get_assignments("bridge") == get_assignments("command") == expected
    for call in (
        lambda: wb.cross_validate(POINTS, "J48", labels=LABELS),
        lambda: wb.predict(model, POINTS),
        lambda: wb.classify("sample", classifier="naive-bayes"),
    ):
        with raises(wb.WekaError, match=r"3\.6\.14.*WEKA_JAR"):
            call()


@requires_weka_3_6
def test_jar_for_another_weka_version_is_reported(raises):
    with raises(wb.WekaError, match="version"):
        wb.cross_validate(POINTS, "Id3", labels=LABELS, jars=WEKA_3_6_JAR)
