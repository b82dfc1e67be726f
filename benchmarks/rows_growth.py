"""The main calls in a fresh process, and on ten times the input."""

import os
import pickle
import subprocess
import sys
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import rgml
from benchmarks import inputs
from benchmarks.harness import measure, row


def network(n):
    return inputs.heavy_tailed(n_nodes=n, n_edges=10 * n)


def table(n):
    X = np.random.default_rng(0).normal(size=(n, 6))
    return X, (X[:, 0] > 0) + 2 * (X[:, 1] * X[:, 2] > X[:, 3])


def partly_labelled(n):
    X, y = table(n)
    return X[:, :4], inputs.hide(y)


CALLS = {
    "classify": ("rgml.classify(X, y)", network),
    "HarmonicField": ("rgml.HarmonicField().fit(X, y)", network),
    "pagerank": ("rgml.pagerank(X)", network),
    "diffuse": ("rgml.diffuse(X, {0: 1.0})", network),
    "segment": ("rgml.segment(X)", network),
    "HeatDiffusionClassifier": ("rgml.HeatDiffusionClassifier().fit(X, y)", partly_labelled),
    "C45Classifier": ("rgml.C45Classifier().fit(X, y)", table),
}
PROCESS = """
import pickle, sys, rgml
X, y = pickle.load(open(sys.argv[1], "rb"))
{call}
print(next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""


def fresh_process(call, make):
    """A whole process with the compiler's cache full; the note has it empty, and a tiny input."""
    with TemporaryDirectory() as folder:
        path, peaks = Path(folder, "input.pickle"), []
        command = [sys.executable, "-W", "ignore", "-c", PROCESS.format(call=call), path]

        def run():
            environment = os.environ | {"NUMBA_CACHE_DIR": folder}
            peaks.append(int(subprocess.check_output(command, env=environment)) * 1024 / 1e9)

        path.write_bytes(pickle.dumps(make(200)))
        tiny = measure(run, 1, warm=False)[0]
        path.write_bytes(pickle.dumps(make(50_000)))
        empty, full = (measure(run, 1, warm=False)[0] for _ in range(2))
    note = f"{empty:.1f} s with nothing compiled yet; {tiny:.1f} s likewise on 200"
    return {"seconds": full, "memory_gb": peaks[-1], "note": note}


def tenfold(call, make):
    """Warm time, and the peak of the memory that the call allocates."""
    found = []
    for n in (30_000, 300_000):
        names = dict(zip("Xy", make(n)), rgml=rgml)
        seconds, memory = measure(lambda names=names: eval(call, names), 2, warm=False)
        tracemalloc.start()
        eval(call, names)
        found.append((seconds, tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()
    time, space = np.divide(*found[::-1])
    note = f"{time:.1f} times the time (target 15) and {space:.1f} times the memory (target 12)"
    return {"seconds": seconds, "memory_gb": memory, "note": note}


def register(name, kind, title):
    def run():
        return kind(*CALLS[name])

    run.__name__ = run.__qualname__ = f"{kind.__name__}_{name.lower()}"
    run.__doc__ = f"`{name}`, {title.format('nodes' if CALLS[name][1] is network else 'rows')}"
    globals()[run.__name__] = row()(run)


for name in CALLS:
    register(name, fresh_process, "50,000 {}, in a fresh process")
for name in CALLS:
    register(name, tenfold, "300,000 {} against 30,000")
