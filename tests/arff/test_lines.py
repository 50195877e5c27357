import gzip

import numpy as np
import pytest

from wekabridge import InputError, read_arff, write_arff
from wekabridge.arff import lines

pytestmark = pytest.mark.usefixtures("no_java")


def test_gzip_round_trips_and_truncation_is_detected(tmp_path, raises):
    path = tmp_path / "output.arff.gz"
    write_arff(path, np.eye(2))
    assert gzip.decompress(path.read_bytes()).endswith(b"1,0\n0,1\n")
    assert read_arff(path).to_numpy().tolist() == [[1, 0], [0, 1]]
    path.write_bytes(path.read_bytes()[:-9])
    with raises(InputError, match="gzip file"):
        read_arff(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_newlines_across_block_boundaries(create_arff_file, monkeypatch, encoding, newline):
    monkeypatch.setattr(lines, "BLOCK_SIZE", 20)
    text = "@relation r\n@attribute größe numeric\n@attribute s string\n@data\n" + "1,café\n" * 9 + "{0 2,1 tea}\n"
    path = create_arff_file(text.replace("\n", newline), encoding)
    table = read_arff(path, encoding if encoding == "cp1252" else None)
    assert table.to_polars().to_dict(as_series=False) == {"größe": [1] * 9 + [2], "s": ["café"] * 9 + ["tea"]}
