/* xml.h: one streaming pass over an XML document, to read it or to copy it with edits.
 *
 * A document is taken as UTF-8 if it is valid as such, and otherwise as Latin-1, which some
 * microscopes write whatever they declare. Handlers give and get UTF-8. A DOCTYPE is refused, so no
 * entity is expanded and no other file is read. */
#ifndef CLPIX_XML_H
#define CLPIX_XML_H

#include "base/report.h"

struct field;
struct xml;

enum { XML_LONGEST_TEXT = 8191 }; /* room for the WKT of a coordinate system */

struct xml_element {
    const char *name;        /* with its prefix */
    int depth;               /* 1 for the root */
    const char **attributes; /* names and values in turn, then NULL; none at the element's end */
    const char *text; /* at its end: the first bytes since the last tag, less leading space */
};

/* Either may be NULL. */
struct xml_handlers {
    void (*start)(void *context, struct xml *xml, const struct xml_element *element);
    void (*end)(void *context, struct xml *xml, const struct xml_element *element);
    void *context;
};

/* Returns NULL, or what is wrong with the document. */
const char *xml_read(const char *document, struct xml_handlers handlers);

/* The same, and sets *copy, which the caller frees, or NULL if memory ran out. Whatever the
 * handlers leave alone is copied byte for byte, and so is all that follows a fault. */
const char *xml_edit(const char *document, struct xml_handlers handlers, char **copy);

/* The same in place, up to the field's first zero byte, if it is present. Returns 0, XML_DAMAGED,
 * or -1 after a report. `name` is for messages. */
enum { XML_DAMAGED = 1 };
int xml_edit_field(const char *name, struct field *field, struct xml_handlers handlers);

/* Whether the element has this name, under any prefix. */
bool xml_is(const struct xml_element *element, const char *name);
const char *xml_attribute(const struct xml_element *element, const char *name,
                          const char *otherwise);

/* Whether `text` is UTF-8, of characters that XML allows. */
bool xml_can_hold(const char *text);

/* Ends the pass, for lack of memory. */
void xml_abort(struct xml *xml);

/* For a start handler. It may drop the element, of which the handlers then see no more, or change
 * up to XML_MOST_CHANGES attributes. The strings must last until it has returned. */
enum { XML_MOST_CHANGES = 12 };
void xml_drop(struct xml *xml);
void xml_set(struct xml *xml, const char *name, const char *value); /* NULL removes it */
/* These leave an absent attribute absent. */
void xml_replace(struct xml *xml, const char *name, const char *value);
void xml_replace_number(struct xml *xml, const char *name, double value);

/* For an end handler: removes the text since the last tag. */
void xml_drop_text(struct xml *xml);

/* These write in front of the current tag. The last two escape their text. They take a byte that is
 * not UTF-8 as Latin-1, and put U+FFFD for a character that XML does not allow. */
void xml_put_markup(struct xml *xml, const char *format, ...) PRINTF_LIKE(2, 3);
void xml_put_attribute(struct xml *xml, const char *name, const char *value);
void xml_put_text(struct xml *xml, const char *text);

#endif
