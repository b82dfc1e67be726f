"""Inputs that several benchmark rows share. Each gives a SciPy matrix and labels, -1 if hidden."""

import numpy as np
from scipy import sparse

import rgml


def hide(y, share=0.01):
    kept = rgml.datasets.sample_labels(y, share=share)
    return kept.reindex(range(len(y)), fill_value=-1).to_numpy()


def heavy_tailed(share=0.01, **sizes):
    """The heavy-tailed graph, less the few nodes outside its largest component."""
    graph, y = rgml.datasets.heavy_tailed(**sizes)
    connected = graph.operator.reachable(np.arange(len(y)) == graph.operator.degrees.argmax())
    A = graph.adjacency if connected.all() else graph.adjacency[connected][:, connected]
    return A, hide(y.to_numpy()[connected], share)


def swiss_roll(n=50_000, n_classes=10):
    """The symmetric 10-nearest-neighbour graph of a swiss roll, in bands of equal size."""
    from sklearn.datasets import make_swiss_roll
    from sklearn.neighbors import kneighbors_graph

    X, along = make_swiss_roll(n, noise=0.05, random_state=0)
    A = sparse.csr_array(kneighbors_graph(X, 10))
    A = A.maximum(A.T)
    A.sort_indices()
    return A, hide(along.argsort().argsort() * n_classes // n)


def chain(n):
    return sparse.diags_array([np.ones(n - 1)] * 2, offsets=[-1, 1], format="csr")


def path(n=30_000, n_classes=10):
    return chain(n), hide(np.arange(n) * n_classes // n)


def grid(side=400, n_classes=10):
    A = sparse.kronsum(chain(side), chain(side), format="csr")
    A.eliminate_zeros()
    return A, hide(np.arange(side**2) * n_classes // side**2)
