/* xml.c: a streaming filter on expat. The input is copied lazily, up to the place of each edit. */
#include "xml.h"

#include "base/util.h"
#include "metadata.h"

#include <assert.h>
#include <expat.h>
#include <stdarg.h>
#include <stdio_ext.h>
#include <string.h>

static const char no_memory[] = "out of memory";

struct change {
    const char *name, *value;
    char number[32];
};

struct xml {
    XML_Parser parser;
    struct xml_handlers handlers;
    struct xml_element element;
    char text[XML_LONGEST_TEXT + 1];
    size_t text_bytes, text_start;

    const char *input;
    FILE *out;
    size_t copied;  /* bytes of the input that have been dealt with */
    bool is_utf8;   /* as stored and as declared; if not, new text is written in ASCII */
    bool is_opened; /* <a/> has become <a>, to take new content */
    int dropped_depth;
    struct change changes[XML_MOST_CHANGES];
    size_t change_count;
};

/* Takes one character from *text. A byte that does not start valid UTF-8 comes back negated. */
static long next_character(const char **text)
{
    static const long least[] = { 0, 0x80, 0x800, 0x10000 };
    const unsigned char *at = (const unsigned char *)(*text)++;
    if (*at < 0x80)
        return *at;
    const int more = (*at >= 0xc0) + (*at >= 0xe0) + (*at >= 0xf0);
    long code = *at & 0x7f >> (more + 1);
    for (int i = 1; i <= more; i++) {
        if (at[i] >> 6 != 2)
            return -*at;
        code = code << 6 | (at[i] & 0x3f);
    }
    if (more == 0 || *at >= 0xf8 || code < least[more] || code > 0x10ffff ||
        (code >= 0xd800 && code <= 0xdfff))
        return -*at;
    *text += more;
    return code;
}

static bool is_utf8(const char *text)
{
    while (*text)
        if ((unsigned char)*text < 0x80)
            text++;
        else if (next_character(&text) < 0)
            return false;
    return true;
}

static bool is_allowed(long code)
{
    return code >= ' ' ? code != 0xfffe && code != 0xffff
                       : code == '\t' || code == '\n' || code == '\r';
}

bool xml_can_hold(const char *text)
{
    while (*text)
        if (!is_allowed(next_character(&text)))
            return false;
    return true;
}

static void put_utf8(FILE *out, long code)
{
    static const int first[] = { 0, 0xc0, 0xe0, 0xf0 };
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    fputc(first[more] | (int)(code >> 6 * more), out);
    while (more-- > 0)
        fputc(0x80 | (int)(code >> 6 * more & 0x3f), out);
}

/* A parser would turn the characters in `unstable` into other white space. */
static void put_escaped(struct xml *xml, const char *text, const char *unstable)
{
    static const char *const entities[] = {
        ['"'] = "&quot;", ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;"
    };
    while (*text) {
        long code = labs(next_character(&text));
        code = is_allowed(code) ? code : 0xfffd;
        if (code < (long)ARRAY_LEN(entities) && entities[code])
            fputs(entities[code], xml->out);
        else if (code < ' ' ? strchr(unstable, (int)code) != NULL : code >= 0x80 && !xml->is_utf8)
            fprintf(xml->out, "&#%ld;", code);
        else
            put_utf8(xml->out, code);
    }
}

static size_t tag_start(const struct xml *xml)
{
    return XML_GetCurrentByteIndex(xml->parser);
}

static size_t tag_end(const struct xml *xml)
{
    return tag_start(xml) + XML_GetCurrentByteCount(xml->parser);
}

static void copy_until(struct xml *xml, size_t end)
{
    if (end > xml->copied)
        fwrite(xml->input + xml->copied, 1, end - xml->copied, xml->out);
    xml->copied = MAX(xml->copied, end);
}

static void copy_until_tag(struct xml *xml)
{
    const size_t start = tag_start(xml);
    if (start == tag_end(xml) && !xml->is_opened) { /* the end of <a/> has no bytes of its own */
        copy_until(xml, start - strlen("/>"));
        fputc('>', xml->out);
        xml->copied = start;
        xml->is_opened = true;
    }
    copy_until(xml, start);
}

