#include "common/expr/lookup.h"

#include "common/base/charge.h"
#include "common/base/hash.h"
#include "common/base/lasting.h"
#include "common/base/pack.h"
#include "common/base/time/timestamp.h"
#include "common/expr/map.h"

#define NULL_SIZE UINT32_MAX
#define IDLE_MS (10 * MINUTE_MS)

enum { BUDGET_SHARE = 3 };

static void add_text(Buffer *entries, Text text, bool is_null) {
    store_u32(buffer_extend(entries, sizeof(uint32_t)), is_null ? NULL_SIZE : (uint32_t)text.size);
    buffer_append_text(entries, text);
}

void stored_lookup_add(Buffer *entries, Text key, Value value) {
    add_text(entries, key, false);
    add_text(entries, value.as_text, value.is_null);
}

void stored_lookup_pack(Buffer *out, StoredLookup lookup) {
    pack_array(out, 3);
    pack_text(out, lookup.label);
    pack_text(out, lookup.settings);
    pack_bytes(out, lookup.entries);
}

Status stored_lookup_unpack(Bytes stored, StoredLookup *out, Error *error) {
    g_auto(Unpacker) unpacker = {0};
    Record fields = unpacker_open(&unpacker, stored);
    out->label = record_text(&fields);
    out->settings = record_text(&fields);
    out->entries = record_bytes(&fields);
    return unpacker_check(&unpacker, "lookup", error);
}

/* False if the bytes end too soon. */
static bool take_text(Text *rest, Value *out) {
    if (rest->size < sizeof(uint32_t))
        return false;
    uint32_t size = load_u32(rest->data);
    *out = size == NULL_SIZE ? value_null(TYPE_STRING) : value_string((Text){rest->data + sizeof size, size});
    if (out->as_text.size > rest->size - sizeof size)
        return false;
    *rest = text_from(*rest, sizeof size + out->as_text.size);
    return true;
}

Status stored_lookup_count(StoredLookup lookup, size_t *count, Error *error) {
    Value key, value;
    *count = 0;
    for (Text rest = text_of_bytes(lookup.entries); rest.size; ++*count)
        if (!take_text(&rest, &key) || !take_text(&rest, &value))
            return error_set(error, STATUS_CORRUPT, "a lookup's entries are damaged");
    return STATUS_OK;
}

Status stored_lookup_rows(StoredLookup lookup, Arena *arena, Batch *out, Error *error) {
    static SchemaColumn columns[] = {{"", TYPE_STRING}, {"", TYPE_STRING}};
    size_t count;
    Value key, value;
    TRY(stored_lookup_count(lookup, &count, error));
    *out = batch_new(arena, (Schema){columns, 2}, count);
    Text rest = text_of_bytes(lookup.entries);
    for (size_t row = 0; take_text(&rest, &key) && take_text(&rest, &value); row++) {
        vector_set(&out->columns[0], row, key);
        vector_set(&out->columns[1], row, value);
    }
    return STATUS_OK;
}

typedef struct {
    uint32_t tag; /* the high half of the key's hash */
    uint32_t row; /* plus one, or 0 if the slot is free */
} Slot;

typedef struct {
    Lookup lookup;
    Arena arena;
    Charge memory;
    Slot *slots;
    size_t mask;
    size_t user_count; /* this and the next are guarded by the lock */
    int64_t used_ms;
} Held;

static GMutex lock, reading_lock;
static GHashTable *held_by_name; /* each is a list of Held, the latest version first */
static LookupSource source;

static Budget all_held = {&lasting_budget};

void lookups_set_source(LookupSource given) { source = given; }

static void held_clear(Held *held) {
    arena_clear(&held->arena);
    charge_clear(&held->memory);
}

/* Under the lock. A latest version stays unless it has been idle for `idle_ms`. */
static void drop_unused(int64_t idle_ms) {
    GHashTableIter names;
    g_hash_table_iter_init(&names, held_by_name);
    for (void *list; g_hash_table_iter_next(&names, NULL, &list);) {
        GPtrArray *versions = list;
        for (guint i = versions->len; i-- > 0;) {
            Held *held = versions->pdata[i];
            if (held->user_count || source.keeping == KEEP_FOR_GOOD ||
                (i == 0 && monotonic_ms() - held->used_ms < idle_ms))
                continue;
            held_clear(held);
            g_free(g_ptr_array_remove_index(versions, i));
        }
        if (versions->len == 0)
            g_hash_table_iter_remove(&names);
    }
}

