import re
from pathlib import Path

import pytest
from graphs import barbell
from sklearn.base import clone

import nodefold as nf
from nodefold.methods import METHODS


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"dimensions": 0}, "dimensions must be at least 1"),
        ({"dimensions": 10_000_000}, "at most 8,192"),
        ({"dimensions": 8.5}, "whole number"),
        ({"dimensions": True}, "whole number"),
        ({"seed": None}, "whole number"),
        ({"theta": float("nan")}, "finite"),
        ({"theta": 0}, "above 0"),
        ({"propagate": "no"}, "True or False"),
        ({"preset": "best"}, "one of 'paper'"),
        ({"dimension": 8}, "Did you mean dimensions"),
        ({"method": "word2vec"}, "The methods are"),
    ],
)
def test_a_bad_parameter_is_named(given, message):
    with pytest.raises(nf.InputError, match=message):
        nf.embed(barbell(), **{"method": "prone", **given})


def test_the_paper_preset_yields_to_what_is_given():
    assert clone(nf.ProNE(preset="paper")).mu == 0.1
    assert clone(nf.ProNE(preset="paper", mu=0.2)).mu == 0.2
    assert nf.ProNE().set_params(preset="paper").mu == 0.1


def test_repr_shows_what_differs_from_the_defaults():
    assert repr(nf.ProNE(mu=0.3, seed=0)) == "ProNE(mu=0.3)"


@pytest.mark.parametrize("method", METHODS)
def test_the_manual_names_every_parameter(method):
    docs = Path(__file__).parents[2] / "docs"
    overview = (docs / "methods.md").read_text(encoding="utf-8")
    page = re.search(rf"\[[^]]*`{method}`[^]]*\]\((methods/\w+\.md)", overview)[1]
    text = overview + (docs / page).read_text(encoding="utf-8")
    assert [name for name in METHODS[method]().get_params() if f"`{name}`" not in text] == []
