#include "common/sql/syntax/syntax.h"

#include "common/base/hash.h"

/* In Druid's form, which clients look for to point at the place. */
void position_locate(Text source, Position position, Error *error) {
    size_t line = 1, column = 1;
    for (size_t i = 0; i < position; i++) {
        bool ends_line = source.data[i] == '\n' || (source.data[i] == '\r' && source.data[i + 1] != '\n');
        line += ends_line;
        column = ends_line ? 1 : column + ((source.data[i] & 0xc0) != 0x80);
    }
    Error bare = *error;
    error_format(error, bare.status, "%.900s (line [%zu], column [%zu])", bare.message, line, column);
    error_hint(error, "%s", bare.hint);
}

static void take_in(SqlNode *node, const SqlNode *part) {
    node->depth = MAX(node->depth, part->depth + 1);
    node->hash = hash_word(node->hash, part->hash);
}

const SqlNode *sql_node_new(Arena *arena, SqlNode node) {
    node.depth = 1;
    if (node.kind == NODE_LITERAL && !node.value.is_null)
        node.hash = type_is_text(node.value.type) ? hash_text(node.value.as_text)
                                                  : hash_word(0, load_u64(&node.value.as_long));
    else
        node.hash = node.name ? hash_text(text_of(node.name)) : node.type;
    for (size_t i = 0; i < node.args.count; i++)
        take_in(&node, node.args.items[i]);
    if (node.filter)
        take_in(&node, node.filter);
    for (size_t i = 0; node.over && i < node.over->keys.count; i++)
        take_in(&node, node.over->keys.items[i]);
    if (node.over || node.query)
        node.hash = hash_word(node.hash, node.position);
    return arena_copy(arena, &node, sizeof node);
}

bool sql_node_equal(const SqlNode *a, const SqlNode *b) {
    if (a == b || !a || !b)
        return a == b;
    if (a->hash != b->hash || a->kind != b->kind || a->type != b->type || a->distinct != b->distinct ||
        a->args.count != b->args.count || g_strcmp0(a->name, b->name) != 0 || a->over != b->over ||
        a->query != b->query)
        return false;
    if ((a->table && b->table && !g_str_equal(a->table, b->table)) ||
        (a->ordinal && b->ordinal && a->ordinal != b->ordinal))
        return false;
    for (size_t i = 0; i < a->args.count; i++)
        if (!sql_node_equal(a->args.items[i], b->args.items[i]))
            return false;
    return a->kind == NODE_LITERAL ? value_compare(a->value, b->value) == 0
                                   : sql_node_equal(a->filter, b->filter);
}
