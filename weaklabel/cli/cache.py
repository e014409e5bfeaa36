"""`weaklabel cache`."""

import argparse

from weaklabel.cli import common


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["size", "clear"], default="size")
    common.add_cache(parser)


def run(arguments: argparse.Namespace) -> int:
    from weaklabel.files.cache import Cache

    cache = Cache(arguments.cache)
    if arguments.action == "clear":
        cache.clear()
    sizes = cache.sizes()
    sizes |= {"total": sum(sizes.values()), "limit": int(cache.max_bytes)}
    print(cache.folder)
    common.print_table([[name, f"{size / 1e6:,.1f} MB"] for name, size in sizes.items()])
    return 0
