/* product_fuzz.c: one text as a .dim file, whose bands are 3x2 floats, and as each sidecar. */
#include "cli/sidecars/sidecars.h"
#include "fuzz.h"
#include "image/backend.h"
#include "image/metadata/xml.h"
#include "tests/unit/tiff_sample.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct file *open_folder(void *owner, const char *path, bool is_folder)
{
    (void)is_folder;
    struct file *folder = owner;
    mkdir(path, S_IRWXU);
    folder->fd = open(path, O_DIRECTORY);
    return folder;
}

static int forget_channels(void *context, const struct page *page, struct metadata *metadata)
{
    (void)context, (void)page;
    metadata_forget_channels(metadata);
    return 0;
}

/* What is written is sound XML. */
static void rewrite(struct reader *reader, enum image_format format, int scale, bool is_new)
{
    static char document[1 << 20];
    struct page page = *reader_info(reader)->pages;
    page.width *= scale;
    struct file folder = { .fd = -1, .name = "out.data" };
    const struct writer_plan plan = { .fd = memfd_create("out", 0),
                                      .name = "out.dim",
                                      .path = "out.dim",
                                      .format = format,
                                      .source = reader,
                                      .pages = &page,
                                      .history = "fuzz",
                                      .revise = is_new ? forget_channels : NULL,
                                      .open_beside = open_folder,
                                      .owner = &folder };
    struct writer *writer = writer_open(&plan);
    const ssize_t bytes =
        writer && format == FORMAT_DIMAP ? pread(plan.fd, document, sizeof document - 1, 0) : 0;
    document[MAX(bytes, 0)] = '\0';
    if (bytes > 0 && xml_read(document, (struct xml_handlers){ 0 }))
        abort();
    writer_close(writer);
    close(plan.fd);
    if (folder.fd >= 0)
        close(folder.fd);
    folder_remove(folder.name);
}

static void exercise(const char *path)
{
    struct reader *reader = reader_open(path, 1 << 20);
    for (int i = 0; i < 6 && reader; i++)
        rewrite(reader, i % 2 ? FORMAT_TIFF : FORMAT_DIMAP, 1 + (i / 2 == 1), i / 2 == 2);
    reader_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (memmem(data, size, "..", 2)) /* a band's path would leave the folder */
        return 0;
    mkdir("in.data", S_IRWXU);
    save_file("in.data/a.img", (uint8_t[24]){ 0 }, 24);
    save_file("in.dim", data, size);
    exercise("in.dim");
    unlink("in.tif");
    tiff_sample_save("in.tif", (struct tiff_sample){ 3, 2, .pages = 1 });
    for (enum sidecar kind = 0; kind < SIDECAR_OVERVIEWS; kind++) {
        char path[PATH_MAX];
        sidecar_name(path, "in.tif", kind, false);
        save_file(path, data, size);
        if (kind == SIDECAR_XML || kind == SIDECAR_ANY_WORLD || kind == SIDECAR_CRS)
            exercise("in.tif");
        unlink(path);
        struct field text = { strndup((const char *)data, size),
                              strnlen((const char *)data, size) };
        sidecar_rescale(path, &text, kind, &(struct rescaling){ { 3, 2 }, { 6, 5 }, false });
        free(text.data);
    }
    return 0;
}
