/* dataset_name.c: GDAL's names for a dataset in a container. */
#include "dataset_name.h"

#include "base/util.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool dataset_name_parse(struct dataset_name *parts, const char *name)
{
    static const char *const drivers[] = { "netCDF", "HDF5" };
    const char *start = name, *end = strchr(name, '\0');
    parts->driver = NULL;
    parts->inner = end;
    for (size_t i = 0; i < ARRAY_LEN(drivers); i++) {
        const size_t length = strlen(drivers[i]);
        if (strncasecmp(name, drivers[i], length) != 0 || name[length] != ':' ||
            access(name, F_OK) == 0)
            continue;
        const bool is_quoted = name[length + 1] == '"';
        start = name + length + 1 + is_quoted;
        end = strchrnul(start, is_quoted ? '"' : ':');
        parts->driver = drivers[i];
        parts->inner = end + (*end == '"');
        parts->inner += *parts->inner == ':';
    }
    snprintf(parts->file, sizeof parts->file, "%.*s", (int)(end - start), start);
    return parts->driver != NULL;
}
