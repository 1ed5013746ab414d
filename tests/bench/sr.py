"""sr-upscale: quality and speed, beside ffmpeg's Lanczos."""

import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tifffile
from harness import DATA, Array, fastest, psnr, run, scratch, table
from PIL import Image, ImageDraw, ImageFont

TOOL = "sr-upscale"
PRESETS = ("fast", "default", "best", "paper")
PEER = "ffmpeg's Lanczos"
FRAMES = 6
REPEATS = 3
JPEG_QUALITIES = (60, 75, 85)

Pair = tuple[Array, Array]  # an input, and the truth that it was reduced from


def ffmpeg(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)], check=True)
    return time.perf_counter() - start


def lanczos(source: Path, result: Path, scale: float = 2, flags: str = "") -> float:
    return ffmpeg("-i", source, "-vf", f"scale=iw*{scale}:ih*{scale}:flags=lanczos{flags}", result)


def enlarge(method: str, images: Sequence[Array], scale: float) -> list[Array]:
    with scratch() as folder:
        paths = [folder / f"{i}.tif" for i in range(len(images))]
        (folder / "out").mkdir()
        for path, image in zip(paths, images, strict=True):
            tifffile.imwrite(path, image)
            if method == PEER:
                exact = "+accurate_rnd+full_chroma_int+full_chroma_inp"
                lanczos(path, folder / "out" / path.name, scale, exact)
        if method != PEER:
            run(TOOL, "--preset", method, "--scale", scale, *paths, "-O", folder / "out")
        return [tifffile.imread(folder / "out" / path.name) for path in paths]


def luma_psnr(image: Array, truth: Array, border: int) -> float:
    def luma(pixels: Array) -> Array:
        inner = pixels[border:-border, border:-border].astype(float)
        return inner @ [65.481, 128.553, 24.966] / 255 if inner.ndim == 3 else inner

    return psnr(luma(image), luma(truth))


def published(name: str, scale: int) -> list[Pair]:
    paths = sorted(DATA.glob(f"upscale/{name}/*_lr_x{scale}.png"))
    return [
        (np.asarray(Image.open(p)), np.asarray(Image.open(str(p).replace("_lr_", "_hr_"))))
        for p in paths
    ]


def reduced(image: Image.Image, scale: int, how: Image.Resampling) -> Pair:
    small = image.resize((image.width // scale, image.height // scale), how)
    return np.asarray(small), np.asarray(image)


def halved(pattern: str) -> list[Pair]:
    paths = sorted(DATA.glob(pattern))
    return [reduced(Image.open(path), 2, Image.Resampling.BICUBIC) for path in paths]


def lettering() -> list[Pair]:
    """Text and rings, averaged over each pixel as a renderer does."""
    page = Image.new("L", (2048, 1024), 230)
    pen = ImageDraw.Draw(page)
    for i, size in enumerate((100, 140, 200)):
        pen.text((20, 150 * i), "Scale bar 25 nm, x400", 30, ImageFont.load_default(size))
        pen.circle((350 + 650 * i, 780), 200, outline=30, width=6 + 5 * i)
    return [reduced(page.reduce(4), 2, Image.Resampling.BOX)]


def quality() -> str:
    sets = {
        "Set5 x2": (2, published("set5", 2)),
        "Set5 x4": (4, published("set5", 4)),
        "urban x2": (2, published("urban", 2)),
        "Kodak x2": (2, halved("denoise/kodak/*.png")),
        "micrographs x2": (2, halved("fluorescence/*_truth.*")),
        "noisy micrographs x2": (2, halved("fluorescence/*_noisy.*")),
        "text x2": (2, lettering()),
    }

    def scores(method: str, scale: int, pairs: list[Pair]) -> Array:
        results = enlarge(method, [small for small, _ in pairs], scale)
        return np.array([luma_psnr(r, p[1], scale) for r, p in zip(results, pairs, strict=True)])

    found = {m: [scores(m, *one) for one in sets.values()] for m in (*PRESETS, PEER)}
    rows = []
    for method, each in found.items():
        margin = min(np.concatenate(each) - np.concatenate(found[PEER]))
        rows.append([method, *(f"{one.mean():.2f}" for one in each), f"{margin:+.2f}"])
    return table(["luma, dB", *sets, "worst image, over Lanczos"], rows)


def jpeg() -> str:
    """Pillow compresses the inputs. Its decoded pixels do not say how."""
    pairs = halved("denoise/kodak/*.png")
    found: dict[str, list[str]] = {"default": [], "default, on the decoded pixels": [], PEER: []}
    for level in JPEG_QUALITIES:
        with scratch() as folder:
            paths = [folder / f"{i}.jpg" for i in range(len(pairs))]
            for path, (small, _) in zip(paths, pairs, strict=True):
                Image.fromarray(small).save(path, quality=level)
            run(TOOL, *paths, "--format", "tiff", "-O", folder / "out")
            direct = [tifffile.imread(folder / "out" / f"{path.stem}.tif") for path in paths]
            decoded = [np.asarray(Image.open(path)) for path in paths]
        each = direct, enlarge("default", decoded, 2), enlarge(PEER, decoded, 2)
        for row, results in zip(found.values(), each, strict=True):
            scores = [luma_psnr(r, p[1], 2) for r, p in zip(results, pairs, strict=True)]
            row.append(f"{np.mean(scores):.2f}")
    header = ["Kodak as JPEG, x2, dB", *(f"quality {level}" for level in JPEG_QUALITIES)]
    return table(header, [[name, *row] for name, row in found.items()])


def speed(folder: Path) -> str:
    video, photo, out = folder / "in.y4m", folder / "in.tif", folder / "out.y4m"
    tiled = "loop=-1:12,tile=3x2,crop=1920:1080"
    ffmpeg("-i", DATA / "video/city.y4m", "-vf", tiled, "-frames", FRAMES, video)
    ffmpeg("-i", video, "-frames", 1, "-pix_fmt", "rgb24", "-compression_algo", "raw", photo)
    rows = []
    for preset in PRESETS:
        repeats = 1 if preset == "best" else REPEATS
        still = fastest(repeats, TOOL, "--preset", preset, photo, "-o", folder / "out.tif").seconds
        frames = fastest(repeats, TOOL, "--preset", preset, video, "-o", out).seconds
        rows.append([preset, f"{frames / FRAMES:.3f}", f"{still:.2f}"])
    frames = min(lanczos(video, out) for _ in range(REPEATS))
    still = min(lanczos(photo, folder / "out.tif") for _ in range(REPEATS))
    rows.append([PEER, f"{frames / FRAMES:.3f}", f"{still:.2f}"])
    return table(["1920x1080 to 3840x2160", "4:2:0 frame, s", "RGB TIFF, s"], rows)


def report() -> str:
    if not shutil.which("ffmpeg"):
        return "skipped: ffmpeg is not installed"
    with scratch() as folder:
        return "\n".join([quality(), jpeg(), speed(folder)])
