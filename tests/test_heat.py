"""The heat series, `diffuse`, the node classifier and the kernel, against dense exponentials."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.linalg import expm
from scipy.sparse.linalg import expm_multiply
from sklearn.exceptions import ConvergenceWarning

import rgml
from rgml.solvers.operators import SparseOperator
from rgml.solvers.series import exponential

pytestmark = pytest.mark.filterwarnings("error")


def random_weights(seed, directed, n=25):
    rng = np.random.default_rng(seed)
    P = rng.lognormal(0, 1, (n, n)) * (rng.random((n, n)) < 0.12)
    return P if directed else P + P.T


def dense_generator(P, normalize=False):
    W = P.T - np.diag(P.diagonal())
    s = W.sum(axis=1)
    return (W - np.diag(s)) / (np.where(s > 0, s, 1)[:, None] if normalize else 1)


@given(st.integers(0, 10**6), st.booleans(), st.booleans(), st.sampled_from([0, 1e-9, 0.3, 4, 90]))
def test_diffuse_is_the_dense_exponential(seed, directed, normalize, gamma):
    P, start = random_weights(seed, directed), np.random.default_rng(seed).normal(size=(25, 2))
    found = rgml.diffuse(P, start, gamma=gamma, normalize=normalize)
    expected = expm(gamma * dense_generator(P, normalize)) @ start
    assert abs(found - expected).max(axis=None) <= 1e-8 * abs(expected).max()


@given(st.integers(0, 10**6), st.booleans(), st.integers(0, 40))
def test_the_discrete_kernel_is_the_matrix_power(seed, directed, spare):
    P = random_weights(seed, directed)
    H = dense_generator(P)
    N = int(-H.min()) + 1 + spare
    found = rgml.diffuse(P, np.eye(25), method="discrete", n_steps=N)
    assert_allclose(found, np.linalg.matrix_power(np.eye(25) + H / N, N), atol=1e-9)


@pytest.mark.parametrize("gamma", [1000, 1e12, 1e300])
@pytest.mark.parametrize("normalize", [False, True])
def test_a_long_time_levels_the_heat(gamma, normalize):
    found = rgml.diffuse(nx.path_graph(3), {0: 1}, gamma=gamma, normalize=normalize)
    assert_allclose(found, 1 / 4 if normalize else 1 / 3, atol=1e-9)


def test_the_discrete_kernel_never_blows_up():
    path = nx.path_graph(3)
    assert_allclose(rgml.diffuse(path, {0: 1}, gamma=1000, method="discrete"), 1 / 3)
    with pytest.raises(ValueError, match="n_steps=100 is unstable"):
        rgml.diffuse(path, {0: 1}, gamma=1000, method="discrete", n_steps=100)


@pytest.mark.parametrize("directed", [False, True])
def test_a_weak_link_is_not_mistaken_for_equilibrium(directed):
    P = nx.to_numpy_array(nx.barbell_graph(4, 0))
    P[3, 4] = P[4, 3] = 1e-7
    found = rgml.diffuse(rgml.Graph(P, directed=directed), {0: 1}, gamma=5000)
    assert_allclose(found, expm(5000 * dense_generator(P))[:, 0], atol=1e-9)


def test_running_out_of_products_is_said():
    K = SparseOperator(nx.to_scipy_sparse_array(nx.path_graph(500)))
    with pytest.warns(ConvergenceWarning, match="still changing"):
        assert not exponential(K, K.degrees, np.eye(500)[0], 1e9, max_iter=2000).converged


def test_a_hub_costs_the_root_of_its_degree():
    n, gamma = 10_000, 2.0
    K = SparseOperator(nx.to_scipy_sparse_array(nx.star_graph(n)), symmetric=True)
    found = exponential(K, K.degrees, np.eye(1, n + 1, 1)[0], gamma)
    assert found.n_iter < 1500 and found.X.min() >= 0
    assert_allclose(found.X[1], 1 / (n + 1) + (1 - 1 / n) * np.exp(-gamma), atol=1e-9)


@pytest.mark.parametrize("normalize", [False, True])
def test_single_precision_keeps_the_bound_at_any_scale(normalize):
    A = rgml.datasets.block_model([15_000] * 2, np.ones((2, 2)), mean_degree=16)[0].adjacency
    d = A.sum(axis=1)
    H = sparse.diags_array(1 / d.clip(1) if normalize else d**0) @ (A - sparse.diags_array(d))
    start = np.random.default_rng(0).random((30_000, 4)) ** 20 * [1, 1e-100, 1e100, -1]
    gamma = 1 if normalize else 0.05
    expected = expm_multiply(gamma * H, start / abs(start).max(axis=0)) * abs(start).max(axis=0)
    found = rgml.diffuse(A, start, gamma=gamma, normalize=normalize).to_numpy()
    assert (abs(found - expected).max(axis=0) < 1e-8 * abs(expected).max(axis=0)).all()


def test_ids_survive_and_the_input_is_unchanged():
    graph = rgml.Graph([("a", "b", 0.5)], directed=False)
    start = pd.DataFrame({"x": [0.0, 1.0]}, index=["b", "a"])
    assert_allclose(rgml.diffuse(graph, start)["x"]["a"], (1 + 1 / np.e) / 2)
    assert_allclose(rgml.diffuse(graph, "a")["b"], (1 - 1 / np.e) / 2)
    assert start["x"].tolist() == [0, 1]


@pytest.mark.parametrize(
    "options",
    [{"gamma": -1}, {"gamma": np.nan}, {"method": "euler"}, {"n_steps": 5}, {"tol": 0}],
    ids=str,
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        rgml.diffuse(nx.path_graph(3), {0: 1}, **options)


@given(st.integers(0, 10**6), st.booleans(), st.booleans(), st.booleans(), st.booleans())
def test_the_classifier_scores_are_the_heat(seed, directed, normalize, balanced, clamp):
    P = random_weights(seed, True) + 0.1 * np.roll(np.eye(25), 1, axis=1)
    Y = np.eye(25)[:, [0, 1, 2]] @ [[1, 0], [1, 0], [0, 1]]
    H = dense_generator(P if directed else P + P.T, normalize)
    gamma = 10 / -H.diagonal().mean()
    H[:3] *= not clamp
    options = {"directed": directed, "normalize": normalize, "balanced": balanced, "clamp": clamp}
    found = rgml.HeatDiffusion(**options).fit(P, {0: "a", 1: "a", 2: "b"}).scores_
    assert_allclose(found, expm(gamma * H) @ (Y / ([2, 1] if balanced else 1)), atol=1e-7)


def test_a_node_upstream_of_every_seed_is_unreached():
    with pytest.warns(UserWarning, match="1 of the 3 nodes"):
        model = rgml.HeatDiffusion(directed=True).fit([(0, 1), (1, 2)], {1: "a"})
    assert model.status_.tolist() == ["unreached", "given", "predicted"]


@pytest.mark.parametrize("options", [{}, {"normalize": False, "gamma": 100}])
def test_underflow_is_not_a_vote(options):
    labels = rgml.HeatDiffusion(**options).fit(nx.path_graph(1000), {0: "a", 999: "b"}).labels_
    assert labels.tolist() == ["a"] * 500 + ["b"] * 500


@given(st.integers(0, 10**6), st.booleans())
def test_the_kernel_is_the_cosine_of_rows(seed, directed):
    P = random_weights(seed, directed, n=70) / 10
    E = expm(dense_generator(P))
    E /= np.linalg.norm(E, axis=1, keepdims=True)
    assert_allclose(rgml.heat_kernel(P), E @ E.T, atol=1e-7)
    part = rgml.heat_kernel(P, [5, 3], [9, 3, 1])
    assert_allclose(part, E[[5, 3]] @ E[[9, 3, 1]].T, atol=1e-7)
    assert_array_equal(part.columns, [9, 3, 1])


def test_a_huge_kernel_is_refused():
    with pytest.raises(ValueError, match="past the limits"):
        rgml.heat_kernel(sparse.eye_array(20_000))


@pytest.mark.parametrize("normalize", [False, True])
def test_level_heats_are_not_a_vote(normalize):
    model = rgml.HeatDiffusion(time=1e5, normalize=normalize)
    labels = model.fit(nx.path_graph(9), {0: "a", 1: "a", 8: "b"}).labels_
    assert labels.tolist() == ["a"] * 5 + ["b"] * 4


@pytest.mark.parametrize("gamma", [1e9, 1e30])
def test_heats_that_cancel_settle_at_zero(gamma):
    assert_allclose(rgml.diffuse(nx.path_graph(3), {0: -1, 2: 1}, gamma=gamma), 0, atol=1e-12)


def test_temperatures_that_look_like_ids_are_not_guessed():
    with pytest.raises(ValueError, match="ids or amounts"):
        rgml.diffuse(nx.path_graph(2), [1, 0])
