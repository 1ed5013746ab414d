/* report.c: messages on standard error. */
#include "report.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

static const char *tool_name = "clpix";
static enum verbosity shown = VERBOSITY_NORMAL;
static void (*before_message)(void);
_Thread_local struct report_scope *report_scope;

void report_setup(const char *tool, enum verbosity verbosity)
{
    tool_name = tool;
    shown = verbosity;
}

static void print(enum verbosity level, const char *file, const char *format, va_list arguments)
{
    if (level > shown)
        return;
    char name[PATH_MAX], cause[4096];
    snprintf(name, sizeof name, "%s", file ? file : "");
    /* A file's name must neither break the line nor steer the terminal. */
    for (char *c = name; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    vsnprintf(cause, sizeof cause, format, arguments);
    FILE *stream = report_scope ? report_scope->stream : stderr;
    flockfile(stderr);
    if (before_message)
        before_message();
    /* One call, so that the lines of several processes do not mix. */
    fprintf(stream, "%s: %s%s%s\n", tool_name, name, file ? ": " : "", cause);
    funlockfile(stderr);
}

void report_before_messages(void (*call)(void))
{
    before_message = call;
}

int fail(const char *file, const char *format, ...)
{
    if (report_scope && atomic_exchange(&report_scope->has_failed, true))
        return -1;
    va_list arguments;
    va_start(arguments, format);
    if (report_scope && report_scope->held_cause)
        vsnprintf(report_scope->held_cause, CAUSE_BYTES, format, arguments);
    else
        print(VERBOSITY_QUIET, file, format, arguments);
    va_end(arguments);
    return -1;
}

void report_items(const char *lines)
{
    if (lines && !(report_scope && report_scope->held_cause))
        fprintf(report_scope ? report_scope->stream : stderr, "%s\n", lines);
}

void report_hold(struct report_hold *hold)
{
    *hold = (struct report_hold){ .scope = { .stream = report_scope ? report_scope->stream : stderr,
                                             .held_cause = hold->cause },
                                  .outer = report_scope };
    report_scope = &hold->scope;
}

void report_release(const struct report_hold *hold)
{
    report_scope = hold->outer;
}

void warn_user(const char *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(VERBOSITY_NORMAL, file, format, arguments);
    va_end(arguments);
}

void explain(const char *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(VERBOSITY_VERBOSE, file, format, arguments);
    va_end(arguments);
}

/* Huge pages spare most of the faults, which cost more than filling the memory does. */
void *allocate(const char *file, size_t count, size_t size)
{
    enum { HUGE_PAGE = 2 << 20 };
    char *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        fail(file, "out of memory; try a smaller --memory");
    else if (count * size >= 4 * HUGE_PAGE)
        madvise(memory + -(uintptr_t)memory % HUGE_PAGE, count * size - HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

char *allocate_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    if (vasprintf(&text, format, arguments) < 0) {
        text = NULL;
        fail(NULL, "out of memory");
    }
    va_end(arguments);
    return text;
}
