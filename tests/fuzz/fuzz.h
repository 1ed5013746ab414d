/* fuzz.h: what the libFuzzer targets share. `make fuzz` runs them; `make test` replays
 * tests/fuzz/inputs through them. They work in the current folder. */
#ifndef CLPIX_FUZZ_H
#define CLPIX_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Takes an image through the reader, the storage scan and the writer: once as it is, and once
 * enlarged, so that its metadata is rescaled too. */
void exercise_image(const char *path);

/* A custom mutator for archives and frames of b3d, which keeps their checksums right. */
size_t mutate_records(uint8_t *data, size_t size, size_t most, unsigned seed);

#endif
