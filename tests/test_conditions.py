"""Hard conditions: little memory, threads, a fork, joblib and a read-only install."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from joblib import Parallel, delayed

import rgml


def python(script, **options):
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=300, **options
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2)
import numpy as np, rgml
from click.testing import CliRunner
from rgml.cli.main import main

for command in {commands}:
    print(CliRunner().invoke(main, "classify " + command).stderr.splitlines()[-1])
path = [(i, i + 1) for i in range(100_000)]
for work in (
    lambda: rgml.HarmonicField().fit(path, np.arange(100_001)),
    lambda: rgml.Hypergraph([range(100_000)]).clique_expansion(),
    lambda: rgml.RandomGraph.from_attributes(np.zeros((100_000, 1), int)).to_sparse(),
    lambda: rgml.RandomGraph.from_points(np.arange(100_000.0)[:, None]),
    lambda: rgml.simrank(path),
):
    try:
        work()
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on a process's data")
def test_what_is_past_a_limit_is_refused_within_two_gigabytes(tmp_path):
    huge = 10**12
    files = {
        "a.mtx": f"%%MatrixMarket matrix coordinate pattern general\n{huge} {huge} 1\n1 2\n",
        "b.mtx": f"%%MatrixMarket matrix coordinate pattern general\n2 2 {huge}\n1 2\n",
        "c.mtx": "%%MatrixMarket matrix array real symmetric\n1000000 1000000\n1\n",
        "a.net": f"*Vertices {huge}\n*Edges\n1 2\n",
        "a.hgr": f"1 {huge}\n1 2\n",
        "a.csv": "source,target\n" + "".join(f"{i},{i + 1}\n" for i in range(50_000)),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "l.csv").write_text(files["a.csv"].replace("source,target", "node,label"))
    commands = [*(f"{name} --labels l.csv" for name in files), "l.csv --target label"]
    threads = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"], "2")
    lines = python(
        CAPPED.format(commands=commands), cwd=tmp_path, env=os.environ | threads
    ).splitlines()
    assert len(lines) == len(commands) + 5
    assert [line for line in lines if "limit" not in line] == []


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Large enough that reading and solving use the thread pool and the compiled product."""
    folder = tmp_path_factory.mktemp("network")
    graph, y = rgml.datasets.heavy_tailed(20_000, 150_000, 4)
    pd.DataFrame(dict(zip(["source", "target"], graph.adjacency.nonzero()))).to_csv(
        folder / "e.csv", index=False
    )
    rgml.datasets.sample_labels(y, share=0.05).rename_axis("node").to_csv(folder / "l.csv")
    return folder


JOB = """
import numpy as np, rgml

def job(_=None):
    graph = rgml.read_graph("e.csv")
    labels = rgml.read_labels("l.csv")
    return rgml.classify(graph, labels, model=rgml.HarmonicField())["confidence"].to_numpy()
"""


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_threads_and_joblib_get_the_serial_answer(files):
    def job(_):
        graph, labels = rgml.read_graph(files / "e.csv"), rgml.read_labels(files / "l.csv")
        return rgml.classify(graph, labels)["confidence"].to_numpy(), rgml.pagerank(
            graph
        ).to_numpy()

    expected = job(0)
    with ThreadPoolExecutor(3) as pool:
        results = [*pool.map(job, range(3)), *Parallel(2)(delayed(job)(i) for i in range(2))]
    for result in results:
        for found, wanted in zip(result, expected):
            np.testing.assert_allclose(found, wanted, rtol=1e-6)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_after_use(files):
    script = """
import multiprocessing
expected = job()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(np.array_equal(pool.apply_async(job).get(120), expected, equal_nan=True))
"""
    assert python(JOB + script, cwd=files) == "True\n"


def test_an_install_with_nowhere_to_write(files, tmp_path):
    """Files stand where the cache folders would go, which stops even the superuser."""
    package = tmp_path / "rgml"
    shutil.copytree(
        Path(rgml.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    for marker in package.rglob("__init__.py"):
        marker.with_name("__pycache__").touch()
    before, nowhere = set(tmp_path.rglob("*")), str(package / "__pycache__")
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], nowhere)
    script = JOB + "import sys; print(np.nanmax(job()), 'numba' in sys.modules, rgml.__file__)"
    said = python(script, cwd=files, env=os.environ | places | {"PYTHONPATH": str(tmp_path)})
    assert said.split() == ["1.0", "True", str(package / "__init__.py")]
    assert set(tmp_path.rglob("*")) == before
