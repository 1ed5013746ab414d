/* radar-measure.c: prints one figure of a SAR image. Bands count from 0.
 *
 *     mean|looks UNIT FILE BAND X Y W H   of the intensity; UNIT is amplitude, intensity or db
 *     error|phase-error A BAND B BAND     root mean square; A's BAND may be its page instead
 *     difference A B [FACTOR]             root mean square of all of B / FACTOR - A, over that of A
 *     zeros FILE                          how many pixels of the first band are 0
 *     residues FILE                       how many a filtered pair's phase has
 *     indefinite FILE                     how many 3x3 matrices are not positive semi-definite */
#include "base/report.h"
#include "image/reader.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct raw {
    struct page page;
    size_t pixels, page_count;
    void *samples;
};

static int load(struct raw *raw, const char *path)
{
    struct reader *reader = reader_open(path, 1 << 28);
    if (!reader)
        return -1;
    const struct image_info *info = reader_info(reader);
    const struct page *page = info->pages;
    *raw = (struct raw){ *page, (size_t)page->width * page->height, info->page_count,
                         allocate(path, info->page_count * page->height, row_bytes(page)) };
    int status = raw->samples ? 0 : -1;
    for (size_t i = 0; i < info->page_count && status == 0; i++)
        status = reader_read(reader, i, (struct region){ 0, 0, page->width, page->height },
                             (char *)raw->samples + i * page->height * row_bytes(page));
    reader_close(reader);
    return status;
}

static double complex sample_at(const struct raw *raw, size_t pixel, size_t channel)
{
    const struct page *page = &raw->page;
    const size_t index = (channel / page->channels * raw->pixels + pixel) * page->channels +
                         channel % page->channels;
    if (!sample_info[page->type].is_complex)
        return sample_value(raw->samples, page->type, index);
    return sample_value(raw->samples, page->type, 2 * index) +
           I * sample_value(raw->samples, page->type, 2 * index + 1);
}

/* Of a complex sample, the intensity. */
static double value_at(const struct raw *raw, size_t pixel, size_t channel)
{
    const double complex sample = sample_at(raw, pixel, channel);
    return creal(sample_info[raw->page.type].is_complex ? sample * conj(sample) : sample);
}

static double phase_at(const struct raw *raw, size_t pixel, size_t channel)
{
    const double complex sample = sample_at(raw, pixel, channel);
    return sample_info[raw->page.type].is_complex ? carg(sample) : creal(sample);
}

static size_t number(const char *text)
{
    return strtoul(text, NULL, 10);
}

static double moment(const struct raw *raw, char **argv, int power)
{
    const size_t width = number(argv[7]), count = width * number(argv[8]);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = value_at(
            raw, (number(argv[6]) + i / width) * raw->page.width + number(argv[5]) + i % width,
            number(argv[4]));
        sum += pow(*argv[2] == 'a'   ? value * value
                   : *argv[2] == 'd' ? pow(10, value / 10)
                                     : value,
                   power);
    }
    return sum / (double)count;
}

static double error(const struct raw *a, size_t channel, const struct raw *b, size_t other,
                    bool is_phase)
{
    double sum = 0;
    for (size_t i = 0; i < a->pixels; i++)
        sum += pow(is_phase ? remainder(phase_at(a, i, channel) - phase_at(b, i, other), 2 * M_PI)
                            : value_at(a, i, channel) - value_at(b, i, other),
                   2);
    return sqrt(sum / (double)a->pixels);
}

static double difference(const struct raw *a, const struct raw *b, double factor)
{
    double errors = 0, squares = 0;
    for (size_t channel = 0; channel < a->page.channels * a->page_count; channel++)
        for (size_t i = 0; i < a->pixels; i++) {
            errors += pow(value_at(b, i, channel) / factor - value_at(a, i, channel), 2);
            squares += pow(value_at(a, i, channel), 2);
        }
    return sqrt(errors / squares);
}

static double count_indefinite(const struct raw *raw)
{
    double count = 0;
    for (size_t i = 0; i < raw->pixels; i++) {
        double v[9];
        for (int channel = 0; channel < 9; channel++)
            v[channel] = value_at(raw, i, channel);
        const double complex c12 = v[1] + I * v[2], c13 = v[3] + I * v[4], c23 = v[6] + I * v[7];
        const double a = v[5] - pow(cabs(c12), 2) / v[0], b = v[8] - pow(cabs(c13), 2) / v[0];
        count +=
            !(v[0] > 0 && a >= 0 && b >= 0 && a * b >= pow(cabs(c23 - conj(c12) * c13 / v[0]), 2));
    }
    return count;
}

static double count_zeros(const struct raw *raw)
{
    double count = 0;
    for (size_t i = 0; i < raw->pixels; i++)
        count += value_at(raw, i, 0) == 0;
    return count;
}

/* Squares of four pixels around which the wrapped differences add up to a turn. */
static double count_residues(const struct raw *raw)
{
    const size_t width = raw->page.width, corners[5] = { 0, 1, width + 1, width, 0 };
    double count = 0;
    for (size_t i = 0; i + width + 1 < raw->pixels; i++) {
        double sum = 0;
        for (int j = 0; j < 4; j++)
            sum += remainder(
                phase_at(raw, i + corners[j + 1], 1) - phase_at(raw, i + corners[j], 1), 2 * M_PI);
        count += i % width < width - 1 && fabs(sum) > M_PI;
    }
    return count;
}

static bool load_alike(struct raw *a, const char *first, struct raw *b, const char *second)
{
    return load(a, first) == 0 && load(b, second) == 0 && a->pixels == b->pixels;
}

int main(int argc, char **argv)
{
    report_setup("radar-measure", VERBOSITY_NORMAL);
    struct raw a = { 0 }, b = { 0 };
    int status = 0;
    if (argc == 9 && load(&a, argv[3]) == 0) {
        const double mean = moment(&a, argv, 1);
        printf("%.9g\n",
               *argv[1] == 'm' ? mean : mean * mean / (moment(&a, argv, 2) - mean * mean));
    } else if (argc == 6 && load_alike(&a, argv[2], &b, argv[4])) {
        printf("%.4g\n", error(&a, number(argv[3]), &b, number(argv[5]), *argv[1] == 'p'));
    } else if ((argc == 4 || argc == 5) && load_alike(&a, argv[2], &b, argv[3]) &&
               a.page.channels * a.page_count <= b.page.channels * b.page_count) {
        printf("%.4g\n", difference(&a, &b, argc == 5 ? strtod(argv[4], NULL) : 1));
    } else if (argc == 3 && *argv[1] == 'r' && load(&a, argv[2]) == 0 && a.page.channels == 3) {
        printf("%g\n", count_residues(&a));
    } else if (argc == 3 && load(&a, argv[2]) == 0 && (*argv[1] == 'z' || a.page.channels == 9)) {
        printf("%g\n", *argv[1] == 'z' ? count_zeros(&a) : count_indefinite(&a));
    } else {
        status = fail(NULL, "cannot measure that; see tests/tools/radar-measure.c");
    }
    free(a.samples);
    free(b.samples);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
