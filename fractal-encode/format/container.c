/* container.c: a .frac file is a signature and a chain of checksummed records.
 *
 * Each checksum covers all bodies so far, so a record that is lost or out of place shows too. */
#include "container.h"

#include "base/parallel_write.h"
#include "base/report.h"
#include "base/util.h"

#include <libdeflate.h>

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHECKSUM_BYTES = 4, READ_AT_ONCE = 1 << 20 };

static const uint8_t signature[MAGIC_BYTES] = { 0x89, 'F', 'R', 'C' };

void frac_record_append(struct bytes *records, const struct bytes *body)
{
    put_number(records, body->size);
    put_bytes(records, body->data, body->size);
    bytes_extend(records, CHECKSUM_BYTES);
}

size_t frac_record_bytes(size_t body_bytes)
{
    size_t bytes = 1 + body_bytes + CHECKSUM_BYTES;
    while (body_bytes >>= 7)
        bytes++;
    return bytes;
}

int frac_write_signature(struct frac_writer *writer, int version)
{
    uint8_t start[MAGIC_BYTES + 1] = { [MAGIC_BYTES] = (uint8_t)version };
    memcpy(start, signature, MAGIC_BYTES);
    writer->checksum = libdeflate_crc32(0, start, sizeof start);
    return file_append(writer->file, start, sizeof start);
}

int frac_write_records(struct frac_writer *writer, struct bytes *records)
{
    if (records->failed)
        return -1;
    for (struct cursor cursor = cursor_on(records); cursor.at < cursor.end;) {
        const size_t size = get_number(&cursor, 0, LONGEST_RECORD);
        if (cursor.failed)
            return fail(writer->file->name, "a picture takes more than 256 MiB; lower the quality");
        writer->checksum = libdeflate_crc32(writer->checksum, cursor.at, size);
        const uint32_t stored = htole32(writer->checksum);
        memcpy(records->data + (cursor.at - records->data) + size, &stored, CHECKSUM_BYTES);
        cursor.at += size + CHECKSUM_BYTES;
    }
    return file_append(writer->file, records->data, records->size);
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

/* Takes over `fd`. */
static FILE *open_stream(int fd, const char *name)
{
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "rb");
    if (!stream)
        fail(name, "cannot open: %s", strerror(errno));
    if (!stream && fd >= 0)
        close(fd);
    return stream;
}

int frac_reader_open(struct frac_reader *reader, const struct file *file, const struct magic *magic)
{
    const char *name = file->name;
    *reader = (struct frac_reader){ .name = name, .bytes_read = MAGIC_BYTES };
    if (magic->count < MAGIC_BYTES || memcmp(magic->bytes, signature, MAGIC_BYTES) != 0)
        return fail(
            name,
            "not a .frac file, or its start is damaged; to encode it, leave out -d, -t and -l");
    struct stat status;
    if (fstat(file->fd, &status) == 0 && S_ISREG(status.st_mode))
        reader->file_bytes = (uint64_t)status.st_size;
    if (!(reader->stream = open_stream(fcntl(file->fd, F_DUPFD_CLOEXEC, 0), name)))
        return -1;
    uint8_t version;
    if (read_bytes(reader, &version, 1) != 0)
        return -1;
    if (version < 1 || version > FRAC_VERSION)
        return fail(name,
                    "it is damaged, or of format version %d while this release reads up to "
                    "%d; try a later release",
                    version, FRAC_VERSION);
    reader->version = version;
    reader->checksum = libdeflate_crc32(libdeflate_crc32(0, signature, MAGIC_BYTES), &version, 1);
    return 0;
}

void frac_reader_close(struct frac_reader *reader)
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

/* Replaces a pipe with a copy of what is left of it. */
static int spool_pipe(struct frac_reader *reader)
{
    struct file copy = { .fd = file_open_scratch(reader->name), .name = SCRATCH_NAME };
    FILE *pipe = reader->stream, *stream = copy.fd < 0 ? NULL : open_stream(copy.fd, reader->name);
    if (!stream)
        return -1;
    reader->stream = stream;
    uint8_t block[1 << 16];
    int status = 0;
    for (size_t count; status == 0 && (count = fread(block, 1, sizeof block, pipe)) > 0;
         copy.bytes += count)
        status = file_write_at(&copy, block, count, copy.bytes);
    if (status == 0 && ferror(pipe))
        status = fail(reader->name, "cannot read: %s", strerror(errno));
    fclose(pipe);
    return status;
}

int frac_mark(struct frac_reader *reader, struct frac_reader *mark)
{
    const int status = reader->file_bytes ? 0 : spool_pipe(reader);
    *mark = *reader;
    return status;
}

int frac_rewind(struct frac_reader *reader, const struct frac_reader *mark)
{
    const off_t back = (off_t)(reader->bytes_read - mark->bytes_read);
    *reader = *mark;
    if (fseeko(reader->stream, -back, SEEK_CUR) != 0)
        return fail(reader->name, "cannot read: %s", strerror(errno));
    return 0;
}
