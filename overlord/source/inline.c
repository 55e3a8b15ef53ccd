/* The inline source: data in the spec itself. */
#include "overlord/source/source.h"

static Status parse_inline(SpecParser *parser G_GNUC_UNUSED, const Field *source, const void **options,
                           Error *error) {
    const char *data;
    TRY(field_required_string(source, "data", &data, error));
    *options = data;
    return STATUS_OK;
}

static Status open_inline(const Input *input, const char *scratch_folder G_GNUC_UNUSED, Arena *arena,
                          InputFile **out, Error *error G_GNUC_UNUSED) {
    *out = input_file_of_bytes(arena, input->name, (Bytes){input->locator, input->size_bytes});
    return STATUS_OK;
}

static Status list_inline(const void *data, Listing *listing, Error *error) {
    Input input = {.name = "inline data", .size_bytes = strlen(data), .open = open_inline, .locator = data};
    return listing_add(listing, input, NULL, error);
}

const SourceType inline_source = {"inline", (const Key[]){{"type"}, {"data"}, {0}}, parse_inline,
                                  list_inline};
