/* archive.c: an archive's records, in order, from a file or a pipe.
 *
 * The static functions that return a status give 0, -1 after a report, or 1 for damage that they
 * leave to the caller. */
#include "archive.h"

#include "base/report.h"
#include "base/util.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define REMEDY "; use another copy, or extract the intact pages with -d --pages"

int b3d_fail_chunk(const char *name, const struct b3d_head *head, const char *fault)
{
    if (head->page_count == 0)
        return fail(name, "damaged: the chunk at byte %" PRIu64 " (no pixels) %s" REMEDY,
                    head->position, fault);
    return fail(name,
                "damaged: the chunk at byte %" PRIu64 " (pages %" PRIu32 "-%" PRIu32 ") %s" REMEDY,
                head->position, head->first_page, head->first_page + head->page_count - 1, fault);
}

static int fail_record(const struct b3d_archive *archive, const char *record, uint64_t position)
{
    if (feof(archive->file))
        return fail(archive->name, "truncated: it stops at byte %" PRIu64 REMEDY,
                    archive->position);
    return fail(archive->name, "damaged: the %s at byte %" PRIu64 " is corrupt" REMEDY, record,
                position);
}

void b3d_index_put(struct bytes *index, const struct b3d_head *head)
{
    put_number(index, HEAD_BYTES + b3d_body_bytes(head));
    put_number(index, head->first_page);
    put_number(index, head->page_count);
    put_number(index, head->restored_crc);
}

static int read_bytes(struct b3d_archive *archive, void *data, size_t size)
{
    const size_t got = fread(data, 1, size, archive->file);
    archive->position += got;
    if (ferror(archive->file))
        return fail(archive->name, "cannot read near byte %" PRIu64 ": %s", archive->position,
                    strerror(errno));
    return got < size;
}

/* A pipe can only go forwards. */
static int go_to(struct b3d_archive *archive, uint64_t position)
{
    if (archive->size > 0 && position != archive->position) {
        if (position > archive->size)
            return 1;
        if (fseeko(archive->file, (off_t)position, SEEK_SET) != 0)
            return fail(archive->name, "cannot seek: %s", strerror(errno));
        archive->position = position;
    }
    int status = 0;
    for (uint8_t passed[1 << 16]; status == 0 && archive->position < position;)
        status = read_bytes(archive, passed, MIN(sizeof passed, position - archive->position));
    return status;
}

static int read_head(struct b3d_archive *archive, uint64_t position, struct b3d_head *head)
{
    uint8_t bytes[HEAD_BYTES];
    int status = go_to(archive, position);
    if (status == 0)
        status = read_bytes(archive, bytes, HEAD_BYTES);
    return status ? status : !b3d_head_read(head, bytes, position);
}

/* Reads the body of a record that should be of this kind, and no chunk. */
static int read_description(struct b3d_archive *archive, const struct b3d_head *head,
                            enum record_kind kind, struct bytes *description)
{
    if (head->kind != kind)
        return 1;
    struct bytes body = { 0 };
    int status = bytes_extend(&body, b3d_body_bytes(head)) ? 0 : -1;
    if (status == 0)
        status = read_bytes(archive, body.data, body.size);
    if (status == 0)
        status = b3d_body_read(head, body.data, description);
    bytes_free(&body);
    return status;
}

/* Finds the index from the end of a file. */
static int load_index(struct b3d_archive *archive, struct bytes *index)
{
    struct b3d_head head;
    int status = archive->size < HEAD_BYTES;
    if (status == 0)
        status = read_head(archive, archive->size - HEAD_BYTES, &head);
    if (status == 0)
        status = head.kind == RECORD_END ? read_head(archive, head.offset, &head) : 1;
    return status ? status : read_description(archive, &head, RECORD_INDEX, index);
}

/* Leaves the header's description, and nothing else, in archive->index. */
static int parse_header(struct b3d_archive *archive, bool is_copy)
{
    struct cursor cursor = cursor_on(&archive->index);
    const int status = b3d_header_get(&archive->header, &cursor, archive->name);
    if (status != 0 || (!is_copy && cursor.at != cursor.end))
        return status < 0
                   ? -1
                   : fail(archive->name, "damaged: its header is malformed; use another copy");
    archive->index.size = cursor.at - archive->index.data;
    return 0;
}

