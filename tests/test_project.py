"""The notebooks run, the package is their export, and imports point one way."""

import ast
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

ROOT = Path(__file__).parent.parent
NOTEBOOKS = [ROOT / "index.ipynb", *sorted(ROOT.glob("nbs/**/[!.]*.ipynb"))]
NOTEBOOKS = [path for path in NOTEBOOKS if ".ipynb_checkpoints" not in path.parts]
LAYERS = [
    {"metrics", "solvers"},
    {"graphs", "distributed"},
    {"ranking", "dependency"},
    {"propagation"},
    {"heat", "hypergraphs"},
    {"auto"},
    {"io", "datasets", "plot"},
    {"cli"},
]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: str(path.relative_to(ROOT)))
def test_notebook_runs(path, tmp_path, monkeypatch):
    import matplotlib

    monkeypatch.setenv("MPLCONFIGDIR", matplotlib.get_cachedir())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))  # Numba's cache of cells can go stale
    monkeypatch.setenv("RGML_OFFLINE", "1")
    notebook = nbformat.read(path, as_version=4)
    try:
        NotebookClient(
            notebook, timeout=900, resources={"metadata": {"path": path.parent}}
        ).execute()
    except CellExecutionError as error:
        if error.ename == "DataUnavailable" and "guides" in path.parts:
            pytest.skip(error.evalue)
        raise


def modules(root):
    return {str(path.relative_to(root)): path.read_text() for path in root.glob("rgml/**/*.py")}


def test_the_package_is_the_export_of_the_notebooks(tmp_path):
    for folder in ("nbs", "rgml"):
        shutil.copytree(
            ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "settings.ini", "index.ipynb"):
        shutil.copy(ROOT / name, tmp_path)
    for path in tmp_path.glob("rgml/**/*.py"):
        if path.name != "__init__.py":
            path.unlink()
    subprocess.run([Path(sys.executable).with_name("nbdev-export")], cwd=tmp_path, check=True)
    exported, committed = modules(tmp_path), modules(ROOT)
    assert [
        name for name in exported | committed if exported.get(name) != committed.get(name)
    ] == []


def imported_packages(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            names = [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            names = [[*base, *(node.module or "").split("."), alias.name] for alias in node.names]
        else:
            continue
        for name in names:
            if name[0] == "rgml":
                yield next(filter(None, name[1:]), "")


def test_imports_follow_the_layers():
    level = {package: i for i, layer in enumerate(LAYERS) for package in layer}
    upward = [
        (str(path.relative_to(ROOT)), package)
        for path in ROOT.glob("rgml/*/*.py")
        for package in imported_packages(path)
        if level.get(package, level["cli"]) > level[path.parent.name]
    ]
    assert upward == []


def test_a_small_network_loads_no_compiler():
    script = """
import sys, rgml
assert "numpy" not in sys.modules
graph, y = rgml.datasets.heavy_tailed(3000, 6000, 7)
rgml.HarmonicField().fit(graph, rgml.datasets.sample_labels(y, share=0.1))
assert not {"numba", "sklearn", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
