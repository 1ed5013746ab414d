"""fractal-encode: rate and distortion beside libjpeg, WebP, AVIF, MPEG-2 and x264, and speed."""

import io
import resource
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from harness import DATA, Array, psnr, run, scratch, table
from PIL import Image

TOOL = "fractal-encode"
PRESETS = ("fast", "default", "best")
IMAGE_RATES = (0.25, 0.5, 1.0)
VIDEO_RATES = (0.1, 0.25, 0.5)
LONG_FRAMES = 192
SCALES = (1, 0.5, 0.25, 2)
REPEATS = 3

Curve = list[tuple[float, float]]  # bits for each pixel, and PSNR

IMAGE_PEERS = {
    "libjpeg, optimised": ("JPEG", (1, 2, 3, 4, 6, 8, 10, 13, 16, 20, 30, 40, 50, 65, 80, 90, 95)),
    "WebP": ("WEBP", (0, 2, 5, 10, 20, 35, 50, 70, 80, 90, 95)),
    "AVIF": ("AVIF", (2, 14, 28, 42, 56, 70, 84)),
}
PEER_OPTIONS: dict[str, dict[str, object]] = {
    "JPEG": {"optimize": True},
    "WEBP": {"method": 6},
    "AVIF": {"speed": 6, "subsampling": "4:4:4", "advanced": {"tune": "psnr"}},
}
IMAGE_SETS = {
    "Set12": "denoise/set12/*.png",
    "Kodak": "denoise/kodak/*.png",
    "others": "upscale/*/*_hr_x2.png",
}
VIDEO_PEERS = {
    "MPEG-2": ("mpeg2video", "-mbd rd -trellis 1 -bf 2 -g 48 -qmin 1 -q:v", (2, 4, 7, 12, 20, 31)),
    "x264": ("h264", "-tune psnr -g 48 -crf", (6, 12, 18, 24, 30, 36)),
}


def at_rates(curve: Curve, rates: Sequence[float]) -> Array:
    """Interpolates in the logarithm of the rate; NaN where the coder cannot go."""
    bpp, decibels = zip(*sorted(curve), strict=True)
    return np.asarray(np.interp(np.log(rates), np.log(bpp), decibels, left=np.nan, right=np.nan))


def cells(values: Array) -> list[str]:
    return ["" if np.isnan(value) else f"{value:.2f}" for value in values]


def pixels(source: Path | io.BytesIO, mode: str) -> Array:
    return np.asarray(Image.open(source).convert(mode))


def image_peer(path: Path, kind: str, qualities: Sequence[int]) -> Array:
    image, curve = Image.open(path), []
    for quality in qualities:
        coded = io.BytesIO()
        image.save(coded, kind, quality=quality, **PEER_OPTIONS[kind])
        bpp = 8 * coded.tell() / (image.width * image.height)
        curve.append((bpp, psnr(pixels(coded, image.mode), np.asarray(image))))
    return at_rates(curve, IMAGE_RATES)


def own_images(paths: Sequence[Path], preset: str, bpp: float) -> tuple[float, float]:
    """The mean PSNR and mapped area, at the rate that --bpp gives: never above the column's."""
    with scratch() as folder:
        stats = run(TOOL, "--preset", preset, "--bpp", bpp, *paths, "-O", folder).stats
        run(TOOL, "-d", folder, "-O", folder)
        decibels = [
            psnr(np.asarray(Image.open(folder / f"{p.stem}.lossy.png")), np.asarray(Image.open(p)))
            for p in paths
        ]
    areas = [line["modes"]["fractal"]["area"] for line in stats]
    return float(np.mean(decibels)), float(np.mean(areas))


def image_quality() -> str:
    sets = [sorted(DATA.glob(pattern)) for pattern in IMAGE_SETS.values()]
    own = {
        preset: np.array([own_images(paths, preset, bpp) for paths in sets for bpp in IMAGE_RATES])
        for preset in PRESETS
    }
    rows = [[f"`{preset}`", *cells(results[:, 0])] for preset, results in own.items()]
    for name, peer in IMAGE_PEERS.items():
        means = [np.mean([image_peer(path, *peer) for path in paths], 0) for paths in sets]
        rows.append([name, *cells(np.concatenate(means))])
    rows.append(["area with maps, `default`", *(f"{area:.0%}" for area in own["default"][:, 1])])
    columns = [f"{name} {bpp:g}" for name in IMAGE_SETS for bpp in IMAGE_RATES]
    return table(["dB at bpp", *columns], rows)


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)], check=True)


