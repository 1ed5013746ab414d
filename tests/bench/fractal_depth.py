"""fractal-encode on 16-bit microscopy, beside OpenJPEG."""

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


def report() -> str:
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
