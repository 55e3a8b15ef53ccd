/* s3_endpoint.h: which server has the buckets of a region. */
#pragma once

#include "common/storage/store.h"

#define S3_DEFAULT_REGION "us-east-1"

/* The endpoint of `options`. If they have none, or AWS's for their own region, it is AWS's for `region`,
 * since the other would only redirect. Free it with g_free. */
char *s3_endpoint_for(const S3Options *options, const char *region);
