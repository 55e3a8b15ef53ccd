#include "common/node/auth/web_pages.h"

#include "common/node/http/http_server.h"

/* No public DNS answers for these. By the last, a container of Docker Desktop calls its host. */
#define LOCAL_NAMES "*.localhost,host.docker.internal"

static bool comes_from_other_site(const HttpRequest *request) {
    const char *site = http_header(request, "Sec-Fetch-Site"), *origin = http_header(request, "Origin");
    if (site)
        return !g_str_equal(site, "same-origin") && !g_str_equal(site, "none");
    const char *host = origin ? strstr(origin, "://") : NULL;
    return origin && (!host || g_strcmp0(host + 3, http_header(request, "Host")) != 0);
}

Status web_check_origin(const HttpRequest *request, Error *error) {
    const char *method = request->method;
    if (g_str_equal(method, "GET") || g_str_equal(method, "HEAD") || !comes_from_other_site(request))
        return STATUS_OK;
    return error_set(error, STATUS_FORBIDDEN, "a web page of another site may not send a %s here", method);
}

Status web_check_host(const Settings *settings, const char *host, Error *error) {
    if (!host || *host == '[') /* a browser always sends one, and only IPv6 addresses have brackets */
        return STATUS_OK;
    g_autofree char *name = g_ascii_strdown(host, (gssize)strcspn(host, ":"));
    if (!strchr(name, '.') ||
        g_hostname_is_ip_address(name)) /* nobody outside can own a name without a dot */
        return STATUS_OK;
    g_autofree char *known =
        g_strjoin(",", LOCAL_NAMES, g_get_host_name(), settings->advertise, settings->server_names, NULL);
    g_autofree char *lower = g_ascii_strdown(known, -1);
    g_auto(GStrv) patterns = g_strsplit_set(lower, ", ", -1);
    for (char **pattern = patterns; *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, name))
            return STATUS_OK;
    error_format(error, STATUS_FORBIDDEN, "this node does not answer to the name \"%.255s\"", name);
    return error_hint(error, "Call it by its address, or add the name to --server-names.");
}
