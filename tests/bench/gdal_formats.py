"""The processor time of a run on each of GDAL's formats, beside that on a TIFF. Needs gdal-bin."""

import resource
import subprocess
from pathlib import Path

import numpy as np
import tifffile
from harness import run, scratch, table

FILTER = ("--preset", "fast", "--input", "intensity", "--looks", 4, "--compress", "none")
FORMATS = {
    "GeoTIFF": ("plain.tif", ""),
    "ENVI": ("raw.img", "-of ENVI"),
    "VRT of the GeoTIFF": ("plain.vrt", ""),
    "netCDF-4, deflate": ("packed.nc", "-co FORMAT=NC4 -co COMPRESS=DEFLATE"),
    "cloud-optimised, in and out": ("cog.tif", "-of COG -co COMPRESS=NONE"),
}


def processor_seconds(path: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run("nlsar-filter", *FILTER, path, "-o", path.with_name("out.tif"))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(side: int, repeats: int) -> list[float]:
    speckle = np.random.default_rng(1).gamma(4, 0.25, (side, side)).astype(np.float32)
    seconds = []
    with scratch() as folder:
        tifffile.imwrite(folder / "in.tif", speckle)
        for name, options in FORMATS.values():
            command = f"gdal_translate -q -a_srs EPSG:4326 -a_ullr 0 1 1 0 {options} in.tif {name}"
            subprocess.run(command.split(), cwd=folder, check=True)
            seconds.append(min(processor_seconds(folder / name) for _ in range(repeats)))
    return seconds


def report() -> str:
    small, large = measure(64, 5), measure(4096, 2)
    rows = [
        [name, f"{1000 * start:.0f}", f"{whole / large[0]:.2f}"]
        for name, start, whole in zip(FORMATS, small, large, strict=True)
    ]
    return table(["input", "64x64, CPU ms", "4096x4096, times the GeoTIFF's CPU time"], rows)


if __name__ == "__main__":
    print(report())
