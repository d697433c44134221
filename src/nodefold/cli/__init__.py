"""The command line: parsing and printing only. Each command is a module with `run(parser, words)`."""

import argparse
import gc
import importlib
import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NoReturn

from nodefold import __version__
from nodefold.cli.streams import standard_streams
from nodefold.errors import InputError, as_flags, printable
from nodefold.runtime.limits import budget, require_room

COMMANDS = {
    "embed": "Write one vector per node of a graph.",
    "info": "Show what is read from a graph file.",
    "enhance": "Improve any tool's vectors by propagating them over the graph.",
    "extend": "Add vectors for new nodes, keeping the old ones as they are.",
    "similar": "List the nodes nearest to a node, to every node, or to a set.",
    "links": "List each node's likeliest missing edges, or recommend items.",
    "drift": "Rank the nodes that moved between two embeddings.",
    "communities": "Write the community of each node.",
    "explore": "Write a map of the vectors, as a page or a picture.",
    "walks": "Write random walks.",
    "evaluate": "Score vectors.",
    "compare": "Rank methods on a graph by score, time and memory.",
    "tune": "Search a method's main parameters.",
}

# The Python arguments whose flag has another name in every command.
_RENAMED = {"client": "scheduler", "space": "search"}


class Parser(argparse.ArgumentParser):
    """A parser whose errors are one message, like every other mistake of a user's."""

    def __init__(self, **options: object) -> None:
        super().__init__(allow_abbrev=False, **options)  # type: ignore[arg-type]

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message.rstrip('.')}. See: {self.prog} --help")


class _CommandParser(Parser):
    """A parser with the flags that every command has."""

    def __init__(self, **options: object) -> None:
        super().__init__(**options)
        self.add_argument("--quiet", action="store_true", help="Print no progress or notices, only errors.")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status: 2 for a user's mistake, 130 after Ctrl-C."""
    with standard_streams(), as_flags(_RENAMED):
        try:
            _run(list(sys.argv[1:] if arguments is None else arguments))
        except BrokenPipeError:  # The reader, such as `head`, has what it wanted.
            pass
        except (InputError, OSError) as error:
            return _fail(str(error), 2)
        except MemoryError as error:
            detail = f" ({str(error).rstrip('.')})" if str(error) else ""
            return _fail(f"Out of memory{detail}. Use a smaller input, or a machine with more RAM.", 2)
        except KeyboardInterrupt:
            return _fail("interrupted.", 130)
    return 0


def _fail(message: str, status: int) -> int:
    with suppress(OSError):  # Standard error may be on the same full disk. The status still tells.
        print(f"nodefold: {printable(message)}", file=sys.stderr)
    return status


def console_script() -> int:
    """Run `main` as a whole process, in which collecting the libraries' long-lived objects is wasted time."""
    gc.set_threshold(500_000)
    status = main()
    gc.freeze()
    return status


def _run(words: list[str]) -> None:
    parser = Parser(
        prog="nodefold",
        description="Turn a graph into one vector per node.",
        epilog="Example: nodefold embed edges.csv -o vectors.parquet",
    )
    parser.add_argument("--version", action="version", version=f"nodefold {__version__}")
    commands = parser.add_subparsers(
        dest="command", required=True, metavar="COMMAND", parser_class=_CommandParser
    )
    parsers = {name: commands.add_parser(name, help=job, description=job) for name, job in COMMANDS.items()}
    if not words or words[0] not in parsers:
        parser.parse_args(words or ["--help"])
    # One budget covers reading, the work and saving. It begins before any large library is loaded.
    early_parser = _CommandParser(prog=parsers[words[0]].prog, add_help=False)
    early_parser.add_argument("--memory")
    shared = early_parser.parse_known_args(words)[0]
    with _notices_on_stderr(shared.quiet), budget(shared.memory):
        if not {"-h", "--help"} & set(words):
            require_room(0, f"nodefold {words[0]}")
        importlib.import_module(f"nodefold.cli.{words[0]}").run(parsers[words[0]], words[1:])


@contextmanager
def _notices_on_stderr(quiet: bool) -> Iterator[None]:
    log = logging.getLogger("nodefold")
    handler = logging.StreamHandler(sys.stderr)
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.ERROR if quiet else logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
