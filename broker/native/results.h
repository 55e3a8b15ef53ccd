/* results.h: writes the rows of a native query in the shape that Druid gives its type. */
#pragma once

#include "broker/native/native.h"

/* `native` must last as long as the output. */
QueryOutput results_output(const Native *native);

/* A reply that is one document, whose reference it takes. */
QueryOutput document_output(Builder *builder, json_t *document);
