/* lookups.c: Druid's API for registering lookups. Each is one document, named TIER/NAME. */
#include "common/base/charge.h"
#include "common/base/shortage.h"
#include "common/base/text/number.h"
#include "common/catalog/cluster/listing.h"
#include "common/dialect/spec.h"
#include "common/expr/lookup.h"
#include "coordinator/api/api.h"
#include "coordinator/placement/catalog_limit.h"

#define LOOKUPS API "/lookups"
#define FACTORY "lookupExtractorFactory"

enum {
    NAME_LIMIT_BYTES = 255,
    COPY_COUNT = 6, /* of a new lookup: in its commit, the command to Redis, the reply and the manifest */
    /* What a map takes while it is shown. */
    MAP_COPY_COUNT = 4,
    MAP_ENTRY_BYTES = 200,
};

typedef struct {
    Document document; /* without its value */
    const char *tier, *name;
    StoredLookup parts;
} Entry;

/* Zeroed, it is ready. */
typedef struct {
    Charge *maps; /* if set, their entries are read too, and it counts what they take as JSON */
    Arena arena;
    Entry *items;
    size_t count;
} Entries;

static void entries_clear(Entries *entries) { arena_clear(&entries->arena); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Entries, entries_clear)

static Status copy_parts(Entries *entries, StoredLookup *parts, Error *error) {
    Charge *maps = entries->maps;
    size_t count = 0;
    if (maps) {
        TRY(stored_lookup_count(*parts, &count, error));
        size_t size_bytes = parts->entries.size * MAP_COPY_COUNT + count * MAP_ENTRY_BYTES;
        charge_in_advance(maps, maps->size_bytes + size_bytes);
        TRY(budget_require_room(maps->budget, 0, "showing the lookups", error));
    }
    Arena *arena = &entries->arena;
    *parts =
        (StoredLookup){arena_text(arena, parts->label), arena_text(arena, parts->settings),
                       bytes_of_text(arena_text(arena, count ? text_of_bytes(parts->entries) : (Text){0}))};
    return STATUS_OK;
}

/* Those of the request's {tier} and {name}, where it has them; STATUS_NOT_FOUND if it has and there is none.
 */
static Status find_entries(Coordinator *coordinator, HttpRequest *request, Entries *out, Error *error) {
    const char *tier = http_parameter(request, "tier"), *name = http_parameter(request, "name");
    Arena *arena = &out->arena;
    TRY(follower_catch_up(coordinator->follower, error));
    g_auto(Locked) locked = lock_to_read(&coordinator->follower->lock);
    Documents all = timeline_documents(coordinator->follower->timeline, KIND_LOOKUP, LATEST, arena);
    for (size_t i = 0; i < all.count; i++) {
        const char *path = all.items[i].name;
        size_t tier_size = strcspn(path, "/");
        Entry entry = {.tier = arena_string(arena, (Text){path, tier_size}),
                       .name = arena_string(arena, text_from(text_of(path), tier_size + 1))};
        if ((tier && !g_str_equal(tier, entry.tier)) || (name && !g_str_equal(name, entry.name)))
            continue;
        entry.document = all.items[i];
        TRY(stored_lookup_unpack(entry.document.value, &entry.parts, error));
        entry.document.value.size = 0;
        entry.document = document_copy(arena, &entry.document);
        TRY(copy_parts(out, &entry.parts, error));
        arena_append(arena, out->items, out->count, entry);
    }
    if (tier && out->count == 0)
        return name ? error_set(error, STATUS_NOT_FOUND, "the tier \"%.255s\" has no lookup \"%.255s\"", tier,
                                name)
                    : error_set(error, STATUS_NOT_FOUND, "the tier \"%.255s\" has no lookups", tier);
    return STATUS_OK;
}

static Status describe_spec(const Entry *entry, Arena *arena, json_t **out, Error *error) {
    Batch rows;
    TRY(stored_lookup_rows(entry->parts, arena, &rows, error));
    json_t *factory = json_loadb(entry->parts.settings.data, entry->parts.settings.size, 0, NULL),
           *map = json_member(factory, "map");
    for (size_t row = 0; row < rows.row_count; row++) {
        Text key = rows.columns[0].texts[row];
        json_object_setn_new(map, key.data, key.size,
                             rows.columns[1].nulls[row] ? json_null()
                                                        : json_of_text(rows.columns[1].texts[row]));
    }
    *out = json_pack("{s:o, s:o}", "version", json_of_text(entry->parts.label), FACTORY, factory);
    return STATUS_OK;
}

