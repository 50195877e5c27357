import os
import re
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import wekabridge as wb
from wekabridge.java.runtime import find_runtime

pytestmark = pytest.mark.weka


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{index + 1},{'ab'[index % 2]},{index % 2 + index / 97!r},{index % 7 * 1e-9!r}" for index in range(30)]
    Path("data.csv").write_text("\n".join(["id,class,x,tiny", *rows]))
    Path("new.csv").write_text("tiny,x,class\n0,1.2,b\n0,1.1,b\n")
    wb.convert("data.csv", "data.arff", drop="id")


@pytest.fixture
def run_weka(cli):
    return lambda command, **options: cli("weka", *shlex.split(command), **options)


def remove_timings(output):
    return re.sub("Time taken.*", "", output)


def test_table_gives_wekas_result_without_ids_and_with_its_class(run_weka, run_java):
    result = run_weka("bagging -t data.csv -I 2 -W weka.classifiers.trees.J48 -- -M 3")
    expected = run_java(
        *["weka.classifiers.meta.Bagging", "-t", "data.arff", "-c", 1, "-I", 2],
        *["-W", "weka.classifiers.trees.J48", "--", "-M", 3],
    )
    assert remove_timings(result.stdout) == remove_timings(expected)
    assert "'id'" in result.stderr and "'class'" in result.stderr and "ARPACK" not in result.stderr


def test_class_index_counts_the_columns_of_the_table(run_weka):
    output = run_weka("InfoGainAttributeEval -i data.csv -c 2").stdout
    assert re.findall(r"(?m)^ *[\d.]+ +\d (\w+)$", output) == ["x", "tiny"]


def test_test_table_gets_the_header_of_the_training_file_or_model(run_weka):
    for arguments in ("-t data.csv -d j48.model", "-l j48.model"):
        assert re.search(r"Correctly Classified Instances +2 +100", run_weka(f"J48 {arguments} -T new.csv").stdout)


def test_clusterer_gets_no_class(run_weka):
    assert "class" not in run_weka("SimpleKMeans -t data.csv").stdout


def test_apriori_takes_binary_columns_and_its_own_flags(run_weka):
    Path("baskets.csv").write_text("id,bread,milk\n" + "".join(f"{row},{row % 2},{row % 2}\n" for row in range(10)))
    assert "bread=1 5 ==> milk=1 5" in run_weka("Apriori -t baskets.csv -N 20 -T 0").stdout


def test_item_that_no_basket_has_is_in_no_rule(run_weka):
    Path("baskets.csv").write_text("bread,milk,caviar\n" + "1,1,0\n1,0,0\n" * 5)
    output = run_weka("FPGrowth -t baskets.csv").stdout
    assert "[milk=1]: 5 ==> [bread=1]: 5" in output and "caviar" not in output


def test_filter_keeps_every_digit_and_writes_the_format_of_the_suffix(run_weka):
    run_weka("AllFilter -b -i data.arff -o out.arff -r new.csv -s out.csv")
    assert wb.read_arff("out.arff").matrix.tolist() == wb.read_arff("data.arff").matrix.tolist()
    assert Path("out.csv").read_text("utf-8-sig").split() == ["class,x,tiny", "b,1.2,0", "b,1.1,0"]


def test_filter_reads_standard_input(run_weka):
    assert "@attribute x" not in (output := run_weka("Remove -R 2", input=Path("data.arff").read_text()).stdout)
    assert "b,0.000000001\n" in output


def test_redirected_output_is_utf_8(run_weka):
    Path("words.csv").write_text("word,x\nZürich,1\n東京,2\n", "utf-8")
    assert "東京,2\n" in run_weka("AllFilter -i words.csv", isolated=True).stdout


def test_arguments_reach_weka_unchanged(run_weka):
    run_weka(r"""Add -i data.arff -o added.arff -N data.* -T NOM -L 'a "b\",c\'""")
    attribute = wb.read_arff("added.arff").attributes[-1]
    assert (attribute.name, attribute.values) == ("data.*", ('a "b\\"', "c\\"))


