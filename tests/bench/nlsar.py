"""nlsar-filter: quality, speed and memory, beside boxcar and refined Lee filters."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tifffile
from harness import DATA, Array, fastest, psnr, run, scratch, table
from nlsar_peers import boxcar, refined_lee
from PIL import Image

TOOL = "nlsar-filter"
PRESETS = ("fast", "default", "best", "paper")
SAR = DATA / "sar"
QUAD = ("--bands", "HH,HV,VV")
UPPER = np.triu_indices(3)


def speckle(shape: tuple[int, ...], seed: int) -> Array:
    parts = np.random.default_rng(seed).normal(size=(2, *shape))
    return np.asarray((parts[0] + 1j * parts[1]) / 2**0.5)


def save(path: Path, image: Array, planar: str | None = "contig") -> Path:
    samples = image.astype("c8" if np.iscomplexobj(image) else "f4")
    layout = planar if image.ndim == 3 else None
    tifffile.imwrite(path, samples, photometric="minisblack", planarconfig=layout)
    return path


def filtered(preset: str, *arguments: object) -> Array:
    with scratch() as folder:
        run(TOOL, "--preset", preset, *arguments, "-o", folder / "out.tif")
        return np.asarray(tifffile.imread(folder / "out.tif"), float)


def draw_pair(truth: Array, seed: int) -> tuple[Array, Array]:
    reflectivity, phase, coherence = truth
    first, other = speckle((2, *phase.shape), seed) * reflectivity**0.5
    return first, (coherence * first + (1 - coherence**2) ** 0.5 * other) * np.exp(-1j * phase)


def boxcar_pair(first: Array, second: Array) -> Array:
    mean = boxcar(np.dstack([abs(first) ** 2, abs(second) ** 2, first * second.conj()]), 5)
    a, b, cross = mean[..., 0].real, mean[..., 1].real, mean[..., 2]
    return np.dstack([(a + b) / 2, np.angle(cross), abs(cross) / (a * b) ** 0.5])


def rms(errors: Array) -> float:
    return float(np.sqrt(np.mean(abs(errors) ** 2)))


def insar_errors(method: str, folder: Path) -> list[str]:
    truth = tifffile.imread(SAR / "scene_truth.tif")
    shipped = tifffile.imread(SAR / "scene_a.tif"), tifffile.imread(SAR / "scene_b.tif")
    results = [
        filtered(
            method, "--looks", 1, save(folder / "a.tif", a), "--pair", save(folder / "b.tif", b)
        )
        if method in PRESETS
        else boxcar_pair(a, b)
        for a, b in [shipped, *(draw_pair(truth, seed) for seed in range(100, 108))]
    ]
    phases = [rms(np.angle(np.exp(1j * (result[..., 1] - truth[1])))) for result in results]
    return [f"{x:.3f}" for x in (phases[0], max(phases[1:]), rms(results[0][..., 2] - truth[2]))]


def amplitude_scores(method: str, folder: Path) -> list[str]:
    def score(noisy: Array, truth: Array, *looks: object) -> float:
        if method not in PRESETS:
            return psnr(boxcar(noisy[..., None] ** 2, 5)[..., 0] ** 0.5, truth)
        path = save(folder / "in.tif", noisy)
        return psnr(filtered(method, "--input", "amplitude", *looks, path), truth)

    truths = [np.asarray(Image.open(p).convert("L")) for p in sorted(DATA.glob("denoise/set12/*"))]
    cameraman = tifffile.imread(SAR / "cameraman_1look.tif")
    mean = np.mean([score(t * abs(speckle(t.shape, 100)), t, "--looks", 1) for t in truths])
    scores = score(cameraman, truths[0], "--looks", 1), score(cameraman, truths[0]), mean
    return [f"{x:.2f}" for x in scores]


def polarimetric_scene(side: int) -> tuple[Array, Array]:
    """Fields of six kinds of scatterer, crossed by roads: scattering vectors and covariances."""
    generator = np.random.default_rng(100)
    roots = speckle((6, 3, 3), 101) * 10 ** generator.uniform(-0.4, 0.4, (6, 1, 1))
    rows, columns = np.mgrid[:side, :side]
    centres = generator.uniform(0, side, (2, 40, 1, 1))
    kinds = np.argmin(np.hypot(rows - centres[0], columns - centres[1]), axis=0) % 6
    kinds[(rows + 2 * columns) % 150 < 6] = 0
    root = roots[kinds]
    vectors = (root @ speckle((side, side, 3, 1), 102))[..., 0]
    return vectors, root @ root.conj().swapaxes(2, 3)


def outer(vectors: Array) -> Array:
    return np.asarray(vectors[..., UPPER[0]] * vectors[..., UPPER[1]].conj())


def lee(vectors: Array) -> Array:
    return refined_lee(outer(vectors), (abs(vectors) ** 2).sum(axis=2))


def polarimetric_error(estimate: Callable[[Array], Array]) -> str:
    """The root mean square of each pixel's relative error in Frobenius' norm."""
    vectors, truth = polarimetric_scene(256)
    errors = abs(estimate(vectors) - truth[..., UPPER[0], UPPER[1]]) ** 2 @ [1, 2, 2, 1, 2, 1]
    return f"{rms(errors**0.5 / np.linalg.norm(truth, axis=(2, 3))):.3f}"


def tool_on_vectors(preset: str, folder: Path) -> Callable[[Array], Array]:
    def estimate(vectors: Array) -> Array:
        c = filtered(preset, *QUAD, save(folder / "quad.tif", vectors / [1, 2**0.5, 1]))
        return np.asarray(
            c[..., [0, 1, 3, 5, 6, 8]] + 1j * c[..., [0, 2, 4, 0, 7, 0]] * [0, 1, 1, 0, 1, 0]
        )

    return estimate


def quality() -> str:
    header = ["filter", "phase, rad", "worst of 8 more draws", "coherence error", "cameraman, dB"]
    header += ["without --looks", "Set12, dB", "PolSAR error"]
    with scratch() as folder:
        estimates = {preset: tool_on_vectors(preset, folder) for preset in PRESETS}
        estimates["boxcar"] = lambda vectors: boxcar(outer(vectors), 7)
        rows = [
            [
                name,
                *insar_errors(name, folder),
                *amplitude_scores(name, folder),
                polarimetric_error(f),
            ]
            for name, f in estimates.items()
        ]
    return table(header, [*rows, ["refined Lee", *[""] * 6, polarimetric_error(lee)]])


def homogeneous_areas() -> str:
    def row(name: str, before: Array, after: Array, x: int, y: int, side: int) -> list[str]:
        a, b = (image[y : y + side, x : x + side] for image in (before, after))
        gain = (b.mean() / b.std() * a.std() / a.mean()) ** 2
        return [name, f"{10 * np.log10(b.mean() / a.mean()):+.2f}", f"{gain:.1f}"]

    slc, a, b = (SAR / f"{name}.tif" for name in ("s1_slc_cint16", "insar_a", "insar_b"))
    power = {path: abs(tifffile.imread(path)) ** 2 for path in (slc, a, b)}
    grd = 10 ** (tifffile.imread(SAR / "s1_grd_db.tif") / 10)
    smooth = 10 ** (filtered("default", "--input", "db", SAR / "s1_grd_db.tif") / 10)
    pair = filtered("default", a, "--pair", b)[..., 0]
    rows = [
        row("Sentinel-1 SLC", power[slc], filtered("default", slc), 544, 156, 96),
        row("InSAR, first image", power[a], filtered("default", a), 64, 64, 32),
        row("InSAR, second image", power[b], filtered("default", b), 64, 64, 32),
        row("InSAR pair", (power[a] + power[b]) / 2, pair, 64, 64, 32),
        row("Sentinel-1 GRD, VV", grd[0], smooth[0], 84, 72, 32),
        row("Sentinel-1 GRD, VH", grd[1], smooth[1], 84, 72, 32),
    ]
    return table(["homogeneous rectangle", "change of mean, dB", "looks, times the input's"], rows)


def seconds_of(action: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return min(once() for _ in range(3))


def speed(side: int) -> str:
    truth = np.tile(tifffile.imread(SAR / "scene_truth.tif"), (1, side // 256, side // 256))
    first, second = draw_pair(truth, 100)
    vectors = np.dstack([first, 0.3 * speckle(first.shape, 101), second])
    peer = seconds_of(lambda: lee(vectors[:512, :512])) * (side / 512) ** 2
    rows = []
    with scratch() as folder:
        pair = [save(folder / "a.tif", first), "--pair", save(folder / "b.tif", second)]
        inputs: dict[str, list[object]] = {
            **{f"InSAR, {preset}": ["--preset", preset, *pair] for preset in PRESETS},
            "amplitude": ["--input", "amplitude", save(folder / "amplitude.tif", abs(first))],
            "full PolSAR": [*QUAD, save(folder / "quad.tif", vectors)],
        }
        for name, arguments in inputs.items():
            best = fastest(3 if side <= 512 else 1, TOOL, *arguments, "-o", folder / "out.tif")
            own, kernels = best.total("seconds"), best.total("kernel_seconds")
            figures = (
                f"{best.seconds:.2f}",
                f"{own:.3f}",
                f"{1e3 * kernels:.1f}",
                f"{own / peer:.2f}",
            )
            rows.append([name, *figures, f"{best.peak_megabytes:.0f}"])
    header = [f"{side}x{side}", "process, s", "file to file, s", "kernels, ms"]
    return table([*header, "time a pixel, over refined Lee's at 512x512", "peak MB"], rows)


def report() -> str:
    return "\n".join([quality(), homogeneous_areas(), speed(512), speed(2048)])
