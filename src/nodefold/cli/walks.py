"""nodefold walks GRAPH -o OUT"""

from argparse import ArgumentParser

from nodefold.cli import flags
from nodefold.cli.reports import print_json
from nodefold.runtime import log
from nodefold.tasks.walks import WalkSettings, random_walks


def run(parser: ArgumentParser, words: list[str]) -> None:
    flags.add_graph(parser)
    flags.add_output(parser, "walks: .txt, .walks, .tsv or .parquet")
    flags.add_list(parser, "nodes", "A list of the nodes to start from. Default: all.")
    flags.add_json(parser)
    flags.add_fields(parser, WalkSettings, "parameters")
    options = parser.parse_intermixed_args(words)
    from nodefold.io.walk_files import check_walks_destination

    given = flags.given_fields(options, WalkSettings)
    parameters = WalkSettings(**given).resolved_params()
    check_walks_destination(options.output, inputs=[flags.graph_path(parser, options), options.nodes])
    starts = flags.nodes_from(options, "nodes")
    walks = random_walks(flags.graph_from(parser, options), starts, **given)
    walks.save(options.output)
    log.info(f"Wrote {len(walks):,} walks to {options.output}.")
    if options.json:
        print_json({"output": options.output, "walks": len(walks), "parameters": parameters})
