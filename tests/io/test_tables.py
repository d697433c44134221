import polars as pl
import pytest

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
