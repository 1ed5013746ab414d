/* worker.c: the two kinds of crew. The range coder runs on the host, so a GPU has a worker for
 * every processor that can keep it fed. */
#include "worker.h"

static void release_encoder(void *own)
{
    struct encoding_worker *worker = own;
    analyser_release(&worker->analyser);
    bytes_free(&worker->records);
    bytes_free(&worker->alpha);
    frame_store_free(&worker->frames);
    scene_watch_free(&worker->watch);
}

static void release_decoder(void *own)
{
    struct decoding_worker *worker = own;
    zoom_release(&worker->zoom, &worker->canvas.queue);
    canvas_release(&worker->canvas);
    bytes_free(&worker->bodies);
    bytes_free(&worker->ends);
    frame_store_free(&worker->frames);
}

const struct crew_kind encoding_crew = { .cpu_workers = 6,
                                         .gpu_workers = JOBS_MOST_WORKERS,
                                         .worker_size = sizeof(struct encoding_worker),
                                         .release_worker = release_encoder };

const struct crew_kind decoding_crew = { .cpu_workers = 6,
                                         .gpu_workers = JOBS_MOST_WORKERS,
                                         .worker_size = sizeof(struct decoding_worker),
                                         .release_worker = release_decoder };
