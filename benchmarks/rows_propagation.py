"""Poisson learning, Adsorption and its sketch, propagation for unlike links, and local methods.

Where no library has the model, the peer is its usual iteration in SciPy, run to the same error.
"""

import warnings

import networkx as nx
import numpy as np
from scipy import sparse

import rgml
from benchmarks import inputs
from benchmarks.harness import Skip, compare, loosest, measure, relative_error, row
from rgml.propagation.adsorption import walk_chances
from rgml.propagation.compatibility import centred, fit_powers

LARGE = {"n_nodes": 50_000, "n_edges": 500_000}


def karate():
    y = np.full(34, -1)
    y[[0, 33]] = 0, 1
    return nx.to_scipy_sparse_array(nx.karate_club_graph(), weight=None, dtype=float), y


def karate_sides():
    return karate()[0], np.array(
        [c == "Officer" for _, c in nx.karate_club_graph().nodes("club")], int
    )


def poisson_against_graphlearning(A, y):
    import graphlearning

    seeds, d = np.flatnonzero(y >= 0), A.sum(axis=1)

    def ours(**options):
        return rgml.PoissonLearning(**options).fit(A, y).scores_

    def peer(tol):
        return graphlearning.ssl.poisson(sparse.csr_matrix(A), tol=tol).fit(seeds, y[seeds])

    def error(tol):
        F = peer(tol)
        return relative_error(F - d @ F / d.sum(), reference)

    reference = ours(tol=1e-8)
    assert relative_error(ours(), reference) < 1e-6
    tol = loosest([1e-4, 1e-5, 1e-6, 1e-7, 1e-8], error, 1e-6)
    return compare(ours, lambda: peer(tol), against="GraphLearning", note=f"peer tol={tol:g}")


@row(speedup=5)
def poisson_heavy_tailed():
    """Poisson learning, heavy-tailed graph"""
    return poisson_against_graphlearning(*inputs.heavy_tailed())


@row()
def poisson_swiss_roll():
    """Poisson learning, kNN graph of a 10,000-point swiss roll"""
    return poisson_against_graphlearning(*inputs.swiss_roll(10_000))


@row()
def poisson_karate():
    """Poisson learning, karate club"""
    return poisson_against_graphlearning(*karate())


def adsorption_step(A, Y):
    cont, inj, _ = walk_chances(A, Y.any(axis=1))
    P, R = sparse.diags_array(cont / A.sum(axis=1)) @ A, inj[:, None] * Y
    return lambda F: P @ F + R


def mad_step(A, Y):
    cont, inj, _ = walk_chances(A, Y.any(axis=1))
    half = sparse.diags_array(0.01 * cont) @ A
    V = half + half.T
    a = inj + V.sum(axis=1) + 0.01
    P, R = sparse.diags_array(1 / a) @ V, (inj / a)[:, None] * Y
    return lambda F: P @ F + R


def two_step_step(A, Y):
    root = sparse.diags_array(A.sum(axis=1) ** -0.5)
    S = root @ A @ root
    return lambda F: 0.9 * (S @ (S @ F)) + 0.1 * Y


def cosine_step(A, Y):
    N = sparse.diags_array((A**2).sum(axis=1) ** -0.5) @ A
    G = sparse.diags_array((N @ N.sum(axis=0)) ** -0.5) @ N
    return lambda F: 0.9 * (G @ (G.T @ F)) + 0.1 * Y


def consistency_step(A, Y):
    root = sparse.diags_array(A.sum(axis=1) ** -0.5)
    S = root @ A @ root
    return lambda F: 0.9 * (S @ F) + 0.1 * Y


def multirankwalk_step(A, Y):
    P, R = A @ sparse.diags_array(0.85 / A.sum(axis=1)), 0.15 * Y / Y.sum(axis=0)
    return lambda F: P @ F + R


def quadratic_step(A, Y):
    d = A.sum(axis=1)
    a = Y.sum(axis=1) + d / d.mean() + 0.01
    P, R = sparse.diags_array(1 / (a * d.mean())) @ A, Y / a[:, None]
    return lambda F: P @ F + R


