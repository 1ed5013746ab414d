/* history.c: the line in which a lossy restore records its step and its cameras. */
#include "history.h"

#include "base/util.h"
#include "base/version.h"
#include "image/backend.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#define TOOL "b3d-compress "

double b3d_camera_read_noise(const struct b3d_camera *camera)
{
    return camera->gain > 0 ? sqrt(camera->read_variance) / camera->gain : 0;
}

char *b3d_lossy_options(const struct b3d_header *header)
{
    static const char *const names[] = { "gain", "offset", "read-noise" };
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (stream) {
        fprintf(stream, "--step %.15g", header->step);
        for (size_t field = 0; field < ARRAY_LEN(names); field++)
            for (size_t i = 0; i < header->camera_count; i++) {
                const struct b3d_camera *camera = &header->cameras[i];
                const double values[] = { camera->gain, camera->offset,
                                          b3d_camera_read_noise(camera) };
                if (i == 0)
                    fprintf(stream, " --%s", names[field]);
                fprintf(stream, "%c%.15g", i ? ',' : ' ', values[field]);
            }
    }
    if (stream && fclose(stream) == 0)
        return text;
    free(text);
    fail(NULL, "out of memory");
    return NULL;
}

char *b3d_history_line(const struct b3d_header *header)
{
    char *options = b3d_lossy_options(header);
    char *line = options ? allocate_text(TOOL CLPIX_VERSION " %s", options) : NULL;
    free(options);
    return line;
}

/* Reads "OPTION A,B..." from a line of history. */
static bool recall_list(struct real_list *list, const char *line, const char *option, double least)
{
    char *at = strstr(line, option);
    if (!at)
        return false;
    for (at += strlen(option); list->count < MOST_REALS;) {
        const double value = list->values[list->count++] = strtod(at + 1, &at);
        if (!isfinite(value) || value < least || *at != ',')
            return isfinite(value) && value >= least && (*at == ' ' || !*at);
    }
    return false;
}

int b3d_history_read(struct reader *reader, bool *is_lossy, struct camera_options *camera)
{
    struct metadata metadata;
    const int status = reader_metadata(reader, 0, &metadata);
    const char *history = status == 0 ? metadata.fields[FIELD_HISTORY].data : NULL;
    const char *line = history && strchr(history, '\n') ? strrchr(history, '\n') + 1 : history;
    struct camera_options recorded = { 0 };
    *is_lossy = line && strncmp(line, TOOL, strlen(TOOL)) == 0;
    if (*is_lossy && recall_list(&recorded.gain, line, "--gain", DBL_MIN) &&
        recall_list(&recorded.offset, line, "--offset", -DBL_MAX) &&
        recall_list(&recorded.read_noise, line, "--read-noise", 0))
        *camera = recorded;
    metadata_free(&metadata);
    return status;
}
