"""PageRank, crawl prediction, trust, diffusion, similarity and the measures that compare rankings."""

import io
import pickle
import tracemalloc
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.linalg import expm
from sklearn.exceptions import ConvergenceWarning

import rgml
from rgml import Graph, datasets, diffusion_rank, pagerank, predict_crawl, trustrank
from rgml.cli.main import main
from rgml.metrics import order_difference, value_difference

TOY, (FOUND, VISITED) = datasets.toy_web(), datasets.toy_crawl()
MODELS = ["teleport", "kamvar", "page", "amati", "eiron"]
SOLVERS = ["auto", "bicgstab", "jacobi"]
FARM = [link for i in range(1, 6) for link in [("s", f"f{i}"), (f"f{i}", "s")]]
SPAMMED = Graph([("a", "b"), ("b", "c"), ("c", "a"), *FARM], directed=True)
seeds = st.integers(0, 10_000)


def directed(edges, **options):
    return Graph(edges, directed=True, **options)


def random_links(seed, weighted=True):
    """A small dense matrix with loops, dead ends and at least one cycle."""
    rng = np.random.default_rng(seed)
    n = rng.integers(3, 16)
    A = (rng.random((n, n)) < rng.uniform(0.1, 0.5)) * (rng.random((n, 1)) < 0.8) * 1.0
    A[0, 1] = A[1, 0] = 1
    return A * rng.uniform(0.05, 1, (n, n)) if weighted else A


def surfer_matrix(A, jump, dead_end, alpha=0.85):
    d = A.sum(axis=1, keepdims=True)
    return alpha * np.where(d > 0, A / np.where(d > 0, d, 1), dead_end) + (1 - alpha) * jump


def fixed_point(G):
    return np.linalg.solve(np.eye(len(G)) - G.T + 1, np.ones(len(G)))


def literal_pagerank(A, g, dangling, alpha):
    n, d = len(A), A.sum(axis=1)
    if dangling == "amati":
        return g @ np.linalg.inv(np.eye(n) - A / (d + 1)[:, None]) / (d + 1)
    if dangling == "page":
        core, removed = list(range(n)), []
        while dead := [i for i in core if not A[i, core].any()]:
            core, removed = [i for i in core if i not in dead], removed + dead
        x, g = np.zeros(n), g / g[core].sum()
        x[core] = fixed_point(surfer_matrix(A[np.ix_(core, core)], g[core], 0, alpha))
        for j in reversed(removed):
            x[j] = (1 - alpha) * g[j] + alpha * x @ (A[:, j] / np.where(d > 0, d, 1))
        return x / x.sum()
    g = g * (d > 0) / (g @ (d > 0)) if dangling == "eiron" else g
    return fixed_point(surfer_matrix(A, g, 1 / n if dangling == "kamvar" else g, alpha))


def igraph_of(A):
    graph = pytest.importorskip("igraph").Graph(A.shape[0], directed=True)
    graph.add_edges(np.column_stack(A.nonzero()))
    return graph


@pytest.fixture(scope="module")
def large():
    """A web that is large enough to be ranked by pushing."""
    return datasets.web_like(25_000).adjacency


@pytest.fixture(scope="module")
def cnr(csv_data):
    ends = pd.read_csv(csv_data / "cnr-2000" / "edges.csv.gz").to_numpy().T
    return sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), (325_557, 325_557))


# PageRank


def test_the_six_page_web():
    expected = [0.100123, 0.254537, 0.178541, 0.176760, 0.236670, 0.053368]
    assert_allclose(pagerank(TOY), expected, atol=1e-6)
    inverse = 6 * rgml.trust_candidates(TOY, 6).sort_index()
    assert_allclose(inverse, [1.26, 0.85, 1.31, 1.36, 0.51, 0.71], atol=0.005)


@pytest.mark.parametrize(
    "dangling, expected",
    [
        ("kamvar", [0.169689, 0.172257, 0.245467, 0.242898, 0.169689]),
        ("page", [0.273769, 0.151650, 0.280553, 0.179240, 0.114789]),
        ("amati", [0.1, 0.1, 0.1, 0.4, 0.3]),
        ("eiron", [0.212185, 0.215397, 0.306941, 0.178510, 0.086967]),
    ],
)
def test_the_five_page_crawl(dangling, expected):
    assert_allclose(pagerank(FOUND, dangling=dangling), expected, atol=1e-6)


