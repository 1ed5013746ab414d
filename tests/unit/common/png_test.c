/* png_test.c: files as libpng writes them read back, with the pixels that it gives. */
#include "base/util.h"
#include "image/backend.h"
#include "image/png/png_huffman.h"
#include "tests/unit/tiff_sample.h"

#include <endian.h>
#include <libdeflate.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/scratch.h" /* last, since cmocka makes a macro of fail() */

enum { AMPLE = 1 << 26, SCANT = 100 };

struct sample {
    struct page page;
    bool is_interlaced;
    size_t chunk_bytes;
    uint8_t *pixels;
};

/* Few values make ties in the Paeth filter, and many make its sums overflow a byte. */
static struct sample draw_sample(unsigned short seed[3], int width, int height)
{
    struct sample sample = { .page = { width, height, 1 + nrand48(seed) % 4 } };
    sample.page.type = nrand48(seed) % 2 ? SAMPLE_U16 : SAMPLE_U8;
    sample.chunk_bytes = nrand48(seed) % 2 ? 6 + nrand48(seed) % 50 : 8192;
    const size_t bytes = row_bytes(&sample.page) * height;
    const int values = nrand48(seed) % 2 ? 256 : 5;
    sample.pixels = malloc(bytes);
    for (size_t i = 0; i < bytes; i++)
        sample.pixels[i] = nrand48(seed) % values;
    return sample;
}

/* Rows take filters at random, and a text follows the pixels. */
static void save_sample(const struct sample *sample, unsigned short seed[3])
{
    static const int colours[] = { PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                   PNG_COLOR_TYPE_RGBA };
    const struct page *page = &sample->page;
    FILE *file = fopen("a.png", "wb");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_compression_buffer_size(png, sample->chunk_bytes);
    png_set_IHDR(png, info, page->width, page->height, 8 * sample_info[page->type].bytes,
                 colours[page->channels - 1], sample->is_interlaced, 0, 0);
    png_set_filter(png, 0, PNG_ALL_FILTERS);
    png_write_info(png, info);
    if (BYTE_ORDER == LITTLE_ENDIAN)
        png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    for (int y = 0; y < passes * page->height; y++) {
        if (y > 0 && page->width > 1 && !sample->is_interlaced)
            png_set_filter(png, 0, PNG_FILTER_NONE << nrand48(seed) % PNG_FILTER_VALUE_LAST);
        png_write_row(png, sample->pixels + y % page->height * row_bytes(page));
    }
    char key[] = "Description", words[] = "at the end";
    png_set_text(png, info, &(png_text){ PNG_TEXT_COMPRESSION_NONE, key, .text = words }, 1);
    png_write_end(png, info);
    png_destroy_write_struct(&png, &info);
    fclose(file);
}

static void assert_reads_back(const struct sample *sample, size_t memory)
{
    const struct page *page = &sample->page;
    struct reader *reader = reader_open("a.png", memory);
    assert_non_null(reader);
    assert_true(same_shape(reader_info(reader)->pages, page));
    uint8_t *pixels = malloc(row_bytes(page) * page->height);
    const struct region all = { 0, 0, page->width, page->height };
    assert_int_equal(reader_read(reader, 0, all, pixels), 0);
    assert_memory_equal(pixels, sample->pixels, row_bytes(page) * page->height);
    struct metadata metadata;
    assert_int_equal(reader_metadata(reader, 0, &metadata), 0);
    assert_string_equal(metadata.fields[FIELD_DESCRIPTION].data, "at the end");
    metadata_free(&metadata);
    free(pixels);
    reader_close(reader);
}

static void any_filters_shape_and_budget_give_the_pixels(void **state)
{
    (void)state;
    unsigned short seed[3] = { 1, 2, 3 };
    for (int turn = 0; turn < 300; turn++) {
        const int longest = turn % 50 ? 50 : 500, width = 1 + nrand48(seed) % longest;
        struct sample sample = draw_sample(seed, width, 1 + nrand48(seed) % longest);
        sample.is_interlaced = turn % 7 == 6;
        save_sample(&sample, seed);
        assert_reads_back(&sample, AMPLE);
        assert_reads_back(&sample, row_bytes(&sample.page) * sample.page.height);
        if (!sample.is_interlaced)
            assert_reads_back(&sample, SCANT);
        free(sample.pixels);
    }
}

