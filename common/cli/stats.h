/* stats.h: lines of JSON. */
#ifndef CLPIX_STATS_H
#define CLPIX_STATS_H

#include <jansson.h>

struct worker_pool;
struct task;

/* A JSON string, with each byte that is not valid UTF-8 spelt \xNN. NULL gives null. */
json_t *stats_text(const char *bytes);

/* The line of --stats for one input, which gets `share` of the seconds and of the pool's. `pool` is
 * NULL if no device has been needed. */
void stats_print(FILE *stream, const struct task *task, const struct worker_pool *pool,
                 const char *status, double seconds, double share);

#endif
