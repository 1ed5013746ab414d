# What the tests of nlsar-filter share.

# shellcheck disable=SC2034
SAR=$DATA/sar C3=C11,C12_real,C12_imag,C13_real,C13_imag,C22,C23_real,C23_imag,C33

# within_db A B DECIBELS
within_db() {
    at_most "$(jq -n "10 * ($1 / $2 | log10) | fabs")" "$3"
}

# alike A B [FACTOR]: B is FACTOR times A, but for rounding.
alike() {
    at_most "$(radar-measure difference "$@")" 0.001
}

# sample FILE BAND X Y
sample() {
    radar-measure mean intensity "$@" 1 1
}

# smooths UNIT INPUT OUTPUT BAND FACTOR X Y W H: the rectangle keeps its mean and gains in looks.
smooths() {
    local before=("$1" "$2" "$4" "${@:6}") after=("$1" "$3" "$4" "${@:6}")
    within_db "$(radar-measure mean "${after[@]}")" "$(radar-measure mean "${before[@]}")" 0.2
    at_least "$(radar-measure looks "${after[@]}")" "$(radar-measure looks "${before[@]}" | jq ". * $5")"
}

band_names() {
    grep -ao 'role="description">[^<]*' "$1" | cut -d'>' -f2 | paste -sd,
}

# What GDAL says of where a file lies.
georeferencing() {
    gdalinfo -json "$1" | jq -c '[.coordinateSystem.wkt, .geoTransform, .gcps, .bands[0].noDataValue]'
}
