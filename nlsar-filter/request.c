/* request.c: the values of the options that have a syntax of their own. */
#include "request.h"

#include "base/util.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Returns how many whole numbers, with commas between them, make up the text; or 0. */
static int parse_numbers(const char *text, int *numbers, int most)
{
    for (int count = 0; count < most && isdigit((unsigned char)*text);) {
        char *end;
        const long number = strtol(text, &end, 10);
        numbers[count++] = (int)MIN(number, LONGEST_SIDE);
        if (*end != ',')
            return *end ? 0 : count;
        text = end + 1;
    }
    return 0;
}

static bool parse_sizes(const char *text, struct nlsar_sizes *sizes, int least, int most)
{
    sizes->count = parse_numbers(text, sizes->values, MOST_PATCHES);
    for (int i = 0; i < sizes->count; least = sizes->values[i++] + 1)
        if (sizes->values[i] % 2 == 0 || sizes->values[i] < least || sizes->values[i] > most)
            return false;
    return sizes->count > 0;
}

bool nlsar_parse_patches(const char *text, void *field)
{
    return parse_sizes(text, field, 1, LARGEST_PATCH);
}

bool nlsar_parse_scales(const char *text, void *field)
{
    return parse_sizes(text, field, 1, LARGEST_SCALE);
}

bool nlsar_parse_search(const char *text, void *field)
{
    struct nlsar_sizes sizes = { 0 };
    const bool is_valid = parse_sizes(text, &sizes, 3, 2 * LARGEST_RADIUS + 1) && sizes.count == 1;
    *(int *)field = sizes.values[0];
    return is_valid;
}

bool nlsar_parse_rectangle(const char *text, void *field)
{
    int n[4] = { 0 };
    const bool is_valid =
        parse_numbers(text, n, 4) == 4 && MIN(n[2], n[3]) >= SMALLEST_TRAINING_SIDE;
    *(struct region *)field = (struct region){ n[0], n[1], n[2], n[3] };
    return is_valid;
}

bool nlsar_parse_temporal(const char *text, void *field)
{
    _Static_assert((int)LONGEST_SIDE <= ALL_DATES, "no radius is more than all");
    *(int *)field = ALL_DATES;
    return strcmp(text, "all") == 0 || parse_numbers(text, field, 1) == 1;
}

bool nlsar_parse_nodata(const char *text, void *field)
{
    char *end;
    *(double *)field = strtod(text, &end);
    return end > text && !*end;
}
