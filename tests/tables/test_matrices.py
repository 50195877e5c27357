import numpy as np
import pytest
from scipy import sparse

from wekabridge.tables.options import TableOptions
from wekabridge.tables.reader import TableReader

pytestmark = pytest.mark.filterwarnings("error")


def test_matrix_formats_are_detected(read_columns, tmp_path):
    assert read_columns("+1 1:0.857 3:0.5\n-1 2:-0.4\n", "pulse_scale")["class"] == ["1", "-1"]
    np.save(tmp_path / "a.npy", np.eye(2))
    np.savez(tmp_path / "b.npz", np.eye(2))
    sparse.save_npz(tmp_path / "c.npz", sparse.csr_array(np.eye(2)))
    for path in tmp_path.iterdir():
        assert TableReader(path, TableOptions()).read().to_numpy().tolist() == [[1, 0], [0, 1]]
