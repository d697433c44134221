"""What the name of a column says about it."""

import functools
import itertools
import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SOURCES = _words("source src from")
_TARGETS = _words("target tgt trg dst dest destination to")
# These name the ends only where no better pair does: `start` and `end` are as often times.
_WEAKER_SOURCES = _words("start head u origin orig sender payer caller follower citing parent subject")
_WEAKER_TARGETS = _words(
    "end tail v receiver recipient payee callee followee followed cited child destination dest object"
)
WEIGHTS = _words("weight weights score count rating value")
LABELS = _words("label labels class classes category group community cluster y")
NODES = _words("node nodes vertex id ids name")
MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N", "-", "---", "?"]

# A name for the other end that makes it the same kind of node as the first.
_RELATIVES = _words(
    "friend neighbor neighbour follower followee following followed follows parent child contact"
)
_FILLERS = NODES | _words("idx index key no num number code symbol identifier")
_ROLES = _SOURCES | _TARGETS | _WEAKER_SOURCES | _WEAKER_TARGETS | _words("first second left right other")
_TIMES = _words("time timestamp ts date datetime year month day hour created updated start end since at")
_COSTS = _words("distance dist cost length p pval pvalue padj q qvalue fdr e evalue error")
_ROW_NUMBERS = {(), ("index",), ("row",), ("level", "0"), ("edge", "id"), ("row", "id")}
_USERS = _words("user customer visitor reviewer buyer")
# These kinds of node do not show that a graph is bipartite, since an account may be a user and a card an account.
_PLACES = _words("account acct address addr wallet ip phone email url domain station airport")
_PEOPLE = _USERS | _words("client person people member author actor student employee player reader")
_THINGS = _words(
    "item product movie film book song track artist album game app video article paper document doc page "
    "post tag hashtag word term topic keyword category genre venue event group company business store "
    "merchant restaurant course project skill job location drug compound chemical gene protein disease "
    "phenotype pathway patient symptom plant pollinator host recipe ingredient query playlist asin isbn"
)
_KINDS = _PEOPLE | _THINGS
_MAX_NAMES = 200  # Every pair of them is tried.


@functools.lru_cache(4096)
def words(name: str) -> list[str]:
    """Split a name into lower-case words and numbers.

    >>> words("FromNodeId"), words("userid"), words("protein1")
    (['from', 'node', 'id'], ['user', 'id'], ['protein', '1'])
    """
    parts = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    known = _KINDS | _ROLES | _RELATIVES | NODES
    return [
        w
        for part in parts
        for w in ([part[:-2], "id"] if part[-2:] == "id" and part[:-2] in known else [part])
    ]


@functools.lru_cache(4096)
def stem(name: str) -> str:
    """Return the kind of node that a name speaks of: `user` for `source_user_id`, nothing for `node1`."""
    kept = [
        word for word in words(name) if word not in _FILLERS | _ROLES and len(word) > 1 and not word.isdigit()
    ]
    joined = "_".join(kept)
    return joined[:-1] if joined.endswith("s") and joined[:-1] in _KINDS else joined


def is_kind(name: str) -> bool:
    return stem(name) in _KINDS


def _has_role(name: str, roles: frozenset[str]) -> bool:
    """Tell whether the name is one of `roles`, alone or with a word for a node."""
    return bool(roles.intersection(words(name))) and (not stem(name) or is_kind(name))


def is_numbered_node(name: str) -> bool:
    """Tell whether the name is like `node1`, `id_2` or `gene_a`."""
    *before, last = words(name) or [""]
    is_node = is_kind(name) or set(before) <= NODES or before[-1] == "interactor"
    return last in ("0", "1", "2", "a", "b") and bool(before) and is_node


def is_weight(name: str) -> bool:
    return bool(WEIGHTS.intersection(words(name))) and not is_cost(name) and not is_id_or_time(name)


def is_score(name: str) -> bool:
    return bool({"score", "rating"}.intersection(words(name)))


def is_cost(name: str) -> bool:
    """Tell whether less means closer, so that the column would make a misleading weight."""
    return bool(_COSTS.intersection(words(name)))


def is_row_number(name: str) -> bool:
    return tuple(words(name)) in _ROW_NUMBERS or words(name)[0] == "unnamed"


def is_time(name: str) -> bool:
    return bool(words(name)) and (_TIMES - _ROLES).issuperset(words(name)[-1:])


def is_id(name: str) -> bool:
    return words(name)[-1:] in (["id"], ["key"], ["no"], ["number"])


def is_id_or_time(name: str) -> bool:
    parts = words(name)
    return is_row_number(name) or (
        parts[-1] not in WEIGHTS and bool((_TIMES | {"id", "key"}).intersection(parts))
    )