@given(seeds, st.sampled_from(MODELS), st.sampled_from(SOLVERS), st.floats(0, 0.95))
def test_every_model_is_its_literal_form(seed, dangling, solver, alpha):
    A = random_links(seed)
    g = np.random.default_rng(seed).dirichlet(np.ones(len(A)), 2)
    found = pagerank(A, alpha=alpha, teleport=g.T, dangling=dangling, solver=solver)
    for column, jump in enumerate(g):
        assert abs(found[column] - literal_pagerank(A, jump, dangling, alpha)).sum() < 1e-8


@pytest.mark.parametrize("solver", SOLVERS)
def test_dangling_mass_is_kept(solver):
    found = pagerank(directed([(0, 1), (1, 2)]), solver=solver)
    assert_allclose(found, [0.18442, 0.34117, 0.47441], atol=5e-6)


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_tolerance_does_not_grow_with_the_graph(solver):
    found = pagerank(directed([(0, 1), (1, 2)], nodes=range(100_003)), solver=solver)
    assert_allclose(found[:3] / found[0], [1, 1.85, 2.5725], rtol=1e-4)
    exact = np.r_[1, 1.85, 2.5725, np.ones(100_000)]
    assert abs(found - exact / exact.sum()).sum() < 1e-8


def test_alpha_near_one():
    assert_allclose(pagerank(nx.path_graph(3), alpha=0.99)[1], 0.49916, atol=5e-6)
    for alpha in (1, 1.5, -0.1, np.nan, "0.85"):
        with pytest.raises(ValueError, match="alpha must be"):
            pagerank(nx.path_graph(3), alpha=alpha)


def test_too_few_iterations_are_reported(large):
    for graph in (TOY, large):
        with pytest.warns(ConvergenceWarning):
            pagerank(graph, max_iter=2)


def test_graphs_without_cycles_or_links():
    path = directed([(0, 1), (1, 2)])
    with pytest.warns(UserWarning, match="no cycle"):
        assert_allclose(pagerank(path, dangling="page"), pagerank(path))
    for dangling in ("teleport", "kamvar", "amati", "eiron"):
        assert_allclose(pagerank(np.zeros((4, 4)), dangling=dangling), 0.25)
    assert pagerank(np.zeros((1, 1))).tolist() == [1]


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_of_the_weights_does_not_matter(unit, large):
    A = random_links(3)
    for links in (A, A + A.T, large):
        for rank in (pagerank, lambda A: trustrank(A, [0]), lambda A: diffusion_rank(A, [0])):
            assert abs(rank(unit * links) - rank(links)).sum() < 2e-8


@pytest.mark.parametrize("form", ["plain", "weighted", "loops", "undirected", "personal"])
@pytest.mark.parametrize("alpha", [0.3, 0.85, 0.95])
def test_pushing_agrees_with_igraph(large, form, alpha):
    rng, n, A = np.random.default_rng(0), large.shape[0], large.copy()
    if form == "weighted":
        A.data = rng.lognormal(0, 2, A.nnz)
    if form == "loops":
        A = A + sparse.diags_array(50.0 * (rng.random(n) < 0.3))
    A = Graph(A, directed=form != "undirected").adjacency
    g = (rng.random(n) < 0.001) * 1.0 if form == "personal" else np.ones(n)
    expected = igraph_of(A).personalized_pagerank(damping=alpha, reset=g, weights=A.data.tolist())
    found = pagerank(A, alpha=alpha, teleport=g)
    assert abs(found - expected).sum() < 1e-8
    assert found.equals(pagerank(A, alpha=alpha, teleport=g, n_jobs=1))


@pytest.mark.parametrize("dangling", MODELS)
def test_pushing_agrees_with_the_power_iteration(large, dangling):
    options = {"dangling": dangling, "teleport": {"few": [0, 900], "many": range(0, 25_000, 2)}}
    expected = pagerank(large, solver="jacobi", tol=1e-10, **options)
    assert abs(pagerank(large, **options) - expected).sum().max() < 1e-8


def test_cnr_2000_agrees_with_igraph(cnr):
    assert abs(pagerank(cnr) - igraph_of(cnr).pagerank()).sum() < 1e-8


@pytest.mark.parametrize("name", ["hollins", "uk-hosts-1996", "polblogs"])
def test_real_webs_agree_with_igraph(originals, name):
    A = datasets.fetch(name).graph.adjacency
    assert abs(pagerank(A) - igraph_of(A).pagerank(weights=A.data.tolist())).sum() < 1e-8


