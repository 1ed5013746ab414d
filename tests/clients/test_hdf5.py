"""The HDF5 filter, under h5py and under the system's HDF5, which is another library."""
# mypy: allow-untyped-decorators

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pytest
from camera import LOSSY, assert_rewriting_loses_nothing, assert_within_bound, photograph
from clpix_b3d import HDF5_FILTER_ID, hdf5_filter

IMAGE = photograph(5, 50, 70)
CHUNKS = (4, 32, 32)
OTHER_TYPES = ["i8", "c8", "?", "S4", "u2,u2"]


@pytest.fixture(name="file")
def open_file(tmp_path: Path) -> Iterator[Any]:
    """Without a cache of chunks, every access goes through the filter."""
    with h5py.File(tmp_path / "file.h5", "w", rdcc_nbytes=0) as file:
        yield file


def with_plugin(*command: object) -> None:
    plugins = {"HDF5_PLUGIN_PATH": os.environ["CLPIX_BUILD"] + "/hdf5"}
    subprocess.run(list(map(str, command)), env=os.environ | plugins, check=True)


def is_filtered(dataset: Any) -> bool:
    has_filter = dataset.id.get_create_plist().get_nfilters() > 0
    return bool(has_filter and dataset.id.get_chunk_info(0).filter_mask == 0)


@pytest.mark.parametrize(
    "dtype", ["u1", "i1", "<u2", ">u2", ">i2", "<i4", ">u4", "f2", "<f4", ">f8"]
)
@pytest.mark.parametrize("chunks", [CHUNKS, (5, 1, 70), (1, 1, 1)])
def test_lossless(file: Any, dtype: str, chunks: tuple[int, ...]) -> None:
    image = IMAGE[:, : 9 * chunks[1], : 2 * chunks[2]].astype(dtype)
    dataset = file.create_dataset("x", data=image, chunks=chunks, **hdf5_filter())
    assert is_filtered(dataset) and np.array_equal(dataset[...], image)


@pytest.mark.parametrize("dtype", ["<u2", ">u2"])
def test_rewritten_chunks_do_not_drift(file: Any, dtype: str) -> None:
    options = hdf5_filter(**LOSSY) | {"chunks": CHUNKS, "fillvalue": 1234, "fletcher32": True}
    assert_rewriting_loses_nothing(file.create_dataset("x", IMAGE.shape, dtype, **options), IMAGE)


@pytest.mark.parametrize("dtype", [*OTHER_TYPES, "f4", "i4"])
def test_other_types_lose_nothing(file: Any, dtype: str) -> None:
    dataset = file.create_dataset("x", data=IMAGE.astype(dtype), **hdf5_filter(**LOSSY))
    assert is_filtered(dataset) == (dtype not in OTHER_TYPES)
    assert np.array_equal(dataset[...], IMAGE.astype(dtype))


def test_refusals(file: Any) -> None:
    with pytest.raises(Exception, match="such as shuffle"):
        file.create_dataset("x", data=IMAGE, shuffle=True, **hdf5_filter(**LOSSY))
    with pytest.raises(Exception, match="four in thousandths"):
        file.create_dataset("x", data=IMAGE, compression=HDF5_FILTER_ID, compression_opts=(1000,))
    mandatory = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    mandatory.set_chunk((4,))
    mandatory.set_filter(HDF5_FILTER_ID, h5py.h5z.FLAG_MANDATORY)
    with pytest.raises(Exception, match="codes only integers"):
        h5py.h5d.create(file.id, b"x", h5py.h5t.STD_I64LE, h5py.h5s.create_simple((8,)), mandatory)


def test_a_damaged_chunk_is_an_error(file: Any) -> None:
    dataset = file.create_dataset("x", data=IMAGE, chunks=CHUNKS, **hdf5_filter())
    frame = dataset.id.read_direct_chunk((0, 0, 0))[1]
    dataset.id.write_direct_chunk((0, 0, 0), frame[:-9])
    with pytest.raises(OSError, match="filter returned failure"):
        dataset[0]
    assert np.array_equal(dataset[4], IMAGE[4])


def test_h5repack_and_h5dump_agree_with_h5py(tmp_path: Path) -> None:
    plain, packed, again, dump = (tmp_path / name for name in ("a.h5", "b.h5", "c.h5", "dump"))
    with h5py.File(plain, "w") as file:
        file.create_dataset("x", data=IMAGE, shuffle=True, compression="gzip")
        file["text"] = ["of any", "length"] * 999
        for dtype in OTHER_TYPES:
            file[dtype] = IMAGE.astype(dtype)
    with_plugin("h5repack", "-f", "UD=46032,0,4,2000,2000,100000,1500", plain, packed)
    with_plugin("h5repack", "-l", "x:CHUNK=2x40x40", packed, again)
    with_plugin("h5dump", "-d", "x", "-b", "LE", "-o", dump, again)
    restored = np.fromfile(dump, "<u2").reshape(IMAGE.shape)
    assert_within_bound(restored, IMAGE)
    hdf5_filter()
    with h5py.File(packed) as ours, h5py.File(plain) as theirs:
        assert is_filtered(ours["x"]) and np.array_equal(ours["x"], restored)
        for name in "text", *OTHER_TYPES:
            assert np.array_equal(ours[name], theirs[name])
    copy = "import h5py, sys; f = h5py.File(sys.argv[1], 'a'); f['x'][0] = f['x'][1]; f.close()"
    with_plugin(sys.executable, "-c", copy, packed)
    with h5py.File(packed) as ours:
        assert np.array_equal(ours["x"][0], restored[1])
