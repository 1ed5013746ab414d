"""clpix_b3d.encode() and decode()."""
# mypy: allow-untyped-decorators

import sys
import threading
from typing import Any

import numpy as np
import pytest
from camera import LOSSY, Array, assert_within_bound, photograph
from clpix_b3d import decode, encode

IMAGE = photograph(6, 50, 70)
UNALIGNED = np.frombuffer(b"." + IMAGE.tobytes(), np.uint16, offset=1).reshape(IMAGE.shape)


@pytest.mark.parametrize(
    "dtype", ["u1", "i1", "<u2", ">u2", ">i2", "<u4", ">i4", "f2", ">f4", "f8"]
)
@pytest.mark.parametrize("shape", [(1,), (1, 1), (0, 5), (3, 0, 2), (257, 3), (2, 1, 3, 33, 259)])
def test_every_bit_comes_back(dtype: str, shape: tuple[int, ...]) -> None:
    noise = np.random.default_rng(4).bytes(int(np.prod(shape)) * np.dtype(dtype).itemsize)
    array = np.frombuffer(noise, dtype).reshape(shape)
    restored = decode(encode(array))
    assert restored.shape == shape and restored.dtype == array.dtype.newbyteorder("=")
    assert restored.astype(dtype).tobytes() == noise


@pytest.mark.parametrize(
    "view",
    [IMAGE.T, IMAGE[::-1, 1::2, ::3], np.broadcast_to(IMAGE[0, 0], (9, 70)), UNALIGNED],
)
def test_the_layout_in_memory_does_not_matter(view: Array) -> None:
    assert encode(view) == encode(view.copy()) == encode(view.astype(">u2"))
    assert np.array_equal(decode(encode(view)), view)
    assert_within_bound(decode(encode(view, **LOSSY)), view)


@pytest.mark.parametrize(
    ("array", "options", "error", "text"),
    [
        (IMAGE.astype("i8"), {}, TypeError, "cannot code int64"),
        (IMAGE > 9, {}, TypeError, "cannot code bool"),
        (np.array([["a"]], object), {}, TypeError, "cannot code object"),
        (IMAGE.astype("f4"), LOSSY, TypeError, "a step needs integers"),
        (IMAGE[0, 0, 0], {}, ValueError, "0 dimensions"),
        (IMAGE, {"step": 1}, ValueError, "needs the camera"),
        (IMAGE, {"gain": 1}, ValueError, "add a step"),
        (IMAGE, LOSSY | {"step": -1}, ValueError, "0.01 to 16"),
        (IMAGE, LOSSY | {"gain": 0}, ValueError, "above 0"),
        (IMAGE, LOSSY | {"offset": np.nan}, ValueError, "finite"),
        (IMAGE, {"threads": 0}, ValueError, "at least 1"),
    ],
)
def test_refusals(array: Array, options: dict[str, Any], error: type[Exception], text: str) -> None:
    with pytest.raises(error, match=text):
        encode(array, **options)


def test_a_bad_frame_or_output_is_refused() -> None:
    frame = encode(IMAGE)
    flipped = bytearray(frame)
    flipped[len(frame) // 2] ^= 4
    for bad in b"", frame[:-1], frame[1:], bytes(flipped):
        with pytest.raises(ValueError):
            decode(bad)
    for out in IMAGE[1:].copy(), IMAGE.astype("i2"), np.empty_like(IMAGE, order="F"), UNALIGNED:
        with pytest.raises(ValueError, match="the frame holds|out must"):
            decode(frame, out=out)


def test_other_threads_run_during_a_call() -> None:
    """This thread is never made to give way, so it can see the call unfinished only in the call."""
    frame, interval = encode(np.zeros((64, 1024, 1024), np.uint8) + 7), sys.getswitchinterval()
    out = np.zeros((64, 1024, 1024), np.uint8)
    thread = threading.Thread(target=decode, args=[frame], kwargs={"out": out, "threads": 1})
    samples, saw_half = out.data, False
    sys.setswitchinterval(1000)
    thread.start()
    while thread.is_alive() and not saw_half:
        saw_half = samples[0, 0, 0] == 7 and samples[63, 1023, 1023] == 0
        thread.join(1e-4)
    thread.join()
    sys.setswitchinterval(interval)
    assert saw_half
