"""Every public name explains itself, in numpydoc's sections, and can be completed and type-checked."""

import inspect
import re
from dataclasses import fields
from typing import Any

import pytest

import nodefold as nf
from nodefold.methods import METHODS


def section(thing, *titles):
    """Return the text under the first of these titles that a docstring has."""
    pattern = rf"^(?:{'|'.join(titles)})\n-+\n(.*?)(?=^\w[\w ]*\n-{{3}}|\Z)"
    found = re.search(pattern, inspect.getdoc(thing) or "", re.MULTILINE | re.DOTALL)
    return found[1] if found else ""


def unexplained(function, text):
    heads = " ".join(line.partition(" : ")[0] for line in text.splitlines() if not line.startswith(" "))
    named = {
        name for name, each in inspect.signature(function).parameters.items() if each.kind != each.VAR_KEYWORD
    }
    return named - set(re.findall(r"\w+", heads)) - {"self"}


FUNCTIONS = [name for name in nf.__all__ if not inspect.isclass(getattr(nf, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_explains_each_parameter_and_its_result(name):
    function = getattr(nf, name)
    assert unexplained(function, section(function, "Parameters")) == set()
    assert section(function, "Returns")
    named = [
        each for each in inspect.signature(function).parameters.values() if each.kind != each.VAR_KEYWORD
    ]
    assert [each.name for each in named if each.annotation in (Any, each.empty)] == []


@pytest.mark.parametrize("name", nf.__all__)
def test_every_name_has_an_example(name):
    assert ">>>" in section(getattr(nf, name), "Examples")


@pytest.mark.parametrize("method", [*METHODS.values(), nf.Enhancer])
def test_an_estimator_lists_its_parameters(method):
    text = " ".join(section(method, "Parameters").split())
    assert unexplained(method, section(method, "Parameters")) == set()
    assert [each.name for each in fields(method) if " ".join(each.metadata["help"].split()) not in text] == []


def test_keywords_can_be_completed():
    assert {"dimensions", "seed", "workers"} <= set(inspect.signature(nf.embed).parameters)
    for reader in (nf.read_graph, nf.as_graph):
        assert {"directed", "weight", "bipartite"} <= set(inspect.signature(reader).parameters)


def test_embed_has_the_estimators_defaults():
    own = inspect.signature(nf.embed).parameters
    shared = {each.name: each.default for each in fields(nf.Estimator)} | {"dimensions": None}
    assert {name: own[name].default for name in shared} == shared