void xml_put_markup(struct xml *xml, const char *format, ...)
{
    copy_until_tag(xml);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(xml->out, format, arguments);
    va_end(arguments);
}

void xml_put_attribute(struct xml *xml, const char *name, const char *value)
{
    xml_put_markup(xml, " %s=\"", name);
    put_escaped(xml, value, "\t\n\r");
    fputc('"', xml->out);
}

void xml_put_text(struct xml *xml, const char *text)
{
    copy_until_tag(xml);
    put_escaped(xml, text, "\r");
}

void xml_drop(struct xml *xml)
{
    copy_until_tag(xml);
    xml->dropped_depth = xml->element.depth;
}

void xml_drop_text(struct xml *xml)
{
    if (xml->text_start == tag_start(xml))
        return;
    copy_until(xml, xml->text_start);
    xml->copied = tag_start(xml);
}

bool xml_is(const struct xml_element *element, const char *name)
{
    const char *colon = strchr(element->name, ':');
    return strcmp(colon ? colon + 1 : element->name, name) == 0;
}

const char *xml_attribute(const struct xml_element *element, const char *name,
                          const char *otherwise)
{
    for (const char **pair = element->attributes; *pair; pair += 2)
        if (strcmp(pair[0], name) == 0)
            return pair[1];
    return otherwise;
}

void xml_set(struct xml *xml, const char *name, const char *value)
{
    assert(xml->change_count < XML_MOST_CHANGES);
    xml->changes[xml->change_count].name = name;
    xml->changes[xml->change_count++].value = value;
}

void xml_replace(struct xml *xml, const char *name, const char *value)
{
    if (xml_attribute(&xml->element, name, NULL))
        xml_set(xml, name, value);
}

void xml_replace_number(struct xml *xml, const char *name, double value)
{
    assert(xml->change_count < XML_MOST_CHANGES);
    char *number = xml->changes[xml->change_count].number;
    snprintf(number, sizeof xml->changes->number, "%.15g", value);
    xml_replace(xml, name, number);
}

/* Writes the start tag afresh, up to its > or />. */
static void put_changed_tag(struct xml *xml)
{
    const struct change *const end = xml->changes + xml->change_count;
    xml_put_markup(xml, "<%s", xml->element.name);
    for (const char **pair = xml->element.attributes; *pair; pair += 2) {
        const char *value = pair[1];
        for (const struct change *change = xml->changes; change < end; change++)
            if (strcmp(change->name, pair[0]) == 0)
                value = change->value;
        if (value)
            xml_put_attribute(xml, pair[0], value);
    }
    for (const struct change *change = xml->changes; change < end; change++)
        if (change->value && !xml_attribute(&xml->element, change->name, NULL))
            xml_put_attribute(xml, change->name, change->value);
    const size_t bracket = tag_end(xml) - 1;
    xml->copied = bracket - (xml->input[bracket - 1] == '/');
}

static void start_element(void *context, const char *name, const char **attributes)
{
    struct xml *xml = context;
    xml->element = (struct xml_element){ name, xml->element.depth + 1, attributes, "" };
    if (xml->dropped_depth)
        return;
    xml->change_count = xml->text_bytes = 0;
    xml->text_start = tag_end(xml);
    if (xml->handlers.start)
        xml->handlers.start(xml->handlers.context, xml, &xml->element);
    if (xml->change_count > 0 && !xml->dropped_depth)
        put_changed_tag(xml);
}

static void end_element(void *context, const char *name)
{
    struct xml *xml = context;
    const char *none = NULL;
    xml->text[xml->text_bytes] = 0;
    if (!xml->dropped_depth && xml->handlers.end)
        xml->handlers.end(xml->handlers.context, xml,
                          &(struct xml_element){ name, xml->element.depth, &none, xml->text });
    if (xml->is_opened)
        fprintf(xml->out, "</%s>", name);
    xml->is_opened = false;
    xml->text_bytes = 0;
    xml->text_start = tag_end(xml);
    if (xml->element.depth-- == xml->dropped_depth) {
        xml->copied = xml->text_start;
        xml->dropped_depth = 0;
    }
}

