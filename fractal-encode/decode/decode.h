/* decode.h: a .frac file into an image or a video, into nothing, or into a description. */
#ifndef FRACTAL_DECODE_H
#define FRACTAL_DECODE_H

#include "cli/tool.h"
#include "fractal-encode/format/header.h"

/* Without task->output it only checks the file. */
int decode_file(struct task *task, double scale);

int describe_file(struct task *task);

/* Reads to the end of the file, checking the checksums but decoding nothing. */
int count_pictures(struct frac_reader *reader, const struct contents *contents, uint64_t *pictures,
                   uint64_t *key_pictures);

#endif
