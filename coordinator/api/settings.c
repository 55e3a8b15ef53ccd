#include "coordinator/api/settings.h"
#include "common/dialect/name.h"
#include "coordinator/api/request.h"

/* In a commit's note, between the author and the comment. */
#define AUTHOR_END "\x1f"

Audit audit_of(const Commit *commit, Arena *arena) {
    const char *note = commit->note ? commit->note : "", *end = strstr(note, AUTHOR_END);
    return end ? (Audit){arena_string(arena, (Text){note, end - note}), end + 1} : (Audit){"", note};
}

static const char *header_text(const HttpRequest *request, const char *name, Arena *arena) {
    const char *value = http_header(request, name);
    g_autofree char *valid = g_utf8_make_valid(value ? value : "", -1);
    return arena_string(arena, text_of(valid));
}

Status setting_write(Coordinator *coordinator, HttpRequest *request, const char *kind, const char *name,
                     const json_t *value, Error *error) {
    if (*name)
        TRY(name_check_text(name, "datasource's name", error));
    g_auto(Arena) arena = {0};
    g_autofree char *text = value ? json_dumps(value, JSON_COMPACT) : NULL;
    Document document = {kind, name, bytes_of_text(text_of(text ? text : "")), .deleted = !value};
    const char *user = http_user(request)->name;
    const char *note = arena_printf(&arena, "%s" AUTHOR_END "%s",
                                    *user ? user : header_text(request, "X-Druid-Author", &arena),
                                    header_text(request, "X-Druid-Comment", &arena));
    TRY(catalog_amend(coordinator->catalog, &(Amendment){kind, name, note, &document, 1}, NULL, error));
    return http_reply(request, 200, HTTP_JSON, &(Buffer){0});
}

Status settings_read(Coordinator *coordinator, const char *kind, json_t **out, Error *error) {
    TRY(follower_catch_up(coordinator->follower, error));
    g_auto(Arena) arena = {0};
    g_auto(Locked) locked = lock_to_read(&coordinator->follower->lock);
    Documents documents = timeline_documents(coordinator->follower->timeline, kind, LATEST, &arena);
    *out = json_object();
    for (size_t i = 0; i < documents.count; i++)
        json_object_set_new(*out, documents.items[i].name,
                            json_loads((const char *)documents.items[i].value.data, 0, NULL));
    return STATUS_OK;
}

Status settings_audit(Coordinator *coordinator, HttpRequest *request, const char *kind, const char *name,
                      json_t **out, Error *error) {
    Interval span = ETERNITY;
    TRY(parse_url_interval(http_argument(request, "interval"), &span, error));
    int64_t count = INT64_MAX;
    TRY(count_argument(request, "count", &count, error));
    TRY(follower_catch_up(coordinator->follower, error));
    g_auto(Arena) arena = {0};
    g_auto(Locked) locked = lock_to_read(&coordinator->follower->lock);
    CommitRecords records = timeline_commits(coordinator->follower->timeline, name, &arena);
    *out = json_array();
    for (size_t i = records.count; i-- > 0 && json_array_size(*out) < (uint64_t)count;) {
        const Commit *commit = records.items[i].commit;
        for (size_t j = 0; interval_contains(span, commit->live_ms) && j < commit->documents.count; j++) {
            const Document *document = &commit->documents.items[j];
            if (!g_str_equal(document->kind, kind))
                continue;
            Audit audit = audit_of(commit, &arena);
            json_array_append_new(*out,
                                  json_pack("{s:s, s:s, s:{s:s, s:s}, s:s, s:s}", "key", document->name,
                                            "type", kind, "auditInfo", "author", audit.author, "comment",
                                            audit.comment, "payload", (const char *)document->value.data,
                                            "auditTime", timestamp_format(commit->live_ms, NULL).text));
        }
    }
    return STATUS_OK;
}
