/* request.h: reads the flags, numbers, intervals and bodies of the coordinator's requests. */
#pragma once

#include "common/base/time/interval.h"
#include "common/node/http/http.h"

static inline bool wants(const HttpRequest *request, const char *flag) {
    return http_argument(request, flag);
}

/* An interval in a URL, where `_` may stand for the slash. Leaves *out as it is if `text` is NULL. */
MUST_USE Status parse_url_interval(const char *text, Interval *out, Error *error);

/* These leave *out as it is if the request has no such argument. A count is above 0. */
MUST_USE Status count_argument(const HttpRequest *request, const char *name, int64_t *out, Error *error);
MUST_USE Status number_argument(const HttpRequest *request, const char *name, int64_t most, int64_t *out,
                                Error *error);

/* A JSON object with none but `keys`, which ends with NULL. No body is an empty object. */
MUST_USE Status optional_body(const HttpRequest *request, const char *const *keys, json_t **out,
                              Error *error);
