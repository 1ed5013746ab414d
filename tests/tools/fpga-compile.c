/* fpga-compile.c: stands in for Intel's offline compiler, by saving the emulator's binary of a
 * source file.
 *
 * fpga-compile SOURCE >BINARY */
#include "base/report.h"
#include "opencl/device_choice.h"
#include "opencl/program.h"

#include <stdlib.h>

static int print_binary(cl_program program)
{
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = allocate(NULL, size, 1);
    const bool is_done =
        binary && !clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) &&
        fwrite(binary, size, 1, stdout) == 1;
    free(binary);
    return is_done ? 0 : -1;
}

int main(int argc, char **argv)
{
    report_setup("fpga-compile", VERBOSITY_NORMAL);
    struct device_set set = { .choice = "fpga" };
    char *source = NULL;
    size_t size = 0;
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    int status = -1;
    if (file && getdelim(&source, &size, '\0', file) > 0 && devices_open(&set) == 0) {
        cl_program program = program_get(set.devices[0], source, "-DFIFO_BYTES=250000");
        status = program ? print_binary(program) : -1;
        devices_close(&set);
    }
    if (file)
        fclose(file);
    free(source);
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
