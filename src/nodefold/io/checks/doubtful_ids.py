"""Notices about text ids that are kept as written, but may be an accident of the export."""

import polars as pl

from nodefold.io.infer.names import MISSING
from nodefold.runtime import log


def warn_of_doubtful_ids(ids: pl.Series) -> None:
    """Log what may be wrong with these distinct ids."""
    for notice in (_spelled_two_ways(ids), _words_among_numbers(ids) or _missing(ids), _exponents(ids)):
        if notice:
            log.warning(notice)


def _spelled_two_ways(ids: pl.Series) -> str | None:
    """Notice 7 beside 7.0, Ann beside ann, or an accent, space or digit that is coded in two ways."""
    every = ids.str.join("").item()
    if every.isascii() and ".0" not in every and every in (every.lower(), every.upper()):
        return None
    is_odd = ids.str.contains(r"^\d+\.0+$|[^ -~]")
    usual = ids.filter(is_odd).str.replace(r"^(\d+)\.0+$", "$1").str.normalize("NFKC")
    hashes = ids.clone().scatter(is_odd.arg_true(), usual).str.to_lowercase().hash()
    if hashes.n_unique() == len(ids):
        return None
    first, second = ids.filter(hashes == hashes.filter(hashes.is_duplicated())[0])[:2]
    return f"The ids {first!a} and {second!a} are kept as two nodes. If they are one, spell them alike."


def _words_among_numbers(ids: pl.Series) -> str | None:
    """Notice a few words among numbers, which are more often gaps in the data than nodes."""
    top = ids.head(100).str.contains(r"^\d+$")
    if 4 * top.sum() <= 3 * len(top):
        return None
    words = ids.filter(~ids.str.contains(r"^-?\d+(?:\.0+)?$"))
    if not 0 < len(words) <= 3:
        return None
    return f"All ids are numbers but {', '.join(map(repr, words))}, so all are kept as text."


def _missing(ids: pl.Series) -> str | None:
    """Notice a mark for a missing value, which as a node would join all the rows that have it."""
    if not len(marks := ids.filter(ids.is_in(MISSING))):
        return None
    return f"The id {marks[0]!r} is kept as a node. If it marks a missing value, remove its rows."


def _exponents(ids: pl.Series) -> str | None:
    """Notice an id such as 1.23457E+11. Excel rounds long ids that way, which merges similar ones."""
    if not len(numbers := ids.filter(ids.str.contains(r"^\d[.,]\d+[eE]\+\d+$"))):
        return None
    return f"The id {numbers[0]!r} is kept as text. If it is a rounded number, save the ids again in full."
