/* trailer.c: a trailer is the line between two newlines, a mark, the line's length in eight digits,
 * and a newline. So it can be found from the end of the file, and read with tail(1). */
#include "trailer.h"

#include <stdlib.h>
#include <string.h>

#define MARK "\nclpix-history "

enum { DIGITS = 8, MARK_BYTES = sizeof MARK - 1, ENDING_BYTES = MARK_BYTES + DIGITS + 1 };

char *trailer_text(const char *line)
{
    return allocate_text("\n%s" MARK "%0*zu\n", line, DIGITS, strlen(line));
}

int trailer_append(struct file *file, const char *line)
{
    char *text = trailer_text(line);
    if (!text)
        return -1;
    const int status = file_write_at(file, text, strlen(text), file->bytes);
    file->bytes += strlen(text);
    free(text);
    return status;
}

int trailer_read(struct file *file, struct metadata *metadata)
{
    char ending[ENDING_BYTES + 1] = { 0 };
    if (file->bytes < ENDING_BYTES)
        return 0;
    const uint64_t end = file->bytes - ENDING_BYTES;
    if (file_read_at(file, ending, ENDING_BYTES, end) != 0)
        return -1;
    const size_t length = strtoul(ending + MARK_BYTES, NULL, 10);
    if (memcmp(ending, MARK, MARK_BYTES) != 0 ||
        strspn(ending + MARK_BYTES, "0123456789") != DIGITS || length > end)
        return 0;
    char *line = allocate(file->name, length + 1, 1);
    const int status = line && file_read_at(file, line, length, end - length) == 0
                           ? metadata_add_history(file->name, metadata, line)
                           : -1;
    free(line);
    return status;
}
