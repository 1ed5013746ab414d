"""sr-upscale --temporal: what other frames add, where they could mislead, and what they cost."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from harness import DATA, Array, fastest, psnr, run, scratch, table
from PIL import Image
from scipy.ndimage import gaussian_filter
from sr import TOOL, ffmpeg, lanczos

FRAMES = 7
SIDE = 240


def write_video(path: Path, frames: Array) -> None:
    header = f"YUV4MPEG2 W{frames.shape[2]} H{frames.shape[1]} F30:1 Cmono\n".encode()
    samples = np.rint(frames).clip(0, 255).astype(np.uint8)
    path.write_bytes(header + b"".join(b"FRAME\n" + frame.tobytes() for frame in samples))


def read_luma(path: Path) -> Array:
    width, height = (int(tag[1:]) for tag in path.read_bytes()[:80].split()[1:3])
    command = ["ffmpeg", "-v", "error", "-i", str(path), "-vf", "extractplanes=y"]
    samples = subprocess.check_output([*command, "-f", "rawvideo", "-"], stdin=subprocess.DEVNULL)
    return np.frombuffer(samples, np.uint8).reshape(-1, height, width)


def reduce(frames: Iterable[Array], scale: float) -> Array:
    images = [Image.fromarray(frame.astype("f4")) for frame in frames]
    size = round(images[0].width / scale), round(images[0].height / scale)
    return np.array([image.resize(size, Image.Resampling.BICUBIC) for image in images])


def compress(frames: Array) -> Array:
    with scratch() as folder:
        write_video(folder / "in.y4m", frames)
        ffmpeg("-i", folder / "in.y4m", "-c:v", "libx264", "-crf", 20, folder / "coded.mkv")
        ffmpeg("-i", folder / "coded.mkv", "-vf", "extractplanes=y", folder / "out.y4m")
        return read_luma(folder / "out.y4m")


def enlarge(frames: Array, scale: float, temporal: int | None) -> Array:
    """With ffmpeg's Lanczos if `temporal` is None."""
    with scratch() as folder:
        small, large = folder / "small.y4m", folder / "large.y4m"
        write_video(small, frames)
        if temporal is None:
            lanczos(small, large, scale, "+accurate_rnd")
        else:
            run(TOOL, "--scale", scale, "--temporal", temporal, small, "-o", large)
        return read_luma(large)


def scores(small: Array, truth: Array, scale: int, temporal: int | None) -> Array:
    inner = np.s_[scale:-scale, scale:-scale]
    pairs = zip(enlarge(small, scale, temporal), truth, strict=True)
    return np.array([psnr(result[inner], true[inner]) for result, true in pairs])


def clips() -> Iterator[tuple[str, int, Array, Array]]:
    """Names, scales, true frames and inputs."""
    for name in ("city", "cuts_cif"):
        truth = read_luma(DATA / f"video/{name}.y4m")
        for scale in (2, 4):
            yield f"`{name}.y4m`", scale, truth, reduce(truth, scale)
        yield f"`{name}.y4m` through x264", 2, truth, compress(reduce(truth, 2))
    for folder in sorted(Path(os.environ["VID4"]).iterdir()) if "VID4" in os.environ else []:
        colours = [np.asarray(Image.open(path)) for path in sorted(folder.glob("*.png"))]
        luma = np.rint([16 + frame @ [65.481, 128.553, 24.966] / 255 for frame in colours])
        yield f"Vid4 {folder.name}", 4, luma, reduce(luma, 4)


def quality() -> str:
    rows, vid4 = [], []
    for name, scale, truth, small in clips():
        found = np.array([scores(small, truth, scale, r) for r in (None, 0, 1, 3)])
        figures = [f"{mean:.2f}" for mean in found.mean(1)]
        rows.append([f"{name} x{scale}", *figures, f"{min(found[3] - found[1]):+.2f}"])
        if name.startswith("Vid4"):
            vid4.append(found.mean(1))
    if vid4:
        rows.append(["Vid4 x4, mean", *(f"{mean:.2f}" for mean in np.mean(vid4, 0)), ""])
    methods = ["ffmpeg's Lanczos", "one frame", "`--temporal 1`", "`--temporal 3`"]
    return table(["luma, dB", *methods, "least gain of a frame"], rows)


