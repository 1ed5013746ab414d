"""fractal-encode on 16-bit microscopy beside OpenJPEG, and its enlargements beside Lanczos."""

import io
from pathlib import Path

import numpy as np
import tifffile
from harness import DATA, Array, psnr, run, scratch, table
from PIL import Image

TOOL = "fractal-encode"
RATES = (1, 2)


def openjpeg(pages: Array, bpp: float) -> Array:
    """A bare code stream for each page, with the 9/7 wavelet."""
    decoded = []
    for page in pages:
        coded = io.BytesIO()
        Image.fromarray(page).save(
            coded, "JPEG2000", no_jp2=True, irreversible=True, quality_layers=[16 / bpp]
        )
        decoded.append(np.asarray(Image.open(coded)))
    return np.array(decoded)


def compare(path: Path, folder: Path) -> list[float]:
    """On the bare pixels, since OpenJPEG would leave the metadata out."""
    stack = tifffile.imread(path)
    pages = stack.reshape(-1, *stack.shape[-2:])
    tifffile.imwrite(folder / "in.tif", pages, photometric="minisblack", metadata=None)
    peak = 2 ** int(pages.max()).bit_length() - 1
    decibels = []
    for bpp in RATES:
        run(TOOL, "--bpp", bpp, folder / "in.tif", "-o", folder / "coded")
        run(TOOL, "-d", folder / "coded", "-o", folder / "out.tif")
        decibels.append(psnr(tifffile.imread(folder / "out.tif").reshape(pages.shape), pages, peak))
        decibels.append(psnr(openjpeg(pages, bpp), pages, peak))
    return decibels


def enlarge(paths: list[Path], folder: Path) -> Array:
    """Shrinks each to a quarter, codes that, and enlarges the code or its decoded picture."""
    decibels = []
    for path in paths:
        truth = Image.open(path).convert("L")
        truth = truth.crop((0, 0, truth.width // 4 * 4, truth.height // 4 * 4))
        truth.reduce(4).save(folder / "in.png")
        run(TOOL, folder / "in.png", "-o", folder / "coded")
        run(TOOL, "-d", "--scale", 4, folder / "coded", "-o", folder / "large.png")
        run(TOOL, "-d", folder / "coded", "-o", folder / "small.png")
        lanczos = Image.open(folder / "small.png").resize(truth.size, Image.Resampling.LANCZOS)
        results = (Image.open(folder / "large.png"), lanczos)
        decibels.append([psnr(np.asarray(image), np.asarray(truth)) for image in results])
    return np.asarray(np.mean(decibels, axis=0))


def enlargements() -> str:
    with scratch() as folder:
        rows = [
            [f"`{name}`", *(f"{db:.2f}" for db in enlarge(sorted(DATA.glob(f"{name}/*")), folder))]
            for name in ("denoise/set12", "denoise/kodak", "upscale/urban")
        ]
    return table(["dB", "`-d --scale 4`", "`-d`, then Lanczos"], rows)


def microscopy() -> str:
    with scratch() as folder:
        results = {
            f"`{path.name}`": compare(path, folder)
            for path in sorted(DATA.glob("microscopy/*.tif"))
        }
    results["mean"] = list(np.mean(list(results.values()), axis=0))
    return table(
        ["dB", *(f"{name}, {bpp} bpp" for bpp in RATES for name in ("`default`", "OpenJPEG"))],
        ([name, *(f"{value:.2f}" for value in row)] for name, row in results.items()),
    )


def report() -> str:
    return f"{microscopy()}\n{enlargements()}"
