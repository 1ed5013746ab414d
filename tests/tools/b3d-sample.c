/* b3d-sample.c: TIFF files for the tests of b3d-compress.
 *
 * b3d-sample CONTENT TYPE WIDTH HEIGHT CHANNELS PAGES OUTPUT [be] [planar] [tiled] [lzw] [private]
 *            [zct]
 * b3d-sample draw COUNT    that many seeded layouts, as plain-N.tif and packed-N.tif
 *
 * CONTENT is camera (gain 2, offset 100 or for signed types 0, read noise 1.5), sparse (the same
 * times 8), extremes (the same with zeros and saturated pixels), padded (mostly zeros), hot (with
 * one 4094 and one 4095), loud (gain 16), dark (no light), quiet (gain 0.3), photons (mostly rare
 * ones), clipped (noise of 20 DN about zero, shared between rows), classes (speckled, 1 to 16),
 * inset (camera with two small labels), baseline (photons on a floor that is not the lowest value),
 * random, or one of drawn_value()'s. With commas between several, the planes take them in turn. */
#include "tests/unit/simulation.h"
#include "tests/unit/tiff_sample.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct tiff_sample sample;
static const char *content;
static unsigned short seed[3] = { 4, 5, 6 };

static double exposure(double gain, double electrons)
{
    const double noise = sqrt(electrons + 1.5 * 1.5) * random_gaussian(seed);
    return round((sample_info[sample.type].lowest < 0 ? 0 : 100) + gain * (electrons + noise));
}

/* The same whenever a place is asked for. */
static double fixed_gaussian(int x, int y)
{
    static double drawn[256][256];
    double *value = &drawn[y % 256][x % 256];
    if (*value == 0)
        *value = random_gaussian(seed);
    return *value;
}

/* The content of a plane, followed by the rest of the list. */
static const char *content_of(size_t plane)
{
    const char *name = content;
    for (size_t i = 0; i < plane && strchr(content, ','); i++)
        name = strchr(name, ',') ? strchr(name, ',') + 1 : content;
    return name;
}

static bool is(const char *list, const char *name)
{
    return strcspn(list, ",") == strlen(name) && strncmp(list, name, strlen(name)) == 0;
}

/* NAN unless the content is one with no noise. */
static double drawn_value(const char *name, int x, int y)
{
    const double radius = hypot(x % 13 - 6, y % 11 - 5);
    const struct {
        const char *name;
        double value;
    } drawings[] = {
        { "constant", 77 },
        { "labels", (x / 24 * 7 + y / 24 * 3) % 11 },
        { "dense-labels", (int)((x / 2 * 7919LL + y / 2 * 104729LL) % 5003) },
        { "rare-labels", x % 50 < 3 && y % 40 < 3 ? 200 + x / 50 + y / 40 * 9 : 0 },
        { "points", x % 7 == 3 && y % 5 == 2 ? 1 + x / 7 + y / 5 * 30 : 0 },
        { "mask", radius < 4 ? 255 : 0 },
        { "ramp", round(3.7 * x + 1.3 * y) },
        { "distances", round(100 * radius) },
        { "lines", (x + y) % 17 == 0   ? 300
                   : (x - y) % 23 == 0 ? 302
                                       : 301 },
    };
    for (size_t i = 0; i < sizeof drawings / sizeof *drawings; i++)
        if (is(name, drawings[i].name))
            return drawings[i].value;
    return NAN;
}

