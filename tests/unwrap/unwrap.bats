#!/usr/bin/env bats
# The recipe from an interferogram to an unwrapped phase. $PYTHON needs snaphu and rasterio.

load ../cli/helpers

# recipe LANGUAGE: that block of the recipe.
recipe() {
    awk -v fence="\`\`\`$1" '/^## / { is_ours = /unwrapped phase/ }
        /^```/ { is_code = is_ours && $0 == fence; next } is_code' "$ROOT/docs/recipes.md"
}

@test "the recipe unwraps noisy rings to the known phase, on the input's grid" {
    need_program gdal_translate
    "${PYTHON:=python3}" -c 'import snaphu, rasterio' || skip "snaphu or rasterio is not installed"
    make-radar 128 128 bare.tif ifg left=128 top=128 coherence=0.5 border=6 fill=nan named=0
    gdal_translate -q -a_srs EPSG:32633 -a_ullr 5000 9000 6280 7720 bare.tif ifg.tif
    recipe sh | bash -ex
    recipe python | "$PYTHON" - >snaphu.log
    "$PYTHON" - <<'END'
import numpy as np
import rasterio

with rasterio.open("unwrapped.tif") as result, rasterio.open("ifg.tif") as given:
    assert (result.crs, result.transform) == (given.crs, given.transform)
    y, x = np.mgrid[-64:64, -64:64]
    error = (result.read(1) - 2 * np.pi * (x**2 + y**2) / 1536)[:, 6:]
error -= 2 * np.pi * np.round(np.median(error) / (2 * np.pi))
regions = rasterio.open("regions.tif").read(1)
print(np.sqrt(np.mean(error**2)), abs(error).max(), np.mean(regions[:, 6:] == 1))
assert np.sqrt(np.mean(error**2)) < 0.3
assert abs(error).max() < np.pi
assert np.mean(regions[:, 6:] == 1) > 0.95 and not regions[:, :6].any()
END
}
