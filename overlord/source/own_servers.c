#include "overlord/source/own_servers.h"

#include "common/base/time/timestamp.h"
#include "common/base/wakeup.h"

enum { REDIS_PORT = 6379, ROLL_CALL_LIMIT_MS = 30000 };

const char *own_servers_known_to(Member *member, const char *redis_url, Arena *arena) {
    if (!member_has_heard_all(member))
        return NULL;
    g_autoptr(GString) servers = g_string_new(NULL);
    Peers peers = member_peers(member, NULL, arena);
    for (size_t i = 0; i < peers.count; i++)
        g_string_append_printf(servers, " %s %s", peers.items[i].url, peers.items[i].endpoint);
    g_autoptr(GUri) redis = g_uri_parse(redis_url, G_URI_FLAGS_HAS_PASSWORD, NULL);
    if (g_str_equal(g_uri_get_scheme(redis), "redis")) {
        int port = g_uri_get_port(redis) > 0 ? g_uri_get_port(redis) : REDIS_PORT;
        g_autofree char *url =
            g_uri_join(G_URI_FLAGS_NONE, "redis", NULL, g_uri_get_host(redis), port, "", NULL, NULL);
        g_string_append_printf(servers, " %s", url);
    }
    return arena_string(arena, text_of(servers->str));
}

static void wake(void *wakeup, const Event *event G_GNUC_UNUSED) { wakeup_raise(wakeup); }

Status own_servers_find(Access access, Catalog *catalog, Arena *arena, const char **out, Error *error) {
    if ((*out = access.own_servers))
        return STATUS_OK;
    Wakeup heard = {0};
    g_autoptr(Member) listener = member_start(catalog, &(MemberOptions){.context = &heard, .on_event = wake});
    for (int64_t end_ms = monotonic_ms() + ROLL_CALL_LIMIT_MS; monotonic_ms() < end_ms;) {
        uint64_t seen = wakeup_count(&heard);
        if ((*out = own_servers_known_to(listener, access.redis, arena)))
            return STATUS_OK;
        wakeup_wait(&heard, seen, end_ms - monotonic_ms());
    }
    return error_set(error, STATUS_UNAVAILABLE,
                     "cannot check the S3 endpoint, as Redis does not tell which nodes the cluster has");
}
