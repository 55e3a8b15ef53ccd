/* own_servers.h: lists the cluster's nodes and its Redis, for common/storage/fence.h. */
#pragma once

#include "common/catalog/cluster/member.h"
#include "overlord/parsing/keys.h"

/* NULL until `member` has heard from every node, which takes a second after it starts or reconnects. */
const char *own_servers_known_to(Member *member, const char *redis_url, Arena *arena);

/* Access.own_servers, or if that is NULL, the outcome of a roll call. */
MUST_USE Status own_servers_find(Access access, Catalog *catalog, Arena *arena, const char **out,
                                 Error *error);
