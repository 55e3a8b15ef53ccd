#include "overlord/tasks/child.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/log.h"
#include "overlord/tasks/allowance.h"
#include "overlord/tasks/task_log.h"
#include "overlord/tasks/worker.h"

/* Returns 0 or an errno. */
static int spawn(Child *child) {
    const Settings *settings = child->home->settings;
    Attempt attempt = child->attempt;
    g_auto(Arena) arena = {0};
    char *argv[WORKER_ARGUMENT_COUNT + 1] = {
        "henge-overlord",
        child->assists ? ASSISTANT_COMMAND : WORKER_COMMAND,
        arena_printf(&arena, "%d", getpid()),
        arena_printf(&arena, "%" PRIu64, attempt.ticket),
        arena_printf(&arena, "%" PRIu32, attempt.number),
        (char *)attempt.task_id,
        child->assists ? (char *)child->home->url : arena_printf(&arena, "%zu", child->overlord_count)};
    const char *own_servers = child->home->own_servers(child->home->context, &arena);
    g_auto(GStrv) environment = g_environ_unsetenv(settings_environment(settings), OWN_SERVERS_VARIABLE);
    if (own_servers)
        environment = g_environ_setenv(environment, OWN_SERVERS_VARIABLE, own_servers, true);
    g_autofree char *log = task_log_path(settings, attempt.ticket, attempt.number);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    if (!child->assists)
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND,
                                         0600);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    /* In a group of its own, so that Ctrl-C reaches the overlord alone and is not taken for a crash. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

    g_mutex_lock(&child->lock);
    /* The running program, also if an upgrade has replaced its file. */
    int problem = child->killed
                      ? ECANCELED
                      : posix_spawn(&child->pid, "/proc/self/exe", &files, &attributes, argv, environment);
    g_mutex_unlock(&child->lock);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return problem;
}

static char *await_exit(Child *child) {
    /* Its id stays ours until it is reaped, so child_kill cannot hit another process. */
    siginfo_t end = {0};
    while (waitid(P_PID, (id_t)child->pid, &end, WEXITED | WNOWAIT) != 0 && errno == EINTR)
        ;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&child->lock);
    waitpid(child->pid, NULL, 0);
    child->pid = 0;
    if (child->killed || (end.si_code == CLD_EXITED && end.si_status == 0))
        return NULL;
    if (end.si_code == CLD_EXITED)
        return g_strdup_printf("the task's process exited with status %d; its log has the cause",
                               end.si_status);
    return g_strdup_printf("the task's process was ended by signal %d (%s)", end.si_status,
                           g_strsignal(end.si_status));
}

static void set_state(Child *child, ChildState state) {
    child->state = state;
    child->home->changed(child->home->context);
}

static Status check_wanted(void *context, Error *error) {
    Child *child = context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&child->lock);
    return child->killed ? error_set(error, STATUS_CANCELLED, "the attempt is over") : STATUS_OK;
}

/* Returns 0 or an errno. */
static int run_in_share(Child *child) {
    const Settings *settings = child->home->settings;
    g_auto(Share) share = {0};
    Error error;
    /* Idle connections may hold a little of it for good, so the wait for requests has an end. */
    if (share_take(child->home->shares, slot_budget_bytes(settings),
                   (Patience){INT32_MAX, check_wanted, child}, &share, &error) == STATUS_OK)
        share_await_vacancy(&share, settings->queue_wait_ms);
    int problem = spawn(child);
    child->crash = problem ? g_strdup_printf("cannot start the task's process: %s", g_strerror(problem))
                           : await_exit(child);
    return problem;
}

static void *supervise(void *context) {
    Child *child = context;
    const ChildHome *home = child->home;
    int problem = run_in_share(child);
    if (child->crash)
        log_warning("a task's process failed", log_text("task", child->attempt.task_id),
                    log_text("cause", child->crash));
    set_state(child, CHILD_EXITED);

    g_autofree char *scratch = scratch_folder(home->settings, child->attempt);
    Error error;
    if (folder_remove(scratch, &error) != STATUS_OK ||
        (!problem && !child->assists &&
         task_log_store(home->settings, home->store, child->attempt.ticket, child->attempt.number, &error) !=
             STATUS_OK))
        log_warning("cannot clear up after a task", log_text("task", child->attempt.task_id),
                    log_cause(&error));
    set_state(child, CHILD_CLEARED);
    return NULL;
}

static Child *start(Child model) {
    Child *child = g_memdup2(&model, sizeof model);
    child->attempt.task_id = g_strdup(model.attempt.task_id);
    g_mutex_init(&child->lock);
    child->thread = g_thread_new("task", supervise, child);
    return child;
}

Child *child_start_worker(const ChildHome *home, Attempt attempt, size_t overlord_count) {
    return start((Child){home, attempt, .overlord_count = overlord_count});
}

Child *child_start_assistant(const ChildHome *home, Attempt attempt) {
    return start((Child){home, attempt, .assists = true});
}

void child_kill(Child *child) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&child->lock);
    child->killed = true;
    if (child->pid)
        kill(child->pid, SIGKILL);
}

void child_dismiss(Child *child) {
    child_kill(child);
    g_thread_join(child->thread);
    g_mutex_clear(&child->lock);
    g_free((char *)child->attempt.task_id);
    g_free(child->crash);
    g_free(child);
}
