/* pace.h: how many workers each of several devices should keep busy. */
#ifndef CLPIX_PACE_H
#define CLPIX_PACE_H

#include <stdbool.h>

/* One device's record. It starts zeroed. Times are in seconds. */
struct pace {
    int workers; /* those that take part now */
    int running;
    double since;       /* when `running` last changed */
    double busy, jobs;  /* sums that favour the recent jobs */
    double unaccounted; /* busy time since the last job ended */
};

void pace_start_job(struct pace *pace, double now);

/* `start_up` is the part of the time since the last job ended that went on building programs. */
void pace_end_job(struct pace *pace, double now, double start_up);

/* The time from one job to the next while the device is busy; 0 until a job has ended. */
double pace_seconds_per_job(const struct pace *pace);

/* Whether worker number `rank` of a device, counted from 0, should take a job. */
bool pace_admits(const struct pace *pace, int rank, const struct pace *fastest, double now);

#endif
