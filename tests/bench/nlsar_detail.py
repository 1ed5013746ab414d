"""nlsar-filter: residues of a real pair, and thin lines, vehicles and grids in coarse speckle."""

from pathlib import Path

import numpy as np
import tifffile
from harness import Array, scratch, table
from nlsar import filtered, save
from nlsar_looks import CASES, INTENSITY, SIDE, multilooked

BLUR = 0.92  # correlates neighbours by 0.55
ROWS, COLUMNS = np.mgrid[:SIDE, :SIDE]


def decibels(ratio: float) -> float:
    return float(10 * np.log10(ratio))


def residues(phase: Array) -> int:
    across, down = (np.angle(np.exp(1j * np.diff(phase, axis=axis))) for axis in (1, 0))
    return int(np.sum(abs(across[:-1] + down[:, 1:] - across[1:] - down[:, :-1]) > np.pi))


def line_depth(result: Array, distance: Array) -> float:
    """Of lines that fill distances 0 to 2 of every 32."""
    return decibels(result[distance % 32 < 2].mean() / result[abs(distance % 32 - 17) < 10].mean())


def slanted_lines(preset: str, folder: Path) -> str:
    depths = []
    for seed, angle in enumerate(np.radians([8, 27, 45, 62, 107, 149])):
        distance = ROWS * np.cos(angle) + COLUMNS * np.sin(angle)
        scene = np.where(distance % 32 < 2, 0.38, 1) * multilooked(4, BLUR, 100 + seed)
        result = filtered(preset, *INTENSITY, save(folder / "in.tif", scene))
        depths.append(line_depth(result, distance))
    return f"{np.mean(depths):.1f} ({max(depths):.1f})"


def worst_vehicle(preset: str, folder: Path) -> float:
    """Nine of 12x28 pixels, 15 dB above the ground, each turned 20 degrees from the last."""
    cell = ROWS // 64 * 3 + COLUMNS // 64
    place = (COLUMNS % 64 - 32 + 1j * (ROWS % 64 - 32)) * np.exp(1j * np.radians(20) * cell)
    scene = np.where((abs(place.real) < 6) & (abs(place.imag) < 14), 32, 1)
    scene = scene * multilooked(1, BLUR, 100)
    result = filtered(preset, *INTENSITY, "--looks", 1, save(folder / "in.tif", scene))
    peaks = [int(np.argmax(scene * (cell == i))) for i in range(9)]
    return decibels(np.min(result.flat[peaks] / scene.flat[peaks]))


def nyquist_peak(preset: str, folder: Path) -> float:
    """The power at the Nyquist frequency over that at three quarters of it, on the worse axis."""
    result = filtered(preset, *INTENSITY, save(folder / "in.tif", multilooked(4, BLUR, 100)))
    lines = (np.stack([result, result.T]) - 1) * np.hanning(SIDE)
    power = np.mean(abs(np.fft.rfft(lines)) ** 2, axis=1)
    return float(np.max(power[:, -3:].mean(1) / power[:, -SIDE // 8 - 6 :][:, :12].mean(1)))


def row(preset: str, folder: Path) -> list[str]:
    city = filtered(preset, CASES / "city_a.tif", "--pair", CASES / "city_b.tif")
    rows = np.indices(tifffile.imread(CASES / "dark_lines.tif").shape)[0]
    return [
        preset,
        str(residues(city[..., 1])),
        f"{line_depth(filtered(preset, *INTENSITY, CASES / 'dark_lines.tif'), rows - 15):.1f}",
        slanted_lines(preset, folder),
        f"{worst_vehicle(preset, folder):.1f}",
        f"{nyquist_peak(preset, folder):.1f}",
    ]


def report() -> str:
    header = ["preset", "city's residues", "-4.2 dB lines along rows, dB"]
    header += ["slanted: mean (worst), dB", "brightest scatterer, dB", "Nyquist peak"]
    with scratch() as folder:
        return table(header, [row(preset, folder) for preset in ("fast", "default", "best")])


if __name__ == "__main__":
    print(report())
