"""An array as one self-describing, checksummed frame."""

import ctypes
import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import MOST_DIMENSIONS, Array, check, library, thread_count

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

# By their numbers in enum b3d_type.
TYPES = ("u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4", "f8")
TYPE_NUMBERS = {np.dtype(code): number for number, code in enumerate(TYPES)}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options --step, --gain, --offset and --read-noise of b3d-compress."""

    step: float | None = None
    gain: float | None = None
    offset: float | None = None
    read_noise: float | None = None

    def __post_init__(self) -> None:
        for name in ("step", "gain", "offset", "read_noise"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, float(value))  # JSON takes no NumPy scalars
                if not math.isfinite(float(value)):
                    raise ValueError(f"{name} is {value}; give a finite number")
        if not self.step:
            if (self.gain, self.offset, self.read_noise) != (None, None, None):
                raise ValueError("the camera matters only to lossy compression; add a step")
        elif self.gain is None or self.offset is None or self.read_noise is None:
            raise ValueError("a step needs the camera; give gain, offset and read_noise")
        elif not 0.01 <= self.step <= 16:
            raise ValueError(f"step is {self.step}; give 0.01 to 16 deviations of the noise")
        elif self.gain <= 0 or self.read_noise < 0:
            raise ValueError("give a gain above 0, and a read_noise of at least 0")

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def type_number(self, dtype: np.dtype[Any]) -> int:
        """Refuses samples that cannot be coded with these settings."""
        number = TYPE_NUMBERS.get(dtype.newbyteorder("=")) if dtype.kind in "uif" else None
        if number is None:
            raise TypeError(f"cannot code {dtype}; give integers of 8, 16 or 32 bits, or floats")
        if self.step and (dtype.kind == "f" or dtype.itemsize > 2):
            raise TypeError(f"a step needs integers of 8 or 16 bits, not {dtype}; leave it out")
        return number

    def to_frame(self, samples: NDArray[Any], threads: int | None) -> bytes:
        if not 1 <= samples.ndim <= MOST_DIMENSIONS:
            raise ValueError(
                f"the array has {samples.ndim} dimensions; give 1 to {MOST_DIMENSIONS}"
            )
        array = Array(self.type_number(samples.dtype), samples.ndim, samples.shape)
        if self.step and self.gain and self.read_noise is not None:
            array.step, array.gain, array.offset = self.step, self.gain, self.offset
            array.read_variance = (self.gain * self.read_noise) ** 2
        size = ctypes.c_size_t()
        check(library.b3d_frame_bound(array, None, size))
        samples = np.require(samples, samples.dtype.newbyteorder("="), ["C", "A"])
        frame = np.empty(size.value, np.uint8)
        check(
            library.b3d_frame_encode(
                array, samples.ctypes, frame.ctypes, frame.size, size, thread_count(threads)
            )
        )
        return bytes(frame[: size.value].data)


def encode(
    array: ArrayLike,
    *,
    step: float | None = None,
    gain: float | None = None,
    offset: float | None = None,
    read_noise: float | None = None,
    threads: int | None = None,
) -> bytes:
    """Compresses an array whose last two axes are rows and columns.

    It is lossless without a `step`, which is the distance between the levels that are kept, in
    standard deviations of the noise. A step needs the camera: `gain` in DN per electron, `offset`
    in DN and `read_noise` in electrons. `threads` defaults to one for each processor.
    """
    settings = Settings(step=step, gain=gain, offset=offset, read_noise=read_noise)
    return settings.to_frame(np.asarray(array), threads)


def decode(
    data: "ReadableBuffer", *, out: NDArray[Any] | None = None, threads: int | None = None
) -> NDArray[Any]:
    """Returns a frame's array, in the host's byte order. A damaged frame raises ValueError.

    `out` takes the samples, and a frame of another shape or type is then refused undecoded.
    """
    frame, array = np.frombuffer(memoryview(data), np.uint8), Array()
    check(library.b3d_frame_info(frame.ctypes, frame.size, array))
    shape, dtype = tuple(array.shape[: array.dimensions]), np.dtype(TYPES[array.type])
    if out is None:
        out = np.empty(shape, dtype)
    elif (out.shape, out.dtype) != (shape, dtype):
        raise ValueError(f"the frame holds {shape} {dtype}, not {out.shape} {out.dtype}")
    elif not out.flags.carray or np.may_share_memory(out, frame):
        raise ValueError("out must be writable, aligned, C-contiguous and apart from the frame")
    count = thread_count(threads)
    check(library.b3d_frame_decode(frame.ctypes, frame.size, out.ctypes, out.nbytes, count))
    return out