def is_known(name: str) -> bool:
    """Tell whether a cell is a usual column name. `user17` and `gene_3` are ids, not names."""
    parts = words(name)
    vocabulary = _FILLERS | _ROLES | _RELATIVES | _KINDS | WEIGHTS | LABELS | _TIMES | _PLACES
    return bool(parts) and all(part in vocabulary or part in ("combined", "edge", "type") for part in parts)


def is_structural(name: str) -> bool:
    """Tell whether a name, like `node`, `user_id` or `label`, describes a column and so is unlikely to be an id."""
    return len(name) > 1 and is_known(name) and bool((NODES | LABELS | WEIGHTS).intersection(words(name)))


def is_header(cells: list[str]) -> bool:
    """Tell whether a row is known for a header by its names alone."""
    return sum(map(is_known, cells)) >= min(2, len(cells))


def is_numbered_header(cells: list[str]) -> bool:
    """Tell whether a row is like `node1 node2`, which could be an edge too."""
    return sum(map(is_numbered_node, cells)) >= 2


def same_kind(first: str, second: str) -> bool | None:
    """Tell whether two columns hold one kind of node, or return None if their names do not say."""
    if stem(first) == stem(second) or _RELATIVES.intersection(words(first) + words(second)):
        return True
    if is_kind(first) and is_kind(second) and not {stem(first), stem(second)} <= _PEOPLE:
        return False
    return None


def named_ends(header: list[str]) -> tuple[int, int] | None:
    """Return the first pair of columns that are named like an edge's ends, trying the surest names first.

    >>> named_ends(["txn_id", "to_account", "from_account"]), named_ends(["event_id", "user_id", "item_id"])
    ((2, 1), (1, 2))
    """
    columns = [column for column, name in enumerate(header[:_MAX_NAMES]) if not is_row_number(name)]
    in_order = list(itertools.combinations(columns, 2))
    any_order = list(itertools.permutations(columns, 2))

    def unlikeliness(pair: tuple[int, int]) -> tuple[bool, bool]:
        """Rank a pair last if it has a log's event id, or lacks the user, like a product and its category."""
        kinds = {stem(header[column]) for column in pair}
        return "event" in kinds, pair != in_order[0] and not kinds & _USERS

    for are_ends, pairs in (
        (_are_marked, any_order),
        (_are_source_and_target, any_order),
        (_are_counterparts, in_order),
        (_are_two_kinds, sorted(in_order, key=unlikeliness)),
        (_are_weaker_ends, any_order),
        (_are_two_places, any_order),
    ):
        for source, target in pairs:
            if are_ends(header[source], header[target]):
                return source, target
    return None


def first_two(header: list[str]) -> tuple[int, int]:
    """Return the first two columns. Row numbers and times are skipped, if two columns remain that are not weights."""
    columns = [column for column, name in enumerate(header) if not is_row_number(name)]
    timeless = [column for column in columns if not is_time(header[column])]
    if len(timeless) > 1 and not any(is_weight(header[column]) for column in timeless[:2]):
        columns = timeless
    first, second = columns[:2] if len(columns) > 1 else (0, 1)
    return (second, first) if columns[1:] and lead_from_to(header[second], header[first]) else (first, second)


def _are_marked(first: str, second: str) -> bool:
    """Tell Neo4j's marks, as in `personId:START_ID(Person)`."""
    return ":START_ID" in first and ":END_ID" in second


def _are_source_and_target(first: str, second: str) -> bool:
    return _has_role(first, _SOURCES) and _has_role(second, _TARGETS)


def _are_weaker_ends(first: str, second: str) -> bool:
    return _has_role(first, _WEAKER_SOURCES) and _has_role(second, _WEAKER_TARGETS)


def _are_two_places(first: str, second: str) -> bool:
    """Tell whether two names are like `src_ip` and `dst_ip`."""
    return stem(first) in _PLACES and lead_from_to(first, second)


def lead_from_to(first: str, second: str) -> bool:
    """Tell whether two names are like `source_city` and `target_city`."""
    return (
        stem(first) == stem(second)
        and bool((_SOURCES | _WEAKER_SOURCES).intersection(words(first)))
        and bool((_TARGETS | _WEAKER_TARGETS).intersection(words(second)))
    )


def _are_counterparts(first: str, second: str) -> bool:
    """Tell whether two names are like `gene_a` and `gene_b`, or like `user` and `friend`."""
    if is_numbered_node(first) and is_numbered_node(second):
        return stem(first) == stem(second) and words(first)[-1] != words(second)[-1]
    return (
        is_kind(first)
        and is_known(second)
        and not is_weight(second)
        and bool(_RELATIVES & set(words(second)))
    )


def _are_two_kinds(first: str, second: str) -> bool:
    return same_kind(first, second) is False
