/* input.c: the files of one input, and what they and the options say of each channel. */
#include "input.h"

#include "cli/image_task.h"
#include "cli/series/series.h"
#include "image/backend.h"
#include "image/file_series.h"
#include "placement.h"
#include "polsarpro.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double number_or(const char *text, double otherwise)
{
    char *end;
    const double value = strtod(text, &end);
    return end > text ? value : otherwise;
}

static void apply_traits(struct nlsar_channel *channel, const struct gdal_band *traits)
{
    const char(*text)[GDAL_LONGEST_TEXT + 1] = traits->text;
    channel->label = nlsar_label_parse(text[GDAL_NAME], strlen(text[GDAL_NAME]));
    channel->scale = number_or(text[GDAL_SCALE], 1);
    channel->offset = number_or(text[GDAL_OFFSET], 0);
    channel->has_nodata |= *text[GDAL_NODATA] != '\0';
    channel->nodata = number_or(text[GDAL_NODATA], channel->nodata);
    const struct nlsar_label unit = nlsar_label_parse(text[GDAL_UNIT], strlen(text[GDAL_UNIT]));
    /* SNAP may leave the unit "intensity" on a band that it names as dB. */
    if (unit.form != FORM_UNKNOWN && channel->label.form != FORM_DB)
        channel->label.form = unit.form;
    channel->label.is_in_degrees |= unit.is_in_degrees;
}

static int read_traits(struct reader *reader, struct nlsar_channel *channels)
{
    const struct image_info *info = reader_info(reader);
    struct gdal_band *traits = allocate(info->name, (size_t)info->pages->channels, sizeof *traits);
    if (!traits)
        return -1;
    struct metadata metadata;
    const int status = reader_metadata(reader, 0, &metadata);
    gdal_get_bands(metadata.fields[FIELD_GDAL_XML].data, traits, info->pages->channels);
    for (int i = 0; i < info->pages->channels; i++)
        apply_traits(&channels[i], &traits[i]);
    metadata_free(&metadata);
    free(traits);
    return status;
}

static int rename_channels(struct nlsar_channel *channels, int count, const char *names,
                           const char *file)
{
    int given = 0;
    for (const char *name = names; name; given++) {
        const char *end = strchrnul(name, ',');
        if (given < count) {
            const struct nlsar_label known = channels[given].label;
            channels[given].label = nlsar_label_parse(name, (size_t)(end - name));
            if (channels[given].label.form == FORM_UNKNOWN)
                channels[given].label.form = known.form;
            channels[given].label.is_in_degrees |= known.is_in_degrees;
        }
        name = *end ? end + 1 : NULL;
    }
    return given == count
               ? 0
               : fail(file, "has %d bands, but --bands names %d; name each of them", count, given);
}

/* Takes over the reader, which is NULL after a failure. */
static int add_image(struct nlsar_scene *scene, struct reader *reader, const char *names)
{
    struct nlsar_channel *channels = nlsar_scene_add_image(scene, reader);
    if (!channels || read_traits(reader, channels))
        return -1;
    const struct image_info *info = reader_info(reader);
    for (int i = 0; i < info->pages->channels; i++)
        if (!isnormal(channels[i].scale) || !isfinite(channels[i].offset))
            return fail(info->name,
                        "band %d has the scale %g and the offset %g; correct them with gdal_edit",
                        i + 1, channels[i].scale, channels[i].offset);
    return names ? rename_channels(channels, info->pages->channels, names, info->name) : 0;
}

static int add_further_image(struct nlsar_scene *scene, struct task *task, const char *path,
                             size_t memory, const char *names)
{
    struct reader *reader = reader_open(path, memory);
    task->bytes_in += reader ? reader_info(reader)->file_bytes : 0;
    if (add_image(scene, reader, names))
        return -1;
    return nlsar_placement_compare(scene->sources[0].reader, reader, false);
}

/* The bands of the file that are named as phase or coherence, or else all of them, take that role
 * from any band before. The others are left out. */
