/* ome_set.c: the other files of an OME set.
 *
 * A file with a BinaryOnly element leaves its description to a sibling or to a companion file. A
 * set may have thousands of such files, so the document that was loaded last is kept. */
#include "ome.h"
#include "tiff_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards these, and each verdict */
static struct ome_document *last;
static char *last_path;
static struct stat last_file;

/* The first description of a TIFF file, without a walk of its directories; or else all the file. */
static int find_xml(struct file *file, struct extent *xml)
{
    uint8_t header[16] = { 0 };
    *xml = (struct extent){ 0, file->bytes };
    if (file_read_at(file, header, MIN(sizeof header, file->bytes), 0) != 0)
        return -1;
    if (memcmp(header, "II", 2) != 0 && memcmp(header, "MM", 2) != 0)
        return 0;
    struct tiff_entries entries = { .is_big_endian = *header == 'M' };
    entries.is_bigtiff =
        number_from_bytes(entries.is_big_endian, header + 2, 2) == TIFF_VERSION_BIG;
    const int word = tiff_word_bytes(&entries);
    const int status = tiff_entries_load(
        file, number_from_bytes(entries.is_big_endian, header + word, word), &entries);
    const struct tiff_entry *entry = tiff_entry_find(&entries, TIFFTAG_IMAGEDESCRIPTION);
    *xml = entry ? (struct extent){ entry->place, entry->bytes } : (struct extent){ 0 };
    free(entries.items);
    return status;
}

static struct ome_document *load(struct file *file)
{
    struct extent place;
    if (find_xml(file, &place) != 0 ||
        (place.bytes > MOST_METADATA_BYTES && metadata_fail_too_large(file)) ||
        (place.bytes > file->bytes && file_truncated(file)))
        return NULL;
    char *xml = allocate(file->name, place.bytes + 1, 1);
    struct ome_document *document = NULL;
    if (xml && file_read_at(file, xml, place.bytes, place.offset) == 0 &&
        (description_is_ome(xml) || !file_fail(file, "it holds no OME-XML")))
        document = ome_document_parse(file, xml);
    free(xml);
    return document;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* Takes over `path`. */
static struct ome_document *load_or_reuse(char *path)
{
    struct file file = { .fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), .name = path };
    struct ome_document *document = NULL;
    struct stat state;
    pthread_mutex_lock(&lock);
    if (file.fd < 0 || fstat(file.fd, &state) != 0) {
        file_fail(&file, "%s", strerror(errno));
    } else if (last && strcmp(path, last_path) == 0 && is_same_file(&state, &last_file)) {
        document = last;
    } else if (file.bytes = state.st_size, (document = load(&file))) {
        ome_document_release(last);
        free(last_path);
        last = document;
        last_path = path;
        last_file = state;
        path = NULL;
    }
    if (document)
        document->users++;
    pthread_mutex_unlock(&lock);
    if (file.fd >= 0)
        close(file.fd);
    free(path);
    return document;
}

static char *beside(const char *path, const char *name)
{
    return allocate_text("%.*s%s", (int)(basename(path) - path), path, name);
}

/* A pipe or an archive has no siblings. Some programs give a whole path from another machine. */
struct ome_document *ome_set_follow(const struct file *file, const char *metadata_file)
{
    struct stat named, opened;
    if (stat(file->name, &named) != 0 || fstat(file->fd, &opened) != 0 ||
        !is_same_file(&named, &opened))
        return NULL;
    for (const char *slash; (slash = strpbrk(metadata_file, "/\\"));)
        metadata_file = slash + 1;
    struct report_hold hold;
    report_hold(&hold);
    char *path = beside(file->name, metadata_file);
    struct ome_document *document = path ? load_or_reuse(path) : NULL;
    report_release(&hold);
    if (!document && !file->is_quiet)
        explain(file->name, "cannot read the file that describes it: %s", hold.cause);
    return document;
}

bool ome_set_is_whole(struct ome_document *document, const struct writer_plan *plan)
{
    pthread_mutex_lock(&lock);
    if (document->judged_for != plan->set.context) {
        document->judged_for = plan->set.context;
        document->is_whole = true;
        for (size_t i = 0; i < document->file_count && document->is_whole; i++) {
            char *path = beside(plan->source->info.name, document->file_names[i]);
            document->is_whole = path && !strchr(document->file_names[i], '/') &&
                                 plan->set.includes(plan->set.context, path);
            free(path);
        }
    }
    const bool is_whole = document->is_whole;
    pthread_mutex_unlock(&lock);
    return is_whole;
}
