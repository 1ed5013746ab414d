/* tiff-diff.c: checks that restored TIFF files differ from their originals only as they may.
 *
 * tiff-diff recode|step ORIGINALS RESTORED NAME...   prints the first fault of each file
 *
 * recode: the pages' strips or tiles may move, and the entries that locate them change. Each gives
 * the same bytes out of its codec, but for padding. Every other byte stays at its offset, places
 * left empty are zero, and bytes that ended the file and that nothing claims still end it.
 * step: also, samples may move within the bound of step 1 for the camera of odd-tiffs, and a text
 * record follows the file. Nothing moves in an uncompressed page. */
#include "tests/reference/strip_codec.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <tiffio.h>

enum { MAX_FILE_SIZE = 1 << 22, MAX_PAGES = 16, MAX_RECORD = 1024 };

/* What a byte belongs to, as a set. LOCATOR is what may change in an entry that locates chunks. */
enum { CHUNK = 1, LOCATOR = 2, METADATA = 4 };

struct file {
    uint8_t data[MAX_FILE_SIZE], use[MAX_FILE_SIZE];
    size_t size, word, page_count;
    uint64_t pages[MAX_PAGES];
};

struct entry {
    uint64_t at, tag, count, value_size, values;
};

struct page {
    uint64_t width, height, chunk_width, chunk_height, stride, bits, format, code, predictor;
    bool reversed_bits, quantisable;
    struct entry offsets, sizes;
};

static struct file original, restored;
static bool lossy;
static char fault[200];

#define FAIL(...) (snprintf(fault, sizeof fault, __VA_ARGS__), false)

/* Reading */

static uint64_t load(const uint8_t *at, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | at[original.data[0] == 'M' ? i : size - 1 - i];
    return value;
}

static size_t bytes_present(const struct file *file, uint64_t at, uint64_t size)
{
    return at < file->size ? MIN(size, file->size - at) : 0;
}

static uint64_t number(const struct file *file, uint64_t at, size_t size)
{
    return size && bytes_present(file, at, size) == size ? load(file->data + at, size) : 0;
}

static size_t count_size(const struct file *file)
{
    return file->word == 8 ? 8 : 2;
}

static size_t entry_count(const struct file *file, uint64_t directory)
{
    return MIN(number(file, directory, count_size(file)), UINT16_MAX);
}

/* The entry after the last starts at the pointer to the next directory. */
static struct entry entry_at(const struct file *file, uint64_t directory, size_t index)
{
    const uint64_t at = directory + count_size(file) + index * (4 + 2 * file->word);
    struct entry entry = { at, number(file, at, 2), number(file, at + 4, file->word),
                           TIFFDataWidth(number(file, at + 2, 2)), at + 4 + file->word };
    if (entry.count * entry.value_size > file->word)
        entry.values = number(file, entry.values, file->word);
    return entry;
}

static struct entry find(const struct file *file, uint64_t directory, uint64_t tag)
{
    for (size_t i = 0; i < entry_count(file, directory); i++)
        if (entry_at(file, directory, i).tag == tag)
            return entry_at(file, directory, i);
    return (struct entry){ 0 };
}

static uint64_t value(const struct file *file, struct entry entry, size_t index)
{
    return number(file, entry.values + index * entry.value_size, entry.value_size);
}

static uint64_t field(const struct file *file, uint64_t directory, int tag, uint64_t preset)
{
    const uint64_t found = value(file, find(file, directory, tag), 0);
    return found ? found : preset;
}

static struct page read_page(const struct file *file, uint64_t at)
{
    const bool tiled = field(file, at, TIFFTAG_TILEWIDTH, 0);
    const bool planar = field(file, at, TIFFTAG_PLANARCONFIG, 1) == PLANARCONFIG_SEPARATE;
    struct page page = {
        .width = field(file, at, TIFFTAG_IMAGEWIDTH, 1),
        .height = field(file, at, TIFFTAG_IMAGELENGTH, 1),
        .stride = planar ? 1 : field(file, at, TIFFTAG_SAMPLESPERPIXEL, 1),
        .bits = field(file, at, TIFFTAG_BITSPERSAMPLE, 1),
        .format = field(file, at, TIFFTAG_SAMPLEFORMAT, 1),
        .code = field(file, at, TIFFTAG_COMPRESSION, 1),
        .predictor = field(file, at, TIFFTAG_PREDICTOR, 1),
        .reversed_bits = field(file, at, TIFFTAG_FILLORDER, 1) == FILLORDER_LSB2MSB,
        .offsets = find(file, at, tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS),
        .sizes = find(file, at, tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS),
    };
    page.chunk_width = field(file, at, TIFFTAG_TILEWIDTH, page.width);
    page.chunk_height =
        field(file, at, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, page.height);
    page.quantisable =
        (page.bits == 8 || page.bits == 16) && page.format <= SAMPLEFORMAT_INT &&
        (page.predictor <= PREDICTOR_HORIZONTAL || !strip_codec_has_predictor(page.code)) &&
        field(file, at, TIFFTAG_PHOTOMETRIC, 0) != PHOTOMETRIC_PALETTE;
    return page;
}

