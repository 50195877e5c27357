import pytest

from wekabridge import InputError
from wekabridge.arff import read_attributes, read_columns

pytestmark = pytest.mark.usefixtures("no_java")

HEADER = "@relation r\n@attribute k {a,'b, c'}\n@attribute x real\n@attribute cluster {cluster1,cluster12}\n@data\n"


def test_read_columns_of_dense_sparse_and_weighted_rows(create_arff_file):
    path = create_arff_file(HEADER + "a,1,cluster12\n'b, c',2,?,{3}\n\n{1 5}\n{0 'b, c',2 cluster12},{2}\n")
    assert read_attributes(path)[-1].values == ("cluster1", "cluster12")
    assert read_columns(path, ["cluster", "k"]) == {
        "cluster": ["cluster12", None, "cluster1", "cluster12"],
        "k": ["a", "b, c", "a", "b, c"],
    }


@pytest.mark.parametrize("row", ["a,1", "'b, c',1\n", "a,1,2,cluster1\n", "{1 5", "a,1,cluster1"])
def test_truncated_or_overlong_row_error_reports_line(create_arff_file, raises, row):
    with raises(InputError, line=7):
        read_columns(create_arff_file(HEADER + "a,1,cluster1\n" + row), ["cluster"])
