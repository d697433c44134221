"""nodefold explore VECTORS -o page.html"""

from argparse import ArgumentParser

from nodefold.cli import flags
from nodefold.cli.reports import print_json
from nodefold.runtime import log
from nodefold.tasks.explore import check_map_destination
from nodefold.tasks.explore.survey import Surveyor


def run(parser: ArgumentParser, words: list[str]) -> None:
    flags.add_vectors(parser)
    flags.add_output(parser, "page (.html) or picture (.png, .svg, .pdf)")
    flags.add_labels(parser, "--labels")
    flags.add_names(parser)
    flags.add_json(parser)
    flags.add_fields(parser, Surveyor, "parameters")
    options = parser.parse_intermixed_args(words)
    check_map_destination(options.output, inputs=[options.vectors, options.labels, options.names])
    surveyor = Surveyor(**flags.given_fields(options, Surveyor))
    labels = flags.labels_from(options) if options.labels else None
    found = surveyor.survey(options.vectors, labels, flags.names_from(options))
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