static void very_long_rows_are_read(void **state)
{
    (void)state;
    unsigned short seed[3] = { 4, 5, 6 };
    struct sample sample = draw_sample(seed, 300000, 2);
    sample.chunk_bytes = 8192;
    save_sample(&sample, seed);
    assert_reads_back(&sample, SCANT);
    free(sample.pixels);
}

/* Few different bytes, so that the transparent colour occurs. Some indices are past the palette. */
static void save_coded(int colour, int bits, bool is_interlaced, bool has_key,
                       unsigned short seed[3])
{
    FILE *file = fopen("a.png", "wb");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    const int height = 1 + nrand48(seed) % 40;
    png_set_IHDR(png, info, 1 + nrand48(seed) % 40, height, bits, colour, is_interlaced, 0, 0);
    png_set_filter(png, 0, PNG_ALL_FILTERS);
    png_set_check_for_invalid_index(png, 0);
    const png_color palette[] = { { 1, 2, 3 }, { 40, 50, 60 } };
    if (colour == PNG_COLOR_TYPE_PALETTE)
        png_set_PLTE(png, info, palette, ARRAY_LEN(palette));
    if (has_key)
        png_set_tRNS(png, info, (const uint8_t[]){ 77 }, 1, &(png_color_16){ 0, 1, 0, 1, 1 });
    png_write_info(png, info);
    uint8_t row[40 * 6];
    for (int left = png_set_interlace_handling(png) * height; left > 0; left--) {
        for (size_t i = 0; i < sizeof row; i++)
            row[i] = nrand48(seed) % (nrand48(seed) % 4 ? 2 : 256);
        png_write_row(png, row);
    }
    png_write_end(png, info);
    png_destroy_write_struct(&png, &info);
    fclose(file);
}

static void assert_reads_like_libpng(size_t memory)
{
    FILE *file = fopen("a.png", "rb");
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_check_for_invalid_index(png, 0);
    png_read_png(
        png, info,
        PNG_TRANSFORM_EXPAND | (BYTE_ORDER == LITTLE_ENDIAN ? PNG_TRANSFORM_SWAP_ENDIAN : 0), NULL);
    struct reader *reader = reader_open("a.png", memory);
    assert_non_null(reader);
    const struct page *page = reader_info(reader)->pages;
    assert_int_equal(row_bytes(page), png_get_rowbytes(png, info));
    uint8_t row[40 * 8];
    for (int y = 0; y < page->height; y++) {
        assert_int_equal(reader_read(reader, 0, (struct region){ 0, y, page->width, 1 }, row), 0);
        assert_memory_equal(row, png_get_rows(png, info)[y], row_bytes(page));
    }
    reader_close(reader);
    png_destroy_read_struct(&png, &info, NULL);
    fclose(file);
}

static void palettes_packed_samples_and_transparent_colours_are_expanded(void **state)
{
    (void)state;
    static const struct {
        int colour, least_bits, most_bits;
    } kinds[] = { { PNG_COLOR_TYPE_GRAY, 1, 16 },
                  { PNG_COLOR_TYPE_PALETTE, 1, 8 },
                  { PNG_COLOR_TYPE_RGB, 8, 16 } };
    unsigned short seed[3] = { 7, 8, 9 };
    for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
        for (int bits = kinds[i].least_bits; bits <= kinds[i].most_bits; bits *= 2)
            for (int turn = 0; turn < 20; turn++) {
                const bool is_interlaced = turn & 1;
                save_coded(kinds[i].colour, bits, is_interlaced, turn & 2, seed);
                assert_reads_like_libpng(AMPLE);
                if (!is_interlaced)
                    assert_reads_like_libpng(0);
            }
}

