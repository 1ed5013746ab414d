/* report.h: messages on standard error, as "tool: file: cause; what to do".
 *
 * A function that can fail returns 0 or a pointer on success and -1 or NULL on failure. The
 * failure is reported once, where its cause is known; callers only pass it on. `file` may be NULL.
 * Any thread may report. */
#ifndef CLPIX_REPORT_H
#define CLPIX_REPORT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

enum verbosity { VERBOSITY_QUIET, VERBOSITY_NORMAL, VERBOSITY_VERBOSE };

void report_setup(const char *tool, enum verbosity verbosity);

/* Lets a progress bar make way. */
void report_before_messages(void (*call)(void));

/* The messages about one input. Only its first failure is shown, since the threads that share an
 * input often fail together. */
struct report_scope {
    FILE *stream;
    atomic_bool has_failed;
    char *held_cause; /* or NULL; see report_hold() */
};

/* The calling thread's scope, or NULL. parallel_for() hands it on to its threads. */
extern _Thread_local struct report_scope *report_scope;

enum { CAUSE_BYTES = 1024 };

struct report_hold {
    struct report_scope scope, *outer;
    char cause[CAUSE_BYTES]; /* empty if nothing failed */
};

/* For a step whose failure the caller can work around. Between these two calls, the thread's first
 * failure is not shown and does not count, but is kept in hold->cause. */
void report_hold(struct report_hold *hold);
void report_release(const struct report_hold *hold);

/* Shown even with -q. Returns -1, so that a caller can `return fail(...)`. */
int fail(const char *file, const char *format, ...) PRINTF_LIKE(2, 3);

/* The lines of a list that belongs to the failure before it. `lines` may be NULL. */
void report_items(const char *lines);

/* Shown unless -q was given. */
void warn_user(const char *file, const char *format, ...) PRINTF_LIKE(2, 3);

/* Shown with -v. */
void explain(const char *file, const char *format, ...) PRINTF_LIKE(2, 3);

/* Zeroed memory, or NULL after a report. */
void *allocate(const char *file, size_t count, size_t size);

/* A formatted string for the caller to free, or NULL after a report. */
char *allocate_text(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
