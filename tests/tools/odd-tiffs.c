/* odd-tiffs.c: lays out small TIFF files byte by byte, with random choices that their names show.
 *
 * odd-tiffs FOLDER FIRST_SEED COUNT   one file for each seed
 *
 * The camera has offset 100, gain 2 and a read noise of 1.5 electrons. A name ends in -ordinary.tif
 * if the file is compressed and whole, has plain samples of whole bytes, and every reader agrees on
 * its pixels. */
#include "tests/reference/strip_codec.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <tiffio.h>

enum { MAX_CHUNKS = 128, MAX_PAGES = 4, MAX_CHUNK_SIZE = 1 << 18, MAX_FILE_SIZE = 1 << 22 };
enum { UNKNOWN_CODE = 40000, PRIVATE_TAG = 65100 };
enum layout { ONE_STRIP, TWO_STRIPS, STRIPS, PADDED_STRIPS, TILES };
enum sharing { APART, SAME_STRIP, STRIP_OVERRUNS, VALUE_IN_STRIP };
enum damage { WHOLE, CUT_STRIP, CUT_DIRECTORY, DANGLING, LOOPING, BAD_STRIP };

struct option {
    const char *name;
    int value, detail;
};

struct image {
    int width, height, bits, format, channels, code, predictor, subfile_type;
    int chunk_width, chunk_height, chunk_count;
    uint8_t *chunks[MAX_CHUNKS];
    uint64_t sizes[MAX_CHUNKS], offsets[MAX_CHUNKS], directory;
};

struct entry {
    int tag, type;
    size_t count;
    uint64_t values[768], pointer; /* with a pointer, the values are whatever lies there */
};

static struct file {
    char name[256];
    uint64_t random;
    int level, layout, offset_type, count_type, sharing, damage, page_count, word;
    bool planar, palette, reversed_bits, sparse, big_endian, bigtiff, directories_first;
    bool private_tags, two_descriptions, block, exif, subifd, unsorted;
    bool head_gap, strip_gaps, tail_gap, near_64k, backwards;
    struct image pages[MAX_PAGES], overview;
    uint64_t block_at, exif_at;
    struct entry entries[48];
    size_t entry_count, size;
    uint8_t data[MAX_FILE_SIZE];
} file;

/* Choices */

static int below(int limit)
{
    uint64_t z = file.random += 0x9e3779b97f4a7c15; /* SplitMix64 */
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (z ^ z >> 31) % limit;
}

static void add_to_name(const char *word)
{
    const size_t length = strlen(file.name);
    snprintf(file.name + length, sizeof file.name - length, "%s%s", *word ? "-" : "", word);
}

static bool one_in(int odds, const char *name)
{
    const bool chosen = below(odds) == 0;
    add_to_name(chosen ? name : "");
    return chosen;
}

/* The first option in `percent` of the files, and any option in the others. */
static struct option choose(int percent, const struct option *options)
{
    int count = 1;
    while (options[count].name)
        count++;
    const struct option chosen = options[below(100) < percent ? 0 : below(count)];
    add_to_name(chosen.name);
    return chosen;
}
#define CHOOSE(percent, ...) choose(percent, (const struct option[]){ __VA_ARGS__, { 0 } })

static struct image choose_pixels(void)
{
    const struct option codec = CHOOSE(
        12, { "none", 1, 0 }, { "zip1", 8, 1 }, { "zip6", 8, 6 }, { "zip12", 8, 12 },
        { "oldzip1", 32946, 1 }, { "oldzip9", 32946, 9 }, { "lzw", 5, 0 }, { "packbits", 32773, 0 },
        { "zstd", 50000, 0 }, { "lzma", 34925, 0 }, { "unknown", UNKNOWN_CODE, 0 });
    const struct option type =
        CHOOSE(35, { "u16", 16, 1 }, { "u8", 8, 1 }, { "i8", 8, 2 }, { "i16", 16, 2 },
               { "u32", 32, 1 }, { "i32", 32, 2 }, { "u64", 64, 1 }, { "f32", 32, 3 },
               { "f64", 64, 3 }, { "u1", 1, 1 }, { "u4", 4, 1 }, { "u12", 12, 1 });
    struct image image = { .code = codec.value, .bits = type.value, .format = type.detail };
    file.level = codec.detail;
    if (image.format == SAMPLEFORMAT_IEEEFP && one_in(2, "p3"))
        image.predictor = 3;
    else if (strip_codec_has_predictor(image.code) && one_in(3, "p2"))
        image.predictor = 2;
    else
        image.predictor =
            CHOOSE(55, { "", 0, 0 }, { "p1", 1, 0 }, { "p2", 2, 0 }, { "p3", 3, 0 }, { "p9", 9, 0 })
                .value;
    image.channels = one_in(4, "rgb") ? 3 : 1;
    file.planar = image.channels > 1 && one_in(2, "planar");
    file.palette = image.channels == 1 && image.bits <= 8 && image.format == SAMPLEFORMAT_UINT &&
                   one_in(2, "palette");
    file.reversed_bits = one_in(15, "fillorder2");
    image.width = 49 + below(40);
    image.height = 41 + below(30);
    return image;
}

