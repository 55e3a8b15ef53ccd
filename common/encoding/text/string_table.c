/* string_table.c: checks and reads a table of strings. */
#include "common/encoding/text/string_table.h"

#include "common/base/status.h"
#include "common/encoding/scratch.h"
#include "common/encoding/text/group.h"
#include "common/vector/sort.h"

enum { LOCAL_BYTES = 8192, FEWEST_TO_SORT = 8, PREFETCH_DISTANCE = 4 };

/* One call's working memory: on the stack, unless groups are large. */
typedef struct {
    const StringTable *table;
    Group group;
    Arena arena;
    Scratch unshared, strings;
    uint8_t local[2][LOCAL_BYTES];
} Decoder;

static void decoder_start(Decoder *decoder, const StringTable *table) {
    decoder->table = table;
    decoder->arena = (Arena){0};
    decoder->unshared = (Scratch){decoder->local[0], LOCAL_BYTES};
    decoder->strings = (Scratch){decoder->local[1], LOCAL_BYTES};
}

static size_t group_count(const StringTable *table) { return ((table->count - 1) >> table->group_bits) + 1; }

static size_t strings_in_group(const StringTable *table, size_t group) {
    return MIN((size_t)1 << table->group_bits, table->count - (group << table->group_bits));
}

static inline Bytes stored_group(const StringTable *table, size_t group) {
    size_t start = (size_t)packed_get(&table->starts, group);
    return (Bytes){table->groups.data + start, (size_t)packed_get(&table->starts, group + 1) - start};
}

/* At least the first `size` of a group's unshared bytes, or NULL if they are damaged. */
static const uint8_t *expand_group(Decoder *decoder, size_t group, size_t size) {
    const StringTable *table = decoder->table;
    Bytes stored = stored_group(table, group);
    if (!table->symbols && table->compression == COMPRESSION_NONE)
        return stored.data;
    uint8_t *out = scratch_reserve(&decoder->unshared, &decoder->arena,
                                   size + MAX((int)GROUP_SLACK_BYTES, (int)SYMBOLS_SLACK_BYTES));
    if (table->symbols)
        symbols_decode(table->symbols, stored.data, size, out);
    return table->symbols || compression_expand(table->compression, stored, out, size) ? out : NULL;
}

/* Decodes the first `count` strings of a group, back to back, into `arena` or, if that is NULL, into scratch.
 */
static const char *decode_group(Decoder *decoder, size_t index, size_t count, Arena *arena) {
    const StringTable *table = decoder->table;
    const GroupKernels *kernels = ISA_PICK(group_kernels);
    Group *group = &decoder->group;
    kernels->measure(table, index,
                     table->compression == COMPRESSION_NONE ? count : strings_in_group(table, index), group);
    const uint8_t *unshared = expand_group(decoder, index, group->unshared_bytes);
    size_t room = group->total_bytes + GROUP_SLACK_BYTES;
    char *out = arena ? arena_alloc_aligned(arena, room, 1)
                      : scratch_reserve(&decoder->strings, &decoder->arena, room);
    group->count = count;
    kernels->rebuild(group, unshared, out);
    return out;
}

static bool group_check(Decoder *decoder, size_t index) {
    const StringTable *table = decoder->table;
    Group *group = &decoder->group;
    ISA_PICK(group_kernels)->measure(table, index, strings_in_group(table, index), group);
    bool valid = group->shared[0] == 0 && group->longest <= STRING_MAX_BYTES &&
                 group->longest << table->group_bits <= GROUP_MAX_BYTES;
    for (size_t i = 1; i < group->count; i++)
        valid &= group->shared[i] <= MIN(group->sizes[i - 1], group->sizes[i]);
    if (!valid)
        return false;
    Bytes stored = stored_group(table, index);
    if (table->compression != COMPRESSION_NONE)
        return expand_group(decoder, index, group->unshared_bytes) != NULL;
    return group->unshared_bytes ==
           (table->symbols ? symbols_decoded_size(table->symbols, stored) : stored.size);
}

/* Only the first two groups may be empty, as distinct strings are not. That bounds the count by the bytes. */
static bool starts_check(const StringTable *table) {
    int64_t previous = packed_get(&table->starts, 0);
    bool valid = previous == 0;
    for (size_t group = 1; valid && group < table->starts.count; group++) {
        int64_t start = packed_get(&table->starts, group);
        valid = start > previous || (start == previous && group <= 2);
        previous = start;
    }
    return valid && (size_t)previous == table->groups.size;
}

