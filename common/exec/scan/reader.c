#include "common/exec/scan/reader.h"

#include "common/expr/functions/bucket.h"
#include "common/vector/list.h"

/* Larger ones may be compressed, which makes scattered lookups dear. */
enum { SMALL_DICTIONARY_SIZE = 1024 };

SegmentReader segment_reader_new(Arena *home, const ScanPlan *scan) {
    return (SegmentReader){scan, home, .sources = arena_zeroed(home, Source, scan->read_count)};
}

void segment_reader_enter(SegmentReader *reader, const Segment *segment, uint32_t label, Arena *arena) {
    reader->segment = segment;
    reader->segment_arena = arena;
    reader->visit++;
    reader->time = segment_time(segment);
    reader->time_reader = column_reader_new(arena, reader->time);
    reader->first_position = row_position(label, 0);
}

void segment_reader_prefetch(const SegmentReader *reader, const Segment *const *segments, size_t count) {
    size_t places[8], place_count = 0;
    for (size_t i = 0; i < reader->scan->read_count && place_count < G_N_ELEMENTS(places); i++)
        if (reader->sources[i].visit == reader->visit && reader->sources[i].column)
            places[place_count++] = reader->sources[i].place;
    segments_prefetch(segments, count, places, place_count);
}

static bool has_unexpected_lists(const Read *read, const Column *column) {
    return read->kind == READ_STORED && column_schema(column)->multi_value && !read->column.multi_value &&
           !type_is_nested(read->column.type);
}

/* Strings that are all null have no say in the table's type, which they may have no cast to. */
static bool is_blank_for(const Read *read, const Column *column) {
    const SchemaColumn *stored = column_schema(column);
    return stored->type == TYPE_STRING && read->column.type != TYPE_STRING && !stored->multi_value &&
           column_dictionary(column)->size <= NULL_ID + 1;
}

Source *segment_reader_source(SegmentReader *reader, size_t index) {
    Source *source = &reader->sources[index];
    if (source->visit == reader->visit)
        return source;
    const Read *read = &reader->scan->reads[index];
    const Column *whole = read_is_of_column(read)
                              ? segment_column_near(reader->segment, read->column.name, &source->place)
                              : NULL;
    if (whole && read->kind == READ_STORED && is_blank_for(read, whole))
        whole = NULL;
    PathSource found = {whole};
    if (whole && read->kind == READ_PATH)
        found = column_path_source(whole, read->path, read->view, read->column.type);
    if (found.column && has_unexpected_lists(read, found.column)) {
        reader->misfit = read->column.name;
        found.column = NULL;
    }
    source->visit = reader->visit;
    source->column = found.column;
    source->memo = NULL;
    if (!source->column)
        return source;
    source->reader = source->column == reader->time
                         ? reader->time_reader
                         : column_reader_new(reader->segment_arena, source->column);
    source->conversion = conversion_for(read, whole, found, &source->conversions, reader->home);
    return source;
}

bool segment_reader_has_keys(SegmentReader *reader, size_t read) {
    const Source *source = segment_reader_source(reader, read);
    return source->column && !source->conversion;
}

Status segment_reader_check(const SegmentReader *reader, Error *error) {
    if (!reader->misfit)
        return STATUS_OK;
    return error_set(error, STATUS_CORRUPT,
                     "a segment has several values a row in \"%.200s\", which the catalog does not say",
                     reader->misfit);
}

static Vector read_positions(const SegmentReader *reader, size_t page, Rows rows, Arena *arena) {
    Vector positions = vector_new(arena, TYPE_LONG, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        positions.longs[i] = reader->first_position + (int64_t)(page * PAGE_ROWS + rows_at(rows, i));
    return positions;
}

static Vector read_buckets(const SegmentReader *reader, const Granularity *granularity, size_t page,
                           Rows rows, Arena *arena) {
    Vector times, starts = vector_new(arena, TYPE_LONG, rows.count);
    column_read(reader->time_reader, page, rows, arena, &times);
    bucket_starts(granularity, times.longs, rows.count, starts.longs);
    return starts;
}

Status segment_reader_read(SegmentReader *reader, size_t read, size_t page, Rows rows, Arena *arena,
                           Vector *out, Error *error) {
    const Read *wanted = &reader->scan->reads[read];
    Source *source = segment_reader_source(reader, read);
    if (wanted->kind == READ_POSITION) {
        *out = read_positions(reader, page, rows, arena);
    } else if (wanted->kind == READ_BUCKET) {
        *out = read_buckets(reader, &wanted->granularity, page, rows, arena);
    } else if (!source->column) {
        *out = vector_constant(arena, value_null(wanted->column.type));
        if (wanted->view == VIEW_ELEMENTS)
            *out = list_new(arena, arena_zeroed(arena, uint32_t, rows.count + 1),
                            vector_new(arena, out->type, 0));
    } else {
        column_read(source->reader, page, rows, arena, out);
        bool is_large = out->shape == SHAPE_CODED && out->dictionary->size > SMALL_DICTIONARY_SIZE;
        unsigned lookup_cost = is_large ? column_lookup_cost(source->column) : 0;
        if (lookup_cost) {
            if (!source->memo)
                source->memo = memos_add(&source->memos, reader->home, out->dictionary, lookup_cost);
            out->dictionary = source->memo;
        }
        if (source->conversion)
            return conversion_apply(source->conversion, out, rows.count, arena, error);
    }
    return STATUS_OK;
}
