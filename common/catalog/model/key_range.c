#include "common/catalog/model/key_range.h"

#include "common/base/json.h"

/* A longer string would weigh on the catalog. Its segment has no range, and is always fetched. */
enum { LONGEST_BOUND_BYTES = 256 };

static json_t *bound_to_json(Value value) {
    if (value.type == TYPE_LONG)
        return json_integer(value.as_long);
    bool fits = value.as_text.size <= LONGEST_BOUND_BYTES &&
                (!value.as_text.size || !memchr(value.as_text.data, '\0', value.as_text.size));
    return fits ? json_of_text(value.as_text) : NULL;
}

static int compare_bounds(const json_t *a, const json_t *b) {
    if (json_is_string(a) && json_is_string(b))
        return strcmp(json_string_value(a), json_string_value(b));
    return (json_integer_value(a) > json_integer_value(b)) - (json_integer_value(a) < json_integer_value(b));
}

void key_range_set(json_t *spec, Value min, Value max) {
    json_object_set_new(spec, KEY_RANGE, json_pack("[o, o]", bound_to_json(min), bound_to_json(max)));
}

bool may_share_keys(const json_t *a, const json_t *b) {
    const json_t *first = json_object_get(a, KEY_RANGE), *second = json_object_get(b, KEY_RANGE);
    if (json_equal(json_object_get(a, "numBuckets"), json_object_get(b, "numBuckets")) &&
        json_array_size(json_object_get(a, "partitionDimensions")) &&
        json_equal(json_object_get(a, "partitionDimensions"), json_object_get(b, "partitionDimensions")) &&
        !json_equal(json_object_get(a, "bucketId"), json_object_get(b, "bucketId")))
        return false;
    return !first || !second ||
           (compare_bounds(json_array_get(first, 0), json_array_get(second, 1)) <= 0 &&
            compare_bounds(json_array_get(second, 0), json_array_get(first, 1)) <= 0);
}