def read_video(path: Path) -> tuple[bytes, Array, int]:
    """The header, the 4:2:0 frames with their FRAME lines, and the luma samples of one."""
    header, body = path.read_bytes().split(b"\n", 1)
    width, height = (int(tag[1:]) for tag in header.split()[1:3])
    frames = np.frombuffer(body, np.uint8).reshape(-1, 6 + width * height * 3 // 2)
    return header + b"\n", frames, width * height


def video_point(source: Path, coded: Path, decoded: Path) -> tuple[float, float]:
    _, truth, luma = read_video(source)
    lumas = [frames[:, 6 : 6 + luma] for frames in (read_video(decoded)[1], truth)]
    return 8 * coded.stat().st_size / (len(truth) * luma), psnr(lumas[0], lumas[1])


def own_video(source: Path, folder: Path, *options: object) -> tuple[float, float]:
    run(TOOL, *options, source, "-o", folder / "coded")
    run(TOOL, "-d", folder / "coded", "-o", folder / "out.y4m")
    return video_point(source, folder / "coded", folder / "out.y4m")


def peer_video(
    source: Path, folder: Path, codec: str, options: str, level: int
) -> tuple[float, float]:
    ffmpeg("-i", source, "-c:v", codec, *options.split(), level, "-f", codec, folder / "coded")
    ffmpeg("-i", folder / "coded", "-fps_mode", "passthrough", folder / "out.y4m")
    return video_point(source, folder / "coded", folder / "out.y4m")


def video_quality(folder: Path) -> str:
    sources = [DATA / "video/city.y4m", DATA / "video/cuts_cif.y4m", folder / "fade.y4m"]
    ffmpeg("-i", sources[0], "-vf", "fade=out:0:12", sources[2])
    curves = {
        f"`{preset}`": [
            [
                own_video(source, folder, "--preset", preset, "--quality", q)
                for q in range(25, 86, 10)
            ]
            for source in sources
        ]
        for preset in PRESETS
    }
    for name, (codec, options, levels) in VIDEO_PEERS.items():
        curves[name] = [
            [peer_video(source, folder, codec, options, level) for level in levels]
            for source in sources
        ]
    rows = [
        [name, *cells(np.concatenate([at_rates(curve, VIDEO_RATES) for curve in pair]))]
        for name, pair in curves.items()
    ]
    header = ["luma dB at bpp", *(f"`{s.stem}` {bpp:g}" for s in sources for bpp in VIDEO_RATES)]
    points = [
        "`{}` gives {:.3f} bpp and {:.2f} dB".format(
            options, *own_video(sources[0], folder, *options.split())
        )
        for options in ("--bpp 0.25", "--preset paper")
    ]
    return f"{table(header, rows)}\nOn `city`, {'; '.join(points)}.\n"


def processor_seconds(action: Callable[[], object]) -> float:
    def so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def once() -> float:
        before = so_far()
        action()
        return so_far() - before

    return min(once() for _ in range(REPEATS))


def seconds(*arguments: object) -> float:
    """Start-up excluded."""
    return min(run(TOOL, *arguments).total("seconds") for _ in range(REPEATS))


def image_speed(folder: Path) -> str:
    rows = []
    for name in ("set12/08.png", "kodak/kodim05.png"):
        source, coded = DATA / "denoise" / name, folder / "coded"
        times = [seconds("--preset", p, "--bpp", 0.5, source, "-o", coded) for p in PRESETS]
        times += [seconds("-d", "--scale", f, coded, "-o", folder / "out.png") for f in SCALES]
        rows.append([f"`{name}`", *(f"{1000 * time:.0f}" for time in times)])
    columns = [*PRESETS, *(f"-d --scale {scale}" for scale in SCALES)]
    return table(["ms, `--bpp 0.5`", *(f"`{column}`" for column in columns)], rows)


def video_speed(folder: Path) -> str:
    city, long, coded = DATA / "video/city.y4m", folder / "long.y4m", folder / "coded"
    header, frames, _ = read_video(city)
    to_and_fro = np.resize([*range(len(frames)), *range(len(frames) - 2, 0, -1)], LONG_FRAMES)
    long.write_bytes(header + frames[to_and_fro].tobytes())
    x264 = processor_seconds(lambda: ffmpeg("-i", long, "-preset", "veryfast", "-f", "h264", coded))

    def measure(preset: str) -> list[str]:
        rates = []
        for source, count in ((city, len(frames)), (long, LONG_FRAMES)):
            rates.append(count / seconds("--preset", preset, source, "-o", coded))
            rates.append(count / seconds("-d", coded, "-o", folder / "out.y4m"))
        own = processor_seconds(lambda: run(TOOL, "--preset", preset, long, "-o", coded))
        return [f"`{preset}`", *(f"{rate:.0f}" for rate in rates), f"{own / x264:.2f}"]

    columns = [
        f"{count} frames, {way}"
        for count in (len(frames), LONG_FRAMES)
        for way in ("encode", "decode")
    ]
    return table(
        ["704x576, frames a second", *columns, "CPU time over x264 `veryfast`"],
        map(measure, ("fast", "default", "paper")),
    )


def report() -> str:
    with scratch() as folder:
        return "\n".join(
            [image_quality(), image_speed(folder), video_quality(folder), video_speed(folder)]
        )
