import numpy as np

from wekabridge.measures.kernels import compute_logs, round_block


def test_rounding_and_logs_match_python():
    rng = np.random.default_rng(0)
    values = np.append(rng.normal(size=5000) * 10.0 ** rng.integers(-250, 250, 5000), 10.0 ** np.arange(-30, 30))
    values = np.concatenate([values, np.nextafter(values, 0), rng.lognormal(0, 10, 5000), [0.0]])
    block = values[None].copy()
    round_block(block, 0, False)
    assert block[0].tolist() == [float(f"{value:.11e}") for value in values]
    np.testing.assert_allclose(compute_logs(np.abs(values[:-1])), np.log(np.abs(values[:-1])), rtol=1e-15)
