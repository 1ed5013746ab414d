/* model_file.c: the JSON that --estimate prints and --model reads. */
#include "model_file.h"

#include "base/report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MODEL_BYTES = 16 << 20 };

static json_t *parse(const char *path, const char *text, size_t length)
{
    if (memchr(text, '\0', length)) {
        fail(path, "this is UTF-16 or binary data; save the output of --estimate as UTF-8 text");
        return NULL;
    }
    const size_t mark = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t error;
    json_t *root = json_loadb(text + mark, length - mark,
                              JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    if (!root && json_error_code(&error) == json_error_end_of_input_expected)
        fail(path, "line %d: more follows the model; keep one line of --estimate", error.line);
    else if (!root)
        fail(path, "line %d is not JSON (%s); give a file that --estimate wrote", error.line,
             error.text);
    return root;
}

json_t *model_file_load(const char *path)
{
    char *text = allocate(path, MOST_MODEL_BYTES + 1, 1);
    if (!text)
        return NULL;
    json_t *root = NULL;
    FILE *file = fopen(path, "rbe");
    const size_t length = file ? fread(text, 1, MOST_MODEL_BYTES + 1, file) : 0;
    if (!file || ferror(file))
        fail(path, "cannot read the model: %s; check --model", strerror(errno));
    else if (length > MOST_MODEL_BYTES)
        fail(path, "over 16 MiB is too large for a model; give a file that --estimate wrote");
    else
        root = parse(path, text, length);
    if (file)
        (void)fclose(file);
    free(text);
    return root;
}
