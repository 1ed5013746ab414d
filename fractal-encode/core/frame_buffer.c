/* frame_buffer.c: a run of video frames in the host's memory. */
#include "frame_buffer.h"

#include "base/report.h"
#include "base/util.h"

#include <string.h>
#include <sys/mman.h>

/* Without huge pages, the faults of a first use cost more than reading the frames. */
int frame_store_reserve(struct frame_store *store, const char *name, size_t frame_bytes, int count)
{
    const size_t pitch = ROUND_UP(sizeof(struct stored_frame) + frame_bytes, 64);
    const size_t size = pitch * (size_t)MAX(count, 1);
    if (size > store->size) {
        frame_store_free(store);
        void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return fail(name, "out of memory for %d frames; try a smaller --memory", count);
        madvise(memory, size, MADV_HUGEPAGE);
        store->memory = memory;
        store->size = size;
    }
    store->pitch = pitch;
    store->count = 0;
    return 0;
}

void frame_store_free(struct frame_store *store)
{
    if (store->memory)
        munmap(store->memory, store->size);
    *store = (struct frame_store){ 0 };
}

void frame_store_move(struct frame_store *to, struct frame_store *from, int first)
{
    if (from->count <= first)
        return;
    memcpy(stored_frame(to, to->count), stored_frame(from, first),
           (size_t)(from->count - first) * from->pitch);
    to->count += from->count - first;
    from->count = first;
}
