/* codec.h: the part of the command line that makes a codec behave like zstd. */
#ifndef CLPIX_CODEC_H
#define CLPIX_CODEC_H

#include "tool.h"

struct codec {
    const char *suffix; /* of its files, with the dot */
    bool decompress, test, list, to_standard_output;
};

/* Rows of an option table, for the struct codec at `offset` in the group's values. */
#define CODEC_FLAG(name, letter, offset, field, text)                                              \
    {                                                                                              \
        name, letter, OPTION_FLAG, (offset) + offsetof(struct codec, field), .help = (text)        \
    }
#define CODEC_OPTIONS(offset, decompress_help, list_help)                                          \
    CODEC_FLAG("decompress", 'd', offset, decompress, decompress_help),                            \
        CODEC_FLAG("test", 't', offset, test, "decode and check everything; write nothing"),       \
        CODEC_FLAG("list", 'l', offset, list, list_help),                                          \
        CODEC_FLAG("stdout", 'c', offset, to_standard_output, "write to standard output")

/* How many of -d, -t and -l were given. -t may come with -d. */
int codec_mode_count(const struct codec *codec);

/* Checks -c and the name of a coded file, and says where outputs go. `only_reports` tells of a mode
 * of the tool's own that, like -t and -l, writes no file. */
int codec_prepare(const struct codec *codec, struct batch *batch, bool only_reports);

/* Whether the name is something followed by the suffix. */
bool codec_names(const struct codec *codec, const char *path);

/* Fails for an input that cannot be looked at before it is decoded. */
int codec_check_rereadable(const char *input);

/* `path` without the suffix, with `mark` before its extension, and with `extension` in place of
 * that unless it is NULL. To be freed; NULL after a report against `input`. */
char *codec_decoded_name(const struct codec *codec, const char *input, const char *path,
                         const char *mark, const char *extension);

#endif