static int read_header(struct b3d_archive *archive, bool is_lenient)
{
    uint8_t bytes[HEAD_BYTES] = { 0 };
    struct b3d_head head;
    int status = read_bytes(archive, bytes, HEAD_BYTES);
    if (status == 0)
        status = b3d_head_read(&head, bytes, 0)
                     ? read_description(archive, &head, RECORD_HEADER, &archive->index)
                     : 1;
    archive->next_record = archive->position;
    if (status <= 0)
        return status ? status : parse_header(archive, false);

    const bool is_short = feof(archive->file);
    const uint64_t reached = archive->position;
    archive->is_damaged = true;
    archive->next_record = 0;
    status = load_index(archive, &archive->index);
    if (status < 0)
        return -1;
    if (status == 0)
        return is_lenient ? parse_header(archive, true)
                          : fail(archive->name, "damaged: the header is corrupt" REMEDY);
    archive->is_foreign = !b3d_starts_like_archive(bytes);
    if (reached == 0)
        return fail(archive->name, "the file is empty; give a .b3d archive");
    if (archive->is_foreign)
        return fail(archive->name, "not a b3d archive, or its first bytes are damaged; "
                                   "give a file that b3d-compress wrote");
    return fail(archive->name, "%s; use another copy",
                is_short ? "truncated: it stops within its header"
                         : "damaged: the header is corrupt");
}

int b3d_archive_open(struct b3d_archive *archive, const char *path, const char *name,
                     bool is_lenient)
{
    *archive = (struct b3d_archive){ .name = name };
    archive->file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    struct stat status;
    if (!archive->file || fstat(fileno(archive->file), &status) != 0)
        return fail(name, "cannot open: %s", strerror(errno));
    if (S_ISREG(status.st_mode) && ftello(archive->file) == 0)
        archive->size = status.st_size;
    return read_header(archive, is_lenient);
}

void b3d_archive_close(struct b3d_archive *archive)
{
    if (archive->file && archive->file != stdin)
        fclose(archive->file);
    b3d_header_free(&archive->header);
    bytes_free(&archive->index);
}

int b3d_archive_select(struct b3d_archive *archive, struct b3d_range pages)
{
    archive->is_selective = true;
    archive->pages = pages;
    if (archive->size == 0 || archive->next_record == 0)
        return 0;
    struct bytes index = { 0 };
    const int status = load_index(archive, &index);
    const size_t header_bytes = archive->index.size;
    archive->has_index = status == 0 && index.size >= header_bytes &&
                         memcmp(index.data, archive->index.data, header_bytes) == 0;
    archive->is_damaged |= !archive->has_index;
    bytes_free(&archive->index);
    archive->index = index;
    if (archive->has_index) {
        archive->entries = cursor_on(&index);
        archive->entries.at += header_bytes;
    }
    return status < 0 ? -1 : 0;
}

static bool is_wanted(const struct b3d_archive *archive, const struct b3d_head *head)
{
    return head->page_count > 0 && head->first_page <= archive->pages.last &&
           (uint64_t)head->first_page + head->page_count > archive->pages.first;
}

/* Returns 1 with what the index says of the next chunk, 0 at its end, or -1. */
static int next_entry(struct b3d_archive *archive, struct b3d_head *entry)
{
    struct cursor *entries = &archive->entries;
    if (entries->at == entries->end && !entries->failed)
        return 0;
    *entry = (struct b3d_head){ .position = archive->next_record };
    archive->next_record += get_number(entries, HEAD_BYTES, HEAD_BYTES + MOST_CHUNK_BODY);
    entry->first_page = get_number(entries, 0, UINT32_MAX);
    entry->page_count = get_number(entries, 0, UINT32_MAX);
    entry->restored_crc = get_number(entries, 0, UINT32_MAX);
    return entries->failed
               ? fail(archive->name, "damaged: its index is malformed; use another copy")
               : 1;
}

static int next_by_index(struct b3d_archive *archive, struct b3d_head *head)
{
    struct b3d_head entry;
    int status;
    while ((status = next_entry(archive, &entry)) > 0) {
        if (!is_wanted(archive, &entry))
            continue;
        status = read_head(archive, entry.position, head);
        if (status == 0 && head->kind == RECORD_CHUNK && head->restored_crc == entry.restored_crc)
            return 1;
        return status < 0 ? -1 : b3d_fail_chunk(archive->name, &entry, "has a corrupt head");
    }
    return status;
}

/* Finds the first intact head from next_record on. A head names its own position, so none inside
 * a stored file can be taken for one. */
