/* source.c: an input as the stream that an archive holds, and where in it the pixels lie.
 *
 * The stream is the file itself, unless the file is compressed and recoding it keeps everything.
 * Then the stream is its skeleton followed by its pages' samples. */
#include "source.h"

#include "files.h"
#include "job.h"
#include "patches.h"
#include "skeleton.h"
#include "storage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "samples in memory are little-endian");

enum {
    LARGEST_PIXEL = CHUNK_BYTES / ROW_UNIT, /* bytes; a padded row must fit a chunk */
    /* A file that is compressed this well holds masks or drawings, which its own coder suits. */
    NOISELESS_RATIO = 100
};

static uint64_t piece_bytes(const struct piece *piece)
{
    return (uint64_t)piece->width * piece->rows * piece->channels * piece->sample_bytes;
}

static struct piece whole_page(const struct header *header, size_t index)
{
    const struct page *page = &header->pages[index];
    const struct sample_info *type = &sample_info[page->type];
    return (struct piece){ .page = index,
                           .width = page->width,
                           .rows = page->height,
                           .channels = page->channels,
                           .sample_bytes = type->bytes,
                           .is_signed = type->is_integer && type->bytes <= 2 && type->lowest < 0 };
}

static void add_plain_pieces(struct source *source, size_t index, const struct storage *storage)
{
    const struct page *page = &source->header.pages[index];
    const size_t across = DIV_UP(page->width, storage->piece_width);
    const size_t down = DIV_UP(page->height, storage->piece_height);
    struct piece piece = whole_page(&source->header, index);
    piece.width = storage->piece_width;
    piece.channels = storage->is_planar || storage->is_palette ? 1 : page->channels;
    piece.sample_bytes = storage->bits / 8;
    piece.is_big_endian = storage->is_big_endian && piece.sample_bytes > 1;
    if (storage->is_palette || piece.sample_bytes != sample_info[page->type].bytes)
        source->obstacle = "its samples are indices of a palette";
    for (size_t i = 0; i < storage->count; i++) {
        piece.offset = storage->extents[i].offset;
        piece.x = i % across * storage->piece_width;
        piece.y = i / across % down * storage->piece_height;
        piece.channel = i / across / down;
        piece.rows = storage->is_tiled ? storage->piece_height
                                       : MIN(storage->piece_height, page->height - (int)piece.y);
        if (storage->extents[i].bytes == piece_bytes(&piece))
            put_bytes(&source->pieces, &piece, sizeof piece);
        else
            source->obstacle = "it is a sparse file";
    }
}

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    const uint32_t first[] = { a->page, a->channel, a->y, a->x };
    const uint32_t second[] = { b->page, b->channel, b->y, b->x };
    return memcmp(first, second, sizeof first);
}

/* Sorts the pieces, and leaves to the gaps any that cannot be coded. */
static void settle_pieces(struct source *source)
{
    struct piece *pieces = (struct piece *)source->pieces.data;
    const size_t count = source->pieces.size / sizeof *pieces;
    if (count == 0)
        return;
    qsort(pieces, count, sizeof *pieces, compare_pieces);
    size_t kept = 0;
    uint64_t end = 0;
    for (const struct piece *piece = pieces; piece < pieces + count; piece++) {
        if (piece->offset < end || piece->offset > source->header.stream_bytes ||
            piece_bytes(piece) > source->header.stream_bytes - piece->offset) {
            source->obstacle = "its strips overlap";
        } else if (piece->channels * piece->sample_bytes > LARGEST_PIXEL) {
            source->obstacle = "it has too many channels";
        } else {
            end = piece->offset + piece_bytes(piece);
            pieces[kept++] = *piece;
        }
    }
    source->pieces.size = kept * sizeof *pieces;
}

static int prepare_recoding(struct source *source, struct bytes *holes)
{
    struct header *header = &source->header;
    source->skeleton.fd = file_open_scratch(source->file.name);
    if (source->skeleton.fd < 0 ||
        skeleton_write(&source->skeleton, &source->file, (struct extent *)holes->data,
                       holes->size / sizeof(struct extent)) != 0)
        return -1;
    /* Restoring will need this, so it must work before the original is given up. */
    struct reader *trial =
        open_skeleton_of(header, &source->skeleton, source->file.name, CHUNK_BYTES);
    if (!trial)
        return -1;
    reader_close(trial);
    header->stream_bytes = header->skeleton_bytes = source->skeleton.bytes;
    bytes_clear(&source->pieces);
    for (size_t page = 0; page < header->page_count; page++) {
        struct piece piece = whole_page(header, page);
        piece.offset = header->stream_bytes;
        header->stream_bytes += piece_bytes(&piece);
        put_bytes(&source->pieces, &piece, sizeof piece);
    }
    source->obstacle = NULL;
    return 0;
}

/* Gathers the plain pieces, and where all the pixel data lie. Returns how many pages are
 * compressed, or -1. */
static long survey_pages(struct source *source, struct bytes *holes)
{
    long compressed = 0;
    for (size_t page = 0; page < source->header.page_count; page++) {
        struct storage storage;
        const int status = reader_storage(source->reader, page, &storage);
        if (status == 0 && storage.is_plain)
            add_plain_pieces(source, page, &storage);
        else
            source->obstacle = "its samples are packed";
        if (status == 0)
            put_bytes(holes, storage.extents, storage.count * sizeof *storage.extents);
        compressed += status == 0 && storage.is_compressed;
        free(storage.extents);
        if (status != 0)
            return -1;
    }
    return holes->failed || source->pieces.failed ? -1 : compressed;
}

