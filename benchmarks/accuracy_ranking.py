"""Snapshots of crawls against their final results, which the guide study_crawls shows.

python -m benchmarks.accuracy_ranking
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

import rgml
from benchmarks.harness import read_csv

CRAWLS = {
    "hollins": 10,
    "cnr-2000": 4,
    "uk-hosts-1996": 5,
    "polblogs": 5,
    "twitter-olympics/follows": 5,
    "weddell-sea": 5,
    "blogcatalog": 2,
}


def read_web(name):
    edges = read_csv(name, "edges", dtype=str, keep_default_na=False)[["source", "target"]]
    links = rgml.Graph(edges, directed=name != "blogcatalog").adjacency
    return rgml.Graph(links, directed=True)


def crawls(name, count):
    """Crawls from random pages of the largest strong component; the first has all four algorithms."""
    web = read_web(name)
    component = connected_components(web.adjacency, connection="strong")[1]
    core = np.flatnonzero(component == np.bincount(component).argmax())
    for crawl, start in enumerate(np.random.default_rng(0).choice(core, count, replace=False)):
        algorithms = {"algorithms": ["pagerank"]} if crawl else {}
        table = rgml.datasets.crawl_experiment(web, start, random_state=crawl, **algorithms)
        yield table.assign(web=name.partition("/")[0], crawl=crawl)


if __name__ == "__main__":
    results = pd.concat(table for name, count in CRAWLS.items() for table in crawls(name, count))
    results = results.set_index(["web", "crawl"]).astype({"order": "Int64"})
    results.to_csv(Path(__file__).with_suffix(".csv"), float_format="%.4g")
