"""The behaviour that docs/scripting.md promises to shell scripts."""

import io
import json
import os
import subprocess
import sys

import pytest
from typer.main import get_command

import wekabridge as wb
from wekabridge.cli import COMMANDS, build_app, run_command_line
from wekabridge.cli.terminal import Terminal

TABLE = "id,x,note,class\n" + "".join(
    f"r{row},{row % 2 * 5 + row / 10:.2f},{row % 3},{'ab'[row % 2]}\n" for row in range(12)
)
AMBIGUOUS = "day,x\n01/02/2020,1\n03/04/2020,2\n"
TRUNCATED = "@relation r\n@attribute x numeric\n@attribute y numeric\n@data\n1,2\n3\n"
CLUSTERS = "cluster,class\n0,a\n0,a\n1,b\n1,b\n"


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "t.csv": TABLE,
        "ambiguous.csv": AMBIGUOUS,
        "truncated.arff": TRUNCATED,
        "a.csv": CLUSTERS,
        "b.csv": CLUSTERS,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)


@pytest.fixture
def pipe(monkeypatch, capsysbinary):
    """Run a command on the bytes `stdin`, and return its exit status, its standard output and its standard error."""

    def run_command(stdin, command_line):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as exit_info:
            run_command_line(command_line.split())
        stdout, stderr = capsysbinary.readouterr()
        return exit_info.value.code, stdout, stderr.decode()

    return run_command


@pytest.mark.parametrize(
    ("command_line", "status", "expected"),
    [
        ("convert truncated.arff o.csv", 1, {"type": "InputError", "line": 6}),
        ("convert t.csv o.unknown", 1, {"type": "ParameterError", "parameter": "target"}),
        ("convert t.csv - ", 1, {"type": "ParameterError", "parameter": "target"}),
        ("convert t.csv o.csv --format arff", 1, {"type": "ParameterError", "parameter": "format"}),
        ("convert t.csv", 2, {"type": "UsageError", "parameter": "target"}),
        ("convert t.csv o.csv --unknown", 2, {"type": "UsageError"}),
        ("unknown", 2, {"type": "UsageError"}),
        ("convert ambiguous.csv o.arff", 3, {"type": "AmbiguityError", "parameter": "date_order", "column": "day"}),
    ],
)
def test_failure_has_its_status_and_json(cli, command_line, status, expected):
    result = cli(*command_line.split(), "--json", fails=True)
    error = json.loads(result.stdout)["error"]
    assert result.returncode == status and error.items() >= expected.items()
    assert error["message"] in result.stderr


def test_os_error_is_json(cli, monkeypatch):
    def deny_access(*_, **__):
        raise PermissionError("Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.stat", deny_access)
        result = cli("report", "results", "--json", fails=True)
    assert (result.returncode, json.loads(result.stdout)["error"]["type"]) == (1, "OSError")


def test_arguments_of_each_answer_resolve_the_question(cli):
    command = ["convert", "ambiguous.csv", "o.arff", "--json"]
    answers = json.loads(cli(*command, fails=True).stdout)["error"]["answers"]
    assert {"dmy", "mdy"} <= {answer["value"] for answer in answers}
    for answer in answers:
        assert json.loads(cli(*command, *answer["arguments"]).stdout)["rows"] == 2


def test_combined_questions_are_listed_separately(cli, tmp_path):
    (tmp_path / "two.csv").write_text("day,x\n01/02/2020,1\n03/04/2020,2\n" + "05/06/2020,3\n" * 30 + "07/08/2020,4o\n")
    questions = json.loads(cli("convert", "two.csv", "o.arff", "--json", fails=True).stdout)["error"]["questions"]
    assert {question["column"] for question in questions} == {"day", "x"}


def test_partial_result_and_error_are_one_document(cli, tmp_path):
    (tmp_path / "asymmetric.py").write_text("def distance(A, B):\n    return abs(A[:, None] - 2 * B).sum(2)\n")
    options = ["--queries", 1, "--seeds", 1, "--engine", "fast", "--no-report", "--json"]
    record = json.loads(
        cli("run", "sample", "--measures", "cosine,asymmetric.py:distance", *options, fails=True).stdout
    )
    assert record["error"]["type"] == "ConditionError" and record["summary"] and not record["complete"]


