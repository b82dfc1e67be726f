"""What both semi-supervised classifiers of tables promise."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_iris, make_moons
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_classifiers_classes, parametrize_with_checks

import rgml
from rgml import HeatDiffusionClassifier, LabeledKFold, TransductiveClassifier
from rgml.graphs.neighbor_graphs import KINDS

both = pytest.mark.parametrize("Model", [HeatDiffusionClassifier, TransductiveClassifier])
strict = pytest.mark.filterwarnings("error")

MINUS_ONE = {"check_classifiers_classes": "It uses -1 as a class, which here means unlabelled."}


@parametrize_with_checks(
    [HeatDiffusionClassifier(), TransductiveClassifier()],
    expected_failed_checks=lambda _: MINUS_ONE,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@both
def test_the_excepted_check_passes_once_minus_one_is_a_class(Model):
    check_classifiers_classes(Model.__name__, Model(unlabeled=None))


@pytest.mark.parametrize(
    ("options", "second", "fourth"),
    [
        ({"beta": np.inf, "gamma": 1}, [0.316738, 0.316738], [0.231189, 0.316738]),
        ({"beta": 4, "propagating": False}, [0.778801, 0.367879], [0, 0.018316]),
        ({"beta": 4, "gamma": 1}, [0.330477, 0.206105], [0.001170, 0.014767]),
        ({}, [0.334260, 0.331316], [0.129060, 0.207764]),
    ],
)
def test_four_points_on_a_line(options, second, fourth):
    model = HeatDiffusionClassifier(neighbors="knn", n_neighbors=2, scale=False, **options)
    heat = model.fit([[0], [1], [3], [7]], ["A", None, "B", None]).heat_
    assert_allclose(heat[[1, 3]], [second, fourth], atol=1e-6)


@pytest.mark.parametrize("neighbors", ["volume", "blended_volume"])
def test_a_link_is_weighted_by_the_volume_of_its_source(neighbors):
    line, options = [[0], [1], [3], [7]], {"n_neighbors": 2, "beta": 4}
    V = np.array([4, 3, 5, 10]) ** 1.821385
    V = V / V.sum() if neighbors == "volume" else V / V.sum() / 2 + 1 / 8
    plain, weighted = (
        rgml.neighbor_graph(line, neighbors=n, **options) for n in ("knn", neighbors)
    )
    assert_allclose(weighted.adjacency.toarray(), V[:, None] * plain.adjacency.toarray(), atol=1e-6)


def test_a_cold_point_copies_the_nearest_answer():
    model = HeatDiffusionClassifier(neighbors="sknn", n_neighbors=1)
    model.fit([[0], [1], [3], [7]], ["A", None, "B", None])
    assert model.cold_.tolist() == [False, False, False, True] and model.transduction_[3] == "B"


@both
@strict
@pytest.mark.parametrize("unit", [1, 1e4, 1e-170, 1e170])
@pytest.mark.parametrize("scale", [True, False])
def test_six_points_in_any_unit(Model, unit, scale):
    X = unit * np.array([[0], [1], [2], [10], [11], [12]])
    model = Model(scale=scale).fit(X, [7, -1, -1, -1, -1, 3])
    assert model.transduction_.tolist() == model.predict(1.01 * X).tolist() == [7, 7, 7, 3, 3, 3]


@both
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_large_column_does_not_swamp_the_rest(Model, container):
    rng = np.random.default_rng(0)
    truth = np.arange(200) % 2
    X = container(np.column_stack([truth, rng.uniform(0, 1e6, 200)]))
    assert_array_equal(Model().fit(X, np.where(np.arange(200) < 6, truth, -1)).transduction_, truth)


@both
@strict
@pytest.mark.parametrize("neighbors", KINDS)
def test_duplicate_points(Model, neighbors):
    X, y = np.repeat([[0, 0], [1, 1]], 20, axis=0), ([None] * 19 + ["a"] + [None] * 19 + ["b"])
    model = Model(neighbors=neighbors, n_neighbors=5).fit(X, y)
    assert model.transduction_.tolist() == ["a"] * 20 + ["b"] * 20
    assert model.predict([[0, 0], [1, 1], [0.9, 0.9]]).tolist() == ["a", "b", "b"]


@both
@strict
def test_thirty_thousand_points_and_ten_labels(Model):
    X, truth = make_moons(30_000, noise=0.05, random_state=0)
    tracemalloc.start()
    model = Model().fit(X, np.where(np.arange(30_000) < 10, truth, -1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300e6 and np.mean(model.transduction_ == truth) > 0.999


@both
@strict
@pytest.mark.parametrize("blank", [-1, None])
def test_grid_search_over_a_pipeline_tests_labelled_rows_only(Model, blank):
    X, truth = (part[25:125] for part in load_iris(return_X_y=True))
    known = np.arange(100) % 10 == 0
    y = np.where(known, truth if blank else np.array(["a", "b", "c"], object)[truth], blank)
    folds = list(LabeledKFold(2).split(X, y))
    assert sorted(np.concatenate([test for _, test in folds])) == np.flatnonzero(known).tolist()
    assert all(set(train) == set(range(100)) - set(test) for train, test in folds)
    grid = {f"{Model.__name__.lower()}__n_neighbors": [5, 10]}
    pipeline = make_pipeline(PCA(2), Model(scale=False))
    search = GridSearchCV(pipeline, grid, cv=LabeledKFold(2), error_score="raise").fit(X, y)
    assert search.best_score_ >= 0.8 and search.score(X, y) == 1


@both
@strict
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_raw_table(Model, dtype):
    colour = pd.Series(["red"] * 19 + [None] + ["blue"] * 20, dtype=dtype)
    size = np.r_[np.nan, np.linspace(0, 1, 19), np.linspace(5, 6, 20)]
    table = pd.DataFrame({"colour": colour, "size": size, "empty": np.nan, "same": "x"})
    before, y = table.copy(), pd.Series({3: "small", 30: "large"}, dtype=dtype).reindex(range(40))
    model = Model().fit(table, y)
    assert model.transduction_.tolist() == ["small"] * 20 + ["large"] * 20
    new = pd.DataFrame({"colour": ["mauve", None], "size": [0, 6], "empty": None, "same": "y"})
    assert model.predict(new).tolist() == ["small", "large"]
    assert table.equals(before)
    with pytest.raises(ValueError, match="'size' held numbers"):
        model.predict(new.assign(size="big"))


@both
@strict
def test_a_far_query_and_an_unlabelled_island_are_answered(Model):
    X = np.concatenate([np.arange(15), 100 + np.arange(15), 140 + np.arange(15)])[:, None]
    model = Model().fit(X, ["a"] + [None] * 14 + ["b"] + [None] * 29)
    assert model.transduction_.tolist() == ["a"] * 15 + ["b"] * 30
    assert model.predict([[-1e6], [1e6]]).tolist() == ["a", "b"]


@both
def test_bad_labels_are_explained(Model):
    for y, message in [([-1, 1, 1], "unlabeled="), ([None] * 3, "No row"), ([0, 1], "2 entries")]:
        with pytest.raises(ValueError, match=message):
            Model().fit(np.eye(3), y)


@pytest.mark.parametrize("name", ["HarmonicField", "SketchedAdsorption", "CorrectAndSmooth"])
def test_any_node_classifier_runs_on_a_table(name):
    X, truth = load_iris(return_X_y=True)
    inner = getattr(rgml, name)()
    model = TransductiveClassifier(inner).fit(X, np.where(np.arange(150) % 5 == 0, truth, -1))
    assert np.mean(model.transduction_ == truth) > 0.85 and not hasattr(inner, "labels_")
    assert_allclose(model.label_distributions_.sum(axis=1), 1)


@strict
@pytest.mark.parametrize("select", ["dependency", "cv"])
def test_selection_rescues_a_bad_graph_and_reports_its_choice(select):
    X, truth = rgml.datasets.spiral(200, height=0.1)
    y = np.where(np.arange(200) < 100, truth, -1)
    model = HeatDiffusionClassifier(n_neighbors=100, beta=np.inf, gamma=1, scale=False)
    poor = np.mean(model.fit(X, y).transduction_ == truth)
    assert np.mean(model.set_params(select=select).fit(X, y).transduction_ == truth) > poor + 0.15
    again = clone(model).set_params(n_neighbors=model.n_neighbors_, beta=model.beta_, select=None)
    assert_allclose(again.fit(X, y).heat_, model.heat_, atol=1e-9)


def two_clumps():
    truth = np.arange(60) // 30
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["u", "noise"])
    return table.assign(u=table["u"] + 12 * truth), truth, np.where(table.index % 5, -1, truth)


@both
@strict
@pytest.mark.parametrize("dtype", [float, object, "string"])
def test_one_odd_cell_does_not_cost_a_column(Model, dtype):
    table, truth, y = two_clumps()
    table["u"] = table["u"].astype(dtype).mask(table.index == 3, 99999 if dtype is float else "?")
    model = Model().fit(table, y)
    assert_array_equal(np.delete(model.transduction_, 3), np.delete(truth, 3))
    assert model.predict(table.assign(noise=0.1).iloc[[1, 59]]).tolist() == [0, 1]


@both
def test_labels_in_another_order_are_refused(Model):
    table, _, y = two_clumps()
    with pytest.raises(ValueError, match="different orders"):
        Model().fit(table, pd.Series(y)[::-1])
    with pytest.raises(ValueError, match="different orders"):
        Model().fit(table, y).score(table[::-1], pd.Series(y))
    with pytest.raises(TypeError, match="reindex"):
        Model().fit(table, {0: "a", 59: "b"})


def test_the_harmonic_field_is_a_prior_worth_thirty_labels():
    table, _, y = two_clumps()
    model = TransductiveClassifier().fit(table, y)
    prior = rgml.HarmonicField(class_mass="seeds").fit(model.graph_, y).proba_
    assert_allclose(model.label_distributions_, (12 * model.model_.proba_ + 30 * prior) / 42, 1e-5)


@strict
@pytest.mark.parametrize(
    "model", [HeatDiffusionClassifier(), TransductiveClassifier(rgml.HarmonicField())]
)
def test_all_copies_of_a_row_are_heard_in_a_table_sorted_by_class(model):
    X = pd.DataFrame({"sex": ["f"] * 20 + ["m"] * 80 + ["f"] * 80 + ["m"] * 20, "age": 1.0})
    y = pd.Series(["no"] * 100 + ["yes"] * 100)
    new = pd.DataFrame({"sex": ["f", "m"], "age": 1.0})
    assert_allclose(clone(model).fit(X, y).predict_proba(new), [[0.2, 0.8], [0.8, 0.2]])
    filled = clone(model).fit(X, y.where(y.index % 2 == 0)).transduction_
    assert_array_equal(filled[1::2], np.where(X["sex"] == "f", "yes", "no")[1::2])


@strict
@pytest.mark.parametrize("Model", [HeatDiffusionClassifier, rgml.C45Classifier])
@pytest.mark.parametrize(
    "column",
    [
        (days := pd.date_range("2020", periods=60)).date,
        days.to_period(),
        days.astype(str),
        ["?", *(np.arange(1, 60) / 4).astype(str)],
    ],
    ids=["dates", "periods", "dates as text", "numbers as text"],
)
def test_ordered_columns_keep_their_order(Model, column):
    X, y = pd.DataFrame({"when": column}), np.arange(60) // 30
    assert Model().fit(X[::2], y[::2]).predict(X.iloc[[5, 21, 39, 55]]).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "old, new", [(["7", "8"], [7, 8]), ([7, 8], ["7", "8"]), (["False", "True"], [False, True])]
)
def test_categories_match_however_they_are_spelt(old, new):
    model = HeatDiffusionClassifier().fit({"c": pd.Categorical(old * 15)}, ["a", "b"] * 15)
    assert model.predict({"c": new}).tolist() == ["a", "b"]


def test_a_table_that_says_nothing_is_reported():
    with pytest.warns(UserWarning, match="No column"):
        HeatDiffusionClassifier().fit({"t": [f"note {i}" for i in range(40)]}, [0, 1, -1, -1] * 10)