bool string_table_open(Bytes bytes, size_t count, StringTable *out) {
    Cursor cursor = cursor_of(bytes);
    StringTable table = {count, (unsigned)cursor_uint(&cursor, 1)};
    table.compression = (Compression)cursor_uint(&cursor, 1);
    uint64_t flags = cursor_uint(&cursor, 1);
    bool has_symbols = flags & FLAG_SYMBOLS;
    table.shares_prefixes = flags & FLAG_SHARES_PREFIXES;
    if (!count || table.group_bits > GROUP_MAX_BITS || table.compression < COMPRESSION_NONE ||
        table.compression >= (has_symbols ? COMPRESSION_NONE + 1 : COMPRESSION_COUNT))
        return false;
    table.starts = packed_parse(&cursor, group_count(&table) + 1);
    if (has_symbols || !string_table_whole(&table)) {
        table.sizes = packed_parse(&cursor, count);
        table.shared = packed_parse(&cursor, count);
    }
    if (has_symbols)
        table.symbols = (const SymbolTable *)cursor_take(&cursor, sizeof(SymbolTable));
    table.groups = (Bytes){cursor.at, cursor.remaining};
    bool valid = !cursor.damaged && starts_check(&table) && (!has_symbols || symbols_check(table.symbols));
    Decoder decoder;
    decoder_start(&decoder, &table);
    for (size_t group = 0; valid && !string_table_whole(&table) && group < group_count(&table); group++)
        valid = group_check(&decoder, group);
    arena_clear(&decoder.arena);
    if (valid)
        *out = table;
    return valid;
}

/* NULL if the indexes ascend, or are too few to be worth ordering. */
static const uint32_t *ascending_order(const uint32_t *indexes, size_t count, Arena *arena) {
    bool ascend = true;
    for (size_t i = 1; i < count; i++)
        ascend &= indexes[i - 1] <= indexes[i];
    if (ascend || count < FEWEST_TO_SORT)
        return NULL;
    uint32_t *order = arena_array(arena, uint32_t, count);
    SortColumn by_index = {{.type = TYPE_STRING, .shape = SHAPE_CODED, .ids = (uint32_t *)indexes}};
    sort_rows(&by_index, 1, count, NULL, order);
    return order;
}

/* Inlined, or the compiler drops the call as having no effect. */
static ALWAYS_INLINE void prefetch_group(const StringTable *table, size_t group) {
    const uint8_t *stored = stored_group(table, group).data;
    for (size_t line = 0; line < 4; line++)
        __builtin_prefetch(stored + 64 * line);
    __builtin_prefetch(table->sizes.codes + (group << table->group_bits) * table->sizes.frame.width / 8);
    __builtin_prefetch(table->shared.codes + (group << table->group_bits) * table->shared.frame.width / 8);
}

/* Returns how many of the strings it has taken: those of the whole groups with which `indexes` start. */
static size_t get_whole_groups(Decoder *decoder, const uint32_t *indexes, size_t count, Arena *arena,
                               Text *out) {
    size_t size = (size_t)1 << decoder->table->group_bits, taken = 0;
    for (; taken + size <= count && (indexes[taken] & (size - 1)) == 0; taken += size) {
        uint32_t strays = 0;
        for (uint32_t i = 0; i < size; i++)
            strays |= indexes[taken + i] ^ (indexes[taken] + i);
        if (strays)
            break;
        const char *next = decode_group(decoder, indexes[taken] >> decoder->table->group_bits, size, arena);
        for (size_t i = 0; i < size; next += decoder->group.sizes[i++])
            out[taken + i] = (Text){next, decoder->group.sizes[i]};
    }
    return taken;
}