static int add_image_as(struct nlsar_scene *scene, struct task *task, const char *path,
                        size_t memory, const struct nlsar_label role)
{
    const int first = scene->channel_count, source = scene->source_count;
    if (add_further_image(scene, task, path, memory, NULL))
        return -1;
    if (sample_info[scene->sources[source].page.type].is_complex)
        return fail(path, "its samples are complex; give a file of real ones");
    bool has_role[MOST_SCENE_CHANNELS], has_names = false;
    for (int i = 0; i < scene->channel_count; i++) {
        const struct nlsar_label *label = &scene->channels[i].label;
        has_role[i] = role.is_phase ? label->is_phase : label->is_coherence;
        has_names |= has_role[i] && i >= first;
    }
    for (int i = 0; i < scene->channel_count; i++) {
        struct nlsar_label *label = &scene->channels[i].label;
        const bool is_in_degrees = label->is_in_degrees;
        if (i >= first && !scene->channels[i].is_mask && has_role[i] == has_names)
            *label = role;
        else if (i >= first || has_role[i])
            *label = (struct nlsar_label){ .is_ancillary = true };
        label->is_in_degrees = is_in_degrees;
    }
    return 0;
}

static enum nlsar_antenna polarisation_in_name(const char *path)
{
    const enum nlsar_antenna antenna =
        nlsar_label_parse(basename(path), strlen(basename(path))).antenna;
    return antenna <= VH ? antenna : ANTENNA_UNKNOWN;
}

static enum nlsar_antenna polarisation_of(const struct nlsar_channel *channel, const char *path)
{
    const enum nlsar_antenna own = channel->label.antenna;
    return own && own <= VH ? own : polarisation_in_name(path);
}

/* What the first file says of its bands is applied to all. */
static const char *find_difference(const struct nlsar_channel *own, const char *path,
                                   const struct nlsar_channel *first, const char *first_path,
                                   const struct nlsar_request *request)
{
    const enum nlsar_antenna a = polarisation_of(own, path), b = polarisation_of(first, first_path);
    const bool has_value = own->has_nodata && !isnan(own->nodata),
               first_has_value = first->has_nodata && !isnan(first->nodata);
    if (a && b && a != b)
        return "polarisation; give the other one with --cross";
    if (own->scale != first->scale || own->offset != first->offset)
        return "scale or offset; apply them with gdal_translate -unscale";
    if (!request->has_nodata &&
        (has_value != first_has_value || (has_value && own->nodata != first->nodata)))
        return "nodata value; make them alike, or give --nodata";
    if ((own->label.form != first->label.form && request->parameters.form == FORM_UNKNOWN) ||
        own->label.piece != first->label.piece || own->label.row != first->label.row ||
        own->label.is_ancillary != first->label.is_ancillary)
        return "unit or meaning; convert it, or name the bands with --bands";
    return NULL;
}

static int check_series_file(const struct nlsar_scene *scene, const struct nlsar_channel *first,
                             struct reader *reader, const struct nlsar_request *request,
                             const char *first_path)
{
    const struct image_info *info = reader_info(reader);
    struct nlsar_scene own = { .name = scene->name };
    if (add_image(&own, reader, request->channel_names))
        return -1;
    for (int i = 0; i < info->pages->channels; i++) {
        const char *difference =
            find_difference(&own.channels[i], info->name, &first[i], first_path, request);
        if (difference)
            return fail(info->name, "band %d differs from that of %s in its %s", i + 1, first_path,
                        difference);
    }
    return 0;
}

/* Adds the task's file or series. Dates that are filtered together must lie on one grid, which
 * is that of the first one that has any. */
static int add_dates(struct nlsar_scene *scene, struct task *task, size_t memory,
                     const struct nlsar_request *request)
{
    const struct nlsar_channel *channels = scene->channels + scene->channel_count;
    struct reader *series = image_task_read(task, memory);
    int status = add_image(scene, series, request->channel_names);
    if (status == 0 && task->series)
        scene->sources[channels->source].is_series = true;
    struct reader *placed = NULL;
    size_t placed_file = 0;
    for (size_t i = 0; status == 0 && task->series && i < task->series->count; i++) {
        struct reader *reader = file_series_borrow(series, i);
        if (!reader || check_series_file(scene, channels, reader, request, task->input) ||
            (placed && nlsar_placement_compare(placed, reader, true)))
            status = -1;
        if (status == 0 && !placed && request->parameters.temporal && nlsar_is_placed(reader)) {
            placed = reader;
            placed_file = i;
        } else if (reader) {
            file_series_return(series, i);
        }
    }
    if (placed)
        file_series_return(series, placed_file);
    return status;
}

