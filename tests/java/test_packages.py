"""Installed WEKA packages and the `jars` parameter, with packages that the tests compile."""

import shutil
import subprocess
import zipfile

import numpy as np
import pytest

import wekabridge as wb
from wekabridge.java import bridge
from wekabridge.java.runtime import find_runtime, use_jars

pytestmark = pytest.mark.weka

POINTS = np.random.default_rng(1).normal(size=(40, 3))
LABELS = ["plus" if value > 0 else "minus" for value in POINTS[:, 0]]

JAVA_SOURCES = {
    "Threshold": """package helper;
        public class Threshold { public static int classify(double x) { return x > 0 ? 1 : 0; } }""",
    "BySign": """package weka.clusterers;
        public class BySign extends AbstractClusterer {
            public void buildClusterer(weka.core.Instances data) {}
            public weka.core.Capabilities getCapabilities() { return new SimpleKMeans().getCapabilities(); }
            public static void main(String[] options) { runClusterer(new BySign(), options); }
            public int numberOfClusters() { return 2; }
            public int clusterInstance(weka.core.Instance row) { return helper.Threshold.classify(row.value(0)); }
        }""",
    "SignRule": """package org.example;
        public class SignRule extends weka.classifiers.AbstractClassifier {
            public void buildClassifier(weka.core.Instances data) {}
            public double classifyInstance(weka.core.Instance row) { return helper.Threshold.classify(row.value(0)); }
        }""",
    "SharedState": """package helper;
        public class SharedState {
            static final java.util.Random RANDOM = new java.util.Random();
            public static int draw(int seed) throws Exception {
                RANDOM.setSeed(seed);
                Thread.sleep(20);
                return RANDOM.nextInt(40);
            }
        }""",
    "StaticRule": """package org.example;
        public class StaticRule extends weka.classifiers.RandomizableClassifier {
            int threshold;
            public void setOptions(String[] options) throws Exception {
                String seed = weka.core.Utils.getOption("seed", options);
                setSeed(seed.isEmpty() ? 1 : Integer.parseInt(seed));
            }
            public void buildClassifier(weka.core.Instances data) throws Exception {
                System.out.println("progress");
                System.err.println("No convergence after " + System.nanoTime() + " iterations");
                threshold = helper.SharedState.draw(getSeed());
            }
            public double classifyInstance(weka.core.Instance row) { return row.value(0) * 20 > threshold ? 1 : 0; }
        }""",
    "StaticClusterer": """package weka.clusterers;
        public class StaticClusterer extends RandomizableClusterer {
            int threshold;
            public void buildClusterer(weka.core.Instances data) throws Exception {
                threshold = helper.SharedState.draw(getSeed());
            }
            public weka.core.Capabilities getCapabilities() { return new SimpleKMeans().getCapabilities(); }
            public int numberOfClusters() { return 2; }
            public int clusterInstance(weka.core.Instance row) { return row.value(0) * 20 > threshold ? 1 : 0; }
        }""",
    "SnowballProgram": """package org.tartarus.snowball;
        public abstract class SnowballProgram implements java.io.Serializable {
            protected String word;
            public void setCurrent(String value) { word = value; }
            public String getCurrent() { return word; }
        }""",
    "porterStemmer": """package org.tartarus.snowball.ext;
        public class porterStemmer extends org.tartarus.snowball.SnowballProgram {
            public boolean stem() { word = word.substring(0, Math.min(3, word.length())); return true; }
        }""",
    "WriteNames": """public class WriteNames {
            public static void main(String[] names) throws Exception {
                try (var stream = new java.io.ObjectOutputStream(System.out)) {
                    stream.writeObject(new java.util.HashSet<>(java.util.List.of(names)));
                }
            }
        }""",
}


@pytest.fixture(scope="module")
def weka_home(tmp_path_factory):
    """A WEKA_HOME with the package `signs`, its dependency `base`, and unrelated packages."""
    if not shutil.which("javac"):
        pytest.skip("javac is not installed")
    build, home = tmp_path_factory.mktemp("build"), tmp_path_factory.mktemp("wekafiles 100%")
    for name, source in JAVA_SOURCES.items():
        (build / f"{name}.java").write_text(source)
    subprocess.run(
        ["javac", "-J-XX:TieredStopAtLevel=1", "-cp", find_runtime().jar, "-d", build, *build.glob("*.java")],
        check=True,
    )
    for package, jar, directories in (
        ("signs", "signs.jar", "weka org/example"),
        ("snowball-stemmers", "lib/snowball.jar", "org/tartarus"),
        ("base", "lib/base.jar", "helper"),
        ("other", "other.jar", "helper"),
    ):
        path = home / "packages" / package / jar
        path.parent.mkdir(parents=True)
        depends = "weka (>=3.7.1), base (>=1.0.0)" if package == "signs" else "weka (>=3.7.1)"
        (home / "packages" / package / "Description.props").write_text(f"PackageName={package}\nDepends={depends}\n")
        with zipfile.ZipFile(path, "w") as archive:
            for file in (file for directory in directories.split() for file in (build / directory).rglob("*.class")):
                archive.write(file, file.relative_to(build))
    shutil.copy(build / "WriteNames.class", home)
    # This package comes first on the class path, and its class of the same name cannot be loaded.
    (conflicting := home / "packages/a-conflict").mkdir()
    (conflicting / "Description.props").touch()
    with zipfile.ZipFile(conflicting / "conflict.jar", "w") as archive:
        archive.writestr("helper/Threshold.class", b"invalid")
    return home


