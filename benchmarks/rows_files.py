"""The readers, and the whole `rgml classify` process."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from scipy import sparse

import rgml
from benchmarks.harness import compare, read_csv, row

PANDAS = "pandas + SciPy"


@contextmanager
def written(**columns):
    with TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        options = csv.WriteOptions(quoting_style="none", quoting_header="none")
        csv.write_csv(pa.table(columns), path, options)
        columns.clear()
        pa.default_memory_pool().release_unused()
        yield path


def ids(count, among, seed, prefix=None):
    numbers = pa.array(np.random.default_rng(seed).integers(0, among, count))
    return pc.binary_join_element_wise(prefix, numbers.cast(pa.string()), "") if prefix else numbers


def pandas_graph(path):
    edges = pd.read_csv(path)
    codes, nodes = pd.factorize(pd.concat([edges["source"], edges["target"]], ignore_index=True))
    weights = edges["weight"] if "weight" in edges else np.ones(len(edges))
    return sparse.csr_array((weights, np.split(codes, 2)), shape=(len(nodes),) * 2)


def peak_alone(call, path):
    """The peak memory in GB of a process that only reads the file; an allocator keeps what it frees."""
    script = f"import rgml; from benchmarks import harness, rows_files as f; p = {str(path)!r}\n"
    script += f"print(harness.measure(lambda: {call}(p), 1, warm=False)[1])"
    return float(subprocess.check_output([sys.executable, "-c", script]))


def edge_list(n_edges, n_nodes, prefix=None, weighted=False, memory=False):
    weights = {"weight": np.random.default_rng(2).random(n_edges).round(4) + 1} if weighted else {}
    with written(
        source=ids(n_edges, n_nodes, 0, prefix), target=ids(n_edges, n_nodes, 1, prefix), **weights
    ) as path:
        found = {}

        def ours():
            A = rgml.read_graph(path).adjacency
            found["ours"] = A.shape, A.nnz

        def peer():
            A = pandas_graph(path)
            found["peer"] = A.shape, A.nnz

        result = compare(ours, peer, against=PANDAS, repeats=2)
        assert found["ours"] == found["peer"]
        if memory:
            result["memory_gb"] = peak_alone("rgml.read_graph", path)
            result["peer_memory_gb"] = peak_alone("f.pandas_graph", path)
        return result


@row(speedup=2)
def read_graph_integer_ids():
    """read_graph, CSV of 10 M edges on 1 M nodes, integer ids"""
    return edge_list(10_000_000, 1_000_000, memory=True)


@row(speedup=2)
def read_graph_text_ids():
    """read_graph, CSV of 10 M edges on 1 M nodes, text ids"""
    return edge_list(10_000_000, 1_000_000, "user_", memory=True)


@row(speedup=2)
def read_graph_weighted():
    """read_graph, CSV of 2 M weighted edges"""
    return edge_list(2_000_000, 200_000, weighted=True)


@row()
def read_graph_small():
    """read_graph, CSV of 80 edges"""
    return edge_list(80, 34)


def labels(count):
    with written(node=np.arange(count), label=ids(count, 10, 0, "class_")) as path:

        def peer():
            return pd.read_csv(path, dtype=str, keep_default_na=False).set_index("node")["label"]

        assert rgml.read_labels(path).equals(peer())
        return compare(lambda: rgml.read_labels(path), peer, against="pandas")


@row(speedup=2)
def read_labels_large():
    """read_labels, 1 M rows"""
    return labels(1_000_000)


@row()
def read_labels_small():
    """read_labels, 34 rows"""
    return labels(34)


def table(count):
    numbers = {
        f"x{i}": x for i, x in enumerate(np.random.default_rng(0).normal(size=(12, count)).round(5))
    }
    with written(**numbers, **{f"c{i}": ids(count, 8, i, "kind_") for i in range(4)}) as path:
        pd.testing.assert_frame_equal(rgml.read_table(path), pd.read_csv(path))
        return compare(lambda: rgml.read_table(path), lambda: pd.read_csv(path), against="pandas")


@row(speedup=2)
def read_table_large():
    """read_table, 300,000 rows of 12 numeric and 4 text columns"""
    return table(300_000)


@row()
def read_table_small():
    """read_table, 150 rows"""
    return table(150)


def pairs(read, count, **among):
    with written(**{name: ids(count, n, n) for name, n in among.items()}) as path:

        def peer():
            codes = [pd.factorize(column)[0] for _, column in pd.read_csv(path).items()]
            return sparse.csr_array((np.ones(count), codes))

        return compare(lambda: read(path), peer, against=PANDAS)


@row(speedup=2)
def read_hypergraph_large():
    """read_hypergraph, 2 M memberships"""
    return pairs(rgml.read_hypergraph, 2_000_000, edge=100_000, node=300_000)


@row()
def read_hypergraph_small():
    """read_hypergraph, 100 memberships"""
    return pairs(rgml.read_hypergraph, 100, edge=20, node=34)


@row(speedup=2)
def read_features_large():
    """read_features, 2 M counts of 2,000 words"""
    return pairs(rgml.read_features, 2_000_000, node=100_000, feature=2_000)


@row()
def read_features_small():
    """read_features, 100 counts of 20 words"""
    return pairs(rgml.read_features, 100, node=34, feature=20)


SCRIPT = """
import numpy as np, pandas as pd
from sknetwork.classification import DiffusionClassifier
from sknetwork.data import from_edge_list

edges, known = pd.read_csv("edges.csv", dtype=str), pd.read_csv("labels.csv", dtype=str)
graph = from_edge_list(list(edges.itertuples(index=False, name=None)), reindex=True)
nodes = pd.Index(graph.names.astype(str), name="node")
codes, classes = pd.factorize(known["label"])
model = DiffusionClassifier().fit(graph.adjacency, dict(zip(nodes.get_indexer(known["node"]), codes)))
label = np.where(model.labels_ < 0, "", classes[model.labels_])
pd.DataFrame({"label": label, "confidence": model.predict_proba().max(axis=1)}, nodes).to_csv("out.csv")
"""


@row(speedup=0.5)
def classify_command_first_run():
    """rgml classify on Cora, whole process, nothing compiled yet"""
    with TemporaryDirectory() as folder:
        read_csv("cora", "edges").to_csv(Path(folder, "edges.csv"), index=False)
        known = read_csv("cora", "labels").sample(frac=0.1, random_state=0)
        known.to_csv(Path(folder, "labels.csv"), index=False)

        def run(*command):
            with TemporaryDirectory() as cache:
                environment = os.environ | {"NUMBA_CACHE_DIR": cache}
                subprocess.run(
                    command, cwd=folder, env=environment, check=True, capture_output=True
                )
            assert len(pd.read_csv(Path(folder, "out.csv"))) == 2708

        program = Path(sys.executable).with_name("rgml")
        return compare(
            lambda: run(
                program, "classify", "edges.csv", "--labels", "labels.csv", "-o", "out.csv"
            ),
            lambda: run(sys.executable, "-c", SCRIPT),
            against="scikit-network script",
        )
