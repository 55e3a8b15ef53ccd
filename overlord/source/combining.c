/* The combining source: several sources, one after the other. */
#include "overlord/source/source.h"

typedef struct {
    InputSource *delegates;
    size_t count;
} Combining;

static Status parse_combining(SpecParser *parser, const Field *source, const void **options, Error *error) {
    Combining *combining = arena_new(parser->arena, Combining);
    Field list = field_child(source, "delegates");
    TRY(field_as_array(&list, &combining->count, error));
    if (combining->count == 0)
        return field_mismatch(&list, "at least one input source", error);
    combining->delegates = arena_array(parser->arena, InputSource, combining->count);
    for (size_t i = 0; i < combining->count; i++) {
        Field item = field_item(&list, i);
        TRY(source_parse(parser, &item, &combining->delegates[i], error));
    }
    *options = combining;
    return STATUS_OK;
}

static Status list_combining(const void *options, Listing *listing, Error *error) {
    const Combining *combining = options;
    for (size_t i = 0; i < combining->count; i++)
        TRY(combining->delegates[i].type->list(combining->delegates[i].options, listing, error));
    return STATUS_OK;
}

const SourceType combining_source = {"combining", (const Key[]){{"type"}, {"delegates"}, {0}},
                                     parse_combining, list_combining};
