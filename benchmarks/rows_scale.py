"""Graphs on a Dask cluster, beside the same models in memory.

The rows that measure more than a time write it all to results_dask.json, with the hardware and
versions, and the book reads that. RGML_BENCH_EDGES sets another size for the slow row, which then
stores nothing.
"""

import json
import multiprocessing
import os
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import rgml
from benchmarks.__main__ import environment
from benchmarks.harness import compare, measure, relative_error, row
from rgml.solvers.runtime import parallel_map

HERE = Path(__file__).parent
FILE_EDGES = 2_500_000


def store(name, result, **about):
    path = HERE / "results_dask.json"
    stored = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(stored | {name: environment() | about | result}, indent=1) + "\n")


def write_edges(folder, n_nodes, n_edges, n_classes=5):
    """Write a directed heavy-tailed graph as Parquet files, in no order, and give 1% of its labels.

    The model is that of `rgml.datasets.heavy_tailed`, drawn a file at a time. Repeats are kept.
    """
    rng = np.random.default_rng(0)
    members = rng.permutation(n_nodes).astype(np.int32).reshape(n_classes, -1)
    weights = (1 + rng.pareto(2.2, members.shape)).cumsum(axis=1)
    marks = np.linspace(0, 1, 8 * members.shape[1], endpoint=False)
    urns = np.array([ids[w.searchsorted(marks * w[-1])] for ids, w in zip(members, weights)])

    def write(number):
        rng, size = np.random.default_rng(number), min(FILE_EDGES, n_edges - number * FILE_EDGES)
        here = rng.integers(n_classes, size=size)
        there = (here + rng.integers(1, n_classes, size) * (rng.random(size) > 0.7)) % n_classes
        source, target = (urns[c, rng.integers(len(marks), size=size)] for c in (here, there))
        target = np.where(source == target, (target + 1) % n_nodes, target)
        pd.DataFrame({"source": source, "target": target}).to_parquet(
            f"{folder}/{number:04}.parquet", compression=None, use_dictionary=False
        )

    parallel_map(write, range(-(-n_edges // FILE_EDGES)))
    seeds = members[:, : members.shape[1] // 100]
    return pd.Series(np.repeat(np.arange(n_classes), seeds.shape[1]), seeds.ravel())


def read_matrix(folder, n):
    edges = pd.read_parquet(folder)
    ends = edges["source"].to_numpy(), edges["target"].to_numpy()
    return sparse.csr_array((np.ones(len(edges), np.uint16), ends), (n, n))


def product_seconds(operator, k, repeats=2):
    """A product in single precision, as solvers take most of theirs."""
    X = np.random.default_rng(0).random((operator.shape[0], k), dtype=np.float32)
    out, scale = np.empty_like(X), np.ones(len(X))

    def once():
        start = time.perf_counter()
        operator.apply(X, scale=scale, plus=X, out=out)
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def loopback_bytes():
    import psutil

    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def run_model(name, graph, seeds):
    """The model's answer, and the time and this process's peak memory for it and for a product."""
    answers = []
    if name == "pagerank":
        seconds, peak = measure(lambda: answers.append(rgml.pagerank(graph)), 1, warm=False)
        operator, k = graph.operator.T, 1
    else:
        model = rgml.HarmonicField()
        seconds, peak = measure(lambda: answers.append(model.fit(graph, seeds).scores_), 1, False)
        operator, k = graph.symmetric_operator, seeds.nunique() + 1
    before = loopback_bytes()
    product = product_seconds(operator, k)
    moved = (loopback_bytes() - before) / 2
    found = {"seconds": seconds, "peak_gb": peak, "k": k, "product_seconds": product}
    return answers[0], found | {"product_bytes": moved}


def in_memory(folder, n_nodes, seeds):
    """Both models from a ready CSR matrix, which is the leanest way in; reading is not counted."""
    A = read_matrix(folder, n_nodes).astype(float)
    return [run_model(name, rgml.Graph(A), seeds) for name in ("pagerank", "HarmonicField")]


def peak_gb():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9


@row(slow=True)
def dask_200m_edges():
    """PageRank and harmonic field, 200 M edges, 2 M nodes, 5 classes, on 4 Dask workers"""
    n_edges = int(os.environ.get("RGML_BENCH_EDGES", 200_000_000))
    n_nodes, models = n_edges // 100, {}
    with tempfile.TemporaryDirectory() as folder:
        seeds = write_edges(folder, n_nodes, n_edges)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            references = process.submit(in_memory, folder, n_nodes, seeds).result()
        with rgml.dask_client(n_workers=4) as client:
            built = []
            reading, peak = measure(lambda: built.append(rgml.PartitionedGraph(folder)), 1, False)
            for name, (expected, memory) in zip(("pagerank", "HarmonicField"), references):
                answer, dask = run_model(name, built[0], seeds)
                assert relative_error(answer, expected) < 2e-6
                dask["peak_gb"] = peak = max(peak, dask["peak_gb"])
                dask["worker_peak_gb"] = max(client.run(peak_gb).values())
                models[name] = {
                    "memory_ratio": max(peak, dask["worker_peak_gb"]) / memory["peak_gb"],
                    "product_ratio": dask["product_seconds"] / memory["product_seconds"],
                    "dask": dask,
                    "in_memory": memory,
                }
    sizes = {"n_nodes": n_nodes, "n_edges": n_edges, "workers": 4, "cores": os.cpu_count()}
    if "RGML_BENCH_EDGES" not in os.environ:
        store("large", {"reading_seconds": reading, "models": models}, **sizes)
    ratios = [
        f"{name}: memory {m['memory_ratio']:.2f}x, product {m['product_ratio']:.2f}x"
        for name, m in models.items()
    ]
    last = models["HarmonicField"]["dask"]
    return {
        "seconds": reading + sum(m["dask"]["seconds"] for m in models.values()),
        "memory_gb": max(last["peak_gb"], last["worker_peak_gb"]),
        "note": f"largest process over in-memory (targets 0.5x and 2x); {'; '.join(ratios)}",
    }


@row()
def dask_products():
    """A product on 1, 2 and 4 Dask workers at several widths, 500,000 nodes and 10 M edges"""
    n_nodes, n_edges, widths, runs = 500_000, 10_000_000, (1, 3, 6, 11), []
    with tempfile.TemporaryDirectory() as folder:
        write_edges(folder, n_nodes, n_edges)
        W = rgml.Graph(read_matrix(folder, n_nodes)).symmetric_operator
        local = {k: product_seconds(W, k, 6) for k in widths}
        for workers in (1, 2, 4):
            with rgml.dask_client(n_workers=workers):
                W = rgml.PartitionedGraph(folder).symmetric_operator
                for k in widths:
                    product_seconds(W, k, 1)
                    before, seconds = loopback_bytes(), product_seconds(W, k, 5)
                    run = {"workers": workers, "k": k, "bytes": (loopback_bytes() - before) / 5}
                    runs.append(run | {"seconds": seconds, "in_memory_seconds": local[k]})
                del W
    sizes = {"n_nodes": n_nodes, "n_edges": n_edges, "cores": os.cpu_count()}
    store("sweep", {"runs": runs}, **sizes)
    ours, peer = runs[-1]["seconds"], runs[-1]["in_memory_seconds"]
    result = {"seconds": ours, "memory_gb": peak_gb(), "note": "4 workers, 11 columns"}
    return result | {"peer": "rgml in memory", "peer_seconds": peer, "speedup": peer / ours}


def pagerank_from_parquet(n_nodes, n_edges):
    with tempfile.TemporaryDirectory() as folder, rgml.dask_client(n_workers=2):
        write_edges(folder, n_nodes, n_edges)

        def ours():
            return rgml.pagerank(rgml.PartitionedGraph(folder, directed=True))

        def peer():
            return rgml.pagerank(rgml.Graph(pd.read_parquet(folder), directed=True))

        assert abs(ours() - peer()).sum() < 2e-8
        note = "2 workers; the memory is the client's"
        return compare(ours, peer, against="rgml in memory", note=note, repeats=1, warm=False)


@row()
def dask_pagerank_small():
    """PageRank from Parquet on Dask, 5,000 edges"""
    return pagerank_from_parquet(500, 5000)


@row()
def dask_pagerank_10m_edges():
    """PageRank from Parquet on Dask, 10 M edges"""
    return pagerank_from_parquet(200_000, 10_000_000)