@pytest.mark.parametrize(
    "given, message",
    [
        ({"a": 1, "b": -1}, "'b' the value -1"),
        ({"a": np.nan}, "'a' the value nan"),
        ({"a": np.inf}, "'a' the value inf"),
        ({"a": "much"}, "'a' the value 'much'"),
        (["a", "nobody"], "'nobody'"),
        ({"a": 0}, "all zero"),
        ([], "empty"),
        ({"good": ["a"], "bad": []}, "'bad'"),
    ],
)
def test_a_bad_distribution_is_refused_by_its_entry(given, message):
    with pytest.raises(ValueError, match=f"teleport.*{message}"):
        pagerank(SPAMMED, teleport=given)
    for rank in (trustrank, diffusion_rank):
        with pytest.raises(ValueError, match=f"trusted.*{message}"):
            rank(SPAMMED, given)


# Trust and diffusion


def test_trust_does_not_leak(large):
    found = trustrank(directed([(0, 1), (1, 2), (3, 2)]), [0])
    assert_allclose(found, [0.38873, 0.33042, 0.28086, 0], atol=5e-6)
    assert found[3] == 0
    reached = sparse.csgraph.breadth_first_order(large, 0)[0]
    assert not trustrank(large, [0]).drop(reached).any()


def test_candidates_need_a_judge():
    assert rgml.trust_candidates(SPAMMED, 1).index.tolist() == ["s"]
    vetted = rgml.trust_candidates(SPAMMED, 2, judge=lambda page: page in "abc")
    assert vetted.index.tolist() == ["a", "b"]
    assert not trustrank(SPAMMED, vetted.index).drop(list("abc")).any()


def test_only_uniform_jumps_feed_a_farm():
    assert diffusion_rank(SPAMMED, ["a"])["s"] > 0.01
    assert not diffusion_rank(SPAMMED, ["a"], teleport=["a"]).drop(list("abc")).any()


def test_diffusion_on_the_six_page_web():
    exact = [0.176281, 0.123762, 0.045733, 0.395964, 0.218117, 0.040144]
    stepped = [0.177076, 0.124092, 0.045622, 0.394014, 0.218900, 0.040295]
    trust = [0.109404, 0.235365, 0.126378, 0.257422, 0.240432, 0.030998]
    assert_allclose(diffusion_rank(TOY, [4]), exact, atol=1e-6)
    assert_allclose(diffusion_rank(TOY, [4], method="discrete"), stepped, atol=1e-6)
    assert_allclose(trustrank(TOY, [4]), trust, atol=1e-6)
    gaps = [value_difference(diffusion_rank(TOY, 4, gamma=g), pagerank(TOY)) for g in (0, 1, 2, 5)]
    assert_allclose(gaps, [9.8789, 3.5443, 1.2063, 0.0493], atol=1e-4)
    assert_allclose(rgml.group_heat(TOY, [1, 2], [5, 6]), 0.504728, atol=1e-6)
    assert_allclose(rgml.group_heat(TOY, [1, 2], [5, 6], normalize=True), 0.504728 / 4, atol=1e-6)
    with pytest.raises(ValueError, match="unstable"):
        diffusion_rank(TOY, [4], gamma=150, method="discrete", n_steps=100)


@given(seeds, st.sampled_from(["teleport", "kamvar", "trusted"]), st.floats(0, 20))
def test_trust_and_diffusion_are_their_dense_forms(seed, dangling, gamma):
    A = random_links(seed)
    f, g = np.random.default_rng(seed).dirichlet(np.ones(len(A)), 2)
    G = surfer_matrix(A, g, {"teleport": g, "kamvar": 1 / len(A), "trusted": f}[dangling])
    found = diffusion_rank(A, f, gamma=gamma, teleport=g, dangling=dangling)
    assert abs(found - expm(gamma * (G.T - np.eye(len(A)))) @ f).sum() < 1e-8
    assert abs(trustrank(A, f, teleport=g) - fixed_point(surfer_matrix(A, g, f))).sum() < 1e-8


@given(seeds, st.sampled_from(MODELS))
def test_the_limits_in_gamma(seed, dangling):
    A = random_links(seed)
    assert_array_equal(diffusion_rank(A, [0], gamma=0, dangling=dangling), np.eye(len(A))[0])
    late = diffusion_rank(A, [0], gamma=2000, dangling=dangling)
    assert abs(late - pagerank(A, dangling=dangling)).sum() < 1e-6