static void let_go(void *resource) {
    Held *held = resource;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    held->used_ms = monotonic_ms();
    if (--held->user_count == 0)
        drop_unused(source.keeping == KEEP_WHILE_USED ? 0 : IDLE_MS);
}

/* Under the lock. Version 0 is the latest. */
static const Lookup *take(const char *name, uint64_t version, Arena *arena) {
    GPtrArray *versions = held_by_name ? g_hash_table_lookup(held_by_name, name) : NULL;
    for (guint i = 0; versions && i < versions->len; i++) {
        Held *held = versions->pdata[i];
        if (version == 0 || held->lookup.version == version) {
            held->user_count++;
            arena_defer(arena, let_go, held);
            return &held->lookup;
        }
    }
    return NULL;
}

static const Lookup *find_held(const char *name, uint64_t version, Arena *arena) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    return take(name, version, arena);
}

const Lookup *lookup_cached(const char *name, Arena *arena) { return find_held(name, 0, arena); }

uint64_t lookups_fingerprint(void) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_autoptr(GList) all = held_by_name ? g_hash_table_get_values(held_by_name) : NULL;
    uint64_t sum = 0;
    for (const GList *versions = all; versions; versions = versions->next) {
        const Held *latest = g_ptr_array_index((GPtrArray *)versions->data, 0);
        sum += XXH3_64bits_withSeed(latest->lookup.name, strlen(latest->lookup.name), latest->lookup.version);
    }
    return sum;
}

static ALWAYS_INLINE Slot *slot_of(const Held *held, Text key, uint64_t hash) {
    const Text *keys = held->lookup.rows.columns[0].texts;
    for (size_t at = hash & held->mask;; at = (at + 1) & held->mask) {
        Slot *slot = &held->slots[at];
        if (!slot->row || (slot->tag == hash >> 32 && text_equal(keys[slot->row - 1], key)))
            return slot;
    }
}

static Status make_room(Held *held, size_t size_bytes, Error *error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    size_t limit_bytes = lasting_share_bytes(BUDGET_SHARE);
    if (held_by_name && size_bytes <= limit_bytes && all_held.used_bytes + size_bytes > limit_bytes)
        drop_unused(0);
    if (all_held.used_bytes + size_bytes <= limit_bytes) {
        charge_in_advance(&held->memory, size_bytes);
        return STATUS_OK;
    }
    bool may_pass = size_bytes <= limit_bytes && source.keeping != KEEP_FOR_GOOD;
    error_format(
        error, may_pass ? STATUS_BUSY : STATUS_LIMIT,
        "the lookup \"%.200s\" needs %zu KiB, and those in use hold %zu KiB, of the limit of %zu KiB that "
        "this node's memory setting leaves for lookups",
        held->lookup.name, size_bytes >> 10, all_held.used_bytes >> 10, limit_bytes >> 10);
    return error_hint(error, "Use fewer or smaller lookups at once, or raise --memory.");
}

static Status fill(Held *held, Bytes stored, Error *error) {
    StoredLookup parts;
    size_t count;
    TRY(stored_lookup_unpack(stored, &parts, error));
    TRY(stored_lookup_count(parts, &count, error));
    held->mask = ((size_t)1 << g_bit_storage(count + count / 2)) - 1;
    size_t row_bytes = 2 * (sizeof(Text) + 1);
    TRY(make_room(held, parts.entries.size + count * row_bytes + (held->mask + 1) * sizeof(Slot), error));
    parts.entries.data = arena_copy(&held->arena, parts.entries.data, parts.entries.size);
    Batch *rows = &held->lookup.rows;
    TRY(stored_lookup_rows(parts, &held->arena, rows, error));
    held->slots = arena_zeroed(&held->arena, Slot, held->mask + 1);
    for (uint32_t row = 0; row < rows->row_count; row++) {
        uint64_t hash = hash_text(rows->columns[0].texts[row]);
        *slot_of(held, rows->columns[0].texts[row], hash) = (Slot){(uint32_t)(hash >> 32), row + 1};
    }
    return STATUS_OK;
}

static int latest_first(const void *a, const void *b) {
    uint64_t left = (*(Held *const *)a)->lookup.version, right = (*(Held *const *)b)->lookup.version;
    return (left < right) - (left > right);
}

