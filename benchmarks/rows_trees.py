"""Decision trees, attribute selection and the dependency measures."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.datasets import load_iris, make_classification
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.metrics import mutual_info_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, export_text

import rgml
from benchmarks import j48
from benchmarks.harness import compare, row


def numbers(n):
    return make_classification(n, 20, n_informative=10, n_classes=4, random_state=0)


def fit_against_sklearn(X, y, criterion="entropy", encoded=None):
    """Both trees learn from the first five sixths of the rows, and are checked on the rest."""
    n, Z = len(y) * 5 // 6, X if encoded is None else encoded
    ours, peer = (
        rgml.C45Classifier(criterion=criterion),
        DecisionTreeClassifier(criterion="entropy"),
    )
    fits = lambda: ours.fit(X[:n], y[:n]), lambda: peer.fit(Z[:n], y[:n])
    result = compare(*fits, against="scikit-learn", repeats=2)
    scores = ours.score(X[n:], y[n:]), peer.score(Z[n:], y[n:])
    assert scores[0] > scores[1] - 0.02
    return result | {"note": "accuracy {:.3f}, peer {:.3f}".format(*scores)}


@row(speedup=3)
def tree_entropy():
    """C4.5, 100,000 x 20, 4 classes"""
    return fit_against_sklearn(*numbers(120_000))


@row(speedup=4)
def tree_dependency():
    """Gamma tree, 100,000 x 20, 4 classes"""
    return fit_against_sklearn(*numbers(120_000), "dependency")


@row()
def tree_random_graph():
    """Random-graph tree, 20,000 x 20; the peer grows an ordinary tree"""
    return fit_against_sklearn(*numbers(24_000), "random_graph")


@row(speedup=2)
def tree_missing():
    """C4.5, 50,000 x 20 with 5% of the cells missing"""
    X, y = numbers(60_000)
    return fit_against_sklearn(
        np.where(np.random.default_rng(0).random(X.shape) < 0.05, np.nan, X), y
    )


@row()
def tree_small():
    """C4.5, iris"""
    X, y = load_iris(return_X_y=True)
    ours, peer = rgml.C45Classifier(), DecisionTreeClassifier(criterion="entropy")
    for _ in range(50):  # as in a grid search, by when the kernels are compiled
        ours.fit(X, y)
    return compare(lambda: ours.fit(X, y), lambda: peer.fit(X, y), against="scikit-learn")


@row(speedup=3)
def tree_letter():
    """C4.5, letter"""
    X, y = j48.public_table("letter")
    model, (nodes, _, seconds) = rgml.C45Classifier(), j48.trial([(X, y)], "time")[0]
    result = compare(lambda: model.fit(X, y))
    peer = {"peer": "J48", "peer_seconds": seconds, "speedup": seconds / result["seconds"]}
    return result | peer | {"note": f"{model.n_nodes_} nodes, peer {nodes:.0f}; its warm fit alone"}


@row(speedup=1)
def tree_predict():
    """Predicting 500,000 rows with a tree"""
    X, y = numbers(500_000)
    ours = rgml.C45Classifier().fit(X[:30_000], y[:30_000])
    peer = DecisionTreeClassifier(criterion="entropy").fit(X[:30_000], y[:30_000])
    return compare(lambda: ours.predict(X), lambda: peer.predict(X), against="scikit-learn")


@row(speedup=2)
def tree_many_classes():
    """C4.5, 30,000 x 20, 100 classes"""
    shape = {"n_informative": 15, "n_classes": 100, "n_clusters_per_class": 1, "class_sep": 3}
    return fit_against_sklearn(*make_classification(36_000, 20, random_state=0, **shape))


@row(memory_gb=1.5)
def tree_million():
    """C4.5, 1,000,000 x 20"""
    X, y = numbers(1_000_000)
    rgml.C45Classifier().fit(X[:5000], y[:5000])
    return compare(lambda: rgml.C45Classifier().fit(X, y), repeats=1, warm=False)


def categories(n, p=20):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 5, (n, p))).add_prefix("c")
    return X, (X["c0"] + X["c1"] + rng.integers(0, 3, n)) // 3


def text_tree(n):
    X, y = categories(n)
    X = X.astype(str)
    ours = rgml.C45Classifier()
    peer = make_pipeline(
        OneHotEncoder(sparse_output=False), DecisionTreeClassifier(criterion="entropy")
    )
    for _ in range(10):  # by when the kernels are compiled
        ours.fit(X[:500], y[:500])
    fits = lambda: ours.fit(X, y), lambda: peer.fit(X, y)
    return compare(*fits, against="scikit-learn", note="the peer needs one-hot columns")


def printout(n):
    X, y = numbers(n)
    ours = rgml.C45Classifier().fit(X, y)
    peer = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=ours.n_leaves_).fit(X, y)
    texts = ours.export_text, lambda: export_text(peer, max_depth=100)
    return compare(*texts, against="scikit-learn", note=f"{ours.n_nodes_:,} nodes each")


def rules(n):
    model = rgml.C45Classifier().fit(*numbers(n))
    return compare(model.rules, note=f"{model.n_leaves_:,} rules")


SCRIPT = """
import sys, pandas
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier, export_text
X = pandas.read_csv(sys.argv[1])
y, tree = X.pop("y"), DecisionTreeClassifier(criterion="entropy")
print(export_text(tree.fit(X, y), max_depth=100))
print(cross_val_score(tree, X, y, cv=10, n_jobs=-1 if len(y) > 999 else 1))
"""


def command(n):
    X, y = numbers(n)
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        pd.DataFrame(X[:, : 4 if n < 1000 else 20]).add_prefix("x").assign(y=y).to_csv(
            path, index=False
        )
        run = partial(subprocess.run, check=True, capture_output=True)
        ours = partial(run, [Path(sys.executable).with_name("rgml"), "tree", path, "--target", "y"])
        peer = partial(run, [sys.executable, "-c", SCRIPT, path])
        return compare(ours, peer, against="scikit-learn script", repeats=1)


def degree(n, measure, from_counts):
    X, y = categories(n, 3)
    table = X.assign(y=y)

    def peer():
        N = table.value_counts().unstack(fill_value=0).to_numpy()
        return from_counts(N, N.sum(axis=1)).sum() / n

    assert np.isclose(measure(table, list(X), "y"), peer())
    return compare(lambda: measure(table, list(X), "y"), peer, against="pandas")


def generalized(n):
    return degree(n, rgml.generalized_dependency, lambda N, sizes: (N**2).sum(axis=1) / sizes)


def rough(n):
    return degree(n, rgml.rough_dependency, lambda N, sizes: sizes[N.max(axis=1) == sizes])


def selection(n):
    X, y = categories(n)
    ours = rgml.DependencySelector(2)
    peer = SelectKBest(lambda X, y: mutual_info_classif(X, y, discrete_features=True), k=2)
    assert (ours.fit(X, y).get_support() == peer.fit(X, y).get_support()).all()
    note = "the peer scores columns one at a time"
    return compare(
        lambda: ours.fit(X, y), lambda: peer.fit(X, y), against="scikit-learn", note=note
    )


def entropy(n):
    X, y = categories(n, 3)
    table = X.assign(y=y)

    def peer():
        blocks = table.groupby(list(X)).ngroup()
        return (stats.entropy(np.bincount(y)) - mutual_info_score(blocks, y)) / np.log(2)

    assert np.isclose(rgml.conditional_entropy(table, list(X), "y"), peer())
    return compare(
        lambda: rgml.conditional_entropy(table, list(X), "y"), peer, against="scikit-learn"
    )


def attribute(n):
    rng = np.random.default_rng(0)
    x, y = rng.random(n), rng.integers(0, 3, n)

    def ours():
        return rgml.random_graph_dependency(rgml.attribute_graph(x), y)

    def peer():
        P = np.exp(-abs(x[:, None] - x) / x.std())
        return np.mean((P * (y[:, None] == y)).sum(axis=1) / P.sum(axis=1))

    assert np.isclose(ours(), peer())
    return compare(ours, peer, against="dense NumPy")


def kernel(n):
    rng = np.random.default_rng(0)
    i, y = np.arange(n).repeat(10), rng.integers(0, 10, n)
    j = (i + np.tile(np.arange(10), n) * (n // 11) + rng.integers(1, n // 11, 10 * n)) % n
    P = sparse.csr_array((rng.random(10 * n), (i, j)), shape=(n, n))

    def peer():
        votes = P @ np.eye(10)[y]
        return np.log2(
            (np.bincount(y)[y] / n + votes[np.arange(n), y]) / (1 + votes.sum(axis=1))
        ).mean()

    assert np.isclose(rgml.kernel_dependency(P, y), peer())
    return compare(lambda: rgml.kernel_dependency(P, y), peer, against="SciPy")


def rankings(n):
    s, t = np.random.default_rng(0).random((2, n))
    note = "the peer is another top-weighted measure"
    ours, peer = lambda: rgml.ranking_dependency(s, t), lambda: stats.weightedtau(s, t, rank=False)
    return compare(ours, peer, against="SciPy", note=note)


def register(compare_at, title, **sizes):
    for size, n in sizes.items():

        def run(n=n):
            return compare_at(n)

        run.__name__ = run.__qualname__ = f"dependency_{compare_at.__name__}_{size}"
        run.__doc__ = f"{title}, {n:,} rows"
        globals()[run.__name__] = row(speedup=2 if size == "large" else None)(run)


register(selection, "Selecting 2 of 20 columns", small=500, large=300_000)
register(text_tree, "C4.5 on 20 text columns", small=500, large=100_000)
register(printout, "Printing a tree", small=150, large=50_000)
register(rules, "A tree as rules", small=150, medium=50_000)
register(command, "rgml tree with ten folds, whole process", small=150, large=30_000)
register(generalized, "Generalized dependency", small=500, large=2_000_000)
register(rough, "Rough dependency", small=500, large=2_000_000)
register(entropy, "Conditional entropy", small=500, large=2_000_000)
register(
    attribute,
    "Dependency on a continuous attribute (its entropy shares the work)",
    small=150,
    large=4000,
)
register(kernel, "Dependency of labels on a 10-neighbour kernel", small=500, large=500_000)
register(rankings, "Dependency between rankings", small=100, large=500_000)
