"""Rankings, predicted crawls, similarities and the measures that compare rankings."""

import networkx as nx
import numpy as np
from scipy import sparse, stats
from scipy.sparse.linalg import LinearOperator, expm_multiply

import rgml
from benchmarks import inputs
from benchmarks.harness import compare, read_csv, row

KARATE = nx.Graph(nx.karate_club_graph().edges)


def karate():
    return nx.to_scipy_sparse_array(KARATE, range(34), dtype=float)


def cnr():
    ends = read_csv("cnr-2000", "edges", dtype=np.int32).to_numpy().T
    return sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), (325_557, 325_557))


def web(n=300_000):
    return rgml.datasets.web_like(n).adjacency


def as_igraph(A, directed=True):
    import igraph

    graph = igraph.Graph(A.shape[0], directed=directed)
    graph.add_edges(np.column_stack((A if directed else sparse.triu(A)).nonzero()))
    return graph


def against_igraph(ours, peer):
    error = abs(np.asarray(ours()) - np.transpose(peer())).sum(axis=0).max()
    assert error < 1e-8
    return compare(ours, peer, against="igraph, already built", note=f"{error:.0e} apart (L1)")


def pagerank_against_igraph(A, directed=True):
    return against_igraph(lambda: rgml.pagerank(A), as_igraph(A, directed).pagerank)


@row(speedup=2)
def pagerank_web():
    """PageRank, cnr-2000 (3.2 M links)"""
    return pagerank_against_igraph(cnr())


@row(speedup=2)
def pagerank_generated_web():
    """PageRank, generated web of 10 M links"""
    return pagerank_against_igraph(web(1_230_000))


@row(speedup=2)
def pagerank_social():
    """PageRank, directed heavy-tailed graph of 10 M links, half of them returned"""
    A = rgml.datasets.heavy_tailed(800_000, 10_000_000)[0].adjacency.copy()
    A.data = 1.0 * (np.random.default_rng(0).random(A.nnz) < 0.5)
    A.eliminate_zeros()
    return pagerank_against_igraph(A)


@row(speedup=2)
def pagerank_undirected():
    """PageRank, heavy-tailed graph"""
    return pagerank_against_igraph(inputs.heavy_tailed()[0].sign(), directed=False)


@row(speedup=2)
def pagerank_grid():
    """PageRank, 700 x 700 grid"""
    return pagerank_against_igraph(inputs.grid(700)[0], directed=False)


@row(speedup=2)
def pagerank_weighted():
    """PageRank, generated web of 300,000 pages with weights"""
    A = web()
    graph = as_igraph(A)
    A.data = np.random.default_rng(0).lognormal(size=A.nnz)
    graph.es["weight"] = A.data.tolist()
    return against_igraph(lambda: rgml.pagerank(A), lambda: graph.pagerank(weights="weight"))


@row(speedup=2)
def pagerank_personalised():
    """Eight personalised PageRanks, generated web of 300,000 pages"""
    A = web()
    graph, homes = as_igraph(A), {k: list(range(k, 300_000, 3000)) for k in range(8)}
    return against_igraph(
        lambda: rgml.pagerank(A, teleport=homes),
        lambda: [graph.personalized_pagerank(reset_vertices=pages) for pages in homes.values()],
    )


@row(speedup=1)
def pagerank_karate():
    """PageRank, karate club"""
    return pagerank_against_igraph(karate(), directed=False)


def trustrank_against_igraph(A, trusted):
    graph = as_igraph(A)
    return against_igraph(
        lambda: rgml.trustrank(A, trusted),
        lambda: graph.personalized_pagerank(reset_vertices=trusted),
    )


@row(speedup=2)
def trustrank_web():
    """TrustRank from 100 pages, cnr-2000"""
    return trustrank_against_igraph(cnr(), list(range(0, 325_557, 3256)))


@row(speedup=1)
def trustrank_karate():
    """TrustRank, karate club"""
    return trustrank_against_igraph(karate(), [0])


@row(speedup=2)
def trust_candidates_web():
    """The ten best candidates for trust, cnr-2000"""
    A = cnr()
    reverse = as_igraph(A.T)

    def peer():
        return np.sort(reverse.pagerank())[:-11:-1]

    return against_igraph(lambda: rgml.trust_candidates(A), peer)


def surfer_heat_by_scipy(A, start):
    """`exp(G^T - I) start`, with the jumps kept as a term of rank one."""
    n, d = A.shape[0], A.sum(axis=1)
    M = sparse.diags_array(0.85 / np.maximum(d, 1)) @ A
    leave = (1 - 0.85 * (d > 0)) / n
    R = LinearOperator(
        (n, n),
        lambda x: M.T @ x + leave @ x - x,
        lambda x: M @ x.ravel() + leave * x.sum() - x.ravel(),
        dtype=float,
    )
    return expm_multiply(R, start, traceA=M.trace() + leave.sum() - n)


