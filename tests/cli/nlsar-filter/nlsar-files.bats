#!/usr/bin/env bats
# nlsar-filter's files: each way to store the same scene gives the same result, in its own layout.

load ../helpers
load nlsar

@test "complex, i and q, intensity, amplitude and dB agree" {
    make-radar 80 64 slc.tif HH top=100
    nlsar-filter slc.tif -o want.tif
    make-radar 80 64 iq.tif q_HH,Intensity_HH,i_HH top=100
    make-radar 80 64 bare-iq.tif i_HH,q_HH top=100 named=0
    make-radar 80 64 intensity.tif Intensity_HH top=100
    for input in iq.tif "bare-iq.tif --bands i,q" "intensity.tif --looks 1"; do
        # shellcheck disable=SC2086
        nlsar-filter $input -f -o out.tif
        alike want.tif out.tif
    done
    make-radar 80 64 amplitude.tif Amplitude_HH top=100
    make-radar 80 64 db.tif HH_db top=100
    for unit in amplitude db; do
        nlsar-filter --looks 1 $unit.tif -o $unit-out.tif
        within_db "$(radar-measure mean $unit $unit-out.tif 0 30 40 1 1)" "$(sample want.tif 0 30 40)" 0.01
    done
}

@test "integers keep their type, values past 32767 and their other bands; pages are filtered each" {
    make-radar 64 64 grd.tif Amplitude_HH,Amplitude_VV integer=1 gain=25000 looks=5 pages=2
    nlsar-filter --bands amplitude,angle grd.tif -o out.tif
    smooths amplitude grd.tif out.tif 2 10 0 0 64 64
    [ "$(radar-measure error grd.tif 1 out.tif 3)" = 0 ]
    nlsar-filter --bands amplitude,angle --type f32 grd.tif -o floats.tif
    at_most "$(radar-measure error floats.tif 0 out.tif 0)" 0.3
    at_least "$(radar-measure error floats.tif 0 out.tif 0)" 0.2
}

@test "a pair is the same from two files, a list, one file, or amplitudes and a phase" {
    for band in HH VV Amplitude_HH Amplitude_VV phase; do make-radar 80 64 $band.tif $band left=100; done
    nlsar-filter HH.tif --pair VV.tif -o want.tif
    printf 'HH.tif\tVV.tif\r\n' | nlsar-filter --files-from - -O listed
    cmp want.tif listed/HH_VV.tif
    make-radar 80 64 stack.tif VV,HH left=100
    make-radar 80 64 three.tif Amplitude_HH,Amplitude_VV,phase left=100
    for input in "stack.tif --bands second,first" three.tif "Amplitude_HH.tif --pair Amplitude_VV.tif --phase phase.tif"; do
        # shellcheck disable=SC2086
        nlsar-filter --looks 1 $input -f -o out.tif
        at_most "$(radar-measure phase-error want.tif 1 out.tif 1)" 0.001
        at_most "$(radar-measure error want.tif 0 out.tif 0)" 0.001
    done
}

@test "polarimetry is the same from three or four bands in any order, covariances, or a folder" {
    make-radar 64 64 four.tif HH,HV,VH,VV top=100
    nlsar-filter four.tif -o want.tif
    make-radar 64 64 three.tif VV,HH,VH top=100
    make-radar 64 64 c3.tif "$C3" top=100
    for input in three.tif c3.tif; do
        nlsar-filter --looks 1 $input -f -o out.tif
        alike want.tif out.tif
    done
    make-radar 64 64 C3 "$C3" top=100
    nlsar-filter --looks 1 C3 -o filtered
    cmp C3/config.txt filtered/config.txt
    within_db "$(od -An -tf4 -j $((4 * (64 * 40 + 30))) -N4 filtered/C22.bin)" "$(sample want.tif 5 30 40)" 0.01
}

