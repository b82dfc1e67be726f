"""Operators and solvers against dense linear algebra."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.linalg import splu
from sklearn.exceptions import ConvergenceWarning

import rgml
from rgml.solvers.operators import DiagonalOperator, SparseOperator
from rgml.solvers.solve import solve

seeds = st.integers(0, 10**6)
pytestmark = pytest.mark.filterwarnings("error")


def random_operator(rng, rows, columns, depth):
    """A random expression of non-negative operators, and its dense value."""
    kind = rng.integers(4) if depth else 0
    if kind == 0:
        matrix = rng.random((rows, columns)) * (rng.random((rows, columns)) < 0.2)
        return SparseOperator(matrix), matrix
    inner = rng.integers(1, 8) if kind == 3 else columns
    A, a = random_operator(rng, rows, inner, depth - 1)
    if kind == 1:
        left, right = rng.integers(3, size=rows) / 2, rng.integers(3, size=columns) / 2
        return A.scaled(left, right), left[:, None] * a * right
    B, b = random_operator(rng, rows if kind == 2 else inner, columns, depth - 1)
    return (A + B, a + b) if kind == 2 else (A @ B, a @ b)


@given(seeds)
def test_any_expression_of_operators_is_its_dense_value(seed):
    rng = np.random.default_rng(seed)
    operator, dense = random_operator(rng, 9, 9, 3)
    operator, dense = operator + DiagonalOperator(np.ones(9)), dense + np.eye(9)
    (X, Y), (scale, shift) = rng.normal(size=(2, 9, 3)), rng.random((2, 9))
    expected = scale[:, None] * (dense @ X) + shift[:, None] * Y
    assert_allclose(
        operator.apply(X, scale=scale, plus=Y, shift=shift, out=Y), expected, atol=1e-12
    )
    assert_allclose(operator.T @ X, dense.T @ X, atol=1e-12)
    assert_allclose(operator.to_csr().toarray(), dense, atol=1e-12)
    assert_allclose(operator.degrees, dense.sum(axis=1))
    assert_array_equal(
        operator.reachable(np.arange(9) == 0), np.linalg.matrix_power(dense, 9)[0] > 0
    )


@pytest.mark.parametrize(("width", "dtype"), [(1, np.float64), (11, np.float32), (35, np.float64)])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_compiled_product(width, dtype, weighted):
    rng = np.random.default_rng(0)
    A = sparse.csr_array((np.ones(700_000), rng.integers(30_000, size=(2, 700_000))))
    A.data[:] = rng.random(A.nnz) if weighted else 3.0
    X = rng.random((A.shape[1], width)).astype(dtype)
    assert_allclose(SparseOperator(A) @ X, A @ X, rtol=100 * np.finfo(dtype).eps)


def graphs():
    rng = np.random.default_rng(0)
    points = rng.random((12_000, 2))
    from sklearn.neighbors import kneighbors_graph

    near = sparse.csr_array(kneighbors_graph(points, 8, mode="distance"))
    near.data = np.exp(-((near.data / near.data.mean()) ** 2) * 2)
    tailed = nx.barabasi_albert_graph(8000, 3, seed=0)
    nx.add_path(tailed, range(7999, 12_000))
    others = [nx.star_graph(5000), nx.random_labeled_tree(9000, seed=0), tailed]
    return [near + near.T, *(nx.to_scipy_sparse_array(graph, dtype=float) for graph in others)]


@pytest.mark.parametrize("W", graphs(), ids=["gaussian", "star", "tree", "hubs with a tail"])
def test_the_error_is_within_its_bound(W):
    n = W.shape[0]
    Y = np.zeros((n, 10))
    Y[np.random.default_rng(1).choice(n // 2, 10, replace=False), range(10)] = 1
    free, operator = Y.sum(axis=1) == 0, SparseOperator(W, symmetric=True)
    found = solve(operator, operator.degrees, Y, fixed=~free)
    laplacian = (sparse.diags_array(operator.degrees) - W)[free][:, free]
    exact = splu(laplacian.tocsc(), "MMD_AT_PLUS_A", 0.0).solve(W[free] @ Y)
    assert abs(found.X[free] - exact).max() <= max(found.error, 1e-9) <= 1e-6


@pytest.mark.parametrize("shape", [nx.path_graph, nx.cycle_graph])
@pytest.mark.parametrize("alpha", [0.85, 0.99])
def test_one_way_streets(shape, alpha):
    K = alpha * nx.to_scipy_sparse_array(shape(3000, nx.DiGraph), dtype=float).T
    R = np.eye(3000, 1)
    found = solve(SparseOperator(K), 1.0, R, order=1, amplification=1 / (1 - alpha), tol=1e-8)
    exact = splu((sparse.eye_array(3000) - K).tocsc()).solve(R)
    assert abs(found.X - exact).sum() <= 1e-8 * exact.sum()


def barbell(bridge):
    graph = nx.disjoint_union(nx.complete_graph(5), nx.complete_graph(5))
    graph.add_edge(0, 5, weight=bridge)
    return rgml.HarmonicField().fit(graph, {0: "a", 1: "b"})


def test_a_weak_link_is_crossed():
    assert_allclose(barbell(1e-8).scores_.loc[5:, "a"], 1, atol=1e-6)


def test_a_link_lost_to_rounding_is_said_and_still_labelled():
    with pytest.warns(ConvergenceWarning):
        model = barbell(1e-30)
    assert (model.labels_.loc[5:] == "a").all()
    assert_allclose(model.scores_.loc[2:4], 0.5, atol=1e-6)


def test_a_probability_above_one_by_rounding_is_one():
    P = np.array([[0, 1 + 2e-16], [1 + 2e-16, 0]])
    assert rgml.RandomGraph(P).expected_degrees().tolist() == [1, 1]


def test_rounding_noise_does_not_stall_single_precision():
    graph, y = rgml.datasets.heavy_tailed(50_000, 500_000)
    graph, y = rgml.datasets.largest_component(graph, y)
    assert rgml.Adsorption().fit(graph, rgml.datasets.sample_labels(y, share=0.01)).n_iter_ < 14
