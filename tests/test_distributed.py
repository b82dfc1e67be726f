"""Graphs on a Dask cluster of separate processes give the answers of graphs in memory."""

import os
import signal
import warnings

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import rgml
from rgml.cli.main import main
from rgml.distributed import coding, store
from rgml.distributed.bounds import balanced_bounds
from rgml.distributed.cluster import open_graph
from rgml.propagation.classifier import NodeClassifier

dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")

pytestmark = pytest.mark.filterwarnings("ignore:No label can reach")
PUBLIC = [getattr(rgml, name) for name in rgml.__all__]
MODELS = [c for c in PUBLIC if isinstance(c, type) and issubclass(c, NodeClassifier)]


def test_without_a_client_the_error_says_how_to_start_one(tmp_path):
    with pytest.raises(ValueError, match="dask_client"):
        rgml.pagerank(tmp_path)


@pytest.fixture(scope="module")
def client():
    with rgml.dask_client(n_workers=2) as client:
        yield client


def awkward():
    """Text ids, weights, repeats, loops, a dead end and parts that no label reaches; and seeds."""
    graph, y = rgml.datasets.block_model([30] * 3, np.eye(3) + 0.2, mean_degree=16, directed=True)
    pairs = [*zip(*graph.adjacency.nonzero()), (0, 1), (0, 1), (5, 5), (7, 90), (91, 92), (3, 93)]
    edges = "n" + pd.DataFrame(pairs, columns=["source", "target"]).astype(str)
    edges["weight"] = np.append(np.random.default_rng(0).uniform(0.5, 2, len(edges) - 1), 0)
    return edges, rgml.datasets.sample_labels(y, per_class=5).rename(lambda node: f"n{node}")


EDGES, SEEDS = awkward()


def spread(edges, n_partitions=3):
    return dd.from_pandas(edges.reset_index(drop=True), npartitions=n_partitions)


@pytest.fixture(scope="module")
def graph(client):
    return rgml.PartitionedGraph(spread(EDGES))


def assert_same(found, expected):
    assert found.nodes.tolist() == expected.nodes.tolist()
    assert (found.n_edges, found.ordered) == (expected.n_edges, expected.ordered)
    X = np.eye(expected.n_nodes)
    for ours, theirs in [
        (found.operator.T, expected.operator.T),
        (found.operator, expected.operator),
        (found.symmetric_operator, expected.symmetric_operator),
    ]:
        assert_allclose(ours @ X, theirs @ X)
        assert_allclose(ours.degrees, theirs.degrees)
        assert_allclose(ours.diagonal, theirs.diagonal)


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("columns", [2, 3])
def test_the_operators_are_those_of_the_graph(client, monkeypatch, directed, columns):
    monkeypatch.setattr(store, "WAVE", 200)
    edges = EDGES.iloc[:, :columns]
    found = rgml.PartitionedGraph(spread(edges, 10 if directed else 1), directed=directed)
    assert_same(found, rgml.Graph(edges, directed=directed))


@pytest.mark.parametrize(
    "sources, targets",
    [
        ([2, 0, 1], [1, 2, 0]),
        ([-5, 10**15, 7], [7, -5, 10**15]),
        (np.array([-100, 100, 3], np.int8), np.array([3, 3, 100], np.int64)),
        ([1, 2, 3], ["a", "b", "a"]),
        (pd.Categorical(["x", "y", "NA"]), pd.Categorical(["y", "007", "7"])),
        (pd.array([3, 1, 2], "Int64"), pd.array([1, 1, 9], "Int64")),
        ([4, 4, 4], [4, 4, 4]),
    ],
)
def test_ids_of_every_kind_and_empty_partitions(client, sources, targets):
    edges = pd.DataFrame({"from": sources, "to": targets})
    table = dd.concat([spread(edges[:0], 1), spread(edges, 2)])
    assert_same(rgml.PartitionedGraph(table), rgml.Graph(edges))


@given(st.lists(st.tuples(st.integers(-9, 40), st.integers(-9, 40)), min_size=1), st.integers(0, 9))
def test_coding_does_not_depend_on_the_partitions(pairs, cut):
    for edges in (pd.DataFrame(pairs), pd.DataFrame(pairs).astype(str)):
        parts = [edges[:cut], edges[cut:]]
        nodes = coding.order_nodes(coding.merge_ids([coding.list_ids(p, 0) for p in parts]))
        assert nodes.equals(rgml.Graph(edges).nodes)
        rows = np.concatenate([coding.code_edges(p, nodes).columns for p in parts])
        assert nodes[rows].tolist() == edges[1].tolist()


