/* frac_decode.c: RECORDS of frac(5), and the colour. */
#include "frac_decode.h"

#include "frac_picture.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

struct span {
    const uint8_t *at, *end;
};

struct decoder {
    struct span file;
    uLong checksum;
    const char *fault; /* the first; after one, numbers come out as their least */
    FILE *out;
    struct reference_picture picture;
    int key_flags, ahead;
    struct reference_contexts *contexts[FRAC_SETS];
    struct reference_picture last_of_set[FRAC_SETS]; /* for its steps; no planes if there is none */
    int held, missing[FRAC_STACK];
    struct span held_tags[FRAC_STACK];
    int type, least, span; /* `least` is a sample's bits */
};

struct page_group {
    int count, width, height, channels, traits;
};

void *frac_reference_zeros(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        abort();
    return memory;
}

static bool require(struct decoder *d, bool condition, const char *fault)
{
    if (!condition && !d->fault)
        d->fault = fault;
    return !d->fault;
}

static int number(struct decoder *d, struct span *span, int least, int most)
{
    uint64_t value = 0;
    for (int shift = 0; require(d, span->at < span->end && shift < 64, "a number does not end");
         shift += 7) {
        value |= (uint64_t)(*span->at & 127) << shift;
        if (*span->at++ < 128)
            break;
    }
    return require(d, value >= (uint64_t)least && value <= (uint64_t)most,
                   "a number is out of range")
               ? (int)value
               : least;
}

static struct span take(struct decoder *d, struct span *span, int size)
{
    const uint8_t *start = span->at;
    if (require(d, size <= span->end - span->at, "truncated"))
        span->at += size;
    return (struct span){ start, span->at };
}

static struct span record(struct decoder *d)
{
    const struct span body = take(d, &d->file, number(d, &d->file, 0, 1 << 28)),
                      sum = take(d, &d->file, 4);
    d->checksum = crc32(d->checksum, body.at, body.end - body.at);
    for (int i = 0; i < 4 && !d->fault; i++)
        require(d, sum.at[i] == (d->checksum >> 8 * i & 255), "a checksum is wrong");
    return body;
}

/* Returns `size` bytes and a zero, to be freed. */
static uint8_t *inflated(struct decoder *d, struct span span, int size)
{
    uint8_t *plain = frac_reference_zeros(size, 1);
    z_stream stream = { (Bytef *)span.at, span.end - span.at, .next_out = plain,
                        .avail_out = size + 1 };
    const bool is_whole =
        inflateInit2(&stream, -15) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
    require(d,
            size == 0 ? span.at == span.end
                      : is_whole && stream.avail_in == 0 && stream.avail_out == 1,
            "a deflate stream is wrong");
    inflateEnd(&stream);
    return plain;
}

static void make_planes(struct reference_picture *picture, int width, int height, int count)
{
    picture->count = count;
    for (int i = 0; i < 4; i++) {
        struct reference_plane *plane = &picture->planes[i];
        free(plane->blocks);
        free(plane->units);
        free(plane->levels);
        free(plane->strengths);
        free(plane->samples);
        free(plane->shown);
        *plane =
            (struct reference_plane){ .width = i && picture->shift_x ? (width + 1) / 2 : width,
                                      .height = i && picture->shift_y ? (height + 1) / 2 : height };
        if (i >= count)
            continue;
        plane->top = (1 << picture->depth) - 1;
        plane->w = (plane->width + 3) / 4 * 4;
        plane->h = (plane->height + 3) / 4 * 4;
        plane->blocks = frac_reference_zeros(plane->w / 4 * (plane->h / 4), sizeof *plane->blocks);
        plane->strengths = frac_reference_zeros(plane->w * plane->h / 16, sizeof(int));
        plane->levels = frac_reference_zeros((plane->w + 32) * (plane->h + 32), sizeof(int));
        plane->units = frac_reference_zeros(plane->w * plane->h / 16, sizeof *plane->units);
        plane->samples = frac_reference_zeros(plane->w, sizeof(uint16_t) * plane->h);
        const size_t samples = (size_t)plane->w * plane->h;
        plane->version = picture->version;
        plane->shown = frac_reference_zeros(samples, sizeof(uint16_t) * (3 + FRAC_STACK));
        for (int k = 0; k < 2 + FRAC_STACK; k++)
            *(k < 2 ? &plane->references[k] : &plane->held[k - 2]) =
                plane->shown + (k + 1) * samples;
    }
}

