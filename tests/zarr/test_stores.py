"""Stores that zarr-python and ome-zarr-py write go through the tools, and are read by them again.

`sr-upscale --scale 1` changes no sample, so it serves to copy. TIFF tells a fault in reading from
the same fault in writing.
"""
# mypy: allow-untyped-decorators

import subprocess
from pathlib import Path
from typing import Any

import numcodecs
import numpy as np
import pytest
import tifffile
import zarr
from ome_zarr import writer
from ome_zarr.format import FormatV04, FormatV05
from ome_zarr.io import parse_url
from ome_zarr.reader import Reader
from ome_zarr_models import open_ome_zarr
from zarr import codecs

FORMATS = {2: FormatV04(), 3: FormatV05()}
SIZES = {"t": 2, "c": 2, "z": 3, "y": 45, "x": 52}
CHUNKS = {"t": 1, "c": 2, "z": 2, "y": 16, "x": 24}
SCALES = {"t": 5.0, "c": 1.0, "z": 0.3, "y": 0.2, "x": 0.1}
UNITS = {"t": "second", "z": "micrometer", "y": "micrometer", "x": "micrometer"}
TYPES = {"t": "time", "c": "channel"}
CHANNELS = [
    {"label": label, "color": colour, "window": {"min": 0, "max": 255, "start": 5, "end": 200}}
    for label, colour in [('GFP <"é">', "00FF00"), ("DAPI", "0000FF")]
]


@pytest.fixture(autouse=True)
def own_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def run(command: str) -> None:
    subprocess.run(command.split(), check=True, timeout=120)


def picture(axes: str, dtype: str = "u2", seed: int = 1) -> Any:
    noise = np.random.default_rng(seed).normal(0, 6, [SIZES[axis] for axis in axes])
    place = np.indices(noise.shape).sum(axis=0)
    return (120 + 60 * np.sin(place / 6) + noise).astype(dtype)


def describe(axes: str) -> list[dict[str, str]]:
    return [
        {"name": axis, "type": TYPES.get(axis, "space")}
        | ({"unit": UNITS[axis]} if axis in UNITS else {})
        for axis in axes
    ]


def ome_of(group: Any) -> Any:
    return group.attrs.get("ome", group.attrs)


def new_group(path: str, version: Any, ome: dict[str, Any]) -> Any:
    attributes = ome if version == 2 else {"ome": {"version": "0.5", **ome}}
    return zarr.create_group(path, zarr_format=version, attributes=attributes)


def save_with_zarr(path: str, version: int, axes: str, data: Any, **options: Any) -> Any:
    scale = {"type": "scale", "scale": [SCALES[axis] for axis in axes]}
    multiscale = {
        "axes": describe(axes),
        "datasets": [{"path": "0", "coordinateTransformations": [scale]}],
    } | ({"version": "0.4"} if version == 2 else {})
    array = new_group(path, version, {"multiscales": [multiscale]}).create_array(
        "0",
        shape=data.shape,
        dtype=data.dtype,
        chunks=[CHUNKS[axis] for axis in axes],
        dimension_names=list(axes) if version == 3 else None,
        **options,
    )
    array[:] = data
    return array


def save_with_ome_zarr(group: Any, version: int, axes: str, data: Any, **options: Any) -> None:
    (writer.write_labels if "name" in options else writer.write_image)(
        data,
        group,
        fmt=FORMATS[version],
        axes=list(axes),
        scale={axis: SCALES[axis] for axis in axes},
        axes_units={axis: UNITS[axis] for axis in axes if axis in UNITS},
        scale_factors=[{axis: 2 if axis in "yx" else 1 for axis in axes}],
        **options,
    )


def levels(path: str) -> list[Any]:
    """The arrays of an image, once it has passed as valid."""
    group = zarr.open_group(path, mode="r")
    open_ome_zarr(group)
    return [group[level["path"]] for level in ome_of(group)["multiscales"][0]["datasets"]]


def read_with_ome_zarr(path: str) -> Any:
    location = parse_url(path)
    assert location
    return next(iter(Reader(location)()))


def in_order(data: Any, axes: str, wanted: str) -> Any:
    return data.transpose([axes.index(axis) for axis in wanted])


def assert_tiff_holds(path: str, data: Any, axes: str) -> None:
    with tifffile.TiffFile(path) as tiff:
        series = tiff.series[0]
        np.testing.assert_array_equal(in_order(series.asarray(), series.axes.lower(), axes), data)


def shards(location: Any, *inner: Any) -> dict[str, Any]:
    codec = codecs.ShardingCodec(chunk_shape=(1, 8, 12), codecs=inner, index_location=location)
    return {"serializer": codec, "compressors": None}


