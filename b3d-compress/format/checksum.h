/* checksum.h: the CRC-32 of zlib and PNG, for inputs as long as a chunk. */
#ifndef B3D_CHECKSUM_H
#define B3D_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

uint32_t b3d_checksum(const void *data, size_t size);

#endif
