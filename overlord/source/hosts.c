#include "overlord/source/hosts.h"

#include "common/storage/fence.h"

/* 10.0.* stands for a network, and not for a name such as 10.0.example.com, which anyone can have. */
static bool is_network(const char *pattern) {
    return g_ascii_isdigit(*pattern) && !pattern[strspn(pattern, G_CSET_DIGITS ".*?:")];
}

/* A name is checked when it is looked up. */
static Status check_address(const char *name, const char *bracketed, Error *error) {
    g_autofree char *url = g_strconcat("http://", bracketed, NULL);
    return g_hostname_is_ip_address(name) ? fence_check_url("", url, error) : STATUS_OK;
}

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
        if (**pattern && (!is_network(*pattern) || g_hostname_is_ip_address(name)) &&
            (g_pattern_match_simple(*pattern, host) || g_pattern_match_simple(*pattern, with_port)))
            return check_address(name, host, error);
    error_format(error, STATUS_INVALID, "%.300s is not a host that tasks may read from", with_port);
    return error_hint(error, "Start the overlord with --allow-hosts HOST[:PORT],...");
}
