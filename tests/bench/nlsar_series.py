"""nlsar-filter --temporal beside Quegan's filter: quality, change, a real stack, and time."""

import resource
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import tifffile
from harness import DATA, Array, psnr, run, scratch, table
from PIL import Image
from scipy import ndimage

TOOL = "nlsar-filter"
CASES = DATA / "cases" / "sar"
DATES = 16
CHANGED = 7
LEFT_OUT = (7, 11, 15, 19)
SIDE = 1536

Filter = Callable[[Array], Array]


def quegan(stack: Array) -> Array:
    """Each date's 7x7 mean, times the mean over the dates of intensity over that mean."""
    means = ndimage.uniform_filter(stack, (1, 7, 7))
    return np.asarray(means * np.mean(stack / means, axis=0))


def save(path: Path, stack: Array) -> Path:
    tifffile.imwrite(path, stack.astype(np.float32), photometric="minisblack", metadata=None)
    return path


def ours(folder: Path, options: str, stack: Array) -> Array:
    source, result = save(folder / "in.tif", stack), folder / "out.tif"
    run(TOOL, "--input", "intensity", *options.split(), source, "-o", result)
    return np.asarray(tifffile.imread(result), dtype=np.float64)


def filters(folder: Path) -> dict[str, Filter]:
    choices = [f"--temporal {radius}" for radius in (1, 3, "all")]
    choices += [f"--temporal all --preset {preset}" for preset in ("fast", "best")]
    return {
        "each date alone": partial(ours, folder, ""),
        "Quegan": quegan,
        **{f"`{options}`": partial(ours, folder, options) for options in choices},
    }


def picture(number: int) -> Array:
    path = DATA / "denoise" / "set12" / f"{number:02}.png"
    return np.asarray(Image.open(path).convert("L"), dtype=np.float64)


def speckled(truth: Array, looks: float, seed: int) -> Array:
    return np.asarray(truth * np.random.default_rng(seed).gamma(looks, 1 / looks, truth.shape))


def still(amplitude: Array) -> Array:
    return np.repeat(amplitude[None] ** 2, DATES, axis=0)


def decibels(ratio: Array) -> Array:
    return np.asarray(10 * np.log10(ratio))


def changes(apply: Filter) -> list[str]:
    """On one date a strip is 12 dB darker, a ship of 25 dB has come, and another has left."""
    truth = still(picture(5))
    strip, come, left = np.s_[:, 100:106], np.s_[40:43, 180:183], np.s_[200:203, 40:43]
    truth[CHANGED][strip] *= 10**-1.2
    truth[CHANGED][come] = 10**2.5 * truth.mean()
    others = np.arange(DATES) != CHANGED
    truth[(others, *left)] = truth[CHANGED][come]
    noisy = speckled(truth, 1, 2)
    result = apply(noisy)

    def error(place: tuple[slice, slice], against: Array) -> Array:
        got, wanted = (stack[:, place[0], place[1]].mean((1, 2)) for stack in (result, against))
        return decibels(got / wanted)

    worst = (
        error(strip, truth)[CHANGED],
        max(error(strip, truth)[others], key=abs),
        error(come, noisy)[CHANGED],
        max(error(come, truth)[others], key=abs),
        error(left, truth)[CHANGED],
    )
    return [f"{value:+.1f}" for value in worst]


def simulated(folder: Path) -> str:
    def score(apply: Filter, number: int) -> str:
        amplitude = picture(number)
        return f"{psnr(np.sqrt(apply(speckled(still(amplitude), 1, number))), amplitude):.2f}"

    def looks(apply: Filter) -> str:
        flat = apply(speckled(np.ones((DATES, 192, 192)), 4.4, 3))
        return f"{1 / np.mean((flat - 1) ** 2):.0f}"

    header = ["16 dates", "05.png, dB", "01.png, dB", "looks on plain ground", "strip, dB"]
    header += ["on other dates", "ship, dB", "on other dates", "ship that left, dB"]
    return table(
        header,
        (
            [name, score(apply, 5), score(apply, 1), looks(apply), *changes(apply)]
            for name, apply in filters(folder).items()
        ),
    )


def real_scores(apply: Filter, stack: Array) -> list[str]:
    """The error on the next date, everywhere and on the plainest quarter; the worst mean."""
    logs = decibels(stack.mean(axis=0))
    contrast = ndimage.uniform_filter(logs**2, 9) - ndimage.uniform_filter(logs, 9) ** 2
    plain = contrast < np.quantile(contrast, 0.25)
    errors, shifts = [], []
    for date in LEFT_OUT:
        rest = np.delete(stack, date, axis=0)
        result = apply(rest)
        ratio = decibels(stack[date] / result[date - 1])
        ratio -= ndimage.uniform_filter(ratio, 15)
        errors.append((ratio.std(), ratio[plain].std()))
        shifts.append(abs(decibels(result.mean((1, 2)) / rest.mean((1, 2)))).max())
    return [*(f"{error:.3f}" for error in np.mean(errors, axis=0)), f"{max(shifts):.2f}"]


def real(folder: Path) -> str:
    vv, vh = (
        np.array([tifffile.imread(path) for path in sorted((CASES / name).glob("*.tif"))])
        for name in ("rtc_vv", "rtc_vh")
    )
    choices: dict[str, Filter] = {"unfiltered": np.copy, **filters(folder)}
    columns = ("next date, dB", "plain ground", "mean, dB")
    return table(
        ["21 real dates", *(f"{name}: {column}" for name in ("VV", "VH") for column in columns)],
        (
            [name, *real_scores(apply, vv), *real_scores(apply, vh)]
            for name, apply in choices.items()
        ),
    )


def processor_seconds(*arguments: object) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = used()
    run(TOOL, "--input", "intensity", *arguments)
    return used() - start


def speed(folder: Path) -> str:
    """The real dates, mirrored to a larger size, so that they drift as real ground does."""
    (folder / "vv").mkdir()
    for path in sorted((CASES / "rtc_vv").glob("*.tif"))[:DATES]:
        save(folder / "vv" / path.name, np.pad(tifffile.imread(path), (0, SIDE - 100), "symmetric"))
    series = ("--series", folder / "vv", "-O", folder / "out")
    alone = processor_seconds(*series)
    rows = [["each date alone", f"{1e9 * alone / DATES / SIDE**2:.0f}", "1.00"]]
    for radius in ("1", "3", "all"):
        seconds = processor_seconds("--temporal", radius, *series)
        name = f"`--temporal {radius}`"
        rows.append([name, f"{1e9 * seconds / DATES / SIDE**2:.0f}", f"{seconds / alone:.2f}"])
    return table([f"16 dates of {SIDE}x{SIDE}", "CPU ns a pixel", "times a date alone"], rows)


def report() -> str:
    with scratch() as folder:
        return "\n".join(part(folder) for part in (simulated, real, speed))
