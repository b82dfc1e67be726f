"""The automatic model, `classify` and `evaluate`."""

import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import rgml
from rgml.datasets import block_model, sample_labels

pytestmark = pytest.mark.filterwarnings("error", "ignore:No label can reach")

LIKE = 1 + 9 * np.eye(3)


def judged(graph, truth, seeds, **options):
    """The accuracy and mean confidence on the nodes that were predicted."""
    found = rgml.classify(graph, seeds, **options).query("status == 'predicted'")
    return np.mean(found["label"] == truth[found.index]), found["confidence"].mean()


@pytest.mark.parametrize(
    ("sizes", "mixing", "options", "least"),
    [
        ([300] * 3, LIKE, {}, 0.97),
        ([600, 300], 10 - 9 * np.eye(2), {}, 0.97),
        ([300] * 3, LIKE[[1, 2, 0]], {"directed": True}, 0.95),
        ([200, 800], [[1, 1], [1, 0.3]], {}, 0.95),
        ([700, 200, 100], [[7, 2, 1]] * 3, {}, 0.68),
    ],
    ids=["like", "unlike", "cycle", "degree", "no signal"],
)
def test_any_mixing_is_learnt_with_honest_confidence(sizes, mixing, options, least):
    graph, truth = block_model(sizes, mixing, **options)
    accuracy, confidence = judged(graph, truth, sample_labels(truth, share=0.15))
    assert accuracy > least and abs(confidence - accuracy) < 0.05


def test_one_label_a_class_is_as_good_as_poisson_learning():
    graph, truth = block_model([200] * 3, LIKE)
    seeds = sample_labels(truth, per_class=1)
    poisson = judged(graph, truth, seeds, model=rgml.PoissonLearning())[0]
    assert judged(graph, truth, seeds)[0] >= poisson
    assert np.isnan(rgml.AutoPropagation().fit(graph, seeds).accuracy_)


def test_a_long_path_splits_at_the_middle():
    labels = rgml.classify(nx.path_graph(1000), {0: "a", 999: "b"})["label"]
    assert labels.tolist() == ["a"] * 500 + ["b"] * 500


def test_a_mesh_with_unequal_regions_is_as_good_as_the_harmonic_field():
    grid = nx.grid_2d_graph(24, 24)
    truth = pd.Series([int(i > 5) + 2 * (j > 15) for i, j in grid])
    A, found = nx.to_scipy_sparse_array(grid), []
    for draw in range(3):
        seeds = sample_labels(truth, per_class=6, random_state=draw)
        models = [None, rgml.HarmonicField(class_mass=False), rgml.PoissonLearning()]
        found.append([judged(A, truth, seeds, model=model)[0] for model in models])
    auto, harmonic, poisson = np.mean(found, axis=0)
    assert auto > harmonic - 0.03 and auto > poisson + 0.03


def test_three_labels_a_side_reveal_that_unlike_nodes_link():
    graph, truth = block_model([200] * 2, 10 - 9 * np.eye(2))
    for draw in range(3):
        assert judged(graph, truth, sample_labels(truth, per_class=3, random_state=draw))[0] > 0.95


def test_an_unlabelled_side_takes_the_classes_of_its_neighbours():
    graph, truth = block_model([150] * 4, np.kron(1 - np.eye(2), 1 + 4 * np.eye(2)))
    for draw in range(4):
        seeds = sample_labels(truth[truth < 2], per_class=10, random_state=draw)
        assert judged(graph, truth % 2, seeds)[0] > 0.9


def test_a_quota_of_labels_does_not_hide_the_class_frequencies():
    truth = pd.Series(np.arange(1000) < 100)
    gains = []
    for draw in range(5):
        X = np.random.default_rng(draw).normal(2.0 * truth.to_numpy()[:, None])
        seeds = sample_labels(truth, per_class=40, random_state=draw)
        best_if_equal = np.mean(((X[:, 0] > 1) == truth).drop(seeds.index))
        accuracy = judged(sparse.csr_array((1000, 1000)), truth, seeds, features=X)[0]
        gains.append(accuracy - best_if_equal)
    assert np.mean(gains) > 0.04


