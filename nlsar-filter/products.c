/* products.c: the files that one input gives. */
#include "products.h"

#include "base/util.h"
#include "polsarpro.h"
#include "sidecars.h"
#include "tags.h"

int product_plane(const struct contents *contents, int band)
{
    /* Row by row, as PolSARpro and SNAP list them. */
    static const int two[] = { 0, 2, 3, 1 }, three[] = { 0, 3, 4, 5, 6, 1, 7, 8, 2 };
    return !contents->basis ? band : contents->channels == 2 ? two[band] : three[band];
}

static struct product *add_product(struct products *products, int channels, enum sample_type type,
                                   int step)
{
    const struct scene *scene = products->scene;
    struct product *product = &products->items[products->count++];
    *product = (struct product){ .page = { DIV_UP(scene->width, step), DIV_UP(scene->height, step),
                                           channels, type, .alpha = -1 },
                                 .step = step,
                                 .all = products };
    return product;
}

/* Gives every page the product's bands, and its places in a stack those of the source. */
static int open_writer(struct product *product, size_t page_count)
{
    struct image_plan *plan = &product->plan;
    for (size_t i = 0; i < page_count; i++) {
        struct page *page = &plan->pages[i];
        page->type = product->page.type;
        page->channels = product->page.channels;
        page->is_rgb = product->page.is_rgb;
        page->alpha = product->page.alpha;
    }
    plan->writer.revise = product == product->all->quicklook ? NULL : tags_revise;
    plan->writer.context = product;
    return (product->writer = writer_open(&plan->writer)) ? 0 : -1;
}

static int open_further(struct product *product, struct task *task, const char *path,
                        enum image_format format, const char *findings)
{
    const struct scene *scene = product->all->scene;
    const size_t page_count = format == FORMAT_TIFF ? scene->page_count : 1;
    struct image_plan *plan = &product->plan;
    const struct output *output;
    if (!(plan->pages = allocate(path, page_count, sizeof *plan->pages)) ||
        image_plan_history(plan, task->batch, findings) || !(output = task_open_output(task, path)))
        return -1;
    for (size_t i = 0; i < page_count; i++)
        plan->pages[i] = product->page;
    plan->writer =
        (struct writer_plan){ .fd = output->file.fd,
                              .name = output->file.name,
                              .path = output->path,
                              .format = format,
                              .compression = COMPRESS_LIKE_INPUT,
                              .source = format == FORMAT_TIFF ? scene->sources[0].reader : NULL,
                              .pages = plan->pages,
                              .page_count = page_count,
                              .history = plan->history,
                              .memory = task->context->memory };
    return open_writer(product, page_count);
}

static int open_image(struct product *product, struct task *task, const char *findings)
{
    const struct scene *scene = product->all->scene;
    const struct contents *contents = product->all->contents;
    const enum sample_type old = scene->sources[0].page.type;
    if (sidecars_carry(task, task->output, contents->keeps_layout) ||
        image_plan_make(&product->plan, task, scene->sources[0].reader, findings))
        return -1;
    const struct page *planned = product->plan.pages;
    const bool is_detected = contents->channels == 1 && contents->keeps_layout;
    if (!is_detected && planned->type != old && planned->type != SAMPLE_F32)
        return fail(scene->name, "its result needs floats; leave out --type");
    if (contents->keeps_layout)
        product->page = *planned;
    /* Rounding to a narrow type would leave matrices indefinite. */
    if (contents->keeps_layout && !is_detected && planned->type != SAMPLE_F64)
        product->page.type = sample_info[old].is_complex ? SAMPLE_CF32 : SAMPLE_F32;
    return open_writer(product, scene->page_count);
}

static int open_folder(struct products *products, struct task *task, int count)
{
    struct output *outputs[MOST_ELEMENTS];
    if (polsarpro_open_outputs(task, products->scene, count, outputs))
        return -1;
    for (int i = 0; i < count; i++) {
        products->items[i].output = outputs[i];
        products->items[i].is_swapped = products->scene->sources[i].is_swapped;
    }
    return 0;
}

/* The output whose presence --skip-existing tests is opened last, and so appears last. */
int products_open(struct products *products, struct task *task, const struct scene *scene,
                  const struct contents *contents, const struct request *request,
                  const char *findings)
{
    *products = (struct products){ .scene = scene, .contents = contents };
    const int elements = contents->channels * contents->channels;
    for (int i = 0; i < (scene->is_folder ? elements : 1); i++)
        add_product(products,
                    scene->is_folder    ? 1
                    : contents->is_pair ? 3
                                        : elements,
                    SAMPLE_F32, 1);
    if (request->enl) {
        struct product *looks = add_product(products, contents->layer_count, SAMPLE_F32, 1);
        products->looks = looks;
        if (sidecars_carry(task, request->enl, false) ||
            open_further(looks, task, request->enl, FORMAT_TIFF, findings))
            return -1;
    }
    if (request->quicklook) {
        const bool is_grey = contents->layer_count * contents->channels == 1;
        struct product *quicklook =
            add_product(products, is_grey ? 1 : 3, SAMPLE_U8,
                        DIV_UP(MAX(scene->width, scene->height), LARGEST_QUICKLOOK));
        quicklook->page.is_rgb = !is_grey;
        products->quicklook = quicklook;
        if (open_further(quicklook, task, request->quicklook, FORMAT_PNG, findings))
            return -1;
    }
    return scene->is_folder ? open_folder(products, task, elements)
                            : open_image(products->items, task, findings);
}

int product_append(struct product *product, void *samples, int rows)
{
    if (product->writer)
        return writer_append(product->writer, samples, rows);
    const size_t bytes = (size_t)rows * row_bytes(&product->page);
    if (product->is_swapped)
        swap_byte_order(samples, product->page.type, bytes);
    return file_append(&product->output->file, samples, bytes);
}

int products_finish(struct products *products)
{
    for (int i = 0; i < products->count; i++)
        if (products->items[i].writer && writer_finish(products->items[i].writer))
            return -1;
    return 0;
}

void products_close(struct products *products)
{
    for (int i = 0; i < products->count; i++) {
        writer_close(products->items[i].writer);
        image_plan_free(&products->items[i].plan);
    }
}
