"""nlsar-filter: the looks that it measures under texture, and water less its noise floor."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from harness import DATA, Array, run, scratch, table
from nlsar import TOOL, filtered, rms, save, speckle
from scipy import ndimage

CASES = DATA / "cases" / "sar"
INTENSITY = ("--input", "intensity")
SIDE = 192
LOOKS = (1, 2, 4, 12, 30)
BLURS = {"0": 0.0, "0.3": 0.66, "0.55": 0.92}  # of each look, by the correlation that it gives


def measured(*arguments: object) -> Any:
    return run(TOOL, "--estimate", *arguments).stats[0]["model"]["speckle"][0]["looks"]


def multilooked(looks: int, blur: float, seed: int) -> Array:
    fields = ndimage.gaussian_filter(speckle((looks, SIDE, SIDE), seed), (0, blur, blur))
    intensity = np.mean(abs(fields) ** 2, axis=0)
    return np.asarray(intensity / intensity.mean())


def texture(decibels: float, grain: float, seed: int) -> Array:
    field = ndimage.gaussian_filter(speckle((SIDE, SIDE), seed).real, grain)
    return np.asarray(10 ** (decibels / 10 * field / field.std()))


def simulated_looks(folder: Path) -> str:
    textures = {"none": (0, 1), "2.5 dB, fine": (2.5, 1.2), "4 dB, coarse": (4, 2)}
    seeds = itertools.count(100)

    def found(name: str, blur: float, looks: int) -> Any:
        scene = texture(*textures[name], next(seeds)) * multilooked(looks, blur, next(seeds))
        return measured(*INTENSITY, save(folder / "in.tif", scene))

    return table(
        ["texture", "speckle's correlation", *(f"{looks} looks" for looks in LOOKS)],
        (
            [name, correlation, *(found(name, blur, looks) for looks in LOOKS)]
            for name in textures
            for correlation, blur in BLURS.items()
        ),
    )


def span(folder: Path) -> Array:
    planes = [np.fromfile(folder / f"T{i}{i}.bin", "<f4").reshape(201, 101) for i in (1, 2, 3)]
    return np.asarray(ndimage.uniform_filter(np.sum(planes, axis=0), 7))


def textured_scenes(folder: Path) -> str:
    noisy, fields = CASES / "textured.tif", CASES / "fields_T3"
    truth = tifffile.imread(CASES / "textured_truth.tif")
    after = rms(np.log(filtered("default", *INTENSITY, noisy) / truth))
    before = rms(np.log(tifffile.imread(noisy) / truth))
    run(TOOL, fields, "-o", folder / "T3")
    moved = abs(10 * np.log10(span(folder / "T3") / span(fields))).max()
    dates = sorted((CASES / "rtc_vv").glob("*.tif"))
    alone = [measured(*INTENSITY, date) for date in dates]
    stack = np.array([tifffile.imread(date) for date in dates])
    tifffile.imwrite(folder / "dates.tif", stack, photometric="minisblack")
    rows = [
        ["fine texture, 12 looks", measured(*INTENSITY, noisy), "8 to 18"],
        ["its error in dB, over the input's", f"{after / before:.2f}", "0.9"],
        ["T3 of fields, 14 looks", measured(fields), "9.3 to 21"],
        ["largest change of its span's 7x7 mean, dB", f"{moved:.2f}", "1.5"],
        ["RTC, 10 looks, each of 21 dates", f"{min(alone)} to {max(alone)}", "6.7 to 15"],
        ["the same dates as pages", measured(*INTENSITY, folder / "dates.tif"), "6.7 to 15"],
    ]
    return table(["scene", "measured", "limit"], rows)


def water(folder: Path) -> str:
    """The left half is water, as bright as the noise floor or a tenth of it."""
    shipped = tifffile.imread(CASES / "subtracted_water.tif")
    calm = np.where(np.arange(SIDE) < SIDE // 2, 0.0011, 0.021) * multilooked(4, 0, 1) - 0.001
    scenes = {
        "water at the floor": shipped,
        "the same, clipped at 0": shipped.clip(0),
        "water 10 dB below it": calm,
        "that, clipped at 0": calm.clip(0),
    }
    inside = np.s_[8:-8, 8 : SIDE // 2 - 8]
    rows = []
    for name, scene in scenes.items():
        result = filtered("default", *INTENSITY, save(folder / "in.tif", scene))[inside]
        boxcar, before = ndimage.uniform_filter(scene, 7)[inside], scene[inside]
        shares = result.std() / before.std(), boxcar.std() / before.std()
        rows.append([name, *(f"{x:.3f}" for x in (*shares, result.mean() / before.mean()))])
    return table(["noise subtracted", "deviation left", "by a 7x7 boxcar", "mean kept"], rows)


def report() -> str:
    with scratch() as folder:
        return "\n".join(part(folder) for part in (textured_scenes, simulated_looks, water))


if __name__ == "__main__":
    print(report())
