import shlex
from pathlib import Path

import pytest
from typer.main import get_command

import wekabridge as wb
from wekabridge.cli import build_app
from wekabridge.utils import path_validation

COMMAND = get_command(build_app())
CSV_TEXT = "text,label\nred apple pie,food\nblue car wheel,road\ngreen apple tart,food\nred bus wheel,road\n"


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    """Create the inputs in the working directory, and check afterwards that none has changed."""
    monkeypatch.chdir(tmp_path)
    names = "notes.csv", "in.csv", "in put.csv", "m.arff", "m.labels.csv", "mine.py", "lib/x.jar", "corpus/a/1.csv"
    paths = [*map(Path, names), Path("linked/2.csv")]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(CSV_TEXT)
    Path("hard.csv").hardlink_to("in.csv")
    Path("document.csv").hardlink_to("corpus/a/1.csv")
    yield
    assert [path for path in paths if path.read_text() != CSV_TEXT] == []


def parse_command(line):
    name, *arguments = shlex.split(line)
    return COMMAND.commands[name].make_context(name, arguments)


@pytest.mark.parametrize(
    ("line", "parameter"),
    [
        ("classify notes.csv --stop-words in.csv --out in.csv", "out"),
        ("classify notes.csv --test in.csv --classifier J48 --comparison hard.csv", "comparison"),
        ("classify notes.csv --labels hard.csv --out ./lib/../in.csv", "out"),
        ("classify notes.csv --measures cosine,mine.py:f --out mine.py", "out"),
        ("classify notes.csv --jar lib --save lib/x.jar", "save"),
        ("classify notes.csv --classifier 'CostSensitiveClassifier -C in.csv -W J48' --out in.csv", "out"),
        (
            r"""classify in.csv --filter 'F -handler "WordsFromFile -stopwords \"in put.csv\""' --out 'in put.csv'""",
            "out",
        ),
        ("classify notes.csv --out new.csv --comparison ./new.csv", "comparison"),
        ("export notes.csv --stop-words in.csv --out in.csv", "out"),
        ("export notes.csv --stop-words m.labels.csv --out m.arff", "out"),
        ("export notes.csv --like m.arff --out m.arff", "out"),
        ("export notes.csv --out new.arff --test-out new.labels.csv", "out"),
        ("export corpus --out document.csv", "out"),
        ("cluster m.arff --centroids m.labels.csv", "centroids"),
        ("cluster m.arff --out in.csv --centroids hard.csv", "centroids"),
        ("convert m.arff m.labels.csv", "target"),
        ("convert notes.csv in.csv --like in.csv", "target"),
        ("predict in.csv notes.csv --out in.csv", "out"),
    ],
)
def test_command_does_not_overwrite_an_input_or_another_output(line, parameter, raises):
    with raises(wb.ParameterError, parameter=parameter):
        parse_command(line)


@pytest.mark.requires_symlinks
@pytest.mark.parametrize(
    "line",
    [
        "predict in.csv notes.csv --out symbolic.csv",
        "export corpus --out linked/2.csv",
        "export corpus --out linked/new/3.csv",
        "similar notes.csv --all --stop-words symbolic.csv --out hard.csv",
    ],
)
def test_command_does_not_overwrite_an_input_through_a_symbolic_link(line, raises):
    Path("symbolic.csv").symlink_to("in.csv")
    Path("corpus/b").symlink_to("../linked")
    with raises(wb.ParameterError, parameter="out"):
        parse_command(line)


@pytest.mark.parametrize(
    ("call", "parameter"),
    [
        (lambda: wb.export(wb.prepare(wb.load_corpus("notes.csv")), "notes.csv"), "out"),
        (lambda: wb.prepare(wb.load_corpus("notes.csv")).save("notes.csv"), "out"),
        (lambda: wb.convert("m.arff", "m.labels.csv"), "target"),
        (lambda: wb.cluster("notes.csv", labels=Path("in.csv"), out="hard.csv"), "out"),
        (lambda: wb.train({"notes": "notes.csv"}, "J48", jars=["lib/x.jar"], save="lib/x.jar"), "save"),
        (lambda: wb.predict("in.csv", "notes.csv", out="hard.csv"), "out"),
    ],
)
def test_function_does_not_overwrite_an_input(call, parameter, raises):
    with raises(wb.ParameterError, parameter=parameter):
        call()


def test_values_that_only_resemble_inputs_are_accepted():
    assert parse_command("classify notes.csv --class in.csv --jar . --out in.csv").params["out"]
    assert path_validation.validate_paths({"data": [".", "a text", "\0" * 9999], "out": "new.csv"}) is None


def test_every_path_parameter_of_a_command_that_writes_files_is_validated():
    validated = {*path_validation.OUTPUT_PARAMETERS, *path_validation.CORPUS_PARAMETERS}
    validated.update(path_validation.FILE_PARAMETERS)
    for command in build_app().registered_commands:
        if command.name in ("export", "convert", "cluster", "similar", "classify", "predict"):
            annotations = command.callback.__annotations__
            assert {name for name in annotations if "pathlib" in str(annotations[name])} <= validated
