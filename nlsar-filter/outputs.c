/* outputs.c: the files that one input gives, and where their metadata differs from the input's. */
#include "outputs.h"

#include "cli/image_task.h"
#include "cli/sidecars/sidecars.h"
#include "image/extension.h"
#include "image/metadata/metadata.h"
#include "nlsar-filter/core/filter.h"
#include "nlsar-filter/temporal/series.h"
#include "polsarpro.h"

#include <math.h>
#include <string.h>
#include <time.h>

/* A product that is written as one image. */
struct image_output {
    const struct nlsar_analysis *analysis;
    int product;
    struct image_plan plan;
};

static void name_channel(const void *context, int channel, char name[GDAL_LONGEST_TEXT + 1])
{
    static const char *const of_pair[] = { "reflectivity", "phase", "coherence" };
    const struct image_output *output = context;
    const struct nlsar_contents *contents = &output->analysis->contents;
    if (contents->channels == 1 && output->product < PRODUCT_LOOKS) {
        const struct nlsar_label *label =
            &nlsar_layer_band(contents, nlsar_first_layer(contents, output->product) + channel, 0)
                 ->label;
        char date[16] = "";
        if (output->analysis->dates.are_bands)
            strftime(date, sizeof date, "_%d%b%Y",
                     &(struct tm){ .tm_year = label->date / 10000 - 1900,
                                   .tm_mon = label->date / 100 % 100 - 1,
                                   .tm_mday = label->date % 100 });
        const bool is_alone = output->plan.pages->channels == 1;
        snprintf(name, GDAL_LONGEST_TEXT + 1, "%s%s%s", is_alone ? "intensity" : "Intensity",
                 is_alone ? "" : label->stack, date);
        return;
    }
    const bool is_looks = output->product == PRODUCT_LOOKS,
               is_element = contents->basis && !is_looks;
    snprintf(name, GDAL_LONGEST_TEXT + 1, "%s%s", is_element ? "C" : "",
             is_looks                               ? "looks"
             : output->product == PRODUCT_COHERENCE ? "coherence"
             : is_element
                 ? nlsar_element_name(contents->channels, nlsar_result_plane(contents, channel))
                 : of_pair[channel]);
}

/* What the input says of the whole image stays; what it says of its channels is replaced. */
static int describe_new_channels(void *context, const struct page *page, struct metadata *metadata)
{
    const struct image_output *output = context;
    metadata_forget_channels(metadata);
    return gdal_name_bands(output->plan.writer.name, metadata, page->channels, name_channel,
                           output);
}

static int revise_metadata(void *context, const struct page *page, struct metadata *metadata)
{
    const struct image_output *output = context;
    const struct nlsar_contents *contents = &output->analysis->contents;
    const struct nlsar_scene *scene = output->analysis->scene;
    const int source = output->product < PRODUCT_LOOKS ? output->product : 0;
    const struct page *old = &scene->sources[source].page;
    /* Each of two files keeps its own. */
    const struct nlsar_channel *band =
        scene->has_cross_file && contents->keeps_layout
            ? nlsar_layer_band(contents, nlsar_first_layer(contents, source), 0)
            : NULL;
    const double nodata = band ? band->nodata : contents->nodata;
    if ((band ? band->has_nodata : contents->has_nodata) &&
        output->plan.writer.format != FORMAT_PNG &&
        !(old->has_nodata && (old->nodata == nodata || (isnan(old->nodata) && isnan(nodata))))) {
        char number[32];
        snprintf(number, sizeof number, "%.17g", nodata);
        metadata_drop(metadata, FIELD_GDAL_NODATA);
        if (metadata_append(output->plan.writer.name, metadata, FIELD_GDAL_NODATA, number,
                            strlen(number)))
            return -1;
    }
    const bool has_new_channels = !contents->keeps_layout || output->product >= PRODUCT_LOOKS;
    return has_new_channels ? describe_new_channels(context, page, metadata) : 0;
}

