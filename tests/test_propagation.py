"""The propagation models against worked examples and dense algebra, and their awkward inputs."""

import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, label_ranking_average_precision_score

import rgml
from rgml.datasets import block_model, sample_labels
from rgml.metrics import break_even_point, mean_reciprocal_rank, mixing_summary
from rgml.propagation.compatibility import estimate_compatibility, path_counts
from rgml.propagation.count_min import hash_cells, heaviest, query
from rgml.propagation.task import make_task

pytestmark = pytest.mark.filterwarnings("error", "ignore:No label can reach")
seeds = given(st.integers(0, 10**6))
PATH, ENDS = nx.path_graph(4), {0: 0, 3: 1}
CLUB = nx.to_numpy_array(nx.karate_club_graph(), weight=None)
GOLDEN = (1 + 5**0.5) / 2


def ragged(seed, n=20):
    """Weights with loops, several components and lone nodes; six seeds of three classes."""
    rng = np.random.default_rng(seed)
    W = np.triu(rng.uniform(0.2, 3, (n, n)) * (rng.random((n, n)) < 0.11))
    W[0, 1] = 1
    Y = np.zeros((n, 3))
    Y[rng.choice(n, 6, replace=False), np.arange(6) % 3] = 1
    return W + W.T, Y, np.where(Y.any(axis=1), Y.argmax(axis=1), -1)


def inverse(x):
    return np.divide(1, x, out=np.zeros(len(x)), where=x > 0)


