/* options.h: one table gives an option's parsing, range, default and line of --help. */
#ifndef CLPIX_OPTIONS_H
#define CLPIX_OPTIONS_H

#include "base/util.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* Beside each kind is the type of the field that it fills. */
enum option_kind {
    OPTION_FLAG,         /* bool */
    OPTION_INT,          /* int, from min to max */
    OPTION_REAL,         /* double, from min to max */
    OPTION_REAL_OR_AUTO, /* the same, or NAN for "auto" */
    OPTION_REALS,        /* struct real_list, each from min to max; commas separate them */
    OPTION_SIZE,         /* size_t bytes, from min to max; K, M, G and T are powers of 1024 */
    OPTION_CHOICE,       /* int or enum: the word's place in `value`, which reads "one|two" */
    OPTION_TEXT,         /* const char *, never empty */
    OPTION_CUSTOM        /* whatever `parse` fills */
};

/* A table ends with an entry that has no name. */
struct option_spec {
    const char *name;
    char letter; /* or 0 */
    enum option_kind kind;
    size_t offset;     /* of the field, in the group's `values` */
    const char *value; /* what --help calls the value */
    double min, max;   /* max may be INFINITY; a value is always finite */
    /* The default, as a user would type it. Without one the field stays as the caller set it. */
    const char *preset;
    const char *help;
    bool (*parse)(const char *text, void *field);
    const char *valid;  /* what `parse` takes, to complete "give ..." */
    bool is_unrecorded; /* it names an input or an output, which a history leaves out */
};

/* An array of groups ends with one that has no table. */
struct option_group {
    const char *title;
    const struct option_spec *table;
    void *values;
};

/* Fills the groups' values. Returns the index of the first operand, having moved the operands to
 * the end of argv, or -1. */
int options_parse(const struct option_group *groups, int argc, char **argv);

/* Whether the command line, and not a default, set this field: option_given(&settings.step). */
bool option_given(const void *field);

/* Prints " --name value" for each option that was given or has a default. */
void options_print_values(FILE *stream, const struct option_group *groups);

void options_print_help(FILE *stream, const struct option_group *groups);

#endif