NESTED = {"chunk_key_encoding": {"name": "v2", "separator": "/"}}
DOTTED = {"chunk_key_encoding": {"name": "default", "separator": "."}}
BIG = codecs.BytesCodec(endian="big")
TURNED = codecs.TransposeCodec(order=(2, 0, 1))
LAYOUTS: list[tuple[int, str, str, dict[str, Any]]] = [
    (2, "tczyx", "u2", {"compressors": numcodecs.Blosc("lz4"), **NESTED}),
    (2, "yx", "u1", {"compressors": numcodecs.Blosc("zstd", 3, shuffle=2)}),
    (2, "czyx", ">u2", {"compressors": numcodecs.Zstd(3), "order": "F"}),
    (2, "tyx", "f4", {"compressors": numcodecs.GZip(2), "fill_value": np.nan}),
    (2, "xyz", "i2", {"compressors": numcodecs.Zlib(1), "fill_value": -3}),
    (2, "cyx", "u2", {"compressors": None}),
    (3, "tczyx", "u2", {"shards": (2, 2, 4, 32, 48), "fill_value": 7}),
    (3, "zyx", "u2", shards("start", TURNED, BIG, codecs.BloscCodec(cname="lz4"))),
    (3, "zxy", "f4", {"compressors": [codecs.GzipCodec(), codecs.Crc32cCodec()], **DOTTED}),
    (3, "zyx", "u2", {"filters": [TURNED], "serializer": BIG, "compressors": None, **NESTED}),
    (3, "tcyx", "u1", {"compressors": codecs.ZstdCodec(level=5, checksum=True)}),
]


@pytest.mark.parametrize(("version", "axes", "dtype", "options"), LAYOUTS)
def test_samples_and_layout_survive(
    version: int, axes: str, dtype: str, options: dict[str, Any]
) -> None:
    data = picture(axes, dtype)
    data[tuple(slice(CHUNKS[axis]) for axis in axes)] = options.get("fill_value", 0)
    given = save_with_zarr("in.zarr", version, axes, data, **options)
    run("sr-upscale --scale 1 in.zarr -o out.ome.tif")
    assert_tiff_holds("out.ome.tif", data, axes)
    run("sr-upscale --scale 1 in.zarr -o out.ome.zarr")
    made = levels("out.ome.zarr")[0]
    np.testing.assert_array_equal(made[:], data)
    wanted, got = given.metadata.to_dict(), made.metadata.to_dict()
    np.testing.assert_equal(got, wanted)


@pytest.mark.parametrize("version", FORMATS)
def test_enlarging_keeps_channels_pyramid_and_labels(version: int) -> None:
    axes = "czyx"
    labels = picture("zyx", "i8") // 40 * (2**40 + 1)
    save_with_ome_zarr("in.zarr", version, axes, picture(axes), omero={"channels": CHANNELS})
    save_with_ome_zarr("in.zarr", version, "zyx", labels, name="cells", scaler=None)
    run("sr-upscale --preset fast in.zarr -o out.ome.zarr")
    run("sr-upscale --preset fast in.zarr -o out.ome.tif")

    image = read_with_ome_zarr("out.ome.zarr")
    full, half = (level.compute() for level in image.data[:2])
    assert full.shape == (2, 3, 90, 104)
    assert_tiff_holds("out.ome.tif", full, axes)
    assert abs(half - full.reshape(2, 3, 45, 2, 52, 2).mean(axis=(3, 5))).max() <= 0.5
    assert image.metadata["axes"] == describe(axes)
    assert image.metadata["channel_names"] == [channel["label"] for channel in CHANNELS]
    assert image.metadata["contrast_limits"] == [[5, 200], [5, 200]]
    assert image.metadata["coordinateTransformations"][0][0]["scale"] == [1, 0.3, 0.1, 0.05]

    cells = levels("out.ome.zarr/labels/cells")
    assert len(cells) == len(levels("out.ome.zarr"))
    np.testing.assert_array_equal(cells[0][:], labels.repeat(2, axis=1).repeat(2, axis=2))
    np.testing.assert_array_equal(cells[1][:], labels)

    pixels = tifffile.xml2dict(str(tifffile.tiffcomment("out.ome.tif")))["OME"]["Image"]["Pixels"]
    assert [pixels[f"PhysicalSize{axis}"] for axis in "XYZ"] == pytest.approx([0.05, 0.1, 0.3])
    assert [channel["Name"] for channel in pixels["Channel"]] == image.metadata["channel_names"]
    assert [channel["Color"] for channel in pixels["Channel"]] == [0x00FF00FF, 0x0000FFFF]


