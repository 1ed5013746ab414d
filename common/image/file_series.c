/* file_series.c: many files as one stack.
 *
 * Each file is opened once to list its pages, and again when they are read. It then stays open
 * until its memory or its descriptor is needed for another, the one longest unused going first. */
#include "file_series.h"

#include "backend.h"
#include "base/util.h"
#include "gdal/dataset_name.h"
#include "image/metadata/series.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FRAMES_AT_ONCE = 16, /* that a filter may read in turn, all of which the memory must hold */
    READER_BYTES = 1 << 18,
    DESCRIPTORS_PER_FILE = 8
};

struct member {
    const char *path;
    size_t first_page;
    struct timespec modified;
    size_t memory, cost;     /* its reader's limit, and what that can come to hold */
    pthread_mutex_t opening; /* held while `reader` is set */
    struct reader *reader;   /* or NULL */
    int users;
    TAILQ_ENTRY(member) in_unused;
};

struct file_series {
    struct page *pages;
    size_t *file_of_page;
    pthread_mutex_t lock; /* guards the users, the queue and the two counts */
    TAILQ_HEAD(, member) unused;
    size_t spent, open_count, most_open;
    size_t count;
    struct member members[]; /* and one more, for its first_page */
};

/* A pipe could not be opened twice, and is refused without waiting for its writer. */
static struct reader *open_file(const char *path, size_t memory, unsigned flags,
                                struct timespec *modified)
{
    struct dataset_name parts;
    dataset_name_parse(&parts, path);
    const int fd = open(parts.file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct reader *reader = NULL;
    struct stat file;
    if (fd < 0 || fstat(fd, &file) != 0)
        fail(path, "cannot open: %s", strerror(errno));
    else if (!S_ISREG(file.st_mode))
        fail(path, "a series takes only regular files; save it as one");
    else if ((reader = reader_take_sidecars(
                  reader_open_fd(fd, path, memory, flags | READER_ONE_OF_MANY), path)))
        *modified = file.st_mtim;
    if (fd >= 0)
        close(fd);
    return reader;
}

static struct reader *reopen(const struct reader *series, const struct member *member)
{
    struct timespec modified;
    struct reader *reader = open_file(member->path, member->memory, READER_QUIET, &modified);
    if (!reader)
        return NULL;
    const struct image_info *info = reader_info(reader);
    bool is_same = modified.tv_sec == member->modified.tv_sec &&
                   modified.tv_nsec == member->modified.tv_nsec &&
                   info->page_count == member[1].first_page - member->first_page;
    for (size_t i = 0; i < info->page_count && is_same; i++) {
        const struct page *listed = &series->info.pages[member->first_page + i];
        is_same =
            same_shape(&info->pages[i], listed) && info->pages[i].has_mask == listed->has_mask;
    }
    if (is_same)
        return reader;
    fail(member->path, "changed while its series was read; run again once it is complete");
    reader_close(reader);
    return NULL;
}

struct reader *file_series_borrow(struct reader *series, size_t file)
{
    struct file_series *files = series->state;
    struct member *member = &files->members[file], *oldest;
    pthread_mutex_lock(&files->lock);
    const bool was_unused = member->users++ == 0;
    if (was_unused && member->reader) {
        TAILQ_REMOVE(&files->unused, member, in_unused);
    } else if (was_unused) {
        files->spent += member->cost;
        files->open_count++;
    }
    while ((files->spent > series->memory || files->open_count > files->most_open) &&
           (oldest = TAILQ_FIRST(&files->unused))) {
        TAILQ_REMOVE(&files->unused, oldest, in_unused);
        files->spent -= oldest->cost;
        files->open_count--;
        reader_close(oldest->reader);
        oldest->reader = NULL;
    }
    pthread_mutex_unlock(&files->lock);

