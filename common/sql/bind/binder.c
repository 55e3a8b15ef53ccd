#include "common/sql/bind/binder.h"

Typed binder_reject(Binder *binder, Status status, const char *hint, const char *format, ...) {
    if (!binder_failed(binder)) {
        va_list arguments;
        va_start(arguments, format);
        g_autofree char *message = g_strdup_vprintf(format, arguments);
        va_end(arguments);
        builder_reject(binder->builder, status, "%s", message);
        if (hint)
            error_hint(&binder->builder->error, "%s", hint);
    }
    return (Typed){expr_null(binder->builder, TYPE_STRING), SQL_NULL};
}

Typed binder_reject_name(Binder *binder, const char *what, const Suggestion *suggestion) {
    bool is_first = !binder_failed(binder);
    Typed null =
        binder_reject(binder, STATUS_INVALID, NULL, "%s \"%.200s\" not found", what, suggestion->typed);
    if (is_first)
        suggestion_hint(suggestion, &binder->builder->error);
    return null;
}

void binder_locate(Binder *binder, Position position) {
    if (binder_failed(binder) && !binder->located) {
        position_locate(binder->session.source, position, &binder->builder->error);
        binder->located = true;
    }
}

bool binder_goes_on(Binder *binder) {
    enum { STEPS_PER_CHECK = 64 };
    Error error;
    if (++binder->step_count % STEPS_PER_CHECK == 0 && !binder_failed(binder) &&
        execution_check(binder->execution, &error) != STATUS_OK) {
        builder_fail(binder->builder, &error);
        binder->located = true;
    }
    return !binder_failed(binder);
}

static GHashTable *table_in_arena(Binder *binder, GHashFunc hash, GEqualFunc equal) {
    GHashTable *table = g_hash_table_new(hash, equal);
    arena_defer(binder->arena, (GDestroyNotify)g_hash_table_unref, table);
    return table;
}

static guint hash_node(const void *node) { return (guint)(((const SqlNode *)node)->hash >> 32); }
static gboolean nodes_equal(const void *a, const void *b) { return sql_node_equal(a, b); }

GHashTable *binder_name_table(Binder *binder) { return table_in_arena(binder, g_str_hash, g_str_equal); }
GHashTable *binder_node_table(Binder *binder) { return table_in_arena(binder, hash_node, nodes_equal); }

const Expr *binder_zone(Binder *binder) {
    return expr_string(binder->builder, zone_name(binder->session.zone));
}

Status bind_query(const Table *syntax, const Session *session, TableOpener tables, Builder *builder,
                  Execution *execution, SqlRelation *out, Error *error) {
    Binder binder = {builder, builder->arena, execution, *session, tables};
    *out = bind_table(&binder, syntax);
    TRY(builder_check(builder, error));
    /* Charts count on Druid's order for a timeseries, though SQL promises none. */
    if (out->is_timeseries && !out->in_order)
        out->plan =
            plan_sort(builder, out->plan, (SortPlan){&(SortKey){out->identity.items[0]}, 1, 0, NO_LIMIT});
    out->plan = plan_project(builder, out->plan, plan_columns(builder, out->plan, out->count));
    return builder_check(builder, error);
}
