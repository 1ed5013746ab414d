/* tiff_sample.c: TIFF files made by plain libtiff, with samples that a test can predict. */
#include "tiff_sample.h"

#include "image/tiff/tiff_layout.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "scratch.h" /* last, since cmocka makes a macro of fail() */

/* Smooth enough to compress, and different in every byte of a sample. */
static uint8_t byte_at(size_t page, int x, int y, size_t byte)
{
    const uint32_t noise = ((uint32_t)x * 73856093U ^ (uint32_t)y * 19349663U) >> 13 & 7;
    return (uint8_t)(page * 37 + x + 3 * y + byte * 59 + noise);
}

void *tiff_sample_region(const struct page *shape, size_t page, struct region region)
{
    uint8_t *samples = malloc((size_t)region.width * region.height * pixel_bytes(shape));
    assert_non_null(samples);
    uint8_t *at = samples;
    for (int y = region.y; y < region.y + region.height; y++)
        for (int x = region.x; x < region.x + region.width; x++)
            for (size_t byte = 0; byte < pixel_bytes(shape); byte++)
                *at++ = byte_at(page, x, y, byte);
    return samples;
}

static void save_chunks(TIFF *tiff, const struct tiff_sample *sample, int page)
{
    const size_t bytes = sample_info[sample->type].bytes;
    const size_t pixel = sample->is_planar ? bytes : bytes * sample->channels;
    const int width = sample->tile_side ? sample->tile_side : sample->width;
    const int height = sample->tile_side ? sample->tile_side : sample->strip_rows;
    uint8_t *chunk = malloc((size_t)width * height * pixel);
    assert_non_null(chunk);
    uint32_t index = 0;
    for (int plane = 0; plane < (sample->is_planar ? sample->channels : 1); plane++)
        for (int top = 0; top < sample->height; top += height)
            for (int left = 0; left < sample->width; left += width, index++) {
                const int rows = sample->tile_side ? height : MIN(height, sample->height - top);
                const tmsize_t size = (tmsize_t)(pixel * width * rows);
                for (tmsize_t i = 0; i < size; i++)
                    chunk[i] =
                        sample->content(page, left + (int)(i / pixel % width),
                                        top + (int)(i / pixel / width), plane * bytes + i % pixel);
                assert_int_equal(sample->tile_side
                                     ? TIFFWriteEncodedTile(tiff, index, chunk, size)
                                     : TIFFWriteEncodedStrip(tiff, index, chunk, size),
                                 size);
            }
    free(chunk);
}

void tiff_sample_save(const char *path, struct tiff_sample sample)
{
    sample.channels = MAX(1, sample.channels);
    sample.content = sample.content ? sample.content : byte_at;
    sample.strip_rows = sample.strip_rows ? sample.strip_rows : sample.height;
    const char mode[] = { 'w', sample.is_big_endian ? 'b' : 'l', sample.is_bigtiff ? '8' : '4', 0 };
    TIFF *tiff = TIFFOpen(path, mode);
    assert_non_null(tiff);
    for (int page = 0; page < MAX(1, sample.pages); page++) {
        TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, sample.width);
        TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, sample.height);
        TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, sample.channels);
        TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * (int)sample_info[sample.type].bytes);
        TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, tiff_sample_format(sample.type));
        TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                     sample.channels >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
        if (sample.channels % 2 == 0)
            TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &(uint16_t){ EXTRASAMPLE_UNASSALPHA });
        TIFFSetField(tiff, TIFFTAG_PLANARCONFIG,
                     sample.is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
        TIFFSetField(tiff, TIFFTAG_COMPRESSION, MAX(COMPRESSION_NONE, sample.compression));
        if (sample.predictor)
            TIFFSetField(tiff, TIFFTAG_PREDICTOR, sample.predictor);
        if (sample.tile_side) {
            TIFFSetField(tiff, TIFFTAG_TILEWIDTH, sample.tile_side);
            TIFFSetField(tiff, TIFFTAG_TILELENGTH, sample.tile_side);
        } else {
            TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, sample.strip_rows);
        }
        if (sample.description && page == 0)
            TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, sample.description);
        if (sample.add_tags)
            sample.add_tags(tiff, page);
        save_chunks(tiff, &sample, page);
        assert_true(TIFFWriteDirectory(tiff));
    }
    TIFFClose(tiff);
}

