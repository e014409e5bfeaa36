"""Prints every figure that the docs quote: `python -m benchmarks [NAME...] [--write]`.

A benchmark is a module here with a `run()` that yields figures. Its docstring is a title, then the method.
"""

import argparse
import os
import platform
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import ROOT
from weaklabel import _kernels
from weaklabel.parallel import one_thread


def main() -> int:
    known = sorted(p.stem for p in Path(__file__).parent.glob("[a-z]*.py") if "\ndef run(" in p.read_text())
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(known)}")
    parser.add_argument("--write", action="store_true", help="rewrite the pages in docs/benchmarks/")
    arguments = parser.parse_args()
    machine = (
        f"{os.cpu_count()} {platform.machine()} cores ({_kernels.active}), Python {platform.python_version()}"
    )
    all_met = True
    for name in arguments.names or known:
        module = import_module(f"benchmarks.{name}")
        lines = [f"# {module.__doc__.strip()}", "", f"`python -m benchmarks {name}`, on {machine}.", ""]
        lines += ["| figure | measured | target |", "|---|---|---|"]
        print(lines[0].splitlines()[0], *lines[-3:], sep="\n", flush=True)
        with one_thread():
            for figure in module.run():
                lines.append(figure.row())
                print(lines[-1], flush=True)
                all_met &= figure.met
        if arguments.write:
            (ROOT / "docs" / "benchmarks" / f"{name}.md").write_text("\n".join(lines) + "\n")
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
