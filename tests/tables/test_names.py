import pytest

from wekabridge.tables.names import select_column
from wekabridge.utils.errors import ChangedWarning, ParameterError

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("age,repeat,\n50,No,Yes\n53,No,No\n", ["age", "repeat", "column3"]),
        ("subject,hours,subject\nMaths,14,Latin\nArt,9,Latin\n", ["subject", "hours", "subject_3"]),
    ],
)
def test_unnamed_or_repeated_column_gets_a_name(read_columns, text, names):
    with pytest.warns(ChangedWarning, match=names[-1]):
        assert list(read_columns(text)) == names


def test_select_column_normalizes_names(raises):
    assert select_column(["Id", " Label "], "label") == " Label "
    assert select_column(["Id"], None) is None
    with raises(ParameterError, "'label'.*'Id'", parameter="class_attribute"):
        select_column(["Id"], "label", "class_attribute")
    with raises(ParameterError, "'Id' or 'ID'", parameter="id_column"):
        select_column(["Id", "ID"], "id", "id_column")
