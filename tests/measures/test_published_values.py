"""The values and properties published in the TS-SS thesis and the SMTP paper."""

import numpy as np
import pytest

from wekabridge.measures import get_measure, pairwise

# The thesis's Table 3.3: three documents under the query "life learning".
LIFE_LEARNING = np.array([[0.140550715, 0.140550715], [0.200786736, 0], [0, 0.468502384]])
ALVEOLAR = (np.array([2, 3, 3, 6]) / [37, 156, 123, 127] * np.log(7095 / 24))[:, None]


def get_upper_triangle(matrix):
    return matrix[np.triu_indices(len(matrix), 1)]


def test_thesis_table_3_4():
    assert get_upper_triangle(pairwise(LIFE_LEARNING, measure="cosine")) == pytest.approx([0.7, 0.7, 0], abs=0.01)


def test_thesis_table_3_5_is_squared_distances_of_truncated_weights():
    squares = pairwise(np.floor(LIFE_LEARNING * 100) / 100, measure="euclidean") ** 2
    assert get_upper_triangle(squares)[:2] == pytest.approx([0.023, 0.122], abs=0.001)
    assert squares[1, 2] == pytest.approx(0.25, abs=0.01)


def test_thesis_table_7_8():
    published = [4.00e-5, 3.68e-5, 3.76e-6, 3.96e-7, 2.26e-5, 1.91e-5]
    assert get_upper_triangle(pairwise(ALVEOLAR, measure="ts-ss")) == pytest.approx(published, rel=0.003)
    assert (pairwise(ALVEOLAR, measure="cosine") == 1).all()


def test_thesis_table_7_9():
    published = [0.198, 0.169, 0.039, 0.029, 0.159, 0.130]
    assert get_upper_triangle(pairwise(ALVEOLAR, measure="euclidean")) == pytest.approx(published, abs=0.001)


def test_ts_ss_is_the_default_and_converts_degrees_once():
    assert pairwise([1, 2], [2, 4]).item() == pytest.approx(1.51536622, abs=5e-9)


def compute_smtp(a, b, sigma=2, **parameters):
    return pairwise([a], [b], "smtp", sigma=sigma, **parameters).item()


def test_smtp_worked_example():
    assert compute_smtp([0, 2, 1, 1, 0, 0, 1], [3, 1, 1, 1, 1, 0, 0]) == pytest.approx(0.490783, abs=5e-7)


def test_smtp_penalises_absent_term_more_than_any_weight_difference():
    assert compute_smtp([1, 1], [1, 1e9]) > compute_smtp([1, 1e-9], [1, 0])


def test_smtp_increases_as_weight_difference_decreases():
    assert (
        compute_smtp([1, 1, 2], [1, 1, 15])
        < compute_smtp([1, 1, 2], [1, 1, 4])
        < compute_smtp([1, 1, 2], [1, 1, 2])
        == 1
    )


def test_smtp_decreases_with_each_unshared_term():
    assert compute_smtp([1, 0, 0], [2, 0, 0]) > compute_smtp([1, 1, 0], [2, 0, 0]) > compute_smtp([1, 1, 0], [2, 0, 1])


def test_smtp_is_zero_without_shared_terms():
    assert compute_smtp([1, 0, 2], [0, 3, 0]) == compute_smtp([1, 0, 2], [0, 3, 0], smtp_lambda=0.3) == 0


def test_smtp_is_symmetric_and_ignores_absent_terms():
    assert (
        compute_smtp([1, 2, 0], [3, 1, 1])
        == compute_smtp([3, 1, 1], [1, 2, 0])
        == compute_smtp([1, 2, 0, 0], [3, 1, 1, 0])
    )


def test_smtp_increases_with_sigma():
    assert compute_smtp([1, 1], [1, 3], sigma=[1, 5]) > compute_smtp([1, 1], [1, 3], sigma=[1, 1])


def test_smtp_takes_the_limit_where_sigma_is_0():
    assert compute_smtp([0.1 + 0.2], [0.3], sigma=0) == 1
    assert compute_smtp([1], [1.0001], sigma=0) == (0.5 + 1) / 2


def test_smtp_learns_sigma_from_the_non_zero_training_weights():
    training, test = [[1, 0], [3, 5], [0, 0]], [[2, 4], [9, 5]]
    fitted = get_measure("smtp").fitted(training)
    assert fitted.learnt.tolist() == [1, 0]
    assert (pairwise(test, training, "smtp") == pairwise(test, training, "smtp", sigma=[1, 0])).all()
    assert (pairwise(test, measure=fitted) == pairwise(test, measure="smtp", sigma=[1, 0])).all()
    assert get_measure("smtp", sigma=7).fitted(training).learnt == 7
