/* make-radar.c: saves bands of the scene in radar.h, as a TIFF or else as a PolSARpro folder.
 *
 *     make-radar WIDTH HEIGHT OUTPUT BAND,BAND... [SETTING=NUMBER...]
 *
 * With P one of HH, HV, VH and VV, a band is P (complex), i_P, q_P, Amplitude_P, Intensity_P or
 * P_db; C11, C12_real and so on; or, of HH and VV, reflectivity, phase, phase_deg, coherence, ifg
 * (complex), i_ifg or q_ifg. */
#include "base/report.h"
#include "base/util.h"
#include "image/metadata/metadata.h"
#include "image/writer.h"
#include "tests/unit/radar.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_NAMES = 16 };

enum setting {
    LEFT,
    TOP,
    SEED,
    LOOKS,
    BLUR,
    TARGET,
    GAIN,
    BORDER,
    FILL,
    NODATA,
    INTEGER,
    NAMED,
    PAGES,
    COHERENCE,
    SETTINGS
};

/* `gain` scales amplitudes. The first `border` columns hold `fill`, which `nodata` declares. */
static const char *const setting_names[SETTINGS] = { "left",  "top",      "seed",    "looks",
                                                     "blur",  "target",   "gain",    "border",
                                                     "fill",  "nodata",   "integer", "named",
                                                     "pages", "coherence" };

struct arguments {
    double settings[SETTINGS];
    struct page page;
    char *names[MOST_NAMES];
    struct radar_sample *drawn;
};

static double complex channel_value(const char *name, const struct radar_sample *pixel, double gain)
{
    const double complex(*c)[3] = pixel->matrix;
    if (*name == 'C') {
        const double complex element = gain * gain * c[name[1] - '1'][name[2] - '1'];
        return strstr(name, "imag") ? cimag(element) : creal(element);
    }
    if (strcmp(name, "reflectivity") == 0)
        return gain * gain * (c[0][0] + c[2][2]) / 2;
    if (strncmp(name, "phase", strlen("phase")) == 0)
        return carg(c[0][2]) * (strstr(name, "deg") ? 180 / M_PI : 1);
    if (strstr(name, "ifg"))
        return gain * gain * (*name == 'q' ? cimag(c[0][2]) : c[0][2]);
    if (strcmp(name, "coherence") == 0)
        return cabs(c[0][2]) / sqrt(creal(c[0][0] * c[2][2]));
    const int channel = strstr(name, "HH") ? 0 : strstr(name, "VV") ? 2 : 1;
    gain *= channel == 1 ? M_SQRT1_2 : 1;
    const double intensity = gain * gain * creal(c[channel][channel]);
    if (*name == 'A' || *name == 'I' || strstr(name, "db"))
        return *name == 'A' ? sqrt(intensity) : *name == 'I' ? intensity : 10 * log10(intensity);
    return *name == 'q' ? gain * cimag(pixel->vector[channel]) : gain * pixel->vector[channel];
}

static void store(const struct arguments *arguments, int at, int channel, void *samples,
                  size_t index)
{
    const double *settings = arguments->settings;
    const struct sample_info *info = &sample_info[arguments->page.type];
    const double complex value =
        at % arguments->page.width < settings[BORDER]
            ? settings[FILL]
            : channel_value(arguments->names[channel], &arguments->drawn[at], settings[GAIN]);
    for (int i = 0; i <= info->is_complex; i++) {
        const double part = i ? cimag(value) : creal(value);
        if (info->is_integer)
            ((uint16_t *)samples)[(index << info->is_complex) + i] = (uint16_t)lround(part);
        else
            ((float *)samples)[(index << info->is_complex) + i] = (float)part;
    }
}

static int describe(void *context, const struct page *page, struct metadata *metadata)
{
    const struct arguments *arguments = context;
    char text[2048];
    int length = snprintf(text, sizeof text, "%g", arguments->settings[FILL]);
    if (arguments->settings[NODATA] &&
        metadata_append(NULL, metadata, FIELD_GDAL_NODATA, text, length))
        return -1;
    length = snprintf(text, sizeof text, "<GDALMetadata>");
    for (int i = 0; i < page->channels; i++)
        length +=
            snprintf(text + length, sizeof text - length,
                     "<Item name=\"DESCRIPTION\" sample=\"%d\" role=\"description\">%.32s</Item>",
                     i, arguments->names[i]);
    length += snprintf(text + length, sizeof text - length, "</GDALMetadata>");
    return arguments->settings[NAMED]
               ? metadata_append(NULL, metadata, FIELD_GDAL_XML, text, length)
               : 0;
}

