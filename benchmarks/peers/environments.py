"""A throwaway virtual environment for each peer, so that none becomes a dependency of nodefold."""

import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common.cache import cache_folder
from benchmarks.peers.rows import BenchmarkError


@dataclass(frozen=True)
class Peer:
    requirements: tuple[str, ...]
    python: str | None = None  # None: the interpreter that runs the benchmarks.


# Every adapter loads the graph with SciPy.
PEERS = {
    "nodevectors": Peer(("nodevectors==0.1.23",)),
    "fastnode2vec": Peer(("fastnode2vec==0.0.7",)),
    "pecanpy": Peer(("pecanpy==2.0.9", "numpy<2")),  # Its nptyping uses names that NumPy 2 removed.
    "karateclub": Peer(("karateclub==1.3.3",), python="3.10"),
    "pycleora": Peer(("pycleora==3.2.1", "numpy", "scipy")),
    "implicit": Peer(("implicit==0.7.3",)),
}

_REPORT_VERSIONS = """
import importlib.metadata, json, platform
found = {package.name.lower(): package.version for package in importlib.metadata.distributions()}
print(json.dumps({"python": platform.python_version(), **found}))
"""


def program(tool: str, name: str = "python") -> str:
    """Return the path of a program in the tool's environment, installing that on first use."""
    if tool != "nodefold":
        return str(_environment(tool) / "bin" / name)
    return sys.executable if name == "python" else str(Path(sysconfig.get_path("scripts")) / name)


@functools.cache
def versions(tool: str) -> dict[str, str]:
    """Return the version of Python and of every package in the tool's environment."""
    return json.loads(run([program(tool), "-c", _REPORT_VERSIONS]))


def run(command: list[str | Path], variables: dict[str, str] | None = None) -> str:
    """Return a command's standard output, or raise an error with the end of what it said."""
    try:
        done = subprocess.run(command, env=os.environ | (variables or {}), capture_output=True, text=True)
    except OSError as error:
        raise BenchmarkError(str(error)) from error
    if done.returncode:
        last_lines = "\n".join(done.stderr.splitlines()[-12:])
        raise BenchmarkError(f"{command[0]} ended with status {done.returncode}:\n{last_lines}")
    return done.stdout


@functools.cache
def _environment(tool: str) -> Path:
    peer = PEERS[tool]
    recipe = repr((peer.requirements, peer.python or sys.version))
    folder = cache_folder("environments") / f"{tool}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"
    finished = folder / "installed"
    if not (finished.exists() and (folder / "bin" / "python").exists()):
        print(f"Installing {', '.join(peer.requirements)} in {folder}", file=sys.stderr)
        _install(peer, folder)
        finished.touch()
    return folder


def _install(peer: Peer, folder: Path) -> None:
    python, base = folder / "bin" / "python", _find_python(peer.python)
    if uv := _find_uv():
        run([base, "-m", "venv", "--clear", "--without-pip", folder])
        # As pip does. Without bytecode the peer's imports would look slower than they are.
        run([uv, "pip", "install", "--compile-bytecode", "--python", python, *peer.requirements])
    else:
        run([base, "-m", "venv", "--clear", folder])
        run([python, "-m", "pip", "install", *peer.requirements])


def _find_uv() -> str | None:
    return shutil.which("uv") or shutil.which("uv", path=sysconfig.get_path("scripts"))


def _find_python(version: str | None) -> str:
    if version is None:
        return sys.executable
    for candidate in _candidate_pythons(version):
        # A pyenv shim is on the PATH even where it cannot run.
        if _answer([candidate, "--version"]).startswith(f"Python {version}."):
            return candidate
    raise BenchmarkError(
        f"Python {version} is needed. Put python{version} on the PATH, or install it in pyenv."
    )


def _candidate_pythons(version: str) -> Iterator[str]:
    yield f"python{version}"
    if prefix := _answer(["pyenv", "prefix", version]):
        yield str(Path(prefix) / "bin" / "python")
    if uv := _find_uv():
        yield _answer([uv, "python", "find", version])


def _answer(command: list[str | Path]) -> str:
    try:
        return run(command).strip()
    except BenchmarkError:
        return ""
