import pytest

from wekabridge.tables.formats import is_arff_file
from wekabridge.utils.errors import WekabridgeError

pytestmark = pytest.mark.filterwarnings("error")

ARFF = "@relation r\n@attribute x numeric\n@attribute t string\n@data\n1.5,café\n"


@pytest.mark.parametrize(
    ("name", "content", "keyword"),
    [
        ("docs.mat", "3 4 5\n1 2 3 1\n2 5\n1 1 4 1\n", "CLUTO"),
        ("docs.mat.rclass", "x\ny\nx\n", "CLUTO"),
        ("keel.dat", "@relation k\n@attribute x real [0,9]\n@inputs x\n@outputs x\n@data\n1.0\n", "KEEL"),
        ("a.mat", "MATLAB 5.0 MAT-file", "MATLAB"),
        ("a.sav", "$FL2@(#) SPSS DATA_DIRECTORY FILE", "SPSS"),
        ("a.xls", "<html><table><tr><td>1", "HTML"),
        ("a.xml", '<?xml version="1.0"?>\n<dataset>', "XML"),
        ("a.json", '{"x": {"0": 1, "1": 2}}', "records"),
        ("a.json", '{"name": "n", "data": [{"x": 1}, {"x": 2}]}', "records"),
        ("a.svm", "1,2 1:1\n2 2:1\n", "LIBSVM"),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 3 3\n1 1 2\n", "Matrix Market"),
    ],
)
def test_unsupported_format_is_rejected_by_name(read_columns, raises, name, content, keyword):
    with raises(WekabridgeError, keyword):
        read_columns(content, name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_arff_is_detected_by_content(encoding):
    assert is_arff_file("x.csv", f"% a note\r\n\n{ARFF.upper()}".encode(encoding))
    assert not is_arff_file("x.csv", "@relation,b\n1,2\n".encode(encoding))
