"""nodefold communities GRAPH [-o OUT]"""

from argparse import ArgumentParser
from typing import Any

from nodefold.cli import flags
from nodefold.cli.reports import show_table
from nodefold.io.result_tables import check_table_destination
from nodefold.methods.mnmf import MNMF
from nodefold.runtime import log
from nodefold.tasks.communities import Communities, communities


def run(parser: ArgumentParser, words: list[str]) -> None:
    flags.add_graph(parser)
    flags.add_table_output(parser)
    flags.add_json(parser)
    flags.add_fields(
        parser, MNMF, "parameters (one that only a factorisation has selects M-NMF in place of Leiden)"
    )
    options = parser.parse_intermixed_args(words)
    given = flags.given_fields(options, MNMF)
    MNMF(**given).resolved_params()
    check_table_destination(options.output, inputs=[flags.graph_path(parser, options)])
    found = communities(flags.graph_from(parser, options), **given)
    show_table(found.to_polars(), options, _report(found), "members")
    start = f", from {found.model.start_modularity_:.3f} at the start" if found.method == "mnmf" else ""
    log.info(
        f"Found {found.count:,} {'community' if found.count == 1 else 'communities'}. "
        f"Modularity {found.modularity:.3f}{start}."
    )


def _report(found: Communities) -> dict[str, Any]:
    model = found.model if found.method == "mnmf" else None
    return {
        "nodes": len(found.ids),
        "isolated": int((found.labels < 0).sum()),
        "communities": found.count,
        "method": found.method,
        "modularity": found.modularity,
        "start_modularity": model.start_modularity_ if model else found.modularity,
        "sweeps": len(model.loss_history_) if model else 0,
        "converged": model.converged_ if model else True,
        "parameters": found.parameters,
    }
