#include "overlord/source/glob.h"

Status glob_compile(const char *pattern, Arena *arena, const GRegex **out, Error *error) {
    g_autoptr(GString) regex = g_string_new("(?:");
    bool in_set = false;
    int depth = 0;
    for (const char *at = pattern; *at; at++) {
        if (in_set) {
            in_set = *at != ']';
            g_string_append_c(regex, *at == '!' && at[-1] == '[' ? '^' : *at);
        } else if (*at == '*' || *at == '?') {
            bool crosses = at[0] == '*' && at[1] == '*';
            g_string_append(regex, crosses ? ".*" : *at == '*' ? "[^/]*" : "[^/]");
            at += crosses;
        } else if (*at == '[' || *at == '{' || (depth && (*at == ',' || *at == '}'))) {
            in_set = *at == '[';
            depth += (*at == '{') - (*at == '}');
            g_string_append(regex, in_set ? "[" : *at == '{' ? "(?:" : *at == ',' ? "|" : ")");
        } else {
            at += *at == '\\' && at[1];
            if (g_ascii_ispunct(*at))
                g_string_append_c(regex, '\\');
            g_string_append_c(regex, *at);
        }
    }
    g_string_append(regex, ")\\z");
    GRegex *glob = g_regex_new(regex->str, G_REGEX_ANCHORED | G_REGEX_DOTALL, 0, NULL);
    if (!glob)
        return error_set(error, STATUS_INVALID, "\"%.200s\" is not a valid glob", pattern);
    arena_defer(arena, (GDestroyNotify)g_regex_unref, glob);
    *out = glob;
    return STATUS_OK;
}