def diffusion_against_scipy(A, trusted):
    def ours():
        return rgml.diffusion_rank(A, trusted)

    def peer():
        return surfer_heat_by_scipy(A, np.bincount(trusted, minlength=A.shape[0]) / len(trusted))

    assert abs(ours() - peer()).sum() < 1e-8
    return compare(ours, peer, against="expm_multiply")


@row(speedup=5)
def diffusion_rank_web():
    """DiffusionRank from 100 pages, cnr-2000"""
    return diffusion_against_scipy(cnr(), list(range(0, 325_557, 3256)))


@row(speedup=1)
def diffusion_rank_karate():
    """DiffusionRank, karate club"""
    return diffusion_against_scipy(karate(), [0])


@row(speedup=2)
def group_heat_web():
    """Heat from one group of 1,000 pages to another, generated web of 300,000 pages"""
    A, sources, targets = web(), range(1000), range(1000, 2000)

    def peer():
        return surfer_heat_by_scipy(A, 1.0 * (np.arange(A.shape[0]) < 1000))[targets].sum()

    assert np.isclose(rgml.group_heat(A, sources, targets), peer(), rtol=1e-8)
    return compare(lambda: rgml.group_heat(A, sources, targets), peer, against="expm_multiply")


def walk_heat_by_scipy(A, start, gamma):
    R = A @ sparse.diags_array(1 / A.sum(axis=1)) - sparse.eye_array(A.shape[0])
    return expm_multiply(gamma * R, start)


@row(speedup=2)
def link_communities_heavy_tailed():
    """Ten communities by heat from seeds, heavy-tailed graph"""
    A, y = inputs.heavy_tailed()
    seeds, Y = {c: y == c for c in range(10)}, y[:, None] == np.arange(10)

    def peer():
        return walk_heat_by_scipy(A, Y / Y.sum(axis=0), 1.0).argmax(axis=1)

    assert (rgml.link_communities(A, seeds) == peer()).mean() > 0.999
    return compare(lambda: rgml.link_communities(A, seeds), peer, against="expm_multiply")


@row(speedup=1)
def heat_cut_karate():
    """A cut by heat, karate club"""
    A, start = karate(), np.eye(34)[0] - np.eye(34)[33]

    def peer():
        return np.sign(expm_multiply(A - sparse.diags_array(A.sum(axis=1)), start))

    assert (rgml.heat_cut(A, 0, 33) == peer()).all()
    return compare(lambda: rgml.heat_cut(A, 0, 33), peer, against="expm_multiply")


@row(speedup=2)
def heat_community_heavy_tailed():
    """One community by heat and a sweep, heavy-tailed graph"""
    A = inputs.heavy_tailed()[0]

    def peer():
        d = A.sum(axis=1)
        warmth = walk_heat_by_scipy(A, np.eye(1, len(d))[0], 5.0) / d
        order = np.argsort(-warmth)[: np.count_nonzero(warmth > 1 / d.sum())]
        order = order[d[order].cumsum() <= d.sum() / 2]
        inside = sparse.tril(A[order][:, order]).sum(axis=1).cumsum()
        return order[: (inside / d[order].cumsum()).argmax() + 1]

    assert abs(len(rgml.heat_community(A, 0)) / len(peer()) - 1) < 0.01
    return compare(lambda: rgml.heat_community(A, 0), peer, against="expm_multiply and a sweep")


def large_crawl(n=607_170, m=502_610):
    """The first `m` visits to a generated web, cut to `n` pages found, with about 5 M links."""
    whole = rgml.datasets.crawl(rgml.datasets.web_like(800_000, mean_links=12.7), 0)[0].adjacency
    seen = whole[:m, :n]
    seen.resize((n, n))
    return seen, np.arange(m)


def prediction_against_pagerank(A, visited, method):
    return compare(
        lambda: rgml.pagerank(rgml.predict_crawl(A, visited, method=method)),
        lambda: rgml.pagerank(A),
        against="rgml's plain PageRank",
        note=f"{A.nnz:,} links",
    )


@row(speedup=1 / 3, memory_gb=1)
def predict_crawl_indegree():
    """Predict by in-degree and rank, 607,170 pages found and 502,610 visited"""
    return prediction_against_pagerank(*large_crawl(), "indegree")


@row(speedup=1 / 10, memory_gb=1)
def predict_crawl_local():
    """Predict locally and rank, 607,170 pages found and 502,610 visited"""
    return prediction_against_pagerank(*large_crawl(), "local")


