"""What every node classifier promises. Each public one is found and tested, with no list to keep."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import rgml
from rgml.propagation.classifier import LinearClassifier, NodeClassifier

PUBLIC = [getattr(rgml, name) for name in rgml.__all__]
MODELS = [c for c in PUBLIC if isinstance(c, type) and issubclass(c, NodeClassifier)]
LINEAR = [c for c in MODELS if issubclass(c, LinearClassifier)]
every_model = pytest.mark.parametrize("Model", MODELS)
every_linear_model = pytest.mark.parametrize("Model", LINEAR)

pytestmark = pytest.mark.filterwarnings(
    "error",
    "ignore:No label can reach",
    "ignore:The seeds show no",
    "ignore:No labelled node of",
    "ignore:This process .* is multi-threaded",
)


def two_groups(seed=0, size=12):
    """Two dense, unevenly weighted groups, joined weakly; three seeds in each."""
    rng = np.random.default_rng(seed)
    group = np.repeat([0, 1], size)
    W = np.triu(rng.uniform(0.5, 1, (2 * size, 2 * size)) * (group[:, None] == group), 1)
    W[size - 1, size] = 0.1
    seeds = dict.fromkeys(range(3), "a") | {2 * size - 1 - i: "b" for i in range(3)}
    return W + W.T, seeds


W, SEEDS = two_groups()
TRUTH = ["a"] * 12 + ["b"] * 12


def fit(model, graph, labels, ids=range(24)):
    """Fit, giving a model that needs them features for `ids` that mark the two groups."""
    features = None
    if model.uses_features == "required":
        group = np.arange(len(ids)) >= len(ids) // 2
        features = pd.DataFrame({"x": group + 0.0, "y": ~group + 0.0}, index=list(ids))
    return model.fit(graph, labels, features)


def answer(model):
    """The probabilities as an array, for models that hold them and those that do not."""
    if hasattr(model, "proba_"):
        return model.proba_.to_numpy()
    top = model.top_labels(2).pivot(index="node", columns="label", values="score")
    return top.reindex(model.labels_.index).fillna(0).to_numpy()


@every_model
def test_labels_two_groups(Model):
    model = fit(Model(), W, SEEDS)
    assert model.labels_.tolist() == TRUTH
    assert model.classes_.tolist() == ["a", "b"]
    assert (model.status_ == "given").tolist() == [i in SEEDS for i in range(24)]
    assert model.top_labels(1)["label"].tolist() == TRUTH
    if hasattr(model, "proba_"):
        assert_allclose(model.proba_.sum(axis=1), 1)
        assert (model.proba_ >= 0).all(axis=None)
        assert model.proba_.loc[0].tolist() == [1, 0]
        assert model.scores_.shape == (24, 2)


@every_model
@pytest.mark.parametrize("link", [None, 0.0])
def test_a_lone_node_is_unreached_and_changes_nothing(Model, link):
    graph = nx.Graph(W)
    graph.add_node(24) if link is None else graph.add_edge(3, 24, weight=link)
    with pytest.warns(UserWarning, match="1 of the 25 nodes"):
        model = fit(Model(), graph, SEEDS)
    assert pd.isna(model.labels_[24]) and model.status_[24] == "unreached"
    assert_allclose(answer(model)[:24], answer(fit(Model(), W, SEEDS)), atol=1e-4)
    if hasattr(model, "proba_"):
        assert model.proba_.loc[24].tolist() == [0.5, 0.5]


@every_model
def test_a_component_without_seeds_is_unreached(Model):
    graph = nx.Graph(W)
    graph.add_edge(24, 25)
    model = fit(Model(), graph, SEEDS)
    assert model.labels_[:24].tolist() == TRUTH
    assert model.status_[24:].tolist() == ["unreached"] * 2


@every_model
@pytest.mark.parametrize("weight", [-2, np.nan, np.inf])
def test_a_bad_weight_is_named(Model, weight):
    with pytest.raises(ValueError, match="'b', 'c'"):
        fit(Model(), [("a", "b", 1), ("b", "c", weight), ("c", "d", 1)], {"a": 0, "d": 1}, "abcd")


@every_model
def test_classes_keep_their_type(Model):
    for a, b in [(7, 3), (True, False), (("x", 1), ("y", 0)), (1.5, "mixed")]:
        model = fit(Model(), W, {node: a if c == "a" else b for node, c in SEEDS.items()})
        assert model.labels_.tolist() == [a] * 12 + [b] * 12
        assert [type(c) for c in model.labels_.tolist()[11:13]] == [type(a), type(b)]


@every_model
def test_null_and_minus_one_are_unlabelled(Model):
    for blank in (None, np.nan, pd.NA, -1):
        assert fit(Model(), W, [SEEDS.get(i, blank) for i in range(24)]).labels_.tolist() == TRUTH
    signs = np.array([-1] * 12 + [1] * 12)
    with pytest.raises(ValueError, match="unlabeled="):
        fit(Model(), W, signs)
    assert fit(Model(unlabeled=None), W, signs).classes_.tolist() == [-1, 1]


@every_model
def test_one_class_or_none(Model):
    model = fit(Model(), W, {0: "b"})
    assert (model.labels_ == "b").all() and np.isfinite(answer(model)).all()
    with pytest.raises(ValueError, match="No node is labelled"):
        fit(Model(), W, {})


@every_model
def test_a_label_for_an_absent_node_is_kept(Model):
    with pytest.warns(UserWarning, match="ghost"):
        model = fit(Model(), W, SEEDS | {"ghost": "c"})
    assert model.labels_.tolist() == [*TRUTH, "c"]
    with pytest.raises(ValueError, match="ghost"):
        fit(Model(), W, {"ghost": "c"})


@every_model
def test_several_labels_are_taken_or_refused_by_name(Model):
    several = SEEDS | {0: {"a", "b"}}
    if Model.multilabel:
        assert fit(Model(), W, several).labels_[3:].tolist() == TRUTH[3:]
    else:
        with pytest.raises(ValueError, match=Model.__name__):
            fit(Model(), W, several)


@every_model
def test_the_container_does_not_matter_and_is_not_changed(Model):
    i, j = np.triu(W).nonzero()
    wide = sparse.csr_array(W)
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    halves = pd.DataFrame({"source": [*i, *i], "target": [*j, *j], "weight": [*W[i, j] / 2] * 2})
    containers = [
        wide,
        sparse.csr_matrix(W),
        sparse.coo_array(W),
        nx.Graph(W),
        igraph.Graph.Weighted_Adjacency(W, mode="undirected"),
        rgml.Graph(halves, directed=False),
        rgml.Graph(list(zip(i, j, W[i, j])), directed=False),
    ]
    expected = answer(fit(Model(), W, SEEDS))
    for container in containers:
        assert_allclose(answer(fit(Model(), container, SEEDS)), expected, atol=1e-6)
    assert_array_equal(W, two_groups()[0])
    assert_array_equal(wide.toarray(), W)
    assert wide.indices.dtype == np.int64


@every_model
def test_a_random_graph_is_taken_or_refused_by_name(Model):
    if Model.accepts is None or "random graph" in Model.accepts:
        assert fit(Model(), rgml.RandomGraph(W), SEEDS).labels_.tolist() == TRUTH
    else:
        with pytest.raises(TypeError, match=Model.__name__):
            fit(Model(), rgml.RandomGraph(W), SEEDS)


@every_model
@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_units_do_not_matter(Model, unit):
    assert_allclose(
        answer(fit(Model(), unit * W, SEEDS)), answer(fit(Model(), W, SEEDS)), atol=1e-4
    )


@every_model
@given(st.integers(0, 10**6))
def test_node_order_does_not_matter(Model, seed):
    weights, seeds = two_groups(seed)
    order = np.random.default_rng(seed).permutation(24)
    shuffled = rgml.Graph(weights[order][:, order], nodes=order)
    assert fit(Model(), shuffled, seeds).labels_.sort_index().tolist() == TRUTH


@every_model
def test_integer_labels_meet_text_ids(Model):
    ids = [str(i) for i in range(24)]
    labels = fit(Model(), rgml.Graph(W, nodes=ids), SEEDS).labels_
    assert labels.index.tolist() == ids and labels.tolist() == TRUTH


@every_model
def test_clone_pickle_and_repr(Model):
    model = fit(Model(n_jobs=1), W, SEEDS)
    assert not hasattr(clone(model), "labels_")
    assert_array_equal(answer(fit(clone(model), W, SEEDS)), answer(model))
    assert_array_equal(answer(pickle.loads(pickle.dumps(model))), answer(model))
    assert repr(model) == f"{Model.__name__}(n_jobs=1)"


@pytest.fixture(scope="module")
def large():
    graph, y = rgml.datasets.heavy_tailed(20_000, 200_000, 5)
    return graph, rgml.datasets.sample_labels(y, share=0.02)


@pytest.mark.parametrize("Model", [c for c in MODELS if c.uses_features != "required"])
def test_results_repeat_exactly_whatever_the_threads(Model, large):
    with ThreadPoolExecutor(2) as pool:
        one, many = pool.map(lambda n: answer(Model(n_jobs=n).fit(*large)), [1, 3])
    assert_array_equal(one, many)


def harmonic_answer(graph, labels):
    return answer(rgml.HarmonicField(n_jobs=2).fit(graph, labels))


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_fork_after_use_and_joblib(large):
    from joblib import Parallel, delayed

    expected = harmonic_answer(*large)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(harmonic_answer, large).get(120), expected)
    for model in Parallel(2)(delayed(rgml.HarmonicField().fit)(*large) for _ in range(2)):
        assert_array_equal(answer(model), expected)


@every_linear_model
def test_a_long_path_splits_at_the_middle(Model):
    labels = Model().fit(nx.path_graph(1000), {0: "a", 999: "b"}).labels_
    # A model that steps two links at a time sends each label to the nodes of its own parity.
    assert labels.tolist() in (["a"] * 500 + ["b"] * 500, ["a", "b"] * 500)


@every_linear_model
def test_defaults_meet_the_error_bound(Model, large):
    for graph, labels in [large, (nx.grid_2d_graph(50, 50), {(0, 0): 0, (49, 20): 1})]:
        found, tight = (Model(tol=tol).fit(graph, labels).scores_ for tol in (1e-6, 1e-9))
        assert abs(found - tight).max(axis=None) <= 1e-6 * abs(tight).max(axis=None)


@every_linear_model
def test_solvers_agree(Model):
    expected = Model().fit(W, SEEDS).scores_
    for solver in ("jacobi", "bicgstab"):
        found = Model(solver=solver, max_iter=200_000).fit(W, SEEDS).scores_
        assert abs(found - expected).max(axis=None) <= 2e-6 * abs(expected).max(axis=None)


@every_linear_model
def test_stopping_early_is_said(Model):
    with pytest.warns(ConvergenceWarning):
        model = Model(max_iter=1).fit(W, SEEDS)
    assert model.residual_ > 0 and np.isfinite(answer(model)).all()