def belief_step(A, Y):
    from scipy.sparse.linalg import eigsh

    d, N = A.sum(axis=1)[:, None], [Y, A @ Y]
    for k in range(2, 6):
        N.append(A @ N[-1] - (d - (k > 2)) * N[-2])
    Hc = centred(fit_powers(np.array([Y.T @ paths for paths in N[1:]])))
    radius = eigsh(A, 1, which="LA", tol=1e-8, return_eigenvectors=False)[0]
    Hs, E = 0.5 * Hc / (radius * np.linalg.norm(Hc, 2)), Y - Y.mean(axis=1, keepdims=True)
    return lambda F: A @ F @ Hs + E


def against_iteration(Model, make_step, A, y):
    Y = (y[:, None] == np.arange(y.max() + 1)) * 1.0
    reference = Model(tol=1e-9).fit(A, y).scores_.to_numpy()
    assert relative_error(Model().fit(A, y).scores_, reference) < 1e-6
    step, F, n_steps = make_step(A, Y), np.zeros(Y.shape), 0
    while relative_error(F, reference) > 1e-6:
        F, n_steps = step(F), n_steps + 1
        assert n_steps < 2000, "the plain iteration does not reach the same answer"

    def peer():
        step, F = make_step(A, Y), np.zeros(Y.shape)
        for _ in range(n_steps):
            F = step(F)
        return F.argmax(axis=1)

    return compare(
        lambda: Model().fit(A, y), peer, against="SciPy", note=f"{n_steps} sweeps", repeats=2
    )


def add_row(name, title, function, **targets):
    function.__name__ = function.__qualname__ = name
    function.__doc__ = title
    globals()[name] = row(**targets)(function)


for name, model, step in [
    ("adsorption", "Adsorption", adsorption_step),
    ("mad", "ModifiedAdsorption", mad_step),
    ("two_step", "TwoStepPropagation", two_step_step),
    ("cosine", "CosinePropagation", cosine_step),
    ("belief", "LinearBeliefPropagation", belief_step),
]:
    for size, shape, data, speedup in [
        ("large", "heavy-tailed graph of 50,000 nodes", lambda: inputs.heavy_tailed(**LARGE), 2),
        ("karate", "karate club", karate, None),
    ]:
        add_row(
            f"{name}_{size}",
            f"{model}, {shape}",
            lambda m=model, s=step, d=data: against_iteration(getattr(rgml, m), s, *d()),
            speedup=speedup,
        )


for name, model, step in [
    ("consistency", "LocalGlobalConsistency", consistency_step),
    ("multirankwalk", "MultiRankWalk", multirankwalk_step),
    ("quadratic", "QuadraticPropagation", quadratic_step),
]:
    add_row(
        f"{name}_karate",
        f"{model}, karate club",
        lambda m=model, s=step: against_iteration(getattr(rgml, m), s, *karate()),
    )


@row(speedup=2)
def cosine_low_rank():
    """CosinePropagation of rank 10, heavy-tailed graph of 50,000 nodes"""
    from scipy.sparse.linalg import svds

    A, y = inputs.heavy_tailed(**LARGE)

    def ours():
        return rgml.CosinePropagation(rank=10).fit(A, y).scores_

    def peer():
        Y, N = y[:, None] == np.arange(10), sparse.diags_array((A**2).sum(axis=1) ** -0.5) @ A
        U, root, _ = svds(sparse.diags_array((N @ N.sum(axis=0)) ** -0.5) @ N, 10, tol=1e-3, rng=0)
        return 0.1 * (Y + U * (0.9 * root**2 / (1 - 0.9 * root**2)) @ (U.T @ Y))

    assert relative_error(ours(), peer()) < 1e-6
    return compare(ours, peer, against="SciPy")


@row(speedup=2)
def two_step_grid():
    """TwoStepPropagation, 300 x 300 grid"""
    return against_iteration(rgml.TwoStepPropagation, two_step_step, *inputs.grid(300))


@row()
def sketch_karate():
    """SketchedAdsorption, each member's three nearest in the karate club"""
    A, names = karate()[0], np.arange(34)

    def peer():
        step, F = mad_step(A, np.eye(34)), np.zeros((34, 34))
        for _ in range(10):
            F = step(F)
        return np.argsort(-F)[:, :3]

    return compare(
        lambda: rgml.SketchedAdsorption().fit(A, names).top_labels(3), peer, against="SciPy"
    )


