"""What the benchmark drivers share: running a tool, timing it and printing tables."""

import json
import os
import platform
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("CLPIX_BUILD", ROOT / "build")) / "bin"
DATA = Path(os.environ.get("DATA", ROOT.parent / "shared" / "data"))

Array: TypeAlias = NDArray[Any]


@dataclass
class Run:
    """One process."""

    seconds: float
    peak_megabytes: float
    stats: list[dict[str, Any]]

    def total(self, field: str) -> float:
        return float(sum(line[field] for line in self.stats))


def run(tool: str, *arguments: object) -> Run:
    """Runs a tool with --stats, overwriting its outputs."""
    command = [str(BIN / tool), "--stats", "-f", *map(str, arguments)]
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        # A child's own peak would start from this interpreter's size.
        measured = ["/usr/bin/time", "-f", "%M", "-o", usage.name, *command]
        done = subprocess.run(measured, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
        if done.returncode != 0:
            raise RuntimeError(f"{command} failed: {done.stderr}")
        peak = int(usage.read()) / 1024
    lines = [json.loads(line) for line in done.stderr.splitlines() if line.startswith("{")]
    return Run(seconds, peak, lines)


def fastest(repeats: int, tool: str, *arguments: object) -> Run:
    return min((run(tool, *arguments) for _ in range(repeats)), key=lambda one: one.seconds)


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder in memory, so that no disk is measured."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


def psnr(image: Array, truth: Array, peak: float = 255) -> float:
    return float(10 * np.log10(peak**2 / np.mean((image.astype(np.float64) - truth) ** 2)))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(map(str, line)) + " |\n" for line in lines)


def machine() -> str:
    devices = subprocess.check_output([BIN / "bm3d-denoise", "--list-devices"], text=True)
    names = "; ".join(line.split("\t")[2] for line in devices.splitlines())
    return f"{len(os.sched_getaffinity(0))} cores, {platform.machine()}. Devices: {names}."
