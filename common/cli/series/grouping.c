/* grouping.c: which inputs form a series, and in what order.
 *
 * The names of a folder's series differ in one place: a number, a word, or their time stamps.
 * A second place means wells, positions or channels, which are not each other's neighbours. */
#include "series.h"

#include "base/file.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <regex.h>
#include <string.h>
#include <time.h>

#define DIGITS "0123456789"

/* A date, and perhaps a time of day. Two numbers of two digits are too little to tell a time. */
static const char stamp_pattern[] =
    "(^|[^0-9])((19|20)[0-9]{2}[-_.y]?(0[1-9]|1[0-2])[-_.m]?(0[1-9]|[12][0-9]|3[01])d?"
    "([-_ T]?[0-2][0-9]([0-5][0-9]|[-_.:h]?[0-5][0-9][-_.:m]?[0-5][0-9]([.][0-9]+)?|h[0-5][0-9]))?)"
    "([^0-9]|$)";

/* Runs of digits compare as numbers, of any length. */
static int compare_naturally(const char *a, const char *b)
{
    while (*a && *b) {
        size_t length = 1;
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            length = strspn(a, DIGITS);
            if (length != strspn(b, DIGITS))
                return length < strspn(b, DIGITS) ? -1 : 1;
        }
        const int order = memcmp(a, b, length);
        if (order != 0)
            return order;
        a += length;
        b += length;
    }
    return (unsigned char)*a - (unsigned char)*b;
}

struct entry {
    struct input input;
    size_t index;
    char *folder; /* NULL for a file that was named */
    char *stem;   /* the name, less its extension and its satellite's letter */
    bool is_sentinel;
};

/* The satellites of a Sentinel mission, such as S1A and S1C, take turns over one place. */
static bool mask_satellite(char *name)
{
    for (char *at = name; *at; at++)
        if ((at == name || at[-1] == '_' || at[-1] == '-') &&
            tolower((unsigned char)at[0]) == 's' && at[1] >= '1' && at[1] <= '3' && at[2] &&
            strchr("ABCDabcd", at[2]) && (at[3] == '_' || at[3] == '-')) {
            at[2] = '_';
            return true;
        }
    return false;
}

/* SNAP's 13Jan2020 becomes 20200113, which sorts by time. */
static void respell_dates(char *name)
{
    enum { SPELLED = 9, NUMBERED = 8 };
    for (char *at = name; *at; at++) {
        struct tm date = { 0 };
        char digits[NUMBERED + 1];
        if (strspn(at, DIGITS) == 2 && (at == name || !isdigit((unsigned char)at[-1])) &&
            strptime(at, "%d%b%Y", &date) == at + SPELLED && !isdigit((unsigned char)at[SPELLED]) &&
            strftime(digits, sizeof digits, "%Y%m%d", &date) == NUMBERED)
            memmove(mempcpy(at, digits, NUMBERED), at + SPELLED, strlen(at + SPELLED) + 1);
    }
}

static bool has_stamp(const regex_t *stamp, const char *name)
{
    return regexec(stamp, name, 0, NULL, 0) == 0;
}

/* A store is a series of its own. What the walk could not read is part of a series only if its name
 * is an image's. */
static int make_entry(struct entry *entry, const struct batch *batch, const regex_t *stamp)
{
    const struct input *input = &entry->input;
    if (!input->is_from_folder && !input->is_store)
        return 0;
    const char *name = basename(input->path);
    const bool is_alone =
        input->is_store ||
        (input->has_failed && batch->tool->files->select(input->path) != SELECT_TAKE);
    entry->folder =
        allocate_text("%.*s", is_alone ? INT_MAX : (int)(name - input->path), input->path);
    entry->stem = allocate_text("%.*s", (int)(file_extension(name) - name), name);
    if (!entry->folder || !entry->stem)
        return -1;
    respell_dates(entry->stem);
    entry->is_sentinel = has_stamp(stamp, entry->stem) && mask_satellite(entry->stem);
    return 0;
}

