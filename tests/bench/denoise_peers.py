"""The peers of bm3d-denoise. Images are float32 from 0 to 255."""

import os
import time

import bm3d
import numpy as np
import vapoursynth as vs
from harness import Array


def bm3dcpu(frames: Array, sigma: float, step: int, reach: int) -> tuple[Array, float]:
    """Both steps of VapourSynth's bm3dcpu, from memory to memory, and the seconds they take."""
    core = vs.core
    core.num_threads = len(os.sched_getaffinity(0))
    count, height, width = frames.shape
    scaled = frames / np.float32(255)
    result = np.empty_like(scaled)

    def fill(n: int, f: vs.VideoFrame) -> vs.VideoFrame:
        frame = f.copy()
        np.asarray(frame[0])[:] = scaled[n]
        return frame

    blank = core.std.BlankClip(width=width, height=height, length=count, format=vs.GRAYS, keep=True)
    source = core.std.ModifyFrame(blank, blank, fill)
    # It scores best with its sigma at 4/3 of the true one.
    options = {"sigma": sigma * 4 / 3, "block_step": step, "bm_range": reach}
    basic = core.bm3dcpu.BM3D(source, **options)
    final = core.bm3dcpu.BM3D(source, ref=basic, **options)
    start = time.perf_counter()
    for n, frame in enumerate(final.frames(close=True)):
        result[n] = np.asarray(frame[0])
    seconds = time.perf_counter() - start
    return result * 255, seconds


def authors_colour(image: Array, sigma: float) -> Array:
    return np.asarray(bm3d.bm3d_rgb(image / 255, sigma / 255) * 255)
