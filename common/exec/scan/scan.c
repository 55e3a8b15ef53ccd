#include "common/exec/scan/scan.h"

#include <stdlib.h>

#include "common/exec/scan/page_filter.h"

/* Below this many rows, waking another thread costs more than it saves. */
enum { ROWS_PER_WORKER = 2 * PAGE_ROWS, BYTES_PER_ROW = 16 };
/* Below this many chosen rows in a time bucket, reading each row's time is cheaper than a batch a bucket. */
enum { ROWS_PER_CUT = 96 };
/* A worker takes tiny segments several at a time, so that their cache misses overlap. */
enum { TINY_SEGMENTS_AT_ONCE = 16 };

/* The pages of one slice that may hold visible rows. */
typedef struct {
    const Segment *segment;
    Intervals visible;
    uint32_t label;
    Interval span; /* of the visible rows */
    size_t first_page, page_count;
    bool is_tiny;      /* at most a batch of rows */
    size_t first_unit; /* units number the pages of all spans in the order of scanning */
} PageSpan;

typedef struct {
    Operator base;
    PageSpan *spans;
    size_t span_count, unit_count;
    atomic_size_t next_unit;
    Cutoff *cutoff;
    size_t cutoff_read;
    bool by_time;                     /* the cutoff is on time, so pages are scanned from its near end */
    bool by_position;                 /* and then on the position, both ascending */
    const SummaryNeed *summary_needs; /* NULL unless summaries will do */
} Scan;

typedef struct {
    Mask mask;
    uint16_t list[PAGE_ROWS + ROW_LIST_SLACK];
} ChosenRows;

typedef struct {
    size_t unit, end_unit;
    const PageSpan *span;
    Arena segment_arena;
    SegmentReader reader;
    PageFilter *filter;
    ChosenRows *room;

    uint32_t batch_rows; /* the most in the next batch */

    size_t page;
    Rows rows;          /* those of the page that are still to be sent */
    Interval *buckets;  /* for each READ_BUCKET, the latest */
    bool cuts;          /* batches end where a bucket does */
    uint32_t run_count; /* how many of `rows` come before the next cut, or 0 if that is not known yet */
    bool summarizes;    /* each such run is one batch of summaries */
    bool is_masked;     /* the filter has left out some rows of the page */
} ScanCursor;

static bool backward(const Scan *scan) { return scan->by_time && scan->cutoff->descending; }

static Interval page_times(const Segment *segment, size_t page) {
    if (segment_page_count(segment) == 1) /* which spares each of thousands of small ones two cache misses */
        return segment_data_interval(segment);
    KeyStatistics statistics = column_page_statistics(segment_time(segment), page);
    return (Interval){statistics.min, statistics.max + 1};
}

static PageSpan span_of(const SegmentSlice *slice) {
    Interval data = segment_data_interval(slice->segment);
    PageSpan span = {slice->segment, intervals_touching(slice->visible, data), slice->label};
    span.is_tiny = segment_row_count(slice->segment) <= BATCH_ROWS;
    if (span.visible.count == 0)
        return span;
    span.span = interval_intersect(
        data, (Interval){span.visible.items[0].start, span.visible.items[span.visible.count - 1].end});
    size_t end_page = span.page_count = segment_page_count(slice->segment);
    if (interval_covers(span.span, data))
        return span;
    while (span.first_page < end_page &&
           !interval_overlaps(page_times(slice->segment, span.first_page), span.span))
        span.first_page++;
    while (span.first_page < end_page &&
           !interval_overlaps(page_times(slice->segment, end_page - 1), span.span))
        end_page--;
    span.page_count = end_page - span.first_page;
    return span;
}

static int earlier_first(const void *left, const void *right) {
    const PageSpan *a = left, *b = right;
    if (a->span.start == b->span.start)
        return (a->label > b->label) - (a->label < b->label);
    return a->span.start > b->span.start ? 1 : -1;
}

static int later_first(const void *left, const void *right) {
    const PageSpan *a = left, *b = right;
    return (a->span.end < b->span.end) - (a->span.end > b->span.end);
}

static void scan_take_cutoff(Operator *self, CutoffKeys keys, Cutoff *cutoff) {
    Scan *scan = (Scan *)self;
    const Read *reads = self->plan->scan.reads, *read = &reads[keys.columns[0]];
    if (!read_is_of_column(read) || type_is_text(read->column.type))
        return;
    scan->cutoff = cutoff;
    scan->cutoff_read = keys.columns[0];
    scan->by_time = g_str_equal(read->column.name, TIME_COLUMN);
    scan->by_position = scan->by_time && keys.count > 1 && reads[keys.columns[1]].kind == READ_POSITION &&
                        !cutoff->descending && !cutoff->order[1].descending;
}

