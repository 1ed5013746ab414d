"""Reading through b3d-mount beside b3d-compress -d, and listing a large folder."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from b3d_speed import TOOL, write_stack
from harness import BIN, fastest, run, scratch, table

PAGES = int(os.environ.get("PAGES", "128"))
FILES = 10_000
REPEATS = 3


@contextmanager
def mounted(mirror: Path, *options: str) -> Iterator[Path]:
    view = mirror.with_name("view")
    view.mkdir(exist_ok=True)
    subprocess.run([BIN.parent / "mount" / "b3d-mount", *options, mirror, view], check=True)
    try:
        yield view
    finally:
        subprocess.run(["fusermount3", "-u", view], check=True)


def least_seconds(mirror: Path, command: str, *options: str) -> float:
    """Each time on a new mount, so that no cache helps."""
    times = []
    for _ in range(REPEATS):
        with mounted(mirror, *options) as view:
            start = time.perf_counter()
            subprocess.run(command, shell=True, cwd=view, stdout=subprocess.DEVNULL, check=True)
            times.append(time.perf_counter() - start)
    return min(times)


def speeds(folder: Path) -> str:
    stack, archive = folder / "stack.tif", folder / "mirror" / "stack.tif.b3d"
    write_stack(stack, PAGES)
    size = stack.stat().st_size
    run(TOOL, stack, "-O", archive.parent)
    seconds = {
        "`-d` to a file in memory": fastest(REPEATS, TOOL, "-d", archive, "-o", stack).seconds,
        "`-d` to /dev/null": fastest(REPEATS, TOOL, "-d", archive, "-o", "/dev/null").seconds,
    }
    for options in (), ("--page-cache",):
        for block in "1M", "128K", "8K":
            command = f"dd if=stack.tif bs={block} status=none"
            name = " ".join(["mount", *options]) + f", reads of {block}"
            seconds[name] = least_seconds(archive.parent, command, *options)
    rows = [[name, f"{size / time / 1e9:.2f}"] for name, time in seconds.items()]
    return table([f"{size / 1e9:.2f} GB stack", "GB/s"], rows)


def listing(folder: Path) -> str:
    mirror = folder / "many"
    mirror.mkdir()
    write_stack(folder / "page.tif", 1)
    run(TOOL, folder / "page.tif")
    first = shutil.move(folder / "page.tif.b3d", mirror / "0.tif.b3d")
    for number in range(1, FILES):
        os.link(first, mirror / f"{number}.tif.b3d")
    rows = [[f"`{ls}`", f"{least_seconds(mirror, ls):.2f}"] for ls in ("ls", "ls -l")]
    return table([f"{FILES:,} archives", "s"], rows)


def report() -> str:
    with scratch() as folder:
        return "\n".join(part(folder) for part in (speeds, listing))
