import io
import operator
import pickle
import subprocess
import sys
from pathlib import Path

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
from rgml.solvers.runtime import compiled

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


J48 = pd.read_csv(Path(__file__).parents[1] / "benchmarks" / "accuracy_trees_j48.csv")


@pytest.mark.parametrize("name, nodes, accuracy", J48.to_numpy().tolist())
def test_matches_j48_on_public_tables(name, nodes, accuracy, csv_data):
    kinds = pd.read_csv(csv_data / name / "columns.csv", dtype=str, index_col="name")["kind"]
    dtype = {**kinds.map({"numeric": "float64", "nominal": "category"}), "class": str}
    X = pd.read_csv(
        csv_data / name / "table.csv.gz", dtype=dtype, keep_default_na=False, na_values=[""]
    )
    y = X.pop("class").to_numpy()
    gap = 1e-5 if name == "glass" else 0  # J48 cannot cut between two of its refractive indices
    assert C45Classifier(gap=gap).fit(X, y).n_nodes_ == nodes
    assert ten_fold(X, y) == pytest.approx(accuracy, abs=0.1)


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
    X = pd.DataFrame({"month": pd.period_range("2020-01", periods=8, freq="M")})
    assert "month <= 2020-03" in C45Classifier().fit(X, list("aaabbbbb")).export_text()


@pytest.mark.parametrize("criterion", CRITERIA)
def test_an_id_does_not_win(criterion):
    X = pd.DataFrame({"id": list("abcdefghijkl"), "flag": [True] * 5 + [False] * 7})
    y = [1] * 6 + [0] * 6
    assert C45Classifier(criterion=criterion).fit(X, y).feature_importances_.tolist() == [0, 1]
    assert DependencySelector(1).fit(X, y).transform(X).columns.tolist() == ["flag"]


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("n_codes", [400, 20_000])
def test_many_meaningless_categories_do_not_win(criterion, n_codes):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"code": rng.integers(0, n_codes, 2000).astype(str), "age": rng.random(2000)})
    y = (X["age"] > 0.5) ^ (rng.random(2000) < 0.3)
    assert C45Classifier(criterion=criterion).fit(X, y).export_text().startswith("age <=")


@pytest.mark.parametrize("criterion", ["entropy", "dependency"])
def test_many_categories_are_scored_without_each_case(criterion):
    rng = np.random.default_rng(0)
    code = rng.integers(0, 40, 200)
    y = np.where(rng.random(200) < 0.2, rng.integers(0, 3, 200), code % 3)
    Y, others = np.eye(3)[y], (code[:, None] == code) - np.eye(200)
    p = (others @ Y + Y.mean(axis=0)) / (others.sum(axis=1, keepdims=True) + 1)
    losses = [
        -np.sum(Y * np.log2(q)) if criterion == "entropy" else np.sum((Y - q) ** 2)
        for q in (Y.mean(axis=0), p)
    ]
    X, gain = pd.DataFrame({"code": code.astype(str)}), losses[0] - losses[1]
    fits = [C45Classifier(criterion=criterion, min_gain=gain + d).fit(X, y) for d in (-1e-4, 1e-4)]
    assert [fit.depth_ for fit in fits] == [1, 0]


def test_a_tiny_table_uses_its_only_telling_column():
    X = pd.DataFrame({"colour": list("rrrgggbbb"), "age": [1, 2, 3] * 3})
    assert C45Classifier().fit(X, X["colour"]).score(X, X["colour"]) == 1


@pytest.mark.parametrize(
    "old, new",
    [
        ([True, False], [1, 0]),
        ([True, False], [1.0, 0.0]),
        ([True, False], ["True", "false"]),
        (pd.Categorical([1, 0]), [True, False]),
    ],
)
def test_booleans_match_however_they_are_spelt(old, new):
    model = C45Classifier().fit(pd.DataFrame({"on": old}).iloc[[0, 1] * 3], list("ababab"))
    assert_allclose(model.predict_proba(pd.DataFrame({"on": new})), np.eye(2))


def test_rules_find_their_columns_by_name():
    X, y = load_iris(return_X_y=True, as_frame=True)
    rule = C45Classifier().fit(X, y).rules()[0]
    for table in (X.iloc[:, ::-1], X.to_numpy()):
        assert_array_equal(rule.applies(table), y == 0)
    with pytest.raises(ValueError, match="lacks the column 'petal"):
        rule.applies(X.iloc[:, :2])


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


