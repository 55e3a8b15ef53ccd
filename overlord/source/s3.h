/* s3.h: objects on S3, or on a server that speaks its API. */
#pragma once

#include "overlord/source/source.h"

/* Whether `path` starts with s3://, s3a:// or s3n://. */
bool s3_is_url(const char *path);

/* Fails, without showing it, for a URL that has keys in it or no bucket. */
MUST_USE Status s3_check(const char *url, Error *error);

/* Adds, with the overlord's own keys, the objects that a Hadoop path names, or that lie below what it names.
 */
MUST_USE Status s3_list_pattern(const char *url, Listing *listing, Error *error);
