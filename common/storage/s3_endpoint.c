#include "common/storage/s3_endpoint.h"

static char *aws_endpoint(const char *region) {
    return g_strdup_printf("https://s3.%s.amazonaws.com%s", region,
                           g_str_has_prefix(region, "cn-") ? ".cn" : "");
}

char *s3_endpoint_for(const S3Options *options, const char *region) {
    g_autofree char *usual = aws_endpoint(options->region ? options->region : S3_DEFAULT_REGION);
    return !options->endpoint || g_str_equal(options->endpoint, usual) ? aws_endpoint(region)
                                                                       : g_strdup(options->endpoint);
}
