#include "cli/up/child.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/time/timestamp.h"

enum {
    YOUNG_MS = 2000,
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 2000,
    LOG_LIMIT_BYTES = 64 << 20,
    LAST_WORDS_BYTES = 2048,
};

Child *child_new(const char *dir, const char *name) {
    Child *child = g_new(Child, 1);
    *child = (Child){.name = g_strdup(name),
                     .pid_path = g_strdup_printf("%s/run/%s.pid", dir, name),
                     .log_path = g_strdup_printf("%s/logs/%s.log", dir, name),
                     .held = -1};
    return child;
}

/* Until it is waited for, its id and its group's cannot pass to another process. */
static int kill_group_and_wait(Child *child) {
    int wait_status = 0;
    kill(-child->pid, SIGKILL);
    waitpid(child->pid, &wait_status, 0);
    child->pid = 0;
    unlink(child->pid_path);
    if (child->url_path)
        unlink(child->url_path);
    return wait_status;
}

void child_destroy(Child *child) {
    if (child->pid)
        kill_group_and_wait(child);
    g_free(child->name);
    g_strfreev(child->arguments);
    g_strfreev(child->environment);
    g_free(child->pid_path);
    g_free(child->log_path);
    g_free(child->url_path);
    g_free(child);
}

/* Runs between fork and exec. A group of its own keeps Ctrl-C from it: the parent decides the order. */
static void prepare_process(void *parent) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != GPOINTER_TO_INT(parent))
        _exit(EXIT_FAILURE);
}

Status child_start(Child *child, Error *error) {
    child->started_ms = monotonic_ms();
    if (child->url_path)
        TRY(folder_remove(child->url_path, error));
    g_auto(Descriptor) log = open(child->log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0)
        return error_errno(error, "cannot open %s", child->log_path);
    child->log_start = lseek(log, 0, SEEK_END);

    g_autoptr(GError) failure = NULL;
    if (!g_spawn_async_with_pipes_and_fds(
            NULL, (const char *const *)child->arguments, (const char *const *)child->environment,
            G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, prepare_process, GINT_TO_POINTER(getpid()), -1,
            log, log, &child->held, &(int){STDERR_FILENO + 1}, child->held >= 0, &child->pid, NULL, NULL,
            NULL, &failure)) {
        error_format(error, STATUS_IO, "cannot start %s: %s", child->name, failure->message);
        return error_hint(error, "deploy/install-deps installs what Henge needs.");
    }
    g_autofree char *line = g_strdup_printf("%d\n", child->pid);
    return file_write(child->pid_path, bytes_of_text(text_of(line)), FILE_CACHED, error);
}

bool child_reap(Child *child, int *wait_status) {
    siginfo_t end = {0};
    if (!child->pid || waitid(P_PID, child->pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || !end.si_pid)
        return false;
    *wait_status = kill_group_and_wait(child);
    bool young = monotonic_ms() - child->started_ms < YOUNG_MS;
    child->pause_ms = young ? CLAMP(2 * child->pause_ms, FIRST_PAUSE_MS, LONGEST_PAUSE_MS) : 0;
    child->restart_ms = monotonic_ms() + child->pause_ms;
    return true;
}

void child_ask_to_stop(const Child *child) {
    if (child->pid) {
        kill(child->pid, SIGTERM);
        kill(child->pid, SIGCONT);
    }
}

char *child_last_words(const Child *child) {
    g_auto(Descriptor) log = open(child->log_path, O_RDONLY | O_CLOEXEC);
    char text[LAST_WORDS_BYTES + 1] = "";
    off_t start = MAX(child->log_start, lseek(log, 0, SEEK_END) - LAST_WORDS_BYTES);
    if (pread(log, text, LAST_WORDS_BYTES, start) <= 0)
        return g_strdup("it logged nothing");
    const char *line_break = strrchr(g_strchomp(text), '\n');
    return g_strdup(line_break ? line_break + 1 : text);
}

void child_rotate_log(const Child *child) {
    struct stat facts;
    if (stat(child->log_path, &facts) != 0 || facts.st_size < LOG_LIMIT_BYTES)
        return;
    /* Copied, not renamed, since the child keeps appending to the file that it has open. */
    g_autofree char *older = g_strconcat(child->log_path, ".1", NULL);
    Error error;
    if (file_copy(child->log_path, older, FILE_CACHED, &error) != STATUS_OK ||
        truncate(child->log_path, 0) != 0)
        log_warning("cannot rotate a log", log_text("path", child->log_path));
}
