"""Imports point one way, in the order that docs/architecture.md gives. Those inside functions count too."""

import ast
import graphlib
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"
MODULES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted((SOURCE / "nodefold").rglob("*.py"))
}

# From the top. A part may import from its own level and from those below.
LEVELS = [
    {"__main__"},
    {"cli"},
    {"evaluation", "tasks"},
    {"methods"},
    {"fitting"},
    {"engines", "io"},
    {"data"},
    {"runtime"},
    {"errors"},
    {""},  # The package itself holds the version, and imports nothing until a name is used.
]
DEPTH = {part: depth for depth, parts in enumerate(LEVELS) for part in parts}

# Methods that are there for the user's convenience, and import what does the work when they are called.
CONVENIENCES = {("nodefold.data.embedding", "save"), ("nodefold.data.embedding", "most_similar")}


def imported_modules(node):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if not isinstance(node, ast.ImportFrom):
        return []
    assert not node.level, "Imports are absolute."
    dotted = [f"{node.module}.{alias.name}" for alias in node.names]
    return [name if name in MODULES else node.module for name in dotted]


def imports_under(node, function=None):
    """Yield the enclosing function and the imported module of nodefold."""
    yield from ((function, name) for name in imported_modules(node) if name in MODULES)
    for child in ast.iter_child_nodes(node):
        yield from imports_under(child, node.name if isinstance(node, ast.FunctionDef) else function)


def depth(module):
    return DEPTH[f"{module}.".split(".")[1]]


IMPORTS = [
    (name, *each) for name, path in MODULES.items() for each in imports_under(ast.parse(path.read_bytes()))
]
ORDINARY = [(name, to) for name, function, to in IMPORTS if (name, function) not in CONVENIENCES]


def test_no_import_points_upward():
    assert [f"{name} imports {to}" for name, to in ORDINARY if depth(to) < depth(name)] == []


def test_no_modules_import_each_other_in_a_circle():
    order = graphlib.TopologicalSorter()
    for name, to in ORDINARY:
        order.add(name, to)
    assert set(order.static_order()) <= set(MODULES)


def test_every_convenience_is_still_needed():
    assert {(name, function) for name, function, to in IMPORTS if depth(to) < depth(name)} == CONVENIENCES
