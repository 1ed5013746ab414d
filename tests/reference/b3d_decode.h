/* b3d_decode.h: a slow, plain decoder of man/b3d.5. It shares no code with the tool. */
#ifndef CLPIX_B3D_DECODE_H
#define CLPIX_B3D_DECODE_H

#include <stddef.h>
#include <stdint.h>

/* Returns the archive's stream, for the caller to free. It is meant for sound archives, and aborts
 * at a broken rule. */
uint8_t *b3d_decode(const uint8_t *archive, size_t size, size_t *stream_size);

/* The same for the samples of a frame. */
uint8_t *b3d_decode_frame(const uint8_t *frame, size_t size, size_t *sample_bytes);

#endif