static double value_at(size_t page, int x, int y, size_t channel)
{
    const struct sample_info *type = &sample_info[sample.type];
    const char *name = content_of(page * sample.channels + channel);
    const double drawn = is(name, "camera") ? NAN : drawn_value(name, x, y);
    if (!isnan(drawn))
        return drawn;
    if (is(name, "extremes") && (x + 3 * y) % 23 < 2)
        return (x + 3 * y) % 23 ? type->highest : 0;
    if (is(name, "padded") && x < sample.width * 2 / 3)
        return 0;
    if (is(name, "hot") && x < 2 && y == 1)
        return 4094 + x;
    const double scene = simulated_scene(x + (int)page, y + 9 * (int)channel);
    if (is(name, "inset") && x >= 41 && x < 55 && y >= 1 && y < 8)
        return x < 48 ? 150 : 151;
    if (is(name, "photons"))
        return 2 * random_poisson(seed, x < 20 ? 30 * scene : 0.02 + 0.2 * scene);
    if (is(name, "baseline"))
        return x == 0 ? 2 : 3 + 8 * random_poisson(seed, x < 40 ? 30 * scene : 0.1);
    if (is(name, "classes"))
        return 1 + (double)(nrand48(seed) % 16);
    if (is(name, "dark"))
        return exposure(2, 0);
    if (is(name, "quiet"))
        return exposure(0.3, x < 20 ? 2000 * scene : 8);
    if (is(name, "clipped"))
        return fmax(round(20 * (fixed_gaussian(x, y) + fixed_gaussian(x, y + 1)) / M_SQRT2), 0);
    const double value =
        exposure(is(name, "loud") ? 16 : 2, 2 + (type->bytes == 1 ? 40 : 300) * scene);
    return fmin(value * (is(name, "sparse") ? 8 : 1), type->highest);
}

/* A sample's bytes are asked for in order. */
static uint8_t content_at(size_t page, int x, int y, size_t byte)
{
    static uint32_t bits;
    const size_t size = sample_info[sample.type].bytes;
    if (strcmp(content, "random") == 0)
        return (uint8_t)(nrand48(seed) >> 16);
    if (byte % size == 0) {
        const float value = (float)value_at(page, x, y, byte / size);
        bits = (uint32_t)(int32_t)value;
        if (sample.type == SAMPLE_F32)
            memcpy(&bits, &value, sizeof bits);
    }
    return (uint8_t)(bits >> byte % size % sizeof bits * 8);
}

static void add_private_tag(TIFF *tiff, int page)
{
    static const TIFFFieldInfo field = { 65000, 1, 1, TIFF_LONG, FIELD_CUSTOM, 1, 0, "Private" };
    TIFFMergeFieldInfo(tiff, &field, 1);
    TIFFSetField(tiff, field.field_tag, 1000 + page);
}

static int draw(int count)
{
    static const int widths[] = { 1, 2, 31, 127, 128, 129, 255, 256, 257, 300, 515 };
    content = "camera";
    for (int i = 0; i < count; i++) {
        sample = tiff_sample_draw(seed);
        sample.width = widths[i % (sizeof widths / sizeof *widths)];
        sample.content = content_at;
        char path[32];
        snprintf(path, sizeof path, "%s-%d.tif",
                 sample.compression == COMPRESSION_NONE ? "plain" : "packed", i);
        tiff_sample_save(path, sample);
    }
    return 0;
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "draw") == 0)
        return draw(number(argv[2]));
    if (argc < 8) {
        fputs("usage: see tests/tools/b3d-sample.c\n", stderr);
        return 2;
    }
    content = argv[1];
    sample = (struct tiff_sample){ number(argv[3]), number(argv[4]), number(argv[5]),
                                   number(argv[6]), .content = content_at };
    while (sample.type + 1 < SAMPLE_TYPES && strcmp(sample_info[sample.type].name, argv[2]) != 0)
        sample.type++;
    for (int i = 8; i < argc; i++) {
        sample.is_big_endian |= strcmp(argv[i], "be") == 0;
        sample.is_planar |= strcmp(argv[i], "planar") == 0;
        if (strcmp(argv[i], "tiled") == 0)
            sample.tile_side = 48;
        if (strcmp(argv[i], "lzw") == 0)
            sample.compression = COMPRESSION_LZW;
        if (strcmp(argv[i], "zct") == 0) /* for 8 pages */
            sample.description =
                "ImageJ=1.54\nimages=8\nchannels=2\nslices=2\nframes=2\norder=zct\n";
        if (strcmp(argv[i], "private") == 0)
            sample.add_tags = add_private_tag;
    }
    tiff_sample_save(argv[7], sample);
    return 0;
}