@given(st.lists(st.integers(0, 49), min_size=1), st.integers(1, 8))
def test_no_block_passes_its_share_by_more_than_a_row(rows, n_blocks):
    bounds = balanced_bounds(np.array(rows), np.ones(len(rows)), 50, n_blocks)
    assert bounds[0] == 0 and bounds[-1] == 50 and (np.diff(bounds) > 0).all()
    assert np.histogram(rows, bounds)[0].max() <= len(rows) / n_blocks + np.bincount(rows).max()


@pytest.mark.parametrize("Model", MODELS)
def test_classifiers_agree_or_refuse_by_name(Model, graph):
    features = None
    if Model.uses_features == "required":
        features = pd.DataFrame(np.random.default_rng(0).random((graph.n_nodes, 2)), graph.nodes)
    by_rows = Model.accepts is not None and graph.kind not in Model.accepts
    if by_rows or Model is rgml.LinearBeliefPropagation:  # whose estimate follows paths
        with pytest.raises(TypeError, match=f"{Model.__name__} cannot take a partitioned graph"):
            Model().fit(unreadable(), SEEDS, features)
        return
    found, expected = Model().fit(graph, SEEDS, features), Model().fit(EDGES, SEEDS, features)
    assert found.status_.equals(expected.status_)
    assert features is not None or (found.status_ == "unreached").sum() == 3
    assert found.labels_.equals(expected.labels_)
    if hasattr(found, "proba_"):
        assert_allclose(found.proba_, expected.proba_, atol=1e-3)


def test_belief_propagation_runs_with_a_given_compatibility(graph):
    model = rgml.LinearBeliefPropagation(compatibility=np.eye(3))
    assert_allclose(model.fit(graph, SEEDS).scores_, model.fit(EDGES, SEEDS).scores_, atol=2e-6)


def unreadable():
    """A table of edges that fails if anything reads it."""
    return spread(EDGES).map_partitions(lambda _: 1 / 0, meta=EDGES)


def test_rankings_agree(graph):
    trusted = ["n0", "n1"]
    for rank in (
        rgml.pagerank,
        lambda g: rgml.pagerank(g, dangling="page"),
        lambda g: rgml.trustrank(g, trusted),
        lambda g: rgml.diffusion_rank(g, trusted),
    ):
        found, expected = rank(graph), rank(EDGES)
        assert abs(found - expected).sum() < 2e-8 * expected.sum()
        assert_array_equal(found == 0, expected == 0)


def test_classify_takes_a_folder_of_parquet_files(client, tmp_path):
    spread(EDGES).to_parquet(tmp_path)
    found, expected = rgml.classify(tmp_path, SEEDS), rgml.classify(EDGES, SEEDS)
    pd.testing.assert_frame_equal(found, expected, atol=1e-3)


def test_a_label_for_an_absent_node_is_kept(graph):
    with pytest.warns(UserWarning, match="ghost"):
        found, expected = (
            rgml.HarmonicField().fit(g, {**SEEDS, "ghost": 7}).scores_ for g in (graph, EDGES)
        )
    assert_allclose(found, expected, atol=2e-6)
    assert "ghost" not in graph.nodes


def test_ranking_warns_if_no_edge_has_its_reverse(client):
    path = pd.DataFrame({"source": range(300), "target": range(1, 301)})
    with pytest.warns(UserWarning, match="directed="):
        rgml.pagerank(spread(path), alpha=0.01)
    back = pd.DataFrame({"source": [300], "target": [299]})
    assert rgml.PartitionedGraph(spread(pd.concat([path, back]))).has_reverse


@pytest.mark.parametrize(
    "change, message",
    [
        ({"weight": [1, -2]}, "'b', 'c'.* -2"),
        ({"weight": [1, np.nan]}, "'b', 'c'.* nan"),
        ({"weight": ["1", "heavy"]}, "'heavy', which is not a number"),
        ({"target": ["b", None]}, "partition 1 .* lacks"),
    ],
)
def test_a_bad_edge_is_named(client, change, message):
    edges = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"]} | change)
    with pytest.raises(ValueError, match=message):
        rgml.PartitionedGraph(spread(edges, 2))


def test_what_is_no_table_of_edges_is_refused(client, tmp_path):
    with pytest.raises(ValueError, match="0 nodes"):
        rgml.PartitionedGraph(spread(EDGES[:0], 1))
    with pytest.raises(ValueError, match="No files"):
        rgml.pagerank(tmp_path)
    with pytest.raises(TypeError, match="not from a Series"):
        rgml.pagerank(spread(EDGES)["source"])
    with pytest.raises(ValueError, match="weight='w'"):
        rgml.PartitionedGraph(spread(EDGES), weight="w")
    with pytest.raises(TypeError, match="PartitionedGraph"):
        rgml.Graph(unreadable())