@row()
def predict_crawl_small():
    """Predict locally and rank, five pages"""
    return prediction_against_pagerank(rgml.datasets.toy_crawl()[0].adjacency, [0, 1, 2], "local")


def best_against_scipy(A, measure, k=10):
    def peer():
        common = sparse.csr_array(A.T @ A)
        sizes, rows = common.diagonal(), np.repeat(np.arange(A.shape[0]), np.diff(common.indptr))
        scores = common.data * (rows != common.indices)
        if measure is rgml.jaccard:
            scores /= sizes[rows] + sizes[common.indices] - scores
        order = np.lexsort((-scores, rows))
        return scores[order[np.arange(len(rows)) - common.indptr[rows] < k]]

    assert np.isclose(measure(A)["score"].sum(), peer().sum())
    return compare(lambda: measure(A), peer, against="SciPy's product and a sort")


@row(speedup=2)
def common_neighbors_best():
    """Every page's ten most co-cited pages, generated web of 100,000 pages"""
    return best_against_scipy(web(100_000), rgml.common_neighbors)


@row(speedup=1)
def common_neighbors_karate():
    """Every member's ten best by common neighbours, karate club"""
    return best_against_scipy(karate(), rgml.common_neighbors)


@row(speedup=2)
def jaccard_best():
    """Every page's ten best by Jaccard's coefficient, generated web of 100,000 pages"""
    return best_against_scipy(web(100_000), rgml.jaccard)


def pairs_against_igraph(A, pairs):
    graph, listed = as_igraph(A), pairs.tolist()

    def peer():
        return graph.similarity_jaccard(pairs=listed, mode="in", loops=False)

    assert np.allclose(rgml.jaccard(A, pairs=pairs)["score"], peer())
    return compare(lambda: rgml.jaccard(A, pairs=pairs), peer, against="igraph, already built")


@row(speedup=2)
def jaccard_pairs():
    """Jaccard's coefficient of the ends of 600,000 links, generated web of 300,000 pages"""
    A = web()
    return pairs_against_igraph(A, np.column_stack(A.nonzero())[::4][:600_000])


@row(speedup=1)
def jaccard_karate():
    """Jaccard's coefficient of the ends of every edge, karate club"""
    return pairs_against_igraph(karate(), np.array(KARATE.edges))


def simrank_against_networkx(A):
    graph = nx.DiGraph(A)

    def peer():
        return nx.simrank_similarity(graph, 0, importance_factor=0.8, tolerance=1e-6)

    ours, theirs = rgml.simrank(A, nodes=[0]), peer()
    assert np.allclose(ours["score"], [theirs[node] for node in ours["target"]], atol=1e-4)
    return compare(lambda: rgml.simrank(A, nodes=[0]), peer, against="NetworkX")


@row(speedup=2)
def simrank_exact():
    """Exact SimRank, generated web of 700 pages"""
    return simrank_against_networkx(web(700))


@row(speedup=1)
def simrank_karate():
    """Exact SimRank, karate club"""
    return simrank_against_networkx(karate())


@row()
def simrank_walks():
    """The ten most alike by sampled SimRank for eight pages, generated web of 300,000 pages"""
    A = web()
    return compare(lambda: rgml.simrank(A, nodes=range(0, 300_000, 37_500)))


def two_rankings(n):
    noise = np.random.default_rng(0).normal(size=(2, n))
    return np.exp(noise[0]), np.exp(noise[0] + 0.3 * noise[1])


@row()
def order_difference_large():
    """The order difference of a million scores, beside one count of discordant pairs"""
    a, b = two_rankings(1_000_000)
    ours = rgml.metrics.order_difference
    return compare(lambda: ours(a, b), lambda: stats.kendalltau(a, b), against="SciPy's kendalltau")


@row(speedup=1)
def order_difference_small():
    """The order difference of 34 scores, beside one count of discordant pairs"""
    a, b = two_rankings(34)
    ours = rgml.metrics.order_difference
    return compare(lambda: ours(a, b), lambda: stats.kendalltau(a, b), against="SciPy's kendalltau")


@row()
def value_difference_large():
    """The value difference of a million scores, beside the bare formula"""
    a, b = two_rankings(1_000_000)
    return compare(
        lambda: rgml.metrics.value_difference(a, b),
        lambda: abs(a / a.mean() - b / b.mean()).sum(),
        against="NumPy",
    )


@row()
def ranking_experiments():
    """The crawl and farm experiments at their defaults, generated web of 10,000 pages"""
    A, datasets = web(10_000), rgml.datasets
    return compare(lambda: (datasets.crawl_experiment(A, 0), datasets.farm_experiment(A, 9, [0])))
