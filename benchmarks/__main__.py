"""Run benchmark rows, each in a process of its own."""

import argparse
import importlib
import json
import multiprocessing
import os
import re
import traceback
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from importlib.metadata import distributions
from pathlib import Path

from benchmarks.harness import ROWS, Skip

HERE = Path(__file__).parent
PACKAGES = (
    "rgml numpy scipy numba pandas scikit-learn "
    "graphlearning scikit-network igraph networkit xgi dask pyarrow pyamg"
)


def load_rows():
    for path in sorted(HERE.glob("rows_*.py")):
        importlib.import_module(f"benchmarks.{path.stem}")


def environment():
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    installed = {package.name.lower(): package.version for package in distributions()}
    return {
        "hardware": f"{processor[1] if processor else 'unknown'}, {os.cpu_count()} cores",
        "versions": {name: installed[name] for name in PACKAGES.split() if name in installed},
    }


def describe(result):
    line = f"{result['seconds']:.4g} s, {result['memory_gb']:.2f} GB"
    if "peer" in result:
        line += f"; {result['peer']} {result['peer_seconds']:.4g} s: {result['speedup']:.2f}x"
    targets = [f"{key[7:]} {result[key]}" for key in result if key[:7] == "target_" and result[key]]
    return line + (f" (target {', '.join(targets)})" if targets else "") + f" {result['note']}"


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="row names, or patterns with *")
    parser.add_argument("--slow", action="store_true", help="let patterns match the slow rows too")
    parser.add_argument("--save", action="store_true", help="update benchmarks/results.json")
    parser.add_argument("--list", action="store_true", help="list the rows and stop")
    options = parser.parse_args()
    load_rows()
    failed = False
    for name, function in ROWS.items():
        matches = any(fnmatch(name, pattern) for pattern in options.names)
        title = function.__doc__.splitlines()[0]
        if options.list and matches:
            print(f"{name}{' (slow)' * function.slow}: {title}")
        elif name in options.names or (matches and (options.slow or not function.slow)):
            try:
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                    result = {
                        "title": title,
                        "group": function.__module__.removeprefix("benchmarks.rows_"),
                        **function.targets,
                        **process.submit(function).result(),
                    }
            except Skip as reason:
                print(f"{name}: skipped, {reason}")
                continue
            except Exception:
                traceback.print_exc()
                failed = True
                continue
            print(f"{name}: {describe(result)}", flush=True)
            if options.save:
                save(name, result)
    raise SystemExit(failed)


def save(name, result):
    path = HERE / "results.json"
    rows = (json.loads(path.read_text())["rows"] if path.exists() else {}) | {name: result}
    current = {name: rows[name] for name in ROWS if name in rows}
    path.write_text(json.dumps({**environment(), "rows": current}, indent=1) + "\n")


if __name__ == "__main__":
    main()
