/* columns.h: the dimensionsSpec and the metricsSpec. */
#pragma once

#include "overlord/spec/data_schema.h"

/* Each appends to the schema's columns. */
MUST_USE Status dimensions_parse(SpecParser *parser, const Field *field, DataSchema *schema, Error *error);
MUST_USE Status metrics_parse(SpecParser *parser, const Field *field, DataSchema *schema, Error *error);

/* Appends a column if its name and options allow. `field` is where the spec has it. */
MUST_USE Status column_add(SpecParser *parser, const Field *field, ColumnSpec column, DataSchema *schema,
                           Error *error);

/* Reads the keys "encoding" and "compression" of an object. */
MUST_USE Status column_options_parse(const Field *object, ColumnOptions *options, Error *error);

/* Fails for a name under which a load may store nothing. */
MUST_USE Status column_name_check(const char *name, Error *error);

extern const Key dimensions_keys[];
