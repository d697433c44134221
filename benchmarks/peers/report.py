"""The tables, and the lines on hardware and versions that go with them."""

import statistics

from benchmarks.common.timing import hardware
from benchmarks.peers.environments import versions
from benchmarks.peers.measure import Result
from benchmarks.peers.rows import Row, Suite

LIBRARIES = ("python", "numpy", "scipy", "numba", "scikit-learn", "gensim")


def table_head(suite: Suite) -> str:
    figures = ["Peer s", "nodefold s", "Ratio", "Peer MB", "nodefold MB"]
    if _is_scored(suite):
        figures += ["Train", "Peer Micro-F1", "nodefold Micro-F1"]
    rule = ["---", "---"] + ["---:"] * len(figures)
    return f"### {suite.title}\n\n{_line(['Graph', 'Peer', *figures])}\n{_line(rule)}"


def table_lines(suite: Suite, row: Row, results: list[Result]) -> str:
    """Return a line for each peer of the row."""
    ours, *peers = results
    return "\n".join(_line(_cells(row, ours, peer, _is_scored(suite))) for peer in peers)


def footer(tools: list[str], workers: int, seeds: int) -> str:
    lines = [
        f"- Hardware: {hardware()}. Threads on each side, unless the table says otherwise: {workers}.",
        f"- Seeds: {seeds}. Times are medians after a warm-up, and slow rows without Micro-F1 run once.",
    ]
    for tool in tools:
        found = versions(tool)
        libraries = ", ".join(f"{name} {found[name]}" for name in LIBRARIES if name in found)
        lines.append(f"- {tool} {found[tool]}: {libraries}.")
    return "\n".join(lines)


def _cells(row: Row, ours: Result, peer: Result, scored: bool) -> list[str]:
    cells = [f"`{row.graph}` {row.note}".strip(), str(peer.side)]
    cells += [f"{side.median_seconds:.{3 if side.median_seconds < 1 else 2}f}" for side in (peer, ours)]
    cells.append(f"{peer.median_seconds / ours.median_seconds:.1f}×")
    cells += [f"{side.peak_mb:,.0f}" if side.peak_mb else "" for side in (peer, ours)]
    if scored:
        cells += [f"{100 * row.train:g} %" if row.train else "", _mean_f1(peer), _mean_f1(ours)]
    return cells


def _mean_f1(result: Result) -> str:
    if not result.micro_f1:
        return ""
    spread = f" ± {statistics.pstdev(result.micro_f1):.2f}" if len(result.micro_f1) > 1 else ""
    return f"{statistics.mean(result.micro_f1):.2f}{spread}"


def _is_scored(suite: Suite) -> bool:
    return any(row.train for row in suite.rows)


def _line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"