def assert_close(found, expected):
    assert_allclose(found, expected, atol=1e-6 * abs(expected).max() + 1e-14, rtol=0)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (rgml.PoissonLearning(), np.array([3, 1, -1, -3]) / 4),
        (rgml.Adsorption(), [0.993482, 0.348167, 0.110182, 0.001102]),
        (rgml.ModifiedAdsorption(mu2=1, mu3=1), [0.403407, 0.111299, 0.051133, 0.012457]),
        (rgml.TwoStepPropagation(alpha=0.5), [5 / 7, 0, 2**0.5 / 7, 0]),
        (rgml.CosinePropagation(alpha=0.5), [0.773459, 0, 0.226541, 0]),
        (
            rgml.LinearBeliefPropagation(compatibility=[[0, 1], [1, 0]], strength=GOLDEN / 4),
            np.array([6, -2, 2, -6]) / 11,
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_path_of_four(model, expected):
    assert_allclose(model.fit(PATH, ENDS).scores_[0], expected, atol=2e-6)


def test_rescaled_two_step_on_the_path():
    F = rgml.TwoStepPropagation(alpha=0.5, rescale=True).fit(PATH, ENDS).scores_
    assert_allclose(
        F[0] + (1 - F.sum(axis=1)) / 2, [0.896447, 0.396447, 0.603553, 0.103553], atol=2e-6
    )


@seeds
def test_poisson_solves_each_component_alone(seed):
    W, Y, y = ragged(seed)
    np.fill_diagonal(plain := W.copy(), 0)
    model, expected = rgml.PoissonLearning().fit(W, y), np.zeros(Y.shape)
    for part in map(sorted, nx.connected_components(nx.Graph(W))):
        V, is_seed = plain[np.ix_(part, part)], Y[part].any(axis=1)
        if not is_seed.any():
            assert (model.status_[part] == "unreached").all()
            continue
        assert set(model.labels_[part]) <= set(y[part])
        if len(part) > 1:
            d, R = V.sum(axis=1), Y[part] - np.outer(is_seed, Y[part][is_seed].mean(axis=0))
            expected[part] = np.linalg.solve(np.diag(d) - V + np.outer(d, d), R)
    assert_close(model.scores_, expected)


@pytest.mark.parametrize("partner", [[0, 1, 2, 3], [1, 0, 3, 2]], ids=["separate", "bipartite"])
def test_poisson_on_large_components_agrees_with_the_grounded_system(partner):
    graph, y = block_model([7000] * 4, np.eye(4)[partner], mean_degree=6)
    known = sample_labels(y, per_class=10).copy()
    known.iloc[::3] = (known.iloc[::3] + 1) % 4
    expected = rgml.PoissonLearning(tol=1e-9).fit(graph, known).scores_.to_numpy()
    assert_close(rgml.PoissonLearning().fit(graph, known).scores_, expected)


@seeds
def test_two_step_and_cosine_are_dense_filters(seed):
    W, Y, y = ragged(seed)
    A = W * (np.random.default_rng(seed).random(W.shape) < 0.7)
    root = np.sqrt(inverse(W.sum(axis=1)))
    cases = [
        (rgml.TwoStepPropagation(beta=2), W, np.linalg.matrix_power(root[:, None] * W * root, 4))
    ]
    for graph, rows in [(W, W), (rgml.Graph(A, directed=True), np.hstack([A, A.T]))]:
        N = rows * inverse(np.linalg.norm(rows, axis=1))[:, None]
        G = N * np.sqrt(inverse(N @ N.sum(axis=0)))[:, None]
        cases += [(rgml.CosinePropagation(rank=rank), graph, G @ G.T) for rank in (None, 20)]
    for model, graph, M in cases:
        expected = 0.1 * np.linalg.solve(np.eye(20) - 0.9 * M, Y)
        assert_close(model.fit(graph, y).scores_, expected)
        reached = np.linalg.matrix_power(np.eye(20) + (M > 0), 20) @ Y.sum(axis=1) > 0
        assert_array_equal(model.status_ != "unreached", reached)


@seeds
def test_beliefs_solve_their_equation(seed):
    W, Y, y = ragged(seed)
    H = np.random.default_rng(seed).random((3, 3))
    model = rgml.LinearBeliefPropagation(compatibility=H + H.T).fit(W, y)
    np.fill_diagonal(W, 0)
    J = np.eye(3) - 1 / 3
    K = np.kron(W, J @ (H + H.T) @ J)
    expected = np.linalg.solve(np.eye(60) - 0.5 * K / np.linalg.norm(K, 2), (Y @ J).ravel())
    assert_close(model.scores_, expected.reshape(20, 3))


@seeds
def test_adsorption_scores_are_chances(seed):
    W, _, y = ragged(seed)
    model = rgml.Adsorption().fit(W, y)
    assert_allclose(model.scores_.sum(axis=1) + model.dummy_, 1, atol=4e-6)
    assert model.scores_.min(axis=None) > -1e-6


@pytest.mark.parametrize("Model", [rgml.Adsorption, rgml.ModifiedAdsorption])
@pytest.mark.parametrize("n_classes", [30, 31, 32, 62])
def test_many_classes_add_up_to_one(Model, n_classes):
    graph = nx.connected_watts_strogatz_graph(100, 4, 0.3, seed=0)
    many = Model().fit(graph, {i: i for i in range(n_classes)})
    few = Model().fit(graph, {i: i == n_classes - 1 for i in range(n_classes)})
    assert_allclose(many.scores_.iloc[:, -1], few.scores_[True], atol=2e-6)
    assert_allclose(many.scores_.sum(axis=1), few.scores_.sum(axis=1), atol=2e-5)
    assert_allclose(many.dummy_, few.dummy_, atol=2e-6)


def test_mad_without_doubt_leaves_a_seedless_component_alone():
    model = rgml.ModifiedAdsorption(mu3=0).fit(nx.Graph([(0, 1), (1, 2), (3, 4)]), {0: "a", 2: "b"})
    assert_allclose(model.scores_.loc[1], 0.5, atol=1e-6)
    assert model.status_[3:].tolist() == ["unreached"] * 2


def test_a_bipartite_graph_needs_two_steps_and_the_diagnostic_says_so():
    market, known = nx.complete_bipartite_graph(4, 4), {0: "a", 4: "b"}
    truth = np.repeat(["a", "b"], 4)
    assert (rgml.HarmonicField().fit(market, known).labels_ != truth).sum() == 6
    for Model in (rgml.TwoStepPropagation, rgml.CosinePropagation, rgml.LinearBeliefPropagation):
        assert_array_equal(Model().fit(market, known).labels_, truth)
    for labels in (known, truth):
        summary = mixing_summary(market, labels)
        assert summary.assortativity == -1 and "TwoStepPropagation" in repr(summary)
    assert summary.kind == "disassortative"


def test_two_steps_invent_nothing_about_an_unlabelled_side():
    model = rgml.TwoStepPropagation().fit(nx.complete_bipartite_graph(3, 2), {0: "a", 1: "b"})
    assert model.status_.tolist() == ["given"] * 2 + ["predicted"] + ["unreached"] * 2


def test_repelling_beliefs_alternate_beyond_their_horizon():
    model = rgml.LinearBeliefPropagation(compatibility=[[0, 1], [1, 0]])
    assert model.fit(nx.path_graph(200), {0: "a", 199: "b"}).labels_.tolist() == ["a", "b"] * 100


def test_seeds_too_far_apart_for_an_estimate_are_reported():
    with pytest.warns(UserWarning, match="no belief propagates"):
        model = rgml.LinearBeliefPropagation().fit(nx.path_graph(20), {0: "a", 19: "b"})
    assert_allclose(model.compatibility_, 0.5)


def test_a_compatibility_table_is_matched_by_class():
    H = pd.DataFrame([[1, 8, 1], [8, 1, 1], [1, 1, 8]], list("abc"), list("abc"))
    tables = (H, H.iloc[[2, 0, 1], ::-1])
    fits = [
        rgml.LinearBeliefPropagation(compatibility=t).fit(CLUB, dict(enumerate("abc")))
        for t in tables
    ]
    assert_array_equal(fits[0].scores_, fits[1].scores_)


@seeds
def test_path_counts_match_the_walk_on_directed_edges(seed):
    W, Y, _ = ragged(seed)
    np.fill_diagonal(W, 0)
    for V in (W / W.max(), 1.0 * (W > 0)):
        i, j = V.nonzero()
        onward = (j[:, None] == i) * (i[:, None] != j) * V[i, j]
        walks = [Y[i].T * V[i, j] @ np.linalg.matrix_power(onward, k) @ Y[j] for k in range(5)]
        assert_allclose(path_counts(rgml.Graph(7 * V).operator, Y, 5), walks, atol=1e-10)


def test_the_estimate_escapes_minima_of_the_wrong_sign():
    H = np.array([[0.1, 0.8, 0.1], [0.8, 0.1, 0.1], [0.1, 0.1, 0.8]])
    graph, y = block_model([3000] * 3, H, mean_degree=16)
    for draw in range(6):
        task = make_task(graph, sample_labels(y, per_class=15, random_state=draw))
        assert_allclose(estimate_compatibility(task), H, atol=0.08)


@pytest.mark.parametrize(
    "model",
    [
        rgml.PoissonLearning(),
        rgml.TwoStepPropagation(),
        rgml.LinearBeliefPropagation(path_length=1),
    ],
    ids=repr,
)
def test_a_hypergraph_gives_the_answer_of_its_operator(model):
    groups = rgml.Hypergraph(
        [[0, 1, 2, 3], [2, 3, 4], [4, 5, 6, 7], [6, 7, 8], [9, 10, 11], [11, 12]]
    )
    known = {0: "a", 1: "a", 7: "b", 8: "b", 9: "a", 12: "b"}
    found = model.fit(groups, known).scores_
    stored = rgml.Graph(groups.symmetric_operator @ np.eye(13), nodes=groups.nodes, directed=False)
    assert_allclose(found, model.fit(stored, known).scores_, atol=3e-6 * abs(found).max(axis=None))


@pytest.fixture(scope="module")
def world():
    return rgml.Graph(nx.connected_watts_strogatz_graph(700, 6, 0.2, seed=0))


@pytest.mark.parametrize("mu3", [0.01, 0.0005])
def test_the_sketch_keeps_its_two_bounds(world, mu3):
    known = {i: i for i in range(0, 700, 4)}
    exact = rgml.ModifiedAdsorption(mu3=mu3).fit(world, known).scores_.to_numpy()
    model = rgml.SketchedAdsorption(eps=0.15, mu3=mu3)
    excess = query(model.propagate(make_task(world, known)).values, model._cells) - exact
    assert model.width_ * model.depth_ < len(known)
    assert excess.min() >= -0.015 and excess.max() <= 0.15


def test_a_sketch_as_large_as_the_labels_is_exact():
    known = {0: ["a", "b"], 5: "c", 33: ["d", "a"]}
    models = [
        Model().fit(CLUB, known) for Model in (rgml.SketchedAdsorption, rgml.ModifiedAdsorption)
    ]
    found, expected = (m.top_labels(1).query("node not in [0, 5, 33]") for m in models)
    assert_allclose(found["score"], expected["score"], atol=1e-6)
    assert not hasattr(models[0], "scores_") and not hasattr(models[0], "proba_")
    first = models[0].top_labels(3).query("node == 33")
    assert first["label"].tolist() == ["a", "d", "b"] and first["score"].tolist()[:2] == [1, 1]


def test_self_injection_finds_neighbours(world):
    top = rgml.SketchedAdsorption().fit(world, np.arange(700)).top_labels(3)
    assert_array_equal(top.query("rank == 1")["label"], np.arange(700))
    others = top.query("rank > 1")
    assert len(others) == 1400 and world.adjacency[others["node"], others["label"]].all()


def test_nodes_beyond_the_last_sweep_take_the_nearest_sketch():
    graph = nx.path_graph(200)
    graph.add_edges_from((0, leaf) for leaf in range(200, 260))
    known = {leaf: leaf for leaf in range(200, 260)} | {199: 0}
    model = rgml.SketchedAdsorption(width=10, depth=4, n_sweeps=10).fit(graph, known)
    assert (model.labels_[110:199] == 0).all() and (model.status_ != "unreached").all()


def test_the_decoding_kernel_matches_the_direct_minimum():
    cells = hash_cells(3000, 20, 5)
    sketches = np.random.default_rng(0).integers(1, 50, (401, 100)).astype(np.float32)
    estimates = query(sketches, cells)
    assert_array_equal(
        heaviest(sketches, cells, 4)[0], np.argsort(-estimates, 1, kind="stable")[:, :4]
    )


@seeds
def test_push_keeps_its_bound(seed):
    W, _, y = ragged(seed)
    starts, d = np.flatnonzero(y == 0), W.sum(axis=1)
    s = np.isin(range(20), starts) / 2
    P = np.where(d[:, None] > 0, W * inverse(d)[:, None], s)
    exact = np.linalg.solve(np.eye(20) - 0.85 * P.T, 0.15 * s)
    error = exact - rgml.local_pagerank(W, starts, eps=1e-3).reindex(range(20), fill_value=0)
    assert (error > -1e-12).all() and (error <= 1e-3 * d / W[W > 0].mean() + 1e-12).all()


def test_compiled_push_keeps_its_bound_in_any_units():
    graph, _ = rgml.datasets.heavy_tailed(5000, 30_000)
    found = rgml.local_pagerank(graph, 0)
    error = rgml.pagerank(graph, teleport={0: 1}).sub(found, fill_value=0).sort_index()
    assert (error > -1e-8).all() and (error <= 1e-6 * graph.operator.degrees + 1e-8).all()
    assert rgml.local_pagerank(2.0**80 * graph.adjacency, 0).equals(found)


def test_local_clusters():
    assert rgml.local_cluster(nx.barbell_graph(5, 0), 0).tolist() == [0, 1, 2, 3, 4]
    assert rgml.local_cluster(CLUB, 0).tolist() == [*range(8), 10, 11, 12, 13, 16, 17, 19, 21]
    pieces = rgml.Graph([("1", "2"), ("3", "4")], nodes=list("12345"))
    assert rgml.local_cluster(pieces, 1).tolist() == ["1", "2"]
    assert rgml.local_cluster(pieces, "5").tolist() == ["5"]
    assert rgml.local_pagerank(pieces, "5").to_dict() == {"5": pytest.approx(1)}
    assert (0, 0) in rgml.local_cluster(nx.grid_2d_graph(5, 5), (0, 0))


def test_a_start_of_high_degree_is_still_pushed():
    assert rgml.local_cluster(nx.star_graph(50), 0, eps=0.1).tolist() == [0]


def test_local_work_allocates_nothing_the_size_of_the_graph():
    n = 500_000
    graph = rgml.Graph(sparse.diags_array([np.ones(n - 1)] * 2, offsets=[-1, 1]))
    rgml.local_cluster(graph, 5, eps=1e-4)
    tracemalloc.start()
    rgml.local_cluster(graph, n // 2, eps=1e-4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n / 5


@pytest.mark.parametrize("k", [2, 5, 12])
def test_power_iteration_finds_planted_communities(k):
    graph, y = block_model([150] * k, 1 + 6 * k * np.eye(k), mean_degree=16)
    assert adjusted_rand_score(y, rgml.power_iteration_clustering(graph, k)) > 0.97


def test_power_iteration_on_bipartite_pieces_and_lone_nodes():
    graph = nx.disjoint_union_all([nx.complete_bipartite_graph(4, 4)] * 2 + [nx.empty_graph(1)])
    graph.add_edge(0, 12)
    for unit in (1e-60, 1, 1e60):
        clusters = rgml.power_iteration_clustering(unit * nx.to_numpy_array(graph), 2)
        assert clusters.tolist() == [0] * 8 + [1] * 8 + [-1]
    with pytest.warns(ConvergenceWarning):
        rgml.power_iteration_clustering(graph, 2, max_iter=3)


def test_power_iteration_splits_the_political_blogs(network):
    edges, labels = network("polblogs")
    graph, y = rgml.datasets.largest_component(edges, labels)
    same = (rgml.power_iteration_clustering(graph, 2)[y.index] == (y == "liberal")).mean()
    assert max(same, 1 - same) > 0.94


@seeds
def test_reciprocal_rank_agrees_with_scikit_learn_and_across_forms(seed):
    rng = np.random.default_rng(seed)
    F, y = rng.random((15, 6)), rng.integers(6, size=15)
    assert_allclose(
        mean_reciprocal_rank(y, F), label_ranking_average_precision_score(np.eye(6)[y], F)
    )
    truth = {i: set(rng.integers(8, size=2).tolist()) for i in range(15)}
    tied = pd.DataFrame(F.round(1)).rename_axis(index="node", columns="label")
    long = tied.stack().rename("score").reset_index().query("score > 0").assign(rank=0)
    long = long[["node", "rank", "label", "score"]]
    assert_allclose(mean_reciprocal_rank(truth, long), mean_reciprocal_rank(truth, tied))


def test_break_even_point_by_hand():
    scores = pd.DataFrame({"a": [9, 5, 5, 1, 99], "b": [np.nan, 1, 2, 3, 99]}, list("pqrst"))
    truth = pd.Series(["a", "a", "b", "c", "b"], list("pqqrs"))
    assert_allclose(break_even_point(truth, scores), (1.5 / 2 + 1 / 2 + 0) / 3)


def test_measures_name_a_mismatch():
    scores = pd.DataFrame({"a": [1.0], "b": [2.0]}, ["7"])
    for measure in (mean_reciprocal_rank, break_even_point):
        with pytest.raises(ValueError, match="node 7"):
            measure({7: "a"}, scores)
        with pytest.raises(ValueError, match="share no label"):
            measure({"7": 0}, scores)
        with pytest.raises(ValueError, match="no node ids"):
            measure([0, 1], pd.DataFrame(np.eye(2), [1, 0]))
        with pytest.raises(ValueError, match="no node ids"):
            measure([0], np.eye(2))
        assert measure([0, ""], np.eye(2)) == 1


@pytest.mark.parametrize("model", [rgml.HarmonicField(), rgml.SketchedAdsorption()], ids=repr)
def test_top_labels_asks_for_a_fit(model):
    with pytest.raises(ValueError, match="not fitted"):
        model.top_labels()


def test_mixing_without_links_between_labels_and_with_odd_names():
    summary = mixing_summary(PATH, {0: "<b>", 3: "$x$"})
    assert summary.kind == "unclear" and summary.n_links == 0 and np.isnan(summary.assortativity)
    assert "<b>" not in summary._repr_html_()
    ax = rgml.plot.mixing(CLUB, np.arange(34), max_classes=5)
    assert "5 of 34 classes shown" in ax.get_title()


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (rgml.Adsorption(beta=1), "beta"),
        (rgml.ModifiedAdsorption(mu1=0), "mu1"),
        (rgml.ModifiedAdsorption(mu3=-1), "mu3"),
        (rgml.SketchedAdsorption(eps=0), "eps"),
        (rgml.SketchedAdsorption(width=0.5), "width"),
        (rgml.TwoStepPropagation(alpha=1), "alpha"),
        (rgml.TwoStepPropagation(beta=1.5), "beta"),
        (rgml.CosinePropagation(rank=0), "rank"),
        (rgml.CosinePropagation(rank=2, rescale=True), "rescale"),
        (rgml.PoissonLearning(tol=2), "tol"),
        (rgml.LinearBeliefPropagation(strength=1), "strength"),
        (rgml.LinearBeliefPropagation(compatibility=[[0, 1], [0.5, 0.5]]), "symmetric"),
        (rgml.LinearBeliefPropagation(compatibility=np.eye(3)), "2 classes"),
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(model, name):
    with pytest.raises(ValueError, match=name):
        model.fit(PATH, ENDS)


def test_bad_arguments_to_the_functions_are_named():
    for start, name in [("ghost", "ghost"), ([], "start")]:
        with pytest.raises(ValueError, match=name):
            rgml.local_cluster(PATH, start)
    with pytest.raises(ValueError, match="n_clusters=5"):
        rgml.power_iteration_clustering(PATH, 5)


@pytest.mark.parametrize(
    "Model",
    [rgml.PoissonLearning, rgml.TwoStepPropagation, rgml.CosinePropagation, rgml.Adsorption]
    + [rgml.ModifiedAdsorption, rgml.SketchedAdsorption, rgml.LinearBeliefPropagation],
)
def test_a_graph_without_links(Model):
    model = Model().fit(nx.empty_graph(3), {0: "a", 1: "b"})
    assert model.status_.tolist() == ["given", "given", "unreached"]


def test_power_iteration_keeps_a_small_community_whole():
    graph = nx.disjoint_union(nx.complete_graph(200), nx.complete_graph(5))
    assert rgml.power_iteration_clustering(graph, 2).tolist() == [0] * 200 + [1] * 5


def test_measures_skip_unlabelled_nodes_and_rank_signed_zeros():
    for measure in (mean_reciprocal_rank, break_even_point):
        assert measure(np.array([0, -1, 1]), [[0.9, 0.1], [1, 1], [0.2, 0.8]]) == 1
        with pytest.raises(TypeError, match="nodes by classes"):
            measure([0, 1], [0.9, 0.2])
    assert mean_reciprocal_rank([-1], pd.DataFrame({-1: [0.2], 1: [0.8]})) == 0.5
    assert mean_reciprocal_rank([0, 0], [[0, -1], [0, 1]]) == 0.5


def test_nodes_lost_to_direction_are_explained():
    with pytest.warns(UserWarning, match="2 are linked to a label.*use_direction=False"):
        rgml.CosinePropagation().fit(list(PATH.edges), ENDS)
