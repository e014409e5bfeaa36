"""The `weaklabel` command.

Each command is a module here with `add_arguments(parser)` and `run(arguments)`, which gives the exit status.
Only the chosen one is imported, which keeps `--help` quick and `extract` small.
"""

import argparse
import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from weaklabel import __version__
from weaklabel.errors import WeaklabelError

COMMANDS = {
    "demo": "run the whole job on generated videos",
    "fit": "learn from videos with tags or descriptions",
    "tag": "score every tag for each video",
    "localize": "say when and where each tag occurs",
    "search": "rank videos by a query",
    "evaluate": "measure a model against true labels",
    "report": "write an HTML page of a model's results",
    "label": "turn descriptions into labels that you can check",
    "extract": "write a video's local descriptors",
    "cache": "show or clear the feature cache",
}
FAILED, INTERRUPTED, BROKEN_PIPE = 2, 130, 141


def _make_paths_absolute(arguments: argparse.Namespace) -> None:
    """A cluster's workers have working directories of their own."""
    for name in ("model", "labels", "draw"):
        if path := getattr(arguments, name, None):
            setattr(arguments, name, str(Path(path).absolute()))
    if hasattr(arguments, "videos"):
        arguments.videos = [path and str(Path(path).absolute()) for path in arguments.videos]


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="weaklabel", description="Tag, search and localise actions in video, from weak labels."
    )
    parser.add_argument("--version", action="store_true", help="show the version and the instruction set")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if argv and argv[0] == name:
            module = import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    if not (arguments.command or arguments.version):
        parser.error("choose a command")
    return arguments


def _dispatch(arguments: argparse.Namespace) -> int:
    if arguments.version:
        from weaklabel import _kernels

        print(f"weaklabel {__version__} ({_kernels.active} kernels)")
        return 0
    if not getattr(arguments, "scheduler", None):
        return arguments.run(arguments)
    from weaklabel.cluster import on_cluster

    _make_paths_absolute(arguments)
    with on_cluster(arguments.scheduler):
        return arguments.run(arguments)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0, 1 if some videos could not be read, or 2 if nothing was done."""
    # Full collections over SciPy and scikit-learn, on import and at exit, find nothing and take 0.4 s.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    logging.basicConfig(format="weaklabel: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):  # A file's name can hold bytes that are no text.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _dispatch(parse_arguments(sys.argv[1:] if argv is None else argv))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except (WeaklabelError, OSError) as error:
        cause = (
            f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        )
        print(f"weaklabel: error: {cause}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        print("weaklabel: interrupted", file=sys.stderr)
        return INTERRUPTED
