"""Graphs from points, against sorting all the distances."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist

import rgml
from rgml.graphs import nearest as search
from rgml.graphs.encoding import TableEncoder
from rgml.graphs.neighbor_graphs import KINDS
from rgml.solvers.runtime import threads

pytestmark = pytest.mark.filterwarnings("error")


@st.composite
def clouds(draw):
    """Clumps of points on a grid, so that ties, twins and distant groups all occur."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n, width = draw(st.integers(2, 150)), draw(st.sampled_from([1, 2, 7]))
    centres = rng.integers(300, size=(draw(st.integers(1, 12)), width))
    spread = draw(st.sampled_from([1, 3, 30]))
    return 1.0 * centres[rng.integers(len(centres), size=n)] + rng.integers(spread, size=(n, width))


def pattern(X, **options):
    return rgml.neighbor_graph(X, **options).adjacency.toarray() > 0


def sorted_neighbors(D, k):
    return np.argsort(D + np.diag([np.inf] * len(D)), axis=1, kind="stable")[
        :, : min(k, len(D) - 1)
    ]


@given(clouds(), st.integers(1, 12), st.sampled_from([1, 0.1, 1e-180, 1e180]))
def test_knn_in_any_unit(X, k, unit):
    W = np.zeros((len(X), len(X)), bool)
    np.put_along_axis(W, sorted_neighbors(cdist(X, X), k), True, axis=1)
    assert_array_equal(pattern(unit * X, neighbors="knn", n_neighbors=k), W.T)
    assert_array_equal(pattern(unit * X, n_neighbors=k), W | W.T)


@given(clouds(), st.integers(1, 12))
def test_sknn_has_the_shortest_pairs(X, k):
    i, j = np.triu_indices(len(X), 1)
    best = np.argsort(cdist(X, X)[i, j], kind="stable")[: k * len(X) // 2]
    found = np.triu(pattern(X, neighbors="sknn", n_neighbors=k))
    assert_array_equal(np.flatnonzero(found[i, j]), np.sort(best))


@given(clouds(), st.integers(1, 5))
def test_mst_is_connected_and_shortest(X, k):
    D, tree = cdist(X, X), pattern(X, neighbors="mst", n_neighbors=k)
    assert tree.sum() == 2 * (len(X) - 1) and connected_components(tree)[0] == 1
    assert_allclose(D[tree].sum() / 2 + len(X) - 1, minimum_spanning_tree(D + 1).sum())


def test_a_zero_distance_is_an_edge():
    tree = pattern([[0], [0], [1]], neighbors="mst")
    assert_array_equal(np.argwhere(np.triu(tree)), [[0, 1], [0, 2]])


@pytest.mark.parametrize("neighbors", KINDS)
@pytest.mark.parametrize("beta", ["auto", "local", 1e-3])
def test_weights_are_probabilities_with_twins_and_outliers(neighbors, beta):
    X = np.vstack([np.zeros((20, 2)), np.random.default_rng(0).random((900, 2)), [[1e9, 0]]])
    A = rgml.neighbor_graph(X, neighbors=neighbors, beta=beta).adjacency
    assert A.data.min() > 0 and A.data.max() <= 1 and not A.diagonal().any()
    assert neighbors == "sknn" or A[:, [-1]].nnz


def test_an_outlying_pair_does_not_stall_a_solver():
    X = np.vstack([np.random.default_rng(0).random((3000, 2)), [[50, 0], [50, 0.01]]])
    labels = {int(X[:, 0].argmin()): "left", int(X[:3000, 0].argmax()): "right"}
    assert rgml.HarmonicField().fit(rgml.neighbor_graph(X), labels).labels_[3001] == "right"


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_the_compiled_search_is_exact_far_from_the_origin(n_jobs):
    rng = np.random.default_rng(0)
    X = 1e6 + rng.integers(4, size=(3300, 9)) + 1e5 * (rng.random((3300, 1)) < 0.1)
    D = cdist(X, X)
    with threads(n_jobs):
        assert_array_equal(search.nearest(X, 6).indices, sorted_neighbors(D, 6))
        assert_array_equal(search.nearest(X, 6, X).indices, D.argsort(axis=1, kind="stable")[:, :6])


def test_cosine_on_wide_sparse_rows():
    X = sparse.random_array((300, 5000), density=0.02, format="lil", rng=0)
    X[7] = 0
    D = np.nan_to_num(cdist(X.toarray(), X.toarray(), "cosine"), nan=1)
    lists = search.nearest(TableEncoder(X, scale=False, metric="cosine").transform(X), 3)
    assert_allclose(lists.distances**2 / 2, np.take_along_axis(D, sorted_neighbors(D, 3), 1))


def test_past_the_affordable_the_search_is_approximate_and_measured(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12_000, 3)) @ rng.normal(size=(3, 12))
    exact = search.nearest(X, 10)
    monkeypatch.setattr(search, "AFFORDABLE", 0)
    rough = search.nearest(X, 10)
    recall = np.mean(rough.distances <= exact.distances[:, -1:] * (1 + 1e-9))
    assert 0.93 < recall < 1 and abs(rough.recall - recall) < 0.02
    with threads(1):
        assert_array_equal(search.nearest(X, 10).indices, rough.indices)
    assert search.nearest(rng.normal(size=(3000, 30)), 10).recall == 1


@pytest.mark.parametrize("neighbors", KINDS)
def test_the_approximate_search_builds_every_graph(neighbors):
    X = np.random.default_rng(0).normal(size=(40, 6))
    rough, exact = (pattern(X, neighbors=neighbors, search=s) for s in ("approximate", "exact"))
    assert (rough & exact).sum() >= 0.9 * exact.sum()


def test_the_container_does_not_change_the_points():
    rng = np.random.default_rng(0)
    X = rng.normal(3, 1, (200, 4)) * (rng.random((200, 4)) < [1, 0.6, 0.2, 0.02])
    X[3, 1] = X[9, 2] = np.nan
    expected = TableEncoder(X).transform(X)
    nullable = pd.DataFrame(X).astype("Float64")
    for table in (sparse.csc_matrix(X), X.tolist(), X.astype(object), nullable):
        assert_allclose(TableEncoder(table).transform(table), expected)


def test_ids_drop_out_and_dates_are_numbers():
    days = pd.date_range("2020-01-01", periods=100, tz="UTC")
    table = pd.DataFrame({"id": [f"r{i}" for i in range(100)], "day": days}).set_index(days.date)
    graph = rgml.neighbor_graph(table, neighbors="mst", scale=True)
    assert_array_equal(np.triu(graph.adjacency.toarray() > 0), np.eye(100, k=1))
    assert graph.nodes.tolist() == table.index.tolist()


@pytest.mark.parametrize(
    "options",
    [{"neighbors": "all"}, {"n_neighbors": 0}, {"beta": 0}, {"metric": "l1"}, {"search": "fast"}],
    ids=str,
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        rgml.neighbor_graph(np.eye(4), **options)


def test_numbers_written_as_text_are_numbers_but_codes_are_not():
    x = np.arange(20) / 4
    text, codes = pd.Series(x.astype(str)), pd.Series(np.arange(20).astype(str))
    assert_allclose(TableEncoder(text, scale=False).transform(text), x[:, None])
    for column in (codes, text.astype("category")):
        assert_allclose(TableEncoder(column).transform(column), np.eye(20))
