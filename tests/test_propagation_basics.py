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


RESCALING = [rgml.HarmonicField, rgml.QuadraticPropagation, rgml.TwoStepPropagation]


def test_class_mass_does_not_erase_the_scores_of_a_single_node():
    model = rgml.HarmonicField().fit([("a", "m", 2), ("m", "b", 3)], {"a": "A", "b": "B"})
    assert_allclose(model.proba_.loc["m"], [0.4, 0.6])


@pytest.mark.parametrize("Model", RESCALING)
def test_a_few_unlabelled_nodes_may_share_a_class(Model):
    graph, y = rgml.datasets.block_model([100] * 3, 1 + 20 * np.eye(3), mean_degree=12)
    hidden = y.index[y == 1][:6]
    assert (Model().fit(graph, y.drop(hidden)).labels_[hidden] == 1).all()


@pytest.mark.parametrize("Model", [rgml.HarmonicField, rgml.TwoStepPropagation])
def test_class_mass_gives_each_component_the_answer_it_has_alone(Model):
    parts = [nx.karate_club_graph(), nx.lollipop_graph(4, 5), nx.wheel_graph(200)]
    known = [{0: "a", 1: "a", 33: "b"}, {0: "a", 8: "b"}, {0: "a"}]
    graph = nx.union_all(parts, rename="pqr")
    seeds = {f"{name}{i}": c for name, part in zip("pqr", known) for i, c in part.items()}
    whole = Model().fit(graph, seeds).proba_
    for name, part, labels in zip("pqr", parts, known):
        alone = Model().fit(part, labels).proba_
        assert_allclose(whole.loc[[f"{name}{i}" for i in part], alone.columns], alone, atol=1e-4)


def test_a_strong_prior_is_not_rescaled_away():
    model = rgml.QuadraticPropagation(prior={"A": 0.9, "B": 0.1}, mu3=100)
    assert model.fit(nx.path_graph(30), ENDS).labels_.value_counts()["B"] == 1


def test_several_labels_as_pandas_groups_them():
    rows = pd.DataFrame({"node": [0, 0, 3], "label": ["a", "b", "c"]})
    grouped = rgml.Adsorption().fit(PATH, rows.groupby("node")["label"].unique())
    assert grouped.scores_.equals(rgml.Adsorption().fit(PATH, rows).scores_)


@pytest.mark.parametrize("k", [1, 3, 40])
def test_top_labels_are_a_stable_sort(k):
    model = rgml.HarmonicField(class_mass=False).fit(
        nx.wheel_graph(60), {i: i for i in range(1, 41)}
    )
    ranked = model.proba_.stack().loc[lambda p: p > 0].sort_values(ascending=False, kind="stable")
    expected = (
        ranked.groupby(level=0).head(k).sort_index(level=0, sort_remaining=False, kind="stable")
    )
    top = model.top_labels(k)
    assert list(zip(top["node"], top["label"])) == expected.index.tolist()


def test_drawings_read_labels_as_models_do():
    def legend(*args, **options):
        found = rgml.plot.graph(*args, **options).get_legend()
        names = [text.get_text() for text in found.get_texts()]
        return dict(zip(names, (tuple(key.get_facecolor()[0]) for key in found.legend_handles)))

    club, leaders = nx.karate_club_graph(), {0: "a", 33: "b"}
    assert list(legend(club, "club")) == ["Mr. Hi", "Officer"]
    assert list(legend(PATH, pd.Series([0, -1, -1, 2]))) == ["0", "2"]
    assert legend(club, leaders, max_nodes=12) == {"b": legend(club, leaders)["b"]}
    with pytest.raises(ValueError, match="ghost"):
        rgml.plot.graph(PATH, {"ghost": "a"})
    with pytest.raises(ValueError, match="no place for 1"):
        rgml.plot.graph(PATH, positions={0: (0, 0)})


def test_class_mass_respects_many_uneven_classes():
    sizes = (900 / np.arange(1, 31) ** 1.2).astype(int)
    graph, y = rgml.datasets.block_model(sizes, 1 + np.diag(sizes.sum() / sizes / 3), tail=3)
    graph, y = rgml.datasets.largest_component(graph, y)
    seeds = rgml.datasets.sample_labels(y, share=0.1)
    default, plain, equal = (
        (rgml.HarmonicField(class_mass=rule).fit(graph, seeds).labels_ == y)
        .drop(seeds.index)
        .mean()
        for rule in (True, False, "equal")
    )
    assert default > plain - 0.04 and default > equal + 0.08