static void scan_take_summary_needs(Operator *self, const SummaryNeed *needs) {
    ((Scan *)self)->summary_needs = needs;
}

/* A row of long strings or of many columns counts as several. */
static size_t work_in_rows(const Plan *plan, const PageSpan *span) {
    size_t all_rows = segment_row_count(span->segment), rows = MIN(span->page_count * PAGE_ROWS, all_rows);
    size_t column_bytes = segment_size_bytes(span->segment) / segment_schema(span->segment).count;
    return MAX(rows, column_bytes * rows / all_rows * plan->scan.read_count / BYTES_PER_ROW) + BATCH_ROWS;
}

static Status scan_open(Operator *self, Error *error G_GNUC_UNUSED) {
    Scan *scan = (Scan *)self;
    qsort(scan->spans, scan->span_count, sizeof *scan->spans, backward(scan) ? later_first : earlier_first);
    size_t row_count = 0;
    for (PageSpan *span = scan->spans; span < scan->spans + scan->span_count; span++) {
        span->first_unit = scan->unit_count;
        scan->unit_count += span->page_count;
        row_count += work_in_rows(self->plan, span);
    }
    self->worker_count = CLAMP(row_count / ROWS_PER_WORKER, 1, self->execution->thread_count);
    return STATUS_OK;
}

static const PageSpan *span_at(const Scan *scan, size_t unit) {
    size_t low = 0;
    for (size_t high = scan->span_count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(scan->spans[middle].first_unit <= unit ? &low : &high) = middle;
    }
    return &scan->spans[low];
}

/* Whole segments while much is left, as each worker in a segment repeats what is done once for each
 * dictionary entry; then ever shorter runs, so that all workers end together. */
static const PageSpan *claim_pages(Scan *scan, ScanCursor *cursor) {
    for (size_t unit = scan->next_unit; unit < scan->unit_count;) {
        const PageSpan *span = span_at(scan, unit);
        size_t share = scan->by_time ? 1 : (scan->unit_count - unit) / (2 * scan->base.worker_count - 1) + 1;
        size_t end = MIN(unit + share, span->first_unit + span->page_count);
        const Segment *tiny[TINY_SEGMENTS_AT_ONCE];
        size_t tiny_count = 0;
        for (; tiny_count < MIN(share, G_N_ELEMENTS(tiny)) && unit + tiny_count < scan->unit_count &&
               span[tiny_count].is_tiny;
             tiny_count++)
            tiny[tiny_count] = span[tiny_count].segment;
        end = MAX(end, unit + tiny_count);
        if (atomic_compare_exchange_weak(&scan->next_unit, &unit, end)) {
            if (tiny_count > 1)
                segment_reader_prefetch(&cursor->reader, tiny, tiny_count);
            cursor->unit = unit;
            cursor->end_unit = end;
            return span;
        }
    }
    return NULL;
}

static void enter_span(ScanCursor *cursor, const PageSpan *span) {
    Arena *arena = &cursor->segment_arena;
    arena_reset(arena);
    cursor->span = span;
    segment_reader_enter(&cursor->reader, span->segment, span->label, arena);

    /* In a sorted segment, one interval is a range of rows, which choose_rows finds by searching. */
    KeySet *times = NULL;
    if (span->visible.count > 1 || !segment_sorted_by_time(span->segment)) {
        KeyRange *ranges = arena_array(arena, KeyRange, span->visible.count);
        for (size_t i = 0; i < span->visible.count; i++)
            ranges[i] = (KeyRange){span->visible.items[i].start, span->visible.items[i].end - 1};
        times = arena_copy(arena, &(KeySet){ranges, span->visible.count}, sizeof *times);
    }
    cursor->filter = page_filter_new(arena, &cursor->reader, cursor->reader.scan->filter, times);
}

static bool beyond(const Cutoff *cutoff, int64_t min, int64_t max) {
    /* A margin of one key lets -0.0 and 0.0 tie. */
    int64_t key = cutoff->key;
    return cutoff->descending ? max < key && max + 1 < key : min > key && min - 1 > key;
}

/* Where all rows have one time, as in a table that was loaded without any, only positions can tell. */
static bool page_is_placed_late(const Scan *scan, size_t worker, const PageSpan *span, size_t page) {
    const Value *last = scan->by_position ? scan->cutoff->last_rows[worker].keys : NULL;
    return last && page_times(span->segment, page).start >= last[0].as_long &&
           row_position(span->label, page * PAGE_ROWS) > last[1].as_long;
}

