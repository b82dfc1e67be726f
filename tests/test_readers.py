"""The readers, on files as people save them."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import threading
import warnings
import zipfile
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import mmwrite

import rgml
from rgml.io import codes, streams


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def write(content, name="data.csv"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return write


def links(graph):
    A = graph.adjacency.tocoo()
    return dict(zip(zip(graph.nodes[A.row], graph.nodes[A.col]), A.data))


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("edges.csv", data)
    return buffer.getvalue()


BIG = "123456789012345678901234567890"
CLEAN = f"source,target,weight\nZoë,007,1.5\n007,7,2\n7,NA,0.25\nNA,{BIG},1234.5\n"
LINKS = {("Zoë", "007"): 1.5, ("007", "7"): 2, ("7", "NA"): 0.25, ("NA", BIG): 1234.5}
ROWS = [line.split(",") for line in CLEAN.splitlines()]
BODY = CLEAN.partition("\n")[2]
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace(".", ",").replace("1234,", "1.234,"),
    "semicolons, no header": BODY.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": "\n".join("".join(f"{cell:>33}" for cell in row) for row in ROWS),
    "quoted": "\n".join(", ".join(f'"{cell}"' for cell in row) for row in ROWS),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "no header": BODY,
    "mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n "),
    "capitals": "SOURCE,Target,WEIGHT\n" + BODY,
    "other names": "who,whom,weight\n" + BODY,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "title": "Calls in May\n\n" + CLEAN,
    "padded title": "Calls in May,,\n,,\n" + CLEAN,
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "comments": "# a, b, c\n%made today\n" + CLEAN.replace("\n7,", "\n# more\n7,"),
    "commented header": "# target source weight\n"
    + "\n".join(f"{b} {a} {w}" for a, b, w in ROWS[1:]),
    "reordered": "\n".join(f"{w},note,{b},2020,{a}" for a, b, w in ROWS),
    "row numbers": "\n".join(f"{i or ''}," + ",".join(row) for i, row in enumerate(ROWS)),
    "two files joined": CLEAN.replace("\n7,", "\nsource,target,weight\n7,"),
    "networkx": "\n".join(f"{a} {b} {{'weight': {w}}}" for a, b, w in ROWS[1:]),
    **{
        pack.__module__: pack(CLEAN.encode())
        for pack in (gzip.compress, bz2.compress, lzma.compress)
    },
    "zip": zipped(CLEAN),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("way", SAVED)
def test_an_edge_list_reads_the_same_however_it_was_saved(file, way):
    assert links(rgml.read_graph(file(SAVED[way]))) == LINKS


def test_workbooks_parquet_and_pipes(tmp_path):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0]).astype({"weight": float})
    frame.to_excel(tmp_path / "a.xlsx", startrow=2, startcol=1)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_parquet(tmp_path / "folder", partition_cols=["source"])
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(
        target=(tmp_path / "pipe").write_bytes, args=[SAVED["gzip"]], daemon=True
    ).start()
    for name in ("pipe", "a.xlsx", "a.parquet"):
        assert links(rgml.read_graph(tmp_path / name)) == LINKS
    assert links(rgml.read_graph(tmp_path / "folder")) == LINKS
    with pd.ExcelWriter(tmp_path / "b.xlsx") as book:
        frame.to_excel(book, sheet_name="May")
        pd.DataFrame({"from": [1], "to": [2]}).to_excel(book, sheet_name="June", index=False)
    with pytest.raises(ValueError, match="sheet="):
        rgml.read_graph(tmp_path / "b.xlsx")
    assert links(rgml.read_graph(tmp_path / "b.xlsx", sheet="June")) == {("1", "2"): 1}


@pytest.mark.parametrize(
    ("text", "cause", "option", "expected"),
    [
        ("fan,idol\nann,bob", "header=", {"header": True}, {("ann", "bob"): 1}),
        ('source,target,weight\na,b,"1,234"', "decimal=", {"decimal": "."}, {("a", "b"): 1234}),
        ("source;target;weight\na;b;1.234", "decimal=", {"decimal": "."}, {("a", "b"): 1.234}),
        ("1 2 0,5", "delimiter=", {"delimiter": " "}, {("1", "2"): 0.5}),
        ("1 2 1082040961", "weight=False", {"weight": False}, {("1", "2"): 1}),
        ("row,x,y\n1,5,6\n2,5,6", "source=", {"source": "x", "target": "y"}, {("5", "6"): 2}),
    ],
)
@pytest.mark.filterwarnings("ignore:The edges are taken as unweighted")
def test_an_ambiguous_file_names_the_option_that_settles_it(file, text, cause, option, expected):
    with pytest.raises(ValueError, match=cause):
        rgml.read_graph(file(text))
    assert links(rgml.read_graph(file(text), **option)) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("source,target\n", "no rows"),
        ("source,target\na,b\nc,\n", "row 2.*nothing in column 'target'"),
        ("source,target,weight\na,b,0,5\n", "more cells"),
        ("source,target,weight\na,b,heavy\n", "'heavy'.*not a number"),
        ("source,target,weight\na,b,3\na,b,-2\n", "'a', 'b'.*-2"),
        ('source,target\na,"b\nc,d\n', "quotation mark"),
        ('source,target\na,"b\nc,d"\n', "quotation mark"),
        ('source\ttarget\n"Weird Al" Y\tb\n', "quotation mark"),
        ("edge,node\ne,a\n", "read_hypergraph"),
        ("0,1,0,0\n1,0,1,0\n0,1,0,1\n0,0,1,0", "matrix"),
        ("<!DOCTYPE html>\n<p>Not found, sorry</p>", "HTML"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cannot be read"),
        (bytes(range(256)), "not text"),
        ("*Vertices 2\n*Arcs\n1 3", "line 3"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 0,5", "comma"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 1", "data.csv"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(file, content, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        rgml.read_graph(file(content))
    assert "data.csv" in str(caught.value)


def test_an_extra_column_is_no_weight_unless_named(file):
    path = file("source,target,year\na,b,2020")
    with pytest.warns(UserWarning, match="'year' is not used"):
        assert links(rgml.read_graph(path)) == {("a", "b"): 1}
    assert links(rgml.read_graph(path, weight="Year")) == {("a", "b"): 2020}


@pytest.mark.parametrize(
    ("text", "directed", "expected"),
    [
        ("a,m,2\nm,b,1\nm,b,1\nm,b,1", True, {"am": 2, "mb": 3}),
        ("#a,#b\n#b,#c", True, {("#a", "#b"): 1, ("#b", "#c"): 1}),
        ("a|1,b|2\nb|2,c", True, {("a|1", "b|2"): 1, ("b|2", "c"): 1}),
        ("cited,citing\na,b", True, {"ba": 1}),
        ("# Undirected graph: x\n# FromNodeId\tToNodeId\n1\t2", False, {"12": 1, "21": 1}),
        ("% sym positive\n% 1 2 2\n1 2\t3\t1082040961", False, {"12": 3, "21": 3}),
        ("% asym unweighted\n1 2 ", True, {"12": 1}),
        ("Source,Target,Type\na,b,Directed\nb,c,Undirected", True, {"ab": 1, "bc": 1, "cb": 1}),
        (",a,b\nb,2,0\na,0,2", False, {"ab": 2, "ba": 2}),
        ('*Vertices 2\n1 "x"\n2 "x"\n*Arcs\n1 2 c Blue', True, {"12": 1}),
        ("*Network n\n*Vertices 2\n*Matrix\n0 3\n0 0", True, {"12": 3}),
        (
            "graph [ node [ id 1 ] node [ id 2 ] directed 1 edge [ source 1 target 2\nvalue 1e-05\n] ]",
            True,
            {"12": 1e-5},
        ),
    ],
)
def test_a_files_own_statements_are_obeyed(file, text, directed, expected):
    graph = rgml.read_graph(file(text))
    assert graph.directed == directed
    assert links(graph) == {tuple(ends): weight for ends, weight in expected.items()}


def test_the_sides_of_a_bipartite_konect_network_stay_apart(file):
    with pytest.warns(UserWarning, match="bipartite"):
        assert links(rgml.read_graph(file("% bip unweighted\n1 1"))) == {
            ("L1", "R1"): 1,
            ("R1", "L1"): 1,
        }


def test_the_caller_overrules_the_file(file):
    graph = rgml.read_graph(file("# Directed graph\n1 2 5"), directed=False, weight=False)
    assert links(graph) == {("1", "2"): 1, ("2", "1"): 1}


ids = st.one_of(
    st.sampled_from(["NA", "007", "7", "0", "-1", "1e3", "null", BIG, "0x1F"]),
    st.text("abZé€ ,;|'\"=07", min_size=1, max_size=6).filter(lambda id: id == id.strip()),
)
edge_lists = st.lists(
    st.tuples(ids, ids, st.integers(1, 80).map(lambda w: w / 4)), min_size=1, max_size=12
)


def summed(edges):
    total = Counter()
    for source, target, weight in edges:
        total[source, target] += weight
    return dict(total)


@settings(max_examples=150)
@given(
    edge_lists,
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
    st.booleans(),
)
def test_delimited_round_trip(file, edges, delimiter, encoding, quote_all):
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=int(quote_all))
    writer.writerows([ROWS[0], *edges])
    assert links(rgml.read_graph(file(text.getvalue().encode(encoding)))) == summed(edges)


@pytest.mark.parametrize("write", [nx.write_gml, nx.write_graphml, nx.write_gexf])
@given(edges=edge_lists, directed=st.booleans())
def test_graph_format_round_trip(file, write, edges, directed):
    original = nx.MultiDiGraph() if directed else nx.MultiGraph()
    original.add_weighted_edges_from(edges)
    original.add_node("lone", side="left")
    write(original, path := file("", "graph"))
    graph = rgml.read_graph(path)
    assert links(graph) == links(rgml.Graph(original)) and graph.directed == directed
    assert graph.attributes["side"] == {"lone": "left"}


@given(st.integers(0, 1000), st.booleans())
def test_numbered_format_round_trip(file, seed, symmetric):
    A = sparse.random_array((7, 7), density=0.3, rng=seed).tocsr()
    A = A + A.T if symmetric else A
    mmwrite(matrix := file("", "a.mtx"), A)
    G = nx.from_scipy_sparse_array(A, create_using=nx.Graph if symmetric else nx.DiGraph)
    nx.write_pajek(G, pajek := file("", "a.net"))
    for graph in map(rgml.read_graph, (matrix, pajek)):
        np.testing.assert_allclose(graph.adjacency.toarray(), A.toarray())
        assert graph.directed != symmetric


@pytest.mark.parametrize("spelling", ["{}", "{}00000", "{:04}", "a rather long name, number {}"])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_paths_for_large_files_agree_with_pandas(file, monkeypatch, spelling, weighted):
    monkeypatch.setattr(codes, "HASH_FROM", 0)
    edges = pd.DataFrame(np.random.default_rng(0).integers(1, 900, (30_000, 3)), columns=ROWS[0])
    edges[["source", "target"]] = edges[["source", "target"]].map(spelling.format)
    edges = edges if weighted else edges.drop(columns="weight")
    graph = rgml.read_graph(file(edges.to_csv(index=False)))
    assert links(graph) == links(rgml.Graph(edges))
    assert graph.adjacency.has_canonical_format


@pytest.mark.parametrize(
    "text",
    [
        "node,label\n007,a\nNA,b\n7,a\nx,",
        "007\ta\nNA\tb\n7\ta\nx\t?",
        "Known so far\nNote;CLASS;Id\n;a;007\nsure;b;NA\n;a;7\n;;x",
        ",0\n007,a\nNA,b\n7,a\nx,",
        "paper_id,topic\n007,a\nNA,b\n7,a\nx",
    ],
)
def test_labels(file, text):
    labels = rgml.read_labels(file(text))
    assert labels.dropna().to_dict() == {"007": "a", "NA": "b", "7": "a"} and pd.isna(labels["x"])


def test_the_graph_tells_a_header_of_labels_from_data(file):
    path = file("person,team\nann,red\nbob,blue")
    with pytest.raises(ValueError, match="header="):
        rgml.read_labels(path)
    assert len(rgml.read_labels(path, nodes=["ann", "bob"])) == 2
    assert len(rgml.read_labels(path, nodes=["person", "ann", "bob"])) == 3
    assert rgml.read_labels(path, label="team").to_dict() == {"ann": "red", "bob": "blue"}


@pytest.mark.parametrize("mark", ["-1", "-1.0", "NA"])
def test_a_doubtful_label_neither_becomes_nor_loses_a_class(file, mark):
    path = file(f"node,label\na,{mark}\nb,1\nc,2")
    for read in (
        rgml.read_labels,
        lambda path, **k: rgml.read_table(path, target="label", **k)["label"],
    ):
        with pytest.raises(ValueError, match="unlabeled="):
            read(path)
        assert read(path, unlabeled=None).tolist() == [mark, "1", "2"]
        assert read(path, unlabeled=mark.removesuffix(".0")).dropna().tolist() == ["1", "2"]
    model = rgml.HarmonicField().fit(
        [("a", "b"), ("b", "c")], rgml.read_labels(path, unlabeled=None)
    )
    assert mark in model.classes_


def test_labels_from_parquet_and_with_several_for_a_node(file):
    pd.Series([1.0, None, 2.0], [5, 6, 7], name="topic").to_frame().to_parquet(
        path := file("", "a.parquet")
    )
    assert rgml.read_labels(path).dropna().to_dict() == {"5": "1", "7": "2"}
    assert rgml.read_labels(file("node,label\na,x\na,y"))["a"].tolist() == ["x", "y"]
    with pytest.raises(ValueError, match="label="):
        rgml.read_labels(file("Id,Label,modularity_class,class\n1,Ann,0,0"))


TABLE = pd.DataFrame(
    {"x": [1234.5, np.nan, -2], "n": [1, 2, 3], "zip": ["007", "7", BIG], "in": ["NA", None, "é"]}
)


@pytest.mark.parametrize(
    "content",
    [
        TABLE.to_csv(),
        TABLE.to_csv(sep=";", decimal=",", index=False).encode("cp1252"),
        "Survey,,,\n\n" + TABLE.to_csv(index=False, na_rep="?"),
        f'x,n,zip,in\n"$1,234.50",1,007,NA\n#DIV/0!,2,7,\n(2),3,{BIG},é',
        f'"x" "n" "zip" "in"\n"1" 1234.5 1 "007" "NA"\n"2" NA 2 "7" ?\n"3" -2 3 "{BIG}" "é"',
        TABLE.to_parquet(),
    ],
    ids=["pandas", "german", "title", "accountant", "r", "parquet"],
)
def test_tables(file, content):
    pd.testing.assert_frame_equal(rgml.read_table(file(content)), TABLE)


def test_a_table_without_a_header_keeps_its_first_row(file):
    table = rgml.read_table(
        file("5.1,3.5,setosa\n4.9,3,setosa\n7,3.2,other", "iris.data"), target=-1
    )
    assert table.iloc[0].tolist() == [5.1, 3.5, "setosa"] and table.attrs["target"] == "column 2"
    with pytest.raises(ValueError, match="header="):
        rgml.read_table(file("2019,2020\n1,2"))


def test_a_number_among_typing_errors_is_pointed_out(file):
    with pytest.warns(UserWarning, match="'x'.*'about 4'"):
        rgml.read_table(file("x,y\n1,a\n2,a\n3,a\nabout 4,a"))


@given(
    st.lists(
        st.tuples(st.floats(-1e9, 1e9), st.integers(-99, 99), ids.map("t{}".format)), min_size=1
    ),
    st.booleans(),
)
def test_table_round_trip(file, rows, german):
    table = pd.DataFrame(rows, columns=["x", "n", "text"])
    style = {"sep": ";", "decimal": ","} if german else {}
    found = rgml.read_table(file(table.to_csv(index=False, **style)), decimal=style.get("decimal"))
    pd.testing.assert_frame_equal(found, table, check_dtype=False, check_exact=True)


def test_c45_and_its_later_dialect(file):
    file("1.5, red, yes.\n?, 7, no.|note", "golf.data")
    for names in (
        "yes, no.\nx: continuous.\nc: red, 7.",
        "class.\nx: continuous\nc: red, 7\nclass: yes, no",
    ):
        table = rgml.read_table(file(names, "golf.names"))
        assert table.fillna({"x": 0}).to_dict("list") == {
            "x": [1.5, 0],
            "c": ["red", "7"],
            "class": ["yes", "no"],
        }


def test_features_long_wide_and_as_a_matrix(file):
    expected = {"1": {"1": 2, "2": 0}, "2": {"1": 0, "2": 1}}
    for text in (
        "Feature,Node,Value\n1,1,2\n2,2,1",
        "node,feature\n1,1\n1,1\n2,2",
        "id,1,2\n1,2,0\n2,0,1",
        "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 2\n2 2 1",
    ):
        assert rgml.read_features(file(text)).to_dict() == expected


@given(st.lists(st.sets(st.integers(1, 9), min_size=1), min_size=1, max_size=6))
def test_hypergraph_round_trip(file, groups):
    pairs = [(i, node) for i, group in enumerate(groups, 1) for node in group]
    hif = {
        "incidences": [{"edge": i, "node": node} for i, node in pairs],
        "edges": [{"edge": i, "weight": i / 2} for i in range(1, len(groups) + 1)],
    }
    lines = [f"{i / 2} {' '.join(map(str, group))}" for i, group in enumerate(groups, 1)]
    for path in (
        file("node,weight,edge\n" + "\n".join(f"{node},{i / 2},{i}" for i, node in pairs)),
        file("\n".join([f"{len(groups)} 9 1", *lines]), "a.hgr"),
        file(json.dumps(hif), "a.json"),
    ):
        found = rgml.read_hypergraph(path)
        assert [set(map(int, group)) for group in found.to_dict().values()] == groups
        assert found.weights.tolist() == [i / 2 for i in range(1, len(groups) + 1)]


def test_the_public_samples_have_their_known_sizes(csv_data):
    for name, kind, n, m in pd.read_csv(csv_data / "formats" / "expected.csv").to_numpy():
        path = csv_data / "formats" / name
        if kind in ("arff", "c45"):
            assert len(rgml.read_table(path)) == n
            continue
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The directions and weights")
            found = (rgml.read_hypergraph if kind in ("hmetis", "hif") else rgml.read_graph)(path)
        assert (found.n_nodes, found.n_edges) == (n, m), name


def test_a_file_that_unpacks_past_the_limit_is_refused(file, monkeypatch):
    monkeypatch.setattr(streams, "MAX_BYTES", 10**5)
    for pack in (gzip.compress, zipped):
        with pytest.raises(ValueError, match="limit of 100,000 bytes"):
            rgml.read_graph(file(pack(b"1,2\n" * 30_000)))


SEEDS = {
    "a.csv": (rgml.read_graph, '# x\nSource,Target,Weight\n"a b",c,1\nc,d,2.5\n'),
    "a.txt": (rgml.read_graph, "% sym positive\n1 2 3\n2 3 1\n"),
    "a.net": (
        rgml.read_graph,
        '*Vertices 3\n1 "a"\n*Arcs\n1 2 1\n*Edgeslist\n2 3 1\n*Matrix\n0 1 0\n',
    ),
    "a.mtx": (
        rgml.read_graph,
        "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1.5\n3 2 1\n",
    ),
    "a.gml": (
        rgml.read_graph,
        'graph [ node [ id 1 label "a" ] edge [ source 1 target 1 value 2 ] ]',
    ),
    "a.hgr": (rgml.read_hypergraph, "2 3 11\n1 1 2\n2 2 3\n1\n1\n1\n"),
    "a.json": (
        rgml.read_hypergraph,
        '{"incidences": [{"edge": 1, "node": "a"}], "edges": [{"edge": 1}]}',
    ),
    "b.txt": (rgml.read_hypergraph, "1 2 3\n2 4\n"),
    "b.csv": (rgml.read_labels, "node;label\na;x\nb;\n"),
    "c.csv": (rgml.read_table, "Title\nx;y\n1,5;a\n(2);b\n"),
    "d.csv": (rgml.read_features, "node,feature,value\na,x,1\nb,y,2\n"),
    "a.arff": (
        rgml.read_table,
        "@relation r\n@attribute x real\n@attribute c {a,b}\n@data\n1,a\n?,b\n",
    ),
    "f.names": (rgml.read_table, "yes, no.\nx: continuous.\nc: a, b.\n"),
    "f.data": (rgml.read_table, "1, a, yes.\n?, b, no.|2\n"),
}
PIECES = st.sampled_from(["", *'\n ,;."*%#|\\:-0\t[{é\0', "9" * 12, "nan", "\n\n"])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", SEEDS)
@settings(max_examples=int(os.environ.get("RGML_FUZZ", 60)))
@given(st.lists(st.tuples(st.integers(0, 100), st.integers(0, 8), PIECES), min_size=1, max_size=4))
def test_a_damaged_file_is_read_or_refused_in_words(file, name, damage):
    for mate in ("f.names", "f.data"):
        file(SEEDS[mate][1], mate)
    read, text = SEEDS[name]
    for at, length, piece in damage:
        at %= len(text) + 1
        text = text[:at] + piece + text[at + length :]
    try:
        found = read(file(text, name))
    except ValueError as error:
        assert name in str(error)
        assert name == "a.gml" or isinstance(error.__cause__, ValueError)  # no accident of ours
    else:
        assert isinstance(found, rgml.Graph | rgml.Hypergraph | pd.Series | pd.DataFrame)
