"""The local filters that SAR toolboxes offer, on arrays of shape (height, width, planes)."""

import numpy as np
from harness import Array
from scipy.ndimage import correlate, uniform_filter


def boxcar(planes: Array, side: int) -> Array:
    return np.asarray(uniform_filter(planes, (side, side, 1), mode="reflect"))


def refined_lee(planes: Array, span: Array) -> Array:
    """Lee's polarimetric filter for one look: of a 7x7 window, the half on the pixel's side of the
    strongest edge gives a mean, which is mixed with the pixel by the variance of the span."""
    means = np.pad(uniform_filter(span, 3), 2, mode="symmetric")
    height, width = span.shape

    def mean_at(dy: int, dx: int) -> Array:
        return np.asarray(means[2 + 2 * dy : 2 + 2 * dy + height, 2 + 2 * dx : 2 + 2 * dx + width])

    normals = ((0, 1), (1, 1), (1, 0), (1, -1))
    cells = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]
    slopes = [sum(np.sign(a * y + b * x) * mean_at(y, x) for y, x in cells) for a, b in normals]
    strongest = np.argmax(np.abs(np.array(slopes)), axis=0)
    rows, columns = np.mgrid[-3:4, -3:4]
    result = np.empty_like(planes)
    for index, (a, b) in enumerate(normals):
        is_ahead = abs(mean_at(a, b) - mean_at(0, 0)) < abs(mean_at(-a, -b) - mean_at(0, 0))
        for sign in (1, -1):
            half = (sign * (a * rows + b * columns) >= 0) / 28
            level = correlate(span, half)
            variance = correlate(span**2, half) - level**2
            share = np.clip((variance - level**2) / (2 * variance), 0, 1)[..., None]
            mean = correlate(planes, half[..., None])
            chosen = (strongest == index) & (is_ahead == (sign > 0))
            result[chosen] = (mean + share * (planes - mean))[chosen]
    return result
