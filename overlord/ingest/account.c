#include "overlord/ingest/account.h"

#include <inttypes.h>

#include "common/base/log.h"

enum { LISTED_AT_MOST = 100 };

static void clear_reject(void *reject) { g_free(((Reject *)reject)->cause); }

void account_init(Account *account, size_t reject_limit) {
    *account = (Account){.rejects = g_array_new(false, false, sizeof(Reject)),
                         .reject_limit = reject_limit,
                         .notes = json_array(),
                         .skipped_files = json_array(),
                         .subtasks = json_object()};
    g_array_set_clear_func(account->rejects, clear_reject);
    g_mutex_init(&account->lock);
}

void account_clear(Account *account) {
    g_array_unref(account->rejects);
    json_decref(account->notes);
    json_decref(account->subtasks);
    json_decref(account->skipped_files);
    g_mutex_clear(&account->lock);
}

void account_restart(Account *account) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&account->lock);
    account->filtered = account->outside = account->rejected = account->read = 0;
    account->file_count = account->total_bytes = account->read_bytes = 0;
    account->skipped_count = 0;
    json_array_clear(account->skipped_files);
    g_array_set_size(account->rejects, 0);
}

static bool comes_before(const Reject *a, const Reject *b) {
    return a->input != b->input ? a->input < b->input : a->number < b->number;
}

static void list_reject(Account *account, Reject reject) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&account->lock);
    GArray *rejects = account->rejects;
    guint at = rejects->len;
    while (at > 0 && comes_before(&reject, &g_array_index(rejects, Reject, at - 1)))
        at--;
    if (at == account->reject_limit)
        return;
    reject.cause = g_utf8_make_valid(reject.cause, -1);
    g_array_insert_val(rejects, at, reject);
    if (rejects->len > account->reject_limit)
        g_array_remove_index(rejects, rejects->len - 1);
}

void account_reject(Account *account, Reject reject) {
    list_reject(account, reject);
    account->rejected++;
}

static char *describe(const Reject *reject) {
    return g_strdup_printf("%s, %s %" PRId64 ": %s", reject->file, reject->by_line ? "line" : "row",
                           reject->number, reject->cause);
}

Status account_check_rejects(Account *account, int64_t most, Error *error) {
    if (account->rejected <= most)
        return STATUS_OK;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&account->lock);
    g_autofree char *first = describe(&g_array_index(account->rejects, Reject, 0));
    if (most)
        return error_set(error, STATUS_INVALID,
                         "more rows are unparseable than the %" PRId64
                         " of tuningConfig.maxParseExceptions; the first is %s",
                         most, first);
    error_format(error, STATUS_INVALID, "%s", first);
    return error_hint(error, "To leave such rows out, set tuningConfig.maxParseExceptions.");
}

void account_note(Account *account, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *note = g_utf8_make_valid(raw, -1);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&account->lock);
    size_t count = json_array_size(account->notes);
    for (size_t i = 0; i < count; i++)
        if (strcmp(json_string_value(json_array_get(account->notes, i)), note) == 0)
            return;
    if (count == LISTED_AT_MOST)
        return;
    json_array_append_new(account->notes, json_string(note));
    log_info("note", log_text("text", note));
}

void account_skip_file(Account *account, SkippedFile file) {
    log_info("skipped a file", log_text("file", file.name), log_text("reason", file.reason));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&account->lock);
    if (account->skipped_count++ < LISTED_AT_MOST)
        json_array_append_new(account->skipped_files,
                              json_pack("{s:s, s:s}", "file", file.name, "reason", file.reason));
}

void account_count_subtask(Account *account, const char *overlord, bool succeeded) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&account->lock);
    json_t *counts = json_object_get(account->subtasks, overlord);
    if (!counts)
        json_object_set_new_nocheck(account->subtasks, overlord,
                                    counts = json_pack("{s:i, s:i}", "succeeded", 0, "failed", 0));
    json_t *count = json_object_get(counts, succeeded ? "succeeded" : "failed");
    json_integer_set(count, json_integer_value(count) + 1);
}

/* `read` comes first, so that it is never less than the sum of the others. */
static const size_t counters[] = {
    offsetof(Account, read),       offsetof(Account, stored),      offsetof(Account, rolled_up),
    offsetof(Account, filtered),   offsetof(Account, outside),     offsetof(Account, rejected),
    offsetof(Account, file_count), offsetof(Account, total_bytes), offsetof(Account, read_bytes)};

static _Atomic int64_t *counter_at(const Account *account, size_t index) {
    return (_Atomic int64_t *)((char *)account + counters[index]);
}

