/* program.h: OpenCL programs built from sources that the executable embeds. */
#ifndef CLPIX_PROGRAM_H
#define CLPIX_PROGRAM_H

#include "device.h"

/* Defines `const char symbol[]` as the text of `path`, which is relative to the project's root,
 * with its includes resolved by cl/embed.awk. The Makefile finds it if it starts a line. */
#define EMBED(symbol, path)                                                                        \
    __asm__(".pushsection .rodata\n" #symbol ":\n"                                                 \
            ".incbin \"" EMBED_FOLDER "/" path "\"\n"                                              \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    extern const char(symbol)[] __attribute__((visibility("hidden")))

/* The program made of `source`, a text that outlives the device. It is built once a process and
 * cached on disk. Besides `options` it sees SCHEDULE_GPU and X86_VNNI, each 0 or 1, and
 * NVIDIA_PTX, the device's nvidia_capability. The device owns it. */
cl_program program_get(struct device *device, const char *source, const char *options);

/* The program in the file device->binary_path, loaded once. */
cl_program program_get_prebuilt(struct device *device);

/* The time that this process has spent in program_get(), which counts as start-up. */
double program_build_seconds(void);

void program_release_all(struct device *device);

#endif
