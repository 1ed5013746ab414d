"""bm3d-denoise beside its peers, on the PNG files of the folder PHOTOGRAPHS, turned grey."""

import os
from pathlib import Path

import bm3d
import numpy as np
from denoise import PEERS, PRESETS, add_noise, denoise, mean_psnr
from denoise_peers import bm3dcpu
from harness import table
from PIL import Image

SIGMA = 25


def report() -> str:
    if "PHOTOGRAPHS" not in os.environ:
        return "skipped: set PHOTOGRAPHS to a folder of PNG files"
    paths = sorted(Path(os.environ["PHOTOGRAPHS"]).glob("*.png"))
    truths = [np.asarray(Image.open(path).convert("L"), np.float32) for path in paths]
    noisy = add_noise(truths, SIGMA)
    results = {name: denoise(noisy, "--sigma", SIGMA, "--preset", name) for name in PRESETS[:3]}
    results["the authors' `bm3d`"] = [bm3d.bm3d(image, SIGMA) for image in noisy]
    for name, settings in PEERS.items():
        results[name] = [bm3dcpu(image[None], SIGMA, *settings)[0][0] for image in noisy]
    scores = [f"{mean_psnr(images, truths):.2f}" for images in results.values()]
    return table(["", *results], [[f"{len(paths)} photographs, dB", *scores]])
