"""sr-upscale: quality, speed and memory, beside ffmpeg's Lanczos."""

import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tifffile
from harness import BIN, DATA, Array, fastest, psnr, run, scratch, table
from PIL import Image, ImageDraw, ImageFont

TOOL = "sr-upscale"
PRESETS = ("fast", "default", "best", "paper")
PEER = "ffmpeg's Lanczos"
FRAMES = 6
REPEATS = 3

Pair = tuple[Array, Array]  # an input, and the truth that it was reduced from


def ffmpeg(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)], check=True)
    return time.perf_counter() - start


def lanczos(source: Path, result: Path, scale: float = 2, flags: str = "") -> float:
    return ffmpeg("-i", source, "-vf", f"scale=iw*{scale}:ih*{scale}:flags=lanczos{flags}", result)


def enlarge(method: str, images: Sequence[Array], scale: float, *options: str) -> list[Array]:
    with scratch() as folder:
        paths = [folder / f"{i}.tif" for i in range(len(images))]
        (folder / "out").mkdir()
        for path, image in zip(paths, images, strict=True):
            tifffile.imwrite(path, image)
            if method == PEER:
                exact = "+accurate_rnd+full_chroma_int+full_chroma_inp"
                lanczos(path, folder / "out" / path.name, scale, exact)
        if method != PEER:
            run(TOOL, "--preset", method, "--scale", scale, *options, *paths, "-O", folder / "out")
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


def halved(*patterns: str) -> list[Pair]:
    paths = [path for pattern in patterns for path in sorted(DATA.glob(pattern))]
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
        "Set12 08-12 x2": (2, halved("denoise/set12/0[89].png", "denoise/set12/1?.png")),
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


def bicubic(image: Array, like: Array) -> Array:
    planes = [Image.fromarray(image[..., c].astype("f4")) for c in range(3)]
    size = like.shape[1::-1]
    return np.dstack([np.asarray(p.resize(size, Image.Resampling.BICUBIC)) for p in planes])


def worst_reduced_again(larges: Sequence[Array], inputs: Sequence[Array]) -> float:
    return min(psnr(bicubic(a, b), b) for a, b in zip(larges, inputs, strict=True))


def slight_scales() -> str:
    """The truth is Set5's larger image, reduced to the result's size."""
    inputs, truths = zip(*published("set5", 2), strict=True)
    rows = []
    for scale in (1.05, 1.1, 1.25):
        results = enlarge("default", inputs, scale, "--type", "f32")
        true = [bicubic(truth, result) for truth, result in zip(truths, results, strict=True)]
        rows.append([scale, *(f"{worst_reduced_again(x, inputs):.1f}" for x in (results, true))])
    return table(["scale", "worst of Set5 reduced again, dB", "the same for the truth"], rows)


def fidelity() -> str:
    def back(preset: str, scale: int) -> float:
        inputs = [small for small, _ in published("set5", scale)]
        return worst_reduced_again(enlarge(preset, inputs, scale, "--type", "f32"), inputs)

    scene = np.asarray(Image.open(DATA / "denoise/set12/08.png"))
    noise = np.random.default_rng(0).normal(0, 2, (2, *scene.shape))
    frames = list(np.rint(scene + noise).clip(0, 255).astype(np.uint8))

    def flicker(method: str) -> float:
        first, second = enlarge(method, frames, 2)
        return float(np.std(first.astype(float) - second))

    unit = flicker(PEER)
    rows = [
        [p, f"{back(p, 2):.1f}", f"{back(p, 4):.1f}", f"{flicker(p) / unit:.2f}"] for p in PRESETS
    ]
    header = ["", "worst of Set5 reduced again, x2, dB", "x4", "flicker from noise, over Lanczos"]
    return table(header, rows)


def speed(folder: Path) -> str:
    video, photo, out = folder / "in.y4m", folder / "in.tif", folder / "out.y4m"
    tiled = "loop=-1:12,tile=3x2,crop=1920:1080"
    ffmpeg("-i", DATA / "video/city.y4m", "-vf", tiled, "-frames", FRAMES, video)
    ffmpeg("-i", video, "-frames", 1, "-pix_fmt", "rgb24", "-compression_algo", "raw", photo)
    unit = min(lanczos(video, out) for _ in range(REPEATS)) / FRAMES
    rows = []
    for preset in PRESETS:
        repeats = 1 if preset == "best" else REPEATS
        still = fastest(repeats, TOOL, "--preset", preset, photo, "-o", folder / "out.tif").seconds
        frames = fastest(repeats, TOOL, "--preset", preset, video, "-o", out)
        frame, kernels = frames.seconds / FRAMES, frames.total("kernel_seconds") / FRAMES
        rows.append(
            [preset, f"{frame:.3f}", f"{frame / unit:.1f}", f"{kernels:.4f}", f"{still:.2f}"]
        )
    still = min(lanczos(photo, folder / "out.tif") for _ in range(REPEATS))
    rows.append([PEER, f"{unit:.3f}", "1", "", f"{still:.2f}"])
    header = ["1920x1080 to 3840x2160", "4:2:0 frame, s", "ratio", "its kernels, s", "RGB TIFF, s"]
    return table(header, rows)


def costs(folder: Path) -> str:
    def piped() -> float:
        start = time.perf_counter()
        pipeline = ["sh", "-c", 'cat "$1" | "$0" | cat >"$2"', BIN / TOOL, *video]
        subprocess.run(list(map(str, pipeline)), check=True)
        return time.perf_counter() - start

    video = folder / "in.y4m", folder / "out.y4m"
    pipe = min(piped(), piped()) / fastest(2, TOOL, video[0], "-o", video[1]).seconds

    scene = tifffile.imread(DATA / "microscopy/scanr_ccd.tif")
    pages = np.array([scene[3 * i :, 4 * i :][:128, :128] for i in range(200)])
    (folder / "small").mkdir()
    for i, page in enumerate(pages):
        tifffile.imwrite(folder / "small" / f"{i}.tif", page)
    tifffile.imwrite(folder / "stack.tif", pages)
    out = ("-o", folder / "out.tif")
    one = fastest(REPEATS, TOOL, folder / "small/0.tif", *out).seconds
    files = fastest(2, TOOL, folder / "small", "-O", folder / "batch").seconds
    stack = fastest(2, TOOL, folder / "stack.tif", *out).seconds

    tifffile.imwrite(folder / "large.tif", np.tile(scene, (8, 6))[:8000, :8000])
    large = run(TOOL, folder / "large.tif", *out)
    rows = [
        ["video through pipes, time over file to file", f"{pipe:.2f}"],
        ["128x128, warm, whole process", f"{one:.2f} s"],
        ["200 such files; the same as one stack", f"{files:.2f} s; {stack:.2f} s"],
        [
            "8000x8000, 16-bit, `--memory 1G`",
            f"{large.peak_megabytes:.0f} MB, {large.seconds:.0f} s",
        ],
    ]
    return table(["default preset, x2", "measured"], rows)


def report() -> str:
    if not shutil.which("ffmpeg"):
        return "skipped: ffmpeg is not installed"
    with scratch() as folder:
        return "\n".join([quality(), fidelity(), slight_scales(), speed(folder), costs(folder)])
