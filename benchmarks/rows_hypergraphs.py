"""Building hypergraphs, classifying on them, segmenting them, and their structure."""

import random

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.sparse.linalg import cg, eigsh

import rgml
from benchmarks import inputs
from benchmarks.harness import compare, loosest, relative_error, row
from rgml import Hypergraph


def planted(n=50_000, m=100_000, n_classes=5, mean_size=10):
    """Hyperedges of geometric sizes, 70% of their members from one class, and the classes."""
    sizes = 1 + np.random.default_rng(0).geometric(1 / (mean_size - 1), m)
    return rgml.datasets.planted_hypergraph([n // n_classes] * n_classes, m, edge_size=sizes)


def lists_of(hypergraph):
    return list(hypergraph.to_dict().values())


def walk_matrix(H):
    """K multiplied out, as a user of SciPy would."""
    sizes = H.sum(axis=0)
    K = H @ sparse.diags_array((sizes > 1) / np.maximum(sizes - 1, 1)) @ H.T
    return K - sparse.diags_array(K.diagonal())


def igraph_of(K):
    import igraph

    upper = sparse.triu(K, 1)
    graph = igraph.Graph(K.shape[0], np.column_stack(upper.coords).tolist())
    if (upper.data != 1).any():
        graph.es["weight"] = upper.data.tolist()
    return graph


def building(edges):
    import xgi

    assert Hypergraph(edges).n_nodes == xgi.Hypergraph(edges).num_nodes
    return compare(lambda: Hypergraph(edges), lambda: xgi.Hypergraph(edges), against="XGI")


@row(speedup=10)
def hypergraph_from_lists():
    """Hypergraph from 100,000 lists"""
    return building(lists_of(planted()[0]))


@row(speedup=2)
def hypergraph_from_text_lists():
    """Hypergraph from 50,000 lists of text ids"""
    return building([[f"n{v}" for v in edge] for edge in lists_of(planted(m=50_000)[0])])


@row()
def hypergraph_from_lists_small():
    """Hypergraph from 100 lists"""
    return building(lists_of(planted(50, 100)[0]))


@row(speedup=2)
def hypergraph_from_table():
    """Hypergraph from a table of 200,000 rows and 10 text columns"""
    from sklearn.preprocessing import OneHotEncoder

    words = np.array([f"v{i}" for i in range(30)])
    table = pd.DataFrame(words[np.random.default_rng(0).integers(30, size=(200_000, 10))])
    ours, peer = lambda: Hypergraph.from_table(table), lambda: OneHotEncoder().fit_transform(table)
    assert ours().incidence.shape == peer().shape
    return compare(ours, peer, against="scikit-learn OneHotEncoder")


def consistency(hypergraph, y, share):
    import xgi

    edges = [edge for edge in lists_of(hypergraph) if len(edge) > 1]
    built, theirs = Hypergraph(edges), xgi.Hypergraph()
    theirs.add_nodes_from(built.nodes.tolist())
    theirs.add_edges_from(edges)
    seeds = rgml.datasets.sample_labels(y[built.nodes], share=share)
    Y = pd.get_dummies(seeds).reindex(built.nodes, fill_value=False).to_numpy(float)
    alpha = rgml.LocalGlobalConsistency().alpha

    def ours(**options):
        lazy = Hypergraph(built, walk="lazy")
        return rgml.LocalGlobalConsistency(**options).fit(lazy, seeds).scores_

    def system():
        L = xgi.normalized_hypergraph_laplacian(theirs)
        return (1 - alpha) * sparse.eye_array(len(Y)) + alpha * L

    def solved(M, tol):
        return np.column_stack([cg(M, (1 - alpha) * b, rtol=tol)[0] for b in Y.T])

    reference, M = ours(tol=1e-9), system()
    assert relative_error(ours(), reference) < 1e-6
    tol = loosest([1e-4, 1e-5, 1e-6, 1e-7], lambda t: relative_error(solved(M, t), reference), 1e-6)
    peer = {"against": "XGI + SciPy CG", "note": f"peer tol={tol:g}"}
    return compare(ours, lambda: solved(system(), tol), **peer)


@row(speedup=20)
def hypergraph_classification():
    """Local and global consistency, 100,000 hyperedges, 5 classes"""
    return consistency(*planted(), 0.01)


@row()
def hypergraph_classification_small():
    """Local and global consistency, 100 hyperedges"""
    return consistency(*planted(50, 100), 0.2)


@row(memory_gb=3)
def discriminative_walk_10m():
    """Discriminative walk, 10 M memberships with a hyperedge of 1 M nodes, 5 classes"""
    small, y = planted(1_000_000, 900_000)
    H = sparse.hstack([small.incidence, sparse.csr_array(np.ones((len(y), 1)))], format="csr")
    labels = inputs.hide(y)
    del small

    def ours():
        return rgml.DiscriminativeWalk().fit(Hypergraph.from_incidence(H), labels).labels_

    note = f"accuracy {(ours() == y).mean():.3f}"
    return compare(ours, note=note, repeats=1, warm=False)


def segmentation(network, K, repeats=3):
    """The peer is handed its graph ready built."""
    graph, found = igraph_of(K), {}
    weights = "weight" if graph.is_weighted() else None

    def peer():
        random.seed(0)
        found["peer"] = graph.community_multilevel(weights).membership

    result = compare(lambda: rgml.segment(network), peer, against="igraph Louvain", repeats=repeats)
    ours, theirs = (graph.modularity(g, weights) for g in (rgml.segment(network), found["peer"]))
    assert ours > theirs - 0.002, (ours, theirs)
    return result | {"note": f"modularity {ours:.4f}, peer {theirs:.4f}"}


@row(speedup=2)
def segment_hypergraph():
    """Segmentation, 30,000 hyperedges of mean size 10, 20 groups"""
    hypergraph = planted(20_000, 30_000, 20)[0]
    return segmentation(hypergraph, walk_matrix(hypergraph.incidence), 1)


@row(speedup=2)
def segment_large_hyperedges():
    """Segmentation, 3,000 nodes in 500 hyperedges of mean size 200"""
    hypergraph = planted(3000, 500, 10, 200)[0]
    return segmentation(hypergraph, walk_matrix(hypergraph.incidence), 1)


@row(speedup=2)
def segment_heavy_tailed():
    """Segmentation, heavy-tailed graph of 500,000 edges"""
    A = inputs.heavy_tailed(n_nodes=50_000, n_edges=500_000)[0]
    return segmentation(A, A, 1)


@row(speedup=2)
def segment_grid():
    """Segmentation, 300 x 300 grid"""
    A = inputs.grid(300)[0]
    return segmentation(A, A, 1)


@row()
def segment_karate():
    """Segmentation, karate club"""
    A = nx.to_scipy_sparse_array(nx.karate_club_graph(), weight=None)
    return segmentation(A, A)


def register(run, name, title, speedup):
    """Make a generated row a name of this module, so that its own process can find it."""
    run.__name__, run.__qualname__, run.__doc__ = name, name, title
    globals()[name] = row(speedup=speedup)(run)


def structure(name, title, ours, peer, against, large=(20_000, 40_000), prepare=None):
    """A small and a large row. `ours` and `peer` take a hypergraph, and their answers must agree."""
    for suffix, (n, m), target in (("_small", (50, 100), None), ("", large, 2)):

        def run(n=n, m=m):
            hypergraph = planted(n, m)[0]
            theirs = prepare(hypergraph) if prepare else hypergraph.incidence
            calls = lambda: ours(Hypergraph(hypergraph)), lambda: peer(theirs)
            assert relative_error(calls[0](), calls[1]()) < 1e-5
            return compare(*calls, against=against, repeats=3 if n < 100 else 2)

        register(run, f"hypergraph_{name}{suffix}", f"{title}, {m:,} hyperedges", target)


def as_xgi(hypergraph):
    import xgi

    theirs = xgi.Hypergraph()
    theirs.add_nodes_from(hypergraph.nodes.tolist())
    theirs.add_edges_from(lists_of(hypergraph))
    return theirs


def xgi_star(hypergraph):
    import xgi

    return xgi.to_bipartite_graph(hypergraph)


def as_cliques(hypergraph):
    return igraph_of(walk_matrix(hypergraph.incidence))


def star(H):
    return sparse.block_array([[None, H], [H.T, None]], format="csr")


def scipy_spectrum(H):
    K = walk_matrix(H)
    root = sparse.diags_array(K.sum(axis=1) ** -0.5)
    return np.sort(1 - eigsh(root @ K @ root, 5, which="LA", tol=1e-10)[0])


def scipy_conductance(H):
    K, inside = walk_matrix(H), np.arange(H.shape[0]) % 3 == 0
    return K[inside][:, ~inside].sum() / K[inside].sum()


structure(
    "subsets",
    "Subset removal",
    lambda h: h.without_subsets().n_edges,
    lambda h: len(h.edges.maximal()) - len(h.edges.duplicates() & h.edges.maximal()),
    "XGI",
    prepare=as_xgi,
)
structure(
    "components",
    "Components",
    lambda h: h.components().max() + 1,
    lambda H: connected_components(star(H), directed=False)[0],
    "SciPy",
)
structure(
    "diameter",
    "Diameter",
    Hypergraph.diameter,
    lambda graph: graph.diameter(),
    "igraph, cliques built",
    (1500, 1500),
    as_cliques,
)
structure(
    "closeness",
    "Harmonic closeness",
    lambda h: rgml.centrality(h, method="closeness"),
    lambda graph: graph.harmonic_centrality(normalized=False),
    "igraph, cliques built",
    (1500, 1500),
    as_cliques,
)
structure("spectrum", "Five eigenvalues", lambda h: rgml.spectrum(h, 5)[0], scipy_spectrum, "SciPy")
structure(
    "conductance",
    "Conductance",
    lambda h: rgml.conductance(h, np.arange(h.n_nodes) % 3 == 0),
    scipy_conductance,
    "SciPy",
)


def thirds(H):
    return np.arange(H.shape[0]) % 3


def scipy_modularity(H):
    K, S = walk_matrix(H), sparse.csr_array(np.eye(3)[thirds(H)])
    between = (S.T @ K @ S).toarray() / K.sum()
    return between.trace() - (between.sum(axis=1) ** 2).sum()


def scipy_sweep(H):
    K = walk_matrix(H)
    d = K.sum(axis=1)
    cuts, volumes = (d - 2 * sparse.tril(K).sum(axis=1)).cumsum(), d.cumsum()
    return cuts[:-1] / np.minimum(volumes, d.sum() - volumes)[:-1]


def scipy_hellinger(H):
    Y = np.eye(3)[thirds(H)]
    N, counts = H.T @ Y, Y.sum(axis=0)
    p, q = N / counts, (N.sum(axis=1, keepdims=True) - N) / (counts.sum() - counts)
    weights = ((np.sqrt(p) - np.sqrt(q)) ** 2 * (p == p.max(axis=1, keepdims=True))).max(axis=1)
    return weights + 1e-6 * weights.mean()


def scipy_cliques(H):
    K = H @ H.T
    return (K - sparse.diags_array(K.diagonal())).sum(axis=1)


structure(
    "modularity",
    "Modularity",
    lambda h: rgml.modularity(h, thirds(h.nodes)),
    scipy_modularity,
    "SciPy",
)
structure(
    "sweep",
    "Sweep",
    lambda h: rgml.sweep(h, -np.arange(float(h.n_nodes)))[:-1],
    scipy_sweep,
    "SciPy",
)
structure(
    "weights",
    "Hellinger weights",
    lambda h: rgml.hyperedge_weights(h, thirds(h.nodes)),
    scipy_hellinger,
    "SciPy",
)
structure(
    "eigenvector",
    "Eigenvector centrality",
    lambda h: rgml.centrality(h, method="eigenvector"),
    lambda H: abs(eigsh(walk_matrix(H), 1, which="LA", tol=1e-10)[1][:, 0]),
    "SciPy",
)
structure(
    "pagerank",
    "PageRank",
    rgml.centrality,
    lambda graph: graph.pagerank(weights="weight"),
    "igraph, cliques built",
    (10_000, 20_000),
    as_cliques,
)
structure(
    "distances",
    "Distances from 50 nodes",
    lambda h: h.distances(range(50)),
    lambda H: dijkstra(star(H), indices=range(50), unweighted=True)[:, : H.shape[0]] / 2,
    "SciPy",
)
structure(
    "clique_expansion",
    "Clique expansion",
    lambda h: h.clique_expansion().operator.degrees,
    scipy_cliques,
    "SciPy",
)
structure(
    "star_expansion",
    "Star expansion",
    lambda h: h.star_expansion().operator.degrees,
    lambda h: [degree for _, degree in sorted(xgi_star(h).degree)],
    "XGI",
    prepare=as_xgi,
)


@row(speedup=2)
def hypergraph_from_memberships():
    """Hypergraph from a DataFrame of 200,000 memberships"""
    import xgi

    nodes, edges = planted(10_000, 20_000)[0].incidence.tocoo().coords
    frame = pd.DataFrame({"node": nodes, "edge": edges})
    ours, peer = lambda: Hypergraph(frame), lambda: xgi.from_bipartite_pandas_dataframe(frame)
    assert ours().n_edges == peer().num_edges
    return compare(ours, peer, against="XGI")


@row(speedup=2)
def hypergraph_from_links():
    """Hypergraph of the neighbourhoods in a graph of 200,000 edges"""
    import xgi

    A = inputs.heavy_tailed(n_nodes=20_000, n_edges=200_000)[0]

    def peer():
        return xgi.from_incidence_matrix(A + sparse.eye_array(A.shape[0]))

    return compare(lambda: Hypergraph.from_links(A), peer, against="XGI")


@row(speedup=2)
def hypergraph_spectral_clustering():
    """Spectral clustering, 20,000 hyperedges"""
    from sklearn.cluster import spectral_clustering
    from sklearn.metrics import adjusted_rand_score

    hypergraph, y = planted(10_000, 20_000)

    def peer():
        K = walk_matrix(hypergraph.incidence)
        return spectral_clustering(K, n_clusters=5, eigen_solver="lobpcg", random_state=0)

    def ours():
        return rgml.spectral_clustering(Hypergraph(hypergraph), 5)

    assert adjusted_rand_score(y, ours()) >= adjusted_rand_score(y, peer()) - 0.01
    return compare(ours, peer, against="scikit-learn", repeats=1)


def on_papers(name, title, call, large, peer=None):
    """A small and a large row on generated papers. The peer, if any, must give the same labels."""
    for suffix, n in (("_small", 600), ("", large)):

        def run(n=n):
            links, words, topics = rgml.datasets.citing_papers(n)
            seeds = rgml.datasets.sample_labels(topics, share=0.2)
            views = rgml.Views([links, Hypergraph.from_incidence(words)])
            data = {"links": links, "words": words, "views": views, "seeds": seeds}
            if peer:
                same = (call(**data).labels_ == peer(**data))[links.operator.degrees > 0]
                assert same.drop(seeds.index, errors="ignore").mean() > 0.99
            other = peer and (lambda: peer(**data))
            return compare(lambda: call(**data), other, against="scikit-learn + SciPy", repeats=2)

        target = 2 if peer and not suffix else None
        register(run, name + suffix, f"{title}, {n:,} papers with links and words", target)


def regression(X, seeds):
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(C=10, max_iter=1000).fit(X[seeds.index.to_numpy()], seeds)


def content(links, words, seeds):
    """The unit rows of words, the walk, the seeds' rows and classes, and the probabilities."""
    from sklearn.preprocessing import normalize

    X, P = normalize(words), normalize(links.adjacency, "l1")
    return X, P, seeds.index.to_numpy(), np.eye(3)[seeds], regression(X, seeds).predict_proba(X)


def scipy_relaxation(links, words, seeds, **_):
    _, P, known, Y, Z = content(links, words, seeds)
    F = Z
    for _ in range(20):  # 0.5**20 is 1e-6
        F = (Z + P @ F) / 2
        F[known] = Y
    return F.argmax(axis=1)


def scipy_correct_and_smooth(links, words, seeds, **_):
    _, _, known, Y, Z = content(links, words, seeds)
    root = sparse.diags_array(links.adjacency.sum(axis=1).clip(1) ** -0.5)
    S = 0.8 * root @ links.adjacency @ root

    def smooth(R):
        F = R = 0.2 * R
        for _ in range(62):  # 0.8**62 is 1e-6
            F = R + S @ F
        return F

    E = np.zeros_like(Z)
    E[known] = Y - Z[known]
    sigma, E = abs(E).sum() / len(known), smooth(E)
    Z += sigma * E / abs(E).sum(axis=1, keepdims=True).clip(sigma / 1000)
    Z[known] = Y
    return smooth(Z).argmax(axis=1)


def scipy_iterative(links, words, seeds, **_):
    X, P, known, _, Z = content(links, words, seeds)
    y, model = Z.argmax(axis=1), None
    for _ in range(10):
        y[known] = seeds
        both = sparse.hstack([X, sparse.csr_array(P @ np.eye(3)[y] / 2)], format="csr")
        model = model or regression(both, seeds)
        y = model.predict(both)
    return y


def scipy_walk(links, words, seeds, **_):
    A, Y = links.adjacency, np.zeros((words.shape[0], 3))
    Y[seeds.index, seeds] = 1
    N, counts, sizes = words.T @ Y, Y.sum(axis=0), words.sum(axis=0)
    p, q = N / counts, (N.sum(axis=1, keepdims=True) - N) / (counts.sum() - counts)
    w = ((np.sqrt(p) - np.sqrt(q)) ** 2)[np.arange(len(N)), p.argmax(axis=1)]
    g, A = (w / (sizes - 1) / (w @ sizes))[:, None], A / A.sum()
    own = words @ g

    def times_K(X):
        return A @ X + words @ (g * (words.T @ X)) - own * X

    d, b, within = times_K(np.ones((len(Y), 1))), Y, [0]
    for _ in range(3):
        b = times_K(b) / d * (1 - Y)
        within.append(within[-1] + b)
    a, visits, home = Y / counts, 0, 0
    for _ in range(4):
        a = times_K(a / d)
        home, a = home + (a * Y).sum(axis=0), a * (1 - Y)
        visits = visits + a * within.pop()
    return (visits / home).argmax(axis=1)


def collective(model):
    return lambda links, words, seeds, **_: getattr(rgml, model)().fit(links, seeds, words)


def walking(model):
    return lambda views, seeds, **_: getattr(rgml, model)().fit(views, seeds)


def newcomers(views, seeds, words, **_):
    model = rgml.DiscriminativeWalk().fit(views, seeds)
    return rgml.NewNodePredictor(model, views).predict({1: words})


on_papers(
    "relaxation", "Relaxation labelling", collective("RelaxationLabeling"), 50_000, scipy_relaxation
)
on_papers(
    "iterative",
    "Iterative classification",
    collective("IterativeClassification"),
    50_000,
    scipy_iterative,
)
on_papers(
    "correct_and_smooth",
    "Correct and smooth",
    collective("CorrectAndSmooth"),
    50_000,
    scipy_correct_and_smooth,
)
on_papers("multiway_cut", "Multiway cut", collective("MultiwayCut"), 50_000)
on_papers("hypergraph_vote", "Hypergraph vote", walking("HypergraphVote"), 4000)
on_papers(
    "discriminative_walk", "Discriminative walk", walking("DiscriminativeWalk"), 50_000, scipy_walk
)
on_papers("new_nodes", "Fitting, then labelling as many new nodes", newcomers, 50_000)
on_papers(
    "tune_views", "Tuning two views", lambda views, seeds, **_: rgml.tune_views(views, seeds), 3000
)
