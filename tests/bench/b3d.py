"""b3d-compress beside Blosc2, JPEG-LS and JPEG XL: ratios, errors, memory and scaling."""

import tempfile
from collections.abc import Callable, Sized
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import imagecodecs
import numpy as np
import tifffile
from b3d_speed import CAMERA, PAGES, TOOL, ZYLA, blosc, write_stack
from harness import DATA, Array, run, scratch, table

# Real images that the coder was not tuned on.
OTHER_FILES = (
    "cases/archive/plate_well.tif",
    "cases/denoise/em_crop.tif",
    "cases/denoise/tissue.ome.tif",
    "cases/volume/golgi.tif",
    "fluorescence/*_noisy.tif",
)


def peer_ratio(encode: Callable[[Array], Sized], path: Path) -> float:
    """Of the pixels alone, page by page: a peer is not charged for the metadata."""
    with tifffile.TiffFile(path) as tiff:
        pages = [page.asarray() for page in tiff.pages]
    return sum(page.nbytes for page in pages) / sum(len(encode(page)) for page in pages)


def ratios_of(files: list[Path], folder: Path) -> dict[str, list[float]]:
    columns: dict[str, list[float]] = {}
    for option in ("fast", "default", "best", "paper", "deflate"):
        kind = "--coder" if option == "deflate" else "--preset"
        stats = run(TOOL, "--recode", kind, option, *files, "-O", folder).stats
        columns[option] = [line["ratio"] for line in stats]
    peers: dict[str, Callable[[Array], Sized]] = {
        "Blosc2": lambda page: blosc(page, page.itemsize),
        "JPEG-LS": imagecodecs.jpegls_encode,
        "JPEG XL": partial(imagecodecs.jpegxl_encode, lossless=True, effort=7),
    }
    for name, encode in peers.items():
        columns[name] = [peer_ratio(encode, path) for path in files]
    return columns


def ratios(folder: Path) -> str:
    groups = {
        "tuned on": sorted((DATA / "microscopy").iterdir()),
        "not tuned on": [path for name in OTHER_FILES for path in sorted(DATA.glob(name))],
    }
    rows = []
    for name, files in groups.items():
        columns = ratios_of(files, folder)
        for i, path in enumerate(files):
            rows.append([path.name, *(f"{column[i]:.3f}" for column in columns.values())])
        means = (f"{geometric_mean(column):.3f}" for column in columns.values())
        rows.append([f"{len(files)} files {name}", *means])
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
        return "\n".join(part(folder) for part in (ratios, losses, scaling))