/* Where the bands' names do not tell the polarisations, the files' do, or else their order. */
static int add_cross(struct nlsar_scene *scene, struct task *task, struct task *cross,
                     size_t memory, const struct nlsar_request *request)
{
    const int first_count = scene->channel_count, source = scene->source_count;
    if (add_dates(scene, cross, memory, request) ||
        nlsar_placement_compare(scene->sources[0].reader, scene->sources[source].reader, false))
        return -1;
    task->bytes_in += cross->bytes_in;
    enum nlsar_antenna own = polarisation_of(scene->channels, task->input),
                       other = polarisation_of(&scene->channels[first_count], cross->input);
    if (own && own == other)
        return fail(cross->name, "has the polarisation of %s; give --cross the other one",
                    task->name);
    own = own ? own : other == HH || other == VV ? VH : VV;
    other = other ? other : own == HH || own == VV ? VH : VV;
    for (int i = 0; i < scene->channel_count; i++) {
        enum nlsar_antenna *antenna = &scene->channels[i].label.antenna;
        if (*antenna == ANTENNA_UNKNOWN || *antenna > VH)
            *antenna = i < first_count ? own : other;
    }
    return 0;
}

static int add_images(struct nlsar_scene *scene, struct task *task, struct task *cross,
                      const struct nlsar_request *request, const char *second)
{
    const size_t memory =
        task->context->memory / READER_SHARE /
        (1 + !!second + !!request->cross + !!request->phase + !!request->coherence);
    if (add_dates(scene, task, memory, request) ||
        (request->cross && add_cross(scene, task, cross, memory, request)))
        return -1;
    const int first_count = scene->channel_count;
    if (second && add_further_image(scene, task, second, memory, request->channel_names))
        return -1;
    for (int i = 0; second && i < scene->channel_count; i++)
        scene->channels[i].label.antenna = i < first_count ? FIRST_PASS : SECOND_PASS;
    const struct nlsar_label phase = { .is_phase = true }, coherence = { .is_coherence = true };
    if (request->phase && add_image_as(scene, task, request->phase, memory, phase))
        return -1;
    return request->coherence ? add_image_as(scene, task, request->coherence, memory, coherence)
                              : 0;
}

static int add_folder(struct nlsar_scene *scene, struct task *task,
                      const struct nlsar_request *request)
{
    if (task->series || request->cross)
        return fail(task->name,
                    "a PolSARpro folder is filtered alone; leave out --series and --cross");
    if (scene->has_two_files || request->channel_names || request->coherence ||
        request->parameters.form > FORM_COVARIANCE)
        return fail(task->name, "a PolSARpro folder holds matrices; leave out --input, --pair, "
                                "--coherence and --bands");
    const int status = nlsar_polsarpro_open(scene, task->input);
    task->pixels = (uint64_t)scene->width * (uint64_t)scene->height;
    return status;
}

int nlsar_input_open(struct nlsar_scene *scene, struct task *task, struct task *cross,
                     const struct nlsar_request *request)
{
    const char *second = task->partner && !request->cross ? task->partner : request->pair;
    *scene = (struct nlsar_scene){ .name = task->name,
                                   .has_two_files = second != NULL,
                                   .has_cross_file = request->cross != NULL,
                                   .has_phase_file = request->phase != NULL,
                                   .has_coherence_file = request->coherence != NULL };
    if (task->partner && request->pair)
        return fail(task->name, "its line in the list names a second image; leave out --pair");
    for (size_t i = 0; task->series && !request->cross && i < task->series->count; i++)
        if (task->series->files[i].task.partner)
            return fail(task->series->paths[i],
                        "its line in the list names a second image; leave out --series");
    if (nlsar_polsarpro_key_file(task->input) ? add_folder(scene, task, request)
                                              : add_images(scene, task, cross, request, second))
        return -1;
    for (int i = 0; i < scene->channel_count && request->has_nodata; i++) {
        scene->channels[i].has_nodata = true;
        scene->channels[i].nodata = request->nodata;
    }
    return 0;
}