static int choose_integer_type(void)
{
    if (file.bigtiff && one_in(2, "long8"))
        return TIFF_LONG8;
    return CHOOSE(30, { "long", TIFF_LONG, 0 }, { "short", TIFF_SHORT, 0 }).value;
}

static void choose_structure(void)
{
    file.layout =
        CHOOSE(15, { "tiles", TILES, 0 }, { "1strip", ONE_STRIP, 0 }, { "2strips", TWO_STRIPS, 0 },
               { "strips", STRIPS, 0 }, { "paddedstrips", PADDED_STRIPS, 0 })
            .value;
    file.page_count = CHOOSE(40, { "", 1, 0 }, { "2pages", 2, 0 }, { "3pages", 3, 0 }).value;
    file.sparse = one_in(15, "sparse");
    file.big_endian = one_in(2, "be");
    file.bigtiff = one_in(3, "big");
    file.word = file.bigtiff ? 8 : 4;
    file.directories_first = one_in(2, "dirfirst");
    file.offset_type = choose_integer_type();
    file.count_type = choose_integer_type();
    file.private_tags = one_in(4, "private");
    file.two_descriptions = one_in(6, "2desc");
    file.block = one_in(5, "block");
    file.exif = one_in(6, "exif");
    file.subifd = one_in(6, "subifd");
    file.unsorted = one_in(8, "unsorted");
    file.head_gap = one_in(4, "headgap");
    file.strip_gaps = one_in(4, "gaps");
    file.tail_gap = one_in(3, "tail");
    file.near_64k = file.offset_type == TIFF_SHORT && one_in(4, "64k");
    file.backwards = one_in(5, "backwards");
    file.sharing = CHOOSE(84, { "", APART, 0 }, { "shared", SAME_STRIP, 0 },
                          { "overrun", STRIP_OVERRUNS, 0 }, { "overlap", VALUE_IN_STRIP, 0 })
                       .value;
    file.damage =
        CHOOSE(76, { "", WHOLE, 0 }, { "cutstrip", CUT_STRIP, 0 }, { "cutdir", CUT_DIRECTORY, 0 },
               { "dangling", DANGLING, 0 }, { "looping", LOOPING, 0 }, { "badstrip", BAD_STRIP, 0 })
            .value;
}

static bool is_ordinary(const struct image *image)
{
    const int natural_predictor = image->format == SAMPLEFORMAT_IEEEFP ? 3 : 2;
    return image->code != COMPRESSION_NONE && image->code != UNKNOWN_CODE && image->bits % 8 == 0 &&
           (image->bits < 64 || image->format == SAMPLEFORMAT_IEEEFP) &&
           (image->predictor <= 1 ||
            (image->predictor == natural_predictor && strip_codec_has_predictor(image->code))) &&
           file.layout != PADDED_STRIPS && !file.palette && !file.reversed_bits && !file.sparse &&
           file.sharing == APART && file.damage == WHOLE;
}

/* Pixels */

static void store(uint8_t *to, uint64_t value, int size)
{
    for (int i = 0; i < size; i++)
        to[file.big_endian ? size - 1 - i : i] = value >> 8 * i;
}

static uint64_t camera_sample(const struct image *image, int x, int y)
{
    const int value_bits = image->bits - (image->format == SAMPLEFORMAT_INT);
    const double peak = value_bits > 8 ? 600 : value_bits == 8 ? 60 : 8;
    const double electrons = peak * pow(sin(x / 29.0) * cos(y / 37.0), 2);
    double normal = -6;
    for (int i = 0; i < 12; i++)
        normal += below(4096) / 4095.0;
    const double value = round(100 + 2 * (electrons + normal * sqrt(electrons + 1.5 * 1.5)));
    if (image->format != SAMPLEFORMAT_IEEEFP)
        return value_bits < 7 ? value / 4 : fmin(value, ldexp(1, value_bits) - 1);
    const union {
        float real;
        uint32_t bits;
    } narrow = { value };
    const union {
        double real;
        uint64_t bits;
    } wide = { value };
    return image->bits == 32 ? narrow.bits : wide.bits;
}