struct tiff_sample tiff_sample_draw(unsigned short seed[3])
{
    static const int codecs[] = { COMPRESSION_NONE, COMPRESSION_NONE, COMPRESSION_PACKBITS,
                                  COMPRESSION_LZW,  COMPRESSION_ZSTD, COMPRESSION_ADOBE_DEFLATE };
    struct tiff_sample sample = { 0 };
    sample.width = 1 + nrand48(seed) % 70;
    sample.height = 1 + nrand48(seed) % 70;
    sample.channels = 1 + nrand48(seed) % 4;
    sample.pages = 1 + nrand48(seed) % 3;
    sample.type = nrand48(seed) % SAMPLE_TYPES;
    sample.tile_side = nrand48(seed) % 3 * 16;
    sample.strip_rows = nrand48(seed) % 12;
    sample.is_planar = nrand48(seed) % 2;
    sample.is_big_endian = nrand48(seed) % 2;
    sample.is_bigtiff = nrand48(seed) % 2;
    const size_t codec = nrand48(seed) % ARRAY_LEN(codecs);
    sample.compression = codecs[codec];
    const struct sample_info *info = &sample_info[sample.type];
    /* libtiff 4.5 writes the floating-point predictor wrongly in the other byte order. */
    if (codec >= 3 && !info->is_complex && nrand48(seed) % 2)
        sample.predictor = info->is_integer || sample.is_big_endian ? PREDICTOR_HORIZONTAL
                                                                    : PREDICTOR_FLOATINGPOINT;
    return sample;
}

bool reads_sample_region(struct reader *reader, size_t page, struct region region)
{
    const struct page *shape = &reader_info(reader)->pages[page];
    const size_t bytes = (size_t)region.width * region.height * pixel_bytes(shape);
    void *want = tiff_sample_region(shape, page, region), *got = malloc(bytes);
    const bool is_same =
        got && reader_read(reader, page, region, got) == 0 && !memcmp(want, got, bytes);
    free(want);
    free(got);
    return is_same;
}

bool reads_sample(struct reader *reader)
{
    const struct image_info *info = reader_info(reader);
    for (size_t i = 0; i < info->page_count; i++)
        if (!reads_sample_region(
                reader, i, (struct region){ 0, 0, info->pages[i].width, info->pages[i].height }))
            return false;
    return true;
}

void assert_holds_sample(const char *path, size_t pages)
{
    struct reader *reader = reader_open(path, 1 << 26);
    assert_non_null(reader);
    assert_int_equal(reader_info(reader)->page_count, pages);
    assert_true(reads_sample(reader));
    reader_close(reader);
}

int write_sample(struct writer_plan plan, int step)
{
    plan.fd = open(plan.path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    plan.name = plan.path;
    if (plan.source) {
        plan.page_count = reader_info(plan.source)->page_count;
        plan.pages = plan.pages ? plan.pages : reader_info(plan.source)->pages;
    }
    struct writer *writer = writer_open(&plan);
    int status = writer ? 0 : -1;
    for (size_t i = 0; i < plan.page_count; i++)
        for (int y = 0; y < plan.pages[i].height && status == 0; y += step) {
            const struct region band = { 0, y, plan.pages[i].width,
                                         MIN(step, plan.pages[i].height - y) };
            void *samples = tiff_sample_region(&plan.pages[i], i, band);
            status = writer_append(writer, samples, band.height);
            free(samples);
        }
    if (status == 0)
        status = writer_finish(writer);
    writer_close(writer);
    close(plan.fd);
    return status;
}

char *load_file(const char *path, size_t *bytes)
{
    const int fd = open(path, O_RDONLY);
    assert_true(fd >= 0);
    *bytes = lseek(fd, 0, SEEK_END);
    char *data = calloc(*bytes + 1, 1);
    assert_int_equal(pread(fd, data, *bytes, 0), *bytes);
    close(fd);
    return data;
}

void save_file(const char *path, const void *data, size_t bytes)
{
    unlink(path); /* truncating instead makes some file systems wait for the disk */
    const int fd = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(write(fd, data, bytes), bytes);
    close(fd);
}

static int real_errors, heard[2];

void start_listening(void)
{
    real_errors = dup(STDERR_FILENO);
    assert_int_equal(pipe(heard), 0);
    dup2(heard[1], STDERR_FILENO);
    close(heard[1]);
}

const char *stop_listening(void)
{
    static char text[4096];
    dup2(real_errors, STDERR_FILENO);
    close(real_errors);
    const ssize_t got = read(heard[0], text, sizeof text - 1);
    text[MAX(0, got)] = 0;
    close(heard[0]);
    return text;
}