static Status describe_label(const Entry *entry, Arena *arena G_GNUC_UNUSED, json_t **out,
                             Error *error G_GNUC_UNUSED) {
    *out = json_of_text(entry->parts.label);
    return STATUS_OK;
}

/* A node reads a lookup when a query needs it, so none is ever pending. */
static Status describe_status(const Entry *entry G_GNUC_UNUSED, Arena *arena G_GNUC_UNUSED, json_t **out,
                              Error *error G_GNUC_UNUSED) {
    *out = json_pack("{s:b}", "loaded", true);
    return STATUS_OK;
}

typedef Status (*Describe)(const Entry *entry, Arena *arena, json_t **out, Error *error);

/* Puts each description into `tiers`, under its tier and name. */
static Status describe_all(Coordinator *coordinator, HttpRequest *request, Describe describe, json_t *tiers,
                           Error *error) {
    Budget budget = {&coordinator->node->budget};
    g_auto(Charge) maps = {&budget};
    g_auto(Entries) entries = {describe == describe_spec ? &maps : NULL};
    TRY(find_entries(coordinator, request, &entries, error));
    for (const Entry *entry = entries.items; entry && entry < entries.items + entries.count; entry++) {
        json_t *description;
        TRY(describe(entry, &entries.arena, &description, error));
        json_object_set_new(json_member(tiers, entry->tier), entry->name, description);
    }
    return STATUS_OK;
}

/* The part of `tiers` that the request's path names. */
static json_t *part_at(json_t *tiers, HttpRequest *request) {
    const char *tier = http_parameter(request, "tier"), *name = http_parameter(request, "name");
    json_t *part = tier ? json_object_get(tiers, tier) : tiers;
    return name ? json_object_get(part, name) : part;
}

static Status reply_described(Coordinator *coordinator, HttpRequest *request, Describe describe,
                              Error *error) {
    g_autoptr(json_t) tiers = json_object();
    TRY(describe_all(coordinator, request, describe, tiers, error));
    return http_reply_json(request, 200, json_incref(part_at(tiers, request)));
}

static Status get_specs(void *coordinator, HttpRequest *request, Error *error) {
    return reply_described(coordinator, request, describe_spec, error);
}

static Status get_status(void *coordinator, HttpRequest *request, Error *error) {
    return reply_described(coordinator, request, describe_status, error);
}

static Status get_names(void *coordinator, HttpRequest *request, Error *error) {
    bool has_tier = http_parameter(request, "tier");
    if (has_tier && g_strcmp0(http_argument(request, "detailed"), "true") == 0)
        return get_specs(coordinator, request, error);
    g_autoptr(json_t) tiers = json_object();
    if (!has_tier && g_strcmp0(http_argument(request, "discover"), "true") == 0)
        json_member(tiers, SERVED_TIER);
    TRY(describe_all(coordinator, request, describe_status, tiers, error));
    return http_reply_json(request, 200, json_keys(part_at(tiers, request)));
}

static Status get_node_status(void *context, HttpRequest *request, Error *error) {
    Coordinator *coordinator = context;
    const char *host = http_parameter(request, "host");
    g_autoptr(json_t) tiers = json_object(), nodes = json_object();
    bool brief = g_strcmp0(http_argument(request, "detailed"), "false") == 0;
    TRY(describe_all(coordinator, request, brief ? describe_label : describe_spec, tiers, error));
    json_t *current = json_object_get(tiers, SERVED_TIER);
    g_auto(Arena) arena = {0};
    g_auto(Locked) locked = lock_to_read(&coordinator->fleet->lock);
    ServerListings servers = list_servers(coordinator->fleet, &arena);
    for (size_t i = 0; current && i < servers.count; i++)
        json_object_set_new(nodes, servers.items[i].host,
                            json_pack("{s:O, s:{}, s:[]}", "current", current, "toLoad", "toDrop"));
    if (current)
        json_object_set(tiers, SERVED_TIER, nodes);
    json_t *part = host ? json_object_get(part_at(tiers, request), host) : part_at(tiers, request);
    return part ? http_reply_json(request, 200, json_incref(part))
                : error_set(error, STATUS_NOT_FOUND, "no historical \"%.255s\" serves that tier", host);
}

