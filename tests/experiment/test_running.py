import errno
import json
import os
import shutil
import subprocess
from collections import Counter
from types import SimpleNamespace

import arff
import numpy as np
import polars as pl
import pytest

import wekabridge as wb
from wekabridge.java.runtime import find_runtime
from wekabridge.text import prepare
from wekabridge.utils import resources

SMALL_SETTINGS = {"queries": 2, "seeds": 3}
TABLE_FILES = ("runs.csv", "matrices.csv", "spread.csv", "summary.csv")
TEXTS = ["red apple", "green apple", "red apple pie", "blue car apple", "apple red car", "apple bus"]


def build_corpus(labels="aaabbb", texts=TEXTS):
    return wb.load_corpus(texts, labels=labels and list(labels))


@pytest.fixture(scope="module")
def bridge_results(tmp_path_factory):
    return wb.run("sample", out=tmp_path_factory.mktemp("bridge"), **SMALL_SETTINGS)


@pytest.mark.weka
@pytest.mark.parametrize("engine", ["command", "fast"])
def test_all_engines_write_identical_files(bridge_results, tmp_path, engine):
    wb.run("sample", out=tmp_path, engine=engine, arff=True, report=False, **SMALL_SETTINGS)
    files = [path.relative_to(tmp_path) for part in ("assignments", "arff") for path in (tmp_path / part).iterdir()]
    assert len(files) == 18
    for name in (*TABLE_FILES, *files):
        assert (tmp_path / name).read_bytes() == (bridge_results.folder / name).read_bytes(), name


@pytest.mark.weka
def test_directory_contains_documented_files(bridge_results):
    manifest = json.loads((bridge_results.folder / "manifest.json").read_text())
    assert (manifest["format"], manifest["complete"], manifest["versions"]["weka"]) == (2, True, "3.9.7")
    assert manifest["corpus"]["hash"] == prepare("sample").fingerprint
    assert bridge_results.runs.equals(pl.read_csv(bridge_results.folder / "runs.csv"))
    assert bridge_results.runs.columns[:6] == ["query", "measure", "seed", "documents", "clusters", "purity"]
    assert (len(bridge_results.runs), len(bridge_results.matrices)) == (18, 6)
    best = bridge_results.runs.filter(measure="ts-ss").group_by("query").agg(pl.max("purity"))["purity"].mean()
    assert bridge_results.summary.filter(measure="ts-ss", score="purity")["max"].item() == pytest.approx(best)
    assert (bridge_results.folder / "report.html").exists()
    assert "ts-ss" in bridge_results._repr_html_()


@pytest.mark.weka
def test_direct_java_command_reproduces_stored_run(bridge_results, tmp_path):
    runtime, source = find_runtime(), bridge_results.folder / "arff" / "q02-ts-ss.arff"
    clusterer = 'weka.clusterers.SimpleKMeans -N 4 -A "weka.core.EuclideanDistance -R first-last" -I 500 -S 2'
    command = [runtime.java, "--add-opens=java.base/java.lang=ALL-UNNAMED", "-classpath", runtime.jar]
    command += ["weka.filters.unsupervised.attribute.AddCluster", "-W", clusterer, "-i", source, "-o", tmp_path / "o"]
    subprocess.run(command, env=runtime.build_environment(), check=True)
    clusters = [row[-1] for row in arff.loads((tmp_path / "o").read_text())["data"]]
    assert clusters == [f"cluster{number + 1}" for number in bridge_results.clustering("q02", "ts-ss").assignments[1]]
    pairs = Counter(zip(clusters, pl.read_csv(source.with_suffix(".labels.csv"))["label"], strict=True))
    purity = sum(max(n for (c, _), n in pairs.items() if c == cluster) for cluster in set(clusters)) / len(clusters)
    assert bridge_results.runs.filter(matrix="q02-ts-ss", seed=2)["purity"].item() == pytest.approx(purity)


