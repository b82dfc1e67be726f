"""Accuracy on tables with few labels. Each study writes accuracy_heat_STUDY.csv beside this file.

    python -m benchmarks.accuracy_heat [peers] [supervised] [tables] [published] [selection]

`peers`, `supervised` and `tables` run other graph libraries, classifiers that see only the labelled rows,
and rgml, on the same draws of labels. `published` repeats the two protocols of the heat diffusion papers.
`selection` compares ways to choose K and beta, and keeps their CPU times too.
"""

import sys
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier
from sklearn.svm import SVC

import rgml

PUBLISHED = ["credit-a", "ionosphere", "iris", "diabetes", "breast-w", "waveform", "wine"]
PUBLISHED += ["anneal", "heart-c", "glass"]
TABLES = [*PUBLISHED, "credit-g", "vote", "soybean", "mushroom", "zoo", "hypothyroid", "sick"]
TABLES += ["segment", "letter", "splice", "sonar", "vehicle"]


def load(name):
    data = rgml.datasets.fetch(name)
    return data.table, pd.factorize(data.labels, sort=True)[0]


def draws(y, share, n_draws):
    """Stratified draws of labels, with at least one a class; the others are -1."""
    for seed in range(n_draws):
        kept = rgml.datasets.sample_labels(y, share=share, random_state=seed)
        yield kept.reindex(range(len(y)), fill_value=-1).to_numpy()


def folds(y):
    for _, test in StratifiedKFold(10, shuffle=True, random_state=0).split(y, y):
        yield np.where(np.isin(np.arange(len(y)), test), -1, y)


def trials(methods, X, y, all_given, **keys):
    """A record for each method and draw: its accuracy on the hidden labels, and its CPU time."""
    for draw, given in enumerate(all_given):
        for method, fill in methods.items():
            start = time.process_time()
            right = 100 * np.mean((fill(X, given) == y)[given < 0])
            seconds = time.process_time() - start
            yield keys | {"method": method, "draw": draw, "accuracy": right, "seconds": seconds}


def transduce(model):
    return lambda X, y: model.fit(X, y).transduction_


def standardised(table):
    """Standardised numbers with missing cells at the mean, and a 0/1 column for each category."""
    numbers = table.select_dtypes("number").dropna(axis=1, how="all")
    parts = [np.nan_to_num(StandardScaler().fit_transform(numbers))] if numbers.shape[1] else []
    if (others := table.select_dtypes(exclude="number")).shape[1]:
        parts.append(pd.get_dummies(others.astype(object), dummy_na=True).to_numpy(float))
    return np.hstack(parts)


def peers():
    import graphlearning

    def learn(model, _, y):
        return model.fit_predict(np.flatnonzero(y >= 0), y[y >= 0])

    for name in TABLES:
        table, y = load(name)
        X = standardised(table)
        distances, indices = NearestNeighbors(n_neighbors=11).fit(X).kneighbors(X)
        # GraphLearning divides by the distance to the last neighbour, which is 0 among duplicates.
        W = graphlearning.weightmatrix.knn(None, 10, knn_data=(indices, distances + 1e-9))
        methods = {
            "LabelSpreading": transduce(LabelSpreading(kernel="knn", n_neighbors=10)),
            "Laplace": partial(learn, graphlearning.ssl.laplace(W)),
            "Poisson": partial(learn, graphlearning.ssl.poisson(W, solver="gradient_descent")),
        }
        for share in (0.02, 0.1):
            yield from trials(methods, X, y, draws(y, share, 5), data=name, share=share)


def on_labelled_rows(model):
    return lambda X, y: model.fit(X[y >= 0], y[y >= 0]).predict(X)


def supervised():
    methods = {
        "logistic regression": on_labelled_rows(LogisticRegression(max_iter=1000)),
        "random forest": on_labelled_rows(RandomForestClassifier(random_state=0)),
    }
    for name in TABLES:
        table, y = load(name)
        X = standardised(table)
        for share in (0.02, 0.1):
            yield from trials(methods, X, y, draws(y, share, 5), data=name, share=share)


def tables():
    methods = {
        "TransductiveClassifier": transduce(rgml.TransductiveClassifier()),
        "HeatDiffusionClassifier": transduce(rgml.HeatDiffusionClassifier()),
    }
    for name in TABLES:
        table, y = load(name)
        for share in (0.02, 0.1):
            yield from trials(methods, table, y, draws(y, share, 5), data=name, share=share)


def published_table(name):
    """The published sizes: numeric columns only, standardised, and the rows that have them all."""
    if name == "spiral":
        return rgml.datasets.spiral()
    table, y = load(name)
    X = table.select_dtypes("number").to_numpy(float)
    X, y = (X[:300, :21], y[:300]) if name == "waveform" else (X, y)
    kept = ~np.isnan(X).any(axis=1) | (name == "heart-c")
    X = X[:, ~np.isnan(X[kept]).any(axis=0)]
    return StandardScaler().fit_transform(X[kept]), y[kept]


