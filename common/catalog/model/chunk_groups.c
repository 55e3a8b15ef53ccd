#include "common/catalog/model/chunk_groups.h"

typedef struct {
    Interval span;
    const Sighting *sighting;
} Placed;

Interval whole_chunks(const Granularity *granularity, Interval span) {
    return (Interval){granularity_bucket(granularity, span.start).start,
                      granularity_bucket(granularity, span.end - 1).end};
}

static Interval span_of(const Sighting *sighting, const Granularity *granularity) {
    Intervals visible = sighting->visible;
    return granularity ? whole_chunks(granularity, (Interval){visible.items[0].start,
                                                              visible.items[visible.count - 1].end})
                       : sighting->shard->chunk;
}

static int by_start(const void *a, const void *b) {
    const Placed *first = a, *second = b;
    if (first->span.start != second->span.start)
        return first->span.start < second->span.start ? -1 : 1;
    return (first->sighting > second->sighting) - (first->sighting < second->sighting);
}

ChunkGroups chunk_groups(Sightings all, const Granularity *granularity, Arena *arena) {
    Placed *placed = arena_array(arena, Placed, all.count);
    for (size_t i = 0; i < all.count; i++)
        placed[i] = (Placed){span_of(&all.items[i], granularity), &all.items[i]};
    qsort(placed, all.count, sizeof *placed, by_start);
    Sighting *sorted = arena_array(arena, Sighting, all.count);
    ChunkGroups groups = {0};
    for (size_t i = 0; i < all.count; i++) {
        sorted[i] = *placed[i].sighting;
        if (!groups.count || !interval_overlaps(groups.items[groups.count - 1].span, placed[i].span))
            arena_append(arena, groups.items, groups.count, (ChunkGroup){.sightings = {&sorted[i]}});
        ChunkGroup *group = &groups.items[groups.count - 1];
        group->span = interval_hull(group->span, placed[i].span);
        group->sightings.count++;
        group->row_count += sorted[i].shard->row_count;
        group->size_bytes += sorted[i].shard->size_bytes;
    }
    return groups;
}
