/* shared_lock.h: a lock for many readers or one writer, held until the end of the scope.
 *
 * GLib's lets a steady stream of readers keep a writer out for ever. This one prefers the writer, so a thread
 * must not take it twice. */
#pragma once

#include <glib.h>
#include <pthread.h>

typedef pthread_rwlock_t SharedLock;
#define SHARED_LOCK_INIT ((SharedLock)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP)

/* `g_auto(Locked) locked = lock_to_read(&lock);` */
typedef SharedLock *Locked;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Locked, pthread_rwlock_unlock, NULL)

static inline Locked lock_to_read(SharedLock *lock) {
    pthread_rwlock_rdlock(lock);
    return lock;
}

static inline Locked lock_to_write(SharedLock *lock) {
    pthread_rwlock_wrlock(lock);
    return lock;
}
