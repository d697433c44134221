"""The quick reader of text tables, against the one that goes line by line."""

import numpy as np
import polars as pl
import pytest

from nodefold.io import ReadOptions
from nodefold.io.infer.dialect import find_layout
from nodefold.io.tables import regular
from nodefold.io.tables.cells import read_lines

SKIPPED = ["", " ", "# in 2024, 01", '% "half', "  #", "```", "---", "{0}{0}"]
ODD = ["a{0}b", "a{0}{0}1", "a {0}b{0}1", "07{0}b{0}1", "\ufeffa{0}b{0}1", 'a{0}"b\n# c\nd"{0}1', "a{0}#{0}1"]


def both_readings(lines, separator):
    data, options = "\n".join(lines).format(separator).encode(), ReadOptions(delimiter=separator)
    layout = find_layout(data, "table", options)
    return regular.read_regular(data, "table", layout, options), read_lines(data, "table", layout)


def contents(cells):
    lines = [cells.line_of(row) for row in range(cells.frame.height)]
    return cells.frame.cast(pl.String).rows(), lines, cells.comments.rows(), cells.short


@pytest.mark.parametrize("seed", range(100))
def test_both_readers_give_the_same_cells_and_lines(monkeypatch, seed):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(regular, "_BLOCK", int(random.choice([7, 50, 10_000])))
    prefix, is_odd = random.choice(["", "n", "-1"]), seed % 2
    lines = [f"{prefix}{row}{{0}}{prefix}{row % 7}{{0}}{row}" for row in range(70)]
    for line in [*random.choice(SKIPPED, 5), *random.choice(ODD, is_odd)]:
        lines.insert(random.integers(1, len(lines) + 1), line)
    quick, careful = both_readings(lines + [""] * random.integers(3), random.choice(list(",\t |")))
    assert quick or is_odd
    assert quick is None or contents(quick) == contents(careful)


def test_an_empty_column_does_not_cost_the_quick_way():
    quick, careful = both_readings(["Source,Target,Label,Weight", "1,2,,3", "2,3,,4"], ",")
    assert contents(quick) == contents(careful)