@given(seeds)
def test_the_kernels_without_jumps(seed):
    A = random_links(seed)
    W, one = A + A.T, np.eye(len(A))
    found = diffusion_rank(W, [0], kernel="laplacian")
    assert_allclose(found, expm(W - np.diag(W.sum(axis=1)))[:, 0], atol=1e-8)
    M = surfer_matrix(A, 0, one, alpha=1)
    assert_allclose(diffusion_rank(A, [0], kernel="walk"), expm(M.T - one)[:, 0], atol=1e-8)


@pytest.mark.parametrize("weighted", [False, True])
def test_diffusion_on_a_large_web(weighted):
    large = 2 * datasets.web_like(80_000).adjacency
    large.data += weighted * np.random.default_rng(0).random(large.nnz)
    n, d = large.shape[0], large.sum(axis=1)
    term = np.eye(1, n)[0] / np.e
    expected = term.copy()
    for k in range(1, 20):
        followed = 0.85 * (large.T @ (term / np.maximum(d, 1)))
        term = (followed + (term.sum() - followed.sum()) / n) / k
        expected += term
    assert abs(diffusion_rank(large, [0]) - expected).sum() < 1e-8


def test_cuts_and_communities():
    club = nx.karate_club_graph()
    sides = rgml.heat_cut(nx.Graph(club.edges), 0, 33).map({1: "Mr. Hi", -1: "Officer"})
    assert sum(sides[member] == side for member, side in club.nodes("club")) == 33
    assert set(rgml.heat_community(nx.barbell_graph(3, 0), 0)) == {0, 1, 2}
    assert 0 < len(rgml.heat_community(nx.complete_graph(5), 0, gamma=100)) <= 2
    graph, planted = datasets.block_model([60] * 4, np.eye(4) + 0.02, mean_degree=10)
    assert len(set(rgml.heat_community(graph, 0)) ^ set(planted.index[planted == planted[0]])) <= 6
    pieces = nx.union(nx.path_graph(200), nx.path_graph(["x", "y"]))
    assert rgml.heat_cut(pieces, 0, 199).tolist() == [1] * 100 + [-1] * 100 + [0, 0]
    found = rgml.link_communities(pieces, {"left": 0, "right": [198, 199]})
    assert found[[50, 150]].tolist() == ["left", "right"] and found[["x", "y"]].isna().all()


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_a_cut_does_not_depend_on_the_unit(unit):
    W = nx.to_scipy_sparse_array(nx.karate_club_graph())
    assert_array_equal(rgml.heat_cut(unit * W, 0, 33), rgml.heat_cut(W, 0, 33))
    groups = rgml.Hypergraph([[0, 1, 2], [2, 3], [3, 4, 5]], weights=[unit] * 3)
    assert rgml.heat_cut(groups, 0, 5).tolist() == [1, 1, 1, -1, -1, -1]


def test_a_dense_graph_is_cut_before_its_heat_levels_out():
    graph, planted = datasets.block_model([200, 200], np.eye(2) + 0.2, mean_degree=100)
    sides = rgml.heat_cut(graph, planted.idxmin(), planted.idxmax())
    assert_array_equal(sides, 1 - 2 * planted)


@pytest.mark.parametrize("bridge", [[], [(7, 8)]])
def test_a_community_may_be_the_larger_side(bridge):
    graph = nx.disjoint_union(nx.complete_graph(8), nx.complete_graph(3))
    graph.add_edges_from(bridge)
    assert set(rgml.heat_community(graph, 0)) == set(range(8))


def test_a_farm_on_the_six_page_web():
    table = datasets.farm_experiment(TOY, 1, [4], sizes=[0, 10, 100])
    scores = table.pivot(index="ranker", columns="size", values="score")
    assert_allclose(scores.loc["PageRank"], [0.6007, 4.4840, 45.3656], atol=1e-4)
    assert_allclose(scores.loc["TrustRank"], [0.6564, 3.3517, 29.2096], atol=1e-4)
    stepped = diffusion_rank(datasets.link_farm(TOY, 1, 100), [4], method="discrete")
    assert_allclose(106 * stepped[1], 22.3311, atol=1e-4)


# Predicted crawls