@pytest.mark.skipif(os.name != "nt", reason="only Windows limits Java's command line to a code page")
def test_argument_outside_the_code_page_is_rejected(run_weka):
    assert "code page" in run_weka("Add -i data.arff -N Łódź東京", fails=True).stderr


def test_help_and_scheme_list(run_weka):
    assert "-M <minimum number of instances>" in run_weka("J48 -h").stdout
    assert {"J48", "Apriori", "EM", "Normalize", "CfsSubsetEval"} <= set(re.findall(r"\w+", run_weka("").stdout))


def test_diagnostics_are_no_failure(run_weka):
    result = run_weka("AllFilter -d -i data.arff")
    assert "WEKA reports: Done" in result.stderr and "@data" in result.stdout


@pytest.mark.parametrize(
    ("command", "error_type", "cause"),
    [
        ("Normalize -i data.arff -o old.arff -Z", wb.WekaError, "Illegal options: -Z"),
        ("J48 -t data.csv -d old.arff -Z", wb.WekaError, "Illegal options: -Z"),
        ("InfoGainAttributeEval -i data.csv -Z", wb.WekaError, "Illegal options: -Z"),
        ("AddCluster -W weka.clusterers.Absent -i data.arff -o old.arff", wb.WekaError, "Absent"),
        ("Agrawal -o old.arff -Z", wb.WekaError, "Unknown options: -Z"),
        ("J48 -t data.csv --class x", wb.ParameterError, "before J48"),
        ("CostSensitiveClassifier -t unsorted.csv -cost-matrix '[0 1; 5 0]'", wb.AmbiguityError, "--label-order"),
        ("J48 -t unsorted.csv -m old.arff", wb.AmbiguityError, "--label-order"),
        ("Normalise -i data.arff -o old.arff", wb.ParameterError, "Normalize"),
        ("Discretize -i data.arff -o old.arff", wb.AmbiguityError, "supervised.attribute.Discretize"),
        ("AllFilter -i absent.arff -o new.arff", wb.InputError, "absent.arff"),
        ("AllFilter -i invalid.arff -o old.arff", wb.WekaError, "number expected"),
        ("AllFilter -i invalid.arff -o new.arff", wb.WekaError, "number expected"),
        ("AllFilter -i invalid.arff", wb.WekaError, "number expected"),
        ("AllFilter -i data.arff -o ./data.arff", wb.ParameterError, "same file"),
        (
            "FilteredClassifier -t data.csv -F 'weka.filters.unsupervised.attribute.Remove -R 1'",
            wb.ParameterError,
            "id",
        ),
    ],
)
def test_failure_changes_no_file(run_weka, tmp_path, command, error_type, cause):
    Path("old.arff").write_text("old")
    Path("unsorted.csv").write_text("x,class\n1.5,yes\n2.5,no\n")
    Path("invalid.arff").write_text(Path("data.arff").read_text() + "a,oops,1\na,1,1\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = run_weka(command, fails=True)
    assert isinstance(result.error, error_type) and cause in str(result.error) and not result.stdout
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_out_of_memory_leaves_no_output(run_weka):
    environment = os.environ | {"_JAVA_OPTIONS": "-Xmx64m"}
    result = run_weka("RandomProjection -N 100000000 -i data.arff -o new.arff", fails=True, env=environment)
    assert "OutOfMemoryError" in result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["data.arff", "data.csv", "new.csv"]


@pytest.mark.parametrize("method", ["terminate", "kill"])
def test_stopping_the_command_stops_java(method):
    arguments = ["weka", "MultilayerPerceptron", "-t", "data.arff", "-N", "2000000000", "-d", "new.model"]
    program = [str(find_runtime().java)]
    with psutil.Popen([sys.executable, "-m", "wekabridge", *arguments], stderr=subprocess.DEVNULL) as process:
        java, deadline = [], time.monotonic() + 120
        while not java and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.05)
            with suppress(psutil.Error, OSError):  # A child can be starting or exiting.
                java = [child for child in process.children(recursive=True) if child.cmdline()[:1] == program]
        getattr(process, method)()
    assert java
    assert not psutil.wait_procs(java, timeout=30)[1] and not Path("new.model").exists()
