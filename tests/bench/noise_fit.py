"""The noise fit: what it takes from clean images, and how far its bound for --step can overshoot.

Run alone, it takes more clean 8-bit images as arguments.
"""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tifffile
from harness import BIN, DATA, Array, psnr, run, scratch, table
from PIL import Image
from scipy import fft

SIDE = 192
CROPS = 6  # of each image
PHOTONS = (30, 300, 3000, 30000)  # in the brightest pixel
CAMERAS = ((0.5, 20, 3), (2, 100, 1.5), (1, 200, 8))  # gain, offset, read noise
CLEAN = ("denoise/*/*.png", "upscale/urban/*_hr_x2.png", "cases/denoise/tissue.ome.tif")


def crops_of(path: Path) -> list[Array]:
    image = np.asarray(Image.open(path))
    image = image[..., :3] if image.ndim == 3 else image
    room = np.array(image.shape[:2]) - SIDE + 1
    corners = np.random.default_rng(int(image.sum())).integers(room, size=(CROPS, 2))
    return [image[y : y + SIDE, x : x + SIDE] for y, x in corners]


def clean_crops(crops: Sequence[Array]) -> str:
    with scratch() as folder, np.errstate(divide="ignore"):
        paths = {folder / f"{i}.png": crop for i, crop in enumerate(crops)}
        for path, crop in paths.items():
            Image.fromarray(crop).save(path, compress_level=0)
        run("bm3d-denoise", *paths, "-O", folder / "out")
        outputs = (np.asarray(Image.open(folder / "out" / path.name)) for path in paths)
        scores = np.array([psnr(*pair) for pair in zip(outputs, crops, strict=True)])
    row = [len(crops), f"{scores.min():.1f}", f"{100 * np.mean(scores >= 36):.1f}"]
    return table(["clean crops of 192x192", "worst, dB", "% at 36 dB or better"], [row])


def white_grain(scene: Array, levels: Array) -> Array:
    """The scene's power at the highest frequencies, in the 60 blocks nearest to each level."""
    blocks = scene.reshape(SIDE // 8, 8, SIDE // 8, 8).transpose(0, 2, 1, 3).reshape(-1, 8, 8)
    highest = np.add.outer(np.arange(8), np.arange(8)) >= 12
    powers = np.mean(fft.dctn(blocks, axes=(1, 2), norm="ortho")[:, highest] ** 2, axis=1)
    distances = np.abs(blocks.mean(axis=(1, 2)) - levels[:, None])
    return np.asarray(powers[np.argsort(distances)[:, :60]].mean(axis=1))


def bound_ratios(scene: Array, camera: tuple[float, float, float], frames: int) -> Array | None:
    """A trusted bound over the true deviation, from the 1st to the 99th percentile of the levels."""
    gain, offset, read_noise = camera
    random = np.random.default_rng(round(scene.sum()))
    shape = (frames, *scene.shape)
    electrons = random.poisson(scene, shape) + random.normal(0, read_noise, shape)
    with scratch() as folder:
        pixels = np.rint(gain * electrons + offset).clip(0, 65535).astype(np.uint16)
        tifffile.imwrite(folder / "in.tif", pixels, photometric="minisblack")
        line = subprocess.check_output([BIN / "b3d-compress", "--estimate", folder / "in.tif"])
    (fit,) = json.loads(line)["channels"]
    if not fit["trusted"]:
        return None
    levels = np.quantile(scene, [0.01, 0.1, 0.5, 0.9, 0.99])
    grain = white_grain(scene, levels) if frames == 1 else 0
    true = gain**2 * (levels + read_noise**2 + grain) + 1 / 12
    signal = np.maximum(gain * levels + offset - fit["offset"], 0)
    return np.asarray(np.sqrt((fit["gain"] * signal + fit["read_variance"]) / true))


def step_bound(crops: Sequence[Array]) -> str:
    greys = [crop if crop.ndim == 2 else crop[..., 1] for crop in crops[::2]]
    shots = [
        (2 + grey / 255 * photons, CAMERAS[i % len(CAMERAS)])
        for i, grey in enumerate(greys)
        for photons in PHOTONS
    ]
    shots = [(scene, camera) for scene, camera in shots if camera[0] * scene.max() < 62000]
    rows = []
    for name, frames in (("one frame, over noise and white grain", 1), ("four, over noise", 4)):
        found = (bound_ratios(scene, camera, frames) for scene, camera in shots)
        ratios = np.array([ratio for ratio in found if ratio is not None])
        rows.append(
            [name, len(shots), len(ratios), f"{np.median(ratios):.2f}", f"{ratios.max():.2f}"]
        )
    return table(["bound for `--step`", "files", "trusted", "median", "largest"], rows)


def report(more: Sequence[Path] = ()) -> str:
    paths = [path for pattern in CLEAN for path in sorted(DATA.glob(pattern))]
    crops = [crop for path in [*paths, *more] for crop in crops_of(path)]
    return "\n".join([clean_crops(crops), step_bound(crops)])


if __name__ == "__main__":
    print(report([Path(name) for name in sys.argv[1:]]))
