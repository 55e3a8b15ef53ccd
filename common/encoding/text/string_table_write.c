/* string_table_write.c: writes a table of strings. */
#include "common/encoding/text/string_table.h"

enum {
    FEWEST_SHARING_BITS = 3,
    MOST_SHARING_BITS = 5,
    COMPRESSED_GROUP_BYTES = 16 << 10, /* what a general compressor needs to do well */
    FEWEST_BYTES_FOR_SYMBOLS = 16 << 10,
    LONG_STRING_BYTES = 512,
    PREFETCH_DISTANCE = 32,
};

static const double worthwhile_symbol_ratio = 0.8;

/* Reading one string decodes those before it in its group. So groups are as small as they can be while their
 * starts, each a prefix and an offset, take a tenth of the room. Long strings that share little stay apart.
 */
static unsigned shared_group_bits(const Text *strings, size_t count, size_t total) {
    enum { SAMPLE_SIZE = 1024, OFFSET_BYTES = 3 };
    size_t sampled = 0, size = 0, shared = 0;
    for (size_t i = 1; i < count; i += count / SAMPLE_SIZE + 1, sampled++) {
        size += strings[i].size;
        shared += text_shared_size(strings[i - 1], strings[i]);
    }
    if (total >= count * LONG_STRING_BYTES && shared <= size / 16)
        return 0;
    unsigned bits = FEWEST_SHARING_BITS;
    while (bits < MOST_SHARING_BITS && 10 * (shared + sampled * OFFSET_BYTES) > (size - shared) << bits)
        bits++;
    return bits;
}

static unsigned choose_group_bits(StringForm form, const Text *strings, size_t count, size_t total,
                                  size_t longest) {
    unsigned bits = form.share_prefixes ? shared_group_bits(strings, count, total) : 0;
    if (form.compression > COMPRESSION_NONE)
        bits = MIN(bit_width(COMPRESSED_GROUP_BYTES * count / (total + 1)), GROUP_MAX_BITS);
    while (bits && longest << bits > GROUP_MAX_BYTES)
        bits--;
    return bits;
}

typedef struct {
    size_t count;
    int64_t *starts; /* one more than `count` */
    Buffer bytes;
} Groups;

static void groups_clear(Groups *groups) { buffer_clear(&groups->bytes); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Groups, groups_clear)

static void fill_groups(const Text *strings, size_t count, unsigned bits, bool share, uint32_t *shared,
                        Groups *groups) {
    for (size_t i = 0; i < count; i++) {
        Text ahead = strings[MIN(i + PREFETCH_DISTANCE, count - 1)];
        __builtin_prefetch(ahead.data);
        __builtin_prefetch(ahead.size ? ahead.data + ahead.size - 1 : ahead.data);
        bool is_first = i >> bits << bits == i;
        if (is_first)
            groups->starts[i >> bits] = (int64_t)groups->bytes.size;
        size_t skipped = is_first || !share ? 0 : text_shared_size(strings[i - 1], strings[i]);
        shared[i] = (uint32_t)skipped;
        if (skipped < strings[i].size)
            buffer_append(&groups->bytes, strings[i].data + skipped, strings[i].size - skipped);
    }
    groups->starts[groups->count] = (int64_t)groups->bytes.size;
    memset(buffer_reserve(&groups->bytes, SYMBOL_MAX_BYTES), 0, SYMBOL_MAX_BYTES);
}

static void compress_groups(Compression compression, Groups *groups, Buffer *out) {
    for (size_t group = 1, start = 0; group <= groups->count; group++) {
        size_t end = (size_t)groups->starts[group];
        compression_put(compression, (Bytes){groups->bytes.data + start, end - start}, out);
        groups->starts[group] = (int64_t)out->size;
        start = end;
    }
}

static const SymbolEncoder *worthwhile_symbols(Bytes text, Arena *arena) {
    if (text.size < FEWEST_BYTES_FOR_SYMBOLS)
        return NULL;
    double ratio;
    const SymbolEncoder *encoder = symbols_train(text, arena, &ratio);
    return ratio <= worthwhile_symbol_ratio ? encoder : NULL;
}

void string_table_put(StringForm form, const Text *strings, size_t count, Arena *arena, Buffer *out) {
    size_t total = 0, longest = 0;
    for (size_t i = 0; i < count; i++) {
        total += strings[i].size;
        longest = MAX(longest, strings[i].size);
    }
    StringTable table = {count, choose_group_bits(form, strings, count, total, longest),
                         MAX(form.compression, COMPRESSION_NONE)};
    g_auto(Groups) groups = {((count - 1) >> table.group_bits) + 1, .bytes = {arena->budget}};
    groups.starts = arena_array(arena, int64_t, groups.count + 1);
    uint32_t *shared = arena_array(arena, uint32_t, count);
    buffer_reserve(&groups.bytes, total + SYMBOL_MAX_BYTES);
    fill_groups(strings, count, table.group_bits, form.share_prefixes, shared, &groups);

    g_auto(Buffer) compressed = {arena->budget};
    const SymbolEncoder *encoder = form.share_prefixes && form.compression == COMPRESSION_AUTO
                                       ? worthwhile_symbols(buffer_bytes(&groups.bytes), arena)
                                       : NULL;
    if (encoder) {
        table.symbols = symbols_table(encoder);
        buffer_reserve(&compressed, groups.bytes.size);
        symbols_encode(encoder, groups.bytes.data, groups.starts, groups.count, &compressed);
    } else if (table.compression != COMPRESSION_NONE) {
        compress_groups(table.compression, &groups, &compressed);
    }

    const Buffer *stored = compressed.data ? &compressed : &groups.bytes;
    if (compressed.data)
        buffer_clear(&groups.bytes);
    put_uint(out, table.group_bits, 1);
    put_uint(out, table.compression, 1);
    put_uint(out, (table.symbols ? FLAG_SYMBOLS : 0) | (form.share_prefixes ? FLAG_SHARES_PREFIXES : 0), 1);
    packed_put(groups.starts, groups.count + 1, out);
    if (!string_table_whole(&table)) {
        uint32_t *sizes = arena_array(arena, uint32_t, count);
        for (size_t i = 0; i < count; i++)
            sizes[i] = (uint32_t)strings[i].size;
        packed_put_narrow(sizes, count, out);
        packed_put_narrow(shared, count, out);
    }
    if (table.symbols)
        buffer_append(out, table.symbols, sizeof *table.symbols);
    buffer_append(out, stored->data, stored->size);
}
