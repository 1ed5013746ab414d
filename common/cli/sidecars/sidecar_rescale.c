/* sidecar_rescale.c: sidecars for a page whose pixels have changed size within the same outline. */
#include "sidecars.h"

#include "image/metadata/xml.h"

#include <string.h>

/* An RPC model counts from the first pixel's centre. Each number has a name in .rpb files, and one
 * elsewhere. */
static const struct rpc_number {
    const char *names[2];
    int axis;
    bool is_offset;
} rpc_numbers[] = { { { "sampOffset", "SAMP_OFF" }, 0, true },
                    { { "lineOffset", "LINE_OFF" }, 1, true },
                    { { "sampScale", "SAMP_SCALE" }, 0, false },
                    { { "lineScale", "LINE_SCALE" }, 1, false } };

/* The number whose name `text` starts with, or NULL. */
static const struct rpc_number *find_rpc_number(const char *text)
{
    for (size_t i = 0; i < 2 * ARRAY_LEN(rpc_numbers); i++) {
        const char *name = rpc_numbers[i / 2].names[i % 2];
        if (strncasecmp(text, name, strlen(name)) == 0)
            return &rpc_numbers[i / 2];
    }
    return NULL;
}

static double rescale_rpc(const struct rpc_number *number, double value,
                          const struct rescaling *rescaling)
{
    const double factor = rescaling_factor(rescaling, number->axis);
    return value * factor + (number->is_offset ? (factor - 1) / 2 : 0);
}

static struct map_grid rescale_grid(struct map_grid grid, const struct rescaling *rescaling)
{
    grid.x.per_column /= rescaling_factor(rescaling, 0);
    grid.y.per_column /= rescaling_factor(rescaling, 0);
    grid.x.per_row /= rescaling_factor(rescaling, 1);
    grid.y.per_row /= rescaling_factor(rescaling, 1);
    return grid;
}

struct editing {
    const char *name;
    const struct rescaling *rescaling;
    const struct rpc_number *number; /* of the present element, or NULL */
};

static void start_element(void *context, struct xml *xml, const struct xml_element *element)
{
    struct editing *editing = context;
    editing->number =
        xml_is(element, "MDI") ? find_rpc_number(xml_attribute(element, "key", "")) : NULL;
    for (int axis = 0; axis < 2 && xml_is(element, "GCP"); axis++) {
        const char *attribute = axis ? "Line" : "Pixel";
        xml_replace_number(xml, attribute,
                           strtod(xml_attribute(element, attribute, "0"), NULL) *
                               rescaling_factor(editing->rescaling, axis));
    }
    if (xml_is(element, "SourceGCPs")) { /* in pixels, inches or a world file's units */
        warn_user(editing->name, "ArcGIS's control points cannot be rescaled, and are left out");
        xml_drop(xml);
    }
}

static void end_element(void *context, struct xml *xml, const struct xml_element *element)
{
    struct editing *editing = context;
    double t[6];
    if (editing->number && parse_numbers(element->text, t, 1)) {
        xml_drop_text(xml);
        xml_put_markup(xml, "%.17g", rescale_rpc(editing->number, *t, editing->rescaling));
    } else if (xml_is(element, "GeoTransform") && parse_numbers(element->text, t, 6)) {
        const struct map_grid g = rescale_grid(
            (struct map_grid){ { t[0], t[1], t[2] }, { t[3], t[4], t[5] } }, editing->rescaling);
        xml_drop_text(xml);
        xml_put_markup(xml, "%.17g, %.17g, %.17g, %.17g, %.17g, %.17g", g.x.corner, g.x.per_column,
                       g.x.per_row, g.y.corner, g.y.per_column, g.y.per_row);
    }
    editing->number = NULL;
}

/* MapInfo's control points read (x,y) (column,row). Returns the rest of the line. */
static const char *put_control_point(FILE *out, const char *line, const struct rescaling *rescaling)
{
    const char *end = strchrnul(line, '\n'), *start = line + strspn(line, " \t");
    const char *second = *start == '(' ? memchr(start + 1, '(', (size_t)(end - start - 1)) : NULL;
    const char *rest = second ? memchr(second, ')', (size_t)(end - second)) : NULL;
    double place[2];
    if (!rest || !parse_numbers(second + 1, place, 2))
        return line;
    fprintf(out, "%.*s(%.15g,%.15g", (int)(second - line), line,
            place[0] * rescaling_factor(rescaling, 0), place[1] * rescaling_factor(rescaling, 1));
    return rest;
}

static const char *put_rpc_number(FILE *out, const char *line, const struct rescaling *rescaling)
{
    const struct rpc_number *number = find_rpc_number(line + strspn(line, " \t"));
    const char *sign = number ? line + strcspn(line, "=:\n") : "";
    if (*sign != '=' && *sign != ':')
        return line;
    char *rest;
    const double value = strtod(sign + 1, &rest);
    fprintf(out, "%.*s %.17g", (int)(sign + 1 - line), line, rescale_rpc(number, value, rescaling));
    return rest;
}

static void put_rescaled(FILE *out, char *text, enum sidecar kind,
                         const struct rescaling *rescaling)
{
    struct map_grid g;
    if (sidecar_is_world(kind) && world_file_parse(text, &g)) {
        g = rescale_grid(g, rescaling);
        fprintf(out, "%.17g\n%.17g\n%.17g\n%.17g\n%.17g\n%.17g\n", g.x.per_column, g.y.per_column,
                g.x.per_row, g.y.per_row, g.x.corner + (g.x.per_column + g.x.per_row) / 2,
                g.y.corner + (g.y.per_column + g.y.per_row) / 2);
        return;
    }
    for (const char *line = text, *end; *line; line = end) {
        line = (kind == SIDECAR_MAPINFO ? put_control_point : put_rpc_number)(out, line, rescaling);
        end = strchrnul(line, '\n');
        end += *end == '\n';
        fwrite(line, 1, (size_t)(end - line), out);
    }
}

int sidecar_rescale(const char *name, struct field *text, enum sidecar kind,
                    const struct rescaling *rescaling)
{
    struct editing editing = { name, rescaling, NULL };
    if (kind == SIDECAR_XML)
        return xml_edit_field(name, text,
                              (struct xml_handlers){ start_element, end_element, &editing }) < 0
                   ? -1
                   : 0;
    struct field copy = { 0 };
    FILE *out = open_memstream(&copy.data, &copy.bytes);
    if (out)
        put_rescaled(out, text->data, kind, rescaling);
    const bool is_whole = out && fclose(out) == 0 && copy.data;
    free(text->data);
    *text = copy;
    return is_whole ? 0 : fail(name, "out of memory");
}