static bool page_cannot_place(const Scan *scan, ScanCursor *cursor) {
    if (!scan->cutoff || !segment_reader_has_keys(&cursor->reader, scan->cutoff_read))
        return false;
    KeyStatistics statistics = column_page_statistics(
        segment_reader_source(&cursor->reader, scan->cutoff_read)->column, cursor->page);
    return (scan->cutoff->descending || statistics.null_count == 0) && statistics.min <= statistics.max &&
           beyond(scan->cutoff, statistics.min, statistics.max);
}

static bool cutoff_filters_rows(const Scan *scan, ScanCursor *cursor) {
    return scan->cutoff && !scan->by_time && segment_reader_has_keys(&cursor->reader, scan->cutoff_read) &&
           scan->cutoff->key != (scan->cutoff->descending ? INT64_MIN : INT64_MAX);
}

/* So that no other column is decoded for rows that cannot place. It keeps the margin of `beyond`. */
static void drop_rows_past_cutoff(const Scan *scan, ScanCursor *cursor, size_t *count) {
    int64_t key = scan->cutoff->key;
    KeyRange within =
        scan->cutoff->descending ? (KeyRange){key - 1, INT64_MAX} : (KeyRange){INT64_MIN, key + 1};
    ColumnFilter *filter = column_filter_new(
        &cursor->segment_arena, segment_reader_source(&cursor->reader, scan->cutoff_read)->reader,
        (KeySet){&within, 1, .nulls = !scan->cutoff->descending});
    column_filter_apply(filter, cursor->page, *count, &cursor->room->mask);
    *count = mask_count(&cursor->room->mask);
}

/* Decides how the page's time buckets are found, and returns whether that takes knowing the chosen rows. */
static bool plan_buckets(const Plan *plan, ScanCursor *cursor, uint32_t chosen_count) {
    Interval times = interval_intersect(page_times(cursor->span->segment, cursor->page), cursor->span->span);
    bool varies = false;
    cursor->cuts = segment_sorted_by_time(cursor->span->segment);
    for (size_t i = 0; i < plan->schema.count; i++) {
        if (plan->scan.reads[i].kind != READ_BUCKET)
            continue;
        Interval *bucket = &cursor->buckets[i];
        if (!interval_contains(*bucket, times.start))
            *bucket = granularity_bucket(&plan->scan.reads[i].granularity, times.start);
        if (interval_covers(*bucket, times))
            continue;
        varies = true;
        uint64_t border_count =
            (uint64_t)(times.end - times.start) / ((uint64_t)bucket->end - (uint64_t)bucket->start);
        cursor->cuts &= border_count <= 4 || border_count <= chosen_count / ROWS_PER_CUT;
    }
    cursor->cuts |= !varies;
    return varies;
}

static bool reads_rows(const Plan *plan) {
    for (size_t i = 0; i < plan->schema.count; i++)
        if (plan->scan.reads[i].kind != READ_BUCKET)
            return true;
    return false;
}

static bool can_summarize(const Scan *scan, ScanCursor *cursor) {
    const Plan *plan = scan->base.plan;
    bool can = scan->summary_needs && cursor->cuts;
    for (size_t i = 0; can && i < plan->schema.count; i++)
        can = plan->scan.reads[i].kind == READ_BUCKET ||
              (segment_reader_has_keys(&cursor->reader, i) &&
               column_can_summarize(segment_reader_source(&cursor->reader, i)->reader, cursor->page));
    return can;
}

static Rows visible_rows(const ScanCursor *cursor) {
    uint32_t start = 0, end = segment_page_rows(cursor->span->segment, cursor->page);
    Interval times = page_times(cursor->span->segment, cursor->page), wanted = cursor->span->span;
    if (segment_sorted_by_time(cursor->span->segment)) {
        start = times.start < wanted.start
                    ? column_seek(cursor->reader.time_reader, cursor->page, wanted.start)
                    : start;
        end =
            times.end > wanted.end ? column_seek(cursor->reader.time_reader, cursor->page, wanted.end) : end;
    }
    return (Rows){NULL, start, end > start ? end - start : 0};
}

