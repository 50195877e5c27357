"""Compare the Python parser with WEKA's loader."""

import subprocess

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wekabridge import WekabridgeError, read_arff, write_arff
from wekabridge.arff import as_table
from wekabridge.arff.reading import read_with_weka, read_without_weka
from wekabridge.java.runtime import JVM_OPTIONS, find_runtime

pytestmark = pytest.mark.weka


def test_sample_files_match_weka_before_and_after_round_trip(shared, path, get_contents):
    files = [*(shared / "arff-cases").iterdir(), *(shared / "weka-samples").iterdir()]
    assert len(files) > 30
    for file in files:
        table, expected = read_arff(file), read_with_weka(file)
        assert (table.relation, table.attributes) == (expected.relation, expected.attributes), file
        np.testing.assert_array_equal(table.to_numpy(), expected.to_numpy())
        write_arff(path, table)
        assert (
            get_contents(table)
            == get_contents(expected)
            == get_contents(read_with_weka(path))
            == get_contents(read_arff(path))
        )


def test_sparse_rows_without_bags_read_as_missing_or_empty(path):
    header = "@relation r\n@attribute bag relational\n@attribute word string\n@end bag\n@attribute x numeric\n@data\n"
    path.write_text(header + "{0 ?,1 1}\n{1 2}\n")
    for _ in range(2):
        table = read_arff(path)
        assert table.to_polars().to_dict(as_series=False) == {"bag": [None, []], "x": [1, 2]}
        write_arff(path, table)


CELLS = [
    "1",
    "-2.5e3",
    " 3 ",
    "?",
    "'?'",
    "a",
    "'a'",
    '"b c"',
    "'x,y'",
    "'\\u0041'",
    "'\\101'",
    "1d",
    "1_0",
    "",
    "1 2",
    "{2}",
]
cells = st.sampled_from(["1", "1", "?"]) | st.sampled_from(CELLS)
rows = st.one_of(
    st.lists(cells, min_size=3, max_size=3).map(",".join),
    st.lists(cells, min_size=2, max_size=4).map(",".join),
    st.lists(st.tuples(st.integers(0, 3), cells), max_size=3).map(
        lambda pairs: "{" + ",".join(f"{index} {cell}" for index, cell in pairs) + "}"
    ),
)
line_endings = st.sampled_from(["\n", "\n", "\r\n", ",{2}\n", " {.5}\n", " % note\n", ",\n", "\n\n%\n"])


@pytest.mark.usefixtures("backend")
@settings(max_examples=200)
@given(
    kinds=st.lists(st.sampled_from(["numeric", "string", "{1,a,'b c','x,y','?'}"]), min_size=3, max_size=3),
    lines=st.lists(st.tuples(rows, line_endings).map("".join), min_size=1, max_size=2),
)
def test_python_parser_matches_weka_on_accepted_input(path, get_contents, kinds, lines):
    header = "".join(f"@attribute a{index} {kind}\n" for index, kind in enumerate(kinds))
    path.write_bytes(f"@relation r\n{header}@data\n{''.join(lines)}".encode())
    try:
        table = read_without_weka(path)
    except ValueError:
        return
    assert get_contents(table) == get_contents(read_with_weka(path))


@pytest.mark.parametrize("scheme", ["AllFilter", "unsupervised.instance.NonSparseToSparse"])
def test_python_parser_reads_weka_filter_output(tmp_path, get_contents, scheme):
    rng = np.random.default_rng(0)
    fragments = ["?", "", " ", "{x}", "50%", "it's", 'a"b', "a\\", "\\n", "a,b", "@data", "007", "\n", "\t", "茶"]
    texts = ["".join(rng.choice(fragments, 3)) for _ in range(200)]
    frame = pl.DataFrame(
        {
            "it's 50%": rng.normal(size=200).round(3) * rng.integers(0, 2, 200),
            "a\\b {c}": pl.Series(texts, dtype=pl.Categorical),
            "text": texts,
            "more, text": texts[::-1],
            "date": pl.Series(rng.integers(1, 10**12, 200)).cast(pl.Datetime("ms")),
        }
    )
    table = as_table(frame, weights=rng.integers(1, 4, 200))
    input_path, output_path = tmp_path / "input.arff", tmp_path / "output.arff"
    write_arff(input_path, table)
    runtime = find_runtime()
    command = [runtime.java, *JVM_OPTIONS, "-cp", runtime.jar, f"weka.filters.{scheme}"]
    subprocess.run([*command, "-i", input_path, "-o", output_path], env=runtime.build_environment(), check=True)
    actual = get_contents(read_without_weka(output_path))
    assert actual == get_contents(read_with_weka(output_path))
    if scheme == "AllFilter":
        assert actual == get_contents(table)


VALID_ARFF = "@relation r\n@attribute x numeric\n@attribute c {a,b}\n@data\n1,a\n"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (VALID_ARFF + "2\n3,a\n", 6),
        (VALID_ARFF + "2", 6),
        (VALID_ARFF + "2,a,9\n3,a\n", 6),
        (VALID_ARFF + "\n% note\n2,z\n", 8),
        (VALID_ARFF + "two,a\n", 6),
        (VALID_ARFF + "{1 a,0 1}\n", 6),
        (VALID_ARFF + "{5 1}\n", 6),
        (VALID_ARFF + "{0 1\n", 6),
        (VALID_ARFF.replace("numeric", "float"), 2),
        (VALID_ARFF.replace("numeric", "date qqq"), 2),
        (VALID_ARFF.replace("{a,b}", "{a,a}"), 3),
        (VALID_ARFF.replace("{a,b}", "{a,b"), 3),
        (VALID_ARFF.replace(" c ", " x "), 3),
        (VALID_ARFF.replace("@data\n", ""), 4),
        ("x,c\n1,a\n", 1),
        ("", 1),
    ],
)
def test_malformed_file_error_reports_path_and_line(create_arff_file, raises, text, line):
    with raises(WekabridgeError, match=f"input.arff, line {line}:"):
        read_arff(create_arff_file(text))
