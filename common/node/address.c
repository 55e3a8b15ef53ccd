#include "common/node/address.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>

static Status check_passwords_are_hidden(const Settings *settings, Error *error) {
    if (settings->tls_certificate || settings->tls_key || settings->allow_plain_http)
        return STATUS_OK;
    error_format(error, STATUS_INVALID, "refusing to take passwords on %s, beyond loopback, without TLS",
                 settings->listen);
    return error_hint(error, "Set tls-certificate and tls-key. If only a private network or a proxy that "
                             "ends TLS can reach the node, pass --allow-plain-http.");
}

Status address_check(const Settings *settings, bool *loopback_only, Error *error) {
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, settings->listen, &v4)) {
        *loopback_only = ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    } else if (inet_pton(AF_INET6, settings->listen, &v6)) {
        *loopback_only = IN6_IS_ADDR_LOOPBACK(&v6);
    } else {
        error_format(error, STATUS_INVALID, "cannot listen on \"%s\", which is not an IP address",
                     settings->listen);
        return error_hint(error, "Give one such as 127.0.0.1 or 0.0.0.0, and the port with --port.");
    }
    if (*loopback_only)
        return STATUS_OK;
    if (settings->admin_password)
        return check_passwords_are_hidden(settings, error);
    if (settings->allow_unauthenticated)
        return STATUS_OK;
    error_format(error, STATUS_INVALID, "refusing to listen on %s, beyond loopback, without authentication",
                 settings->listen);
    return error_hint(error, "Set HENGE_ADMIN_PASSWORD on every node. If everyone who can connect may read "
                             "and change the data, pass --allow-unauthenticated.");
}

char *address_to_advertise(const char *listen) {
    bool any_version = g_str_equal(listen, "::");
    if (!any_version && !g_str_equal(listen, "0.0.0.0"))
        return g_strdup(listen);
    char host[NI_MAXHOST] = "127.0.0.1";
    struct ifaddrs *interfaces = NULL;
    getifaddrs(&interfaces);
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
        const struct sockaddr_in6 *address = (struct sockaddr_in6 *)each->ifa_addr;
        if (!address || (each->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) != IFF_RUNNING)
            continue;
        bool usable = address->sin6_family == AF_INET || (address->sin6_family == AF_INET6 && any_version &&
                                                          !IN6_IS_ADDR_LINKLOCAL(&address->sin6_addr));
        if (usable &&
            getnameinfo(each->ifa_addr, sizeof *address, host, sizeof host, NULL, 0, NI_NUMERICHOST) == 0)
            break;
    }
    freeifaddrs(interfaces);
    return g_strdup(host);
}

char *address_url(const Settings *settings, int port) {
    return g_uri_join(G_URI_FLAGS_NONE, settings->tls_key ? "https" : "http", NULL, settings->advertise, port,
                      "", NULL, NULL);
}
