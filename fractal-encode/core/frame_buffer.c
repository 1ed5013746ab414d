/* frame_buffer.c: consecutive video frames in the host's memory. */
#include "frame_buffer.h"

#include "base/report.h"
#include "base/util.h"

#include <sys/mman.h>

/* Without huge pages, the faults of a first use cost more than reading the frames. */
int frac_frames_reserve(struct frac_frame_buffer *frames, const char *name, size_t frame_bytes,
                        int count)
{
    const size_t pitch = ROUND_UP(sizeof(struct frac_frame) + frame_bytes, 64);
    const size_t size = pitch * (size_t)MAX(count, 1);
    if (size > frames->size) {
        frac_frames_free(frames);
        void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return fail(name, "out of memory for %d frames; try a smaller --memory", count);
        madvise(memory, size, MADV_HUGEPAGE);
        frames->memory = memory;
        frames->size = size;
    }
    frames->pitch = pitch;
    frames->count = 0;
    return 0;
}

void frac_frames_free(struct frac_frame_buffer *frames)
{
    if (frames->memory)
        munmap(frames->memory, frames->size);
    *frames = (struct frac_frame_buffer){ 0 };
}
