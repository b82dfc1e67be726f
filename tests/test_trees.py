import operator
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer, load_iris, load_wine, make_classification
from sklearn.utils.estimator_checks import check_estimator

from rgml import C45Classifier, DependencySelector
from rgml.cli.main import main
from rgml.dependency import tree as walking

CRITERIA = ["entropy", "dependency", "random_graph"]


def messy(seed, n=80):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"a": rng.choice(list("pqr"), n), "b": rng.normal(size=n), "c": rng.integers(0, 6, n)}
    )
    y = np.where(
        rng.random(n) < 0.2, rng.integers(0, 3, n), (X["a"] == "p") * 1 + (abs(X["b"]) > 0.6)
    )
    return X.mask(rng.random(X.shape) < 0.1 * (seed % 3)), y


def ten_fold(X, y, **options):
    fold = np.argsort(y, kind="stable").argsort() % 10
    fits = [C45Classifier(**options).fit(X[fold != k], y[fold != k]) for k in range(10)]
    return (
        100
        * sum(np.sum(f.predict(X[fold == k]) == y[fold == k]) for k, f in enumerate(fits))
        / len(y)
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator", [*(C45Classifier(criterion=c) for c in CRITERIA), DependencySelector(1)], ids=repr
)
def test_scikit_learn_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize(
    "load, accuracy, nodes",
    [(load_iris, 94.0, 9), (load_wine, 93.26, 9), (load_breast_cancer, 94.55, 25)],
)
def test_matches_j48_on_bundled_tables(load, accuracy, nodes):
    X, y = load(return_X_y=True)
    assert C45Classifier().fit(X, y).n_nodes_ == nodes
    assert ten_fold(X, y) == pytest.approx(accuracy, abs=0.01)


@pytest.mark.parametrize("dtype", [object, "str", "string", "category"])
def test_text_columns_fit_as_they_are(dtype):
    X = pd.DataFrame(
        {"colour": pd.Series(["red"] * 6 + ["blue"] * 2, dtype=dtype), "age": [1, np.nan] * 4}
    )
    model = C45Classifier().fit(X, ["stop"] * 6 + ["go"] * 2)
    assert model.export_text() == "colour = blue: go (2 cases)\ncolour = red: stop (6 cases)"
    new = pd.DataFrame({"colour": ["mauve", None], "age": [1, pd.NA]})
    assert_allclose(model.predict_proba(new), [[0.25, 0.75]] * 2)
    assert model.predict(new).tolist() == ["stop", "stop"]


@pytest.mark.parametrize(
    "x", [[0.001, 0.002, 0.003, 0.004], 1 + np.arange(4) * 2.0**-52, [-1e308, 0, 1e308, 1.7e308]]
)
def test_printed_thresholds_are_exact(x):
    model = C45Classifier().fit(np.c_[x], [0, 0, 1, 1])
    assert float(model.export_text().split()[2].rstrip(":")) == x[1]
    assert model.predict(np.c_[x]).tolist() == [0, 0, 1, 1]


def test_dates_are_ordered():
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=8, tz="UTC")})
    assert "day <= 2020-01-03" in C45Classifier().fit(X, list("aaabbbbb")).export_text()


@pytest.mark.parametrize("criterion", CRITERIA)
def test_an_id_does_not_win(criterion):
    X = pd.DataFrame({"id": list("abcdefghijkl"), "flag": [True] * 5 + [False] * 7})
    y = [1] * 6 + [0] * 6
    assert C45Classifier(criterion=criterion).fit(X, y).feature_importances_.tolist() == [0, 1]
    assert DependencySelector(1).fit(X, y).transform(X).columns.tolist() == ["flag"]


def test_a_constant_column_gains_nothing():
    X, y = pd.DataFrame({"number": np.ones(20_000), "text": "same"}), np.arange(20_000) < 20
    model = C45Classifier(prune=False, mdl=False).fit(X, y)
    assert model.n_nodes_ == 1 and not model.feature_importances_.any()


def test_integer_classes_are_classes_and_no_file_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    y = np.repeat([-1, 0, 2], 10)
    assert_array_equal(C45Classifier().fit(np.c_[:30], y).predict(np.c_[:30]), y)
    assert not list(tmp_path.iterdir())


