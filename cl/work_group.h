/* work_group.h: for a stage that a work-group shares. On a GPU its work-items meet in local memory;
 * on a CPU it is a single work-item, which does the work of all in private memory.
 *
 * Where some items skip a kernel's last step, a barrier must follow it: in a kernel that may return
 * early, pocl 3 would otherwise send them all the way that the first one goes. */
#include "lanes.h"

#if SCHEDULE_GPU
#define LOCAL_ID ((int)get_local_id(0))
#define SHARED __local
#define LOCAL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define GLOBAL_BARRIER() barrier(CLK_GLOBAL_MEM_FENCE)
#define FULL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define ATOMIC_ADD(place, value) atomic_add(&(place), value)
#define ATOMIC_MIN(place, value) atomic_min(&(place), value)
#define ATOMIC_MAX(place, value) atomic_max(&(place), value)
#else
#define LOCAL_ID 0
#define SHARED __private
#define LOCAL_BARRIER()
#define GLOBAL_BARRIER()
#define FULL_BARRIER()
#define ATOMIC_ADD(place, value) ((place) += (value))
#define ATOMIC_MIN(place, value) ((place) = LESSER(place, value))
#define ATOMIC_MAX(place, value) ((place) = GREATER(place, value))
#endif

/* A loop whose steps the items share. The program defines WORK_GROUP_SIZE. */
#define FOR_WORK_GROUP(i, count)                                                                   \
    NO_UNROLL                                                                                      \
    for (int i = LOCAL_ID; i < (count); i += WORK_GROUP_SIZE)