def test_a_store_is_denoised_like_its_tiff() -> None:
    axes = "czyx"
    channels = {"Name": ["a", "b"], "Color": [-16711681, 16711935]}
    metadata: dict[str, Any] = {"axes": axes.upper(), "Channel": channels}
    metadata |= {f"PhysicalSize{axis.upper()}": SCALES[axis] for axis in "zyx"}
    tifffile.imwrite("in.ome.tif", picture(axes), photometric="minisblack", metadata=metadata)
    save_with_zarr("in.zarr", 3, axes, picture(axes), shards=(2, 4, 32, 48))
    for source, result in [("in.ome.tif", "a.ome.zarr"), ("in.zarr", "b.ome.tif")]:
        run(f"bm3d-denoise --sigma 6 --preset fast {source} -o {result}")
    made = levels("a.ome.zarr")[0][:]
    assert 3 < np.std(made.astype(float) - picture(axes)) < 7
    assert_tiff_holds("b.ome.tif", made, axes)
    image = read_with_ome_zarr("a.ome.zarr")
    assert image.metadata["axes"] == describe(axes)
    assert image.metadata["channel_names"] == ["a", "b"]
    assert [colours[1] for colours in image.metadata["colormap"]] == [[1, 0, 1], [0, 1, 0]]
    assert image.metadata["contrast_limits"] == [[c[1].min(), c[1].max()] for c in made]
    assert image.metadata["coordinateTransformations"][0][0]["scale"] == [1, 0.3, 0.2, 0.1]


@pytest.mark.parametrize("byte_order", ["<", ">"])
def test_imagej_s_display_settings_carry_over(byte_order: Any) -> None:
    ramp = np.arange(256, dtype="u1")
    tables = [np.stack([ramp * 0, ramp, ramp]), np.stack([ramp, ramp // 2, ramp * 0])]
    metadata = {"axes": "TCYX", "Info": "text", "LUTs": tables, "Ranges": (1.0, 90.0, 7.0, 300.0)}
    tifffile.imwrite(
        "in.tif", picture("tcyx"), imagej=True, byteorder=byte_order, metadata=metadata
    )
    run("sr-upscale --scale 1 in.tif -o out.ome.zarr")
    np.testing.assert_array_equal(levels("out.ome.zarr")[0][:], picture("tcyx"))
    shown = ome_of(zarr.open_group("out.ome.zarr", mode="r"))["omero"]["channels"]
    assert [(c["color"], c["window"]["start"], c["window"]["end"]) for c in shown] == [
        ("00FFFF", 1, 90),
        ("FF7F00", 7, 300),
    ]


def test_each_series_of_a_tiff_becomes_an_image() -> None:
    photo = np.random.default_rng(1).integers(0, 256, (530, 601, 3), "u1")
    with tifffile.TiffWriter("in.ome.tif") as tiff:
        tiff.write(photo, photometric="rgb")
        tiff.write(picture("zyx"), photometric="minisblack", metadata={"axes": "ZYX"})
    run("sr-upscale --scale 1 in.ome.tif -o out.ome.zarr")
    made = levels("out.ome.zarr/0")
    assert [level.shape for level in made] == [(3, 530, 601), (3, 265, 301), (3, 133, 151)]
    np.testing.assert_array_equal(made[0][:], in_order(photo, "yxc", "cyx"))
    np.testing.assert_array_equal(levels("out.ome.zarr/1")[0][:], picture("zyx"))


@pytest.mark.parametrize("version", FORMATS)
def test_a_plate_is_done_image_by_image(version: Any) -> None:
    wells, form = ["A/1", "B/2"], FORMATS[version]
    plate = zarr.create_group("in.zarr", zarr_format=version)
    writer.write_plate_metadata(plate, ["A", "B"], ["1", "2"], list(wells), fmt=form)
    images: dict[str, Any] = {}
    for well in wells:
        writer.write_well_metadata(plate.require_group(well), ["0", "1"], fmt=form)
        for path in f"{well}/0", f"{well}/1":
            images[path] = picture("cyx", seed=len(images))
            save_with_ome_zarr(plate.require_group(path), version, "cyx", images[path])
    run("sr-upscale --scale 1 in.zarr -o out.ome.zarr")
    made = zarr.open_group("out.ome.zarr", mode="r")
    assert ome_of(made)["plate"] == ome_of(zarr.open_group("in.zarr", mode="r"))["plate"]
    for path, data in images.items():
        np.testing.assert_array_equal(levels(f"out.ome.zarr/{path}")[0][:], data)
    stitched = read_with_ome_zarr("out.ome.zarr").data[0].compute()
    np.testing.assert_array_equal(stitched[:, 45:, 52:], images["B/2/0"])


@pytest.mark.parametrize("version", FORMATS)
def test_a_collection_is_done_image_by_image(version: int) -> None:
    new_group("in.zarr", version, {"bioformats2raw.layout": 3})
    new_group("in.zarr/OME", version, {"series": ["0", "1"]})
    for path, axes in enumerate(["tczyx", "yx"]):
        save_with_zarr(f"in.zarr/{path}", version, axes, picture(axes))
    run("sr-upscale --scale 1 in.zarr -o out.ome.zarr")
    made = zarr.open_group("out.ome.zarr", mode="r")
    assert ome_of(made)["bioformats2raw.layout"] == 3
    assert ome_of(made["OME"])["series"] == ["0", "1"]
    for path, axes in enumerate(["tczyx", "yx"]):
        np.testing.assert_array_equal(levels(f"out.ome.zarr/{path}")[0][:], picture(axes))