@pytest.mark.parametrize("measure", ["cosine", "euclidean", "ts-ss", "smtp", "pearson", "kl"])
def test_matrix_equals_pairwise_of_shuffled_documents(tmp_path, measure):
    results = wb.run(
        "sample", out=tmp_path, measures=measure, queries=1, seeds=1, engine="fast", arff=True, report=False
    )
    documents = prepare("sample")
    rows, vectors = documents.project(documents.query_terms(results.matrices["query"][0]))
    ids, shuffled = [documents.ids[row] for row in rows], results.documents("q01")["id"].to_list()
    assert shuffled != ids and sorted(shuffled) == sorted(ids)
    expected = wb.pairwise(vectors[[ids.index(name) for name in shuffled]], measure=measure)
    np.testing.assert_allclose(wb.read_arff(tmp_path / f"arff/q01-{measure}.arff").to_numpy(), expected, rtol=1e-10)


def test_parallel_documents_share_one_row(tmp_path):
    texts = [f"{'red ' * k}{'car ' * 2 * k}{'x ' * pad}" for k in (1, 2, 3, 7) for pad in range(9)] + ["red", "bus"]
    wb.run(texts, out=tmp_path, measures="cosine", queries="red car", arff=True, report=False)
    assert len(np.unique(wb.read_arff(tmp_path / "arff/q01-cosine.arff").to_numpy(), axis=0)) == 2


def test_unlabelled_corpus_is_clustered_only_with_n_clusters():
    unclustered = wb.run(build_corpus(None), queries="red car", engine="fast")
    assert unclustered.runs.is_empty() and unclustered.complete
    assert "no runs, since there are no labels" in repr(unclustered) and "n_clusters" in repr(unclustered)
    assert unclustered.matrices["uniqueness"].null_count() == 0 and unclustered.matrices["gapscore"].null_count() == 3
    runs = wb.run(build_corpus(None), queries="red car", engine="fast", n_clusters=2, seeds=2).runs
    assert runs["clusters"].to_list() == [2] * 6 and runs["purity"].null_count() == 6


@pytest.mark.weka
def test_whole_vocabulary_works_with_matrix_and_vector_methods():
    options = {"queries": None, "seeds": 5, "measures": ["cosine", "smtp"]}
    by_matrix, by_vectors = wb.run("sample", **options), wb.run("sample", method="vectors", **options)
    assert by_matrix.runs.equals(wb.run("sample", engine="fast", **options).runs)
    assert set(by_vectors.runs["documents"]) == {120}
    assert by_vectors.runs["purity"].mean() > by_vectors.runs["purity_chance"].mean()
    assert by_vectors.manifest["settings"]["engine"] is None


def test_custom_measure_is_identified_by_its_values(raises, tmp_path):
    def run_with_power(power):
        custom_measure = wb.Measure("my/custom", lambda a, b: float((abs(a - b) ** power).sum()), is_similarity=False)
        return wb.run(
            "sample",
            out=tmp_path,
            measures=[custom_measure, "manhattan"],
            engine="fast",
            report=False,
            **SMALL_SETTINGS,
        )

    runs = run_with_power(1).runs
    assert runs.filter(measure="my/custom")["purity"].equals(runs.filter(measure="manhattan")["purity"])
    assert wb.Results(tmp_path).runs.equals(run_with_power(1).runs)
    with raises(wb.ParameterError, "my/custom", parameter="measures"):
        run_with_power(2)


@pytest.mark.weka
def test_verify_records_outcome_and_fails_on_mismatch(raises, tmp_path):
    results = wb.run("sample", out=tmp_path, engine="fast", verify=5, report=False, **SMALL_SETTINGS)
    assert {"checked": 5, "differences": 0, "weka": "3.9.7"}.items() <= results.manifest["verification"].items()
    path = tmp_path / "assignments/q01-cosine.npz"
    arrays = dict(np.load(path))
    np.savez(path, **arrays | {"clusters": arrays["clusters"][:, ::-1]})
    for action in (lambda: wb.run(out=tmp_path, verify=18), lambda: wb.Results(tmp_path)):
        with raises(wb.InputError, "q01-cosine, seed"):
            action()
    assert not (tmp_path / "runs.csv").exists()


