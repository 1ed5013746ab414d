/* crew.c: the workers that take a tool's jobs through one device or several. */
#include "crew.h"

#include "pace.h"
#include "program.h"
#include "report.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Results wait for a slow device's first job, so one of a slower kind is tried only once the run is
 * twenty times as long as that job may be. A GPU's compute unit does the work of up to eight of a
 * CPU's. */
enum { JOBS_BEFORE_TRIAL = 20 * 8 }; /* if the two devices have equally many units */

/* A first job loads kernels and touches new memory. So the twin of the first device is not judged
 * until that has been forgotten. */
enum { JOBS_BEFORE_JUDGING_A_TWIN = 16 };

/* Each of a GPU's compute units takes about so many pixels at once. */
enum { PIXELS_PER_UNIT = 4096 };

/* What a crew has on one device. */
struct station {
    void *scratch;
    pthread_mutex_t scratch_lock;
    struct pace pace;
    size_t jobs_ever;
    double build_seconds; /* program_build_seconds() when the pace was last told */
};

/* One call of crew_run(). */
struct shift {
    struct crew *crew;
    const struct crew_steps *steps;
    void *context;
    int workers;
    size_t jobs_done;
    pthread_mutex_t pace_lock;
};

static int device_index(const struct crew *crew, const struct queue *queue)
{
    int index = 0;
    while (crew->devices[index] != queue->device)
        index++;
    return index;
}

static struct station *station_of(const struct crew *crew, const struct queue *queue)
{
    return &crew->stations[device_index(crew, queue)];
}

static struct seat *seat_of(struct crew *crew, const struct queue *queue)
{
    int index = 0;
    while (crew->workers[index] != queue)
        index++;
    return &crew->seats[index];
}

static int add_worker(struct crew *crew, struct device *device)
{
    struct queue *queue = allocate(NULL, 1, crew->kind.worker_size);
    if (!queue)
        return -1;
    struct seat *seat = &crew->seats[crew->count];
    crew->workers[crew->count++] = queue;
    if (queue_open(queue, device) != 0)
        return -1;
    seat->scratch = allocate(NULL, 1, crew->kind.scratch_size);
    return seat->scratch ? 0 : -1;
}

/* A device of a slower kind gets one worker, and the last place. A tool that has memory for only
 * the first few workers then spends it on the fast devices. */
static int add_workers(struct crew *crew, int most)
{
    const bool has_gpu = crew->devices[0]->kind == DEVICE_GPU;
    const int wanted = crew->ways * (has_gpu ? crew->kind.gpu_workers : crew->kind.cpu_workers);
    for (int i = 0; i < MIN(wanted, most - (crew->device_count - crew->ways)); i++)
        if (add_worker(crew, crew->devices[i % crew->ways]) != 0)
            return -1;
    for (int i = crew->ways; i < crew->device_count; i++)
        if (add_worker(crew, crew->devices[i]) != 0)
            return -1;
    return 0;
}

int crew_ways(struct device *const *devices, int count)
{
    int ways = 1;
    while (ways < count && devices[ways]->kind == devices[0]->kind)
        ways++;
    return ways;
}

bool crew_is_slower_kind(const struct crew *crew, const struct device *device)
{
    return device->kind != crew->devices[0]->kind;
}

struct crew *crew_open(const struct crew_kind *kind, struct device *const *devices, int count,
                       int most_workers)
{
    struct crew *crew = allocate(NULL, 1, sizeof *crew);
    if (!crew)
        return NULL;
    crew->kind = *kind;
    crew->ways = crew_ways(devices, count);
    if (!(crew->stations = allocate(NULL, (size_t)count, sizeof *crew->stations))) {
        free(crew);
        return NULL;
    }
    for (int i = 0; i < count; i++) {
        crew->stations[i] = (struct station){ .scratch = allocate(NULL, 1, kind->scratch_size),
                                              .scratch_lock = PTHREAD_MUTEX_INITIALIZER };
        if (!crew->stations[i].scratch)
            break;
        crew->devices[crew->device_count++] = devices[i];
        crew->host_sharers += devices[i]->shares_host_memory;
    }
    if (crew->device_count == count &&
        add_workers(crew, MIN(MAX(most_workers, count), JOBS_MOST_WORKERS)) == 0)
        return crew;
    crew_close(crew);
    return NULL;
}

static void free_scratch(const struct crew *crew, struct queue *queue, void **scratch)
{
    if (*scratch && crew->kind.release_scratch)
        crew->kind.release_scratch(queue, *scratch);
    free(*scratch);
    *scratch = NULL;
}

void crew_close(struct crew *crew)
{
    if (!crew)
        return;
    for (int i = 0; i < crew->count; i++) {
        free_scratch(crew, crew->workers[i], &station_of(crew, crew->workers[i])->scratch);
        free_scratch(crew, crew->workers[i], &crew->seats[i].scratch);
        crew->kind.release_worker(crew->workers[i]);
        queue_close(crew->workers[i]);
        free(crew->workers[i]);
    }
    for (int i = 0; i < crew->device_count; i++)
        free(crew->stations[i].scratch);
    free(crew->stations);
    free(crew);
}

static int take_job(void *context, int worker)
{
    const struct shift *shift = context;
    return shift->steps->next(shift->context, shift->crew->workers[worker]);
}

