#include "common/catalog/cluster/serving.h"

void request_encode(const Request *request, Buffer *out) {
    bool fragment = request->kind == REQUEST_FRAGMENT;
    pack_array(out, fragment ? 4 : request->kind == REQUEST_FILE ? 2 : 3);
    pack_uint(out, request->kind);
    if (fragment) {
        pack_int(out, request->timeout_ms);
        pack_bytes(out, request->plan);
        pack_bytes(out, request->slices);
    } else if (request->kind == REQUEST_FILE) {
        pack_shard_key(out, request->key);
    } else {
        pack_text(out, request->cluster_id);
        pack_bool(out, request->coordinates);
    }
}

Status request_decode(Bytes message, Request *out, Error *error) {
    g_auto(Unpacker) unpacker = {0};
    Record record = unpacker_open(&unpacker, message);
    Request request = {.kind = record_index(&record, REQUEST_KIND_COUNT)};
    if (request.kind == REQUEST_FRAGMENT) {
        request.timeout_ms = record_index(&record, TIME_MAX);
        request.plan = record_bytes(&record);
        request.slices = record_bytes(&record);
    } else if (request.kind == REQUEST_FILE) {
        request.key = record_shard_key(&record);
    } else {
        request.cluster_id = record_text(&record);
        request.coordinates = record_bool(&record);
    }
    TRY(unpacker_check(&unpacker, "request to a historical", error));
    *out = request;
    return STATUS_OK;
}

void slices_append(Buffer *slices, ShardKey key, Intervals visible) {
    buffer_append(slices, &key, sizeof key);
    store_u64(buffer_extend(slices, sizeof(uint64_t)), visible.count);
    buffer_append(slices, visible.items, visible.count * sizeof(Interval));
}

Status slices_take(Bytes *slices, Arena *arena, ShardKey *key, Intervals *visible, Error *error) {
    size_t head = sizeof *key + sizeof(uint64_t);
    uint64_t count = slices->size >= head ? load_u64(slices->data + sizeof *key) : 0;
    if (!count || count > (slices->size - head) / sizeof(Interval))
        return error_set(error, STATUS_CORRUPT, "damaged list of segments");
    size_t size = count * sizeof(Interval);
    memcpy(key, slices->data, sizeof *key);
    *visible = intervals_condense(arena_copy(arena, slices->data + head, size), count);
    *slices = (Bytes){slices->data + head + size, slices->size - head - size};
    return STATUS_OK;
}

void reports_encode(const CopyReport *reports, size_t count, Buffer *out) {
    pack_array(out, count);
    for (size_t i = 0; i < count; i++) {
        pack_array(out, 4);
        pack_shard_key(out, reports[i].key);
        pack_uint(out, reports[i].state);
        pack_uint(out, reports[i].size_bytes);
        pack_string(out, reports[i].failure ? reports[i].failure : "");
    }
}

Status reports_decode(Bytes frame, Arena *arena, CopyReport **out, size_t *count, Error *error) {
    g_auto(Unpacker) unpacker = {0};
    Record list = unpacker_open(&unpacker, frame);
    *count = record_remaining(&list);
    *out = arena_array(arena, CopyReport, *count);
    for (CopyReport *report = *out; record_remaining(&list); report++) {
        Record fields = record_array(&list);
        report->key = record_shard_key(&fields);
        report->state = record_index(&fields, COPY_GONE + 1);
        report->size_bytes = record_uint(&fields);
        Text failure = record_text(&fields);
        report->failure = report->state == COPY_FAILING ? arena_string(arena, failure) : NULL;
    }
    return unpacker_check(&unpacker, "inventory of a historical", error);
}

void orders_encode(Lease lease, const Order *orders, size_t count, Buffer *out) {
    pack_array(out, 2);
    pack_uint(out, lease.token);
    pack_array(out, count);
    for (size_t i = 0; i < count; i++) {
        pack_array(out, 4);
        pack_uint(out, orders[i].kind);
        pack_shard_key(out, orders[i].key);
        pack_uint(out, orders[i].size_bytes);
        pack_uint(out, orders[i].row_count);
    }
}

Status orders_decode(Bytes note, Arena *arena, Lease *lease, Order **out, size_t *count, Error *error) {
    g_auto(Unpacker) unpacker = {0};
    Record record = unpacker_open(&unpacker, note);
    lease->token = record_uint(&record);
    Record list = record_array(&record);
    *count = record_remaining(&list);
    *out = arena_array(arena, Order, *count);
    for (Order *order = *out; record_remaining(&list); order++) {
        Record fields = record_array(&list);
        order->kind = record_index(&fields, ORDER_RELEASE + 1);
        order->key = record_shard_key(&fields);
        order->size_bytes = record_uint(&fields);
        order->row_count = record_uint(&fields);
    }
    return unpacker_check(&unpacker, "orders from a coordinator", error);
}
