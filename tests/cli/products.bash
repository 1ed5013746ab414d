# Products as SNAP and ESA lay them out, with make-radar's samples.

# dimap_band NAME TYPE UNIT [ELEMENTS]: for make_dimap's list of bands.
dimap_band() {
    echo "<BAND_NAME>$1</BAND_NAME><DATA_TYPE>$2</DATA_TYPE><PHYSICAL_UNIT>$3</PHYSICAL_UNIT>${4-}"
}

# dimap_raster PATH WIDTH HEIGHT BYTES: standard input is the samples, in little-endian order.
dimap_raster() {
    mkdir -p "${1%/*}"
    cat >"$1.img"
    [ "$4" = 1 ] || objcopy -I binary -O binary --reverse-bytes="$4" "$1.img"
    printf 'ENVI\nsamples = %d\nlines = %d\nbands = 1\ndata type = %d\ninterleave = bsq\nbyte order = 1\n' \
        "$2" "$3" "$4" >"$1.hdr"
}

# make_dimap STEM BAND...: 64x48 pixels. A band that make-radar does not know holds the bytes of a
# text. $PLACE may hold further elements; without it, there are grids of 2x2 tie points.
make_dimap() {
    local stem=$1 index=0 band name files='' bands='' grids=''
    shift
    for band; do
        name=${band#<BAND_NAME>} name=${name%%<*}
        bands+="<Spectral_Band_Info><BAND_INDEX>$index</BAND_INDEX>$band</Spectral_Band_Info>"$'\n'
        case $band in
        *VIRTUAL_BAND*) ;;
        *\>float32\<*) make-radar 64 48 "$SCRATCH/band.tif" "${name/_IW1/}" &&
            recode "$SCRATCH/band.tif" | dimap_raster "$stem.data/$name" 64 48 4 ;;
        *) seq 2000 | head -c $((64 * 48)) | dimap_raster "$stem.data/$name" 64 48 1 ;;
        esac
        [[ $band == *VIRTUAL_BAND* ]] ||
            files+="<Data_File><DATA_FILE_PATH href=\"${stem##*/}.data/$name.hdr\"/><BAND_INDEX>$index</BAND_INDEX></Data_File>"
        index=$((index + 1))
    done
    # As floats: 50 50 48 48, and 7 8 7 8.
    local -A degrees=([latitude]='\0\0HB\0\0HB\0\0@B\0\0@B' [longitude]='\0\0\340@\0\0\0A\0\0\340@\0\0\0A')
    index=0
    for name in latitude longitude; do
        [ -z "${PLACE-}" ] || break
        printf %b "${degrees[$name]//\\3/\\03}" | dimap_raster "$stem.data/tie_point_grids/$name" 2 2 4
        files+="<Tie_Point_Grid_File><TIE_POINT_GRID_FILE_PATH href=\"${stem##*/}.data/tie_point_grids/$name.hdr\"/>
            <TIE_POINT_GRID_INDEX>$index</TIE_POINT_GRID_INDEX></Tie_Point_Grid_File>"
        grids+="<Tie_Point_Grid_Info><TIE_POINT_GRID_INDEX>$index</TIE_POINT_GRID_INDEX>
            <TIE_POINT_GRID_NAME>$name</TIE_POINT_GRID_NAME><DATA_TYPE>float32</DATA_TYPE><NCOLS>2</NCOLS><NROWS>2</NROWS>
            <OFFSET_X>0.5</OFFSET_X><OFFSET_Y>0.5</OFFSET_Y><STEP_X>63</STEP_X><STEP_Y>47</STEP_Y></Tie_Point_Grid_Info>"
        index=$((index + 1))
    done
    mkdir "$stem.data/vector_data"
    echo "a pin" >"$stem.data/vector_data/pins.csv"
    cat >"$stem.dim" <<END
<?xml version="1.0" encoding="ISO-8859-1"?>
<Dimap_Document name="${stem##*/}.dim">
${PLACE-}
<Raster_Dimensions><NCOLS>64</NCOLS><NROWS>48</NROWS><NBANDS>$#</NBANDS></Raster_Dimensions>
<Data_Access>$files</Data_Access>
<Tie_Point_Grids>$grids</Tie_Point_Grids>
<Image_Display><Band_Statistics><BAND_INDEX>0</BAND_INDEX><STX_MAX>9</STX_MAX></Band_Statistics></Image_Display>
<Image_Interpretation>
$bands</Image_Interpretation>
<Dataset_Sources><MDElem name="metadata"><MDATTR name="ABS_ORBIT" type="int32">24843</MDATTR></MDElem></Dataset_Sources>
</Dimap_Document>
END
}

# make_safe FOLDER KIND POLARISATION...: 64x48 pixels, whose tie points are only in the annotations.
make_safe() {
    local folder=$1 kind=$2 polarisation name line pixel
    shift 2
    mkdir -p "$folder"/{measurement,annotation,preview}
    echo '<xfdu:XFDU/>' >"$folder/manifest.safe"
    make-sample grey 16 16 1 "$SCRATCH/clean.png" "$folder/preview/quick-look.png"
    for polarisation; do
        name=s1a-iw-$kind-${polarisation,,}-20210401t052623-001
        [ "$kind" = slc ] && make-radar 64 48 "$folder/measurement/$name.tiff" "$polarisation" integer=1 gain=200 named=0
        [ "$kind" = slc ] || make-radar 64 48 "$folder/measurement/$name.tiff" "Amplitude_$polarisation" looks=4 integer=1 gain=200 named=0
        {
            echo '<product><numberOfSamples>64</numberOfSamples><numberOfLines>48</numberOfLines>'
            for line in 0 47; do for pixel in 0 40 63; do
                echo "<geolocationGridPoint><line>$line</line><pixel>$pixel</pixel><latitude>$((50 - line))</latitude>
                    <longitude>$((pixel < 30 ? 150 + pixel : pixel - 210))</longitude><height>9</height></geolocationGridPoint>"
            done; done
            echo '</product>'
        } >"$folder/annotation/$name.xml"
    done
}