def test_json_has_no_nan_or_infinity(capsys):
    Terminal().print_json({"values": [float("nan"), float("-inf"), 0.1, "NaN"]})
    assert json.loads(capsys.readouterr().out) == {"values": [None, None, 0.1, "NaN"]}


def test_quiet_omits_notes_and_keeps_warnings(cli, tmp_path):
    assert cli("score", "a.csv").stderr and not cli("score", "a.csv", "--quiet").stderr
    (tmp_path / "prices.csv").write_text("price\n$1\n$2\n")
    result = cli("convert", "prices.csv", "o.arff", "--quiet", "--json")
    assert result.stderr.splitlines() == json.loads(result.stdout)["warnings"]


def test_json_has_the_role_of_each_column(cli):
    result = cli("cluster", "t.csv", "--ignore", "note", "--engine", "fast", "--seeds", 1, "--json")
    assert json.loads(result.stdout)["roles"] == {
        "t.csv": {"id": "id", "x": "feature", "note": "ignored", "class": "class"}
    }


def test_list_keeps_its_shape_unless_an_object_is_requested(cli, tmp_path):
    (tmp_path / "texts.csv").write_text("id,text,label,year\na,rye loaf,x,1\nb,rye bun,x,2\nc,dark roast,y,3\n")
    command = ["similar", "texts.csv", "--to", "a"]
    assert json.loads(cli(*command, "--json-object").stdout) == {
        "result": json.loads(cli(*command, "--json").stdout),
        "roles": {"texts.csv": {"id": "id", "text": "text", "label": "class", "year": "ignored"}},
    }


def test_quiet_keeps_the_warning_that_a_prediction_is_a_guess(cli, tmp_path):
    (tmp_path / "train.csv").write_text("text,label\nrye loaf,x\nrye bun,x\ndark roast,y\n")
    (tmp_path / "test.csv").write_text("text,label\nunseen word,x\n")
    assert "no known term" in cli("classify", "train.csv", "--test", "test.csv", "-k", 1, "--quiet").stderr


def test_keep_going_scores_the_other_files(cli):
    files = ["truncated.arff", "a.csv", "absent.csv", "b.csv"]
    assert json.loads(cli("score", *files, "--json", fails=True).stdout).keys() == {"error"}
    result = cli("score", *files, "--keep-going", "--json", "--quiet", fails=True)
    record = json.loads(result.stdout)
    assert result.returncode == 1 and "truncated.arff" in result.stderr and "absent.csv" in result.stderr
    assert [failure["file"] for failure in record["failures"]] == ["truncated.arff", "absent.csv"]
    assert record["runs"] == json.loads(cli("score", "a.csv", "b.csv", "--json").stdout)["runs"]
    assert record["roles"] == {"a.csv": {"cluster": "cluster", "class": "class"}}


@pytest.mark.weka
@pytest.mark.parametrize("options", [["--folds", 3], ["--classifier", "J48", "--train-fraction", 0.5]])
def test_keep_going_classifies_the_other_files(cli, tmp_path, options):
    # This file loads, and then J48 rejects its relational attribute.
    header = "@relation r\n@attribute bag relational\n@attribute x numeric\n@end bag\n@attribute class {a,b}\n@data\n"
    (tmp_path / "bags.arff").write_text(header + "'1',a\n'2',b\n" * 4)
    result = cli("classify", "truncated.arff", "bags.arff", "t.csv", *options, "--keep-going", "--json", fails=True)
    record = json.loads(result.stdout)
    assert [failure["file"] for failure in record["failures"]] == ["truncated.arff", "bags.arff"]
    expected = json.loads(cli("classify", "t.csv", *options, "--json").stdout)
    assert result.returncode == 1 and record["summary"] == expected["summary"]


def test_keep_going_saves_no_model_of_whichever_file_remains(cli):
    result = cli("classify", "truncated.arff", "t.csv", "--keep-going", "--save", "m.model", fails=True)
    assert result.error.parameter == "data"


