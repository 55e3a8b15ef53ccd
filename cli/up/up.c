/* up.c: `henge up` starts a local cluster, restarts what dies, and stops it all when it is told to. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "cli/commands.h"
#include "cli/up/local_cluster.h"
#include "common/base/log.h"
#include "common/base/time/timestamp.h"

enum {
    PROBE_PERIOD_MS = 4,
    REPORT_PERIOD_MS = 5000,
    WATCH_PERIOD_MS = 10000,
    STOP_GRACE_MS = 5000,
};

static sigset_t awaited_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

/* Returns early when a child ends, and with STATUS_CANCELLED when told to stop. */
static Status pause_for(int64_t duration_ms, Error *error) {
    sigset_t signals = awaited_signals();
    duration_ms = MAX(duration_ms, 0);
    int got =
        sigtimedwait(&signals, NULL, &(struct timespec){duration_ms / 1000, duration_ms % 1000 * 1000000});
    return got == SIGTERM || got == SIGINT ? error_set(error, STATUS_CANCELLED, "told to stop") : STATUS_OK;
}

static Child *child_at(const LocalCluster *cluster, size_t index) { return cluster->children->pdata[index]; }

static void log_end(const char *message, const Child *child, int wait_status) {
    log_warning(message, log_text("child", child->name),
                WIFSIGNALED(wait_status) ? log_number("signal", WTERMSIG(wait_status))
                                         : log_number("status", WEXITSTATUS(wait_status)));
}

/* Starts the child again if it has ended and its pause is over. Before the cluster is ready, one that gives
 * up by itself would only do so again. */
static Status tend(Child *child, bool was_ready, Error *error) {
    int wait_status;
    if (child_reap(child, &wait_status)) {
        if (!was_ready && !(WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL)) {
            g_autofree char *words = child_last_words(child);
            error_format(error, STATUS_IO, "%s did not start: %s", child->name, words);
            return error_hint(error, "Its log is %s.", child->log_path);
        }
        log_end("a child ended and will be restarted", child, wait_status);
    }
    if (child->pid || monotonic_ms() < child->restart_ms)
        return STATUS_OK;
    Status status = child_start(child, error);
    if (status == STATUS_OK || !was_ready)
        return status;
    log_error("cannot restart a child", log_text("child", child->name), log_cause(error));
    child->restart_ms = monotonic_ms() + REPORT_PERIOD_MS;
    return STATUS_OK;
}

/* Runs the first `running_count` children until `awaited` is ready. */
static Status await(LocalCluster *cluster, size_t running_count, Child *awaited, Error *error) {
    for (int64_t start_ms = monotonic_ms(), report_ms = start_ms + REPORT_PERIOD_MS;;) {
        for (size_t i = 0; i < running_count; i++)
            TRY(tend(child_at(cluster, i), false, error));
        g_autofree char *url = NULL;
        if (local_cluster_probe(cluster, awaited, &url, error) == STATUS_OK) {
            if (awaited == cluster->broker) {
                node_keep_port(awaited, url);
                printf("ready at %s\nconsole at %s/\n", url, url);
                fflush(stdout);
            }
            return STATUS_OK;
        }
        if (monotonic_ms() >= report_ms) {
            log_warning("a child is not ready yet", log_text("child", awaited->name), log_cause(error));
            report_ms += REPORT_PERIOD_MS;
        }
        TRY(pause_for(CLAMP((monotonic_ms() - start_ms) / 50, PROBE_PERIOD_MS, 200), error));
    }
}

static Status run(LocalCluster *cluster, Error *error) {
    /* The nodes wait for Redis, which spares them a round of retries. The broker is the last child. */
    size_t count = cluster->children->len;
    for (size_t i = 0; i < count; i++)
        TRY(await(cluster, child_at(cluster, i) == cluster->redis ? 1 : count, child_at(cluster, i), error));
    for (;;) {
        int64_t wake_ms = monotonic_ms() + WATCH_PERIOD_MS;
        for (size_t i = 0; i < count; i++) {
            Child *child = child_at(cluster, i);
            TRY(tend(child, true, error));
            child_rotate_log(child);
            wake_ms = child->pid ? wake_ms : MIN(wake_ms, child->restart_ms);
        }
        TRY(pause_for(wake_ms - monotonic_ms(), error));
    }
}

/* Stops children [first, end), unless the time runs out or another signal shows impatience. */
static Status stop_children(LocalCluster *cluster, size_t first, size_t end, Error *error) {
    for (size_t i = first; i < end; i++)
        child_ask_to_stop(child_at(cluster, i));
    int64_t end_ms = monotonic_ms() + STOP_GRACE_MS;
    for (size_t i = first; i < end; i++) {
        Child *child = child_at(cluster, i);
        int wait_status = 0;
        while (child->pid && !child_reap(child, &wait_status) && monotonic_ms() < end_ms)
            TRY(pause_for(end_ms - monotonic_ms(), error));
        if (child->pid)
            log_warning("a child did not stop in time and will be killed", log_text("child", child->name));
        else if (wait_status && wait_status != SIGTERM)
            log_end("a child ended badly", child, wait_status);
    }
    return STATUS_OK;
}

static Status run_up(Invocation *call, Error *error) {
    g_autoptr(LocalCluster) cluster = NULL;
    log_configure("up", call->settings.log_level);
    TRY(local_cluster_open(&call->settings, &cluster, error));

    sigset_t signals = awaited_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGCHLD, SIG_DFL); /* if the parent ignored it, no child could be waited for */
    signal(SIGPIPE, SIG_IGN);
    Status status = run(cluster, error);

    /* Redis goes last, so that the nodes can give up their leases. */
    Error ignored;
    size_t first_node = cluster->redis != NULL;
    if (stop_children(cluster, first_node, cluster->children->len, &ignored) == STATUS_OK)
        stop_children(cluster, 0, first_node, &ignored);
    return status == STATUS_CANCELLED ? STATUS_OK : status;
}

const Command up_command = {
    "up",
    "Run a whole cluster on this machine",
    run_up,
    .description =
        "It runs the four nodes and a Redis, restarts one that dies, and stops them all on Ctrl-C. "
        "The data stays in --dir for the next time.",
    .examples = "henge up\nhenge up --dir /srv/henge --historicals 3",
    .takes_settings = true};
