/* describe.c: what -l prints. */
#include "fractal-encode/decode/decode.h"

#include "fractal-encode/format/syntax.h"

#include <inttypes.h>

int count_pictures(struct frac_reader *reader, const struct contents *contents, uint64_t *pictures,
                   uint64_t *key_pictures)
{
    const uint64_t most =
        contents->origin == ORIGIN_Y4M ? UINT64_MAX : image_totals(contents).tiles;
    struct bytes body = { 0 };
    int status = 0;
    for (*pictures = *key_pictures = 0; *pictures < most; ++*pictures) {
        bytes_clear(&body);
        if ((status = frac_read_record(reader, &body)) != 0 || body.size == 0)
            break;
        *key_pictures += body.data[0] & PICTURE_IS_KEY;
    }
    bytes_free(&body);
    if (status == 0 && contents->origin != ORIGIN_Y4M && *pictures < most)
        return frac_damaged(reader->name, "a picture is missing");
    return status == 0 ? frac_expect_end(reader) : -1;
}

static void print_pages(const struct contents *contents)
{
    static const char *const origins[] = { "PNG", "TIFF", "JPEG" };
    printf("from %s", origins[contents->origin]);
    for (size_t i = 0; i < page_run_count(contents); i++) {
        const struct page_run *run = &page_runs(contents)[i];
        const struct page *page = &run->page;
        printf(", %zu page%s of %dx%dx%d%s%s", run->count, run->count == 1 ? "" : "s", page->width,
               page->height, page->channels, page->is_rgb ? " RGB" : "",
               page->alpha >= 0 ? " with alpha" : "");
    }
}

int describe_file(struct task *task)
{
    struct frac_reader reader;
    struct contents contents = { 0 };
    uint64_t pictures, keys;
    const bool failed = frac_open(&reader, task->input, task->name, false) ||
                        contents_read(&reader, &contents) ||
                        count_pictures(&reader, &contents, &pictures, &keys);
    if (!failed) {
        const struct shape frame = contents.frame;
        task->bytes_in = reader.bytes_read;
        task->pixels = image_totals(&contents).pixels +
                       pictures * (uint64_t)frame.width * (uint64_t)frame.height;
        flockfile(stdout);
        printf("%s: version %d, ", task->name, FRAC_VERSION);
        if (contents.origin == ORIGIN_Y4M)
            printf("from Y4M, %" PRIu64 " frames (%" PRIu64 " key) of %dx%d %s", pictures, keys,
                   frame.width, frame.height,
                   frame.planes == 1 ? "mono"
                   : frame.shift_y   ? "4:2:0"
                   : frame.shift_x   ? "4:2:2"
                                     : "4:4:4");
        else
            print_pages(&contents);
        printf(", %" PRIu64 " bytes, %.4f bpp\n", reader.bytes_read,
               task->pixels ? 8 * (double)reader.bytes_read / (double)task->pixels : 0);
        funlockfile(stdout);
    }
    contents_free(&contents);
    frac_close(&reader);
    return failed ? -1 : 0;
}
