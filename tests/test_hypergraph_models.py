"""Segmentation, spectra, the collective classifiers, view tuning and new nodes."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, f1_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import ExtraTreeClassifier

import rgml
from rgml import Hypergraph, Views
from rgml.cli.main import main

pytestmark = pytest.mark.filterwarnings("error", "ignore:No label can reach")

hyperedges = st.lists(st.sets(st.integers(0, 11), min_size=2, max_size=5), min_size=1, max_size=12)
collective = pytest.mark.parametrize(
    "Model",
    [
        rgml.IterativeClassification,
        rgml.RelaxationLabeling,
        rgml.MultiwayCut,
        rgml.CorrectAndSmooth,
    ],
)


def mixed(edges):
    return Views([Hypergraph(edges, nodes=range(12)), nx.DiGraph([(0, 1), (1, 2), (5, 5), (7, 3)])])


@given(hyperedges, st.sampled_from([0.5, 1, 2]))
def test_no_single_move_improves_a_segmentation(edges, resolution):
    network = mixed(edges)
    K, found = (
        network.operator.to_csr().toarray(),
        rgml.segment(network, resolution=resolution).to_numpy(),
    )

    def quality(groups):
        d = K.sum(axis=1)
        return (K - resolution * np.outer(d, d))[groups[:, None] == groups].sum()

    assert_allclose(
        rgml.modularity(network, found, resolution=resolution), quality(found), atol=1e-12
    )
    for u, v in zip(*K.nonzero()):
        assert quality(np.where(np.arange(12) == u, found[v], found)) <= quality(found) + 1e-9


@pytest.mark.parametrize("edge_size", [6, 400])
def test_segment_finds_planted_groups_in_any_units(edge_size):
    hypergraph, y = rgml.datasets.planted_hypergraph(
        [600] * 5, 60_000 // edge_size * 2, edge_size=edge_size
    )
    found = rgml.segment(hypergraph)
    assert adjusted_rand_score(y, found) > 0.98
    assert found.equals(rgml.segment(hypergraph.with_weights(hypergraph.weights * 2.0**-200)))


def test_segment_without_ties_and_past_its_limit():
    assert rgml.segment(np.zeros((3, 3))).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="max_nodes"):
        rgml.segment(Hypergraph([range(5001)]), affinity="distance")
    with pytest.raises(ValueError, match="each node one group"):
        rgml.modularity([(0, 1), (1, 2)], {0: 1, 1: 1})


@given(hyperedges)
def test_sweeps_and_spectra_are_those_of_the_dense_matrix(edges):
    network = mixed(edges)
    graph = nx.Graph(network.operator.to_csr())
    assert_allclose(
        rgml.spectrum(network, 12)[0], nx.normalized_laplacian_spectrum(graph), atol=1e-9
    )
    profile, K = rgml.sweep(network, -np.arange(12.0)), nx.to_numpy_array(graph)
    for k in range(1, 8):
        expected = K[:k, k:].sum() / min(K[:k].sum(), K[k:].sum())
        assert_allclose(
            [profile.iloc[k - 1], rgml.conductance(network, set(range(k)))], expected, atol=1e-12
        )


@pytest.fixture(scope="module")
def papers():
    links, words, topics = rgml.datasets.citing_papers(300)
    return links, words, topics, rgml.datasets.sample_labels(topics, share=0.4)


@collective
def test_any_classifier_and_any_container_of_words(Model, papers):
    links, words, topics, seeds = papers
    expected = Model().fit(links, seeds, words).proba_
    frame = pd.DataFrame(words.toarray() * np.arange(1, 301)).sample(frac=1, random_state=0)
    assert_allclose(Model().fit(links, seeds, frame).proba_, expected, atol=1e-4)
    for model in (LinearSVC(), GaussianNB(), ExtraTreeClassifier()):
        first, second = (Model(model=model).fit(links, seeds, words).labels_ for _ in range(2))
        assert first.equals(second) and (first == topics).drop(seeds.index).mean() > 0.35
        assert not hasattr(model, "classes_")
    with pytest.raises(TypeError, match="scikit-learn classifier"):
        Model(model="forest").fit(links, seeds, words)


@collective
def test_raw_text_reaches_a_pipeline(Model):
    texts = pd.DataFrame({"text": ["red apple", "ripe apple", "fast car", "red car"]})
    columns = make_column_transformer((CountVectorizer(), "text"), remainder="passthrough")
    model = Model(model=make_pipeline(columns, LogisticRegression()), encode=False)
    assert (
        model.fit(np.zeros((4, 4)), {0: "fruit", 3: "car"}, texts).labels_.tolist()
        == ["fruit"] * 2 + ["car"] * 2
    )


@collective
def test_features_or_links_can_reach_a_node(Model):
    features = pd.DataFrame({"colour": ["red", "blue", "blue", None, None]}, list("abcde"))
    graph = rgml.Graph([("c", "d")], nodes="abcde")
    model = Model().fit(graph, {"a": "x", "b": "y"}, features)
    assert model.labels_[:3].tolist() == ["x", "y", "y"]
    assert model.status_[2:].tolist() == ["predicted", "predicted", "unreached"]
    assert Model is rgml.IterativeClassification or model.labels_["d"] == "y"


@collective
def test_a_few_counts_reach_naive_bayes_without_negative_numbers(Model):
    counts = np.array([[9, 0], [7, 1], [8, 2], [1, 6], [2, 9], [0, 8]])
    model = Model(model=MultinomialNB()).fit(nx.path_graph(6), {0: "x", 5: "y"}, counts)
    assert "".join(model.labels_) == "xxxyyy"


@collective
def test_a_class_without_features_is_reported(Model):
    with pytest.warns(UserWarning, match="class 'y' has features"):
        Model().fit(nx.path_graph(3), {0: "x", 2: "y"}, pd.DataFrame({"size": [1, 2, None]}))


@pytest.mark.parametrize("cut", [False, True])
def test_newcomers_may_be_categorical(cut):
    sizes = pd.Series([1.0, 2, 3, 7, 8, 9], name="size")
    sizes = pd.cut(sizes, 2) if cut else sizes
    groups = Hypergraph.from_table(sizes, bins=2)
    model = rgml.DiscriminativeWalk().fit(groups, {0: "x", 5: "y"})
    answer = rgml.NewNodePredictor(model, groups).predict(sizes.astype("category").to_frame())
    assert "".join(answer["label"]) == "xxxyyy"


def test_modularity_takes_lists_of_nodes():
    assert rgml.modularity(nx.path_graph(4), [[0, 1], [2, 3]]) == pytest.approx(1 / 6)


def test_the_cut_keeps_weak_evidence_beside_a_huge_weight():
    graph = rgml.Graph([(0, 1, 1), (1, 2, 1), (2, 3, 1e-3), (3, 4, 1)], directed=False)
    model = rgml.MultiwayCut(smoothness=50).fit(graph, {0: "a", 4: "b"}, [[0], [1], [1], [0], [1]])
    assert model.labels_.tolist() == ["a", "a", "a", "b", "b"]


def test_equal_views_stay_equal(papers):
    links, _, _, seeds = papers
    assert rgml.tune_views([links, links], seeds, n_repeats=1).weights.tolist() == [0.5, 0.5]


def test_new_nodes_with_nothing_known(papers):
    _, words, _, seeds = papers
    hypergraph = Hypergraph.from_incidence(words)
    predictor = rgml.NewNodePredictor(rgml.DiscriminativeWalk().fit(hypergraph, seeds), hypergraph)
    with pytest.warns(UserWarning, match="1 of the 2 new nodes"):
        answer = predictor.predict({"known": [3, 4], "strange": [999]})
    assert answer["status"].tolist() == ["predicted", "unreached"] and pd.isna(
        answer["label"]["strange"]
    )
    assert_allclose(
        predictor.predict_proba({0: words[[0]].indices}), predictor.predict_proba(words[[0]])
    )
    with pytest.raises(ValueError, match="10 columns"):
        predictor.predict(words[:, :10])


def test_the_cluster_command(tmp_path):
    groups = tmp_path / "groups.csv"
    edges = {"x": "abc", "y": "abc", "z": "cd", "u": "def", "v": "def"}
    groups.write_text("edge,node\n" + "".join(f"{e},{v}\n" for e in edges for v in edges[e]))

    def run(*options):
        return CliRunner().invoke(main, ["cluster", "--hyperedges", str(groups), *options])

    for options in (
        ["--plot", str(tmp_path / "out.png")],
        ["-k", "2"],
        ["-k", "2", "--method", "power"],
    ):
        result = run(*options)
        assert pd.read_csv(io.StringIO(result.stdout))["cluster"].tolist() == [0, 0, 0, 1, 1, 1]
        assert "2 clusters" in result.stderr
    assert (tmp_path / "out.png").stat().st_size
    assert "--resolution is for" in run("-k", "2", "--resolution", "2").stderr


@pytest.mark.parametrize(
    ("name", "unknown", "least"),
    [("cora", 25, 0.864), ("cora", 75, 0.820), ("citeseer", 85, 0.657)],
)
def test_the_walk_on_citations(originals, name, unknown, least):
    data = rgml.datasets.fetch(name)
    views = Views([Hypergraph.from_incidence(data.features), Hypergraph.from_links(data.graph)])
    scores = []
    for split in range(10):
        seeds = rgml.datasets.sample_labels(
            data.labels, share=1 - unknown / 100, random_state=split
        )
        guess = rgml.DiscriminativeWalk().fit(views, seeds).labels_.drop(seeds.index)
        scores.append(f1_score(data.labels[guess.index], guess, average="macro"))
    assert np.mean(scores) > least


def test_modularity_takes_networkx_communities():
    club = nx.karate_club_graph()
    found = nx.community.louvain_communities(club, seed=0)
    assert_allclose(rgml.modularity(club, found), nx.community.modularity(club, found))
    with pytest.raises(ValueError, match="each node one group"):
        rgml.modularity(club, [*found, {0}])


def test_spectra_of_a_tiny_hypergraph():
    assert_allclose(rgml.spectrum(Hypergraph([[1, 2, 3]]))[0], [0, 1.5, 1.5])
    chain, rng = Hypergraph([[0, 1, 2], [2, 3], [3, 4, 5]]), np.random.default_rng(0)
    assert rgml.spectral_clustering(chain, 2, random_state=rng).tolist() == [0, 0, 0, 1, 1, 1]


def test_tuning_keeps_given_weights_that_it_cannot_beat(papers):
    links, _, _, seeds = papers
    views = Views([links, links], weights=[3, 1])
    assert rgml.tune_views(views, seeds[:5]).weights.tolist() == [0.75, 0.25]
    with pytest.raises(TypeError, match="node classifiers"):
        rgml.tune_views(views, seeds, model=LogisticRegression())


@pytest.mark.parametrize("walk", ["plain", "lazy", "clique"])
def test_a_newcomer_takes_one_step_of_the_walk(walk):
    old = Hypergraph([[0, 1, 2, 3], [3, 4], [4, 5]], walk=walk)
    model = rgml.HarmonicField().fit(old, {0: "a", 5: "b"})
    grown = Hypergraph([[0, 1, 2, 3, 6], [3, 4], [4, 5, 6]], walk=walk)
    row = grown.operator.to_csr().toarray()[6, :6]
    found = rgml.NewNodePredictor(model, old).predict_proba({6: [0, 2]})
    assert_allclose(found.loc[6], row @ model.proba_ / row.sum())


def test_newcomers_are_matched_across_views():
    table = pd.DataFrame({"tags": [["p"], ["p", "q"], ["r"], ["r"]], "size": [1, 2, 8, 9]})
    views = Views({"table": Hypergraph.from_table(table, bins=2), "links": [(0, 1), (2, 3)]})
    predictor = rgml.NewNodePredictor(rgml.HarmonicField().fit(views, {0: "a", 3: "b"}), views)
    rows = pd.DataFrame({"tags": [["q", "new"], ["r"]]}, ["z", "y"])
    found = predictor.predict({"table": rows, "links": {"x": [1], "y": [2]}})["label"]
    assert list(found.items()) == [("z", "a"), ("y", "b"), ("x", "a")]
    for new, message in [
        ({"table": rows, "links": np.eye(4)}, "no ids"),
        ({"table": pd.DataFrame({"size": ["big"]})}, "'size' was cut"),
        ({"links": {"x": 1}}, "new node 'x'"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            predictor.predict(new)


def test_the_walk_on_the_olympics(originals):
    data = rgml.datasets.fetch("twitter-olympics")
    views = Views([Hypergraph.from_incidence(data.features), *data.views.values()])
    scores = []
    for split in range(10):
        seeds = rgml.datasets.sample_labels(data.labels, share=0.3, random_state=split)
        guess = rgml.DiscriminativeWalk().fit(views, seeds).labels_.drop(seeds.index)
        scores.append(f1_score(data.labels[guess.index], guess, average="macro"))
    assert np.mean(scores) > 0.95


@pytest.mark.parametrize("n_strays", [0, 1, 300])
def test_whiskers_and_strays_take_no_spectral_cluster(n_strays):
    graph = nx.planted_partition_graph(2, 100, 0.15, 0.02, seed=0)
    nx.add_path(graph, [0, *range(200, 210)])
    graph.add_edges_from((v, -v) for v in range(1000, 1000 + n_strays))
    graph.add_nodes_from(range(5000, 5000 + n_strays))
    found = rgml.spectral_clustering(graph, 2)
    assert adjusted_rand_score(np.arange(200) // 100, found.loc[range(200)]) > 0.95
    assert all(found[v] == found[-v] for v in range(1000, 1000 + n_strays))


def test_spectral_clusters_of_thin_parts_and_of_no_links():
    rings = nx.disjoint_union(nx.cycle_graph(300), nx.path_graph(250))
    assert rgml.spectral_clustering(rings, 2).tolist() == [0] * 300 + [1] * 250
    assert rgml.spectral_clustering(nx.empty_graph(300), 2).nunique() == 2