def test_columns_are_never_guessed_to_be_weights(client):
    edges = pd.DataFrame({"year": [1999, 2005], "a": ["x", "y"], "b": ["y", "z"]})
    with pytest.warns(UserWarning, match="'year' is not used"):
        plain = rgml.PartitionedGraph(spread(edges), source="b", target="a")
    assert dict(zip(plain.nodes, plain.operator.degrees)) == {"x": 0, "y": 1, "z": 1}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        weighted = rgml.PartitionedGraph(spread(edges), weight="year")
    assert weighted.operator.degrees.tolist() == [1999, 2005, 0]


def test_text_files_keep_their_ids_and_need_a_header(client, tmp_path):
    path, address = tmp_path / "edges.csv", client.scheduler.address
    path.write_text("source,target,weight\nNA,007,2\n007,7,0.5\n")
    with open_graph(path, address) as graph:
        assert dict(zip(graph.nodes, graph.operator.degrees)) == {"NA": 2, "007": 0.5, "7": 0}
    with pytest.raises(RuntimeError, match="client is closed"):
        rgml.pagerank(graph)
    path.write_text("\ufeffSource , Target,weight\r\n NA , 007,2\r\n,,\r\n007 ,7, 0.5\r\n")
    with open_graph(path, address, weight=False) as graph:
        assert dict(zip(graph.nodes, graph.operator.degrees)) == {"NA": 1, "007": 1, "7": 0}
    path.write_text("a,b\nb,c\n")
    with pytest.raises(ValueError, match="header"), open_graph(path, address):
        pass


def test_a_local_cluster_listens_on_loopback_only(client):
    import psutil

    processes = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]
    sockets = [s for process in processes for s in process.net_connections()]
    assert len({process.pid for process in processes}) == 3
    assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}


@pytest.fixture(scope="module")
def large():
    graph, y = rgml.datasets.heavy_tailed(20_000, 200_000, 5)
    edges = pd.DataFrame(dict(zip(["source", "target"], graph.adjacency.nonzero())))
    return edges, rgml.datasets.sample_labels(y, share=0.02)


@pytest.mark.parametrize("unit", [None, 1e-100])
def test_large_blocks_are_balanced_and_single_precision_is_safe(client, large, unit):
    edges, seeds = large
    graph = rgml.PartitionedGraph(spread(edges.assign(weight=unit) if unit else edges, 4))
    found = rgml.HarmonicField().fit(graph, seeds).scores_
    assert_allclose(found, rgml.HarmonicField(tol=1e-9).fit(edges, seeds).scores_, atol=1e-6)
    layout = graph._store.layout(store.BOTH)
    assert_allclose(list(layout.each(lambda shard: len(shard.indices))), len(edges), rtol=0.03)


@pytest.mark.parametrize("victim", ["holds a shard", "holds the vector"])
def test_a_worker_killed_in_mid_solve_changes_nothing(client, monkeypatch, victim):
    client.wait_for_workers(2)
    graph = rgml.PartitionedGraph(spread(EDGES))
    expected = rgml.HarmonicField().fit(graph, SEEDS)
    pids, scatter, sent = client.run(os.getpid), client.scatter, []

    def scatter_then_kill(X, **options):
        sent.append(scatter(X, **options))
        if len(sent) == 12:
            (holder,) = client.who_has(sent[-1:])[sent[-1].key]
            (other,) = set(pids) - {holder}
            os.kill(pids[holder if victim == "holds the vector" else other], signal.SIGKILL)
        return sent[-1]

    monkeypatch.setattr(client, "scatter", scatter_then_kill)
    found = rgml.HarmonicField().fit(graph, SEEDS)
    assert len(sent) > 15 and set(client.run(os.getpid).values()) != set(pids.values())
    assert found.scores_.equals(expected.scores_)
    assert_allclose(found.scores_, rgml.HarmonicField().fit(EDGES, SEEDS).scores_, atol=2e-6)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("command", ["classify --labels labels.csv", "rank"])
def test_the_commands_take_a_scheduler(client, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    EDGES.to_csv("edges.csv", index=False)
    SEEDS.rename_axis("node").rename("label").to_csv("labels.csv")
    for extra in ("-o here.csv", f"-o there.csv --scheduler {client.scheduler.address}"):
        result = CliRunner().invoke(main, f"{command} edges.csv {extra}")
        assert result.exit_code == 0, result.stderr
    here, there = (pd.read_csv(f"{name}.csv", index_col="node") for name in ("here", "there"))
    pd.testing.assert_frame_equal(there.loc[here.index], here, atol=1e-3)
