#include "overlord/format/parquet/splits.h"

#include "overlord/format/parquet/span.h"

/* Each part reads the dictionaries and decompresses its first pages anew, so it must be many pages long.
 * Finding those pages reads small ones twice, so a group is cut only if threads would otherwise be idle. */
enum { LEAST_PART_PAGES = 4, MAX_PARTS = 256 };

/* Strips that lie closer than this are fetched by one read, with what is between them. */
enum { MAX_GAP_BYTES = 4096 };

/* Where the parts of a large row group start in one strip. */
typedef struct {
    GMutex lock; /* guards the rest. Its holder has no Room but the one it takes to walk */
    PageMark *marks;
    size_t known_count;
} Walk;

/* What a Split holds. */
typedef struct {
    const RowGroup *groups;
    size_t group_count;
    size_t part, part_count; /* of its one group, or 0 and 1 */
    Walk *walks;
} Plan;

struct Splitter {
    InputFile *file;
    const Footer *footer;
    const ReadRequest *request;
    Arena *arena;
    size_t next_group;
    Plan last;
};

Splitter *splitter_new(InputFile *file, const Footer *footer, const ReadRequest *request, Arena *arena) {
    return arena_copy(arena, &(Splitter){file, footer, request, arena}, sizeof(Splitter));
}

static Room new_room(const Splitter *splitter) {
    return (Room){
        {.parent = splitter->request->budget}, splitter->request->pool, splitter->request->memory_bytes};
}

static size_t fetch_bytes(const Splitter *splitter) {
    return MIN(splitter->request->memory_bytes / 8, 4 * splitter->request->split_bytes);
}

static Pages pages_of_strip(const Splitter *splitter, const RowGroup *group, size_t leaf, Room *room) {
    const Strip *strip = &group->strips[leaf];
    return (Pages){splitter->file, &splitter->footer->schema.leaves[leaf], strip, room,
                   strip->offset,  strip->offset + strip->size_bytes};
}

/* Rows are the better measure of work, since a column of many may take few bytes. */
static int64_t usual_rows(const Splitter *splitter) {
    return (int64_t)splitter->request->split_bytes / 32 + 1;
}

static int64_t part_start(const Plan *plan, size_t part) {
    return plan->groups->row_count * (int64_t)part / (int64_t)plan->part_count;
}

static Status count_parts(const Splitter *splitter, const RowGroup *group, size_t *out, Error *error) {
    int64_t count = MAX(group->row_count / usual_rows(splitter),
                        (int64_t)(group->size_bytes / (8 * splitter->request->split_bytes)));
    double share = (double)group->row_count / (double)splitter->footer->row_count;
    count = MIN(count, (int64_t)(share * (double)splitter->request->split_count));
    *out = 1;
    if (count < 2)
        return STATUS_OK;
    size_t largest = 0;
    for (size_t i = 0; i < splitter->footer->schema.leaf_count; i++)
        largest = group->strips[i].size_bytes > group->strips[largest].size_bytes ? i : largest;
    g_auto(Room) room = new_room(splitter);
    g_auto(Pages) pages = pages_of_strip(splitter, group, largest, &room);
    PageHeader page;
    do {
        if (pages_next(&pages, &page, error) != STATUS_OK)
            return error_in_leaf(error, splitter->file, pages.leaf);
    } while (!page_has_rows(&page));
    int64_t page_count = pages.strip->entry_count / (int64_t)MAX(page.entry_count, 1);
    count = MIN(count, MIN(page_count, group->row_count) / LEAST_PART_PAGES);
    *out = (size_t)CLAMP(count, 1, MAX_PARTS);
    return STATUS_OK;
}

static Walk *new_walks(const Splitter *splitter, const RowGroup *group, size_t part_count) {
    size_t leaf_count = splitter->footer->schema.leaf_count;
    Walk *walks = arena_zeroed(splitter->arena, Walk, leaf_count);
    for (size_t i = 0; i < leaf_count; i++) {
        walks[i].marks = arena_array(splitter->arena, PageMark, part_count);
        walks[i].marks[walks[i].known_count++] = (PageMark){group->strips[i].offset};
    }
    return walks;
}

static Status plan_next_groups(Splitter *splitter, Plan *plan, Error *error) {
    const Footer *footer = splitter->footer;
    const RowGroup *first = &footer->groups[splitter->next_group++];
    *plan = (Plan){first, 1};
    TRY(count_parts(splitter, first, &plan->part_count, error));
    if (plan->part_count > 1) {
        plan->walks = new_walks(splitter, first, plan->part_count);
        return STATUS_OK;
    }
    /* Dictionaries are kept until a split ends, and each takes some room however small it is. */
    uint64_t overhead_bytes = 256 * footer->schema.leaf_count, bytes = first->expanded_bytes + overhead_bytes;
    for (; splitter->next_group < footer->group_count; splitter->next_group++, plan->group_count++) {
        const RowGroup *next = &footer->groups[splitter->next_group];
        bytes += next->expanded_bytes + overhead_bytes;
        if (bytes > splitter->request->split_bytes / 4 ||
            next->first_row + next->row_count - first->first_row > usual_rows(splitter))
            break;
    }
    return STATUS_OK;
}

