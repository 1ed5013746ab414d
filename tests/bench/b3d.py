"""b3d-compress beside Blosc2, JPEG-LS and JPEG XL: ratios, speed, memory and scaling."""

import shutil
import struct
import tempfile
import time
from collections.abc import Callable, Iterator, Sized
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import blosc2
import imagecodecs
import numpy as np
import tifffile
from harness import DATA, Array, Run, run, scratch, table

TOOL = "b3d-compress"
ZYLA = DATA / "microscopy" / "mm_zyla.ome.tif"
CAMERA = ("--gain", 2.4, "--offset", 100, "--read-noise", 1.7)
SIDE, PAGES = 2048, 128
REPEATS = 5
BLOSC_PIECE = 8 << 20
# With this budget one chunk is in work at a time, so no two kernels' times overlap on a CPU.
ONE_AT_A_TIME = ("--memory", "40M")


def blosc(data: object) -> bytes:
    options = {"codec": blosc2.Codec.ZSTD, "clevel": 1, "filters": [blosc2.Filter.SHUFFLE]}
    return bytes(blosc2.compress2(data, typesize=2, nthreads=2, **options))


def peer_ratio(encode: Callable[[Array], Sized], path: Path) -> float:
    """Of the pixels alone, page by page: a peer is not charged for the metadata."""
    with tifffile.TiffFile(path) as tiff:
        pages = [page.asarray().astype(np.uint16) for page in tiff.pages]
    return sum(page.nbytes for page in pages) / sum(len(encode(page)) for page in pages)


def ratios(folder: Path) -> str:
    files = sorted((DATA / "microscopy").iterdir())
    columns: dict[str, list[float]] = {}
    for option in ("fast", "default", "best", "paper", "deflate"):
        kind = "--coder" if option == "deflate" else "--preset"
        stats = run(TOOL, "--recode", kind, option, *files, "-O", folder).stats
        columns[option] = [line["ratio"] for line in stats]
    peers: dict[str, Callable[[Array], Sized]] = {
        "Blosc2": blosc,
        "JPEG-LS": imagecodecs.jpegls_encode,
        "JPEG XL": partial(imagecodecs.jpegxl_encode, lossless=True, effort=7),
    }
    for name, encode in peers.items():
        columns[name] = [peer_ratio(encode, path) for path in files]
    rows = [
        [path.name, *(f"{column[i]:.3f}" for column in columns.values())]
        for i, path in enumerate(files)
    ]
    rows.append(["geometric mean", *(f"{geometric_mean(c):.3f}" for c in columns.values())])
    return table(["lossless ratio", *columns], rows)


def losses(folder: Path) -> str:
    rows = []
    for step, preset in (
        (0.5, "default"),
        (1, "default"),
        (1, "best"),
        (1, "paper"),
        (2, "default"),
    ):
        archive = folder / "lossy.b3d"
        run(TOOL, "--step", step, "--preset", preset, *CAMERA, ZYLA, "-o", archive)
        stats = run(TOOL, "--compare", ZYLA, archive).stats[0]
        figures = (stats[key] for key in ("ratio", "max_error_sd", "rms_error_sd", "mean_error_dn"))
        rows.append([step, preset, *(f"{figure:.2f}" for figure in figures)])
    errors = ["largest error, sd", "RMS, sd", "mean, DN"]
    return table(["`mm_zyla`, step", "preset", "ratio", *errors], rows)


def camera_pages(count: int) -> Iterator[Array]:
    """Mosaics of a real frame, shifted so that nothing repeats within a megabyte."""
    frame = tifffile.imread(ZYLA)
    for page in range(count):
        parts = [np.roll(frame[:, :: (-1) ** i], 309 * i + 7 * page, 0) for i in range(3)]
        yield np.hstack([np.resize(part, (SIDE, part.shape[1])) for part in parts])[:, :SIDE].copy()


def write_stack(path: Path, count: int) -> None:
    shape = (count, SIDE, SIDE)
    tifffile.imwrite(path, camera_pages(count), shape=shape, dtype="u2", bigtiff=True)


