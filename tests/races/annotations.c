/* annotations.c: tells ThreadSanitizer what happens inside GLib and libzmq, which are not instrumented.
 *
 * GLib's locks are futexes and atomics that it cannot see, so every guarded access would look like a race.
 * Nor does it see inside a container or a socket, so a race on one would go unnoticed. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>
#include <zmq.h>

#include "tests/probes/swap.h"

const char *__tsan_default_options(void);
const char *__tsan_default_suppressions(void);

const char *__tsan_default_options(void) { return "second_deadlock_stack=1"; }

const char *__tsan_default_suppressions(void) {
    /* called_from_lib ignores only a library's own calls to the C library, and no access of ours. */
    return "# It passes messages to and from its I/O thread through lock-free queues.\n"
           "called_from_lib:libzmq.so\n"
           "# That thread decrypts those messages with it.\n"
           "called_from_lib:libsodium.so\n"
           "# Its connect() resets an open socket, and is taken for the making of a new one.\n"
           "race:caller_reset\n";
}

/* Before 2.76 GLib recycles small blocks itself. It reads this setting in its constructor. */
static void take_slices_from_malloc(void) {
    G_GNUC_BEGIN_IGNORE_DEPRECATIONS
    g_slice_set_config(G_SLICE_CONFIG_ALWAYS_MALLOC, TRUE);
    G_GNUC_END_IGNORE_DEPRECATIONS
}
__attribute__((used, section(".preinit_array"))) static void (*const first)(void) = take_slices_from_malloc;

/* Locks. */

static void note_lock(GMutex *mutex, unsigned flags) {
    __tsan_mutex_pre_lock(mutex, flags);
    __tsan_mutex_post_lock(mutex, flags, 0);
}

static void note_unlock(GMutex *mutex) {
    __tsan_mutex_pre_unlock(mutex, 0);
    __tsan_mutex_post_unlock(mutex, 0);
}

SWAP(void, g_mutex_lock, GMutex *mutex) {
    REAL(g_mutex_lock)(mutex);
    note_lock(mutex, 0);
}

SWAP(gboolean, g_mutex_trylock, GMutex *mutex) {
    gboolean locked = REAL(g_mutex_trylock)(mutex);
    if (locked)
        note_lock(mutex, __tsan_mutex_try_lock);
    return locked;
}

SWAP(void, g_mutex_unlock, GMutex *mutex) {
    note_unlock(mutex);
    REAL(g_mutex_unlock)(mutex);
}

SWAP(void, g_mutex_clear, GMutex *mutex) {
    __tsan_mutex_destroy(mutex, 0);
    REAL(g_mutex_clear)(mutex);
}

SWAP(void, g_cond_wait, GCond *condition, GMutex *mutex) {
    note_unlock(mutex);
    REAL(g_cond_wait)(condition, mutex);
    note_lock(mutex, 0);
}

SWAP(gboolean, g_cond_wait_until, GCond *condition, GMutex *mutex, gint64 end_us) {
    note_unlock(mutex);
    gboolean signalled = REAL(g_cond_wait_until)(condition, mutex, end_us);
    note_lock(mutex, 0);
    return signalled;
}

/* GLib's atomics. */

typedef struct {
    GOnce *once;
    GThreadFunc function;
    gpointer argument;
} FirstCall;

/* g_once's fast path is a macro in our code, which acquires `status` and then reads `retval`. */
static gpointer call_and_release(gpointer pointer) {
    const FirstCall *call = pointer;
    gpointer result = call->function(call->argument);
    __tsan_release((void *)&call->once->status);
    return result;
}

SWAP(gpointer, g_once_impl, GOnce *once, GThreadFunc function, gpointer argument) {
    return REAL(g_once_impl)(once, call_and_release, &(FirstCall){once, function, argument});
}

SWAP(gboolean, g_atomic_ref_count_dec, gatomicrefcount *count) {
    __tsan_release(count);
    gboolean last = REAL(g_atomic_ref_count_dec)(count);
    if (last)
        __tsan_acquire(count);
    return last;
}

/* A use of an object that is for one thread at a time counts as an access to its first byte. */

static void *reading(void *object) {
    (void)*(volatile char *)object;
    return object;
}

static void *writing(void *object) {
    *(volatile char *)object = *(volatile char *)object;
    return object;
}

SWAP(gpointer, g_hash_table_lookup, GHashTable *table, gconstpointer key) {
    return REAL(g_hash_table_lookup)(reading(table), key);
}

SWAP(gboolean, g_hash_table_contains, GHashTable *table, gconstpointer key) {
    return REAL(g_hash_table_contains)(reading(table), key);
}

SWAP(guint, g_hash_table_size, GHashTable *table) { return REAL(g_hash_table_size)(reading(table)); }

SWAP(void, g_hash_table_iter_init, GHashTableIter *iterator, GHashTable *table) {
    REAL(g_hash_table_iter_init)(iterator, reading(table));
}

SWAP(void, g_hash_table_foreach, GHashTable *table, GHFunc visit, gpointer context) {
    REAL(g_hash_table_foreach)(reading(table), visit, context);
}

SWAP(gboolean, g_hash_table_add, GHashTable *table, gpointer key) {
    return REAL(g_hash_table_add)(writing(table), key);
}

SWAP(gboolean, g_hash_table_insert, GHashTable *table, gpointer key, gpointer value) {
    return REAL(g_hash_table_insert)(writing(table), key, value);
}

SWAP(gboolean, g_hash_table_replace, GHashTable *table, gpointer key, gpointer value) {
    return REAL(g_hash_table_replace)(writing(table), key, value);
}

SWAP(gboolean, g_hash_table_remove, GHashTable *table, gconstpointer key) {
    return REAL(g_hash_table_remove)(writing(table), key);
}

SWAP(void, g_hash_table_remove_all, GHashTable *table) { REAL(g_hash_table_remove_all)(writing(table)); }
SWAP(void, g_ptr_array_add, GPtrArray *array, gpointer item) { REAL(g_ptr_array_add)(writing(array), item); }

SWAP(GArray *, g_array_append_vals, GArray *array, gconstpointer items, guint count) {
    return REAL(g_array_append_vals)(writing(array), items, count);
}

SWAP(gpointer, g_queue_pop_head, GQueue *queue) { return REAL(g_queue_pop_head)(writing(queue)); }
SWAP(void, g_queue_push_head, GQueue *queue, gpointer item) { REAL(g_queue_push_head)(writing(queue), item); }
SWAP(void, g_queue_push_tail, GQueue *queue, gpointer item) { REAL(g_queue_push_tail)(writing(queue), item); }
SWAP(void, g_queue_unlink, GQueue *queue, GList *link) { REAL(g_queue_unlink)(writing(queue), link); }

SWAP(int, zmq_msg_send, zmq_msg_t *message, void *socket, int flags) {
    return REAL(zmq_msg_send)(message, writing(socket), flags);
}

SWAP(int, zmq_msg_recv, zmq_msg_t *message, void *socket, int flags) {
    return REAL(zmq_msg_recv)(message, writing(socket), flags);
}

SWAP(int, zmq_getsockopt, void *socket, int option, void *value, size_t *size) {
    return REAL(zmq_getsockopt)(writing(socket), option, value, size);
}

SWAP(int, zmq_close, void *socket) { return REAL(zmq_close)(writing(socket)); }
