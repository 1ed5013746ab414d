/* options.c: parsing, range checks, defaults and --help, all from the option tables.
 *
 * No tool calls setlocale(), so numbers read the same in every locale. */
#include "options.h"

#include "base/report.h"

#include <assert.h>
#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 96, FIRST_LONG_CODE = 256, HELP_INDENT = 30, HELP_WIDTH = 80 };

static const char size_units[] = "KMGT";

/* A process has one command line. */
static struct entry {
    const struct option_spec *spec;
    void *field;
    const char *given; /* as typed; "" for a flag */
} entries[MOST_OPTIONS];
static int entry_count;

static bool is_in_range(const struct option_spec *spec, double value)
{
    return isfinite(value) && value >= spec->min && value <= spec->max;
}

/* Returns what follows the number, or NULL if there is no number in range. */
static const char *read_real(const struct option_spec *spec, const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && is_in_range(spec, *value) ? end : NULL;
}

static bool parse_real(const struct option_spec *spec, const char *text, double *value)
{
    const char *end = read_real(spec, text, value);
    return end && !*end;
}

static bool parse_reals(const struct option_spec *spec, const char *text, struct real_list *list)
{
    for (list->count = 0; list->count < MOST_REALS; text++) {
        text = read_real(spec, text, &list->values[list->count++]);
        if (!text || *text != ',')
            return text && !*text;
    }
    return false;
}

static bool parse_int(const struct option_spec *spec, const char *text, int *value)
{
    char *end;
    const long long number = strtoll(text, &end, 10);
    *value = (int)number;
    return end != text && !*end && *value == number && is_in_range(spec, (double)number);
}

/* 1.5G, 512m, 2GB and 2GiB are all sizes. */
static bool parse_size(const struct option_spec *spec, const char *text, size_t *value)
{
    char *end;
    double bytes = strtod(text, &end);
    if (end == text)
        return false;
    const char *unit = *end ? strchr(size_units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        bytes = ldexp(bytes, 10 * (int)(unit - size_units + 1));
        end += strcasecmp(end + 1, "iB") == 0 ? 2 : 1;
    }
    if ((*end && strcasecmp(end, "B") != 0) || !is_in_range(spec, bytes) || bytes > SIZE_MAX / 2.0)
        return false;
    *value = (size_t)bytes;
    return true;
}

static bool parse_choice(const char *choices, const char *text, int *value)
{
    for (*value = 0; *choices; ++*value) {
        const size_t length = strcspn(choices, "|");
        if (strlen(text) == length && strncmp(text, choices, length) == 0)
            return true;
        choices += length + (choices[length] == '|');
    }
    return false;
}

static bool parse_value(const struct option_spec *spec, const char *text, void *field)
{
    switch (spec->kind) {
    case OPTION_FLAG:
        *(bool *)field = true;
        return true;
    case OPTION_INT:
        return parse_int(spec, text, field);
    case OPTION_REAL:
        return parse_real(spec, text, field);
    case OPTION_REAL_OR_AUTO:
        *(double *)field = NAN;
        return strcmp(text, "auto") == 0 || parse_real(spec, text, field);
    case OPTION_REALS:
        return parse_reals(spec, text, field);
    case OPTION_SIZE:
        return parse_size(spec, text, field);
    case OPTION_CHOICE:
        return parse_choice(spec->value, text, field);
    case OPTION_TEXT:
        *(const char **)field = text;
        return *text != '\0';
    case OPTION_CUSTOM:
        return spec->parse(text, field);
    }
    return false;
}

struct phrase {
    char text[96];
};

static struct phrase describe_bound(const struct option_spec *spec, double bound)
{
    int unit = 0;
    for (; spec->kind == OPTION_SIZE && bound >= 1024 && size_units[unit]; unit++)
        bound /= 1024;
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.10g%.1s", bound,
             unit ? size_units + unit - 1 : "");
    return phrase;
}

/* Empty for an option that is not a number, or is any number. */
static struct phrase describe_range(const struct option_spec *spec)
{
    const struct phrase min = describe_bound(spec, spec->min),
                        max = describe_bound(spec, spec->max);
    struct phrase range = { "" };
    if (spec->min < spec->max && isfinite(spec->max))
        snprintf(range.text, sizeof range.text, "%.32s to %.32s", min.text, max.text);
    else if (spec->min < spec->max && isfinite(spec->min))
        snprintf(range.text, sizeof range.text, "%.32s or more", min.text);
    return range;
}

static int refuse_value(const struct option_spec *spec, const char *text)
{
    const char *const wanted[] = {
        [OPTION_INT] = "a whole number",
        [OPTION_REAL] = "a number",
        [OPTION_REAL_OR_AUTO] = "auto or a number",
        [OPTION_REALS] = "a number, or up to 64 with commas between",
        [OPTION_SIZE] = "a size such as 512M or 4G",
        [OPTION_CHOICE] = spec->value,
        [OPTION_TEXT] = "a value",
        [OPTION_CUSTOM] = spec->valid,
    };
    const struct phrase range = describe_range(spec);
    return fail(NULL, "--%s: \"%s\" is not valid; give %s%s%s", spec->name, text,
                wanted[spec->kind], *range.text ? ", " : "", range.text);
}

