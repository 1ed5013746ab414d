/* host.c: loads the module, and runs all that calls it on one confined thread.
 *
 * GDAL follows names in many places: in a VRT, in a .aux.xml, in a mask that is itself a VRT. The
 * module refuses those that it finds, with a clear message. So that nothing rests on its finding
 * them all, Linux denies this thread, and any that it starts, sockets and new programs.
 *
 * One thread also suits netCDF and HDF5, which allow only one call at a time. */
#include "host.h"

#include "base/file.h"
#include "base/util.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MODULE_FILE "../lib/clpix/gdal.so" /* from the program's folder */

static const struct gdal_module *module;
static char obstacle[CAUSE_BYTES];

static struct {
    pthread_mutex_t turn; /* held by the caller whose job this is */
    sem_t given, done;
    gdal_job *job;
    void *context;
    struct report_scope *scope;
    int status;
    char *problem;
} call = { .turn = PTHREAD_MUTEX_INITIALIZER };

#define DENY(number)                                                                               \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),                                             \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES)

static int confine(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        DENY(SYS_socket),
        DENY(SYS_execve),
        DENY(SYS_execveat),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = { ARRAY_LEN(rules), rules };
    return prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0
               ? prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &program)
               : -1;
}

static void *serve(void *unused)
{
    if (confine() != 0)
        snprintf(obstacle, sizeof obstacle,
                 "GDAL runs only under a seccomp filter, which this system refuses (%s)",
                 strerror(errno));
    else if (module->start(file_open_scratch) != 0)
        snprintf(obstacle, sizeof obstacle, "GDAL does not start; install it again");
    while (sem_post(&call.done) == 0 && TEMP_FAILURE_RETRY(sem_wait(&call.given)) == 0) {
        report_scope = call.scope;
        call.status = call.job(module, call.context);
        call.problem = module->take_problem();
    }
    return unused;
}

/* Signals are other threads' business. */
static int start_thread(void)
{
    sigset_t all, old;
    pthread_t thread;
    sigfillset(&all);
    sem_init(&call.given, 0, 0);
    sem_init(&call.done, 0, 0);
    pthread_sigmask(SIG_BLOCK, &all, &old);
    const int error = pthread_create(&thread, NULL, serve, NULL);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    if (error == 0) {
        pthread_detach(thread);
        TEMP_FAILURE_RETRY(sem_wait(&call.done));
    }
    return error;
}

static void load(void)
{
    char path[PATH_MAX + sizeof MODULE_FILE] = "";
    const char *slash = readlink("/proc/self/exe", path, PATH_MAX) > 0 ? strrchr(path, '/') : NULL;
    void *library = NULL;
    if (slash) {
        memcpy(path + (slash + 1 - path), MODULE_FILE, sizeof MODULE_FILE);
        library = dlopen(path, RTLD_LAZY);
    }
    module = library ? dlsym(library, GDAL_MODULE_SYMBOL) : NULL;
    int error;
    if (!library && slash && access(path, F_OK) == 0)
        snprintf(obstacle, sizeof obstacle,
                 "GDAL does not load (%s); install GDAL, which is gdal-bin on Debian", dlerror());
    else if (!module || strcmp(module->version, CLPIX_VERSION) != 0)
        snprintf(obstacle, sizeof obstacle,
                 "this clpix has no GDAL module at " MODULE_FILE "; install GDAL with its headers, "
                 "which is libgdal-dev on Debian, then build and install clpix again");
    else if ((error = start_thread()) != 0)
        snprintf(obstacle, sizeof obstacle, "cannot start a thread: %s", strerror(error));
}

const char *gdal_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return *obstacle ? obstacle : NULL;
}

int gdal_run(const char *name, gdal_job *job, void *context)
{
    if (gdal_load())
        return fail(name, "this format needs GDAL, but %s", obstacle);
    pthread_mutex_lock(&call.turn);
    call.job = job;
    call.context = context;
    call.scope = report_scope;
    sem_post(&call.given);
    TEMP_FAILURE_RETRY(sem_wait(&call.done));
    const int status = call.status;
    char *problem = call.problem, *items = problem;
    pthread_mutex_unlock(&call.turn);
    if (status != 0 && problem) {
        fail(name, "%s", strsep(&items, "\n"));
        report_items(items);
    }
    free(problem);
    return status;
}
