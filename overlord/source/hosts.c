#include "overlord/source/hosts.h"

#include <netdb.h>

Status host_check(Access access, GUri *url, Error *error) {
    const char *scheme = g_uri_get_scheme(url), *name = g_uri_get_host(url);
    if (!name || (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0) ||
        name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.:")])
        return error_set(error, STATUS_INVALID, "expected an http or https URL");
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *host = strchr(lower, ':') ? g_strdup_printf("[%s]", lower) : g_strdup(lower);
    int port = g_uri_get_port(url) >= 0 ? g_uri_get_port(url) : strcmp(scheme, "http") == 0 ? 80 : 443;
    g_autofree char *with_port = g_strdup_printf("%s:%d", host, port);
    g_autofree char *list = g_ascii_strdown(access.hosts ? access.hosts : "", -1);
    g_auto(GStrv) patterns = g_strsplit_set(list, ", ", -1);
    for (char **pattern = patterns; *pattern; pattern++)
        if (**pattern &&
            (g_pattern_match_simple(*pattern, host) || g_pattern_match_simple(*pattern, with_port)))
            return STATUS_OK;
    error_format(error, STATUS_INVALID, "%.300s is not a host that tasks may read from", with_port);
    return error_hint(error, "Start the overlord with --allow-hosts HOST[:PORT],...");
}

static bool is_link_local(const struct sockaddr *address) {
    const uint8_t *v4 = (const uint8_t *)&((const struct sockaddr_in *)address)->sin_addr;
    if (address->sa_family == AF_INET6) {
        const struct in6_addr *v6 = &((const struct sockaddr_in6 *)address)->sin6_addr;
        if (!IN6_IS_ADDR_V4MAPPED(v6))
            return IN6_IS_ADDR_LINKLOCAL(v6);
        v4 = v6->s6_addr + 12;
    }
    return v4[0] == 169 && v4[1] == 254;
}

Status endpoint_check(const char *url, Error *error) {
    g_autoptr(GUri) parsed = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
    /* Without hints, glibc leaves out the address families that this machine has no address in. */
    const struct addrinfo every_family = {.ai_family = AF_UNSPEC};
    struct addrinfo *addresses;
    if (!parsed || !g_uri_get_host(parsed) ||
        getaddrinfo(g_uri_get_host(parsed), NULL, &every_family, &addresses) != 0)
        return STATUS_OK; /* the first request says what is wrong with it */
    bool refused = false;
    for (const struct addrinfo *each = addresses; each; each = each->ai_next)
        refused |= is_link_local(each->ai_addr);
    freeaddrinfo(addresses);
    return refused ? error_set(error, STATUS_INVALID, "the S3 endpoint %.200s has a link-local address",
                               g_uri_get_host(parsed))
                   : STATUS_OK;
}
