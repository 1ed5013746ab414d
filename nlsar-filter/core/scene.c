/* scene.c: the images of one input, and what is known of each of their channels. */
#include "scene.h"

#include "base/report.h"
#include "image/file_series.h"

static void add_mask(struct nlsar_scene *scene, struct nlsar_source source)
{
    scene->channels[scene->channel_count++] =
        (struct nlsar_channel){ .source = scene->source_count, .is_mask = true };
    scene->sources[scene->source_count++] = source;
}

static int check_size(const struct nlsar_scene *scene, const struct image_info *info)
{
    const struct page *page = info->pages;
    for (size_t i = 1; i < info->page_count; i++)
        if (!same_shape(page, page + i) || page->has_mask != page[i].has_mask)
            return fail(info->name,
                        "its pages differ in size, type or mask; save them as separate files");
    if (page->width != scene->width || page->height != scene->height ||
        info->page_count != scene->page_count)
        return fail(info->name,
                    "is %dx%dx%zu pixels, but %s is %dx%dx%zu; coregister and crop them alike",
                    page->width, page->height, info->page_count, scene->name, scene->width,
                    scene->height, scene->page_count);
    return 0;
}

struct nlsar_channel *nlsar_scene_add_image(struct nlsar_scene *scene, struct reader *reader)
{
    if (!reader)
        return NULL;
    const struct image_info *info = reader_info(reader);
    const struct page *page = info->pages;
    const int source = scene->source_count++;
    scene->sources[source] = (struct nlsar_source){ .page = *page, .reader = reader };
    if (source == 0) {
        scene->width = page->width;
        scene->height = page->height;
        scene->page_count = info->page_count;
    }
    if (check_size(scene, info))
        return NULL;
    if (scene->channel_count + page->channels > MOST_IMAGE_CHANNELS) {
        fail(info->name, "an input is limited to %d bands; split it", MOST_IMAGE_CHANNELS);
        return NULL;
    }
    struct nlsar_channel *channels = scene->channels + scene->channel_count;
    scene->channel_count += page->channels;
    for (int i = 0; i < page->channels; i++)
        channels[i] = (struct nlsar_channel){ .source = source,
                                              .index = i,
                                              .label.form = FORM_UNKNOWN,
                                              .scale = 1,
                                              .has_nodata = page->has_nodata,
                                              .nodata = page->nodata,
                                              .is_mask = i == page->alpha };
    const struct page mask = { scene->width, scene->height, 1, .type = SAMPLE_U8 };
    if (page->has_mask)
        add_mask(scene,
                 (struct nlsar_source){ .page = mask, .reader = reader, .is_inner_mask = true });
    return channels;
}

const char *nlsar_channel_file(const struct nlsar_scene *scene, const struct nlsar_channel *channel)
{
    return reader_info(scene->sources[channel->source].reader)->name;
}

const char *nlsar_page_file(const struct nlsar_scene *scene, const struct nlsar_channel *channel,
                            size_t *page)
{
    const struct nlsar_source *source = &scene->sources[channel->source];
    return source->is_series ? file_series_path(source->reader, page)
                             : nlsar_channel_file(scene, channel);
}

void nlsar_scene_close(struct nlsar_scene *scene)
{
    for (int i = 0; i < scene->source_count; i++)
        if (!scene->sources[i].is_inner_mask)
            reader_close(scene->sources[i].reader);
}

int nlsar_source_read(const struct nlsar_source *source, size_t page, struct region region,
                      void *samples)
{
    return source->is_inner_mask ? reader_read_mask(source->reader, page, region, samples)
                                 : reader_read(source->reader, page, region, samples);
}
