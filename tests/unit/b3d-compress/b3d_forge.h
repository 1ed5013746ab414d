/* b3d_forge.h: an archive with one record changed, under right checksums. */
#ifndef CLPIX_B3D_FORGE_H
#define CLPIX_B3D_FORGE_H

#include "b3d-compress/format/record.h"

typedef void record_forger(struct b3d_head *head, uint8_t *payload, struct bytes *description);

/* Appends the sound records at the start of `archive` to `out`. Record 0 is the header. */
void forge_archive(struct bytes *out, const uint8_t *archive, size_t size, size_t victim,
                   record_forger *forge);

#endif