static void parse_steps(struct decoder *d, struct span *body)
{
    struct reference_picture *picture = &d->picture;
    const int e = picture->depth - 8;
    picture->mean_step = number(d, body, e ? 256 : 16, 16383 << e);
    picture->scale_step = number(d, body, 1, 8);
    picture->residual_step = number(d, body, 0, 16383 << e);
    picture->deblock = number(d, body, 0, 127 << e);
    picture->smooth = number(d, body, 0, 127 << e);
}

static void make_references(struct decoder *d, struct span *body)
{
    const struct reference_picture *picture = &d->picture;
    const int fades = picture->flags & FRAC_FADES, middle = 1 << (picture->depth - 1);
    for (int side = 0; side < (d->held ? 2 : 1); side++) {
        for (const struct reference_plane *plane = picture->planes;
             plane < picture->planes + picture->count; plane++) {
            const int contrast = fades ? number(d, body, 0, 1024) : 64;
            const int n = fades ? number(d, body, 0, 32 * middle) : 0;
            const int offset = n % 2 ? -(n + 1) / 2 : n / 2;
            const uint16_t *from = side ? plane->held[d->held - 1] : plane->shown;
            for (int i = 0; i < plane->w * plane->h; i++)
                plane->references[side][i] = frac_sample(
                    plane, middle + offset + (((from[i] - middle) * contrast + 32) >> 6));
        }
    }
}

/* Returns its extra bytes. */
static struct span decode_picture(struct decoder *d, struct span body)
{
    struct reference_picture *picture = &d->picture;
    const int flags = number(d, &body, 0, picture->version == 1 ? 15 : 127);
    const int is_key = flags & FRAC_KEY;
    const int second = number(d, &body, is_key, is_key ? 15 : picture->version == 1 ? 0 : 511);
    const int set = is_key ? 0 : second % FRAC_SETS;
    d->ahead = is_key ? 0 : second / FRAC_SETS;
    require(d, !is_key || flags < FRAC_FADES, "a key picture has the flags of another");
    require(d,
            !(flags & FRAC_BETWEEN) == !d->held &&
                (!d->ahead || (flags & FRAC_REFERENCE && d->held < FRAC_STACK &&
                               (!d->held || d->ahead < d->missing[d->held - 1]))),
            "the order is wrong");
    for (int i = 0; i < FRAC_SETS && is_key; i++) {
        memset(d->contexts[i], 0, frac_reference_contexts_size);
        d->last_of_set[i].count = 0;
    }
    if (!(flags & FRAC_SAME_STEPS))
        parse_steps(d, &body);
    else if (require(d, d->last_of_set[set].count, "there are no steps to keep"))
        *picture = d->last_of_set[set];
    picture->flags = flags;
    picture->iterations = is_key ? second : 0;
    picture->contexts = d->contexts[set];
    d->last_of_set[set] = *picture;
    make_references(d, &body);
    const struct span extra =
        take(d, &body, picture->flags & FRAC_EXTRA ? number(d, &body, 1, 1 << 28) : 0);
    if (is_key)
        d->key_flags = picture->flags;
    if (require(d,
                is_key || (d->key_flags & FRAC_REFERENCE &&
                           (d->key_flags & FRAC_GRID) == (picture->flags & FRAC_GRID)),
                "there is no reference") &&
        require(d, frac_reference_parse(picture, body.at, body.end), "a code is not valid"))
        frac_reference_reconstruct(picture);
    return extra;
}

static void parse_samples(struct decoder *d, struct span *contents)
{
    d->type = d->picture.version > 1 ? number(d, contents, 0, 2) : 0;
    d->picture.depth = d->type ? 16 : 8;
    d->least = d->type ? number(d, contents, 0, 65535) : 0;
    d->span = d->type ? number(d, contents, 0, 65535 - d->least) : 255;
    d->least -= d->type == 2 ? 32768 : 0;
}