static void add_text(void *context, const char *text, int length)
{
    struct xml *xml = context;
    for (; xml->text_bytes == 0 && length > 0 && (unsigned char)*text <= ' '; length--)
        text++;
    const size_t taken = MIN((size_t)length, sizeof xml->text - 1 - xml->text_bytes);
    memcpy(xml->text + xml->text_bytes, text, taken);
    xml->text_bytes += taken;
}

static void take_declaration(void *context, const char *version, const char *encoding,
                             int standalone)
{
    (void)version, (void)standalone;
    ((struct xml *)context)->is_utf8 &= !encoding || strcasecmp(encoding, "UTF-8") == 0;
}

void xml_abort(struct xml *xml)
{
    XML_StopParser(xml->parser, false);
}

static void refuse_doctype(void *context, const char *name, const char *system, const char *public,
                           int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    xml_abort(context);
}

/* GDAL nests whole documents, with their declarations, which the parser may see only as other
 * processing instructions. The real one comes first, or after a byte order mark. */
static void feed(XML_Parser parser, const char *input)
{
    static const char declaration[] = "<?xml ", stand_in[] = "<?xm_ ";
    const int length = strlen(declaration);
    for (const char *nested = input + strnlen(input, 4); (nested = strstr(nested, declaration));
         input = nested += length)
        if (!XML_Parse(parser, input, (int)(nested - input), false) ||
            !XML_Parse(parser, stand_in, length, false))
            return;
    XML_Parse(parser, input, (int)strlen(input), true);
}

static const char *parse(struct xml *xml)
{
    xml->is_utf8 = is_utf8(xml->input);
    if (!(xml->parser = XML_ParserCreate(xml->is_utf8 ? "UTF-8" : "ISO-8859-1")))
        return no_memory;
    XML_SetUserData(xml->parser, xml);
    XML_SetElementHandler(xml->parser, start_element, end_element);
    XML_SetCharacterDataHandler(xml->parser, add_text);
    XML_SetXmlDeclHandler(xml->parser, take_declaration);
    XML_SetStartDoctypeDeclHandler(xml->parser, refuse_doctype);
    feed(xml->parser, xml->input);
    const enum XML_Error error = XML_GetErrorCode(xml->parser);
    XML_ParserFree(xml->parser);
    if (error == XML_ERROR_NO_MEMORY)
        return no_memory;
    return error == XML_ERROR_NONE ? NULL : XML_ErrorString(error);
}

const char *xml_read(const char *document, struct xml_handlers handlers)
{
    return parse(&(struct xml){ .handlers = handlers, .input = document });
}

const char *xml_edit(const char *document, struct xml_handlers handlers, char **copy)
{
    size_t bytes;
    *copy = NULL;
    struct xml xml = { .handlers = handlers,
                       .input = document,
                       .out = open_memstream(copy, &bytes) };
    if (!xml.out)
        return no_memory;
    __fsetlocking(xml.out, FSETLOCKING_BYCALLER);
    const char *fault = parse(&xml);
    const bool is_whole =
        fault != no_memory && fputs(document + xml.copied, xml.out) >= 0 && !ferror(xml.out);
    if (fclose(xml.out) == 0 && is_whole && *copy)
        return fault;
    free(*copy);
    *copy = NULL;
    return no_memory;
}

int xml_edit_field(const char *name, struct field *field, struct xml_handlers handlers)
{
    if (!field->data)
        return 0;
    char *copy;
    const char *fault = xml_edit(field->data, handlers, &copy);
    const size_t old = strlen(field->data), new = copy ? strlen(copy) : 0,
                 rest = field->bytes - old;
    char *data = copy ? realloc(copy, new + rest + 1) : NULL;
    if (!data) {
        free(copy);
        return fail(name, "out of memory for the metadata");
    }
    memcpy(data + new, field->data + old, rest + 1);
    free(field->data);
    *field = (struct field){ data, new + rest };
    return fault ? XML_DAMAGED : 0;
}
