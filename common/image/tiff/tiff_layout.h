/* tiff_layout.h: how the pixels of one TIFF directory are stored.
 *
 * A chunk is a strip or a tile. Chunks are numbered across, then down, then plane by plane. */
#ifndef CLPIX_TIFF_LAYOUT_H
#define CLPIX_TIFF_LAYOUT_H

#include "base/util.h"
#include "image/backend.h"
#include "tiff_stream.h"

struct tiff_layout {
    struct page page;
    int chunk_width, chunk_height;
    bool is_tiled;
    int planes;  /* 1, or with PLANARCONFIG_SEPARATE one for each channel */
    int samples; /* for each pixel of a chunk */
    int bits;    /* for each sample */
    uint16_t compression, predictor;
    enum colour_model colours; /* of the samples as they are read */

    /* The rest concerns input only. */
    uint64_t directory;      /* its offset */
    size_t directory_number; /* counting thumbnails and masks too */
    bool is_implied;         /* a further plane of the directory before it */
    bool is_direct;          /* the file holds the rows as they are, so libtiff is not needed */
    bool is_reversed;        /* the bits of each byte, by FillOrder */
    bool is_ycbcr;           /* not JPEG, whose codec converts to RGB itself */
    uint64_t start;          /* of direct data in one piece, which counts as one strip a plane */
    uint64_t *offsets;       /* of each chunk, for direct or sparse data; 0 where it is absent */
    uint8_t (*palette)[3];
    unsigned gap_index;       /* of the palette: nodata, or else 0; absent chunks hold it */
    bool is_index_mask;       /* its page's own chunks, read as 0 at gap_index and 255 elsewhere */
    struct tiff_layout *mask; /* an index mask may have the file's mask here, and both apply */
};

static inline size_t chunks_across(const struct tiff_layout *layout)
{
    return DIV_UP(layout->page.width, layout->chunk_width);
}

static inline size_t chunks_in_plane(const struct tiff_layout *layout)
{
    return chunks_across(layout) * DIV_UP(layout->page.height, layout->chunk_height);
}

static inline size_t chunk_stride(const struct tiff_layout *layout)
{
    return DIV_UP((size_t)layout->chunk_width * layout->samples * layout->bits, 8);
}

/* The part of the page that a chunk covers. Tiles are stored whole; the last strip is short. */
static inline struct region chunk_region(const struct tiff_layout *layout, size_t index)
{
    index %= chunks_in_plane(layout);
    const int x = (int)(index % chunks_across(layout)) * layout->chunk_width;
    const int y = (int)(index / chunks_across(layout)) * layout->chunk_height;
    return (struct region){ x, y, MIN(layout->chunk_width, layout->page.width - x),
                            MIN(layout->chunk_height, layout->page.height - y) };
}

static inline size_t chunk_rows(const struct tiff_layout *layout, size_t index)
{
    return layout->is_tiled ? layout->chunk_height : chunk_region(layout, index).height;
}

static inline void swap_stored_samples(const struct tiff_layout *layout, void *row, size_t bytes)
{
    if (layout->bits % 16 == 0)
        swap_byte_order(row, layout->palette ? SAMPLE_U16 : layout->page.type, bytes);
}

/* Samples of 1, 2 and 4 bits are multiplied by this, to span 8 bits. */
static inline unsigned sample_scale(const struct tiff_layout *layout)
{
    return 8 % layout->bits == 0 ? UINT8_MAX / ((1U << layout->bits) - 1) : 1;
}

/* Whether the samples are read as other values than are stored. */
static inline bool tiff_layout_is_expanded(const struct tiff_layout *layout)
{
    return layout->palette || sample_scale(layout) > 1;
}

/* Where a chunk of direct data starts, or 0 if it is absent. */
static inline uint64_t direct_offset(const struct tiff_layout *layout, size_t index)
{
    return layout->offsets
               ? layout->offsets[index]
               : layout->start + (uint64_t)index * layout->page.height * chunk_stride(layout);
}

/* Whether an output has this compression if its input has. Others become deflate. */
bool tiff_keeps_compression(int compression);

/* The SAMPLEFORMAT_* of a type. */
int tiff_sample_format(enum sample_type type);

/* Describes the stream's current directory, and checks that the file holds all of its data. */
int tiff_layout_load(struct reader *reader, struct tiff_stream *stream, struct tiff_layout *layout);

/* Microscopy programs save 8-bit intensities as a palette image, to show them in green or in fire.
 * If the palette is such a gradient, this makes the page one channel of those intensities. */
void tiff_layout_keep_indices(struct tiff_layout *layout);

/* Makes the page's nodata, which is a stored value, true of the samples as they are read. A palette
 * gets a mask instead, since any colour or component may belong to other indices too. */
int tiff_layout_expand_nodata(struct tiff_layout *layout, const char *name);

/* Makes the metadata of the directory true of the samples as they are read. */
int tiff_layout_revise(const struct tiff_layout *layout, const char *name,
                       struct metadata *metadata);

void tiff_layout_free(struct tiff_layout *layout);

#endif