static Status choose_rows(const Scan *scan, Worker *own, Error *error) {
    ScanCursor *cursor = own->state;
    const Plan *plan = scan->base.plan;
    Match match =
        page_cannot_place(scan, cursor) ? MATCH_NONE : page_filter_match(cursor->filter, cursor->page);
    if (match == MATCH_NONE) {
        own->counters.pages_skipped++;
        return STATUS_OK;
    }
    own->counters.pages_read++;
    Rows rows = visible_rows(cursor);
    size_t count = rows.count;
    bool cuts_off = cutoff_filters_rows(scan, cursor);
    if ((match == MATCH_SOME || cuts_off) && count) {
        if (!cursor->room)
            cursor->room = arena_array(&own->home, ChosenRows, 1);
        mask_set_range(&cursor->room->mask, rows.start, rows.start + rows.count);
        if (cuts_off)
            drop_rows_past_cutoff(scan, cursor, &count);
        if (count)
            TRY(page_filter_apply(cursor->filter, cursor->page, &cursor->room->mask, &count, &own->scratch,
                                  error));
    }
    if (count == 0)
        return STATUS_OK;
    bool buckets_vary = plan_buckets(plan, cursor, (uint32_t)count);
    cursor->summarizes = can_summarize(scan, cursor);
    cursor->is_masked = count < rows.count;
    if (cursor->is_masked && (buckets_vary || (reads_rows(plan) && !cursor->summarizes))) {
        mask_list(&cursor->room->mask, cursor->room->list);
        rows.list = cursor->room->list;
    }
    rows.count = (uint32_t)count;

    uint64_t wanted =
        scan->by_time && segment_sorted_by_time(cursor->span->segment) ? scan->cutoff->row_count : 0;
    cursor->rows = wanted && wanted < count
                       ? rows_part(rows, backward(scan) ? (uint32_t)(count - wanted) : 0, (uint32_t)wanted)
                       : rows;
    return STATUS_OK;
}

/* Leaves cursor->rows empty only when no page is left. */
static Status find_rows(Scan *scan, Worker *own, Error *error) {
    ScanCursor *cursor = own->state;
    while (cursor->rows.count == 0) {
        if (cursor->unit == cursor->end_unit) {
            const PageSpan *span = claim_pages(scan, cursor);
            if (!span)
                break;
            if (scan->by_time && beyond(scan->cutoff, span->span.start, span->span.end - 1)) {
                own->counters.pages_skipped += cursor->end_unit - cursor->unit;
                cursor->unit = cursor->end_unit;
                continue;
            }
            if (span != cursor->span)
                enter_span(cursor, span);
        } else if (cursor->span->is_tiny) {
            enter_span(cursor, cursor->span + 1);
        }
        TRY(execution_check(scan->base.execution, error));
        size_t index = cursor->unit++ - cursor->span->first_unit;
        cursor->page =
            cursor->span->first_page + (backward(scan) ? cursor->span->page_count - 1 - index : index);
        if (page_is_placed_late(scan, (size_t)(own - scan->base.workers), cursor->span, cursor->page))
            own->counters.pages_skipped++;
        else
            TRY(choose_rows(scan, own, error));
    }
    return STATUS_OK;
}

