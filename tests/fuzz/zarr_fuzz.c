/* zarr_fuzz.c: a Zarr store, whose images are listed, read and coded again.
 *
 * The input is the store's files, each as "\n== PATH\n" and its bytes. */
#include "base/util.h"
#include "fuzz.h"
#include "image/metadata/series.h"
#include "image/zarr/codec.h"
#include "image/zarr/contents.h"
#include "image/zarr/multiscale.h"
#include "image/zarr/planes.h"

#include <ftw.h>
#include <string.h>
#include <sys/stat.h>

#define MARK "\n== "

enum { MARK_BYTES = sizeof MARK - 1, MEMORY = 1 << 18, SIDE = 24, MOST_TRIED = 4 };

static void save(const char *name, size_t length, const void *data, size_t size)
{
    char path[128];
    snprintf(path, sizeof path, "store/%.*s", (int)length, name);
    if (strstr(path, ".."))
        return;
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
    FILE *file = fopen(path, "w");
    if (file) {
        fwrite(data, 1, size, file);
        fclose(file);
    }
}

static void unpack(const char *data, const char *end)
{
    for (const char *at = memmem(data, end - data, MARK, MARK_BYTES); at;) {
        const char *name = at + MARK_BYTES, *name_end = memchr(name, '\n', end - name);
        if (!name_end)
            return;
        const char *start = name_end + 1;
        at = memmem(start, end - start, MARK, MARK_BYTES);
        save(name, name_end - name, start, (at ? at : end) - start);
    }
}

/* Whatever is accepted must come back from its own print, and from its own codecs. */
static void recode(struct file *owner, const struct zarr_array *array)
{
    static uint8_t samples[2][MEMORY];
    struct zarr_array again;
    struct bytes stored = { 0 };
    json_t *json = zarr_array_print(array);
    const size_t bytes = zarr_chunk_bytes(array);
    for (size_t i = 0; i < bytes; i++)
        samples[0][i] = samples[1][i] = (uint8_t)(i * i >> 4);
    if (zarr_array_parse(owner, "again", json, &array->axes, &again) != 0 ||
        zarr_chunk_encode(owner, array, samples[1], &stored) != 0 ||
        zarr_chunk_decode(owner, "again", &again, &stored, samples[1]) != 0 ||
        memcmp(samples[0], samples[1], bytes) != 0)
        abort();
    bytes_free(&stored);
    json_decref(json);
}

static void read_corners(const struct zarr_store *store, const char *folder,
                         const struct zarr_array *array)
{
    static uint64_t samples[SIDE * SIDE];
    const int *shape = array->shape;
    const int width = MIN(shape[SERIES_X], SIDE), height = MIN(shape[SERIES_Y], SIDE);
    const struct page last = { .z = shape[SERIES_Z] - 1,
                               .t = shape[SERIES_T] - 1,
                               .c = shape[SERIES_C] - 1 };
    struct zarr_planes *planes = zarr_planes_open(store, folder, array, MEMORY);
    if (!planes)
        return;
    zarr_planes_read(planes, &(struct page){ 0 }, (struct region){ 0, 0, width, height }, samples);
    zarr_planes_read(
        planes, &last,
        (struct region){ shape[SERIES_X] - width, shape[SERIES_Y] - height, width, height },
        samples);
    zarr_planes_close(planes);
    recode(store->owner, array);
}

static void exercise(const struct zarr_store *store, const char *folder)
{
    struct zarr_image image;
    char path[PATH_MAX];
    if (zarr_image_load(store, folder, &image) == 0 &&
        zarr_join(store, path, folder, image.levels[0].path) == 0) {
        struct series series = { .size[SERIES_C] = image.array.shape[SERIES_C] };
        zarr_image_describe("store", &image, &series);
        series_free_names(&series);
        read_corners(store, path, &image.array);
        const struct zarr_channel channel = zarr_image_channel(&image, 0);
        if (series.size[SERIES_C] <= MOST_TRIED)
            zarr_image_set_channel(store->owner, &image, 0, &channel);
        mkdir("store/saved", 0777);
        zarr_image_save(store, "saved", &image);
    }
    zarr_image_free(&image);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct file owner = { .fd = -1, .name = "store" };
    struct zarr_store store;
    struct zarr_list images = { 0 }, labels;
    unpack((const char *)data, (const char *)data + size);
    if (zarr_recognises("store") && zarr_store_open(&store, &owner, "store") == 0)
        zarr_list_images(&store, &images);
    for (size_t i = 0; i < MIN(images.count, MOST_TRIED) && images.paths[i]; i++) {
        exercise(&store, images.paths[i]);
        if (zarr_list_labels(&store, images.paths[i], &labels) == 0 && labels.count > 0)
            exercise(&store, labels.paths[0]);
        zarr_list_free(&labels);
    }
    zarr_list_free(&images);
    nftw("store", remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return 0;
}