static int run_job(void *context, int worker)
{
    struct shift *shift = context;
    struct queue *queue = shift->crew->workers[worker];
    struct station *station = station_of(shift->crew, queue);
    pthread_mutex_lock(&shift->pace_lock);
    if (station->pace.running == 0)
        station->build_seconds = program_build_seconds();
    pace_start_job(&station->pace, seconds_now());
    pthread_mutex_unlock(&shift->pace_lock);

    const int status = shift->steps->run(shift->context, queue);

    pthread_mutex_lock(&shift->pace_lock);
    const double build_seconds = program_build_seconds();
    pace_end_job(&station->pace, seconds_now(), build_seconds - station->build_seconds);
    station->build_seconds = build_seconds;
    shift->crew->jobs_done[device_index(shift->crew, queue)]++;
    shift->jobs_done++;
    station->jobs_ever++;
    pthread_mutex_unlock(&shift->pace_lock);
    return status;
}

static int commit_job(void *context, int worker)
{
    const struct shift *shift = context;
    return shift->steps->commit(shift->context, shift->crew->workers[worker]);
}

/* Among the devices that take part in this shift; NULL until one of them has ended a job. */
static const struct pace *fastest_pace(const struct shift *shift)
{
    const struct pace *fastest = NULL;
    for (int i = 0; i < shift->crew->device_count; i++) {
        const struct pace *pace = &shift->crew->stations[i].pace;
        if (pace->workers > 0 && pace->jobs > 0 &&
            (!fastest || pace_seconds_per_job(pace) < pace_seconds_per_job(fastest)))
            fastest = pace;
    }
    return fastest;
}

static bool is_new_twin(const struct crew *crew, int device)
{
    return crew->ways > 1 && crew->stations[device].jobs_ever < JOBS_BEFORE_JUDGING_A_TWIN &&
           strcmp(crew->devices[device]->name, crew->devices[0]->name) == 0;
}

static bool admits(void *context, int worker)
{
    struct shift *shift = context;
    const struct crew *crew = shift->crew;
    const int device = device_index(crew, crew->workers[worker]);
    int rank = 0;
    for (int i = 0; i < worker; i++)
        rank += device_index(crew, crew->workers[i]) == device;
    pthread_mutex_lock(&shift->pace_lock);
    const bool is_on_trial = rank == 0 && is_new_twin(crew, device);
    const struct pace *pace = &crew->stations[device].pace, *fastest = fastest_pace(shift);
    const bool is_held_back = device >= crew->ways && pace != fastest &&
                              shift->jobs_done * crew->devices[device]->compute_units <
                                  (size_t)JOBS_BEFORE_TRIAL * crew->devices[0]->compute_units;
    const bool is_admitted =
        !is_held_back && (is_on_trial || pace_admits(pace, rank, fastest, seconds_now()));
    pthread_mutex_unlock(&shift->pace_lock);
    return is_admitted;
}

int crew_run(struct crew *crew, const struct crew_steps *steps, void *context, int workers)
{
    struct shift shift = { .crew = crew,
                           .steps = steps,
                           .context = context,
                           .workers = MIN(workers, crew->count),
                           .pace_lock = PTHREAD_MUTEX_INITIALIZER };
    for (int i = 0; i < crew->device_count; i++)
        crew->stations[i].pace.workers = 0;
    for (int i = 0; i < shift.workers; i++)
        station_of(crew, crew->workers[i])->pace.workers++;
    const struct job_steps paced = { take_job, run_job, commit_job,
                                     crew->device_count > 1 ? admits : NULL };
    int status = jobs_run(&paced, &shift, shift.workers);
    for (int i = 0; i < shift.workers; i++) {
        struct queue *queue = crew->workers[i];
        status |= queue_finish(queue); /* a failed job may have left work behind */
        crew->kernel_seconds += queue->kernel_seconds;
        crew->has_streamed |= queue->has_streamed;
        queue->kernel_seconds = 0;
        queue->has_streamed = false;
    }
    return status;
}

void *crew_borrow_scratch(struct crew *crew, const struct queue *queue, size_t page_pixels)
{
    const struct device *device = queue->device;
    struct seat *seat = seat_of(crew, queue);
    seat->has_shared_scratch = device->schedule != SCHEDULE_GPU ||
                               page_pixels > (size_t)device->compute_units * PIXELS_PER_UNIT;
    if (!seat->has_shared_scratch)
        return seat->scratch;
    struct station *station = station_of(crew, queue);
    pthread_mutex_lock(&station->scratch_lock);
    return station->scratch;
}

int crew_return_scratch(struct crew *crew, struct queue *queue)
{
    if (!seat_of(crew, queue)->has_shared_scratch)
        return 0;
    const int status = queue_finish(queue);
    pthread_mutex_unlock(&station_of(crew, queue)->scratch_lock);
    return status;
}

size_t crew_scratch_budget(const struct crew *crew, const struct device *device, size_t host_share)
{
    const size_t share =
        device->shares_host_memory ? host_share / MAX(crew->host_sharers, 1) : device->memory / 4;
    return MIN(share, MIN(device->largest_buffer, (size_t)4 << 30));
}

void crew_reset_tally(struct crew *crew)
{
    crew->kernel_seconds = 0;
    crew->has_streamed = false;
    memset(crew->jobs_done, 0, sizeof crew->jobs_done);
}
