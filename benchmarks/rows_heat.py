"""Heat diffusion, graphs from points, and the classifiers of tables."""

import warnings

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import expm_multiply

import rgml
from benchmarks import inputs
from benchmarks.harness import compare, read_csv, relative_error, row


def generator(A, normalize):
    d = A.sum(axis=1)
    H = A - sparse.diags_array(d)
    return sparse.diags_array(1 / d) @ H if normalize else H


def diffusion_against_scipy(A, start, gamma, normalize):
    def ours():
        return rgml.diffuse(A, start, gamma=gamma, normalize=normalize)

    def peer():
        answers.append(expm_multiply(gamma * generator(A, normalize), start))

    answers = []
    result = compare(ours, peer, against="expm_multiply")
    assert relative_error(ours(), answers[0]) < 1e-8
    return result


def seed_columns(y):
    return (y[:, None] == np.arange(y.max() + 1)).astype(float)


@row(speedup=10)
def diffuse_heavy_tailed():
    """Heat diffusion of 10 columns, heavy-tailed graph, normalised generator"""
    A, y = inputs.heavy_tailed()
    return diffusion_against_scipy(A, seed_columns(y), 1.0, True)


@row(speedup=2)
def diffuse_hubs():
    """Heat diffusion of 10 columns, raw generator, heavy-tailed graph of 20,000 nodes"""
    A, y = inputs.heavy_tailed(n_nodes=20_000, n_edges=200_000)
    return diffusion_against_scipy(A, seed_columns(y), 0.2, False)


@row(speedup=2)
def diffuse_grid():
    """Heat diffusion of one column, 400 x 400 grid, gamma 100"""
    A, _ = inputs.grid()
    return diffusion_against_scipy(A, np.eye(1, A.shape[0], 80_200)[0], 100.0, False)


@row(speedup=1)
def diffuse_karate():
    """Heat diffusion, karate club"""
    A = nx.to_scipy_sparse_array(nx.karate_club_graph(), dtype=float)
    return diffusion_against_scipy(A, np.eye(34)[0], 1.0, False)


@row(speedup=0.5)
def heat_node_classifier():
    """HeatDiffusion, heavy-tailed graph, beside one harmonic solve"""
    A, y = inputs.heavy_tailed()
    ours, peer = rgml.HeatDiffusion(), rgml.HarmonicField()
    return compare(lambda: ours.fit(A, y), lambda: peer.fit(A, y), against="rgml's HarmonicField")


@row(speedup=1)
def heat_node_classifier_karate():
    """HeatDiffusion, karate club"""
    A = nx.to_scipy_sparse_array(nx.karate_club_graph(), dtype=float)
    return compare(
        lambda: rgml.HeatDiffusion().fit(A, {0: 0, 33: 1}),
        lambda: expm_multiply(10 * generator(A, True), np.eye(34)[:, [0, 33]]),
        against="expm_multiply",
    )


def kernel_against_scipy(A, nodes):
    def peer():
        sources = sparse.eye_array(A.shape[0], format="csc")[:, nodes].toarray()
        E = expm_multiply(generator(A, False), sources)
        E /= np.linalg.norm(E, axis=0)
        return E.T @ E

    assert relative_error(rgml.heat_kernel(A, nodes), peer()) < 1e-6
    return compare(lambda: rgml.heat_kernel(A, nodes), peer, against="expm_multiply")


@row(speedup=2)
def heat_kernel_grid():
    """Heat kernel of 128 nodes, 150 x 150 grid"""
    return kernel_against_scipy(inputs.grid(150)[0], np.arange(128))


@row(speedup=1)
def heat_kernel_karate():
    """Heat kernel, karate club"""
    A = nx.to_scipy_sparse_array(nx.karate_club_graph(), dtype=float)
    return kernel_against_scipy(A, np.arange(34))


def points(n, width, latent=None, n_classes=10):
    """Overlapping Gaussian classes in `latent` dimensions, mapped to `width`; truth and 1% labels."""
    rng, y = np.random.default_rng(0), np.arange(n) % n_classes
    X = rng.normal(size=(n, latent or width))
    X += rng.normal(size=(n_classes, latent or width))[y] * 5 / np.sqrt(latent or width)
    if latent:
        X = X @ rng.normal(size=(latent, width)) + rng.normal(scale=0.3, size=(n, width))
    return X, y, inputs.hide(y)


def table_against_spreading(ours, X, truth, y):
    from sklearn.semi_supervised import LabelSpreading

    peer = LabelSpreading(kernel="knn", n_neighbors=10, n_jobs=-1)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        result = compare(lambda: ours.fit(X, y), lambda: peer.fit(X, y), against="LabelSpreading")
    assert ours.recall_ == 1
    right = [np.mean(model.transduction_ == truth) for model in (ours, peer)]
    return result | {"note": f"accuracy {right[0]:.1%} against {right[1]:.1%}"}


@row(speedup=3)
def heat_table():
    """HeatDiffusionClassifier, 50,000 x 64, exact neighbours"""
    return table_against_spreading(rgml.HeatDiffusionClassifier(), *points(50_000, 64))


@row(speedup=2)
def transductive_table():
    """TransductiveClassifier, 50,000 x 64, exact neighbours"""
    return table_against_spreading(rgml.TransductiveClassifier(), *points(50_000, 64))


