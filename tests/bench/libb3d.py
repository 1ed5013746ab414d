"""libb3d: its frames beside Blosc2, and the time to one page of a large archive."""

import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median

import blosc2
import numpy as np
import tifffile
from b3d_speed import GAIN, OFFSET, PAGES, READ_NOISE, SIDE, TOOL, scene, write_stack
from harness import BIN, Array, run, scratch, table

TOOLS = BIN.parent / "tests"
BLOSC = Path(blosc2.__file__).parent / "lib" / "libblosc2.so"


def output(*command: object, target: str = "") -> list[str]:
    environment = {**os.environ, "B3D_TARGET": target}
    return subprocess.check_output(list(map(str, command)), env=environment, text=True).split()


def targets() -> list[str]:
    flags = Path("/proc/cpuinfo").read_text().split()
    needs = {"avx512": "avx512bw", "avx2": "avx2"}
    return [target for target, flag in needs.items() if flag in flags] or ["portable"]


def samples() -> dict[str, tuple[Array, tuple[int, ...]]]:
    """Chunks and their shape. The scene is a smoothed real frame, and all its noise is fresh."""
    random = np.random.default_rng(0)
    electrons = scene()

    def expose(light: Array) -> Array:
        values = GAIN * random.poisson(light) + random.normal(OFFSET, READ_NOISE, light.shape)
        return np.asarray(np.round(values), dtype=np.uint16)

    drifting = np.stack([electrons[300 + z : 556 + z, 300:556] for z in range(64)])
    cubes = expose(drifting).reshape(64, 4, 64, 4, 64).transpose(1, 3, 0, 2, 4)
    page = expose(np.pad(electrons, (0, SIDE - len(electrons)), "symmetric"))
    return {"64x64x64": (cubes, (64, 64, 64)), f"{SIDE}x{SIDE}": (page, (SIDE, SIDE))}


def frames(folder: Path) -> str:
    rows = []
    path = folder / "chunks"
    for name, (chunks, shape) in samples().items():
        chunks.tofile(path)
        for target in targets():
            words = output(TOOLS / "time-frames", BLOSC, path, *shape, target=target)
            ours, theirs = words[2:7:2], words[10:15:2]
            rows.append([name, target, *(f"{a} ({b})" for a, b in zip(ours, theirs, strict=True))])
    return table(["frames (Blosc2), one core", "on", "ratio", "encode, GB/s", "decode, GB/s"], rows)


def one_page(folder: Path) -> str:
    stack, archive = folder / "large.tif", folder / "large.b3d"
    write_stack(stack, 10 * PAGES)
    run(TOOL, stack, "-o", archive)
    with tifffile.TiffFile(stack) as tiff:
        offsets = [page.dataoffsets[0] for page in tiff.pages[7::PAGES]]

    def milliseconds(target: str, threads: int) -> str:
        command = (TOOLS / "b3d-library", "time", archive)
        times = (output(*command, at, 2 * SIDE**2, threads, target=target)[0] for at in offsets)
        return f"{median(map(float, times)):.1f}"

    rows = [[target, milliseconds(target, 1), milliseconds(target, 2)] for target in targets()]
    title = f"ms to open a {stack.stat().st_size / 1e9:.1f} GB stack's archive and read a page"
    return table([title, "one thread", "two threads"], rows)


def report() -> str:
    with scratch() as folder, tempfile.TemporaryDirectory() as disk:
        return frames(folder) + "\n" + one_page(Path(disk))
