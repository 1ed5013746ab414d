/* stats.c: the line of JSON that --stats prints for each input. */
#include "stats.h"

#include "progress.h"
#include "tool.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_CHARACTER = 4, ESCAPE_BYTES = 4 };

/* The length of the character at `bytes`, or 0 if jansson does not take it as UTF-8. */
static size_t character_length(const char *bytes)
{
    for (size_t length = 1; length <= strnlen(bytes, LONGEST_CHARACTER); length++) {
        json_t *character = json_stringn(bytes, length);
        const bool is_valid = character != NULL;
        json_decref(character);
        if (is_valid)
            return length;
    }
    return 0;
}

json_t *stats_text(const char *bytes)
{
    json_t *string = bytes ? json_string(bytes) : json_null();
    if (string || !bytes)
        return string;
    char *escaped = allocate(NULL, strlen(bytes) + 1, ESCAPE_BYTES), *end = escaped;
    while (escaped && *bytes) {
        const size_t length = character_length(bytes);
        if (length)
            end = mempcpy(end, bytes, length);
        else
            end += snprintf(end, ESCAPE_BYTES + 1, "\\x%02x", (unsigned char)*bytes);
        bytes += length ? length : 1;
    }
    string = json_string(escaped);
    free(escaped);
    return string;
}

/* "device" and "schedule" name the first device; "devices" lists them all, with their work. */
static void add_devices(json_t *line, const struct worker_pool *pool)
{
    const struct device *first = pool ? pool->devices[0] : NULL;
    json_object_set_new(line, "device", stats_text(first ? first->name : NULL));
    if (!first)
        return;
    const char *schedule = first->schedule == SCHEDULE_GPU ? "gpu" : "cpu";
    json_object_set_new(line, "schedule", json_string(pool->has_streamed ? "stream" : schedule));
    if (pool->device_count == 1)
        return;
    json_t *devices = json_array();
    for (int i = 0; i < pool->device_count; i++)
        json_array_append_new(devices,
                              json_pack("{so sI}", "name", stats_text(pool->devices[i]->name),
                                        "jobs", (json_int_t)pool->jobs_done[i]));
    json_object_set_new(line, "devices", devices);
}

void stats_print(FILE *stream, const struct task *task, const struct worker_pool *pool,
                 const char *status, double seconds, double share)
{
    const struct batch *batch = task->batch;
    json_t *line = json_object();
    json_object_set_new(line, "tool", json_string(batch->tool->name));
    json_object_set_new(line, "input", stats_text(task->input));
    json_object_set_new(line, "output", stats_text(task->output));
    json_object_set_new(line, "status", json_string(status));
    add_devices(line, pool);
    json_object_set_new(line, "pixels", json_integer((json_int_t)task->pixels));
    json_object_set_new(line, "bytes_in", json_integer((json_int_t)task->bytes_in));
    json_object_set_new(line, "bytes_out", json_integer((json_int_t)task->bytes_out));
    json_object_set_new(line, "seconds", json_real(share * seconds));
    json_object_set_new(line, "kernel_seconds", json_real(pool ? share * pool->kernel_seconds : 0));
    json_object_update(line, task->stats);
    char *text = json_dumps(line, JSON_REAL_PRECISION(9));
    progress_clear();
    if (text)
        fprintf(stream, "%s\n", text);
    free(text);
    json_decref(line);
}