@test "two polarisations give C2, with the co-polarised one first" {
    make-radar 64 64 dual.tif VH,VV
    nlsar-filter dual.tif -o out.tif --quicklook look.png
    [ "$(band_names out.tif)" = C11,C12_real,C12_imag,C22 ]
    within_db "$(radar-measure mean intensity out.tif 0 0 0 64 64)" 1 0.3
    within_db "$(radar-measure mean intensity out.tif 3 0 0 64 64)" 0.1 0.3
    red=$(sample look.png 0 9 9)
    [ "$(sample look.png 2 9 9)" = "$red" ]
}

@test "a quicklook shows brightness, and phase as hue" {
    make-radar 128 64 a.tif HH top=128 border=8
    make-radar 128 64 b.tif VV top=128
    nlsar-filter a.tif -o grey.tif --quicklook grey.png
    [ "$(sample grey.png 0 3 16)" = 0 ]
    at_least "$(sample grey.png 0 48 16)" "$(sample grey.png 0 80 16 | jq '. + 50')"
    nlsar-filter a.tif --pair b.tif -o pair.tif --quicklook pair.png
    at_least "$(sample pair.png 1 48 16)" "$(sample pair.png 2 48 16 | jq '. + 50')"
    at_least "$(sample pair.png 2 80 16)" "$(sample pair.png 1 80 16 | jq '. + 25')"
}

@test "where a file leaves a doubt, it asks and writes nothing" {
    make-radar 32 32 real.tif Amplitude_HH named=0
    make-radar 32 32 db.tif HH_db named=0
    make-radar 32 32 complex.tif HH,HV,VV named=0
    make-radar 32 32 c2.tif C11,C12_real,C12_imag,C22 named=0
    make-radar 32 32 slc.tif HH
    make-radar 40 32 wide.tif HH
    fails_with 1 "give --input" nlsar-filter real.tif -o out.tif
    fails_with 1 "give --input db" nlsar-filter --input amplitude db.tif -o out.tif
    fails_with 1 "give --input db" nlsar-filter --input intensity db.tif -o out.tif
    fails_with 1 "which complex band" nlsar-filter complex.tif -o out.tif
    fails_with 1 "which complex band" nlsar-filter --bands HH,HV,VH complex.tif -o out.tif
    fails_with 1 "has 3 bands" nlsar-filter --bands HH,VV complex.tif -o out.tif
    fails_with 1 "each element" nlsar-filter --input covariance c2.tif -o out.tif
    fails_with 1 "each element" nlsar-filter --bands C11,C12_real,C12_real,C22 c2.tif -o out.tif
    fails_with 1 "leave out --input" nlsar-filter --input db slc.tif -o out.tif
    fails_with 1 "coregister" nlsar-filter slc.tif --pair wide.tif -o out.tif
    fails_with 1 "one complex band" nlsar-filter slc.tif --pair complex.tif -o out.tif
    fails_with 1 "one phase" nlsar-filter --input amplitude real.tif --pair real.tif -o out.tif
    fails_with 1 "also an input" nlsar-filter -f slc.tif --pair wide.tif -o wide.tif
    fails_with 2 "rising odd" nlsar-filter --patches 5,3 slc.tif -o out.tif
    fails_with 2 "leave out -O" nlsar-filter --enl enl.tif slc.tif -O out
    fails_with 2 "share a file" nlsar-filter --enl out.tif slc.tif -o out.tif
    fails_with 2 "end the name in .tif" nlsar-filter --enl looks.jpg slc.tif -o out.tif
    fails_with 2 "end the name in .png" nlsar-filter --quicklook look.webp slc.tif -o out.tif
    holds_only . c2.tif complex.tif db.tif real.tif slc.tif wide.tif
}

