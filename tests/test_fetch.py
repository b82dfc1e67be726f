"""Public data sets: each against an independent conversion, and downloads from a local server."""

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest

import rgml
from rgml.datasets import DataUnavailable, fetch, fetch_sets

ARFF = b"@relation r\n@attribute x real\n@attribute class {a,b}\n@data\n1,a\n2,b\n"


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def rows(table):
    return sorted(map(tuple, table.to_numpy().tolist()))


def assert_entries(matrix, row_names, column_names, table, mirrored=False):
    """`matrix` holds just the triples of `table`, whose third column is 1 if absent."""
    expected = np.ones(len(table)) if table.shape[1] == 2 else table.iloc[:, 2].to_numpy(float)
    i, j = row_names.get_indexer(table.iloc[:, 0]), column_names.get_indexer(table.iloc[:, 1])
    listed = type(matrix)((expected, (i, j)), shape=matrix.shape)
    assert abs(matrix - (listed + listed.T if mirrored else listed)).sum() == 0


@pytest.mark.parametrize("name", rgml.datasets.available().index)
def test_a_set_equals_its_independent_conversion(name, originals, csv_data, monkeypatch):
    monkeypatch.setenv("RGML_OFFLINE", "1")
    data, folder = fetch(name), csv_data / name
    assert data.citation and data.licence and name in repr(data)
    if data.table is not None:
        expected, kinds = read(folder / "table.csv.gz"), read(folder / "columns.csv")["kind"]
        assert data.labels.tolist() == expected.pop("class").tolist()
        assert data.table.columns.tolist() == expected.columns.tolist()
        for (column, cells), kind in zip(expected.items(), kinds):
            if kind == "numeric":
                np.testing.assert_allclose(
                    data.table[column], cells.replace("", "nan").astype(float)
                )
            else:
                assert data.table[column].astype(object).fillna("").tolist() == cells.tolist()
        return
    graph = data.graph
    if isinstance(graph, rgml.Hypergraph):
        members = read(folder / "hyperedges.csv.gz")[["edge", "node"]].drop_duplicates()
        assert_entries(graph.members, graph.edges, graph.nodes, members)
    else:
        for view, part in (data.views or {"": graph}).items():
            edges = read(folder / view / "edges.csv.gz")
            assert_entries(part.adjacency, graph.nodes, graph.nodes, edges, name == "adjnoun")
            assert part.directed == (name != "adjnoun")
    if (folder / "labels.csv.gz").exists():
        assert rows(data.labels.reset_index()) == rows(read(folder / "labels.csv.gz"))
        assert data.labels.index.isin(graph.nodes).all()
    for path in folder.rglob("features.csv.gz"):
        words = data.features
        assert_entries(words.sparse.to_coo().tocsr(), words.index, words.columns, read(path))
    if (folder / "nodes.csv.gz").exists():
        names = read(folder / "nodes.csv.gz").iloc[:, :2].replace("&#38;", "&", regex=True)  # GML
        assert rows(data.nodes["name"].reset_index()) == rows(names)


def test_the_registry_lists_every_original(originals):
    expected = pd.read_csv(originals / "registry.csv", index_col="name").drop(columns="format")
    pd.testing.assert_frame_equal(fetch_sets._registry("files.csv"), expected)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file that a loopback server offers as the one and only file of "iris"."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *args):
            pass

    (folder := tmp_path / "site").mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/iris.arff"
    tables = {
        "sets.csv": fetch_sets._registry("sets.csv"),
        "files.csv": pd.DataFrame([["iris.arff", url, hashlib.sha256(ARFF).hexdigest()]], ["iris"]),
    }
    monkeypatch.setattr(fetch_sets, "_registry", tables.get)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for variable in ("RGML_DATA", "RGML_OFFLINE"):
        monkeypatch.delenv(variable, raising=False)
    yield folder / "iris.arff"
    server.shutdown()
    server.server_close()


def test_a_download_is_kept_and_a_damaged_copy_replaced(served, tmp_path):
    served.write_bytes(ARFF)
    assert fetch("iris", cache=tmp_path).labels.tolist() == ["a", "b"]
    (tmp_path / "iris.arff").write_bytes(b"damaged")
    assert len(fetch("iris", cache=tmp_path).table) == 2
    served.unlink()
    assert len(fetch("iris", cache=tmp_path).table) == 2


@pytest.mark.parametrize(("content", "cause"), [(None, "404"), (ARFF[:-4], "corrupt")])
def test_a_failed_download_leaves_nothing(served, tmp_path, content, cause):
    if content:
        served.write_bytes(content)
    with pytest.raises(DataUnavailable, match=cause):
        fetch("iris", cache=tmp_path / "cache")
    assert list(tmp_path.glob("cache/*")) == []


def test_offline_uses_only_the_named_folder(served, tmp_path, monkeypatch):
    served.write_bytes(ARFF)
    monkeypatch.setenv("RGML_OFFLINE", "1")
    with pytest.raises(DataUnavailable, match="RGML_OFFLINE"):
        fetch("iris", cache=tmp_path / "cache")
    monkeypatch.setenv("RGML_DATA", str(served.parent))
    assert len(fetch("iris", cache=tmp_path / "cache").table) == 2
    assert not (tmp_path / "cache").exists()
