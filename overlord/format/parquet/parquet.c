/* Parquet input. From the file down: footer.h, splits.h, span.h, leaf_reader.h, pages.h, values.h. */
#include "overlord/format/parquet/splits.h"

typedef struct {
    bool binary_as_string;
} Options;

static Status parse_parquet(SpecParser *parser, const Field *format, const void **out, Error *error) {
    Options *options = arena_new(parser->arena, Options);
    *out = options;
    return field_optional_bool(format, "binaryAsString", &options->binary_as_string, error);
}

/* Only what is named as a checksum or a description is passed over. Any other file may hold rows. */
static Status recognise_parquet(InputFile *file, bool *recognised, Error *error) {
    *recognised = !g_regex_match_simple("\\.(crc|md5|sha\\d*|txt|md|html|pdf|log|ya?ml|sql|avsc)$|"
                                        "(^|[/_.-])(readme|license|manifest|metadata|schema)(\\.json)?$",
                                        file->name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    return *recognised ? STATUS_OK : file_has_parquet_mark(file, recognised, error);
}

static Status open_parquet(const void *context, InputFile *file, const ReadRequest *request, Arena *arena,
                           void **reader, Error *error) {
    const Options *options = context;
    Footer *footer = arena_new(arena, Footer);
    if (footer_read(file, request, options->binary_as_string, arena, footer, error) != STATUS_OK)
        return error_prefix(error, "%.400s", file->name);
    *reader = splitter_new(file, footer, request, arena);
    return STATUS_OK;
}

static const Key keys[] = {{"type"}, {"flattenSpec"}, {"binaryAsString"}, {0}};

const FormatType parquet_format = {"parquet",    keys,          parse_parquet, recognise_parquet,
                                   open_parquet, splitter_next, splitter_read};
