/* tiff_stream.h: a libtiff handle with a position and messages of its own, so that any number of
 * them can share one descriptor. One thread uses a stream at a time. */
#ifndef CLPIX_TIFF_STREAM_H
#define CLPIX_TIFF_STREAM_H

#include "image/metadata/metadata.h"
#include "tiff_entries.h"

#include <tiffio.h>

enum { MOST_DIRECTORIES = 1 << 20 }; /* libtiff reads no more */

enum { TAG_MICRO_MANAGER = 51123 };

struct tiff_stream {
    TIFF *tiff;
    struct file *file;
    uint64_t position, end;
    uint8_t *memory;    /* what was written, if is_to_memory */
    const void *loaded; /* a buffer of libtiff's that holds its strip already, or NULL */
    bool is_to_memory;
    bool is_decoding;  /* codecs merely warn of lost pixels, so their warnings count as errors */
    char problem[256]; /* libtiff's first error */
    struct tiff_stream *next_idle;
};

/* `mode` is libtiff's. A stream that writes to memory uses `file` only for messages. */
struct tiff_stream *tiff_stream_open(struct file *file, const char *mode, bool to_memory);
void tiff_stream_close(struct tiff_stream *stream);

/* The same, but what was written to memory is the caller's to free. */
uint8_t *tiff_stream_close_to_memory(struct tiff_stream *stream);

/* Reports libtiff's complaint about a file that is being read. */
int tiff_stream_fail(struct tiff_stream *stream);

/* Makes the directory at `offset` current, ready to decode. */
int tiff_stream_select(struct tiff_stream *stream, uint64_t offset);

/* The number of values in a tag of the current directory, which may be one unknown to libtiff. */
size_t tiff_get_values(TIFF *tiff, uint32_t tag, const void **values);

enum colour_model tiff_colour_model(int photometric);

int tiff_get_entries(struct tiff_stream *stream, uint64_t directory, struct tiff_entries *entries);
int tiff_get_field(struct tiff_stream *stream, struct metadata *metadata, enum field_id id);
/* Only the small fields, which say how to show the samples. */
int tiff_get_appearance(struct tiff_stream *stream, struct metadata *metadata);
int tiff_get_metadata(struct tiff_stream *stream, struct metadata *metadata);

/* The first sets the tags of a new directory; the second writes it at the stream's end. If they
 * return false, the cause has been reported or is in stream->problem. */
bool tiff_set_metadata(struct tiff_stream *stream, const struct page *page,
                       const struct metadata *metadata);
bool tiff_write_directory(struct tiff_stream *stream, const struct metadata *metadata);

#endif
