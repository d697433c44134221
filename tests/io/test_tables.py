import numpy as np
import polars as pl
import pytest

from nodefold.io import Picked, to_frame
from nodefold.io.result_tables import write_table

TEXTS = ["=1+1", "'=1+1", "@a", "-b", "+c", "'d", "a=b", 'x,"y"\tz']
FRAME = pl.DataFrame({"text": TEXTS, "number": range(-4, 4)})


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.TSV", "\t")])
def test_formulas_are_escaped_reversibly(tmp_path, name, separator):
    write_table(FRAME, tmp_path / name)
    written = pl.read_csv(tmp_path / name, separator=separator)
    assert written["text"].to_list()[:6] == ["'=1+1", "''=1+1", "'@a", "'-b", "'+c", "'d"]
    assert written.with_columns(pl.col("text").str.replace(r"^'('*[=+\-@\t\r])", "${1}")).equals(FRAME)


def test_parquet_holds_text_as_it_is(tmp_path):
    write_table(FRAME, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(FRAME)


def test_no_path_means_standard_output(capsys):
    write_table(FRAME.head(1), None)
    assert capsys.readouterr().out == "text\tnumber\n'=1+1\t-4\n"


def test_plain_columns_may_be_picked_or_have_gaps():
    columns = {
        "node": Picked(["a", "b"], np.array([1, 1, 0])),
        "name": [None] * 3,
        "group": np.ma.masked_less(np.array([0, -1, 2], np.int32), 0),
    }
    frame = to_frame(columns)
    assert frame.rows() == [("b", None, 0), ("b", None, None), ("a", None, 2)]
    assert frame.dtypes == [pl.String, pl.String, pl.Int32]
