"""clpix_b3d.open() behaves as the restored file does."""
# mypy: allow-untyped-decorators

import errno
import os
import pickle
import subprocess
from pathlib import Path

import clpix_b3d
import numpy as np
import pytest
import tifffile
from camera import LOSSY, assert_within_bound, photograph
from dask.delayed import delayed

STACK = photograph(10, 700, 900)


def compress(path: Path, *options: str) -> Path:
    subprocess.run(["b3d-compress", *options, path], check=True)
    return Path(f"{path}.b3d")


@pytest.fixture(name="archive", scope="module")
def make_archive(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("archive") / "stack.tif"
    tifffile.imwrite(path, STACK)
    return compress(path)


def test_seeks_and_reads_match_the_file(archive: Path) -> None:
    random = np.random.default_rng(3)
    with clpix_b3d.open(archive) as ours, archive.with_suffix("").open("rb") as plain:
        for _ in range(60):
            place = int(random.integers(ours.size + 9))
            whence = int(random.integers(3))
            offset = place - (0, ours.tell(), ours.size)[whence]
            assert ours.seek(offset, whence) == plain.seek(offset, whence)
            size = int(random.choice([0, 1, 5000, 5_000_000, -1]))
            assert ours.read(size) == plain.read(size)
            assert ours.tell() == plain.tell()
        with pytest.raises(OSError, match="Invalid"):
            ours.seek(-1)
    with pytest.raises(ValueError, match="closed"):
        ours.read(1)


def test_a_dropped_archive_is_closed(archive: Path) -> None:
    before = os.listdir("/proc/self/fd")
    clpix_b3d.open(archive).read(1)
    assert os.listdir("/proc/self/fd") == before


def test_other_processes_get_the_file_by_pickling(archive: Path) -> None:
    file = clpix_b3d.open(archive)
    pages = [delayed(tifffile.imread)(file, key=key) for key in (1, 8)]
    assert np.array_equal(delayed(np.stack)(pages).compute(scheduler="processes"), STACK[[1, 8]])
    file.seek(1234)
    assert pickle.loads(pickle.dumps(file)).read(99) == file.read(99)


def test_recoded_and_lossy_archives_keep_their_metadata(tmp_path: Path) -> None:
    path, stack = tmp_path / "x.ome.tif", STACK[:4, :200, :300].reshape(2, 2, 200, 300)
    tifffile.imwrite(path, stack, compression="zlib", metadata={"axes": "ZCYX", "PhysicalSizeX": 3})
    assert np.array_equal(tifffile.imread(clpix_b3d.open(compress(path, "--recode"))), stack)
    options = [f"--{name.replace('_', '-')}={value}" for name, value in LOSSY.items()]
    with tifffile.TiffFile(clpix_b3d.open(compress(path, "-f", *options))) as tiff:
        assert tiff.series[0].axes == "ZCYX"
        assert 'PhysicalSizeX="3' in str(tiff.ome_metadata)
        assert_within_bound(tiff.asarray(), stack)


def test_damage_raises_for_its_own_pages(archive: Path, tmp_path: Path) -> None:
    data = bytearray(archive.read_bytes())
    data[len(data) // 2] ^= 1
    (damaged := tmp_path / "damaged.b3d").write_bytes(data)
    assert np.array_equal(tifffile.imread(clpix_b3d.open(damaged), key=9), STACK[9])
    with pytest.raises(OSError, match="damaged") as raised:
        tifffile.imread(clpix_b3d.open(damaged))
    assert raised.value.errno == errno.EIO


def test_what_is_no_archive_is_refused(archive: Path) -> None:
    with pytest.raises(FileNotFoundError, match="absent"):
        clpix_b3d.open("absent")
    with pytest.raises(OSError, match="stack.tif"):
        clpix_b3d.open(archive.with_suffix(""))
