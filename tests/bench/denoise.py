"""bm3d-denoise: quality, speed and memory, beside its peers."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import tifffile
from denoise_peers import authors_colour, bm3dcpu
from harness import DATA, Array, fastest, psnr, run, scratch, table
from PIL import Image
from scipy import fft, ndimage

TOOL = "bm3d-denoise"
PRESETS = ("fast", "default", "best", "paper")
PEERS = {"bm3dcpu, block_step 3, bm_range 16": (3, 16), "bm3dcpu, its defaults": (8, 9)}
DRAWS = 4  # of the noise; one draw moves a mean over Set12 by 0.015 dB
REPEATS = 3
CAMERAS = ((0.5, 20, 3), (2, 100, 1.5), (10, 2000, 1))  # gain, offset, read noise


def load(pattern: str) -> list[Array]:
    return [np.asarray(Image.open(path), np.float32) for path in sorted(DATA.glob(pattern))]


def add_noise(images: Sequence[Array], sigma: float) -> list[Array]:
    random = np.random.default_rng(round(sigma))
    return [image + random.normal(0, sigma, image.shape).astype(np.float32) for image in images]


def save(path: Path, image: Array) -> Path:
    tifffile.imwrite(path, image, photometric="rgb" if image.shape[-1] == 3 else "minisblack")
    return path


def denoise(images: Sequence[Array], *options: object) -> list[Array]:
    with scratch() as folder:
        paths = [save(folder / f"{i}.tif", image) for i, image in enumerate(images)]
        run(TOOL, *options, *paths, "-O", folder / "out")
        return [tifffile.imread(folder / "out" / path.name) for path in paths]


def mean_psnr(images: Sequence[Array], truths: Sequence[Array]) -> float:
    return float(np.mean([psnr(*pair) for pair in zip(images, truths, strict=True)]))


def mosaic(images: Sequence[Array], across: int, frames: int) -> Array:
    """Frames of different images side by side."""
    picks = np.random.default_rng(0).integers(len(images), size=(frames, across, across)).tolist()
    return np.array([np.vstack([np.hstack([images[i] for i in row]) for row in f]) for f in picks])


def grey(folder: Path) -> str:
    truths = load("denoise/set12/*.png")
    (stack,) = add_noise([mosaic(truths[7:], 4, 4)], 25)
    path = save(folder / "stack.tif", stack)
    truths *= DRAWS

    def quality(filtered: Callable[[list[Array], int], list[Array]]) -> list[str]:
        scores = (mean_psnr(filtered(add_noise(truths, s), s), truths) for s in (15, 25, 50))
        return [f"{score:.2f}" for score in scores]

    def ours(*options: str) -> list[str]:
        return quality(lambda images, sigma: denoise(images, "--sigma", sigma, *options))

    def theirs(step: int, reach: int) -> list[str]:
        return quality(lambda images, s: [bm3dcpu(x[None], s, step, reach)[0][0] for x in images])

    scores = {preset: ours("--preset", preset) for preset in PRESETS}
    scores |= {name: theirs(*settings) for name, settings in PEERS.items()}
    times: dict[str, list[float]] = {name: [] for name in scores}
    for _ in range(REPEATS):
        for preset in PRESETS:
            options = ("--preset", preset, "--sigma", 25, "-o", folder / "out.tif")
            times[preset].append(run(TOOL, path, *options).seconds)
        for name, settings in PEERS.items():
            times[name].append(bm3dcpu(stack, 25, *settings)[1])
    unit = min(times[next(iter(PEERS))])
    rows = [[n, *scores[n], f"{min(times[n]):.2f}", f"{min(times[n]) / unit:.3f}"] for n in scores]
    rows.append(["default, no `--sigma`", *quality(lambda images, _: denoise(images)), "", ""])
    return table(["Set12, dB", "sigma 15", "25", "50", "16.8 Mpx, s", "ratio"], rows)


def colour(folder: Path) -> str:
    truths = load("denoise/kodak/*.png")
    noisy = add_noise(truths, 25)
    (stack,) = add_noise([mosaic(truths, 4, 4)], 25)
    paths = save(folder / "rgb.tif", stack), save(folder / "green.tif", stack[..., 1])
    rows = []
    for preset in PRESETS:
        options = ("--preset", preset, "--sigma", 25)
        rgb, green = (fastest(REPEATS, TOOL, *options, p, "-o", folder / "out.tif") for p in paths)
        score = mean_psnr(denoise(noisy, *options), truths)
        rows.append([preset, f"{score:.2f}", f"{rgb.seconds / green.seconds:.2f}"])
    score = mean_psnr([authors_colour(image, 25) for image in noisy], truths)
    rows.append(["the authors' `bm3d` package", f"{score:.2f}", ""])
    return table(["Kodak, sigma 25", "dB", "time over grey's"], rows)


def fluorescence() -> str:
    noisy = [image.astype(np.uint8) for image in load("fluorescence/*_noisy.*")]
    truths = load("fluorescence/*_truth.*")
    names = [path.name.split("_noisy")[0] for path in sorted(DATA.glob("fluorescence/*_noisy.*"))]

    def row(name: str, attempts: Sequence[Sequence[Array]]) -> list[str]:
        best = [
            max(psnr(attempt[i], truth) for attempt in attempts) for i, truth in enumerate(truths)
        ]
        return [name, *(f"{score:.2f}" for score in [np.mean(best[:5]), *best])]

    sigmas = (8, 10, 12, 14, 16, 20, 24, 28, 32, 36, 42, 50, 60, 70, 80)
    widths = np.arange(0.5, 4, 0.1)
    blurs = [[ndimage.gaussian_filter(x.astype(float), width) for x in noisy] for width in widths]
    rows = [row(preset, [denoise(noisy, "--preset", preset)]) for preset in PRESETS[:3]]
    rows.append(
        row("default, each image's best `--sigma`", [denoise(noisy, "--sigma", s) for s in sigmas])
    )
    rows.append(row("each image's best Gaussian blur", blurs))
    return table(["dB", "confocal mean", *names], rows)


def spots() -> str:
    """The flux that Gaussian spots keep, by their significance to a matched filter.

    Flux is the sum within three widths, less the mean of a ring around that.
    """
    side, across, significances = 32, 20, np.array([4, 6, 9, 12, 24])
    random = np.random.default_rng(0)
    level = np.arange(across**2) % len(significances)
    centres = side / 2 + random.uniform(-3, 3, (across**2, 2, 1, 1))
    distance = np.linalg.norm(np.indices((side, side)) - centres, axis=1)

    def fluxes(cells: Array, width: float) -> Array:
        inside, ring = distance <= 3 * width, np.abs(distance - 3 * width - 3.5) <= 1.5
        background = cells.mean(axis=(1, 2), where=ring, keepdims=True)
        return np.bincount(level, (cells - background).sum(axis=(1, 2), where=inside))

    rows = []
    for width, dark in ((0.9, 10), (1.3, 10), (2, 10), (3, 10), (1.3, 1), (1.3, 100)):
        height = significances[level, None, None] * np.sqrt((dark + 1.5**2) / np.pi) / width
        photons = dark + height * np.exp(-0.5 * (distance / width) ** 2)
        noisy = 100 + 2 * random.poisson(photons) + random.normal(0, 3, photons.shape)
        image = noisy.reshape(across, across, side, side).swapaxes(1, 2).reshape(across * side, -1)
        (result,) = denoise([np.rint(image).astype(np.uint16)])
        cells = result.reshape(across, side, across, side).swapaxes(1, 2).reshape(photons.shape)
        kept = fluxes(cells, width) / fluxes(noisy, width)
        rows.append([f"{width}, {dark}", *(f"{share:.2f}" for share in kept)])
    return table(["spot's sigma, background photons", *(f"{s} sd" for s in significances)], rows)


def fit_error(scene: Array, camera: tuple[float, float, float], frames: int) -> float:
    """The fitted deviation's largest error, in percent, over the middle 98% of a scene's levels."""
    gain, offset, read_noise = camera
    random = np.random.default_rng(round(scene.sum()))
    shape = (frames, *scene.shape)
    electrons = random.poisson(scene, shape) + random.normal(0, read_noise, shape)
    with scratch() as folder:
        path = save(folder / "in.tif", np.rint(offset + gain * electrons).astype(np.uint16))
        (model,) = run(TOOL, "--estimate", path).stats[0]["model"]["channels"]
    photons = np.percentile(scene, range(1, 100))
    signal = np.maximum(offset + gain * photons - model["offset"], 0)
    fitted = model["gain"] * signal + model["read_variance"]
    true = gain**2 * (photons + read_noise**2) + 1 / 12
    return float(100 * np.abs(np.sqrt(fitted / true) - 1).max())


def own_grain(scene: Array, camera: tuple[float, float, float]) -> float:
    """What a clean scene's white grain adds to the deviation in its darkest 2%, in percent.

    That is the power of the ten finest DCT coefficients in the flatter half of those blocks. One
    frame cannot tell it from read noise.
    """
    blocks = np.lib.stride_tricks.sliding_window_view(scene, (8, 8))[::4, ::4].reshape(-1, 8, 8)
    levels = blocks.mean(axis=(1, 2))
    dark = blocks[levels <= np.percentile(levels, 2)]
    spread = dark.var(axis=(1, 2))
    flat = dark[spread <= np.median(spread)]
    is_fine = np.add.outer(range(8), range(8)) >= 11
    grain = np.mean(fft.dctn(flat, axes=(1, 2), norm="ortho")[:, is_fine] ** 2)
    return float(100 * (np.sqrt(1 + grain / (flat.mean() + camera[2] ** 2)) - 1))


def noise_fit() -> str:
    """Set12 as the scene of simulated cameras, from one photon a pixel up to a peak."""
    sharp = load("denoise/set12/*.png")
    soft = [ndimage.gaussian_filter(image, 1.2) for image in sharp]

    def row(name: str, images: list[Array], measure: Callable[..., float], *more: int) -> list[str]:
        cells = [name]
        for peak in (20, 100, 500):
            scenes = [1 + (peak - 1) * (x - x.min()) / np.ptp(x) for x in images]
            errors = np.array([measure(x, camera, *more) for x in scenes for camera in CAMERAS])
            cells.append(f"{np.median(errors):.1f}, {errors.max():.0f} ({sum(errors <= 7)})")
        return cells

    rows = [
        row("blurred, as by optics, one frame", soft, fit_error, 1),
        row("sharp, one frame", sharp, fit_error, 1),
        row("sharp, the photographs' own grain alone", sharp, own_grain),
        row("sharp, eight frames", sharp, fit_error, 8),
    ]
    return table(["error, %: median, worst (of 36, within 7%)", "20 photons", "100", "500"], rows)


def drift() -> str:
    """Ten frames of each large Set12 image, moving 0.6 and 0.4 pixels a frame."""
    truths = [
        np.array([ndimage.shift(x, (0.6 * t, 0.4 * t), mode="mirror") for t in range(10)])
        for x in load("denoise/set12/*.png")[7:]
    ]
    noisy = add_noise(truths, 25)
    alone, together = (mean_psnr(denoise(noisy, "--temporal", r), truths) for r in (0, 2))
    return f"{together - alone:+.2f} dB"


def costs(folder: Path) -> str:
    truths = load("denoise/set12/*.png")
    out = ("-o", folder / "out.tif")
    photons = np.random.default_rng(0).poisson(mosaic(truths[7:], 2, 16))
    stack = save(folder / "camera.tif", (2 * photons + 100).astype(np.uint16))
    small = save(folder / "small.tif", (2 * photons[0, :512, :512] + 100).astype(np.uint16))
    plain, temporal = (fastest(REPEATS, TOOL, "--temporal", r, stack, *out) for r in (0, 2))
    warm = fastest(10, TOOL, small, *out)

    def fit_share(path: Path, whole: float) -> str:
        fit = min(run(TOOL, "--estimate", path).total("seconds") for _ in range(5))
        return f"{100 * fit / (whole - fit):.0f}%"

    huge = np.resize(np.resize(2 * photons + 100, (1024, 20000)).astype(np.uint16), (20000, 20000))
    large = run(TOOL, save(folder / "huge.tif", huge), *out)
    clean = denoise(truths)
    rows = [
        ["512x512, warm, whole process", f"{warm.seconds:.2f} s"],
        ["fitting the noise adds, 512x512", fit_share(small, warm.total("seconds"))],
        ["fitting the noise adds, 16.8 Mpx", fit_share(stack, plain.total("seconds"))],
        ["`--temporal 2`, time over frame by frame", f"{temporal.seconds / plain.seconds:.2f}"],
        ["`--temporal 2`, gain on a drifting scene", drift()],
        ["clean Set12 in, against itself", f"{mean_psnr(clean, truths):.1f} dB"],
        [
            "20000x20000, 16-bit, `--memory 1G`",
            f"{large.peak_megabytes:.0f} MB, {large.seconds:.0f} s",
        ],
    ]
    return table(["default preset, no options", "measured"], rows)


def report() -> str:
    with scratch() as folder:
        tables = grey(folder), colour(folder), fluorescence(), spots(), noise_fit(), costs(folder)
        return "\n".join(tables)
