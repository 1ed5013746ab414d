/* skeleton.h: a TIFF or PNG file without its pixel data.
 *
 * A skeleton is a series of stretches. Each is two 64-bit counts, of bytes kept and of bytes left
 * out after them, and then the kept bytes. With zeros in the holes it is a file from which the
 * reader takes all the metadata, for the writer to put around the restored pixels. */
#ifndef CLPIX_SKELETON_H
#define CLPIX_SKELETON_H

#include "base/file.h"
#include "reader.h"

/* Appends to `skeleton` all of `file` that lies outside the holes, which it sorts. */
int skeleton_write(struct file *skeleton, struct file *file, struct extent *holes, size_t count);

/* Appends to `skeleton` only the parts of a TIFF file that its metadata is read from. */
int skeleton_write_metadata(struct file *skeleton, struct reader *reader);

/* Fills an empty file of file->bytes with what the skeleton keeps, and zeros in the holes. */
int skeleton_expand(struct file *file, struct file *skeleton, const char *name);

/* A reader of the file of `file_bytes` that the skeleton stands for. */
struct reader *skeleton_open(struct file *skeleton, uint64_t file_bytes, const char *name,
                             size_t memory);

#endif
