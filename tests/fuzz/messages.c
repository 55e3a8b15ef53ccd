/* messages.c: the target for manifests, sketches and what nodes tell each other, apart from plans and rows.
 * Each decoder gets every input. */
#include <xxhash.h>

#include "common/catalog/archive/manifest.h"
#include "common/catalog/cluster/serving.h"
#include "common/expr/sketch/sketch.h"
#include "tests/fuzz/fuzz.h"

static Status read_manifest(Bytes record, Arena *arena, Error *error) {
    g_auto(Buffer) file = {0}, body = {0};
    buffer_append_text(&file, text_of("HENGEMAN"));
    store_u64(buffer_extend(&file, sizeof(uint64_t)), XXH3_64bits(record.data, record.size));
    buffer_append(&file, record.data, record.size);
    Manifest manifest;
    TRY(manifest_decode((Bytes){arena_copy(arena, file.data, file.size), file.size}, &manifest, error));
    g_autoptr(SchemaPool) pool = schema_pool_new();
    g_autoptr(Commit) commit = NULL;
    TRY(manifest_commit(&manifest, pool, &commit, error));
    commit_pack(commit, &body);
    return STATUS_OK;
}

static Status read_request(Bytes message, Arena *arena, Error *error) {
    Request request;
    ShardKey key;
    Intervals visible;
    TRY(request_decode(message, &request, error));
    while (request.slices.size)
        TRY(slices_take(&request.slices, arena, &key, &visible, error));
    return STATUS_OK;
}

static Status use_sketch(Bytes bytes, Arena *arena, Error *error) {
    Sketch sketch, merged = {0};
    TRY(sketch_parse(text_of_bytes(bytes), &sketch, error));
    TRY(sketch_merge(&merged, &sketch, arena, error));
    TRY(sketch_merge(&merged, &sketch, arena, error));
    TRY(sketch_parse(sketch_serialize(&merged, arena), &merged, error));
    if (sketch.kind == SKETCH_THETA)
        theta_keep(&merged, &sketch, bytes.size % 16 < 8, arena);
    if (sketch.kind == SKETCH_QUANTILES)
        quantiles_count_below(&merged, quantiles_find(&sketch, 0.3));
    else
        distinct_estimate(&merged, 1);
    return STATUS_OK;
}

void fuzz_message(Bytes input) {
    g_auto(Arena) arena = {0};
    Error error;
    size_t count;
    check_outcome(read_manifest(input, &arena, &error), &error);
    check_outcome(use_sketch(input, &arena, &error), &error);
    check_outcome(read_request(input, &arena, &error), &error);
    check_outcome(reports_decode(input, &arena, &(CopyReport *){0}, &count, &error), &error);
    check_outcome(orders_decode(input, &arena, &(Lease){0}, &(Order *){0}, &count, &error), &error);
    check_outcome(effects_decode(input, &arena, &(Effects){0}, &error), &error);
}