@row(speedup=2)
def heat_table_spiral():
    """HeatDiffusionClassifier, 200,000 x 3"""
    X, y = rgml.datasets.spiral(200_000)
    return table_against_spreading(rgml.HeatDiffusionClassifier(), X, y, inputs.hide(y))


def iris():
    from sklearn.datasets import load_iris

    X, y = load_iris(return_X_y=True)
    return X, y, inputs.hide(y, 0.1)


@row(speedup=1)
def heat_table_iris():
    """HeatDiffusionClassifier, iris"""
    return table_against_spreading(rgml.HeatDiffusionClassifier(), *iris())


@row(speedup=1)
def transductive_iris():
    """TransductiveClassifier, iris"""
    return table_against_spreading(rgml.TransductiveClassifier(), *iris())


def letter():
    table = read_csv("letter", "table")
    truth = table.pop(table.columns[-1]).factorize()[0]
    return table.to_numpy(float), truth, inputs.hide(truth, 0.1)


@row(speedup=2)
def heat_table_letter():
    """HeatDiffusionClassifier, letter"""
    return table_against_spreading(rgml.HeatDiffusionClassifier(), *letter())


@row(speedup=2)
def transductive_letter():
    """TransductiveClassifier, letter"""
    return table_against_spreading(rgml.TransductiveClassifier(), *letter())


def prediction_against_spreading(X, y, new):
    from sklearn.semi_supervised import LabelSpreading

    ours = rgml.HeatDiffusionClassifier().fit(X, y)
    peer = LabelSpreading(kernel="knn", n_neighbors=10, n_jobs=-1).fit(X, y)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        assert np.mean(ours.predict(new) == peer.predict(new)) > 0.7
        return compare(
            lambda: ours.predict(new), lambda: peer.predict(new), against="LabelSpreading"
        )


@row(speedup=2)
def table_predict():
    """Predicting 10,000 new rows from a fitted table of 20,000 x 64"""
    X, truth, _ = points(30_000, 64)
    return prediction_against_spreading(X[:20_000], inputs.hide(truth[:20_000], 0.1), X[20_000:])


@row(speedup=1)
def table_predict_iris():
    """Predicting new rows, iris"""
    X, _, y = iris()
    return prediction_against_spreading(X, y, X + 0.01)


@row(speedup=2)
def heat_table_selection():
    """Choosing K and beta by dependency, 500 x 3"""
    X, truth = rgml.datasets.spiral(500)
    y = inputs.hide(truth, 0.1)
    ours, peer = (rgml.HeatDiffusionClassifier(select=way) for way in ("dependency", "cv"))
    return compare(lambda: ours.fit(X, y), lambda: peer.fit(X, y), against="rgml's select='cv'")


@row(speedup=1)
def labeled_folds():
    """LabeledKFold, 1 M rows"""
    from sklearn.model_selection import StratifiedKFold

    y = inputs.hide(np.arange(1_000_000) % 10, 0.1)
    return compare(
        lambda: list(rgml.LabeledKFold().split(y, y)),
        lambda: list(StratifiedKFold(shuffle=True, random_state=0).split(y, y)),
        against="StratifiedKFold",
    )


@row(memory_gb=4, slow=True)
def heat_table_million():
    """HeatDiffusionClassifier, 1 M x 32 (near a 10-dimensional subspace), approximate neighbours"""
    X, truth, y = points(1_000_000, 32, latent=10)
    model = rgml.HeatDiffusionClassifier()
    result = compare(lambda: model.fit(X, y), repeats=1, warm=False)
    right = np.mean(model.transduction_ == truth)
    return result | {"note": f"recall {model.recall_:.1%}, accuracy {right:.1%}"}


def graph_against_scikit_learn(X, metric="euclidean"):
    from sklearn.neighbors import kneighbors_graph

    return compare(
        lambda: rgml.neighbor_graph(X, neighbors="knn", metric=metric),
        lambda: kneighbors_graph(X, 10, mode="distance", metric=metric, n_jobs=-1),
        against="kneighbors_graph",
    )


@row(speedup=2)
def knn_graph_wide():
    """Neighbour graph, 10,000 x 500"""
    return graph_against_scikit_learn(points(10_000, 500)[0])


@row(speedup=2)
def knn_graph_sparse():
    """Neighbour graph by cosine, 8,000 sparse rows of 20,000 columns"""
    X = sparse.random_array((8000, 20_000), density=0.003, format="csr", rng=0)
    return graph_against_scikit_learn(X, "cosine")


@row(speedup=1)
def knn_graph_iris():
    """Neighbour graph, iris"""
    return graph_against_scikit_learn(iris()[0])


@row(speedup=2)
def spanning_tree_points():
    """Minimum spanning tree, 10,000 x 16"""
    from scipy.cluster.hierarchy import single
    from scipy.spatial.distance import pdist

    X = points(10_000, 16)[0]
    return compare(
        lambda: rgml.neighbor_graph(X, neighbors="mst"),
        lambda: single(pdist(X)),
        against="SciPy's single linkage",
    )


@row(speedup=2)
def shortest_pairs_points():
    """SKNN graph, 10,000 x 16"""
    from scipy.spatial.distance import pdist

    X = points(10_000, 16)[0]
    return compare(
        lambda: rgml.neighbor_graph(X, neighbors="sknn"),
        lambda: np.argpartition(pdist(X), 50_000),
        against="pdist and argpartition",
    )