@pytest.mark.weka
@pytest.mark.parametrize(
    ("change", "match"),
    [
        ({"seeds": 4}, "seeds"),
        ({"n_clusters": [2, 4]}, "n_clusters"),
        ({"clusterers": "SimpleKMeans -init 1"}, "clusterers"),
        ({"random_state": 1}, "random_state"),
        ({"measures": "cosine"}, "measures"),
        ({"weighting": wb.Weighting(stem=False)}, "weighting"),
        ({"corpus": build_corpus()}, "the corpus"),
    ],
)
def test_different_experiment_in_same_directory_is_rejected(raises, bridge_results, change, match):
    before = [(bridge_results.folder / name).read_bytes() for name in (*TABLE_FILES, "manifest.json")]
    with raises(wb.ParameterError, match, parameter="out"):
        wb.run(**{"corpus": "sample", "out": bridge_results.folder, **SMALL_SETTINGS, **change})
    assert before == [(bridge_results.folder / name).read_bytes() for name in (*TABLE_FILES, "manifest.json")]


@pytest.mark.weka
def test_resume_rewrites_edited_arff_file(bridge_results, tmp_path):
    directory = shutil.copytree(bridge_results.folder, tmp_path / "copy")
    (directory / "assignments/q01-ts-ss.npz").unlink()
    shutil.copy(directory / "arff/q01-cosine.arff", directory / "arff/q01-ts-ss.arff")
    assert "INCOMPLETE" in wb.Results(directory).format_heading()
    assert wb.run(out=directory, report=False).runs.equals(bridge_results.runs)


@pytest.mark.parametrize(
    ("options", "parameter", "match"),
    [
        ({"queries": "car", "n_clusters": 3}, "queries", "2 of the documents.*3 clusters"),
        ({"queries": ["red car", "Cars, red"]}, "queries", "Cars, red"),
        ({"queries": 500}, "queries", "500"),
        ({"method": "vectors", "verify": 1}, "verify", None),
        ({"method": "vectors", "engine": "command"}, "engine", None),
        ({"method": "vectors", "clusterers": "EM"}, "clusterers", None),
        ({"weighting": "bm26"}, "weighting", "bm26"),
        ({"weighting": ["tf", "TF"]}, "weighting", "repeats"),
        ({"weighting": [wb.Weighting(), wb.Weighting(stem=False)]}, "weighting", "corpora"),
        ({"samples": 3, "queries": 10}, "queries", None),
        ({"samples": 3, "sample_size": 6}, "sample_size", "identical"),
        ({"sample_size": 3}, "sample_size", "`samples`"),
        ({"queries": "red", "keyword_list": ["red"]}, "keyword_list", None),
        ({"keywords": 5, "keyword_list": ["red"]}, "keywords", None),
        ({"queries": "red", "clusterers": "SimpleKMeans -S 10"}, "clusterers", "`seeds`"),
        ({"corpus": {"a": build_corpus(), "b": build_corpus()}, "queries": "red"}, "corpus", "a and b"),
        ({"shard": "3/2"}, "shard", "I/N"),
    ],
)
def test_invalid_parameter_is_rejected_before_writing(raises, tmp_path, options, parameter, match):
    with raises(wb.ParameterError, match, parameter=parameter):
        wb.run(**{"corpus": build_corpus(), "out": tmp_path / "out", **options})
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "error_type", "match"),
    [
        ({"corpus": "no/such/corpus"}, wb.WekabridgeError, "no/such/corpus"),
        ({"corpus": build_corpus("aaaaaa")}, wb.InputError, "one class"),
        ({"queries": "red zebra"}, wb.WekabridgeError, "'zebra'"),
        ({"queries": "red the"}, wb.WekabridgeError, "'the'.*stop word"),
        ({"queries": "apples"}, wb.WekabridgeError, "every document"),
        ({"queries": []}, wb.WekabridgeError, "`queries`"),
        ({"queries": "red", "clusterers": ["SimpleKMeans", "EM"], "engine": "fast"}, wb.WekabridgeError, "fast engine"),
        ({"samples": 10**9}, wb.WekabridgeError, "300,000,000,000 runs"),
    ],
)
def test_unusable_input_is_rejected_before_writing(raises, tmp_path, options, error_type, match):
    with raises(error_type, match):
        wb.run(**{"corpus": build_corpus(), "out": tmp_path / "out", **options})
    assert not (tmp_path / "out").exists()