def hard_scenes() -> dict[str, Callable[[int], Array]]:
    """Each gives the true frame at a time."""
    boat, woman, man = (
        np.asarray(Image.open(DATA / f"denoise/set12/{n}.png"), float) for n in ("10", "09", "11")
    )

    def view(picture: Array, x: int, y: int) -> Array:
        return np.roll(picture, (-100 - y, -130 - x), (0, 1))[:SIDE, :SIDE]

    def pan(picture: Array, t: int) -> Array:
        return view(picture, t, t // 2)

    def disc(t: int) -> Array:
        y, x = np.mgrid[:SIDE, :SIDE]
        covered = np.clip(45 - np.hypot(x - 50 - 21 * t, y - 120), 0, 1)
        return np.asarray(covered * view(man, -21 * t, 0) + (1 - covered) * view(boat, 0, 0))

    def spots(t: int, scene: Array) -> Array:
        y, x = np.mgrid[:SIDE, :SIDE] / 1.5
        places = np.random.default_rng(t).uniform(0, SIDE / 1.5, (40, 2))
        lights = [np.exp(-((x - u) ** 2 + (y - v) ** 2) / 2) for u, v in places]
        return np.asarray(0.5 * scene + np.tensordot(np.linspace(10, 120, len(lights)), lights, 1))

    return {
        "a cut at every frame": lambda t: view((boat, woman, man)[t % 3], 150 * (t // 3), 0),
        "a fade to black": lambda t: pan(boat, t) * (1 - t / FRAMES),
        "a still that fades": lambda t: view(woman, 0, 0) * (1 - t / 30),
        "a dissolve": lambda t: pan(boat, t) + (view(man, 0, 0) - pan(boat, t)) * t / (FRAMES - 1),
        "a still that loses focus": lambda t: gaussian_filter(view(man, 0, 0), 0.3 * t),
        "a disc that crosses a still": disc,
        "a pan of 75 pixels a frame": lambda t: view(woman, 75 * t, 11 * t),
        "a pan of whole input pixels": lambda t: view(boat, 4 * t, 0),
        "spots that blink on a still": lambda t: spots(t, view(boat, 0, 0)),
        "spots that blink on a pan": lambda t: spots(t, pan(boat, t)),
    }


def hard_cases() -> str:
    rows = []
    for name, scene in hard_scenes().items():
        truth = np.array([scene(t) for t in range(FRAMES)]).clip(0, 255)
        row = [name]
        for scale in (2, 4):
            small = reduce(truth, scale)
            gains = scores(small, truth, scale, 3) - scores(small, truth, scale, 0)
            row.append(f"{gains.min():+.2f}")
        rows.append(row)
    return table(["least gain of a frame with `--temporal 3`, dB", "x2", "x4"], rows)


def flicker() -> str:
    scene = np.asarray(Image.open(DATA / "denoise/set12/08.png"))[128:384, 128:384]
    rows = []
    for sigma in (2, 8):
        frames = scene + np.random.default_rng(0).normal(0, sigma, (FRAMES + 1, *scene.shape))
        changes = [np.diff(enlarge(frames, 2, r).astype(float), axis=0) for r in (None, 0, 1, 3)]
        rows.append([sigma, *(f"{change.std() / changes[0].std():.2f}" for change in changes[1:])])
    header = ["flicker over Lanczos, by noise", "one frame", "`--temporal 1`", "`--temporal 3`"]
    return table(header, rows)


def speed() -> str:
    frames = 24
    with scratch() as folder:
        video, out = folder / "in.y4m", folder / "out.y4m"
        tiled = "split=3,hstack=3,split,vstack,crop=1920:1080"
        ffmpeg("-stream_loop", 1, "-i", DATA / "video/city.y4m", "-vf", tiled, video)
        times = {r: fastest(2, TOOL, "--temporal", r, video, "-o", out).seconds for r in (0, 1, 3)}
    rows = [[r, f"{time / frames:.2f}", f"{time / times[0]:.1f}"] for r, time in times.items()]
    return table(["`--temporal`, 1920x1080 to 3840x2160", "4:2:0 frame, s", "ratio"], rows)


def report() -> str:
    if not shutil.which("ffmpeg"):
        return "skipped: ffmpeg is not installed"
    return "\n".join(part() for part in (quality, hard_cases, flicker, speed))