def test_no_layout_of_the_table_is_compiled_afresh(monkeypatch):
    monkeypatch.setattr(walking, "_steps_spent", 10**9)
    X, y = load_iris(return_X_y=True)
    model = C45Classifier().fit(X, y)
    expected, forms = model.predict(X), len(compiled(walking.walk).signatures)
    for table in (np.asfortranarray(X), X.repeat(2, axis=1)[:, ::2], pd.DataFrame(X)):
        assert_array_equal(model.predict(table), expected)
    assert len(compiled(walking.walk).signatures) == forms and X.flags.writeable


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
        ({"many_categories": 0}, [[1], [2]], [0, 1], "many_categories"),
        ({"criterion": "gini"}, [[1], [2]], [0, 1], "criterion"),
        ({"confidence": 0.9}, [[1], [2]], [0, 1], "confidence"),
    ],
)
def test_bad_input_is_named(options, X, y, message):
    with pytest.raises(ValueError, match=message):
        C45Classifier(**options).fit(X, y)


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Write the files given by keyword, and run `rgml tree` beside them."""
    monkeypatch.chdir(tmp_path)

    def run(arguments, **files):
        for name, text in (
            {"old": "colour,y\n" + "red,-1\nblue,1\n" * 10 + "red,\n"} | files
        ).items():
            (tmp_path / f"{name}.csv").write_text(text)
        return CliRunner().invoke(main, f"tree {arguments}")

    return run


def test_command_prints_and_predicts(command):
    run = command("old.csv --target y")
    assert "colour = red: -1 (10 cases)" in run.stdout and "accuracy 100.0%" in run.stdout
    assert "1 row without a class" in run.stderr
    assert "if colour = red then -1" in command("old.csv --target y --rules --folds 0").stdout
    new = "id,colour\n007,red\n008,blue\n"
    run = command("old.csv --target y --predict new.csv --plot tree.png", new=new)
    assert run.stdout.split() == [
        "id,colour,predicted,confidence",
        "007,red,-1,1.0",
        "008,blue,1,1.0",
    ]
    assert Path("tree.png").read_bytes().startswith(b"\x89PNG") and "Warning" not in run.stderr


def test_command_holds_rows_out(command):
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.random((60, 2)), columns=["a", "b"]).assign(y=rng.integers(0, 2, 60))
    arguments = "old.csv --target y --criterion dependency --predict new.csv -o out.csv"
    run = command(arguments, old=noise.to_csv(index=False), new=noise.to_csv(index=False))
    held_out = float(run.stdout.split("accuracy ")[1].split("%")[0])
    seen = float(run.stderr.split("Accuracy ")[1].split("%")[0])
    out = pd.read_csv("out.csv")
    assert (
        held_out < 65 < seen == pytest.approx(100 * (out["y"] == out["predicted"]).mean(), abs=0.1)
    )


@pytest.mark.parametrize(
    "old, options, new",
    [
        ("n,zip,y\n" + "1,01067,a\n1,80331,b\n" * 3, "y", "zip,n\n80331,1\n"),
        (
            "n,code,y\n" + "1,7,a\n1,8,b\n1,,a\n1,9,a\n" * 3,
            "y --categorical code --ignore n",
            "code,x\n8,u\n",
        ),
        ("a,1,5\nb,1,6\n" * 3, "0", "1,6\n"),
        ("a,1,5\nb,1,6\n" * 3, "0", "a,1,6\n"),
    ],
)
def test_command_matches_the_columns_of_a_second_file(command, old, options, new):
    run = command(f"old.csv --predict new.csv --probabilities --target {options}", old=old, new=new)
    result = pd.read_csv(io.StringIO(run.stdout))
    assert result["predicted"].tolist() == ["b"] and result["p_b"][0] == result["confidence"][0]


@pytest.mark.parametrize(
    "arguments, files, message",
    [
        ("--target z", {}, "no column 'z'"),
        ("--target y --ignore z", {}, "no attribute 'z'"),
        ("--target y --ignore colour", {}, "no attribute to learn from"),
        ("--target y -o out.csv", {}, "are for --predict"),
        ("--target y --predict old.csv -o old.csv", {}, "written over"),
        ("--target y --predict new.csv", {"new": "hue,n\nred,1\n"}, "new.csv lacks 'colour'"),
        ("--target y", {"old": "x,y\n1,a\n2,NA\n"}, "--unlabeled"),
        ("--target y", {"old": "x,y\n1,\n2,?\n"}, "No row"),
        ("--target y", {"old": "x,y\n" + "".join(f"1,{i}.5\n" for i in range(20))}, "measurements"),
    ],
)
def test_command_names_bad_input(command, arguments, files, message):
    run = command(f"old.csv {arguments}", **files)
    assert run.exit_code and message in run.stderr.splitlines()[-1] and not run.stdout


def test_classes_and_weights_in_another_order_are_refused():
    X, y = pd.DataFrame({"x": range(8)}), pd.Series([0] * 4 + [1] * 4)
    for call in (
        lambda: C45Classifier().fit(X[::-1], y),
        lambda: C45Classifier().fit(X, y, y[::-1] + 1),
        lambda: C45Classifier().fit(X, y).score(X[::-1], y),
    ):
        with pytest.raises(ValueError, match="different orders"):
            call()
