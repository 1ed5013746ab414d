/* name_list.c: a list of file names, as people and programs save it. */
#include "inputs.h"

#include "base/report.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *name_list_split_pair(char *line)
{
    static const char separators[] = "\t ,";
    if (access(line, F_OK) == 0)
        return NULL;
    const bool has_tab = strchr(line, '\t');
    for (char *gap = line; (gap = strpbrk(gap, has_tab ? "\t" : separators)); gap++) {
        const char separator = *gap;
        *gap = '\0';
        char *second = gap + 1 + strspn(gap + 1, separators);
        if (*second && (has_tab || access(line, F_OK) == 0))
            return second;
        *gap = separator;
    }
    return NULL;
}

static char *trim_stray_blanks(char *line)
{
    char *start = line + strspn(line, " \t"), *end = strchr(line, '\0');
    while (end > start && isblank((unsigned char)end[-1]))
        end--;
    if ((start == line && !*end) || access(line, F_OK) == 0)
        return line;
    *end = '\0';
    return start;
}

/* `text` runs up to a line feed. Lines may also end in CR, and a byte order mark may start any of
 * them, since lists get concatenated. */
static int visit_lines(char *text, name_visitor *visit, void *context)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    int status = 0;
    for (char *line; status == 0 && (line = strsep(&text, "\r\n"));) {
        if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
            line += strlen(byte_order_mark);
        line = trim_stray_blanks(line);
        if (*line)
            status = visit(context, line);
    }
    return status;
}

int name_list_read(const char *path, bool has_nuls, name_visitor *visit, void *context)
{
    FILE *list = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!list)
        return fail(path, "cannot open: %s", strerror(errno));
    int status = 0;
    char *text = NULL;
    size_t capacity = 0;
    const int separator = has_nuls ? '\0' : '\n';
    for (ssize_t length; status == 0 && (length = getdelim(&text, &capacity, separator, list)) > 0;)
        if (has_nuls)
            status = *text ? visit(context, text) : 0;
        else if (strlen(text) == (size_t)length)
            status = visit_lines(text, visit, context);
        else
            status = fail(path, "holds NUL bytes; add -0 if they separate the names, or save the "
                                "list as UTF-8 if it is UTF-16");
    if (status == 0 && !feof(list))
        status = fail(path, "cannot read: %s", strerror(errno));
    free(text);
    if (list != stdin)
        fclose(list);
    return status;
}
