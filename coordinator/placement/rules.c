#include "coordinator/placement/rules.h"

#include <stdlib.h>

#include "coordinator/keys.h"

enum { MOST_RULES = 1000, MOST_REPLICAS = 1000 };

typedef enum { SPAN_FOREVER, SPAN_INTERVAL, SPAN_PERIOD, SPAN_BEFORE_PERIOD } SpanKind;

#define LOAD_KEYS "type", "tieredReplicants", "useDefaultTierForNull"

static const struct RuleType {
    const char *name;
    bool drops;
    SpanKind span;
    const char *keys[6];
} rule_types[] = {
    {"loadForever", false, SPAN_FOREVER, {LOAD_KEYS}},
    {"loadByInterval", false, SPAN_INTERVAL, {LOAD_KEYS, "interval"}},
    {"loadByPeriod", false, SPAN_PERIOD, {LOAD_KEYS, "period", "includeFuture"}},
    {"dropForever", true, SPAN_FOREVER, {"type"}},
    {"dropByInterval", true, SPAN_INTERVAL, {"type", "interval"}},
    {"dropByPeriod", true, SPAN_PERIOD, {"type", "period", "includeFuture"}},
    {"dropBeforeByPeriod", true, SPAN_BEFORE_PERIOD, {"type", "period"}},
};

static Status parse_span(const Field *rule, SpanKind kind, int64_t now_ms, Interval *out, json_t *normal,
                         Error *error) {
    *out = ETERNITY;
    if (kind == SPAN_FOREVER)
        return STATUS_OK;
    if (kind == SPAN_INTERVAL) {
        Field field = field_child(rule, "interval");
        const char *text;
        TRY(field_as_string(&field, &text, error));
        if (interval_parse(text_of(text), out, error) != STATUS_OK)
            return field_locate(&field, error);
        json_object_set_new(normal, "interval", json_string(interval_format(*out).text));
        return STATUS_OK;
    }
    Field field = field_child(rule, "period");
    Period period;
    TRY(period_from_json(&field, &period, error));
    json_object_set(normal, "period", field.json);
    int64_t start = period_add(period, -1, now_ms, NULL);
    if (kind == SPAN_BEFORE_PERIOD) {
        out->end = start;
        return STATUS_OK;
    }
    bool includes_future = true;
    TRY(field_optional_bool(rule, "includeFuture", &includes_future, error));
    json_object_set_new(normal, "includeFuture", json_boolean(includes_future));
    *out = (Interval){start, includes_future ? TIME_MAX : now_ms};
    return STATUS_OK;
}

static Status parse_replicas(const Field *rule, size_t default_replicas, Arena *arena, Rule *out,
                             json_t *normal, Error *error) {
    bool uses_default = true;
    TRY(field_optional_bool(rule, "useDefaultTierForNull", &uses_default, error));
    Field tiers = field_child(rule, "tieredReplicants");
    g_autoptr(json_t) fallback =
        uses_default ? json_pack("{s:i}", DEFAULT_TIER, (int)default_replicas) : json_object();
    tiers.json = field_present(&tiers) ? tiers.json : fallback;
    TRY(field_as_object(&tiers, error));
    Replicas *replicas = arena_array(arena, Replicas, json_object_size(tiers.json));
    g_autoptr(json_t) counts = json_object();
    const char *tier;
    json_t *value;
    json_object_foreach(tiers.json, tier, value) {
        int64_t count;
        TRY(field_as_long(&(Field){value, &tiers, tier}, 0, MOST_REPLICAS, &count, error));
        json_object_set_new(counts, tier, json_integer(count));
        if (count)
            replicas[out->tier_count++] = (Replicas){arena_string(arena, text_of(tier)), count};
    }
    out->replicas = replicas;
    json_object_set(normal, "tieredReplicants", counts);
    json_object_set_new(normal, "useDefaultTierForNull", json_boolean(uses_default));
    if (out->tier_count)
        return STATUS_OK;
    field_format_error(rule, error, STATUS_UNSUPPORTED,
                       "querying from deep storage is not supported, so a load rule needs a replica");
    return error_hint(error, "A drop rule keeps segments in deep storage without loading them.");
}

