"""Splits by a file of test edges, and by a column of times."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from graphs import edges_of

import nodefold as nf

ROWS = [(a, b) for b in range(12) for a in range(b) if b - a < 4]  # In the order of their times.
START = datetime(2023, 12, 20)
TIMES = {
    "small numbers": list(range(30)),
    "fractions": [at / 4 - 3 for at in range(30)],
    "nanoseconds": [1_700_000_000_000_000_000 + 1000 * at for at in range(30)],
    "dates": [str(START.date() + timedelta(at)) for at in range(30)],
    "times of day": [str(START + timedelta(seconds=at / 2)) for at in range(30)],
    "offsets": [f"2024-01-01T{10 + 5 * (at % 2)}:{at:02}:00+0{5 * (at % 2)}:00" for at in range(30)],
    "months": [f"{2020 + at // 12}-{at % 12 + 1:02}" for at in range(30)],
    "no padding": [f"2024/9/{at // 3 + 5} {at % 3 + 8}:00" for at in range(30)],
    "half days": [f"{START + timedelta(hours=at):%Y-%m-%d %I:%M:%S %p}" for at in range(-13, 17)],
    "mixed zones": [
        f"2024-01-01 {form.format(at + 10)}"
        for at, form in enumerate(["12:{}:00 UTC", "07:{}:00 -0500", "13:{}:00.5+01"] * 10)
    ],
}


def hidden_of(split):
    return set(map(tuple, split.train.ids[split.all_hidden_rows].tolist()))


def write(path, rows):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("form", TIMES)
def test_the_latest_rows_are_hidden_and_times_are_not_weights(form, tmp_path):
    rows = [(*ends, time) for ends, time in zip(ROWS, TIMES[form], strict=True)]
    path = write(tmp_path / "edges.csv", np.random.default_rng(0).permutation(np.array(rows, object)))
    split = nf.split_edges(path, 0.2, time=3, header=False)
    assert hidden_of(split) == set(ROWS[24:])
    assert edges_of(split.train) == dict.fromkeys(ROWS[:24], 1)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_table_in_memory_may_have_its_times_first_and_under_any_name(library):
    first, second = zip(*ROWS, strict=True)
    times = [START + timedelta(hours=at) for at in range(30)]
    frame = library.DataFrame({"seen": times, "node1": first, "node2": second})
    assert hidden_of(nf.split_edges(frame, time="seen")) == set(ROWS[27:])


def test_later_repeats_add_nothing_to_the_training_weights(tmp_path, caplog):
    rows = [
        ("a", "b", 1),
        ("b", "c", 1),
        ("a", "b", 2),
        ("c", "d", 2),
        ("a", "b", 3),
        ("a", "c", 3),
        ("a", "e", 3),
    ]
    path = write(tmp_path / "edges.csv", [("source", "target", "year"), *rows])
    split = nf.split_edges(path, time="year", repeats="count")
    assert edges_of(split.train) == {("a", "b"): 2, ("b", "c"): 1, ("c", "d"): 1}
    assert hidden_of(split) == {("a", "c"), ("a", "e")}
    assert split.hidden.tolist() == [["a", "c"]]
    assert "1 hidden edge that the training graph has too" in caplog.text


def test_each_users_latest_rows_may_be_hidden():
    rows = [(user, item + user, 100 * user + item) for user in range(4) for item in range(5)] + [(9, 0, 999)]
    frame = pl.DataFrame(rows, ["user", "item", "time"], orient="row")
    split = nf.split_edges(frame, 0.2, time="time", per_source=True)
    assert hidden_of(split) == {(("user", user), ("item", user + 4)) for user in range(4)}


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (["01/02/2024", "02/01/2024"], {}, "line 2: '01/02/2024' in column 'when' cannot be read as a time"),
        (["2024-01-01", "2024-13-45"], {}, "line 3: '2024-13-45'"),
        (["2024-13-45", "2024-01-01"], {}, "line 2: '2024-13-45'"),
        (["2024-01-01", "2024-02-30"], {}, "line 3: '2024-02-30'"),
        (["2024-01-01", "2024-01-01 10:00 CST"], {}, "line 3"),
        (["2024-01-01", "20240102"], {}, "line 3"),
        (["1", "nan"], {}, "line 3"),
        (["1", ""], {}, "Give every edge a time"),
        (["5", "5"], {}, "no edge is later"),
        (["1", "2"], {"weight": "when"}, "are both column 'when'"),
        (["1", "2"], {"time": "day"}, "not one of the columns"),
        (["1", "2"], {"test": [(0, 2)]}, "Leave out time="),
    ],
)
def test_unusable_times_are_explained(times, options, message, tmp_path):
    path = write(tmp_path / "edges.csv", [("source", "target", "when"), (0, 1, times[0]), (1, 2, times[1])])
    with pytest.raises(nf.InputError, match=message):
        nf.split_edges(path, 0.5, **{"time": "when"} | options)


def test_a_graph_has_no_times():
    with pytest.raises(nf.InputError, match="a Graph has none"):
        nf.evaluate_links(nf.as_graph(ROWS), time="time")


def test_test_edges_are_read_as_the_graph_was(tmp_path):
    rated = [(user, item, 3) for user in range(5) for item in range(5) if user != item]
    train = write(tmp_path / "train.csv", [("user", "item", "rating"), *rated[:-1]])
    test = write(tmp_path / "test.csv", [("item", "user"), (1, 1), (3, 4), (8, 2)])
    split = nf.split_edges(train, test=test)
    expected = {(("user", user), ("item", item)) for user, item in [(1, 1), (4, 3), (2, 8)]}
    assert hidden_of(split) == expected
    assert split.train.ids[split.train.isolated].tolist() == [("item", 8)]
    absent = set(map(tuple, split.non_edges))
    assert len(absent) == 2
    assert not absent & (expected | edges_of(split.train).keys())
    with pytest.raises(nf.InputError, match="as the graph was"):
        nf.split_edges(train, test=write(tmp_path / "other.csv", [("source", "target"), (1, 1)]))
    with pytest.raises(nf.InputError, match="share no id"):
        nf.split_edges(ROWS, test=[("a", "b")])


@pytest.mark.parametrize(
    ("name", "marks", "is_noted"),
    [("label", (1, 0), True), ("class", (1, -1), True), ("weight", (1, 0), False), ("year", (1, 2), False)],
)
def test_test_rows_that_may_be_marked_as_non_edges_get_a_notice(name, marks, is_noted, tmp_path, caplog):
    train = write(tmp_path / "train.csv", [("source", "target", "weight"), *((*row, 2) for row in ROWS)])
    test = write(tmp_path / "test.csv", [("source", "target", name), (0, 7, marks[0]), (1, 8, marks[1])])
    for source in (test, pd.read_csv(test)):
        caplog.clear()
        nf.split_edges(train, test=source)
        assert (f"whatever its column {name!r} says" in caplog.text) == is_noted