static uint16_t file_sample(const struct decoder *d, int value)
{
    int shift = 0;
    while (d->type && shift < 8 && d->span << (shift + 1) <= 65535)
        shift++;
    return (uint16_t)(d->least + MIN(MIN(value + (1 << shift >> 1), 65535) >> shift, d->span));
}

static void put_sample(const struct decoder *d, uint16_t sample)
{
    putc(sample & 255, d->out);
    if (d->type)
        putc(sample >> 8, d->out);
}

/* Of the picture, or of the top of the stack. */
static void show_frame(const struct decoder *d, struct span tags, bool is_held)
{
    const struct reference_picture *picture = &d->picture;
    fprintf(d->out, "FRAME%.*s\n", (int)(tags.end - tags.at), (const char *)tags.at);
    for (const struct reference_plane *plane = picture->planes;
         plane < picture->planes + picture->count; plane++) {
        const uint16_t *samples = is_held ? plane->held[d->held - 1] : plane->samples;
        for (int y = 0; y < plane->height; y++)
            for (int x = 0; x < plane->width; x++)
                put_sample(d, file_sample(d, samples[y * plane->w + x]));
        if (is_held || picture->flags & FRAC_REFERENCE)
            memcpy(plane->shown, samples, sizeof *samples * plane->w * plane->h);
    }
}

static void place_frame(struct decoder *d, struct span tags)
{
    if (d->ahead) {
        for (const struct reference_plane *plane = d->picture.planes;
             plane < d->picture.planes + d->picture.count; plane++)
            memcpy(plane->held[d->held], plane->samples, sizeof(uint16_t) * plane->w * plane->h);
        d->held_tags[d->held] = tags;
        d->missing[d->held++] = d->ahead;
        return;
    }
    show_frame(d, tags, false);
    for (; d->held > 0; d->held--) {
        for (int i = 0; i < d->held; i++)
            d->missing[i]--;
        if (d->missing[d->held - 1] > 0)
            break;
        show_frame(d, d->held_tags[d->held - 1], true);
    }
}

static void decode_video(struct decoder *d, struct span contents)
{
    struct reference_picture *picture = &d->picture;
    const int width = number(d, &contents, 1, 16384), height = number(d, &contents, 1, 16384);
    const int planes = number(d, &contents, 1, 3);
    picture->shift_x = number(d, &contents, 0, planes == 3);
    picture->shift_y = number(d, &contents, 0, picture->shift_x);
    const int keyint = number(d, &contents, 1, 1 << 20), size = number(d, &contents, 0, 1023);
    uint8_t *tags = inflated(d, contents, size);
    fprintf(d->out, "YUV4MPEG2%s\n", (char *)tags);
    free(tags);
    make_planes(picture, width, height, planes);
    int since_key = 0;
    for (struct span body = record(d); body.at < body.end && !d->fault; body = record(d)) {
        const struct span extra = decode_picture(d, body);
        since_key = picture->flags & FRAC_KEY ? 0 : since_key + 1;
        if (require(d, since_key < keyint, "a key picture is overdue"))
            place_frame(d, extra);
    }
    require(d, d->held == 0, "a frame is missing");
}

static void to_rgb(const struct reference_picture *picture, uint16_t *pixel)
{
    static const int weights[2][3][2] = { { { 0, 91881 }, { -22554, -46802 }, { 116130, 0 } },
                                          { { 65536, -43691 }, { 0, 87381 }, { -65536, -43691 } } };
    const struct reference_plane *plane = picture->planes;
    const int64_t y = pixel[0], a = pixel[1] - (plane->top + 1) / 2,
                  b = pixel[2] - (plane->top + 1) / 2;
    for (int i = 0; i < 3; i++) {
        const int *w = weights[picture->version - 1][i];
        pixel[i] = frac_sample(plane, (int)(y + ((w[0] * a + w[1] * b + 32768) >> 16)));
    }
}

