"""What every benchmark row shares: registering, timing, peak memory and equal accuracy.

A row is a function under `@row` in some `rows_*.py`. Its docstring's first line is its title. It builds
its input as a user would hold it, checks both answers, and returns `compare(...)`.
"""

import os
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd

ROWS = {}


class Skip(Exception):
    """This row cannot run here."""


def row(*, speedup=None, memory_gb=None, slow=False):
    """Register a row, with its targets. A `slow` row runs only when named, or with --slow."""

    def register(function):
        function.targets = {"target_speedup": speedup, "target_memory_gb": memory_gb}
        function.slow = slow
        ROWS[function.__name__] = function
        return function

    return register


def measure(function, repeats=3, warm=True):
    """The best time in seconds, and this process's peak memory in GB meanwhile, input included."""
    if warm:
        function()
    Path("/proc/self/clear_refs").write_text("5")
    times = []
    while len(times) < repeats or (repeats > 1 and sum(times) < 0.3):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return min(times), int(peak[1]) * 1024 / 1e9


def compare(ours, peer=None, *, against=None, note="", repeats=3, warm=True):
    """Time rgml, then the peer, which is named by `against`. A slow peer is timed less often."""
    seconds, memory = measure(ours, repeats, warm)
    result = {"seconds": seconds, "memory_gb": memory, "note": note}
    if peer is not None:
        peer_seconds, peer_memory = measure(peer, 1, warm=False)
        if warm and peer_seconds < 15:  # its first run may have paid for imports
            peer_seconds, peer_memory = measure(peer, repeats if peer_seconds < 2 else 1, False)
        result |= {"peer": against, "peer_seconds": peer_seconds, "peer_memory_gb": peer_memory}
        result["speedup"] = peer_seconds / seconds
    return result


def relative_error(answer, reference):
    """The largest error, over the largest entry of the reference."""
    return float(
        abs(np.asarray(answer) - np.asarray(reference)).max() / abs(np.asarray(reference)).max()
    )


def loosest(settings, error_of, bound):
    """The first of the peer's `settings`, loosest first, whose error is within `bound`."""
    for setting in settings:
        if error_of(setting) <= bound:
            return setting
    raise AssertionError(f"the peer meets {bound} at none of {settings}")


def read_csv(name, file, **options):
    """One table of a public data set, from the folder that RGML_CSV_DATA names."""
    path = Path(os.environ.get("RGML_CSV_DATA", "."), name, f"{file}.csv.gz")
    if not path.exists():
        raise Skip(f"RGML_CSV_DATA holds no {name}")
    return pd.read_csv(path, **options)
