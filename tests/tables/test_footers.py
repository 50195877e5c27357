import pytest

from wekabridge.utils.errors import AmbiguityError, LeftOutWarning

pytestmark = pytest.mark.filterwarnings("error")


def test_footnotes_below_numbers_are_excluded(read_columns):
    text = "year;tonnes\n1990;634\n1991;645\n__________\nFigures before 1995 are estimates.\nSource: the office\n"
    with pytest.warns(LeftOutWarning, match="4,5,6"):
        assert read_columns(text) == {"year": [1990, 1991], "tonnes": [634, 645]}


def test_lowercase_total_without_matching_sum_is_data(read_cells):
    assert read_cells("word,n\na,1\nb,2\ntotal,9\n")["word"] == ["a", "b", "total"]


@pytest.mark.parametrize("name", ["Genel Toplam", "Gesamtergebnis", "Gesamtsumme", "Ensemble", "Razem", "Общий итог"])
def test_non_english_total_is_ambiguous(read_cells, raises, name):
    with raises(AmbiguityError, parameter="skip_rows", line=5):
        read_cells(f"place;n\nA;1\nB;2\nC;4\n{name};7\n")


@pytest.mark.parametrize(
    ("text", "row_counts"),
    [
        ("firm,fines,staff\nShell,1,90\nBP,0,70\nEni,0,30\nTotal,1,100\n", [3, 4]),
        ("party,share\nA,33.3\nB,33.3\nC,33.3\nTotal,100\n", [3, 4]),
        ("party,votes\nA,5\nB,3\nTOTAL:,90\n", [2, 3]),
        ("party,votes\nTotal,8\nA,5\nB,3\n", [2, 3]),
        ("shop,sales\nA,5\nB,3\nSubtotal,8\nC,1\nD,2\nSubtotal,3\n", [4, 6]),
        ("who,mark\nA,5\nB,3\nAverage,4\n", [2, 3]),
        ("who,mark\nA,5\nB,3\nC,1\n,9\n", [3, 4]),
        ("name,length,mass\n,cm,kg\na,2,3\nb,5,4\nc,2,3\n", [3, 4]),
        ("name,price\n,$\na,2\nb,5\nc,3\n", [3, 4]),
        ("city,n\nOslo,1\nRome,2\n,\nNew York,\n", [2, 3]),
    ],
)
def test_summary_unit_or_note_row_is_ambiguous(read_first_column_per_answer, text, row_counts):
    assert list(map(len, read_first_column_per_answer(text))) == row_counts
