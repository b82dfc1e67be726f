"""`rgml classify`, and what all the commands share."""

import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import rgml
from rgml.cli.main import main

RGML = Path(sys.executable).with_name("rgml")
EXAMPLES = Path(__file__).parent.parent / "examples"
TWO_FILES = "classify edges.csv --labels labels.csv"
EXPECTED = {"007": "red", "7": "red", "NA": "red", "x": "blue", "y": "blue", "z": "blue"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("edges.csv").write_text("source,target\n007,7\n7,NA\nNA,007\nNA,x\nx,y\ny,z\nz,x\n")
    Path("labels.csv").write_text("node,label\n007,red\nz,blue\n")


def run(command, code=0):
    result = CliRunner().invoke(main, command)
    assert result.exit_code == code, result.stderr
    return result


def table(text):
    table = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
    return table.set_index(table.columns[0])


def test_the_example_is_labelled_well_and_described():
    result = run(["classify", f"{EXAMPLES}/edges.csv", "--labels", f"{EXAMPLES}/labels.csv"])
    found = table(result.stdout)
    truth = [club for _, club in nx.karate_club_graph().nodes(data="club")]
    assert found.columns.tolist() == ["label", "confidence", "status"]
    assert (found["label"] == truth).mean() > 0.9
    for said in (
        "undirected, 34 nodes, 78 edges",
        "10 labels, 2 classes",
        "50.0% for the majority",
    ):
        assert said in result.stderr


def test_a_real_network(csv_data, network):
    _, labels = network("cora")
    labels.sample(frac=0.1, random_state=0).to_csv("labels.csv")
    command = [
        "classify",
        f"{csv_data}/cora/edges.csv.gz",
        "--labels",
        "labels.csv",
        "-o",
        "out.csv",
    ]
    assert "5,429 edges" in run(command).stderr
    found = table(Path("out.csv").read_text())
    assert len(found) == 2708 and (found["label"] == labels[found.index]).mean() > 0.7
    assert set(found["status"]) == {"given", "predicted", "unreached"}


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("out.csv.gz", lambda path: pd.read_csv(path, keep_default_na=False)),
        ("out.tsv", lambda path: pd.read_table(path, keep_default_na=False)),
        ("out.parquet", pd.read_parquet),
        ("out.json", pd.read_json),
        ("out.jsonl", lambda path: pd.read_json(path, lines=True)),
    ],
)
def test_output_formats(name, read):
    assert run(f"{TWO_FILES} --probabilities -o {name}").stdout == ""
    found = read(name).set_index("node")
    assert found["label"].to_dict() == EXPECTED
    np.testing.assert_allclose(found["p_red"] + found["p_blue"], 1)


@pytest.mark.parametrize(
    "inputs",
    [
        "groups.csv",
        "--hyperedges lines.txt",
        "edges.csv groups.csv",
        "edges.csv --hyperedges groups.csv --features words.csv",
        "edges.csv --features wide.csv --undirected",
        "edges.csv --model harmonic-field",
    ],
)
def test_hyperedges_views_features_and_models(inputs):
    pairs = "".join(f"{node},{label}\n" for node, label in EXPECTED.items())
    Path("groups.csv").write_text("node,edge\n" + pairs)
    Path("words.csv").write_text("node,feature\n" + pairs)
    Path("wide.csv").write_text("id,colour\n" + pairs)
    Path("lines.txt").write_text("007 7 NA\nx y\ny z\n")
    result = run(f"classify {inputs} --labels labels.csv --plot out.png")
    assert table(result.stdout)["label"].to_dict() == EXPECTED
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


def test_a_node_with_several_labels_keeps_them():
    Path("labels.csv").write_text("node,label\n007,red\n007,round\nz,blue\n")
    found = table(run(TWO_FILES).stdout)["labels"]
    assert found[["007", "7", "y"]].tolist() == ["red; round", "red; round", "blue"]


def test_labels_from_a_node_attribute():
    graph = nx.path_graph("abcd")
    nx.set_node_attributes(graph, {"a": 1, "d": 2}, "side")
    nx.write_gml(graph, "path.gml")
    assert table(run("classify path.gml --labels side --model HarmonicField").stdout)[
        "label"
    ].tolist() == list("1122")


def test_a_tables_empty_labels_are_filled_in():
    rows = [f"0{i};{i % 2 * 10 + i / 100};{'ab'[i % 2] if i < 12 else ''}" for i in range(40)]
    Path("table.csv").write_text("\n".join(["status;size;Kind", *rows]).replace(".", ","))
    result = run("classify table.csv --target kind --plot out.svg --probabilities")
    found = table(result.stdout)
    assert found["Kind"].tolist() == list("ab" * 20) and found.index[7] == "07"
    assert found["status_rgml"].tolist() == ["given"] * 12 + ["predicted"] * 28
    assert "Estimated accuracy" in result.stderr and Path("out.svg").exists()


