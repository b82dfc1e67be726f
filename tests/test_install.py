"""The main job runs in a fresh environment, from a wheel and from a git URL, without nbdev."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
UV = Path(sys.executable).with_name("uv")


@pytest.mark.skipif(
    "RGML_INSTALL_CHECK" not in os.environ, reason="installs packages: make install-check"
)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_install_and_classify(source, tmp_path):
    def run(*command):
        subprocess.run(command, cwd=tmp_path, check=True)

    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run("git", "clone", "-q", ROOT, "clone")
        run(UV, "build", "-q", "--out-dir", "dist", "clone")
        [package] = tmp_path.glob("dist/*.whl")
    run(UV, "venv", "-q", "--python", sys.executable, "env")
    run(UV, "pip", "install", "-q", "--python", "env/bin/python", package)
    assert not list(tmp_path.glob("env/lib/*/site-packages/nbdev"))

    shutil.copytree(ROOT / "examples", tmp_path / "data")
    run(
        "env/bin/rgml", "classify", "data/edges.csv", "--labels", "data/labels.csv", "-o", "out.csv"
    )
    result = pd.read_csv(tmp_path / "out.csv")
    assert result.columns.tolist() == ["node", "label", "confidence", "status"]
    assert set(result["status"]) == {"given", "predicted"}
    run("env/bin/python", "-c", "import rgml; assert 'cora' in rgml.datasets.available().index")
