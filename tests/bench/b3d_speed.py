"""b3d-compress beside Blosc2, file to file. The coders take turns, and the best time counts."""

import filecmp
import os
import resource
import shutil
import struct
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO
from unittest.mock import patch

import blosc2
import numpy as np
import tifffile
from harness import DATA, Array, run, scratch, table
from scipy.ndimage import gaussian_filter

TOOL = "b3d-compress"
ZYLA = DATA / "microscopy" / "mm_zyla.ome.tif"
GAIN, OFFSET, READ_NOISE = 2.4, 100, 4
CAMERA = ("--gain", GAIN, "--offset", OFFSET, "--read-noise", 1.7)
SIDE, PAGES = 2048, int(os.environ.get("PAGES", "128"))
REPEATS = int(os.environ.get("REPEATS", "4"))
# Blosc2 gets the tool's schedule: a worker more than there are cores, and each reads, codes and
# writes 4 MB at a time.
PIECE, WORKERS = 4 << 20, len(os.sched_getaffinity(0)) + 1
AVX2 = {"POCL_KERNELLIB_NAME": "avx2", "POCL_LLVM_CPU_NAME": "haswell"}

Work = Callable[[Path, Path], object]


def scene() -> Array:
    """In electrons: a real frame, smoothed to remove its noise."""
    smooth = gaussian_filter(tifffile.imread(ZYLA) * 1.0, 1.5)
    return np.asarray(np.maximum(smooth - OFFSET, 0) / GAIN)


def camera_pages(count: int) -> Iterator[Array]:
    """A drifting scene. All noise is fresh, so no coder gains by finding repeats."""
    random = np.random.default_rng(0)
    electrons = scene()
    electrons = np.pad(electrons, (0, SIDE - len(electrons)), "symmetric").astype(np.float32)
    mean, deviation = OFFSET + GAIN * electrons, np.sqrt(GAIN**2 * electrons + READ_NOISE**2)
    for page in range(count):
        values = mean + deviation * random.standard_normal(mean.shape, np.float32)
        yield np.roll(np.rint(values).astype(np.uint16), 7 * page, 0)


def write_stack(path: Path, count: int) -> None:
    shape = (count, SIDE, SIDE)
    tifffile.imwrite(path, camera_pages(count), shape=shape, dtype="u2", bigtiff=True)


def blosc(data: object, sample_bytes: int = 2) -> bytes:
    options = {"codec": blosc2.Codec.ZSTD, "clevel": 1, "filters": [blosc2.Filter.SHUFFLE]}
    return bytes(blosc2.compress2(data, typesize=sample_bytes, nthreads=1, **options))


def blosc_encode(source: Path, target: Path) -> None:
    buffers = [memoryview(bytearray(PIECE)) for _ in range(WORKERS)]

    def code(number: int, before: Future[None] | None) -> None:
        piece = buffers.pop()
        size = os.preadv(reader.fileno(), [piece], number * PIECE)
        packed = blosc(piece[:size])
        buffers.append(piece)
        if before:
            before.result()
        writer.write(struct.pack("<II", len(packed), size))
        writer.write(packed)

    with source.open("rb") as reader, target.open("wb") as writer:
        in_turn(code, -(-source.stat().st_size // PIECE))


def find_pieces(reader: BinaryIO) -> Iterator[tuple[int, int, int]]:
    while sizes := reader.read(8):
        packed_size, size = struct.unpack("<II", sizes)
        yield reader.tell(), packed_size, size
        reader.seek(packed_size, os.SEEK_CUR)


def blosc_decode(source: Path, target: Path) -> None:
    buffers = [memoryview(bytearray(3 * PIECE)) for _ in range(WORKERS)]

    def code(number: int, before: Future[None] | None) -> None:
        start, packed_size, size = pieces[number]
        buffer = buffers.pop()
        piece, packed = buffer[:size], buffer[PIECE : PIECE + packed_size]
        os.preadv(reader.fileno(), [packed], start)
        blosc2.decompress2(packed, dst=piece, nthreads=1)
        if before:
            before.result()
        writer.write(piece)
        buffers.append(buffer)

    with source.open("rb") as reader, target.open("wb") as writer:
        pieces = list(find_pieces(reader))
        in_turn(code, len(pieces))


def in_turn(code: Callable[[int, Future[None] | None], None], count: int) -> None:
    """Each call gets the call before it, to wait for before it writes."""
    blosc2.set_releasegil(True)
    last = None
    with ThreadPoolExecutor(WORKERS) as pool:
        for number in range(count):
            last = pool.submit(code, number, last)
    if last:
        last.result()


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def timed(work: Work, source: Path, target: Path) -> tuple[float, float]:
    """Seconds on the clock, and of the processors."""
    target.unlink(missing_ok=True)
    start, cpu_start = time.perf_counter(), cpu_seconds()
    work(source, target)
    return time.perf_counter() - start, cpu_seconds() - cpu_start


@dataclass
class Coder:
    encode: Work
    decode: Work
    is_exact: bool = True
    ratio: float = 0
    times: list[tuple[float, ...]] = field(default_factory=list)

    def measure(self, stack: Path) -> None:
        archive, copy = stack.with_name("archive"), stack.with_name("copy.tif")
        self.times.append(timed(self.encode, stack, archive) + timed(self.decode, archive, copy))
        if not self.ratio:
            self.ratio = stack.stat().st_size / archive.stat().st_size
            assert not self.is_exact or filecmp.cmp(stack, copy, shallow=False)

    def best(self, column: int) -> float:
        return min(times[column] for times in self.times)


def tool_with(*options: object, environment: dict[str, str] | None = None) -> Coder:
    def call(*arguments: object) -> None:
        with patch.dict(os.environ, environment or {}):
            run(TOOL, *arguments)

    return Coder(
        lambda source, target: call(*options, source, "-o", target),
        lambda source, target: call("-d", source, "-o", target),
        is_exact="--step" not in options,
    )


def report() -> str:
    peer = Coder(blosc_encode, blosc_decode)
    coders = {
        "default": tool_with(),
        "default, AVX2": tool_with(environment=AVX2),
        "`--no-verify`": tool_with("--no-verify"),
        "`--preset fast`": tool_with("--preset", "fast"),
        "`--preset best`": tool_with("--preset", "best"),
        "`--step 1`": tool_with("--step", 1, *CAMERA),
        "Blosc2": peer,
        "plain copy": Coder(shutil.copyfile, shutil.copyfile),
    }
    if "avx512bw" not in Path("/proc/cpuinfo").read_text().split():
        del coders["default, AVX2"]
    with scratch() as folder:
        stack = folder / "stack.tif"
        write_stack(stack, PAGES)
        gigabytes = stack.stat().st_size / 1e9
        for _ in range(REPEATS):
            for coder in coders.values():
                coder.measure(stack)

    def cells(coder: Coder) -> Iterator[str]:
        yield f"{coder.ratio:.2f}"
        for wall in (0, 2):
            yield f"{gigabytes / coder.best(wall):.2f}"
            yield from (f"{peer.best(k) / coder.best(k):.2f}" for k in (wall, wall + 1))

    beside = ["over Blosc2", "in CPU time"]
    header = [f"{gigabytes:.2f} GB stack", "ratio", "compress, GB/s", *beside, "`-d`, GB/s"]
    return table(header + beside, ([name, *cells(coder)] for name, coder in coders.items()))
