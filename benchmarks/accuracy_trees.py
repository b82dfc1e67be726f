"""Trees and attribute selection on the public tables: `python -m benchmarks.accuracy_trees PART`.

Each PART (j48, trees, selection) writes a CSV file beside this one. Rows are sorted by class and every
tenth makes a fold. Sizes and times are for a fit on all rows; times are processor seconds on one thread.
"""

import sys
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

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
    "random graph": {"criterion": "random_graph"},
    "random graph, gain": {"criterion": "random_graph", "gain_ratio": False},
}


def table(name):
    X, y = j48.public_table(name)
    return X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category")), y.to_numpy()


def ten_fold(X, y, columns=lambda X, y: X.columns, **options):
    right = 0
    for test in np.arange(len(y)) % 10 == np.arange(10)[:, None]:
        kept = X[columns(X[~test], y[~test])]
        model = rgml.C45Classifier(n_jobs=1, **options).fit(kept[~test], y[~test])
        right += np.sum(model.predict(kept[test]) == y[test])
    return 100 * right / len(y)


def weka():
    results = j48.trial([j48.public_table(name) for name in NAMES])
    return {"table": NAMES, "nodes": results[:, 0].astype(int), "accuracy": results[:, 1]}


def trees():
    for name in NAMES:
        X, y = table(name)
        for tree, options in TREES.items():
            accuracy, model = ten_fold(X, y, **options), rgml.C45Classifier(n_jobs=1, **options)
            start = time.process_time()
            model.fit(X, y)
            figures = {"nodes": model.n_nodes_, "seconds": time.process_time() - start}
            yield {"table": name, "tree": tree, "accuracy": accuracy, **figures}


def selection():
    """C4.5 on columns that are chosen within each training fold."""
    for name in ["breast-w", "credit-a", "diabetes", "heart-c", "vote", "zoo"]:
        X, y = table(name)
        for k, search, measure in product(
            [1, 2, 3], ["greedy", "exhaustive"], ["generalized", "rough"]
        ):
            selector = rgml.DependencySelector(k, search=search, measure=measure)
            accuracy = ten_fold(X, y, lambda X, y, s=selector: s.fit(X, y).get_feature_names_out())
            yield {
                "table": name,
                "k": k,
                "search": search,
                "measure": measure,
                "accuracy": accuracy,
            }


if __name__ == "__main__":
    for part in sys.argv[1:]:
        results = pd.DataFrame({"j48": weka, "trees": trees, "selection": selection}[part]())
        results.round(4).to_csv(Path(__file__).with_name(f"accuracy_trees_{part}.csv"), index=False)