/* Fills a zeroed row of a chunk, whose pixels have `stride` samples. */
static void make_row(const struct image *image, int left, int y, int stride, uint8_t *row)
{
    const int count = image->chunk_width * stride, bits = image->bits, size = bits / 8;
    uint64_t previous[3] = { 0 };
    for (int i = 0; i < count; i++) {
        const uint64_t sample = camera_sample(image, left + i / stride, y);
        if (bits % 8)
            for (int bit = i * bits, shift = bits - 1; shift >= 0; bit++, shift--)
                row[bit / 8] |= (sample >> shift & 1) << (7 - bit % 8);
        else if (image->predictor == PREDICTOR_FLOATINGPOINT)
            for (int byte = 0; byte < size; byte++)
                row[byte * count + i] = sample >> 8 * (size - 1 - byte);
        else
            store(row + i * size, sample - previous[i % stride], size);
        if (image->predictor == PREDICTOR_HORIZONTAL)
            previous[i % stride] = sample;
    }
    if (image->predictor == PREDICTOR_FLOATINGPOINT)
        for (int i = count * size - 1; i >= stride; i--)
            row[i] -= row[i - stride];
}

static void make_chunk(struct image *image, int left, int top)
{
    static uint8_t plain[MAX_CHUNK_SIZE];
    const int stride = file.planar ? 1 : image->channels, index = image->chunk_count++;
    const size_t row_size = howmany(image->chunk_width * stride * image->bits, 8);
    const bool padded = file.layout == TILES || file.layout == PADDED_STRIPS;
    const int rows = padded ? image->chunk_height : MIN(image->chunk_height, image->height - top);
    memset(plain, 0, rows * row_size);
    for (int y = 0; y < rows; y++)
        make_row(image, left, top + y, stride, plain + y * row_size);
    uint8_t *chunk = image->chunks[index] = malloc(2 * rows * row_size + 1024);
    if (!chunk)
        abort();
    image->sizes[index] = strip_encode(image->code, file.level, plain, row_size, rows, chunk);
    if (file.reversed_bits)
        TIFFReverseBits(chunk, image->sizes[index]);
}

static void make_chunks(struct image *image)
{
    image->chunk_width = file.layout == TILES ? 16 * (2 + below(2)) : image->width;
    image->chunk_height = file.layout == TILES        ? 16 * (1 + below(2))
                          : file.layout == ONE_STRIP  ? image->height
                          : file.layout == TWO_STRIPS ? howmany(image->height, 2)
                                                      : 5 + below(12);
    for (int plane = 0; plane < (file.planar ? image->channels : 1); plane++)
        for (int top = 0; top < image->height; top += image->chunk_height)
            for (int left = 0; left < image->width; left += image->chunk_width)
                make_chunk(image, left, top);
    if (file.sparse)
        image->sizes[below(image->chunk_count)] = 0;
}

/* Directories */

static void put(uint64_t value, int size)
{
    store(file.data + file.size, value, size);
    file.size += size;
}

static void put_random(size_t count)
{
    while (count--)
        put(below(256), 1);
}

/* A rational is two of its values. */
static struct entry *add_values(int tag, int type, size_t count, const uint64_t *values)
{
    struct entry *entry = &file.entries[file.entry_count++];
    *entry = (struct entry){ .tag = tag, .type = type, .count = count };
    for (size_t i = 0; i < (values ? count : sizeof entry->values / sizeof *values); i++)
        entry->values[i] = values ? values[i] : (uint64_t)below(1 << 16);
    return entry;
}

static void add(int tag, int type, uint64_t value)
{
    add_values(tag, type, 1, &value);
}

static void add_text(int tag, const char *text)
{
    struct entry *entry = add_values(tag, TIFF_ASCII, strlen(text) + 1, NULL);
    for (size_t i = 0; i < entry->count; i++)
        entry->values[i] = (unsigned char)text[i];
}

/* SHORT gives way to LONG where a value needs it. */
static void add_places(int tag, int type, size_t count, const uint64_t *values)
{
    for (size_t i = 0; i < count; i++)
        if (type == TIFF_SHORT && values[i] > UINT16_MAX)
            type = TIFF_LONG;
    add_values(tag, type, count, values);
}