static void put_chunk(FILE *file, const char *type, const void *data, uint32_t bytes)
{
    const uint32_t length = htobe32(bytes);
    const uint32_t crc = htobe32(libdeflate_crc32(libdeflate_crc32(0, type, 4), data, bytes));
    fwrite(&length, 4, 1, file);
    fwrite(type, 4, 1, file);
    fwrite(data, 1, bytes, file);
    fwrite(&crc, 4, 1, file);
}

/* A grey image of 2x2, whose stream stands between two empty chunks. Returns what is said of it. */
static const char *read_coded_rows(const uint8_t *rows, size_t bytes, size_t memory)
{
    static const uint8_t header[13] = { [3] = 2, [7] = 2, [8] = 8 };
    uint8_t stream[64], pixels[4];
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    FILE *file = fopen("a.png", "wb");
    fputs("\x89PNG\r\n\x1a\n", file);
    put_chunk(file, "IHDR", header, sizeof header);
    put_chunk(file, "IDAT", "", 0);
    put_chunk(file, "IDAT", stream,
              libdeflate_zlib_compress(compressor, rows, bytes, stream, sizeof stream));
    put_chunk(file, "IDAT", "", 0);
    put_chunk(file, "IEND", "", 0);
    fclose(file);
    libdeflate_free_compressor(compressor);
    start_listening();
    struct reader *reader = reader_open("a.png", memory);
    const char *said = stop_listening();
    if (reader) {
        assert_int_equal(reader_read(reader, 0, (struct region){ 0, 0, 2, 2 }, pixels), 0);
        assert_memory_equal(pixels, "\1\2\4\6", sizeof pixels);
    }
    assert_int_equal(!reader, *said != 0);
    reader_close(reader);
    return said;
}

static void odd_streams_are_read_and_wrong_ones_named(void **state)
{
    (void)state;
    static const uint8_t sound[] = { 0, 1, 2, 2, 3, 4, 0, 9, 9 }, unknown[] = { 0, 1, 2, 5, 3, 4 };
    for (size_t memory = 0; memory <= AMPLE; memory += AMPLE) {
        assert_string_equal(read_coded_rows(sound, 6, memory), "");
        assert_string_equal(read_coded_rows(sound, 9, memory), "");
        assert_non_null(strstr(read_coded_rows(sound, 5, memory), "too short"));
        assert_non_null(strstr(read_coded_rows(unknown, 6, memory), "unknown filter"));
    }
}

/* From one symbol to all alike, and counts that halve, whose codes would be too long. */
static void blocks_of_literals_join_and_inflate(void **state)
{
    (void)state;
    enum { MOST = 500000 };
    static uint8_t plain[MOST], back[MOST], coded[2 * MOST];
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    unsigned short seed[3] = { 5 };
    for (int round = 0; round < 36; round++) {
        const size_t bytes = 2 + nrand48(seed) % (round % 2 ? 30 : MOST - 1),
                     first = 1 + nrand48(seed) % (bytes - 1);
        for (size_t i = 0; i < bytes; i++) {
            const long number = nrand48(seed);
            plain[i] = round % 3 == 0 ? 7 : round % 3 == 1 ? number : __builtin_ctzl(number + 1);
        }
        plain[MIN(100, bytes - 1)] = 200; /* where a long block is not counted */
        size_t length = png_huffman(coded, plain, first, false);
        assert_true(length + sizeof(uint64_t) <= png_huffman_bound(first));
        length += png_huffman(coded + length, plain + first, bytes - first, true);
        size_t used;
        assert_int_equal(
            libdeflate_deflate_decompress_ex(decompressor, coded, length, back, bytes, &used, NULL),
            LIBDEFLATE_SUCCESS);
        assert_int_equal(used, length);
        assert_memory_equal(plain, back, bytes);
    }
    libdeflate_free_decompressor(decompressor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(any_filters_shape_and_budget_give_the_pixels),
        scratch_test(very_long_rows_are_read),
        cmocka_unit_test(blocks_of_literals_join_and_inflate),
        scratch_test(palettes_packed_samples_and_transparent_colours_are_expanded),
        scratch_test(odd_streams_are_read_and_wrong_ones_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