static void mark(struct file *file, uint64_t at, uint64_t size, int use)
{
    for (size_t i = 0; i < bytes_present(file, at, size); i++)
        file->use[at + i] |= use;
}

/* Returns the next directory. All of a directory that is no page is metadata, its chunks too. */
static uint64_t mark_directory(struct file *file, uint64_t at, bool is_page)
{
    const struct page page = read_page(file, at);
    const size_t count = entry_count(file, at), word = file->word;
    mark(file, at, count_size(file), METADATA);
    for (size_t i = 0; i < count; i++) {
        const struct entry entry = entry_at(file, at, i);
        const bool locates = entry.at == page.offsets.at || entry.at == page.sizes.at;
        const int use = is_page && locates ? LOCATOR : METADATA;
        mark(file, entry.at, 2, METADATA);
        mark(file, entry.at + 2, 2, use);
        mark(file, entry.at + 4, word, METADATA);
        mark(file, entry.at + 4 + word, word, use);
        mark(file, entry.values, entry.count * entry.value_size, use);
        if (is_page && (entry.tag == TIFFTAG_SUBIFD || entry.tag == TIFFTAG_EXIFIFD))
            mark_directory(file, value(file, entry, 0), false);
    }
    for (size_t i = 0; i < MIN(page.offsets.count, file->size); i++)
        mark(file, value(file, page.offsets, i), value(file, page.sizes, i),
             is_page ? CHUNK : METADATA);
    mark(file, entry_at(file, at, count).at, word, METADATA);
    return number(file, entry_at(file, at, count).at, word);
}

static bool read_file(struct file *file, const char *folder, const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *input = fopen(path, "rb");
    if (!input)
        return FAIL("it is not in %s", folder);
    memset(file->use, 0, file->size);
    file->size = fread(file->data, 1, MAX_FILE_SIZE, input);
    fclose(input);
    return file->size < MAX_FILE_SIZE || FAIL("it is too large in %s", folder);
}

static void find_pages(struct file *file)
{
    file->word = number(file, 2, 2) == TIFF_VERSION_BIG ? 8 : 4;
    mark(file, 0, 2 * file->word, METADATA);
    uint64_t at = number(file, file->word, file->word);
    /* A chain that loops repeats its pages up to the limit. */
    for (file->page_count = 0; at && at < file->size && file->page_count < MAX_PAGES;) {
        file->pages[file->page_count++] = at;
        at = mark_directory(file, at, true);
    }
}

/* Pixels */

struct chunk {
    uint8_t coded[MAX_FILE_SIZE], plain[MAX_FILE_SIZE];
    size_t coded_size;
};

static bool decode(const struct file *file, const struct page *page, size_t index, size_t size,
                   struct chunk *chunk)
{
    const uint64_t at = value(file, page->offsets, index);
    chunk->coded_size = bytes_present(file, at, value(file, page->sizes, index));
    memcpy(chunk->coded, file->data + MIN(at, file->size), chunk->coded_size);
    if (page->reversed_bits)
        TIFFReverseBits(chunk->coded, chunk->coded_size);
    return size <= MAX_FILE_SIZE &&
           strip_decode(page->code, chunk->coded, chunk->coded_size, chunk->plain, size);
}

/* The manual's q / 2 * sd + g * q^2 / 16 + 0.5, for q = 1, g = 2, o = 100 and r = 1.5. */
static double bound(double sample)
{
    return sqrt(fmax(sample - 100, 0) / 2 + 1.5 * 1.5) + 2.0 / 16 + 0.5;
}

static bool within_bound(const struct page *page, const uint8_t *const rows[2], size_t count,
                         bool differenced)
{
    const size_t size = page->bits / 8;
    const int64_t range = 1 << page->bits, least = page->format == 2 ? -range / 2 : 0;
    for (size_t channel = 0; channel < page->stride; channel++) {
        int64_t samples[2] = { 0 };
        for (size_t i = channel; i < count; i += page->stride) {
            for (int side = 0; side < 2; side++) {
                const int64_t sum = load(rows[side] + i * size, size) + differenced * samples[side];
                samples[side] = (sum - least) % range + least;
            }
            if (llabs(samples[1] - samples[0]) > bound(samples[0]))
                return false;
        }
    }
    return true;
}

/* The floating-point predictor lays a row out as one plane for each byte of a sample, and then
 * differences all of it. So padding shows in the first bytes of each plane, until they are summed.
 */
static bool same_byte_planes(const struct page *page, const uint8_t *const rows[2], size_t count)
{
    const size_t plane_size = page->chunk_width * page->stride;
    for (size_t channel = 0; channel < page->stride; channel++) {
        uint8_t difference = 0;
        for (size_t i = channel; i < plane_size * page->bits / 8; i += page->stride) {
            difference += rows[1][i] - rows[0][i];
            if (difference && i % plane_size < count)
                return false;
        }
    }
    return true;
}

