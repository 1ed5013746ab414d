/* design.c: a streaming design for an FPGA, as a source file and as a prebuilt binary.
 *
 * The file ends in an empty kernel that is named after the file's checksum. So a binary of another
 * design, or of another release, is refused and never run with the wrong arguments. */
#include "design.h"

#include "base/report.h"
#include "cli/output.h"
#include "program.h"

#include <libdeflate.h>

#include <stdlib.h>
#include <string.h>

enum { SEAL_SIZE = 16 };

static void name_seal(char seal[SEAL_SIZE], const struct design *design)
{
    uint32_t crc = libdeflate_crc32(0, design->options, strlen(design->options));
    crc = libdeflate_crc32(crc, design->source, strlen(design->source));
    snprintf(seal, SEAL_SIZE, "seal_%08x", crc);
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
    char seal[SEAL_SIZE];
    name_seal(seal, design);
    cl_kernel kernel = clCreateKernel(program, seal, NULL);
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
    char seal[SEAL_SIZE];
    name_seal(seal, design);
    fprintf(text, "\nSTAGE_KERNEL %s(void) {}\n", seal);
}

int design_write(const struct design *design, const char *folder)
{
    char *source = NULL, *path = allocate_text("%s/%s.cl", folder, design->name);
    size_t size;
    FILE *text = open_memstream(&source, &size);
    if (text)
        print_source(text, design);
    struct output *output = NULL;
    if (!text || fclose(text) != 0)
        fail(NULL, "out of memory");
    else if (path && folders_make(path) == 0)
        output = output_open(path, OUTPUT_REPLACE, NULL);
    const int status =
        output && file_append(&output->file, source, size) == 0 ? output_commit(&output, 1) : -1;
    if (output)
        output_close(output);
    free(source);
    free(path);
    return status;
}
