/* writeback.h: sends large files to the disk while they are still being written. */
#ifndef CLPIX_WRITEBACK_H
#define CLPIX_WRITEBACK_H

#include <sys/queue.h>

/* Must not move between writeback_add() and writeback_remove(). */
struct writeback {
    int fd;
    LIST_ENTRY(writeback) link;
};

/* Starts the thread that does it. Without one, the final sync only takes longer. */
void writeback_start(void);

void writeback_add(struct writeback *file, int fd);
void writeback_remove(struct writeback *file);

/* Starts to write what the file holds, and does not wait. A later fsync() reports any failure. */
void writeback_now(int fd);

#endif