/* A fraction gets the digits that a query would show. Free it with g_free. */
static char *spell_scalar(const json_t *scalar) {
    char digits[NUMBER_TEXT_BYTES];
    return json_is_real(scalar) ? g_strndup(digits, double_format(json_real_value(scalar), digits))
                                : json_dumps(scalar, JSON_ENCODE_ANY);
}

static Status read_entries(const Field *factory, Buffer *entries, Error *error) {
    static const struct {
        const char *name, *key;
    } types[] = {{"map", "map"}, {"cachedNamespace"}, {"kafka"}, {"loadingLookup"}, {"pollingLookup"}};
    size_t row;
    TRY(spec_choose(factory, "lookup type", types, &row, error));
    Field map = field_child(factory, types[row].key);
    TRY(field_as_object(&map, error));
    for (void *at = json_object_iter(map.json); at; at = json_object_iter_next(map.json, at)) {
        Field entry = {json_object_iter_value(at), &map, json_object_iter_key(at)};
        if (json_is_object(entry.json) || json_is_array(entry.json))
            return field_mismatch(&entry, "a string", error);
        g_autofree char *spelling = json_is_string(entry.json) ? NULL : spell_scalar(entry.json);
        stored_lookup_add(entries, text_of(entry.key),
                          json_is_null(entry.json)
                              ? value_null(TYPE_STRING)
                              : value_string(text_of(spelling ? spelling : json_string_value(entry.json))));
    }
    return STATUS_OK;
}

static Status add_change(Catalog *catalog, const char *tier, const char *name, const Field *spec,
                         Arena *arena, Documents *changes, Error *error) {
    if (!g_str_equal(tier, SERVED_TIER)) {
        error_format(error, STATUS_UNSUPPORTED, "Henge does not support the lookup tier \"%.255s\"", tier);
        return error_hint(error, "Use " SERVED_TIER ", which every node serves.");
    }
    if (!*name || strchr(name, '/') || strlen(name) > NAME_LIMIT_BYTES)
        return error_set(error, STATUS_INVALID, "the name of a lookup must have 1 to %d bytes, and no slash",
                         NAME_LIMIT_BYTES);
    const char *label;
    Field factory = field_child(spec, FACTORY);
    g_auto(Buffer) entries = {0}, packed = {0};
    TRY(field_as_object(spec, error));
    TRY(field_required_string(spec, "version", &label, error));
    TRY(read_entries(&factory, &entries, error));
    json_object_del(factory.json, "map");
    g_autofree char *settings = json_dumps(factory.json, JSON_COMPACT);
    stored_lookup_pack(&packed, (StoredLookup){text_of(label), text_of(settings), buffer_bytes(&entries)});

    Document document;
    StoredLookup held = {0};
    TRY(document_read(catalog, KIND_LOOKUP, arena_printf(arena, "%s/%s", tier, name), arena, &document,
                      error));
    if (document.version)
        TRY(stored_lookup_unpack(document.value, &held, error));
    if (document.version && text_compare(text_of(label), held.label) <= 0) {
        error_format(error, STATUS_INVALID,
                     "the lookup \"%s\" has the version \"%.*s\", which \"%.200s\" does not follow", name,
                     TEXT_SHOWN(held.label), label);
        return error_hint(error, "Give it a version that sorts later as text.");
    }
    document.deleted = false;
    document.value = (Bytes){arena_copy(arena, packed.data, packed.size), packed.size};
    arena_append(arena, changes->items, changes->count, document);
    return STATUS_OK;
}

static Status commit(Coordinator *coordinator, HttpRequest *request, const char *type, Documents changes,
                     Error *error) {
    if (changes.count)
        TRY(catalog_amend(coordinator->catalog,
                          &(Amendment){type, .documents = changes.items, .document_count = changes.count,
                                       .checks_versions = true},
                          NULL, error));
    return http_reply_json(request, 202, json_object());
}

