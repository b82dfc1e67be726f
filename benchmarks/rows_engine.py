"""The harmonic field on graphs of several shapes, and the block product."""

import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import cg
from sklearn.base import clone

import rgml
from benchmarks import inputs
from benchmarks.harness import compare, loosest, measure, read_csv, relative_error, row
from rgml.solvers.runtime import parallel_map


def harmonic_against_graphlearning(A, y):
    import graphlearning

    seeds = np.flatnonzero(y >= 0)

    def ours(**options):
        return rgml.HarmonicField(**options).fit(A, y).scores_

    def peer(tol):
        return graphlearning.ssl.laplace(sparse.csr_matrix(A), tol=tol).fit(seeds, y[seeds])

    reference = ours(tol=1e-9)
    assert relative_error(ours(), reference) < 1e-6
    tol = loosest(
        [1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8], lambda t: relative_error(peer(t), reference), 1e-6
    )
    return compare(ours, lambda: peer(tol), against="GraphLearning", note=f"peer tol={tol:g}")


@row(speedup=10)
def harmonic_heavy_tailed():
    """Harmonic field, heavy-tailed graph"""
    return harmonic_against_graphlearning(*inputs.heavy_tailed())


@row(speedup=5)
def harmonic_swiss_roll():
    """Harmonic field, kNN graph of a 50,000-point swiss roll"""
    return harmonic_against_graphlearning(*inputs.swiss_roll())


@row(speedup=5)
def harmonic_grid():
    """Harmonic field, 400 x 400 grid"""
    return harmonic_against_graphlearning(*inputs.grid())


@row(speedup=5)
def harmonic_path():
    """Harmonic field, path of 30,000 nodes"""
    return harmonic_against_graphlearning(*inputs.path())


@row(memory_gb=6, slow=True)
def harmonic_50m_edges():
    """Harmonic field, 5 M nodes, 50 M edges, 10 classes"""
    A, y = inputs.heavy_tailed(n_nodes=5_000_000, n_edges=50_000_000)
    return compare(lambda: rgml.HarmonicField().fit(A, y), repeats=1, warm=False)


def citations(name):
    """A public network's largest component, undirected, with a tenth of its labels."""
    labels = read_csv(name, "labels", dtype=str).set_index("node")["label"]
    graph, y = rgml.datasets.largest_component(read_csv(name, "edges", dtype=str), labels)
    return graph.symmetric_operator.to_csr(), inputs.hide(y[graph.nodes].factorize()[0], 0.1)


@row(speedup=1)
def harmonic_karate():
    """Harmonic field, karate club"""
    y = np.full(34, -1)
    y[[0, 16, 33]] = 0, 1, 2
    return harmonic_against_graphlearning(
        nx.to_scipy_sparse_array(nx.karate_club_graph(), dtype=float), y
    )


@row(speedup=1)
def harmonic_cora():
    """Harmonic field, Cora"""
    return harmonic_against_graphlearning(*citations("cora"))


@row(speedup=1)
def harmonic_pubmed():
    """Harmonic field, PubMed"""
    return harmonic_against_graphlearning(*citations("pubmed"))


@row(speedup=2)
def harmonic_100_classes():
    """Harmonic field, 30,000 nodes, random weights, 100 classes"""
    A, y = inputs.heavy_tailed(0.02, n_nodes=30_000, n_edges=300_000, n_classes=100)
    A = sparse.triu(A, format="csr")
    A.data = np.random.default_rng(0).lognormal(size=A.nnz)
    return harmonic_against_graphlearning(A + A.T, y)


