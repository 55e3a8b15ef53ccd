#include "overlord/format/parquet/runs.h"

#include "overlord/format/parquet/thrift.h"

Runs runs_of_bits(Bytes bytes, unsigned width) {
    size_t count = width ? bytes.size * 8 / width : 0;
    return (Runs){
        .width = width, .kind = RUN_PACKED, .packed = packed_at(bytes.data, count, width, 0), .count = count};
}

Runs runs_of_reversed_bits(Bytes bytes, unsigned width) {
    Runs runs = runs_of_bits(bytes, width);
    runs.kind = RUN_REVERSED;
    return runs;
}

/* Returns whether there is a value to read. */
static bool reach_run(Runs *runs) {
    Cursor *input = &runs->input;
    while (runs->at == runs->count && !input->damaged) {
        uint64_t header = cursor_varint(input);
        cursor_require(input, header <= UINT32_MAX);
        runs->at = 0;
        runs->count = (uint32_t)header >> 1;
        runs->kind = header & 1 ? RUN_PACKED : RUN_REPEATED;
        if (runs->kind == RUN_REPEATED) {
            runs->repeated = (uint32_t)cursor_uint(input, (runs->width + 7) / 8);
            cursor_require(input, bit_width(runs->repeated) <= runs->width);
            continue;
        }
        size_t size = runs->count * runs->width;
        runs->count *= 8;
        if (size > input->remaining) { /* some writers leave out the padding of the last group */
            size = input->remaining;
            runs->count = size * 8 / runs->width;
        }
        runs->packed = packed_at(cursor_take(input, size), runs->count, runs->width, 0);
    }
    return !input->damaged;
}

static uint32_t reversed_code(const Runs *runs, size_t index) {
    size_t bit = index * runs->width;
    return (uint32_t)(GUINT64_FROM_BE(load_u64(runs->packed.codes + bit / 8)) << bit % 8 >>
                      (64 - runs->width));
}

static void read_in_run(const Runs *runs, size_t count, uint32_t *out) {
    if (runs->kind == RUN_PACKED) {
        packed_unpack(&runs->packed, runs->at, count, integers_narrow(out));
    } else if (runs->kind == RUN_REPEATED) {
        for (size_t i = 0, value = runs->repeated; i < count; i++)
            out[i] = (uint32_t)value;
    } else {
        for (size_t i = 0; i < count; i++)
            out[i] = reversed_code(runs, runs->at + i);
    }
}

void runs_read(Runs *runs, size_t count, uint32_t *out) {
    size_t done = 0;
    while (done < count && reach_run(runs)) {
        size_t step = MIN(count - done, runs->count - runs->at);
        if (out)
            read_in_run(runs, step, out + done);
        runs->at += step;
        done += step;
    }
    if (out && done < count)
        memset(out + done, 0, (count - done) * sizeof *out);
}

bool runs_pass_repeated(Runs *runs, size_t count, uint32_t value) {
    if (!reach_run(runs) || runs->kind != RUN_REPEATED || runs->repeated != value ||
        runs->count - runs->at < count)
        return false;
    runs->at += count;
    return true;
}

size_t runs_count(Runs *runs, size_t count, uint32_t value) {
    size_t found = 0;
    for (size_t step; count > 0 && reach_run(runs); count -= step, runs->at += step) {
        step = MIN(count, runs->count - runs->at);
        if (runs->kind == RUN_REPEATED) {
            found += runs->repeated == value ? step : 0;
            continue;
        }
        uint32_t values[512];
        step = MIN(step, G_N_ELEMENTS(values));
        read_in_run(runs, step, values);
        for (size_t i = 0; i < step; i++)
            found += values[i] == value;
    }
    return found;
}

Deltas deltas_of(Cursor input) {
    uint64_t block_size = cursor_varint(&input);
    Deltas deltas = {.miniblock_count = cursor_varint(&input)};
    deltas.left = cursor_varint(&input);
    deltas.last = (uint64_t)cursor_zigzag(&input);
    if (deltas.miniblock_count && block_size <= INT32_MAX && block_size % deltas.miniblock_count == 0)
        deltas.miniblock_size = block_size / deltas.miniblock_count;
    cursor_require(&input, deltas.miniblock_size > 0 && deltas.miniblock_size % 8 == 0);
    deltas.input = input;
    return deltas;
}

static bool reach_miniblock(Deltas *deltas) {
    Cursor *input = &deltas->input;
    if (deltas->at < deltas->packed.count)
        return true;
    if (deltas->width_count == 0) {
        deltas->packed.frame.base = cursor_zigzag(input);
        deltas->width_count = deltas->miniblock_count;
        deltas->widths = cursor_take(input, deltas->width_count);
    }
    if (input->damaged || !cursor_require(input, *deltas->widths <= 64))
        return false;
    unsigned width = *deltas->widths++;
    deltas->width_count--;
    size_t count = MIN(deltas->miniblock_size, deltas->left);
    size_t padded = MIN(deltas->miniblock_size / 8 * width, input->remaining);
    const uint8_t *codes = cursor_take(input, MAX(padded, (count * width + 7) / 8));
    deltas->packed = packed_at(codes, count, width, deltas->packed.frame.base);
    deltas->at = 0;
    return !input->damaged;
}

static void unpack_any_width(const Packed *packed, size_t start, size_t count, int64_t *out) {
    if (packed->frame.width <= WIDEST_SHIFTED) {
        packed_unpack(packed, start, count, integers_wide(out));
        return;
    }
    for (size_t i = 0; i < count; i++)
        out[i] = packed_get_any_width(packed, start + i);
}

void deltas_read(Deltas *deltas, size_t count, int64_t *out) {
    size_t done = 0;
    if (cursor_require(&deltas->input, count <= deltas->left) && count && !deltas->started) {
        out[done++] = (int64_t)deltas->last;
        deltas->started = true;
        deltas->left--;
    }
    while (done < count && !deltas->input.damaged && reach_miniblock(deltas)) {
        size_t step = MIN(count - done, deltas->packed.count - deltas->at);
        unpack_any_width(&deltas->packed, deltas->at, step, out + done);
        uint64_t sum = deltas->last;
        for (size_t end = done + step; done < end; done++)
            out[done] = (int64_t)(sum += (uint64_t)out[done]);
        deltas->last = sum;
        deltas->at += step;
        deltas->left -= step;
    }
    memset(out + done, 0, (count - done) * sizeof *out);
}
