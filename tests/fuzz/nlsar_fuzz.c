/* nlsar_fuzz.c: a PolSARpro folder of 3x2 pixels. The input is its config.txt, a form feed, and the
 * ENVI header of its first element. */
#include "fuzz.h"
#include "nlsar-filter/polsarpro.h"
#include "tests/unit/tiff_sample.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const elements[] = { "C11.bin", "C22.bin", "C12_real.bin", "C12_imag.bin" };
    float samples[3 * 2] = { 0 };
    for (size_t i = 0; i < ARRAY_LEN(elements); i++)
        save_file(elements[i], samples, sizeof samples);
    const uint8_t *feed = memchr(data, '\f', size);
    const size_t first = feed ? (size_t)(feed - data) : size, second = first + (feed != NULL);
    save_file("config.txt", data, first);
    save_file("C11.bin.hdr", data + second, size - second);
    struct nlsar_scene scene = { .name = "folder" };
    if (nlsar_polsarpro_open(&scene, ".") == 0)
        nlsar_source_read(scene.sources, 0, (struct region){ 0, 0, scene.width, scene.height },
                          samples);
    nlsar_scene_close(&scene);
    return 0;
}