@given(st.integers(0, 999), st.sampled_from(CRITERIA))
def test_rules_reproduce_predictions(seed, criterion):
    model, new = C45Classifier(criterion=criterion).fit(*messy(seed)), messy(seed + 1)[0]
    blend = sum(rule.applies(new)[:, None] * rule.probabilities for rule in model.rules())
    assert_allclose(blend, model.predict_proba(new), atol=1e-12)
    assert model.n_nodes_ == 1 or len({rule.label for rule in model.rules()}) > 1

    complete, compare = new.dropna(), {"<=": operator.le, ">": operator.gt, "=": operator.eq}
    printed, path = np.zeros(len(complete), int), [True]
    for line in model.export_text().splitlines() if model.n_nodes_ > 1 else []:
        name, sign, value, *verdict = line.replace("|", "").replace(":", "").split()
        holds = compare[sign](complete[name], value if sign == "=" else float(value))
        path[line.count("|") + 1 :] = [path[line.count("|")] & holds]
        if verdict:
            printed[path[-1]] = int(verdict[0])
    assert model.n_nodes_ == 1 or (printed == model.predict(complete)).all()


@given(st.integers(0, 999), st.sampled_from(CRITERIA), st.sampled_from([1e-200, 0.1, 1e200]))
def test_weights_are_copies_and_units_do_not_matter(seed, criterion, unit):
    X, y = messy(seed)
    w = np.random.default_rng(seed).integers(0, 4, len(y))
    copies = np.arange(len(y)).repeat(w)
    model = C45Classifier(criterion=criterion)
    expected = model.fit(X.iloc[copies], y[copies]).predict_proba(X)
    X = X.assign(b=X["b"] * unit, c=X["c"] * unit)
    assert_allclose(model.fit(X, y, w).predict_proba(X), expected, atol=1e-9)


def test_weights_that_sum_to_one_still_grow_a_tree():
    X, y = load_iris(return_X_y=True)
    assert C45Classifier().fit(X, y, np.full(150, 1 / 150)).n_nodes_ == 9


def test_a_deep_tree_needs_no_recursion():
    x = np.arange(1200 * 25)
    model = C45Classifier(mdl=False).fit(x[:, None], x // 25 % 2)
    model = pickle.loads(pickle.dumps(model))
    assert model.depth_ > 1100 and len(model.rules()) == 1200 and model.export_text()
    assert model.score(x[:, None], x // 25 % 2) == 1
    assert_allclose(model.predict_proba([[np.nan]]), 0.5)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_compiling_changes_no_bit(criterion, monkeypatch):
    trees = []
    for spent in (-(10**9), 10**9):
        monkeypatch.setattr(walking, "_steps_spent", spent)
        trees.append(C45Classifier(criterion=criterion).fit(*messy(1, 200)).tree_)
    assert_array_equal(trees[0].counts, trees[1].counts)


def test_threads_change_no_bit_and_gaps_lose_no_weight():
    X, y = make_classification(20_000, 8, n_informative=5, random_state=0)
    X[np.random.default_rng(0).random(X.shape) < 0.15] = np.nan
    one, two = (C45Classifier(n_jobs=n, max_depth=12).fit(X, y).tree_ for n in (1, 2))
    assert_array_equal(one.counts, two.counts)
    assert_allclose(one.counts[one.feature < 0].sum(axis=0), np.bincount(y))


def test_a_small_table_loads_no_compiler():
    script = """
import sys, rgml, sklearn.datasets
X, y = sklearn.datasets.load_iris(return_X_y=True)
for criterion in ("entropy", "dependency", "random_graph"):
    rgml.C45Classifier(criterion=criterion).fit(X, y).predict(X)
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "options, X, y, message",
    [
        ({}, [[1], [np.inf]], [0, 1], "'x0' is infinite in row 1"),
        ({}, [[1], [2]], ["a", None], "row 1 is missing"),
        ({}, [[1], [2]], [0.5, 1.2], "continuous"),
        ({"criterion": "gini"}, [[1], [2]], [0, 1], "criterion"),
        ({"confidence": 0.9}, [[1], [2]], [0, 1], "confidence"),
    ],
)
def test_bad_input_is_named(options, X, y, message):
    with pytest.raises(ValueError, match=message):
        C45Classifier(**options).fit(X, y)


def test_command_prints_and_predicts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.csv").write_text("colour,y\n" + "red,-1\nblue,1\n" * 10 + "red,\n")
    (tmp_path / "new.csv").write_text("id,colour\n007,red\n008,blue\n")
    run = CliRunner().invoke(main, "tree old.csv --target y")
    assert "colour = red: -1 (10 cases)" in run.stdout and "accuracy 100.0%" in run.stdout
    run = CliRunner().invoke(main, "tree old.csv --target y --predict new.csv --plot tree.png")
    assert run.stdout.split()[1].startswith("007,red,-1,") and (tmp_path / "tree.png").exists()
