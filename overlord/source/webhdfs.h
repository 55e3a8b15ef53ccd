/* webhdfs.h: files in HDFS, through its REST API.
 *
 * webhdfs:// and swebhdfs:// name the API's own port. hdfs:// usually names the RPC port, so with no port, or
 * with 8020 or 9000, it stands for the API's default port 9870. A user before the host is sent as user.name.
 */
#pragma once

#include "overlord/source/source.h"

bool webhdfs_is_url(const char *path);

/* Fails unless the name node is an allowed host. */
MUST_USE Status webhdfs_check(Access access, const char *url, Error *error);

/* Adds the files that `url`, which may have wildcards, names, or that lie below what it names. */
MUST_USE Status webhdfs_list_pattern(const char *url, Listing *listing, Error *error);
