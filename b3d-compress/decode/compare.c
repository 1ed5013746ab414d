/* compare.c: whether an archive holds all of a file, and how far its pixels are from the file's.
 *
 * The original is read as the stream that archiving it would give. Each decoded chunk must equal
 * its part of that stream, but for samples that a lossy archive may move within their bound. */
#include "compare.h"

#include "b3d-compress/core/job.h"
#include "b3d-compress/core/source.h"
#include "b3d-compress/core/storage.h"
#include "b3d-compress/encode/lossy/quantiser.h"
#include "base/util.h"
#include "noise/noise.h"
#include "patches.h"

#include <float.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>

struct error {
    double largest, sum, squares;
};

struct differences {
    struct error in_dn, in_deviations;
    uint64_t beyond_bound; /* samples */
    bool in_other_bytes;
};

struct comparison {
    const struct b3d_header *header;
    struct b3d_source original;
    struct noise_model *channels; /* says which camera a sample has; NULL if lossless */
    pthread_mutex_t lock;         /* guards `total` */
    struct differences total;
};

static void add_error(struct error *to, struct error more)
{
    to->largest = MAX(to->largest, more.largest);
    to->sum += more.sum;
    to->squares += more.squares;
}

static struct error error_of(double difference)
{
    return (struct error){ fabs(difference), difference, difference * difference };
}

static const struct b3d_camera *camera_of(const struct comparison *comparison, size_t page,
                                          int channel)
{
    const struct channel_noise *noise =
        comparison->channels ? noise_of(comparison->channels, page, channel) : NULL;
    return noise ? &comparison->header->cameras[noise - comparison->channels->channels] : NULL;
}

static double value_at(const uint8_t *sample, enum sample_type type)
{
    double aligned;
    if (type == SAMPLE_U16)
        return sample[0] | sample[1] << 8;
    if (sample_info[type].is_complex)
        return NAN;
    return sample_value(memcpy(&aligned, sample, sample_info[type].bytes), type, 0);
}

/* Adds what one channel of a run has lost. The part of a tile that lies outside its page must keep
 * the bound too, but is left out of the figures. */
static void compare_channel(const struct comparison *comparison, const struct b3d_chunk *chunk,
                            const struct row_run *run, uint32_t channel,
                            const uint8_t *const was_is[2], struct differences *to)
{
    const struct row_group *group = &chunk->groups[run->group];
    const struct page *page = &comparison->header->pages[run->page];
    const struct b3d_camera *camera =
        camera_of(comparison, run->page, (int)(run->channel + channel));
    struct differences found = *to;
    size_t at = run->start + channel * group->sample_bytes;
    for (uint64_t y = run->y; y < run->y + run->rows; y++)
        for (uint64_t x = run->x; x < run->x + group->width; x++, at += group_pixel_bytes(group)) {
            const uint8_t *was = was_is[0] + at, *is = was_is[1] + at;
            if (!camera && memcmp(was, is, group->sample_bytes) == 0)
                continue;
            const double value = value_at(was, page->type);
            const double change = value_at(is, page->type) - value;
            const double deviation = camera ? b3d_camera_deviation(camera, value) : 0;
            found.beyond_bound += !camera;
            if (x >= (uint64_t)page->width || y >= (uint64_t)page->height)
                continue; /* a tile's padding takes levels that were chosen for the pixels */
            found.beyond_bound +=
                camera &&
                fabs(change) > b3d_quantiser_bound(camera, comparison->header->step, value);
            add_error(&found.in_dn, error_of(isnan(change) ? INFINITY : change));
            add_error(&found.in_deviations,
                      error_of(camera ? change / MAX(deviation, DBL_MIN) : INFINITY));
        }
    *to = found;
}

static int compare_chunk(void *state, const struct b3d_chunk *chunk, uint8_t *is, uint8_t *was)
{
    struct comparison *comparison = state;
    const struct b3d_header *header = comparison->header;
    if (b3d_source_read(&comparison->original, chunk, was) != 0)
        return -1;
    if (memcmp(was, is, chunk->head.span) == 0)
        return 0;
    struct differences found = { 0 };
    uint32_t end = 0;
    for (uint32_t i = 0; i < chunk->run_count && header->runs_hold_pages; i++) {
        const struct row_run *run = &chunk->runs[i];
        const struct row_group *group = &chunk->groups[run->group];
        found.in_other_bytes |= memcmp(was + end, is + end, run->start - end) != 0;
        end = run->start + b3d_run_bytes(chunk, run);
        if (group->is_big_endian) {
            swap_byte_order(was + run->start, header->pages[run->page].type, end - run->start);
            swap_byte_order(is + run->start, header->pages[run->page].type, end - run->start);
        }
        for (uint32_t channel = 0; channel < group->channels; channel++)
            compare_channel(comparison, chunk, run, channel, (const uint8_t *[]){ was, is },
                            &found);
    }
    found.in_other_bytes |= memcmp(was + end, is + end, chunk->head.span - end) != 0;
    pthread_mutex_lock(&comparison->lock);
    add_error(&comparison->total.in_dn, found.in_dn);
    add_error(&comparison->total.in_deviations, found.in_deviations);
    comparison->total.beyond_bound += found.beyond_bound;
    comparison->total.in_other_bytes |= found.in_other_bytes;
    pthread_mutex_unlock(&comparison->lock);
    return 0;
}

