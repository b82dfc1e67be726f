"""The harmonic field on graphs of several shapes, and the block product."""

import numpy as np
from scipy import sparse

import rgml
from benchmarks import inputs
from benchmarks.harness import compare, loosest, relative_error, row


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
    """Harmonic field, path of 100,000 nodes"""
    return harmonic_against_graphlearning(*inputs.path())


@row(memory_gb=6, slow=True)
def harmonic_50m_edges():
    """Harmonic field, 5 M nodes, 50 M edges, 10 classes"""
    A, y = inputs.heavy_tailed(n_nodes=5_000_000, n_edges=50_000_000)
    return compare(lambda: rgml.HarmonicField().fit(A, y), repeats=1, warm=False)
