import numpy as np
import pytest
from scipy.sparse import random_array

import wekabridge as wb


@pytest.mark.weka
def test_full_outputs_are_kept_and_match_estimated_size(batch, tmp_path):
    settings = {"queries": None, "measures": ["euclidean"], "seeds": 1}
    output_path = batch.get_output_path("euclidean-seed1")
    column_batch = batch.write_scripts(**settings)
    batch.run_script()
    assert wb.read_arff(output_path).names == ["cluster"]
    full_batch = batch.write_scripts(full_outputs=True, **settings)
    batch.run_and_collect()
    assert wb.read_arff(output_path).matrix.shape == (120, 121)
    assert full_batch.output_bytes == pytest.approx(output_path.stat().st_size, rel=0.2)
    assert full_batch.input_bytes == pytest.approx((batch.path / "arff/q01-euclidean.arff").stat().st_size, rel=0.2)
    assert column_batch.output_bytes < full_batch.output_bytes / 10
    wb.run("sample", out=tmp_path / "run", engine="fast", **settings)
    assert batch.has_expected_tables(tmp_path / "run")


def test_memory_estimate_of_sparse_file_depends_on_nonzero_count(tmp_path):
    values = random_array((20_000, 20_000), density=1e-4, random_state=np.random.default_rng(0), format="csr")
    wb.write_arff(tmp_path / "wide.arff", values, labels=list("ab") * 10_000)
    assert wb.write_batch(tmp_path / "wide.arff", out=tmp_path / "batch", seeds=1).memory_bytes < 1 << 30