static uint32_t count_before(Rows rows, uint32_t end_row) {
    uint32_t low = 0;
    for (uint32_t high = rows.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (rows_at(rows, middle) < end_row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The earliest rows are wanted, but not how many: a join above may make thousands of each. So batches start
 * small, and a page is left as soon as the rest of it comes too late. */
static bool feels_its_way(const Scan *scan) {
    return scan->by_time && !backward(scan) && scan->cutoff->row_count == 0;
}

static void drop_late_rows(const Scan *scan, ScanCursor *cursor) {
    int64_t latest = scan->cutoff->key;
    if (!segment_sorted_by_time(cursor->span->segment) ||
        latest >= page_times(cursor->span->segment, cursor->page).end)
        return;
    cursor->rows.count =
        count_before(cursor->rows, column_seek(cursor->reader.time_reader, cursor->page, latest + 1));
    cursor->run_count = MIN(cursor->run_count, cursor->rows.count);
}

/* Moves `bucket` to that of the next row, and returns how many of the rows to come share it. */
static uint32_t rows_in_bucket(ScanCursor *cursor, const Granularity *granularity, Interval *bucket,
                               Arena *arena) {
    Interval times = interval_intersect(page_times(cursor->span->segment, cursor->page), cursor->span->span);
    if (times.end <= bucket->end)
        return cursor->rows.count;
    Vector first;
    column_read(cursor->reader.time_reader, cursor->page, rows_part(cursor->rows, 0, 1), arena, &first);
    if (!interval_contains(*bucket, first.longs[0]))
        *bucket = granularity_bucket(granularity, first.longs[0]);
    return count_before(cursor->rows, column_seek(cursor->reader.time_reader, cursor->page, bucket->end));
}

static Vector summarize_run(const Scan *scan, ScanCursor *cursor, size_t read, Arena *arena) {
    Rows run = rows_part(cursor->rows, 0, cursor->run_count);
    Mask own;
    const Mask *rows = &own;
    if (cursor->is_masked && !run.list) /* then the page is one run */
        rows = &cursor->room->mask;
    else
        mask_set_range(&own, rows_at(run, 0), rows_at(run, run.count - 1) + 1);
    if (run.list)
        mask_intersect(&own, cursor->room->mask.words);
    Summary *summary = arena_new(arena, Summary);
    *summary = column_summarize(segment_reader_source(&cursor->reader, read)->reader, cursor->page, rows,
                                scan->summary_needs[read] == SUMMARY_BOUNDS);
    return (Vector){scan->base.plan->schema.columns[read].type, SHAPE_SUMMARY, .summary = summary};
}

static void cursor_clear(void *cursor) { arena_clear(&((ScanCursor *)cursor)->segment_arena); }

static ScanCursor *cursor_new(const Scan *scan, Arena *home) {
    const Plan *plan = scan->base.plan;
    ScanCursor *cursor = arena_new(home, ScanCursor);
    cursor->batch_rows = feels_its_way(scan) ? 1 : BATCH_ROWS;
    cursor->segment_arena.budget = home->budget;
    cursor->reader = segment_reader_new(home, &plan->scan);
    cursor->buckets = arena_zeroed(home, Interval, plan->schema.count);
    arena_defer(home, cursor_clear, cursor);
    return cursor;
}

static Status scan_next(Operator *self, size_t worker, Batch *out, Error *error) {
    const Plan *plan = self->plan;
    Worker *own = &self->workers[worker];
    if (!own->state)
        own->state = cursor_new((Scan *)self, &own->home);
    ScanCursor *cursor = own->state;
    if (cursor->rows.count && feels_its_way((Scan *)self))
        drop_late_rows((Scan *)self, cursor);
    TRY(find_rows((Scan *)self, own, error));
    if (cursor->rows.count == 0)
        return segment_reader_check(&cursor->reader, error);

    if (cursor->run_count == 0) {
        cursor->run_count = cursor->rows.count;
        for (size_t i = 0; cursor->cuts && i < plan->schema.count; i++) {
            if (plan->scan.reads[i].kind != READ_BUCKET)
                continue;
            uint32_t sharing =
                rows_in_bucket(cursor, &plan->scan.reads[i].granularity, &cursor->buckets[i], &own->scratch);
            cursor->run_count = MIN(cursor->run_count, sharing);
        }
    }
    uint32_t count = cursor->summarizes || (cursor->cuts && !reads_rows(plan))
                         ? cursor->run_count
                         : MIN(cursor->run_count, cursor->batch_rows);
    cursor->batch_rows = MIN(4 * cursor->batch_rows, BATCH_ROWS);
    *out = (Batch){count, plan->schema.count, arena_array(&own->scratch, Vector, plan->schema.count)};
    for (size_t i = 0; i < plan->schema.count; i++) {
        if (cursor->cuts && plan->scan.reads[i].kind == READ_BUCKET)
            out->columns[i] = vector_constant(&own->scratch, value_long(cursor->buckets[i].start));
        else if (cursor->summarizes)
            out->columns[i] = summarize_run((Scan *)self, cursor, i, &own->scratch);
        else
            TRY(segment_reader_read(&cursor->reader, i, cursor->page, rows_part(cursor->rows, 0, count),
                                    &own->scratch, &out->columns[i], error));
    }
    cursor->rows = rows_part(cursor->rows, count, cursor->rows.count - count);
    cursor->run_count -= count;
    return segment_reader_check(&cursor->reader, error);
}

Operator *scan_new(Arena *arena, const Plan *plan, Execution *execution, const SegmentSlice *slices,
                   size_t slice_count) {
    static const OperatorKind kind = {scan_open, scan_next, scan_take_cutoff, scan_take_summary_needs};
    Scan *scan = operator_new(arena, sizeof *scan, &kind, plan, execution);
    scan->spans = arena_array(arena, PageSpan, slice_count);
    for (size_t i = 0; i < slice_count; i++) {
        PageSpan span = span_of(&slices[i]);
        scan->base.workers[0].counters.pages_skipped += segment_page_count(span.segment) - span.page_count;
        if (span.page_count)
            scan->spans[scan->span_count++] = span;
    }
    return &scan->base;
}
