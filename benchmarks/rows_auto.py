"""`classify` and `evaluate`. No peer has such a model, so the yardstick is its Laplace solve."""

import pickle
import subprocess
import sys

import networkx as nx
import numpy as np
from scipy import sparse

import rgml
from benchmarks import inputs
from benchmarks.accuracy_auto import largest_component
from benchmarks.harness import compare, row


def laplace(A, y):
    import graphlearning

    return graphlearning.ssl.laplace(sparse.csr_matrix(A)).fit_predict(
        np.flatnonzero(y >= 0), y[y >= 0]
    )


def classify_against_laplace(A, y, repeats=3):
    W = A.maximum(A.T)
    return compare(
        lambda: rgml.classify(A, y),
        lambda: laplace(W, y),
        against="GraphLearning, one Laplace solve",
        note="a different and more accurate model",
        repeats=repeats,
    )


@row(speedup=0.5, memory_gb=2)
def classify_heavy_tailed():
    """classify, heavy-tailed graph"""
    return classify_against_laplace(*inputs.heavy_tailed(), repeats=1)


@row()
def classify_swiss_roll():
    """classify, kNN graph of a 50,000-point swiss roll"""
    return classify_against_laplace(*inputs.swiss_roll(), repeats=1)


@row()
def classify_karate():
    """classify, karate club"""
    A = nx.to_scipy_sparse_array(nx.karate_club_graph(), dtype=float)
    return classify_against_laplace(A, np.array([0, *[-1] * 32, 1]))


@row()
def classify_cora():
    """classify, Cora with 10% labels"""
    A, y = largest_component("cora")
    return classify_against_laplace(A, inputs.hide(y, 0.1))


@row()
def classify_cora_cold():
    """classify, Cora with 10% labels, in a new process with its imports"""
    A, y = largest_component("cora")
    load = "import pickle, sys; A, y = pickle.load(sys.stdin.buffer); "
    ours = "import rgml; rgml.classify(A, y)"
    theirs = (
        "import graphlearning; known = (y >= 0).nonzero()[0]; "
        "graphlearning.ssl.laplace(A.maximum(A.T)).fit_predict(known, y[known])"
    )
    data = pickle.dumps((sparse.csr_matrix(A), y))

    def run(script):
        return lambda: subprocess.run([sys.executable, "-c", load + script], input=data, check=True)

    return compare(run(ours), run(theirs), against="GraphLearning, one Laplace solve", repeats=1)


def evaluate_against_laplace(A, y):
    W, folds = A.maximum(A.T), np.cumsum(y >= 0) % 5
    return compare(
        lambda: rgml.evaluate(A, y, models=rgml.HarmonicField()),
        lambda: [laplace(W, np.where(folds == fold, -1, y)) for fold in range(5)],
        against="GraphLearning, five Laplace solves",
        repeats=1,
    )


@row()
def evaluate_cora():
    """evaluate the harmonic field, Cora with 10% labels"""
    A, y = largest_component("cora")
    return evaluate_against_laplace(A, inputs.hide(y, 0.1))


@row(speedup=2)
def evaluate_heavy_tailed():
    """evaluate the harmonic field, heavy-tailed graph of 60,000 nodes"""
    return evaluate_against_laplace(*inputs.heavy_tailed(n_nodes=60_000, n_edges=600_000))