static int save_tiff(struct arguments *arguments, const char *path, void *samples)
{
    const struct page *page = &arguments->page, pages[] = { *page, *page };
    const int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0666);
    const struct writer_plan plan = { fd,
                                      path,
                                      .compression = COMPRESS_NONE,
                                      .pages = pages,
                                      .page_count = arguments->settings[PAGES] > 1 ? 2 : 1,
                                      .revise = describe,
                                      .context = arguments };
    struct writer *writer = writer_open(&plan);
    for (int i = 0; i < page->width * page->height * page->channels; i++)
        store(arguments, i / page->channels, i % page->channels, samples, i);
    int status = writer ? 0 : -1;
    for (size_t i = 0; i < plan.page_count && status == 0; i++)
        status = writer_append(writer, samples, page->height);
    status = status ? status : writer_finish(writer);
    writer_close(writer);
    return close(fd) ? -1 : status;
}

static int save_file(const char *folder, const char *name, const char *ending, const void *data,
                     size_t bytes)
{
    char *path = allocate_text("%s/%s%s", folder, name, ending);
    FILE *file = path ? fopen(path, "w") : NULL;
    const bool is_written = file && fwrite(data, 1, bytes, file) == bytes;
    free(path);
    return file && fclose(file) == 0 && is_written ? 0 : fail(folder, "cannot write %s", name);
}

static int save_folder(const struct arguments *arguments, const char *folder, float *samples)
{
    const int width = arguments->page.width, height = arguments->page.height;
    char text[128];
    mkdir(folder, 0777);
    int status = save_file(
        folder, "config", ".txt", text,
        snprintf(text, sizeof text, "Nrow\r\n%d\r\n---------\r\nNcol\r\n%d\r\n", height, width));
    for (int channel = 0; channel < arguments->page.channels && status == 0; channel++) {
        for (int at = 0; at < width * height; at++)
            store(arguments, at, channel, samples, at);
        status = save_file(folder, arguments->names[channel], ".bin", samples,
                           sizeof *samples * width * height);
    }
    return status;
}

static int read_arguments(struct arguments *arguments, int argc, char **argv)
{
    if (argc < 5)
        return fail(NULL, "give WIDTH HEIGHT OUTPUT BAND,BAND... [SETTING=NUMBER...]");
    for (char **word = argv + 5; *word; word++) {
        const char *name = strsep(word, "=");
        size_t i = 0;
        while (i < SETTINGS && strcmp(name, setting_names[i]) != 0)
            i++;
        if (i == SETTINGS || !*word)
            return fail(NULL, "%s is no setting", name);
        arguments->settings[i] = strtod(*word, NULL);
    }
    struct page *page = &arguments->page;
    *page = (struct page){ (int)strtol(argv[1], NULL, 10), (int)strtol(argv[2], NULL, 10),
                           .alpha = -1 };
    const bool is_complex = strcspn(argv[4], ",") <= strlen("ifg") && *argv[4] != 'C';
    page->type = arguments->settings[INTEGER] ? (is_complex ? SAMPLE_CI16 : SAMPLE_U16)
                 : is_complex                 ? SAMPLE_CF32
                                              : SAMPLE_F32;
    do
        arguments->names[page->channels++] = strsep(&argv[4], ",");
    while (argv[4] && page->channels < MOST_NAMES);
    return 0;
}

int main(int argc, char **argv)
{
    report_setup("make-radar", VERBOSITY_NORMAL);
    struct arguments arguments = { .settings = { [LOOKS] = 1, [GAIN] = 1, [NAMED] = 1 } };
    if (read_arguments(&arguments, argc, argv))
        return EXIT_FAILURE;
    const double *s = arguments.settings;
    arguments.drawn = radar_draw(&(struct radar_scene){
        (int)s[LEFT], (int)s[TOP], arguments.page.width, arguments.page.height, (int)s[SEED],
        (int)s[LOOKS], (int)s[BLUR], s[TARGET] != 0, s[COHERENCE] });
    void *samples = allocate(NULL, arguments.page.height, row_bytes(&arguments.page));
    const bool failed = !arguments.drawn || !samples ||
                        (strstr(argv[3], ".tif") ? save_tiff(&arguments, argv[3], samples)
                                                 : save_folder(&arguments, argv[3], samples));
    free(arguments.drawn);
    free(samples);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
