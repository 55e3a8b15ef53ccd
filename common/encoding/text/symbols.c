#include "common/encoding/text/symbols.h"

#include "common/base/status.h"
#include "common/vector/sort.h"

enum { SLOT_BITS = 11, ROUNDS = 6, SAMPLE_PIECES = 128, SAMPLE_PIECE_BYTES = 256, FEWEST_USES = 3 };

typedef struct {
    uint64_t bytes;
    size_t size;
} Symbol;

/* A code, and above it how many bytes it stands for. */
typedef uint16_t Token;

typedef struct {
    uint64_t bytes, mask; /* an empty slot has bits outside its mask, and so matches nothing */
} Slot;

struct SymbolEncoder {
    SymbolTable table;
    size_t count;
    /* Symbols of 3 bytes or more, by the hash of the first 3. One that finds its slot taken is left out. */
    Slot slots[1 << SLOT_BITS];
    Token slot_tokens[1 << SLOT_BITS];
    Token pairs[1 << 16]; /* the longest symbol of 1 or 2 bytes, by the next 2 bytes */
    Token singles[256];
};

static inline size_t slot_of(uint64_t bytes) {
    return ((uint32_t)bytes << 8) * 0x9e3779b1u >> (32 - SLOT_BITS);
}
static inline uint64_t low_bytes(size_t size) { return UINT64_MAX >> (64 - 8 * size); }

static ALWAYS_INLINE Token longest_match(const SymbolEncoder *encoder, const uint8_t *at) {
    uint64_t bytes = load_u64(at);
    size_t slot = slot_of(bytes);
    unsigned shorter = encoder->pairs[bytes & 0xffff], longer = encoder->slot_tokens[slot];
    unsigned hit = -(unsigned)((bytes & encoder->slots[slot].mask) == encoder->slots[slot].bytes);
    return (Token)(shorter ^ ((shorter ^ longer) & hit));
}

static ALWAYS_INLINE Token next_token(const SymbolEncoder *encoder, const uint8_t *at, const uint8_t *end) {
    Token token = longest_match(encoder, at);
    if (G_LIKELY(token >> 8 <= end - at))
        return token;
    return end - at >= 2 ? encoder->pairs[load_u16(at)] : encoder->singles[*at];
}

static void add_symbol(SymbolEncoder *encoder, Symbol symbol) {
    Token token = (Token)(encoder->count | symbol.size << 8);
    size_t slot = slot_of(symbol.bytes);
    if (symbol.size == 1) {
        encoder->singles[symbol.bytes] = token;
    } else if (symbol.size == 2 && encoder->pairs[symbol.bytes] >> 8 != 2) {
        encoder->pairs[symbol.bytes] = token;
    } else if (symbol.size > 2 && !encoder->slots[slot].mask) {
        encoder->slots[slot] = (Slot){symbol.bytes, low_bytes(symbol.size)};
        encoder->slot_tokens[slot] = token;
    } else {
        return;
    }
    store_u64(encoder->table.bytes[encoder->count], symbol.bytes);
    encoder->table.sizes[encoder->count++] = (uint8_t)symbol.size;
}

static void start_from_alphabet(SymbolEncoder *encoder, const bool occurs[256]) {
    encoder->table = (SymbolTable){0};
    encoder->count = 0;
    for (size_t slot = 0; slot < G_N_ELEMENTS(encoder->slots); slot++)
        encoder->slots[slot] = (Slot){1, 0};
    for (size_t byte = 0; byte < 256; byte++)
        if (occurs[byte])
            add_symbol(encoder, (Symbol){byte, 1});
    for (size_t second = 0; second < 256; second++)
        memcpy(encoder->pairs + 256 * second, encoder->singles, sizeof encoder->singles);
}

/* How often the sample uses each code, and each code after another. */
typedef struct {
    uint16_t alone[SYMBOL_COUNT];
    uint16_t after[SYMBOL_COUNT * SYMBOL_COUNT];
    uint16_t frequent[SAMPLE_PIECES * SAMPLE_PIECE_BYTES]; /* the entries of `after` that reach FEWEST_USES */
    size_t frequent_count;
} Uses;

static inline void count_pair(Uses *uses, size_t first, Token second) {
    uint16_t pair = (uint16_t)(first << 8 | (second & 0xff));
    uses->frequent[uses->frequent_count] = pair;
    uses->frequent_count += ++uses->after[pair] == FEWEST_USES;
}

/* Returns the codes per byte. */
static double encode_sample(const SymbolEncoder *encoder, Bytes text, size_t piece_count, Uses *uses) {
    size_t size = MIN(SAMPLE_PIECE_BYTES, text.size), code_count = 0;
    memset(uses, 0, offsetof(Uses, frequent));
    uses->frequent_count = 0;
    for (size_t piece = 0; piece < piece_count; piece++) {
        const uint8_t *at = text.data + (text.size - size) / piece_count * piece, *end = at + size;
        for (size_t previous = SIZE_MAX; at < end; code_count++) {
            Token token = next_token(encoder, at, end);
            uses->alone[token & 0xff]++;
            if (previous != SIZE_MAX) {
                count_pair(uses, previous, token);
                if (token >> 8 > 1) /* so that a symbol can also grow a byte at a time */
                    count_pair(uses, previous, encoder->singles[*at]);
            }
            previous = token & 0xff;
            at += token >> 8;
        }
    }
    return (double)code_count / (double)(piece_count * size);
}

