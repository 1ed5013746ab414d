/* residuals.h: the payload of the two coders that deflate on the host.
 *
 * A chunk's `count` residuals are a plane of their low bytes and then one of their high bytes. */
#ifndef B3D_RESIDUALS_H
#define B3D_RESIDUALS_H

#include "base/bytes.h"

int b3d_residuals_pack(struct bytes *payload, const uint8_t *planes, size_t count, int coder,
                       int level, struct bytes *scratch);

/* The paper's payload from runs of any length, which are joined and split as the format wants. */
struct repeats {
    uint8_t *planes;
    size_t count, room;
    unsigned last;
};

int b3d_repeats_open(struct repeats *runs, size_t residual_count, struct bytes *scratch);
void b3d_repeats_add(struct repeats *runs, unsigned residual, size_t length);
int b3d_repeats_deflate(struct bytes *payload, const struct repeats *runs, int level);

/* Returns as bytes_inflate() does. */
int b3d_residuals_unpack(uint8_t *planes, size_t count, const uint8_t *payload, size_t size,
                         int coder, struct bytes *scratch);

#endif
