"""Read .b3d archives as the files that they restore to, and compress arrays in memory.

The codecs for Zarr are clpix_b3d.zarr.B3D and clpix_b3d.numcodecs.B3D.
"""

from ._archive import Archive, open
from ._frame import decode, encode
from ._hdf5 import HDF5_FILTER_ID, hdf5_filter
from ._library import library

__all__ = ["HDF5_FILTER_ID", "Archive", "decode", "encode", "hdf5_filter", "open"]
__version__: str = library.b3d_version().decode()