/* Only a recoded or a lossy archive needs the original's pages. */
static int match_pages(struct comparison *comparison, const char *archive)
{
    const struct b3d_header *header = comparison->header;
    struct b3d_source *original = &comparison->original;
    if (header->step == 0 && header->skeleton_bytes == 0)
        return 0;
    if (b3d_source_find_pages(original) != 0)
        return -1;
    const bool has_pages = original->reader && b3d_has_pages_of(original->reader, header);
    if (has_pages && header->skeleton_bytes > 0) {
        const char *obstacle = b3d_reader_recoding_obstacle(original->reader);
        if (obstacle)
            return fail(original->file.name,
                        "%s cannot give back all its other bytes, since %s; archive it again",
                        archive, obstacle);
        if (b3d_source_recode(original) != 0)
            return -1;
    }
    if (has_pages && header->step > 0 &&
        !(comparison->channels = noise_model_new(reader_info(original->reader))))
        return -1;
    if (has_pages && (!comparison->channels || comparison->channels->count == header->camera_count))
        return 0;
    return fail(original->file.name, "differs from %s: it has other pages or channels", archive);
}

static int match_size(const struct comparison *comparison, const char *archive)
{
    const struct b3d_header *header = comparison->header, *own = &comparison->original.header;
    if (own->file_bytes != header->file_bytes)
        return fail(comparison->original.file.name,
                    "differs from %s: it has %" PRIu64 " bytes, not %" PRIu64, archive,
                    own->file_bytes, header->file_bytes);
    if (own->stream_bytes != header->stream_bytes)
        return fail(comparison->original.file.name, "differs from %s: it has another layout",
                    archive);
    return 0;
}

static struct b3d_pixel_errors summarise(const struct comparison *comparison)
{
    const struct b3d_header *header = comparison->header;
    const struct error *dn = &comparison->total.in_dn, *sd = &comparison->total.in_deviations;
    double count = header->page_count == 0;
    for (const struct page *page = header->pages; page < header->pages + header->page_count; page++)
        count += (double)page->width * page->height * page->channels;
    return (struct b3d_pixel_errors){
        .are_known = header->runs_hold_pages || !comparison->total.in_other_bytes,
        .largest = { dn->largest, sd->largest },
        .rms = { sqrt(dn->squares / count), sqrt(sd->squares / count) },
        .mean = { dn->sum / count, sd->sum / count }
    };
}

static int judge(const struct comparison *comparison, const char *archive,
                 struct b3d_pixel_errors *errors)
{
    const struct b3d_header *header = comparison->header;
    const struct differences *total = &comparison->total;
    const char *original = comparison->original.file.name;
    *errors = summarise(comparison);
    if (total->beyond_bound > 0)
        return fail(original, "%" PRIu64 " samples differ from %s%s", total->beyond_bound, archive,
                    header->step > 0 ? " by more than the bound" : "");
    if (total->in_other_bytes)
        return fail(original, "differs from %s%s", archive,
                    header->runs_hold_pages ? " outside its pixels" : "");
    return 0;
}

int b3d_compare_archive(struct context *context, struct b3d_archive *archive, const char *original,
                        struct b3d_pixel_errors *errors)
{
    errors->are_known = false;
    struct comparison comparison = { .header = &archive->header,
                                     .lock = PTHREAD_MUTEX_INITIALIZER };
    struct b3d_source *source = &comparison.original;
    const char *name = strcmp(original, "-") == 0 ? "standard input" : original;
    const int status =
        b3d_source_open(source, original, name, context->memory / READER_SHARE) ||
        match_pages(&comparison, archive->name) || match_size(&comparison, archive->name) ||
        b3d_inspect_chunks(context, archive, compare_chunk, &comparison) ||
        b3d_source_check_unchanged(source) || judge(&comparison, archive->name, errors);
    if (source->has_read_fault)
        fail(name, "%s", source->read_fault);
    noise_model_free(comparison.channels);
    b3d_source_close(source);
    return -status;
}