@row(speedup=2)
def harmonic_many_components():
    """Harmonic field, 2,000 separate rings of 100 nodes, 3 classes"""
    ring = inputs.chain(100) + sparse.diags_array([[1.0], [1.0]], offsets=[-99, 99])
    A = sparse.block_diag([ring] * 2000, format="csr")
    y = np.full(A.shape[0], -1)
    y[::25] = np.random.default_rng(0).integers(3, size=len(y) // 25)
    return harmonic_against_graphlearning(A, y)


@row(speedup=2)
def harmonic_star():
    """Harmonic field, star of 500,000 nodes, 2 classes"""
    n = 500_000
    A = sparse.csr_array((np.ones(n - 1), (np.zeros(n - 1, int), np.arange(1, n))), shape=(n, n))
    return harmonic_against_graphlearning(A + A.T, inputs.hide(np.arange(n) % 2))


@row(speedup=5)
def multirankwalk_heavy_tailed():
    """MultiRankWalk, heavy-tailed graph"""
    from sknetwork.classification import PageRankClassifier

    A, y = inputs.heavy_tailed()
    matrix = sparse.csr_matrix(A)
    reference = rgml.MultiRankWalk(tol=1e-9).fit(A, y).scores_.to_numpy()
    assert relative_error(rgml.MultiRankWalk().fit(A, y).scores_, reference) < 1e-6

    def error(n_iter):  # of one class's raw scores, which the peer's classifier does not expose
        from sknetwork.ranking import PageRank

        ranker = PageRank(n_iter=n_iter, tol=0)
        return relative_error(ranker.fit_predict(matrix, (y == 0) * 1.0), reference[:, 0])

    n_iter = loosest(range(10, 60, 2), error, 1e-6)
    return compare(
        lambda: rgml.MultiRankWalk().fit(A, y),
        lambda: PageRankClassifier(n_iter=n_iter, tol=0, n_jobs=-1).fit(matrix, y),
        against="scikit-network",
        note=f"peer n_iter={n_iter}",
    )


def against_scipy(model, system):
    """A model on a third of the heavy-tailed graph, against SciPy's CG on each class."""
    A, y = inputs.heavy_tailed(n_nodes=100_000, n_edges=1_000_000)
    reference = clone(model).set_params(tol=1e-9).fit(A, y).scores_

    def peer(rtol):
        M, R = system(A, A.sum(axis=1), (y[:, None] == np.arange(10)) * 1.0)
        jacobi = sparse.diags_array(1 / M.diagonal())
        return np.column_stack([cg(M, r, rtol=rtol, M=jacobi)[0] for r in R.T])

    assert relative_error(model.fit(A, y).scores_, reference) < 1e-6
    rtol = loosest([1e-4, 1e-5, 1e-6, 1e-7], lambda t: relative_error(peer(t), reference), 1e-6)
    return compare(lambda: model.fit(A, y), lambda: peer(rtol), against="SciPy CG")


@row(speedup=2)
def consistency_large():
    """Local and global consistency, 1 M edges"""

    def system(A, d, Y):
        root = sparse.diags_array(d**-0.5)
        return sparse.eye_array(len(d)) - 0.9 * (root @ A @ root), 0.1 * Y

    return against_scipy(rgml.LocalGlobalConsistency(), system)


@row(speedup=2)
def quadratic_large():
    """Quadratic propagation, 1 M edges"""

    def system(A, d, Y):
        return sparse.diags_array(Y.sum(axis=1) + d / d.mean() + 0.01) - A / d.mean(), Y

    return against_scipy(rgml.QuadraticPropagation(), system)


@row(speedup=2)
def graph_from_frame():
    """Graph from a DataFrame of 3 M edges with integer ids"""
    edges = pd.DataFrame(np.random.default_rng(0).integers(300_000, size=(3_000_000, 2)) * 7)

    def peer():
        codes, ids = pd.factorize(edges.to_numpy().T.ravel())
        return sparse.csr_array((np.ones(len(edges)), codes.reshape(2, -1)), shape=(len(ids),) * 2)

    assert rgml.Graph(edges).n_edges == peer().nnz
    return compare(lambda: rgml.Graph(edges), peer, against="pandas and SciPy")


@row(speedup=2)
def harmonic_from_networkx():
    """Harmonic field from a NetworkX graph of 200,000 edges (the peer stops at 30 sweeps)"""
    A, y = inputs.heavy_tailed(0.1, n_nodes=20_000, n_edges=200_000)
    graph = nx.Graph(A)
    nx.set_node_attributes(graph, {i: c for i, c in enumerate(y) if c >= 0}, "label")
    return compare(
        lambda: rgml.HarmonicField().fit(graph, "label"),
        lambda: nx.node_classification.harmonic_function(graph),
        against="NetworkX",
    )


@row()
def block_product():
    """The block product, heavy-tailed graph, 10 columns of float64"""
    A, _ = inputs.heavy_tailed()
    W, X = rgml.Graph(A).operator, np.random.default_rng(0).random((A.shape[0], 10))
    out, (source, target) = np.empty_like(X), np.ones((2, 2, 25_000_000))
    result = compare(lambda: W.apply(X, out=out), lambda: A @ X, against="SciPy", repeats=7)
    order = np.argsort(-np.diff(A.indptr))
    hubs_first = rgml.Graph(A[order][:, order]).operator
    reordered, _ = measure(lambda: hubs_first.apply(X, out=out), 7)
    single, half = X.astype(np.float32), out.astype(np.float32)
    narrow, _ = measure(lambda: W.apply(single, out=half), 7)
    copy, _ = measure(lambda: parallel_map(lambda i: np.copyto(target[i], source[i]), [0, 1]))
    least = 4 * A.nnz + X.nbytes + out.nbytes  # every index and every row, once
    gathered = A.nnz * X[0].nbytes  # mostly served by the caches
    rates = np.array([least, gathered]) / result["seconds"] / 1e9
    note = (
        f"streams {rates[0]:.0f} GB/s and gathers {rates[1]:.0f}, where a copy moves "
        f"{2 * source.nbytes / copy / 1e9:.0f}; {1e3 * reordered:.1f} ms with hubs first, "
        f"{1e3 * narrow:.1f} ms in float32"
    )
    return result | {"note": note}


@row()
def import_time():
    """`import rgml` in a fresh process, the interpreter's start included"""
    return compare(lambda: subprocess.run([sys.executable, "-c", "import rgml"], check=True))
