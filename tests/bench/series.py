"""The time of a series of files, beside that of the same pages in one stack."""

import numpy as np
import tifffile
from harness import fastest, scratch, table

CASES = ((32, 512, None), (32, 512, "zlib"), (2000, 64, None))


def report() -> str:
    rows = []
    for count, side, compression in CASES:
        y, x = np.mgrid[:side, :side]
        photons = 30 + 20 * np.sin(x / 9) * np.cos(y / 13)
        frames = 100 + 2 * np.random.default_rng(1).poisson(photons, (count, side, side))
        frames = frames.astype(np.uint16)
        with scratch() as folder:
            (folder / "in").mkdir()
            tifffile.imwrite(folder / "stack.tif", frames, compression=compression)
            for index, frame in enumerate(frames):
                tifffile.imwrite(folder / "in" / f"t{index}.tif", frame, compression=compression)
            stack, series = (
                fastest(2, "bm3d-denoise", "--temporal", 2, *arguments, "-O", folder / "out")
                for arguments in ([folder / "stack.tif"], ["--series", folder / "in"])
            )
        name = f"{count} of {side}x{side}, {compression or 'uncompressed'}"
        rows.append([name, f"{stack.seconds:.2f}", f"{series.seconds:.2f}"])
    return table(["frames", "one stack, s", "--series, s"], rows)


if __name__ == "__main__":
    print(report())
