/* frac_decode.h: a plain decoder of .frac files, written from frac(5) and sharing no code with the
 * tool. */
#ifndef CLPIX_FRAC_DECODE_H
#define CLPIX_FRAC_DECODE_H

#include <stdint.h>
#include <stdio.h>

/* Writes a video as Y4M, and pages as their bare pixels. Returns NULL, or what is wrong with the
 * file. */
const char *frac_reference_decode(const uint8_t *file, size_t size, FILE *out);

#endif
