/* netcdf_size.c: the size that the header of a classic netCDF file promises.
 *
 * The library reads zeros past the end of such a file, and does not tell where a variable lies.
 * The header has lists of dimensions, attributes and variables, in big-endian numbers. A variable
 * whose first dimension has length 0 is stored in records, one slice of each such variable in turn.
 */
#include "parts.h"

#include "base/util.h"

#include <math.h>

struct header {
    FILE *file;
    int count_bytes, offset_bytes;
};

static uint64_t number(const struct header *header, int bytes)
{
    uint64_t value = 0;
    while (bytes-- > 0)
        value = value << 8 | (uint8_t)getc(header->file);
    return feof(header->file) ? 0 : value;
}

static uint64_t count(const struct header *header)
{
    return number(header, header->count_bytes);
}

static uint64_t list_length(const struct header *header)
{
    number(header, 4); /* which list it is */
    return count(header);
}

static unsigned type_bytes(const struct header *header)
{
    static const uint8_t bytes[] = { 0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8 };
    const uint64_t type = number(header, 4);
    return type < sizeof bytes ? bytes[type] : 0;
}

static void skip_array(const struct header *header, unsigned element_bytes)
{
    const uint64_t bytes = count(header) * element_bytes;
    fseeko(header->file, (off_t)ROUND_UP(bytes, 4), SEEK_CUR);
}

static void skip_attributes(const struct header *header)
{
    for (uint64_t left = list_length(header); left > 0; left--) {
        skip_array(header, 1);
        skip_array(header, type_bytes(header));
    }
}

/* The library has opened the file, so the lengths of the lists are sound. */
static double walk(const struct header *header)
{
    const uint64_t records = count(header), dimensions = list_length(header);
    double *lengths = CPLCalloc(dimensions + 1, sizeof *lengths);
    for (uint64_t i = 0; i < dimensions; i++) {
        skip_array(header, 1);
        lengths[i] = (double)count(header);
    }
    skip_attributes(header);
    double end = 0, first_record_end = 0, record_bytes = 0, slice = 0;
    int in_records = 0;
    for (uint64_t left = list_length(header); left > 0; left--) {
        skip_array(header, 1);
        double bytes = 1;
        bool has_records = false;
        for (uint64_t axes = count(header); axes > 0; axes--) {
            const uint64_t index = count(header);
            const double length = lengths[MIN(index, dimensions)];
            has_records |= length == 0;
            bytes *= fmax(length, 1);
        }
        skip_attributes(header);
        bytes *= type_bytes(header);
        count(header); /* its size again, if that fits */
        double *farthest = has_records ? &first_record_end : &end;
        *farthest = fmax(*farthest, (double)number(header, header->offset_bytes) + bytes);
        in_records += has_records;
        record_bytes += has_records ? 4 * ceil((slice = bytes) / 4) : 0;
    }
    CPLFree(lengths);
    /* A stream's number of records is all ones. A lone variable's slices have no padding. */
    if (records == 0 || records == UINT32_MAX || records == UINT64_MAX)
        return end;
    return fmax(end, first_record_end +
                         (double)(records - 1) * (in_records == 1 ? slice : record_bytes));
}

double netcdf_size(const char *path)
{
    FILE *file = fopen(path, "rbe");
    char magic[4] = "";
    if (!file)
        return 0;
    const bool is_classic = fread(magic, sizeof magic, 1, file) == 1 && !memcmp(magic, "CDF", 3);
    const struct header header = { file, magic[3] == 5 ? 8 : 4, magic[3] == 1 ? 4 : 8 };
    const double bytes = is_classic ? walk(&header) : 0;
    fclose(file);
    return bytes;
}
