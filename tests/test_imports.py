"""Imports point one way, in the order that docs/architecture.md gives. Those inside functions count too."""

import ast
import graphlib
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "src" / "nodefold"

# From the top. A part may import from its own level and from those below.
LEVELS = [
    {"__init__", "__main__"},
    {"cli"},
    {"report", "evaluation", "tasks"},
    {"methods"},
    {"cluster", "gpu"},
    {"io", "linalg", "separated", "skipgram", "walks", "preview"},
    {"embedding", "graph", "ids", "csr", "repeats"},
    {"runtime"},
    {"errors"},
]
DEPTH = {part: depth for depth, parts in enumerate(LEVELS) for part in parts}

# Methods that are there for the user's convenience, and import what does the work when they are called.
EXCEPTIONS = {
    ("embedding", "save", "io"),
    ("embedding", "most_similar", "tasks"),
    ("embedding", "_repr_html_", "preview"),
}


def imported_names(node, package):
    """Return the dotted names that a statement imports."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if not isinstance(node, ast.ImportFrom):
        return []
    base = package[: len(package) + 1 - node.level] if node.level else ()
    return [".".join(filter(None, [*base, node.module, alias.name])) for alias in node.names]


def imports_under(node, package, function=None):
    """Yield the line, the enclosing function and the imported part of nodefold."""
    for name in imported_names(node, package):
        top, part, *_ = f"{name}.".split(".")
        if top == "nodefold" and part != "__version__":
            yield node.lineno, function, part if part in DEPTH else "__init__"
    for child in ast.iter_child_nodes(node):
        yield from imports_under(child, package, node.name if isinstance(node, ast.FunctionDef) else function)


def crossings():
    """Yield each import of one part by another: where it is, the importer, its function and the imported."""
    for path in sorted(PACKAGE.rglob("*.py")):
        place = path.relative_to(PACKAGE)
        part, tree = place.with_suffix("").parts[0], ast.parse(path.read_bytes())
        for line, function, imported in imports_under(tree, ("nodefold", *place.parent.parts)):
            if imported != part:
                yield f"{place}:{line}", part, function, imported


CROSSINGS = list(crossings())
ORDINARY = [
    (place, part, to) for place, part, function, to in CROSSINGS if (part, function, to) not in EXCEPTIONS
]


def test_every_part_has_a_level():
    assert {path.relative_to(PACKAGE).with_suffix("").parts[0] for path in PACKAGE.rglob("*.py")} <= set(
        DEPTH
    )


def test_no_import_points_upward():
    assert [f"{place} imports {to}" for place, part, to in ORDINARY if DEPTH[to] < DEPTH[part]] == []


def test_parts_of_one_level_do_not_import_each_other_in_a_circle():
    order = graphlib.TopologicalSorter()
    for _, part, to in ORDINARY:
        order.add(part, to)
    order.prepare()


def test_every_exception_is_still_needed():
    assert {crossing[1:] for crossing in CROSSINGS} >= EXCEPTIONS
