"""The HDF5 filter, for the HDF5 library that h5py has loaded."""

import ctypes
import math
from typing import Any

from ._frame import Settings
from ._library import load

HDF5_FILTER_ID = 46032


def hdf5_filter(
    *,
    step: float | None = None,
    gain: float | None = None,
    offset: float | None = None,
    read_noise: float | None = None,
) -> dict[str, Any]:
    """Registers the filter with h5py, and returns the keywords for create_dataset().

    The arguments are those of encode(). To read a dataset, call it once with none.
    """
    import h5py

    settings = Settings(step=step, gain=gain, offset=offset, read_noise=read_noise)
    values = []
    # The filter takes thousandths. Each is rounded towards less noise, so that the bound holds.
    for name, value in settings.given().items() if step else ():
        thousandths = (math.ceil if name == "offset" else math.floor)(round(value * 1000, 9))
        if abs(thousandths) >= 1 << 31 or (name == "gain" and thousandths == 0):
            raise ValueError(f"{name} is {value}, which the filter cannot hold in thousandths")
        values.append(thousandths % (1 << 32))
    describe = load("libh5b3d.so").H5PLget_plugin_info
    describe.restype = ctypes.c_void_p
    h5py.h5z.register_filter(describe())
    return {"compression": HDF5_FILTER_ID, "compression_opts": tuple(values)}
