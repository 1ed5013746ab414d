/* errors.c: the library's version and error codes, and base/report.h without its messages. */
#include "b3d.h"
#include "base/cpu_quota.h"
#include "base/report.h"
#include "base/util.h"
#include "base/version.h"

#include <stdarg.h>
#include <stdlib.h>

const char *b3d_version(void)
{
    return CLPIX_VERSION;
}

int b3d_processors(void)
{
    return processors_allowed();
}

const char *b3d_strerror(int error)
{
    static const char *const texts[] = {
        [B3D_OK] = "no error",
        [B3D_ERROR_ARGUMENT] = "the array's type, dimensions, step or camera cannot be used",
        [B3D_ERROR_MEMORY] = "out of memory",
        [B3D_ERROR_SYSTEM] = "the file cannot be opened or read",
        [B3D_ERROR_FORMAT] = "not a b3d archive or frame",
        [B3D_ERROR_VERSION] = "written in a later format; use a newer libb3d",
        [B3D_ERROR_DAMAGED] = "the data are damaged or truncated",
        [B3D_ERROR_SPACE] = "the buffer is too small",
        [B3D_ERROR_LIMIT] = "the array is past the limit of 2^40 bytes"
    };
    return error >= 0 && (size_t)error < ARRAY_LEN(texts) ? texts[error] : "unknown error";
}

int fail(const char *file, const char *format, ...)
{
    (void)file, (void)format;
    return -1;
}

void *allocate(const char *file, size_t count, size_t size)
{
    (void)file;
    return calloc(MAX(count, 1), MAX(size, 1));
}

char *allocate_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}

_Thread_local struct report_scope *report_scope; /* always NULL */
