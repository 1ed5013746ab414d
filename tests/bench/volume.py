"""bm3d-denoise on volumes, beside the authors' bm4d."""

import time
from dataclasses import dataclass

import bm4d
import numpy as np
import tifffile
from harness import DATA, Array, fastest, psnr, scratch, table
from scipy.ndimage import gaussian_filter

WAYS = [
    "--volume off",
    "--temporal 2",
    "--temporal 7",
    "--volume on --preset fast",
    "--volume on",
    "--volume on --preset best",
]


@dataclass
class Case:
    truth: Array
    noisy: Array
    peak: float
    sigma: float | None  # else the noise is Poisson's, and is fitted


def cases() -> list[Case]:
    random = np.random.default_rng(0)
    brain = tifffile.imread(DATA / "cases/volume/brain.tif").astype(float)
    golgi = gaussian_filter(tifffile.imread(DATA / "cases/volume/golgi.tif").astype(float), 0.8)
    golgi = 2 + 30 * (golgi - golgi.min()) / np.ptp(golgi)
    return [
        Case(brain, (brain + random.normal(0, 23, brain.shape)).astype(np.float32), 255, 23),
        Case(golgi, random.poisson(golgi).astype(np.uint16), 30, None),
    ]


def ours(case: Case, way: str) -> tuple[float, float]:
    options = ["--sigma", case.sigma] if case.sigma else []
    with scratch() as folder:
        tifffile.imwrite(folder / "in.tif", case.noisy)
        files = [folder / "in.tif", "-o", folder / "out.tif"]
        done = fastest(5, "bm3d-denoise", *way.split(), *options, "--type", "f32", *files)
        return psnr(tifffile.imread(folder / "out.tif"), case.truth, case.peak), done.seconds


def authors(case: Case) -> tuple[float, float]:
    """Counts go through Anscombe's transform and the closed form of its unbiased inverse."""
    start = time.perf_counter()
    if case.sigma:
        result = bm4d.bm4d(case.noisy, case.sigma)
    else:
        z = bm4d.bm4d(2 * np.sqrt(case.noisy + 3 / 8), 1)
        result = z**2 / 4 - 1 / 8 + np.sqrt(1.5) * (1 / 4 / z + 5 / 8 / z**3) - 11 / 8 / z**2
    return psnr(result, case.truth, case.peak), time.perf_counter() - start


def report() -> str:
    volumes = cases()
    peer = [authors(case) for case in volumes]
    results = {f"`{way}`": [ours(case, way) for case in volumes] for way in WAYS}
    rows = [
        [
            name,
            *(f"{score:.2f}" for score, _ in row),
            *(f"{theirs[1] / one[1]:.0f}" for one, theirs in zip(row, peer, strict=True)),
        ]
        for name, row in {**results, "the authors' `bm4d`": peer}.items()
    ]
    header = ["volumes", "brain, dB", "golgi, dB", "brain, speed over `bm4d`'s", "golgi, the same"]
    return table(header, rows)