def partial_crawl(seed):
    A = random_links(seed, weighted=False)
    visited = np.random.default_rng(seed).random(len(A)) < 0.6
    visited[0] = True
    return directed(A * visited[:, None]), visited


def test_the_in_degree_model():
    predicted = predict_crawl(FOUND, VISITED, method="indegree")
    assert predicted.reliability == 3 / 5
    assert_allclose(predicted.expected_degrees(direction="in"), np.array([1, 1, 2, 2, 1]) * 5 / 3)
    expected = [0.157076, 0.148925, 0.264385, 0.272537, 0.157076]
    assert_allclose(pagerank(predicted), expected, atol=1e-6)
    four = predict_crawl([(1, 2), (1, 3), (2, 1), (2, 4), (2, 4)], [1, 2], method="indegree")
    assert_allclose(four.to_sparse().toarray()[2:], 0.5)


@pytest.mark.parametrize("method", ["local", "indegree"])
def test_only_an_unfetched_page_gets_predicted_links(method):
    predicted = predict_crawl([("a", "b"), ("a", "c")], ["a", "b"], method=method)
    degrees = predicted.expected_degrees()
    assert degrees["a"] == 2 and degrees["b"] == 0 and degrees["c"] > 0


@pytest.mark.parametrize("method", ["local", "indegree", "uniform"])
def test_the_ends_of_a_crawl(method):
    assert (predict_crawl(TOY, TOY.nodes, method=method).to_sparse() != TOY.adjacency).nnz == 0
    assert_allclose(pagerank(predict_crawl(np.zeros((4, 4)), [0], method=method)), 0.25)
    for visited, message in [([], "empty"), ([1, 2], "links from 3"), ([1, 2, 3, 9], "names 9")]:
        with pytest.raises(ValueError, match=message):
            predict_crawl(FOUND, visited, method=method)


@given(seeds, st.sampled_from(["local", "indegree", "uniform"]))
def test_a_predicted_crawl_is_a_random_graph_like_any_other(seed, method):
    found, visited = partial_crawl(seed)
    trusted = [0] if method == "local" and seed % 2 else None
    predicted = predict_crawl(found, visited, method=method, trusted=trusted)
    P = predicted.to_sparse().toarray()
    assert P.min() >= 0 and P.max() <= 1 + 1e-12
    assert_array_equal(P[visited], found.adjacency.toarray()[visited])
    factors, stored = pickle.loads(pickle.dumps(predicted)), rgml.RandomGraph(P.clip(max=1))
    for dangling in ("teleport", "amati", "eiron"):
        assert (
            abs(pagerank(factors, dangling=dangling) - pagerank(P, dangling=dangling)).sum() < 2e-8
        )
    assert abs(diffusion_rank(factors, [0]) - diffusion_rank(P, [0])).sum() < 2e-8
    pairs = list(combinations(range(len(P)), 2))
    for measure in (rgml.common_neighbors, rgml.jaccard, rgml.simrank):
        ours, plain = (measure(graph, pairs=pairs)["score"] for graph in (factors, stored))
        assert_allclose(ours, plain, atol=2e-6)


