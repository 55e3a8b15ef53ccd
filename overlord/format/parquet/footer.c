#include "overlord/format/parquet/footer.h"

#include <inttypes.h>

#include "overlord/format/parquet/codec.h"
#include "overlord/format/parquet/damage.h"
#include "overlord/input/expansion.h"

/* Most footers come whole with the first read, which on S3 saves a request. */
enum { MARK_BYTES = 4, TRAILER_BYTES = 8, FIRST_READ_BYTES = 64 << 10 };

#define MAX_ROWS (INT64_C(1) << 48)

static bool is_plain_mark(const uint8_t *at) { return memcmp(at, "PAR1", MARK_BYTES) == 0; }
static bool is_encrypted_mark(const uint8_t *at) { return memcmp(at, "PARE", MARK_BYTES) == 0; }

Status file_has_parquet_mark(InputFile *file, bool *marked, Error *error) {
    *marked = false;
    for (size_t at_end = 0; at_end < 2 && !*marked && file->size_bytes >= MARK_BYTES; at_end++) {
        uint8_t mark[MARK_BYTES];
        TRY(file->read(file, at_end * (file->size_bytes - MARK_BYTES), MARK_BYTES, mark, error));
        *marked = is_plain_mark(mark) || is_encrypted_mark(mark);
    }
    return STATUS_OK;
}

static Status refuse_encrypted(Error *error) {
    return error_set(error, STATUS_UNSUPPORTED, "Henge does not support encrypted Parquet");
}

static Status refuse_unmarked(InputFile *file, Error *error) {
    bool marked;
    TRY(file_has_parquet_mark(file, &marked, error));
    if (marked) {
        error_format(error, STATUS_CORRUPT, "the Parquet file has no footer");
        return error_hint(error, "It was cut short, or is still being written.");
    }
    error_format(error, STATUS_INVALID, "it is not a Parquet file: it neither starts nor ends with PAR1");
    return error_hint(error, "Check inputFormat.type. Parquet inside gzip or zip must be unpacked first.");
}

static Status fetch_footer(InputFile *file, size_t limit_bytes, Arena *arena, Bytes *out, Error *error) {
    if (file->size_bytes < MARK_BYTES + TRAILER_BYTES)
        return refuse_unmarked(file, error);
    size_t tail_bytes = MIN(file->size_bytes, FIRST_READ_BYTES);
    uint8_t *tail = arena_alloc(arena, tail_bytes);
    TRY(file->read(file, file->size_bytes - tail_bytes, tail_bytes, tail, error));
    const uint8_t *mark = tail + tail_bytes - MARK_BYTES;
    if (!is_plain_mark(mark))
        return is_encrypted_mark(mark) ? refuse_encrypted(error) : refuse_unmarked(file, error);
    size_t held = tail_bytes - TRAILER_BYTES, size = load_u32(tail + held);
    if (size > file->size_bytes - MARK_BYTES - TRAILER_BYTES)
        return error_damaged(error, "its footer claims to be larger than the file");
    if (size <= held) {
        *out = (Bytes){tail + held - size, size};
        return STATUS_OK;
    }
    if (size > limit_bytes) {
        error_format(error, STATUS_LIMIT, "its footer of %zu bytes does not fit the memory setting", size);
        return error_hint(error, "Raise the overlord's memory, or write the file with fewer row groups.");
    }
    uint8_t *whole = arena_alloc(arena, size);
    memcpy(whole + size - held, tail, held);
    *out = (Bytes){whole, size};
    return file->read(file, file->size_bytes - TRAILER_BYTES - size, size - held, whole, error);
}

static Status parse_strip(const ThriftStruct *column, const Leaf *leaf, int64_t data_end, RowGroup *group,
                          Strip *out, Error *error) {
    enum { OTHER_FILE = 1, DETAILS = 3, ENCRYPTION = 8 };
    enum { TYPE = 1, CODEC = 4, ENTRY_COUNT, EXPANDED_SIZE, SIZE, DATA_OFFSET = 9, DICTIONARY_OFFSET = 11 };
    if (thrift_has(column, ENCRYPTION))
        return refuse_encrypted(error);
    if (thrift_text(column, OTHER_FILE).size)
        return error_set(error, STATUS_UNSUPPORTED, "Henge does not follow a summary to other Parquet files");
    ThriftStruct details = thrift_child(column, DETAILS);
    if (thrift_int(&details, TYPE, -1) != leaf->stored)
        return error_damaged(error, "a row group and the schema give the column different types");
    int64_t offset = thrift_int(&details, DATA_OFFSET, 0), size = thrift_int(&details, SIZE, -1);
    int64_t dictionary = thrift_int(&details, DICTIONARY_OFFSET, 0); /* some writers put 0 for none */
    if (dictionary > 0 && dictionary < offset)
        offset = dictionary;
    if (offset < MARK_BYTES || offset > data_end || size < 0 || size > data_end - offset)
        return error_damaged(error, "its footer places the column outside the file");
    *out = (Strip){(uint64_t)offset, (uint64_t)size, thrift_int(&details, ENTRY_COUNT, -1),
                   thrift_int(&details, CODEC, -1)};
    if (leaf->max_repetition ? out->entry_count < group->row_count : out->entry_count != group->row_count)
        return error_damaged(error, "a row group of %" PRId64 " rows has %" PRId64 " values",
                             group->row_count, out->entry_count);
    int64_t expanded = thrift_int(&details, EXPANDED_SIZE, 0);
    out->expanded_bytes = (uint64_t)MAX(size, MIN(expanded, INT64_MAX / INPUT_MAX_COLUMNS));
    group->size_bytes += out->size_bytes;
    group->expanded_bytes += out->expanded_bytes;
    return codec_check(out->codec, error);
}