    pthread_mutex_lock(&member->opening);
    if (!member->reader)
        member->reader = reopen(series, member);
    struct reader *reader = member->reader;
    pthread_mutex_unlock(&member->opening);
    if (!reader)
        file_series_return(series, file);
    return reader;
}

void file_series_return(struct reader *series, size_t file)
{
    struct file_series *files = series->state;
    struct member *member = &files->members[file];
    pthread_mutex_lock(&files->lock);
    const bool is_unused = --member->users == 0;
    if (is_unused && member->reader) {
        TAILQ_INSERT_TAIL(&files->unused, member, in_unused);
    } else if (is_unused) {
        files->spent -= member->cost;
        files->open_count--;
    }
    pthread_mutex_unlock(&files->lock);
}

size_t file_series_first_page(const struct reader *series, size_t file)
{
    return ((const struct file_series *)series->state)->members[file].first_page;
}

const char *file_series_path(const struct reader *series, size_t *page)
{
    const struct file_series *files = series->state;
    const struct member *member = &files->members[files->file_of_page[*page]];
    *page -= member->first_page;
    return member->path;
}

static int read_from_file(struct reader *series, size_t page, struct region region, void *to,
                          bool is_mask)
{
    const size_t file = ((const struct file_series *)series->state)->file_of_page[page];
    struct reader *reader = file_series_borrow(series, file);
    if (!reader)
        return -1;
    page -= file_series_first_page(series, file);
    const int status = is_mask ? reader_read_mask(reader, page, region, to)
                               : reader_read(reader, page, region, to);
    file_series_return(series, file);
    return status;
}

static int read_samples(struct reader *series, size_t page, struct region region, void *samples)
{
    return read_from_file(series, page, region, samples, false);
}

static int read_mask(struct reader *series, size_t page, struct region region, uint8_t *mask)
{
    return read_from_file(series, page, region, mask, true);
}

static int read_metadata(struct reader *series, size_t page, struct metadata *metadata)
{
    const size_t file = ((const struct file_series *)series->state)->file_of_page[page];
    struct reader *reader = file_series_borrow(series, file);
    if (!reader)
        return -1;
    const int status =
        reader_metadata(reader, page - file_series_first_page(series, file), metadata);
    file_series_return(series, file);
    return status;
}

static void close_files(void *state)
{
    struct file_series *files = state;
    for (size_t i = 0; i < files->count; i++)
        reader_close(files->members[i].reader);
    free(files->file_of_page);
    free(files->pages);
    free(files);
}

enum place { POSITION, CHANNEL, SLICE, FRAME, PLACES };

/* The places that a file's pages take. In a file of an OME set they need not start at 0. */
struct span {
    int low[PLACES], size[PLACES];
};

static struct span span_of(const struct page *pages, size_t count)
{
    struct span span = { .low = { INT_MAX, INT_MAX, INT_MAX, INT_MAX } };
    for (const struct page *page = pages; page < pages + count; page++) {
        const int at[PLACES] = { page->series, page->c, page->z, page->t };
        for (enum place i = 0; i < PLACES; i++) {
            const int end = MAX(at[i] + 1, page == pages ? 0 : span.low[i] + span.size[i]);
            span.low[i] = MIN(span.low[i], at[i]);
            span.size[i] = end - span.low[i];
        }
    }
    return span;
}

enum { SHAPE_TEXT = 128 };

static const char *shape_text(char text[SHAPE_TEXT], const struct page *page,
                              const struct span *span)
{
    static const char *const nouns[] = { "positions", "channels", "slices" };
    int length = snprintf(text, SHAPE_TEXT, "%dx%d %s", page->width, page->height,
                          sample_info[page->type].name);
    if (page->channels > 1)
        length +=
            snprintf(text + length, SHAPE_TEXT - length, ", %d samples a pixel", page->channels);
    for (enum place i = 0; i < FRAME; i++)
        if (span->size[i] > 1)
            length +=
                snprintf(text + length, SHAPE_TEXT - length, ", %d %s", span->size[i], nouns[i]);
    return text;
}

/* Files may differ in their number of frames, as the last of a split recording does. */
static int check_match(const struct image_info *info, const struct image_info *first)
{
    const struct span span = span_of(info->pages, info->page_count),
                      wanted = span_of(first->pages, first->page_count);
    char own[SHAPE_TEXT], other[SHAPE_TEXT];
    for (const struct page *page = info->pages; page < info->pages + info->page_count; page++)
        if (!same_shape(page, first->pages) ||
            memcmp(span.size, wanted.size, FRAME * sizeof *span.size) != 0)
            return fail(info->name,
                        "has pages of %s, but its series starts with %s in %s; they must match in "
                        "shape and type, so move it away or list the rest with --files-from",
                        shape_text(own, page, &span), shape_text(other, first->pages, &wanted),
                        first->name);
    return 0;
}

/* A file that is small, or that can only be decoded whole, is limited by its own size. */
static void share_memory(struct member *member, const struct image_info *info,
                         const struct span *span, size_t memory)
{
    const size_t frames = MAX(span->size[FRAME], 1);
    const size_t share = memory / MAX(DIV_UP(FRAMES_AT_ONCE, frames), 2);
    const double decoded =
        (double)(row_bytes(info->pages) + (info->pages->has_mask ? info->pages->width : 0)) *
        info->pages->height * (double)info->page_count;
    const bool is_whole = decoded <= (double)share || info->format == FORMAT_JPEG;
    member->memory = is_whole ? memory : share;
    member->cost = is_whole ? MAX((size_t)decoded, MIN(share, READER_BYTES)) : share;
}

static int add_pages(struct reader *series, size_t file, const struct image_info *info)
{
    struct file_series *files = series->state;
    struct member *member = &files->members[file];
    const struct span span = span_of(info->pages, info->page_count);
    share_memory(member, info, &span, series->memory);
    series->info.file_bytes += info->file_bytes;
    series->info.from_microscope |= info->from_microscope;
    /* Files of one channel each take turns, and those of one frame share its time. */
    int start = 0;
    for (size_t i = member->first_page; i-- > 0 && start == 0;)
        if (files->pages[i].c == span.low[CHANNEL]) {
            const struct member *earlier = &files->members[files->file_of_page[i]];
            const struct span before = span_of(files->pages + earlier->first_page,
                                               earlier[1].first_page - earlier->first_page);
            start = before.low[FRAME] + before.size[FRAME];
        }
    if (span.size[FRAME] > INT_MAX - start)
        return fail(info->name, "a series is limited to %d frames; split it", INT_MAX);
    for (size_t i = 0, at = member->first_page; i < info->page_count; i++, at++) {
        struct page *pages = array_grown(files->pages, at, sizeof *pages);
        files->pages = pages ? pages : files->pages;
        size_t *owners = pages ? array_grown(files->file_of_page, at, sizeof *owners) : NULL;
        if (!owners)
            return fail(info->name, "out of memory for the list of pages");
        files->file_of_page = owners;
        owners[at] = file;
        pages[at] = info->pages[i];
        pages[at].series -= span.low[POSITION];
        pages[at].z -= span.low[SLICE];
        pages[at].t += start - span.low[FRAME];
    }
    member[1].first_page = member->first_page + info->page_count;
    return 0;
}

/* The first file gives the steps and the names; the range is the widest of any. */
static int describe_series(struct reader *series, const struct image_info *first, double highest)
{
    const struct span span = span_of(first->pages, first->page_count);
    for (int i = 0; i < span.size[POSITION]; i++) {
        const struct series *from = &first->series[span.low[POSITION] + i];
        struct series *to = &series->series[i];
        memcpy(to->step, from->step, sizeof to->step);
        to->has_spacing = from->has_spacing;
        to->is_on_map = from->is_on_map;
        to->highest = highest;
        for (size_t c = 0; c < from->name_count; c++)
            if (from->channel_names[c] &&
                series_name_channel(first->name, to, c, from->channel_names[c]) != 0)
                return -1;
    }
    return 0;
}

static int list_pages(struct reader *series)
{
    struct file_series *files = series->state;
    struct reader *first = NULL;
    double highest = 0;
    int status = 0;
    for (size_t i = 0; i < files->count && status == 0; i++) {
        struct member *member = &files->members[i];
        struct reader *reader =
            open_file(member->path, series->memory, first ? READER_SKELETON : 0, &member->modified);
        first = first ? first : reader;
        if (!reader || check_match(&reader->info, &first->info) != 0 ||
            add_pages(series, i, &reader->info) != 0)
            status = -1;
        for (size_t k = 0; status == 0 && k < reader->info.series_count; k++)
            highest = MAX(highest, reader->info.series[k].highest);
        if (reader != first)
            reader_close(reader);
    }
    if (status == 0 && first) {
        series->info.format = first->info.format;
        status = reader_set_pages(series, files->pages, files->members[files->count].first_page) ||
                 describe_series(series, &first->info, highest);
    }
    reader_close(first);
    return status ? -1 : 0;
}

struct reader *file_series_open(const char *name, const char *const *paths, size_t count,
                                size_t memory)
{
    static const struct reader_backend backend = { .read = read_samples,
                                                   .read_mask = read_mask,
                                                   .metadata = read_metadata,
                                                   .close = close_files };
    struct reader *series = reader_new(name, &backend);
    struct file_series *files =
        series ? allocate(name, 1, sizeof *files + (count + 1) * sizeof *files->members) : NULL;
    if (files) {
        series->state = files;
        series->memory = memory;
        files->count = count;
        files->most_open = sysconf(_SC_OPEN_MAX) / DESCRIPTORS_PER_FILE;
        pthread_mutex_init(&files->lock, NULL);
        TAILQ_INIT(&files->unused);
        for (size_t i = 0; i < count; i++)
            files->members[i] =
                (struct member){ .path = paths[i], .opening = PTHREAD_MUTEX_INITIALIZER };
        if (list_pages(series) == 0)
            return series;
    }
    reader_close(series);
    return NULL;
}
