/* interval.c: parses INTERVAL '1 02:03' DAY TO MINUTE and its kin into a number of months or milliseconds. */
#include "common/base/time/timestamp.h"
#include "common/sql/syntax/parser.h"

typedef struct {
    const char *name;
    SqlType type;
    int64_t length;
    char separator; /* what stands before it when it follows the row above; 0 if it cannot */
} IntervalField;

static const IntervalField fields[] = {
    {"QUARTER", SQL_INTERVAL_MONTHS, 3},
    {"YEAR", SQL_INTERVAL_MONTHS, 12},
    {"MONTH", SQL_INTERVAL_MONTHS, 1, '-'},
    {"WEEK", SQL_INTERVAL_MILLIS, 7 * DAY_MS},
    {"DAY", SQL_INTERVAL_MILLIS, DAY_MS},
    {"HOUR", SQL_INTERVAL_MILLIS, HOUR_MS, ' '},
    {"MINUTE", SQL_INTERVAL_MILLIS, MINUTE_MS, ':'},
    {"SECOND", SQL_INTERVAL_MILLIS, SECOND_MS, ':'},
};

static const IntervalField *parse_field(Parser *parser) {
    for (const IntervalField *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        const char *key = parser->token.key;
        size_t size = strlen(field->name);
        if (strncmp(key, field->name, size) != 0 || (key[size] && strcmp(key + size, "S") != 0))
            continue;
        parser_take(parser);
        if (parser_accept(parser, "(")) {
            parse_list(parser, parse_operand, &(SqlNodes){0}); /* a precision, which limits nothing */
            parser_expect(parser, ")");
        }
        return field;
    }
    parser_unexpected(parser, "a unit of time such as HOUR or DAY");
    return fields;
}

static bool read_amount(const char *text, const IntervalField *first, const IntervalField *last,
                        int64_t *out) {
    *out = 0;
    for (const IntervalField *field = first; field <= last; field++) {
        if (field > first && (!field->separator || *text++ != field->separator))
            return false;
        int64_t count = 0, most = (field == first ? TIME_MAX : field[-1].length - 1) / field->length;
        if (!g_ascii_isdigit(*text))
            return false;
        for (; g_ascii_isdigit(*text); text++)
            if (count > most / 10 || (count = count * 10 + (*text - '0')) > most)
                return false;
        *out += count * field->length;
    }
    if (last->length == SECOND_MS && *text == '.')
        for (int64_t weight = 100; g_ascii_isdigit(*++text); weight /= 10)
            *out += (*text - '0') * weight;
    return first <= last && !*text;
}

const SqlNode *parse_interval(Parser *parser) {
    Position position = parser_take(parser).position;
    bool negative = parser_accept(parser, "-");
    if (parser->token.kind != TOKEN_STRING && parser->token.kind != TOKEN_NUMBER)
        parser_unexpected(parser, "the length of the interval");
    const char *text = arena_string(parser->arena, parser_take(parser).text);
    const IntervalField *first = parse_field(parser);
    const IntervalField *last = parser_accept(parser, "TO") ? parse_field(parser) : first;
    int64_t amount;
    if (!read_amount(text + (*text == '-' || *text == '+'), first, last, &amount))
        parser_fail(parser, position, STATUS_INVALID, "'%.100s' is not an interval of %s%s%s", text,
                    first->name, last == first ? "" : " TO ", last == first ? "" : last->name);
    return parser_literal(parser, position, first->type,
                          value_long(negative != (*text == '-') ? -amount : amount));
}
