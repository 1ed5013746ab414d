"""nlsar-filter on formed interferograms, beside Goldstein's filter, and the truth of coherence."""

from pathlib import Path

import numpy as np
import tifffile
from harness import Array, fastest, run, scratch, table
from nlsar import PRESETS, SAR, TOOL, draw_pair, rms, save
from scipy.ndimage import uniform_filter


def multilooked(truth: Array, looks: int) -> tuple[Array, Array, Array]:
    """Two intensities and their interferogram."""
    first, second = np.swapaxes([draw_pair(truth, 200 + i) for i in range(looks)], 0, 1)
    products = abs(first) ** 2, abs(second) ** 2, first * second.conj()
    return products[0].mean(0), products[1].mean(0), products[2].mean(0)


def goldstein(interferogram: Array, alpha: float) -> Array:
    """In patches of 32 pixels, 8 apart, with spectra smoothed over 3x3 bins."""
    window = np.outer(*[np.bartlett(34)[1:-1]] * 2)
    padded = np.pad(interferogram / abs(interferogram) ** 0.5, 24)
    result = np.zeros(padded.shape, complex)
    for y in range(0, len(padded) - 31, 8):
        for x in range(0, padded.shape[1] - 31, 8):
            spectrum = np.fft.fft2(padded[y : y + 32, x : x + 32])
            response = uniform_filter(abs(spectrum), 3, mode="wrap")
            result[y : y + 32, x : x + 32] += window * np.fft.ifft2(spectrum * response**alpha)
    return result[24:-24, 24:-24]


def result_of(folder: Path, *arguments: object) -> Array:
    run(TOOL, *arguments, "-o", folder / "out.tif")
    return np.asarray(tifffile.imread(folder / "out.tif"))


def phases(folder: Path) -> str:
    truth = tifffile.imread(SAR / "scene_truth.tif")
    shipped = tifffile.imread(SAR / "scene_a.tif") * tifffile.imread(SAR / "scene_b.tif").conj()
    inputs = [shipped, multilooked(truth, 4)[2], multilooked(truth, 20)[2]]

    def error(result: Array) -> float:
        phasors = result if np.iscomplexobj(result) else np.exp(1j * result)
        return rms(np.angle(phasors * np.exp(-1j * truth[1])))

    def ours(preset: str, form: str, samples: Array) -> float:
        path = save(folder / "in.tif", samples)
        return error(result_of(folder, "--preset", preset, "--input", form, path))

    rows = {"the input": [error(z) for z in inputs]}
    rows |= {preset: [ours(preset, "interferogram", z) for z in inputs] for preset in PRESETS}
    rows["default, from the phase alone"] = [ours("default", "phase", np.angle(z)) for z in inputs]
    rows["Goldstein, at its best alpha"] = [
        min(error(goldstein(z, alpha)) for alpha in (0.25, 0.5, 0.75, 1)) for z in inputs
    ]
    header = ["phase error of an interferogram, rad", "1 look", "4 looks", "20 looks"]
    return table(header, [[name, *(f"{x:.3f}" for x in row)] for name, row in rows.items()])


def coherences(folder: Path) -> str:
    """The looks are left to be measured."""
    ramp = np.tile(np.arange(192.0), (192, 1))

    def mean(coherence: float, looks: int, frequency: float) -> str:
        truth = np.stack([np.ones_like(ramp), frequency * ramp, np.full_like(ramp, coherence)])
        first, second, z = multilooked(truth, looks)
        path = save(folder / "in.tif", np.dstack([first**0.5, second**0.5, np.angle(z)]))
        result = result_of(folder, "--bands", "amplitude,amplitude,phase", path)
        return f"{result[..., 2].mean():.2f}"

    truths = 0.2, 0.5, 0.9
    rows = [
        [looks, *(f"{mean(c, looks, 0)}, {mean(c, looks, 2 * np.pi / 12)}" for c in truths)]
        for looks in (1, 2, 5, 10, 20)
    ]
    return table(["looks", *(f"coherence {c}: flat, on fringes" for c in truths)], rows)


def speed(folder: Path) -> str:
    first, second = draw_pair(np.tile(tifffile.imread(SAR / "scene_truth.tif"), (1, 4, 4)), 100)
    formed = ["--input", "interferogram", save(folder / "in.tif", first * second.conj())]
    inputs: dict[str, list[object]] = {
        "pair": [save(folder / "a.tif", first), "--pair", save(folder / "b.tif", second)],
        "interferogram": formed,
        "with --coherence-out": [*formed, "--coherence-out", folder / "coherence.tif"],
    }
    rows = []
    for name, arguments in inputs.items():
        best = fastest(5, TOOL, *arguments, "-o", folder / "out.tif")
        rows.append([name, f"{best.total('seconds'):.3f}", f"{best.total('kernel_seconds'):.3f}"])
    return table(["1024x1024", "file to file, s", "kernels, s"], rows)


def report() -> str:
    with scratch() as folder:
        return "\n".join([phases(folder), coherences(folder), speed(folder)])
