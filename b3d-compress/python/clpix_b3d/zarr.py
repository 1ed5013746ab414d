"""The array-to-bytes codec of Zarr 3. Each chunk is one frame."""

import asyncio
from dataclasses import dataclass
from typing import Any

import numpy as np
from zarr.abc.codec import ArrayBytesCodec
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer, NDBuffer

from ._frame import Settings, decode


@dataclass(frozen=True, kw_only=True)
class B3D(Settings, ArrayBytesCodec):  # type: ignore[misc, unused-ignore]
    """A `serializer` for zarr.create_array(). The arguments are those of clpix_b3d.encode()."""

    is_fixed_size = False

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "B3D":
        return cls(**data.get("configuration", {}))

    def to_dict(self) -> dict[str, Any]:
        return {"name": "clpix.b3d", "configuration": self.given()}

    def evolve_from_array_spec(self, array_spec: ArraySpec) -> "B3D":
        self.type_number(array_spec.dtype.to_native_dtype())
        return self

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError("a frame's size depends on its samples")

    # Zarr runs chunks side by side, so each takes one thread.
    async def _encode_single(self, chunk_data: NDBuffer, chunk_spec: ArraySpec) -> Buffer:
        # A filter such as Delta hands on a flat array that no longer holds pixels.
        if self.step and chunk_data.shape != chunk_spec.shape:
            raise ValueError("a step needs the samples as they are; use no filters")
        samples = chunk_data.as_numpy_array().reshape(chunk_spec.shape or 1)
        samples = samples.astype(chunk_spec.dtype.to_native_dtype(), copy=False)
        frame = await asyncio.to_thread(self.to_frame, samples, 1)
        return chunk_spec.prototype.buffer.from_bytes(frame)

    async def _decode_single(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> NDBuffer:
        out = np.empty(chunk_spec.shape, chunk_spec.dtype.to_native_dtype().newbyteorder("="))
        frame = chunk_data.as_numpy_array().data
        await asyncio.to_thread(decode, frame, out=np.atleast_1d(out), threads=1)
        return chunk_spec.prototype.nd_buffer.from_numpy_array(out)
