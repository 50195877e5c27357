import re
from datetime import UTC, datetime

import pytest

from wekabridge.utils.errors import (
    AmbiguityError,
    ChangedWarning,
    InputError,
)

MARCH_15 = datetime(2024, 3, 15)


@pytest.fixture
def infer_column(read_columns):
    def read_column(cells, kind=None, delimiter="\t", **options):
        text = "".join(f"{cell or ''}{delimiter}x\n" for cell in ["c", *cells])
        return read_columns(text, header_row=1, skip_rows="none", **options, **({kind: "c"} if kind else {}))["c"]

    return read_column


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.WekabridgeWarning")
@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1.5", "NA", "?", "#DIV/0!", None], {}, [1.5, None, None, None, None]),
        (["1,5", "1.234,5", "\u22122"], {}, [1.5, 1234.5, -2]),
        (["1,234.5", "1 000", "1e-3", "-inf"], {}, [1234.5, 1000, 0.001, -float("inf")]),
        (["1.234"], {}, [1.234]),
        (["1.234"], {"decimal": ",", "delimiter": "\t"}, [1234]),
        (["$1,200.50", "-$3"], {}, [1200.5, -3]),
        (["12 kg", "3 kg"], {"kind": "numeric"}, [12, 3]),
        (["007"], {"kind": "numeric"}, [7]),
        (["15/03/2024", "01/02/2024"], {}, [MARCH_15, datetime(2024, 2, 1)]),
        (["3/15/2024 1:05 PM"], {}, [datetime(2024, 3, 15, 13, 5)]),
        (["15 March 2024", "Mar 15, 2024", "15-Mar-24", "2024/3/15", "15.03.2024"], {}, [MARCH_15] * 5),
        (["03/15/24"], {"date_order": "mdy"}, [MARCH_15]),
        (["2024-03-15T02:00:00+02:00"], {}, [MARCH_15.replace(tzinfo=UTC)]),
        (["20240315"], {"kind": "date"}, [MARCH_15]),
    ],
)
def test_infers_numbers_and_dates(infer_column, cells, options, values):
    assert infer_column(cells, **options) == values


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12"],
        ["9007199254740993"],
        ["+4930123456"],
        ["1e999"],
        ["null", "-", "DE"],
        ["50%", "20%"],
        ["1.2.10", "1.3.0"],
        ["2", "3", "4", "more"],
        ["1,2,3", "4,5"],
    ],
)
def test_preserves_non_numeric_text(infer_column, cells):
    assert infer_column(cells) == cells


@pytest.mark.parametrize(
    ("cells", "options", "error_type", "parameter", "line"),
    [
        (["1,234"], {}, AmbiguityError, "decimal", 2),
        (["1.234"], {"delimiter": ";"}, AmbiguityError, "decimal", 2),
        (["1.5", "2,5", "3.5"], {}, AmbiguityError, "nominal", 3),
        (["1.5", "2.5", "3.5", "4.o"], {}, AmbiguityError, "missing", 5),
        (["01/02/2024"], {}, AmbiguityError, "date_order", 2),
        (["2024-02-28", "2024-02-29", "2024-02-30"], {}, AmbiguityError, "string", 4),
        (["2024-02-28 10:00Z", "2024-02-28 10:00"], {}, AmbiguityError, "string", 3),
        (["x"], {"kind": "numeric"}, InputError, None, 2),
        (["x"], {"kind": "date"}, InputError, None, 2),
    ],
)
def test_ambiguous_or_invalid_cell_is_an_error(infer_column, raises, cells, options, error_type, parameter, line):
    with raises(error_type, re.escape(repr(cells[line - 2])), parameter=parameter, line=line):
        infer_column(cells, **options)


def test_other_columns_determine_decimal_mark(read_columns):
    assert read_columns("a;b\n1,234;0,5\n") == {"a": [1.234], "b": [0.5]}


@pytest.mark.filterwarnings("error")
def test_long_labels_are_nominal_but_duplicated_documents_are_not(open_reader):
    label = "Cleaning equipment and supplies for kitchens and for bathrooms"
    assert open_reader("n,group\n" + f"1,Tools\n2,Paint\n3,{label}\n" * 10).read().attributes[1].kind == "nominal"
    assert open_reader(f"n,text\n1,{label}\n2,{label}\n3,{label}!\n").read().attributes[1].kind == "string"


@pytest.mark.filterwarnings("error")
def test_label_order_sets_order_of_nominal_values(open_reader):
    for order, labels in {None: ("NO", "YES"), "appearance": ("YES", "NO")}.items():
        assert open_reader("n,buys\n1,YES\n2,NO\n3,NO\n", label_order=order).read().attributes[1].values == labels
    table = open_reader("n,k\n1,7\n2,3\n", label_order="appearance").read(class_name="k")
    assert table.attributes[1].values == ("7", "3")


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("App version\n1.9\n1.10\n", [[1.9, 1.1], ["1.9", "1.10"]]),
        ("well\n1E2\n2E3\n", [[100, 2000], ["1E2", "2E3"]]),
        ("big\n1.5e400\n2\n", [[float("inf"), 2], ["1.5e400", "2"]]),
        ("small\n1e-400\n2\n", [[0, 2], ["1e-400", "2"]]),
        ("Order date\n45366\n45366.5\n", [[datetime(2024, 3, 15), datetime(2024, 3, 15, 12)], [45366, 45366.5]]),
        ("mark\n" + "1\n2\n" * 10 + "x\n", [[1, 2] * 10 + [None], ["1", "2"] * 10 + ["x"]]),
        ("born\n15 Mar 55\n", [[datetime(1955, 3, 15)], [datetime(2055, 3, 15)]]),
        ("age\n31\n45\n28\nunknown\n", [[31, 45, 28, None], ["31", "45", "28", "unknown"]]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_lossy_conversion_is_ambiguous(read_first_column_per_answer, text, values):
    assert read_first_column_per_answer(text)[:2] == values


@pytest.mark.filterwarnings("error")
def test_padded_labels_are_merged_unless_nominal(read_columns):
    text = 'k,n\n"a",1\n"a ",2\n"a",3\n'
    with pytest.warns(ChangedWarning, match="'a '"):
        assert read_columns(text)["k"] == ["a"] * 3
    assert read_columns(text, nominal="k")["k"] == ["a", "a ", "a"]