static Symbol symbol_of(const SymbolTable *table, size_t code) {
    return (Symbol){load_u64(table->bytes[code]), table->sizes[code]};
}

/* Refills the table with the symbols, and the pairs of them, that cover the most bytes. */
static void improve(SymbolEncoder *encoder, const bool occurs[256], const Uses *uses, Budget *budget) {
    g_auto(Arena) arena = {budget};
    size_t most = SYMBOL_COUNT + uses->frequent_count, count = 0;
    Symbol *symbols = arena_array(&arena, Symbol, most);
    int64_t *gains = arena_array(&arena, int64_t, most);
    for (size_t code = 0; code < encoder->count; code++) {
        symbols[count] = symbol_of(&encoder->table, code);
        gains[count] = (int64_t)(uses->alone[code] * symbols[count].size);
        count += symbols[count].size > 1;
    }
    for (size_t i = 0; i < uses->frequent_count; i++) {
        Symbol first = symbol_of(&encoder->table, uses->frequent[i] >> 8);
        Symbol second = symbol_of(&encoder->table, uses->frequent[i] & 0xff);
        if (first.size == SYMBOL_MAX_BYTES)
            continue;
        symbols[count] = (Symbol){first.bytes | second.bytes << 8 * first.size,
                                  MIN(first.size + second.size, SYMBOL_MAX_BYTES)};
        gains[count] = (int64_t)(uses->after[uses->frequent[i]] * symbols[count].size);
        count++;
    }
    uint32_t *order = arena_array(&arena, uint32_t, count);
    sort_rows(&(SortColumn){{.type = TYPE_LONG, .longs = gains}, .descending = true}, 1, count, budget,
              order);
    start_from_alphabet(encoder, occurs);
    for (size_t i = 0; i < count && encoder->count < SYMBOL_COUNT; i++)
        add_symbol(encoder, symbols[order[i]]);
}

const SymbolEncoder *symbols_train(Bytes text, Arena *arena, double *ratio) {
    bool occurs[256] = {0};
    for (size_t i = 0; i < text.size; i++)
        occurs[text.data[i]] = true;
    SymbolEncoder *encoder = arena_new(arena, SymbolEncoder);
    Uses *uses = arena_array(arena, Uses, 1);
    start_from_alphabet(encoder, occurs);
    for (size_t round = 1; round <= ROUNDS; round++) {
        encode_sample(encoder, text, SAMPLE_PIECES * round / ROUNDS, uses);
        improve(encoder, occurs, uses, arena->budget);
    }
    *ratio = encode_sample(encoder, text, SAMPLE_PIECES / 4, uses);
    return encoder;
}

const SymbolTable *symbols_table(const SymbolEncoder *encoder) { return &encoder->table; }

typedef struct {
    const uint8_t *at, *end;
    uint8_t *out;
} Stream;

static ALWAYS_INLINE void emit(Stream *stream, Token token) {
    *stream->out++ = (uint8_t)token;
    stream->at += token >> 8;
}

/* Each match waits for the one before it, so several pieces advance together. */
enum { STREAMS = 4 };

static void encode_together(const SymbolEncoder *encoder, Stream streams[STREAMS]) {
    Stream local[STREAMS];
    memcpy(local, streams, sizeof local);
    for (;;) {
        size_t steps = SIZE_MAX;
#pragma GCC unroll 4
        for (size_t s = 0; s < STREAMS; s++)
            steps = MIN(steps, (size_t)(local[s].end - local[s].at) / SYMBOL_MAX_BYTES);
        if (!steps)
            break;
        while (steps--) {
#pragma GCC unroll 4
            for (size_t s = 0; s < STREAMS; s++)
                emit(&local[s], longest_match(encoder, local[s].at));
        }
    }
    for (size_t s = 0; s < STREAMS; s++) {
        Stream stream = local[s];
        while (stream.at < stream.end)
            emit(&stream, next_token(encoder, stream.at, stream.end));
        streams[s] = stream;
    }
}

void symbols_encode(const SymbolEncoder *encoder, const uint8_t *text, int64_t *ends, size_t count,
                    Buffer *out) {
    size_t origin = out->size;
    for (size_t first = 1, start = 0; first <= count; first += STREAMS) {
        /* Codes are never longer than their text, so each piece is encoded at its text's offset and moved up.
         */
        size_t size = (size_t)ends[MIN(first + STREAMS - 1, count)] - start;
        uint8_t *room = buffer_reserve(out, size), *outs[STREAMS];
        Stream streams[STREAMS];
        for (size_t s = 0, at = start; s < STREAMS; s++) {
            size_t end = (size_t)ends[MIN(first + s, count)];
            outs[s] = room + (at - start);
            streams[s] = (Stream){text + at, text + end, outs[s]};
            at = end;
        }
        encode_together(encoder, streams);
        for (size_t s = 0; s < STREAMS && first + s <= count; s++) {
            memmove(out->data + out->size, outs[s], (size_t)(streams[s].out - outs[s]));
            out->size += (size_t)(streams[s].out - outs[s]);
            ends[first + s] = (int64_t)(out->size - origin);
        }
        start += size;
    }
}

bool symbols_check(const SymbolTable *table) {
    for (size_t code = 0; code < SYMBOL_COUNT; code++)
        if (table->sizes[code] > SYMBOL_MAX_BYTES)
            return false;
    return true;
}

size_t symbols_decoded_size(const SymbolTable *table, Bytes codes) {
    size_t size = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < codes.size; i++)
        size += table->sizes[codes.data[i]];
    return size;
}