def blosc_encode(source: Path, target: Path) -> None:
    piece = memoryview(bytearray(BLOSC_PIECE))
    with source.open("rb") as reader, target.open("wb") as writer:
        while size := reader.readinto(piece):
            packed = blosc(piece[:size])
            writer.write(struct.pack("<II", len(packed), size))
            writer.write(packed)


def blosc_decode(source: Path, target: Path) -> None:
    piece = memoryview(bytearray(BLOSC_PIECE))
    with source.open("rb") as reader, target.open("wb") as writer:
        while sizes := reader.read(8):
            packed_size, size = struct.unpack("<II", sizes)
            blosc2.decompress2(reader.read(packed_size), dst=piece[:size], nthreads=2)
            writer.write(piece[:size])


def least_seconds(work: Callable[[Path, Path], object], source: Path, target: Path) -> float:
    times = []
    for _ in range(REPEATS):
        target.unlink(missing_ok=True)
        start = time.perf_counter()
        work(source, target)
        times.append(time.perf_counter() - start)
    return min(times)


def tool_with(*options: object) -> Callable[[Path, Path], Run]:
    return lambda source, target: run(TOOL, *options, source, "-o", target)


def kernel_seconds(source: Path, *options: object) -> float:
    runs = (run(TOOL, *options, *budget, source) for budget in ((), ONE_AT_A_TIME, ONE_AT_A_TIME))
    return min(one.total("kernel_seconds") for one in runs)


def speeds(folder: Path) -> str:
    stack, archive, copy = folder / "stack.tif", folder / "archive", folder / "copy.tif"
    write_stack(stack, PAGES)
    size = stack.stat().st_size

    def rate(seconds: float) -> str:
        return f"{size / seconds / 1e9:.2f}"

    def ratio() -> str:
        return f"{size / archive.stat().st_size:.2f}"

    rows = []
    modes = {
        "lossless": (),
        "lossless, fast": ("--preset", "fast"),
        "lossless, best": ("--preset", "best"),
        "step 1": ("--step", 1, *CAMERA),
    }
    for name, options in modes.items():
        seconds = [
            least_seconds(tool_with("--no-verify", *options), stack, archive),
            least_seconds(tool_with(*options), stack, archive),
            least_seconds(tool_with("-d"), archive, copy),
            kernel_seconds(stack, "--no-verify", *options, "-o", "/dev/null"),
            kernel_seconds(archive, "-t"),
        ]
        rows.append([name, ratio(), *map(rate, seconds)])
    encode = least_seconds(blosc_encode, stack, archive)
    decode = least_seconds(blosc_decode, archive, copy)
    rows.append(["Blosc2", ratio(), rate(encode), "", rate(decode), "", ""])
    plain = rate(least_seconds(shutil.copyfile, stack, copy))
    rows.append(["plain copy", "1.00", plain, "", plain, "", ""])
    for path in (stack, archive, copy):
        path.unlink()
    header = ["encode", "with verifying", "decode", "encode kernels", "decode kernels"]
    return table([f"GB/s, {size / 1e9:.2f} GB stack", "ratio", *header], rows)


def both_ways(name: str, stack: Path) -> list[str]:
    archive = stack.with_suffix(".b3d")
    runs = [run(TOOL, stack, "-o", archive), run(TOOL, "-d", archive, "-o", "/dev/null")]
    return [name, *(text for r in runs for text in (f"{r.seconds:.2f}", f"{r.peak_megabytes:.0f}"))]


def scaling(folder: Path) -> str:
    rows = []
    stack = folder / "small.tif"
    tiles = tifffile.imread(ZYLA)[:896, :896].reshape(28, 32, 28, 32).swapaxes(1, 2)
    for count in (25_000, 100_000):
        tifffile.imwrite(stack, np.resize(tiles, (count, 32, 32)))
        rows.append(both_ways(f"{count:,} pages of 32x32", stack))
    with tempfile.TemporaryDirectory() as disk:
        stack = Path(disk) / "large.tif"
        write_stack(stack, 10 * PAGES)
        rows.append(both_ways(f"{stack.stat().st_size / 1e9:.1f} GB, on disk", stack))
    return table(["stack", "encode, s", "peak MB", "decode, s", "peak MB"], rows)


def report() -> str:
    with scratch() as folder:
        return "\n".join(part(folder) for part in (ratios, losses, speeds, scaling))