def test_installed_packages_are_used_and_not_modified(weka_home, monkeypatch):
    def get_modification_times():
        return {path: path.stat().st_mtime_ns for path in weka_home.rglob("*")}

    original_times = get_modification_times()
    monkeypatch.setenv("WEKA_HOME", str(weka_home))
    for engine in ("bridge", "command"):
        result = wb.cluster(POINTS, clusterer="BySign", labels=LABELS, engine=engine)
        assert result.runs["purity"].to_list() == [1]
    assert (
        wb.cross_validate(POINTS, ["SignRule", "Bagging -W org.example.SignRule"], labels=LABELS)
        .summary["accuracy"]
        .min()
        == 1
    )
    assert [jar.name for jar in find_runtime().find_scheme_jars("weka.clusterers.BySign -N 2")] == [
        "signs.jar",
        "base.jar",
    ]
    assert find_runtime().find_scheme_jars("weka.clusterers.SimpleKMeans -N 2") == []
    assert get_modification_times() == original_times


def test_weka_command_lists_and_runs_installed_schemes(weka_home, monkeypatch, cli, tmp_path):
    monkeypatch.setenv("WEKA_HOME", str(weka_home))
    wb.write_arff(tmp_path / "points.arff", POINTS)
    assert "BySign" in cli("weka").stdout
    assert f"{LABELS.count('plus')} (" in cli("weka", "BySign", "-t", tmp_path / "points.arff").stdout


def test_jars_parameter_applies_to_one_call(weka_home, raises):
    jars = [weka_home / "packages/signs/signs.jar", weka_home / "packages/base"]
    model = wb.train(POINTS, "signrule", labels=LABELS, jars=jars)
    assert wb.predict(model, POINTS, jars=jars)["predicted"].to_list() == LABELS
    with raises(wb.InputError, match=r"org\.example\.SignRule.*`jars`"):
        wb.predict(wb.Model(model.contents), POINTS)
    assert wb.predict(model, POINTS)["predicted"].to_list() == LABELS  # A model remembers its jars.
    with raises(wb.ParameterError, match=r"helper\.Threshold", parameter="jars"):
        wb.cross_validate(POINTS, "SignRule", labels=LABELS, jars=jars[0])
    with raises(wb.ParameterError, match="classes", parameter="jars"), use_jars(__file__):
        pass


def test_model_selects_its_installed_package(weka_home, monkeypatch):
    monkeypatch.setenv("WEKA_HOME", str(weka_home))
    model = wb.train(POINTS, "signrule", labels=LABELS)
    bridge.stop_host()
    assert wb.predict(model, POINTS)["predicted"].to_list() == LABELS


def test_disabled_package_is_not_loaded(weka_home, monkeypatch, tmp_path, raises):
    packages = shutil.copytree(weka_home / "packages", tmp_path / "packages")
    command = [find_runtime().java, "-cp", weka_home, "WriteNames", "signs", "base2", "another"]
    (packages / "doNotLoad.ser").write_bytes(subprocess.check_output(command))
    monkeypatch.setenv("WEKA_HOME", str(tmp_path))
    assert [path.name for path in find_runtime().packages] == ["a-conflict", "base", "other", "snowball-stemmers"]
    with raises(wb.ParameterError, match="SignRule.*enable", parameter="classifier"):
        wb.cross_validate(POINTS, "SignRule", labels=LABELS)


def test_installed_snowball_package_is_used(weka_home, monkeypatch, tmp_path):
    shutil.copytree(weka_home / "packages", tmp_path / "packages")  # WEKA's class discovery fails on a % in a path.
    monkeypatch.setenv("WEKA_HOME", str(tmp_path))
    corpus = wb.load_corpus(["baked", "jumped"] * 3, labels=["food", "sport"] * 3)
    model = wb.train(corpus, "NaiveBayesMultinomialText -stemmer weka.core.stemmers.SnowballStemmer")
    assert wb.predict(model, ["jumping", "baking"])["predicted"].to_list() == ["sport", "food"]


@pytest.mark.filterwarnings("ignore:WEKA reports")
def test_schemes_with_static_state_do_not_depend_on_jobs(weka_home, monkeypatch):
    monkeypatch.setenv("WEKA_HOME", str(weka_home))

    def get_predictions(jobs):
        classifiers = ["StaticRule", f"Bagging -I 4 -num-slots {jobs} -W org.example.StaticRule"]
        return wb.cross_validate(POINTS, classifiers, labels=LABELS, folds=4, jobs=jobs).predictions.drop("classifier")

    def get_purities(jobs):
        return wb.cluster(POINTS, clusterer="StaticClusterer", labels=LABELS, seeds=8, jobs=jobs).runs["purity"]

    assert get_predictions(4).equals(get_predictions(1))
    assert get_purities(4).equals(get_purities(1))


def test_diagnostics_are_reported_once_and_seed_option_is_applied(weka_home, monkeypatch, fresh_jvm):
    monkeypatch.setenv("WEKA_HOME", str(weka_home))
    with pytest.warns(wb.WekabridgeWarning, match="No convergence") as warnings:
        first, second = (
            wb.cross_validate(POINTS, f"StaticRule -seed {seed}", filters="AllFilter", labels=LABELS).predictions
            for seed in (2, 3)
        )
    assert len(warnings) == 1
    assert not first["predicted"].equals(second["predicted"])
