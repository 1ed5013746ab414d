/* libb3d_tiff_test.c: libtiff reads a recoded archive that is too large for a classic TIFF. */
#include "b3d-compress/libb3d/b3d.h"

#include <stdio.h>
#include <tiffio.h>

#include "tests/unit/assertions.h"

/* The first chunk of the archive of eight pages of packed bits, with 0x0707 in every sample. */
#define ARCHIVE "tests/fuzz/inputs/b3d/past-4-gib"
enum { PAGES = 8, SIDE = 16896 };

struct client {
    struct b3d_file *file;
    uint64_t at;
};

static tmsize_t read_bytes(thandle_t handle, void *bytes, tmsize_t size)
{
    struct client *client = handle;
    size_t count;
    b3d_read(client->file, bytes, size, client->at, &count);
    client->at += count;
    return (tmsize_t)count;
}

static toff_t find_size(thandle_t handle)
{
    return b3d_size(((struct client *)handle)->file);
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    struct client *client = handle;
    return client->at = offset + (whence == SEEK_CUR   ? client->at
                                  : whence == SEEK_END ? find_size(handle)
                                                       : 0);
}

static int close_file(thandle_t handle)
{
    b3d_close(((struct client *)handle)->file);
    return 0;
}

static void it_becomes_a_bigtiff_with_its_tags(void **state)
{
    (void)state;
    struct client client = { 0 };
    assert_int_equal(b3d_open(&client.file, ARCHIVE, 1), 0);
    TIFF *tiff = TIFFClientOpen(ARCHIVE, "rm", &client, read_bytes, read_bytes, seek, close_file,
                                find_size, NULL, NULL);
    assert_true(tiff && TIFFIsBigTIFF(tiff));
    uint16_t row[SIDE];
    assert_int_equal(TIFFReadScanline(tiff, row, 0, 0), 1);
    assert_true(row[0] == 0x0707 && row[SIDE - 1] == 0x0707);
    assert_true(TIFFSetDirectory(tiff, PAGES - 1) && TIFFLastDirectory(tiff));
    const char *description = NULL, *software = NULL;
    float resolution = 0;
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
    TIFFGetField(tiff, TIFFTAG_SOFTWARE, &software);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &resolution);
    assert_string_equal(description, "page 7 of eight");
    assert_string_equal(software, "abcdef");
    assert_near(resolution, 3.5, 0);
    assert_true(TIFFGetStrileOffset(tiff, TIFFNumberOfStrips(tiff) - 1) > UINT32_MAX);
    TIFFClose(tiff);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(it_becomes_a_bigtiff_with_its_tags) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
