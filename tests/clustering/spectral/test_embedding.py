import numpy as np
import pytest
from scipy.sparse import block_diag, csr_matrix, vstack
from scipy.spatial.distance import cdist

import wekabridge as wb
from wekabridge.clustering.spectral import graph
from wekabridge.clustering.spectral.embedding import compute_embeddings, describe_unconnected_rows
from wekabridge.measures import Measure, get_measure
from wekabridge.utils.errors import InputError, ParameterError

COSINE = get_measure("cosine")


def generate_topics(sizes, shared_terms=2, topic_terms=5, vocabulary_size=30):
    """Return term counts sorted by topic, and their labels. Topics have only the shared terms in common."""
    rng, labels = np.random.default_rng(0), np.arange(len(sizes)).repeat(sizes)
    counts = np.zeros((len(labels), (len(sizes) + 1) * vocabulary_size))
    for row, label in zip(counts, labels, strict=True):
        np.add.at(row, rng.integers(vocabulary_size, size=shared_terms), 1)
        np.add.at(row, (label + 1) * vocabulary_size + rng.integers(vocabulary_size, size=topic_terms), 1)
    return csr_matrix(counts), labels


def embed_rows(vectors, count, measure=COSINE, jobs=1):
    return compute_embeddings(vectors, measure, [count], jobs)[0]


def assign_clusters(points):
    runs = wb.kmeans(points, points.shape[1] // 2, 100, "fast", normalise=False).assignments
    return min(runs, key=lambda run: sum(points[run == k].var(axis=0).sum() * (run == k).sum() for k in set(run)))


def assert_same_partition(clusters, labels):
    assert len(set(zip(clusters, labels, strict=True))) == len(set(clusters)) == len(set(labels))


@pytest.mark.parametrize("sizes", [(4, 4), (20, 20, 20), (150, 120, 100)])
def test_topics_are_recovered(sizes):
    vectors, labels = generate_topics(sizes, topic_terms=30)
    points = embed_rows(vectors, len(sizes))
    np.testing.assert_allclose(np.linalg.norm(points, axis=1), 1)
    assert_same_partition(assign_clusters(points), labels)


@pytest.mark.parametrize(("transform", "is_similarity"), [(np.sqrt, False), (np.square, False), (np.negative, True)])
def test_monotone_function_of_measure_changes_nothing(transform, is_similarity):
    vectors = generate_topics((120, 120, 120))[0].toarray()
    measure = Measure("transformed", lambda X, Y: transform(cdist(X, Y, "cityblock")), is_similarity=is_similarity)
    points, expected = embed_rows(vectors, 3, measure), embed_rows(vectors, 3, get_measure("manhattan"))
    np.testing.assert_array_equal(points, expected)
    np.testing.assert_array_equal(assign_clusters(points), assign_clusters(expected))


def test_row_order_and_jobs_change_nothing():
    vectors, _ = generate_topics((200, 200, 200), shared_terms=1, topic_terms=2)
    order = np.random.default_rng(1).permutation(600)
    np.testing.assert_array_equal(embed_rows(vectors[order], 3, jobs=2), embed_rows(vectors, 3)[order])


def test_graph_of_low_rank_is_deterministic():
    parallel_rows = np.outer(np.arange(1, 501), [1, 1])
    vectors = np.vstack([parallel_rows, [[1, 0], [0, 1]]])
    np.testing.assert_array_equal(embed_rows(vectors, 6), embed_rows(vectors, 6))


def test_range_searches_once_and_equals_single_counts(monkeypatch):
    vectors, _ = generate_topics((120, 120, 120))
    expected = [embed_rows(vectors, count) for count in (4, 1, 2, 8)]
    calls, nearest = [], graph.measures.nearest
    monkeypatch.setattr(graph.measures, "nearest", lambda *args, **kwargs: calls.append(1) or nearest(*args, **kwargs))
    np.testing.assert_equal(compute_embeddings(vectors, COSINE, (4, 1, 2, 8), 1), expected)
    assert len(calls) == 1


@pytest.mark.parametrize("measure", ["cosine", "jaccard"])
def test_rows_without_common_terms_are_not_neighbours(measure):
    vectors, _ = generate_topics((40, 40), shared_terms=0, topic_terms=2)
    neighbours = graph.find_neighbours(vectors, get_measure(measure), 30, 1)
    has_common_term = (vectors @ vectors.T).toarray() > 0
    np.fill_diagonal(has_common_term, False)
    for row, expected in zip(neighbours, has_common_term, strict=True):
        assert set(row) - {-1} == set(np.flatnonzero(expected))


@pytest.mark.parametrize("sizes", [(40,) * 10, (300, 30)])
def test_each_component_is_a_cluster(sizes):
    vectors, labels = generate_topics(sizes, shared_terms=0)
    assert_same_partition(assign_clusters(embed_rows(vectors, len(sizes))), labels)


def test_weakly_linked_topics_are_recovered():
    topics, labels = generate_topics((150,) * 5, shared_terms=0)
    vectors = vstack([topics, np.ones((1, topics.shape[1]))], "csr")
    assert_same_partition(assign_clusters(embed_rows(vectors, 5))[:-1], labels)


def test_excess_components_stay_whole_and_are_reported():
    vectors, labels = generate_topics((30, 60, 20, 50), shared_terms=0)
    points = embed_rows(vectors, 2)
    assert "50 documents" in describe_unconnected_rows([("cosine", points)])
    np.testing.assert_array_equal(points.any(axis=1), np.isin(labels, [1, 3]))
    clusters = assign_clusters(points)
    assert len(set(zip(clusters, labels, strict=True))) == 4


@pytest.mark.parametrize("link_weight", [0, 1])
def test_tiny_groups_take_no_cluster(link_weight):
    topics, labels = generate_topics((100, 100), topic_terms=15)
    vectors = block_diag([topics, *[[[1, 2], [2, 1], [1, 1]]] * 4, [[1]]], "lil")
    vectors[0, topics.shape[1]] = link_weight
    assert_same_partition(assign_clusters(embed_rows(vectors.tocsr(), 2))[:200], labels)


def test_duplicates_share_a_point_and_do_not_change_the_graph():
    vectors, _ = generate_topics((50, 50))
    rows = np.append(np.arange(100), [7] * 500)
    np.testing.assert_array_equal(embed_rows(vectors[rows], 2), embed_rows(vectors, 2)[rows])


@pytest.mark.parametrize("copy_count", [1, 50])
def test_as_many_clusters_as_distinct_rows(copy_count):
    vectors = vstack([csr_matrix([[1, 1, 0], [1, 2, 0], [0, 0, 1]])] * copy_count, "csr")
    assert_same_partition(assign_clusters(embed_rows(vectors, 3)), [0, 1, 2] * copy_count)
    with pytest.raises(ParameterError) as error:
        embed_rows(vectors, 4)
    assert error.value.parameter == "n_clusters"


@pytest.mark.parametrize("row_count", [1, 5])
def test_one_cluster(row_count):
    np.testing.assert_array_equal(embed_rows(np.eye(row_count), 1), [[1, 0]] * row_count)


def test_error_names_the_input_row():
    vectors = np.eye(20)
    vectors[13, 0] = -1
    with pytest.raises(InputError, match="row 13 "):
        embed_rows(vectors, 2, get_measure("kl"))
