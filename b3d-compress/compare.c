/* compare.c: how far an archive's pixels are from those of the original. */
#include "commands.h"
#include "job.h"
#include "patches.h"
#include "quantiser.h"
#include "util.h"

#include <string.h>

struct error {
    double largest, squares;
};

struct comparison {
    const struct header *header;
    struct reader *original;
    struct noise_model *channels; /* says which camera a sample has; NULL if lossless */
    struct bytes band;
    uint64_t samples, beyond_bound;
    struct error in_dn, in_deviations;
};

static void add_error(struct error *error, double size)
{
    error->largest = fmax(error->largest, size);
    error->squares += size * size;
}

static void compare_sample(struct comparison *comparison, size_t page, int channel,
                           const uint8_t *was, const uint8_t *is)
{
    const struct header *header = comparison->header;
    const enum sample_type type = header->pages[page].type;
    double aligned, value = 0, size = NAN;
    if (!sample_info[type].is_complex) {
        value = sample_value(was, type, 0);
        size = fabs(sample_value(memcpy(&aligned, is, sample_info[type].bytes), type, 0) - value);
    }
    add_error(&comparison->in_dn, isnan(size) ? INFINITY : size);
    const struct channel_noise *noise =
        comparison->channels ? noise_of(comparison->channels, page, channel) : NULL;
    const struct camera *camera =
        noise ? &header->cameras[noise - comparison->channels->channels] : NULL;
    add_error(&comparison->in_deviations,
              camera ? size / camera_deviation(camera, value) : INFINITY);
    comparison->beyond_bound += !camera || size > quantiser_bound(camera, header->step, value);
}

static int compare_patch(void *context, const struct patch *patch)
{
    struct comparison *comparison = context;
    const struct page *page = &comparison->header->pages[patch->page];
    const struct region region = patch->region;
    const size_t sample = sample_info[page->type].bytes, stride = region.width * pixel_bytes(page);
    bytes_clear(&comparison->band);
    uint8_t *band = bytes_extend(&comparison->band, region.height * stride);
    if (!band || reader_read(comparison->original, patch->page, region, band) != 0)
        return -1;
    comparison->samples += (uint64_t)region.width * region.height * patch->channels;
    for (int y = 0; y < region.height; y++) {
        const uint8_t *is = patch->samples + y * patch->stride, *row = band + y * stride;
        if (patch->channels == page->channels && memcmp(is, row, stride) == 0)
            continue;
        for (const uint8_t *pixel = row; pixel < row + stride; pixel += pixel_bytes(page))
            for (int c = patch->channel; c < patch->channel + patch->channels; c++, is += sample)
                if (memcmp(is, pixel + c * sample, sample) != 0)
                    compare_sample(comparison, patch->page, c, pixel + c * sample, is);
    }
    return 0;
}

static int match_original(struct comparison *comparison, const char *name, const char *original)
{
    const struct header *header = comparison->header;
    const bool has_pages = has_pages_of(comparison->original, header);
    if (has_pages && header->step > 0 &&
        !(comparison->channels = noise_model_new(reader_info(comparison->original))))
        return -1;
    if (has_pages && (!comparison->channels || comparison->channels->count == header->camera_count))
        return 0;
    return fail(name, "%s has other pages or channels; give --compare this archive's original",
                original);
}

static void report_errors(struct task *task, const struct comparison *comparison)
{
    const double count = (double)comparison->samples;
    const struct {
        const char *key;
        double value;
    } figures[] = { { "max_error_dn", comparison->in_dn.largest },
                    { "rms_error_dn", sqrt(comparison->in_dn.squares / count) },
                    { "max_error_sd", comparison->in_deviations.largest },
                    { "rms_error_sd", sqrt(comparison->in_deviations.squares / count) } };
    for (size_t i = 0; i < ARRAY_LEN(figures); i++)
        json_object_set_new(task->stats, figures[i].key,
                            isfinite(figures[i].value) ? json_real(figures[i].value) : json_null());
    printf("%s\n  largest error  %.6g DN, %.3f sd\n  RMS error      %.4g DN, %.3f sd\n", task->name,
           figures[0].value, figures[2].value, figures[1].value, figures[3].value);
}

int compare_archive(struct task *task, struct archive *archive, const char *original)
{
    const struct header *header = &archive->header;
    if (header->page_count == 0)
        return fail(task->name, "holds no image; restore it and use cmp");
    struct comparison comparison = { .header = header,
                                     .original =
                                         reader_open(original, task->memory / READER_SHARE) };
    struct patch_walk walk = {
        header, { 0, header->page_count - 1 }, compare_patch, &comparison, 0
    };
    int status = -(!comparison.original || match_original(&comparison, task->name, original) ||
                   walk_archive(task, archive, &walk));
    if (status == 0)
        report_errors(task, &comparison);
    if (status == 0 && comparison.beyond_bound > 0)
        status =
            fail(task->name, "%llu samples differ from %s%s; it is not this archive's original",
                 (unsigned long long)comparison.beyond_bound, original,
                 header->step > 0 ? " by more than the bound" : "");
    noise_model_free(comparison.channels);
    reader_close(comparison.original);
    bytes_free(&comparison.band);
    return status;
}