static const char *find_recoding_loss(const struct source *source, bool is_lossless)
{
    if (is_lossless &&
        header_sample_bytes(&source->header, 0, SIZE_MAX) / NOISELESS_RATIO > source->file.bytes)
        return "its better compression";
    for (size_t page = 0; page < source->header.page_count; page++)
        if (pixel_bytes(&source->header.pages[page]) > LARGEST_PIXEL)
            return "some of its channels";
    return reader_recoding_loss(source->reader);
}

static int find_pixels(struct source *source, bool is_lossless)
{
    const struct image_info *info = reader_info(source->reader);
    struct header *header = &source->header;
    if (info->page_count > MOST_PAGES)
        return fail(info->name, "has over %d pages; split it", MOST_PAGES);
    header->page_count = info->page_count;
    header->pages = allocate(info->name, info->page_count, sizeof *header->pages);
    if (!header->pages)
        return -1;
    memcpy(header->pages, info->pages, info->page_count * sizeof *header->pages);
    struct bytes holes = { 0 };
    const long compressed = survey_pages(source, &holes);
    const char *loss = compressed > 0 ? find_recoding_loss(source, is_lossless) : NULL;
    const int status = compressed < 0 || (compressed && !loss && prepare_recoding(source, &holes));
    bytes_free(&holes);
    if (status != 0 || source->pieces.failed)
        return -1;
    if (loss) {
        snprintf(source->loss, sizeof source->loss, "recoding would lose %s", loss);
        source->obstacle = source->loss;
        explain(info->name, "stored as it is: %s", source->obstacle);
    }
    settle_pieces(source);
    header->runs_hold_pages = !source->obstacle;
    return 0;
}

static int open_file(struct source *source, const struct task *task, bool takes_anything)
{
    const size_t memory = task->memory / READER_SHARE;
    struct stat file;
    if (takes_anything && stat(task->input, &file) == 0 && S_ISREG(file.st_mode)) {
        source->file.fd = open(task->input, O_RDONLY | O_CLOEXEC);
    } else {
        source->reader = reader_open(task->input, memory);
        if (!source->reader)
            return -1;
        source->file.fd = fcntl(reader_fd(source->reader), F_DUPFD_CLOEXEC, 0);
    }
    if (source->file.fd < 0 || fstat(source->file.fd, &source->when_opened) != 0)
        return fail(task->name, "cannot open: %s", strerror(errno));
    if (source->reader)
        return 0;
    const struct magic magic = magic_peek_fd(source->file.fd);
    if (!magic_is_image(&magic) ||
        (source->reader = reader_open_fd(source->file.fd, task->name, memory, READER_QUIET)))
        return 0;
    if (task->memory < task->batch->total_memory) /* the batch then tries it again, alone */
        return fail(task->name, "cannot be read as an image in a part of --memory");
    warn_user(task->name, "cannot be read as an image, so it is stored as it is");
    return 0;
}

int source_open(struct source *source, const struct task *task, bool is_lossless)
{
    /* A mirror keeps every file; but --step must not pass over an image that it cannot read. */
    const bool takes_anything =
        task->batch->output_folder && (is_lossless || !reader_recognises(task->input));
    *source = (struct source){ .file = { .fd = -1, .name = task->name },
                               .skeleton = { .fd = -1, .name = SCRATCH_NAME } };
    if (open_file(source, task, takes_anything) != 0)
        return -1;
    source->file.bytes = source->when_opened.st_size;
    source->header.file_bytes = source->header.stream_bytes = source->file.bytes;
    return source->reader ? find_pixels(source, is_lossless) : 0;
}

void source_close(struct source *source)
{
    reader_close(source->reader);
    if (source->file.fd >= 0)
        close(source->file.fd);
    if (source->skeleton.fd >= 0)
        close(source->skeleton.fd);
    header_free(&source->header);
    bytes_free(&source->pieces);
}

int source_read(struct source *source, const struct chunk *chunk, uint8_t *bytes)
{
    const struct head *head = &chunk->head;
    if (source->header.skeleton_bytes == 0)
        return file_read_at(&source->file, bytes, head->span, head->offset);
    const size_t gap = head->span - chunk->run_bytes; /* the skeleton comes before every run */
    if (gap > 0 && file_read_at(&source->skeleton, bytes, gap, head->offset) != 0)
        return -1;
    for (const struct run *run = chunk->runs; run < chunk->runs + chunk->run_count; run++) {
        const struct region region = { (int)run->x, (int)run->y,
                                       (int)chunk->sheets[run->sheet].width, (int)run->rows };
        if (reader_read(source->reader, run->page, region, bytes + run->start) != 0)
            return -1;
    }
    return 0;
}

int source_check_unchanged(const struct source *source)
{
    const struct stat *then = &source->when_opened;
    struct stat now;
    if (fstat(source->file.fd, &now) == 0 && now.st_size == then->st_size &&
        now.st_mtim.tv_sec == then->st_mtim.tv_sec && now.st_mtim.tv_nsec == then->st_mtim.tv_nsec)
        return 0;
    return fail(source->file.name,
                "changed while it was being read; try again once it is complete");
}