@pytest.mark.parametrize("n_classes", [2, 3])
def test_lone_seeds_of_alternating_communities_do_not_reverse_the_answer(n_classes):
    truth = pd.Series(np.arange(96) // 8 % n_classes)
    assert judged(nx.ring_of_cliques(12, 8), truth, truth[4::8])[0] == 1


def test_a_chequered_grid_follows_its_four_seeds():
    grid = nx.grid_2d_graph(20, 20)
    truth = pd.Series([(i // 10 + j // 10) % 2 for i, j in grid])
    assert judged(nx.to_scipy_sparse_array(grid), truth, truth[[105, 115, 305, 315]])[0] > 0.95


@pytest.mark.parametrize(
    "graph",
    [nx.complete_graph(8), nx.star_graph(7), nx.cycle_graph(8), nx.empty_graph(8)],
    ids=["clique", "star", "cycle", "no links"],
)
def test_symmetric_graphs_give_the_same_valid_answer_every_time(graph):
    seeds = {1: "a", 2: "a", 5: "b", 6: "b"}
    first, again = (rgml.AutoPropagation().fit(graph, seeds).proba_ for _ in range(2))
    assert_allclose(first.sum(axis=1), 1)
    assert first.equals(again)


def test_small_components_follow_their_own_seeds():
    graph, truth = block_model([100] * 3, LIKE)
    pairs = sparse.kron(sparse.eye_array(30), nx.to_numpy_array(nx.path_graph(4)))
    A = sparse.block_diag([graph.adjacency, pairs])
    truth = pd.Series([*truth, *np.repeat(np.arange(30) % 2, 4)])
    seeds = pd.concat([sample_labels(truth[:300], per_class=5), truth[300::4]])
    right = rgml.classify(A, seeds)["label"] == truth
    assert right[300:].all() and right[:300].mean() > 0.95


def test_the_estimate_is_close_and_absent_when_labels_are_few():
    graph, truth = block_model([700] * 3, 1 + 3 * np.eye(3))
    seeds = sample_labels(truth, share=0.3)
    estimate = rgml.classify(graph, seeds, probabilities=True).attrs
    assert abs(estimate["accuracy"] - judged(graph, truth, seeds)[0]) < 0.06
    assert_allclose(estimate["majority_accuracy"], 1 / 3, atol=0.01)
    assert rgml.classify(graph, sample_labels(truth, per_class=3)).attrs == {}


def test_features_answer_nodes_without_links_whatever_their_units():
    graph, truth = block_model([100] * 3, np.ones((3, 3)))
    truth = pd.Series([*truth, 0, 1, 2, 0])
    A = sparse.block_diag([graph.adjacency, np.zeros((4, 4))])
    noise = np.random.default_rng(0).normal(size=303)
    table = pd.DataFrame({"colour": np.array(["r", "g", "b"])[truth[:303]], "noise": noise})
    seeds = sample_labels(truth[:300], share=0.2)
    found = rgml.classify(A, seeds, features=table)
    assert found["label"][:303].tolist() == truth[:303].tolist()
    assert found["status"][303] == "unreached" and np.isnan(found["confidence"][303])
    scaled = rgml.classify(A, seeds, features=table.assign(noise=1e9 * noise))
    assert_allclose(scaled["confidence"], found["confidence"], atol=1e-4)


def test_features_alone_suffice():
    truth = pd.Series(np.arange(60) % 2)
    X = np.random.default_rng(0).normal(size=(60, 2)) + 8 * truth.to_numpy()[:, None]
    found = rgml.classify(sparse.csr_array((60, 60)), truth[:10], features=X)
    assert found["label"].tolist() == truth.tolist()


def test_a_misleading_view_is_ignored():
    graph, truth = block_model([200] * 3, LIKE, mean_degree=8)
    other = block_model([200] * 3, LIKE, mean_degree=20, random_state=1)[0]
    views = rgml.Views({"good": graph, "bad": other})
    model = rgml.AutoPropagation().fit(views, sample_labels(truth, share=0.1))
    assert np.mean(model.labels_ == truth) > 0.95
    assert "good" in model.hypotheses_.index[0]


def test_a_hypergraph_of_attributes_finds_the_telling_ones():
    table = pd.DataFrame(np.random.default_rng(0).integers(3, size=(400, 12))).astype(str)
    hypergraph = rgml.Hypergraph.from_table(table)
    assert judged(hypergraph, table[0], sample_labels(table[0], share=0.2))[0] > 0.98


def test_several_labels_a_node():
    graph, truth = block_model([100] * 3, LIKE)
    tags = truth.map({0: ["a", "b"], 1: ["c"], 2: ["d"]})
    seeds = tags[sample_labels(truth, share=0.2).index]
    found = rgml.classify(graph, seeds)
    assert np.mean(found["labels"].map(sorted) == tags) > 0.95
    assert (found["confidence"][seeds.index] == 1).all()
    assert rgml.evaluate(graph, seeds)["accuracy"].iloc[0] > 0.9


def test_confidence_follows_the_number_of_labels_that_each_class_comes_with():
    graph, truth = block_model([300] * 3, 1 + 6 * np.eye(3))
    tags = truth.map({0: ["a", "b", "c"], 1: [4], 2: ["e"]})
    found = rgml.classify(graph, tags[sample_labels(truth, share=0.15).index])
    right = pd.Series([label in own for label, own in zip(found["label"], tags)])
    assert_allclose(*(x.groupby(truth).mean() for x in (found["confidence"], right)), atol=0.05)


def test_a_perfect_score_is_not_certain():
    seeds = {0: "a", 1: "a", 10: "b", 11: "b"}
    scores = rgml.evaluate(nx.barbell_graph(6, 0), seeds, models=rgml.HarmonicField())
    assert_allclose(scores.iloc[0][["accuracy", "standard_error"]], [1, 0.2])


def test_a_model_without_probabilities():
    club, seeds, model = nx.karate_club_graph(), {0: "a", 33: "b"}, rgml.SketchedAdsorption()
    assert rgml.classify(club, seeds, model=model)["confidence"].between(0, 1).all()
    assert not hasattr(model, "labels_")
    with pytest.raises(ValueError, match="top_labels"):
        rgml.classify(club, seeds, model=model, probabilities=True)


def test_evaluate_counts_unreached_labels_as_misses():
    graph = nx.disjoint_union_all([nx.complete_graph(5), nx.complete_graph(4), nx.empty_graph(1)])
    scores = rgml.evaluate(graph, list("aaaaabbbba"), models={"mine": rgml.HarmonicField()})
    assert scores.index.tolist() == ["mine", "majority class"]
    assert_allclose(scores[["accuracy", "unreached"]], [[0.9, 0.1], [0.6, 0]])
    assert_allclose(scores["macro_f1"], [(10 / 11 + 1) / 2, 0.75 / 2])


def test_bad_arguments_are_named():
    club = nx.karate_club_graph()
    with pytest.raises(TypeError, match="node classifier"):
        rgml.classify(club, "club", model=rgml.HarmonicField)
    with pytest.raises(ValueError, match="n_rounds"):
        rgml.classify(club, "club", model=rgml.AutoPropagation(n_rounds=-1))
    with pytest.raises(ValueError, match="n_splits"):
        rgml.evaluate(club, "club", n_splits=1)
    with pytest.raises(ValueError, match="two labels"):
        rgml.evaluate(club, {0: "a", 33: "b"})
    with pytest.raises(ValueError, match="does not use features"):
        rgml.evaluate(club, "club", features=np.eye(34), models=rgml.HarmonicField())


@pytest.mark.parametrize(("name", "least"), [("cora", 0.78), ("weddell-sea", 0.9)])
def test_public_networks(network, name, least):
    edges, truth = network(name)
    seeds = sample_labels(truth, share=0.1)
    assert judged(rgml.Graph(edges, nodes=truth.index), truth, seeds)[0] > least


def test_a_small_network_loads_neither_a_compiler_nor_scikit_learn():
    script = """
import sys, rgml
graph, y = rgml.datasets.heavy_tailed(2700, 5400, 7)
rgml.classify(graph, rgml.datasets.sample_labels(y, share=0.1))
assert not {"numba", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True)
