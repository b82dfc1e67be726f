"""Hypergraphs and views: their inputs, and that working through H equals working on the dense K."""

import pickle
import tracemalloc
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xgi
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import rgml
from rgml import Hypergraph, Views
from rgml.propagation.classifier import NodeClassifier

pytestmark = pytest.mark.filterwarnings("error", "ignore:No label can reach")

PUBLIC = [getattr(rgml, name) for name in rgml.__all__]
MODELS = [c for c in PUBLIC if isinstance(c, type) and issubclass(c, NodeClassifier)]
hyperedges = st.lists(st.lists(st.integers(0, 9), max_size=5), min_size=1, max_size=9)


def dense(network):
    return network.operator @ np.eye(network.n_nodes)


def pair_weights(edges, n, weights=None, lazy=False):
    """K, pair by pair."""
    K = np.zeros((n, n))
    for edge, w in zip(map(set, edges), np.ones(len(edges)) if weights is None else weights):
        for u in edge if len(edge) > 1 else ():
            for v in edge if lazy else edge - {u}:
                K[u, v] += w / (len(edge) - (not lazy))
    return K


@given(hyperedges, st.booleans())
def test_the_operator_is_the_walk(edges, lazy):
    weights = np.arange(len(edges)) / 3
    hypergraph = Hypergraph(edges, nodes=range(10), weights=weights, walk="lazy" if lazy else None)
    K, operator = pair_weights(edges, 10, weights, lazy), hypergraph.operator
    for found in (dense(hypergraph), operator.to_csr().toarray()):
        assert_allclose(found, K, atol=1e-14)
    assert_allclose(operator.degrees, K.sum(axis=1))
    reached = np.flatnonzero(operator.reachable(np.arange(10) == 0))
    assert set(reached) == nx.node_connected_component(nx.Graph(K), 0)


@given(hyperedges)
def test_distances_components_and_subsets(edges):
    hypergraph, graph = Hypergraph(edges, nodes=range(10)), nx.Graph(pair_weights(edges, 10))
    expected = nx.floyd_warshall_numpy(graph, weight=None)
    assert_array_equal(hypergraph.distances(), expected)
    assert_array_equal(hypergraph.distances(lengths=np.full(len(edges), 2)), 2 * expected)
    assert hypergraph.diameter() == expected[np.isfinite(expected)].max()
    parts = hypergraph.components().to_numpy()
    assert_array_equal(parts[:, None] == parts, np.isfinite(expected))

    sets, kept = list(map(set, edges)), hypergraph.without_subsets()
    maximal = [
        i for i, e in enumerate(sets) if e and e not in sets[:i] and not any(e < f for f in sets)
    ]
    assert kept.edges.tolist() == maximal
    assert_array_equal(kept.distances(), expected)


def test_compiled_searches_agree_with_networkx():
    hypergraph = rgml.datasets.planted_hypergraph([300, 300], 1200, edge_size=3)[0]
    graph = nx.Graph(hypergraph.clique_expansion().adjacency)
    assert_array_equal(
        hypergraph.distances(),
        sparse.csgraph.shortest_path(nx.adjacency_matrix(graph), unweighted=True),
    )
    doubled = Hypergraph([*hypergraph.to_dict().values()] * 2).without_subsets()
    assert doubled.to_dict() == hypergraph.without_subsets().to_dict()


def test_every_container_gives_the_same_hypergraph():
    named, weights = {"x": ["a", "b", "c"], "y": ["c", "d"]}, {"y": 5, "x": 2}
    rows = pd.DataFrame(
        [(v, e, weights[e]) for e in named for v in named[e]], columns=["Node", "Edge", "weight"]
    )
    theirs = xgi.Hypergraph(named)
    theirs.set_edge_attributes(weights, "weight")
    counts = pd.DataFrame({"x": [3, 1, 1, 0], "y": [0, 0, 2, 1]}, list("abcd"))
    expected = pair_weights([[0, 1, 2], [2, 3]], 4, [2, 5])
    for found in [
        Hypergraph(named, weights=weights),
        Hypergraph(map(set, named.values()), weights=[2, 5]),
        Hypergraph(pd.Series(named), weights=pd.Series(weights)),
        Hypergraph([np.array(edge) for edge in named.values()], weights=[2, 5]),
        Hypergraph(rows),
        Hypergraph(theirs, nodes="abcd"),
        Hypergraph.from_incidence(counts, weights=weights),
        Hypergraph.from_table(counts.astype(pd.SparseDtype(int, 0)), weights=weights),
        Hypergraph(sparse.coo_matrix(counts), nodes="abcd", weights=[2, 5]),
    ]:
        assert found.nodes.tolist() == list("abcd")
        assert_allclose(dense(pickle.loads(pickle.dumps(found))), expected, atol=1e-14)


