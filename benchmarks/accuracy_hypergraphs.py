"""Macro-F1 of the hypergraph and collective classifiers on public data, over stratified splits.

`python -m benchmarks.accuracy_hypergraphs [METHOD ...]` refreshes those methods' rows, by default all,
in accuracy_hypergraphs.csv. It takes a few minutes. `classify` is measured on the same studies by
accuracy_auto.py.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.preprocessing import StandardScaler

import rgml
from rgml import Hypergraph, Views
from rgml.hypergraphs.weights import reweighted
from rgml.propagation.dealing import stratified_folds
from rgml.propagation.task import make_task
from rgml.solvers.blocks import divide

OUTPUT = Path(__file__).with_suffix(".csv")


def load(name):
    """The links, the words as a matrix in the same order, and the labels."""
    data = rgml.datasets.fetch(name)
    words = data.features.reindex(data.graph.nodes).sparse.to_coo()
    return data.graph, sparse.csr_array(words), data.labels


def stacked(views, seeds, class_weight="balanced"):
    """Out-of-fold walks on each view and on their mixture, as features for a regression."""
    task = make_task(views, seeds)
    folds, parts = stratified_folds(task.codes, 5, 0), []
    for fold in range(5):
        part = task.keeping(folds != fold)
        mixed, columns = reweighted(views, part), []
        for K in [*mixed.operators, mixed.operator][: None if len(views.views) > 1 else 1]:
            F = part.Y
            for _ in range(21):
                F = K.apply(F, scale=divide(0.8, K.degrees), plus=part.Y, shift=0.2).clip(0)
            F = divide(F, K.degrees @ part.Y)
            totals = F.sum(axis=1, keepdims=True)
            columns.append(np.where(totals > 0, divide(F, totals), 1 / F.shape[1]))
        parts.append(np.hstack(columns))
    X = np.mean(parts, axis=0)
    X[task.rows] = np.array(parts)[folds, task.rows]
    X = StandardScaler().fit(X[task.rows]).transform(X)
    model = LogisticRegression(C=0.1, class_weight=class_weight, max_iter=1000)
    return pd.Series(task.classes[model.fit(X[task.rows], task.codes).predict(X)], views.nodes)


def fitted(model, network, features=None):
    return lambda seeds: model.fit(network, seeds, features).labels_


def document_methods(links, words, use_links=True):
    by_words = Hypergraph.from_incidence(words, nodes=links.nodes)
    views = published = Views([by_words])
    if use_links:
        views = Views([by_words, Hypergraph.from_links(links)])
        published = Views([by_words, Hypergraph.from_links(links, group="out")], weights=[3, 1])
    links = rgml.Graph(links.adjacency, nodes=links.nodes)
    methods = {
        "vote": fitted(rgml.HypergraphVote(weighting="hellinger_count"), published),
        "walk, length 2": fitted(rgml.DiscriminativeWalk(length=2), views),
        "walk": fitted(rgml.DiscriminativeWalk(), views),
        "walk, purity": fitted(rgml.DiscriminativeWalk(weighting="purity"), views),
        "walk, unit": fitted(rgml.DiscriminativeWalk(weighting="unit"), views),
        "stacked walks": lambda seeds: stacked(views, seeds),
        "stacked walks, no class weights": lambda seeds: stacked(views, seeds, None),
        "regression": fitted(rgml.RelaxationLabeling(alpha=0), links, words),
        "classify": lambda seeds: rgml.classify(links, seeds, features=words)["label"],
    }
    if use_links:
        methods |= {
            "iterative": fitted(rgml.IterativeClassification(), links, words),
            "relaxation": fitted(rgml.RelaxationLabeling(), links, words),
            "multiway cut": fitted(rgml.MultiwayCut(), links, words),
            "correct and smooth": fitted(rgml.CorrectAndSmooth(), links, words),
        }
    return methods


def single(network):
    """The walk on a network, and on its clique expansion with no weights from the labels."""
    views = network if isinstance(network, Views) else Views([network])
    cliques = views.with_views(
        [Hypergraph(v, walk="clique") if v.kind == "hypergraph" else v for v in views.views]
    )
    return {
        "walk": fitted(rgml.DiscriminativeWalk(), network),
        "walk, cliques": fitted(rgml.DiscriminativeWalk(weighting="unit"), cliques),
        "classify": lambda seeds: rgml.classify(network, seeds)["label"],
    }


def studies():
    """Each data set's name, labels, percentages unknown and methods."""
    links, words, labels = load("cora")
    yield "Cora", labels, (25, 50, 75), document_methods(links, words)
    yield "Cora, links", labels, (25, 50, 75), single(Hypergraph.from_links(links))

    links, words, labels = load("citeseer")
    yield "Citeseer", labels, (20, 30, 50, 70, 85), document_methods(links, words)

    sites = [load(f"webkb-{site}") for site in ("cornell", "texas", "washington", "wisconsin")]
    graphs, words, labels = zip(*sites)
    nodes = pd.concat(labels).index
    links = rgml.Graph(sparse.block_diag([g.adjacency for g in graphs]), nodes=nodes)
    methods = document_methods(links, sparse.vstack(words, format="csr"), use_links=False)
    yield "WebKB", pd.concat(labels), (40, 60, 70), methods

    shared = Views([Hypergraph.from_links(graphs[0], group=g) for g in ("co_in", "co_out")])
    nearby = fitted(rgml.DiscriminativeWalk(), Hypergraph.from_links(graphs[0]))
    methods = single(shared) | {"walk, neighbourhoods": nearby}
    yield "Cornell, links", labels[0], (25, 50), methods

    news = rgml.datasets.fetch("20news-w100")
    yield "20 Newsgroups", news.labels, (50, 90), single(news.graph)

    twitter = rgml.datasets.fetch("twitter-olympics")
    views = Views([Hypergraph.from_incidence(twitter.features), *twitter.views.values()])
    methods = {
        "walk": fitted(rgml.DiscriminativeWalk(), views),
        "walk, lists 0.1": fitted(rgml.DiscriminativeWalk(), views.with_weights([1, 3, 3, 3])),
        "classify": single(views)["classify"],
    }
    yield "Twitter Olympics", twitter.labels, (40, 50, 60, 70), methods


def score(method, labels, unknown, split):
    """Macro-F1 on the unknown nodes; one that is left unlabelled is a miss."""
    seeds = rgml.datasets.sample_labels(labels, share=1 - unknown / 100, random_state=split)
    truth = labels.drop(seeds.index).astype(str)
    guess = method(seeds).astype(object).fillna("").astype(str)[truth.index]
    return f1_score(truth, guess, labels=truth.unique(), average="macro")


def main(wanted):
    warnings.filterwarnings("ignore", "No label can reach")
    rows = []
    for data, labels, percentages, methods in studies():
        for name in [name for name in methods if name in wanted or not wanted]:
            if name == "classify" or ("no class weights" in name and data != "Cora"):
                continue
            for unknown in percentages:
                scores = [score(methods[name], labels, unknown, split) for split in range(10)]
                rows.append(
                    (data, name, unknown, np.mean(scores), np.std(scores, ddof=1), len(scores))
                )
                print(*rows[-1], flush=True)
    table = pd.DataFrame(rows, columns=["data", "method", "unknown", "macro_f1", "sd", "splits"])
    if wanted and OUTPUT.exists():
        table = pd.concat([pd.read_csv(OUTPUT).query("method not in @wanted"), table])
    table.round(4).to_csv(OUTPUT, index=False)


if __name__ == "__main__":
    main(sys.argv[1:])