def test_keep_going_has_no_result_if_every_file_fails(cli):
    record = json.loads(cli("score", "truncated.arff", "absent.csv", "--keep-going", "--json", fails=True).stdout)
    assert record.keys() == {"failures", "error"} and len(record["failures"]) == 2


@pytest.mark.parametrize("suffix", ["arff", "arff.gz", "csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_every_format_round_trips_through_pipes(pipe, tmp_path, suffix):
    status, converted, stderr = pipe(TABLE.encode(), f"convert - - --format {suffix} --quiet")
    assert (status, stderr) == (0, "")
    wb.convert("t.csv", "expected.csv")
    assert pipe(converted, "convert - - --format csv")[1] == (tmp_path / "expected.csv").read_bytes()


def test_convert_pipes_a_table_to_arff_and_arff_to_csv(pipe):
    arff = pipe(b"x\n1\n", "convert - -")[1]
    assert arff.startswith(b"@relation stdin") and pipe(arff, "convert - -")[1].split() == [b"x", b"1"]


def test_failed_pipe_prints_nothing_and_names_stdin(pipe):
    status, stdout, stderr = pipe(TRUNCATED.encode(), "convert - -")
    assert (status, stdout) == (1, b"") and stderr.startswith("Error: stdin")


@pytest.mark.weka
def test_predict_gives_the_same_through_pipes_as_through_files(cli, pipe, tmp_path):
    wb.train("t.csv", "J48", id_column="id", save="m.model")
    record = json.loads(cli("predict", "m.model", "t.csv", "--out", "expected.csv", "--json-object").stdout)
    assert record["roles"] == {"t.csv": {"id": "id", "x": "feature", "note": "feature", "class": "class"}}
    status, stdout, stderr = pipe(TABLE.encode(), "predict m.model - --out -")
    assert (status, stdout) == (0, (tmp_path / "expected.csv").read_bytes()) and "accuracy" in stderr


@pytest.mark.parametrize("target", ["-", "o.arff"])
def test_closed_pipe_ends_quietly(target):
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    command = [sys.executable, "-m", "wekabridge", "convert", "t.csv", target, "--quiet"]
    process = subprocess.run(command, stdout=write_fd, stderr=subprocess.PIPE)
    os.close(write_fd)
    assert (process.returncode, process.stderr) == (141, b"")


@pytest.mark.parametrize("name", COMMANDS)
def test_help_lists_every_option_once(cli, name):
    lines = cli(name, "--help").stdout.splitlines()
    options = [parameter for parameter in get_command(build_app()).commands[name].params if parameter.opts[0][0] == "-"]
    assert sum(line.startswith("  -") for line in lines) == len(options) + 1  # --help
    assert "Script options:" in lines


def test_help_has_a_section_for_each_option_group(cli):
    assert {"Column roles:", "Table options:", "Corpus options:"} <= set(cli("run", "--help").stdout.splitlines())


@pytest.mark.slow
@pytest.mark.requires_bash
def test_bash_loop_finishes_the_valid_files_and_explains_the_others(tmp_path):
    contents = dict.fromkeys(range(20), TRUNCATED.removesuffix("3\n")) | {4: TRUNCATED, 11: AMBIGUOUS}
    for index, text in contents.items():
        (tmp_path / f"{index}.in").write_text(text)
    loop = (
        'for f in *.in; do "$0" -m wekabridge convert "$f" "$f.arff" --quiet --json > "$f.json" || echo "$f $?"; done'
    )
    process = subprocess.run(["bash", "-euc", loop, sys.executable], capture_output=True, text=True, check=True)
    assert sorted(process.stdout.splitlines()) == ["11.in 3", "4.in 1"]
    records = [json.loads((tmp_path / f"{index}.in.json").read_text()) for index in contents]
    assert sum("error" not in record for record in records) == len(list(tmp_path.glob("*.in.arff"))) == 18
    assert (records[4]["error"]["line"], records[11]["error"]["parameter"]) == (6, "date_order")