static int refuse_name(const char *typed)
{
    char names[2048] = "";
    size_t used = 0;
    for (int i = 0; i < entry_count && used < sizeof names; i++)
        used += (size_t)snprintf(names + used, sizeof names - used, " --%s", entries[i].spec->name);
    return fail(NULL, "unknown or ambiguous option %s; the options are%s", typed, names);
}

static int code_of(int entry)
{
    const int letter = (unsigned char)entries[entry].spec->letter;
    return letter ? letter : FIRST_LONG_CODE + entry;
}

static struct entry *find_code(int code)
{
    for (int i = 0; i < entry_count; i++)
        if (code_of(i) == code)
            return &entries[i];
    return NULL;
}

/* `word` is the argument that getopt_long() last finished with. */
static int refuse_option(int code, const char *word)
{
    const struct entry *entry = find_code(optopt);
    if (entry && code == ':')
        return fail(NULL, "--%s needs a value; give %s", entry->spec->name, entry->spec->value);
    if (entry)
        return fail(NULL, "--%s takes no value", entry->spec->name);
    const char letter[] = { '-', (char)optopt, '\0' };
    return refuse_name(optopt ? letter : word);
}

static int load_defaults(const struct option_group *groups)
{
    entry_count = 0;
    for (const struct option_group *group = groups; group->table; group++)
        for (const struct option_spec *spec = group->table; spec->name; spec++) {
            assert(entry_count < MOST_OPTIONS);
            void *field = (char *)group->values + spec->offset;
            entries[entry_count++] = (struct entry){ .spec = spec, .field = field };
            if (spec->preset && !parse_value(spec, spec->preset, field))
                return refuse_value(spec, spec->preset);
        }
    return 0;
}

int options_parse(const struct option_group *groups, int argc, char **argv)
{
    if (load_defaults(groups) != 0)
        return -1;
    struct option words[MOST_OPTIONS + 1] = { 0 };
    char letters[2 * MOST_OPTIONS + 2] = ":", *letter = letters + 1;
    for (int i = 0; i < entry_count; i++) {
        const struct option_spec *spec = entries[i].spec;
        words[i] = (struct option){ spec->name, spec->kind != OPTION_FLAG, NULL, code_of(i) };
        if (spec->letter)
            *letter++ = spec->letter;
        if (spec->letter && spec->kind != OPTION_FLAG)
            *letter++ = ':';
    }
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters, words, NULL)) != -1;) {
        struct entry *entry = find_code(code);
        if (!entry)
            return refuse_option(code, argv[optind - 1]);
        entry->given = entry->spec->kind == OPTION_FLAG ? "" : optarg;
        if (!parse_value(entry->spec, entry->given, entry->field))
            return refuse_value(entry->spec, entry->given);
    }
    return optind;
}

static const char *given_text(const void *field)
{
    for (int i = 0; i < entry_count; i++)
        if (entries[i].field == field)
            return entries[i].given;
    return NULL;
}

bool option_given(const void *field)
{
    return given_text(field) != NULL;
}

void options_print_values(FILE *stream, const struct option_group *groups)
{
    for (const struct option_group *group = groups; group->table; group++)
        for (const struct option_spec *spec = group->table; spec->name; spec++) {
            const char *given = given_text((char *)group->values + spec->offset);
            const char *text = given ? given : spec->preset;
            if (text && !spec->is_unrecorded)
                fprintf(stream, " --%s%s%s", spec->name, *text ? " " : "", text);
        }
}

static void print_wrapped(FILE *stream, int column, const char *text)
{
    for (bool is_first = true; *text; is_first = false) {
        const int length = (int)strcspn(text, " ");
        if (is_first ? column + 2 > HELP_INDENT : column + 1 + length > HELP_WIDTH) {
            fputc('\n', stream);
            column = 0;
        }
        const int gap = column < HELP_INDENT ? HELP_INDENT - column : 1;
        column += fprintf(stream, "%*s%.*s", gap, "", length, text);
        text += length + (text[length] == ' ');
    }
    fputc('\n', stream);
}

static void print_option(FILE *stream, const struct option_spec *spec)
{
    int column = spec->letter ? fprintf(stream, "  -%c, --%s", spec->letter, spec->name)
                              : fprintf(stream, "      --%s", spec->name);
    if (spec->kind != OPTION_FLAG)
        column += fprintf(stream, " %s", spec->value);
    const struct phrase range = describe_range(spec);
    char text[1024];
    snprintf(text, sizeof text, "%s%s%s%s%s", spec->help, *range.text ? "; " : "", range.text,
             spec->preset ? "; default: " : "", spec->preset ? spec->preset : "");
    print_wrapped(stream, column, text);
}

void options_print_help(FILE *stream, const struct option_group *groups)
{
    for (const struct option_group *group = groups; group->table; group++) {
        fprintf(stream, "\n%s:\n", group->title);
        for (const struct option_spec *spec = group->table; spec->name; spec++)
            print_option(stream, spec);
    }
}