static int find_head(struct b3d_archive *archive, struct b3d_head *head)
{
    enum { WINDOW = 1 << 12 };
    uint8_t bytes[WINDOW];
    size_t at = 0;
    int status = go_to(archive, archive->next_record);
    if (status == 0)
        status = read_bytes(archive, bytes, HEAD_BYTES);
    while (status == 0 && !b3d_head_read(head, bytes + at, archive->position - HEAD_BYTES)) {
        archive->is_damaged = true;
        if (at + HEAD_BYTES == WINDOW) {
            memcpy(bytes, bytes + at, HEAD_BYTES);
            at = 0;
        }
        status = read_bytes(archive, bytes + HEAD_BYTES + at++, 1);
    }
    return status;
}

static int next_by_search(struct b3d_archive *archive, struct b3d_head *head, bool takes_all)
{
    int status;
    while ((status = find_head(archive, head)) == 0 && head->kind != RECORD_END) {
        archive->next_record = archive->position + b3d_body_bytes(head);
        if (head->kind == RECORD_CHUNK && (takes_all || is_wanted(archive, head)))
            return 1;
    }
    archive->is_damaged |= status != 0;
    archive->size = MAX(archive->size, archive->position);
    return status < 0 ? -1 : 0;
}

/* The index must list exactly what was read, and the end must follow it and be the last. */
static int check_ending(struct b3d_archive *archive, const struct b3d_head *index_head)
{
    struct bytes index = { 0 };
    struct b3d_head end;
    int status =
        archive->index.failed ? -1 : read_description(archive, index_head, RECORD_INDEX, &index);
    if (status == 0)
        status =
            archive->next_offset == archive->header.stream_bytes &&
                    index.size == archive->index.size &&
                    memcmp(index.data, archive->index.data, index.size) == 0
                ? 0
                : fail(archive->name,
                       "damaged: its chunks are not those that its index lists; use another copy");
    bytes_free(&index);
    if (status != 0)
        return status < 0 ? -1 : fail_record(archive, "index", index_head->position);
    const uint64_t position = archive->position;
    status = read_head(archive, position, &end);
    if (status != 0 || end.kind != RECORD_END || end.offset != index_head->position)
        return status < 0 ? -1 : fail_record(archive, "end record", position);
    archive->size = archive->position;
    uint8_t extra;
    status = read_bytes(archive, &extra, 1);
    if (status == 0)
        return fail(archive->name,
                    "other data follow the archive's end; keep only the first %" PRIu64 " bytes",
                    archive->size);
    return status < 0 ? -1 : 0;
}

static int next_in_order(struct b3d_archive *archive, struct b3d_head *head)
{
    const uint64_t position = archive->position;
    const int status = read_head(archive, position, head);
    if (status != 0)
        return status < 0 ? -1 : fail_record(archive, "head of the record", position);
    if (head->kind != RECORD_CHUNK)
        return check_ending(archive, head);
    if (head->offset != archive->next_offset ||
        head->span > archive->header.stream_bytes - head->offset)
        return b3d_fail_chunk(archive->name, head, "is out of place");
    archive->next_offset += head->span;
    b3d_index_put(&archive->index, head);
    return 1;
}

int b3d_archive_next(struct b3d_archive *archive, struct b3d_head *head)
{
    if (!archive->is_selective)
        return next_in_order(archive, head);
    return archive->has_index ? next_by_index(archive, head) : next_by_search(archive, head, false);
}

int b3d_archive_list(struct b3d_archive *archive, struct bytes *entries)
{
    struct b3d_head head;
    int status = b3d_archive_select(archive, (struct b3d_range){ 0, SIZE_MAX });
    while (status >= 0 &&
           (status = archive->has_index ? next_entry(archive, &head)
                                        : next_by_search(archive, &head, true)) > 0) {
        struct b3d_entry *entry = (struct b3d_entry *)bytes_extend(entries, sizeof *entry);
        if (!entry)
            return -1;
        *entry = (struct b3d_entry){ head.position, head.restored_crc };
    }
    return status;
}

int b3d_archive_read_body(struct b3d_archive *archive, const struct b3d_head *head, uint8_t *body)
{
    const int status = read_bytes(archive, body, b3d_body_bytes(head));
    if (status <= 0)
        return status;
    return fail(archive->name,
                "truncated: it stops at byte %" PRIu64 ", in the chunk from page %" PRIu32 REMEDY,
                archive->position, head->first_page);
}