@pytest.mark.parametrize("method", ["local", "indegree"])
def test_a_large_crawl_stays_in_factors(method):
    found, visited = datasets.crawl(datasets.web_like(50_000), 0, share=0.5)
    tracemalloc.start()
    predicted = predict_crawl(found, visited, method=method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * found.n_edges
    assert abs(pagerank(predicted) - pagerank(predicted, solver="jacobi", tol=1e-10)).sum() < 1e-8


def test_the_in_degree_model_helps_where_its_assumption_holds():
    appeal = np.arange(1, 3001) ** -0.8
    targets = np.random.default_rng(0).choice(3000, 24_000, p=appeal / appeal.sum())
    web = directed(pd.DataFrame({"source": np.repeat(range(3000), 8), "target": targets}))
    table = datasets.crawl_experiment(web, 0, algorithms=["pagerank"])
    errors = table.pivot(index="share", columns="method", values="value")
    assert (errors[["indegree", "local"]].max(axis=1) < errors["uniform"]).all()


@pytest.mark.parametrize("name, start", [("hollins", "2"), ("uk-hosts-1996", "www.netlink.co.uk")])
def test_local_prediction_helps_at_every_snapshot(originals, name, start):
    table = datasets.crawl_experiment(datasets.fetch(name).graph, start, algorithms=["pagerank"])
    errors = table.pivot(index="share", columns="method", values="value")
    assert (errors["local"] < errors["uniform"]).all()


def test_predicted_links_carry_no_trust_to_a_farm():
    links = [("a", "b"), ("b", "a"), ("b", "new"), ("s", "new"), *FARM]
    visited = {source for source, _ in links}
    trust = trustrank(predict_crawl(links, visited, trusted=["a"]), ["a"])
    assert trust["new"] > 0 and not trust.drop(["a", "b", "new"]).any()
    with pytest.warns(UserWarning, match="predict_crawl"):
        trustrank(predict_crawl(links, visited), ["a"])


@given(seeds, st.floats(0.01, 1))
def test_a_crawl_is_breadth_first_and_knows_only_visited_pages(seed, share):
    web = nx.DiGraph(random_links(seed, weighted=False))
    found, visited = datasets.crawl(web, 0, share=share, random_state=seed)
    depth = pd.Series(nx.single_source_shortest_path_length(web, 0))
    assert depth[found.nodes].is_monotonic_increasing
    assert len(visited) == max(1, round(share * len(depth)))
    links = {(found.nodes[i], found.nodes[j]) for i, j in zip(*found.adjacency.nonzero())}
    assert links == set(web.out_edges(visited.tolist()))


# Similarity


def as_matrix(table, n):
    return sparse.coo_array((table["score"], (table["source"], table["target"])), (n, n)).toarray()


def test_similarities_on_the_five_page_crawl():
    predicted = predict_crawl(FOUND, VISITED, method="indegree")
    common = rgml.common_neighbors(predicted, pairs=[(3, 4), (1, 2), (3, 3)])
    assert_allclose(common["score"], [17 / 9, 2 / 9, 10 / 3])
    ratios = rgml.jaccard(predicted, pairs=[(3, 4), (1, 5), (2, 2)])
    assert_allclose(ratios["score"], [17 / 43, 11 / 19, 1])
    assert_allclose(rgml.simrank(predicted, pairs=[(3, 4)])["score"], 0.406491, atol=2e-6)


@given(seeds, st.sampled_from(["plain", "random", "indegree", "local"]), st.booleans())
def test_rows_and_the_best_few_are_those_of_the_full_matrix(seed, kind, outwards):
    if kind in ("plain", "random"):
        graph = rgml.RandomGraph(random_links(seed, weighted=kind == "random"))
    else:
        graph = predict_crawl(*partial_crawl(seed), method=kind)
    P, n, direction = graph.to_sparse().toarray(), graph.n_nodes, "out" if outwards else "in"
    graph, P = 3 * P if kind == "plain" else graph, P.T if outwards else P
    common, sizes = P.T @ P * (1 - np.eye(n)), P.sum(axis=0)
    ratio = common / np.maximum(sizes + sizes[:, None] - common, 1e-300)
    for measure, X in [(rgml.common_neighbors, common), (rgml.jaccard, ratio)]:
        assert_allclose(as_matrix(measure(graph, k=None, direction=direction), n), X, atol=1e-12)
        best = as_matrix(measure(graph, k=2, direction=direction), n)
        assert_allclose(best[best > 0], X[best > 0])
        assert_allclose(np.sort(best)[:, -2:], np.sort(X)[:, -2:], atol=1e-12)


def test_the_compiled_overlaps_agree_with_scipy(large):
    nodes = np.arange(0, 25_000, 5)
    common = (large.T.tocsr()[nodes] @ large).tocoo()
    common.data[nodes[common.row] == common.col] = 0
    best = rgml.common_neighbors(large, nodes=nodes, k=1)
    assert_array_equal(best["score"], (peaks := common.max(axis=1).toarray().ravel())[peaks > 0])
    everyone, few = rgml.jaccard(large), rgml.jaccard(large, nodes=range(40))
    pd.testing.assert_frame_equal(everyone[everyone["source"] < 40], few)
    pairs = np.column_stack([nodes[common.row], common.col])[common.data > 0]
    found = rgml.common_neighbors(large, pairs=pairs)
    assert_array_equal(found["score"], common.data[common.data > 0])


@given(seeds)
def test_simrank_agrees_with_networkx(seed):
    A = random_links(seed)
    expected = nx.simrank_similarity(nx.DiGraph(A), importance_factor=0.8, tolerance=1e-12)
    found = as_matrix(rgml.simrank(A, k=None), len(A)) + np.eye(len(A))
    assert_allclose(found, pd.DataFrame(expected), atol=1e-4)


@pytest.mark.parametrize("direction", ["in", "out"])
@pytest.mark.parametrize("method", ["local", "indegree", None])
def test_sampled_simrank_is_near_the_exact_one(method, direction):
    graph = predict_crawl(*partial_crawl(4), method=method) if method else Graph(random_links(4))
    n = graph.n_nodes
    exact = as_matrix(rgml.simrank(graph, k=None, direction=direction), n)
    options = {"method": "walks", "direction": direction}
    assert_allclose(as_matrix(rgml.simrank(graph, k=None, **options), n), exact, atol=0.025)
    pairs = rgml.simrank(graph, pairs=list(combinations(range(n), 2)), **options)
    assert_allclose(as_matrix(pairs, n), np.triu(exact), atol=0.025)


def test_quadratic_work_is_refused(large):
    with pytest.raises(ValueError, match="method='walks'"):
        rgml.simrank(large, method="exact", pairs=[(0, 1)])
    with pytest.raises(ValueError, match="fewer nodes="):
        rgml.simrank(large)
    with pytest.raises(ValueError, match="smaller k="):
        rgml.jaccard(large, k=None)


# Comparing rankings


def test_the_differences_of_a_worked_example():
    a, b = [2, 1, 0.95, 0.05], [1, 2, 0.5, 0.5]
    assert_allclose(value_difference(a, b, scale=None), 2.9)
    assert order_difference(a, b, scale=None) == 2
    assert_allclose(value_difference(a, b, scale="max", norm=2), np.hypot(0.5**0.5, 0.225 * 2**0.5))


def test_scores_are_scaled_before_they_are_matched():
    assert value_difference({"x": 1, "y": 1}, {"y": 1, "x": 2, "new": 9}) == 0.5 + 0.75


@given(seeds, st.sampled_from([1, 2, 40, 2100]), st.sampled_from([0, 0.1, 0.35]))
def test_the_order_difference_is_its_definition(seed, n, tau):
    a, b = np.random.default_rng(seed).integers(15, size=(2, n)) / 10
    broken = (a[:, None] > a + tau) & (b[:, None] <= b) | (b[:, None] > b + tau) & (a[:, None] <= a)
    assert order_difference(a, b, tau=tau, scale=None) == np.triu(broken | broken.T).sum()


def test_scores_are_matched_by_ids_that_are_tuples():
    scores = pagerank(nx.grid_2d_graph(2, 3))
    assert value_difference(scores[::-1].to_dict(), scores) < 1e-12


def test_the_order_difference_counts_past_32_bits():
    scores = np.arange(100_000.0)
    assert order_difference(scores, scores[::-1], scale=None) == 100_000 * 99_999 // 2


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: pagerank(TOY, dangling="drop"), "dangling must be one of"),
        (lambda: pagerank(TOY, solver="cg"), "symmetric"),
        (lambda: diffusion_rank(TOY, [4], gamma=-1), "gamma"),
        (lambda: diffusion_rank(TOY, [4], kernel="heat"), "kernel must be"),
        (lambda: diffusion_rank(TOY, [4], kernel="walk", teleport=[4]), "no jumps"),
        (lambda: diffusion_rank(TOY, [4], kernel="walk", alpha=0.5), "no jumps"),
        (lambda: rgml.heat_cut(nx.path_graph(3), 0, 2, gamma="auto"), "gamma"),
        (lambda: rgml.jaccard(TOY, pairs=1), "pairs of nodes"),
        (lambda: order_difference(["x", "y"], ["y", "x"]), "a must hold one score"),
        (lambda: trustrank(TOY, [4], teleport=[1], dangling="kamvar"), "no part"),
        (lambda: predict_crawl(FOUND, VISITED, method="magic"), "method must be"),
        (lambda: predict_crawl(nx.path_graph(3), [0]), "undirected"),
        (lambda: rgml.trust_candidates(TOY, 0), "k must be"),
        (lambda: rgml.group_heat(TOY, [], [1]), "sources is empty"),
        (lambda: rgml.jaccard(TOY, pairs=[(1, 9)]), "names 9"),
        (lambda: rgml.jaccard(TOY, pairs=(1, 2)), "pairs of nodes"),
        (lambda: rgml.simrank(TOY, decay=1), "decay"),
        (lambda: value_difference([1, np.nan], [1, 2]), "missing or infinite score at 1"),
        (lambda: value_difference({"x": 1}, {"y": 1}), "no node in common"),
        (lambda: order_difference([1, 2], [1, 2, 3]), "one length"),
        (lambda: datasets.crawl(TOY, 1, share=0), "share"),
        (lambda: datasets.link_farm(TOY, 9, 1), "names 9"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


# The command


@pytest.fixture
def rank(tmp_path, monkeypatch):
    """`rank(options)` runs the command on a spammed crawl; it gives the scores, or the error."""
    monkeypatch.chdir(tmp_path)
    links = [("007", "7"), ("7", "NA"), ("NA", "007"), ("NA", "new"), ("s", "new"), *FARM]
    pd.DataFrame(links, columns=["source", "target"]).to_csv("links.csv", index=False)
    Path("visited.txt").write_text("\n".join(dict(links)))
    Path("trusted.txt").write_text("007\n")

    def run(options="", code=0):
        result = CliRunner().invoke(main, f"rank links.csv {options}")
        assert result.exit_code == code, result.stderr
        if code or not result.stdout:
            return result.stderr
        text = io.StringIO(result.stdout)
        return pd.read_csv(text, dtype={"node": str}, na_filter=False, index_col="node")["score"]

    run.graph, run.visited = Graph(links), list(dict(links))
    return run


def test_the_command_gives_the_library_s_scores(rank):
    graph, visited = rank.graph, rank.visited
    for options, expected in {
        "": pagerank(graph),
        "--alpha 0.5 --dangling eiron": pagerank(graph, alpha=0.5, dangling="eiron"),
        "--undirected": pagerank(Graph(graph, directed=False)),
        "--trusted trusted.txt": trustrank(graph, ["007"]),
        "--trusted trusted.txt --method diffusion --gamma 3": diffusion_rank(
            graph, ["007"], teleport=["007"], gamma=3
        ),
        "--visited visited.txt": pagerank(predict_crawl(graph, visited)),
        "--visited visited.txt --predict indegree": pagerank(
            predict_crawl(graph, visited, method="indegree")
        ),
    }.items():
        found = rank(options)
        assert found.is_monotonic_decreasing
        assert_allclose(found[expected.index], expected, atol=1e-8)


@pytest.mark.parametrize("options", ["", "--visited visited.txt", "--method diffusion"])
def test_with_trusted_pages_the_command_gives_a_farm_nothing(rank, options):
    scores = rank(f"--trusted trusted.txt {options}")
    assert set(scores.index[scores > 0]) == {"007", "7", "NA", "new"}


def test_the_command_writes_a_table_and_a_picture(rank):
    assert "Ranked 10 nodes by pagerank" in rank("--top 1 -o top.json --plot top.png")
    assert pd.read_json("top.json")["node"].tolist() == ["s"]
    assert Path("top.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "options, code, message",
    [
        ("--method diffusion", 2, "needs --trusted"),
        ("--method pagerank --trusted trusted.txt", 2, "does not use --trusted"),
        ("--gamma 2", 2, "--gamma is for"),
        ("--predict indegree", 2, "needs --visited"),
        ("--predict indegree --visited visited.txt --trusted trusted.txt", 2, "trust to spam"),
        ("--dangling amati --alpha 0.5", 2, "does not use --alpha"),
        ("--trusted trusted.txt -o trusted.txt", 2, "written over"),
        ("--alpha 1", 1, "alpha must be"),
        ("--visited trusted.txt", 1, "which visited leaves out"),
        ("--trusted stranger.txt", 1, "'nobody'"),
    ],
)
def test_the_command_refuses_in_one_line(rank, options, code, message):
    Path("stranger.txt").write_text("007\nnobody\n")
    assert message in rank(options, code).splitlines()[-1]


def test_the_command_ranks_on_a_cluster(rank):
    pytest.importorskip("distributed")
    with rgml.dask_client(n_workers=1) as client:
        cluster = f"--scheduler {client.scheduler.address}"
        found = rank(f"--trusted trusted.txt {cluster} --plot top.png")
        assert "leave out --scheduler" in rank(f"--visited visited.txt {cluster}", 2)
    assert_allclose(found.sort_index(), rank("--trusted trusted.txt").sort_index(), atol=2e-8)