Status lookup_install(const char *name, uint64_t version, Bytes stored, Arena *arena, const Lookup **out,
                      Error *error) {
    if ((*out = find_held(name, version, arena)))
        return STATUS_OK;
    Held made = {.lookup.version = version, .memory.budget = &all_held};
    made.lookup.name = arena_string(&made.arena, text_of(name));
    Status status = fill(&made, stored, error);
    if (status != STATUS_OK) {
        held_clear(&made);
        return status;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!held_by_name)
        held_by_name =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    if (!g_hash_table_contains(held_by_name, name))
        g_hash_table_insert(held_by_name, g_strdup(name), g_ptr_array_new());
    GPtrArray *versions = g_hash_table_lookup(held_by_name, name);
    g_ptr_array_add(versions, g_memdup2(&made, sizeof made));
    g_ptr_array_sort(versions, latest_first);
    *out = take(name, version, arena);
    return STATUS_OK;
}

Status lookup_not_found(const char *name, Error *error) {
    error_format(error, STATUS_INVALID, "lookup \"%.200s\" not found", name);
    error_hint(error, "Register it in the tier __default.");
    return STATUS_INVALID;
}

/* Version 0 is the latest. One thread reads, and the others that want the same find it there. */
static Status fetch(const char *name, uint64_t version, Arena *arena, const Lookup **out, Error *error) {
    bool may_be_held = version || source.keeping == KEEP_FOR_GOOD;
    if (may_be_held && (*out = find_held(name, version, arena)))
        return STATUS_OK;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reading_lock);
    if (may_be_held && (*out = find_held(name, version, arena)))
        return STATUS_OK;
    g_auto(Arena) scratch = {0};
    uint64_t latest = 0;
    Bytes stored = {0};
    if (source.read)
        TRY(source.read(source.context, name, &scratch, &latest, &stored, error));
    if (latest)
        TRY(lookup_install(name, latest, stored, arena, out, error));
    /* That status makes the broker start again, from a later snapshot. */
    if (version && latest != version)
        return error_set(error, STATUS_REPLICA_LOST, "the lookup \"%.200s\" changed during the query", name);
    return latest ? STATUS_OK : lookup_not_found(name, error);
}

Status builder_lookup(const Builder *builder, const char *name, const Lookup **out, Error *error) {
    return builder->find_lookup ? builder->find_lookup(builder->snapshot, name, builder->arena, out, error)
                                : fetch(name, 0, builder->arena, out, error);
}

const Expr *expr_lookup(Builder *builder, const Expr *key, const char *name) {
    const Lookup *lookup;
    Error error;
    if (builder_lookup(builder, name, &lookup, &error) == STATUS_OK)
        return expr_call_as_is(builder, "lookup", key, expr_string(builder, name),
                               expr_long(builder, (int64_t)lookup->version));
    builder_fail(builder, &error);
    return expr_null(builder, TYPE_STRING);
}

static Status prepare_lookup(const Expr *call, Arena *arena, const void **out, Error *error) {
    return fetch(arena_string(arena, call->args[1]->value.as_text), (uint64_t)call->args[2]->value.as_long,
                 arena, (const Lookup **)out, error);
}

/* In three passes, so that the cache misses of a large lookup overlap. */
KERNEL(look_up) {
    const Held *held = call->prepared;
    const Text *keys = call->args[0].texts;
    const Vector *entries = held->lookup.rows.columns;
    uint64_t *hashes = arena_array(call->arena, uint64_t, call->count);
    uint8_t *nulls = call_nulls(call, out);
    for (size_t i = 0; i < call->count; i++)
        __builtin_prefetch(&held->slots[(hashes[i] = hash_text(keys[i])) & held->mask]);
    for (size_t i = 0; i < call->count; i++) {
        uint32_t row = MAX(held->slots[hashes[i] & held->mask].row, 1) - 1;
        __builtin_prefetch(&entries[0].texts[row]);
        __builtin_prefetch(&entries[1].texts[row]);
    }
    for (size_t i = 0; i < call->count; i++) {
        uint32_t row = slot_of(held, keys[i], hashes[i])->row;
        out->texts[i] = row ? entries[1].texts[row - 1] : (Text){0};
        nulls[i] |= !row || entries[1].nulls[row - 1];
    }
    return STATUS_OK;
}

const ScalarFunction lookup_functions[] = {
    {{"lookup", {ARG_STRING, ARG_STRING | ARG_LITERAL, ARG_LONG | ARG_LITERAL}, .result = TYPE_STRING},
     .run = look_up,
     .prepare = prepare_lookup},
    {{0}},
};