@row(memory_gb=3, slow=True)
def sketch_100k_labels():
    """SketchedAdsorption, 100,000 labels on 100,000 nodes, and each node's top 5"""
    graph, _ = rgml.datasets.heavy_tailed(100_000, 500_000)
    names = np.arange(100_000)
    rgml.SketchedAdsorption().fit(inputs.chain(5000), names[:5000]).top_labels(5)  # compiles
    return compare(
        lambda: rgml.SketchedAdsorption().fit(graph, names).top_labels(5), repeats=1, warm=False
    )


@row()
def sketch_mathoverflow():
    """SketchedAdsorption with a third as many cells as labels, MathOverflow"""
    from benchmarks.accuracy_propagation import mathoverflow

    warnings.filterwarnings("ignore", "No label can reach")
    try:
        graph, seeds, _ = mathoverflow()
    except rgml.datasets.DataUnavailable as error:
        raise Skip(str(error)) from None
    sketch = rgml.SketchedAdsorption(width=seeds.nunique() // 12, depth=4)

    def exact():
        vars(sketch).pop("_sketches", None)
        return rgml.ModifiedAdsorption().fit(graph, seeds)

    result = compare(lambda: sketch.fit(graph, seeds), exact, against="exact MAD", repeats=1)
    return result | {"note": f"exact MAD takes {result['peer_memory_gb']:.2f} GB"}


def networkit_graph(A):
    import networkit

    upper, graph = sparse.triu(A).tocoo(), networkit.Graph(A.shape[0])
    graph.addEdges((upper.row.astype(np.uint64), upper.col.astype(np.uint64)))
    return graph


def push_against_networkit(A, n_starts, cluster=False):
    """Both graphs are built beforehand, and both sides meet the same bound, eps times the degree."""
    from networkit import scd

    graph, theirs, d = rgml.Graph(A), networkit_graph(A), A.sum(axis=1)
    starts = np.random.default_rng(0).choice(A.shape[0], n_starts).tolist()
    lazy = (1 - 0.85) / (1 + 0.85)
    push, nibble = (
        scd.ApproximatePageRank(theirs, lazy, 1e-6),
        scd.PageRankNibble(theirs, lazy, 1e-6),
    )
    exact = rgml.pagerank(graph, teleport={starts[0]: 1}).to_numpy()
    for found in (rgml.local_pagerank(graph, starts[0]).items(), push.run(starts[0])):
        error = exact.copy()
        for node, score in found:
            error[node] -= score
        assert (abs(error) <= 1e-6 * d + 1e-8).all()

    def peer():
        if cluster:
            return [nibble.expandOneCommunity(start) for start in starts]
        return [scd.ApproximatePageRank(theirs, lazy, 1e-6).run(start) for start in starts]

    ours = rgml.local_cluster if cluster else rgml.local_pagerank
    return compare(lambda: [ours(graph, start) for start in starts], peer, against="NetworKit")


@row(speedup=1)
def local_push_heavy_tailed():
    """Local push from 10 nodes, heavy-tailed graph"""
    return push_against_networkit(inputs.heavy_tailed()[0], 10)


@row(speedup=1)
def local_push_grid():
    """Local push from 10 nodes, 400 x 400 grid"""
    return push_against_networkit(inputs.grid()[0], 10)


@row(speedup=1)
def local_cluster_heavy_tailed():
    """Local cluster around 10 nodes, heavy-tailed graph"""
    return push_against_networkit(inputs.heavy_tailed()[0], 10, cluster=True)


@row()
def local_push_karate():
    """Local push, karate club"""
    return push_against_networkit(karate()[0], 1)


@row()
def local_cluster_karate():
    """Local cluster, karate club"""
    return push_against_networkit(karate()[0], 1, cluster=True)


@row()
def local_cluster_scaling():
    """Local cluster on a grid of 4 M nodes, against one of 10,000"""

    def cluster(side):
        graph = rgml.Graph(sparse.kronsum(inputs.chain(side), inputs.chain(side), format="csr"))
        return lambda: rgml.local_cluster(graph, side * (side + 1) // 2)

    small = measure(cluster(100))[0]
    result = compare(cluster(2000))
    return result | {
        "note": f"{result['seconds'] / small:.2f} times as long on 400 times the nodes"
    }


def clustering_against_scipy(A, y):
    from sklearn.cluster import KMeans
    from sklearn.metrics import adjusted_rand_score

    k = len(np.unique(y))

    def ours():
        return rgml.power_iteration_clustering(A, k)

    def peer():
        P, V = (
            sparse.diags_array(1 / A.sum(axis=1)) @ A,
            np.random.default_rng(0).random((len(y), max(4, k))),
        )
        speed, change = np.inf, np.inf
        while change > 1e-5 / len(y):
            new = P @ V
            new /= new.sum(axis=0)
            change, speed, V = abs(abs(new - V) - speed).max(), abs(new - V), new
        V = V.clip(*np.percentile(V, [5, 95], axis=0))
        return KMeans(k, n_init=10, random_state=0).fit_predict(
            (V - V.mean(axis=0)) / V.std(axis=0)
        )

    note = "adjusted Rand index {:.3f}, peer {:.3f}".format(
        *(adjusted_rand_score(y, f()) for f in (ours, peer))
    )
    return compare(ours, peer, against="SciPy and scikit-learn", note=note)


def all_labels():
    return inputs.heavy_tailed(share=1.0, **LARGE)


@row(speedup=2)
def power_iteration_large():
    """Power iteration clustering, heavy-tailed graph of 50,000 nodes"""
    return clustering_against_scipy(*all_labels())


@row()
def power_iteration_karate():
    """Power iteration clustering, karate club"""
    return clustering_against_scipy(*karate_sides())


def seeds_against_igraph(A, y):
    import igraph

    graph, theirs = rgml.Graph(A), igraph.Graph(np.transpose(sparse.triu(A).nonzero()).tolist())

    def peer():
        order = np.argsort(-np.array(theirs.pagerank()), kind="stable")
        return order[: 1 + np.unique(y[order], return_index=True)[1].max()]

    assert list(rgml.select_seeds(graph, y, 1)) == list(peer())
    return compare(lambda: rgml.select_seeds(graph, y, 1), peer, against="igraph")


def mixing_against_igraph(A, y):
    import igraph

    graph, theirs = rgml.Graph(A), igraph.Graph(np.transpose(sparse.triu(A).nonzero()).tolist())
    ours, peer = (
        lambda: rgml.metrics.mixing_summary(graph, y),
        lambda: theirs.assortativity_nominal(y.tolist()),
    )
    assert abs(ours().assortativity - peer()) < 1e-9
    return compare(ours, peer, against="igraph", note="the peer gives the coefficient alone")


for name, title, against, speedup in [
    ("select_seeds", "Seeds in PageRank order", seeds_against_igraph, 2),
    ("mixing", "Mixing summary", mixing_against_igraph, None),
]:
    add_row(
        f"{name}_large",
        f"{title}, heavy-tailed graph of 50,000 nodes, already built",
        lambda f=against: f(*all_labels()),
        speedup=speedup,
    )
    add_row(f"{name}_karate", f"{title}, karate club", lambda f=against: f(*karate_sides()))


def measures_against_scipy(n, n_classes):
    from scipy.stats import rankdata

    rng = np.random.default_rng(0)
    F, y = rng.random((n, n_classes)), rng.integers(n_classes, size=n)

    def ours():
        return rgml.metrics.mean_reciprocal_rank(y, F), rgml.metrics.break_even_point(y, F)

    def peer():
        along, down = (rankdata(-F, axis=axis)[np.arange(len(y)), y] for axis in (1, 0))
        return (1 / along).mean(), np.mean(
            np.bincount(y, down <= np.bincount(y)[y]) / np.bincount(y)
        )

    assert relative_error(ours(), peer()) < 1e-9
    return compare(ours, peer, against="SciPy")


@row(speedup=2)
def retrieval_measures_large():
    """Reciprocal rank and break-even point, 20,000 nodes by 100 classes"""
    return measures_against_scipy(20_000, 100)


@row()
def retrieval_measures_tiny():
    """Reciprocal rank and break-even point, 34 nodes by 2 classes"""
    return measures_against_scipy(34, 2)
