import os
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
from hypothesis import settings

matplotlib.use("Agg")
settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def folder_named_by(variable):
    if not os.environ.get(variable):
        pytest.skip(f"needs public data: {variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def originals():
    """The folder of the files that `rgml.datasets.fetch` would download."""
    return folder_named_by("RGML_DATA")


@pytest.fixture(scope="session")
def csv_data():
    """The folder of public data sets as CSV files, a subfolder each."""
    return folder_named_by("RGML_CSV_DATA")


@pytest.fixture(scope="session")
def network(csv_data):
    """`network(name)` gives a public network's edge table and its labels by node."""

    def read(name, edges="edges.csv.gz"):
        text = dict.fromkeys(["source", "target", "node", "label"], str)
        options = {"dtype": text, "keep_default_na": False}
        labels = pd.read_csv(csv_data / name / "labels.csv.gz", **options)
        return pd.read_csv(csv_data / name / edges, **options), labels.set_index("node")["label"]

    return read
