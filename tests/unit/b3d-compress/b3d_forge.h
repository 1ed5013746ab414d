/* b3d_forge.h: an archive with one record changed, under right checksums. */
#ifndef CLPIX_B3D_FORGE_H
#define CLPIX_B3D_FORGE_H

#include "b3d-compress/format/record.h"

typedef void record_forger(struct b3d_head *head, uint8_t *payload, struct bytes *description,
                           struct bytes *gaps);

/* Appends the sound records at the start of `archive` to `out`. Record 0 is the header, or in a
 * frame the first chunk. */
void forge_archive(struct bytes *out, const uint8_t *archive, size_t size, size_t victim,
                   record_forger *forge);

/* The bytes before a frame's first chunk; 0 for anything else. */
size_t frame_header_bytes(const uint8_t *frame, size_t size);

/* Makes the checksum of a frame's header right. */
void mend_frame_header(uint8_t *frame, size_t size);

#endif
