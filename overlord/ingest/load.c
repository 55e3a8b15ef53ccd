#include "overlord/ingest/load.h"

static void share_out(Load *load, size_t memory_bytes) {
    load->resources.memory_bytes = memory_bytes;
    load->space.run_bytes = MIN(memory_bytes / 32, 32 << 20);
    load->space.resident_limit_bytes = memory_bytes / 8 * 3;
    load->split_bytes = MIN(memory_bytes / 32, 8 << 20);
    load->work_bytes = memory_bytes / 2;
}

void load_give_up(Load *load, size_t size_bytes) {
    size_t memory_bytes = load->resources.memory_bytes;
    if (size_bytes >> 20 && memory_bytes > LEAST_LOAD_BYTES)
        share_out(load, memory_bytes - MIN(size_bytes >> 20 << 20, memory_bytes - LEAST_LOAD_BYTES));
}

Load *load_new(const TaskSpec *spec, LoadResources resources) {
    Load *load = g_new0(Load, 1);
    load->spec = spec;
    load->resources = resources;
    if (spec->single_threaded)
        load->resources.thread_count = 1;
    load->reader_count = load->resources.thread_count;
    load->space = (ShuffleSpace){
        .folder = resources.scratch_folder, .budget = &load->budget, .key_limit = TASK_MAX_SEGMENTS};
    share_out(load, resources.memory_bytes);
    account_init(&load->account, (size_t)spec->tuning.max_reported_rejects);
    roster_init(&load->roster, &spec->schema);
    return load;
}

void load_destroy(Load *load) {
    roster_clear(&load->roster);
    account_clear(&load->account);
    g_free(load);
}

void load_turn_to(Load *load, const TaskSpec *spec) {
    load->spec = spec;
    roster_clear(&load->roster);
    roster_init(&load->roster, &spec->schema);
}
