/* tiff_amend.h: the record of a lossy restoration, added to a TIFF file whose bytes are given. */
#ifndef B3D_TIFF_AMEND_H
#define B3D_TIFF_AMEND_H

/* Records `history` in a finished TIFF file, and gives its OME-XML a new UUID and the name in
 * `path`, which may be NULL. It appends a new first directory; of the old bytes, only the header's
 * pointer changes. A classic file with no room below 4 GiB stays as it is. */
int tiff_amend(int fd, const char *name, const char *path, const char *history);

#endif