/* A map of the looks or the coherence, or the quicklook. */
static struct writer *open_further(struct image_output *output, struct task *task, const char *path,
                                   const char *model)
{
    const struct nlsar_scene *scene = output->analysis->scene;
    const bool is_map = output->product != PRODUCT_QUICKLOOK;
    const size_t page_count = is_map ? scene->page_count : 1;
    struct image_plan *plan = &output->plan;
    const struct output *file;
    if (!(plan->pages = allocate(path, page_count, sizeof *plan->pages)) ||
        image_plan_history(plan, task->batch, model) || !(file = task_open_output(task, path)))
        return NULL;
    for (size_t i = 0; i < page_count; i++)
        plan->pages[i] = nlsar_product_page(output->analysis, output->product);
    const enum image_format map_format = (enum image_format)extension_map_format(path);
    plan->writer = (struct writer_plan){ .fd = file->file.fd,
                                         .name = file->file.name,
                                         .path = file->path,
                                         .format = is_map ? map_format : FORMAT_PNG,
                                         .compression = COMPRESS_LIKE_INPUT,
                                         .source = is_map ? scene->sources[0].reader : NULL,
                                         .pages = plan->pages,
                                         .page_count = page_count,
                                         .history = plan->history,
                                         .revise = is_map ? revise_metadata : NULL,
                                         .context = output,
                                         .memory = task->context->memory,
                                         .open_beside = task_open_beside,
                                         .write_sidecars = sidecars_write,
                                         .owner = task };
    return writer_open(&plan->writer);
}

static struct writer *open_result(struct image_output *output, struct task *task, const char *model)
{
    const struct nlsar_scene *scene = output->analysis->scene;
    const struct nlsar_contents *contents = &output->analysis->contents;
    struct image_plan *plan = &output->plan;
    if (image_plan_make(plan, task, scene->sources[output->product].reader, model))
        return NULL;
    const enum sample_type old = scene->sources[output->product].page.type,
                           chosen = plan->pages->type;
    const bool is_detected = contents->channels == 1 && contents->keeps_layout;
    if (!is_detected && chosen != old && chosen != SAMPLE_F32) {
        fail(scene->name, "its result needs floats; leave out --type");
        return NULL;
    }
    const struct page result = nlsar_product_page(output->analysis, output->product);
    /* Each page keeps its place in a stack. */
    for (struct page *page = plan->pages; page < plan->pages + scene->page_count; page++) {
        page->type = is_detected || result.type == SAMPLE_F64 ? chosen : result.type;
        page->channels = result.channels;
        page->is_rgb = result.is_rgb;
        page->alpha = result.alpha;
    }
    plan->writer.revise = revise_metadata;
    plan->writer.context = output;
    return writer_open(&plan->writer);
}

int nlsar_write_outputs(struct task *task, struct task *cross,
                        const struct nlsar_analysis *analysis, const struct nlsar_request *request,
                        const char *model)
{
    const char *const paths[MOST_PRODUCTS] = { [PRODUCT_LOOKS] = request->enl,
                                               [PRODUCT_COHERENCE] = request->coherence_out,
                                               [PRODUCT_QUICKLOOK] = request->quicklook };
    if (request->coherence_out && !analysis->contents.is_pair)
        return fail(task->name, "only a pair or an interferogram has a coherence; leave out "
                                "--coherence-out, or give --input");
    if (request->coherence_out && analysis->has_unsure_looks)
        warn_user(task->name,
                  "its looks seem to be %g, but if they are more, the coherence is too high; give "
                  "--looks L or --coherence FILE",
                  analysis->model.layers->looks);
    struct image_output outputs[MOST_PRODUCTS];
    struct writer *writers[MOST_PRODUCTS] = { 0 };
    bool failed = false;
    for (int i = 0; i < MOST_PRODUCTS; i++) {
        outputs[i] = (struct image_output){ .analysis = analysis, .product = i };
        if (paths[i] && !failed)
            failed = !(writers[i] = open_further(&outputs[i], task, paths[i], model));
    }
    const int elements = analysis->contents.channels * analysis->contents.channels;
    const int second = 1 + analysis->scene->sources[0].page.has_mask;
    failed = failed ||
             (cross->output && !(writers[second] = open_result(&outputs[second], cross, model))) ||
             (nlsar_polsarpro_key_file(task->input)
                  ? nlsar_polsarpro_create(task, analysis->scene, elements, writers) != 0
                  : !(writers[0] = open_result(outputs, task, model))) ||
             (analysis->dates.count ? nlsar_filter_series : nlsar_filter)(task->context, analysis,
                                                                          writers);
    for (int i = 0; i < MOST_PRODUCTS; i++) {
        writer_close(writers[i]);
        image_plan_free(&outputs[i].plan);
    }
    return failed ? -1 : 0;
}
