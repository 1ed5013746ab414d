/* design.c: a streaming design for an FPGA, as a source file and as a prebuilt binary.
 *
 * The file ends in an empty kernel that is named after the file's checksum. So a binary of another
 * design, or of another release, is refused and never run with the wrong arguments. */
#include "design.h"

#include "base/report.h"
#include "program.h"

#include <libdeflate.h>

#include <stdlib.h>
#include <string.h>

enum { MARKER_SIZE = 16 };

static void name_marker(char marker[MARKER_SIZE], const struct design *design)
{
    uint32_t crc = libdeflate_crc32(0, design->options, strlen(design->options));
    crc = libdeflate_crc32(crc, design->source, strlen(design->source));
    snprintf(marker, MARKER_SIZE, "seal_%08x", crc);
}

cl_program design_get(struct device *device, const struct design *design)
{
    /* Only the emulator compiles at run time. It warns of FIFOs past 256 KiB. */
    if (!device->binary_path) {
        char options[sizeof design->options + 32];
        snprintf(options, sizeof options, "%s -DFIFO_BYTES=250000", design->options);
        return program_get(device, design->source, options);
    }
    cl_program program = program_get_prebuilt(device);
    if (!program)
        return NULL;
    char marker[MARKER_SIZE];
    name_marker(marker, design);
    cl_kernel kernel = clCreateKernel(program, marker, NULL);
    if (!kernel) {
        fail(device->binary_path, "this run needs a binary of %s.cl, as --fpga-sources writes it",
             design->name);
        return NULL;
    }
    clReleaseKernel(kernel);
    return program;
}

static void print_source(FILE *text, const struct design *design)
{
    fputs("#define SCHEDULE_GPU 0\n#define NVIDIA_PTX 0\n#define X86_VNNI 0\n", text);
    char name[64], value[64];
    int used;
    for (const char *at = design->options; sscanf(at, " -D%63[^=]=%63s%n", name, value, &used) == 2;
         at += used)
        fprintf(text, "#define %s %s\n", name, value);
    fputs(design->source, text);
    char marker[MARKER_SIZE];
    name_marker(marker, design);
    fprintf(text, "\nSTAGE_KERNEL %s(void) {}\n", marker);
}

char *design_source(const struct design *design)
{
    char *source = NULL;
    size_t size;
    FILE *text = open_memstream(&source, &size);
    if (text)
        print_source(text, design);
    if (text && fclose(text) == 0)
        return source;
    free(source);
    fail(NULL, "out of memory");
    return NULL;
}
