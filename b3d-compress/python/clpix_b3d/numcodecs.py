"""The codec of numcodecs, and so of Zarr 2. Each chunk is one frame."""

from typing import Any

import numpy as np
from numcodecs.abc import Codec
from numcodecs.compat import ensure_contiguous_ndarray, ensure_ndarray, ndarray_copy

from ._frame import Settings, decode


class B3D(Codec):  # type: ignore[misc, unused-ignore]
    """A compressor. The arguments are those of clpix_b3d.encode(), and the samples' byte order.

    As for any codec, decoding gives the buffer's memory: an array in Fortran order comes back
    transposed.
    """

    codec_id = "clpix.b3d"

    def __init__(
        self,
        *,
        step: float | None = None,
        gain: float | None = None,
        offset: float | None = None,
        read_noise: float | None = None,
        big_endian: bool = False,
    ) -> None:
        self._settings = Settings(step=step, gain=gain, offset=offset, read_noise=read_noise)
        self._order = ">" if big_endian else "<"

    def get_config(self) -> dict[str, Any]:
        order = {"big_endian": True} if self._order == ">" else {}
        return {"id": self.codec_id, **self._settings.given(), **order}

    def __repr__(self) -> str:
        given = (f"{name}={value}" for name, value in self.get_config().items() if name != "id")
        return f"B3D({', '.join(given)})"

    def encode(self, buf: Any) -> bytes:
        samples = np.atleast_1d(ensure_ndarray(buf))
        # A filter, such as Shuffle or Delta, hands on a flat buffer that no longer holds pixels.
        if self._settings.step and samples.ndim < 2:
            raise ValueError("a step needs an array with rows and columns; use no filters")
        self._settings.type_number(samples.dtype)
        if samples.dtype.str[0] not in ("|", self._order):
            wanted = self._order == "<"
            raise TypeError(f"the samples are {samples.dtype.str}; give big_endian={wanted}")
        is_fortran = samples.flags.f_contiguous and not samples.flags.c_contiguous
        return self._settings.to_frame(samples.T if is_fortran else samples, 1)

    def decode(self, buf: Any, out: Any = None) -> Any:
        samples = decode(ensure_contiguous_ndarray(buf), threads=1)
        ordered = samples.astype(samples.dtype.str.replace("<", self._order), copy=False)
        return ndarray_copy(ordered, out)
