/* description_fuzz.c: OME-XML and ImageJ descriptions, on a sound stack of four pages. */
#include "b3d-compress/decode/loss_record.h"
#include "fuzz.h"
#include "image/tiff/ome.h"
#include "tests/unit/tiff_sample.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Edits keep sound XML sound. */
static void rename_in(char *description, const char *name)
{
    const struct xml_handlers none = { 0 };
    char *renamed;
    if (xml_read(description, none) ||
        ome_rename(&(struct ome){ .xml = description }, "old.tif", name, &renamed) != 0)
        return;
    if (renamed && xml_read(renamed, none))
        abort();
    free(renamed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *description = strndup((const char *)data, size);
    unlink("old.tif");
    tiff_sample_save("old.tif",
                     (struct tiff_sample){ 3, 2, .pages = 4, .description = description });
    rename_in(description, "<new \xc3\xa9>.tif");
    rename_in(description, NULL);
    free(description);
    exercise_image("old.tif");
    const int fd = open("old.tif", O_RDWR);
    b3d_record_loss(&(struct file){ .fd = fd, .name = "old.tif" }, "new.tif", "old.tif.b3d",
                    "fuzz");
    close(fd);
    return 0;
}
