/* codec.c: the part of the command line that makes a codec behave like zstd. */
#include "codec.h"

#include "image/extension.h"

#include <string.h>
#include <strings.h>

int codec_mode_count(const struct codec *codec)
{
    return (codec->decompress || codec->test) + codec->list;
}

int codec_prepare(const struct codec *codec, struct batch *batch, bool only_reports)
{
    if (codec->to_standard_output && (batch->output_file || batch->output_folder))
        return fail(NULL, "-c, -o and -O exclude each other; give one");
    batch->destination = codec->test || codec->list || only_reports ? TO_NOWHERE
                         : codec->to_standard_output                ? TO_STANDARD_OUTPUT
                                                                    : TO_INPUT_FOLDER;
    batch->keeps_mode_and_time = true;
    const bool encodes = codec_mode_count(codec) == 0 && !only_reports;
    return encodes ? extension_check(batch->output_file, extension_format(codec->suffix)) : 0;
}

bool codec_names(const struct codec *codec, const char *path)
{
    const size_t length = strlen(codec->suffix);
    return strlen(basename(path)) > length &&
           strcasecmp(strchr(path, '\0') - length, codec->suffix) == 0;
}

int codec_check_rereadable(const char *input)
{
    struct stat file;
    if (stat(input, &file) == 0 && !S_ISREG(file.st_mode))
        return fail(input, "is a pipe, so its output cannot be named in advance; give -o or -c");
    return 0;
}

char *codec_decoded_name(const struct codec *codec, const char *input, const char *path,
                         const char *mark, const char *extension)
{
    if (!codec_names(codec, path)) {
        fail(input, "its name does not end in %s; name the output with -o", codec->suffix);
        return NULL;
    }
    const char *end = strchr(path, '\0') - strlen(codec->suffix), *name = basename(path);
    const char *dot = memrchr(name + 1, '.', end - name - 1);
    if (!dot)
        dot = end;
    if (!extension && dot - name > 4 && strncasecmp(dot - 4, ".ome", 4) == 0)
        dot -= 4; /* readers know OME-TIFF by both parts of its extension */
    return allocate_text("%.*s%s%.*s", (int)(dot - path), path, mark,
                         (int)(extension ? strlen(extension) : (size_t)(end - dot)),
                         extension ? extension : dot);
}
