/* address.c: IP addresses and subnets. An IPv4 address is dotted text, or a long of 32 bits. */
#include <arpa/inet.h>

#include "common/base/text/number.h"
#include "common/expr/expr.h"
#include "common/expr/functions/text/writer.h"

typedef __uint128_t Address;

typedef struct {
    Address address, mask;
} Subnet;

/* Unlike inet_pton, Druid allows leading zeros. */
static bool parse_ipv4(Text text, Address *out) {
    uint32_t address = 0;
    size_t at = 0;
    for (int part = 0; part < 4; part++) {
        if (part && (at == text.size || text.data[at++] != '.'))
            return false;
        size_t start = at;
        uint32_t value = 0;
        for (; at < text.size && at < start + 3 && g_ascii_isdigit(text.data[at]); at++)
            value = value * 10 + (uint32_t)(text.data[at] - '0');
        if (at == start || value > 255)
            return false;
        address = address << 8 | value;
    }
    *out = address;
    return at == text.size;
}

static bool parse_ipv6(Text text, Address *out) {
    char string[INET6_ADDRSTRLEN] = "";
    uint64_t halves[2];
    if (text.size == 0 || text.size >= sizeof string ||
        strlen(memcpy(string, text.data, text.size)) != text.size || inet_pton(AF_INET6, string, halves) != 1)
        return false;
    *out = (Address)GUINT64_FROM_BE(halves[0]) << 64 | GUINT64_FROM_BE(halves[1]);
    return true;
}

static ALWAYS_INLINE bool ipv4_at(const Vector *addresses, size_t row, Address *out) {
    if (type_is_text(addresses->type))
        return parse_ipv4(addresses->texts[row], out);
    *out = load_u64(&addresses->longs[row]);
    return addresses->type == TYPE_LONG && *out <= UINT32_MAX;
}

static Status prepare_subnet(const Expr *call, int bits, Arena *arena, const void **out, Error *error) {
    Text text = call->args[1]->value.as_text;
    size_t slash = MIN(text_find(text, 0, text_of("/")), text.size);
    Subnet subnet;
    int64_t length = bits;
    if (!(bits == 32 ? parse_ipv4 : parse_ipv6)((Text){text.data, slash}, &subnet.address) ||
        (slash < text.size && !long_parse(text_from(text, slash + 1), &length)) || length < 0 ||
        length > bits)
        return error_set(error, STATUS_INVALID, "\"%.*s\" is not a subnet such as %s", TEXT_SHOWN(text),
                         bits == 32 ? "192.168.0.0/16" : "2001:db8::/32");
    subnet.mask = length ? ~(Address)0 << (bits - length) : 0;
    *out = arena_copy(arena, &subnet, sizeof subnet);
    return STATUS_OK;
}

static Status prepare_ipv4(const Expr *call, Arena *arena, const void **out, Error *error) {
    return prepare_subnet(call, 32, arena, out, error);
}
static Status prepare_ipv6(const Expr *call, Arena *arena, const void **out, Error *error) {
    return prepare_subnet(call, 128, arena, out, error);
}

static ALWAYS_INLINE Status match(const Call *call, Vector *out, bool is_ipv4) {
    const Subnet *subnet = call->prepared;
    const Vector *x = &call->args[0];
    for (size_t i = 0; i < call->count; i++) {
        Address address;
        out->longs[i] = !row_is_null(x, i) &&
                        (is_ipv4 ? ipv4_at(x, i, &address) : parse_ipv6(x->texts[i], &address)) &&
                        !((address ^ subnet->address) & subnet->mask);
    }
    return STATUS_OK;
}

KERNEL(ipv4_match) { return match(call, out, true); }
KERNEL(ipv6_match) { return match(call, out, false); }

KERNEL(ipv4_parse) {
    for (size_t i = 0; i < call->count; i++) {
        Address address = 0;
        if (!ipv4_at(&call->args[0], i, &address))
            call_nulls(call, out)[i] = 1;
        out->longs[i] = (uint32_t)address;
    }
    return STATUS_OK;
}

WRITING_KERNEL(ipv4_stringify) {
    Address address;
    writer->is_null = !ipv4_at(&writer->call->args[0], writer->row, &address);
    if (writer->is_null)
        return;
    char text[INET_ADDRSTRLEN], *at = text;
    for (int shift = 24; shift >= 0; shift -= 8) {
        uint8_t part = (uint8_t)((uint32_t)address >> shift);
        *at = (char)('0' + part / 100);
        at += part >= 100;
        *at = (char)('0' + part / 10 % 10);
        at += part >= 10;
        *at++ = (char)('0' + part % 10);
        *at++ = '.';
    }
    writer_append(writer, (Text){text, (size_t)(at - text) - 1});
}

const ScalarFunction address_functions[] = {
    {{"ipv4_match", {ARG_ANY, ARG_STRING | ARG_LITERAL}},
     .run = ipv4_match,
     .prepare = prepare_ipv4,
     .sees_nulls = true,
     .predicate = true},
    {{"ipv6_match", {ARG_STRING, ARG_STRING | ARG_LITERAL}},
     .run = ipv6_match,
     .prepare = prepare_ipv6,
     .sees_nulls = true,
     .predicate = true},
    {{"ipv4_parse", {ARG_ANY}}, .run = ipv4_parse},
    {{"ipv4_stringify", {ARG_ANY}, .result = TYPE_STRING}, .run = ipv4_stringify},
    {{0}},
};
