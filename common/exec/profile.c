#include "common/exec/profile.h"

void profile_pack(Buffer *out, const Operator *top) {
    pack_array(out, top->plan->depth);
    for (const Operator *step = top; step; step = step->input_count ? step->inputs[0] : NULL) {
        Counters counters = operator_counters(step);
        const uint64_t fields[] = {counters.row_count, counters.busy_us, counters.pages_read,
                                   counters.pages_skipped, counters.spilled_bytes};
        pack_array(out, G_N_ELEMENTS(fields));
        for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
            pack_uint(out, fields[i]);
    }
}

Counters counters_unpack(Record *profile) {
    Record fields = record_array(profile);
    Counters counters = {.row_count = record_uint(&fields)};
    counters.busy_us = record_uint(&fields);
    counters.pages_read = record_uint(&fields);
    counters.pages_skipped = record_uint(&fields);
    counters.spilled_bytes = record_uint(&fields);
    return counters;
}
