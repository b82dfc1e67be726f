"""The accuracy and calibration of `classify`, beside six peer methods on the same label draws.

`python -m benchmarks.accuracy_auto [NETWORK ...]` refreshes those networks' rows, by default all, in
accuracy_auto.csv. The peers' rows are computed only where they are missing. The name "content" stands
for the studies with words and views, which go to accuracy_auto_content.csv.

The model was designed on draws 0 to 19 of these networks, Twitter's mentions and wine aside; the stored
figures use draws from 100. The content studies also use splits from 0, as accuracy_hypergraphs does.
Peers get the undirected, unweighted graph, and `classify` gets the links with their direction.
"""

import sys
import warnings
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import rgml
from benchmarks.harness import read_csv

OUTPUT = Path(__file__).with_suffix(".csv")
FIRST_DRAW = 100
BUDGETS = {"5 a class": {"per_class": 5}, "10%": {"share": 0.1}}
SITES = [f"webkb-{site}" for site in ("cornell", "texas", "washington", "wisconsin")]
REAL = ["cora", "citeseer", "pubmed", "polblogs", "adjnoun", "weddell-sea", *SITES]
REAL += ["twitter-olympics/follows"]
OTHERS = ["twitter-olympics/mentions", "wine, 10 nearest", "grid"]
OTHERS += [f"{name}, undirected" for name in ("weddell-sea", *SITES)]


def planted(n_classes, inside):
    return np.where(np.eye(n_classes), inside, (1 - inside) / (n_classes - 1))


GENERATED = {
    "2 classes, weak": ([1000] * 2, planted(2, 0.72), {"mean_degree": 8}),
    "5 classes, hubs": ([400] * 5, planted(5, 0.6), {"tail": 2.2}),
    "30 classes": ([60] * 30, planted(30, 0.5), {"mean_degree": 16}),
    "uneven": ([1400, 400, 150, 50], planted(4, 0.75) * [14, 6, 4, 3], {"mean_degree": 8}),
    "sparse": ([700] * 3, planted(3, 0.9), {"mean_degree": 3}),
    "dense": ([250] * 4, planted(4, 0.4), {"mean_degree": 80}),
    "bipartite": ([1200, 600], planted(2, 0.03), {"mean_degree": 5}),
    "4 colours": ([400] * 4, planted(4, 0.0), {"mean_degree": 20}),
    "mixed": ([250] * 4, 1 + 19 * np.eye(4)[[0, 1, 3, 2]], {}),
    "directed cycle": ([400] * 4, 1 + 9 * np.eye(4)[[1, 2, 3, 0]], {"directed": True}),
    "core and rim": ([300, 1500], [[1, 1], [1, 0.3]], {"mean_degree": 6}),
    "no signal": ([1200, 500, 300], [[12, 5, 3]] * 3, {}),
}


def text_table(name, file):
    return read_csv(name, file, dtype=str, keep_default_na=False)


def whole_network(name):
    """The links, each counted once and without loops, and the labels by node."""
    if name in GENERATED:
        sizes, mixing, options = GENERATED[name]
        graph, labels = rgml.datasets.block_model(sizes, mixing, **options)
        return graph.adjacency, labels
    if name.endswith(", undirected"):
        A, labels = whole_network(name.removesuffix(", undirected"))
        return A.maximum(A.T), labels
    if name == "grid":
        grid = nx.grid_2d_graph(30, 30)
        regions = np.array([(i > 9) + 2 * (j > 17) for i, j in grid])
        return nx.to_scipy_sparse_array(grid, dtype=float), regions
    if name == "wine, 10 nearest":
        from sklearn.datasets import load_wine
        from sklearn.neighbors import kneighbors_graph

        X, y = load_wine(return_X_y=True)
        A = sparse.csr_array(kneighbors_graph(X / X.std(axis=0), 10))
        return A.maximum(A.T), y
    labels = text_table(name.split("/")[0], "labels").set_index("node")["label"]
    edges = text_table(name, "edges").query("source != target")[["source", "target"]]
    directed = name not in ("pubmed", "adjnoun")
    return rgml.Graph(edges, nodes=labels.index, directed=directed).adjacency.sign(), labels