static uint64_t bytes_before(const Splitter *splitter, int64_t row) {
    return (uint64_t)((double)row / (double)splitter->footer->row_count * (double)splitter->file->size_bytes);
}

Status splitter_next(void *context, Split *split, bool *found, Error *error) {
    Splitter *splitter = context;
    Plan *plan = &splitter->last;
    bool in_group = ++plan->part < plan->part_count;
    *found = in_group || splitter->next_group < splitter->footer->group_count;
    if (!*found)
        return STATUS_OK;
    if (!in_group)
        TRY(plan_next_groups(splitter, plan, error));
    const RowGroup *last = &plan->groups[plan->group_count - 1];
    int64_t end_row = last->first_row + (plan->walks ? part_start(plan, plan->part + 1) : last->row_count);
    split->size_bytes = bytes_before(splitter, end_row) -
                        bytes_before(splitter, plan->groups->first_row + part_start(plan, plan->part));
    split->content.size = 0;
    buffer_append(&split->content, plan, sizeof *plan);
    return STATUS_OK;
}

static Status narrow_to_part(const Splitter *splitter, const Plan *plan, size_t leaf, SpanPages *out,
                             Error *error) {
    Walk *walk = &plan->walks[leaf];
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&walk->lock);
    g_auto(Room) room = new_room(splitter);
    g_auto(Pages) pages = pages_of_strip(splitter, plan->groups, leaf, &room);
    size_t stride_bytes = MIN(pages.strip->size_bytes / plan->part_count / 4 * 5, fetch_bytes(splitter) / 4);
    for (; walk->known_count < MIN(plan->part + 2, plan->part_count); walk->known_count++) {
        PageMark *mark = &walk->marks[walk->known_count];
        *mark = mark[-1];
        if (page_mark_advance(&pages, part_start(plan, walk->known_count), stride_bytes, mark, error) !=
            STATUS_OK)
            return error_in_leaf(error, splitter->file, pages.leaf);
    }
    out->start = walk->marks[plan->part];
    if (plan->part + 1 < plan->part_count)
        out->end = walk->marks[plan->part + 1].end;
    return STATUS_OK;
}

static Status find_span(const Splitter *splitter, const Plan *plan, const RowGroup *group, SpanPages *pages,
                        Span *out, Error *error) {
    *out = (Span){group, part_start(plan, plan->part),
                  plan->walks ? part_start(plan, plan->part + 1) : group->row_count, pages};
    for (size_t i = 0; i < splitter->footer->schema.leaf_count; i++) {
        const Strip *strip = &group->strips[i];
        pages[i] = (SpanPages){{strip->offset}, strip->offset + strip->size_bytes};
        if (plan->walks)
            TRY(narrow_to_part(splitter, plan, i, &pages[i], error));
    }
    return STATUS_OK;
}

/* Fetches neighbouring strips together, as far as `limit_bytes` goes. The rest are fetched as they are read.
 */
static Status fetch_together(InputFile *file, SpanPages *pages, size_t count, size_t limit_bytes, Room *room,
                             Arena *arena, Error *error) {
    for (size_t first = 0, end; first < count; first = end) {
        uint64_t offset = pages[first].start.offset;
        for (end = first + 1; end < count && pages[end].start.offset - pages[end - 1].end <= MAX_GAP_BYTES;)
            end++;
        size_t size = pages[end - 1].end - offset;
        if (end == first + 1 || size > limit_bytes)
            continue;
        limit_bytes -= size;
        TRY(room_make(room, size + READ_SLACK_BYTES, error));
        uint8_t *bytes = arena_alloc(arena, size + READ_SLACK_BYTES);
        TRY(file->read(file, offset, size, bytes, error));
        for (SpanPages *each = pages + first; each < pages + end; each++)
            each->fetched = (Bytes){bytes + (each->start.offset - offset), each->end - each->start.offset};
    }
    return STATUS_OK;
}

Status splitter_read(void *context, const Split *split, RecordSink *sink, Error *error) {
    const Splitter *splitter = context;
    const ReadRequest *request = splitter->request;
    const Plan *plan = (const Plan *)split->content.data;
    size_t leaf_count = splitter->footer->schema.leaf_count, strip_count = plan->group_count * leaf_count;
    g_auto(Room) room = new_room(splitter);
    g_auto(Arena) arena = {.budget = &room.budget};
    g_auto(Arena) fetched = {.budget = &room.budget};
    SpanPages *pages = arena_array(&arena, SpanPages, strip_count);
    Span *spans = arena_array(&arena, Span, plan->group_count);
    for (size_t i = 0; i < plan->group_count; i++)
        TRY(find_span(splitter, plan, &plan->groups[i], pages + i * leaf_count, &spans[i], error));

    SpanReading reading = {.file = splitter->file,
                           .schema = &splitter->footer->schema,
                           .fetch_bytes = fetch_bytes(splitter),
                           .batch_bytes = request->split_bytes,
                           .room = &room,
                           .lasting = &arena,
                           .sink = sink};
    if (fetch_together(splitter->file, pages, strip_count, reading.fetch_bytes, &room, &fetched, error) !=
        STATUS_OK)
        return error_prefix(error, "%.400s", splitter->file->name);
    for (size_t i = 0; i < plan->group_count; i++)
        TRY(span_read(&reading, &spans[i], error));
    return STATUS_OK;
}