@test "a damaged folder is refused, and a mask or a big-endian file in one is honoured" {
    make-radar 48 40 C2 C11,C12_real,C12_imag,C22 looks=3
    cp -r C2 short
    truncate -s -4 short/C22.bin
    fails_with 1 "48x40 floats need" nlsar-filter short -o out
    cp -r C2 partial
    rm partial/C12_imag.bin
    fails_with 1 "needs every element" nlsar-filter partial -o out
    cp -r C2 sizeless
    echo Nrow >sizeless/config.txt
    fails_with 1 "no Nrow and Ncol" nlsar-filter sizeless -o out
    { head -c 192 /dev/zero && tail -c +193 C2/C11.bin; } >C2/mask_valid_pixels.bin
    cp -r C2 swapped
    objcopy -I binary -O binary --reverse-bytes=4 swapped/C22.bin
    printf 'ENVI\nsamples = 48\nbyte order = 1\n' >swapped/C22.hdr
    nlsar-filter C2 swapped -O out
    cmp -n 192 C2/C22.bin out/C2/C22.bin
    cmp C2/mask_valid_pixels.bin out/C2/mask_valid_pixels.bin
    objcopy -I binary -O binary --reverse-bytes=4 out/swapped/C22.bin
    rm out/swapped/C22.hdr
    diff -r out/C2 out/swapped
}

@test "GDAL sees the same place, from tags, tie points or sidecars" {
    need_program gdal_translate
    make-radar 64 48 slc.tif HH
    map=(-a_srs EPSG:32633 -a_ullr 5000 9000 5640 8520 -a_nodata -5)
    gdal_translate -q "${map[@]}" -co TILED=YES -co COMPRESS=DEFLATE slc.tif tags.tif
    gdal_translate -q -a_srs EPSG:4326 -gcp 0 0 7 50 -gcp 64 0 8 50 -gcp 0 48 7 49 slc.tif points.tif
    gdal_translate -q "${map[@]}" -co PROFILE=BASELINE -co TFW=YES slc.tif beside.tif
    mkdir in
    mv tags.* points.* beside.* in
    nlsar-filter in -O out 2>said
    diff said /dev/null
    for name in tags points beside; do
        nlsar-filter in/$name.tif --pair slc.tif -o pair-$name.tif --enl enl-$name.tif
        for output in out/$name.tif pair-$name.tif enl-$name.tif; do
            same_by georeferencing in/$name.tif "$output"
        done
    done
    [ "$(gdalinfo -json pair-beside.tif | jq -c '[.bands[].description]')" = '["reflectivity","phase","coherence"]' ]
    nlsar-filter in/beside.tif 2>&1 >piped.tif | grep "cannot follow"
}

@test "GDAL's scale, offset, masks and wide types are honoured" {
    need_program gdal_translate
    make-radar 64 48 db.tif HH_db looks=3
    nlsar-filter db.tif -o want.tif
    gdal_translate -q -ot UInt16 -scale -50 15.535 0 65535 -a_scale 0.001 -a_offset -50 db.tif scaled.tif
    gdal_translate -q -ot Float64 -co ENDIANNESS=BIG -co NUM_THREADS=1 db.tif wide.tif
    for name in scaled wide; do
        nlsar-filter $name.tif -o $name-out.tif
        gdal_translate -q -unscale -ot Float32 $name-out.tif plain.tif
        at_most "$(radar-measure error want.tif 0 plain.tif 0)" 0.002
    done
    make-radar 64 48 bordered.tif Intensity_HH border=9 fill=77 nodata=1
    nlsar-filter bordered.tif -o want-masked.tif
    for inside in YES NO; do
        gdal_translate -q -mask mask,1 -a_nodata none --config GDAL_TIFF_INTERNAL_MASK $inside bordered.tif $inside.tif
        nlsar-filter $inside.tif -o $inside-out.tif
        [ "$(psnr want-masked.tif $inside-out.tif)" = inf ]
        gdalinfo $inside-out.tif | grep PER_DATASET
    done
}

@test "users' files of every SAR kind are filtered, in a pipe too" {
    need_data
    cd "$DATA/formats/users"
    for name in cfloat32 cfloat32_be cint16 iq_two_band db; do
        nlsar-filter --looks 1 <sar_$name.tif | cat >"$SCRATCH/$name.tif"
    done
    alike "$SCRATCH/cfloat32.tif" "$SCRATCH/cfloat32_be.tif"
    nlsar-filter --input amplitude --looks 4 sar_u16_zero_border.tif -o "$SCRATCH/border.tif"
    [ "$(sample "$SCRATCH/border.tif" 0 0 20)" = 0 ]
}
