/* version.h: the version that the tools print and record in their outputs. */
#ifndef CLPIX_VERSION_H
#define CLPIX_VERSION_H

#define CLPIX_VERSION "0.3.0"

#endif
