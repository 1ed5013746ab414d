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

static enum sequence_axis choose_axis(const struct image_info *info, enum sequence_axis wanted)
{
    bool has[] = { [SEQUENCE_Z] = false, [SEQUENCE_T] = false };
    for (size_t i = 0; i < info->page_count; i++) {
        has[SEQUENCE_Z] |= info->pages[i].z > 0;
        has[SEQUENCE_T] |= info->pages[i].t > 0;
    }
    /* A file with one axis is often labelled with the wrong one, or with none. */
    if (has[SEQUENCE_Z] != has[SEQUENCE_T] || wanted == SEQUENCE_EITHER)
        return has[SEQUENCE_T] ? SEQUENCE_T : SEQUENCE_Z;
    return wanted;
}

struct sequence *find_sequences(const struct image_info *info, enum sequence_axis axis)
{
    const size_t count = info->page_count;
    struct place *places = allocate(info->name, count, sizeof *places);
    /* The pages in their order follow the entries. */
    struct sequence *sequences =
        places ? allocate(info->name, count, sizeof *sequences + sizeof(size_t)) : NULL;
    if (!sequences) {
        free(places);
        return NULL;
    }
    axis = choose_axis(info, axis);
    for (size_t i = 0; i < count; i++) {
        const struct page *page = &info->pages[i];
        places[i] = (struct place){ { page->series, page->c, axis == SEQUENCE_T ? page->z : page->t,
                                      axis == SEQUENCE_T ? page->t : page->z },
                                    i };
    }
    qsort(places, count, sizeof *places, compare_places);
    size_t *order = (size_t *)(sequences + count);
    for (size_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && first_difference(&places[start], &places[end]) == ALONG &&
               are_alike(&info->pages[places[start].page], &info->pages[places[end].page]))
            end++;
        for (size_t i = start; i < end; i++) {
            order[i] = places[i].page;
            sequences[order[i]] =
                (struct sequence){ order + start, (int)(end - start), (int)(i - start) };
        }
    }
    free(places);
    return sequences;
}