/* `pixels` is the tile's corner in its page. */
static void decode_tile(struct decoder *d, const struct page_group *pages, uint16_t *pixels,
                        int width, int height)
{
    const int has_alpha = pages->traits >> 1, planes = pages->channels - has_alpha;
    const ptrdiff_t row = (ptrdiff_t)pages->width * pages->channels;
    make_planes(&d->picture, width, height, planes);
    d->key_flags = 0;
    struct span extra = decode_picture(d, record(d));
    const int top = d->picture.planes->top,
              has_matte = has_alpha && d->picture.version > 1 && number(d, &extra, 0, 1);
    uint16_t matte[4];
    for (int i = 0; i < planes * has_matte; i++)
        matte[i] = (uint16_t)number(d, &extra, 0, top);
    uint8_t *alpha = inflated(d, extra, has_alpha * width * height * d->picture.depth / 8);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            uint16_t *pixel = pixels + y * row + x * pages->channels;
            for (int i = 0; i < planes; i++)
                pixel[i] = d->picture.planes[i].samples[y * d->picture.planes[i].w + x];
            if (pages->traits & 1)
                to_rgb(&d->picture, pixel);
            if (has_alpha)
                pixel[planes] =
                    (alpha[y * width + x] + (d->type ? 256 * alpha[(height + y) * width + x] : 0) +
                     (y ? pixel[planes - row] : top)) &
                    top;
            for (int i = 0; i < planes; i++)
                pixel[i] = has_matte && pixel[planes] == 0 ? matte[i] : file_sample(d, pixel[i]);
        }
    }
    free(alpha);
}

static void decode_images(struct decoder *d, struct span contents)
{
    const int tile_width = 32 * number(d, &contents, 1, 64),
              tile_height = 32 * number(d, &contents, 1, 64);
    for (int runs = number(d, &contents, 1, 1 << 24); runs > 0 && !d->fault; runs--) {
        struct page_group pages;
        pages.count = number(d, &contents, 1, 1 << 24);
        pages.width = number(d, &contents, 1, 1 << 24);
        pages.height = number(d, &contents, 1, 1 << 24);
        pages.channels = number(d, &contents, 1, 5);
        pages.traits = number(d, &contents, 0, 3);
        const int planes = pages.channels - (pages.traits >> 1);
        require(d, planes >= (pages.traits & 1 ? 3 : 1) && planes <= 4, "the channels are wrong");
        for (int page = 0; page < pages.count && !d->fault; page++) {
            const size_t size = (size_t)pages.width * pages.height * pages.channels;
            uint16_t *pixels = frac_reference_zeros(size, 2);
            for (int y = 0; y < pages.height && !d->fault; y += tile_height)
                for (int x = 0; x < pages.width && !d->fault; x += tile_width)
                    decode_tile(d, &pages, pixels + ((size_t)y * pages.width + x) * pages.channels,
                                MIN(tile_width, pages.width - x),
                                MIN(tile_height, pages.height - y));
            for (size_t i = 0; i < size; i++)
                put_sample(d, pixels[i]);
            free(pixels);
        }
    }
}

const char *frac_reference_decode(const uint8_t *file, size_t size, FILE *out)
{
    if (size < 5 || memcmp(file, "\211FRC", 4) != 0 || file[4] < 1 || file[4] > 2)
        return "not version 1 or 2";
    struct decoder d = { { file + 5, file + size }, crc32(0, file, 5), .out = out };
    d.picture.version = file[4];
    for (int i = 0; i < FRAC_SETS; i++)
        d.contexts[i] = frac_reference_zeros(frac_reference_contexts_size, 1);
    struct span contents = record(&d);
    const int source = number(&d, &contents, 0, 3);
    parse_samples(&d, &contents);
    if (source == 3)
        decode_video(&d, contents);
    else
        decode_images(&d, contents);
    require(&d, d.file.at == d.file.end, "data follow the end");
    make_planes(&d.picture, 0, 0, 0);
    for (int i = 0; i < FRAC_SETS; i++)
        free(d.contexts[i]);
    return d.fault;
}
