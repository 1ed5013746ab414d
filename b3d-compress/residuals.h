/* residuals.h: the payload of the two coders that deflate on the host.
 *
 * A chunk's `count` residuals are a plane of their low bytes and then one of their high bytes. */
#ifndef B3D_RESIDUALS_H
#define B3D_RESIDUALS_H

#include "bytes.h"

int residuals_pack(struct bytes *payload, const uint8_t *planes, size_t count, int coder, int level,
                   struct bytes *scratch);

/* Returns as bytes_inflate() does. */
int residuals_unpack(uint8_t *planes, size_t count, const uint8_t *payload, size_t size, int coder,
                     struct bytes *scratch);

#endif
