#include "historical/guard.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/charge.h"
#include "common/base/file.h"
#include "common/base/lasting.h"

/* With the segment's entry in the cache. */
enum { BOOKKEEPING_BYTES = 1280 };

struct Guard {
    Descriptor events;
    GMutex mutex;
    GHashTable *files; /* name → the Guarded that was last opened under it */
    uint64_t touch_count;
    Budget memory;
};

struct Guarded {
    Guard *guard;
    Segment *segment;
    char *path;
    const char *name;
    struct stat verified;
    uint64_t checksum;
    Charge memory;
    atomic_bool touched, damaged;
};

Status guard_new(const char *folder, Guard **out, Error *error) {
    g_auto(Descriptor) events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (events < 0 || inotify_add_watch(events, folder, IN_OPEN | IN_MODIFY) < 0) {
        error_format_errno(error, "cannot watch %s", folder);
        return error_hint(error, "Each historical needs one of fs.inotify.max_user_instances.");
    }
    *out = g_new(Guard, 1);
    **out =
        (Guard){events, .files = g_hash_table_new(g_str_hash, g_str_equal), .memory.parent = &lasting_budget};
    events = -1;
    return STATUS_OK;
}

void guard_destroy(Guard *guard) {
    descriptor_close(guard->events);
    g_hash_table_unref(guard->files);
    g_free(guard);
}

size_t guard_memory_bytes(const Guard *guard) { return guard->memory.used_bytes; }

static void touch(gpointer name G_GNUC_UNUSED, gpointer pointer, gpointer written) {
    Guarded *guarded = pointer;
    guarded->touched = true;
    if (written)
        guarded->damaged = true;
    guarded->guard->touch_count++;
}

static void take_events(Guard *guard) {
    _Alignas(struct inotify_event) char buffer[4096];
    for (ssize_t size; (size = read(guard->events, buffer, sizeof buffer)) > 0;) {
        for (const char *at = buffer; at < buffer + size;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            Guarded *guarded = event->len ? g_hash_table_lookup(guard->files, event->name) : NULL;
            if (guarded)
                touch(NULL, guarded, GUINT_TO_POINTER(event->mask & IN_MODIFY));
            else if (event->mask & IN_Q_OVERFLOW)
                g_hash_table_foreach(guard->files, touch, NULL);
            at += sizeof *event + event->len;
        }
    }
}

uint64_t guard_poll(Guard *guard) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&guard->mutex);
    take_events(guard);
    return guard->touch_count;
}

/* A file that was deleted or replaced lives on, unchanged, in its mapping. */
static bool was_written(const Guarded *guarded) {
    struct stat now;
    const struct stat *then = &guarded->verified;
    return stat(guarded->path, &now) == 0 && now.st_ino == then->st_ino &&
           (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec);
}

bool guarded_is_intact(Guarded *guarded) {
    if (guarded->touched && !guarded->damaged && was_written(guarded))
        guarded->damaged = true;
    return !guarded->damaged;
}

void guarded_recheck(Guarded *guarded) {
    guard_poll(guarded->guard); /* to read a file that was cut short would crash */
    if (!guarded_is_intact(guarded) || segment_checksum(guarded->segment) == guarded->checksum)
        return;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&guarded->guard->mutex);
    touch(NULL, guarded, GUINT_TO_POINTER(true));
}

static void guarded_clear(gpointer pointer) {
    Guarded *guarded = pointer;
    Guard *guard = guarded->guard;
    g_mutex_lock(&guard->mutex);
    if (g_hash_table_lookup(guard->files, guarded->name) == guarded)
        g_hash_table_remove(guard->files, guarded->name);
    g_mutex_unlock(&guard->mutex);
    g_clear_pointer(&guarded->segment, segment_destroy);
    charge_clear(&guarded->memory);
    g_free(guarded->path);
}

Guarded *guarded_ref(Guarded *guarded) { return g_atomic_rc_box_acquire(guarded); }
void guarded_unref(Guarded *guarded) { g_atomic_rc_box_release_full(guarded, guarded_clear); }
const Segment *guarded_segment(const Guarded *guarded) { return guarded->segment; }

Status guarded_open(Guard *guard, const char *path, Guarded **out, Error *error) {
    g_autoptr(Guarded) guarded = g_atomic_rc_box_new0(Guarded);
    guarded->guard = guard;
    guarded->path = g_strdup(path);
    guarded->name = strrchr(guarded->path, '/') + 1;
    /* A write in the middle of a scan is noticed too late to prevent a crash, so make it hard to do by
     * mistake. A file system without modes may refuse. */
    struct stat given;
    if (stat(path, &given) == 0)
        chmod(path, given.st_mode & (S_IRUSR | S_IRGRP | S_IROTH));
    /* Time stamps are coarse. Set back a little, the file's shows any write, however soon it comes. */
    struct timespec earlier = {.tv_sec = wall_clock_ms() / SECOND_MS - 2};
    if (utimensat(AT_FDCWD, path, (struct timespec[]){earlier, earlier}, 0) != 0 ||
        stat(path, &guarded->verified) != 0)
        return error_errno(error, "cannot open %s", path);
    TRY(segment_open(path, &guarded->segment, error));
    guarded->checksum = segment_checksum(guarded->segment);
    guarded->memory.budget = &guard->memory;
    charge_set(&guarded->memory, BOOKKEEPING_BYTES + segment_memory_bytes(guarded->segment));

    g_mutex_lock(&guard->mutex);
    take_events(guard); /* our own opening */
    g_hash_table_replace(guard->files, (char *)guarded->name, guarded);
    g_mutex_unlock(&guard->mutex);
    if (was_written(guarded))
        return error_set(error, STATUS_CORRUPT, "%s changed while it was being verified", path);
    *out = g_steal_pointer(&guarded);
    return STATUS_OK;
}
