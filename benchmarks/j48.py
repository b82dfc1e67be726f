"""Weka's J48 as an independent C4.5. Needs Java and Weka's jar (Debian: `apt install weka`)."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Skip, read_csv

JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")


def write_arff(path, X, y):
    """Categories and classes are numbered in sorted order, which is also how rgml breaks ties."""
    header, columns = ["@relation table"], {}
    for j, values in enumerate([*(X[name] for name in X), pd.Series(y).astype(str)]):
        kind = "numeric"
        if not pd.api.types.is_numeric_dtype(values):
            codes, found = values.factorize(sort=True)
            values = pd.Series(codes, dtype="Int64").mask(codes < 0)
            kind = "{" + ",".join(map(str, range(max(1, len(found))))) + "}"
        header.append(f"@attribute a{j} {kind}")
        columns[j] = values.array
    rows = pd.DataFrame(columns).to_csv(header=False, index=False, na_rep="?")
    path.write_text("\n".join([*header, "@data", rows]))


def public_table(name):
    """A public table and its classes, sorted by class so that every tenth row makes a fold."""
    text = read_csv(name, "table", dtype=str, keep_default_na=False, na_values=[""])
    kinds = pd.read_csv(Path(os.environ["RGML_CSV_DATA"], name, "columns.csv"), dtype=str)
    numeric = kinds["name"][kinds["kind"] == "numeric"]
    table = text.astype(dict.fromkeys(numeric, float)).sort_values("class", kind="stable")
    return table.drop(columns="class"), table["class"]


def trial(tables, mode="accuracy"):
    """J48's nodes, ten-fold accuracy (0 if `mode` is "time") and seconds, a row for each (X, y)."""
    if not (shutil.which("javac") and Path(JAR).exists()):
        raise Skip("needs a Java development kit and Weka")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{i}.arff") for i in range(len(tables))]
        for path, (X, y) in zip(paths, tables):
            write_arff(path, X, y)
        command = ["java", "-cp", JAR, Path(__file__).with_name("Trial.java"), mode, *paths]
        report = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return np.array(report.split(), float).reshape(-1, 3)
