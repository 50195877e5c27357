import pytest
from hypothesis import given
from hypothesis import strategies as st

from wekabridge.utils.encoding import decode_blocks, decode_text
from wekabridge.utils.errors import AmbiguityError, ParameterError


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\ufeff\0")))
def test_unicode_needs_no_option(text):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32"):
        assert decode_text(text.encode(encoding), None, "t") == text
    assert decode_text(b"\xfe\xff" + text.encode("utf-16-be"), None, "t") == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("café", "cp1252"), ("Kraków\nGdańsk", "cp1250"), ("хлеб", "cp1251"), ("καλή", "cp1253"), ("Müller", "cp850")],
)
def test_invalid_bytes_report_line_and_offer_encoding(raises, text, encoding):
    data = f"plain\nwords\n{text}".encode(encoding)
    with raises(AmbiguityError, r"t\.csv, line 3", parameter="encoding", line=3) as error_info:
        decode_text(data, None, "t.csv")
    assert f"plain\nwords\n{text}" in [decode_text(data, answer, "t.csv") for _, answer in error_info.value.answers]


def test_line_numbers_and_characters_span_blocks(raises):
    assert "".join(decode_blocks([b"caf\xc3", b"\xa9"], None, "t")) == "café"
    with raises(AmbiguityError, "utf-8:replace", line=3):
        list(decode_blocks(["a\ncafé\n".encode(), b"it\x92s\n"], None, "t"))
    with raises(AmbiguityError, line=2):
        list(decode_blocks([b"a\ncaf\xc3"], None, "t"))


@pytest.mark.parametrize(
    ("data", "encoding", "error_type"),
    [
        (b"a", "klingon", ParameterError),
        (b"a", "hex", ParameterError),
        (b"caf\xe9 noir", "utf-8", AmbiguityError),
        ("é".encode("utf-8-sig"), "cp1252", ParameterError),
    ],
)
def test_wrong_encoding_is_an_error(raises, data, encoding, error_type):
    with raises(error_type, encoding, parameter="encoding"):
        decode_text(data, encoding, "t")
