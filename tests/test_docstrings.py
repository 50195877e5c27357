"""Every public name has a Google-style docstring that matches its signature, with an example that runs.

The API reference shows a member of a public class only if it has a docstring, so an internal member has a comment.
"""

import doctest
import inspect
import re
import shutil
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import wekabridge as wb
from wekabridge import arff, estimators, measures, report, scores

PUBLIC_OBJECTS = {name: getattr(module, name) for module in (wb, estimators, report) for name in module.__all__}
PUBLIC_OBJECTS |= {
    function.__name__: function
    for function in (arff.read_attributes, arff.read_columns, arff.write_numeric_blocks, measures.pairwise_blocks)
}
PUBLIC_OBJECTS |= {"scores.score": scores.score, "PairMatrix": scores.matrices.PairMatrix}


def get_docstring(value):
    return inspect.cleandoc(value.__doc__ or "")


def get_documented_members(value):
    """The methods and properties that the class `value` defines, as functions by name."""
    members = vars(value) if inspect.isclass(value) else {}
    functions = {name: getattr(member, "fget", getattr(member, "func", member)) for name, member in members.items()}
    functions = {name: inspect.unwrap(function) for name, function in functions.items() if not name.startswith("_")}
    return {name: function for name, function in functions.items() if inspect.isfunction(function) and function.__doc__}


def check_sections(value, is_property=False):
    docstring, signature = get_docstring(value), inspect.signature(value)
    section = re.search(r"^Args:\n((?:    .*\n?|\n)*)", docstring, re.M)
    documented = re.findall(r"^    \**(\w+):", section[1], re.M) if section else []
    assert sorted(documented) == sorted(signature.parameters.keys() - {"self", "cls"}), value
    if not inspect.isclass(value) and not is_property and signature.return_annotation not in (None, "None"):
        assert re.search(r"^(Returns|Yields):$", docstring, re.M), value


@pytest.mark.parametrize("name", PUBLIC_OBJECTS)
def test_docstring_is_complete(name):
    value = PUBLIC_OBJECTS[name]
    assert re.search(r"^Examples:\n(.*\n)*?    >>> ", get_docstring(value), re.M)
    if not inspect.isclass(value) or "\nArgs:\n" in get_docstring(value):
        check_sections(value)
    for member_name, function in get_documented_members(value).items():
        check_sections(function, is_property=not callable(getattr(value, member_name)))


@pytest.mark.weka
@pytest.mark.parametrize("name", ["wekabridge", *PUBLIC_OBJECTS])
def test_examples_run(name, tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent.parent / "arff", tmp_path / "arff")
    monkeypatch.chdir(tmp_path)
    value = PUBLIC_OBJECTS.get(name, wb)
    source = "\n\n".join(map(get_docstring, [value, *get_documented_members(value).values()]))
    examples = doctest.DocTestParser().get_doctest(source, {"wb": wb, "np": np}, name, None, 0)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    with patch.dict(scores.CATALOGUE):  # unregisters the scores that an example defines
        assert runner.run(examples).failed == 0
