"""nodefold explore VECTORS -o page.html"""

from argparse import ArgumentParser

from nodefold.cli import flags
from nodefold.cli.reports import print_json
from nodefold.runtime import log
from nodefold.runtime.parameters import checked_values
from nodefold.tasks.explore.mapping import MapParameters, explore
from nodefold.tasks.explore.node_map import check_map_destination


def run(parser: ArgumentParser, words: list[str]) -> None:
    flags.add_vectors(parser)
    flags.add_output(parser, "page (.html) or picture (.png, .svg, .pdf)")
    parser.add_argument("--labels", metavar="LABELS", help=flags.LABELS_HELP)
    flags.add_label_flags(parser)
    flags.add_names(parser)
    flags.add_json(parser)
    flags.add_fields(parser, MapParameters, "parameters")
    options = parser.parse_intermixed_args(words)
    check_map_destination(options.output, inputs=[options.vectors, options.labels, options.names])
    given = checked_values(MapParameters(**flags.given_fields(options, MapParameters)))
    found = explore(options.vectors, flags.labels_from(options), names=flags.names_from(options), **given)
    found.save(options.output)
    log.info(f"Wrote a map of {found.title} to {options.output}. {found.notes[0]}")
    if options.json:
        print_json(
            {
                "output": options.output,
                "nodes": len(found.ids),
                "groups": [{"name": group.name, "nodes": len(group.rows)} for group in found.groups],
                "notes": found.notes,
                "parameters": found.parameters,
            }
        )