static Status parse_group(const ThriftStruct *thrift, int64_t data_end, Arena *arena, Footer *footer,
                          Error *error) {
    enum { COLUMNS = 1, ROW_COUNT = 3 };
    const FileSchema *schema = &footer->schema;
    RowGroup group = {footer->row_count, thrift_int(thrift, ROW_COUNT, -1)};
    if (group.row_count == 0)
        return STATUS_OK;
    if (group.row_count < 0 || group.row_count > MAX_ROWS - footer->row_count)
        return error_damaged(error, "a row group has an impossible number of rows");
    Cursor columns;
    if (thrift_list(thrift, COLUMNS, &columns) != schema->file_leaf_count || schema->leaf_count == 0)
        return error_damaged(error, "a row group does not have the schema's columns");
    group.strips = arena_array(arena, Strip, schema->leaf_count);
    for (size_t position = 0, i = 0; i < schema->leaf_count; position++) {
        const Leaf *leaf = &schema->leaves[i];
        ThriftStruct column = thrift_struct(&columns);
        if (position == leaf->position &&
            parse_strip(&column, leaf, data_end, &group, &group.strips[i++], error) != STATUS_OK)
            return error_prefix(error, "column \"%.100s\"", leaf->field);
    }
    arena_append(arena, footer->groups, footer->group_count, group);
    footer->row_count += group.row_count;
    return STATUS_OK;
}

/* Runs let a few bytes stand for billions of values, so each of a group's longest column counts as a byte.
 * Counting all columns would refuse wide tables that are mostly null. */
static Status check_sizes(InputFile *file, const Footer *footer, Error *error) {
    uint64_t size_bytes = 0, expanded_bytes = 0;
    for (const RowGroup *group = footer->groups; group && group < footer->groups + footer->group_count;
         group++) {
        if ((size_bytes += group->size_bytes) > file->size_bytes)
            return error_damaged(error, "its columns overlap");
        uint64_t most = group->expanded_bytes;
        for (size_t i = 0; i < footer->schema.leaf_count; i++)
            most = MAX(most, (uint64_t)group->strips[i].entry_count);
        TRY(expansion_check(file->size_bytes, expanded_bytes += most, error));
    }
    file->expanded_bytes = expanded_bytes;
    return STATUS_OK;
}

Status footer_read(InputFile *file, const ReadRequest *request, bool binary_as_string, Arena *arena,
                   Footer *out, Error *error) {
    enum { VERSION = 1, SCHEMA, ROW_COUNT, GROUPS };
    g_auto(Arena) scratch = {.budget = request->budget};
    Bytes bytes = {0};
    TRY(fetch_footer(file, request->memory_bytes / 2, &scratch, &bytes, error));
    Cursor cursor = cursor_of(bytes), items;
    ThriftStruct root = thrift_struct(&cursor);
    if (!thrift_has(&root, SCHEMA) || !thrift_has(&root, ROW_COUNT) || !thrift_has(&root, GROUPS))
        return error_damaged(error, "its footer cannot be read");
    int64_t version = thrift_int(&root, VERSION, 0);
    if (version > 2)
        return error_set(error, STATUS_UNSUPPORTED, "Henge does not know Parquet's version %" PRId64,
                         version);
    *out = (Footer){0};
    size_t count = thrift_list(&root, SCHEMA, &items);
    TRY(file_schema_parse(items, count, request, binary_as_string, arena, &out->schema, error));
    int64_t data_end = (int64_t)(file->size_bytes - TRAILER_BYTES - bytes.size);
    for (count = thrift_list(&root, GROUPS, &items); count > 0; count--) {
        ThriftStruct group = thrift_struct(&items);
        TRY(parse_group(&group, data_end, arena, out, error));
    }
    int64_t claimed = thrift_int(&root, ROW_COUNT, -1);
    if (claimed != out->row_count && claimed != 0) /* early Rust writers left it at 0 */
        return error_damaged(error, "it claims %" PRId64 " rows, but its row groups have %" PRId64, claimed,
                             out->row_count);
    return check_sizes(file, out, error);
}
