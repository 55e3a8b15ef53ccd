/* hadoop.h: the older parts that index_hadoop specs have, read as their newer equals. */
#pragma once

#include "overlord/spec/spec.h"

/* Checks dataSchema.parser, and reads its parseSpec as an inputFormat. */
MUST_USE Status hadoop_parse_format(SpecParser *parser, const Field *field, InputFormat *out, Error *error);

/* Reads ioConfig.inputSpec as an inputSource. */
MUST_USE Status hadoop_parse_source(SpecParser *parser, const Field *field, InputSource *out, Error *error);
