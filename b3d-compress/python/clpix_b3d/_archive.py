"""An archive as the file that it restores to."""

import ctypes
import errno
import io
import operator
import os
import weakref
from typing import TYPE_CHECKING, Any

from ._library import check, library, thread_count

if TYPE_CHECKING:
    from _typeshed import StrOrBytesPath, WriteableBuffer

    RawFile = io.FileIO  # which type checkers know as a BinaryIO
else:
    RawFile = io.RawIOBase


class Handle(ctypes.c_void_p):
    """An open struct b3d_file. It is closed with its last reference, so never during a read."""


class Archive(RawFile):
    """A seekable binary file. A read that meets a damaged chunk raises OSError.

    Like any file it has one position, so give each thread its own. Pickling it passes on its path
    and its position.
    """

    mode = "rb"

    def __init__(self, path: "StrOrBytesPath", threads: int | None = None) -> None:
        self.path = os.path.join(os.getcwd(), os.fsdecode(path))
        if "\0" in self.path:
            raise ValueError("embedded null byte")
        # Readers tell some formats by their names.
        self.name = self.path.removesuffix(".b3d")
        self._threads, self._position = threads, 0
        handle = Handle()
        error = library.b3d_open(handle, os.fsencode(self.path), thread_count(threads))
        check(error, self.path)
        weakref.finalize(handle, library.b3d_close, handle.value).atexit = False
        self._handle: Handle | None = handle
        self.size: int = library.b3d_size(handle)

    def _open_handle(self) -> Handle:
        if (handle := self._handle) is None:
            raise ValueError("I/O operation on closed file")
        return handle

    def close(self) -> None:
        self._handle = None
        super().close()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def write(self, data: object, /) -> int:
        raise io.UnsupportedOperation("an archive is read-only")

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._open_handle()
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self.size}
        if whence not in origins or not 0 <= origins[whence] + operator.index(offset) < 1 << 63:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL), self.path)
        self._position = origins[whence] + operator.index(offset)
        return self._position

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        handle, count = self._open_handle(), ctypes.c_size_t()
        size = memoryview(buffer).nbytes
        if size == 0:
            return 0
        start = ctypes.byref(ctypes.c_char.from_buffer(buffer))
        # Readers take a short count for the file's end, and some fill in zeros, so damage raises.
        error = library.b3d_read(handle, start, size, self._position, count)
        check(error, self.path, f" (at byte {self._position + count.value} of the restored file)")
        self._position += count.value
        return count.value

    def read(self, size: int | None = -1, /) -> bytes:
        self._open_handle()
        left = max(self.size - self._position, 0)
        return super().read(left if size is None or size < 0 else min(size, left)) or b""

    def readall(self) -> bytes:
        return self.read()

    def __reduce__(self) -> tuple[Any, ...]:
        return Archive, (self.path, self._threads), {"_position": self.tell()}

    def __repr__(self) -> str:
        return f"<clpix_b3d.Archive {self.path!r}>"


def open(path: "StrOrBytesPath", *, threads: int | None = None) -> Archive:
    """Opens an archive as the file that it restores to. A read decodes only the chunks it needs.

    `threads` is the most that one read uses; the default is one for each processor.
    """
    return Archive(path, threads)