def test_hypernetx():
    hypernetx = pytest.importorskip("hypernetx")
    theirs = hypernetx.Hypergraph({"x": ["a", "b", "c"], "y": ["c", "d"]})
    theirs.edges["y"].weight = 5
    expected = pair_weights([[0, 1, 2], [2, 3]], 4, [1, 5])
    assert_allclose(dense(Hypergraph(theirs, nodes="abcd")), expected, atol=1e-14)


def test_ids_keep_their_type():
    assert Hypergraph([[(0, 1), (1, 0)], [(1, 0), (2, 2)]]).nodes.tolist() == [
        (0, 1),
        (1, 0),
        (2, 2),
    ]
    assert Hypergraph([["007", "7", 7], [2**70, 1.5]]).nodes.tolist() == ["007", "7", 7, 2**70, 1.5]
    assert Hypergraph([[10**12, -3], [5]]).nodes.tolist() == [-3, 5, 10**12]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Hypergraph(["abc"]), "'abc', not a collection"),
        (lambda: Hypergraph({"e": [1, None]}), "hyperedge 'e' is missing"),
        (lambda: Hypergraph([[[1], [2]]]), "hashable"),
        (lambda: Hypergraph([[], []]), "no nodes"),
        (lambda: Hypergraph([[1, 2]], nodes=[1]), "names 2"),
        (lambda: Hypergraph({"e": [1, 2]}, weights=[-1]), "'e' has weight -1"),
        (lambda: Hypergraph({"e": [1, 2]}, weights=["heavy"]), "'e' has weight heavy"),
        (lambda: Hypergraph({"e": [1, 2]}, weights={"f": 1}), "none for the hyperedge 'e'"),
        (lambda: Hypergraph(np.eye(3)), "from_incidence"),
        (lambda: Hypergraph(nx.path_graph(3)), "from_links"),
        (lambda: Hypergraph(pd.DataFrame(np.eye(3))), "from_table"),
        (lambda: Hypergraph.from_incidence([[1, np.nan]]), "entry nan"),
        (lambda: Hypergraph([range(20_000)]).clique_expansion(), "limit"),
        (lambda: Hypergraph([range(20_000)]).distances(), "fewer sources"),
        (lambda: Views([[("a", "b")], np.ones((2, 2))]), "shares no node"),
        (lambda: Hypergraph(pd.DataFrame({"e": [1, 1, 0], "f": [0, 1, 1]})), "from_incidence"),
        (lambda: Hypergraph(pd.DataFrame({"node": [1, 2], "weight": [1, 2]})), "'edge' and 'node'"),
        (lambda: Hypergraph.from_incidence(pd.DataFrame({"e": ["a", "b"]})), "from_table"),
        (lambda: Hypergraph.from_table("table.csv"), "read_table"),
        (lambda: Views([Hypergraph([[1, 2, 3]]), np.ones((3, 3))]), "3 rows, but the views have 4"),
        (lambda: Hypergraph.from_table(pd.DataFrame({"c": [{}, {}]})), "column 'c'"),
        (lambda: Views([[(0, 1), (1, 2.5)], [("1", "x")]]), "same type of ids|shares no node"),
        (lambda: Views([[(0, 1)]], weights=[0]), "all zero"),
        (lambda: Views([[(0, 1)]], weights=[1, 2]), "1 views"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build()


def test_a_skewed_column_keeps_its_rare_values_apart():
    table = pd.DataFrame(
        {"gain": [0] * 90 + list(range(1, 11)), "when": pd.date_range("2020", periods=100)}
    )
    assert Hypergraph.from_table(table).sizes.tolist() == [90, 10, 20, 20, 20, 20, 20]


def test_the_worked_weights():
    table, buys = rgml.datasets.buys_computer()
    customers = Hypergraph.from_table(table)
    hellinger = [0.0919, 0.4444, 0.0030, 0.0259, 0.0012, 0.0169, 0.1005, 0.1364, 0.0339, 0.0389]
    purity = [3 / 5, 1, 3 / 5, 1 / 2, 2 / 3, 3 / 4, 4 / 7, 6 / 7, 3 / 4, 1 / 2]
    assert_allclose(rgml.hyperedge_weights(customers, buys), hellinger, atol=5e-5)
    assert_allclose(rgml.hyperedge_weights(customers, buys, method="purity"), purity)
    assert (rgml.hyperedge_weights(customers, {1: "no"}) == 1).all()


def test_the_worked_scores():
    authors, seeds, nodes = rgml.datasets.three_papers()[0], {3: "A", 11: "B"}, [2, 4, 7, 10]
    expected = {
        2: [[1 / 6, 0, 1 / 3, 1 / 6], [0, 1 / 3, 0, 1 / 3]],
        4: [[0.324780, 0.015184, 0.491953, 0.322350], [0.067628, 0.591524, 0.005410, 0.434626]],
    }
    for length, scores in expected.items():
        model = rgml.DiscriminativeWalk(length=length, weighting="unit").fit(authors, seeds)
        assert_allclose(model.scores_.loc[nodes].T, scores, atol=1e-6)
    field = rgml.HarmonicField().fit(authors, seeds).scores_["A"][nodes]
    assert_allclose(field, [985 / 1829, 675 / 1829, 1233 / 1829, 15 / 31], atol=1e-6)


def make(Model):
    """The model without label weights, which need hyperedges, or path counts, which need entries."""
    options = {"weighting": "unit", "path_length": 1}
    return Model(**{name: options[name] for name in Model().get_params() if name in options})


def fit(model, network, seeds, y):
    noisy = np.eye(3)[y] + np.random.default_rng(0).normal(size=(len(y), 3))
    return model.fit(network, seeds, noisy if model.uses_features == "required" else None)


@pytest.mark.parametrize("Model", [c for c in MODELS if c is not rgml.AutoPropagation])
@pytest.mark.parametrize("kind", ["plain", "lazy", "views"])
def test_models_give_what_they_give_on_the_dense_matrix(Model, kind):
    hypergraph, y = rgml.datasets.planted_hypergraph([20, 25, 15], 70, edge_size=4)
    weights = np.random.default_rng(0).uniform(0.5, 2, 70)
    network = Hypergraph(hypergraph, weights=weights, walk="lazy" if kind == "lazy" else "plain")
    if kind == "views":
        network = Views(
            [network, nx.gnm_random_graph(60, 40, seed=0, directed=True)], weights=[3, 1]
        )
    seeds, K = rgml.datasets.sample_labels(y, share=0.3), network.operator.to_csr()
    if Model.accepts is not None and network.kind not in Model.accepts:
        with pytest.raises(TypeError, match=Model.__name__):
            fit(Model(), network, seeds, y)
        return
    found, expected = (fit(make(Model), data, seeds, y) for data in (network, K))
    assert found.labels_.equals(expected.labels_)
    if hasattr(found, "scores_"):
        assert_allclose(
            found.scores_, expected.scores_, atol=1e-5 * abs(expected.scores_).max(axis=None)
        )


@given(hyperedges)
def test_pagerank_is_that_of_the_dense_matrix(edges):
    expected = nx.pagerank(nx.Graph(pair_weights(edges, 10)), tol=1e-12, max_iter=1000)
    assert_allclose(
        rgml.pagerank(Hypergraph(edges, nodes=range(10))), list(expected.values()), atol=1e-8
    )


WALKERS = [rgml.HarmonicField, rgml.DiscriminativeWalk, rgml.HypergraphVote]


@pytest.mark.parametrize("Model", WALKERS)
def test_empty_edges_lone_nodes_and_repeated_members(Model):
    seeds = {0: "a", 2: "b"}
    expected = Model().fit(Hypergraph([[0, 1], [1, 2], [2]]), seeds)
    assert np.isfinite(expected.scores_).all(axis=None)
    for at in range(4):
        edges = [[0, 0, 1], [1, 2], [2]]
        edges.insert(at, [])
        model = Model().fit(Hypergraph(edges, nodes=range(4)), seeds)
        assert_allclose(model.scores_[:3], expected.scores_, atol=1e-12)
        assert model.status_[3] == "unreached"


@pytest.mark.parametrize("Model", WALKERS)
def test_separate_parts(Model):
    parts = Hypergraph([[0, 1, 2], [2, 3], [4, 5, 6], [6, 7]])
    assert Model().fit(parts, {0: "a", 7: "b"}).labels_.tolist() == ["a"] * 4 + ["b"] * 4
    found = rgml.segment(parts)
    assert not set(found[:4]) & set(found[4:])


@pytest.mark.parametrize(
    "work",
    [
        lambda h: rgml.HarmonicField().fit(h, {0: "a", 19_999: "b"}).labels_,
        lambda h: rgml.DiscriminativeWalk().fit(h, {0: "a", 19_999: "b"}).labels_,
        rgml.segment,
    ],
)
def test_a_giant_hyperedge_is_never_multiplied_out(work):
    hypergraph = Hypergraph([range(20_000), *([i, i + 1] for i in range(0, 20_000, 2))])
    work(hypergraph)
    tracemalloc.start()
    found = work(Hypergraph(hypergraph))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6 and found[0] == found[1] and found[19_998] == found[19_999]


def test_views_are_matched_by_id():
    links = rgml.Graph([("3", "1"), ("1", "2")])
    views = Views({"links": links, "groups": Hypergraph([[4, 2, 1]]), "none": Hypergraph([[1]])})
    assert sorted(views.nodes) == ["1", "2", "3", "4"] and views.views[0].directed
    K = pd.DataFrame(dense(views), views.nodes, views.nodes)
    assert_allclose(K.loc["1", ["2", "3", "4"]], [1 / 8 + 1 / 12, 1 / 8, 1 / 12])
    nested = Views([Views([links, views.views[1]]), views.views[1]], weights=[2, 1])
    assert_allclose(dense(nested), dense(views.with_weights([1, 2, 0])), atol=1e-15)
    with pytest.raises(ValueError, match="no evident node order"):
        rgml.HarmonicField().fit(views, [0, 1, None, None])


def test_integer_ids_may_come_before_text_ids_with_more_nodes():
    links, groups = nx.path_graph([1, 7, 3]), Hypergraph([["007", "3", "x"]])
    first, second = Views([links, groups]), Views([groups, links])
    assert first.nodes.tolist() == ["1", "007", "3", "x"]
    assert_allclose(first.stationary, second.stationary[first.nodes])


def test_a_column_called_group_holds_the_hyperedges():
    rows = pd.DataFrame({"user": list("abb"), "group": list("xxy")})
    assert Hypergraph(rows).to_dict() == {"x": ["a", "b"], "y": ["b"]}


def test_a_drawing_matches_a_table_of_positions_by_id():
    places = pd.DataFrame({"x": [5, 0], "y": [5, 0]}, ["b", "a"])
    ax = rgml.plot.hypergraph([["a"], ["b"]], positions=places)
    assert not ax.patches[0].get_path().vertices.any()


def test_directed_views():
    graph = nx.DiGraph([*combinations(range(4), 2), (3, 0)])
    forward = Views([graph], direction="forward")
    assert_allclose(dense(forward), nx.to_numpy_array(graph) / 7)
    ranks = nx.pagerank(graph, tol=1e-12, max_iter=1000)
    assert_allclose(
        Views([graph], direction="stationary").stationary, list(ranks.values()), atol=1e-8
    )


def test_nodes_orders_rows_that_have_ids_and_names_those_that_have_none():
    marks = pd.DataFrame({"e": [1, 1, 0]}, list("xyz"))
    assert Hypergraph.from_incidence(marks, nodes="zyxw").to_dict() == {"e": ["y", "x"]}
    assert Hypergraph.from_table(marks, nodes="zyx").to_dict()["e", 0] == ["z"]
    bare = marks.reset_index(drop=True)
    assert Hypergraph.from_incidence(bare, nodes="abc").to_dict() == {"e": ["a", "b"]}
    with pytest.raises(ValueError, match="which nodes= lacks"):
        Hypergraph.from_table(marks, nodes="abc")


def test_cells_that_hold_lists_or_numbers_as_objects():
    papers = pd.DataFrame({"paper": [7, 8], "weight": [2, 3], "by": [["a", "b"], {"c", "b"}]})
    found = Hypergraph(papers)
    assert found.to_dict() == {7: ["a", "b"], 8: ["b", "c"]} and found.weights.tolist() == [2, 3]

    table = pd.DataFrame(
        {"tags": [[1, 2, 3], [3], None, []], "size": [1, 2.5, 3, None]}, dtype=object
    )
    groups = Hypergraph.from_table(table, bins=2).to_dict()
    assert list(groups.values()) == [[0], [0], [0, 1], [0], [1, 2]]
    assert list(groups)[2] == ("tags", 3)


def test_a_tuple_may_be_one_source():
    assert Hypergraph([[(0, 1), (1, 1)]]).distances((0, 1)).to_numpy().tolist() == [[0, 1]]


def test_the_vote_treats_both_ends_of_a_path_alike():
    labels = rgml.HypergraphVote().fit(nx.path_graph(30), {0: "a", 29: "b"}).labels_
    assert labels.tolist() == ["a"] * 15 + ["b"] * 15


def test_a_drawing_takes_labels_by_attribute():
    ax = rgml.plot.hypergraph(Hypergraph.from_links(nx.karate_club_graph()), "club")
    assert [text.get_text() for text in ax.get_legend().texts] == ["Mr. Hi", "Officer"]
