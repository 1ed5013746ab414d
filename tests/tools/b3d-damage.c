/* b3d-damage.c: damaged copies of an archive, as PREFIXn.b3d.
 *
 * b3d-damage flips ARCHIVE PREFIX          each with one bit flipped, one for every byte
 * b3d-damage cuts ARCHIVE PREFIX           one of every shorter length
 * b3d-damage forge ARCHIVE PREFIX COUNT    seeded changes to a record, under right checksums
 * b3d-damage newer ARCHIVE PREFIX          one of the next version of the format */
#include "b3d-compress/format/archive.h"
#include "tests/unit/b3d-compress/b3d_forge.h"
#include "tests/unit/tiff_sample.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned short seed[3] = { 7, 8, 9 };

static void save(const char *prefix, size_t number, const void *data, size_t size)
{
    char path[4096];
    snprintf(path, sizeof path, "%s%zu.b3d", prefix, number);
    save_file(path, data, size);
}

static size_t below(size_t limit)
{
    return (size_t)(erand48(seed) * (double)limit);
}

/* The start of a description holds the geometry, and gets more than its share. */
static void forge(struct b3d_head *head, uint8_t *payload, struct bytes *description,
                  struct bytes *gaps)
{
    (void)gaps;
    uint8_t *byte =
        description->data + below(below(2) ? description->size : description->size / 8 + 1);
    switch (below(head->payload_bytes ? 6 : 2)) {
    case 0:
        *byte = (uint8_t)below(256);
        break;
    case 1:
    case 2:
        *byte += below(2) ? 1 : -1;
        break;
    case 3:
        memset(payload, below(2) ? 0xFF : 0, head->payload_bytes); /* asks for the most input */
        break;
    case 4:
        payload[below(head->payload_bytes)] ^= 1 << below(8);
        break;
    default:
        *(below(2) ? &head->span : &head->model_count) += below(2) ? 1 : -1;
    }
}

static void make_newer(struct b3d_head *head, uint8_t *payload, struct bytes *description,
                       struct bytes *gaps)
{
    (void)gaps;
    (void)head;
    (void)payload;
    description->data[0] = FORMAT_VERSION + 1;
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs("usage: see tests/tools/b3d-damage.c\n", stderr);
        return 2;
    }
    size_t size;
    uint8_t *archive = (uint8_t *)load_file(argv[2], &size);
    const bool flips = strcmp(argv[1], "flips") == 0, cuts = strcmp(argv[1], "cuts") == 0;
    const size_t count = flips || cuts ? size : argc > 4 ? strtoul(argv[4], NULL, 10) : 1;
    for (size_t i = 0; i < count; i++) {
        struct bytes copy = { 0 };
        if (flips || cuts)
            put_bytes(&copy, archive, cuts ? i : size);
        else if (strcmp(argv[1], "newer") == 0)
            forge_archive(&copy, archive, size, 0, make_newer);
        else
            forge_archive(&copy, archive, size, below(8) > 0, forge);
        if (flips)
            copy.data[i] ^= 1 << below(8);
        save(argv[3], i, copy.data, copy.size);
        bytes_free(&copy);
    }
    free(archive);
    return 0;
}