/* Writes the entries added so far, then the values that do not fit in them. */
static uint64_t put_directory(uint64_t next)
{
    const int count_size = file.bigtiff ? 8 : 2, entry_size = 4 + 2 * file.word;
    put(0, file.size % 2);
    const uint64_t start = file.size;
    put(file.entry_count, count_size);
    file.size += file.entry_count * entry_size;
    put(next, file.word);
    for (size_t i = 0; i < file.entry_count; i++) {
        const struct entry *entry = &file.entries[i];
        size_t rank = 0;
        for (size_t j = 0; j < file.entry_count; j++)
            rank += file.entries[j].tag < entry->tag + (j < i);
        uint8_t *at = file.data + start + count_size + (file.unsorted ? i : rank) * entry_size;
        const int parts = entry->type == TIFF_RATIONAL || entry->type == TIFF_SRATIONAL ? 2 : 1;
        const size_t size = TIFFDataWidth(entry->type) / parts, count = entry->count * parts;
        uint8_t *values = at + 4 + file.word;
        store(at, entry->tag, 2);
        store(at + 2, entry->type, 2);
        store(at + 4, entry->count, file.word);
        store(values, entry->pointer, file.word);
        if (entry->pointer)
            continue;
        if (count * size > (size_t)file.word) {
            store(values, file.size, file.word);
            values = file.data + file.size;
            file.size += roundup(count * size, 2);
        }
        for (size_t j = 0; j < count; j++)
            store(values + j * size, entry->values[j], size);
    }
    file.entry_count = 0;
    return start;
}

static void add_image_tags(const struct image *image)
{
    const bool tiled = file.layout == TILES;
    const uint64_t bits = image->bits, format = image->format;
    add(TIFFTAG_IMAGEWIDTH, TIFF_SHORT, image->width);
    add(TIFFTAG_IMAGELENGTH, TIFF_LONG, image->height);
    add(TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, image->channels);
    add_values(TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, image->channels,
               (uint64_t[]){ bits, bits, bits });
    add_values(TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, image->channels,
               (uint64_t[]){ format, format, format });
    add(TIFFTAG_COMPRESSION, TIFF_SHORT, image->code);
    add(TIFFTAG_PHOTOMETRIC, TIFF_SHORT, file.palette ? 3 : image->channels == 3 ? 2 : 1);
    add(TIFFTAG_PLANARCONFIG, TIFF_SHORT, 1 + file.planar);
    add(tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, TIFF_SHORT, image->chunk_height);
    if (tiled)
        add(TIFFTAG_TILEWIDTH, TIFF_SHORT, image->chunk_width);
    if (image->predictor)
        add(TIFFTAG_PREDICTOR, TIFF_SHORT, image->predictor);
    if (image->subfile_type)
        add(TIFFTAG_SUBFILETYPE, TIFF_LONG, image->subfile_type);
    if (file.reversed_bits)
        add(TIFFTAG_FILLORDER, TIFF_SHORT, 2);
    if (file.palette)
        add_values(TIFFTAG_COLORMAP, TIFF_SHORT, 3 << bits, NULL);
    uint64_t sizes[MAX_CHUNKS];
    memcpy(sizes, image->sizes, sizeof sizes);
    sizes[0] += file.sharing == STRIP_OVERRUNS ? 9 : 0;
    add_places(tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS, file.offset_type,
               image->chunk_count, image->offsets);
    add_places(tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS, file.count_type,
               image->chunk_count, sizes);
}

static void add_odd_tags(const struct image *image)
{
    add_text(TIFFTAG_IMAGEDESCRIPTION, "a test scene");
    if (file.two_descriptions)
        add_text(TIFFTAG_IMAGEDESCRIPTION, "a second description");
    for (int type = 1; file.private_tags && type <= (file.bigtiff ? TIFF_IFD8 : TIFF_IFD); type++)
        if (TIFFDataWidth(type))
            add_values(PRIVATE_TAG + type, type, 1 + below(5), NULL);
    if (file.block)
        add(PRIVATE_TAG, TIFF_LONG, file.block_at);
    if (file.sharing == VALUE_IN_STRIP)
        add_values(PRIVATE_TAG - 1, TIFF_UNDEFINED, 24, NULL)->pointer = image->offsets[0] + 2;
    if (file.exif)
        add(TIFFTAG_EXIFIFD, TIFF_LONG, file.exif_at);
    if (file.subifd && image == file.pages)
        add(TIFFTAG_SUBIFD, file.bigtiff ? TIFF_IFD8 : TIFF_IFD, file.overview.directory);
}

/* The file */

static void put_chunks(struct image *image)
{
    for (int n = 0; n < image->chunk_count; n++) {
        const int i = file.backwards ? image->chunk_count - 1 - n : n;
        put_random(file.strip_gaps ? below(24) : 0);
        image->offsets[i] = image->sizes[i] ? file.size : 0;
        memcpy(file.data + file.size, image->chunks[i], image->sizes[i]);
        file.size += image->sizes[i];
    }
}