def test_minus_one_is_asked_about():
    Path("labels.csv").write_text("node,label\n007,-1\nz,1\n")
    assert "--unlabeled=none" in run(TWO_FILES, 1).stderr
    assert set(table(run(f"{TWO_FILES} --unlabeled none").stdout)["label"]) == {"-1", "1"}
    assert set(table(run(f"{TWO_FILES} --unlabeled -1").stdout)["label"]) == {"1"}


def test_an_option_reaches_the_further_file_that_asks_for_it():
    Path("wide.csv").write_text("node;size\n007;1.234\nz;2")
    assert "--decimal" in run(f"{TWO_FILES} --features wide.csv", 1).stderr
    assert "1 feature" in run(f"{TWO_FILES} --features wide.csv --decimal .").stderr


def test_formulas_stay_text_in_csv_and_ids_exact_elsewhere():
    names = ["=1+1", "@SUM(A1)", "-A1", "$\\broken$", "@ada", "-5"]
    pd.DataFrame({"source": names[:-1], "target": names[1:]}).to_csv("edges.csv", index=False)
    Path("labels.csv").write_text("node,label\n=1+1,+A1\n")
    found = table(run(f"{TWO_FILES} --plot out.png").stdout)
    assert found.index.tolist() == ["'=1+1", "'@SUM(A1)", "'-A1", *names[3:]]
    assert set(found["label"]) == {"'+A1"}
    run(f"{TWO_FILES} -o out.parquet")
    assert pd.read_parquet("out.parquet")["node"].tolist() == names


@pytest.mark.parametrize(
    "output",
    ["-o edges.csv", "-o ./labels.csv", "-o link.csv", "-o hard.csv", "-o a.png --plot a.png"],
)
def test_no_input_is_written_over(output):
    os.symlink("labels.csv", "link.csv")
    os.link("edges.csv", "hard.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for command in (f"{TWO_FILES} {output}", f"classify {output} edges.csv --labels labels.csv"):
        assert "written over" in run(command, 2).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_failed_write_keeps_the_earlier_result(monkeypatch):
    def fill_the_disk(self, file, **options):
        file.write(b"node,")
        raise OSError(28, "No space left on device")

    Path("out.csv").write_text("earlier")
    monkeypatch.setattr(pd.DataFrame, "to_csv", fill_the_disk)
    assert "out.csv could not be written: No space" in run(f"{TWO_FILES} -o out.csv", 1).stderr
    assert Path("out.csv").read_text() == "earlier" and len(os.listdir()) == 3


@pytest.mark.parametrize(
    ("command", "code", "cause"),
    [
        ("classify absent.csv --labels labels.csv", 2, "does not exist"),
        ("classify edges.csv --labels absent.csv", 2, "not a file"),
        ("classify edges.csv", 2, "--labels"),
        ("classify edges.csv --target kind", 1, "no column 'kind' for --target"),
        (f"{TWO_FILES} --weight w", 1, "no column 'w' for --weight"),
        (f"{TWO_FILES} --model Best", 2, "HarmonicField"),
        (f"{TWO_FILES} -o absent/out.csv", 2, "folder"),
        (f"{TWO_FILES} -o out.xlsx", 2, "parquet"),
        ("classify edges.csv --labels strangers.csv", 1, "No node of the labels"),
    ],
)
def test_an_error_is_one_line(command, code, cause):
    Path("strangers.csv").write_text("node,label\nghost,red")
    result = run(command, code)
    *reports, last = result.stderr.splitlines()
    assert last.startswith("Error: ") and cause in last and result.stdout == ""
    assert all(".csv: " in line for line in reports)


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [RGML, *TWO_FILES.split()], stdout=writer, stderr=subprocess.PIPE, text=True
    )
    os.close(writer)
    assert result.returncode == 141 and "pipe" not in result.stderr.lower()


def test_ctrl_c_is_quiet():
    os.mkfifo("slow.csv")
    process = subprocess.Popen(
        [RGML, "classify", "slow.csv", "--labels", "labels.csv", "-o", "out.csv"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with open("slow.csv", "w"):  # opens once the command is reading
        process.send_signal(signal.SIGINT)
    assert process.communicate()[1] == b"" and process.returncode == 130
    assert not Path("out.csv").exists()


def test_the_command_gives_what_the_library_gives():
    expected = rgml.classify(rgml.read_graph("edges.csv"), rgml.read_labels("labels.csv"))
    np.testing.assert_array_equal(
        table(run(TWO_FILES).stdout)["confidence"].map(float), expected["confidence"]
    )