static Status parse_rule(const Field *rule, int64_t now_ms, size_t default_replicas, Arena *arena, Rule *out,
                         json_t *normal, Error *error) {
    TRY(field_as_object(rule, error));
    Field name = field_child(rule, "type");
    if (json_is_string(name.json) && g_str_has_prefix(json_string_value(name.json), "broadcast")) {
        field_format_error(&name, error, STATUS_UNSUPPORTED, "broadcast rules are not supported");
        return error_hint(error, "A join sends its smaller side to the historicals by itself.");
    }
    size_t index;
    TRY(field_choose(&name, "rule type", rule_types, &index, error));
    const struct RuleType *type = &rule_types[index];
    TRY(require_known_keys(rule, type->keys, error));
    *out = (Rule){type->drops};
    TRY(parse_span(rule, type->span, now_ms, &out->span, normal, error));
    if (!type->drops)
        TRY(parse_replicas(rule, default_replicas, arena, out, normal, error));
    json_object_set_new(normal, "type", json_string(type->name));
    return STATUS_OK;
}

Status rules_parse(const Field *list, int64_t now_ms, size_t default_replicas, Arena *arena, Rules *rules,
                   json_t *normal, Error *error) {
    size_t count;
    TRY(field_as_array(list, &count, error));
    if (count > MOST_RULES)
        return error_set(error, STATUS_LIMIT, "a datasource has at most %d rules", MOST_RULES);
    for (size_t i = 0; i < count; i++) {
        Field item = field_item(list, i);
        g_autoptr(json_t) one = normal ? json_object() : NULL;
        Rule rule;
        TRY(parse_rule(&item, now_ms, default_replicas, arena, &rule, one, error));
        arena_append(arena, rules->items, rules->count, rule);
        if (normal)
            json_array_append(normal, one);
    }
    return STATUS_OK;
}

Rules rules_of(const Timeline *timeline, const char *datasource, int64_t now_ms, size_t default_replicas,
               Arena *arena) {
    Rules rules = {0};
    const char *names[] = {datasource, DEFAULT_RULES};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const Document *document = timeline_document(timeline, KIND_RULES, names[i], LATEST);
        if (!document)
            continue;
        g_autoptr(json_t) list = json_loads((const char *)document->value.data, 0, NULL);
        Error error;
        /* A rule of a later release might shield chunks from the drop rules after it. */
        if (rules_parse(&(Field){list}, now_ms, default_replicas, arena, &rules, NULL, &error) != STATUS_OK)
            break;
    }
    Replicas *replicas = arena_copy(arena, &(Replicas){DEFAULT_TIER, default_replicas}, sizeof *replicas);
    arena_append(arena, rules.items, rules.count, (Rule){false, ETERNITY, replicas, 1});
    return rules;
}

const Rule *rule_for(Rules rules, Interval chunk) {
    const Rule *rule = rules.items;
    while (!(rule->drops ? interval_covers : interval_overlaps)(rule->span, chunk))
        rule++;
    return rule;
}

size_t tier_index(Tiers tiers, const char *name) {
    for (size_t i = 0; i < tiers.count; i++) {
        if (g_str_equal(tiers.items[i].name, name))
            return i;
    }
    return NO_TIER;
}

static int compare_tiers(const void *a, const void *b) {
    return strcmp(((const Tier *)a)->name, ((const Tier *)b)->name);
}

Tiers tiers_of(ServerListings servers, Arena *arena) {
    Tiers tiers = {arena_array(arena, Tier, servers.count)};
    for (const ServerListing *server = servers.items; server < servers.items + servers.count; server++) {
        size_t index = tier_index(tiers, server->tier);
        if (index == NO_TIER)
            tiers.items[index = tiers.count++] = (Tier){server->tier};
        tiers.items[index].server_count += !server->draining;
    }
    qsort(tiers.items, tiers.count, sizeof *tiers.items, compare_tiers);
    return tiers;
}

static bool can_hold(Tiers tiers, size_t tier) { return tier != NO_TIER && tiers.items[tier].server_count; }

void rule_spread(const Rule *rule, Tiers tiers, size_t holder, size_t *wanted) {
    memset(wanted, 0, tiers.count * sizeof *wanted);
    size_t total = 0;
    bool placed = false;
    for (const Replicas *replicas = rule->replicas; replicas && replicas < rule->replicas + rule->tier_count;
         replicas++) {
        size_t tier = tier_index(tiers, replicas->tier);
        total += replicas->count;
        placed |= can_hold(tiers, tier);
        if (tier != NO_TIER)
            wanted[tier] = MIN(replicas->count, tiers.items[tier].server_count);
    }
    size_t stand_in = can_hold(tiers, holder) ? holder : tier_index(tiers, DEFAULT_TIER);
    for (size_t tier = 0; !can_hold(tiers, stand_in) && tier < tiers.count; tier++)
        stand_in = tier;
    if (!placed && can_hold(tiers, stand_in))
        wanted[stand_in] = CLAMP(total, 1, tiers.items[stand_in].server_count);
}