static void put_page(struct image *page, uint64_t next)
{
    if (!file.directories_first)
        put_chunks(page);
    struct image listed = *page;
    if (file.sharing == SAME_STRIP) {
        listed.offsets[1] = listed.offsets[0];
        listed.sizes[1] = listed.sizes[0];
    }
    add_image_tags(&listed);
    add_odd_tags(page);
    page->directory = put_directory(next);
    if (file.directories_first)
        put_chunks(page);
}

/* Pointers to what comes later are those of the previous call. */
static void lay_out(void)
{
    memset(file.data, 0, file.size);
    file.size = 0;
    put(file.big_endian ? 0x4d4d : 0x4949, 2);
    put(42 + file.bigtiff, 2);
    if (file.bigtiff) {
        put(8, 2);
        put(0, 2);
    }
    put(file.pages[0].directory, file.word);
    put_random(file.head_gap ? 1 + below(200) : 0);
    if (file.exif) {
        add_text(EXIFTAG_DATETIMEORIGINAL, "2020:02:02 20:20:20");
        add_values(EXIFTAG_EXPOSURETIME, TIFF_RATIONAL, 1, NULL);
        file.exif_at = put_directory(0);
    }
    const uint64_t after_last = file.damage == DANGLING  ? 2 * MAX_FILE_SIZE
                                : file.damage == LOOPING ? file.pages[0].directory
                                                         : 0;
    for (int i = 0; i < file.page_count; i++) {
        put_page(&file.pages[i],
                 i + 1 < file.page_count ? file.pages[i + 1].directory : after_last);
        if (i == 0 && file.subifd)
            put_page(&file.overview, 0);
        if (i == 0 && file.block) {
            file.block_at = file.size;
            put_random(100);
        }
    }
    if (file.near_64k && file.size < UINT16_MAX) /* a strip appended to this needs a LONG offset */
        put_random(UINT16_MAX - file.size);
    put_random(file.tail_gap ? 1 + below(300) : 0);
}

static void damage(void)
{
    const struct image *last = &file.pages[file.page_count - 1];
    const int chunk = below(last->chunk_count);
    const size_t in_chunk = last->offsets[chunk] + below(MAX(last->sizes[chunk], 1));
    if (file.damage == CUT_STRIP)
        file.size = in_chunk;
    if (file.damage == CUT_DIRECTORY)
        file.size = last->directory + below(150);
    if (file.damage == BAD_STRIP)
        file.data[in_chunk] ^= 1 + below(255);
}

static void make_file(long seed)
{
    memset(&file, 0, sizeof file);
    file.random = seed;
    snprintf(file.name, sizeof file.name, "%ld", seed);
    struct image image = choose_pixels();
    choose_structure();
    image.subfile_type = one_in(5, "subfile2") ? FILETYPE_PAGE : 0;
    for (int i = 0; i < file.page_count; i++)
        file.pages[i] = image;
    file.overview = image;
    file.overview.width /= 2;
    file.overview.height /= 2;
    file.overview.subfile_type = FILETYPE_REDUCEDIMAGE;
    if (one_in(6, "thumbnail")) {
        struct image *thumbnail = &file.pages[file.page_count++];
        *thumbnail = file.overview;
        thumbnail->bits = 8;
        thumbnail->format = thumbnail->code = thumbnail->predictor = 1;
    }
    add_to_name(is_ordinary(&image) ? "ordinary" : "");
    make_chunks(&file.overview);
    for (int i = 0; i < file.page_count; i++)
        make_chunks(&file.pages[i]);
    /* Each pass settles the pointers of the one before, which may widen more offsets. */
    const uint64_t random = file.random;
    for (int pass = 0; pass < MAX_PAGES + 3; pass++) {
        file.random = random;
        lay_out();
    }
    damage();
    for (int i = 0; i < MAX_CHUNKS; i++) {
        free(file.overview.chunks[i]);
        for (int page = 0; page < file.page_count; page++)
            free(file.pages[page].chunks[i]);
    }
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    const long first = strtol(argv[2], NULL, 10), count = strtol(argv[3], NULL, 10);
    for (long seed = first; seed < first + count; seed++) {
        make_file(seed);
        char path[4096];
        snprintf(path, sizeof path, "%s/%s.tif", argv[1], file.name);
        FILE *output = fopen(path, "wb");
        if (!output || fwrite(file.data, 1, file.size, output) != file.size || fclose(output)) {
            perror(path);
            return 1;
        }
    }
    return 0;
}
