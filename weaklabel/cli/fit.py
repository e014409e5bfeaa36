"""`weaklabel fit`."""

import argparse
from pathlib import Path

from weaklabel.cli import common
from weaklabel.errors import InputError
from weaklabel.extras import require


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("labels", metavar="LABELS", help="a table of videos with tags or descriptions")
    parser.add_argument("-o", "--output", required=True, metavar="MODEL")
    parser.add_argument("--actions", metavar="FILE", help="the actions to learn, one a line")
    parser.add_argument("--roles", metavar="FILE", help="the roles to learn, one a line")
    parser.add_argument(
        "--config",
        default="default",
        metavar="NAME|FILE",
        help="deep, vtt, crf, paper-vtt, paper-crf, or YAML",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--plot", metavar="FILE", help="draw the action x role weights: .png, .svg or .pdf")
    common.add_work_options(parser)


def _check_plot(path: str, has_roles: bool) -> None:
    from weaklabel.files.atomic import check_writable

    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"cannot write {path}: the extension must be .png, .svg or .pdf")
    if not has_roles:
        raise InputError("--plot draws action x role weights, so it needs a roles column or --roles")
    require("matplotlib", extra="plot")
    check_writable(path)


def run(arguments: argparse.Namespace) -> int:
    from weaklabel.files import read_labels, read_names
    from weaklabel.files.atomic import check_writable, replacing
    from weaklabel.tagger import VideoTagger

    check_writable(arguments.output)
    table = read_labels(arguments.labels)
    inputs = [arguments.labels, arguments.actions, arguments.roles, arguments.config, *table.videos]
    common.refuse_to_overwrite(arguments.output, inputs)
    if arguments.plot:
        _check_plot(arguments.plot, has_roles=bool(arguments.roles) or table.roles is not None)
        common.refuse_to_overwrite(arguments.plot, inputs)
    tagger = VideoTagger(
        arguments.config, n_jobs=arguments.jobs, cache=arguments.cache, random_state=arguments.seed
    )
    tagger.fit(
        table.videos,
        table.tags,
        descriptions=table.descriptions,
        actions=arguments.actions and read_names(arguments.actions),
        roles=table.roles,
        role_names=arguments.roles and read_names(arguments.roles),
        events=table.events,
        groups=table.groups,
    )
    tagger.save(arguments.output)
    print(f"Wrote {arguments.output}. Cross-validation on its {len(tagger.training_labels_)} videos:\n")
    common.print_qualities(tagger.quality_)
    for event, drivers in tagger.event_drivers_.items():
        if drivers:
            common.print_table(
                [[f"{event} is told by", "weight"], *([name, f"{w:+.2f}"] for name, w in drivers)]
            )
            print()
    if arguments.plot:
        with replacing(arguments.plot) as scratch:
            tagger.plot_interactions().savefig(scratch)
    return common.status(tagger.failures_)
