"""Known answers for the harmonic field and its relatives, on inputs that trip other libraries."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import rgml

PATH, ENDS = nx.path_graph(4), {0: "A", 3: "B"}


def test_unreached_nodes_get_no_class():
    graph = nx.Graph([(0, 1), (1, 2), (2, 3), (4, 5)])
    with pytest.warns(UserWarning, match="2 of the 6") as caught:
        model = rgml.HarmonicField().fit(graph, ENDS)
    assert len(caught) == 1
    assert model.labels_.isna().tolist() == [False] * 4 + [True] * 2
    assert_allclose(model.scores_.loc[1, "A"], 2 / 3)


@pytest.mark.parametrize("n", [1000, 100_000])
def test_a_long_path_is_a_straight_line(n):
    path = sparse.diags_array([np.ones(n - 1)] * 2, offsets=[-1, 1])
    scores = rgml.HarmonicField().fit(path, {0: "A", n - 1: "B"}).scores_
    assert_allclose(scores["B"], np.arange(n) / (n - 1), atol=1e-6)


def test_repeated_edges_add_up_in_every_container():
    edges = [(0, 1, 2.0)] + [(1, 2, 1.0)] * 3
    multigraph = nx.MultiGraph()
    multigraph.add_weighted_edges_from(edges)
    i, j, w = zip(*edges)
    coo = sparse.coo_array((w, (i, j)), shape=(3, 3))
    csr = sparse.csr_array((w, j, [0, 1, 4, 4]), shape=(3, 3))
    for graph in (edges, pd.DataFrame(edges), multigraph, coo, csr):
        assert_allclose(rgml.HarmonicField().fit(graph, {0: "A", 2: "B"}).scores_.loc[1, "B"], 0.6)
    assert csr.nnz == 4


@pytest.mark.parametrize("weight", [100, 1e20])
def test_a_self_loop_changes_nothing(weight):
    graph = PATH.copy()
    graph.add_edge(1, 1, weight=weight)
    assert_allclose(rgml.HarmonicField().fit(graph, ENDS).scores_.loc[1, "A"], 2 / 3)


def test_text_that_numpy_made_of_minus_one_is_refused():
    with pytest.raises(ValueError, match="unlabeled="):
        rgml.HarmonicField().fit(PATH, np.array(["a", -1, -1, "b"]))


def test_labels_by_attribute_and_boolean_matrices():
    graph = PATH.copy()
    nx.set_node_attributes(graph, {0: 7, 3: 3}, "side")
    model = rgml.HarmonicField().fit(graph, "side")
    assert model.labels_.tolist() == [7, 7, 3, 3] and model.proba_.columns.tolist() == [3, 7]
    matrix = nx.to_numpy_array(PATH).astype(bool)
    assert rgml.HarmonicField().fit(matrix, [7, -1, -1, 3]).labels_.tolist() == [7, 7, 3, 3]


def test_an_array_of_labels_needs_an_evident_order():
    for graph in ([("a", "b"), ("b", "c")], nx.Graph([(2, 0), (0, 1)])):
        with pytest.raises(ValueError, match="node order"):
            rgml.HarmonicField().fit(graph, [0, -1, 2])


def test_ids_that_spell_the_same_number_are_not_guessed():
    with pytest.raises(ValueError, match="'007', '7'"):
        rgml.HarmonicField().fit([("007", "7"), ("7", "8")], {7: "a"})


def test_a_prior_by_node_enters_the_system():
    prior = pd.DataFrame({"B": [1.0]}, index=[1])
    model = rgml.QuadraticPropagation(mu2=1, mu3=2, prior=prior).fit(PATH, ENDS)
    matrix = nx.laplacian_matrix(PATH).toarray() + np.diag([3, 2, 2, 3])
    assert_allclose(model.scores_["B"], np.linalg.solve(matrix, [0, 2, 0, 1]), atol=1e-6)


def test_seed_selection_breaks_ties_by_order_and_refuses_small_classes():
    labels = dict(enumerate("aababb"))
    for order in ("degree", "pagerank"):
        assert rgml.select_seeds(nx.cycle_graph(6), labels, 1, order=order).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="fewer than k=4"):
        rgml.select_seeds(nx.cycle_graph(6), labels, 4)


def test_harmonic_field_on_cora(network):
    graph, y = rgml.datasets.largest_component(*network("cora"))
    right = []
    for draw in range(10):
        seeds = rgml.datasets.sample_labels(y, share=0.1, random_state=draw)
        right.append(
            (rgml.HarmonicField().fit(graph, seeds).labels_[y.index] == y).drop(seeds.index)
        )
    assert 0.79 < np.mean(right) < 0.83
