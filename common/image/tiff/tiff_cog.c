/* tiff_cog.c: a cloud-optimised GeoTIFF for an input that is one.
 *
 * Its overviews come before its pixels, so a plain TIFF is written to TMPDIR first, and GDAL makes
 * the output from that. */
#include "image/gdal/gdal_formats.h"
#include "image/gdal/host.h"
#include "tiff_reader.h"
#include "tiff_writer.h"

#include <string.h>
#include <unistd.h>

enum { CACHE_SHARE = 8 };

struct cog_writer {
    struct writer *plain;
    struct gdal_cog cog;
};

/* GDAL says so after the header. A file too small for overviews has no other sign. */
static bool claims_layout(struct file *file)
{
    char start[256] = "";
    if (file_read_at(file, start, MIN(sizeof start - 1, file->bytes), 0) != 0)
        return false;
    const char *text = start + 16; /* past either kind of header */
    return strstr(text, "LAYOUT=IFDS_BEFORE_DATA") && !strstr(text, "INCOMPATIBLE_EDITION=YES");
}

/* Other writers only put the directories of the image and its overviews before the tiles. */
static bool has_overviews_first(struct tiff_reader *tiff)
{
    const struct tiff_layout *layout = tiff->layouts;
    if (tiff->directory_count <= 1U + (layout->mask != NULL))
        return false;
    struct tiff_stream *stream = tiff_borrow_stream(tiff, layout->directory);
    if (!stream)
        return false;
    uint64_t first_tile = 0;
    for (size_t i = 0; i < chunks_in_plane(layout) && first_tile == 0; i++)
        first_tile = TIFFGetStrileOffset(stream->tiff, i);
    struct metadata metadata = { 0 };
    bool is_so = tiff_get_metadata(stream, &metadata) == 0 && metadata_is_georeferenced(&metadata);
    metadata_free(&metadata);
    for (uint64_t next = tiff->first_directory, i = 0; is_so && i < tiff->directory_count; i++) {
        struct tiff_entries entries = { 0 };
        is_so = next < first_tile && tiff_get_entries(stream, next, &entries) == 0;
        next = entries.next;
        free(entries.items);
    }
    tiff_return_stream(tiff, stream);
    return is_so;
}

static int open_cog(struct writer *writer)
{
    struct writer_plan plan = writer->plan;
    const struct tiff_layout *like = tiff_reader_of(plan.source)->layouts;
    const uint16_t compression = tiff_choose_compression(&plan, like);
    struct cog_writer *state = writer->state = allocate(plan.name, 1, sizeof *state);
    if (!state)
        return -1;
    state->cog = (struct gdal_cog){
        .from = file_open_scratch(plan.name),
        .to = plan.fd,
        .compression = compression == COMPRESSION_NONE   ? "NONE"
                       : compression == COMPRESSION_LZW  ? "LZW"
                       : compression == COMPRESSION_ZSTD ? "ZSTD"
                                                         : "DEFLATE",
        .has_predictor = like->predictor > PREDICTOR_NONE && compression != COMPRESSION_NONE &&
                         !sample_info[plan.pages->type].is_complex,
        .tile_side = ROUND_UP(like->chunk_width, 16),
        .threads = writer->threads,
        .memory = plan.memory / CACHE_SHARE,
    };
    plan.fd = state->cog.from;
    plan.name = SCRATCH_NAME;
    plan.stream = NULL;
    plan.compression = COMPRESS_NONE;
    plan.write_sidecars = NULL;
    return plan.fd >= 0 && (state->plain = writer_open_as(&plan, &tiff_writer_backend)) ? 0 : -1;
}

static int append(struct writer *writer, uint8_t *samples, size_t rows)
{
    return writer_append(((struct cog_writer *)writer->state)->plain, samples, (int)rows);
}

static int cog_job(const struct gdal_module *module, void *cog)
{
    return module->write_cog(cog);
}

static int finish(struct writer *writer)
{
    struct cog_writer *state = writer->state;
    struct metadata metadata = { 0 };
    int status =
        writer_finish(state->plain) == 0 ? tiff_writer_metadata(state->plain, 0, &metadata) : -1;
    state->cog.history = metadata.fields[FIELD_HISTORY].data;
    if (status == 0)
        status = gdal_run(writer->plan.name, cog_job, &state->cog);
    metadata_free(&metadata);
    return status;
}

static void close_cog(void *data)
{
    struct cog_writer *state = data;
    writer_close(state->plain);
    if (state->cog.from >= 0)
        close(state->cog.from);
    free(state);
}

struct writer *cog_writer_open(const struct writer_plan *plan)
{
    static const struct writer_backend backend = { open_cog, append, finish, close_cog };
    struct tiff_reader *tiff = tiff_reader_of(plan->source);
    const bool is_cog = tiff && tiff->count == 1 && tiff->layouts->is_tiled && !tiff->ome &&
                        (claims_layout(&tiff->reader->file) || has_overviews_first(tiff));
    const char *obstacle = is_cog ? gdal_load() : NULL;
    if (obstacle)
        warn_user(plan->name, "written as plain GeoTIFF, not cloud-optimised like its input: %s",
                  obstacle);
    return writer_open_as(plan, is_cog && !obstacle ? &backend : &tiff_writer_backend);
}
