"""Prints the tables of docs/performance.md: all of them, or those of the drivers named."""

import importlib
import sys

from harness import DATA, machine

DRIVERS = {
    "bm3d-denoise": "denoise",
    "photographs": "denoise_photographs",
    "volumes": "volume",
    "noise-fit": "noise_fit",
    "series": "series",
    "gdal": "gdal_formats",
    "b3d-compress": "b3d",
    "b3d-speed": "b3d_speed",
    "libb3d": "libb3d",
    "b3d-mount": "mount",
    "nlsar-filter": "nlsar",
    "looks": "nlsar_looks",
    "detail": "nlsar_detail",
    "interferograms": "nlsar_phase",
    "time-series": "nlsar_series",
    "sr-upscale": "sr",
    "sr-temporal": "sr_temporal",
    "fractal-encode": "fractal",
    "fractal-depth": "fractal_depth",
}


def main() -> None:
    if not DATA.is_dir():
        print(f"skipped: the sample data is not at {DATA}; set DATA to its folder")
        return
    print(machine())
    for tool in sys.argv[1:] or DRIVERS:
        print(f"\n## {tool}\n\n{importlib.import_module(DRIVERS[tool]).report()}", flush=True)


if __name__ == "__main__":
    main()