/* Compares the first `count` samples, for a reader that undoes this predictor. */
static bool same_row(const struct page *page, const uint8_t *const rows[2], size_t count,
                     int predictor)
{
    if (predictor == PREDICTOR_FLOATINGPOINT)
        return same_byte_planes(page, rows, count);
    if (lossy && page->quantisable)
        return within_bound(page, rows, count, predictor == PREDICTOR_HORIZONTAL);
    const size_t bits = count * page->bits, whole = bits / 8;
    return memcmp(rows[0], rows[1], whole) == 0 &&
           (bits % 8 == 0 || (rows[0][whole] ^ rows[1][whole]) >> (8 - bits % 8) == 0);
}

static bool same_chunks(size_t page_index)
{
    static struct chunk before, after;
    const struct page page = read_page(&original, original.pages[page_index]);
    const struct page moved = read_page(&restored, original.pages[page_index]);
    const size_t across = howmany(page.width, page.chunk_width);
    const size_t down = howmany(page.height, page.chunk_height);
    const size_t row_size = howmany(page.chunk_width * page.stride * page.bits, 8);
    for (size_t i = 0; i < page.offsets.count; i++) {
        const size_t width = MIN(page.chunk_width, page.width - i % across * page.chunk_width);
        const size_t rows =
            MIN(page.chunk_height, page.height - i / across % down * page.chunk_height);
        const bool was_sound = decode(&original, &page, i, rows * row_size, &before);
        const bool is_sound = decode(&restored, &moved, i, rows * row_size, &after);
        if (before.coded_size == after.coded_size &&
            memcmp(before.coded, after.coded, after.coded_size) == 0)
            continue;
        if (!was_sound || !is_sound)
            return FAIL("page %zu, chunk %zu changed and %s", page_index, i,
                        was_sound ? "does not decode" : "did not decode");
        for (size_t y = 0; y < rows; y++) {
            const uint8_t *const pair[] = { before.plain + y * row_size,
                                            after.plain + y * row_size };
            if (!same_row(&page, pair, width * page.stride, page.predictor) ||
                (!strip_codec_has_predictor(page.code) &&
                 !same_row(&page, pair, width * page.stride, PREDICTOR_NONE)))
                return FAIL("page %zu, chunk %zu has other pixels in row %zu", page_index, i, y);
        }
    }
    return true;
}

/* The rest of the file */

static bool is_uncompressed(void)
{
    for (size_t i = 0; i < original.page_count; i++)
        if (read_page(&original, original.pages[i]).code != COMPRESSION_NONE)
            return false;
    return true;
}

/* Where the restored file ends without its record, or 0 if that is not after the original's tail.
 */
static size_t end_of_tail(void)
{
    size_t tail = 0, end = restored.size;
    while (tail < original.size && !original.use[original.size - 1 - tail])
        tail++;
    size_t found = 0;
    for (; end > tail && restored.size - end <= (lossy ? MAX_RECORD : 0); end--) {
        if (memcmp(restored.data + end - tail, original.data + original.size - tail, tail) == 0)
            found = end;
        const uint8_t last = restored.data[end - 1];
        if (restored.use[end - 1] || !(isprint(last) || isspace(last)))
            break;
    }
    return found;
}

static bool same_other_bytes(void)
{
    const bool in_place = is_uncompressed();
    const int movable = in_place ? CHUNK : CHUNK | LOCATOR;
    const size_t end = end_of_tail();
    for (size_t i = 0; i < original.size; i++) {
        if (!original.use[i] || original.use[i] & ~movable) {
            if (i >= restored.size || restored.data[i] != original.data[i])
                return FAIL("byte %zu is no pixel, and changed", i);
        } else if (original.use[i] == CHUNK && i < end && !restored.use[i] && restored.data[i]) {
            return FAIL("byte %zu is no longer used, and is not zero", i);
        }
    }
    if (!end)
        return FAIL("the bytes that ended the file no longer end it");
    if (in_place && end > original.size)
        return FAIL("more than a record was appended");
    return !lossy || memmem(restored.data + end, restored.size - end, "step", 4) ||
           FAIL("no record ends the file");
}

static bool check(const char *originals, const char *restores, const char *name)
{
    if (!read_file(&original, originals, name) || !read_file(&restored, restores, name))
        return false;
    if (original.size == restored.size && memcmp(original.data, restored.data, original.size) == 0)
        return true;
    find_pages(&original);
    find_pages(&restored);
    if (!same_other_bytes())
        return false;
    for (size_t i = 0; i < original.page_count; i++)
        if (!same_chunks(i))
            return false;
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 5 || (strcmp(argv[1], "recode") != 0 && strcmp(argv[1], "step") != 0))
        return 2;
    lossy = strcmp(argv[1], "step") == 0;
    int status = 0;
    for (int i = 4; i < argc; i++) {
        if (!check(argv[2], argv[3], argv[i])) {
            printf("%s: %s\n", argv[i], fault);
            status = 1;
        }
    }
    return status;
}
