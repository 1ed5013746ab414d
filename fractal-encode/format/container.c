/* container.c: a .frac file is a signature and a chain of checksummed records.
 *
 * Each checksum covers all bodies so far, so a record that is lost or out of place shows too. */
#include "container.h"

#include "base/file.h"
#include "base/report.h"
#include "base/util.h"
#include "image/reader.h"

#include <libdeflate.h>

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { CHECKSUM_BYTES = 4, READ_AT_ONCE = 1 << 20 };

static const uint8_t signature[MAGIC_BYTES + 1] = { 0x89, 'F', 'R', 'C', FRAC_VERSION };

void record_append(struct bytes *records, const struct bytes *body)
{
    put_number(records, body->size);
    put_bytes(records, body->data, body->size);
    bytes_extend(records, CHECKSUM_BYTES);
}

size_t record_bytes(size_t body_bytes)
{
    size_t bytes = 1 + body_bytes + CHECKSUM_BYTES;
    while (body_bytes >>= 7)
        bytes++;
    return bytes;
}

int frac_write_signature(struct frac_writer *writer)
{
    writer->checksum = libdeflate_crc32(0, signature, sizeof signature);
    return file_append(&writer->output->file, signature, sizeof signature);
}

int frac_write_records(struct frac_writer *writer, struct bytes *records)
{
    if (records->failed)
        return -1;
    for (struct cursor cursor = cursor_on(records); cursor.at < cursor.end;) {
        const size_t size = get_number(&cursor, 0, LONGEST_RECORD);
        if (cursor.failed)
            return fail(writer->output->file.name,
                        "a picture takes more than 256 MiB; lower the quality");
        writer->checksum = libdeflate_crc32(writer->checksum, cursor.at, size);
        const uint32_t stored = htole32(writer->checksum);
        memcpy(records->data + (cursor.at - records->data) + size, &stored, CHECKSUM_BYTES);
        cursor.at += size + CHECKSUM_BYTES;
    }
    return file_append(&writer->output->file, records->data, records->size);
}

int frac_damaged(const char *name, const char *how)
{
    return fail(name, "the file is damaged (%s); copy or encode it again", how);
}

static int read_bytes(struct frac_reader *reader, void *data, size_t count)
{
    reader->bytes_read += count;
    if (fread(data, 1, count, reader->stream) == count)
        return 0;
    if (ferror(reader->stream))
        return fail(reader->name, "cannot read: %s", strerror(errno));
    return fail(reader->name, "the file is truncated or damaged: its data runs past its end; "
                              "copy it again");
}

/* Replaces a pipe with a copy of what is left of it. */
static int spool_pipe(int pipe, const char *name)
{
    const int copy = file_open_scratch(name);
    const bool is_copied = copy >= 0 &&
                           file_copy(pipe, name, copy, "a scratch file in TMPDIR") == 0 &&
                           lseek(copy, 0, SEEK_SET) == 0;
    close(pipe);
    if (!is_copied && copy >= 0)
        close(copy);
    return is_copied ? copy : -1;
}

int frac_open(struct frac_reader *reader, const char *path, const char *name, bool seeks)
{
    *reader = (struct frac_reader){ .name = name, .bytes_read = MAGIC_BYTES };
    struct magic magic;
    int fd = magic_open(&magic, path, name);
    if (fd < 0)
        return -1;
    if (magic.count < MAGIC_BYTES || memcmp(magic.bytes, signature, MAGIC_BYTES) != 0) {
        close(fd);
        return fail(
            name,
            "not a .frac file, or its start is damaged; to encode it, leave out -d, -t and -l");
    }
    struct stat file;
    if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode))
        reader->file_bytes = (uint64_t)file.st_size;
    else if (seeks && (fd = spool_pipe(fd, name)) < 0)
        return -1;
    if (!(reader->stream = fdopen(fd, "rb"))) {
        close(fd);
        return fail(name, "out of memory");
    }
    uint8_t version;
    if (read_bytes(reader, &version, 1) != 0)
        return -1;
    if (version != FRAC_VERSION)
        return fail(name,
                    "it is damaged, or of format version %d while this release reads up to "
                    "%d; try a later release",
                    version, FRAC_VERSION);
    reader->checksum = libdeflate_crc32(0, signature, sizeof signature);
    return 0;
}

void frac_close(struct frac_reader *reader)
{
    if (reader->stream)
        fclose(reader->stream);
}

static int read_size(struct frac_reader *reader, size_t *size)
{
    uint8_t digits[5];
    size_t count = 0;
    do
        if (read_bytes(reader, &digits[count], 1) != 0)
            return -1;
    while (digits[count++] > 127 && count < sizeof digits);
    struct cursor cursor = { digits, digits + count, false };
    *size = get_number(&cursor, 0, LONGEST_RECORD);
    return cursor.failed ? frac_damaged(reader->name, "a record is too long") : 0;
}

/* A size that the file only claims takes no memory. */
int frac_read_record(struct frac_reader *reader, struct bytes *body)
{
    size_t left;
    if (read_size(reader, &left) != 0)
        return -1;
    for (size_t count; left > 0; left -= count) {
        uint8_t *part = bytes_extend(body, count = MIN(left, READ_AT_ONCE));
        if (!part || read_bytes(reader, part, count) != 0)
            return -1;
        reader->checksum = libdeflate_crc32(reader->checksum, part, count);
    }
    uint32_t stored;
    if (read_bytes(reader, &stored, CHECKSUM_BYTES) != 0)
        return -1;
    return le32toh(stored) == reader->checksum ? 0
                                               : frac_damaged(reader->name, "a checksum is wrong");
}

int frac_expect_end(struct frac_reader *reader)
{
    return getc(reader->stream) == EOF ? 0 : frac_damaged(reader->name, "data follow its end");
}

int frac_return_to(struct frac_reader *reader, const struct frac_reader *earlier)
{
    const off_t back = (off_t)(reader->bytes_read - earlier->bytes_read);
    *reader = *earlier;
    if (fseeko(reader->stream, -back, SEEK_CUR) != 0)
        return fail(reader->name, "cannot read: %s", strerror(errno));
    return 0;
}