static Status check_room(Coordinator *coordinator, Documents changes, Arena *arena, Error *error) {
    Peers nodes = member_peers(coordinator->member, NULL, arena);
    size_t added_bytes = commit_footprint_bytes(&(Commit){.documents = changes});
    TRY(catalog_check_lookups(nodes, added_bytes, error));
    TRY(follower_catch_up(coordinator->follower, error));
    g_auto(Locked) locked = lock_to_read(&coordinator->follower->lock);
    CatalogLimit limit = catalog_limit_of(nodes);
    return catalog_limit_check(
        &limit, timeline_footprint_bytes(coordinator->follower->timeline) + added_bytes, error);
}

/* All of the body's lookups change at once, or none does. */
static Status post_lookups(void *context, HttpRequest *request, Error *error) {
    Coordinator *coordinator = context;
    g_autoptr(json_t) body = NULL;
    g_auto(Arena) arena = {0};
    Documents changes = {0};
    TRY(document_parse(http_body(request), "lookup", &body, error));
    const Field root = {body};
    const char *only = http_parameter(request, "name");
    if (only)
        TRY(add_change(coordinator->catalog, http_parameter(request, "tier"), only, &root, &arena, &changes,
                       error));
    for (void *at = only ? NULL : json_object_iter(body); at; at = json_object_iter_next(body, at)) {
        Field tier = field_child(&root, json_object_iter_key(at));
        TRY(field_as_object(&tier, error));
        for (void *in = json_object_iter(tier.json); in; in = json_object_iter_next(tier.json, in)) {
            Field spec = field_child(&tier, json_object_iter_key(in));
            TRY(add_change(coordinator->catalog, tier.key, spec.key, &spec, &arena, &changes, error));
        }
    }
    TRY(check_room(coordinator, changes, &arena, error));
    return commit(coordinator, request, "set_lookups", changes, error);
}

static Status delete_lookups(void *coordinator, HttpRequest *request, Error *error) {
    g_auto(Entries) entries = {0};
    TRY(find_entries(coordinator, request, &entries, error));
    Documents changes = {arena_array(&entries.arena, Document, entries.count), entries.count};
    for (size_t i = 0; i < entries.count; i++) {
        const Document *held = &entries.items[i].document;
        changes.items[i] = (Document){KIND_LOOKUP, held->name, .deleted = true, .version = held->version};
    }
    return commit(coordinator, request, "delete_lookups", changes, error);
}

void lookup_config_add_routes(Coordinator *coordinator) {
    static const HttpRoute routes[] = {
        {"GET", LOOKUPS "/config", PERMIT_ADMIN, get_names},
        {"POST", LOOKUPS "/config", PERMIT_ADMIN, post_lookups, DOCUMENT_MOST_BYTES,
         .copy_count = COPY_COUNT},
        {"GET", LOOKUPS "/config/all", PERMIT_ADMIN, get_specs},
        {"GET", LOOKUPS "/config/{tier}", PERMIT_ADMIN, get_names},
        {"DELETE", LOOKUPS "/config/{tier}", PERMIT_ADMIN, delete_lookups},
        {"GET", LOOKUPS "/config/{tier}/{name}", PERMIT_ADMIN, get_specs},
        {"POST", LOOKUPS "/config/{tier}/{name}", PERMIT_ADMIN, post_lookups, DOCUMENT_MOST_BYTES,
         .copy_count = COPY_COUNT},
        {"DELETE", LOOKUPS "/config/{tier}/{name}", PERMIT_ADMIN, delete_lookups},
        {"GET", LOOKUPS "/status", PERMIT_ADMIN, get_status},
        {"GET", LOOKUPS "/status/{tier}", PERMIT_ADMIN, get_status},
        {"GET", LOOKUPS "/status/{tier}/{name}", PERMIT_ADMIN, get_status},
        {"GET", LOOKUPS "/nodeStatus", PERMIT_ADMIN, get_node_status},
        {"GET", LOOKUPS "/nodeStatus/{tier}", PERMIT_ADMIN, get_node_status},
        {"GET", LOOKUPS "/nodeStatus/{tier}/{host}", PERMIT_ADMIN, get_node_status},
    };
    node_add_routes(coordinator->node, routes, G_N_ELEMENTS(routes), coordinator);
}
