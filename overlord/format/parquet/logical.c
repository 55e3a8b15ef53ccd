#include "overlord/format/parquet/logical.h"

#include <math.h>

#include "common/base/text/decimal.h"
#include "common/base/text/number.h"
#include "overlord/format/json_shim.h"
#include "overlord/format/parquet/damage.h"

enum { DIGITS_ROOM_BYTES = DECIMAL_MAX_DIGITS + 20 };

static Vector new_values(Arena *arena, ValueType type, size_t count) {
    return vector_new(arena, type, count + 1);
}

static Vector read_longs(const Leaf *leaf, Stored stored, size_t count, Arena *arena) {
    Vector out = new_values(arena, TYPE_LONG, count);
    int64_t *restrict longs = out.longs;
    if (leaf->width == 8 && count) {
        memcpy(longs, stored.numbers, count * sizeof *longs);
    } else if (leaf->stored == STORED_BOOLEAN || leaf->logical == LOGICAL_UNSIGNED) {
        for (size_t i = 0; i < count; i++)
            longs[i] = load_u32(stored.numbers + 4 * i);
    } else {
        for (size_t i = 0; i < count; i++)
            longs[i] = (int32_t)load_u32(stored.numbers + 4 * i);
    }
    return out;
}

static double real_of_float16(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                       : exponent == 0 ? ldexp(fraction, -24)
                                       : ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

static Vector read_floats(const Leaf *leaf, Stored stored, size_t count, Arena *arena) {
    Vector out = new_values(arena, TYPE_FLOAT, count);
    for (size_t i = 0; i < count; i++) {
        float single;
        if (leaf->logical == LOGICAL_FLOAT16)
            single = (float)real_of_float16(load_u16(stored.texts[i].data));
        else
            store_u32(&single, load_u32(stored.numbers + 4 * i));
        out.doubles[i] = single;
    }
    if (!leaf->spelled)
        return out;
    Vector spelled = new_values(arena, TYPE_STRING, count);
    for (size_t i = 0; i < count; i++) {
        char room[NUMBER_TEXT_BYTES];
        spelled.texts[i] = arena_text(arena, (Text){room, float_format((float)out.doubles[i], room)});
    }
    return spelled;
}

/* A decimal without its point, in two's complement. */
typedef struct {
    uint32_t limbs[DECIMAL_MAX_BYTES / 4]; /* lowest first */
} Wide;

static bool wide_is_negative(const Wide *wide) { return wide->limbs[G_N_ELEMENTS(wide->limbs) - 1] >> 31; }

/* False if it has no bytes or too many. */
static ALWAYS_INLINE bool read_wide(const Leaf *leaf, Stored stored, size_t index, Wide *out) {
    if (!leaf_stores_bytes(leaf)) {
        const uint8_t *at = stored.numbers + index * leaf->width;
        int64_t value = leaf->width == 4 ? (int32_t)load_u32(at) : (int64_t)load_u64(at);
        memset(out, value < 0 && leaf->logical == LOGICAL_DECIMAL ? 0xff : 0, sizeof *out);
        store_u64(out, (uint64_t)value);
        return true;
    }
    Bytes bytes = bytes_of_text(stored.texts[index]); /* highest first */
    if (bytes.size == 0 || bytes.size > sizeof *out)
        return false;
    memset(out, bytes.data[0] >> 7 ? 0xff : 0, sizeof *out);
    for (size_t i = 0; i < bytes.size; i++)
        ((uint8_t *)out)[i] = bytes.data[bytes.size - 1 - i];
    return true;
}

static bool wide_to_long(const Wide *wide, int64_t *out) {
    *out = (int64_t)load_u64(wide);
    bool fits = true;
    for (size_t i = 2; i < G_N_ELEMENTS(wide->limbs); i++)
        fits &= wide->limbs[i] == (*out < 0 ? UINT32_MAX : 0);
    return fits;
}

static Text spell_wide(Wide wide, int scale, char room[DIGITS_ROOM_BYTES]) {
    bool negative = wide_is_negative(&wide);
    size_t used = G_N_ELEMENTS(wide.limbs);
    for (uint64_t i = 0, carry = 1; negative && i < used; i++, carry >>= 32)
        wide.limbs[i] = (uint32_t)(carry += (uint32_t)~wide.limbs[i]);
    char *end = room + DIGITS_ROOM_BYTES, *at = end;
    uint64_t nine_digits = 0;
    for (int place = 0; place <= scale || nine_digits || used; place++, nine_digits /= 10) {
        for (size_t i = used; place % 9 == 0 && i-- > 0; nine_digits %= 1000000000) {
            nine_digits = nine_digits << 32 | wide.limbs[i];
            wide.limbs[i] = (uint32_t)(nine_digits / 1000000000);
        }
        while (used && wide.limbs[used - 1] == 0)
            used--;
        if (place == scale && scale)
            *--at = '.';
        *--at = (char)('0' + nine_digits % 10);
    }
    if (negative)
        *--at = '-';
    return (Text){at, (size_t)(end - at)};
}

static double wide_to_double(const Wide *wide, int scale) {
    int64_t digits;
    double real = 0;
    char room[DIGITS_ROOM_BYTES];
    if (wide_to_long(wide, &digits) && digits != INT64_MIN)
        return copysign(decimal_to_double((Decimal){llabs(digits), -scale}), (double)digits);
    double_parse(spell_wide(*wide, scale, room), &real);
    return real;
}

/* Decimals, and unsigned integers of 64 bits. */
static Status read_wides(const Leaf *leaf, Stored stored, size_t count, ValueType type, Arena *arena,
                         Vector *out, Error *error) {
    *out = new_values(arena, type, count);
    for (size_t i = 0; i < count; i++) {
        Wide wide;
        char room[DIGITS_ROOM_BYTES];
        if (!read_wide(leaf, stored, i, &wide))
            return error_set(error, STATUS_UNSUPPORTED, "a decimal has %zu bytes; Henge reads 1 to %d",
                             stored.texts[i].size, DECIMAL_MAX_BYTES);
        if (type == TYPE_STRING)
            out->texts[i] = arena_text(arena, spell_wide(wide, leaf->scale, room));
        else if (type == TYPE_DOUBLE)
            out->doubles[i] = wide_to_double(&wide, leaf->scale);
        else if (!wide_to_long(&wide, &out->longs[i]))
            return read_wides(leaf, stored, count, TYPE_STRING, arena, out, error);
    }
    return STATUS_OK;
}

static bool is_ascii(const char *at, size_t size) {
    uint64_t seen = 0;
    size_t i = 0;
    for (; i + 32 <= size; i += 32)
        seen |= load_u64(at + i) | load_u64(at + i + 8) | load_u64(at + i + 16) | load_u64(at + i + 24);
    for (; i < size; i++)
        seen |= (uint8_t)at[i];
    return !(seen & 0x8080808080808080);
}

/* Most columns are ASCII, lengths between the values included, which one pass over all of them shows. */
static bool are_utf8(const Text *texts, size_t count) {
    if (!count ||
        is_ascii(texts[0].data, (size_t)(texts[count - 1].data - texts[0].data) + texts[count - 1].size))
        return true;
    for (size_t i = 0; i < count; i++)
        if (!is_ascii(texts[i].data, texts[i].size) && !utf8_is_valid(texts[i].data, texts[i].size))
            return false;
    return true;
}

static Text spell_base64(Text bytes, Arena *arena) {
    char *text = arena_alloc_aligned(arena, (bytes.size / 3 + 2) * 4, 1);
    int state = 0, saved = 0;
    size_t size = g_base64_encode_step((const uint8_t *)bytes.data, bytes.size, false, text, &state, &saved);
    return (Text){text, size + g_base64_encode_close(false, text + size, &state, &saved)};
}

static Text spell_uuid(Text bytes, Arena *arena) {
    char *text = arena_alloc_aligned(arena, 36, 1), *at = text;
    for (size_t i = 0; i < bytes.size; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *at++ = '-';
        *at++ = "0123456789abcdef"[(uint8_t)bytes.data[i] >> 4];
        *at++ = "0123456789abcdef"[bytes.data[i] & 15];
    }
    return (Text){text, 36};
}

/* Months, days and milliseconds, as an ISO 8601 period. */
static Text spell_interval(Text bytes, Arena *arena) {
    uint32_t ms = load_u32(bytes.data + 8);
    return text_of(arena_printf(arena, "P%uM%uDT%u.%03uS", load_u32(bytes.data), load_u32(bytes.data + 4),
                                ms / 1000, ms % 1000));
}

static Vector spell_each(Text (*spell)(Text, Arena *), Stored stored, size_t count, Arena *arena) {
    Vector out = new_values(arena, TYPE_STRING, count);
    for (size_t i = 0; i < count; i++)
        out.texts[i] = spell(stored.texts[i], arena);
    return out;
}

static Vector read_texts(Stored stored, size_t count, bool is_utf8, Arena *arena) {
    Vector out = new_values(arena, is_utf8 ? TYPE_STRING : TYPE_BYTES, count);
    if (count)
        memcpy(out.texts, stored.texts, count * sizeof(Text));
    return out;
}

static Vector read_plain(const Leaf *leaf, Stored stored, size_t count, Arena *arena) {
    if (leaf->stored == STORED_INT96)
        return read_texts(stored, count, false, arena);
    if (leaf->stored == STORED_FLOAT)
        return read_floats(leaf, stored, count, arena);
    Vector out = read_longs(leaf, stored, count, arena);
    out.type = leaf->stored == STORED_DOUBLE ? TYPE_DOUBLE : TYPE_LONG; /* the same eight bytes */
    return out;
}

static bool is_wide(const Leaf *leaf) {
    return leaf->logical == LOGICAL_DECIMAL || (leaf->logical == LOGICAL_UNSIGNED && leaf->width == 8);
}

Status logical_convert(const Leaf *leaf, Stored stored, size_t count, Arena *arena, Vector *out,
                       Error *error) {
    if (is_wide(leaf))
        return read_wides(leaf, stored, count,
                          !leaf->scale    ? TYPE_LONG
                          : leaf->spelled ? TYPE_STRING
                                          : TYPE_DOUBLE,
                          arena, out, error);
    switch (leaf->logical) {
    case LOGICAL_TEXT: *out = read_texts(stored, count, are_utf8(stored.texts, count), arena); break;
    case LOGICAL_BINARY: *out = spell_each(spell_base64, stored, count, arena); break;
    case LOGICAL_UUID: *out = spell_each(spell_uuid, stored, count, arena); break;
    case LOGICAL_INTERVAL: *out = spell_each(spell_interval, stored, count, arena); break;
    case LOGICAL_FLOAT16: *out = read_floats(leaf, stored, count, arena); break;
    default: *out = read_plain(leaf, stored, count, arena);
    }
    return STATUS_OK;
}

size_t logical_cost_bytes(const Leaf *leaf, size_t count, size_t size_bytes) {
    size_t each = leaf_stores_bytes(leaf) ? 2 * sizeof(Text) : 2 * sizeof(int64_t);
    if (leaf->logical == LOGICAL_NONE && !leaf->spelled)
        return count * (leaf->stored == STORED_BOOLEAN ? each : sizeof(int64_t));
    if (is_wide(leaf) || (leaf->spelled && leaf->logical != LOGICAL_TEXT))
        each += sizeof(Text) + NUMBER_TEXT_BYTES + (size_t)leaf->scale;
    return count * each + (leaf_stores_bytes(leaf) && leaf->logical != LOGICAL_TEXT ? 3 : 1) * size_bytes;
}