def test_unusable_random_query_is_redrawn():
    results = wb.run(build_corpus(), queries=3, n_clusters=5, engine="fast", seeds=1)
    assert results.matrices["documents"].min() >= 5 and results.matrices["query"].n_unique() == 3


@pytest.mark.weka
def test_resume_keeps_stored_options(cli, tmp_path):
    wb.write_report(wb.run("sample", out=tmp_path, arff=False, **SMALL_SETTINGS), figures=True)
    figures = sorted(tmp_path.glob("figures/*"))
    cli("run", "--out", tmp_path, "--verify", 1)
    assert not (tmp_path / "arff").exists() and figures and sorted(tmp_path.glob("figures/*")) == figures
    result = cli("run", "--out", tmp_path, "--seeds", 100, fails=True)
    assert isinstance(result.error, wb.WekabridgeError) and "settings" in result.stderr


def test_existing_files_are_not_overwritten(raises, tmp_path):
    (tmp_path / "runs.csv").write_text("user data")
    with raises(wb.ParameterError, "runs.csv", parameter="out"):
        wb.run("sample", out=tmp_path, **SMALL_SETTINGS)
    assert (tmp_path / "runs.csv").read_text() == "user data"


def test_oversized_matrix_is_rejected_with_its_size(tmp_path, monkeypatch):
    texts = ["red car"] * 4000 + ["bus"]
    monkeypatch.setattr(resources, "get_available_memory", lambda: 600e6)
    with pytest.raises(wb.WekabridgeError, match=r"4,000 documents\) needs about [\d.]+ GB.*engine='fast'"):
        wb.run(texts, out=tmp_path / "out", queries="red", n_clusters=2)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1e6))
    with pytest.raises(wb.WekabridgeError, match=r"192.\d MB of disk.*arff=False"):
        wb.run(texts, out=tmp_path / "out", queries="red")
    assert not (tmp_path / "out").exists()


@pytest.mark.weka
@pytest.mark.skipif(os.name == "nt", reason="Windows programs need its environment variables")
def test_run_works_with_empty_path_c_locale_and_empty_home(cli, tmp_path, bridge_results):
    home, out = tmp_path / "home", tmp_path / "my r\u00e9sults"
    home.mkdir()
    environment = {"PATH": "", "HOME": str(home), "LC_ALL": "C"}
    for engine in ("bridge", "command"):
        result = cli(
            "run",
            "sample",
            "--out",
            out / engine,
            "--engine",
            engine,
            "--queries",
            2,
            "--seeds",
            "1-1",
            env=environment,
        )
        assert len(result.stderr.splitlines()) == 1 and "120 documents in 4 classes" in result.stderr
        assert "mean_cluster_purity" in result.stdout
        assert wb.Results(out / engine).runs.equals(bridge_results.runs.filter(seed=1))
    assert {path.name for path in home.iterdir()} <= {".cache", ".config", ".matplotlib", "Library"}