void account_pack(const Account *account, Buffer *out) {
    pack_array(out, G_N_ELEMENTS(counters) + 4);
    pack_array(out, 4 * (size_t)account->rejects->len);
    for (size_t i = 0; i < account->rejects->len; i++) {
        const Reject *reject = &g_array_index(account->rejects, Reject, i);
        pack_uint(out, reject->input);
        pack_bool(out, reject->by_line);
        pack_int(out, reject->number);
        pack_string(out, reject->cause);
    }
    pack_array(out, json_array_size(account->notes));
    for (size_t i = 0; i < json_array_size(account->notes); i++)
        pack_string(out, json_string_value(json_array_get(account->notes, i)));
    size_t listed_count = json_array_size(account->skipped_files);
    pack_array(out, 2 * listed_count);
    for (size_t i = 0; i < listed_count; i++) {
        const json_t *skipped = json_array_get(account->skipped_files, i);
        pack_string(out, json_string_value(json_object_get(skipped, "file")));
        pack_string(out, json_string_value(json_object_get(skipped, "reason")));
    }
    pack_uint(out, account->skipped_count - listed_count);
    for (size_t i = 0; i < G_N_ELEMENTS(counters); i++)
        pack_int(out, *counter_at(account, i));
}

void account_merge(Account *account, Record *record, const Listing *listing) {
    g_auto(Arena) arena = {0};
    Record fields = record_array(record);
    for (Record rejects = record_array(&fields); record_remaining(&rejects);) {
        Reject reject = {record_index(&rejects, listing->input_count)};
        reject.by_line = record_bool(&rejects);
        reject.number = record_int(&rejects);
        reject.cause = arena_string(&arena, record_text(&rejects));
        if (record->unpacker->damaged)
            return;
        reject.file = listing->inputs[reject.input].name;
        list_reject(account, reject);
    }
    for (Record notes = record_array(&fields); record_remaining(&notes);)
        account_note(account, "%s", arena_string(&arena, record_text(&notes)));
    for (Record skipped = record_array(&fields); record_remaining(&skipped);) {
        const char *name = arena_string(&arena, record_text(&skipped));
        account_skip_file(account, (SkippedFile){name, arena_string(&arena, record_text(&skipped))});
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&account->lock);
    account->skipped_count += record_uint(&fields);
    for (size_t i = 0; i < G_N_ELEMENTS(counters); i++) /* last, so that a counted reject is listed too */
        *counter_at(account, i) += record_int(&fields);
}

static json_t *rejects_to_json(const GArray *rejects) {
    json_t *list = json_array();
    for (size_t i = 0; i < rejects->len; i++) {
        const Reject *reject = &g_array_index(rejects, Reject, i);
        g_autofree char *description = describe(reject);
        json_array_append_new(list,
                              json_pack("{s:s, s:[s], s:s, s:I, s:s}", "errorType", "unparseable", "details",
                                        description, "file", reject->file, reject->by_line ? "line" : "row",
                                        (json_int_t)reject->number, "cause", reject->cause));
    }
    return list;
}

json_t *account_report(Account *account) {
    static const char *const phases[] = {"READ_INPUT", "DETERMINE_PARTITIONS", "BUILD_SEGMENTS", "COMPLETED"};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&account->lock);
    /* A row is counted as read before anything else, so taking that count last keeps it the largest. */
    json_int_t filtered = account->filtered, outside = account->outside, rejected = account->rejected;
    json_int_t read = account->read, read_bytes = account->read_bytes;
    json_t *druid_counts = json_pack(
        "{s:I, s:I, s:i, s:I, s:I}", "processed", read - filtered - outside - rejected, "processedBytes",
        read_bytes, "processedWithError", 0, "thrownAway", filtered + outside, "unparseable", rejected);
    json_t *rows = json_pack("{s:I, s:I, s:I, s:I, s:I, s:I}", "read", read, "stored",
                             (json_int_t)account->stored, "rolledUp", (json_int_t)account->rolled_up,
                             "filtered", filtered, "outsideIntervals", outside, "rejected", rejected);
    json_t *input = json_pack("{s:I, s:I, s:I, s:I, s:o}", "files", (json_int_t)account->file_count, "bytes",
                              MAX(read_bytes, (json_int_t)account->total_bytes), "bytesRead", read_bytes,
                              "skippedFileCount", (json_int_t)account->skipped_count, "skippedFiles",
                              json_deep_copy(account->skipped_files));
    Phase phase = account->phase; /* as a subscript, GCC 12 would read it without an atomic load */
    return json_pack("{s:s, s:{s:o}, s:{s:o}, s:o, s:o, s:o, s:o}", "ingestionState", phases[phase],
                     "rowStats", "buildSegments", druid_counts, "unparseableEvents", "buildSegments",
                     rejects_to_json(account->rejects), "rows", rows, "input", input, "notes",
                     json_deep_copy(account->notes), "subtasks", json_deep_copy(account->subtasks));
}
