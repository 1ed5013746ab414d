/* sequence.c: each page's neighbours in time or depth. */
#include "sequence.h"

#include "base/report.h"

#include <stdlib.h>

enum { SERIES, CHANNEL, ACROSS, ALONG, KEYS };

struct place {
    int keys[KEYS];
    size_t page;
};

static int first_difference(const struct place *a, const struct place *b)
{
    int key = 0;
    while (key < ALONG && a->keys[key] == b->keys[key])
        key++;
    return key;
}

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    const int key = first_difference(a, b);
    if (a->keys[key] != b->keys[key])
        return a->keys[key] < b->keys[key] ? -1 : 1;
    return a->page < b->page ? -1 : 1;
}

static bool are_alike(const struct page *a, const struct page *b)
{
    return same_shape(a, b) && a->alpha == b->alpha && a->has_mask == b->has_mask;
}

static enum bm3d_axis choose_axis(const struct image_info *info, enum bm3d_axis wanted)
{
    bool has[] = { [BM3D_AXIS_Z] = false, [BM3D_AXIS_T] = false };
    for (size_t i = 0; i < info->page_count; i++) {
        has[BM3D_AXIS_Z] |= info->pages[i].z > 0;
        has[BM3D_AXIS_T] |= info->pages[i].t > 0;
    }
    /* A file with one axis is often labelled with the wrong one, or with none. */
    if (has[BM3D_AXIS_Z] != has[BM3D_AXIS_T] || wanted == BM3D_AXIS_EITHER)
        return has[BM3D_AXIS_T] ? BM3D_AXIS_T : BM3D_AXIS_Z;
    return wanted;
}

struct bm3d_neighbours *bm3d_find_neighbours(const struct image_info *info, enum bm3d_axis axis)
{
    const size_t count = info->page_count;
    struct place *places = allocate(info->name, count, sizeof *places);
    struct bm3d_neighbours *links = places ? allocate(info->name, count, sizeof *links) : NULL;
    if (!links) {
        free(places);
        return NULL;
    }
    axis = choose_axis(info, axis);
    for (size_t i = 0; i < count; i++) {
        const struct page *page = &info->pages[i];
        places[i] =
            (struct place){ { page->series, page->c, axis == BM3D_AXIS_T ? page->z : page->t,
                              axis == BM3D_AXIS_T ? page->t : page->z },
                            i };
        links[i] = (struct bm3d_neighbours){ i, i };
    }
    qsort(places, count, sizeof *places, compare_places);
    for (size_t i = 1; i < count; i++) {
        const size_t before = places[i - 1].page, after = places[i].page;
        if (first_difference(&places[i - 1], &places[i]) == ALONG &&
            are_alike(&info->pages[before], &info->pages[after])) {
            links[before].after = after;
            links[after].before = before;
        }
    }
    free(places);
    return links;
}

struct bm3d_frames bm3d_frames(const struct bm3d_neighbours *links, size_t page, int radius)
{
    struct bm3d_frames frames = { 0 };
    for (; frames.own < radius && links[page].before != page; frames.own++)
        page = links[page].before;
    frames.pages[frames.count++] = page;
    while (frames.count <= frames.own + radius && links[page].after != page) {
        page = links[page].after;
        frames.pages[frames.count++] = page;
    }
    return frames;
}