def leave_one_out(weightings, X, y):
    """A vote of the labelled rows, by the weighting that does best on them, each left out in turn."""
    known = np.flatnonzero(y >= 0)
    squares = cdist(X, X[known], "sqeuclidean")
    squares[known, np.arange(len(known))] = np.inf
    Y = np.eye(y.max() + 1)[y[known]]
    guesses = [(weights @ Y).argmax(axis=1) for weights in weightings(squares)]
    return max(guesses, key=lambda guess: np.sum(guess[known] == y[known]))


def parzen_windows(squares):
    closest = squares.min(axis=1, keepdims=True)
    return (np.exp((closest - squares) / (f * closest.mean())) for f in (1, 0.3, 3, 0.1, 10))


def nearest_votes(squares):
    ranks = squares.argsort(axis=1).argsort(axis=1)
    return (ranks < k for k in (1, 3, 5, 7, 11, 15))


class MarginSVC(SVC):
    """Ranks rows by their margin, since a class with one label cannot be calibrated."""

    def predict_proba(self, X):
        margins = self.decision_function(X)
        return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins


def self_trained_svm(X, y):
    """Five rounds, each adopting the surest fifth of the unlabelled rows."""
    rounds = {"criterion": "k_best", "k_best": np.sum(y < 0) // 5 + 1, "max_iter": 5}
    return SelfTrainingClassifier(MarginSVC(), **rounds).fit(X, y).predict(X)


def consistency(X):
    """Zhou et al.'s method on the full Gaussian graph, its width and alpha chosen like Parzen's."""
    squares, kernels = cdist(X, X, "sqeuclidean") + np.diag([np.inf] * len(X)), []
    for factor in (0.3, 1, 0.1):
        G = np.exp(-squares / (factor * np.partition(squares, 9, axis=1)[:, :10].mean()))
        G *= np.outer(*[G.sum(axis=1).clip(1e-200) ** -0.5] * 2)
        for alpha in (0.9, 0.5, 0.99):
            kernels.append(np.linalg.inv(np.eye(len(X)) - alpha * G) * (1 - np.eye(len(X))))
    return lambda X, y: leave_one_out(lambda _: (K[:, y >= 0] for K in kernels), X, y)


def heat(**options):
    return transduce(rgml.HeatDiffusionClassifier(scale=False, **options))


def heat_svm(X, y):
    known = np.flatnonzero(y >= 0)
    G = rgml.heat_kernel(rgml.neighbor_graph(X), columns=known, gamma=3, normalize=True).to_numpy()
    return SVC(kernel="precomputed", C=10).fit(G[known], y[known]).predict(G)


def published():
    methods = {
        "Parzen": partial(leave_one_out, parzen_windows),
        "KNN": partial(leave_one_out, nearest_votes),
        "SVM": on_labelled_rows(SVC()),
        "self-trained SVM": self_trained_svm,
        "NHDC": heat(neighbors="knn", propagating=False),
        "KNN-HDC": heat(neighbors="knn"),
        "SKNN-HDC": heat(neighbors="sknn"),
        "MST-HDC": heat(neighbors="mst"),
        "VHDC": heat(neighbors="volume"),
        "blended VHDC": heat(neighbors="blended_volume"),
        "symmetric HDC": heat(),
    }
    few = {"balanced": heat(balanced=True), "clamped": heat(clamp=True), "heat SVM": heat_svm}
    many = {"new points": on_labelled_rows(rgml.HeatDiffusionClassifier(scale=False))}
    for name in ["spiral", *PUBLISHED]:
        X, y = published_table(name)
        methods["consistency"] = consistency(X)
        yield from trials(methods | few, X, y, draws(y, 0.1, 10), data=name, protocol="10% labels")
        yield from trials(methods | many, X, y, folds(y), data=name, protocol="ten-fold")


def selection():
    methods = {
        "defaults": heat(neighbors="knn"),
        "dependency": heat(neighbors="knn", select="dependency"),
        "cross-validation": heat(neighbors="knn", select="cv"),
    }
    for name in PUBLISHED:
        X, y = published_table(name)
        for share in (0.1, 0.3):
            yield from trials(methods, X, y, draws(y, share, 3), data=name, share=share)


STUDIES = {study.__name__: study for study in (peers, supervised, tables, published, selection)}

if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn|graphlearning")
    for study in sys.argv[1:] or STUDIES:
        results = pd.DataFrame(STUDIES[study]())
        keys = list(results.columns.drop(["draw", "accuracy", "seconds"]))
        means = results.groupby(keys, sort=False).agg(
            accuracy=("accuracy", "mean"), error=("accuracy", "sem"), seconds=("seconds", "mean")
        )
        means = means if study == "selection" else means.drop(columns="seconds")
        path = Path(__file__).with_name(f"accuracy_heat_{study}.csv")
        means.round({"accuracy": 2, "error": 2, "seconds": 4}).to_csv(path)
        print(means.groupby(keys[1:], sort=False).mean().round(2).to_string())
