"""The two codecs, under Zarr itself."""
# mypy: allow-untyped-decorators

from pathlib import Path
from typing import Any

import numpy as np
import pytest
import zarr
from camera import LOSSY, assert_rewriting_loses_nothing, assert_within_bound, photograph
from clpix_b3d.numcodecs import B3D as Compressor
from clpix_b3d.zarr import B3D
from numcodecs import Shuffle

IMAGE = photograph(5, 50, 70)
LAYOUTS = ["3", "3 sharded", "3 transposed", "3 big-endian", "2", "2 Fortran", "2 big-endian"]


def create(path: Path, layout: str, settings: dict[str, Any], dtype: str = "u2") -> Any:
    """The array is opened again, so that its codec comes from the stored metadata."""
    is_big = "big-endian" in layout
    options: dict[str, Any] = {"serializer": B3D(**settings), "compressors": None}
    if layout[0] == "2":
        options = {"zarr_format": 2, "compressors": Compressor(**settings, big_endian=is_big)}
    if "sharded" in layout:
        options["shards"] = (4, 64, 64)
    if "transposed" in layout:
        options["filters"] = [{"name": "transpose", "configuration": {"order": (1, 2, 0)}}]
    if "Fortran" in layout:
        options["order"] = "F"
    dtype = ">" + dtype if is_big else dtype
    zarr.create_array(path, shape=IMAGE.shape, chunks=(4, 32, 32), dtype=dtype, **options)
    return zarr.open_array(path, mode="r+")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_lossless_and_lossy(tmp_path: Path, layout: str) -> None:
    exact, lossy = create(tmp_path / "a", layout, {}), create(tmp_path / "b", layout, LOSSY)
    exact[...] = lossy[...] = IMAGE
    assert np.array_equal(exact[...], IMAGE)
    assert_within_bound(lossy[...], IMAGE)


@pytest.mark.parametrize("layout", ["3", "2"])
def test_rewritten_chunks_do_not_drift(tmp_path: Path, layout: str) -> None:
    assert_rewriting_loses_nothing(create(tmp_path, layout, LOSSY), IMAGE)


@pytest.mark.parametrize("layout", ["3", "3 sharded"])
def test_a_type_is_refused_when_the_array_is_made(tmp_path: Path, layout: str) -> None:
    with pytest.raises(TypeError, match="cannot code int64"):
        create(tmp_path, layout, {}, "i8")


@pytest.mark.filterwarnings("ignore:Numcodecs codecs")
def test_a_filter_may_come_first_only_without_a_step() -> None:
    delta = {"name": "numcodecs.delta", "configuration": {"dtype": "u2"}}
    options: dict[str, Any] = {"data": IMAGE, "filters": [delta]}
    assert np.array_equal(zarr.create_array({}, serializer=B3D(), **options)[...], IMAGE)
    with pytest.raises(ValueError, match="use no filters"):
        zarr.create_array({}, serializer=B3D(**LOSSY), **options)


def test_a_chunk_of_another_array_is_refused(tmp_path: Path) -> None:
    array = create(tmp_path, "3", {})
    array[...] = IMAGE
    (tmp_path / "c/0/0/0").write_bytes(Compressor().encode(IMAGE))
    with pytest.raises(ValueError, match="the frame holds"):
        array[...]


def test_the_compressor_refuses_what_it_would_get_wrong() -> None:
    with pytest.raises(ValueError, match="use no filters"):
        Compressor(**LOSSY).encode(Shuffle(2).encode(IMAGE))
    with pytest.raises(TypeError, match="big_endian=True"):
        Compressor().encode(IMAGE.astype(">u2"))
    assert Compressor().decode(Compressor().encode(b"plain"), bytearray(5)).tobytes() == b"plain"
