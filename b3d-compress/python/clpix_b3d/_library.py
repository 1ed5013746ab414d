"""The declarations of b3d.h. ctypes releases the GIL during every call."""

import ctypes
import errno
import os
from ctypes import POINTER, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

MOST_DIMENSIONS = 32
ERROR_MEMORY, ERROR_SYSTEM = 2, 3


class Array(ctypes.Structure):
    _fields_ = (
        ("type", c_int),
        ("dimensions", c_int),
        ("shape", c_uint64 * MOST_DIMENSIONS),
        ("step", c_double),
        ("gain", c_double),
        ("offset", c_double),
        ("read_variance", c_double),
    )


def load(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(str(Path(__file__).with_name(name)), use_errno=True)


library = load("libb3d.so.0")
for _name, (_result, *_arguments) in {
    "version": (c_char_p,),
    "processors": (c_int,),
    "strerror": (c_char_p, c_int),
    "open": (c_int, POINTER(c_void_p), c_char_p, c_int),
    "close": (None, c_void_p),
    "size": (c_uint64, c_void_p),
    "read": (c_int, c_void_p, c_void_p, c_size_t, c_uint64, POINTER(c_size_t)),
    "frame_bound": (c_int, POINTER(Array), POINTER(c_size_t), POINTER(c_size_t)),
    "frame_encode": (c_int, POINTER(Array), c_void_p, c_void_p, c_size_t, POINTER(c_size_t), c_int),
    "frame_info": (c_int, c_void_p, c_size_t, POINTER(Array)),
    "frame_decode": (c_int, c_void_p, c_size_t, c_void_p, c_size_t, c_int),
}.items():
    _function = getattr(library, f"b3d_{_name}")
    _function.restype, _function.argtypes = _result, _arguments


def check(error: int, path: str | None = None, place: str = "") -> None:
    """Raises an error of libb3d: OSError if it concerns the file at `path`, or else ValueError."""
    if error == 0:
        return
    if error == ERROR_SYSTEM:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), path)
    text = library.b3d_strerror(error).decode() + place
    if error == ERROR_MEMORY:
        raise MemoryError(text)
    raise ValueError(text) if path is None else OSError(errno.EIO, text, path)


def thread_count(threads: int | None) -> int:
    if threads is not None and threads < 1:
        raise ValueError(f"threads is {threads}; give at least 1, or None for every processor")
    return threads or library.b3d_processors()
