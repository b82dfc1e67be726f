"""Trees, selection and kernels on the public tables: `python -m benchmarks.accuracy_trees PART`.

Each PART (j48, trees, selection, kernels) writes a CSV file beside this one. Rows are sorted by class and
every tenth makes a fold. Sizes and times are for a fit on all rows; times are processor seconds on one
thread, the best of three.
"""

import sys
import time
import timeit
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import rgml
from benchmarks import j48

NAMES = [
    "anneal",
    "breast-w",
    "credit-a",
    "credit-g",
    "diabetes",
    "glass",
    "heart-c",
    "hypothyroid",
    "ionosphere",
    "iris",
    "letter",
    "mushroom",
    "segment",
    "sick",
    "sonar",
    "soybean",
    "splice",
    "vehicle",
    "vote",
    "waveform",
    "wine",
    "zoo",
]
TREES = {
    "C4.5": {},
    "C4.5, gain": {"gain_ratio": False},
    "Gamma": {"criterion": "dependency"},
    "Gamma, pruned": {"criterion": "dependency", "prune": True},
    "random graph": {"criterion": "random_graph"},
    "random graph, gain": {"criterion": "random_graph", "gain_ratio": False},
}


def table(name):
    X, y = j48.public_table(name)
    return X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category")), y.to_numpy()


def folds(n):
    return np.arange(n) % 10 == np.arange(10)[:, None]


def ten_fold(model, X, y, columns=lambda X, y: X.columns):
    right = 0
    for test in folds(len(y)):
        kept = X[columns(X[~test], y[~test])]
        model.fit(kept[~test], y[~test])
        right += np.sum(model.predict(kept[test]) == y[test])
    return 100 * right / len(y)


def weka():
    results = j48.trial([j48.public_table(name) for name in NAMES])
    return {"table": NAMES, "nodes": results[:, 0].astype(int), "accuracy": results[:, 1]}


def trees():
    for name in NAMES:
        X, y = table(name)
        trials = {
            tree: (rgml.C45Classifier(n_jobs=1, **options), X) for tree, options in TREES.items()
        }
        peer = DecisionTreeClassifier(criterion="entropy", random_state=0)
        for tree, (model, Z) in (trials | {"scikit-learn": (peer, pd.get_dummies(X))}).items():
            accuracy, fit = ten_fold(model, Z, y), partial(model.fit, Z, y)
            seconds = min(timeit.repeat(fit, timer=time.process_time, repeat=3, number=1))
            nodes = model.tree_.node_count if model is peer else model.n_nodes_
            yield {
                "table": name,
                "tree": tree,
                "accuracy": accuracy,
                "nodes": nodes,
                "seconds": seconds,
            }


def selection():
    """C4.5 on columns that are chosen within each training fold."""
    for name in ["breast-w", "credit-a", "diabetes", "heart-c", "vote", "zoo"]:
        X, y = table(name)
        for k, search, measure in product(
            [1, 2, 3], ["greedy", "exhaustive"], ["generalized", "rough"]
        ):
            selector = rgml.DependencySelector(k, search=search, measure=measure)
            accuracy = ten_fold(
                rgml.C45Classifier(),
                X,
                y,
                lambda X, y, s=selector: s.fit(X, y).get_feature_names_out(),
            )
            yield {
                "table": name,
                "k": k,
                "search": search,
                "measure": measure,
                "accuracy": accuracy,
            }


def widths_chosen(distances, y):
    """The width of a Gaussian kernel by each rule, from the training rows' squared distances."""
    median = np.median(distances)
    kernels = {width: np.exp(-distances / width) for width in median * 2.0 ** np.arange(-7, 4)}
    scores = {
        "cross-validation": lambda K: cross_val_score(SVC(kernel="precomputed"), K, y, cv=3).mean(),
        "kernel_dependency": lambda K: rgml.kernel_dependency(K, y),
        "random_graph_entropy": lambda K: rgml.random_graph_entropy(K, y),
    }
    return {"median distance": median} | {
        rule: max(kernels, key=lambda width: score(kernels[width]))
        for rule, score in scores.items()
    }


def kernels():
    """A support vector machine, and the kernel's own vote, at widths chosen within each training fold."""
    for name in ["diabetes", "glass", "ionosphere", "iris", "sonar", "vehicle", "wine"]:
        X, y = table(name)
        y, right = pd.factorize(y)[0], []
        for test in folds(len(y)):
            Z = StandardScaler().fit(X[~test]).transform(X)
            distances = cdist(Z, Z[~test], "sqeuclidean")
            for rule, width in widths_chosen(distances[~test], y[~test]).items():
                K = np.exp(-distances / width)
                svm = SVC(kernel="precomputed").fit(K[~test], y[~test]).predict(K[test])
                vote = (K[test] @ np.eye(y.max() + 1)[y[~test]]).argmax(axis=1)
                right.append(
                    {"rule": rule, "svm": sum(svm == y[test]), "vote": sum(vote == y[test])}
                )
        for rule, counts in pd.DataFrame(right).groupby("rule", sort=False).sum().iterrows():
            yield {"table": name, "rule": rule, **100 * counts / len(y)}


if __name__ == "__main__":
    for part in sys.argv[1:]:
        parts = {"j48": weka, "trees": trees, "selection": selection, "kernels": kernels}
        results = pd.DataFrame(parts[part]())
        results.round(4).to_csv(Path(__file__).with_name(f"accuracy_trees_{part}.csv"), index=False)
