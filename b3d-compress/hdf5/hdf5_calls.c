/* hdf5_calls.c: finds HDF5's functions in the library that called the filter. */
#include "hdf5_calls.h"

#include <dlfcn.h>

bool hdf5_find(struct hdf5 *hdf5, const void *caller)
{
    Dl_info place;
    if (!dladdr(caller, &place))
        return false;
    /* If HDF5 is part of the program, this is NULL, which is RTLD_DEFAULT. */
    void *library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    bool is_found = (hdf5->error_class = dlsym(library, "H5E_ERR_CLS_g")) &&
                    (hdf5->major_error = dlsym(library, "H5E_PLINE_g")) &&
                    (hdf5->minor_error = dlsym(library, "H5E_CANTFILTER_g"));
#define FIND(result, name, ...) is_found = is_found && (hdf5->name = dlsym(library, #name));
    HDF5_FUNCTIONS(FIND)
    if (library)
        dlclose(library);
    return is_found;
}

int hdf5_fail(const void *caller, const char *text)
{
    struct hdf5 hdf5;
    if (hdf5_find(&hdf5, caller))
        hdf5.H5Epush2(0, __FILE__, "clpix.b3d", 0, *hdf5.error_class, *hdf5.major_error,
                      *hdf5.minor_error, "clpix.b3d: %s", text);
    return -1;
}
