/* xml.h: for expat's handlers. */
#ifndef CLPIX_XML_H
#define CLPIX_XML_H

#include <expat.h>
#include <string.h>

static inline const char *xml_attribute(const char **attributes, const char *name,
                                        const char *otherwise)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return otherwise;
}

#endif