static void get_decoded(Decoder *decoder, const uint32_t *indexes, size_t count, Arena *arena, Text *out) {
    const uint32_t *order = ascending_order(indexes, count, &decoder->arena);
    unsigned bits = decoder->table->group_bits;
    uint32_t within = (1u << bits) - 1, offsets[1 << GROUP_MAX_BITS];
    for (size_t first = 0, end; first < count; first = end) {
        size_t group = indexes[order ? order[first] : first] >> bits, needed = 0;
        for (end = first; end < count && indexes[order ? order[end] : end] >> bits == group; end++)
            needed = MAX(needed, (indexes[order ? order[end] : end] & within) + 1);
        size_t ahead = MIN(end + PREFETCH_DISTANCE, count - 1);
        prefetch_group(decoder->table, indexes[order ? order[ahead] : ahead] >> bits);
        bool keeps_all = 2 * (end - first) >= needed;
        const char *strings = decode_group(decoder, group, needed, keeps_all ? arena : NULL);
        for (uint32_t i = 0, offset = 0; i < needed; offset += decoder->group.sizes[i++])
            offsets[i] = offset;
        for (size_t i = first; i < end; i++) {
            size_t place = order ? order[i] : i, index = indexes[place] & within;
            // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): `index` is below `needed`
            Text text = {strings + offsets[index], decoder->group.sizes[index]};
            out[place] = keeps_all ? text : arena_text(arena, text);
        }
    }
}

/* Each string is a group of its own, so it is decoded straight into its place. */
static void get_coded_apart(const StringTable *table, const uint32_t *indexes, size_t count, Arena *arena,
                            Text *out) {
    const uint32_t *order = ascending_order(indexes, count, arena);
    for (size_t i = 0, before = 0; i < count; i++) {
        size_t place = order ? order[i] : i;
        if (i > 0 && indexes[place] == indexes[before]) {
            out[place] = out[before];
            continue;
        }
        size_t size = (uint32_t)packed_get(&table->sizes, indexes[place]);
        uint8_t *room = arena_alloc_aligned(arena, size + SYMBOLS_SLACK_BYTES, 1);
        symbols_decode(table->symbols, stored_group(table, indexes[place]).data, size, room);
        out[place] = (Text){(const char *)room, size};
        before = place;
    }
}

void string_table_get(const StringTable *table, const uint32_t *indexes, size_t count, Arena *arena,
                      Text *out) {
    if (string_table_whole(table)) {
        StringTable local = *table; /* which no store to `out` can change */
        for (size_t i = 0; i < count; i++)
            out[i] = text_of_bytes(stored_group(&local, indexes[i]));
        return;
    }
    if (table->group_bits == 0 && table->symbols) {
        get_coded_apart(table, indexes, count, arena, out);
        return;
    }
    Decoder decoder;
    decoder_start(&decoder, table);
    size_t taken = get_whole_groups(&decoder, indexes, count, arena, out);
    get_decoded(&decoder, indexes + taken, count - taken, arena, out + taken);
    arena_clear(&decoder.arena);
}

/* The first `count` strings of a group, back to back, with their sizes in the decoder's group. */
static const char *peek_group(Decoder *decoder, size_t group, size_t count) {
    if (!string_table_whole(decoder->table))
        return decode_group(decoder, group, count, NULL);
    Text text = text_of_bytes(stored_group(decoder->table, group));
    decoder->group.sizes[0] = (uint32_t)text.size;
    return text.data;
}

/* The last group from `low` on whose first string is not above `value`, or `low`. */
static size_t seek_group(Decoder *decoder, size_t low, Text value) {
    for (size_t high = group_count(decoder->table); high - low > 1;) {
        size_t middle = (low + high) / 2;
        const char *first = peek_group(decoder, middle, 1);
        if (text_compare((Text){first, decoder->group.sizes[0]}, value) <= 0)
            low = middle;
        else
            high = middle;
    }
    return low;
}

size_t string_table_seek(const StringTable *table, size_t start, Text value, bool *equal) {
    *equal = false;
    if (start >= table->count)
        return table->count;
    Decoder decoder;
    decoder_start(&decoder, table);
    size_t group = seek_group(&decoder, start >> table->group_bits, value),
           count = strings_in_group(table, group);
    size_t index = group << table->group_bits;
    const char *at = peek_group(&decoder, group, count);
    for (size_t i = 0; i < count; at += decoder.group.sizes[i++], index++) {
        int order = index < start ? -1 : text_compare((Text){at, decoder.group.sizes[i]}, value);
        *equal = order == 0;
        if (order >= 0)
            break;
    }
    arena_clear(&decoder.arena);
    return index;
}