static int compare_folders(const struct entry *a, const struct entry *b)
{
    return a->folder && b->folder ? strcmp(a->folder, b->folder) : !!a->folder - !!b->folder;
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = compare_folders(a, b);
    if (order == 0 && a->folder)
        order = compare_naturally(a->stem, b->stem);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

enum kind { MARK, DIGIT, LETTER };

static enum kind kind_of(unsigned char c)
{
    return isdigit(c) ? DIGIT : isalpha(c) || c >= 0x80 ? LETTER : MARK;
}

/* The next number or word of a name, and its length; 0 at the end. */
static size_t next_field(const char **name)
{
    while (**name && kind_of(**name) == MARK)
        ++*name;
    size_t length = 0;
    while ((*name)[length] && kind_of((*name)[length]) == kind_of(**name))
        length++;
    return length;
}

enum { NO_PLACE = -1, MANY_PLACES = -2 };

/* The one field in which two names differ. One of them may lack it, as img does beside img_1. */
static int differing_field(const char *a, const char *b)
{
    for (int place = 0;; place++) {
        const size_t in_a = next_field(&a), in_b = next_field(&b);
        if (in_a == 0 && in_b == 0)
            return NO_PLACE;
        const char *rest_a = a + in_a, *rest_b = b + in_b;
        if (in_a != in_b || memcmp(a, b, in_a) != 0) {
            const bool is_only = strcmp(rest_a, rest_b) == 0 ||
                                 (next_field(&rest_a), strcmp(rest_a, b) == 0) ||
                                 (next_field(&rest_b), strcmp(a, rest_b) == 0);
            return is_only ? place : MANY_PLACES;
        }
        a = rest_a;
        b = rest_b;
    }
}

/* The length of what follows a Sentinel product's time stamp and changes with it, or 0. That is its
 * orbit, data take or checksum, or HyP3's DVP_RTC30_G_gpuned_A1B2, whose P is the orbit's source
 * and whose end is a checksum. The rest of that is copied. */
static size_t skip_product_field(char **rest, const char *field)
{
    if (fnmatch("[SD][HV][PRO]_RTC[0-9][0-9]_?_??????_*", field, 0) == 0) {
        const size_t length = strlen("DVP_RTC30_G_gpuned");
        *rest = mempcpy(mempcpy(*rest, field, 2), field + 3, length - 3);
        return length;
    }
    const size_t length = strspn(field, DIGITS "abcdefABCDEF");
    return (length == 4 || length == 6) && kind_of(field[length]) == MARK ? length : 0;
}

/* Copies a name without its time stamps, and what changes with them. */
static void remove_stamps(char rest[NAME_MAX + 1], const struct entry *entry, const regex_t *stamp)
{
    const char *name = entry->stem;
    regmatch_t found[3];
    while (regexec(stamp, name, ARRAY_LEN(found), found, 0) == 0) {
        rest = mempcpy(rest, name, found[2].rm_so);
        name += found[2].rm_eo;
        while (entry->is_sentinel && (*name == '_' || *name == '-')) {
            const size_t length = skip_product_field(&rest, name + 1);
            if (length == 0)
                break;
            name += 1 + length;
        }
    }
    memcpy(rest, name, strlen(name) + 1);
}

static bool differ_in_stamps(const struct entry *a, const struct entry *b, const regex_t *stamp)
{
    char rest_a[NAME_MAX + 1], rest_b[NAME_MAX + 1];
    remove_stamps(rest_a, a, stamp);
    remove_stamps(rest_b, b, stamp);
    return strcmp(rest_a, rest_b) == 0 && strcmp(a->stem, b->stem) != 0;
}

/* The first name that differs from the one before it in a new place, or 0. */
static size_t find_second_place(const struct entry *entries, size_t count, const regex_t *stamp)
{
    size_t in_field = 1, in_stamps = 1;
    const int place = differing_field(entries[0].stem, entries[1].stem);
    while (in_field < count && place >= 0 &&
           differing_field(entries[in_field - 1].stem, entries[in_field].stem) == place)
        in_field++;
    while (in_field < count && in_stamps < count &&
           differ_in_stamps(&entries[in_stamps - 1], &entries[in_stamps], stamp))
        in_stamps++;
    return MAX(in_field, in_stamps) % count;
}

/* The first file decides the shard. */
static void make_series(struct entry *entries, size_t count, const regex_t *stamp)
{
    struct input *first = &entries->input;
    first->followers = count - 1;
    const size_t odd = entries->folder && count > 1 ? find_second_place(entries, count, stamp) : 0;
    if (odd > 0 && first->is_in_shard)
        fail(entries->folder,
             "is not one series, since its names vary in more than one place (%s%s%s and %s); "
             "list the files of each series with --files-from",
             odd > 1 ? basename(first->path) : "", odd > 1 ? ", " : "",
             basename(entries[odd - 1].input.path), basename(entries[odd].input.path));
    for (size_t i = 0; i < count; i++) {
        entries[i].input.is_in_shard = first->is_in_shard;
        entries[i].input.has_failed |= odd > 0;
    }
}

int series_group(struct inputs *inputs, const struct batch *batch)
{
    struct entry *entries = allocate(NULL, inputs->count, sizeof *entries);
    regex_t stamp;
    if (!entries || regcomp(&stamp, stamp_pattern, REG_EXTENDED | REG_ICASE) != 0) {
        free(entries);
        return fail(NULL, "out of memory");
    }
    int status = 0;
    for (size_t i = 0; i < inputs->count && status == 0; i++) {
        entries[i] = (struct entry){ .input = inputs->items[i], .index = i };
        status = make_entry(&entries[i], batch, &stamp);
    }
    if (status == 0)
        qsort(entries, inputs->count, sizeof *entries, compare_entries);
    for (size_t first = 0, end; first < inputs->count && status == 0; first = end) {
        for (end = first + 1; end < inputs->count && !entries[first].input.is_store &&
                              compare_folders(&entries[first], &entries[end]) == 0;)
            end++;
        make_series(&entries[first], end - first, &stamp);
    }
    for (size_t i = 0; i < inputs->count; i++) {
        if (status == 0)
            inputs->items[i] = entries[i].input;
        free(entries[i].folder);
        free(entries[i].stem);
    }
    regfree(&stamp);
    free(entries);
    return status;
}