def largest_component(name):
    A, labels = whole_network(name)
    parts = connected_components(A, directed=False)[1]
    kept = parts == np.bincount(parts).argmax()
    return A[kept][:, kept], pd.factorize(labels[kept], sort=True)[0]


def draw(y, budget, seed):
    """The labels with -1 where hidden."""
    kept = rgml.datasets.sample_labels(y, **budget, random_state=seed)
    return kept.reindex(range(len(y)), fill_value=-1).to_numpy()


def peer_methods(W):
    import graphlearning
    from sknetwork.classification import DiffusionClassifier, PageRankClassifier

    W, G = sparse.csr_matrix(W), nx.from_scipy_sparse_array(W)

    def by_graphlearning(Model):
        return lambda seeds: Model(W).fit_predict(np.flatnonzero(seeds >= 0), seeds[seeds >= 0])

    def by_networkx(method):
        def predict(seeds):
            for node, label in enumerate(seeds):
                G.nodes[node].clear()
                G.nodes[node].update({"label": label} if label >= 0 else {})
            return np.array(method(G))

        return predict

    return {
        "GraphLearning Laplace": by_graphlearning(graphlearning.ssl.laplace),
        "GraphLearning Poisson": by_graphlearning(graphlearning.ssl.poisson),
        "scikit-network diffusion": lambda seeds: DiffusionClassifier().fit_predict(W, seeds),
        "scikit-network PageRank": lambda seeds: PageRankClassifier().fit_predict(W, seeds),
        "NetworkX harmonic": by_networkx(nx.node_classification.harmonic_function),
        "NetworkX consistency": by_networkx(nx.node_classification.local_and_global_consistency),
    }


def measure(name, table):
    """The rows for one network, reusing the peers' rows in `table`."""
    A, y = largest_component(name)
    draws = range(FIRST_DRAW, FIRST_DRAW + (5 if name in GENERATED else 20))
    rows = table.query("network == @name and method != 'rgml'").to_dict("records")
    peers = {} if rows else peer_methods(A.maximum(A.T))
    for budget, size in BUDGETS.items():
        seeds = [draw(y, size, seed) for seed in draws]
        results = [rgml.classify(A, given) for given in seeds]
        guesses = {method: [predict(given) for given in seeds] for method, predict in peers.items()}
        guesses["rgml"] = [result["label"].to_numpy() for result in results]
        sure = np.mean([r["confidence"][given < 0].mean() for r, given in zip(results, seeds)])
        for method, found in guesses.items():
            right = [np.mean((guess == y)[given < 0]) for guess, given in zip(found, seeds)]
            rows.append(
                {
                    "network": name,
                    "labels": budget,
                    "n_labels": (seeds[0] >= 0).sum(),
                    "draws": len(draws),
                    "method": method,
                    "accuracy": np.mean(right),
                    "confidence": sure if method == "rgml" else np.nan,
                }
            )
    return pd.DataFrame(rows)


def content(first):
    """Macro-F1 with links and words, or with several views, on the splits from `first`."""
    from benchmarks.accuracy_hypergraphs import score, studies

    n_splits = {"Cora": 10, "Citeseer": 10, "WebKB": 10, "Twitter Olympics": 3}
    for data, labels, percentages, methods in studies():
        for unknown in percentages if data in n_splits else []:
            splits = range(first, first + n_splits[data])
            scores = [score(methods["classify"], labels, unknown, split) for split in splits]
            yield data, unknown, np.mean(scores), np.std(scores, ddof=1), len(scores), first


def main(names):
    warnings.simplefilter("ignore")  # the peers warn of much
    for name in names or [*REAL, *OTHERS, *GENERATED, "content"]:
        if name == "content":
            columns = ["data", "unknown", "macro_f1", "sd", "splits", "first_split"]
            table = pd.DataFrame([*content(0), *content(FIRST_DRAW)], columns=columns)
            table.round(4).to_csv(OUTPUT.with_stem("accuracy_auto_content"), index=False)
            continue
        empty = pd.DataFrame(columns=["network", "method"])
        table = pd.read_csv(OUTPUT) if OUTPUT.exists() else empty
        table = pd.concat([table.query("network != @name"), measure(name, table)])
        table.round(4).to_csv(OUTPUT, index=False)
        print(name, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
