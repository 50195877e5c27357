import pytest

from wekabridge.utils.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")


def test_preserves_source_text_of_numbers(read_cells, raises):
    text = '{"a": 12345678901234567890, "b": [1.10, "x"]}\n\n{"a": true, "c": null}\n'
    assert read_cells(text, "t.jsonl") == {
        "a": ["12345678901234567890", "true"],
        "b": ['[1.10, "x"]', None],
        "c": [None] * 2,
    }
    with raises(InputError, line=2):
        read_cells('{"a": 1}\n{"a": ', "t.jsonl")
