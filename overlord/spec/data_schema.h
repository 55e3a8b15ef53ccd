/* data_schema.h: a spec's dataSchema: which columns a load stores, and how it gets them from its input. */
#pragma once

#include "common/dialect/sketch.h"
#include "common/segment/options.h"
#include "overlord/parsing/formula.h"
#include "overlord/parsing/time_patterns.h"

typedef struct {
    const char *column; /* NULL if every row gets the missing value */
    enum { TIME_AUTO, TIME_ISO, TIME_POSIX, TIME_MILLIS, TIME_MICRO, TIME_NANO, TIME_PATTERN } format;
    const char *format_name;
    TimePatterns patterns;
    bool has_missing_value;
    int64_t missing_value;
    bool exact; /* a time that is finer than a millisecond is rejected */
} TimestampSpec;

typedef enum {
    COLUMN_TIME,
    COLUMN_DIMENSION,
    COLUMN_METRIC,
    COLUMN_PICK_TIME, /* follows a first or last metric: the time of the row that its value came from */
} ColumnKind;

typedef enum { LISTS_SORTED, LISTS_SORTED_SET, LISTS_AS_THEY_ARE, LISTS_REFUSED } ListHandling;

typedef struct {
    const char *name;
    ColumnKind kind;
    const char *field; /* of the input; NULL for a count */
    ValueType type;
    bool typed_by_data;   /* Druid's "auto": `type` is only for a column of nulls */
    bool exact;           /* a value that the number would not give back, such as 007, is rejected */
    bool refuses_numbers; /* text that may be a number is rejected */
    ColumnOptions options;
    ListHandling lists;
    int64_t max_chars;                     /* 0 for no limit */
    const char *aggregate;                 /* of common/expr, which combines a metric's values in rollup */
    const char *combiner;                  /* a metric's aggregator in Druid's words, for segmentMetadata */
    const Formula *expression;             /* if set, gives a metric's input, and `field` is only its name */
    const Formula *filter;                 /* if set, the rows that count for a metric */
    const struct DeclaredColumn *declared; /* if set, what its values must be */
    SketchSpec sketch;
} ColumnSpec;

typedef struct {
    const char *name;
    const Formula *expression;
} Transform;

typedef struct {
    const char *datasource;
    TimestampSpec timestamp;
    Transform *transforms;
    size_t transform_count;
    const Formula *filter; /* NULL for none */

    /* The time, the dimensions and the metrics, in that order. */
    ColumnSpec *columns;
    size_t column_count;
    Names sort_order; /* the columns that order rows before the others do: of the time and the dimensions */
    enum { DISCOVER_NOTHING, DISCOVER_STRINGS, DISCOVER_TYPES } discovery;
    Names exclusions; /* from discovery: those of the spec, and the fields that have another use */
    bool is_closed;   /* by a declaration: to discover a field fails the task */

    Granularity segment_granularity, query_granularity;
    const Interval
        *chunks; /* if there are any, these ascending ones hold all rows, in place of the granularity's */
    size_t chunk_count;
    bool rollup;
    bool has_intervals;
    Intervals intervals;

    const char *origin; /* for segment_writer_set_origin */
} DataSchema;

/* `holder` has the timestampSpec and the dimensionsSpec: the dataSchema itself, or an old parser's parseSpec.
 */
MUST_USE Status data_schema_parse(SpecParser *parser, const Field *schema, const Field *holder,
                                  DataSchema *out, Error *error);

/* A schema with only the time, which comes from TIME_COLUMN, in days. */
DataSchema data_schema_of_times(Arena *arena, const char *datasource);

/* NULL if there is none. */
ColumnSpec *data_schema_find(const DataSchema *schema, const char *name);

Interval data_schema_chunk(const DataSchema *schema, int64_t time);

/* What a segment keeps of how it was loaded. `query_granularity` is as in the spec, or NULL. */
json_t *data_schema_origin(const DataSchema *schema, json_t *query_granularity);

/* Of a datasource or a task. Either may end up in a path, a key or a URL. */
MUST_USE Status name_check(const Field *field, const char *what, const char **out, Error *error);

extern const Key data_schema_keys[];