@pytest.mark.weka
@pytest.mark.parametrize(("variable", "command"), [("JAVA_HOME", "run"), ("WEKA_JAR", "run"), ("JAVA_HOME", "doctor")])
def test_error_names_invalid_java_home_or_weka_jar(cli, tmp_path, variable, command):
    arguments = ["sample", "--out", tmp_path / "out"] if command == "run" else []
    result = cli(command, *arguments, fails=True, env=os.environ | {variable: str(tmp_path)})
    assert variable in result.stderr + result.stdout
    assert not (tmp_path / "out").exists()


@pytest.mark.weka
def test_doctor_reports_working_installation(cli):
    checks = json.loads(cli("doctor", "--json").stdout)
    assert all(check["ok"] for check in checks.values()) and "3.9.7" in checks["weka"]["detail"]


@pytest.mark.weka
@pytest.mark.parametrize(("name", "classes"), [("classic4", 4), ("r8", 8), ("tweets", 0)])
def test_run_on_real_corpora(shared, name, classes):
    results = wb.run(shared / f"corpora/{name}.tar.xz", queries=1, seeds=2, engine="fast", verify=classes and 2)
    assert len(results.runs) == (6 if classes else 0)
    uniqueness = dict(results.matrices["measure", "uniqueness"].rows())
    assert uniqueness["cosine"] < uniqueness["euclidean"]


def test_prepared_corpus_is_reweighted_and_fitted_measure_is_not_refitted():
    options = {"queries": "star sun light", "seeds": 2, "engine": "fast", "measures": "euclidean"}
    tf_results = wb.run("sample", weighting="tf", **options)
    assert wb.run(prepare("sample"), weighting=wb.Weighting(scheme="tf"), **options).runs.equals(tf_results.runs)
    assert wb.run(prepare("sample", "tf"), **options).runs.equals(tf_results.runs)
    assert not wb.run("sample", **options).matrices["uniqueness"].equals(tf_results.matrices["uniqueness"])

    fitted = wb.get_measure("smtp").fitted([[1, 1, 1], [3, 3, 3]])
    all_results = [
        wb.run("sample", arff=True, **options | {"measures": smtp}) for smtp in (fitted, "smtp:sigma=1", "smtp")
    ]
    matrices = [wb.read_arff(results.folder / "arff/q01-smtp.arff").to_numpy() for results in all_results]
    assert np.array_equal(matrices[0], matrices[1]) and not np.array_equal(matrices[0], matrices[2])


@pytest.mark.weka
@pytest.mark.parametrize("subdirectory", ["assignments", "matrices"])
def test_file_copied_over_another_is_detected_and_recomputed(raises, bridge_results, tmp_path, subdirectory):
    directory = shutil.copytree(bridge_results.folder, tmp_path / "copy")
    shutil.copy(directory / subdirectory / "q01-cosine.npz", directory / subdirectory / "q01-ts-ss.npz")
    with raises(wb.InputError, "q01-ts-ss.npz"):
        _ = wb.Results(directory).runs
    wb.run(out=directory, engine="fast", report=False)
    assert all((directory / name).read_bytes() == (bridge_results.folder / name).read_bytes() for name in TABLE_FILES)


@pytest.mark.weka
def test_edited_labels_are_detected_and_restored(bridge_results, tmp_path):
    directory = shutil.copytree(bridge_results.folder, tmp_path / "copy")
    path = directory / "queries/q01.json"
    before = path.read_text()
    path.write_text(json.dumps(json.loads(before) | {"labels": sorted(json.loads(before)["labels"])}))
    with pytest.warns(wb.ChangedWarning, match="q01.json"):
        assert wb.run(out=directory, report=False).runs.equals(bridge_results.runs)
    assert path.read_text() == before


@pytest.mark.weka
@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS])
def test_unavailable_lock_raises_resource_error(raises, bridge_results, tmp_path, monkeypatch, code):
    def raise_os_error(*_):
        raise OSError(code, os.strerror(code))

    directory = shutil.copytree(bridge_results.folder, tmp_path / "copy")
    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", raise_os_error)
    with raises(wb.ResourceError, r"\.lock"):
        wb.run(out=directory)
