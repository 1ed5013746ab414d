/* loss_record.c: what marks a restored file as lossy, and tells it from its original. */
#include "loss_record.h"

#include "b3d-compress/core/history.h"
#include "image/tiff/ome.h"
#include "image/tiff/tiff_reader.h"
#include "image/trailer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Some readers find a file's metadata by fixed offsets, so the directory must stay where it is. */
static int replace_description(struct file *file, const struct tiff_reader *tiff, const char *xml)
{
    struct tiff_entries entries = { .is_big_endian = tiff->is_big_endian,
                                    .is_bigtiff = tiff->is_bigtiff };
    const uint64_t place = ROUND_UP(file->bytes, 2), count = strlen(xml) + 1;
    if (!tiff->is_bigtiff && place + count > UINT32_MAX)
        return file_fail(file, "its OME-XML needs the new name, and has no room for that below "
                               "4 GiB; restore it under its own name, with -O");
    int status = tiff_entries_load(file, tiff->first_directory, &entries);
    struct tiff_entry *entry = tiff_entry_find(&entries, TIFFTAG_IMAGEDESCRIPTION);
    if (entry) {
        entry->count = count;
        number_to_bytes(tiff->is_big_endian, entry->value, tiff_word_bytes(&entries), place);
        status = file_write_at(file, xml, count, place) ||
                 tiff_entries_store(file, tiff->first_directory, &entries);
        file->bytes = place + count;
    }
    free(entries.items);
    return status ? -1 : 0;
}

/* OME-XML finds its planes by the file's name, and would show those of the original. */
static int follow_new_name(struct file *file, const char *old_name, const char *new_name)
{
    struct reader *reader = reader_open_fd(file->fd, file->name, 0, READER_SKELETON | READER_QUIET);
    if (!reader)
        return -1;
    const struct tiff_reader *tiff = tiff_reader_of(reader);
    const struct ome *ome = tiff ? tiff->ome : NULL;
    char *xml = NULL;
    int status = ome ? ome_rename(ome, old_name, new_name, &xml) : 0;
    if (xml)
        status = replace_description(file, tiff, xml);
    if (ome && ome->is_binary_only)
        warn_user(file->name, "another file of its set describes it under its old name; "
                              "restore the whole set with -O to keep the two together");
    free(xml);
    reader_close(reader);
    return status;
}

/* The archive's name without its last extension, to be freed. */
static char *original_name(const char *archive)
{
    const char *name = basename(archive);
    const char *dot = strrchr(name, '.');
    return allocate_text("%.*s", dot ? (int)(dot - name) : 0, name);
}

int b3d_record_loss(struct file *file, const char *path, const char *archive, const char *history)
{
    const char *new_name = path ? basename(path) : NULL;
    char *old_name = original_name(archive);
    file->bytes = lseek(file->fd, 0, SEEK_END);
    const int status = !old_name ||
                       ((!new_name || strcmp(old_name, new_name) != 0) &&
                        follow_new_name(file, old_name, new_name)) ||
                       trailer_append(file, history);
    free(old_name);
    return -status;
}

bool b3d_is_lossy_restore(const char *path)
{
    bool is_lossy = false;
    struct report_hold hold;
    report_hold(&hold);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct reader *reader = reader_open_fd(fd, path, 0, READER_SKELETON | READER_QUIET);
    if (reader)
        b3d_history_read(reader, &is_lossy, &(struct camera_options){ 0 });
    report_release(&hold);
    reader_close(reader);
    if (fd >= 0)
        close(fd);
    return is_lossy;
}
